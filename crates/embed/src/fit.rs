//! The fit, stage by stage: rows → points → kernel → operator → eigenpairs → model.

use heatwalk_kdtree::Tree;
use heatwalk_linalg::{Laplacian, Request, solve};
use heatwalk_store::{Array, Rows, Store};
use ndarray::{ArrayView1, ArrayView2, Axis};
use rayon::prelude::*;

use crate::cloud::Cloud;
use crate::groups::{Core, treat};
use crate::kernel::{Kernel, is_flat, suggest};
use crate::modes::{assemble, fix_signs};
use crate::normalise::normalise;
use crate::table::View;
use crate::{DiffusionMap, Epsilon, Error, Model, Report, Stages};

const DEFAULT_COMPONENTS: usize = 10;

impl DiffusionMap {
    /// Fits the map to `points`, one a row, in any layout.
    pub fn fit<T: Copy + Into<f64> + Sync>(
        &self,
        points: ArrayView2<'_, T>,
    ) -> Result<Model, Error> {
        self.fit_rows(&Store::new(), &View(points), None)
    }

    /// Fits the map to weighted `points`. Under the fixed kernel a weight of 3 is three copies.
    /// Points of weight 0 are left out of the solve, and placed by extension.
    pub fn fit_weighted<T: Copy + Into<f64> + Sync>(
        &self,
        points: ArrayView2<'_, T>,
        weights: ArrayView1<'_, f64>,
    ) -> Result<Model, Error> {
        self.fit_rows(&Store::new(), &View(points), Some(&View(weights.insert_axis(Axis(1)))))
    }

    /// Fits the map to any source of rows, with one column of `weights` if given, taking all
    /// large arrays from `store`.
    pub fn fit_rows(
        &self,
        store: &Store,
        points: &dyn Rows,
        weights: Option<&dyn Rows>,
    ) -> Result<Model, Error> {
        self.check()?;
        let (mut stages, mut report) = (Stages::default(), Report::default());
        (report.n_points, report.n_features) = points.shape();

        let mut cloud =
            stages.time("points", || Cloud::new(store, points, weights, self.epsilon.is_some()))?;
        report.n_distinct = cloud.tree.n_points();
        self.columns(report.n_distinct)?;
        let (kernel, matrix) =
            stages.time("kernel", || Kernel::build(store, &cloud, self, &mut report))?;
        let Core { matrix, components, points, places, strays } = stages
            .time("groups", || treat(store, &mut cloud, &kernel, matrix, self, &mut report))?;

        let nodes = matrix.n_rows();
        let k = self.columns(nodes)?;
        if let (Some(Epsilon::Value(epsilon)), true) = (self.epsilon, is_flat(&matrix)) {
            return Err(Error::EpsilonTooLarge {
                epsilon,
                suggested: suggest(store, &cloud, self.cutoff)?,
            });
        }
        let weights = store.tabulate(nodes, |i| cloud.weights[points[i] as usize])?;
        let first_row = store.tabulate(nodes, |i| cloud.first_row[points[i] as usize])?;
        let (laplacian, factors, entries) = stages
            .time("normalise", || normalise(store, matrix, components, &weights, self.alpha))?;

        report.n_entries = entries;
        let ranking = rank_components(&laplacian, &weights, &first_row);
        if ranking.len() > 1 {
            let part = |point: usize| laplacian.labels().get(places[point] as usize).copied();
            report.detached =
                cloud.rows_by_set(|point| part(point).filter(|&part| part as usize != ranking[0]));
        }
        let mut psi = stages
            .time("solve", || self.eigenvectors(store, &laplacian, &ranking, k, &mut report))?;

        let mut model = stages.time("model", || {
            fix_signs(&mut psi, k, |i| first_row[i], self.tolerance.max(1e-9));
            let mut outside = strays;
            outside.extend_from_slice(&cloud.weightless)?;
            let node_of = |point: usize| places[point] as usize;
            let averages = extend(store, &cloud.tree, &kernel, outside, k, |point| {
                (factors[node_of(point)], &psi[node_of(point) * k..][..k])
            })?;
            let place = |point: u32| places.get(point as usize).copied().unwrap_or(point);
            cloud.point_of_row.par_iter_mut().for_each(|point| *point = place(*point));
            report.warn_of_groups();
            let Cloud { point_of_row: place_of_row, shares, .. } = cloud;
            Ok::<_, Error>(Model {
                laplacian,
                psi,
                averages,
                place_of_row,
                shares,
                first_row,
                time: self.time,
                report,
            })
        })?;
        model.report.seconds = stages;
        Ok(model)
    }

