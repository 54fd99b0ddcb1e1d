//! [`Pca`]: principal components, of dense or sparse rows.
//!
//! Only features that lie far from 0 have their mean taken off, and those are not sparse. The
//! other means come off after the projection, so a sparse row costs its entries times the axes.

use faer::Mat;
use heatwalk_store::{Rows, Store, simd};

use super::axes::Axes;
use super::covariance::Covariance;
use super::features::{Features, combine};
use super::moments::{Moments, reciprocal};
use super::{Recipe, begin};
use crate::Error;

/// Axes that a row is projected on at once.
const PANEL: usize = 32;

/// A mean of more deviations than this is far from 0. Then under 1 value in 17 can be 0.
const FAR: f64 = 4.0;

/// The projection of centred rows on the orthonormal axes of their greatest variance. The entry
/// of largest magnitude of each axis (the first, on a near tie) is positive.
#[derive(Clone, Debug)]
pub(crate) struct Pca {
    pub(super) features: Features,
    mean: Vec<f64>,
    /// For each [`PANEL`] axes, their entries by feature.
    panels: Vec<[f64; PANEL]>,
    /// The projection of the features of the mean.
    centre: Vec<f64>,
    kept: f64,
}

impl Pca {
    /// The first `components` axes of `rows` as they are.
    pub fn fit(
        store: &Store,
        rows: &dyn Rows,
        components: usize,
        seed: u64,
    ) -> Result<Self, Error> {
        let recipe = Recipe { pca: Some(components), ..Recipe::default() };
        let (features, _room) = begin(store, rows, &recipe)?;
        let moments = Moments::of(store, rows, &features)?;
        Self::of_features(store, rows, &features, &moments, components, seed)
    }

    /// The axes of `features`, whose shifts do not matter. The `moments` are those before scaling.
    pub(super) fn of_features(
        store: &Store,
        rows: &dyn Rows,
        features: &Features,
        moments: &[Moments],
        components: usize,
        seed: u64,
    ) -> Result<Self, Error> {
        let shift = |m: &Moments| if m.mean().abs() > FAR * m.deviation { m.mean() } else { 0.0 };
        let features = features.with(moments.iter().map(shift).collect(), features.scales.clone());

        // In units of the largest deviation, squares neither overflow nor vanish.
        let deviations = || moments.iter().zip(&features.scales).map(|(m, s)| m.deviation * s);
        let unit = reciprocal(deviations().fold(0.0, f64::max));
        let total: f64 = deviations().map(|deviation| (deviation * unit).powi(2)).sum();
        let scales: Vec<f64> = features.scales.iter().map(|s| (s * unit).min(f64::MAX)).collect();
        let means = Mat::from_fn(moments.len(), 1, |j, _| {
            (moments[j].origin - features.shifts[j] + moments[j].offset) * scales[j]
        });
        let scaled = features.with(features.shifts.clone(), scales);
        let Axes { variances, vectors } =
            Axes::of(&Covariance { store, rows, features: scaled, means }, components, seed)?;

        let sign = |axis: faer::ColRef<'_, f64>| {
            let least = (1.0 - 1e-6) * axis.norm_max();
            axis.iter().find(|x| x.abs() >= least).map_or(1.0, |x| x.signum())
        };
        let signs: Vec<f64> = vectors.col_iter().map(sign).collect();
        let share = variances.iter().sum::<f64>() / total;
        let kept = if total > 0.0 { share.clamp(0.0, 1.0) } else { 1.0 };
        let mean = moments.iter().map(Moments::mean).collect();
        Ok(Self::new(features, mean, components, |axis, j| signs[axis] * vectors[(j, axis)], kept))
    }

    /// From its parts, where `entry(axis, feature)` gives the axes.
    pub(super) fn new(
        features: Features,
        mean: Vec<f64>,
        components: usize,
        entry: impl Fn(usize, usize) -> f64,
        kept: f64,
    ) -> Self {
        let width = features.width();
        let mut panels = vec![[0.0; PANEL]; width * components.div_ceil(PANEL)];
        for (axis, j) in (0..components).flat_map(|axis| (0..width).map(move |j| (axis, j))) {
            panels[axis / PANEL * width + j][axis % PANEL] = entry(axis, j);
        }
        let at_mean = |j: usize| (mean[j] - features.shifts[j]) * features.scales[j];
        let score = |axis| (0..width).map(|j| at_mean(j) * entry(axis, j)).sum();
        let centre = (0..components).map(score).collect();
        Self { features, mean, panels, centre, kept }
    }

    /// The number of axes.
    pub fn components(&self) -> usize {
        self.centre.len()
    }

    /// The mean of the training rows.
    pub fn mean(&self) -> &[f64] {
        &self.mean
    }

    /// The entries of one axis.
    pub fn axis(&self, axis: usize) -> impl Iterator<Item = f64> {
        let width = self.mean.len();
        self.panels[axis / PANEL * width..][..width].iter().map(move |row| row[axis % PANEL])
    }

    /// The share of the variance that lies along the axes.
    pub fn variance_kept(&self) -> f64 {
        self.kept
    }

    /// Fills `out` with the scores of consecutive rows from row `first` on.
    pub fn project(&self, rows: &dyn Rows, first: usize, out: &mut [f64]) -> Result<(), Error> {
        let k = self.components();
        self.features.for_each(rows, first..first + out.len() / k, |row, terms| {
            let scores = &mut out[(row - first) * k..][..k];
            for (scores, panel) in scores.chunks_mut(PANEL).zip(self.panels.chunks(self.mean.len()))
            {
                let mut sums = [0.0; PANEL];
                simd(
                    #[inline(always)]
                    || combine(&mut sums, terms, panel),
                );
                scores.copy_from_slice(&sums[..scores.len()]);
            }
            scores.iter_mut().zip(&self.centre).for_each(|(score, centre)| *score -= centre);
        })
    }

    /// The features, on the plane of the axes, that have these `scores`.
    pub(super) fn lift(&self, scores: &[f64]) -> Vec<f64> {
        let Features { shifts, scales, .. } = &self.features;
        let width = self.mean.len();
        let mut lifted: Vec<f64> =
            (0..width).map(|j| (self.mean[j] - shifts[j]) * scales[j]).collect();
        for (scores, panel) in scores.chunks(PANEL).zip(self.panels.chunks(width)) {
            for (x, entries) in lifted.iter_mut().zip(panel) {
                *x += scores.iter().zip(entries).map(|(score, entry)| score * entry).sum::<f64>();
            }
        }
        lifted
    }
}
