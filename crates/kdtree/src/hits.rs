//! [`Hits`]: a query's results, in buffers that are kept between searches.

use crate::lanes::{Mask, bits};
use crate::{LEAF, Lanes};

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

    pub fn iter(&self) -> impl Iterator<Item = (u32, f64)> {
        self.ids().iter().copied().zip(self.distances().iter().copied())
    }

    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Adds the `chosen` lanes of the leaf that starts at point `first`.
    #[inline(always)]
    pub fn add(&mut self, first: usize, distances: &Lanes, chosen: Mask) {
        if self.ids.len() < self.len + LEAF {
            self.ids.resize(2 * self.len + 4 * LEAF, 0);
            self.distances.resize(self.ids.len(), 0.0);
        }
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
