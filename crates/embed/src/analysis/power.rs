//! `Pᵗ` times a strip of eight vectors, in `min(t, 9√t)` sparse products.
//!
//! `xᵗ = Σ_j c_j T_j(x)`, where `c_j` is the chance that `t` steps of ±1 end at `±j`. All but
//! `2·exp(−j²/2t)` of that lies within `j`, so the Chebyshev series can stop early.

use std::array::from_fn;
use std::mem::swap;

use heatwalk_store::{Array, Interrupt, Store};
use rayon::prelude::*;

use super::RUN;
use crate::chain::Chain;
use crate::choices::invalid;
use crate::model::NO_GAP;
use crate::{Error, Model};

/// The vectors in a strip.
pub(super) const LANES: usize = 8;

/// One place's value in each vector of a strip.
pub(super) type Strip = [f64; LANES];

/// `e` to the minus this is lost in rounding.
const FADED: f64 = 37.5;

/// The most work that is taken on. A unit is one entry of `P` times a strip: about a nanosecond.
const MOST_WORK: f64 = 3e11;

/// The work of starting a product.
const OVERHEAD: f64 = 2000.0;

/// A model's Markov chain, ready to be applied.
pub(super) struct Walker<'a> {
    pub store: &'a Store,
    pub chain: &'a Chain,
    pub mass: &'a [f64],
    /// `P_ii`.
    pub stay: Array<f64>,
    /// The steps after which nothing changes.
    mixed: f64,
    /// The work of one product.
    product: f64,
}

/// Checks that `time` is a number of steps, or infinite.
pub(super) fn check_steps(time: f64) -> Result<(), Error> {
    if time >= 0.0 && time.floor() == time {
        return Ok(());
    }
    let expected = "a whole number of steps from 0 up, wherever the walk itself is taken";
    Err(invalid("time", &time.to_string(), expected))
}

/// Refuses work that is hopeless.
pub(super) fn afford(needed: f64, time: f64, advice: &'static str) -> Result<(), Error> {
    let refusal = Error::TooCostly { time, needed, limit: MOST_WORK, advice };
    (needed <= MOST_WORK).then_some(()).ok_or(refusal)
}

/// The degree of the series for `xᵗ`, if that is cheaper than `t` products.
fn series_degree(steps: f64) -> Option<f64> {
    Some((2.0 * FADED * steps).sqrt().ceil()).filter(|degree| 1.5 * degree < steps)
}

impl<'a> Walker<'a> {
    pub fn new(model: &'a Model) -> Result<Self, Error> {
        let (store, chain, mass) = (&model.store, model.chain()?, &*model.mass);
        let edges = chain.laplacian.edges().view();
        let leaving = |i: usize| edges.lane(i).map(|entry| f64::from(entry.1)).sum::<f64>();
        let stay = store.tabulate(mass.len(), |i| (1.0 - leaving(i) / mass[i]).max(0.0))?;

        // By Gershgorin's theorem, no λ is below 2·min P_ii − 1.
        let least = |values: &[f64]| {
            values.par_iter().with_min_len(RUN).copied().reduce(|| f64::INFINITY, f64::min)
        };
        let gap = model.report.gaps.get(chain.laplacian.component_mass().len() - 1);
        let rate = gap.filter(|&&gap| gap > NO_GAP).map_or(0.0, |gap| gap.min(2.0 * least(&stay)));
        let mixed = ((FADED + (chain.laplacian.total_mass() / least(mass)).ln()) / rate).ceil();
        let product = (model.report.n_entries + 4 * mass.len()) as f64 + OVERHEAD;
        Ok(Self { store, chain, mass, stay, mixed, product })
    }

    pub fn n_places(&self) -> usize {
        self.mass.len() + self.chain.entrances.n_rows()
    }

    /// A strip of zeros over the places.
    pub fn strip(&self) -> Result<Array<Strip>, Error> {
        Ok(self.store.hot().zeros(self.n_places())?)
    }

    /// Whether `place` has no way into the chain.
    pub fn is_cut_off(&self, place: usize) -> bool {
        place >= self.mass.len() && self.first_step(place).next().is_none()
    }

