//! The features' covariance `C = ZᵀZ/n − mmᵀ`, whole or times a block, in one pass over the rows.
//!
//! `Z` is never held: dense rows go through matrix products a tile at a time, and sparse ones
//! entry by entry.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, Mat, MatMut, MatRef, Par};
use heatwalk_store::{Rows, Store};

use super::features::Features;
use super::pass::{add, pass};
use super::sparse_tile::SparseTile;
use crate::Error;

/// Vectors in a product. More would find the axes in fewer passes, but fall out of the cache.
pub(super) const STRIP: usize = 16;

pub(super) struct Covariance<'a> {
    pub store: &'a Store,
    pub rows: &'a dyn Rows,
    pub features: Features,
    /// The features' means `m`, as a column. None is large beside its feature's deviation, so
    /// little cancels.
    pub means: Mat<f64>,
}

impl Covariance<'_> {
    /// `C`, of which only the lower half is right.
    pub fn lower_half(&self) -> Result<Mat<f64>, Error> {
        let (width, share) = (self.features.width(), 1.0 / self.rows.shape().0 as f64);
        let part = |run| {
            let mut sum = Mat::zeros(width, width);
            self.for_each_tile(run, |tile| {
                let (half, whole) = (BlockStructure::TriangularLower, BlockStructure::Rectangular);
                let (sum, other) = (sum.as_mut(), tile.transpose());
                triangular::matmul(
                    sum,
                    half,
                    Accum::Add,
                    tile,
                    whole,
                    other,
                    whole,
                    share,
                    Par::Seq,
                );
            })?;
            Ok(sum)
        };
        let bytes = 8 * width * (width + self.tile_rows());
        let mut sum = pass(self.store, self.rows, bytes, part, |total, part| *total += part)?;
        matmul(&mut sum, Accum::Add, &self.means, self.means.transpose(), -1.0, Par::Seq);
        Ok(sum)
    }

    /// Sets `out` to `C` times the [`STRIP`] columns of `block`.
    pub fn multiply(&self, block: MatRef<'_, f64>, mut out: MatMut<'_, f64>) -> Result<(), Error> {
        let (width, share) = (self.features.width(), 1.0 / self.rows.shape().0 as f64);
        let mut given = Strips::zeros(width);
        given.matrix().copy_from(block.transpose());
        let part = |run: Range<usize>| {
            let mut sum = Strips::zeros(width);
            if let Some(sparse) = self.rows.sparse() {
                let mut tile = SparseTile::new(width, sparse.n_entries() / self.rows.shape().0);
                self.features.for_each(self.rows, run.clone(), |row, terms| {
                    tile.push(terms);
                    if tile.is_full() || row + 1 == run.end {
                        tile.drain(given.rows(), sum.rows_mut());
                    }
                })?;
            } else {
                self.for_each_tile(run, |tile| {
                    let scores = block.transpose() * tile;
                    matmul(sum.matrix(), Accum::Add, scores, tile.transpose(), 1.0, Par::Seq);
                })?;
            }
            Ok(sum)
        };
        let tile = match self.rows.sparse() {
            Some(_) => SparseTile::BYTES,
            None => 8 * width * self.tile_rows(),
        };
        let mut sum =
            pass(self.store, self.rows, 8 * width * STRIP + tile, part, |total, part| {
                add(total.rows_mut().as_flattened_mut(), part.rows().as_flattened());
            })?;
        out.copy_from(sum.matrix().transpose());
        out *= share;
        matmul(out, Accum::Add, &self.means, self.means.transpose() * block, -1.0, Par::Seq);
        Ok(())
    }

    fn tile_rows(&self) -> usize {
        ((1 << 18) / self.features.width()).clamp(8, 256)
    }

    /// Calls `visit` with a few rows at a time, as the columns of a matrix.
    fn for_each_tile(
        &self,
        run: Range<usize>,
        mut visit: impl FnMut(MatRef<'_, f64>),
    ) -> Result<(), Error> {
        let step = self.tile_rows().min(run.len());
        let mut tile = Mat::zeros(self.features.width(), step);
        for first in run.clone().step_by(step) {
            let count = step.min(run.end - first);
            for i in 0..count {
                self.features.read(self.rows, first + i, tile.col_as_slice_mut(i))?;
            }
            visit(tile.subcols(0, count));
        }
        Ok(())
    }
}

/// A block by rows, each on cache lines of its own.
struct Strips(Vec<Strip>);

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(128))]
struct Strip([f64; STRIP]);

impl Strips {
    fn zeros(rows: usize) -> Self {
        Self(vec![Strip([0.0; STRIP]); rows])
    }

    fn rows(&self) -> &[[f64; STRIP]] {
        bytemuck::cast_slice(&self.0)
    }

    fn rows_mut(&mut self) -> &mut [[f64; STRIP]] {
        bytemuck::cast_slice_mut(&mut self.0)
    }

    /// The block, transposed.
    fn matrix(&mut self) -> MatMut<'_, f64> {
        let rows = self.0.len();
        MatMut::from_column_major_slice_mut(self.rows_mut().as_flattened_mut(), STRIP, rows)
    }
}
