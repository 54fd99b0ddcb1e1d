//! [`RowWriter`]: the rows that one thread has made, before they are copied into their matrix.

use std::ops::Range;

/// Receives a run of consecutive rows for [`Sparse::build`](crate::Sparse::build).
#[derive(Default)]
pub struct RowWriter<T = f32> {
    pub(crate) ends: Vec<usize>,
    pub(crate) columns: Vec<u32>,
    pub(crate) values: Vec<T>,
}

impl<T: Copy + Default> RowWriter<T> {
    /// Adds an entry to the current row.
    #[inline(always)]
    pub fn push(&mut self, column: u32, value: T) {
        self.columns.push(column);
        self.values.push(value);
    }

    /// Adds entries to the current row, and returns their values for the caller to set.
    #[inline(always)]
    pub fn add(&mut self, columns: &[u32]) -> &mut [T] {
        let start = self.columns.len();
        self.columns.extend_from_slice(columns);
        self.values.resize(self.columns.len(), T::default());
        &mut self.values[start..]
    }

    /// Adds those of the entries that `keep` accepts, without a branch on its answer, and
    /// returns their values.
    #[inline(always)]
    pub fn add_some(
        &mut self,
        columns: &[u32],
        values: &[T],
        keep: impl Fn(u32, T) -> bool,
    ) -> &mut [T] {
        let start = self.columns.len();
        self.add(columns);
        let (to_columns, to_values) = (&mut self.columns[start..], &mut self.values[start..]);
        let mut kept = 0;
        for (&column, &value) in columns.iter().zip(values) {
            (to_columns[kept], to_values[kept]) = (column, value);
            kept += usize::from(keep(column, value));
        }
        self.columns.truncate(start + kept);
        self.values.truncate(start + kept);
        &mut self.values[start..]
    }

    pub(crate) fn clear(&mut self) {
        self.ends.clear();
        self.columns.clear();
        self.values.clear();
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&self.ends[..]) + size_of_val(&self.columns[..]) + size_of_val(&self.values[..])
    }

    pub(crate) fn span(&self, rows: Range<usize>) -> Range<usize> {
        rows.start.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[rows.end - 1]
    }

    pub(crate) fn row(&self, row: usize) -> (&[u32], &[T]) {
        let span = self.span(row..row + 1);
        (&self.columns[span.clone()], &self.values[span])
    }

    /// Closes the current row.
    #[inline(always)]
    pub fn end_row(&mut self) {
        self.ends.push(self.columns.len());
    }
}
