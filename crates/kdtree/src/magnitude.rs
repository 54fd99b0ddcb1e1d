//! The size of some data, from which the units that it is searched in are chosen.

use rayon::prelude::*;

/// The largest magnitude among `values`, or zero.
pub fn largest(values: &[f64]) -> f64 {
    // As bits, magnitudes sort in order.
    let of_run = |run: &[f64]| run.iter().map(|x| x.abs().to_bits()).max().unwrap_or(0);
    f64::from_bits(values.par_chunks(1 << 14).map(of_run).max().unwrap_or(0))
}
