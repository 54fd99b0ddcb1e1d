//! The hot loop in high dimensions: `bias + row·point ≤ threshold`, for six rows against a panel
//! of 32 points, in `f32` registers.
//!
//! Each sum runs over the axes in order, so it has the same bits at any SIMD width.

use std::array::from_fn;

use pulp::Simd;

use crate::LEAF;

/// The rows that share each load of a panel. Their twelve sums fill the registers of AVX2.
pub(super) const TILE: usize = 6;

/// One number for each point of a panel.
pub(super) type Lane = [f32; LEAF];

/// Calls `hit(row, point, sum)` where the sum is at most the row's threshold. Only the first
/// `present` points need be looked at. `panel` has one [`Lane`] an axis.
#[inline(always)]
pub(super) fn filter<S: Simd>(
    simd: S,
    (rows, thresholds): ([&[f32]; TILE], [f32; TILE]),
    (panel, bias, present): (&[Lane], &Lane, usize),
    mut hit: impl FnMut(usize, usize, f32),
) {
    let width = size_of::<S::f32s>() / size_of::<f32>();
    let rows: [&[f32]; TILE] = from_fn(|r| &rows[r][..panel.len()]);
    for pair in 0..present.min(LEAF).div_ceil(2 * width) {
        let of = |lane: &Lane| S::as_simd_f32s(lane).0.as_chunks::<2>().0[pair];
        let mut sums = [of(bias); TILE];
        for (axis, lane) in panel.iter().enumerate() {
            let points = of(lane);
            for (sums, row) in sums.iter_mut().zip(rows) {
                let x = simd.splat_f32s(row[axis]);
                sums[0] = simd.mul_add_f32s(x, points[0], sums[0]);
                sums[1] = simd.mul_add_f32s(x, points[1], sums[1]);
            }
        }
        // Each SIMD lane gets one bit for each of the twelve sums.
        let (mut passed, zero) = ([simd.splat_u32s(0); 2], simd.splat_u32s(0));
        for r in 0..TILE {
            let threshold = simd.splat_f32s(thresholds[r]);
            for (half, sum) in sums[r].into_iter().enumerate() {
                let holds = simd.less_than_or_equal_f32s(sum, threshold);
                let bit = simd.select_u32s(holds, simd.splat_u32s(1 << (2 * r + half)), zero);
                passed[0] = simd.or_u32s(passed[0], bit);
            }
        }
        let stored = sums;
        let stored: &[f32] = bytemuck::cast_slice(stored.as_flattened());
        let passed: &[u32] = bytemuck::cast_slice(&passed);
        for first in (0..width).step_by(4) {
            let of_lane = |k: usize| passed.get(first + k).map_or(0, |&bits| u64::from(bits));
            let mut bits = of_lane(0) | of_lane(1) << 16 | of_lane(2) << 32 | of_lane(3) << 48;
            while bits != 0 {
                let at = bits.trailing_zeros() as usize;
                let (sum, lane) = (at % 16, first + at / 16);
                hit(sum / 2, (2 * pair + sum % 2) * width + lane, stored[sum * width + lane]);
                bits &= bits - 1;
            }
        }
    }
}

/// `Σ term(a, b)²` in eight interleaved parts, which vectorises and is the same everywhere.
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
