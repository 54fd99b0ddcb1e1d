//! The mean and standard deviation of each feature, in any units and at any distance from 0.
//!
//! Two passes: one finds each feature's range, and the other sums in units of that range.

use heatwalk_store::{Rows, Store};

use super::features::Features;
use super::pass::{add, pass};
use crate::Error;

/// A range under this share of its values' size is put down to rounding.
pub(super) const ROUNDING: f64 = 16.0 * f64::EPSILON;

/// The largest magnitude whose differences and projections are sure not to overflow.
pub(super) const LARGEST: f64 = 1e300;

/// What is known of one feature.
#[derive(Clone, Copy)]
pub(super) struct Moments {
    /// The value of the range that is nearest to 0: sums from it keep their digits, and the
    /// zeros that a sparse row leaves out add nothing to them.
    pub origin: f64,
    /// The mean, less the origin.
    pub offset: f64,
    pub deviation: f64,
    range: f64,
}

impl Moments {
    pub fn of(store: &Store, rows: &dyn Rows, features: &Features) -> Result<Vec<Self>, Error> {
        let (n, width) = (rows.shape().0, features.width());
        let ends = ends(store, rows, features)?;
        if let Some(value) = ends.iter().flatten().copied().find(|x| x.abs() > LARGEST) {
            return Err(Error::TooLargeToCentre { value, limit: LARGEST });
        }
        let origins = ends.iter().map(|&[low, high]| 0f64.clamp(low, high)).collect();
        let scales = ends.iter().map(|[low, high]| reciprocal(high - low)).collect();
        let features = features.with(origins, scales);
        let part = |run| {
            let mut sums = vec![[0.0; 2]; width];
            features.for_each(rows, run, |_, terms| {
                terms.iter().for_each(|&(j, x)| sums[j] = [sums[j][0] + x, sums[j][1] + x * x]);
            })?;
            Ok(sums)
        };
        let sums = pass(store, rows, 40 * width, part, |total, part| {
            add(total.as_flattened_mut(), part.as_flattened());
        })?;
        let moments = |j: usize| {
            let ([mean, square], scale) = (sums[j].map(|sum| sum / n as f64), features.scales[j]);
            Self {
                origin: features.shifts[j],
                offset: mean / scale,
                deviation: (square - mean * mean).max(0.0).sqrt() / scale,
                range: ends[j][1] - ends[j][0],
            }
        };
        Ok((0..width).map(moments).collect())
    }

    pub fn mean(&self) -> f64 {
        self.origin + self.offset
    }
}

/// The factors that give each column a variance of 1, or 0 if it is constant. The two features
/// of a circle share theirs, so that it stays round and counts as one column.
pub(super) fn standard_scales(moments: &[Moments], features: &Features) -> Vec<f64> {
    let scale = |deviation: f64, range: f64, size: f64| {
        if range > ROUNDING * size { reciprocal(deviation) } else { 0.0 }
    };
    let mut scales: Vec<f64> =
        moments.iter().map(|m| scale(m.deviation, m.range, m.origin.abs())).collect();
    for (pair, radius) in features.circles() {
        let [a, b] = pair.map(|j| moments[j]);
        let common = scale(a.deviation.hypot(b.deviation), a.range.hypot(b.range), radius);
        pair.into_iter().for_each(|j| scales[j] = common);
    }
    scales
}

/// `1/x`, kept finite.
pub(super) fn reciprocal(x: f64) -> f64 {
    1.0 / x.max(f64::MIN_POSITIVE)
}

/// The least and the greatest value of each feature.
pub(super) fn ends(
    store: &Store,
    rows: &dyn Rows,
    features: &Features,
) -> Result<Vec<[f64; 2]>, Error> {
    type Seen = (f64, f64, usize);
    let join = |a: &mut Seen, b: Seen| *a = (a.0.min(b.0), a.1.max(b.1), a.2 + b.2);
    let part = |run| {
        let mut seen = vec![(f64::INFINITY, f64::NEG_INFINITY, 0); features.width()];
        features.for_each(rows, run, |_, terms| {
            terms.iter().for_each(|&(j, x)| join(&mut seen[j], (x, x, 1)));
        })?;
        Ok(seen)
    };
    let seen = pass(store, rows, 48 * features.width(), part, |total: &mut Vec<Seen>, part| {
        total.iter_mut().zip(part).for_each(|(total, part)| join(total, part));
    })?;
    let n = rows.shape().0;
    let with_zeros = |(low, high, count): Seen| {
        if count < n { [low.min(0.0), high.max(0.0)] } else { [low, high] }
    };
    Ok(seen.into_iter().map(with_zeros).collect())
}
