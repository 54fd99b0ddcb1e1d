//! Diffusion distances: which rows, at which time, and by which method.
//!
//! `k` coordinates give `Dₜ` only once `λₖᵗ ≤ 0.01·λ₁ᵗ`. Earlier than that, it takes rows of `Pᵗ`.

use std::sync::Arc;

use heatwalk_store::{Array, Rows};
use serde::Serialize;

use super::nearest::{Neighbour, by_coordinates, deal_out};
use super::power::{Walker, check_steps};
use super::{check_count, column, exact, squared_distance};
use crate::choices::invalid;
use crate::model::column_weights;
use crate::table::read_all;
use crate::{Error, Lazy, Model, Time};

/// The coordinates are enough once the last has this share of the weight of the first.
const FADED: f64 = 0.01;

/// An automatic time leaves the first coordinate at least this weight, far from underflow.
const LEAST_WEIGHT: f64 = 1e-200;

/// Which distances are wanted.
#[derive(Clone, Copy)]
pub enum Query<'a> {
    /// Those between the two row numbers on each line of a table.
    Pairs(&'a dyn Rows),
    /// Those from this row to every row.
    From(usize),
    /// Those from each row to this many nearest other rows.
    Nearest(usize),
}

/// How distances are computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// From rows of `Pᵗ`, for a whole `t`.
    Exact,
    /// Between the model's coordinates, which gives a lower bound.
    Truncated,
}

/// Diffusion distances `Dₜ`, not squared.
#[non_exhaustive]
pub struct Distances<'a> {
    /// One for each pair or row or, for [`Query::Nearest`], one column a neighbour, nearest first.
    pub values: Lazy<'a>,
    /// For [`Query::Nearest`], the row that each of the values leads to.
    pub neighbors: Option<Lazy<'a>>,
    /// The time that was used.
    pub time: Time,
    /// The method that was used.
    pub method: Method,
}

