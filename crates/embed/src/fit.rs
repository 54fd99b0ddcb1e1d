//! The fit, stage by stage: rows → points → kernel → operator → eigenpairs → model.

use std::sync::{Arc, OnceLock};

use heatwalk_linalg::dense_bytes;
use heatwalk_store::{Array, Checkpoint, Rows, Store};
use ndarray::{ArrayView1, ArrayView2, Axis};

use crate::cloud::Cloud;
use crate::groups::Core;
use crate::kernel::{is_flat, suggest};
use crate::members::{Members, keep_sample, read_weights};
use crate::modes::{fix_signs, judge_epsilon, rank_components};
use crate::normalise::{factors, normalise};
use crate::source::{Geometry, Outside, Source};
use crate::{DiffusionMap, Epsilon, Error, Model, Precomputed, Report, Solver, Stages};

/// What the stages before the solve hand on.
struct Graph {
    members: Members,
    core: Core,
    /// The kernel's diagonal by point, unless it is all ones.
    diagonal: Option<Array<f64>>,
    geometry: Geometry,
    outside: Outside,
    checkpoint: Option<Checkpoint>,
}

/// What every stage works with.
struct Job<'a> {
    store: &'a Store,
    stages: Stages,
    report: Report,
    checkpoint: Option<Checkpoint>,
}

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
        rows: &dyn Rows,
        weights: Option<&dyn Rows>,
    ) -> Result<Model, Error> {
        let mut report = Report::default();
        (report.n_points, report.n_features) = self.check_against(rows)?;
        let checkpoint = self.checkpoint.as_deref().map(Checkpoint::open).transpose()?;
        self.plan_first(store, rows)?;
        let mut weights = read_weights(store, weights, report.n_points)?;
        self.sample.into_iter().for_each(|count| keep_sample(&mut weights, count, self.seed));

        let mut job = Job { store, stages: Stages::default(), report, checkpoint };
        let graph = match self.precomputed {
            None => self.graph_of_points(&mut job, rows, weights)?,
            Some(kind) => self.graph_of_matrix(&mut job, (rows, kind), weights)?,
        };
        self.solve(job, graph, rows.column_names().map(<[_]>::to_vec))
    }

    fn graph_of_points(
        &self,
        job: &mut Job,
        rows: &dyn Rows,
        weights: Array<f64>,
    ) -> Result<Graph, Error> {
        let Job { store, stages, report, checkpoint } = job;
        let mut cloud = stages.time("points", || Cloud::new(store, rows, weights, self))?;
        report.explained_variance = cloud.space.preparation.variance_kept();
        self.admit(store, &cloud.members, report)?;
        let checkpoint = checkpoint.as_ref().map(|checkpoint| {
            let search =
                (self.exact_neighbors, self.seed * u64::from(cloud.index.is_high_dimensional()));
            let options = (self.epsilon, self.cutoff, self.neighbors, cloud.space.scale, search);
            checkpoint
                .keyed(format!("{options:?}").as_bytes())
                .keyed_by(|out| cloud.index.save(out))
        });
        let (kernel, matrix) = stages
            .time("kernel", || self.kernel(store, &mut cloud, checkpoint.as_ref(), report))?;
        let (core, mut outside) =
            stages.time("groups", || self.treat(store, &mut cloud, &kernel, matrix, report))?;
        self.columns(core.layout.nodes)?;
        if let (Some(Epsilon::Value(epsilon)), true) = (self.epsilon, is_flat(&core.matrix)) {
            return Err(Error::EpsilonTooLarge {
                epsilon,
                suggested: suggest(store, &cloud, self.cutoff)?,
            });
        }
        let Cloud { mut index, space, members, weightless } = cloud;
        index.rest();
        if outside.is_empty() {
            outside = weightless
        } else {
            outside.extend_from_slice(&weightless)?
        }
        let geometry = Geometry::Points { index, space, kernel };
        Ok(Graph {
            members,
            core,
            diagonal: None,
            geometry,
            outside: Outside::Points(outside),
            checkpoint,
        })
    }

    fn graph_of_matrix(
        &self,
        job: &mut Job,
        matrix: (&dyn Rows, Precomputed),
        weights: Array<f64>,
    ) -> Result<Graph, Error> {
        let Job { store, stages, report, checkpoint } = job;
        let (network, kernel) =
            stages.time("kernel", || self.network(store, matrix, weights, report))?;
        self.admit(store, &network.members, report)?;
        let checkpoint = checkpoint.as_ref().map(|checkpoint| {
            let diagonal = network.diagonal.as_deref().unwrap_or_default();
            checkpoint.keyed(diagonal).keyed_by(|out| kernel.packs().save(out))
        });
        let core = stages.time("groups", || self.trim(store, &network, kernel, report))?;
        let point_of_column = store.copy(&network.members.point_of_row)?;
        Ok(Graph {
            members: network.members,
            core,
            diagonal: network.diagonal,
            geometry: Geometry::Matrix {
                kernel: network.kernel,
                scale: network.scale,
                point_of_column,
            },
            outside: Outside::Entries(network.weightless),
            checkpoint,
        })
    }

    /// Fails if the options ask too much of this many distinct points.
    fn admit(&self, store: &Store, members: &Members, report: &mut Report) -> Result<(), Error> {
        let nodes = members.weights.len();
        report.n_distinct = nodes;
        self.columns(nodes)?;
        if self.solver == Solver::Dense && store.reserve(dense_bytes(nodes)).is_err() {
            return Err(heatwalk_linalg::Error::TooLargeForDense { nodes }.into());
        }
        Ok(())
    }

    fn solve(&self, job: Job, graph: Graph, names: Option<Vec<String>>) -> Result<Model, Error> {
        let Job { store, mut stages, mut report, .. } = job;
        let Graph {
            members,
            core: Core { matrix, components, layout },
            diagonal,
            geometry,
            outside,
            checkpoint,
        } = graph;
        let (nodes, k) = (&layout.points[..layout.nodes], self.columns(layout.nodes)?);
        let weights = store.gather(&members.weights, 1, nodes)?;
        let first_row = store.gather(&members.first_row, 1, nodes)?;
        let diagonal = diagonal.map(|diagonal| store.gather(&diagonal, 1, nodes)).transpose()?;
        let (laplacian, factors) = stages.time("normalise", || {
            let factors =
                factors(store, (&matrix, diagonal.as_deref()), &weights, self.alpha, &mut report)?;
            Ok::<_, Error>((
                normalise(store, (matrix, diagonal.as_deref()), components, &factors)?,
                factors,
            ))
        })?;

        // Lists by component are on the heap, and a shattered graph has very many.
        let _lists = store.reserve(48 * laplacian.component_mass().len() as u64)?;
        let ranking = rank_components(&laplacian, &weights, &first_row);
        if ranking.len() > 1 {
            let part =
                |point: usize| laplacian.labels().get(layout.places[point] as usize).copied();
            let detached = |point| part(point).filter(|&part| part as usize != ranking[0]);
            report.note_detached(members.rows_by_set(store, detached)?, k);
        }
        let checkpoint = checkpoint.map(|checkpoint| {
            let options = format!("{:?}", (self.alpha, self.disconnected));
            checkpoint.keyed(options.as_bytes()).keyed(&members.weights)
        });
        drop((weights, members.weights, members.first_row));
        let mut psi = stages.time("solve", || {
            self.eigenvectors(store, &laplacian, &ranking, k, checkpoint.clone(), &mut report)
        })?;
        if let Some(epsilon) = self.epsilon {
            judge_epsilon(epsilon, &psi, &mut report);
        }
        checkpoint.iter().for_each(|checkpoint| report.note_checkpoint(checkpoint));

        let source = Source { geometry, layout, factors, outside };
        let (values, place_of_row) = stages.time("model", || {
            fix_signs(&mut psi, k, |i| first_row[i], self.tolerance.max(1e-9));
            let placed = source.place_outside(store, &psi, k)?;
            let unlinked = placed
                .chunks(k)
                .skip(source.layout.strays().len())
                .filter(|row| row.iter().all(|&x| x == 0.0));
            report.note_unlinked(if self.precomputed.is_some() { unlinked.count() } else { 0 });
            psi.extend_from_slice(&placed)?;
            let (places, weighted) = (&*source.layout.places, source.layout.places.len() as u32);
            let mut place_of_row = store.gather(&source.layout.places, 1, &members.point_of_row)?;
            if psi.len() > places.len() * k {
                let weightless = place_of_row.iter_mut().zip(&*members.point_of_row);
                weightless
                    .filter(|row| *row.1 >= weighted)
                    .for_each(|(place, &point)| *place = point);
            }
            Ok::<_, Error>((store.gather(&psi, k, &place_of_row)?, place_of_row))
        })?;
        report.seconds = stages;
        Ok(Model {
            store: store.clone(),
            settings: self.settings(names),
            mass: store.copy(laplacian.mass())?,
            labels: store.copy(laplacian.labels())?,
            values,
            place_of_row,
            shares: members.shares,
            first_row,
            time: self.time,
            report,
            row_labels: OnceLock::from(Vec::new()),
            source: OnceLock::from(source),
            by_node: OnceLock::new(),
            laplacian: Some(Arc::new(laplacian)),
            chain: OnceLock::new(),
            file: None,
        })
    }
}
