use std::io::Write;

use fastrand::Rng;
use flate2::{Compression, write::DeflateEncoder};
use heatwalk_store::Rows;
use rawzip::{CompressionMethod, ZipArchiveWriter};

use crate::{Grid, assert_fails, assert_refused, check_mutations, entry, half_empty};
use crate::{load, load_with, npy, values};

type Members = Vec<(&'static str, Vec<u8>)>;

fn zip(members: &Members, deflate: bool) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut archive = ZipArchiveWriter::new(&mut bytes);
    for (name, contents) in members {
        let name = format!("{name}.npy");
        let method = if deflate { CompressionMethod::DEFLATE } else { CompressionMethod::STORE };
        let (mut member, config) =
            archive.new_file(&name).compression_method(method).start().unwrap();
        let sink: Box<dyn Write> = match deflate {
            true => Box::new(DeflateEncoder::new(&mut member, Compression::fast())),
            false => Box::new(&mut member),
        };
        let mut writer = config.wrap(sink);
        writer.write_all(contents).unwrap();
        let (sink, descriptor) = writer.finish().unwrap();
        drop(sink);
        member.finish(descriptor).unwrap();
    }
    archive.finish().unwrap();
    bytes
}

fn array(shape: &str, items: &[i64]) -> Vec<u8> {
    npy::file(
        1,
        "'<i8'",
        false,
        shape,
        &items.iter().flat_map(|x| x.to_le_bytes()).collect::<Vec<_>>(),
    )
}

fn vector(items: &[i64]) -> Vec<u8> {
    array(&format!("({},)", items.len()), items)
}

fn scipy(format: &str, shape: [i64; 2], mut members: Members) -> Members {
    members.push(("format", npy::file(1, "'|S3'", false, "()", format.as_bytes())));
    members.push(("shape", vector(&shape)));
    members
}

/// The matrix, which has an even number of rows, in each of SciPy's layouts.
fn layouts(Grid(values, columns): &Grid) -> Vec<Members> {
    let (n, d) = ((values.len() / columns) as i64, *columns as i64);
    let at = |i, j| if (0..n).contains(&i) { values[(i * d + j) as usize] as i64 } else { 99 };
    let compressed = |format, lines, across, block: &dyn Fn(i64, i64) -> Vec<i64>| {
        let (mut indptr, mut indices, mut data) = (vec![0], Vec::new(), Vec::new());
        for i in 0..lines {
            for j in (0..across).rev().filter(|&j| block(i, j).iter().any(|&x| x != 0)) {
                indices.push(j);
                data.extend(block(i, j));
            }
            indptr.push(indices.len() as i64);
        }
        let blocks = format!("({}, 2, 1)", indices.len());
        let data = if format == "bsr" { array(&blocks, &data) } else { vector(&data) };
        let parts =
            vec![("indptr", vector(&indptr)), ("indices", vector(&indices)), ("data", data)];
        scipy(format, [n, d], parts)
    };
    let each = |f: &dyn Fn(i64) -> i64| vector(&(0..n * d).rev().map(f).collect::<Vec<_>>());
    let coo = [each(&|k| k / d), each(&|k| k % d), each(&|k| at(k / d, k % d))];
    let offsets: Vec<_> = (1 - n..d).collect();
    let diagonals: Vec<_> =
        offsets.iter().flat_map(|k| (0..d).map(move |j| at(j - k, j))).collect();
    let diagonals = array(&format!("({}, {d})", offsets.len()), &diagonals);
    vec![
        compressed("csr", n, d, &|i, j| vec![at(i, j)]),
        compressed("csc", d, n, &|j, i| vec![at(i, j)]),
        compressed("bsr", n / 2, d, &|i, j| vec![at(2 * i, j), at(2 * i + 1, j)]),
        scipy("coo", [n, d], ["row", "col", "data"].into_iter().zip(coo).collect()),
        scipy("dia", [n, d], vec![("offsets", vector(&offsets)), ("data", diagonals)]),
    ]
}

#[test]
fn every_sparse_layout_gives_the_matrix() {
    let mut rng = Rng::with_seed(6);
    for (rows, columns) in (0..20).map(|k| (2 + k % 4 * 2, 1 + k / 4)).chain([(4, 400)]) {
        let grid = half_empty(&mut rng, rows, columns);
        for members in layouts(&grid) {
            let table = load("a.npz", zip(&members, rng.bool())).unwrap();
            assert_eq!((table.shape(), &values(&table)), (grid.shape(), &grid.0));
            assert!((0..rows).all(|i| table.sparse().unwrap().row(i).0.is_sorted()));
        }
    }
}

#[test]
fn one_of_several_arrays_must_be_named() {
    let mut members = vec![("a", array("(1, 2)", &[1, 2]))];
    assert_eq!(values(&load("a.npz", zip(&members, true)).unwrap()), [1.0, 2.0]);
    members.push(("b", vector(&[3])));
    let bytes = zip(&members, false);
    assert_eq!(values(&load_with(&entry("b"), "a.npz", &bytes).unwrap()), [3.0]);
    assert_refused("a.npz", &bytes, "--entry; the file holds \"a\", \"b\"");
    assert_fails(load_with(&entry("c"), "a.npz", &bytes), "no entry \"c\"; the file holds \"a\"");
}

#[test]
fn every_index_and_size_is_checked() {
    for (shape, indptr, indices, cause) in [
        ([2, 2], &[0, 1, 2][..], &[0, 2][..], "index 2 on a side of 2"),
        ([2, 2], &[0, 1, 2], &[-1, 0], "index -1"),
        ([2, 2], &[0, 1, 2], &[0], "1 indices for 2 values"),
        ([2, 2], &[0, 1, 3], &[0, 1], "indptr does not fit"),
        ([3, 2], &[0, 1, 2], &[0, 1], "indptr does not fit"),
        ([2, 2], &[0, 2, 1], &[0, 1], "does not rise"),
        ([2, 1 << 31], &[0, 1, 2], &[0, 1], "at most 16777220"),
        ([2, -2], &[0, 1, 2], &[0, 1], "has the shape"),
    ] {
        let parts = vec![("indptr", vector(indptr)), ("indices", vector(indices))];
        let members = [scipy("csr", shape, parts), vec![("data", vector(&[1, 1]))]].concat();
        assert_refused("a.npz", zip(&members, true), cause);
    }
    assert_refused("a.npz", zip(&vec![("a", array("(9000000000,)", &[1]))], true), "truncated");
    assert_refused("a.npz", "1,2\n", "not zip");
    let mut bytes = zip(&vec![("a", vector(&[1]))], true);
    let directory = bytes.windows(4).position(|mark| mark == b"PK\x01\x02").unwrap();
    bytes[directory + 27] = 0x7f;
    assert_refused("a.npz", bytes, "can hold");
}

#[test]
fn mutated_archives_and_members_give_a_matrix_or_an_error() {
    let mut rng = Rng::with_seed(7);
    let grid = half_empty(&mut rng, 4, 3);
    for members in layouts(&grid) {
        check_mutations(&Default::default(), "a.npz", &zip(&members, true), &[0, 1, 8, 255], 150);
        for _ in 0..200 {
            let mut members = members.clone();
            let (_, bytes) = rng.choice(&mut members).unwrap();
            // The low byte of an item, mostly.
            let at = bytes.len() - 8 * rng.usize(1..=bytes.len() / 8);
            bytes[at] = rng.u8(..8);
            if let Ok(table) = load("a.npz", zip(&members, false)) {
                assert!(values(&table).iter().all(|x| x.is_finite()));
            }
        }
    }
}
