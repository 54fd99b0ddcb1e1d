//! The crate as a caller sees it, on files that the tests write.

mod columns;
mod destination;
mod edges;
mod h5ad;
mod mtx;
mod npy;
mod npz;
mod parquet;
mod properties;
mod text;
mod text_faults;
mod writing;

use std::io::Write;

use fastrand::Rng;
use heatwalk_formats::{Format, ReadOptions, Table};
use heatwalk_store::{Bytes, Rows, Store};

/// Reads `bytes` as a file called `name`.
fn load(name: &str, bytes: impl AsRef<[u8]>) -> Result<Table, String> {
    load_with(&ReadOptions::default(), name, bytes)
}

fn load_with(options: &ReadOptions, name: &str, bytes: impl AsRef<[u8]>) -> Result<Table, String> {
    let file = tempfile::Builder::new().suffix(name).tempfile().unwrap();
    (&file).write_all(bytes.as_ref()).unwrap();
    options
        .read(file.path(), &Store::with_budget(Bytes(1 << 28)))
        .map_err(|error| error.to_string())
}

#[track_caller]
fn csv(text: &str) -> Table {
    load("points.csv", text).unwrap_or_else(|error| panic!("{text:?}: {error}"))
}

#[track_caller]
fn assert_refused(name: &str, bytes: impl AsRef<[u8]>, cause: &str) {
    let start = String::from_utf8_lossy(bytes.as_ref()).chars().take(80).collect::<String>();
    match load(name, bytes) {
        Ok(table) => panic!("{start:?} was read as {:?}", values(&table)),
        Err(error) => assert!(error.contains(name) && error.contains(cause), "{start:?}: {error}"),
    }
}

#[track_caller]
fn assert_fails(result: Result<Table, String>, cause: &str) {
    match result {
        Ok(table) => panic!("expected {cause:?}, but read {:?}", values(&table)),
        Err(error) => assert!(error.contains(cause), "expected {cause:?}: {error}"),
    }
}

/// Options with these lists, split at commas, of `columns` (all if empty) and of those to `keep`.
fn choosing(columns: &str, keep: &str) -> ReadOptions {
    let list = |text: &str| text.split_terminator(',').map(String::from).collect();
    let columns = (!columns.is_empty()).then(|| list(columns));
    ReadOptions { columns, keep: list(keep), ..ReadOptions::default() }
}

fn entry(name: &str) -> ReadOptions {
    ReadOptions { entry: Some(name.into()), ..ReadOptions::default() }
}

fn graph(columns: &str) -> ReadOptions {
    ReadOptions { graph: true, ..choosing(columns, "") }
}

/// A matrix of small integers, half of them zero.
fn half_empty(rng: &mut Rng, rows: usize, columns: usize) -> Grid {
    let value = |_| if rng.bool() { 0.0 } else { f64::from(rng.i8(-9..10)) };
    Grid((0..rows * columns).map(value).collect(), columns)
}

/// Reads `count` copies of the `seed`, each with a few bytes changed to some from the `alphabet`.
/// A copy may be refused, but what is read must be whole.
fn check_mutations(options: &ReadOptions, name: &str, seed: &[u8], alphabet: &[u8], count: usize) {
    load_with(options, name, seed).unwrap();
    let mut rng = Rng::with_seed(seed.len() as u64);
    for _ in 0..count {
        let mut bytes = seed.to_vec();
        for _ in 0..rng.usize(1..5) {
            bytes[rng.usize(..seed.len())] = *rng.choice(alphabet).unwrap();
        }
        if let Ok(table) = load_with(options, name, bytes) {
            let (rows, columns) = table.shape();
            table.read(rows - rows.min(1), &mut vec![0.0; rows.min(1) * columns]);
            assert!(table.labels().iter().all(|labels| labels.n_rows() == rows));
            assert!(table.column_names().is_none_or(|names| names.len() == columns));
            assert!(!options.graph || rows == columns);
        }
    }
}

fn values(rows: &dyn Rows) -> Vec<f64> {
    let mut values = vec![0.0; rows.shape().0 * rows.shape().1];
    rows.read(0, &mut values);
    values
}

fn labels(table: &Table, column: usize) -> Vec<&str> {
    (0..table.shape().0).map(|row| table.labels()[column].get(row)).collect()
}

/// Values in row order, and the number of columns.
struct Grid(Vec<f64>, usize);

impl Rows for Grid {
    fn shape(&self) -> (usize, usize) {
        (self.0.len() / self.1, self.1)
    }

    fn read(&self, first: usize, out: &mut [f64]) {
        out.copy_from_slice(&self.0[first * self.1..][..out.len()]);
    }
}

fn written(format: Format, rows: &dyn Rows, labels: &[heatwalk_formats::Labels]) -> Vec<u8> {
    let names: Vec<_> = (0..rows.shape().1).map(|j| format!("c{j}")).collect();
    let mut bytes = Vec::new();
    format.write(&mut bytes, rows, 0, heatwalk_formats::Dtype::Float64, &names, labels).unwrap();
    bytes
}