impl Model {
    /// The diffusion distances that `query` asks for.
    ///
    /// The default `time` is the first whole `t` with `λₖᵗ ≤ 0.01·λ₁ᵗ`. The default `method` is
    /// truncated from that time on, under multiscale, and if the model has all `n − 1`
    /// coordinates. Otherwise it is exact, which is refused if it would cost too much.
    pub fn distances(
        &self,
        query: Query,
        time: Option<Time>,
        method: Option<Method>,
    ) -> Result<Distances<'_>, Error> {
        let (time, method) = self.choose(time, method)?;
        let (values, neighbors) = match query {
            Query::Pairs(pairs) => {
                let pairs = self.read_pairs(pairs)?;
                (self.between(pairs.len(), move |p| pairs[p], time, method)?, None)
            }
            Query::From(from) => {
                self.place(from)?;
                (self.between(self.n_rows(), move |row| [from, row], time, method)?, None)
            }
            Query::Nearest(count) => {
                check_count("nearest", count, self.n_rows() - 1)?;
                let [values, rows] = self.nearest(count, time, method)?;
                (values, Some(rows))
            }
        };
        Ok(Distances { values, neighbors, time, method })
    }

    fn choose(&self, time: Option<Time>, method: Option<Method>) -> Result<(Time, Method), Error> {
        let gaps = &self.report.gaps;
        let complete = gaps.len() + 1 == self.mass.len();
        let [first, last] = [gaps[0], gaps[gaps.len() - 1]];
        let log = |gap: f64| if gap < 1.0 { (-gap).ln_1p() } else { (gap - 1.0).ln() };
        let settled = Some((FADED.ln() / (log(last) - log(first))).ceil().max(1.0))
            .filter(|t| log(last) < log(first) && t.is_finite());
        let time = match (time, settled.filter(|t| t * log(first) >= LEAST_WEIGHT.ln())) {
            (Some(time), _) => time,
            (None, Some(t)) => Time::Steps(t),
            (None, None) if complete => Time::Steps(1.0),
            (None, None) => return Err(Error::NoAutoTime { first: 1.0 - first, last: 1.0 - last }),
        };
        time.check()?;

        let refusal = |value: &str, expected| Err(invalid("time", value, expected));
        let Time::Steps(t) = time else {
            return match method {
                Some(Method::Exact) => refusal("multiscale", "a whole number for exact distances"),
                _ => Ok((time, Method::Truncated)),
            };
        };
        // Past a negative λₖ, the coordinates that are left out fade more slowly than it does.
        let enough = complete || (last <= 1.0 && settled.is_some_and(|settled| t >= settled));
        let method = method.unwrap_or(if enough { Method::Truncated } else { Method::Exact });
        if method == Method::Exact && check_steps(t).is_err() {
            return refusal(&t.to_string(), "a whole number unless distances are truncated");
        }
        let is_placed = |&place: &u32| place as usize >= self.mass.len();
        if method == Method::Exact && t == 0.0 && self.place_of_row.iter().any(is_placed) {
            return refusal("0", "at least 1 for exact distances if rows were placed by extension");
        }
        Ok((time, method))
    }

    fn read_pairs(&self, pairs: &dyn Rows) -> Result<Array<[usize; 2]>, Error> {
        let (rows, (lines, columns)) = (self.n_rows(), pairs.shape());
        if columns != 2 {
            return Err(Error::PairsShape { columns });
        }
        let mut numbers = self.store.zeros(2 * lines)?;
        read_all(pairs, &mut numbers);
        let is_row = |x: f64| (0.0..rows as f64).contains(&x) && x.fract() == 0.0;
        if let Some(at) = numbers.iter().position(|&x| !is_row(x)) {
            return Err(Error::InvalidPair { line: at / 2, value: numbers[at], rows });
        }
        Ok(self.store.tabulate(lines, |p| [0, 1].map(|end| numbers[2 * p + end] as usize))?)
    }

    /// The coordinates in a unit at which their squares do not underflow, and that unit.
    fn scaled(&self, time: Time) -> (Lazy<'_>, f64) {
        let weights = column_weights(&self.report.gaps, time, 0.0);
        let unit = weights.iter().fold(f64::MIN_POSITIVE, |most, weight| most.max(weight.abs()));
        (self.weighted(time, move |_| 1.0 / unit), unit)
    }

    fn between<'a>(
        &'a self,
        count: usize,
        pair: impl Fn(usize) -> [usize; 2] + Send + Sync + 'a,
        time: Time,
        method: Method,
    ) -> Result<Lazy<'a>, Error> {
        if let (Method::Exact, Time::Steps(t)) = (method, time) {
            let places = |p| pair(p).map(|row| self.place_of_row[row] as usize);
            return Ok(column(exact::between(&Walker::new(self)?, count, places, t)?));
        }
        let ((coordinates, unit), k) = (self.scaled(time), self.report.gaps.len());
        Ok(Lazy::new((count, 1), move |p, out| {
            let mut ends = vec![0.0; 2 * k];
            ends.chunks_mut(k).zip(pair(p)).for_each(|(end, row)| coordinates.read(row, end));
            out[0] = unit * squared_distance(&ends[..k], &ends[k..]).sqrt();
        }))
    }

    /// The distances to each row's nearest others, and their numbers.
    fn nearest(&self, count: usize, time: Time, method: Method) -> Result<[Lazy<'_>; 2], Error> {
        let (lists, unit) = if let (Method::Exact, Time::Steps(t)) = (method, time) {
            let walker = Walker::new(self)?;
            let (places, m) = (walker.n_places(), count.min(walker.n_places() - 1));
            let lists = exact::nearest(&walker, m, t)?;
            let others = |place: usize| lists[place * m..][..m].iter().copied();
            (deal_out(&self.store, &self.place_of_row, places, count, others)?, 1.0)
        } else {
            let (coordinates, unit) = self.scaled(time);
            (by_coordinates(&self.store, &coordinates, count)?, unit)
        };
        let lists = Arc::new(lists);
        let table = |field: fn(&Neighbour) -> f64, unit: f64| {
            let lists = lists.clone();
            Lazy::new((self.n_rows(), count), move |row, out| {
                let list = &lists[row * (count + 1)..][..=count];
                let others = list.iter().filter(|other| other.index != row as u64);
                out.iter_mut().zip(others).for_each(|(out, other)| *out = unit * field(other));
            })
        };
        Ok([table(|other| other.distance, unit), table(|other| other.index as f64, 1.0)])
    }
}
