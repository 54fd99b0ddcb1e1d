//! The searches of [`Cells`]: what each keeps of a scan, and the exact distances of what it kept.

use std::ops::Range;

use heatwalk_store::{Array, Error, Store, simd};

use super::Cells;
use super::scan::{Scan, Scanner, Sink};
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

/// What the queries of one scan have found.
#[derive(Default)]
struct Found {
    /// NaN for a query that wants nothing.
    limits: Vec<f32>,
    /// Each query's candidates, after a lower bound on their distance.
    candidates: Vec<Vec<(f32, u32)>>,
    /// For each query, zero and then its `m` least upper bounds in order.
    uppers: Vec<f32>,
}

/// The `m` nearest of the points that `accepts(query, point)`.
struct Nearest<'a, F> {
    m: usize,
    accepts: F,
    found: &'a mut Found,
}

/// The room for `m` upper bounds.
fn stride(m: usize) -> usize {
    m.next_multiple_of(8) + 1
}

impl<F: Fn(usize, usize) -> bool> Sink for Nearest<'_, F> {
    #[inline(always)]
    fn limit(&self, query: usize) -> f32 {
        self.found.limits[query]
    }

    #[inline(always)]
    fn hit(&mut self, query: usize, point: usize, lower: f32, upper: f32) {
        let Found { limits, candidates, uppers } = self.found;
        if lower > limits[query] || !(self.accepts)(query, point) {
            return;
        }
        candidates[query].push((lower, point as u32));
        // An insertion into a sorted list, without a branch.
        let uppers = &mut uppers[query * stride(self.m)..][..stride(self.m)];
        for at in (0..uppers.len() - 1).step_by(8).rev() {
            let old: [f32; 9] = std::array::from_fn(|l| uppers[at + l]);
            for (l, new) in uppers[at + 1..][..8].iter_mut().enumerate() {
                let pushed = if old[l] > upper { old[l] } else { upper };
                *new = if pushed < old[l + 1] { pushed } else { old[l + 1] };
            }
        }
        limits[query] = uppers[self.m];
    }
}

/// The points within a fixed limit, which is zero if they have `reaches` of their own.
struct Within<'a, F> {
    limits: &'a [f32],
    reaches: Option<&'a Reaches>,
    take: F,
}

impl<F: FnMut(usize, usize)> Sink for Within<'_, F> {
    #[inline(always)]
    fn limit(&self, query: usize) -> f32 {
        self.limits[query]
    }

    #[inline(always)]
    fn reach(&self, point: usize) -> f32 {
        self.reaches.map_or(0.0, |reaches| reaches.of_point[point])
    }

    #[inline(always)]
    fn longest_reach(&self, cell: Option<usize>) -> f32 {
        self.reaches.map_or(0.0, |reaches| cell.map_or(reaches.longest, |c| reaches.of_cell[c]))
    }

    #[inline(always)]
    fn hit(&mut self, query: usize, point: usize, _: f32, _: f32) {
        (self.take)(query, point);
    }
}

/// The points' own reaches, in the filter's units.
pub(crate) struct Reaches {
    of_point: Array<f32>,
    of_cell: Vec<f32>,
    longest: f32,
}

impl Reaches {
    pub fn new(store: &Store, cells: &Cells, reaches: &[f64]) -> Result<Self, Error> {
        let of_point = store.tabulate(reaches.len(), |j| cells.to_filter(reaches[j]))?;
        let longest = |reaches: &[f32]| reaches.iter().copied().fold(0.0, f32::max);
        let of_cell: Vec<_> =
            (0..cells.n_cells()).map(|cell| longest(&of_point[cells.members(cell)])).collect();
        Ok(Self { of_point, longest: longest(&of_cell), of_cell })
    }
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
            queries.read(batch.start, points);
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
        found.start(homes.len(), |query| if wanted(query) { f32::INFINITY } else { f32::NAN });
        found.uppers.clear();
        found.uppers.resize(homes.len() * stride(m), f32::INFINITY);
        found.uppers.iter_mut().step_by(stride(m)).for_each(|first| *first = 0.0);
        let (sink, work) = (&mut Nearest { m, accepts, found }, &mut self.work);
        let caution = caution as f32;
        pulp::Arch::new().dispatch(Scan { cells, caution, queries, homes, work, sink });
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
                for ((hits, query), found) in
                    hits.iter_mut().zip(queries).zip(&self.buffers.found.candidates)
                {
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

    /// Sets `closest` to the nearest point of the one cell to each of the row-major `queries`.
    pub(super) fn closest(&mut self, cells: &Cells, queries: &[f64], closest: &mut [u32]) {
        queries.clone_into(&mut self.buffers.queries);
        self.buffers.homes.resize(closest.len(), 0);
        self.scan_nearest((cells, 1.0), 1, |_| true, |_, _| true);
        let found = queries.chunks_exact(cells.dim).zip(&self.buffers.found.candidates);
        for (closest, (query, found)) in closest.iter_mut().zip(found) {
            let key = |&j: &u32| simd(|| (cells.distance_to(query, j as usize).to_bits(), j));
            *closest = match found[..] {
                [(_, only)] => only,
                _ => found.iter().map(|candidate| candidate.1).min_by_key(key).unwrap_or(0),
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
        pulp::Arch::new().dispatch(Scan { cells, caution, queries, homes, work, sink });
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

impl Found {
    fn start(&mut self, count: usize, limit: impl Fn(usize) -> f32) {
        self.limits.clear();
        self.limits.extend((0..count).map(limit));
        self.candidates.resize_with(count.max(self.candidates.len()), Vec::new);
        self.candidates.iter_mut().for_each(Vec::clear);
    }
}
