//! The one pass behind every search of [`Cells`]: which queries enter which cells, and when.
//!
//! Queries enter their own cell and the nearest few at once, which shrinks their limits. The other
//! cells that those limits reach are only noted, and each is then read once for the whole batch.
//! What a query finds depends on nothing but itself.

use std::ops::Range;

use super::Cells;
use super::enter::{Enter, Entered, rounded_offset};
use super::filter::{Lane, Panel, TILE, TINY, Tile, filter, round};
use super::integers::{Integers, Pair, Task, dispatch};
use super::lengths::{distance, offset};
use super::searches::Buffers;
use crate::LEAF;
use crate::tree::{Mask, bits};

/// The other cells that are entered at once.
const AT_ONCE: usize = 2 * TILE;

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
    entered: Entered,
    active: Vec<usize>,
    /// For each cell, a bit for each query that has yet to enter it.
    noted: Vec<Mask>,
    group: Group,
}

/// The queries of one cell.
#[derive(Default)]
struct Group {
    home: usize,
    queries: Range<usize>,
    /// Their offsets from its centre, as panels, and the lengths of those.
    panels: Vec<Lane>,
    lengths: Vec<f32>,
    /// For each, minus the distance within which it crosses a plane.
    biases: Vec<Lane>,
    /// The other cells, after their centres' squared distances.
    order: Vec<(u64, u32)>,
    offset: Vec<f32>,
    directions: Vec<Pair>,
}

/// One pass of some `queries`, which lie in the cells `homes`.
pub(super) struct Scan<'a, K> {
    pub cells: &'a Cells,
    pub caution: f32,
    pub queries: &'a [f64],
    pub homes: &'a [usize],
    pub work: &'a mut Work,
    pub sink: &'a mut K,
}

impl<K: Sink> Task for Scan<'_, K> {
    #[inline(always)]
    fn run<I: Integers>(mut self, simd: I) {
        let (count, words) = (self.cells.n_cells(), self.homes.len().div_ceil(LEAF));
        self.work.noted.resize(count * words, 0);
        let mut first = 0;
        for same in self.homes.chunk_by(usize::eq) {
            let (home, queries) = (same[0], first..first + same.len());
            first = queries.end;
            self.work.active.clear();
            self.work.active.extend(queries.clone());
            self.enter(home);
            if count == 1 {
                return;
            }
            self.survey(home, queries);
            let mut next = 0;
            while self.narrow(next) {
                let tile = next..self.work.group.order.len().min(next + TILE);
                self.note(simd, tile.clone(), words);
                next = tile.end;
                for at in tile.filter(|&at| at < AT_ONCE) {
                    self.enter_noted(self.work.group.order[at].1 as usize, words, true);
                }
            }
        }
        (0..count).for_each(|cell| self.enter_noted(cell, words, false));
    }
}

