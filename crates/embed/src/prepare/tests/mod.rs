//! Each step against its definition, and what holds for every recipe.

mod pca;
mod steps;

use heatwalk_store::{Rows, SparseRows, Store};
use ndarray::{Array2, Axis};

use super::{Metric, Preparation, Recipe};
use crate::Error;

/// Uniform in (−1, 1), but for a share of zeros.
fn noise(shape: (usize, usize), density: f64, seed: u64) -> Array2<f64> {
    let mut rng = fastrand::Rng::with_seed(seed);
    Array2::from_shape_simple_fn(shape, || {
        if rng.f64() < density { 2.0 * rng.f64() - 1.0 } else { 0.0 }
    })
}

fn sparse(x: &Array2<f64>) -> SparseRows {
    let row = |i, out: &mut Vec<_>| {
        out.extend((0..).zip(x.row(i).iter().copied()).filter(|entry| entry.1 != 0.0));
    };
    SparseRows::from_rows(&Store::new(), x.dim(), x.len(), row).unwrap()
}

fn recipe(metric: Metric, standardize: bool, pca: Option<usize>) -> Recipe {
    Recipe { metric, standardize, pca, periodic: Vec::new() }
}

fn fit(rows: &dyn Rows, recipe: &Recipe) -> Result<Preparation, Error> {
    Preparation::fit(&Store::new(), rows, recipe, 0)
}

fn points(preparation: &Preparation, rows: &dyn Rows) -> Result<Array2<f64>, Error> {
    let mut points = Array2::zeros((rows.shape().0, preparation.dim()));
    preparation.apply(rows, 0, points.as_slice_mut().unwrap()).map(|()| points)
}

fn prepared(x: &Array2<f64>, recipe: &Recipe) -> Array2<f64> {
    points(&fit(&x.view(), recipe).unwrap(), &x.view()).unwrap()
}

fn round_trip(x: &Array2<f64>, recipe: &Recipe) -> Array2<f64> {
    let (preparation, mut back) = (fit(&x.view(), recipe).unwrap(), Array2::zeros(x.dim()));
    for (point, mut row) in prepared(x, recipe).rows().into_iter().zip(back.rows_mut()) {
        preparation.undo(point.as_slice().unwrap(), row.as_slice_mut().unwrap());
    }
    back
}

fn centred(x: &Array2<f64>) -> Array2<f64> {
    x - x.mean_axis(Axis(0)).unwrap()
}

#[track_caller]
fn assert_close(a: &Array2<f64>, b: &Array2<f64>, tolerance: f64) {
    let worst = (a - b).iter().map(|x| x.abs()).max_by(f64::total_cmp).unwrap();
    assert!(worst <= tolerance, "{worst:e}");
}

/// Sparse columns, and one that is far from 0 but for a few rows.
fn mixed(n: usize, columns: usize) -> Array2<f64> {
    let mut x = noise((n, columns), 0.3, 1);
    x.column_mut(2)
        .iter_mut()
        .enumerate()
        .for_each(|(i, x)| *x = if i == 7 { 0.0 } else { *x + 5.0 });
    x.column_mut(4).mapv_inplace(|x| x + 0.5);
    x
}

fn recipes() -> Vec<Recipe> {
    let mut all = Vec::new();
    for (metric, standardize) in Metric::ALL.into_iter().flat_map(|m| [(m, false), (m, true)]) {
        for pca in [None, Some(5)] {
            for periodic in [vec![], vec![(3, 2.0), (0, 360.0)]] {
                all.push(Recipe { metric, standardize, pca, periodic });
            }
        }
    }
    all.retain(|recipe| recipe.check_alone().is_ok());
    assert_eq!(all.len(), 14);
    all
}

#[test]
fn a_point_depends_on_its_row_alone_sparse_or_dense_and_survives_the_file() {
    let x = mixed(60, 9);
    for recipe in recipes() {
        let preparation = fit(&sparse(&x), &recipe).unwrap();
        let whole = points(&preparation, &x.view()).unwrap();
        assert_close(&whole, &prepared(&x, &recipe), 1e-9);
        let loaded = Preparation::from_numbers(&recipe, 9, &preparation.to_numbers()).unwrap();
        assert_eq!(loaded.to_numbers(), preparation.to_numbers());
        let (rows, mut point) = (sparse(&x), vec![0.0; recipe.dim(9)]);
        for (i, expected) in whole.rows().into_iter().enumerate() {
            loaded.apply(&rows, i, &mut point).unwrap();
            assert!(
                point.iter().zip(expected).all(|(a, b)| a.to_bits() == b.to_bits()),
                "{recipe:?}"
            );
        }
    }
}

