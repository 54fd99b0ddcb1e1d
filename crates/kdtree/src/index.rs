//! [`Index`]: points ready to be searched, in a tree or in cells, whichever suits them.

use std::io;

use heatwalk_store::{Array, Error, Loader, Saver, Sparse, Store, simd};
use rayon::prelude::*;

use crate::LEAF;
use crate::cells::{Cells, distance};
use crate::search::Search;
use crate::tree::Tree;

/// A tree is the faster up to this many axes, whatever the points.
const FEW_AXES: usize = 6;

/// With more axes, it is the faster if the points lie on something of this dimension or less.
const THIN: f64 = 3.5;

/// Points in an order that keeps near ones together. A point's index is its place in that order.
pub struct Index(pub(crate) Kind);

#[allow(clippy::large_enum_variant, reason = "there is one for a whole data set")]
pub(crate) enum Kind {
    Tree(Tree),
    Cells(Cells),
}

macro_rules! either {
    ($kind:expr, $index:ident => $body:expr) => {
        match $kind {
            Kind::Tree($index) => $body,
            Kind::Cells($index) => $body,
        }
    };
}

impl Index {
    /// The points that the array needs room for, if an index is to hold `n` without copying it.
    pub fn room_for(n: usize) -> usize {
        n.next_multiple_of(LEAF)
    }

    /// Indexes the finite, row-major `points`, one for each of `ids` and at least one, and
    /// permutes `ids` into the index's order. Searches are exact until [`Self::relax`].
    pub fn new(
        store: &Store,
        points: Array<f64>,
        ids: &mut [u32],
        seed: u64,
    ) -> Result<Self, Error> {
        let dim = points.len() / ids.len();
        Ok(Self(if dim <= FEW_AXES || intrinsic_dimension(&points, dim) <= THIN {
            Kind::Tree(Tree::new(store, points, ids)?)
        } else {
            Kind::Cells(Cells::new(store, points, ids, seed)?)
        }))
    }

    /// Orders other `points` as queries of this index, and `ids` with them.
    pub fn arrange(
        &self,
        store: &Store,
        points: Array<f64>,
        ids: &mut [u32],
    ) -> Result<Self, Error> {
        Ok(Self(match &self.0 {
            Kind::Tree(_) => Kind::Tree(Tree::new(store, points, ids)?),
            Kind::Cells(cells) => Kind::Cells(cells.arrange(store, points, ids)?),
        }))
    }

    /// Makes searches for about `m` nearest approximate, if that saves much, and returns their
    /// recall on a sample: at least 0.97. Searches within a radius stay exact.
    pub fn relax(&mut self, store: &Store, m: usize, seed: u64) -> Result<Option<f64>, Error> {
        match &mut self.0 {
            Kind::Tree(_) => Ok(None),
            Kind::Cells(cells) => cells.relax(store, m, seed),
        }
    }

    /// Whether searches find every neighbour.
    pub fn is_exact(&self) -> bool {
        !matches!(&self.0, Kind::Cells(cells) if cells.caution < 1.0)
    }

    /// Whether the points fill many dimensions, so that near ones have few neighbours in common.
    pub fn is_high_dimensional(&self) -> bool {
        matches!(self.0, Kind::Cells(_))
    }

    /// Frees what only a search needs, until the next one.
    pub fn rest(&mut self) {
        if let Kind::Cells(cells) = &mut self.0 {
            cells.rest();
        }
    }

    /// The number of points, hidden ones included.
    pub fn n_points(&self) -> usize {
        either!(&self.0, index => index.n_points())
    }

    /// The number of coordinates of a point.
    pub fn dim(&self) -> usize {
        either!(&self.0, index => index.dim())
    }

    /// Sets `out` to the coordinates of point `i`, which are NaN if it is hidden.
    pub fn read(&self, i: usize, out: &mut [f64]) {
        either!(&self.0, index => index.read(i, out))
    }

    /// Keeps point `i` out of all later searches, and forgets its coordinates.
    pub fn hide(&mut self, i: usize) {
        self.restore(i, &vec![f64::NAN; self.dim()]);
    }

