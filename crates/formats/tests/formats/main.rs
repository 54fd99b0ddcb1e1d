//! The crate as a caller sees it, on files that the tests write.

mod destination;
mod npy;
mod properties;
mod text;
mod text_faults;
mod writing;

use heatwalk_formats::{Format, Table, read};
use heatwalk_store::{Bytes, Rows, Store};

/// Reads `bytes` as a file called `name`.
fn load(name: &str, bytes: impl AsRef<[u8]>) -> Result<Table, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    read(&path, &Store::with_budget(Bytes(1 << 28))).map_err(|error| error.to_string())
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
    format.write(&mut bytes, rows, heatwalk_formats::Dtype::Float64, &names, labels).unwrap();
    bytes
}
