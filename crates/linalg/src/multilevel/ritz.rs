//! LOBPCG's small problem: the lowest Ritz pairs in the span of `[X, P, W]`.
//!
//! Every entry of `XᵀL·` is formed as `Rᵀ· + ΘXᵀD·`. A vector's correction then depends on its
//! residual alone, and rounding in the other terms cancels. Field names spell the products:
//! `xdw` is `XᵀDW`, and `sums` are those of `D` times the block over each component.

use faer::{Mat, MatRef};
use heatwalk_store::{Loader, Saver, Store};

use crate::dense::eigen;
use crate::{Error, Laplacian};

/// Directions whose squared length falls by this much when the others are taken out are dropped,
/// since products in `f32` say too little about them.
const DEPENDENT: f64 = 2e-5;

pub(super) struct OfVectors {
    pub xdx: Mat<f64>,
    pub xr: Mat<f64>,
    pub sums: Mat<f64>,
}

/// Known from the last small problem.
pub(super) struct OfSteps {
    xdp: Mat<f64>,
    pdp: Mat<f64>,
    plp: Mat<f64>,
    /// The energy that `P` would have if none of the `W` in it had cancelled. Rounding errors in
    /// the other fields are relative to this.
    gross: Mat<f64>,
    sums: Mat<f64>,
}

pub(super) struct OfDirections {
    pub xdw: Mat<f64>,
    pub pdw: Mat<f64>,
    pub wdw: Mat<f64>,
    pub rp: Mat<f64>,
    pub rw: Mat<f64>,
    pub plw: Mat<f64>,
    pub wlw: Mat<f64>,
    pub sums: Mat<f64>,
}

pub(super) struct Update {
    pub values: Vec<f64>,
    /// The new `X` is `[X, P, W]` times this, less `means` on each component.
    pub coefficients: Mat<f64>,
    pub means: Mat<f64>,
    pub of_steps: OfSteps,
}

impl OfSteps {
    pub fn save(&self, out: &mut Saver) -> std::io::Result<()> {
        let Self { xdp, pdp, plp, gross, sums } = self;
        let entries = |m: &Mat<f64>| {
            (0..m.ncols()).flat_map(|j| m.col_as_slice(j).to_vec()).collect::<Vec<_>>()
        };
        [xdp, pdp, plp, gross, sums].into_iter().try_for_each(|matrix| out.put(&entries(matrix)))
    }

    pub fn load(&mut self, store: &Store, saved: &mut Loader) -> Result<(), Error> {
        let Self { xdp, pdp, plp, gross, sums } = self;
        for matrix in [xdp, pdp, plp, gross, sums] {
            *matrix = MatRef::from_column_major_slice(
                &saved.get::<f64>(store)?,
                matrix.nrows(),
                matrix.ncols(),
            )
            .to_owned();
        }
        Ok(())
    }

    /// For `P = 0`.
    pub fn none(width: usize, components: usize) -> Self {
        let zero = || Mat::zeros(width, width);
        Self {
            xdp: zero(),
            pdp: zero(),
            plp: zero(),
            gross: zero(),
            sums: Mat::zeros(width, components),
        }
    }
}

