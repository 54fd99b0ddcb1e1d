//! The leading eigenpairs of the covariance.
//!
//! With few features `C` is formed and solved whole. Otherwise restarted block Lanczos, fully
//! orthogonalised, takes a pass over the rows for each step, until every axis `v` of variance `θ`
//! has `‖Cv − θv‖ ≤ max(1e-3·θ, 1e-12·θ₁)`. Axes that stand out from the noise are by then right
//! to many more digits.

use faer::linalg::matmul::matmul;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, Mat, MatMut, MatRef, Par, Side};
use heatwalk_linalg::dense_bytes;

use super::covariance::{Covariance, STRIP};
use crate::Error;

const TOLERANCE: f64 = 1e-3;
const FLOOR: f64 = 1e-12;
const MOST_STEPS: usize = 1000;

/// Orthonormal columns, and the variance along each, largest first.
pub(super) struct Axes {
    pub variances: Vec<f64>,
    pub vectors: Mat<f64>,
}

impl Axes {
    /// The first `count`. The largest variance of a feature must be about 1, or 0.
    pub fn of(covariance: &Covariance, count: usize, seed: u64) -> Result<Self, Error> {
        let (n, width) = (covariance.rows.shape().0, covariance.features.width());
        let tall = covariance.rows.sparse().is_none() && width <= 2048 && n >= 4 * width;
        for block in [STRIP * count.div_ceil(128), count.next_multiple_of(STRIP)] {
            if tall || width <= 2 * capacity(count, block) {
                break;
            }
            let axes = lanczos(covariance, count, block, seed)?;
            if block >= count || !axes.may_lack_copies(block) {
                return Ok(axes);
            }
        }
        let _room = covariance.store.reserve(dense_bytes(width))?;
        Self::leading(covariance.lower_half()?.as_ref(), count)
    }

    /// The first `count` eigenpairs of a symmetric matrix given by its lower half.
    fn leading(matrix: MatRef<'_, f64>, count: usize) -> Result<Self, Error> {
        let eigen = matrix.self_adjoint_eigen(Side::Lower).map_err(|_| Error::PcaNotConverged)?;
        Ok(Self {
            variances: eigen.S().column_vector().iter().rev().take(count).copied().collect(),
            vectors: eigen.U().reverse_cols().subcols(0, count).to_owned(),
        })
    }

    /// A block finds no more copies of an eigenvalue than it has vectors. That matters if smaller
    /// eigenvalues have taken the places of the others.
    fn may_lack_copies(&self, block: usize) -> bool {
        let slack = |variance: f64| self.target(variance);
        let last = self.variances[self.variances.len() - 1];
        (self.variances.windows(block))
            .any(|run| run[0] - run[block - 1] <= slack(run[0]) && run[0] - last > slack(run[0]))
    }

    fn target(&self, variance: f64) -> f64 {
        (TOLERANCE * variance).max(FLOOR * self.variances[0].max(1.0))
    }
}

/// The vectors in the basis when it is restarted.
fn capacity(count: usize, block: usize) -> usize {
    count + count.max(12 * STRIP).max(4 * block)
}

/// Keeps `CV = VH + RE`, with `V` orthonormal, `R` orthogonal to it, and `E` picking its last block.
fn lanczos(covariance: &Covariance, count: usize, block: usize, seed: u64) -> Result<Axes, Error> {
    let (store, width) = (covariance.store, covariance.features.width());
    let (most, kept) = (capacity(count, block), count + 2 * block);
    let _room = store.reserve(dense_bytes(most) + 8 * (width * (count + 5 * block)) as u64)?;
    let mut basis = store.hot().zeros::<f64>(width * most)?;
    let mut basis = MatMut::from_column_major_slice_mut(&mut basis, width, most);
    let (mut projected, mut rest) = (Mat::zeros(most, most), Mat::zeros(width, block));
    let (mut size, mut largest, mut rng) = (0, 1f64, fastrand::Rng::with_seed(seed));

    for _ in 0..MOST_STEPS {
        // Noise as small as rounding starts the search, and goes on with it where `R` lacks rank.
        let noise = 1e-14 * largest / (width as f64).sqrt();
        rest += Mat::from_fn(width, block, |_, _| noise * (2.0 * rng.f64() - 1.0));
        for _ in 0..2 {
            remove(basis.rb().subcols(0, size), rest.as_mut());
            orthonormalise(&mut rest);
        }
        basis.rb_mut().subcols_mut(size, block).copy_from(&rest);
        for first in (0..block).step_by(STRIP) {
            let strip = basis.rb().subcols(size + first, STRIP);
            covariance.multiply(strip, rest.subcols_mut(first, STRIP))?;
        }
        size += block;
        let overlaps = remove(basis.rb().subcols(0, size), rest.as_mut());
        projected.submatrix_mut(size - block, 0, block, size).copy_from(overlaps.transpose());
        largest = largest.max(overlaps.norm_max());
        if size < count {
            continue;
        }

        let ritz = Axes::leading(projected.submatrix(0, 0, size, size), kept.min(size))?;
        let residuals = &rest * ritz.vectors.submatrix(size - block, 0, block, count);
        if residuals.col_iter().zip(&ritz.variances).all(|(r, &v)| r.norm_l2() <= ritz.target(v)) {
            drop(residuals);
            let vectors = basis.rb().subcols(0, size) * ritz.vectors.subcols(0, count);
            return Ok(Axes { variances: ritz.variances[..count].to_vec(), vectors });
        }
        if size + block > most {
            for first in (0..width).step_by(256) {
                let tile = basis.rb_mut().subrows_mut(first, 256.min(width - first));
                let turned = tile.rb().subcols(0, size) * &ritz.vectors;
                tile.subcols_mut(0, kept).copy_from(turned);
            }
            projected.fill(0.0);
            (0..kept).for_each(|i| projected[(i, i)] = ritz.variances[i]);
            size = kept;
        }
    }
    Err(Error::PcaNotConverged)
}

/// Takes from `block` its part in the span of `basis`, and returns that part's coefficients.
fn remove(basis: MatRef<'_, f64>, block: MatMut<'_, f64>) -> Mat<f64> {
    let overlaps = basis.transpose() * block.rb();
    matmul(block, Accum::Add, basis, &overlaps, -1.0, Par::Seq);
    overlaps
}

/// By Gram–Schmidt. Householder's method would swap a column that all but cancels for an arbitrary
/// one, which may lie in the basis.
fn orthonormalise(block: &mut Mat<f64>) {
    for j in 0..block.ncols() {
        let (earlier, later) = block.as_mut().split_at_col_mut(j);
        let mut column = later.subcols_mut(0, 1);
        for _ in 0..2 {
            remove(earlier.rb(), column.rb_mut());
        }
        column *= 1.0 / column.norm_l2();
    }
}
