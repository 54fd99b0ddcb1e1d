//! The order within the last few points of a curve, in one pass over the rows for each end.
//!
//! The local kernel widens towards an end, so the last point looks further inwards than its
//! neighbour does, and the eigenvectors fold back there. But the last `⌈m/2⌉` points share their
//! `m`-th neighbour, so the distance to it gives their order.

use heatwalk_store::Array;
use rayon::prelude::*;

use super::RUN;
use crate::{Error, Model};

pub(super) struct Tips<'a> {
    model: &'a Model,
    /// Only under the local kernel. Without it a tip is one point.
    spacing: Option<Array<f64>>,
    size: usize,
}

impl<'a> Tips<'a> {
    pub fn of(model: &'a Model) -> Result<Self, Error> {
        let spacing = if model.report.neighbors.is_some() {
            model.source()?.spacing(&model.store)?
        } else {
            None
        };
        let size = spacing.as_ref().and(model.report.neighbors).map_or(1, |m| m.div_ceil(2));
        Ok(Self { model, spacing, size })
    }

    /// The first rows of the nodes of least `sign·time`, least first, where that is finite.
    fn tip(&self, times: &[f64], sign: f64) -> Vec<usize> {
        let runs = (0..times.len()).into_par_iter().step_by(RUN);
        runs.map(|first| self.tip_among(first..times.len().min(first + RUN), times, sign))
            .reduce(Vec::new, |early, late| {
                self.tip_among(early.into_iter().chain(late), times, sign)
            })
    }

    /// The same among some `rows`, of which the earlier wins a tie.
    fn tip_among(&self, rows: impl Iterator<Item = usize>, times: &[f64], sign: f64) -> Vec<usize> {
        let (mut tip, places) = (Vec::<usize>::new(), &*self.model.place_of_row);
        let is_node = |row: usize| (places[row] as usize) < self.model.mass.len();
        for row in rows.filter(|&row| times[row].is_finite() && is_node(row)) {
            let at = tip.partition_point(|&other| sign * times[other] <= sign * times[row]);
            if at < self.size && tip.iter().all(|&other| places[other] != places[row]) {
                tip.insert(at, row);
                tip.truncate(self.size);
            }
        }
        tip
    }

    fn outermost_first(&self, mut tip: Vec<usize>) -> Vec<usize> {
        if let Some(spacing) = &self.spacing {
            let of = |row: usize| spacing[self.model.place_of_row[row] as usize];
            tip.sort_by(|&a, &b| of(b).total_cmp(&of(a)));
        }
        tip
    }

    /// The row at the end where `times` are least if `sign` is 1, or greatest if it is −1.
    pub fn end(&self, times: &[f64], sign: f64) -> usize {
        self.outermost_first(self.tip(times, sign))[0]
    }

    /// Deals out the times at the far tip again, in the order of the spacing, and those at the
    /// near one if the root is its end.
    pub fn unfold(&self, times: &mut [f64]) {
        let [near, far] = [1.0, -1.0].map(|sign| self.tip(times, sign));
        if near.iter().any(|row| far.contains(row)) {
            return;
        }
        let (places, mut changes) = (&*self.model.place_of_row, Vec::new());
        for (tip, is_near) in [(near, true), (far, false)] {
            let sorted = self.outermost_first(tip.clone());
            if !is_near || sorted.first().is_some_and(|&end| times[end] == 0.0) {
                changes.extend(sorted.iter().zip(tip).map(|(&to, from)| (places[to], times[from])));
            }
        }
        changes.sort_unstable_by_key(|change| change.0);
        times.par_iter_mut().zip(places).with_min_len(RUN).for_each(|(time, place)| {
            if let Ok(at) = changes.binary_search_by_key(place, |change| change.0) {
                *time = changes[at].1;
            }
        });
    }
}
