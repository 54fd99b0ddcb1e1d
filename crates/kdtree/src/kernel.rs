//! [`Kernel`]: either kernel, and its rows for points that it was not built from.

use std::io;
use std::ops::Range;

use heatwalk_store::{Error, Loader, Packed, Saver, Store, simd};

use crate::gaussian::decay;
use crate::hits::{Hits, TIE, ranked};
use crate::local::exponent;
use crate::search::Search;
use crate::{FixedKernel, Index, LocalKernel};

/// A point is far from the data beyond `r²/ε` of this, a weight of 1e-4, or beyond this many times
/// its nearest point's squared reach.
const FAR: f64 = 9.21;

/// A Gaussian kernel.
#[allow(clippy::large_enum_variant, reason = "there is one for a whole data set")]
pub enum Kernel {
    /// Of one bandwidth.
    Fixed(FixedKernel),
    /// Of a bandwidth for each point.
    Local(LocalKernel),
}

/// The kernel from one query to the points. Its buffers are kept between queries.
#[derive(Default)]
pub struct Row {
    /// The nearest point.
    pub nearest: usize,
    /// The squared distance to it.
    pub distance: f64,
    /// Whether the kernel would not link even that point, were its weights not relative.
    pub is_far: bool,
    /// The points that have a weight.
    pub points: Vec<u32>,
    /// Their weights, relative to the largest.
    pub weights: Vec<f32>,
    exponents: Vec<f64>,
    ranks: Vec<u64>,
    candidates: [Hits; 2],
}

/// Computes rows of a kernel for one set of queries. Each thread needs its own.
pub struct Extender<'a> {
    kernel: &'a Kernel,
    searches: [Search<'a>; 2],
    row: Row,
}

impl Kernel {
    /// The matrix of the `index` that this kernel was made for, again.
    pub fn matrix(&self, store: &Store, index: &Index, entries: usize) -> Result<Packed, Error> {
        match self {
            Self::Fixed(kernel) => kernel.matrix(store, index, entries),
            Self::Local(kernel) => Ok(LocalKernel::new(store, index, kernel.m)?.1),
        }
    }

