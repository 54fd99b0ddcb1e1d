//! Some queries against all the points of one cell: `|q − x|² = |q|² + |x|² − 2q·x`, in offsets
//! from the cell's centre, with each square lowered by the error so that nothing is lost.

use std::array::from_fn;

use super::Cells;
use super::filter::{Panel, TILE, TINY, Tile, filter, round};
use super::integers::{Integers, Pair, Task};
use super::lengths::offset;
use super::scan::Sink;
use crate::LEAF;

/// The values in the offsets of one round of queries: few enough to stay in cache.
const ROUND_VALUES: usize = 1 << 16;

/// The queries that enter a cell, in whole tiles, and their rounded offsets.
#[derive(Default)]
pub(super) struct Entered {
    offset: Vec<f32>,
    rows: Vec<Pair>,
    queries: Vec<Query>,
}

#[derive(Clone, Copy)]
struct Query {
    number: usize,
    unit: f32,
    /// The offset's squared length, and what it adds to a lower bound: NaN to fill a tile.
    length: f32,
    shift: f32,
}

pub(super) struct Enter<'a, K> {
    pub cells: &'a Cells,
    pub cell: usize,
    pub queries: &'a [f64],
    pub active: &'a [usize],
    pub entered: &'a mut Entered,
    pub sink: &'a mut K,
}

impl<K: Sink> Task for Enter<'_, K> {
    #[inline(always)]
    fn run<I: Integers>(mut self, simd: I) {
        let round = (ROUND_VALUES / self.cells.dim).max(4 * TILE).next_multiple_of(TILE);
        for active in self.active.chunks(round) {
            self.admit(active);
            if !self.entered.queries.is_empty() {
                self.compare(simd);
            }
        }
    }
}

impl<K: Sink> Enter<'_, K> {
    /// Takes in those of the `active` queries that come near the ball around the cell.
    #[inline(always)]
    fn admit(&mut self, active: &[usize]) {
        let (cells, Entered { offset, rows, queries }) = (self.cells, &mut *self.entered);
        let (dim, pairs, error) = (cells.dim, cells.dim.div_ceil(2), cells.error());
        offset.resize(dim, 0.0);
        rows.resize(rows.len().max(active.len().next_multiple_of(TILE) * pairs), [0; 2]);
        queries.clear();
        let outer =
            cells.panels().radii[self.cell] + self.sink.longest_reach(Some(self.cell)).sqrt();
        for &number in active {
            let (point, row) =
                (&self.queries[number * dim..], &mut rows[queries.len() * pairs..][..pairs]);
            let (length, unit) = rounded_offset(cells, (point, self.cell), offset, row);
            let within = (1.0 + error) * (outer + (self.sink.limit(number) + TINY).sqrt());
            if length <= within * within || (length == f32::INFINITY && !within.is_nan()) {
                let shift =
                    if length.is_finite() { (1.0 - error) * length - TINY } else { -length };
                queries.push(Query { number, unit: -2.0 * unit, length, shift });
            }
        }
        if let Some(&last) = queries.last() {
            queries.resize(queries.len().next_multiple_of(TILE), Query { shift: f32::NAN, ..last });
        }
    }

    #[inline(always)]
    fn compare<I: Integers>(&mut self, simd: I) {
        let (dim, error, members) =
            (self.cells.dim, self.cells.error(), self.cells.members(self.cell));
        let (Entered { rows, queries, .. }, sink) = (&*self.entered, &mut *self.sink);
        let mut values = Default::default();
        let panels = self.cells.panels().of_cell(self.cell).chunks_exact(1 + Panel::size(dim));
        for (first, panel) in members.clone().step_by(LEAF).zip(panels) {
            let (lengths, present) = (&panel[0], members.end - first);
            let reach = |lane: usize| (1.0 + error) * sink.reach(first + lane.min(present - 1));
            let bias = from_fn(|lane| (1.0 - error) * lengths[lane] - reach(lane));
            let tiles = queries.as_chunks::<TILE>().0.iter();
            for (queries, rows) in tiles.zip(rows.chunks(TILE * dim.div_ceil(2))) {
                let thresholds = from_fn(|r| sink.limit(queries[r].number) - queries[r].shift);
                filter(
                    simd,
                    &Tile { rows, units: from_fn(|r| queries[r].unit), thresholds },
                    (Panel(&panel[1..]), &bias, present),
                    &mut values,
                    #[inline(always)]
                    |r, lane, sum| {
                        let Query { number, length, shift, .. } = queries[r];
                        let lower = if sum + shift > 0.0 { sum + shift } else { 0.0 };
                        let width = 2.0 * (error * (length + lengths[lane]) + TINY);
                        sink.hit(number, first + lane, lower, lower + width);
                    },
                );
            }
        }
    }
}

/// Rounds the offset of a point from a cell's centre into `out`, and returns its squared length and
/// its unit. An offset that `f32` cannot hold becomes zero, of infinite length, and filters nothing.
#[inline(always)]
pub(super) fn rounded_offset(
    cells: &Cells,
    (point, cell): (&[f64], usize),
    scratch: &mut [f32],
    out: &mut [Pair],
) -> (f32, f32) {
    match offset(point, cells.centre(cell), cells.unit, scratch) {
        length if length > 1e36 => (f32::INFINITY, 0.0),
        length => (length, round(scratch, length, out)),
    }
}
