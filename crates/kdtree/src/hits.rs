//! [`Hits`]: a query's results, in buffers that are kept between searches.

use pulp::{Simd, WithSimd};

use crate::tree::{Mask, bits, tally};
use crate::{LEAF, Lanes};

/// Squared distances within this factor tie: a relative 1e-9 in the distance.
pub(crate) const TIE: f64 = 1.0 + 2e-9;

/// Ties may swell a list to this many times m.
pub(crate) const MOST_TIES: usize = 4;

/// The points found for one query.
#[derive(Default)]
pub(crate) struct Hits {
    len: usize,
    ids: Vec<u32>,
    distances: Vec<f64>,
}

impl Hits {
    #[inline(always)]
    pub fn ids(&self) -> &[u32] {
        &self.ids[..self.len]
    }

    #[inline(always)]
    pub fn distances(&self) -> &[f64] {
        &self.distances[..self.len]
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, f64)> + Clone {
        self.ids().iter().copied().zip(self.distances().iter().copied())
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// The largest distance, or zero.
    pub fn farthest(&self) -> f64 {
        self.distances().iter().fold(0.0, |most, &r| if r > most { r } else { most })
    }

    #[inline(always)]
    fn make_room(&mut self) {
        if self.ids.len() < self.len + LEAF {
            self.ids.resize(2 * self.len + LEAF + LEAF / 2, 0);
            self.distances.resize(self.ids.len(), 0.0);
        }
    }

    #[inline(always)]
    pub fn push(&mut self, id: u32, distance: f64) {
        self.make_room();
        (self.ids[self.len], self.distances[self.len]) = (id, distance);
        self.len += 1;
    }

    /// Cuts the hits down to the `m` nearest and their ties, and returns the limit that they meet.
    pub fn keep_nearest(&mut self, m: usize, scratch: &mut Vec<u64>) -> f64 {
        if self.len <= m {
            return f64::INFINITY;
        }
        let limit = ranked(self.distances(), m, scratch) * TIE;
        self.retain(|_, distance| distance <= limit);
        if self.len > MOST_TIES * m {
            let mut all: Vec<_> = self.iter().map(|(id, r)| (r.to_bits(), id)).collect();
            let last = *all.select_nth_unstable(MOST_TIES * m - 1).1;
            self.retain(|id, distance| (distance.to_bits(), id) <= last);
        }
        limit
    }

    /// Adds the `chosen` lanes of the leaf that starts at point `first`.
    #[inline(always)]
    pub fn add(&mut self, first: usize, distances: &Lanes, chosen: Mask) {
        self.make_room();
        let ids = &mut self.ids[self.len..][..LEAF];
        let kept = &mut self.distances[self.len..][..LEAF];
        for (k, lane) in bits(chosen).enumerate() {
            (ids[k % LEAF], kept[k % LEAF]) = ((first + lane) as u32, distances[lane]);
        }
        self.len += chosen.count_ones() as usize;
    }

    /// Keeps the hits for which `keep(id, distance)` holds.
    #[inline(always)]
    pub fn retain(&mut self, keep: impl Fn(u32, f64) -> bool) {
        let (ids, distances) = (&mut self.ids[..self.len], &mut self.distances[..self.len]);
        let mut kept = 0;
        for k in 0..ids.len() {
            let (id, distance) = (ids[k], distances[k]);
            (ids[kept], distances[kept]) = (id, distance);
            kept += usize::from(keep(id, distance));
        }
        self.len = kept;
    }
}

/// The `rank`-th smallest of `distances`, counting from 1, or the largest if there are fewer.
pub fn ranked(distances: &[f64], rank: usize, scratch: &mut Vec<u64>) -> f64 {
    if distances.len() <= LEAF {
        return pulp::Arch::new().dispatch(Ranked { distances, rank });
    }
    // Non-negative floats sort as their bits do, and integers compare faster.
    scratch.clear();
    scratch.extend_from_slice(bytemuck::cast_slice(distances));
    f64::from_bits(*scratch.select_nth_unstable(rank.min(distances.len()) - 1).1)
}

/// The largest of a few `distances` that has fewer than `rank` below it. Comparing all pairs costs
/// less than the mispredicted branches of a selection.
struct Ranked<'a> {
    distances: &'a [f64],
    rank: usize,
}

impl WithSimd for Ranked<'_> {
    type Output = f64;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> f64 {
        let (mut lanes, mut below) = ([0.0; LEAF], [0; LEAF]);
        lanes[..self.distances.len()].copy_from_slice(self.distances);
        let (lanes, below) = (S::as_simd_f64s(&lanes).0, S::as_mut_simd_u64s(&mut below).0);
        for &other in self.distances {
            for (below, &own) in below.iter_mut().zip(lanes) {
                let is_below = simd.less_than_f64s(simd.splat_f64s(other), own);
                *below = tally(simd, *below, is_below);
            }
        }
        let (rank, mut best) = (simd.splat_u64s(self.rank as u64), simd.splat_f64s(0.0));
        for (&below, &own) in below.iter().zip(lanes) {
            best =
                simd.select_f64s(simd.less_than_u64s(below, rank), simd.max_f64s(best, own), best);
        }
        simd.reduce_max_f64s(best)
    }
}
