//! The searches of [`Cells`]: a scan for each batch of queries, and then the exact distances of
//! what it kept.

use std::ops::Range;

use heatwalk_store::simd;

use super::Cells;
use super::integers::dispatch;
use super::scan::{Scan, Scanner};
use super::sinks::{Found, Nearest, Reaches, Within};
use crate::hits::Hits;

/// The coordinates in one scan's queries, at most.
const BATCH_VALUES: usize = 1 << 20;

#[derive(Default)]
pub(super) struct Buffers {
    queries: Vec<f64>,
    homes: Vec<usize>,
    found: Found,
    ranks: Vec<u64>,
}

impl Scanner {
    /// Loads each batch of the `rows` of `queries`, and calls `search` with its rows.
    fn batches(
        &mut self,
        queries: &Cells,
        rows: Range<usize>,
        mut search: impl FnMut(&mut Self, Range<usize>),
    ) {
        let step = rows.len().div_ceil(rows.len().div_ceil((BATCH_VALUES / queries.dim).max(24)));
        for batch in rows.clone().step_by(step).map(|first| first..rows.end.min(first + step)) {
            let Buffers { queries: points, homes, .. } = &mut self.buffers;
            points.resize(batch.len() * queries.dim, 0.0);
            simd(
                #[inline(always)]
                || queries.read(batch.start, points),
            );
            homes.clear();
            homes.extend(batch.clone().map(|i| queries.home(i)));
            search(self, batch);
        }
    }

    /// Finds candidates for the `m` nearest of the loaded queries that are `wanted`.
    fn scan_nearest(
        &mut self,
        (cells, caution): (&Cells, f64),
        m: usize,
        wanted: impl Fn(usize) -> bool,
        accepts: impl Fn(usize, usize) -> bool,
    ) {
        let Buffers { queries, homes, found, .. } = &mut self.buffers;
        let (sink, work) =
            (&mut Nearest::new(found, (homes.len(), wanted), m, accepts), &mut self.work);
        let caution = caution as f32;
        dispatch(Scan { cells, caution, queries, homes, work, sink });
        for (candidates, &limit) in found.candidates.iter_mut().zip(&found.limits) {
            candidates.retain(|candidate| candidate.0 <= limit);
        }
    }

    /// Sets `hits` to the candidates of the loaded queries, with their exact distances.
    fn measure(&self, cells: &Cells, hits: &mut [Hits]) {
        let queries = self.buffers.queries.chunks_exact(cells.dim);
        simd(
            #[inline(always)]
            || {
                let all = &self.buffers.found.candidates;
                for (at, ((hits, query), found)) in
                    hits.iter_mut().zip(queries).zip(all).enumerate()
                {
                    let next = all.get(at + 1).into_iter().flatten();
                    next.for_each(|&(_, j)| cells.prefetch(j as usize));
                    hits.clear();
                    for &(_, j) in found {
                        hits.push(j, cells.distance_to(query, j as usize));
                    }
                }
            },
        );
    }

    /// For each of the `rows` of `queries` that is `wanted`, the `m` nearest of the points that
    /// `accepts(row, point)`, and their ties.
    pub fn nearest(
        &mut self,
        (cells, caution): (&Cells, f64),
        (queries, rows): (&Cells, Range<usize>),
        m: usize,
        (wanted, accepts): (impl Fn(usize) -> bool, impl Fn(usize, usize) -> bool),
        hits: &mut [Hits],
    ) {
        self.batches(queries, rows.clone(), |scanner, batch| {
            let first = batch.start;
            scanner.scan_nearest(
                (cells, caution),
                m,
                |query| wanted(first + query),
                |query, point| accepts(first + query, point),
            );
            let hits = &mut hits[first - rows.start..][..batch.len()];
            scanner.measure(cells, hits);
            hits.iter_mut().for_each(|hits| _ = hits.keep_nearest(m, &mut scanner.buffers.ranks));
        });
    }

    /// Replaces the `homes` of the row-major `points` among `cells` by the `ids` of their nearest
    /// points there, the least on a tie.
    pub(super) fn closest(
        &mut self,
        (cells, ids): (&Cells, &[u32]),
        points: &[f64],
        homes: &mut [u32],
    ) {
        let mut order: Vec<_> = homes.iter().copied().zip(0..).collect();
        order.sort_unstable();
        let Buffers { queries, homes: sorted, .. } = &mut self.buffers;
        queries.clear();
        sorted.clear();
        for &(home, row) in &order {
            queries.extend_from_slice(&points[row * cells.dim..][..cells.dim]);
            sorted.push(home as usize);
        }
        self.scan_nearest((cells, 1.0), 1, |_| true, |_, _| true);
        let found =
            self.buffers.queries.chunks_exact(cells.dim).zip(&self.buffers.found.candidates);
        for ((_, row), (query, found)) in order.into_iter().zip(found) {
            let key = |j: usize| simd(|| (cells.distance_to(query, j).to_bits(), ids[j]));
            homes[row] = match found[..] {
                [(_, only)] => ids[only as usize],
                _ => found.iter().map(|found| key(found.1 as usize)).min().map_or(0, |best| best.1),
            };
        }
    }

    /// Calls `take(query, point)` for at least the points that are within `limit(query)` or within
    /// their `reaches` of the loaded queries.
    fn scan_within(
        &mut self,
        cells: &Cells,
        limit: impl Fn(usize) -> f64,
        reaches: Option<&Reaches>,
        mut take: impl FnMut(&mut Vec<(f32, u32)>, usize, usize),
    ) {
        let Buffers { queries, homes, found, .. } = &mut self.buffers;
        found.start(homes.len(), |query| cells.to_filter(limit(query)).next_up());
        let take = |query: usize, point| take(&mut found.candidates[query], query, point);
        let (sink, work) = (&mut Within { limits: &found.limits, reaches, take }, &mut self.work);
        let caution = reaches.map_or(1.0, |_| cells.caution as f32);
        dispatch(Scan { cells, caution, queries, homes, work, sink });
    }

    /// For each of the `rows` of `queries`, the points within `limit(row)`, or within their own
    /// `reaches`, and a few more. Only the latter search can be approximate.
    pub fn within(
        &mut self,
        cells: &Cells,
        (queries, rows): (&Cells, Range<usize>),
        (limit, reaches): (impl Fn(usize) -> f64, Option<&Reaches>),
        hits: &mut [Hits],
    ) {
        self.batches(queries, rows.clone(), |scanner, batch| {
            let limit = |query| limit(batch.start + query);
            scanner.scan_within(cells, limit, reaches, |found, _, j| found.push((0.0, j as u32)));
            scanner.measure(cells, &mut hits[batch.start - rows.start..][..batch.len()]);
        });
    }

    /// How many points are within `limit` of each of the `rows`, to the filter's precision.
    pub fn count(
        &mut self,
        cells: &Cells,
        (queries, rows): (&Cells, Range<usize>),
        limit: f64,
    ) -> Vec<u32> {
        let mut counts = vec![0; rows.len()];
        self.batches(queries, rows.clone(), |scanner, batch| {
            let counts = &mut counts[batch.start - rows.start..];
            scanner.scan_within(cells, |_| limit, None, |_, query, _| counts[query] += 1);
        });
        counts
    }
}
