//! [`Dense`]: decoded numbers by rows, at their own width.

use bytemuck::Pod;
use heatwalk_store::{Array, Rows};

pub(crate) struct Dense<T: Pod> {
    pub values: Array<T>,
    /// At least 1.
    pub columns: usize,
}

impl<T: Pod + Into<f64> + Sync> Rows for Dense<T> {
    fn shape(&self) -> (usize, usize) {
        (self.values.len() / self.columns, self.columns)
    }

    fn read(&self, first: usize, out: &mut [f64]) {
        let values = &self.values[first * self.columns..][..out.len()];
        out.iter_mut().zip(values).for_each(|(out, &value)| *out = value.into());
    }
}

/// An integer that no `f64` equals, such as an identifier or a time in nanoseconds.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error(
    "row {row}, column {column} holds the integer {value}, which is beyond 2^53 and would be \
     rounded; leave the column out with --columns, or save it as floats"
)]
pub(crate) struct Rounded {
    pub row: usize,
    pub column: usize,
    pub value: i128,
}

#[inline]
pub(crate) fn is_exact(value: i128) -> bool {
    value.unsigned_abs() <= 1 << 53 || value as f64 as i128 == value
}

/// `converted`, if it equals the `integer`.
#[inline]
pub(crate) fn exactly(integer: impl Into<i128>, converted: f64) -> Result<f64, i128> {
    let integer = integer.into();
    if is_exact(integer) { Ok(converted) } else { Err(integer) }
}
