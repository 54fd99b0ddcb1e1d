//! Each way that a fit can fail: its cause, its message, and that its way out works.

use heatwalk::ndarray::{Array1, array};
use heatwalk::{
    Bytes, DiffusionMap, Disconnected, Epsilon, Error, Model, Shape, Solver, Store, Time,
};

use crate::data::{Points, blob, lattice, sheet, stack};
use crate::{ITERATIVE, assert_mentions};

fn map() -> DiffusionMap {
    DiffusionMap::new()
}

/// The error of `result`, whose message has each of `phrases`.
#[track_caller]
fn failure(result: Result<Model, Error>, phrases: &[&str]) -> Error {
    let error = result.unwrap_err();
    assert_mentions(&error.to_string(), phrases);
    error
}

/// Checks that a result is the given variant of `Error`, with each phrase in its message.
macro_rules! assert_fails {
    ($result:expr, $variant:pat, $($phrase:expr),+) => {{
        let error = failure($result, &[$($phrase),+]);
        assert!(matches!(error, $variant), "{error:?}");
    }};
}

/// Fits with `mebibytes` more than any job needs.
fn fit_roll(options: &DiffusionMap, mebibytes: u64) -> Result<Model, Error> {
    let points = Shape::Roll.sample(4000, 0);
    let least = map().estimate(&Store::new(), &points)?.smallest_budget;
    options.fit_rows(&Store::with_budget(Bytes(least.0 + (mebibytes << 20))), &points, None)
}

#[test]
fn an_option_out_of_range_is_named_with_its_range() {
    for (options, message) in [
        (map().components(0), "components must be at least 1, not 0"),
        (map().neighbors(0), "neighbors must be at least 1"),
        (map().max_iterations(0), "max-iterations must be at least 1"),
        (map().epsilon(0.0), "epsilon must be a positive number or auto, not 0"),
        (map().epsilon(f64::INFINITY), "epsilon must be"),
        (map().time(-1.0), "time must be a number from 0 up or multiscale, not -1"),
        (map().cutoff(1.0), "cutoff must be at least 0 and under 1"),
        (map().alpha(f64::NAN), "alpha must be from 0 to 2, not NaN"),
        (map().tolerance(-1.0), "tolerance must be"),
    ] {
        assert_fails!(options.fit(sheet(20).view()), Error::InvalidOption { .. }, message);
    }
    assert_mentions(&"wide".parse::<Epsilon>().unwrap_err().to_string(), &["epsilon", "wide"]);
    assert_mentions(&"soon".parse::<Time>().unwrap_err().to_string(), &["time", "soon"]);
}

#[test]
fn the_two_kernels_exclude_each_other() {
    assert_fails!(
        map().epsilon(1.0).neighbors(5).fit(sheet(20).view()),
        Error::TwoKernels,
        "only one"
    );
}

#[test]
fn it_takes_two_distinct_points() {
    let fit = |shape: (usize, usize)| map().fit(Points::ones(shape).view());
    assert_fails!(fit((0, 3)), Error::Empty { rows: 0, columns: 3 }, "empty", "at least two");
    assert_fails!(fit((3, 0)), Error::Empty { rows: 3, columns: 0 }, "0 columns");
    assert_fails!(fit((1, 3)), Error::OnePoint, "only one point");
    assert_fails!(fit((9, 3)), Error::IdenticalPoints { rows: 9 }, "all 9 rows", "distinct");
}

#[test]
fn too_many_rows_are_refused_unread() {
    let result = map().fit_rows(&Store::new(), &Shape::Roll.sample(1 << 33, 0), None);
    assert_fails!(result, Error::TooManyRows { .. }, "8589934592 rows", "sample");
}

#[test]
fn the_first_value_that_is_not_finite_is_named_by_row_and_column() {
    for value in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY] {
        let mut points = sheet(40_000);
        (points[[17_000, 1]], points[[39_000, 0]]) = (value, value);
        let message = format!("row 17000, column 1 (counted from 0) is {value}");
        assert_fails!(
            map().fit(points.view()),
            Error::NotFinite { row: 17_000, column: 1, .. },
            &message
        );
    }
}

#[test]
fn a_placeholder_that_dwarfs_the_spacing_is_refused() {
    let points = stack(&[sheet(100), array![[f64::MAX, 0.0]]]);
    assert_fails!(map().fit(points.view()), Error::RangeTooWide { .. }, "placeholder");
}

#[test]
fn faulty_weights_are_named_by_row() {
    let fit = |weights: &[f64]| map().fit_weighted(sheet(3).view(), weights.into());
    assert_fails!(fit(&[1.0; 4]), Error::WeightsShape { rows: 4, .. }, "each of the 3 points");
    for value in [-1.0, f64::NAN, f64::INFINITY] {
        assert_fails!(
            fit(&[1.0, value, 1.0]),
            Error::InvalidWeight { row: 1, .. },
            "row 1",
            "finite"
        );
    }
    assert_fails!(fit(&[1.0, 1.0, 1e-200]), Error::TinyWeight { row: 2, .. }, "row 2", "to 0");
    assert_fails!(fit(&[0.0, 2.0, 0.0]), Error::TooFewWeighted, "positive weight");
    assert_fails!(fit(&[0.0; 3]), Error::TooFewWeighted, "positive weight");
}

