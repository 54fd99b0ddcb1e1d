//! Python's keyword arguments as the library's options. The library checks their ranges.

use std::path::PathBuf;

use heatwalk::{
    Bytes, DiffusionMap, Disconnected, Epsilon, Map, Method, Metric, Optimiser, PreImage,
    Precomputed, Rows, Solver, Store, Time,
};
use pyo3::conversion::FromPyObjectOwned;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::failure::{Failure, OptionError};

const COUNT: &str = "a whole number from 1 up";
const NUMBER: &str = "a number";
const FLAG: &str = "True or False";

/// Arguments by name. One that is missing or `None` takes the library's default.
#[derive(FromPyObject)]
pub struct Keywords<'py>(Bound<'py, PyDict>);

/// The options of a fit, whose periodic columns may still be names.
pub struct Fit {
    options: DiffusionMap,
    periodic: Vec<(Column, f64)>,
}

#[derive(FromPyObject)]
enum Column {
    Number(usize),
    Name(String),
}

/// Where a model's arrays go.
#[derive(Clone)]
pub struct Storage {
    pub memory: Option<Bytes>,
    pub scratch: Option<PathBuf>,
}

impl<'py> Keywords<'py> {
    fn parsed<T>(
        &self,
        name: &str,
        expected: &str,
        parse: impl FnOnce(&Bound<'py, PyAny>) -> Option<T>,
    ) -> PyResult<Option<T>> {
        let Some(value) = self.0.get_item(name)?.filter(|value| !value.is_none()) else {
            return Ok(None);
        };
        let refusal = || OptionError::new_err(format!("{name} must be {expected}, not {value:?}"));
        parse(&value).map(Some).ok_or_else(refusal)
    }

    fn get<T: FromPyObjectOwned<'py>>(&self, name: &str, expected: &str) -> PyResult<Option<T>> {
        self.parsed(name, expected, |value| value.extract().ok())
    }

    fn one_of<T: Copy>(
        &self,
        name: &str,
        all: &[T],
        word: fn(T) -> &'static str,
    ) -> PyResult<Option<T>> {
        let words: Vec<_> = all.iter().map(|&choice| format!("'{}'", word(choice))).collect();
        self.parsed(name, &format!("one of {}", words.join(", ")), |value| {
            all.iter().copied().find(|&choice| is_word(value, word(choice)))
        })
    }

    /// A number, or the one `word` that stands for `special`.
    fn number_or<T: From<f64>>(&self, name: &str, word: &str, special: T) -> PyResult<Option<T>> {
        self.parsed(name, &format!("a number or '{word}'"), |value| match is_word(value, word) {
            true => Some(special),
            false => value.extract::<f64>().ok().map(T::from),
        })
    }

    pub fn count(&self, name: &str) -> PyResult<Option<usize>> {
        self.get(name, COUNT)
    }

    pub fn row(&self, name: &str) -> PyResult<Option<usize>> {
        self.get(name, "a row number, counted from 0")
    }

    pub fn columns(&self) -> PyResult<Option<Vec<usize>>> {
        self.get("columns", "a list of column numbers, counted from 0")
    }

    pub fn time(&self) -> PyResult<Option<Time>> {
        self.number_or("t", "multiscale", Time::Multiscale)
    }

    pub fn steps(&self) -> PyResult<Option<f64>> {
        self.number_or("t", "inf", f64::INFINITY)
    }

    pub fn seed(&self) -> PyResult<u64> {
        Ok(self.get("random_state", "a whole number from 0 up")?.unwrap_or(0))
    }

    pub fn method(&self) -> PyResult<Option<Method>> {
        self.one_of("method", &[Method::Exact, Method::Truncated], method_name)
    }

    pub fn pre_image(&self) -> PyResult<PreImage> {
        let options = PreImage::new()
            .seed(self.seed()?)
            .map(self.one_of("method", &Map::ALL, Map::name)?.unwrap_or_default())
            .optimiser(
                self.one_of("optimiser", &Optimiser::ALL, Optimiser::name)?.unwrap_or_default(),
            );
        Ok(self.get("gamma", NUMBER)?.into_iter().fold(options, PreImage::gamma))
    }

    pub fn storage(&self) -> PyResult<Storage> {
        let memory =
            self.parsed("memory", "a size such as '512M', or a number of bytes", |value| {
                value.str().ok()?.to_str().ok()?.parse().ok()
            })?;
        Ok(Storage { memory, scratch: self.get("scratch", "a path")? })
    }

    pub fn fit(&self) -> PyResult<Fit> {
        let mut options = DiffusionMap::new().seed(self.seed()?);
        macro_rules! pass_on {
            ($($setter:ident: $value:expr,)*) => {$(
                if let Some(value) = $value? {
                    options = options.$setter(value);
                }
            )*};
        }
        pass_on!(
            components: self.count("n_components"),
            epsilon: self.number_or("epsilon", "auto", Epsilon::Auto),
            neighbors: self.count("n_neighbors"),
            alpha: self.get("alpha", NUMBER),
            time: self.time(),
            cutoff: self.get("cutoff", NUMBER),
            metric: self.one_of("metric", &Metric::ALL, Metric::name),
            standardize: self.get("standardize", FLAG),
            pca: self.count("pca"),
            precomputed: self.one_of("precomputed", &Precomputed::ALL, Precomputed::name),
            exact_neighbors: self.get("exact_neighbors", FLAG),
            sample: self.count("sample"),
            disconnected: self.one_of("disconnected", &Disconnected::ALL, Disconnected::name),
            solver: self.one_of("solver", &Solver::ALL, Solver::name),
            tolerance: self.get("tolerance", NUMBER),
            max_iterations: self.count("max_iterations"),
            checkpoint: self.get::<PathBuf>("checkpoint", "a path"),
        );
        options.check().map_err(Failure::from)?;
        let periodic = self.parsed("periodic", "a dict from columns to periods", |value| {
            value.cast::<PyDict>().ok()?.items().extract().ok()
        })?;
        Ok(Fit { options, periodic: periodic.unwrap_or_default() })
    }
}

fn is_word(value: &Bound<'_, PyAny>, word: &str) -> bool {
    value.extract::<String>().is_ok_and(|text| text == word)
}

pub fn method_name(method: Method) -> &'static str {
    match method {
        Method::Exact => "exact",
        Method::Truncated => "truncated",
    }
}

impl Fit {
    /// The options for these `rows`.
    pub fn of(self, rows: &dyn Rows) -> PyResult<DiffusionMap> {
        let names = rows.column_names().unwrap_or_default();
        self.periodic.into_iter().try_fold(self.options, |options, (column, period)| {
            let number = match column {
                Column::Number(number) => number,
                Column::Name(name) => names.iter().position(|known| *known == name).ok_or_else(|| {
                    OptionError::new_err(format!(
                        "periodic names {name:?}, and the input has no such column; give its number"
                    ))
                })?,
            };
            Ok(options.periodic(number, period))
        })
    }
}

impl Storage {
    pub fn open(&self) -> Result<Store, Failure> {
        Ok(Store::with_options(self.memory, self.scratch.as_deref())?)
    }
}
