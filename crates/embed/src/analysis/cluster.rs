//! Clusters: k-means on `ψ₁ … ψ_(c−1)`, weighted by `π`, which is the relaxed normalised cut.
//!
//! Centres are found on a sample and then refined on all nodes.

use heatwalk_store::Rows;
use rayon::prelude::*;

use super::check_count;
use super::kmeans::Centres;
use super::parts::Parts;
use crate::{Error, Lazy, Model};

/// The nodes that centres are first found on.
const SAMPLE: usize = 8192;

/// The most clusters, which leaves a few sampled nodes to each.
const MOST: usize = 2000;

/// The widest eigengaps that are tried, and the most clusters that they can suggest.
const CANDIDATES: usize = 10;
const MOST_SUGGESTED: usize = 100;

/// Clusters that leave less than this share of the variance are all about equally crisp.
const CRISP: f64 = 0.04;

/// A partition of the rows.
#[non_exhaustive]
pub struct Clusters<'a> {
    /// One label a row, from 0, by falling size of cluster and then by first row.
    pub labels: Lazy<'a>,
    /// The number of clusters.
    pub count: usize,
}

impl Model {
    /// Splits the rows into `count` clusters, by k-means on the first `count − 1` eigenvectors,
    /// or on all that the model has.
    ///
    /// By default the count is at the widest eigengap whose clusters are crisp. It is then at
    /// least 2, and no more than `k` unless the graph has more components than that. If there are
    /// fewer clusters than components, the smallest components share one.
    pub fn cluster(&self, count: Option<usize>, seed: u64) -> Result<Clusters<'_>, Error> {
        let (components, k) = (self.n_components(), self.report.gaps.len());
        let count = count.map_or_else(|| self.suggest_count(components, seed), Ok)?;
        check_count("clusters", count, self.mass.len().min(MOST).max(components))?;
        let mut of_row;
        if count <= components {
            of_row = self.components()?.of_row;
            of_row.par_iter_mut().for_each(|part| *part = (count as u32 - 1).min(*part));
        } else {
            let nodes = self.all_nodes(k.min(count - 1))?;
            let sample = nodes.thin(&self.store, SAMPLE, nodes.dim, seed)?;
            let (centres, psi) =
                (Centres::search(&sample, count, seed).refined(&nodes), self.eigenvectors());
            of_row = self.store.zeros(self.n_rows())?;
            let rows = of_row.par_iter_mut().enumerate();
            rows.for_each_init(
                || vec![0.0; k],
                |point, (row, label)| {
                    psi.read(row, point);
                    *label = centres.nearest(point).0 as u32;
                },
            );
            if centres.len() < count {
                let found = centres.len();
                return Err(Error::TooFewCoordinates { wanted: count, what: "clusters", k, found });
            }
        }
        let Parts { of_row, sizes } = Parts::new(&self.store, of_row, count)?;
        let labels = Lazy::new((of_row.len(), 1), move |row, out| out[0] = of_row[row].into());
        Ok(Clusters { labels, count: sizes.len() })
    }

    /// The `c` with the most `(√(1−λ_c) − √(1−λ_(c−1))) / (unexplained variance + CRISP)`.
    ///
    /// The roots are evenly spaced on a curve, which has no clusters. The gap alone is not enough:
    /// two independent splits have their widest after `λ₂`, but make four clusters and not three.
    fn suggest_count(&self, components: usize, seed: u64) -> Result<usize, Error> {
        let (gaps, least) = (&self.report.gaps, components.max(2));
        let most = gaps.len().min(self.mass.len() / 2).min(MOST_SUGGESTED);
        if least >= most {
            return Ok(least);
        }
        let width = |c: usize| gaps[c - 1].max(0.0).sqrt() - gaps[c - 2].max(0.0).sqrt();
        let mut counts: Vec<_> = (least..=most).collect();
        counts.sort_by(|&a, &b| width(b).total_cmp(&width(a)));
        let (nodes, mut best) = (self.all_nodes(most - 1)?, (0.0, least));
        for count in counts.into_iter().take(CANDIDATES) {
            if width(count) / CRISP > best.0 {
                let sample = nodes.thin(&self.store, SAMPLE / 2, count - 1, seed)?;
                let unexplained = Centres::search(&sample, count, seed).spread / sample.dim as f64;
                let score = width(count) / (unexplained + CRISP);
                best = if score > best.0 { (score, count) } else { best };
            }
        }
        Ok(best.1)
    }
}
