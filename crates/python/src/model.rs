//! [`Model`]: a fitted map, the ways to get one, and what is computed from it.

use std::path::PathBuf;
use std::sync::Arc;

use heatwalk::{Query, Store, Time};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyDict;
use serde_json::json;

use crate::failure::{Failure, OptionError};
use crate::input::{Input, Opened};
use crate::job::Job;
use crate::options::{Keywords, Storage, method_name};
use crate::output::{Output, SparseOutput};

type Running<'a, 'py> = &'a Bound<'py, Job>;

/// A fitted map.
#[pyclass(frozen, module = "heatwalk._native")]
pub struct Model {
    fitted: Arc<heatwalk::Model>,
    store: Store,
    storage: Storage,
}

/// Fits a map.
#[pyfunction]
pub fn fit(
    job: Running,
    points: Py<Input>,
    weights: Option<Py<Input>>,
    keywords: Keywords,
) -> PyResult<Model> {
    let fit = keywords.fit()?;
    Model::new(job, keywords.storage()?, move |store| {
        let points = points.get().open(store)?;
        let weights = weights.as_ref().map(|weights| weights.get().open(store)).transpose()?;
        let (rows, weights) = (points.rows(), weights.as_ref().map(Opened::rows));
        Ok(fit.of(rows)?.fit_rows(store, rows, weights)?.with_row_labels(points.into_labels()))
    })
}

/// Opens a model file.
#[pyfunction]
pub fn load(job: Running, path: PathBuf, keywords: Keywords) -> PyResult<Model> {
    Model::new(job, keywords.storage()?, |store| Ok(heatwalk::Model::load_in(store, path)?))
}

/// Undoes pickling. Pickles name this function, so its name and arguments must stay.
#[pyfunction]
pub fn from_bytes(py: Python<'_>, bytes: PyBackedBytes, keywords: Keywords) -> PyResult<Model> {
    let mut storage = keywords.storage()?;
    // This may be another machine.
    storage.scratch.take_if(|folder| !folder.is_dir());
    Model::new(&Job::quiet(py)?, storage, move |store| {
        Ok(heatwalk::Model::from_bytes(store, &bytes)?)
    })
}

impl Model {
    fn new(
        job: Running,
        storage: Storage,
        make: impl FnOnce(&Store) -> Result<heatwalk::Model, Failure> + Send + 'static,
    ) -> PyResult<Self> {
        let store = storage.open()?;
        Ok(Self { fitted: Arc::new(job.get().run(job.py(), store.clone(), make)?), store, storage })
    }

    fn run<T: Send + 'static>(
        &self,
        job: Running,
        work: impl FnOnce(&heatwalk::Model, &Store) -> Result<T, Failure> + Send + 'static,
    ) -> PyResult<T> {
        let fitted = self.fitted.clone();
        job.get().run(job.py(), self.store.clone(), move |store| work(&fitted, store))
    }

    fn time(&self, keywords: &Keywords) -> PyResult<Time> {
        Ok(keywords.time()?.unwrap_or(self.fitted.time()))
    }

    /// The time for what applies `Pᵗ` itself.
    fn steps(&self, keywords: &Keywords) -> PyResult<f64> {
        match (keywords.steps()?, self.fitted.time()) {
            (Some(steps), _) | (None, Time::Steps(steps)) => Ok(steps),
            _ => Err(OptionError::new_err("the map's own time is multiscale; give a whole t")),
        }
    }
}

fn required<T>(name: &str, value: Option<T>) -> PyResult<T> {
    value.ok_or_else(|| OptionError::new_err(format!("{name} must be a whole number, not None")))
}

#[pymethods]
impl Model {
    /// The settings, the time and the report, as JSON.
    fn describe(&self) -> String {
        let model = &self.fitted;
        json!({"settings": model.settings(), "t": model.time(), "report": model.report()})
            .to_string()
    }

