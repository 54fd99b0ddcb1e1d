//! [`Members`]: which rows make up each point, and what it weighs.

use heatwalk_store::{Array, Rows, Store};
use rayon::prelude::*;

use crate::Error;
use crate::report::RowSets;
use crate::table::read_all;

/// The least positive weight, relative to the largest. Its square must fit an `f32`.
const LEAST_WEIGHT: f64 = 1e-15;

/// The points of positive weight come first, and then the weightless ones.
pub(crate) struct Members {
    /// The weight of each point that has one.
    pub weights: Array<f64>,
    /// The first row of each point.
    pub first_row: Array<u32>,
    pub point_of_row: Array<u32>,
    /// Each row's share of its point's weight.
    pub shares: Array<f64>,
}

/// Rows that have been merged into points, which are still in the rows' order.
pub(crate) struct Merged {
    /// The first row of each point of positive weight. Permute this to order the points.
    pub weighted: Array<u32>,
    pub weightless: Array<u32>,
    firsts: Array<u32>,
    weight_of_first: Array<f64>,
    shares: Array<f64>,
}

impl Merged {
    /// Each row joins its `firsts`. Their weights add up if `copies_count`; otherwise the point
    /// has the mean of those that are positive.
    pub fn new(
        store: &Store,
        firsts: Array<u32>,
        mut shares: Array<f64>,
        copies_count: bool,
    ) -> Result<Self, Error> {
        let n = firsts.len();
        // The sum and the number of the positive weights of each first row's copies.
        let mut totals = store.tabulate(n, |row| [shares[row], f64::from(shares[row] > 0.0)])?;
        let copies = store.indices(n, |row| firsts[row] as usize != row)?;
        for block in totals.blocks(1) {
            let (totals, within) = (&mut *totals, |first: u32| block.contains(&(first as usize)));
            let copies = copies.iter().map(|&row| (firsts[row as usize], shares[row as usize]));
            for (first, weight) in copies.filter(|copy| within(copy.0)) {
                let [sum, count] = &mut totals[first as usize];
                (*sum, *count) = (*sum + weight, *count + f64::from(weight > 0.0));
            }
            let rows =
                shares.par_iter_mut().zip(&*firsts).filter(|row| within(*row.1) && *row.0 > 0.0);
            rows.for_each(|(share, &first)| *share /= totals[first as usize][0]);
        }
        let weight = |[sum, count]: [f64; 2]| if copies_count { sum } else { sum / count.max(1.0) };
        let weight_of_first = store.tabulate(n, |row| weight(totals[row]))?;
        drop((totals, copies));

        let points = |weighted: bool| {
            let (firsts, weights) = (&*firsts, &*weight_of_first);
            store.indices(n, |row| firsts[row] as usize == row && (weights[row] > 0.0) == weighted)
        };
        let (weighted, weightless) = (points(true)?, points(false)?);
        match (weighted.len(), weightless.len()) {
            (1, 0) => Err(Error::IdenticalPoints { rows: n }),
            (0 | 1, _) => Err(Error::TooFewWeighted),
            _ => Ok(Self { weighted, weightless, firsts, weight_of_first, shares }),
        }
    }

    /// Numbers the points in the order that `weighted` now has.
    pub fn number(self, store: &Store) -> Result<Members, Error> {
        let Self { weighted: mut first_row, weightless, firsts, weight_of_first, shares } = self;
        let weights = store.gather(&weight_of_first, 1, &first_row)?;
        first_row.extend_from_slice(&weightless)?;
        let point_of_row = store.gather(&store.invert(&first_row, firsts.len())?, 1, &firsts)?;
        Ok(Members { weights, first_row, point_of_row, shares })
    }
}

impl Members {
    /// The rows of the sets of weighted points that `set_of` names.
    pub fn rows_by_set(
        &self,
        store: &Store,
        set_of: impl Fn(usize) -> Option<u32> + Sync,
    ) -> Result<RowSets, Error> {
        let of_point =
            store.tabulate(self.weights.len(), |i| set_of(i).map_or(0, |set| set + 1))?;
        let of_row = store.gather(&of_point, 1, &self.point_of_row)?;
        let members =
            (0..).zip(&*of_row).filter(|member| *member.1 > 0).map(|(row, &set)| [set, row]);
        let mut members = store.collect(members)?;
        members.par_sort_unstable();
        Ok(RowSets::new(
            members.chunk_by(|a, b| a[0] == b[0]).map(|set| set.iter().map(|member| member[1])),
        ))
    }
}

/// The weights of `n` rows, checked and divided by the largest.
pub(crate) fn read_weights(
    store: &Store,
    given: Option<&dyn Rows>,
    n: usize,
) -> Result<Array<f64>, Error> {
    let Some(given) = given else { return Ok(store.tabulate(n, |_| 1.0)?) };
    let (rows, columns) = given.shape();
    if (rows, columns) != (n, 1) {
        return Err(Error::WeightsShape { rows, columns, points: n });
    }
    let mut weights = store.zeros(n)?;
    read_all(given, &mut weights);
    if let Some(row) = weights.iter().position(|w| !(w.is_finite() && *w >= 0.0)) {
        return Err(Error::InvalidWeight { row, value: weights[row] });
    }
    let largest = weights.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    if let Some(row) = weights.iter().position(|&w| w > 0.0 && w / largest < LEAST_WEIGHT) {
        return Err(Error::TinyWeight { row, value: weights[row], least: LEAST_WEIGHT });
    }
    weights.iter_mut().for_each(|w| *w /= largest);
    Ok(weights)
}

/// Sets all but `count` of the positive `weights` to zero. Every choice is equally likely.
pub(crate) fn keep_sample(weights: &mut [f64], mut count: usize, seed: u64) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let left = (1..=weights.iter().filter(|&&weight| weight > 0.0).count() as u64).rev();
    for (weight, left) in weights.iter_mut().filter(|weight| **weight > 0.0).zip(left) {
        if rng.u64(..left) < count as u64 {
            count -= 1;
        } else {
            *weight = 0.0;
        }
    }
}
