//! The hot loop in high dimensions: `bias + row·point ≤ threshold`, for six rows against a panel
//! of 32 points.
//!
//! Vectors are rounded to 16-bit integers, of which a processor multiplies twice as many at once
//! as of `f32`. Their products are exact, so they are the same at any SIMD width.

use std::array::from_fn;

use super::integers::{Integers, Pair};
use crate::LEAF;

/// The rows that share each load of a panel. Their twelve sums fill the registers of AVX2.
pub(super) const TILE: usize = 6;

/// Covers what underflows in the filter.
pub(super) const TINY: f32 = 1e-36;

/// The length of a rounded vector. No coordinate then overflows an `i16`, and no product an `i32`.
const LENGTH: f32 = 32_000.0;

/// One number for each point of a panel.
pub(super) type Lane = [f32; LEAF];

/// The error of a product of two vectors of `dim` axes, relative to their lengths: that of
/// rounding them, and that of the sums in `f32`.
pub(super) fn error(dim: usize) -> f32 {
    let rounding = 0.5 * (dim as f32).sqrt() / LENGTH;
    rounding * (2.0 + rounding) + (1.5 * dim as f32 + 16.0) * f32::EPSILON
}

/// Sets `out` to a `vector` of this `squared` length, in the units that it returns.
#[inline(always)]
pub(super) fn round(vector: &[f32], squared: f32, out: &mut [Pair]) -> f32 {
    // Adding 1.5·2²³ rounds a number into the lowest bits.
    const ROUND: f32 = (3 << 22) as f32;
    let unit = (squared + TINY).sqrt() / LENGTH;
    let factor = unit.recip();
    out[out.len() - 1] = [0; 2];
    for (out, x) in out.as_flattened_mut().iter_mut().zip(vector) {
        *out = x.mul_add(factor, ROUND).to_bits() as i16;
    }
    unit
}

/// Rounded vectors side by side: their units, and then a lane for each pair of axes.
#[derive(Clone, Copy)]
pub(super) struct Panel<'a>(pub &'a [Lane]);

impl Panel<'_> {
    /// The lanes in a panel.
    pub fn size(dim: usize) -> usize {
        1 + dim.div_ceil(2)
    }

    /// Puts a rounded vector at one place of the `lanes` of a panel.
    #[inline(always)]
    pub fn set(lanes: &mut [Lane], place: usize, (vector, unit): (&[Pair], f32)) {
        lanes[0][place] = unit;
        let pairs: &mut [[Pair; LEAF]] = bytemuck::cast_slice_mut(&mut lanes[1..]);
        pairs.iter_mut().zip(vector).for_each(|(pairs, &pair)| pairs[place] = pair);
    }
}

/// Six rounded vectors, one after another.
pub(super) struct Tile<'a> {
    pub rows: &'a [Pair],
    pub units: [f32; TILE],
    /// NaN for a row that is absent.
    pub thresholds: [f32; TILE],
}

/// Calls `hit(row, point, sum)` where the sum is at most the row's threshold. Only the first
/// `present` points need be looked at. `values` is scratch.
#[inline(always)]
pub(super) fn filter<I: Integers>(
    simd: I,
    tile: &Tile,
    (panel, bias, present): (Panel, &Lane, usize),
    values: &mut [Lane; TILE],
    mut hit: impl FnMut(usize, usize, f32),
) {
    let (units, pairs): (_, &[[Pair; LEAF]]) = (&panel.0[0], bytemuck::cast_slice(&panel.0[1..]));
    let rows: [&[Pair]; TILE] = from_fn(|r| &tile.rows[r * pairs.len()..][..pairs.len()]);
    let mut passed = [0u64; TILE / 2];
    for step in 0..present.min(LEAF).div_ceil(2 * I::LANES) {
        let firsts: [usize; 2] = from_fn(|half| (2 * step + half) * I::LANES % LEAF);
        let mut sums = [[bytemuck::Zeroable::zeroed(); 2]; TILE];
        for (axis, lane) in pairs.iter().enumerate() {
            for (sums, row) in sums.iter_mut().zip(rows) {
                sums[0] = simd.add(sums[0], row[axis], &lane[firsts[0]..]);
                sums[1] = simd.add(sums[1], row[axis], &lane[firsts[1]..]);
            }
        }
        for r in 0..TILE {
            for (sums, first) in sums[r].into_iter().zip(firsts) {
                let of_points = [&units[first..], &bias[first..]];
                let of_row = [tile.units[r], tile.thresholds[r]];
                let lanes = simd.test(sums, of_points, of_row, &mut values[r][first..]);
                passed[r / 2] |= u64::from(lanes) << (r % 2 * LEAF + first);
            }
        }
    }
    for (two, mut bits) in passed.into_iter().enumerate() {
        while bits != 0 {
            let at = bits.trailing_zeros() as usize;
            let (r, point) = (2 * two + at / LEAF % 2, at % LEAF);
            hit(r, point, values[r][point]);
            bits &= bits - 1;
        }
    }
}

#[test]
fn this_processor_and_plain_loops_give_the_same_products_within_their_error() {
    use super::integers::{Portable, Task, dispatch};

    struct Products<'a>(&'a Tile<'a>, Panel<'a>, &'a mut Vec<(usize, usize, f32)>);

    impl Task for Products<'_> {
        fn run<I: Integers>(self, simd: I) {
            filter(
                simd,
                self.0,
                (self.1, &[0.0; LEAF], LEAF),
                &mut Default::default(),
                |r, j, x| self.2.push((r, j, x)),
            );
        }
    }

    let mut rng = fastrand::Rng::with_seed(0);
    for dim in [1usize, 7, 50, 785] {
        let mut draw = |size: f32| (0..dim).map(|_| size * (rng.f32() - 0.3)).collect::<Vec<_>>();
        let vectors: Vec<_> = (0..TILE + LEAF).map(|i| draw(3f32.powi(i as i32 - 20))).collect();
        let dot = |a: usize, b: usize| {
            vectors[a]
                .iter()
                .zip(&vectors[b])
                .map(|(&a, &b)| f64::from(a) * f64::from(b))
                .sum::<f64>()
        };
        let mut rows = vec![[0; 2]; vectors.len() * dim.div_ceil(2)];
        let (mut lanes, mut units) = (vec![[0.0; LEAF]; Panel::size(dim)], Vec::new());
        for (i, row) in rows.chunks_mut(dim.div_ceil(2)).enumerate() {
            units.push(round(&vectors[i], dot(i, i) as f32, row));
            Panel::set(&mut lanes, i.saturating_sub(TILE), (row, units[i]));
        }
        // The first row passes only its negative products.
        let thresholds = from_fn(|r| if r == 0 { 0.0 } else { f32::MAX });
        let tile = Tile { rows: &rows, units: from_fn(|r| units[r]), thresholds };
        let (mut best, mut portable) = (Vec::new(), Vec::new());
        dispatch(Products(&tile, Panel(&lanes), &mut best));
        Products(&tile, Panel(&lanes), &mut portable).run(Portable);
        assert_eq!(best, portable);
        assert_eq!(best.iter().filter(|hit| hit.0 > 0).count(), (TILE - 1) * LEAF);
        assert!(best.iter().all(|&(r, _, product)| r > 0 || product <= 0.0));
        for (r, j, product) in best {
            let bound = f64::from(error(dim)) * (dot(r, r) * dot(TILE + j, TILE + j)).sqrt();
            assert!((f64::from(product) - dot(r, TILE + j)).abs() <= bound);
        }
    }
}
