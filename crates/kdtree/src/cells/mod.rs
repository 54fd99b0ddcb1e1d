//! [`Cells`]: search in high dimensions, by blocked distance products over k-means clusters.
//!
//! Every point lies in the cell of its nearest centre, so the plane halfway between two centres
//! bounds the distance from a query in one cell to any point of the other. A search enters a cell
//! if that plane is within `caution` times its radius: at 1 it is exact, and in many dimensions a
//! far smaller factor misses little. Rounded products, with a bound on their error, only filter:
//! each distance that is returned is a sum of squared differences in `f64`.

mod enter;
mod filter;
mod integers;
mod kmeans;
mod lengths;
mod panels;
mod recall;
mod scan;
mod searches;
mod sinks;

use std::io;
use std::ops::Range;
use std::sync::OnceLock;

use heatwalk_store::{Array, Error, Loader, Saver, Store, prefetch};
use rayon::prelude::*;

pub(crate) use lengths::distance;
use lengths::sum_of_squares;
use panels::Panels;
pub(crate) use scan::Scanner;
pub(crate) use sinks::Reaches;

use crate::tree::arrange;

/// Points in the order of their cells.
pub(crate) struct Cells {
    dim: usize,
    /// The power of two that brings the largest coordinate near 2⁴⁰, where `f32` holds its square.
    unit: f64,
    /// The points by rows, times `unit`, if that loses nothing. A hidden point is NaN.
    narrow: Array<f32>,
    /// The points by rows otherwise.
    wide: Array<f64>,
    centres: Array<f64>,
    /// The first point of each cell, and then the number of points.
    starts: Array<u32>,
    pub caution: f64,
    panels: OnceLock<Panels>,
}

impl Cells {
    /// Indexes the row-major `points`, and permutes `ids` into their order.
    pub fn new(
        store: &Store,
        points: Array<f64>,
        ids: &mut [u32],
        seed: u64,
    ) -> Result<Self, Error> {
        let centres = kmeans::centres(store, &points, points.len() / ids.len(), seed)?;
        Self::around(store, centres, points, ids)
    }

    /// Other `points`, in the cells of this index.
    pub fn arrange(
        &self,
        store: &Store,
        points: Array<f64>,
        ids: &mut [u32],
    ) -> Result<Self, Error> {
        Self::around(store, store.copy(&self.centres)?, points, ids)
    }

    /// The `points`, in the cells of these `centres`.
    pub fn around(
        store: &Store,
        centres: Array<f64>,
        points: Array<f64>,
        ids: &mut [u32],
    ) -> Result<Self, Error> {
        let dim = points.len() / ids.len();
        let homes = kmeans::assign(store, &centres, &points, dim)?;
        let (mut order, starts) = kmeans::sort(store, &homes, centres.len() / dim)?;
        let unit = unit_for(&points);
        let fits = |run: &[f64]| run.iter().fold(true, |all, x| all & fits_narrow(*x, unit));
        let (mut narrow, mut wide) = (store.zeros(0)?, store.zeros(0)?);
        if points.par_chunks(1 << 14).all(fits) {
            narrow = store.gather_as(&points, dim, &order, |x| (x * unit) as f32)?;
            arrange_within(&mut narrow, &mut order, &starts);
        } else {
            wide = store.gather(&points, dim, &order)?;
            arrange_within(&mut wide, &mut order, &starts);
        }
        ids.copy_from_slice(&store.gather(&store.copy(ids)?, 1, &order)?);
        Ok(Self { dim, unit, narrow, wide, centres, starts, caution: 1.0, panels: OnceLock::new() })
    }

    pub fn n_points(&self) -> usize {
        (self.narrow.len() + self.wide.len()) / self.dim
    }

    pub fn dim(&self) -> usize {
        self.dim
    }

    /// Sets `out` to the coordinates of the points from `first` on.
    #[inline(always)]
    pub fn read(&self, first: usize, out: &mut [f64]) {
        if self.narrow.is_empty() {
            return out.copy_from_slice(&self.wide[first * self.dim..][..out.len()]);
        }
        let (narrow, scale) = (&self.narrow[first * self.dim..], self.unit.recip());
        out.iter_mut().zip(narrow).for_each(|(out, &x)| *out = f64::from(x) * scale);
    }

