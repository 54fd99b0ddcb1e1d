//! What the fixed kernel would be at each `ε`, without building it for any.
//!
//! Sums come from a sample's near neighbours, and from ever thinner subsets farther out. Components
//! come from every point's nearest few and the shortest links between what those leave apart.

use heatwalk_kdtree::{FixedKernel, Index, Link};
use heatwalk_linalg::Components;
use heatwalk_store::{Array, Rows, Sparse, Store};
use rayon::prelude::*;
use serde::Serialize;

use crate::cloud::Cloud;
use crate::islands::{binding_range, working_epsilon};
use crate::members::read_weights;
use crate::spacing::Spacing;
use crate::{DiffusionMap, Error};

/// The points whose rows of the kernel are summed.
const QUERIES: usize = 512;

/// The neighbours that each takes from each subset, and how much thinner the next subset is.
const NEAREST: usize = 256;
const THINNING: usize = 8;

/// Each point's links in the graph that components are counted in.
const LINKS: usize = 10;

const MOST_BANDWIDTHS: f64 = 48.0;

/// The fixed kernel of the distinct points, at each of several bandwidths.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Bandwidths {
    /// Each `ε`, from where all points are apart to where all are alike.
    pub epsilons: Vec<f64>,
    /// `Σ_ij exp(−r_ij²/ε)`, estimated from a sample.
    pub kernel_sums: Vec<f64>,
    /// The slope of its logarithm against `log ε`. On a manifold, that is half the dimension.
    pub slopes: Vec<f64>,
    /// The other points within the cutoff of a point, on average.
    pub neighbors: Vec<f64>,
    /// The connected components of the kernel.
    pub components: Vec<usize>,
    /// A bandwidth that binds nearly every point to its neighbours, unless none suits the data.
    pub recommended: Option<f64>,
}

impl Bandwidths {
    /// The dimension that each slope implies.
    pub fn dimensions(&self) -> Vec<f64> {
        self.slopes.iter().map(|slope| 2.0 * slope).collect()
    }
}

impl DiffusionMap {
    /// Surveys the bandwidths for `points`, under this metric, preprocessing and cutoff.
    pub fn bandwidths(&self, store: &Store, points: &dyn Rows) -> Result<Bandwidths, Error> {
        if self.precomputed.is_some() {
            return Err(Error::NeedsPoints { what: "surveys of bandwidths" });
        }
        let rows = self.check_against(points)?.0;
        self.plan_first(store, points)?;
        let mut cloud = Cloud::new(store, points, read_weights(store, None, rows)?, self)?;
        let (n, scale) = (cloud.index.n_points(), cloud.space.scale);
        let (spacing, pairs) =
            (Spacing::of(store, &cloud.index)?, sampled_pairs(store, &cloud.index)?);
        if !self.exact_neighbors {
            cloud.index.relax(store, LINKS.min(n - 1), self.seed)?;
        }
        let graph = Spanning::of(store, &cloud.index)?;

        let (mut survey, grid) = (Bandwidths::default(), Vec::from_iter(grid(&pairs, scale)));
        let limit = |epsilon: f64| FixedKernel::new(epsilon, self.cutoff).limit();
        let sums: Vec<_> = grid.par_iter().map(|&e| row_sums(&pairs, e, limit(e))).collect();
        let mut parts = Components::apart(store, n)?;
        let mut joined = -1.0;
        for (epsilon, [sum, moment, neighbors]) in grid.into_iter().zip(sums) {
            let limit = limit(epsilon);
            if parts.count > 1 {
                parts = graph.join(store, &parts, std::mem::replace(&mut joined, limit), limit)?;
            }
            survey.epsilons.push(epsilon / scale / scale);
            survey.kernel_sums.push(n as f64 * sum);
            survey.slopes.push(moment / sum);
            survey.neighbors.push(neighbors);
            survey.components.push(parts.count);
        }
        if !spacing.is_uneven() {
            let alone = Components::apart(store, n)?;
            let binding = spacing.epsilon(self.cutoff) * binding_range(self.cutoff);
            let groups = graph.join(store, &alone, -1.0, binding)?;
            survey.recommended = Some(working_epsilon(store, &cloud, groups, self.cutoff)?);
        }
        Ok(survey)
    }
}

