//! Coordinates at any time, and those that are not functions of earlier ones.
//!
//! After Dsilva, Talmon, Coifman and Kevrekidis: each eigenvector is predicted from those that were
//! kept, by local linear regression on a sample. What is left over shows a new direction.

use heatwalk_store::Rows;
use rayon::prelude::*;

use super::check_count;
use super::sample::Sample;
use crate::{Error, Lazy, Model, Time};

/// The nodes in the sample.
const SAMPLE: usize = 2000;

/// A column is kept if the error of its prediction is over this share of its norm.
const NEW: f64 = 0.5;

/// The neighbours in a regression, and how many more for each predictor.
const NEIGHBOURS: [usize; 2] = [24, 4];

/// Damps slopes along directions in which the neighbours hardly spread.
const RIDGE: f64 = 1e-4;

impl Model {
    /// The diffusion coordinates at another `time`.
    pub fn coordinates_at(&self, time: impl Into<Time>) -> Result<Lazy<'_>, Error> {
        let time = time.into();
        time.check()?;
        Ok(self.weighted(time, |_| 1.0))
    }

    /// Some `columns` of the coordinates at `time`, counted from 0, as [`Self::independent`] gives.
    pub fn columns_at(&self, columns: &[usize], time: impl Into<Time>) -> Result<Lazy<'_>, Error> {
        let (all, k, columns) =
            (self.coordinates_at(time)?, self.report.gaps.len(), columns.to_vec());
        check_count("the number of columns", columns.len(), k)?;
        columns
            .iter()
            .try_for_each(|j| check_count("a column's number plus 1", j.saturating_add(1), k))?;
        Ok(Lazy::new((self.n_rows(), columns.len()), move |row, out| {
            let mut whole = vec![0.0; k];
            all.read(row, &mut whole);
            out.iter_mut().zip(&columns).for_each(|(out, &j)| *out = whole[j]);
        }))
    }

    /// The first `count` columns, counted from 0, that are not functions of earlier such columns.
    /// On a long strip, the second column is a harmonic of the first and is skipped.
    pub fn independent(&self, count: usize) -> Result<Vec<usize>, Error> {
        let k = self.report.gaps.len();
        check_count("independent", count, k)?;
        let (sample, mut kept) = (self.all_nodes(k)?.thin(&self.store, SAMPLE, k, 0)?, vec![0]);
        while kept.len() < count {
            let is_new = |&column: &usize| unexplained(&sample, &kept, column) > NEW;
            let (what, found) = ("independent coordinates", kept.len());
            let next = (kept[found - 1] + 1..k).find(is_new);
            kept.push(next.ok_or(Error::TooFewCoordinates { wanted: count, what, k, found })?);
        }
        Ok(kept)
    }
}

/// The relative error of predicting `column` from the `kept` ones, each point from the others.
fn unexplained(sample: &Sample, kept: &[usize], column: usize) -> f64 {
    let points = (0..sample.len()).into_par_iter();
    let errors: Vec<_> = points.map(|i| error_at(sample, kept, column, i)).collect();
    let norm = |x: &dyn Fn(usize) -> f64| {
        (0..sample.len()).map(|i| sample.weights[i] * x(i).powi(2)).sum::<f64>().sqrt()
    };
    norm(&|i| errors[i]) / norm(&|i| sample.point(i)[column])
}

/// The error at point `i` of a linear fit to its neighbours, by Gram–Schmidt on the predictors.
fn error_at(sample: &Sample, kept: &[usize], column: usize, i: usize) -> f64 {
    let offset = |j: usize, axis: usize| sample.point(j)[axis] - sample.point(i)[axis];
    let square = |j: usize| kept.iter().map(|&axis| offset(j, axis).powi(2)).sum::<f64>();
    let mut near: Vec<_> = (0..sample.len()).filter(|&j| j != i).map(|j| (square(j), j)).collect();
    let count = (NEIGHBOURS[0] + NEIGHBOURS[1] * kept.len()).min(near.len().div_ceil(4));
    let reach = near.select_nth_unstable_by_key(count - 1, |&(r, j)| (r.to_bits(), j)).1.0;
    near.truncate(count);
    let reach = reach.max(1e-12);
    // The point itself comes last. Having no weight, it follows the fit and does not shape it.
    let weights: Vec<_> = near.iter().map(|(r, _)| (-2.0 * r / reach).exp()).collect();
    near.push((0.0, i));

    let along = |&axis: &usize| near.iter().map(|&(_, j)| offset(j, axis)).collect::<Vec<_>>();
    let mut vectors = vec![vec![1.0; count + 1]];
    vectors.extend(kept.iter().chain([&column]).map(along));
    let dot = |a: &[f64], b: &[f64]| (0..count).map(|j| weights[j] * a[j] * b[j]).sum::<f64>();
    for done in 0..=kept.len() {
        let (basis, later) = vectors[done..].split_first_mut().expect("the target is last");
        let square = dot(basis, basis) + if done > 0 { RIDGE * reach } else { 0.0 };
        for vector in later {
            let slope = dot(basis, vector) / square;
            vector.iter_mut().zip(&*basis).for_each(|(x, b)| *x -= slope * b);
        }
    }
    vectors[kept.len() + 1][count]
}
