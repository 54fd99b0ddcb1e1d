//! [`Input`]: a user's table, held so that it can be read without the interpreter.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use heatwalk::{Labels, Rows, SparseRows, Store};
use heatwalk_formats::{ReadOptions, Table};
use pyo3::prelude::*;

use crate::failure::{Failure, InputError};
use crate::strided::Strided;

/// Entries of a sparse row that are decoded at once.
const RUN: usize = 64;

/// An array, a sparse matrix or a file.
#[pyclass(frozen, module = "heatwalk._native")]
pub struct Input(Kind);

enum Kind {
    Dense(Named),
    Sparse(Compressed),
    File(PathBuf, ReadOptions),
}

pub struct Named {
    values: Strided,
    names: Option<Vec<String>>,
}

/// SciPy's compressed rows.
struct Compressed {
    shape: (usize, usize),
    offsets: Strided,
    columns: Strided,
    values: Strided,
}

/// An [`Input`] that is ready to be read.
pub enum Opened<'a> {
    Dense(&'a Named),
    Sparse(SparseRows),
    File(Table),
}

#[pymethods]
impl Input {
    #[staticmethod]
    fn dense(values: &Bound<'_, PyAny>, names: Option<Vec<String>>) -> PyResult<Self> {
        Ok(Self(Kind::Dense(Named { values: Strided::new(values)?, names })))
    }

    #[staticmethod]
    fn sparse(matrix: &Bound<'_, PyAny>) -> PyResult<Self> {
        let part = |name| Strided::new(&matrix.getattr(name)?);
        Ok(Self(Kind::Sparse(Compressed {
            shape: matrix.getattr("shape")?.extract()?,
            offsets: part("indptr")?,
            columns: part("indices")?,
            values: part("data")?,
        })))
    }

    #[staticmethod]
    fn file(
        path: PathBuf,
        columns: Option<Vec<String>>,
        entry: Option<String>,
        keep: Vec<String>,
        graph: bool,
    ) -> Self {
        Self(Kind::File(path, ReadOptions { columns, keep, entry, graph, ..Default::default() }))
    }
}

impl Input {
    pub fn open(&self, store: &Store) -> Result<Opened<'_>, Failure> {
        Ok(match &self.0 {
            Kind::Dense(named) => Opened::Dense(named),
            Kind::Sparse(matrix) => Opened::Sparse(matrix.copy(store)?),
            Kind::File(path, options) => Opened::File(options.read(path, store)?),
        })
    }
}

impl Opened<'_> {
    pub fn rows(&self) -> &dyn Rows {
        match self {
            Self::Dense(named) => *named,
            Self::Sparse(matrix) => matrix,
            Self::File(table) => table,
        }
    }

    pub fn into_labels(self) -> Vec<Labels> {
        if let Self::File(table) = self { table.into_labels() } else { Vec::new() }
    }
}

impl Rows for Named {
    fn shape(&self) -> (usize, usize) {
        self.values.shape()
    }

    fn read(&self, first: usize, out: &mut [f64]) {
        self.values.read(first, out);
    }

    fn column_names(&self) -> Option<&[String]> {
        self.names.as_deref()
    }
}

impl Compressed {
    /// SciPy lets the three arrays disagree, so each index is checked as it is read.
    fn copy(&self, store: &Store) -> Result<SparseRows, Failure> {
        let (rows, width) = self.shape;
        if width > u32::MAX as usize {
            let limit = u32::MAX as usize;
            return Err(heatwalk::Error::TooManyColumns { columns: width, limit }.into());
        }
        let stored = self.columns.shape().0.min(self.values.shape().0);
        let broken = AtomicBool::new(self.offsets.shape().0 != rows + 1);
        let matrix = SparseRows::from_rows(store, self.shape, stored, |row, out| {
            if broken.load(Relaxed) || self.read_row(row, stored, out).is_none() {
                broken.store(true, Relaxed);
            }
        })?;
        let message = "the sparse matrix has indices outside its shape or its data; build it again";
        if broken.into_inner() { Err(InputError::new_err(message).into()) } else { Ok(matrix) }
    }

    fn read_row(&self, row: usize, stored: usize, out: &mut Vec<(u32, f64)>) -> Option<()> {
        let (mut span, mut columns, mut values) = ([0.0; 2], [0.0; RUN], [0.0; RUN]);
        self.offsets.read(row, &mut span);
        [0.0, span[0], span[1], stored as f64].is_sorted().then_some(())?;
        let [start, end] = span.map(|offset| offset as usize);
        for first in (start..end).step_by(RUN) {
            let count = RUN.min(end - first);
            self.columns.read(first, &mut columns[..count]);
            self.values.read(first, &mut values[..count]);
            for (column, &value) in columns[..count].iter().zip(&values) {
                (0.0..self.shape.1 as f64).contains(column).then_some(())?;
                out.push((*column as u32, value));
            }
        }
        Some(())
    }
}
