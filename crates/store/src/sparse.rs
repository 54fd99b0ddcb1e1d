//! [`Sparse`]: compressed rows in three [`Array`]s, built in parallel in one pass.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use bytemuck::Pod;
use rayon::prelude::*;

use crate::{Array, Error, Loader, RowWriter, Saver, Store};

/// A sparse matrix by rows. Within a row, columns are distinct and in no particular order.
#[derive(Debug)]
pub struct Sparse<T: Pod = f32> {
    pub(crate) offsets: Array<u64>,
    pub(crate) columns: Array<u32>,
    pub(crate) values: Array<T>,
}

/// A borrowed [`Sparse`], cheap to copy into a hot loop.
#[derive(Clone, Copy)]
pub struct SparseView<'a, T = f32> {
    offsets: &'a [u64],
    columns: &'a [u32],
    values: &'a [T],
}

/// [`Sparse::build`] asks for rows in runs of this many.
pub const ROW_ALIGNMENT: usize = 32;

/// What a thread writes before it is copied into place: little enough to be still in cache.
const WAVE_BYTES: usize = 2 << 20;

/// One thread's share of a wave of runs, on cache lines of its own.
#[repr(align(128))]
struct Worker<S, T> {
    scratch: S,
    writer: RowWriter<T>,
    /// The first row of each run in `writer`.
    firsts: Vec<usize>,
}

impl<T: Pod + Default + Send + Sync> Sparse<T> {
    /// Builds `n_rows` rows, of about `expected` entries in all, from runs that `fill` writes.
    ///
    /// Each thread lends `fill` some scratch made by `scratch`. The result does not depend on
    /// the number of threads as long as a row depends on nothing but its index.
    pub fn build<S: Send>(
        store: &Store,
        n_rows: usize,
        expected: usize,
        scratch: impl Fn() -> S + Sync,
        fill: impl Fn(&mut S, Range<usize>, &mut RowWriter<T>) + Sync,
    ) -> Result<Self, Error> {
        Self::build_in_runs(store, (n_rows, ROW_ALIGNMENT), expected, scratch, fill)
    }

    /// As [`Self::build`], asking for `run` rows at a time.
    pub fn build_in_runs<S: Send>(
        store: &Store,
        (n_rows, run): (usize, usize),
        expected: usize,
        scratch: impl Fn() -> S + Sync,
        fill: impl Fn(&mut S, Range<usize>, &mut RowWriter<T>) + Sync,
    ) -> Result<Self, Error> {
        let mut matrix = Self {
            offsets: store.with_capacity(n_rows + 1)?,
            columns: store.with_capacity(expected)?,
            values: store.with_capacity(expected)?,
        };
        matrix.offsets.push(0)?;
        let worker =
            |_| Worker { scratch: scratch(), writer: RowWriter::default(), firsts: Vec::new() };
        let mut workers: Vec<_> = (0..rayon::current_num_threads()).map(worker).collect();
        let next = AtomicUsize::new(0);
        while matrix.n_rows() < n_rows {
            workers.par_iter_mut().for_each(|Worker { scratch, writer, firsts }| {
                writer.clear();
                firsts.clear();
                while writer.bytes() < WAVE_BYTES {
                    let first = next.fetch_add(run, Relaxed);
                    if first >= n_rows {
                        break;
                    }
                    let (rows, before) = (first..n_rows.min(first + run), writer.ends.len());
                    fill(scratch, rows.clone(), writer);
                    assert_eq!(writer.ends.len() - before, rows.len());
                    firsts.push(first);
                }
            });
            let mut runs: Vec<_> = workers
                .iter()
                .enumerate()
                .flat_map(|(w, worker)| {
                    let end = worker.writer.ends.len();
                    let rows = (0..end).step_by(run).map(move |row| row..end.min(row + run));
                    worker
                        .firsts
                        .iter()
                        .zip(rows)
                        .map(move |(&first, rows)| (first, (w, &worker.writer, rows)))
                })
                .collect();
            runs.sort_by_key(|part| part.0);
            matrix.append(runs.into_iter().map(|part| part.1))?;
            crate::Interrupt::check()?;
            crate::progress(matrix.n_rows() as f64 / n_rows as f64);
        }
        matrix.columns.settle();
        matrix.values.settle();
        Ok(matrix)
    }

    /// Appends the matrix to a checkpoint.
    pub fn save(&self, out: &mut Saver) -> std::io::Result<()> {
        out.put(&self.offsets)?;
        out.put(&self.columns)?;
        out.put(&self.values)
    }

    /// The next matrix in a checkpoint.
    pub fn load(store: &Store, from: &mut Loader) -> Result<Self, Error> {
        Ok(Self { offsets: from.get(store)?, columns: from.get(store)?, values: from.get(store)? })
    }

