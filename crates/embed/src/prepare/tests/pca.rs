//! Principal components against a singular value decomposition.

use faer::Mat;
use heatwalk_store::{Bytes, Interrupt};
use ndarray::Array1;

use super::super::covariance::{Covariance, STRIP};
use super::super::tiles::Tiles;
use super::super::{Features, Moments, Pca};
use super::*;

/// Checks all that [`Pca`] promises of `rows`, whose values less a constant are `x`.
#[track_caller]
fn check(rows: &dyn Rows, x: &Array2<f64>, k: usize, tolerance: f64) {
    let (pca, z) = (Pca::fit(&Store::new(), rows, k, 0).unwrap(), centred(x));
    let entries = (0..k).flat_map(|axis| pca.axis(axis)).collect();
    let axes = Array2::from_shape_vec((k, x.ncols()), entries).unwrap();
    assert_close(&axes.dot(&axes.t()), &Array2::eye(k), 1e-12);
    let mut scores = Array2::zeros((x.nrows(), k));
    pca.project(rows, 0, scores.as_slice_mut().unwrap()).unwrap();
    assert_close(&centred(&scores), &z.dot(&axes.t()), 1e-10);

    let singular = Mat::from_fn(z.nrows(), z.ncols(), |i, j| z[(i, j)]).singular_values().unwrap();
    let squares = Array1::from(singular).pow2();
    let products = centred(&scores).t().dot(&z);
    for (i, axis) in axes.rows().into_iter().enumerate() {
        let residual = (&products.row(i) - squares[i] * &axis).pow2().sum().sqrt();
        assert!(residual <= tolerance * squares[i] + 1e-11 * squares[0], "axis {i}: {residual:e}");
        let (low, high) = axis.fold((0f64, 0f64), |(low, high), &x| (low.min(x), high.max(x)));
        assert!(high >= -low * (1.0 - 2e-6));
    }
    let kept = squares.iter().take(k).sum::<f64>() / squares.sum();
    assert!((pca.variance_kept() - kept).abs() <= 0.1 * tolerance);
}

#[test]
fn few_columns_give_the_singular_vectors() {
    let x = mixed(3000, 40);
    for k in [1, 33, 40] {
        check(&x.view(), &x, k, 1e-11);
        check(&sparse(&x), &x, k, 1e-11);
    }
}

#[test]
fn many_columns_of_noise_reach_the_stated_residual() {
    let x = mixed(600, 700);
    check(&x.view(), &x, 40, 1.01e-3);
    check(&sparse(&x), &x, 40, 1.01e-3);
}

#[test]
fn few_rows_or_a_low_rank_give_every_axis() {
    let wide = mixed(27, 2000);
    check(&wide.view(), &wide, 26, 1e-3);
    check(&sparse(&wide), &wide, 26, 1e-3);
    let flat = noise((80, 3), 1.0, 6).dot(&noise((3, 900), 1.0, 7));
    check(&flat.view(), &flat, 50, 1e-3);
    let same = Array2::from_elem((30, 900), 0.7);
    assert!(prepared(&same, &recipe(Metric::Euclidean, false, Some(20))).iter().all(|&x| x == 0.0));
}

#[test]
fn sparse_rows_reach_the_stated_residual_however_unequal_the_variances() {
    // From those that single precision resolves to those that it cannot.
    for size in [1.0, 30.0, 300.0, 1e5] {
        let mut x = noise((150, 600), 0.3, 2);
        x.slice_mut(ndarray::s![3.., ..]).mapv_inplace(|x| x / size);
        check(&sparse(&x), &x, 20, 1.01e-3);
    }
}

#[test]
fn many_tiles_and_bands_give_the_product_of_double_precision() {
    let (rows, store) = (sparse(&noise((2300, 4200), 0.02, 3).abs()), Store::new());
    let features = Features::new(4200, &[]);
    let moments = Moments::of(&store, &rows, &features).unwrap();
    let means = Mat::from_fn(4200, 1, |j, _| moments[j].mean());
    let covariance = Covariance { store: &store, rows: &rows, features, means };
    let entries = noise((4200, STRIP), 1.0, 4) + 0.5;
    let block = Mat::from_fn(4200, STRIP, |j, l| entries[(j, l)]);
    let (mut exact, mut rough) = (block.clone(), block.clone());
    covariance.multiply::<STRIP>(block.as_ref(), exact.as_mut()).unwrap();
    Tiles::of(&covariance).unwrap().unwrap().multiply(block.as_ref(), rough.as_mut()).unwrap();
    assert!((&rough - &exact).norm_l2() < 1e-5 * exact.norm_l2());
}

#[test]
fn an_interrupt_stops_the_fit() {
    let (x, interrupt) = (mixed(60, 9), Interrupt::default());
    interrupt.raise();
    let pool = rayon::ThreadPoolBuilder::new().start_handler(move |_| interrupt.attach());
    let result = pool.build().unwrap().install(|| Pca::fit(&Store::new(), &x.view(), 2, 0));
    assert!(matches!(result, Err(Error::Store(heatwalk_store::Error::Interrupted))));
}

#[test]
fn an_eigenvalue_with_more_copies_than_a_block_is_found_in_full() {
    // Indicators of 40 large and 200 small categories.
    let x = Array2::from_shape_fn((240, 800), |(i, j)| {
        f64::from(i == j) * if i < 40 { 1.5 } else { 1.0 }
    });
    check(&sparse(&x), &x, 36, 1.01e-3);
}

#[test]
fn distance_from_the_origin_costs_no_digits() {
    for (shape, tolerance) in [((500, 12), 1e-11), ((40, 600), 1.01e-3)] {
        let x = noise(shape, 1.0, 8).mapv(|x| (x * 16.0).round());
        let far = &x + 1e14;
        check(&far.view(), &x, 6, tolerance);
        check(&sparse(&far), &x, 6, tolerance);
    }
}

#[test]
fn standardizing_comes_first_and_a_plane_comes_back_whole() {
    let x = mixed(200, 9) * Array1::logspace(10.0, -4.0, 4.0, 9);
    let standard = prepared(&x, &recipe(Metric::Euclidean, true, None));
    let in_turn = prepared(&standard, &recipe(Metric::Euclidean, false, Some(4)));
    assert_close(&prepared(&x, &recipe(Metric::Euclidean, true, Some(4))), &in_turn, 1e-10);

    let plane =
        noise((90, 35), 1.0, 9).dot(&noise((35, 50), 1.0, 10)) + noise((1, 50), 1.0, 11) * 20.0;
    assert_close(&round_trip(&plane, &recipe(Metric::Euclidean, true, Some(35))), &plane, 1e-10);
}

#[test]
fn any_number_of_threads_and_a_budget_give_the_same_bits() {
    let (tall, wide) = (mixed(4000, 30), mixed(300, 1100));
    for rows in [&tall.view() as &dyn Rows, &wide.view(), &sparse(&wide)] {
        let stores = [(1, Store::new()), (3, Store::with_budget(Bytes(212 << 20)))];
        let [one, three] = stores.map(|(threads, store)| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let recipe = recipe(Metric::Cosine, true, Some(8));
            pool.install(|| Preparation::fit(&store, rows, &recipe, 0).unwrap().to_numbers())
        });
        assert_eq!(one, three);
    }
}