impl<K: Sink> Scan<'_, K> {
    /// Compares the active queries with the points of `cell`.
    #[inline(never)]
    fn enter(&mut self, cell: usize) {
        let (cells, queries, Work { active, entered, .. }) =
            (self.cells, self.queries, &mut *self.work);
        dispatch(Enter { cells, cell, queries, active, entered, sink: self.sink });
    }

    /// Lets the queries that are noted for `cell` enter it: all, or only those `of_group`.
    fn enter_noted(&mut self, cell: usize, words: usize, of_group: bool) {
        let Work { noted, active, group, .. } = &mut *self.work;
        let from = if of_group { group.queries.start } else { 0 };
        active.clear();
        for (word, noted) in noted[cell * words..][..words].iter_mut().enumerate().skip(from / LEAF)
        {
            let taken = *noted & Mask::MAX << from.saturating_sub(word * LEAF);
            *noted ^= taken;
            active.extend(bits(taken).map(|lane| word * LEAF + lane));
        }
        if !active.is_empty() {
            self.enter(cell);
        }
    }

    /// Lays the `queries` of one cell out as panels, and orders the other cells by their distance.
    #[inline(always)]
    fn survey(&mut self, home: usize, queries: Range<usize>) {
        let (cells, dim, group) = (self.cells, self.cells.dim, &mut self.work.group);
        let (size, pairs) = (Panel::size(dim), dim.div_ceil(2));
        group.panels.resize(queries.len().div_ceil(LEAF) * size, [0.0; LEAF]);
        group.offset.resize(dim, 0.0);
        group.directions.resize(TILE * pairs, [0; 2]);
        group.lengths.clear();
        for (at, query) in queries.clone().enumerate() {
            let (point, row) = (&self.queries[query * dim..], &mut group.directions[..pairs]);
            let (length, unit) = rounded_offset(cells, (point, home), &mut group.offset, row);
            group.lengths.push(length.sqrt());
            Panel::set(&mut group.panels[at / LEAF * size..][..size], at % LEAF, (row, unit));
        }
        (group.home, group.queries) = (home, queries);
        let (farthest, order) = (self.measure(), &mut self.work.group.order);
        order.clear();
        for cell in (0..cells.n_cells()).filter(|&c| c != home && !cells.members(c).is_empty()) {
            let apart = distance(cells.centre(cell), cells.centre(home));
            if apart <= farthest {
                order.push((apart.to_bits(), cell as u32));
            }
        }
        order.sort_unstable();
    }

    /// Sets the group's biases from its limits. Returns the squared distance from its centre beyond
    /// which no other centre can matter.
    #[inline(always)]
    fn measure(&mut self) -> f64 {
        let (error, Group { queries, lengths, biases, .. }) =
            (self.cells.error(), &mut self.work.group);
        biases.clear();
        biases.resize(queries.len().div_ceil(LEAF), [f32::NAN; LEAF]);
        let mut farthest = 0.0f32;
        for ((bias, query), length) in
            biases.as_flattened_mut().iter_mut().zip(queries.clone()).zip(&*lengths)
        {
            let radius = self.caution * (self.sink.limit(query) + TINY).sqrt();
            *bias = -(1.0 + error) * radius - 2.0 * error * length;
            farthest = farthest.max(length - *bias);
        }
        let reach = self.caution * self.sink.longest_reach(None).sqrt();
        (2.0 * f64::from((1.0 + 8.0 * error) * (farthest + reach)) / self.cells.unit).powi(2)
    }

    /// Drops the cells that the limits have come to exclude. Returns whether any are left from
    /// place `next` in the order.
    #[inline(always)]
    fn narrow(&mut self, next: usize) -> bool {
        if (1..=AT_ONCE).contains(&next) {
            let (farthest, order) = (self.measure(), &mut self.work.group.order);
            order.truncate(order.partition_point(|cell| f64::from_bits(cell.0) <= farthest));
        }
        next < self.work.group.order.len()
    }

    /// Notes which of the group's queries have to enter each of a `tile` of cells in the order.
    #[inline(always)]
    fn note<I: Integers>(&mut self, simd: I, tile: Range<usize>, words: usize) {
        let (cells, dim, Work { noted, group, .. }) = (self.cells, self.cells.dim, &mut *self.work);
        let (others, mut thresholds) = (&group.order[tile], [f32::NAN; TILE]);
        let (pairs, mut units) = (dim.div_ceil(2), [0.0; TILE]);
        // With u the unit vector to the other centre, the plane is `apart/2 − offset·u` away.
        for (slot, &(apart, cell)) in others.iter().enumerate() {
            let (apart, cell) = (f64::from_bits(apart).sqrt(), cell as usize);
            let factor = if apart > 0.0 { -1.0 / apart } else { 0.0 };
            offset(cells.centre(cell), cells.centre(group.home), factor, &mut group.offset);
            units[slot] = round(&group.offset, 1.0, &mut group.directions[slot * pairs..][..pairs]);
            let reach = self.caution * self.sink.longest_reach(Some(cell)).sqrt();
            let half = (0.5 * apart * cells.unit) as f32;
            thresholds[slot] = reach - half + cells.error() * (reach + half);
        }
        let mut values = Default::default();
        let directions = Tile { rows: &group.directions, units, thresholds };
        let panels = group.panels.chunks_exact(Panel::size(dim)).map(Panel).zip(&group.biases);
        for (first, (panel, bias)) in group.queries.clone().step_by(LEAF).zip(panels) {
            filter(
                simd,
                &directions,
                (panel, bias, group.queries.end - first),
                &mut values,
                #[inline(always)]
                |slot, lane, _| {
                    let query = first + lane;
                    noted[others[slot].1 as usize * words + query / LEAF] |= 1 << (query % LEAF);
                },
            );
        }
    }
}