/// For an average point: `Σ w`, `Σ w·r²/ε`, and the others within the squared distance `limit`.
fn row_sums(pairs: &[(f64, f64)], epsilon: f64, limit: f64) -> [f64; 3] {
    let (mut sum, mut moment, mut neighbors) = (1.0, 0.0, 0.0);
    for &(distance, count) in pairs {
        let weight = count * (-distance / epsilon).exp();
        (sum, moment) = (sum + weight, moment + weight * distance / epsilon);
        neighbors += if distance <= limit { count } else { 0.0 };
    }
    [sum, moment, neighbors]
}

/// Bandwidths that cover the `pairs`: powers of two in the user's units, which are ours over `scale`.
fn grid(pairs: &[(f64, f64)], scale: f64) -> impl Iterator<Item = f64> {
    let total = |all: &[(f64, f64)]| all.iter().map(|pair| pair.1).sum::<f64>();
    // A point has a quarter of a neighbour within the first, and nearly all within the last.
    let within = |count: f64| {
        let mut sum = 0.0;
        let found = pairs.iter().find(|pair| {
            sum += pair.1;
            sum >= count
        });
        found.or(pairs.last()).map_or(scale, |pair| pair.0).log2()
    };
    let (first, last) = (within(0.25).floor() - 4.0, within(0.999 * total(pairs)).ceil() + 3.0);
    let step = ((last - first) / MOST_BANDWIDTHS).ceil();
    (0..=((last - first) / step).ceil() as u32).map(move |at| (first + step * f64::from(at)).exp2())
}

/// Squared distances in order, each with the number of an average point's others that it stands for.
fn sampled_pairs(store: &Store, index: &Index) -> Result<Vec<(f64, f64)>, Error> {
    let (n, queries) = (index.n_points(), index.thinned(store, QUERIES)?);
    let count = queries.len() / index.dim();
    let (mut pairs, mut covered) = (Vec::new(), vec![0.0; count]);
    let mut size = n;
    loop {
        let subset = || Index::new(store, index.thinned(store, size)?, &mut store.zeros(size)?, 0);
        let subset = (size < n).then(subset).transpose()?;
        let (subset, is_last) = (subset.as_ref().unwrap_or(index), size <= 2 * NEAREST);
        let mut ids: Vec<_> = (0..count as u32).collect();
        let arranged = subset.arrange(store, store.copy(&queries)?, &mut ids)?;
        let lists = subset.nearest(store, &arranged, if is_last { size } else { NEAREST })?;
        for (row, &id) in ids.iter().enumerate() {
            let (distances, covered) = (lists.view().row(row).1, &mut covered[id as usize]);
            let beyond = distances.iter().filter(|&&distance| distance > *covered);
            pairs.extend(beyond.map(|&distance| (distance, n as f64 / (size * count) as f64)));
            *covered = distances.iter().copied().fold(*covered, f64::max);
        }
        if is_last {
            pairs.par_sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
            return Ok(pairs);
        }
        size = (size / THINNING).max(2 * NEAREST);
    }
}

/// A connected graph that has nearly all of the minimum spanning tree.
struct Spanning {
    nearest: Sparse<f64>,
    bridges: Array<Link>,
}

impl Spanning {
    fn of(store: &Store, index: &Index) -> Result<Self, Error> {
        let n = index.n_points();
        let mut graph = Self {
            nearest: index.nearest(store, index, LINKS.min(n - 1))?,
            bridges: store.zeros(0)?,
        };
        let mut parts = Components::apart(store, n)?;
        loop {
            parts = graph.join(store, &parts, -1.0, f64::INFINITY)?;
            if parts.count == 1 {
                return Ok(graph);
            }
            let sizes = parts.sums(store, |_| 1.0)?;
            let largest = (0..parts.count).max_by(|&a, &b| sizes[a].total_cmp(&sizes[b]));
            let links = index.links_out(store, &parts.labels, |part| Some(part) != largest)?;
            graph.bridges.extend_from_slice(&links)?;
        }
    }

    /// `parts`, joined by the edges whose squared length is over `from` and up to `to`.
    fn join(
        &self,
        store: &Store,
        parts: &Components,
        from: f64,
        to: f64,
    ) -> Result<Components, Error> {
        let of_point = |i: usize| self.nearest.view().entries(i).map(move |(j, r)| (i, j, r));
        let bridges = self
            .bridges
            .par_iter()
            .map(|link| (link.from as usize, link.to as usize, link.distance));
        let edges =
            (0..self.nearest.n_rows()).into_par_iter().flat_map_iter(of_point).chain(bridges);
        let new = edges.filter(|edge| from < edge.2 && edge.2 <= to);
        Ok(parts.joined(store, new.map(|(i, j, _)| (parts.labels[i], parts.labels[j])))?)
    }
}
