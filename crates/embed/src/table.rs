//! [`Lazy`]: a table that is computed as it is read; and single passes over any table.

use heatwalk_store::{Rows, simd};
use ndarray::Array2;
use rayon::prelude::*;

use crate::Error;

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

/// [`Rows::read`], which fails at the first value that is not finite.
pub(crate) fn read_finite(rows: &dyn Rows, first: usize, out: &mut [f64]) -> Result<(), Error> {
    rows.read(first, out);
    if all_finite(out) {
        return Ok(());
    }
    let (at, columns) = (out.iter().take_while(|x| x.is_finite()).count(), rows.shape().1);
    Err(Error::NotFinite { row: first + at / columns, column: at % columns, value: out[at] })
}

pub(crate) fn all_finite(values: &[f64]) -> bool {
    // With no early exit, the loop runs in SIMD.
    simd(
        #[inline(always)]
        || values.iter().fold(true, |finite, x| finite & x.is_finite()),
    )
}

/// The largest of the finite `values`, or `least` if that is larger.
pub(crate) fn largest_finite(values: &[f64], least: f64) -> f64 {
    let of_run = |run: &[f64]| run.iter().copied().filter(|x| x.is_finite()).fold(least, f64::max);
    values.par_chunks(1 << 14).map(of_run).reduce(|| least, f64::max)
}