    /// A maker of [`Extender`]s from `queries` to `index`, and the rows to ask each for at once.
    pub fn extension<'a>(
        &'a self,
        store: &Store,
        index: &'a Index,
        queries: &'a Index,
    ) -> Result<(impl Fn() -> Extender<'a> + Sync, usize), Error> {
        let entries = match self {
            Self::Fixed(_) => 64,
            Self::Local(kernel) => kernel.prepare(store, index).map(|()| 2 * kernel.m)?,
        };
        let (search, run) = Search::plan(store, index, queries, entries)?;
        let searches = move || [search(), search()];
        Ok((move || Extender { kernel: self, searches: searches(), row: Row::default() }, run))
    }

    /// Sets `row` for a query whose squared `distances` to some of the points are known, which
    /// must include all that matter. Returns false if there are none.
    pub fn extend_from(&self, distances: impl Iterator<Item = (u32, f64)>, row: &mut Row) -> bool {
        let [mut near, mut other] = std::mem::take(&mut row.candidates);
        near.clear();
        other.clear();
        distances.for_each(|(j, r)| near.push(j, r));
        let any = !near.ids().is_empty();
        if any {
            match self {
                Self::Fixed(kernel) => {
                    let limit = kernel.limit_from(ranked(near.distances(), 1, &mut row.ranks));
                    near.iter().filter(|hit| hit.1 <= limit).for_each(|(j, r)| other.push(j, r));
                }
                Self::Local(kernel) => {
                    let reaching =
                        near.iter().filter(|&(j, r)| r <= kernel.reaches[j as usize] * TIE);
                    reaching.for_each(|(j, r)| other.push(j, r));
                    near.keep_nearest(kernel.m + 1, &mut row.ranks);
                }
            }
            simd(
                #[inline(always)]
                || self.weigh(&near, &other, row),
            );
        }
        row.candidates = [near, other];
        any
    }

    /// Sets `row` from a query's `near`est points and the `other`s that the kernel links it to.
    #[inline(always)]
    fn weigh(&self, near: &Hits, other: &Hits, row: &mut Row) {
        let nearest =
            near.iter().map(|(j, r)| (r.to_bits(), j)).min().expect("an index has points");
        (row.distance, row.nearest) = (f64::from_bits(nearest.0), nearest.1 as usize);
        let Row { points, exponents, weights, ranks, distance, .. } = row;
        points.clear();
        exponents.clear();
        match self {
            Self::Fixed(kernel) => {
                points.extend(other.ids());
                exponents
                    .extend(other.distances().iter().map(|r| (r - *distance) / kernel.epsilon));
                row.is_far = *distance > FAR * kernel.epsilon;
            }
            // The nearest point stands in for the query when neighbours are counted.
            Self::Local(kernel) => {
                let scale = ranked(near.distances(), kernel.m.div_ceil(2) + 1, ranks);
                let (scales, farthest) = (&*kernel.scales, near.farthest());
                let is_new = |&(j, r): &(u32, f64)| {
                    r > farthest || !near.ids().iter().fold(false, |any, &i| any | (i == j))
                };
                // A search finds points in an order that depends on the other queries, and sums
                // over the row must not.
                ranks.clear();
                ranks.extend(near.ids().iter().zip(0..).map(|(&j, at)| u64::from(j) << 32 | at));
                ranks.sort_unstable();
                let hit = |&key: &u64| ((key >> 32) as u32, near.distances()[key as u32 as usize]);
                for (j, r) in ranks.iter().map(hit).chain(other.iter().filter(is_new)) {
                    points.push(j);
                    exponents.push(exponent(r, scale, scales[j as usize]));
                }
                row.is_far = *distance > FAR * kernel.reaches[row.nearest];
            }
        }
        let least =
            exponents.iter().fold(f64::INFINITY, |least, &x| if x < least { x } else { least });
        weights.resize(exponents.len(), 0.0);
        for (weight, x) in weights.iter_mut().zip(&*exponents) {
            *weight = decay(x - least);
        }
    }

    /// The derivatives of `ln W` for each of the `points` of a query's row, which lie at these
    /// squared `distances`: by that distance, and by the query's own `σ²`. The second result is the
    /// place of the point whose distance is that `σ²`.
    pub fn slopes(&self, points: &[u32], distances: &[f64]) -> (Vec<[f64; 2]>, usize) {
        match self {
            Self::Fixed(kernel) => (vec![[-kernel.epsilon.recip(), 0.0]; points.len()], 0),
            Self::Local(kernel) => {
                let scale = ranked(distances, kernel.m.div_ceil(2) + 1, &mut Vec::new());
                let slopes = points.iter().zip(distances).map(|(&j, &r)| {
                    let other = kernel.scales[j as usize];
                    [-exponent(1.0, scale, other), exponent(r, scale, other) / (scale + other)]
                });
                (slopes.collect(), distances.iter().position(|&r| r == scale).unwrap_or(0))
            }
        }
    }

    /// Appends the kernel's bandwidths to a file.
    pub fn save(&self, out: &mut Saver) -> io::Result<()> {
        match self {
            Self::Fixed(kernel) => out.put(&[0.0, kernel.epsilon, kernel.limit]),
            Self::Local(kernel) => {
                out.put(&[kernel.m as f64])?;
                out.put(&kernel.scales)?;
                out.put(&kernel.reaches)
            }
        }
    }

    /// The kernel that comes next in a file.
    pub fn load(store: &Store, from: &mut Loader) -> Result<Self, Error> {
        let head = from.get::<f64>(store)?;
        Ok(match head[0] as usize {
            0 => Self::Fixed(FixedKernel { epsilon: head[1], limit: head[2] }),
            m => Self::Local(LocalKernel::with(m, from.get(store)?, from.get(store)?)),
        })
    }
}

impl FixedKernel {
    /// The cutoff for a query this far from its nearest point. If that is beyond the cutoff, the
    /// cutoff is relative to it.
    fn limit_from(&self, nearest: f64) -> f64 {
        self.limit + if nearest > self.limit { nearest } else { 0.0 }
    }
}

impl Extender<'_> {
    /// Calls `visit` with the row of each of the queries `rows`, in order.
    pub fn rows(&mut self, rows: Range<usize>, mut visit: impl FnMut(&Row)) {
        let Self { kernel, searches: [first, second], row } = self;
        let (near, others) = match kernel {
            Kernel::Fixed(kernel) => {
                let near = first.nearest(rows.clone(), 1);
                let limit = |row: usize| {
                    let distances = near[row - rows.start].distances().iter().copied();
                    kernel.limit_from(distances.fold(f64::INFINITY, f64::min))
                };
                (near, second.within(rows.clone(), limit))
            }
            Kernel::Local(kernel) => (
                first.nearest(rows.clone(), kernel.m + 1),
                second.reaching(rows, kernel.summary.get().expect("`extension` made it")),
            ),
        };
        for (near, other) in near.iter().zip(others) {
            simd(
                #[inline(always)]
                || kernel.weigh(near, other, row),
            );
            visit(row);
        }
    }
}
