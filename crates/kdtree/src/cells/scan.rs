//! The one pass behind every search of [`Cells`]: queries of one cell go through the other cells
//! together, nearest centre first, and each enters only those that could matter to it.
//!
//! What a query finds depends on nothing but itself, not on the others in its batch.

use std::array::from_fn;

use pulp::{Simd, WithSimd};

use super::Cells;
use super::filter::{Lane, TILE, distance, filter, offset};
use super::panels::Panels;
use super::sinks::Buffers;
use crate::LEAF;

/// Covers what underflows in the filter.
const TINY: f32 = 1e-36;

/// What a search wants. All distances here are squared, and in the filter's units.
pub(super) trait Sink {
    /// The distance within which `query` wants points.
    fn limit(&self, query: usize) -> f32;

    /// The distance within which `point` wants to be found, beyond the limit.
    fn reach(&self, _point: usize) -> f32 {
        0.0
    }

    /// The longest reach in `cell`, or in any.
    fn longest_reach(&self, _cell: Option<usize>) -> f32 {
        0.0
    }

    /// Takes a point whose distance from `query` is from `lower` to `upper`.
    fn hit(&mut self, query: usize, point: usize, lower: f32, upper: f32);
}

/// Searches cells. Keeps its buffers between searches.
#[derive(Default)]
pub(crate) struct Scanner {
    pub(super) work: Work,
    pub(super) buffers: Buffers,
}

#[derive(Default)]
pub(super) struct Work {
    /// The offsets of the queries that enter a cell, and each one's number and squared length.
    rows: Vec<f32>,
    entered: Vec<(usize, f32)>,
    /// The queries' offsets from their own centre, as panels, and their lengths.
    panels: Vec<Lane>,
    lengths: Vec<f32>,
    /// The other cells, after their centres' squared distances.
    order: Vec<(u64, u32)>,
    directions: Vec<f32>,
    active: [Vec<usize>; TILE],
}

/// One pass of some `queries`, which lie in the cells `homes`.
pub(super) struct Scan<'a, K> {
    pub cells: &'a Cells,
    pub caution: f32,
    pub queries: &'a [f64],
    /// All equal, unless the pass is exact.
    pub homes: &'a [usize],
    pub work: &'a mut Work,
    pub sink: &'a mut K,
}

impl<K: Sink> WithSimd for Scan<'_, K> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let (cells, homes) = (self.cells, self.homes);
        let panels = cells.panels.get().expect("an index is prepared before it is searched");
        let mut active = std::mem::take(&mut self.work.active);
        let together = homes[0] == homes[homes.len() - 1];
        // Own cells come first, since they shrink the limits most.
        let mut first = 0;
        let mut own = homes.chunk_by(usize::eq);
        let (mut next, mut pending, mut tile) = (0, 0..0, [0; TILE]);
        loop {
            // One call of `enter`, so that the filter is compiled once.
            let (cell, slot) = if let Some(run) = own.next() {
                active[0].clear();
                active[0].extend(first..first + run.len());
                first += run.len();
                (run[0], 0)
            } else if let Some(slot) = pending.next() {
                (tile[slot], slot)
            } else if next == cells.n_cells() || cells.n_cells() == 1 {
                break;
            } else if !together {
                active[0].clear();
                active[0].extend((0..homes.len()).filter(|&query| homes[query] != next));
                next += 1;
                (next - 1, 0)
            } else {
                if next == 0 {
                    self.survey();
                }
                pending = 0..self.choose(simd, next, &mut tile, &mut active);
                next = if pending.len() < TILE { cells.n_cells() } else { next + TILE };
                continue;
            };
            self.enter(simd, panels, cell, &active[slot]);
        }
        self.work.active = active;
    }
}

