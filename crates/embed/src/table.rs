//! [`Lazy`]: a table that is computed as it is read.

use heatwalk_store::Rows;
use ndarray::Array2;
use rayon::prelude::*;

type Fill<'a> = Box<dyn Fn(usize, &mut [f64]) + Send + Sync + 'a>;

/// A table whose rows are computed on demand, so that it can be written out without being held.
pub struct Lazy<'a> {
    shape: (usize, usize),
    fill: Fill<'a>,
}

impl<'a> Lazy<'a> {
    pub(crate) fn new(
        shape: (usize, usize),
        fill: impl Fn(usize, &mut [f64]) + Send + Sync + 'a,
    ) -> Self {
        Self { shape, fill: Box::new(fill) }
    }

    /// The row-major `values`, in rows of `width`.
    pub(crate) fn of(values: &'a [f64], width: usize) -> Self {
        Self::new((values.len() / width, width), move |row, out| {
            out.copy_from_slice(&values[row * width..][..width]);
        })
    }

    /// The whole table.
    pub fn to_array(&self) -> Array2<f64> {
        let mut array = Array2::zeros(self.shape);
        read_all(self, array.as_slice_mut().expect("a new array is contiguous"));
        array
    }
}

impl Rows for Lazy<'_> {
    fn shape(&self) -> (usize, usize) {
        self.shape
    }

    fn read(&self, first: usize, out: &mut [f64]) {
        (first..)
            .zip(out.chunks_exact_mut(self.shape.1))
            .for_each(|(row, out)| (self.fill)(row, out));
    }
}

/// Reads all of `rows`, which has columns, in parallel.
pub(crate) fn read_all(rows: &dyn Rows, out: &mut [f64]) {
    let columns = rows.shape().1;
    let run = (1usize << 14).div_ceil(columns);
    out.par_chunks_mut(run * columns).enumerate().for_each(|(r, out)| rows.read(r * run, out));
}
