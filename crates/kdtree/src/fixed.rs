//! The fixed kernel, `W_ij = exp(−r²/ε)` down to a cutoff: one radius search.

use heatwalk_store::{Error, Packed, Sparse, Store, simd};
use rayon::prelude::*;

use crate::LEAF;
use crate::gaussian::{NEGLIGIBLE, decay};
use crate::nearest::{Nearest, ranked};
use crate::tree::Tree;
use crate::walk::walk;
use crate::within::{Count, Within};

/// A Gaussian kernel of one bandwidth.
#[derive(Clone, Copy, Debug)]
pub struct FixedKernel {
    epsilon: f64,
    /// The squared distance at which the weight falls to the cutoff.
    limit: f64,
}

impl FixedKernel {
    /// The kernel of bandwidth `epsilon` that drops weights below `cutoff`.
    pub fn new(epsilon: f64, cutoff: f64) -> Self {
        let epsilon = epsilon.clamp(f64::MIN_POSITIVE, f64::MAX);
        Self { epsilon, limit: -epsilon * cutoff.max(NEGLIGIBLE).ln() }
    }

    /// The entries, the diagonal included, in the row of each point of `sample`.
    pub fn row_lengths(&self, tree: &Tree, sample: &Tree) -> Vec<u32> {
        let count = |leaf| {
            let mut count = Count { limit: self.limit, found: [0; LEAF] };
            walk(tree, sample, leaf, &mut count);
            count.found.into_iter().take(sample.leaf_len(leaf))
        };
        (0..sample.n_leaves()).into_par_iter().flat_map_iter(count).collect()
    }

    /// The kernel without its diagonal, which is 1. Room is made for `expected` entries at first.
    pub fn matrix(&self, store: &Store, tree: &Tree, expected: usize) -> Result<Packed, Error> {
        let rate = 1.0 / self.epsilon;
        Packed::build(store, tree.n_points(), expected, Within::default, |within, rows, out| {
            for leaf in rows.step_by(LEAF).map(|row| row / LEAF) {
                let found = within.search(tree, tree, leaf, [self.limit; LEAF]);
                simd(
                    #[inline(always)]
                    || {
                        for hits in found {
                            for (weight, r) in out.add(hits.ids()).iter_mut().zip(hits.distances())
                            {
                                *weight = decay(r * rate);
                            }
                            out.end_row();
                        }
                    },
                );
            }
        })
    }

    /// The kernel from each of `queries` to the points of `tree`, relative to the nearest point's
    /// weight. For a query that is beyond the cutoff from every point, so is the cutoff.
    pub fn extend(&self, store: &Store, tree: &Tree, queries: &Tree) -> Result<Sparse, Error> {
        let scratch = || (Nearest::new(1), Within::default(), Vec::new());
        Sparse::build(
            store,
            queries.n_points(),
            0,
            scratch,
            |(nearest, within, ranks), rows, out| {
                for leaf in rows.step_by(LEAF).map(|row| row / LEAF) {
                    let mut least = [0.0; LEAF];
                    for (least, hits) in least.iter_mut().zip(nearest.search(tree, queries, leaf)) {
                        *least = ranked(hits.distances(), 1, ranks);
                    }
                    let found = within.search(
                        tree,
                        queries,
                        leaf,
                        least.map(|r| self.limit + if r > self.limit { r } else { 0.0 }),
                    );
                    for (hits, least) in found.iter().zip(least) {
                        hits.iter()
                            .for_each(|(j, r)| out.push(j, decay((r - least) / self.epsilon)));
                        out.end_row();
                    }
                }
            },
        )
    }
}
