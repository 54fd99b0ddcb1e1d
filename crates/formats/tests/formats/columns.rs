use std::io::Write;

use flate2::{Compression, write::GzEncoder};
use heatwalk_formats::{Format, ReadOptions};
use heatwalk_store::Rows;

use crate::{Grid, assert_fails, assert_refused, choosing, entry, labels, load, load_with};
use crate::{npy, values, written};

#[test]
fn every_format_gives_the_same_choice() {
    let grid = Grid(vec![1.5, 2.0, 3.0, 4.0, 0.0, 6.0, 7.5, 0.0], 4);
    let mtx = "%%MatrixMarket matrix coordinate real general\n2 4 6\n\
               1 1 1.5\n1 2 2\n1 3 3\n1 4 4\n2 2 6\n2 3 7.5\n";
    for (name, bytes) in [
        ("a.npy", written(Format::Npy, &grid, &[])),
        ("a.csv", written(Format::Csv, &grid, &[])),
        ("a.parquet", written(Format::Parquet, &grid, &[])),
        ("a.mtx", mtx.into()),
    ] {
        let read = |columns, keep| load_with(&choosing(columns, keep), name, &bytes);
        assert_eq!(values(&read("3,0-1", "").unwrap()), [4.0, 1.5, 2.0, 0.0, 0.0, 6.0], "{name}");
        let table = read("", "2,0").unwrap();
        assert_eq!(values(&table), [2.0, 4.0, 6.0, 0.0], "{name}");
        let kept: Vec<_> = table.kept().map(|labels| labels.get(1).parse().ok()).collect();
        assert_eq!(kept, [Some(7.5), Some(0.0)], "{name}");
        assert_eq!(table.sparse().is_some(), name == "a.mtx");
        assert_eq!(values(&read("2", "2").unwrap()), [3.0, 7.5], "{name}");
        assert_fails(read("2-4", ""), "the numbers 0 to 3");
        assert_fails(read("1,0-1", ""), "column 1 is chosen twice");
        assert_fails(read("", "0,1,2,3"), "no column of numbers is left");
        assert_fails(load_with(&entry("X"), name, &bytes), "leave out --entry");
    }
}

#[test]
fn a_name_wins_over_a_number_and_other_columns_may_be_incomplete() {
    let text = "id,x,1-2,y,gap\na,1,2,3,\nb,4,5,6,NA\nc,7,8,9,1\n";
    let read = |columns, keep| load_with(&choosing(columns, keep), "a.csv", text);
    let table = read("y,1-2", "").unwrap();
    assert_eq!(table.column_names().unwrap(), ["y", "1-2"]);
    assert_eq!(values(&table), [3.0, 2.0, 6.0, 5.0, 9.0, 8.0]);
    assert_eq!((table.labels().len(), labels(&table, 0)), (1, vec!["a", "b", "c"]));
    assert_eq!(labels(&read("", "gap").unwrap(), 1), ["", "NA", "1"]);
    assert_fails(read("x,gap", ""), "line 2, column 5");
    assert_fails(read("id", ""), "the column is text");
    assert_fails(read("", "z"), "no column \"z\"; choose from \"id\", \"x\"");
    assert_fails(load_with(&choosing("x", ""), "a.csv", "x,x\n1,2\n"), "several columns");
}

#[test]
fn an_integer_is_never_rounded() {
    let large = (1i64 << 53) + 1;
    let array = npy::file(1, "'<i8'", false, "(1, 2)", &[5, large].map(i64::to_le_bytes).concat());
    for (name, bytes) in [("a.npy", array), ("a.csv", format!("x,id\n5,{large}\n").into())] {
        assert_refused(name, &bytes, "9007199254740993, which is beyond 2^53");
        assert_eq!(values(&load_with(&choosing("0", ""), name, &bytes).unwrap()), [5.0]);
    }
}

#[test]
fn gzip_is_read_through_all_its_members() {
    let pack = |text: &str| {
        let mut packer = GzEncoder::new(Vec::new(), Compression::fast());
        packer.write_all(text.as_bytes()).unwrap();
        packer.finish().unwrap()
    };
    let bytes = [pack("x,y\n1,2\n"), pack("3,4\n")].concat();
    assert_eq!(values(&load("a.csv.GZ", &bytes).unwrap()), [1.0, 2.0, 3.0, 4.0]);
    let mtx = pack("%%MatrixMarket matrix array real general\n1 1\n5\n");
    assert_eq!(values(&load("a.mtx.gz", mtx).unwrap()), [5.0]);
    assert_refused("a.csv.gz", &bytes[..bytes.len() - 4], "cannot read");
    assert_refused("a.npy.gz", &bytes, "cannot read .npy.gz files");
    assert_refused("a.csv.bz2", &bytes, "cannot read .bz2 files");
}

#[test]
fn pairs_may_start_with_zero_and_one() {
    for text in ["0,1\n4,2\n", "i j\n0 1\n4 2\n", ",0,1\n0,0,1\n1,4,2\n", "0.0,1.0\n4.0,2.0"] {
        let options = ReadOptions { row_numbers: true, ..Default::default() };
        let table = load_with(&options, "a.csv", text).unwrap();
        assert_eq!(values(&table), [0.0, 1.0, 4.0, 2.0], "{text:?}");
    }
}