impl<K: Sink> Scan<'_, K> {
    /// Lays the queries out as panels, and orders the other cells by their distance.
    #[inline(always)]
    fn survey(&mut self) {
        let (cells, dim, home) = (self.cells, self.cells.dim, self.homes[0]);
        let Work { rows, panels, lengths, .. } = &mut *self.work;
        panels.resize(self.homes.len().div_ceil(LEAF) * dim, [0.0; LEAF]);
        lengths.clear();
        for (query, point) in self.queries.chunks_exact(dim).enumerate() {
            lengths.push(bounded_offset(cells, point, home, 1.0, &mut rows[..dim]).sqrt());
            let panel = panels[query / LEAF * dim..][..dim].iter_mut();
            panel.zip(&*rows).for_each(|(axis, &x)| axis[query % LEAF] = x);
        }
        let farthest = self.farthest();
        let order = &mut self.work.order;
        order.clear();
        for cell in (0..cells.n_cells()).filter(|&c| c != home && !cells.members(c).is_empty()) {
            let apart = distance(cells.centre(cell), cells.centre(home));
            if 0.5 * apart.sqrt() * cells.unit <= farthest {
                order.push((apart.to_bits(), cell as u32));
            }
        }
        order.sort_unstable();
    }

    /// How far from a query a plane can be and still be crossed, errors included.
    #[inline(always)]
    fn radius(&self, query: usize) -> f32 {
        let error = self.cells.error();
        (1.0 + error) * self.caution * (self.sink.limit(query) + TINY).sqrt()
            + 2.0 * error * self.work.lengths[query]
    }

    /// No query crosses a plane that is farther than this from their centre.
    #[inline(always)]
    fn farthest(&self) -> f64 {
        let spans = (0..self.homes.len()).map(|q| self.work.lengths[q] + self.radius(q));
        let reach = self.caution * self.sink.longest_reach(None).sqrt();
        f64::from((1.0 + 8.0 * self.cells.error()) * (spans.fold(0.0, f32::max) + reach))
    }

    /// Puts up to [`TILE`] cells, from place `next` in the order, in `tile`, and the queries that
    /// enter each in `active`. Returns how many there are.
    #[inline(always)]
    fn choose<S: Simd>(
        &mut self,
        simd: S,
        next: usize,
        tile: &mut [usize; TILE],
        active: &mut [Vec<usize>; TILE],
    ) -> usize {
        let (cells, dim, count) = (self.cells, self.cells.dim, self.homes.len());
        if next % (8 * TILE) == 0 {
            let (farthest, order) = (self.farthest(), &mut self.work.order);
            let is_near = |c: &(u64, _)| 0.5 * f64::from_bits(c.0).sqrt() * cells.unit <= farthest;
            order.truncate(order.partition_point(is_near).max(next));
        }
        let Work { order, directions, .. } = &mut *self.work;
        let others = &order[next..order.len().min(next + TILE)];
        directions.resize(TILE * dim, 0.0);
        // With u the unit vector to the other centre, the plane is `apart/2 − offset·u` away.
        let mut thresholds = [f32::NAN; TILE];
        for (slot, &(apart, cell)) in others.iter().enumerate() {
            let (apart, cell) = (f64::from_bits(apart).sqrt(), cell as usize);
            let factor = if apart > 0.0 { -1.0 / apart } else { 0.0 };
            let direction = &mut directions[slot * dim..][..dim];
            offset(cells.centre(cell), cells.centre(self.homes[0]), factor, direction);
            let reach = self.caution * self.sink.longest_reach(Some(cell)).sqrt();
            let half = (0.5 * apart * cells.unit) as f32;
            thresholds[slot] = reach - half + cells.error() * (reach + half);
            tile[slot] = cell;
            active[slot].clear();
        }
        let found = others.len();
        let directions = from_fn(|slot| &self.work.directions[slot * dim..]);
        for (first, panel) in (0..count).step_by(LEAF).zip(self.work.panels.chunks_exact(dim)) {
            let mut bias = [f32::NAN; LEAF];
            bias.iter_mut().zip(first..count).for_each(|(bias, q)| *bias = -self.radius(q));
            filter(
                simd,
                (directions, thresholds),
                (panel, &bias, count - first),
                #[inline(always)]
                |slot, lane, _| active[slot].push(first + lane),
            );
        }
        found
    }

    /// Filters one cell's points for the `active` queries.
    #[inline(always)]
    fn enter<S: Simd>(&mut self, simd: S, panels: &Panels, cell: usize, active: &[usize]) {
        let (cells, dim, error) = (self.cells, self.cells.dim, self.cells.error());
        let (Work { rows, entered, .. }, sink) = (&mut *self.work, &mut *self.sink);
        if rows.len() < active.len() * dim {
            rows.resize(active.len() * dim, 0.0);
        }
        entered.clear();
        let outer = panels.radii[cell] + sink.longest_reach(Some(cell)).sqrt();
        for &query in active {
            let (point, row) = (&self.queries[query * dim..], &mut rows[entered.len() * dim..]);
            let length = 0.25 * bounded_offset(cells, point, cell, -2.0, &mut row[..dim]);
            let within = (1.0 + error) * (outer + (sink.limit(query) + TINY).sqrt());
            if length <= within * within || (length == f32::INFINITY && !within.is_nan()) {
                entered.push((query, length));
            }
        }
        // |q − x|² = |q|² + |x|² − 2q·x, with each square lowered by the error.
        let shifts =
            |length: f32| if length.is_finite() { (1.0 - error) * length - TINY } else { 0.0 };
        let members = cells.members(cell);
        let lanes = panels.of_cell(cell).chunks_exact(dim + 1).take(entered.len() * members.len());
        for (first, panel) in members.clone().step_by(LEAF).zip(lanes) {
            let (lengths, present) = (&panel[0], members.end - first);
            let reach = |lane: usize| (1.0 + error) * sink.reach(first + lane.min(present - 1));
            let bias = from_fn(|lane| (1.0 - error) * lengths[lane] - reach(lane));
            for (tile, rows) in entered.chunks(TILE).zip(rows.chunks(TILE * dim)) {
                let threshold = |r: usize| match tile.get(r) {
                    Some(&(query, length)) if length.is_finite() => {
                        sink.limit(query) - shifts(length)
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
                        let lower = if length.is_finite() { sum + shifts(length) } else { 0.0 };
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
fn bounded_offset(cells: &Cells, point: &[f64], cell: usize, factor: f64, out: &mut [f32]) -> f32 {
    let length = offset(point, cells.centre(cell), factor * cells.unit, out);
    if length > 1e37 {
        out.fill(0.0);
        return f32::INFINITY;
    }
    length
}
