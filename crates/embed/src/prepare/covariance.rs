//! The features' covariance `C = ZᵀZ/n − mmᵀ`, whole or times a block, in one pass over the rows.
//!
//! `Z` is never held: dense rows go through matrix products a tile at a time, and sparse ones
//! entry by entry.

use std::ops::Range;

use faer::linalg::matmul::matmul;
use faer::linalg::matmul::triangular::{self, BlockStructure};
use faer::{Accum, Mat, MatMut, MatRef, Par};
use heatwalk_store::{Rows, Store, simd};

use super::features::{Features, Terms, combine, multiply_add};
use super::pass::{add, pass};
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

    /// Sets `out` to `C` times the `N` columns of `block`.
    pub fn multiply<const N: usize>(
        &self,
        block: MatRef<'_, f64>,
        mut out: MatMut<'_, f64>,
    ) -> Result<(), Error> {
        let (width, share) = (self.features.width(), 1.0 / self.rows.shape().0 as f64);
        let mut given = vec![[0.0; N]; width];
        transposed(&mut given).copy_from(block.transpose());
        let part = |run: Range<usize>| {
            let mut sum = vec![[0.0; N]; width];
            if self.rows.sparse().is_some() {
                self.features
                    .for_each(self.rows, run, |_, terms| add_row(terms, &given, &mut sum))?;
            } else {
                self.for_each_tile(run, |tile| {
                    let scores = block.transpose() * tile;
                    matmul(
                        transposed(&mut sum),
                        Accum::Add,
                        scores,
                        tile.transpose(),
                        1.0,
                        Par::Seq,
                    );
                })?;
            }
            Ok(sum)
        };
        let bytes = 8 * width * (N + self.tile_rows());
        let mut sum = pass(self.store, self.rows, bytes, part, |total, part| {
            add(total.as_flattened_mut(), part.as_flattened());
        })?;
        out.copy_from(transposed(&mut sum).transpose());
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

/// Adds `zzᵀ·block` to `sum`, for the row `z` that has these `terms`.
fn add_row<const N: usize>(terms: &Terms, block: &[[f64; N]], sum: &mut [[f64; N]]) {
    simd(
        #[inline(always)]
        || {
            let mut scores = [0.0; N];
            combine(&mut scores, terms, block);
            for &(j, x) in terms {
                sum[j] = multiply_add(x, scores, sum[j]);
            }
        },
    );
}

/// The transpose of the block that has these `rows`.
fn transposed<const N: usize>(rows: &mut [[f64; N]]) -> MatMut<'_, f64> {
    let count = rows.len();
    MatMut::from_column_major_slice_mut(rows.as_flattened_mut(), N, count)
}
