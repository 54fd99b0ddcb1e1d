//! The fixed kernel, `W_ij = exp(−r²/ε)` down to a cutoff: one radius search.

use heatwalk_store::{Error, PACK, Packed, Store, simd};
use rayon::prelude::*;

use crate::Index;
use crate::gaussian::{NEGLIGIBLE, decay};
use crate::index::Kind;
use crate::search::Search;
use crate::tree::Profile;

/// A Gaussian kernel of one bandwidth.
#[derive(Clone, Copy, Debug)]
pub struct FixedKernel {
    pub(crate) epsilon: f64,
    pub(crate) limit: f64,
}

impl FixedKernel {
    /// The kernel of bandwidth `epsilon` that drops weights below `cutoff`.
    pub fn new(epsilon: f64, cutoff: f64) -> Self {
        let epsilon = epsilon.clamp(f64::MIN_POSITIVE, f64::MAX);
        Self { epsilon, limit: -epsilon * cutoff.max(NEGLIGIBLE).ln() }
    }

    /// The squared distance at which the weight falls to the cutoff.
    pub fn limit(&self) -> f64 {
        self.limit
    }

    /// The weight at a squared `distance`.
    #[inline(always)]
    pub fn weight(&self, distance: f64) -> f32 {
        decay(distance * self.epsilon.recip())
    }

    /// The entries, the diagonal included, in the row of each point of `sample`.
    pub fn row_lengths(
        &self,
        store: &Store,
        index: &Index,
        sample: &Index,
    ) -> Result<Vec<u32>, Error> {
        let ((search, run), n) = (Search::plan(store, index, sample, 0)?, sample.n_points());
        let count = |r: usize| search().count(r * run..n.min((r + 1) * run), self.limit);
        Ok((0..n.div_ceil(run)).into_par_iter().flat_map_iter(count).collect())
    }

    /// The kernel without its diagonal, which is 1. Room is made for `entries` a row at first.
    pub fn matrix(&self, store: &Store, index: &Index, entries: usize) -> Result<Packed, Error> {
        let n = index.n_points();
        if let Kind::Tree(tree) = &index.0 {
            return tree.matrix(store, self, n * entries / 2);
        }
        let (search, run) = Search::plan(store, index, index, entries)?;
        Packed::build_in_runs(store, (n, run), n * entries, search, |search, rows, out| {
            let found = search.within(rows, |_| self.limit);
            simd(
                #[inline(always)]
                || {
                    for hits in found {
                        for (weight, &r) in out.add(hits.ids()).iter_mut().zip(hits.distances()) {
                            *weight = self.weight(r);
                        }
                        out.end_row();
                    }
                },
            );
        })
    }
}

impl Profile for FixedKernel {
    #[inline(always)]
    fn reach(&self, _: usize) -> f64 {
        self.limit
    }

    #[inline(always)]
    fn longest_reach(&self, _: usize) -> f64 {
        self.limit
    }

    #[inline(always)]
    fn exponents(&self, _: usize, _: usize, distances: [f64; PACK]) -> [f64; PACK] {
        std::array::from_fn(|r| distances[r] * self.epsilon.recip())
    }
}
