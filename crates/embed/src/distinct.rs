//! An index of a table's distinct rows, for a sort of their hashes and no second copy.
//!
//! In a tree, equal rows would all tie in every search, at a cost of their number squared.

use std::sync::atomic::Ordering::Relaxed;

use heatwalk_kdtree::Index;
use heatwalk_store::{Array, Store};
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_128;

use crate::Error;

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
        let mut first_row = store.indices(firsts.len(), |row| firsts[row] as usize == row)?;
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

/// For each row, the first row that equals it. Rows are told apart by a 96-bit hash, so that none
/// is read out of order. Among a billion rows, two different ones share it once in 10¹¹ runs.
pub(crate) fn first_occurrences(
    store: &Store,
    points: &[f64],
    dim: usize,
) -> Result<Array<u32>, Error> {
    let n = points.len() / dim;
    let hash = |row: usize| xxh3_128(bytemuck::cast_slice(&points[row * dim..][..dim]));
    let mut keys = store.tabulate(n, |row| hash(row) << 32 | row as u128)?;
    keys.par_sort_unstable();

    let mut firsts = store.tabulate(n, |row| row as u32)?;
    for block in firsts.blocks(1) {
        let firsts = heatwalk_store::shared(&mut firsts);
        keys.par_chunk_by(|a, b| a >> 32 == b >> 32).for_each(|equal| {
            let copies = equal[1..].iter().map(|&key| key as u32 as usize);
            let within = copies.filter(|row| block.contains(row));
            within.for_each(|row| firsts[row].store(equal[0] as u32, Relaxed));
        });
    }
    Ok(firsts)
}
