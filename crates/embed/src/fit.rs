//! The fit, stage by stage: rows → points → kernel → operator → eigenpairs → model.

use heatwalk_linalg::dense_bytes;
use heatwalk_store::{Checkpoint, Rows, Store};
use ndarray::{ArrayView1, ArrayView2, Axis};

use crate::cloud::Cloud;
use crate::extension::entrances;
use crate::groups::{Core, treat};
use crate::kernel::{Kernel, is_flat, suggest};
use crate::model::Chain;
use crate::modes::{fix_signs, judge_epsilon, rank_components};
use crate::normalise::normalise;
use crate::{DiffusionMap, Epsilon, Error, Model, Report, Solver, Stages};

impl DiffusionMap {
    /// Fits the map to `points`, one a row, in any layout.
    pub fn fit<T: Copy + Into<f64> + Sync>(
        &self,
        points: ArrayView2<'_, T>,
    ) -> Result<Model, Error> {
        self.fit_rows(&Store::new(), &points, None)
    }

    /// Fits the map to weighted `points`. Under the fixed kernel a weight of 3 is three copies.
    /// Points of weight 0 are left out of the solve, and placed by extension.
    pub fn fit_weighted<T: Copy + Into<f64> + Sync>(
        &self,
        points: ArrayView2<'_, T>,
        weights: ArrayView1<'_, f64>,
    ) -> Result<Model, Error> {
        self.fit_rows(&Store::new(), &points, Some(&weights.insert_axis(Axis(1))))
    }

    /// Fits the map to any source of rows, with one column of `weights` if given, taking all
    /// large arrays from `store`.
    pub fn fit_rows(
        &self,
        store: &Store,
        points: &dyn Rows,
        weights: Option<&dyn Rows>,
    ) -> Result<Model, Error> {
        let (mut stages, mut report) = (Stages::default(), Report::default());
        (report.n_points, report.n_features) = self.check_against(points)?;
        let checkpoint = self.checkpoint.as_deref().map(Checkpoint::open).transpose()?;
        self.plan_first(store, points)?;

        let mut cloud =
            stages.time("points", || Cloud::new(store, points, weights, self.epsilon.is_some()))?;
        report.n_distinct = cloud.tree.n_points();
        self.columns(report.n_distinct)?;
        if self.solver == Solver::Dense && store.reserve(dense_bytes(report.n_distinct)).is_err() {
            return Err(
                heatwalk_linalg::Error::TooLargeForDense { nodes: report.n_distinct }.into()
            );
        }
        let checkpoint = checkpoint.map(|checkpoint| self.key_kernel(&checkpoint, &cloud));
        let (kernel, matrix) = stages.time("kernel", || {
            Kernel::build(store, &cloud, self, checkpoint.as_ref(), &mut report)
        })?;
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
        let weights = store.gather(&cloud.weights, 1, &points[..nodes])?;
        let first_row = store.gather(&cloud.first_row, 1, &points[..nodes])?;
        let (laplacian, factors, entries) = stages
            .time("normalise", || normalise(store, matrix, components, &weights, self.alpha))?;

        report.n_entries = entries;
        // Lists by component are on the heap, and a shattered graph has very many.
        let _lists = store.reserve(48 * laplacian.component_mass().len() as u64)?;
        let ranking = rank_components(&laplacian, &weights, &first_row);
        if ranking.len() > 1 {
            let part = |point: usize| laplacian.labels().get(places[point] as usize).copied();
            let detached = |point| part(point).filter(|&part| part as usize != ranking[0]);
            report.note_detached(cloud.rows_by_set(store, detached)?, k);
        }
        let checkpoint = checkpoint.map(|checkpoint| self.key_operator(&checkpoint, &cloud));
        let mut psi = stages.time("solve", || {
            self.eigenvectors(store, &laplacian, &ranking, k, checkpoint.clone(), &mut report)
        })?;
        if let Some(epsilon) = self.epsilon {
            judge_epsilon(epsilon, &psi, &mut report);
        }
        checkpoint.iter().for_each(|checkpoint| report.note_checkpoint(checkpoint));

        let (values, place_of_row, entrances) = stages.time("model", || {
            fix_signs(&mut psi, k, |i| first_row[i], self.tolerance.max(1e-9));
            let (mut outside, mut places) = (strays, places);
            outside.extend_from_slice(&cloud.weightless)?;
            let entrances = entrances(store, &cloud.tree, &kernel, outside, |point| {
                (places[point], factors[places[point] as usize])
            })?;
            psi.grow(entrances.n_rows() * k)?.fill(0.0);
            let (solved, placed) = psi.split_at_mut(nodes * k);
            for (row, average) in placed.chunks_mut(k).enumerate() {
                for (j, p) in entrances.view().entries(row) {
                    average
                        .iter_mut()
                        .zip(&solved[j * k..])
                        .for_each(|(a, x)| *a += f64::from(p) * x);
                }
            }
            (places.len()..psi.len() / k)
                .try_for_each(|weightless| places.push(weightless as u32))?;
            let place_of_row = store.gather(&places, 1, &cloud.point_of_row)?;
            Ok::<_, Error>((store.gather(&psi, k, &place_of_row)?, place_of_row, entrances))
        })?;
        report.seconds = stages;
        Ok(Model {
            store: store.clone(),
            mass: store.collect(laplacian.mass().iter().copied())?,
            labels: store.collect(laplacian.labels().iter().copied())?,
            chain: Chain { laplacian, entrances },
            values,
            place_of_row,
            shares: cloud.shares,
            first_row,
            time: self.time,
            report,
        })
    }

    /// `checkpoint`, for all that the kernel depends on.
    fn key_kernel(&self, checkpoint: &Checkpoint, cloud: &Cloud) -> Checkpoint {
        let options = format!(
            "{:?}",
            (self.epsilon, self.cutoff, self.neighbors, cloud.scale, cloud.tree.dim())
        );
        checkpoint.keyed(options.as_bytes()).keyed(cloud.tree.contents())
    }

    /// The kernel's `checkpoint`, for all else that the operator depends on.
    fn key_operator(&self, checkpoint: &Checkpoint, cloud: &Cloud) -> Checkpoint {
        checkpoint
            .keyed(format!("{:?}", (self.alpha, self.disconnected)).as_bytes())
            .keyed(&cloud.weights)
    }
}
