//! The leading eigenpairs of the covariance.
//!
//! With few features `C` is formed and solved whole. Otherwise restarted block Lanczos, fully
//! orthogonalised, takes a pass over the rows for each step, until every axis `v` of variance `θ`
//! has `‖Cv − θv‖ ≤ max(1e-3·θ, 1e-12·θ₁)`. Axes that stand out from the noise are by then right
//! to more digits.
//!
//! Sparse rows are multiplied in `f32`. One pass in `f64` then measures what that did to the
//! residuals, and if it matters, as it does for very unequal variances, all is done again in `f64`.

use faer::linalg::matmul::matmul;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{Accum, Mat, MatMut, MatRef, Par, Side};
use heatwalk_linalg::dense_bytes;
use rayon::prelude::*;

use super::covariance::{Covariance, STRIP};
use super::tiles::Tiles;
use crate::Error;

const TOLERANCE: f64 = 1e-3;
const FLOOR: f64 = 1e-12;
const MOST_STEPS: usize = 1000;

/// Products in `f32` leave this share of each target to their rounding, and give up on a variance
/// under that share of the largest.
const MARGIN: f64 = 0.1;
const FAINT: f64 = 1e-6;

/// The random sums of the axes that the rounding is measured on.
const PROBES: usize = 4;

/// The features in one task of a product with the basis.
const RUN: usize = 1024;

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
            let search = |tiles| lanczos(covariance, tiles, count, block, seed);
            let tiles = Tiles::of(covariance)?;
            let mut found = search(tiles.as_ref())?;
            if found.is_none() && tiles.is_some() {
                found = search(None)?;
            }
            let axes = found.ok_or(Error::PcaNotConverged)?;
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

    /// Whether the residuals are `rest·ends`, to well within the [`MARGIN`] of their targets.
    fn have_residuals(
        &self,
        covariance: &Covariance,
        rest: &Mat<f64>,
        ends: MatRef<'_, f64>,
        rng: &mut fastrand::Rng,
    ) -> Result<bool, Error> {
        let (count, variances) = (self.variances.len(), &self.variances);
        let mix =
            Mat::from_fn(count, PROBES, |i, _| (2.0 * rng.f64() - 1.0) / self.target(variances[i]));
        let stretched = Mat::from_fn(count, PROBES, |i, j| variances[i] * mix[(i, j)]);
        let mut product = Mat::zeros(rest.nrows(), PROBES);
        covariance.multiply::<PROBES>((&self.vectors * &mix).as_ref(), product.as_mut())?;
        let error = product - &self.vectors * stretched - rest * (ends * mix);
        Ok(error.norm_l2() <= MARGIN / 3.0)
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
/// Multiplies by the `tiles` if there are any. Gives nothing if the targets are out of reach.
fn lanczos(
    covariance: &Covariance,
    tiles: Option<&Tiles>,
    count: usize,
    block: usize,
    seed: u64,
) -> Result<Option<Axes>, Error> {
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
            let out = rest.subcols_mut(first, STRIP);
            match tiles {
                Some(tiles) => tiles.multiply(strip, out)?,
                None => covariance.multiply::<STRIP>(strip, out)?,
            }
        }
        size += block;
        let overlaps = remove(basis.rb().subcols(0, size), rest.as_mut());
        projected.submatrix_mut(size - block, 0, block, size).copy_from(overlaps.transpose());
        largest = largest.max(overlaps.norm_max());
        if size < count {
            continue;
        }

        let ritz = Axes::leading(projected.submatrix(0, 0, size, size), kept.min(size))?;
        let ends = ritz.vectors.submatrix(size - block, 0, block, count);
        let share = if tiles.is_some() { 1.0 - MARGIN } else { 1.0 };
        // The last axis is the likeliest to fail.
        let is_met =
            |i: usize| (&rest * ends.col(i)).norm_l2() <= share * ritz.target(ritz.variances[i]);
        if (0..count).rev().all(is_met) {
            let vectors = basis.rb().subcols(0, size) * ritz.vectors.subcols(0, count);
            let axes = Axes { variances: ritz.variances[..count].to_vec(), vectors };
            let holds =
                tiles.is_none() || axes.have_residuals(covariance, &rest, ends, &mut rng)?;
            return Ok(holds.then_some(axes));
        }
        if tiles.is_some() && size >= kept && ritz.variances[count - 1] < FAINT * largest {
            break;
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
    Ok(None)
}

/// Takes from `block` its part in the span of `basis`, and returns that part's coefficients.
fn remove(basis: MatRef<'_, f64>, block: MatMut<'_, f64>) -> Mat<f64> {
    let (mut tasks, mut left) = (Vec::new(), block);
    for first in (0..basis.nrows()).step_by(RUN) {
        let rows = RUN.min(left.nrows());
        let (part, later) = left.split_at_row_mut(rows);
        tasks.push((basis.subrows(first, rows), part));
        left = later;
    }
    let parts: Vec<_> =
        tasks.par_iter().map(|(basis, part)| basis.transpose() * part.rb()).collect();
    let overlaps = parts.into_iter().reduce(|a, b| a + b).expect("there are features");
    tasks
        .into_par_iter()
        .for_each(|(basis, part)| matmul(part, Accum::Add, basis, &overlaps, -1.0, Par::Seq));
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