    /// The number of coordinates that `distinct` points get.
    fn columns(&self, distinct: usize) -> Result<usize, Error> {
        match self.components {
            _ if distinct < 2 => Err(Error::TooFewWeighted),
            Some(wanted) if wanted >= distinct => {
                Err(Error::TooManyComponents { wanted, distinct })
            }
            wanted => Ok(wanted.unwrap_or(DEFAULT_COMPONENTS.min(distinct - 1))),
        }
    }

    fn eigenvectors(
        &self,
        store: &Store,
        laplacian: &Laplacian,
        ranking: &[usize],
        k: usize,
        report: &mut Report,
    ) -> Result<Array<f64>, Error> {
        let indicators = k.min(ranking.len() - 1);
        let Self { tolerance, solver, max_iterations, seed, .. } = *self;
        let request = Request { count: k - indicators, tolerance, solver, max_iterations, seed };
        let solved = (request.count > 0).then(|| solve(store, laplacian, &request)).transpose()?;
        (report.gaps, report.residuals) = (vec![0.0; indicators], vec![0.0; indicators]);
        if let Some(solved) = &solved {
            report.gaps.extend(&solved.values);
            report.residuals.extend(&solved.residuals);
            (report.solver, report.iterations) = (Some(solved.solver), solved.iterations);
        }
        report.eigenvalues = report.gaps.iter().map(|gap| 1.0 - gap).collect();
        assemble(store, laplacian, ranking, solved.as_ref(), k)
    }
}

/// The components by falling weight, and then by first row.
fn rank_components(laplacian: &Laplacian, weights: &[f64], first_row: &[u32]) -> Vec<usize> {
    let mut parts = vec![(0.0, u32::MAX); laplacian.component_mass().len()];
    for ((&part, weight), &row) in laplacian.labels().iter().zip(weights).zip(first_row) {
        let part = &mut parts[part as usize];
        *part = (part.0 - weight, part.1.min(row));
    }
    let mut ranking: Vec<_> = (0..parts.len()).collect();
    ranking.sort_by(|&a, &b| parts[a].0.total_cmp(&parts[b].0).then(parts[a].1.cmp(&parts[b].1)));
    ranking
}

/// `Σ_j p(x, j) ψ(j)` for each of the row-major points `outside`, with `p(x, j) ∝ W(x, j) s_j`.
/// `of_point(j)` gives `s_j` and the `k` values `ψ(j)`.
fn extend<'a>(
    store: &Store,
    tree: &Tree,
    kernel: &Kernel,
    outside: Array<f64>,
    k: usize,
    of_point: impl Fn(usize) -> (f64, &'a [f64]) + Sync,
) -> Result<Array<f64>, Error> {
    let count = outside.len() / tree.dim();
    let mut averages = store.zeros(count * k)?;
    if count == 0 {
        return Ok(averages);
    }
    let mut ids = store.tabulate(count, |i| i as u32)?;
    let queries = Tree::new(store, outside, &mut ids)?;
    let matrix = kernel.extend(store, tree, &queries)?;
    let mut query_of = store.zeros(count)?;
    (0u32..).zip(&*ids).for_each(|(query, &id)| query_of[id as usize] = query);
    averages.par_chunks_mut(k).zip(&*query_of).for_each(|(average, &query)| {
        let mut total = 0.0;
        for (j, weight) in matrix.view().entries(query as usize) {
            let (factor, psi) = of_point(j);
            let share = f64::from(weight) * factor;
            average.iter_mut().zip(psi).for_each(|(sum, psi)| *sum += share * psi);
            total += share;
        }
        average.iter_mut().for_each(|sum| *sum /= total);
    });
    Ok(averages)
}
