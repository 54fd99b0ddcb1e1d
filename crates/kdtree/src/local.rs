//! The local kernel, `W_ij = exp(−2r²/(σ_i² + σ_j²))` where either point is among the other's m
//! nearest, and `σ_i` is the distance to neighbour `⌈m/2⌉`.
//!
//! In a tree, one search measures each point's neighbourhood and a second gives the matrix.
//! In cells, or among many ties or outliers, the lists of neighbours are kept, and symmetrised.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use heatwalk_store::{Array, Error, PACK, Packed, Store};

use crate::Index;
use crate::hits::{MOST_TIES, TIE, ranked};
use crate::index::Kind;
use crate::search::{Reaches, Search};
use crate::tree::Profile;

/// With more axes than this, a second search costs more than keeping lists does.
const MOST_AXES: usize = 64;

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
        if let Kind::Tree(tree) = &index.0
            && tree.dim() <= MOST_AXES
            && let Some(kernel) = Self::measure(store, index, m)?
        {
            let _span = tracing::debug_span!("link").entered();
            let of_node = tree.summarise(store, |j| kernel.reaches[j], f64::max)?;
            let local =
                Local { scales: &kernel.scales, reaches: &kernel.reaches, of_node: &of_node };
            if tree.suits(&local) {
                // With more axes, the rows of a pack have fewer columns in common.
                let expected = tree.n_points() * m * if tree.dim() <= 3 { 5 } else { 8 } / 8;
                let matrix = tree.matrix(store, &local, expected)?;
                return Ok((kernel, matrix));
            }
        }
        Self::of_index(store, index, index.nearest(store, index, m)?, m)
    }

    /// The kernel, unless some point has so many ties that it cannot keep all within its reach.
    fn measure(store: &Store, index: &Index, m: usize) -> Result<Option<Self>, Error> {
        let _span = tracing::debug_span!("neighbours").entered();
        let (n, is_cut) = (index.n_points(), AtomicBool::new(false));
        let sizes = Search::rows(store, index, index, 1, |search, rows, out| {
            let mut ranks = Vec::new();
            for hits in search.nearest(rows, m) {
                if hits.ids().len() >= MOST_TIES * m {
                    is_cut.store(true, Relaxed);
                }
                out.push(0, scale_and_reach(hits.distances(), m, &mut ranks));
                out.end_row();
            }
        })?;
        let column = |k: usize| store.tabulate(n, |i| sizes.view().row(i).1[0][k]);
        (!is_cut.into_inner()).then(|| Ok(Self::with(m, column(0)?, column(1)?))).transpose()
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

/// `σ²` and the reach of a point whose neighbours are at these `distances`.
pub(crate) fn scale_and_reach(distances: &[f64], m: usize, ranks: &mut Vec<u64>) -> [f64; 2] {
    let scale = if distances.is_empty() { 1.0 } else { ranked(distances, m.div_ceil(2), ranks) };
    [scale, distances.iter().fold(0.0, |most, &r| if r > most { r } else { most })]
}

struct Local<'a> {
    scales: &'a [f64],
    reaches: &'a [f64],
    of_node: &'a [f64],
}

impl Profile for Local<'_> {
    #[inline(always)]
    fn reach(&self, point: usize) -> f64 {
        self.reaches[point]
    }

    #[inline(always)]
    fn longest_reach(&self, node: usize) -> f64 {
        self.of_node[node]
    }

    #[inline(always)]
    fn exponents(&self, first: usize, other: usize, distances: [f64; PACK]) -> [f64; PACK] {
        let own = |r: usize| self.scales[(first + r).min(self.scales.len() - 1)];
        std::array::from_fn(|r| exponent(distances[r], own(r), self.scales[other]))
    }
}

#[inline(always)]
pub(crate) fn exponent(distance: f64, scale: f64, other: f64) -> f64 {
    2.0 * distance / (scale + other)
}
