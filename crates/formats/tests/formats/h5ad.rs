use std::path::{Path, PathBuf};

use heatwalk_formats::{Destination, Dtype, ReadOptions, Table, check_h5ad, write_h5ad};
use heatwalk_store::{Rows, Store};
use rust_hdf5::{H5File, H5Group, H5Type};

use crate::{Grid, assert_fails, check_mutations, choosing, entry, graph, labels, values};

fn put<T: H5Type>(group: &H5Group, name: &str, shape: &[u64], values: &[T]) {
    group.new_dataset::<T>().shape(shape).create(name).unwrap().write_raw(values).unwrap();
}

/// Three cells and two genes, and whatever `more` adds to `obsm`.
fn cells(folder: &Path, more: impl FnOnce(&H5Group)) -> PathBuf {
    let path = folder.join("cells.h5ad");
    let file = H5File::create(&path).unwrap();
    let [obs, _] = [("obs", &["a", "b", "c"][..]), ("var", &["g", "h"])].map(|(name, index)| {
        let frame = file.create_group(name).unwrap();
        frame.set_attr_string("_index", "_index").unwrap();
        frame.write_vlen_strings("_index", index).unwrap();
        frame
    });
    obs.set_attr_string_array("column-order", &["kind", "depth"]).unwrap();
    put(&obs, "depth", &[3], &[0.1f32, 2.0, f32::NAN]);
    let kind = obs.create_group("kind").unwrap();
    kind.write_vlen_strings("categories", &["B", "T"]).unwrap();
    put(&kind, "codes", &[3], &[1i8, -1, 0]);
    let layers = file.create_group("layers").unwrap();
    for (group, encoding, indptr, indices) in [
        (file.create_group("X"), "csr_matrix", &[0, 1, 1, 2][..], [1, 0]),
        (layers.create_group("counts"), "csc_matrix", &[0, 1, 2], [2, 0]),
    ] {
        let group = group.unwrap();
        group.set_attr_string("encoding-type", encoding).unwrap();
        group.set_attr_array_numeric("shape", &[3i64, 2]).unwrap();
        put::<i64>(&group, "indptr", &[indptr.len() as u64], indptr);
        put::<i32>(&group, "indices", &[2], &indices);
        put(&group, "data", &[2], &[5f32, 7.0]);
    }
    let obsm = file.create_group("obsm").unwrap();
    put(&obsm, "X_pca", &[3, 1], &[0.1, 0.2, 0.3]);
    more(&obsm);
    file.close_no_sync().unwrap();
    path
}

fn read(options: ReadOptions, path: &Path) -> Result<Table, String> {
    options.read(path, &Store::new()).map_err(|error| error.to_string())
}

#[test]
fn an_entry_comes_with_its_names_and_kept_columns() {
    let folder = tempfile::tempdir().unwrap();
    let path = cells(folder.path(), |obsm| put(obsm, "counts", &[3, 1], &[1u8, 2, 3]));
    let table = read(choosing("", "depth,kind"), &path).unwrap();
    assert_eq!(values(&table), [0.0, 5.0, 0.0, 0.0, 7.0, 0.0]);
    assert_eq!(table.column_names().unwrap(), ["g", "h"]);
    let all = [0, 1, 2].map(|column| labels(&table, column));
    assert_eq!(all, [["a", "b", "c"], ["0.1", "2", ""], ["T", "", "B"]]);
    let table =
        read(ReadOptions { keep: vec!["g".into()], ..entry("layers/counts") }, &path).unwrap();
    assert_eq!((values(&table), labels(&table, 1)), (vec![7.0, 0.0, 0.0], vec!["0", "0", "5"]));
    let table = read(entry("X_pca"), &path).unwrap();
    assert_eq!((values(&table), table.note()), (vec![0.1, 0.2, 0.3], Some("obsm/X_pca")));
    assert_fails(read(entry("counts"), &path), "holds \"obsm/counts\", \"layers/counts\"");
    assert_fails(read(entry("X_umap"), &path), "holds \"X\", \"obsm/X_pca\"");
    assert_fails(read(graph(""), &path), "with --entry");
    assert_fails(read(choosing("", "age"), &path), "\"kind\", \"depth\", \"g\", \"h\"");
}

