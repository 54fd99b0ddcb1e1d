//! When an iteration is done, when it is not going to be, and when to save its progress.

use std::io;
use std::time::Instant;

use heatwalk_store::{Checkpoint, Loader, Saver, Store};

use crate::{Error, Request};

/// No residual is asked to be smaller than this, which `f64` can just deliver.
pub(crate) const FLOOR: f64 = 1e-13;

/// Iterations in which the residuals must at least halve, taken together, or the values fall.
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

    pub(crate) fn target(&self, value: f64) -> f64 {
        (self.tolerance * value).max(FLOOR)
    }
}

/// Follows the residuals of one solve.
pub(crate) struct Monitor<'a> {
    request: &'a Request,
    pub iterations: usize,
    /// The lowest `Σ ln(residual)` so far, and the iteration that reached it.
    best: (f64, usize),
    /// The sum of the values when it last fell by more than their targets allow.
    sum: f64,
    /// `Σ ln(residual / target)` at its highest.
    distance: f64,
    checkpoint: Option<Checkpoint>,
    next_save: Instant,
}

impl<'a> Monitor<'a> {
    /// The `method` and its `setting` tell this solve from the others that may serve `request`.
    pub fn new(request: &'a Request, (method, setting): (&str, usize)) -> Self {
        let key = [
            request.count as u64,
            request.tolerance.to_bits(),
            request.seed,
            request.solver as u64,
            setting as u64,
        ];
        let checkpoint = request
            .checkpoint
            .as_ref()
            .map(|checkpoint| checkpoint.keyed(&key).keyed(method.as_bytes()));
        Self {
            request,
            iterations: 0,
            best: (f64::INFINITY, 0),
            sum: f64::INFINITY,
            distance: 0.0,
            checkpoint,
            next_save: Instant::now(),
        }
    }

    /// Goes back to the last save, if there is one, and returns what the solver put in it.
    pub fn resume(&mut self, store: &Store) -> Result<Option<Loader>, Error> {
        let Some(mut saved) =
            self.checkpoint.as_ref().and_then(|checkpoint| checkpoint.load("solver"))
        else {
            return Ok(None);
        };
        let state = saved.get::<f64>(store)?;
        (self.iterations, self.best, self.distance, self.sum) =
            (state[0] as usize, (state[1], state[2] as usize), state[3], state[4]);
        Ok(Some(saved))
    }

    /// Saves the solver's `state`, as often as takes a fifth of the time.
    pub fn save(&mut self, state: impl FnOnce(&mut Saver) -> io::Result<()>) -> Result<(), Error> {
        let start = Instant::now();
        if let Some(checkpoint) = self.checkpoint.as_ref().filter(|_| start >= self.next_save) {
            checkpoint.save("solver", |out| {
                out.put(&[
                    self.iterations as f64,
                    self.best.0,
                    self.best.1 as f64,
                    self.distance,
                    self.sum,
                ])?;
                state(out)
            })?;
            self.next_save = start + 5 * start.elapsed();
        }
        Ok(())
    }

    /// Counts an iteration. Returns whether it converged, or an error if it is time to give up.
    pub fn done(&mut self, values: &[f64], residuals: &[f64]) -> Result<bool, Error> {
        heatwalk_store::Interrupt::check()?;
        self.iterations += 1;
        let (mut level, mut distance, mut sum, mut slack) = (0.0, 0.0, 0.0, 0.0_f64);
        for (&value, &residual) in values.iter().zip(residuals).take(self.request.count) {
            let target = self.request.target(value);
            (sum, slack) = (sum + value, slack.max(target));
            level += residual.max(target).ln();
            distance += (residual / target).max(1.0).ln();
        }
        self.distance = self.distance.max(distance);
        heatwalk_store::progress(1.0 - distance / self.distance.max(f64::MIN_POSITIVE));
        // While a lower eigenvector comes out of a cluster, the residuals rise.
        if sum < self.sum - slack {
            (self.best, self.sum) = ((level, self.iterations), sum);
        } else if level < self.best.0 - std::f64::consts::LN_2 {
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

#[test]
fn falling_values_are_progress_although_the_residuals_stay() {
    let solver = crate::Solver::Auto;
    let request = Request {
        count: 1,
        tolerance: 1e-4,
        solver,
        max_iterations: 999,
        seed: 0,
        checkpoint: None,
    };
    for (fall, stalls) in [(0.0, true), (1e-7, true), (1e-4, false)] {
        let mut monitor = Monitor::new(&request, ("", 0));
        let mut results = (0..100).map(|i| monitor.done(&[1.0 - fall * f64::from(i)], &[0.01]));
        assert_eq!(results.any(|result| result.is_err()), stalls);
    }
}
