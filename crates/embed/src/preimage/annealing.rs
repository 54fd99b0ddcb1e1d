//! Simulated annealing from the best training point, in the span of its neighbours.
//!
//! A row costs [`STEPS`] extensions. Its random numbers come from the seed and its own coordinates.

use fastrand::Rng;
use heatwalk_store::Array;
use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::mapping::Mapping;
use super::objective::{Objective, nearest};
use super::{distance, dot};
use crate::Error;

const STEPS: usize = 1500;

/// The first and the last temperature, as shares of the value at the start.
const HOT: f64 = 0.1;
const COLD: f64 = 1e-4;

/// The neighbours whose span is searched.
const NEIGHBOURS: usize = 8;

/// The factors on the length of a move after one is taken and after one is refused. They keep
/// about a quarter taken.
const GROW: f64 = 1.15;
const SHRINK: f64 = 0.955;

/// One row's walk. Its points are kept apart: the best, the current one, and its directions.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Walk {
    seed: u64,
    first: f64,
    least: f64,
    value: f64,
    length: f64,
    longest: f64,
}

/// The pre-image of each of `targets`.
pub(super) fn minimise(
    objective: &Objective,
    targets: &[f64],
    seed: u64,
) -> Result<Array<f64>, Error> {
    let Mapping { store, index, k, dim, .. } = *objective.mapping;
    let (n, width) = (targets.len() / k, (2 + NEIGHBOURS.min(dim)) * dim);
    let (mut trials, mut walks) = (store.zeros(n * dim)?, store.zeros::<Walk>(n)?);
    let rows = trials.par_chunks_mut(dim).zip(&mut *walks).zip(targets.par_chunks(k));
    rows.zip(&*objective.best(targets, 1)?).for_each(|(((start, walk), target), &best)| {
        let mut image = vec![0.0; k];
        objective.read(best, start, &mut image);
        let value = distance(&image, target);
        let seed = xxh3_64_with_seed(bytemuck::cast_slice(target), seed);
        *walk = Walk { seed, first: value, least: value, value, length: 0.0, longest: 0.0 };
    });
    let neighbours = nearest(store, index, &trials, NEIGHBOURS + 1)?;
    let mut points = store.zeros(n * width)?;
    let rows = points.par_chunks_mut(width).zip(&mut *walks).zip(trials.par_chunks(dim));
    rows.zip(neighbours.par_chunks(NEIGHBOURS + 1)).for_each(|(((points, walk), start), near)| {
        let (own, directions) = points.split_at_mut(2 * dim);
        own.chunks_exact_mut(dim).for_each(|point| point.copy_from_slice(start));
        walk.longest = span(objective.mapping, start, near, directions);
        walk.length = 0.1 * walk.longest;
    });

    for step in 0..STEPS {
        let rows = trials.par_chunks_mut(dim).zip(&mut *walks).zip(points.par_chunks(width));
        rows.for_each(|((trial, walk), points)| walk.propose(&points[dim..], trial));
        let values = objective.mapping.tabulate(&trials, 1, |row, image, out| {
            out[0] = objective.value(image, &targets[row * k..][..k]);
        })?;
        let heat = HOT * (COLD / HOT).powf(step as f64 / STEPS as f64);
        let rows = points.par_chunks_mut(width).zip(&mut *walks).zip(trials.par_chunks(dim));
        rows.zip(&*values).with_min_len(256).for_each(|(((points, walk), trial), &value)| {
            walk.judge(&mut points[..2 * dim], trial, value, heat);
        });
    }
    Ok(store.tabulate(n * dim, |at| points[at / dim * width + at % dim])?)
}

/// Fills the first of the zeroed `directions` with an orthonormal basis of the ways from `start` to
/// the points `near` it, and returns the longest way.
fn span(mapping: &Mapping, start: &[f64], near: &[u32], directions: &mut [f64]) -> f64 {
    let (dim, mut found, mut longest) = (start.len(), 0, 0f64);
    let mut way = vec![0.0; dim];
    for &j in near {
        mapping.index.read(j as usize, &mut way);
        let length = distance(&way, start);
        longest = longest.max(length);
        way.iter_mut().zip(start).for_each(|(x, start)| *x -= start);
        for direction in directions.chunks_exact(dim).take(found) {
            let along = dot(&way, direction);
            way.iter_mut().zip(direction).for_each(|(x, unit)| *x -= along * unit);
        }
        let left = dot(&way, &way).sqrt();
        if let Some(out) = directions.chunks_exact_mut(dim).nth(found)
            && left > 1e-6 * length
        {
            out.iter_mut().zip(&way).for_each(|(out, x)| *out = x / left);
            found += 1;
        }
    }
    longest
}

impl Walk {
    /// A uniform number from 0 to 1.
    fn draw(&mut self) -> f64 {
        let mut rng = Rng::with_seed(self.seed);
        let number = rng.f64();
        self.seed = rng.get_seed();
        number
    }

    /// Sets `trial` to a random move from the first of `points`, along the others.
    fn propose(&mut self, points: &[f64], trial: &mut [f64]) {
        let (current, directions) = points.split_at(trial.len());
        trial.copy_from_slice(current);
        for direction in directions.chunks_exact(current.len()) {
            let along = self.length * (2.0 * self.draw() - 1.0);
            trial.iter_mut().zip(direction).for_each(|(x, unit)| *x += along * unit);
        }
    }

    /// Takes or refuses a `trial` by Metropolis's rule. `points` are the best and the current one.
    fn judge(&mut self, points: &mut [f64], trial: &[f64], value: f64, heat: f64) {
        let (best, current) = points.split_at_mut(trial.len());
        let is_taken = value - self.value < -heat * self.first * self.draw().ln();
        self.length = self.longest.min(self.length * if is_taken { GROW } else { SHRINK });
        if is_taken {
            self.value = value;
            current.copy_from_slice(trial);
        }
        if value < self.least {
            self.least = value;
            best.copy_from_slice(trial);
        }
    }
}
