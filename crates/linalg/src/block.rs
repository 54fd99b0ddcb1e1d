//! Tall blocks of vectors, and dense products on them a cache-sized tile at a time.

use std::ops::Range;

use faer::{Accum, Mat, MatMut, MatRef, Par};
use heatwalk_store::{Array, Error, Store, simd};
use rayon::iter::plumbing::{Producer, ProducerCallback};
use rayon::prelude::*;

use crate::product::{Real, STRIP};

/// Rows that go through a sparse product and the dense ones after it while they are in cache.
pub(crate) const TILE: usize = 128;

/// `width` vectors, stored by rows. The width is a multiple of [`STRIP`].
pub(crate) struct Block<T: Real = f64> {
    pub values: Array<T>,
    pub width: usize,
}

impl<T: Real> Block<T> {
    pub fn zeros(store: &Store, n: usize, width: usize) -> Result<Self, Error> {
        Ok(Self { values: store.hot().zeros(n * width)?, width })
    }

    pub fn n_rows(&self) -> usize {
        self.values.len() / self.width
    }

    #[inline(always)]
    pub fn strips(&self) -> &[[T; STRIP]] {
        self.values.as_chunks().0
    }

    #[inline(always)]
    pub fn rows(&self, rows: &Range<usize>) -> &[T] {
        &self.values[rows.start * self.width..rows.end * self.width]
    }

    /// The rows of each task, for passes that only read.
    pub fn tasks(&self) -> impl IndexedParallelIterator<Item = Range<usize>> + use<T> {
        let (n, step) = (self.n_rows(), task_rows(self.n_rows()));
        (0..n.div_ceil(step)).into_par_iter().map(move |task| task * step..n.min((task + 1) * step))
    }

    /// The rows of each task, and its part of the block.
    pub fn tasks_mut(&mut self) -> impl IndexedParallelIterator<Item = (Range<usize>, &mut [T])> {
        let step = task_rows(self.n_rows()) * self.width;
        self.tasks().zip(self.values.par_chunks_mut(step))
    }
}

/// Few enough that sums in `f32` stay accurate, and enough that adding them up costs little.
pub(crate) fn task_rows(n: usize) -> usize {
    (n / 64).clamp(4 * TILE, 16 * TILE).next_multiple_of(TILE)
}

impl Block {
    /// Adds seeded noise, uniform within `±size`, to every entry.
    pub fn add_noise(&mut self, size: f64, seed: u64) {
        self.tasks_mut().for_each(|(rows, part)| {
            let mut rng =
                fastrand::Rng::with_seed(seed ^ (rows.start as u64).rotate_left(32)).fork();
            for x in part {
                *x += size * (2.0 * rng.f64() - 1.0);
            }
        });
    }

    /// Copies a block of the same size.
    pub fn widen(&mut self, from: &Block<f32>) {
        self.tasks_mut().for_each(|(rows, part)| {
            part.iter_mut().zip(from.rows(&rows)).for_each(|(wide, &x)| *wide = x.into());
        });
    }

    /// Replaces this block `X` by `X·own + Σ B·C` over the `others`, pairs of a block and `C`.
    pub fn combine(&mut self, own: MatRef<'_, f64>, others: &[(&Block, MatRef<'_, f64>)]) {
        let width = self.width;
        let own = own.transpose().to_owned();
        let others: Vec<_> =
            others.iter().map(|(block, c)| (block, c.transpose().to_owned())).collect();
        self.tasks_mut().for_each(|(rows, part)| {
            let mut old = Vec::new();
            for (rows, tile) in tiles(rows).zip(part.chunks_mut(TILE * width)) {
                tile.clone_into(&mut old);
                transform(tile, Accum::Replace, &old, &own);
                others
                    .iter()
                    .for_each(|(block, c)| transform(tile, Accum::Add, block.rows(&rows), c));
            }
        });
    }
}

pub(crate) fn tiles(rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    rows.clone().step_by(TILE).map(move |first| first..rows.end.min(first + TILE))
}

/// Sets or adds `tile · C` to `out`, given `Cᵀ`.
pub(crate) fn transform<T: Real>(out: &mut [T], accum: Accum, tile: &[T], transposed: &Mat<T>) {
    let rows = tile.len() / transposed.ncols();
    let out = MatMut::from_column_major_slice_mut(out, transposed.nrows(), rows);
    let tile = MatRef::from_column_major_slice(tile, transposed.ncols(), rows);
    faer::linalg::matmul::matmul(out, accum, transposed, tile, T::from(1.0), Par::Seq);
}

/// A running sum of products `AᵀB` of tiles, in their own precision.
pub(crate) struct Gram<T>(Mat<T>);

impl<T: Real> Gram<T> {
    pub fn new(width: usize) -> Self {
        Self(Mat::zeros(width, width))
    }

    pub fn add(&mut self, a: &[T], b: &[T]) {
        let width = self.0.nrows();
        let [a, b] =
            [a, b].map(|tile| MatRef::from_column_major_slice(tile, width, tile.len() / width));
        faer::linalg::matmul::matmul(
            &mut self.0,
            Accum::Add,
            a,
            b.transpose(),
            T::from(1.0),
            Par::Seq,
        );
    }

    pub fn finish(self) -> Mat<f64> {
        Mat::from_fn(self.0.nrows(), self.0.ncols(), |i, j| self.0[(i, j)].into())
    }
}

/// Adds up the tasks' lists of matrices, by halves. Unlike rayon's own reductions, the order of
/// the additions is fixed.
pub(crate) fn total<L>(tasks: impl IndexedParallelIterator<Item = L>) -> L
where
    L: AsRef<[Mat<f64>]> + AsMut<[Mat<f64>]> + Send,
{
    struct Halves(usize);

    impl<L: AsRef<[Mat<f64>]> + AsMut<[Mat<f64>]> + Send> ProducerCallback<L> for Halves {
        type Output = L;

        fn callback<P: Producer<Item = L>>(self, tasks: P) -> L {
            let half = self.0 / 2;
            if half == 0 {
                return tasks.into_iter().next().expect("a block has rows");
            }
            let (first, second) = tasks.split_at(half);
            let (mut sums, rest) =
                rayon::join(|| Self(half).callback(first), || Self(self.0 - half).callback(second));
            sums.as_mut().iter_mut().zip(rest.as_ref()).for_each(|(sum, rest)| *sum += rest);
            sums
        }
    }

    let count = tasks.len();
    tasks.with_producer(Halves(count))
}

/// Sets `out` to `convert(x, factors[row])` for each `x` of `tile`.
#[inline(always)]
pub(crate) fn map_rows<A: Real, B: Real>(
    out: &mut Vec<B>,
    tile: &[A],
    factors: &[f64],
    convert: impl Fn(A, f64) -> B,
) {
    out.resize(tile.len(), B::from(0.0));
    let strips = tile.len() / factors.len() / STRIP;
    let (out, tile) = (out.as_chunks_mut::<STRIP>().0, tile.as_chunks::<STRIP>().0);
    simd(
        #[inline(always)]
        || {
            for ((out, row), &factor) in
                out.chunks_exact_mut(strips).zip(tile.chunks_exact(strips)).zip(factors)
            {
                for (out, x) in out.iter_mut().zip(row) {
                    *out = std::array::from_fn(|lane| convert(x[lane], factor));
                }
            }
        },
    );
}
