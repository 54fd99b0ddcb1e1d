//! With no tuning: real data, awkward data, any units and any number of threads.

use heatwalk::ndarray::{ArrayView1, Axis, array, s};
use heatwalk::{DiffusionMap, Epsilon, Shape, Solver};

use crate::data::{Points, blob, digits, sheet, squared_distance, stack};
use crate::twin::{Kernel, Twin};
use crate::{ITERATIVE, assert_close, assert_warns, fit_with};

const N: usize = 4000;

fn embed(points: &Points) -> Points {
    DiffusionMap::new().fit(points.view()).unwrap().coordinates().to_array()
}

fn correlation(a: ArrayView1<f64>, b: ArrayView1<f64>) -> f64 {
    let [a, b] = [a, b].map(|x| &x - x.mean().unwrap());
    a.dot(&b) / (a.dot(&a) * b.dot(&b)).sqrt()
}

fn check_leading_coordinates_ignore(extra: Points) {
    let (clean, dirty) = (embed(&sheet(N)), embed(&stack(&[sheet(N), extra])));
    for j in 0..3 {
        let r = correlation(clean.column(j), dirty.slice(s![..N, j])).abs();
        assert!(r > 0.98, "coordinate {j}: {r}");
        let largest = |points: &Points| points.column(j).abs().into_iter().fold(0.0, f64::max);
        assert!(largest(&dirty) < 1.5 * largest(&clean), "coordinate {j} has a spike");
    }
}

#[test]
fn lone_outliers_do_not_change_the_leading_coordinates() {
    check_leading_coordinates_ignore(array![[30.0, 0.0], [-5.0, 7.0], [0.0, -1e3], [1e9, 1e9]]);
}

#[test]
fn a_tight_group_of_ten_outliers_does_not_change_the_leading_coordinates() {
    check_leading_coordinates_ignore(blob(10, [50.0, 50.0], 0.01));
}

#[test]
fn a_row_repeated_two_thousand_times_does_not_change_the_leading_coordinates() {
    check_leading_coordinates_ignore(blob(2000, [0.8, 0.5], 0.0));
}

#[test]
fn a_distinct_population_of_half_a_per_cent_still_shows() {
    let coordinates = embed(&stack(&[sheet(N), blob(N / 200, [4.0, 4.0], 0.1)]));
    let separates = |column: ArrayView1<f64>| {
        let highest_common = column.slice(s![..N]).fold(f64::MIN, |a, &b| a.max(b));
        column.slice(s![N..]).iter().all(|&rare| rare > highest_common)
    };
    assert!(coordinates.columns().into_iter().any(separates));
}

#[test]
fn neighbours_in_ten_coordinates_of_digits_share_their_label() {
    let (images, labels) = digits();
    let (coordinates, n) = (embed(&images), labels.len());
    let agrees = |&i: &usize| {
        let others = (0..n).filter(|&j| j != i);
        let distances =
            others.map(|j| (squared_distance(coordinates.row(i), coordinates.row(j)), j));
        labels[distances.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap().1] == labels[i]
    };
    let share = (0..n).filter(agrees).count() as f64 / n as f64;
    assert!(share >= 0.975, "{share} does not round to 0.98");
}

#[test]
fn rescaling_and_shifting_change_nothing() {
    let points = sheet(600);
    for options in [DiffusionMap::new(), DiffusionMap::new().epsilon(Epsilon::Auto)] {
        let embed = |points: &Points| options.fit(points.view()).unwrap().coordinates().to_array();
        let expected = embed(&points);
        for (scale, shift) in [(3.7, 0.0), (1e150, 0.0), (1e-150, 0.0), (1.0, 1e6), (1e-3, -40.0)] {
            assert_close(embed(&(&points * scale + shift)).view(), expected.view(), 1e-4);
        }
    }
}

#[test]
fn reordering_the_rows_reorders_the_coordinates() {
    let (points, mut order) = (sheet(600), Vec::from_iter(0..600));
    fastrand::Rng::with_seed(3).shuffle(&mut order);
    let expected = embed(&points).select(Axis(0), &order);
    assert_close(embed(&points.select(Axis(0), &order)).view(), expected.view(), 1e-3);
}

#[test]
fn an_automatic_epsilon_is_the_one_reported_and_scales_with_the_data() {
    let (points, options) = (sheet(400), DiffusionMap::new().epsilon(Epsilon::Auto));
    let model = options.fit(points.view()).unwrap();
    let epsilon = model.report().epsilon.unwrap();
    assert!(model.report().warnings.is_empty());
    Twin::new(&Kernel::fixed(epsilon).matrix(&points), 1.0).check(&model);
    let scaled = options.fit((points * 10.0).view()).unwrap().report().epsilon.unwrap();
    assert!((scaled / epsilon - 100.0).abs() < 1e-6);
}

#[test]
fn an_automatic_epsilon_warns_of_very_uneven_spacing() {
    let points = stack(&[sheet(300), blob(300, [0.5, 0.5], 0.01)]);
    let model = DiffusionMap::new().epsilon(Epsilon::Auto).fit(points.view()).unwrap();
    assert_warns(&model, &["no single epsilon suits"]);
}

#[test]
fn one_thread_and_five_give_the_same_bytes() {
    let points = Shape::Sphere.sample(20_000, 0).to_array();
    for &solver in ITERATIVE {
        let options = DiffusionMap::new().components(3);
        let options = if solver == Solver::Auto { options.epsilon(Epsilon::Auto) } else { options };
        let [one, five] = [1, 5].map(|threads| {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let model = pool.install(|| fit_with(solver, &options, &points));
            let values = model.coordinates().to_array().into_iter().chain(model.stationary());
            Vec::from_iter(values.chain(model.report().residuals.clone()).map(f64::to_bits))
        });
        assert!(one == five, "{solver}");
    }
}