#[test]
fn counts_that_are_too_large_name_the_largest_valid_one() {
    let points = stack(&[sheet(8), sheet(8)]);
    let fit = |options: DiffusionMap| options.fit(points.view());
    assert_fails!(fit(map().components(8)), Error::TooManyComponents { .. }, "at most 7");
    assert_fails!(fit(map().neighbors(8)), Error::TooManyNeighbors { .. }, "at most 7");
    assert_eq!(fit(map().components(7).neighbors(7)).unwrap().gaps().len(), 7);
}

#[test]
fn a_tiny_epsilon_names_one_that_works() {
    let uneven = stack(&[sheet(700), blob(300, [5.0, 0.0], 30.0)]);
    for points in [sheet(30), sheet(1000), lattice(20), uneven] {
        for epsilon in [1e-300, 1e-5] {
            let error = failure(map().epsilon(epsilon).fit(points.view()), &["too small"]);
            let Error::EpsilonTooSmall { works, .. } = error else { panic!("{error:?}") };
            assert_mentions(&error.to_string(), &[&format!("epsilon {works:e} works")]);
            let model = map().epsilon(works).fit(points.view()).unwrap();
            assert!(model.gaps()[9] > 0.0);
        }
    }
}

#[test]
fn a_huge_epsilon_names_one_that_works() {
    for epsilon in [1e5, 1e300] {
        let error = failure(map().epsilon(epsilon).fit(sheet(300).view()), &["too large", "try"]);
        let Error::EpsilonTooLarge { suggested, .. } = error else { panic!("{error:?}") };
        assert!(map().epsilon(suggested).fit(sheet(300).view()).unwrap().eigenvalues()[0] > 0.9);
    }
}

#[test]
fn a_kernel_beyond_the_budget_names_an_epsilon_within_it() {
    let error = failure(fit_roll(&map().epsilon(500.0), 32), &["entries a row", "iB is available"]);
    let Error::KernelTooLarge { suggested, .. } = error else { panic!("{error:?}") };
    assert_eq!(fit_roll(&map().epsilon(suggested), 32).unwrap().report().connected_components, 1);
}

#[test]
fn a_job_beyond_the_budget_is_an_error() {
    let tiny = map().fit_rows(&Store::with_budget(Bytes(1 << 20)), &sheet(50).view(), None);
    assert_fails!(tiny, Error::Store(_), "1MiB of memory is too little", "the smallest budget");
    let dense = fit_roll(&map().solver(Solver::Dense), 32);
    assert_fails!(dense, Error::Solver(_), "too many for the dense solver");
}

#[test]
fn no_single_epsilon_suits_a_dense_core_in_a_sparse_field() {
    let points = stack(&[sheet(500), blob(2500, [0.5, 0.5], 1e-3)]);
    let result = map().epsilon(Epsilon::Auto).fit(points.view());
    assert_fails!(result, Error::NoSingleEpsilon { .. }, "no single epsilon", "local kernel");
}

#[test]
fn clumps_of_near_copies_name_a_neighbour_count_that_works() {
    let copies =
        Vec::from_iter((0..10).map(|i| lattice(12) + Array1::from_elem(2, 1e-6 * i as f64)));
    let points = stack(&copies);
    assert_fails!(map().fit(points.view()), Error::Clumps { .. }, "neighbors 60 or more");
    assert!(map().neighbors(60).fit(points.view()).unwrap().gaps()[0] > 0.0);
}

#[test]
fn a_split_graph_is_refused_with_a_row_from_each_side() {
    let points = stack(&[sheet(100), blob(50, [9.0, 9.0], 1.0)]);
    let result = map().disconnected(Disconnected::Error).fit(points.view());
    let error = failure(result, &["2 components", "join or keep"]);
    let Error::Disconnected { rows: [a, b], .. } = error else { panic!("{error:?}") };
    assert_ne!(a < 100, b < 100);
}

#[test]
fn not_converging_is_an_error() {
    for &solver in ITERATIVE {
        let result = fit_roll(&map().solver(solver).tolerance(1e-10).max_iterations(1), 256);
        assert_fails!(result, Error::Solver(_), "did not converge", "another solver");
    }
}

#[test]
#[cfg(not(feature = "arpack"))]
fn a_build_without_arpack_names_the_feature() {
    let result = map().solver(Solver::Arpack).fit(sheet(20).view());
    assert_fails!(result, Error::Solver(_), "--features arpack");
}

#[test]
fn a_stray_does_not_hide_that_epsilon_is_too_large() {
    let points = stack(&[blob(200, [0.0, 0.0], 1e-3), blob(1, [100.0, 100.0], 1.0)]);
    assert_fails!(
        map().epsilon(1.0).fit(points.view()),
        Error::EpsilonTooLarge { .. },
        "too large"
    );
}

#[test]
fn bandwidths_that_give_poor_coordinates_draw_a_warning() {
    let wide = map().epsilon(500.0).fit(sheet(300).view()).unwrap();
    crate::assert_warns(&wide, &["epsilon is so large"]);
    // In many dimensions, the points in the tails are barely linked.
    let mut rng = fastrand::Rng::with_seed(0);
    let tails = heatwalk::ndarray::Array2::from_shape_fn((600, 30), |_| rng.f64().ln());
    let spiky = map().epsilon(Epsilon::Auto).fit(tails.view());
    crate::assert_warns(&spiky.unwrap(), &["no single epsilon", "is a spike"]);
}