    /// Overwrites point `i` with NaN, or with the coordinates that it had at first.
    pub fn set(&mut self, i: usize, point: &[f64]) {
        self.panels.take();
        if self.narrow.is_empty() {
            return self.wide[i * self.dim..][..self.dim].copy_from_slice(point);
        }
        let narrow = self.narrow[i * self.dim..].iter_mut();
        narrow.zip(point).for_each(|(out, x)| *out = (x * self.unit) as f32);
    }

    /// The squared distance from `query` to point `j`.
    #[inline(always)]
    fn distance_to(&self, query: &[f64], j: usize) -> f64 {
        let (span, scale) = (j * self.dim..(j + 1) * self.dim, self.unit.recip());
        if self.narrow.is_empty() {
            distance(query, &self.wide[span])
        } else {
            sum_of_squares(query, &self.narrow[span], |a, b| f64::from(b).mul_add(-scale, a))
        }
    }

    /// Starts to load the beginning of point `j`. The processor fetches the rest of a long one.
    #[inline(always)]
    fn prefetch(&self, j: usize) {
        let bytes: &[u8] = match self.narrow.is_empty() {
            true => bytemuck::cast_slice(&self.wide[j * self.dim..][..self.dim]),
            false => bytemuck::cast_slice(&self.narrow[j * self.dim..][..self.dim]),
        };
        bytes.chunks(64).take(4).for_each(|line| prefetch(line.as_ptr()));
    }

    /// A squared length, in the units of the filter.
    fn to_filter(&self, squared: f64) -> f32 {
        (squared * self.unit * self.unit) as f32
    }

    /// The filter's error is under this times the squared lengths of the two offsets.
    fn error(&self) -> f32 {
        filter::error(self.dim)
    }

    fn n_cells(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline(always)]
    fn members(&self, cell: usize) -> Range<usize> {
        self.starts[cell] as usize..self.starts[cell + 1] as usize
    }

    #[inline(always)]
    fn centre(&self, cell: usize) -> &[f64] {
        &self.centres[cell * self.dim..][..self.dim]
    }

    fn home(&self, i: usize) -> usize {
        self.starts.partition_point(|&start| start as usize <= i) - 1
    }

    /// Makes the panels that a search needs, unless they are there.
    pub fn prepare(&self, store: &Store) -> Result<(), Error> {
        if self.panels.get().is_none() {
            _ = self.panels.set(Panels::of(store, self)?);
        }
        Ok(())
    }

    #[inline(always)]
    fn panels(&self) -> &Panels {
        self.panels.get().expect("an index is prepared before it is searched")
    }

    /// Frees the panels until the next search.
    pub fn rest(&mut self) {
        self.panels.take();
    }

    pub fn copy(&self, store: &Store) -> Result<Self, Error> {
        Ok(Self {
            narrow: store.copy(&self.narrow)?,
            wide: store.copy(&self.wide)?,
            centres: store.copy(&self.centres)?,
            starts: store.copy(&self.starts)?,
            panels: OnceLock::new(),
            ..*self
        })
    }

    pub fn save(&self, out: &mut Saver) -> io::Result<()> {
        out.put(&[self.unit, self.caution])?;
        out.put(&self.narrow)?;
        out.put(&self.wide)?;
        out.put(&self.centres)?;
        out.put(&self.starts)
    }

    pub fn load(store: &Store, dim: usize, from: &mut Loader) -> Result<Self, Error> {
        let numbers = from.get::<f64>(store)?;
        Ok(Self {
            dim,
            unit: numbers[0],
            caution: numbers[1],
            narrow: from.get(store)?,
            wide: from.get(store)?,
            centres: from.get(store)?,
            starts: from.get(store)?,
            panels: OnceLock::new(),
        })
    }
}

fn unit_for(points: &[f64]) -> f64 {
    2f64.powi((40.0 - crate::largest(points).log2()).clamp(-500.0, 500.0) as i32)
}

#[inline(always)]
fn fits_narrow(x: f64, unit: f64) -> bool {
    f64::from((x * unit) as f32) * unit.recip() == x
}

/// Puts each cell's points in tree order, so that rows which are next to each other are near.
fn arrange_within<T>(mut points: &mut [T], mut order: &mut [u32], starts: &[u32])
where
    T: Copy + Into<f64> + Send,
{
    let dim = points.len() / order.len();
    let cells = starts.windows(2).filter_map(|ends| {
        let count = (ends[1] - ends[0]) as usize;
        points.split_off_mut(..count * dim).zip(order.split_off_mut(..count))
    });
    cells.collect::<Vec<_>>().into_par_iter().for_each(|(points, order)| {
        arrange(points, order, &mut vec![0; order.len()]);
    });
}
