//! The one view of a table of numbers that readers offer and computations take.

/// A table of real numbers, of any element type and layout, read by rows.
pub trait Rows: Sync {
    /// The numbers of rows and of columns.
    fn shape(&self) -> (usize, usize);

    /// Fills `out`, whose length is a multiple of the number of columns, with consecutive rows
    /// from row `first` on.
    fn read(&self, first: usize, out: &mut [f64]);
}