    /// Appends `runs`, each some rows of a numbered writer.
    fn append<'a>(
        &mut self,
        runs: impl Iterator<Item = (usize, &'a RowWriter<T>, Range<usize>)> + Clone,
    ) -> Result<(), Error> {
        let mut base = self.columns.len();
        let total = runs.clone().map(|(_, writer, rows)| writer.span(rows).len()).sum();
        let (mut columns, mut values) = (self.columns.grow(total)?, self.values.grow(total)?);
        let mut copies = Vec::new();
        for (number, writer, rows) in runs {
            let span = writer.span(rows.clone());
            for (offset, end) in self.offsets.grow(rows.len())?.iter_mut().zip(&writer.ends[rows]) {
                *offset = (base + end - span.start) as u64;
            }
            base += span.len();
            copies.push((
                number,
                writer,
                take_front(&mut columns, span.len()),
                take_front(&mut values, span.len()),
                span,
            ));
        }
        // By writer, so that a thread mostly copies what is in its own cache.
        copies.sort_by_key(|copy| copy.0);
        copies.into_par_iter().for_each(|(_, writer, columns, values, span)| {
            columns.copy_from_slice(&writer.columns[span.clone()]);
            values.copy_from_slice(&writer.values[span]);
        });
        Ok(())
    }

    /// The matrix of these `rows`.
    pub fn select(&self, store: &Store, rows: &[u32]) -> Result<Self, Error> {
        Self::build(
            store,
            rows.len(),
            self.n_entries(),
            || (),
            |(), run, out| {
                for (columns, values) in rows[run].iter().map(|&i| self.view().row(i as usize)) {
                    out.add(columns).copy_from_slice(values);
                    out.end_row();
                }
            },
        )
    }

    /// Lets `change(i, columns, values, &mut results[i])` rewrite each row's values, in parallel.
    pub fn update<R: Send>(
        &mut self,
        results: &mut [R],
        change: impl Fn(usize, &[u32], &mut [T], &mut R) + Sync,
    ) {
        const RUN: usize = 256;
        assert_eq!(results.len(), self.n_rows());
        let (offsets, columns, mut values) = (&*self.offsets, &*self.columns, &mut *self.values);
        let span = |rows: Range<usize>| offsets[rows.start] as usize..offsets[rows.end] as usize;
        let runs: Vec<_> = (0..)
            .step_by(RUN)
            .zip(results.chunks_mut(RUN))
            .map(|(i, run)| (i, take_front(&mut values, span(i..i + run.len()).len()), run))
            .collect();
        runs.into_par_iter().for_each(|(first, mut values, run)| {
            for (i, result) in (first..).zip(run) {
                let columns = &columns[span(i..i + 1)];
                change(i, columns, take_front(&mut values, columns.len()), result);
            }
        });
    }

    /// The number of rows.
    pub fn n_rows(&self) -> usize {
        self.offsets.len() - 1
    }

    /// The number of stored entries.
    pub fn n_entries(&self) -> usize {
        self.columns.len()
    }

    /// Read access to the rows.
    #[inline(always)]
    pub fn view(&self) -> SparseView<'_, T> {
        SparseView { offsets: &self.offsets, columns: &self.columns, values: &self.values }
    }
}

impl<'a, T: Copy> SparseView<'a, T> {
    /// The columns and values of row `i`.
    #[inline(always)]
    pub fn row(self, i: usize) -> (&'a [u32], &'a [T]) {
        let span = self.offsets[i] as usize..self.offsets[i + 1] as usize;
        (&self.columns[span.clone()], &self.values[span])
    }

    /// The number of stored entries.
    pub fn n_entries(self) -> usize {
        self.columns.len()
    }

    /// As many columns as row `i` has, from `distance` entries further on if there are that many.
    #[inline(always)]
    pub fn ahead(self, i: usize, distance: usize) -> &'a [u32] {
        let len = (self.offsets[i + 1] - self.offsets[i]) as usize;
        &self.columns[(self.offsets[i] as usize + distance).min(self.columns.len() - len)..][..len]
    }

    /// The `(column, value)` pairs of row `i`.
    #[inline(always)]
    pub fn entries(self, i: usize) -> impl Iterator<Item = (usize, T)> + Clone + 'a {
        let (columns, values) = self.row(i);
        columns.iter().zip(values).map(|(&column, &value)| (column as usize, value))
    }
}

pub(crate) fn take_front<'a, T>(slice: &mut &'a mut [T], len: usize) -> &'a mut [T] {
    slice.split_off_mut(..len).expect("offsets lie within the arrays")
}

#[test]
fn rows_beyond_two_to_the_32_entries_are_found() {
    let (store, long) = (Store::new(), (1 << 32) + 5);
    let (columns, values) = (Array::untouched(long, long + 3), Array::untouched(long, long + 3));
    let mut matrix =
        Sparse::<u8> { offsets: store.collect([0, long as u64]).unwrap(), columns, values };
    let mut writer = RowWriter::default();
    writer.add(&[7, 8, 9]).fill(1);
    writer.end_row();
    matrix.append([(0, &writer, 0..1)].into_iter()).unwrap();
    matrix.update(&mut [0, 1], |_, _, values, add| values[2] += *add);
    assert_eq!((matrix.n_entries(), matrix.view().row(0).0.len()), (long + 3, long));
    assert_eq!(matrix.view().row(1), (&[7, 8, 9][..], &[1, 1, 2][..]));
    assert_eq!(matrix.view().ahead(1, 100), [7, 8, 9]);
}
