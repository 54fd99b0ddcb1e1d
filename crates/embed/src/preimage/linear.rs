//! The objective with `Ψ` made linear: `argminᵤ ‖c + Ju‖ + γ‖u‖`, from one thin SVD.
//!
//! The answer is that of ridge regression, `u = −Jᵀ(JJᵀ + μ)⁻¹c`, at the `μ` where the residual
//! `r = c + Ju` has `‖Jᵀr‖ = γ‖r‖`. That ratio rises with `μ`, so bisection finds it. The two kinks
//! are the ends of the range: `u = 0` at `μ = ∞`, and `r = 0` at `μ = 0`.

use faer::{Col, Mat, Scale};

/// The range of `ln μ`, where the largest entry of `J` is 1.
const RANGE: [f64; 2] = [-28.0, 28.0];
const BISECTIONS: usize = 24;

/// The minimiser and the minimum, where the columns of `gradients` are the rows of `J`.
pub(super) fn minimise(gradients: &Mat<f64>, c: &Col<f64>, gamma: f64) -> (Col<f64>, f64) {
    let (unit, stay) = (gradients.norm_max(), || (Col::zeros(gradients.nrows()), c.norm_l2()));
    if !unit.is_normal() {
        return stay();
    }
    let (gradients, gamma) = (gradients * Scale(unit.recip()), gamma / unit);
    if (&gradients * c).norm_l2() <= gamma * c.norm_l2() || c.norm_l2() == 0.0 {
        return stay();
    }
    let Ok(svd) = gradients.thin_svd() else { return stay() };
    let (s, along) = (svd.S().column_vector(), svd.V().transpose() * c);
    let across = (c - svd.V() * &along).squared_norm_l2();
    // ‖r‖² and ‖Jᵀr‖².
    let squares = |mu: f64| {
        s.iter().zip(along.iter()).fold([across, 0.0], |[miss, pull], (s, c)| {
            let r = c * mu / (s * s + mu);
            [miss + r * r, pull + s * s * r * r]
        })
    };
    let [mut low, mut high] = RANGE.map(f64::exp);
    for _ in 0..BISECTIONS {
        let mu = (low * high).sqrt();
        let [miss, pull] = squares(mu);
        *(if pull > gamma * gamma * miss { &mut high } else { &mut low }) = mu;
    }
    let steps = Col::from_fn(s.nrows(), |i| -s[i] * along[i] / (s[i] * s[i] + high));
    let least = squares(high)[0].sqrt() + gamma * steps.norm_l2();
    (svd.U() * steps * Scale(unit.recip()), least)
}

#[test]
fn no_nearby_point_is_lower() {
    let mut rng = fastrand::Rng::with_seed(0);
    for case in 0..200 {
        let (dim, k, gamma) = (rng.usize(1..6), rng.usize(1..6), [0.0, 0.05, 0.3, 1.0][case % 4]);
        let gradients = Mat::from_fn(dim, k, |_, _| rng.f64() - 0.5);
        let c = Col::from_fn(k, |_| rng.f64() - 0.5);
        let value = |u: &Col<f64>| (&c + gradients.transpose() * u).norm_l2() + gamma * u.norm_l2();
        let (u, least) = minimise(&gradients, &c, gamma);
        assert!((value(&u) - least).abs() < 1e-9);
        // The objective is convex, so a local minimum is the minimum.
        for _ in 0..50 {
            assert!(value(&(&u + Col::from_fn(dim, |_| 1e-2 * (rng.f64() - 0.5)))) > least - 1e-6);
        }
    }
}
