//! The published experiments on density and on pre-images, held to their published figures.

#[path = "../../examples/papers/data.rs"]
mod data;
#[path = "../../examples/papers/trials.rs"]
mod trials;

pub use data::*;
use heatwalk::ndarray::{Array1, array};
use heatwalk::{Map, Optimiser, Shape};
use trials::*;
pub use trials::{lengths, median};

use crate::assert_close;

#[test]
fn alpha_one_gives_back_an_uneven_sphere_and_alpha_zero_does_not() {
    // Each width has a sample of its own.
    for (seed, epsilon) in (0..).zip(SPHERE_EPSILONS) {
        let [one, zero] = [1.0, 0.0].map(|alpha| roundness(&sphere(seed), 3, epsilon, alpha));
        let [one, zero] = [one, zero].map(|found| found.unwrap().1);
        assert!(one < 0.08 && zero > 0.08, "ε = {epsilon}: {one} and {zero}");
    }
}

#[test]
fn an_uneven_toroidal_helix_becomes_a_circle() {
    for seed in 0..3 {
        let points = Shape::Helix.sample(2000, seed).to_array();
        let spread = |alpha| roundness(&points, 2, TORUS_EPSILON, alpha).unwrap().1;
        assert!(spread(1.0) < 0.05 && spread(0.0) > 0.5, "seed {seed}");
    }
}

#[test]
fn alpha_one_half_gives_the_fokker_planck_rates_of_normal_samples() {
    // One sample's higher rates hang on its few most extreme points.
    let rates =
        Vec::from_iter((0..9).map(|seed| fokker_planck(&noise((2000, 1), seed)).unwrap().1));
    let ratio = |j: usize| median(rates.iter().map(|rates| rates[j] / (j + 1) as f64).collect());
    assert_close(Array1::from_shape_fn(3, ratio).view(), array![1.0, 1.0, 1.0].view(), 0.1);
}

#[test]
fn the_helix_is_denoised_to_the_published_error_and_better_than_by_pca() {
    // The error varies by 0.004 with the noise, so the bound is on its median over the draws.
    let errors = |map, optimiser, draws| {
        Array1::from_iter((0..draws).map(|seed| denoised_helix(map, optimiser, seed).unwrap().1))
    };
    let [diffusion, pca] = Map::ALL.map(|map| errors(map, Optimiser::Descent, 100));
    assert!(diffusion.iter().zip(&pca).all(|(diffusion, pca)| diffusion < pca));
    assert!(median(diffusion.clone()) <= 0.055, "{diffusion}");
    let annealed = errors(Map::Diffusion, Optimiser::Annealing, 1);
    assert!((annealed[0] - diffusion[0]).abs() < 0.002, "{annealed}");
}

#[test]
fn a_disturbed_point_of_the_helix_comes_back() {
    for (seed, optimiser) in (0..6).zip(Optimiser::ALL.into_iter().cycle()) {
        assert!(disturbed_point(optimiser, seed).unwrap() <= 0.0009, "seed {seed}");
    }
}

#[test]
fn a_darkened_letter_comes_back_at_its_angle() {
    let Restored { images: [original, _, found], degrees, errors: [before, after], eigenvalues } =
        restored_letter(4).unwrap();
    assert!(degrees == 10 && after <= before / 4.0, "{degrees}°, {after} from {before}");
    assert!((found.sum() / original.sum() - 1.0).abs() < 0.01, "it is as bright as it was");
    // Three coordinates would take half of this pair.
    assert!((eigenvalues[2] / eigenvalues[3] - 1.0).abs() < 1e-4);
}
