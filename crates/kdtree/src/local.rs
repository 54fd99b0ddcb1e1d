//! The local kernel, `W_ij = exp(−2r²/(σ_i² + σ_j²))` where either point is among the other's m
//! nearest, and `σ_i` is the distance to neighbour `⌈m/2⌉`.
//!
//! One search gives the lists. Only the links that are not mutual are then transposed.

use heatwalk_store::{Array, Error, Loader, Packed, Saver, Sparse, Store, simd};
use rayon::prelude::*;

use crate::LEAF;
use crate::gaussian::{NEGLIGIBLE, decay};
use crate::nearest::{Nearest, TIE, ranked};
use crate::tree::Tree;
use crate::walk::walk;
use crate::within::Reaching;

/// A Gaussian kernel whose bandwidth follows the spacing of one tree's points.
#[derive(Debug)]
pub struct LocalKernel {
    m: usize,
    /// `σ_i²`.
    scales: Array<f64>,
    /// The squared distance within which each point finds its neighbours.
    reaches: Array<f64>,
}

/// Each point's `m` nearest others and their ties, with squared distances.
pub fn neighbour_lists(store: &Store, tree: &Tree, m: usize) -> Result<Sparse<f64>, Error> {
    let _span = tracing::debug_span!("neighbours").entered();
    let n = tree.n_points();
    let search = || Nearest::new(m);
    Sparse::build(store, n, n * m + n * m / 16, search, |nearest, rows, out| {
        for leaf in rows.step_by(LEAF).map(|row| row / LEAF) {
            for hits in nearest.search(tree, tree, leaf) {
                out.add(hits.ids()).copy_from_slice(hits.distances());
                out.end_row();
            }
        }
    })
}

impl LocalKernel {
    /// The kernel of `m` neighbours, `0 < m < n`, and its matrix without the diagonal, which is 1.
    pub fn new(store: &Store, tree: &Tree, m: usize) -> Result<(Self, Packed), Error> {
        let n = tree.n_points();
        let lists = neighbour_lists(store, tree, m)?;
        let _span = tracing::debug_span!("symmetrise").entered();
        let (entries, lists) = (lists.n_entries(), lists.view());
        let (mut scales, mut reaches) = (store.zeros(n)?, store.zeros(n)?);
        let both = scales.par_iter_mut().zip(&mut *reaches).enumerate();
        both.for_each_init(Vec::new, |ranks, (i, (scale, reach))| {
            let distances = lists.row(i).1;
            *scale = ranked(distances, m.div_ceil(2), ranks);
            *reach = distances.iter().fold(0.0, |most, &r| if r > most { r } else { most });
        });

        // Distances are symmetric to the bit, so only a tie at j's reach needs a look at j's list.
        let reach: &[f64] = &reaches;
        let one_sided = Sparse::<f64>::build(
            store,
            n,
            entries / 4,
            || (),
            |(), rows, out| {
                for i in rows {
                    for (j, r) in lists.entries(i) {
                        if r > reach[j] || (r == reach[j] && !lists.row(j).0.contains(&(i as u32)))
                        {
                            out.push(j as u32, r);
                        }
                    }
                    out.end_row();
                }
            },
        )?
        .transpose(store, n)?;

        let (expected, one_sided) = (entries + one_sided.n_entries(), one_sided.view());
        let scale: &[f64] = &scales;
        let matrix = Packed::build(
            store,
            n,
            expected,
            Default::default,
            |(widths, weights): &mut (Vec<_>, Vec<_>), rows, out| {
                simd(
                    #[inline(always)]
                    || {
                        for i in rows {
                            for (columns, distances) in [lists.row(i), one_sided.row(i)] {
                                widths.clear();
                                widths.extend(columns.iter().map(|&j| scale[j as usize]));
                                weights.resize(columns.len(), 0.0);
                                for ((w, r), other) in
                                    weights.iter_mut().zip(distances).zip(&*widths)
                                {
                                    *w = decay(exponent(*r, scale[i], *other));
                                }
                                out.add_some(columns, weights, |_, weight| {
                                    weight >= NEGLIGIBLE as f32
                                });
                            }
                            out.end_row();
                        }
                    },
                );
            },
        )?;
        Ok((Self { m, scales, reaches }, matrix))
    }

    /// Appends the bandwidths to a checkpoint.
    pub fn save(&self, out: &mut Saver) -> std::io::Result<()> {
        out.put(&self.scales)?;
        out.put(&self.reaches)
    }

    /// The kernel of `m` neighbours whose bandwidths come next in a checkpoint.
    pub fn load(store: &Store, m: usize, from: &mut Loader) -> Result<Self, Error> {
        Ok(Self { m, scales: from.get(store)?, reaches: from.get(store)? })
    }

    /// The number of neighbours, m.
    pub fn neighbors(&self) -> usize {
        self.m
    }

    /// A point whose bandwidth is too small to compute with, if there is one.
    pub fn underflow(&self) -> Option<usize> {
        self.scales.iter().position(|&scale| scale < f64::MIN_POSITIVE)
    }

    /// The kernel from each of `queries` to the points of `tree`. The nearest point stands in for
    /// the query when neighbours are counted. Weights are relative to the row's largest.
    pub fn extend(&self, store: &Store, tree: &Tree, queries: &Tree) -> Result<Sparse, Error> {
        let reaches = store.tabulate(self.reaches.len(), |j| self.reaches[j] * TIE)?;
        let of_node = tree.summarise(store, |j| reaches[j], f64::max)?;
        let scratch = || (Nearest::new(self.m + 1), Vec::new());
        Sparse::build(store, queries.n_points(), 0, scratch, |(nearest, ranks), rows, out| {
            for leaf in rows.step_by(LEAF).map(|row| row / LEAF) {
                let mut reaching =
                    Reaching { of_point: &reaches, of_node: &of_node, hits: Default::default() };
                walk(tree, queries, leaf, &mut reaching);
                for (near, far) in
                    nearest.search(tree, queries, leaf).iter().zip(&mut reaching.hits)
                {
                    far.retain(|j, _| !near.ids().contains(&j));
                    let scale = ranked(near.distances(), self.m.div_ceil(2) + 1, ranks);
                    let exponents = || {
                        let all = near.iter().chain(far.iter());
                        all.map(|(j, r)| (j, exponent(r, scale, self.scales[j as usize])))
                    };
                    let least = exponents().fold(f64::INFINITY, |least, (_, x)| least.min(x));
                    exponents().for_each(|(j, x)| out.push(j, decay(x - least)));
                    out.end_row();
                }
            }
        })
    }
}

#[inline(always)]
fn exponent(distance: f64, scale: f64, other: f64) -> f64 {
    2.0 * distance / (scale + other)
}
