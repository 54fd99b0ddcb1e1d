//! A slow twin of the library: the definitions in dense `f64`, with nothing shared.
//!
//! It takes `O(n³)` time, and knows nothing of duplicates, strays or islands.

use faer::{Mat, Side};
use heatwalk::ndarray::{Array1, Array2, ArrayView1, Axis, s};
use heatwalk::{DiffusionMap, Model};

use crate::assert_close;
use crate::data::{Points, SHEET_EPSILON, squared_distance};

/// The default bound on a residual, relative to `1 − λ`.
const TOLERANCE: f64 = 1e-4;

/// The relative error that comes of storing the kernel in `f32`.
const ROUNDING: f64 = 1e-6;

#[derive(Clone, Copy, Debug)]
pub enum Kernel {
    Fixed { epsilon: f64, cutoff: f64 },
    Local { m: usize },
}

/// Both kernels, at widths that suit `data::sheet`.
pub const KERNELS: [Kernel; 2] = [Kernel::fixed(SHEET_EPSILON), Kernel::Local { m: 15 }];

impl Kernel {
    pub const fn fixed(epsilon: f64) -> Self {
        Self::Fixed { epsilon, cutoff: 1e-4 }
    }

    /// The library's options for this kernel.
    pub fn options(self) -> DiffusionMap {
        match self {
            Self::Fixed { epsilon, cutoff } => DiffusionMap::new().epsilon(epsilon).cutoff(cutoff),
            Self::Local { m } => DiffusionMap::new().neighbors(m),
        }
    }

    /// `W(x, j)` for each row `x` of `from` and `j` of `to`.
    pub fn between(self, from: &Points, to: &Points) -> Array2<f64> {
        let squares = squared_distances(from, to);
        match self {
            Self::Fixed { epsilon, cutoff } => {
                squares.mapv(|r2| (-r2 / epsilon).exp()).mapv(|w| if w < cutoff { 0.0 } else { w })
            }
            Self::Local { m } => {
                let (of_from, of_to) = (scales(&squares, m), scales(&squared_distances(to, to), m));
                Array2::from_shape_fn(squares.dim(), |(x, j)| {
                    let (r2, (width_x, reach_x), (width_j, reach_j)) =
                        (squares[[x, j]], of_from[x], of_to[j]);
                    let linked = r2.sqrt() <= (1.0 + 1e-9) * reach_x.max(reach_j).sqrt();
                    if linked { (-2.0 * r2 / (width_x + width_j)).exp() } else { 0.0 }
                })
            }
        }
    }

    pub fn matrix(self, points: &Points) -> Array2<f64> {
        self.between(points, points)
    }
}

fn squared_distances(from: &Points, to: &Points) -> Array2<f64> {
    Array2::from_shape_fn((from.nrows(), to.nrows()), |(i, j)| {
        squared_distance(from.row(i), to.row(j))
    })
}

/// Each row's `σ²` and squared distance to neighbour `m`. The nearest point is, or stands in for,
/// the row itself.
fn scales(squares: &Array2<f64>, m: usize) -> Vec<(f64, f64)> {
    let of_row = |row: ArrayView1<f64>| {
        let mut sorted = row.to_vec();
        sorted.sort_by(f64::total_cmp);
        (sorted[m.div_ceil(2)], sorted[m])
    };
    squares.rows().into_iter().map(of_row).collect()
}

pub struct Twin {
    /// `w_j / q_j^α`.
    factors: Array1<f64>,
    pub transition: Array2<f64>,
    pub stationary: Array1<f64>,
    /// Every `λ`, largest first, the trivial one included.
    pub eigenvalues: Array1<f64>,
    /// Every `ψ`, in columns, with arbitrary signs.
    pub psi: Array2<f64>,
}

impl Twin {
    pub fn new(kernel: &Array2<f64>, alpha: f64) -> Self {
        Self::weighted(kernel, &Array1::ones(kernel.nrows()), alpha)
    }