#[test]
fn a_matrix_of_several_tiles_is_put_together() {
    let (folder, width) = (tempfile::tempdir().unwrap(), 600_000);
    let stored: Vec<_> = (0..3 * width).map(|k| (k % 251) as u8).collect();
    let path = cells(folder.path(), |obsm| {
        let wide = obsm.new_dataset::<u8>().shape([3, width]).chunk(&[2, 70_000]).deflate(1);
        wide.create("wide").unwrap().write_raw(&stored).unwrap();
    });
    assert!(
        values(&read(entry("wide"), &path).unwrap())
            .into_iter()
            .eq(stored.into_iter().map(f64::from))
    );
}

#[test]
fn what_is_not_a_matrix_of_the_cells_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = cells(folder.path(), |obsm| {
        put(obsm, "cube", &[3, 1, 1], &[1.0; 3]);
        put(obsm, "short", &[2, 1], &[1.0; 2]);
        put(obsm, "ids", &[3, 1], &[1, 2, u64::MAX - 5000]);
        obsm.write_vlen_strings("words", &["a", "b", "c"]).unwrap();
        obsm.new_dataset::<f64>()
            .shape([3, 1 << 40])
            .chunk(&[1, 8])
            .deflate(1)
            .create("huge")
            .unwrap();
    });
    for (name, cause) in [
        ("cube", "shape [3, 1, 1]"),
        ("short", "there are 3 names"),
        ("ids", "row 2, column 0"),
        ("words", "holds text"),
        ("huge", "claims 26388279066624 bytes"),
    ] {
        assert_fails(read(entry(name), &path), cause);
    }
}

#[test]
fn a_copy_gains_the_result_and_replaces_an_older_one() {
    let folder = tempfile::tempdir().unwrap();
    let source = cells(folder.path(), |_| {});
    let before = std::fs::read(&source).unwrap();
    let write = |from: &Path, name, key, rows: &Grid, dtype| {
        let path = folder.path().join(name);
        let to = Destination::create(&path, &[from]).unwrap();
        let staged = write_h5ad(&to, from, key, rows, dtype, &[("eigenvalues", &rows.0)]);
        staged.and_then(|staged| staged.commit()).map(|()| path).map_err(|error| error.to_string())
    };
    let (result, clusters) = (Grid(vec![1.5; 6], 2), Grid(vec![2.0, 0.0, 1.0], 1));
    let first = write(&source, "first.h5ad", "X_pca", &result, Dtype::Float32).unwrap();
    let second = write(&first, "second.h5ad", "cluster", &clusters, Dtype::Int64).unwrap();
    assert_eq!(values(&read(entry("X_pca"), &second).unwrap()), result.0);
    assert_eq!(values(&read(entry("obsm/cluster"), &second).unwrap()), clusters.0);
    assert_eq!(values(&read(entry("X"), &second).unwrap()), [0.0, 5.0, 0.0, 0.0, 7.0, 0.0]);
    let stored =
        H5File::open(&second).unwrap().dataset("uns/eigenvalues").unwrap().read_raw::<f64>();
    assert_eq!(stored.unwrap(), clusters.0);

    let short = write(&source, "third.h5ad", "X_pca", &Grid(vec![1.0], 1), Dtype::Float64);
    assert!(short.unwrap_err().contains("it has 3 rows, but the result has 1"));
    assert_eq!(folder.path().read_dir().unwrap().count(), 3);
    assert_eq!(std::fs::read(&source).unwrap(), before);
    check_h5ad(&source).unwrap();
    assert!(check_h5ad(Path::new("a.csv")).unwrap_err().to_string().contains("an .h5ad input"));
}

#[test]
fn mutated_files_give_a_table_or_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let seed = std::fs::read(cells(folder.path(), |_| {})).unwrap();
    check_mutations(&choosing("", "kind"), "a.h5ad", &seed, &[0, 1, 2, 127, 255], 500);
}
