//! A [`Preparation`] as the numbers that a model file holds.
//!
//! This layout is a stored format. With `p` periodic columns, `w` features (the columns and `p`
//! more) and `k` axes, it is the following, one after another:
//!
//! | Present | Count | What |
//! |---|---|---|
//! | Always | `p` | The middle of each periodic column's range, in the recipe's order |
//! | Standardize or PCA | `w`, `w` | The features' shifts, then their scales |
//! | PCA | `w`, `k·w`, 1 | The features' means, the axes one by one, the share of variance kept |
//! | Cosine or correlation | 2 | The training points' average mean and length before the metric |

use super::features::Features;
use super::{Linear, Metric, Pca, Preparation, Recipe};
use crate::Error;
use crate::table::all_finite;

impl Preparation {
    pub fn to_numbers(&self) -> Vec<f64> {
        let mut numbers = self.middles.clone();
        if self.recipe.standardize || self.recipe.pca.is_some() {
            let features = self.features();
            numbers.extend(features.shifts.iter().chain(&features.scales));
        }
        if let Linear::Pca(pca) = &self.linear {
            numbers.extend(pca.mean());
            numbers.extend((0..pca.components()).flat_map(|axis| pca.axis(axis)));
            numbers.push(pca.variance_kept());
        }
        if self.recipe.metric != Metric::Euclidean {
            numbers.extend(self.typical);
        }
        numbers
    }

    /// The inverse of [`Self::to_numbers`]. None of the arguments is trusted, but that a row of
    /// `n_columns` fits in memory.
    pub fn from_numbers(recipe: &Recipe, n_columns: usize, numbers: &[f64]) -> Result<Self, Error> {
        let parsed = || {
            recipe.check(usize::MAX, n_columns).ok()?;
            (n_columns > 0 && all_finite(numbers)).then_some(())?;
            let mut rest = numbers;
            let mut take = |count: usize| rest.split_off(..count);
            let middles = take(recipe.periodic.len())?.to_vec();
            let width = n_columns.checked_add(middles.len())?;
            let scaled = recipe.standardize || recipe.pca.is_some();
            let scaling = if scaled { Some((take(width)?, take(width)?)) } else { None };
            let mut features = Features::new(n_columns, &recipe.periodic);
            if let Some((shifts, scales)) = scaling {
                features = features.with(shifts.to_vec(), scales.to_vec());
            }
            let linear = match recipe.pca {
                Some(k) => {
                    let (mean, axes) = (take(width)?.to_vec(), take(width.checked_mul(k)?)?);
                    let entry = |axis, j| axes[axis * width + j];
                    Linear::Pca(Pca::new(features, mean, k, entry, take(1)?[0]))
                }
                None => Linear::Features(features),
            };
            let typical = match recipe.metric {
                Metric::Euclidean => [0.0, 1.0],
                _ => take(2)?.try_into().ok()?,
            };
            rest.is_empty().then(|| Self { recipe: recipe.clone(), middles, linear, typical })
        };
        parsed().ok_or(Error::DamagedPreparation)
    }
}
