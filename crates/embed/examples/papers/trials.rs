//! The experiments on density and on pre-images, as both the pictures and the tests run them.

use fastrand::Rng;
use heatwalk::ndarray::{Array1, Array2, ArrayView2, Axis, s};
use heatwalk::{DiffusionMap, Error, Map, Model, Optimiser, PreImage};

use super::data::{helix, letter, noise};

pub const SPHERE_EPSILONS: [f64; 4] = [0.5625, 0.25, 0.0625, 0.015625];
pub const TORUS_EPSILON: f64 = 0.05;
pub const NORMAL_EPSILON: f64 = 0.3;

/// The length of each row.
pub fn lengths(rows: &Array2<f64>) -> Array1<f64> {
    rows.pow2().sum_axis(Axis(1)).sqrt()
}

pub fn median(values: Array1<f64>) -> f64 {
    let mut values = values.to_vec();
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn squared_diameter(points: ArrayView2<f64>) -> f64 {
    let products = points.dot(&points.t());
    let square =
        |((i, j), x): ((usize, usize), &f64)| products[[i, i]] + products[[j, j]] - 2.0 * x;
    products.indexed_iter().map(square).fold(0.0, f64::max)
}

/// The first `k` coordinates, and the standard deviation of their radius over its mean.
pub fn roundness(
    points: &Array2<f64>,
    k: usize,
    epsilon: f64,
    alpha: f64,
) -> Result<(Array2<f64>, f64), Error> {
    let model =
        DiffusionMap::new().components(k).epsilon(epsilon).alpha(alpha).fit(points.view())?;
    let coordinates = model.coordinates().to_array();
    let radii = lengths(&coordinates);
    Ok((coordinates, radii.std(0.0) * radii.len() as f64 / radii.sum()))
}

/// The map of normal `samples` with `α` = ½, and its rates `−4 ln λ/ε`.
pub fn fokker_planck(samples: &Array2<f64>) -> Result<(Model, Array1<f64>), Error> {
    let options = DiffusionMap::new().components(3).epsilon(NORMAL_EPSILON).alpha(0.5);
    let model = options.fit(samples.view())?;
    let rates = -4.0 / NORMAL_EPSILON * model.eigenvalues().ln();
    Ok((model, rates))
}

/// The helix with noise of `σ` = 0.05.
pub fn noisy_helix(seed: u64) -> Array2<f64> {
    helix() + 0.05 * noise((189, 3), seed)
}

/// The [`noisy_helix`], denoised by a `map` of every fifth clean point, and the median error.
pub fn denoised_helix(
    map: Map,
    optimiser: Optimiser,
    seed: u64,
) -> Result<(Array2<f64>, f64), Error> {
    let clean = helix();
    let training = clean.slice(s![..;5, ..]);
    let epsilon = 0.001 * squared_diameter(training);
    let model = DiffusionMap::new().components(1).epsilon(epsilon).time(50.0).fit(training)?;
    let options = PreImage::new().gamma(0.09).map(map).optimiser(optimiser).seed(seed);
    let found = model.denoise(&noisy_helix(seed).view(), &options)?.rows().to_array();
    let error = median(lengths(&(&found - clean)));
    Ok((found, error))
}

/// How far from its place the point at `θ` = 8.4 comes back, after it is disturbed by up to 0.001
/// on each axis.
pub fn disturbed_point(optimiser: Optimiser, seed: u64) -> Result<f64, Error> {
    let (clean, mut rng) = (helix(), Rng::with_seed(seed));
    let options = DiffusionMap::new().components(1).epsilon(squared_diameter(clean.view()));
    let point = clean.slice(s![84..85, ..]);
    let moved = point.mapv(|x| x + 0.001 * (2.0 * rng.f64() - 1.0));
    let pre_image = PreImage::new().gamma(0.8).optimiser(optimiser).seed(seed);
    let found = options.fit(clean.view())?.denoise(&moved.view(), &pre_image)?;
    Ok(lengths(&(found.rows().to_array() - point))[0])
}

/// The letter at 10°, at half brightness, and as it comes back.
pub struct Restored {
    pub images: [Array2<f64>; 3],
    /// The angle of the training image that is nearest to the last.
    pub degrees: usize,
    /// The distances of the last two from the first.
    pub errors: [f64; 2],
    pub eigenvalues: Array1<f64>,
}

/// Denoises the darkened letter, with `k` coordinates.
pub fn restored_letter(k: usize) -> Result<Restored, Error> {
    let letters = letter();
    let options = DiffusionMap::new().epsilon(squared_diameter(letters.view())).time(2.0);
    let model = options.components(k).fit(letters.view())?;
    let original = letters.slice(s![10..11, ..]).to_owned();
    let dark = 0.5 * &original;
    let found = model.denoise(&dark.view(), &PreImage::new().gamma(0.2))?.rows().to_array();
    let distances = lengths(&(letters - &found));
    let degrees = (0..360).min_by(|&a, &b| distances[a].total_cmp(&distances[b])).unwrap_or(0);
    let errors = [&dark, &found].map(|image| lengths(&(image - &original))[0]);
    Ok(Restored {
        images: [original, dark, found],
        degrees,
        errors,
        eigenvalues: model.eigenvalues().to_owned(),
    })
}
