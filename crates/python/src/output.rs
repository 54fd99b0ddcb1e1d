//! [`Output`]: a result, computed in the memory that NumPy then takes over without a copy.

use std::any::Any;
use std::ops::DerefMut;

use bytemuck::Pod;
use heatwalk::{Interrupt, Matrix, Rows, Store};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use rayon::prelude::*;

use crate::failure::Failure;

/// Values in one parallel task.
const RUN: usize = 1 << 14;

/// From this many values on, it pays to ask how much memory is free and to get huge pages.
const LARGE: usize = 1 << 18;

/// A type that results come in.
pub trait Element: Pod + Send + Sync {
    /// NumPy's name for it.
    const NAME: &str;

    fn of(value: f64) -> Self;
}

macro_rules! elements {
    ($($type:ty: $name:literal),*) => {$(
        impl Element for $type {
            const NAME: &str = $name;

            fn of(value: f64) -> Self {
                value as Self
            }
        }
    )*};
}
elements!(f64: "=f8", f32: "=f4", i64: "=i8", u64: "=u8", u32: "=u4");

/// Becomes a NumPy array.
pub struct Output(Buffer);

/// The base of that array, which owns its memory.
#[pyclass(frozen, module = "heatwalk._native")]
struct Buffer {
    _values: Box<dyn Any + Send + Sync>,
    address: usize,
    shape: Vec<usize>,
    element: &'static str,
}

/// The values, columns and offsets of a square sparse matrix.
pub type SparseOutput = (Output, Output, Output);

impl Output {
    fn owning<T: Element>(
        mut values: impl DerefMut<Target = [T]> + Send + Sync + 'static,
        shape: Vec<usize>,
    ) -> Self {
        let address = values.as_mut_ptr().expose_provenance();
        Self(Buffer { _values: Box::new(values), address, shape, element: T::NAME })
    }

    pub fn vector<T: Element>(values: Vec<T>) -> Self {
        let shape = vec![values.len()];
        Self::owning(values, shape)
    }

    pub fn indices(rows: impl IntoIterator<Item = usize>) -> Self {
        Self::vector(rows.into_iter().map(|row| row as i64).collect())
    }

    pub fn sparse(matrix: Matrix) -> SparseOutput {
        let (offsets, columns, values) = matrix.into_raw_storage();
        (Self::vector(values), Self::vector(columns), Self::vector(offsets))
    }

    pub fn table<T: Element>(rows: &dyn Rows) -> Result<Self, Failure> {
        Self::filled::<T>(rows, <[usize; 2]>::from(rows.shape()).to_vec())
    }

    /// The only column of `rows`, in one dimension.
    pub fn column<T: Element>(rows: &dyn Rows) -> Result<Self, Failure> {
        Self::filled::<T>(rows, vec![rows.shape().0 * rows.shape().1])
    }

    fn filled<T: Element>(rows: &dyn Rows, shape: Vec<usize>) -> Result<Self, Failure> {
        let (len, columns) = (shape.iter().product(), rows.shape().1.max(1));
        let run = RUN.div_ceil(columns);
        let fill = |all: &mut [T]| {
            let runs = all.par_chunks_mut(run * columns).enumerate();
            runs.try_for_each_init(Vec::new, |values, (r, out)| {
                values.resize(out.len(), 0.0);
                rows.read(r * run, values);
                out.iter_mut().zip(&*values).for_each(|(out, &value)| *out = T::of(value));
                Interrupt::check()
            })
        };
        if len < LARGE {
            let mut values = vec![T::zeroed(); len];
            fill(&mut values)?;
            return Ok(Self::owning(values, shape));
        }
        // Not the job's store: under a budget, its pages are closed to system calls.
        let mut values = Store::new().zeros(len)?;
        fill(&mut values)?;
        Ok(Self::owning(values, shape))
    }
}

#[pymethods]
impl Buffer {
    #[getter(__array_interface__)]
    fn interface<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let interface = PyDict::new(py);
        interface.set_item("version", 3)?;
        interface.set_item("shape", pyo3::types::PyTuple::new(py, &self.shape)?)?;
        interface.set_item("typestr", self.element)?;
        interface.set_item("data", (self.address, false))?;
        Ok(interface)
    }
}

impl<'py> IntoPyObject<'py> for Output {
    type Target = PyAny;
    type Output = Bound<'py, PyAny>;
    type Error = PyErr;

    fn into_pyobject(self, py: Python<'py>) -> PyResult<Self::Output> {
        py.import("numpy")?.call_method1("asarray", (self.0,))
    }
}
