//! [`SparseRows`]: a user's sparse matrix, in one form however its entries came.

use rayon::prelude::*;

use crate::{Array, Error, Rows, Sparse, SparseView, Store};

/// One stored value of a sparse matrix.
#[derive(Clone, Copy, Debug, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
#[allow(missing_docs, reason = "the names say it")]
pub struct Entry {
    pub row: u32,
    pub column: u32,
    pub value: f64,
}

/// A sparse table. Repeated entries have been added up, and stored zeros are kept.
#[derive(Debug)]
pub struct SparseRows {
    matrix: Sparse<f64>,
    columns: usize,
}

impl SparseRows {
    /// The table of `shape` whose row `i` has the `(column, value)` pairs that `row(i, …)` appends,
    /// in any order and within the shape. There are about `expected` in all.
    pub fn from_rows(
        store: &Store,
        (rows, columns): (usize, usize),
        expected: usize,
        row: impl Fn(usize, &mut Vec<(u32, f64)>) + Sync,
    ) -> Result<Self, Error> {
        let matrix = Sparse::build(store, rows, expected, Vec::new, |entries, rows, out| {
            for i in rows {
                entries.clear();
                row(i, entries);
                // By value too, so that a sum does not depend on the order of its terms.
                entries.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
                for same in entries.chunk_by(|a, b| a.0 == b.0) {
                    assert!((same[0].0 as usize) < columns, "an entry lies outside the matrix");
                    out.push(same[0].0, same.iter().map(|entry| entry.1).sum());
                }
                out.end_row();
            }
        })?;
        Ok(Self { matrix, columns })
    }

    /// The table of `shape` with these `entries`, in any order and within the shape.
    pub fn from_entries(
        store: &Store,
        shape: (usize, usize),
        mut entries: Array<Entry>,
    ) -> Result<Self, Error> {
        entries.par_sort_unstable_by_key(|entry| entry.row);
        let mut starts = store.zeros::<u64>(shape.0 + 1)?;
        let counts = &mut *starts;
        entries.iter().for_each(|entry| counts[entry.row as usize + 1] += 1);
        (0..shape.0).for_each(|i| counts[i + 1] += counts[i]);
        Self::from_rows(store, shape, entries.len(), |i, out| {
            let row = &entries[starts[i] as usize..starts[i + 1] as usize];
            out.extend(row.iter().map(|entry| (entry.column, entry.value)));
        })
    }

    /// The table with rows and columns exchanged.
    pub fn transpose(&self, store: &Store) -> Result<Self, Error> {
        let matrix = self.matrix.transpose(store, self.columns)?;
        Ok(Self { matrix, columns: self.matrix.n_rows() })
    }
}

impl Rows for SparseRows {
    fn shape(&self) -> (usize, usize) {
        (self.matrix.n_rows(), self.columns)
    }

    fn read(&self, first: usize, out: &mut [f64]) {
        out.fill(0.0);
        for (row, out) in (first..).zip(out.chunks_exact_mut(self.columns)) {
            self.matrix.view().entries(row).for_each(|(column, value)| out[column] = value);
        }
    }

    fn sparse(&self) -> Option<SparseView<'_, f64>> {
        Some(self.matrix.view())
    }
}
