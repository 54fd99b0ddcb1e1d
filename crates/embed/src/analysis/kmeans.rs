//! Weighted k-means: k-means++ seeds and Lloyd's rounds, at `points × centres × axes` a round.

use fastrand::Rng;
use rayon::prelude::*;

use super::sample::Sample;
use super::squared_distance;

/// The points in one task, and the tasks whose sums are held at once.
const RUN: usize = 4096;
const WAVE: usize = 32;

/// The most starts, and the most rounds of each.
const STARTS: usize = 16;
const ROUNDS: usize = 100;

/// Rounds stop when they gain less than this share of the spread.
const STALLED: f64 = 1e-5;

/// Starts and rounds are cut down to stay near this many multiplications.
const EFFORT: usize = 10_000_000_000;

pub(super) struct Centres {
    /// By rows.
    at: Vec<f64>,
    dim: usize,
    /// The weighted sum of squared distances to the nearest centre.
    pub spread: f64,
}

impl Centres {
    /// The best of several starts. There are fewer than `count` if the distinct points are.
    pub fn search(sample: &Sample, count: usize, seed: u64) -> Self {
        let starts = (EFFORT / (ROUNDS * count * sample.points.len())).clamp(1, STARTS);
        let mut rng = Rng::with_seed(seed);
        let seeds: Vec<_> = (0..starts).map(|_| rng.fork()).collect();
        let run = |mut rng| Self::seeded(sample, count, &mut rng).refined(sample);
        let all: Vec<_> = seeds.into_par_iter().map(run).collect();
        all.into_iter().min_by(|a, b| a.spread.total_cmp(&b.spread)).expect("there is a start")
    }

    /// Draws each centre in proportion to the squared distance from the earlier ones.
    fn seeded(sample: &Sample, count: usize, rng: &mut Rng) -> Self {
        let (mut at, mut odds) = (Vec::new(), sample.weights.to_vec());
        for drawn in 0..count {
            let mut left = rng.f64() * odds.iter().sum::<f64>();
            let passes = |&i: &usize| {
                left -= odds[i];
                left < 0.0
            };
            let Some(centre) = (0..sample.len()).find(passes).map(|i| sample.point(i)) else {
                break;
            };
            at.extend_from_slice(centre);
            for (i, odds) in odds.iter_mut().enumerate() {
                let new = sample.weights[i] * squared_distance(sample.point(i), centre);
                *odds = if drawn == 0 { new } else { new.min(*odds) };
            }
        }
        Self { at, dim: sample.dim, spread: f64::INFINITY }
    }

    /// Moves each centre to the mean of its points, until that gains little.
    pub fn refined(mut self, sample: &Sample) -> Self {
        let (dim, mut before) = (self.dim, f64::INFINITY);
        for _ in 0..(EFFORT / (self.len() * sample.points.len())).clamp(1, ROUNDS) {
            let mut sums = vec![0.0; self.len() * (dim + 2)];
            for first in (0..sample.len()).step_by(RUN * WAVE) {
                let runs =
                    (first..sample.len().min(first + RUN * WAVE)).into_par_iter().step_by(RUN);
                for part in runs.map(|first| self.tally(sample, first)).collect::<Vec<_>>() {
                    sums.iter_mut().zip(part).for_each(|(sum, part)| *sum += part);
                }
            }
            self.spread = sums.iter().skip(1).step_by(dim + 2).sum();
            let centres = self.at.chunks_mut(dim).zip(sums.chunks(dim + 2));
            for (centre, sums) in centres.filter(|centre| centre.1[0] > 0.0) {
                centre.iter_mut().zip(&sums[2..]).for_each(|(x, sum)| *x = sum / sums[0]);
            }
            if self.spread >= (1.0 - STALLED) * before {
                break;
            }
            before = self.spread;
        }
        self
    }

    /// For each centre, the weight, spread and weighted sum of its points in one run.
    fn tally(&self, sample: &Sample, first: usize) -> Vec<f64> {
        let mut sums = vec![0.0; self.len() * (self.dim + 2)];
        for i in first..sample.len().min(first + RUN) {
            let (point, weight) = (sample.point(i), sample.weights[i]);
            let (centre, square) = self.nearest(point);
            let sums = &mut sums[centre * (self.dim + 2)..];
            (sums[0], sums[1]) = (sums[0] + weight, sums[1] + weight * square);
            sums[2..].iter_mut().zip(point).for_each(|(sum, x)| *sum += weight * x);
        }
        sums
    }

    pub fn len(&self) -> usize {
        self.at.len() / self.dim
    }

    /// The nearest centre on the leading axes of `point`, and the squared distance.
    pub fn nearest(&self, point: &[f64]) -> (usize, f64) {
        let squares = self.at.chunks_exact(self.dim).map(|centre| squared_distance(centre, point));
        squares
            .enumerate()
            .fold((0, f64::INFINITY), |best, next| if next.1 < best.1 { next } else { best })
    }
}
