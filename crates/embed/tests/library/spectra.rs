//! Every solver against the twin, and against spectra that are known in closed form.

use std::f64::consts::{PI, TAU};

use heatwalk::ndarray::{Array1, array, s};
use heatwalk::{DiffusionMap, Shape, Solver};

use crate::data::{Points, lattice, periodic_lattice, ring, sheet};
use crate::twin::{KERNELS, Kernel, Twin};
use crate::{ITERATIVE, assert_close, every_solver, fit_with};

fn check_every_solver(points: &Points, kernel: Kernel, alpha: f64, counts: &[usize]) {
    let twin = Twin::new(&kernel.matrix(points), alpha);
    for &k in counts {
        let options = kernel.options().alpha(alpha).components(k);
        every_solver(&options, points).for_each(|model| twin.check(&model));
    }
}

/// The eigenvalues of the fixed kernel with `ε = 2` on a ring: `Σ_i W_0i cos(2πij/n) / Σ_i W_0i`.
fn ring_eigenvalues(n: usize, cutoff: f64) -> Vec<f64> {
    let weights = Kernel::Fixed { epsilon: 2.0, cutoff }.matrix(&ring(n)).row(0).to_owned();
    let wave = |j| Array1::from_shape_fn(n, |i| (TAU * (i * j) as f64 / n as f64).cos());
    (0..n).map(|j| weights.dot(&wave(j)) / weights.sum()).collect()
}

fn check_spectrum(points: &Points, options: DiffusionMap, mut all: Vec<f64>, counts: &[usize]) {
    all.sort_by(|a, b| b.total_cmp(a));
    for &k in counts {
        let gaps = 1.0 - Array1::from(all[1..=k].to_vec());
        for model in every_solver(&options.clone().components(k), points) {
            assert_close((&model.gaps() / &gaps).view(), Array1::ones(k).view(), 1e-6);
        }
    }
}

#[test]
fn every_solver_matches_the_twin_for_both_kernels_and_each_alpha() {
    for kernel in KERNELS {
        for alpha in [0.0, 0.5, 1.0] {
            check_every_solver(&sheet(450), kernel, alpha, &[10]);
        }
    }
}

#[test]
fn every_solver_matches_the_twin_in_fifty_dimensions() {
    let points = Shape::Tree.sample(450, 2).to_array();
    for kernel in [Kernel::fixed(12.0), Kernel::Local { m: 20 }] {
        check_every_solver(&points, kernel, 1.0, &[1, 20]);
    }
}

#[test]
fn three_points_give_the_known_eigenvalues() {
    let points = array![[1.0434619, 0.89997857], [1.0724103, 1.10392303], [1.1065059, 0.97652068]];
    let model = DiffusionMap::new().epsilon(0.9).alpha(0.0).fit(points.view()).unwrap();
    assert_close(model.eigenvalues(), array![0.01585329, 0.00136565].view(), 1e-7);
}

#[test]
fn ring_eigenvalues_come_in_pairs() {
    let options = DiffusionMap::new().epsilon(2.0);
    check_spectrum(&ring(400), options, ring_eigenvalues(400, 1e-4), &[1, 7, 10]);
}

#[test]
fn periodic_lattice_eigenvalues_come_in_fours_and_eights() {
    // The uncut kernel is a product of two rings'. Groups end at k = 4, 8, 12 and 20.
    let ring = ring_eigenvalues(21, 0.0);
    let products = ring.iter().flat_map(|a| ring.iter().map(move |b| a * b)).collect();
    let options = DiffusionMap::new().epsilon(2.0).cutoff(0.0);
    check_spectrum(&periodic_lattice(21), options, products, &[3, 10, 13, 20]);
}

#[test]
fn square_lattices_keep_every_repeated_eigenvalue() {
    // The modes (1, 0), (2, 0) and (2, 1) are doubled, so k = 1 and k = 6 cut through a pair.
    for kernel in [Kernel::fixed(1.5), Kernel::Local { m: 15 }] {
        check_every_solver(&lattice(21), kernel, 1.0, &[1, 6, 10]);
    }
}

#[test]
fn ties_with_the_last_neighbour_keep_a_ring_symmetric() {
    check_every_solver(&ring(400), Kernel::Local { m: 15 }, 1.0, &[5]);
}

#[test]
fn alpha_one_gives_the_laplace_beltrami_spectrum_of_an_uneven_sphere() {
    // A Fibonacci spiral, about four times as dense at one pole as at the other.
    let (n, epsilon) = (3000, 0.02);
    let points = Points::from_shape_fn((n, 3), |(i, axis)| {
        let even = 2.0 * (i as f64 + 0.5) / n as f64 - 1.0;
        let height = even + 0.3 * (1.0 - even * even);
        let (sin, cos) = (PI * (1.0 + 5f64.sqrt()) * i as f64).sin_cos();
        let radius = (1.0 - height * height).sqrt();
        [radius * cos, radius * sin, height][axis]
    });
    // λ = exp(−l(l + 1)ε/4), 2l + 1 times.
    let expected: Array1<f64> =
        (1..=3).flat_map(|l| vec![(l * (l + 1)) as f64; 2 * l + 1]).collect();
    let worst = |solver, alpha| {
        let options = DiffusionMap::new().epsilon(epsilon).alpha(alpha).components(15);
        let found = -4.0 / epsilon * fit_with(solver, &options, &points).eigenvalues().ln();
        (found / &expected - 1.0).abs().into_iter().fold(0.0, f64::max)
    };
    for &solver in ITERATIVE {
        let error = worst(solver, 1.0);
        assert!(error < 0.01, "{solver}: {error}");
    }
    assert!(worst(Solver::Auto, 0.0) > 0.1, "α = 0 should see the density");
}

#[test]
fn a_tight_tolerance_gives_the_twins_eigenvectors_up_to_sign() {
    let points = sheet(400);
    for kernel in KERNELS {
        let twin = Twin::new(&kernel.matrix(&points), 1.0);
        let expected = twin.psi.slice(s![.., 1..=10]);
        for model in every_solver(&kernel.options().tolerance(1e-9), &points) {
            let psi = model.eigenvectors().to_array();
            let signs = twin.stationary.dot(&(&psi * &expected)).signum();
            assert_close((psi * signs).view(), expected, 1e-4);
            let mut residuals = model.report().residuals.iter().zip(model.gaps());
            assert!(residuals.all(|(residual, gap)| *residual <= 1e-9 * gap));
        }
    }
}