    /// Gives a hidden point its coordinates back.
    pub fn restore(&mut self, i: usize, point: &[f64]) {
        either!(&mut self.0, index => index.set(i, point))
    }

    /// The coordinates of `count` points, spread evenly through the order, or of all if fewer.
    /// The next point stands in for a hidden one.
    pub fn thinned(&self, store: &Store, count: usize) -> Result<Array<f64>, Error> {
        let (n, count) = (self.n_points(), count.min(self.n_points()));
        let mut points = store.zeros::<f64>(count * self.dim())?;
        for (s, point) in points.chunks_mut(self.dim()).enumerate() {
            let from = (2 * s + 1) * n / (2 * count);
            (from..n).chain(0..from).find(|&i| {
                self.read(i, point);
                !point[0].is_nan()
            });
        }
        Ok(points)
    }

    /// The points that [`Self::thinned`] gives, as queries of this index.
    pub fn sample(&self, store: &Store, count: usize) -> Result<Self, Error> {
        self.arrange(store, self.thinned(store, count)?, &mut vec![0; count.min(self.n_points())])
    }

    /// For each of `queries`, the `m` nearest points and their ties, with squared distances.
    /// If `queries` is this index, no point finds itself.
    pub fn nearest(&self, store: &Store, queries: &Self, m: usize) -> Result<Sparse<f64>, Error> {
        let _span = tracing::debug_span!("neighbours").entered();
        Search::rows(store, self, queries, m + m / 16, |search, rows, out| {
            for hits in search.nearest(rows, m) {
                out.add(hits.ids()).copy_from_slice(hits.distances());
                out.end_row();
            }
        })
    }

    /// A copy whose points can be hidden and restored.
    pub fn copy(&self, store: &Store) -> Result<Self, Error> {
        Ok(Self(match &self.0 {
            Kind::Tree(tree) => Kind::Tree(tree.copy(store)?),
            Kind::Cells(cells) => Kind::Cells(cells.copy(store)?),
        }))
    }

    /// Appends the index to a file.
    pub fn save(&self, out: &mut Saver) -> io::Result<()> {
        out.put(&[u64::from(self.is_high_dimensional()), self.dim() as u64])?;
        either!(&self.0, index => index.save(out))
    }

    /// The index that comes next in a file.
    pub fn load(store: &Store, from: &mut Loader) -> Result<Self, Error> {
        let head = from.get::<u64>(store)?;
        Ok(Self(match (head[0], head[1] as usize) {
            (0, dim) => Kind::Tree(Tree::load(store, dim, from)?),
            (_, dim) => Kind::Cells(Cells::load(store, dim, from)?),
        }))
    }
}

/// The dimension that the spacing of near points suggests (Levina and Bickel, 2004), from a few
/// queries against a few million coordinates.
fn intrinsic_dimension(points: &[f64], dim: usize) -> f64 {
    const QUERIES: usize = 16;
    const NEAREST: usize = 10;
    let n = points.len() / dim;
    let step = n.div_ceil(((1 << 21) / dim).max(256));
    let log_ratios = |query: usize| {
        let query = &points[(2 * query + 1) * n / (2 * QUERIES) * dim..][..dim];
        let mut distances = Vec::with_capacity(n / step + 1);
        simd(
            #[inline(always)]
            || {
                for point in points.chunks_exact(dim).step_by(step) {
                    distances.push(distance(query, point));
                }
            },
        );
        distances.retain(|&r| r > 0.0);
        if distances.len() <= NEAREST {
            return 0.0;
        }
        let (nearer, last, _) = distances.select_nth_unstable_by(NEAREST, f64::total_cmp);
        nearer.iter().map(|r| 0.5 * (*last / r).ln()).sum::<f64>()
    };
    let sums: Vec<_> = (0..QUERIES).into_par_iter().map(log_ratios).collect();
    (QUERIES * NEAREST) as f64 / sums.iter().sum::<f64>()
}
