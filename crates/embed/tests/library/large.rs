//! Checkpoints, estimates, and jobs that are too large to start.

use std::fs;
use std::path::Path;

use heatwalk::ndarray::{Array1, Array2};
use heatwalk::{DiffusionMap, Error, Model, Rows, Shape, Solver, Store};

use crate::{assert_mentions, assert_warns};

fn roll() -> Array2<f64> {
    Shape::Roll.sample(3000, 0).to_array()
}

/// The kinds of checkpoint file that `options` use on `points`, having checked that the result
/// is that of a fit without any.
fn reused(options: &DiffusionMap, points: &Array2<f64>, folder: &Path) -> (Vec<String>, Model) {
    let model = options.clone().checkpoint(folder).fit(points.view()).unwrap();
    let plain = options.fit(points.view()).unwrap();
    assert!(model.coordinates().to_array() == plain.coordinates().to_array());
    assert_eq!(model.report().iterations, plain.report().iterations);
    let kind =
        |path: &String| Path::new(path).file_name().unwrap().to_str().unwrap()[..6].to_owned();
    (model.report().reused.iter().map(kind).collect(), model)
}

#[test]
fn a_stopped_solve_resumes_to_the_same_bytes() {
    for solver in [Solver::Auto, Solver::Lanczos, Solver::Multilevel] {
        let (folder, options) =
            (tempfile::tempdir().unwrap(), DiffusionMap::new().solver(solver).tolerance(1e-8));
        let stopped =
            options.clone().max_iterations(3).checkpoint(folder.path()).fit(roll().view());
        assert!(matches!(stopped, Err(Error::Solver(_))));
        assert_eq!(reused(&options, &roll(), folder.path()).0, ["kernel", "solver"]);
    }
}

#[test]
fn a_checkpoint_serves_only_what_it_was_made_from() {
    for options in [DiffusionMap::new(), DiffusionMap::new().epsilon(1.5)] {
        let folder = tempfile::tempdir().unwrap();
        let used =
            |options: DiffusionMap, points: &Array2<f64>| reused(&options, points, folder.path()).0;
        let (same, mut moved) = (|| options.clone(), roll());
        moved[(17, 1)] += 1e-9;
        assert!(used(same(), &roll()).is_empty());
        assert!(used(same(), &moved).is_empty() && used(same(), &(roll() * 0.5)).is_empty());
        for other in [
            DiffusionMap::new().neighbors(20),
            DiffusionMap::new().epsilon(1.6),
            same().cutoff(1e-3),
        ] {
            assert!(used(other, &roll()).is_empty());
        }
        for other in
            [same().components(4), same().alpha(0.5), same().tolerance(1e-5), same().seed(1)]
        {
            assert_eq!(used(other, &roll()), ["kernel"]);
        }
        let weights = Array1::linspace(1.0, 2.0, 3000);
        let weighted = same().checkpoint(folder.path()).fit_weighted(roll().view(), weights.view());
        assert_eq!(weighted.unwrap().report().reused.len(), 1);
        assert_eq!(used(same().time(3.0), &roll()), ["kernel", "solver"]);
    }
}

#[test]
fn a_damaged_checkpoint_is_reported_and_replaced() {
    let (folder, options) = (tempfile::tempdir().unwrap(), DiffusionMap::new());
    reused(&options, &roll(), folder.path());
    for path in fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().path()) {
        let mut bytes = fs::read(&path).unwrap();
        bytes.iter_mut().skip(50_000).take(1).for_each(|byte| *byte ^= 1);
        fs::write(path, bytes).unwrap();
    }
    let (used, model) = reused(&options, &roll(), folder.path());
    assert!(used.is_empty());
    assert_warns(&model, &["kernel-", "solver-", "was damaged"]);
    assert_eq!(reused(&options, &roll(), folder.path()).0, ["kernel", "solver"]);
}

#[test]
fn estimates_agree_with_fits() {
    let cases = [
        (Shape::Roll, DiffusionMap::new().epsilon(0.4)),
        (Shape::Sphere, DiffusionMap::new()),
        (Shape::Tree, DiffusionMap::new()),
    ];
    for (shape, options) in cases {
        let (store, points) = (Store::new(), shape.sample(8000, 0));
        let (estimate, model) = (
            options.estimate(&store, &points).unwrap(),
            options.fit_rows(&store, &points, None).unwrap(),
        );
        let ratio = estimate.entries as f64 / model.report().n_entries as f64;
        assert!((0.7..1.15).contains(&ratio), "{shape:?}: {ratio}");
        assert_eq!(Some(estimate.solver), model.report().solver);
    }
}

#[test]
fn a_sample_of_the_rows_estimates_the_entries_of_all() {
    // A disc of r² = ε·ln 10⁴ covers a share r²/4 of the unit sphere.
    let (n, epsilon) = (20_000_000, 2e-6);
    let estimate =
        DiffusionMap::new().epsilon(epsilon).estimate(&Store::new(), &Shape::Sphere.sample(n, 0));
    let expected = 1.0 + n as f64 * epsilon * 1e4f64.ln() / 4.0;
    assert!((estimate.unwrap().entries as f64 / n as f64 / expected - 1.0).abs() < 0.05);
}

#[test]
fn a_job_that_no_disk_holds_is_refused_before_a_row_is_read() {
    struct Unread;
    impl Rows for Unread {
        fn shape(&self) -> (usize, usize) {
            (50_000_000, 200_000)
        }
        fn read(&self, _: usize, _: &mut [f64]) {
            unreachable!()
        }
    }
    let options = DiffusionMap::new().neighbors(9);
    let error = options.fit_rows(&Store::new(), &Unread, None).unwrap_err();
    assert_mentions(&error.to_string(), &["TiB of scratch space", "choose another scratch folder"]);
}

#[test]
fn the_smallest_budget_is_enough_at_any_size() {
    for (n, k) in [(20, 10), (150, 10), (1000, 10), (1400, 40), (8000, 10), (700, 300)] {
        for options in
            [DiffusionMap::new(), DiffusionMap::new().epsilon((2e4 / n as f64).min(60.0))]
        {
            let (options, points) = (options.components(k), Shape::Roll.sample(n, 0));
            let budget = options.estimate(&Store::new(), &points).unwrap().smallest_budget;
            let model = options.fit_rows(&Store::with_budget(budget), &points, None);
            assert_eq!(model.unwrap().gaps().len(), k);
        }
    }
}

#[test]
fn too_many_coordinates_are_named_before_the_budget_is() {
    let error =
        DiffusionMap::new().components(5000).estimate(&Store::new(), &roll().view()).unwrap_err();
    assert_mentions(&error.to_string(), &["at most 2999"]);
}
