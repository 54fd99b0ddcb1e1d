//! The local kernel, `W_ij = exp(−2r²/(σ_i² + σ_j²))` where either point is among the other's m
//! nearest, and `σ_i` is the distance to neighbour `⌈m/2⌉`.
//!
//! One search gives the lists. Only the links that are not mutual are then transposed.

use std::sync::OnceLock;

use heatwalk_store::{Array, Error, Packed, Sparse, Store, simd};
use rayon::prelude::*;

use crate::Index;
use crate::gaussian::{NEGLIGIBLE, decay};
use crate::hits::{Hits, TIE, ranked};
use crate::search::Reaches;

/// A Gaussian kernel whose bandwidth follows the spacing of one set of points.
pub struct LocalKernel {
    pub(crate) m: usize,
    /// `σ_i²`.
    pub(crate) scales: Array<f64>,
    /// The squared distance within which each point finds its neighbours.
    pub(crate) reaches: Array<f64>,
    pub(crate) summary: OnceLock<Reaches>,
}

impl LocalKernel {
    /// The kernel of `m` neighbours, `0 < m < n`, and its matrix without the diagonal, which is 1.
    pub fn new(store: &Store, index: &Index, m: usize) -> Result<(Self, Packed), Error> {
        Self::of_index(store, index, index.nearest(store, index, m)?, m)
    }

    /// As [`Self::new`], from the `lists` that `index` found for its own points.
    pub fn of_index(
        store: &Store,
        index: &Index,
        lists: Sparse<f64>,
        m: usize,
    ) -> Result<(Self, Packed), Error> {
        Self::of_lists(store, &lists, m, index.is_exact(), !index.is_high_dimensional())
    }

    /// The kernel of points whose squared `distances` to some others are known, and symmetric.
    pub fn of_distances(
        store: &Store,
        distances: &Sparse<f64>,
        m: usize,
    ) -> Result<(Self, Packed), Error> {
        let n = distances.n_rows();
        let lists = Sparse::build(store, n, n * m, Default::default, |scratch, rows, out| {
            let (hits, ranks): &mut (Hits, _) = scratch;
            for i in rows {
                hits.clear();
                distances.view().entries(i).for_each(|(j, r)| hits.push(j as u32, r));
                hits.keep_nearest(m, ranks);
                out.add(hits.ids()).copy_from_slice(hits.distances());
                out.end_row();
            }
        })?;
        Self::of_lists(store, &lists, m, false, false)
    }

    /// `lists` are `complete` if each holds all within its longest distance, ties aside, and
    /// `overlap` if those of consecutive points are much the same.
    fn of_lists(
        store: &Store,
        lists: &Sparse<f64>,
        m: usize,
        complete: bool,
        overlap: bool,
    ) -> Result<(Self, Packed), Error> {
        let n = lists.n_rows();
        let _span = tracing::debug_span!("symmetrise").entered();
        let (entries, lists) = (lists.n_entries(), lists.view());
        let (mut scales, mut reaches) = (store.zeros(n)?, store.zeros(n)?);
        let both = scales.par_iter_mut().zip(&mut *reaches).enumerate();
        both.for_each_init(Vec::new, |ranks, (i, (scale, reach))| {
            let distances = lists.row(i).1;
            *scale =
                if distances.is_empty() { 1.0 } else { ranked(distances, m.div_ceil(2), ranks) };
            *reach = distances.iter().fold(0.0, |most, &r| if r > most { r } else { most });
        });

        // Distances are symmetric to the bit, so j's reach mostly tells whether j lists i.
        let reach: &[f64] = &reaches;
        let one_sided = Sparse::<f64>::build(
            store,
            n,
            entries / if overlap { 4 } else { 1 },
            || (),
            |(), rows, out| {
                for i in rows {
                    for (j, r) in lists.entries(i) {
                        let unsure = r == reach[j] || !complete;
                        if r > reach[j] || (unsure && !lists.row(j).0.contains(&(i as u32))) {
                            out.push(j as u32, r);
                        }
                    }
                    out.end_row();
                }
            },
        )?
        .transpose(store, n)?;

        let expected = (entries + one_sided.n_entries()) / if overlap { 2 } else { 1 };
        let one_sided = one_sided.view();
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
        Ok((Self::with(m, scales, reaches), matrix))
    }

    pub(crate) fn with(m: usize, scales: Array<f64>, reaches: Array<f64>) -> Self {
        Self { m, scales, reaches, summary: OnceLock::new() }
    }

    /// Summarises the reaches over `index`, unless that has been done.
    pub(crate) fn prepare(&self, store: &Store, index: &Index) -> Result<(), Error> {
        if self.summary.get().is_none() {
            let reaches = store.tabulate(self.reaches.len(), |j| self.reaches[j] * TIE)?;
            _ = self.summary.set(Reaches::new(store, index, reaches)?);
        }
        Ok(())
    }

    /// The number of neighbours, m.
    pub fn neighbors(&self) -> usize {
        self.m
    }

    /// The squared distance from point `i` to the farthest of its neighbours.
    pub fn reach(&self, i: usize) -> f64 {
        self.reaches[i]
    }

    /// A point whose bandwidth is too small to compute with, if there is one.
    pub fn underflow(&self) -> Option<usize> {
        self.scales.iter().position(|&scale| scale < f64::MIN_POSITIVE)
    }
}

#[inline(always)]
pub(crate) fn exponent(distance: f64, scale: f64, other: f64) -> f64 {
    2.0 * distance / (scale + other)
}
