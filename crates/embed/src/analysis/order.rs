//! Pseudotime: the distance from a root between multiscale coordinates, `λ/(1 − λ)·ψ`.
//!
//! A few passes over the rows.

use heatwalk_store::{Array, Rows};
use rayon::prelude::*;

use super::parts::NONE;
use super::tips::Tips;
use super::{column, squared_distance};
use crate::table::largest_finite;
use crate::{Error, Lazy, Model, Time};

/// A component is resolved if it holds this much of the eigenvectors. Less is the solver's error.
const RESOLVED: f64 = 1e-3;

/// An order of the rows.
#[non_exhaustive]
pub struct Order<'a> {
    /// One a row: 0 at the root, 1 at the farthest row of its component, and infinite outside it.
    pub pseudotime: Lazy<'a>,
    /// The row that it starts from.
    pub root: usize,
}

impl Model {
    /// The pseudotime from the row `root`.
    ///
    /// The default is an end of the largest component: the one farthest from the centre, or the
    /// one farthest from that, whichever has the first row. Under the local kernel the eigenvectors
    /// fold back over the last `⌈m/2⌉` points of a curve, so those swap times by their spacing.
    pub fn order(&self, root: Option<usize>) -> Result<Order<'_>, Error> {
        root.map(|root| self.place(root)).transpose()?;
        let (parts, k) = (self.components()?, self.report.gaps.len());
        let part = root.map_or(0, |root| parts.of_row[root]);
        let is_inside =
            |row: usize| parts.of_row[row] == part && (part != NONE || Some(row) == root);
        let is_solved =
            |row: usize| is_inside(row) && (self.place_of_row[row] as usize) < self.mass.len();

        // The components' indicators come first, and do not vary within one.
        let (skip, coordinates) =
            (k.min(parts.sizes.len() - 1), self.weighted(Time::Multiscale, |_| 1.0));
        let from = |origin: Option<usize>| -> Result<Array<f64>, Error> {
            let (mut start, mut distances) = (vec![0.0; k], self.store.zeros(self.n_rows())?);
            origin.inspect(|&row| coordinates.read(row, &mut start));
            let rows = distances.par_iter_mut().enumerate();
            rows.for_each_init(
                || vec![0.0; k],
                |point, (row, distance)| {
                    coordinates.read(row, point);
                    let square = squared_distance(&point[skip..], &start[skip..]);
                    *distance = if is_inside(row) { square.sqrt() } else { f64::INFINITY };
                },
            );
            Ok(distances)
        };
        let tips = Tips::of(self)?;
        let root = match root {
            Some(root) => root,
            None => {
                let from_extreme = from(Some(tips.end(&from(None)?, -1.0)))?;
                tips.end(&from_extreme, 1.0).min(tips.end(&from_extreme, -1.0))
            }
        };

        let solved = || (0..self.n_rows()).filter(|&row| is_solved(row));
        let probability = self.probability();
        let held = |row: usize| {
            probability(row) * self.values[row * k..][skip..k].iter().map(|x| x * x).sum::<f64>()
        };
        let mut places = solved().map(|row| self.place_of_row[row]);
        let has_extent = places.next().is_some_and(|first| places.any(|place| place != first));
        let mut sums = solved().scan(0.0, |sum, row| {
            *sum += held(row);
            Some(*sum)
        });
        if has_extent && !sums.any(|sum| sum > RESOLVED) {
            return Err(Error::UnresolvedComponent { root });
        }
        let mut times = from(Some(root))?;
        tips.unfold(&mut times);
        let longest = largest_finite(&times, f64::MIN_POSITIVE);
        times.par_iter_mut().for_each(|time| *time /= longest);
        Ok(Order { pseudotime: column(times), root })
    }
}
