//! Gauss–Newton descent: each step goes to the minimum of the objective with `Ψ` made linear and
//! the nearest training point held. That takes both kinks exactly, and lies in the span of `k`
//! gradients whatever the dimension. A row costs 10 to 40 extensions.

use bytemuck::{Pod, Zeroable};
use faer::{Col, Scale};
use heatwalk_store::Array;
use rayon::prelude::*;

use super::mapping::{Image, Mapping};
use super::objective::Objective;
use super::{approach, distance, linear};
use crate::Error;
use crate::analysis::squared_distance;

/// A row starts from its best training points, and from between the first two: a narrow kernel
/// makes `Ψ` a staircase, flat at each training point.
const STARTS: usize = 4;

/// After this many rounds only the best start of a row goes on, and after that many it stops.
const HEATS: usize = 3;
const ROUNDS: usize = 30;

/// A search ends after this many trials in a row that were no better, or when a step promises to
/// gain less than that share of the value.
const FAILURES: u64 = 6;
const TOLERANCE: f64 = 1e-4;

/// One search. Its three points are kept apart: the best, the step from there, and the next trial.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Search {
    value: f64,
    failures: u64,
}

/// The pre-image of each of `targets`.
pub(super) fn minimise(objective: &Objective, targets: &[f64]) -> Result<Array<f64>, Error> {
    let Mapping { store, k, dim, .. } = *objective.mapping;
    let (n, mut points) = (targets.len() / k, starts(objective, targets)?);
    let mut searches = store.tabulate(n * STARTS, |_| Search { value: f64::MAX, failures: 0 })?;
    let winner = |searches: &[Search], row: usize| {
        let own = row * STARTS..(row + 1) * STARTS;
        own.min_by(|&a, &b| searches[a].value.total_cmp(&searches[b].value)).unwrap_or(0)
    };
    for round in 0..ROUNDS {
        let goes_on = |&s: &usize| {
            searches[s].failures < FAILURES && (round < HEATS || s == winner(&searches, s / STARTS))
        };
        let active = store.collect((0..n * STARTS).filter(goes_on))?;
        if active.is_empty() {
            break;
        }
        let trial = |at: usize| points[(3 * active[at / dim] + 2) * dim + at % dim];
        let trials = store.tabulate(active.len() * dim, trial)?;
        let found = objective.mapping.tabulate(&trials, 2 + dim, |i, image, out| {
            let target = &targets[active[i] / STARTS * k..][..k];
            out[0] = objective.value(image, target);
            out[1] = step(objective, image, target, &mut out[2..]);
        })?;
        let all = searches.par_iter_mut().zip(points.par_chunks_mut(3 * dim)).enumerate();
        all.with_min_len(64).for_each(|(s, (search, points))| {
            if let Ok(i) = active.binary_search(&s) {
                search.advance(points, &found[i * (2 + dim)..][..2 + dim]);
            }
        });
    }
    let winners = store.tabulate(n, |row| 3 * winner(&searches, row) as u32)?;
    Ok(store.gather(&points, dim, &winners)?)
}

/// The three points of each search, all at its start.
fn starts(objective: &Objective, targets: &[f64]) -> Result<Array<f64>, Error> {
    let Mapping { store, k, dim, .. } = *objective.mapping;
    let best = objective.best(targets, STARTS - 1)?;
    let mut points = store.zeros(targets.len() / k * STARTS * 3 * dim)?;
    let rows = points.par_chunks_mut(STARTS * 3 * dim).zip(best.par_chunks(STARTS - 1));
    rows.zip(targets.par_chunks(k)).for_each(|((points, best), target)| {
        let (mut starts, mut images) = (vec![vec![0.0; dim]; STARTS], vec![vec![0.0; k]; STARTS]);
        (0..STARTS - 1).for_each(|s| objective.read(best[s], &mut starts[s], &mut images[s]));
        // The foot of the target on the line between the first two, by the law of cosines.
        let [a, b, apart] = [(target, 0), (target, 1), (&images[0][..], 1)]
            .map(|(from, s)| squared_distance(from, &images[s]));
        let share = if apart > 0.0 { (0.5 + 0.5 * (a - b) / apart).clamp(0.0, 0.5) } else { 0.0 };
        let mut between = starts[0].clone();
        approach(&mut between, &starts[1], share);
        starts[STARTS - 1] = between;
        for (at, point) in points.chunks_exact_mut(dim).enumerate() {
            point.copy_from_slice(&starts[at / 3]);
        }
    });
    Ok(points)
}

/// Sets `next` to the step from `image`, and returns the value that it promises.
fn step(objective: &Objective, image: &Image, target: &[f64], next: &mut [f64]) -> f64 {
    let (mapping, point) = (objective.mapping, image.point);
    let (mut gradients, reach) = mapping.gradients(image);
    gradients *= Scale(objective.scale);
    mapping.index.read(image.row.nearest, next);
    let offset = Col::from_fn(mapping.dim, |axis| point[axis] - next[axis]);
    let residual: Col<f64> = objective.residual(image, target).collect();
    let at_nearest = residual - gradients.transpose() * offset;
    let (offset, promise) = linear::minimise(&gradients, &at_nearest, objective.gamma);
    next.iter_mut().zip(offset.iter()).for_each(|(x, offset)| *x += offset);
    let length = distance(next, point);
    if !length.is_finite() {
        next.copy_from_slice(point);
    } else if length > reach {
        approach(next, point, 1.0 - reach / length);
    }
    promise
}

impl Search {
    /// Takes in what was `found` at the trial: its value, the promise, and the step from it.
    fn advance(&mut self, points: &mut [f64], found: &[f64]) {
        let ([value, promise], next) = ([found[0], found[1]], &found[2..]);
        let (best, rest) = points.split_at_mut(next.len());
        let (from_best, trial) = rest.split_at_mut(next.len());
        self.failures += 1;
        if value < self.value {
            best.copy_from_slice(trial);
            from_best.copy_from_slice(next);
            let is_done = promise >= (1.0 - TOLERANCE) * value;
            *self = Self { value, failures: if is_done { FAILURES } else { 0 } };
        }
        // A step along a curved valley climbs its wall, and the next one comes down again. So a
        // failed step is followed once, before it is shortened.
        if self.failures == 0 || self.failures % 2 == 1 {
            trial.copy_from_slice(next);
        } else {
            trial.copy_from_slice(best);
            approach(trial, from_best, 0.4f64.powi(self.failures as i32 / 2));
        }
    }
}
