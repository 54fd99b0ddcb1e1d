//! [`Sample`]: a few weighted nodes that stand for all of them, in two passes over the nodes.
//!
//! A node is taken with a chance in proportion to `π(1 + mean ψ²)`, so an eigenvector that lives on
//! a few nodes is still seen. Nodes are in tree order, and even steps through it cover the data.

use fastrand::Rng;
use heatwalk_store::{Array, Store};

use crate::{Error, Model};

/// Weighted points, by rows.
pub(super) struct Sample {
    pub points: Array<f64>,
    /// They sum to about 1.
    pub weights: Array<f64>,
    pub dim: usize,
}

impl Model {
    /// Every node's first `dim` entries of `ψ`, weighted by `π`.
    pub(super) fn all_nodes(&self, dim: usize) -> Result<Sample, Error> {
        let (store, k, total) =
            (&self.store, self.report.gaps.len(), self.mass.iter().sum::<f64>());
        let psi = store.gather(&self.values, k, &self.first_row)?;
        let weights = store.tabulate(self.mass.len(), |i| self.mass[i] / total)?;
        let points = store.tabulate(weights.len() * dim, |at| psi[at / dim * k + at % dim])?;
        Ok(Sample { points, weights, dim })
    }
}

impl Sample {
    pub fn len(&self) -> usize {
        self.weights.len()
    }

    pub fn point(&self, i: usize) -> &[f64] {
        &self.points[i * self.dim..][..self.dim]
    }

    /// About `size` distinct points, or all if there are no more, on the first `dim` axes.
    pub fn thin(&self, store: &Store, size: usize, dim: usize, seed: u64) -> Result<Self, Error> {
        let mut thinned = Self { points: store.zeros(0)?, weights: store.zeros(0)?, dim };
        let chances = store.tabulate(self.len(), |i| {
            let square = self.point(i)[..dim].iter().map(|x| x * x).sum::<f64>() / dim as f64;
            let chance = (size as f64 * self.weights[i] * (1.0 + square) / 2.0).min(1.0);
            if self.len() <= size { 1.0 } else { chance }
        })?;
        let mut due = Rng::with_seed(seed).f64();
        for (i, &chance) in chances.iter().enumerate() {
            due += chance;
            if due >= 1.0 {
                due -= 1.0;
                thinned.points.extend_from_slice(&self.point(i)[..dim])?;
                thinned.weights.push(self.weights[i] / chance)?;
            }
        }
        Ok(thinned)
    }
}
