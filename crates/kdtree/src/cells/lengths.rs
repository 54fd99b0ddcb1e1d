//! Squared lengths of differences, summed in an order that vectorises and is the same everywhere.

use std::array::from_fn;

/// `Σ term(a, b)²`, in eight interleaved parts.
#[inline(always)]
pub(super) fn sum_of_squares<T: Copy>(a: &[f64], b: &[T], term: impl Fn(f64, T) -> f64) -> f64 {
    let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<8>(), b.as_chunks::<8>());
    let mut sums = [0.0; 8];
    for (a, b) in a.iter().zip(b) {
        let terms: [f64; 8] = from_fn(|l| term(a[l], b[l]));
        sums = from_fn(|l| terms[l].mul_add(terms[l], sums[l]));
    }
    let halves: [f64; 4] = from_fn(|l| sums[l] + sums[l + 4]);
    let rest = a_rest.iter().zip(b_rest).map(|(&a, &b)| term(a, b));
    rest.fold((halves[0] + halves[2]) + (halves[1] + halves[3]), |sum, x| x.mul_add(x, sum))
}

/// The squared distance between two points.
#[inline(always)]
pub(crate) fn distance(a: &[f64], b: &[f64]) -> f64 {
    sum_of_squares(a, b, |a, b| a - b)
}

/// Sets `out` to `factor·(point − centre)`, and returns its squared length.
#[inline(always)]
pub(super) fn offset(point: &[f64], centre: &[f64], factor: f64, out: &mut [f32]) -> f32 {
    for ((out, x), centre) in out.iter_mut().zip(point).zip(centre) {
        *out = ((x - centre) * factor) as f32;
    }
    let (whole, rest) = out.as_chunks::<8>();
    let mut sums = [0.0; 8];
    for x in whole {
        sums = from_fn(|l| x[l].mul_add(x[l], sums[l]));
    }
    let halves: [f32; 4] = from_fn(|l| sums[l] + sums[l + 4]);
    let sum = (halves[0] + halves[2]) + (halves[1] + halves[3]);
    rest.iter().fold(sum, |sum, x| x.mul_add(*x, sum))
}