/// `scale` is positive, and about the highest of `values`.
pub(super) fn rayleigh_ritz(
    laplacian: &Laplacian,
    values: &[f64],
    scale: f64,
    x: &OfVectors,
    p: &OfSteps,
    w: &OfDirections,
) -> Result<Update, Error> {
    let width = values.len();
    let times_values = |m: &Mat<f64>| Mat::from_fn(width, width, |i, j| values[i] * m[(i, j)]);
    // Only upper halves are read, so each pair uses the residual of its lower vector.
    let xlx = x.xr.transpose() + times_values(&x.xdx);
    let (xlp, xlw) = (&w.rp + times_values(&p.xdp), &w.rw + times_values(&w.xdw));
    let stiffness = symmetric([&[&xlx, &xlp, &xlw], &[&p.plp, &w.plw], &[&w.wlw]]);
    let full_mass = symmetric([&[&x.xdx, &p.xdp, &w.xdw], &[&p.pdp, &w.pdw], &[&w.wdw]]);
    let parts = [&x.sums, &p.sums, &w.sums];
    let sums = Mat::from_fn(3 * width, x.sums.ncols(), |i, c| parts[i / width][(i % width, c)]);
    let means = laplacian.means(&sums);
    let mass = &full_mass - &means * sums.transpose();

    // Orthonormalise in L + scale·D. In D alone, the rough parts of W that matter most to the
    // residual would vanish beside its smooth parts.
    let energy = &stiffness + &mass * scale;
    let gross = Mat::from_fn(3 * width, 3 * width, |i, j| match (i / width, j / width) {
        (1, 1) => p.gross[(i - width, j - width)],
        _ if i == j => stiffness[(i, i)].abs() + scale * full_mass[(i, i)],
        _ => 0.0,
    });
    let mut basis = Mat::<f64>::zeros(3 * width, 0);
    for (range, least) in [(0..width, 1e-13), (width..3 * width, DEPENDENT)] {
        let unit =
            |i: usize| if gross[(i, i)] > 1e-60 { gross[(i, i)].sqrt().recip() } else { 0.0 };
        let new =
            Mat::from_fn(
                3 * width,
                range.len(),
                |i, j| if i == range.start + j { unit(i) } else { 0.0 },
            );
        let new = &new - &basis * (basis.transpose() * (&energy * &new));
        let (squares, axes) = eigen(sandwich(new.as_ref(), &energy, new.as_ref()).as_ref())?;
        let dropped = squares.partition_point(|&square| square < least);
        let (new, old) = (new * axes, basis.ncols());
        basis =
            Mat::from_fn(3 * width, old + range.len() - dropped, |i, j| match j.checked_sub(old) {
                None => basis[(i, j)],
                Some(j) => new[(i, dropped + j)] / squares[dropped + j].sqrt(),
            });
    }

    // The lowest μ have the highest 1/(μ + scale).
    let (inverses, vectors) = eigen(sandwich(basis.as_ref(), &mass, basis.as_ref()).as_ref())?;
    if inverses.len() < width || inverses[inverses.len() - width] <= 0.0 {
        return Err(Error::Breakdown);
    }
    let top = |j: usize| inverses.len() - 1 - j;
    let coefficients = &basis
        * Mat::from_fn(inverses.len(), width, |i, j| {
            vectors[(i, top(j))] / inverses[top(j)].sqrt()
        });
    let values = (0..width).map(|j| inverses[top(j)].recip() - scale).collect();

    let mut steps = coefficients.clone();
    steps.subrows_mut(0, width).fill(0.0);
    let of_steps = OfSteps {
        xdp: sandwich(coefficients.as_ref(), &mass, steps.as_ref()),
        pdp: sandwich(steps.as_ref(), &full_mass, steps.as_ref()),
        plp: sandwich(steps.as_ref(), &stiffness, steps.as_ref()),
        gross: sandwich(steps.as_ref(), &gross, steps.as_ref()),
        sums: steps.transpose() * &sums,
    };
    Ok(Update { values, means: coefficients.transpose() * means, coefficients, of_steps })
}

/// `AᵀMB`.
fn sandwich(a: MatRef<'_, f64>, m: &Mat<f64>, b: MatRef<'_, f64>) -> Mat<f64> {
    a.transpose() * (m * b)
}

/// The symmetric matrix whose upper half is given by rows of square blocks.
fn symmetric(upper: [&[&Mat<f64>]; 3]) -> Mat<f64> {
    let width = upper[0][0].nrows();
    Mat::from_fn(3 * width, 3 * width, |i, j| {
        let (i, j) = (i.min(j), i.max(j));
        upper[i / width][j / width - i / width][(i % width, j % width)]
    })
}
