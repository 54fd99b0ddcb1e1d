//! The one view of a table of numbers that readers offer and computations take.

use ndarray::ArrayView2;

use crate::SparseView;

/// A table of real numbers, of any element type and layout, read by rows.
pub trait Rows: Sync {
    /// The numbers of rows and of columns.
    fn shape(&self) -> (usize, usize);

    /// Fills `out`, whose length is a multiple of the number of columns, with consecutive rows
    /// from row `first` on.
    fn read(&self, first: usize, out: &mut [f64]);

    /// The stored entries, if the table is sparse. Each row's columns are in increasing order.
    fn sparse(&self) -> Option<SparseView<'_, f64>> {
        None
    }

    /// The names of the columns, if they have any.
    fn column_names(&self) -> Option<&[String]> {
        None
    }

    /// Says that the rows will not be read again soon, so that mapped pages can be let go.
    fn release(&self) {}
}

impl<T: Copy + Into<f64> + Sync> Rows for ArrayView2<'_, T> {
    fn shape(&self) -> (usize, usize) {
        self.dim()
    }

    fn read(&self, first: usize, out: &mut [f64]) {
        for (row, out) in (first..).zip(out.chunks_exact_mut(self.ncols())) {
            out.iter_mut().zip(self.row(row)).for_each(|(out, &x)| *out = x.into());
        }
    }
}
