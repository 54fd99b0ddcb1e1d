//! What each search of [`Cells`] keeps of a scan: the nearest points, or those within a limit.

use std::array::from_fn;

use heatwalk_store::{Array, Error, Store};

use super::Cells;
use super::scan::Sink;

/// The upper bounds that are moved at once.
const STRIP: usize = 8;

/// What the queries of one scan have found.
#[derive(Default)]
pub(super) struct Found {
    /// NaN for a query that wants nothing.
    pub limits: Vec<f32>,
    /// Each query's candidates, after a lower bound on their distance.
    pub candidates: Vec<Vec<(f32, u32)>>,
    /// For each query, its `m` least upper bounds in order, in whole strips.
    uppers: Vec<[f32; STRIP]>,
}

/// The `m` nearest of the points that `accepts(query, point)`.
pub(super) struct Nearest<'a, F> {
    m: usize,
    accepts: F,
    found: &'a mut Found,
}

impl<'a, F> Nearest<'a, F> {
    /// For `count` queries, of which only the `wanted` ones search.
    pub fn new(
        found: &'a mut Found,
        (count, wanted): (usize, impl Fn(usize) -> bool),
        m: usize,
        accepts: F,
    ) -> Self {
        found.start(count, |query| if wanted(query) { f32::INFINITY } else { f32::NAN });
        found.uppers.clear();
        found.uppers.resize(count * m.div_ceil(STRIP), [f32::INFINITY; STRIP]);
        Self { m, accepts, found }
    }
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
        let (strips, mut before) = (self.m.div_ceil(STRIP), 0.0);
        let uppers = &mut uppers[query * strips..][..strips];
        for strip in &mut *uppers {
            let old = *strip;
            let moved = [before, old[0], old[1], old[2], old[3], old[4], old[5], old[6]];
            let pushed: [f32; STRIP] = from_fn(|l| if moved[l] > upper { moved[l] } else { upper });
            // None is negative, so they order as their bits do. Comparing them as floats compiles
            // to a masked store on AVX-512, which the next load has to wait for.
            let least =
                |l: usize| pushed[l].to_bits().cast_signed().min(old[l].to_bits().cast_signed());
            *strip = from_fn(|l| f32::from_bits(least(l).cast_unsigned()));
            before = old[STRIP - 1];
        }
        limits[query] = uppers.as_flattened()[self.m - 1];
    }
}

/// The points within a fixed limit, which is zero if they have `reaches` of their own.
pub(super) struct Within<'a, F> {
    pub limits: &'a [f32],
    pub reaches: Option<&'a Reaches>,
    pub take: F,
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

impl Found {
    pub fn start(&mut self, count: usize, limit: impl Fn(usize) -> f32) {
        self.limits.clear();
        self.limits.extend((0..count).map(limit));
        self.candidates.resize_with(count.max(self.candidates.len()), Vec::new);
        self.candidates.iter_mut().for_each(Vec::clear);
    }
}
