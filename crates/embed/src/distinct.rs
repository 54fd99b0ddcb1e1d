//! An index of a table's distinct rows, for a sort of their hashes and no second copy.
//!
//! In a tree, equal rows would all tie in every search, at a cost of their number squared.

use heatwalk_kdtree::Index;
use heatwalk_store::{Array, Store};

use crate::Error;
use crate::cloud::first_occurrences;

pub(crate) struct Distinct {
    pub index: Index,
    /// The first row of each point of the index.
    pub first_row: Array<u32>,
    /// For each row, the first that equals it.
    pub firsts: Array<u32>,
}

impl Distinct {
    /// Of a row-major `table` that holds no −0.
    pub fn of(store: &Store, mut table: Array<f64>, dim: usize) -> Result<Self, Error> {
        let firsts = first_occurrences(store, &table, dim)?;
        let rows = 0..firsts.len() as u32;
        let mut first_row = store.collect(rows.filter(|&row| firsts[row as usize] == row))?;
        keep_rows(&mut table, dim, &first_row);
        Ok(Self { index: Index::new(store, table, &mut first_row, 0)?, first_row, firsts })
    }
}

/// Leaves only the `rows` of a row-major `table`. They are in increasing order.
pub(crate) fn keep_rows(table: &mut Array<f64>, dim: usize, rows: &[u32]) {
    for (to, &from) in rows.iter().enumerate().filter(|row| row.0 < *row.1 as usize) {
        table.copy_within(from as usize * dim..(from as usize + 1) * dim, to * dim);
    }
    table.truncate(rows.len() * dim);
}