    fn save(&self, job: Running, path: PathBuf) -> PyResult<()> {
        self.run(job, |model, _| Ok(model.save(path)?))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<impl IntoPyObject<'py> + use<'py>> {
        let bytes = self.run(&Job::quiet(py)?, |model, _| {
            let mut bytes = Vec::new();
            model.write(&mut bytes).map_err(|error| match error.downcast::<heatwalk::Error>() {
                Ok(error) => Failure::from(error),
                Err(error) => PyErr::from(error).into(),
            })?;
            Ok(bytes)
        })?;
        let keywords = PyDict::new(py);
        keywords.set_item("memory", self.storage.memory.map(|size| size.0))?;
        keywords.set_item("scratch", &self.storage.scratch)?;
        Ok((py.import("heatwalk._native")?.getattr("from_bytes")?, (bytes, keywords)))
    }

    fn row_labels(&self, job: Running) -> PyResult<Vec<(String, Vec<String>)>> {
        self.run(job, |model, _| {
            let texts = |labels: &heatwalk::Labels| {
                let all = (0..labels.n_rows()).map(|row| labels.get(row).to_owned());
                (labels.name().to_owned(), all.collect())
            };
            Ok(model.row_labels()?.iter().map(texts).collect())
        })
    }

    fn coordinates(&self, job: Running, keywords: Keywords) -> PyResult<Output> {
        let (time, columns) = (self.time(&keywords)?, keywords.columns()?);
        self.run(job, move |model, _| {
            Output::table::<f64>(&match columns {
                Some(columns) => model.columns_at(&columns, time)?,
                None => model.coordinates_at(time)?,
            })
        })
    }

    fn left_eigenvectors(&self, job: Running) -> PyResult<Output> {
        self.run(job, |model, _| Output::table::<f64>(&model.left_eigenvectors()))
    }

    fn symmetric_eigenvectors(&self, job: Running) -> PyResult<Output> {
        self.run(job, |model, _| Output::table::<f32>(&model.symmetric_eigenvectors()))
    }

    fn stationary(&self, job: Running) -> PyResult<Output> {
        self.run(job, |model, _| Ok(Output::vector(model.stationary().into_raw_vec_and_offset().0)))
    }

    fn states(&self, job: Running) -> PyResult<Output> {
        self.run(job, |model, _| Ok(Output::indices(model.states())))
    }

    fn kernel(&self, job: Running) -> PyResult<SparseOutput> {
        self.run(job, |model, _| Ok(Output::sparse(model.kernel()?)))
    }

    fn transition(&self, job: Running) -> PyResult<SparseOutput> {
        self.run(job, |model, _| Ok(Output::sparse(model.graph()?.transition)))
    }

    /// The coordinates, the rows that lie far, and a warning about those.
    fn transform(
        &self,
        job: Running,
        points: Py<Input>,
        keywords: Keywords,
    ) -> PyResult<(Output, Output, Option<String>)> {
        let time = self.time(&keywords)?;
        self.run(job, move |model, store| {
            let extended = model.transform_at(points.get().open(store)?.rows(), time)?;
            let far = Output::indices(extended.far().iter().map(|&row| row as usize));
            Ok((Output::table::<f64>(&extended.coordinates())?, far, extended.warning()))
        })
    }

    fn inverse(
        &self,
        job: Running,
        coordinates: Py<Input>,
        keywords: Keywords,
    ) -> PyResult<Output> {
        let options = keywords.pre_image()?;
        self.run(job, move |model, store| {
            Output::table::<f64>(
                &model.inverse(coordinates.get().open(store)?.rows(), &options)?.rows(),
            )
        })
    }

    fn denoise(&self, job: Running, points: Py<Input>, keywords: Keywords) -> PyResult<Output> {
        let options = keywords.pre_image()?;
        self.run(job, move |model, store| {
            Output::table::<f64>(&model.denoise(points.get().open(store)?.rows(), &options)?.rows())
        })
    }

    fn independent(&self, job: Running, keywords: Keywords) -> PyResult<Output> {
        let count = required("count", keywords.count("count")?)?;
        self.run(job, move |model, _| Ok(Output::indices(model.independent(count)?)))
    }

    /// The distances, the rows that they lead to, the time unless it is multiscale, and the method.
    fn distances(
        &self,
        job: Running,
        pairs: Option<Py<Input>>,
        keywords: Keywords,
    ) -> PyResult<(Output, Option<Output>, Option<f64>, &'static str)> {
        let (row, nearest) = (keywords.row("row")?, keywords.count("nearest")?);
        let (time, method) = (keywords.time()?, keywords.method()?);
        self.run(job, move |model, store| {
            let pairs = pairs.as_ref().map(|pairs| pairs.get().open(store)).transpose()?;
            let query = match (&pairs, row, nearest) {
                (Some(pairs), None, None) => Query::Pairs(pairs.rows()),
                (None, Some(row), None) => Query::From(row),
                (None, None, Some(count)) => Query::Nearest(count),
                _ => return Err(OptionError::new_err("give one of pairs, row and nearest").into()),
            };
            let found = model.distances(query, time, method)?;
            let (values, neighbors) = match &found.neighbors {
                Some(rows) => {
                    (Output::table::<f64>(&found.values)?, Some(Output::table::<i64>(rows)?))
                }
                None => (Output::column::<f64>(&found.values)?, None),
            };
            let steps = if let Time::Steps(steps) = found.time { Some(steps) } else { None };
            Ok((values, neighbors, steps, method_name(found.method)))
        })
    }

    fn walk(&self, job: Running, keywords: Keywords) -> PyResult<Output> {
        let (row, steps) = (required("row", keywords.row("row")?)?, self.steps(&keywords)?);
        self.run(job, move |model, _| Output::column::<f64>(&model.walk(row, steps)?))
    }

    fn smooth(&self, job: Running, values: Py<Input>, keywords: Keywords) -> PyResult<Output> {
        let steps = self.steps(&keywords)?;
        self.run(job, move |model, store| {
            Output::table::<f64>(&model.smooth(values.get().open(store)?.rows(), steps)?)
        })
    }

    fn cluster(&self, job: Running, keywords: Keywords) -> PyResult<Output> {
        let (count, seed) = (keywords.count("n_clusters")?, keywords.seed()?);
        self.run(job, move |model, _| Output::column::<i64>(&model.cluster(count, seed)?.labels))
    }

    fn order(&self, job: Running, keywords: Keywords) -> PyResult<Output> {
        let root = keywords.row("root")?;
        self.run(job, move |model, _| Output::column::<f64>(&model.order(root)?.pseudotime))
    }

    fn outliers(&self, job: Running) -> PyResult<Output> {
        self.run(job, |model, _| Output::column::<f64>(&model.outliers()?))
    }
}
