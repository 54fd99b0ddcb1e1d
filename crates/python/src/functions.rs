//! The calls that need no model.

use std::ffi::OsString;

use heatwalk::{DiffusionMap, Rows, Store, spectral_pseudotime};
use pyo3::prelude::*;
use serde_json::json;

use crate::failure::Failure;
use crate::input::Input;
use crate::job::Job;
use crate::options::Keywords;
use crate::output::{Output, SparseOutput};

/// The result of `work` on `points`, under the options of a fit.
fn on_points<T: Send + 'static>(
    job: &Job,
    points: Bound<'_, Input>,
    keywords: &Keywords,
    work: fn(DiffusionMap, &Store, &dyn Rows) -> Result<T, Failure>,
) -> PyResult<T> {
    let (py, fit, points) = (points.py(), keywords.fit()?, points.unbind());
    job.run(py, keywords.storage()?.open()?, move |store| {
        let points = points.get().open(store)?;
        work(fit.of(points.rows())?, store, points.rows())
    })
}

/// What a fit is expected to take, as JSON.
#[pyfunction]
pub fn estimate(job: &Job, points: Bound<'_, Input>, keywords: Keywords) -> PyResult<String> {
    on_points(job, points, &keywords, |options, store, points| {
        let estimate = options.estimate(store, points)?;
        let fields = json!({
            "entries": estimate.entries,
            "memory": estimate.memory.0,
            "disk": estimate.disk.0,
            "smallest_budget": estimate.smallest_budget.0,
            "solver": estimate.solver.name(),
        });
        Ok(fields.to_string())
    })
}

/// The survey of the fixed kernel's bandwidths, as JSON.
#[pyfunction]
pub fn bandwidths(job: &Job, points: Bound<'_, Input>, keywords: Keywords) -> PyResult<String> {
    on_points(job, points, &keywords, |options, store, points| {
        let survey = options.bandwidths(store, points)?;
        let mut fields = json!(survey);
        fields["dimensions"] = json!(survey.dimensions());
        Ok(fields.to_string())
    })
}

/// The distances, the kernel and the number of neighbours.
#[pyfunction]
pub fn neighbor_graph(
    job: &Job,
    points: Bound<'_, Input>,
    keywords: Keywords,
) -> PyResult<(SparseOutput, SparseOutput, usize)> {
    on_points(job, points, &keywords, |options, store, points| {
        let graph = options.neighbor_graph(store, points)?;
        Ok((Output::sparse(graph.distances), Output::sparse(graph.kernel), graph.neighbors))
    })
}

/// The pseudotime from unit eigenvectors, given each row's component.
#[pyfunction]
pub fn pseudotime(
    py: Python<'_>,
    job: &Job,
    eigenvalues: Vec<f64>,
    vectors: Py<Input>,
    components: Vec<u32>,
    root: usize,
) -> PyResult<Output> {
    job.run(py, Store::new(), move |store| {
        let vectors = vectors.get().open(store)?;
        let pairs = (&*eigenvalues, vectors.rows());
        Output::column::<f32>(&spectral_pseudotime(store, pairs, &components, root)?)
    })
}

/// Runs the `heatwalk` command, and returns its exit status.
#[pyfunction]
pub fn command(py: Python<'_>, words: Vec<OsString>) -> u8 {
    py.detach(|| heatwalk_cli::run(words))
}
