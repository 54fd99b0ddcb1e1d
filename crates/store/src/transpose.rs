//! The transpose of a [`Sparse`], in two passes. Each thread takes a range of columns, and reads
//! only the blocks of rows that reach into it.

use std::ops::Range;

use bytemuck::Pod;
use rayon::prelude::*;

use crate::sparse::take_front;
use crate::{Error, Sparse, Store};

const BLOCK: usize = 256;

impl<T: Pod + Default + Send + Sync> Sparse<T> {
    /// The transpose, which has `n_columns` rows. Its columns are in increasing order.
    pub fn transpose(&self, store: &Store, n_columns: usize) -> Result<Self, Error> {
        let (view, n) = (self.view(), self.n_rows());
        let rows_of = |block: usize| block * BLOCK..n.min((block + 1) * BLOCK);
        let spans = store.tabulate(n.div_ceil(BLOCK), |block| {
            let rows = rows_of(block);
            let columns =
                &self.columns[self.offsets[rows.start] as usize..self.offsets[rows.end] as usize];
            columns.iter().fold([u32::MAX, 0], |[low, high], &c| [low.min(c), high.max(c)])
        })?;
        let entries_in = |part: Range<usize>| {
            let (start, end) = (part.start, part.end);
            let reaches =
                move |span: &[u32; 2]| (span[0] as usize) < end && span[1] as usize >= start;
            let blocks = spans.iter().enumerate().filter(move |block| reaches(block.1));
            let rows = blocks.flat_map(|block| rows_of(block.0));
            let entries = rows.flat_map(|i| view.entries(i).map(move |(c, value)| (i, c, value)));
            entries
                .filter(move |entry| part.contains(&entry.1))
                .map(move |(i, c, value)| (i, c - start, value))
        };

        // `next[c]` counts row c, then is where it starts, and in the end is where it ends.
        let mut offsets = store.zeros::<u64>(n_columns + 1)?;
        let (next, step) =
            (&mut offsets[1..], n_columns.div_ceil(rayon::current_num_threads()).max(1 << 12));
        next.par_chunks_mut(step).enumerate().for_each(|(part, counts)| {
            entries_in(part * step..part * step + counts.len())
                .for_each(|(_, c, _)| counts[c] += 1);
        });
        let (mut columns, mut values) =
            (store.zeros(self.n_entries())?, store.zeros(self.n_entries())?);
        let (mut to_columns, mut to_values, mut end) = (&mut *columns, &mut *values, 0);
        let mut parts = Vec::new();
        for next in next.chunks_mut(step) {
            let start = end;
            next.iter_mut().for_each(|count| end += std::mem::replace(count, end));
            let len = (end - start) as usize;
            parts.push((
                start,
                next,
                take_front(&mut to_columns, len),
                take_front(&mut to_values, len),
            ));
        }
        parts.into_par_iter().enumerate().for_each(|(part, (start, next, columns, values))| {
            entries_in(part * step..part * step + next.len()).for_each(|(i, c, value)| {
                let at = (next[c] - start) as usize;
                (columns[at], values[at]) = (i as u32, value);
                next[c] += 1;
            });
        });
        Ok(Self { offsets, columns, values })
    }
}
