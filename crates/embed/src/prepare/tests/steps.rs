//! Periodic columns, standardizing and the metrics.

use std::f64::consts::{PI, TAU};

use ndarray::{array, s};

use super::*;

fn squared_distance(points: &Array2<f64>, i: usize, j: usize) -> f64 {
    (&points.row(i) - &points.row(j)).pow2().sum()
}

#[test]
fn angles_are_a_chord_apart_and_come_back_in_their_own_range() {
    let recipe = Recipe { periodic: vec![(0, 360.0)], ..Recipe::default() };
    let points = prepared(&array![[10.0], [350.0], [-350.0], [730.0]], &recipe);
    let chord = 360.0 / PI * 10f64.to_radians().sin();
    assert!((squared_distance(&points, 0, 1).sqrt() - chord).abs() < 1e-12);
    assert!(points.row(0) == points.row(2) && points.row(0) == points.row(3));

    for middle in [0.0, 180.0, -1000.0] {
        let x = noise((200, 2), 1.0, 2) * 180.0 + middle;
        for (standardize, pca) in [(false, None), (true, None), (true, Some(3))] {
            assert_close(&round_trip(&x, &Recipe { standardize, pca, ..recipe.clone() }), &x, 1e-9);
        }
    }
}

#[test]
fn standardized_columns_have_unit_variance_or_stay_zero() {
    let mut x = noise((300, 5), 1.0, 3).mapv(|x| (x * 1024.0).round());
    let expected = centred(&x) / x.std_axis(Axis(0), 0.0);
    x.column_mut(0).mapv_inplace(|x| x * 1e-200);
    x.column_mut(1).mapv_inplace(|x| x * 1e200);
    x.column_mut(2).mapv_inplace(|x| x + 1e12);
    x.column_mut(3).fill(0.1);
    x.column_mut(4).mapv_inplace(|x| if x > 0.0 { 0.1 + 0.2 } else { 0.3 });
    let recipe = recipe(Metric::Euclidean, true, None);
    let points = prepared(&x, &recipe);
    assert_close(
        &points.slice(s![.., ..3]).to_owned(),
        &expected.slice(s![.., ..3]).to_owned(),
        1e-6,
    );
    assert!(points.slice(s![.., 3..]).iter().all(|x| x.to_bits() == 0));
    let errors = (round_trip(&x, &recipe) - &x) / array![1e-200, 1e200, 1e9, 1.0, 1.0];
    assert!(errors.iter().all(|error| error.abs() < 1e-11));
}

#[test]
fn a_standardized_circle_stays_round_and_counts_as_one_column() {
    let x = noise((300, 1), 1.0, 4);
    let plain = Recipe { periodic: vec![(0, TAU)], ..Recipe::default() };
    let circle = centred(&prepared(&x, &plain));
    let standard = Recipe { standardize: true, ..plain };
    assert_close(
        &prepared(&x, &standard),
        &(&circle / (circle.pow2().sum() / 300.0).sqrt()),
        1e-12,
    );
    assert!(prepared(&array![[0.0], [1e-17], [-1e-17]], &standard).iter().all(|&x| x == 0.0));
}

#[test]
fn squared_distances_are_twice_one_less_the_cosine_or_correlation() {
    let x = noise((8, 6), 1.0, 5) + 0.5;
    let rows_centred = centred(&x.t().to_owned()).reversed_axes();
    for (metric, y) in [(Metric::Cosine, &x), (Metric::Correlation, &rows_centred)] {
        let (points, dots) = (prepared(&x, &recipe(metric, false, None)), y.dot(&y.t()));
        for ((i, j), dot) in dots.indexed_iter() {
            let cosine = dot / (dots[(i, i)] * dots[(j, j)]).sqrt();
            assert!((squared_distance(&points, i, j) - 2.0 * (1.0 - cosine)).abs() < 1e-13);
        }
    }
}

#[test]
fn multiples_of_a_row_are_one_point_and_come_back_as_their_average() {
    let x = array![[1.0, 2.0, 7.0], [3.0, 6.0, 21.0]];
    for metric in [Metric::Cosine, Metric::Correlation] {
        let recipe = recipe(metric, false, None);
        let points = prepared(&x, &recipe);
        assert_eq!(points.row(0), points.row(1));
        assert_close(&round_trip(&x, &recipe), &array![[2.0, 4.0, 14.0]], 1e-13);
    }
}

#[test]
fn a_row_with_no_direction_or_beyond_the_range_is_named() {
    let x = array![[1.0, 2.0, 3.0], [0.3, 0.1 + 0.2, 0.3], [0.0, 0.0, 0.0]];
    let fault = |metric| fit(&x.view(), &recipe(metric, false, None)).unwrap_err();
    assert!(matches!(fault(Metric::Cosine), Error::ZeroRow { row: 2 }));
    assert!(matches!(fault(Metric::Correlation), Error::ConstantRow { row: 1 }));

    let standard = recipe(Metric::Euclidean, true, None);
    let (tiny, huge) = (fit(&(&x * 1e-200).view(), &standard).unwrap(), &x * 1e305);
    assert!(matches!(points(&tiny, &huge.view()), Err(Error::Overflow { row: 0 })));
    assert!(matches!(fit(&huge.view(), &standard), Err(Error::TooLargeToCentre { .. })));
}
