//! Squared distances and comparisons on the 32 points of a leaf at once, in explicit SIMD.
//!
//! Box and point distances use the same operations in the same order. Rounding is monotonic, so
//! a box is never computed to be farther than a point in it, and pruning is exact.

use bytemuck::cast_slice;
use pulp::Simd;

use crate::{LEAF, Lanes};

/// One bit for each lane.
pub(crate) type Mask = u32;

#[inline(always)]
fn vectors<S: Simd>(lanes: &Lanes) -> &[S::f64s] {
    S::as_simd_f64s(lanes).0
}

#[inline(always)]
fn vectors_mut<S: Simd>(lanes: &mut Lanes) -> &mut [S::f64s] {
    S::as_mut_simd_f64s(lanes).0
}

/// From each of `points` to a box.
#[inline(always)]
pub(crate) fn to_box<S: Simd>(simd: S, points: &[Lanes], bounds: &[[f64; 2]]) -> Lanes {
    let mut sums = [0.0; LEAF];
    for (axis, &[low, high]) in points.iter().zip(bounds) {
        let (low, high) = (simd.splat_f64s(low), simd.splat_f64s(high));
        for (sum, &x) in vectors_mut::<S>(&mut sums).iter_mut().zip(vectors::<S>(axis)) {
            let gap = simd.sub_f64s(x, simd.min_f64s(simd.max_f64s(x, low), high));
            *sum = simd.mul_add_f64s(gap, gap, *sum);
        }
    }
    sums
}

/// From point `lane` of `from` to each of `points`.
#[inline(always)]
pub(crate) fn to_points<S: Simd>(simd: S, from: &[Lanes], lane: usize, points: &[Lanes]) -> Lanes {
    let mut sums = [0.0; LEAF];
    for (from, axis) in from.iter().zip(points) {
        let from = simd.splat_f64s(from[lane % LEAF]);
        for (sum, &x) in vectors_mut::<S>(&mut sums).iter_mut().zip(vectors::<S>(axis)) {
            let difference = simd.sub_f64s(from, x);
            *sum = simd.mul_add_f64s(difference, difference, *sum);
        }
    }
    sums
}

/// The lanes where `distances` are at most `limits`.
#[inline(always)]
pub(crate) fn within<S: Simd>(simd: S, distances: &Lanes, limits: &Lanes) -> Mask {
    const BITS: [u64; LEAF] = {
        let (mut bits, mut lane) = ([0; LEAF], 0);
        while lane < LEAF {
            bits[lane] = 1 << lane;
            lane += 1;
        }
        bits
    };
    let mut mask = simd.splat_u64s(0);
    let pairs = vectors::<S>(distances).iter().zip(vectors::<S>(limits));
    for ((&distance, &limit), &bit) in pairs.zip(S::as_simd_u64s(&BITS).0) {
        let holds = simd.less_than_or_equal_f64s(distance, limit);
        mask = simd.or_u64s(mask, simd.select_u64s(holds, bit, simd.splat_u64s(0)));
    }
    cast_slice::<_, u64>(&[mask]).iter().fold(0, |all, part| all | part) as Mask
}

/// Adds one to `counts` where `holds`. A true lane of a mask is −1, so this is one instruction.
#[inline(always)]
pub(crate) fn tally<S: Simd>(simd: S, counts: S::u64s, holds: S::m64s) -> S::u64s {
    simd.sub_u64s(counts, simd.select_u64s(holds, simd.splat_u64s(u64::MAX), simd.splat_u64s(0)))
}

/// In each lane, how many of `distances` are at most the limit.
#[inline(always)]
pub(crate) fn count_within<S: Simd>(simd: S, distances: &[Lanes], limits: &Lanes) -> [u64; LEAF] {
    let mut counts = [0; LEAF];
    for distances in distances {
        let pairs = vectors::<S>(distances).iter().zip(vectors::<S>(limits));
        for (count, (&distance, &limit)) in S::as_mut_simd_u64s(&mut counts).0.iter_mut().zip(pairs)
        {
            let holds = simd.less_than_or_equal_f64s(distance, limit);
            *count = tally(simd, *count, holds);
        }
    }
    counts
}

/// The set lanes of `mask`, in increasing order.
#[inline(always)]
pub(crate) fn bits(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = mask.trailing_zeros() as usize;
        (mask != 0).then(|| {
            mask &= mask - 1;
            lane % LEAF
        })
    })
}