#[test]
fn the_stored_layout_is_fixed() {
    let recipe = recipe(Metric::Cosine, true, Some(2));
    let numbers = [10.0, 0.0, 2.0, 1.0, 10.0, 1.0, 0.0, 1.0, -1.0, 0.0, 0.75, 0.0, 5.0];
    let (preparation, x) = (Preparation::from_numbers(&recipe, 2, &numbers).unwrap(), [12.0, 4.0]);
    let row = ndarray::aview2(std::slice::from_ref(&x));
    assert_eq!(points(&preparation, &row).unwrap(), ndarray::array![[0.6, -0.8]]);
    let mut back = [0.0; 2];
    preparation.undo(&[0.6, -0.8], &mut back);
    assert_eq!((back, preparation.variance_kept()), (x, Some(0.75)));
}

#[test]
fn damaged_numbers_are_refused() {
    for recipe in recipes() {
        let numbers = fit(&mixed(20, 9).view(), &recipe).unwrap().to_numbers();
        let refused = |columns, numbers: &[f64]| {
            let result = Preparation::from_numbers(&recipe, columns, numbers);
            matches!(result, Err(Error::DamagedPreparation))
        };
        assert!(refused(9, &[&numbers[..], &[1.0]].concat()) && refused(0, &numbers));
        if let Some((_, rest)) = numbers.split_first() {
            assert!(refused(9, rest) && refused(9, &[rest, &[f64::NAN]].concat()));
        }
        assert!(recipe.pca.is_none() || refused(usize::MAX / 2, &numbers));
    }
}

#[test]
fn units_change_nothing_but_the_size_of_the_points() {
    let x = mixed(60, 9);
    for (recipe, unit) in recipes().iter().flat_map(|r| [(r, 1e-200), (r, 1e200)]) {
        let periodic = recipe.periodic.iter().map(|&(j, period)| (j, period * unit)).collect();
        let scaled = prepared(&(&x * unit), &Recipe { periodic, ..recipe.clone() });
        let size =
            if recipe.standardize || recipe.metric != Metric::Euclidean { 1.0 } else { unit };
        assert_close(&(scaled / size), &prepared(&x, recipe), 1e-9);
    }
}

#[test]
fn the_first_value_that_is_not_finite_is_named() {
    let mut x = mixed(5000, 9);
    let fitted: Vec<_> = recipes().iter().map(|recipe| fit(&x.view(), recipe).unwrap()).collect();
    (x[(2100, 3)], x[(4900, 1)]) = (f64::NAN, f64::INFINITY);
    for rows in [&x.view() as &dyn Rows, &sparse(&x)] {
        for preparation in &fitted {
            let refit = fit(rows, &preparation.recipe).and_then(|new| points(&new, rows));
            for result in [points(preparation, rows), refit] {
                assert!(matches!(result, Err(Error::NotFinite { row: 2100, column: 3, .. })));
            }
        }
    }
}

#[test]
fn senseless_recipes_are_refused_with_the_reason() {
    let periodic = |metric, periodic: &[_]| Recipe {
        periodic: periodic.to_vec(),
        ..recipe(metric, false, None)
    };
    let cases = [
        (recipe(Metric::Euclidean, false, Some(0)), 9, "pca must be at least 1"),
        (recipe(Metric::Euclidean, false, Some(4)), 3, "at most 3"),
        (recipe(Metric::Euclidean, false, Some(6)), 9, "at most 5"),
        (recipe(Metric::Correlation, false, Some(3)), 9, "use the cosine"),
        (recipe(Metric::Correlation, false, None), 2, "at least 3"),
        (recipe(Metric::Cosine, false, Some(1)), 9, "at least 2"),
        (periodic(Metric::Cosine, &[(0, 1.0)]), 9, "use the euclidean"),
        (periodic(Metric::Euclidean, &[(9, 1.0)]), 9, "has 9 columns"),
        (periodic(Metric::Euclidean, &[(1, 1.0), (0, 1.0), (1, 1.0)]), 9, "column 1"),
        (periodic(Metric::Euclidean, &[(0, f64::NAN)]), 9, "a positive number"),
    ];
    for (recipe, columns, reason) in cases {
        let message = recipe.check(6, columns).unwrap_err().to_string();
        assert!(message.contains(reason), "{message}");
    }
}
