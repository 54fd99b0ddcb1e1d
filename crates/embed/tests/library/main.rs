//! The library as a user sees it, held to a dense twin and to known spectra.

mod analysis;
mod bandwidths;
mod conventions;
mod data;
mod defaults;
mod distances;
mod errors;
mod extension;
mod files;
mod graphs;
mod groups;
mod large;
mod neighbors;
mod papers;
mod preimages;
mod shapes;
mod spectra;
mod twin;
mod walks;
mod weights;

use heatwalk::ndarray::{ArrayView, Dimension};
use heatwalk::{DiffusionMap, Model, Solver, Store};

/// The solvers that do not form a dense matrix.
const ITERATIVE: &[Solver] = &[
    Solver::Auto,
    Solver::Lanczos,
    Solver::Multilevel,
    #[cfg(feature = "arpack")]
    Solver::Arpack,
];

/// Fits with `solver`, and insists that the answer came from it and not from a fallback. The
/// fit is replayed under the smallest budget, where every array is on disk.
fn fit_with(solver: Solver, options: &DiffusionMap, points: &data::Points) -> Model {
    let options = options.clone().solver(solver);
    let model = options.fit(points.view());
    let model = model.unwrap_or_else(|error| panic!("{solver}: {error}"));
    let used = model.report().solver.unwrap();
    match solver {
        Solver::Auto => assert!(matches!(used, Solver::Lanczos | Solver::Multilevel), "{used}"),
        _ => assert_eq!(used, solver),
    }
    if solver != Solver::Dense {
        let budget = options.estimate(&Store::new(), &points.view()).unwrap().smallest_budget;
        let spilled = options.fit_rows(&Store::with_budget(budget), &points.view(), None).unwrap();
        assert!(spilled.coordinates().to_array() == model.coordinates().to_array());
    }
    model
}

/// One model from each solver.
fn every_solver(options: &DiffusionMap, points: &data::Points) -> impl Iterator<Item = Model> {
    ITERATIVE.iter().chain(&[Solver::Dense]).map(|&solver| fit_with(solver, options, points))
}

#[track_caller]
fn assert_close<D: Dimension>(a: ArrayView<f64, D>, b: ArrayView<f64, D>, within: f64) {
    assert_eq!(a.shape(), b.shape());
    for (at, (a, b)) in a.iter().zip(&b).enumerate() {
        assert!((a - b).abs() <= within, "entry {at}: {a} is not within {within:e} of {b}");
    }
}

#[track_caller]
fn assert_mentions(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "{phrase:?} is missing from {text:?}");
    }
}

#[track_caller]
fn assert_warns(model: &Model, phrases: &[&str]) {
    assert_mentions(&model.report().warnings.join("\n"), phrases);
}
