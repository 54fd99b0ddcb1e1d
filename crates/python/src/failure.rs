//! [`Failure`]: the libraries' errors as the classes of `heatwalk.errors`, with their messages.

use std::io;

use heatwalk::Error;
use pyo3::{PyErr, import_exception};

import_exception!(heatwalk.errors, ConvergenceError);
import_exception!(heatwalk.errors, FormatError);
import_exception!(heatwalk.errors, GraphError);
import_exception!(heatwalk.errors, InputError);
import_exception!(heatwalk.errors, InternalError);
import_exception!(heatwalk.errors, OptionError);
import_exception!(heatwalk.errors, ResourceError);

/// An exception that is made without the interpreter, and raised once it is back.
pub struct Failure(PyErr);

/// The subclass of `OSError` for `kind`.
fn of_system(kind: io::ErrorKind, message: String) -> PyErr {
    io::Error::new(kind, message).into()
}

fn of_store(error: &heatwalk_store::Error, message: String) -> PyErr {
    use heatwalk_store::Error::{Checkpoint, Scratch};
    match error {
        Scratch { cause, .. } | Checkpoint { cause, .. } => of_system(cause.kind(), message),
        _ => ResourceError::new_err(message),
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        use heatwalk_linalg::Error as Solver;
        let message = error.to_string();
        Self(match error {
            Error::Store(error) | Error::Solver(Solver::Store(error)) => return error.into(),
            Error::ModelFile { cause, .. } => of_system(cause.kind(), message),
            Error::NotAModel { .. }
            | Error::NewerModel { .. }
            | Error::DamagedModel { .. }
            | Error::DamagedPreparation => FormatError::new_err(message),
            Error::KernelTooLarge { .. }
            | Error::TooCostly { .. }
            | Error::Solver(Solver::TooLargeForDense { .. }) => ResourceError::new_err(message),
            Error::InvalidOption { .. }
            | Error::TwoKernels
            | Error::AffinityKernel
            | Error::NeedsPoints { .. }
            | Error::TooManyComponents { .. }
            | Error::TooManyNeighbors { .. }
            | Error::TooManyAxes { .. }
            | Error::TooFewCoordinates { .. }
            | Error::CountOutOfRange { .. }
            | Error::NoAutoTime { .. }
            | Error::PeriodicTwice { .. }
            | Error::NoPeriodicColumn { .. }
            | Error::PeriodicMetric { .. }
            | Error::CorrelationAfterPca
            | Error::Solver(Solver::NoArpack) => OptionError::new_err(message),
            Error::EpsilonTooSmall { .. }
            | Error::EpsilonTooLarge { .. }
            | Error::NoSingleEpsilon { .. }
            | Error::Clumps { .. }
            | Error::Disconnected { .. }
            | Error::NoEdges
            | Error::UnresolvedComponent { .. } => GraphError::new_err(message),
            Error::Solver(_) | Error::PcaNotConverged => ConvergenceError::new_err(message),
            _ => InputError::new_err(message),
        })
    }
}

impl From<heatwalk_store::Error> for Failure {
    fn from(error: heatwalk_store::Error) -> Self {
        Self(of_store(&error, error.to_string()))
    }
}

impl From<heatwalk_formats::Error> for Failure {
    fn from(error: heatwalk_formats::Error) -> Self {
        let message = error.to_string();
        Self(match (error.io_kind(), error.of_store()) {
            (Some(kind), _) => of_system(kind, message),
            (_, Some(cause)) => of_store(cause, message),
            _ => FormatError::new_err(message),
        })
    }
}

impl From<PyErr> for Failure {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Failure> for PyErr {
    fn from(failure: Failure) -> Self {
        failure.0
    }
}
