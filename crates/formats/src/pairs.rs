//! Pairs of row numbers, from a table of two columns in any format.

use std::path::Path;

use heatwalk_store::{Array, Rows, Store};

use crate::error::{Cause, Error};
use crate::reading::{ReadOptions, Request};

/// Reads two columns of row numbers, each below `rows`. In text, a first line `0,1` is a pair.
pub fn read_pairs(path: &Path, rows: usize, store: &Store) -> Result<Array<[usize; 2]>, Error> {
    let table = Request { options: &ReadOptions::default(), store, indices: true }.read(path)?;
    pairs(&table, rows, store).map_err(|cause| cause.at(path))
}

fn pairs(table: &dyn Rows, rows: usize, store: &Store) -> Result<Array<[usize; 2]>, Cause> {
    let (count, columns) = table.shape();
    if columns != 2 {
        return Err(Cause::PairWidth(columns));
    }
    let mut pairs = store.zeros(count)?;
    for (at, pair) in pairs.iter_mut().enumerate() {
        let mut values = [0.0; 2];
        table.read(at, &mut values);
        if let Some(&value) = values.iter().find(|&&value| !crate::sparse::is_index(value, rows)) {
            return Err(Cause::PairValue { at, value, rows });
        }
        *pair = values.map(|value| value as usize);
    }
    Ok(pairs)
}
