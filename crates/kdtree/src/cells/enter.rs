//! Some queries against all the points of one cell: `|q − x|² = |q|² + |x|² − 2q·x`, in offsets
//! from the cell's centre, with each square lowered by the error so that nothing is lost.

use std::array::from_fn;

use pulp::{Simd, WithSimd};

use super::Cells;
use super::filter::{TILE, filter, offset};
use super::scan::Sink;
use crate::LEAF;

/// Covers what underflows in the filter.
pub(super) const TINY: f32 = 1e-36;

/// The values in the offsets of one round of queries: few enough to stay in cache.
const ROUND_VALUES: usize = 1 << 15;

/// The offsets of the queries that enter a cell, and each one's number and squared length.
#[derive(Default)]
pub(super) struct Entered {
    rows: Vec<f32>,
    queries: Vec<(usize, f32)>,
}

pub(super) struct Enter<'a, K> {
    pub cells: &'a Cells,
    pub cell: usize,
    pub queries: &'a [f64],
    pub active: &'a [usize],
    pub entered: &'a mut Entered,
    pub sink: &'a mut K,
}

impl<K: Sink> WithSimd for Enter<'_, K> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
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
        let (cells, dim, Entered { rows, queries }) =
            (self.cells, self.cells.dim, &mut *self.entered);
        rows.resize(rows.len().max(active.len() * dim), 0.0);
        queries.clear();
        let outer =
            cells.panels().radii[self.cell] + self.sink.longest_reach(Some(self.cell)).sqrt();
        for &query in active {
            let (point, row) =
                (&self.queries[query * dim..], &mut rows[queries.len() * dim..][..dim]);
            let length = 0.25 * bounded_offset(cells, point, self.cell, -2.0, row);
            let within = (1.0 + cells.error()) * (outer + (self.sink.limit(query) + TINY).sqrt());
            if length <= within * within || (length == f32::INFINITY && !within.is_nan()) {
                queries.push((query, length));
            }
        }
    }

    #[inline(always)]
    fn compare<S: Simd>(&mut self, simd: S) {
        let (dim, error, members) =
            (self.cells.dim, self.cells.error(), self.cells.members(self.cell));
        let (Entered { rows, queries }, sink) = (&*self.entered, &mut *self.sink);
        let shift = |length: f32| (1.0 - error) * length - TINY;
        let panels = self.cells.panels().of_cell(self.cell).chunks_exact(dim + 1);
        for (first, panel) in members.clone().step_by(LEAF).zip(panels) {
            let (lengths, present) = (&panel[0], members.end - first);
            let reach = |lane: usize| (1.0 + error) * sink.reach(first + lane.min(present - 1));
            let bias = from_fn(|lane| (1.0 - error) * lengths[lane] - reach(lane));
            for (tile, rows) in queries.chunks(TILE).zip(rows.chunks(TILE * dim)) {
                let threshold = |r: usize| match tile.get(r) {
                    Some(&(query, length)) if length.is_finite() => {
                        sink.limit(query) - shift(length)
                    }
                    Some(_) => f32::INFINITY,
                    None => f32::NAN,
                };
                filter(
                    simd,
                    (from_fn(|r| &rows[r.min(tile.len() - 1) * dim..]), from_fn(threshold)),
                    (&panel[1..], &bias, present),
                    #[inline(always)]
                    |r, lane, sum| {
                        let (query, length) = tile[r];
                        let lower = if length.is_finite() { sum + shift(length) } else { 0.0 };
                        let width = 2.0 * (error * (length + lengths[lane]) + TINY);
                        sink.hit(query, first + lane, lower, lower + width);
                    },
                );
            }
        }
    }
}

/// Sets `out` to `factor` times the offset of `point` from a cell's centre, and returns its squared
/// length. An offset that `f32` cannot hold becomes zero, of infinite length, and filters nothing.
#[inline(always)]
pub(super) fn bounded_offset(
    cells: &Cells,
    point: &[f64],
    cell: usize,
    factor: f64,
    out: &mut [f32],
) -> f32 {
    let length = offset(point, cells.centre(cell), factor * cells.unit, out);
    if length > 1e37 {
        out.fill(0.0);
        return f32::INFINITY;
    }
    length
}