    /// The nodes that one step from `place` reaches, with their probabilities.
    pub fn first_step(&self, place: usize) -> impl Iterator<Item = (usize, f64)> + '_ {
        let of_node = (place < self.mass.len()).then(|| {
            let edges = self.chain.laplacian.edges().view().lane(place);
            let moves = edges.map(move |(j, weight)| (j, f64::from(weight) / self.mass[place]));
            moves.chain([(place, self.stay[place])])
        });
        let of_placed = place.checked_sub(self.mass.len()).map(|placed| {
            let entrance = self.chain.entrances.view();
            let total: f64 = entrance.entries(placed).map(|entry| f64::from(entry.1)).sum();
            entrance.entries(placed).map(move |(j, p)| (j, f64::from(p) / total))
        });
        of_node.into_iter().flatten().chain(of_placed.into_iter().flatten()).filter(|to| to.1 > 0.0)
    }

    /// The work of [`Self::advance`].
    pub fn work(&self, steps: f64) -> f64 {
        let steps = if steps.is_finite() { steps.min(self.mixed) } else { 0.0 };
        (series_degree(steps).unwrap_or(steps) + 1.0) * self.product
    }

    /// Replaces `x` by `Pᵗx`. Only its values at the nodes are read. The last step is also taken
    /// from the other places, and gives 0 at those that are cut off.
    pub fn advance(&self, x: &mut Array<Strip>, steps: f64) -> Result<(), Error> {
        if steps == 0.0 {
            return Ok(());
        }
        let (nodes, mut spare) = (self.mass.len(), self.strip()?);
        let before_last = (steps - 1.0).min(self.mixed);
        if steps.is_infinite() {
            self.average(&mut x[..nodes])?;
        } else if let Some(degree) = series_degree(before_last) {
            *x = self.series(x, &mut spare, before_last, degree as u64)?;
        } else {
            for _ in 0..before_last as u64 {
                Interrupt::check()?;
                self.multiply(x, &mut spare, 1.0, 0.0);
                swap(x, &mut spare);
            }
        }
        self.multiply(x, &mut spare, 1.0, 0.0);
        let before = &**x;
        spare[nodes..].par_iter_mut().enumerate().for_each(|(placed, out)| {
            let add = |sum: Strip, (j, p): (usize, f64)| from_fn(|l| sum[l] + p * before[j][l]);
            *out = self.first_step(nodes + placed).fold([0.0; LANES], add);
        });
        swap(x, &mut spare);
        Ok(())
    }

    /// Sets `out` to `a·Px + b·out` at the nodes.
    fn multiply(&self, x: &[Strip], out: &mut [Strip], a: f64, b: f64) {
        let nodes = self.mass.len();
        self.chain.laplacian.apply(&x[..nodes], &mut out[..nodes], [-a, a, b]);
    }

    /// `Σ c_j T_j(P)x`, by `T_(j+1) = 2P·T_j − T_(j−1)`. Overwrites `x`, and `spare` starts at 0.
    fn series(
        &self,
        x: &mut Array<Strip>,
        spare: &mut Array<Strip>,
        steps: f64,
        degree: u64,
    ) -> Result<Array<Strip>, Error> {
        let (mut sum, mut chance, mut total) = (self.strip()?, 1.0, 0.0);
        for j in 0..=degree {
            Interrupt::check()?;
            if (j % 2) as f64 == steps % 2.0 {
                let c = if j == 0 { chance } else { 2.0 * chance };
                let pairs = sum[..self.mass.len()].par_iter_mut().zip(&**x).with_min_len(RUN);
                pairs.for_each(|(sum, x)| *sum = from_fn(|l| sum[l] + c * x[l]));
                total += c;
                chance *= (steps - j as f64) / (steps + j as f64 + 2.0);
            }
            self.multiply(x, spare, if j == 0 { 1.0 } else { 2.0 }, -1.0);
            swap(x, spare);
        }
        sum.as_flattened_mut().par_iter_mut().for_each(|sum| *sum /= total);
        Ok(sum)
    }

    /// Replaces `x` by its mean under `π` in each component.
    fn average(&self, x: &mut [Strip]) -> Result<(), Error> {
        let (labels, totals) =
            (self.chain.laplacian.labels(), self.chain.laplacian.component_mass());
        let mut means = self.store.zeros::<Strip>(totals.len())?;
        for ((x, mass), &part) in x.iter().zip(self.mass).zip(labels) {
            let (mean, share) = (&mut means[part as usize], mass / totals[part as usize]);
            *mean = from_fn(|l| mean[l] + share * x[l]);
        }
        x.par_iter_mut()
            .zip(labels)
            .with_min_len(RUN)
            .for_each(|(x, &part)| *x = means[part as usize]);
        Ok(())
    }
}
