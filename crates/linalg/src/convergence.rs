//! When an iteration is done, and when it is not going to be.

use crate::{Error, Request};

/// No residual is asked to be smaller than this, which `f64` can just deliver.
pub(crate) const FLOOR: f64 = 1e-13;

/// Iterations in which the residuals must at least halve, taken together.
const PATIENCE: usize = 30;

impl Request {
    /// Fails unless each wanted pair has a residual of at most `max(tolerance·μ, FLOOR)`.
    pub(crate) fn check(
        &self,
        values: &[f64],
        residuals: &[f64],
        iterations: usize,
    ) -> Result<(), Error> {
        let pairs = values.iter().zip(residuals).take(self.count);
        let pairs = pairs.map(|(&value, &residual)| (residual, self.target(value)));
        match pairs.max_by(|a, b| (a.0 / a.1).abs().total_cmp(&(b.0 / b.1).abs())) {
            Some((residual, target)) if residual > target || residual.is_nan() => {
                Err(Error::NotConverged { iterations, residual, target })
            }
            _ => Ok(()),
        }
    }

    fn target(&self, value: f64) -> f64 {
        (self.tolerance * value).max(FLOOR)
    }
}

/// Follows the residuals of one solve.
pub(crate) struct Monitor<'a> {
    request: &'a Request,
    pub iterations: usize,
    /// The lowest `Σ ln(residual)` so far, and the iteration that reached it.
    best: (f64, usize),
    /// `Σ ln(residual / target)` at its highest.
    distance: f64,
}

impl<'a> Monitor<'a> {
    pub fn new(request: &'a Request) -> Self {
        Self { request, iterations: 0, best: (f64::INFINITY, 0), distance: 0.0 }
    }

    /// Counts an iteration. Returns whether it converged, or an error if it is time to give up.
    pub fn done(&mut self, values: &[f64], residuals: &[f64]) -> Result<bool, Error> {
        self.iterations += 1;
        let (mut level, mut distance) = (0.0, 0.0);
        for (&value, &residual) in values.iter().zip(residuals).take(self.request.count) {
            let target = self.request.target(value);
            level += residual.max(target).ln();
            distance += (residual / target).max(1.0).ln();
        }
        self.distance = self.distance.max(distance);
        heatwalk_store::progress(1.0 - distance / self.distance.max(f64::MIN_POSITIVE));
        if level < self.best.0 - std::f64::consts::LN_2 {
            self.best = (level, self.iterations);
        }
        let hopeless = self.iterations >= self.request.max_iterations.min(self.best.1 + PATIENCE);
        match self.request.check(values, residuals, self.iterations) {
            Ok(()) => Ok(true),
            Err(error) if hopeless => Err(error),
            Err(error) => {
                if let Error::NotConverged { residual, target, .. } = error {
                    tracing::debug!(
                        "iteration {}: residual {residual:.1e} of {target:.1e}",
                        self.iterations
                    );
                }
                Ok(false)
            }
        }
    }
}