    pub fn weighted(kernel: &Array2<f64>, weights: &Array1<f64>, alpha: f64) -> Self {
        let n = weights.len();
        let factors = weights / kernel.dot(weights).powf(alpha);
        let k = Array2::from_shape_fn((n, n), |(i, j)| factors[i] * kernel[[i, j]] * factors[j]);
        let d = k.sum_axis(Axis(1));
        let stationary = &d / d.sum();
        let symmetric = Mat::from_fn(n, n, |i, j| k[[i, j]] / (d[i] * d[j]).sqrt());
        let pairs = symmetric.self_adjoint_eigen(Side::Lower).unwrap();
        Self {
            factors,
            transition: k / d.insert_axis(Axis(1)),
            eigenvalues: Array1::from_shape_fn(n, |j| pairs.S()[n - 1 - j]),
            psi: Array2::from_shape_fn((n, n), |(i, j)| {
                pairs.U()[(i, n - 1 - j)] / stationary[i].sqrt()
            }),
            stationary,
        }
    }

    /// Holds the first rows of `model`, as many as the twin has, to the twin.
    #[track_caller]
    pub fn check(&self, model: &Model) {
        let (n, k) = (self.stationary.len(), model.gaps().len());
        let psi = model.eigenvectors().to_array().slice_move(s![..n, ..]);
        let phi = &psi * &self.stationary.view().insert_axis(Axis(1));
        let stationary = model.stationary();
        assert_close(stationary.slice(s![..n]), self.stationary.view(), ROUNDING / n as f64 * 10.0);
        assert_close(phi.t().dot(&psi).view(), Array2::eye(k).view(), 1e-5);
        assert_close(phi.sum_axis(Axis(0)).view(), Array1::zeros(k).view(), 1e-5);

        for (j, (column, &gap)) in psi.columns().into_iter().zip(model.gaps()).enumerate() {
            let (lambda, expected) = (1.0 - gap, self.eigenvalues[j + 1]);
            let case = format!("{:?}, pair {j} of {k}", model.report().solver);
            assert!(
                (lambda - expected).abs() <= ROUNDING * gap + 1e-13,
                "{case}: {lambda} for {expected}"
            );

            // ‖Su − λu‖² = Σπ(Pψ − λψ)². Rounding W moves it in proportion to ψ's slope, √(1 − λ).
            let misfit = self.transition.dot(&column) - lambda * &column;
            let residual = misfit.pow2().dot(&self.stationary).sqrt();
            let (reported, slack) = (model.report().residuals[j], ROUNDING * gap.sqrt() + 1e-13);
            assert!(reported <= (TOLERANCE * gap).max(1e-13), "{case}: residual {reported:e}");
            assert!((residual - reported).abs() <= slack, "{case}: {residual:e} for {reported:e}");

            // The part of ψ outside the twin's eigenvectors of nearly the same λ.
            let parts = phi.column(j).dot(&self.psi);
            let is_far = |other: f64| (other - lambda).abs() > 0.05 * gap + 1e-12;
            let far = parts.iter().zip(&self.eigenvalues).filter(|part| is_far(*part.1));
            let sine = far.map(|part| part.0.powi(2)).sum::<f64>().sqrt();
            assert!(sine <= 2e-3, "{case}: {sine:e} out of its eigenspace");
        }
    }

    /// Nyström's `Σ_j p(x, j) ψ(j) / λ` with the model's own pairs, given the rows `W(x, ·)`.
    pub fn extend(&self, kernel: &Array2<f64>, model: &Model) -> Array2<f64> {
        let p = kernel * &self.factors;
        let psi = model.eigenvectors().to_array().slice_move(s![..self.factors.len(), ..]);
        p.dot(&psi) / p.sum_axis(Axis(1)).insert_axis(Axis(1)) / model.eigenvalues()
    }
}
