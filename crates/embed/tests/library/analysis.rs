//! Clusters, orders, independent coordinates and outliers, on data whose truth is known.

use std::collections::BTreeMap;

use fastrand::Rng;
use heatwalk::ndarray::{Array1, Array2, Axis, s};
use heatwalk::{DiffusionMap, Epsilon, Method, Model, Query, Shape, Store};

use crate::data::{Points, blob, digits, sheet, stack};
use crate::papers::{SQUARE_EPSILON, anomalies, frames, normal, photo, square};
use crate::walks::{Awkward, column};
use crate::{assert_close, assert_mentions};

fn fit(points: &Points) -> Model {
    DiffusionMap::new().fit(points.view()).unwrap()
}

/// The labels, having checked that they are numbered by falling size.
fn labels(model: &Model, count: Option<usize>) -> (Vec<usize>, usize) {
    let clusters = model.cluster(count, 0).unwrap();
    let labels: Vec<_> = column(clusters.labels).iter().map(|&label| label as usize).collect();
    let size = |label| labels.iter().filter(|&&own| own == label).count();
    assert!((0..clusters.count).map(size).rev().is_sorted() && size(clusters.count - 1) > 0);
    (labels, clusters.count)
}

/// The share of the rows whose truth is the commonest in their cluster.
fn purity<T: Ord>(labels: &[usize], truth: &[T]) -> f64 {
    let mut counts = BTreeMap::<_, BTreeMap<_, usize>>::new();
    labels
        .iter()
        .zip(truth)
        .for_each(|(l, t)| *counts.entry(l).or_default().entry(t).or_default() += 1);
    counts.values().filter_map(|counts| counts.values().max()).sum::<usize>() as f64
        / labels.len() as f64
}

#[test]
fn the_square_is_an_affine_image_of_its_first_two_coordinates() {
    let points = square(false, false, 0).0;
    let model =
        DiffusionMap::new().epsilon(SQUARE_EPSILON).components(2).fit(points.view()).unwrap();
    // The eigenvectors are orthonormal under π, so R² is a sum of squares.
    let (phi, pi) = (model.left_eigenvectors().to_array(), model.stationary());
    for axis in points.columns() {
        let variance = (&axis - axis.dot(&pi)).pow2().dot(&pi);
        assert!(axis.dot(&phi).pow2().sum() / variance > 0.99);
    }
}

#[test]
fn colour_and_shape_split_the_square_into_two_two_and_four() {
    for seed in 0..8 {
        for (colour, shape, count) in [(true, false, 2), (false, true, 2), (true, true, 4)] {
            let (points, truth) = square(colour, shape, seed);
            let model = DiffusionMap::new().epsilon(SQUARE_EPSILON).fit(points.view()).unwrap();
            for given in [None, Some(count)] {
                let (labels, found) = labels(&model, given);
                assert_eq!((found, purity(&labels, &truth)), (count, 1.0), "seed {seed}");
            }
        }
    }
}

#[test]
fn blobs_are_counted_whether_they_touch_or_not() {
    let centres = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.1], [1.1, 1.2], [2.1, 0.5]];
    for (n, apart) in [(900, 6.0), (900, 30.0), (12_000, 6.0)] {
        let (mut rng, truth) = (Rng::with_seed(1), Vec::from_iter((0..n).map(|i| i % 6 % 5)));
        let points =
            Points::from_shape_fn((n, 2), |(i, j)| apart * centres[truth[i]][j] + normal(&mut rng));
        let (labels, count) = labels(&fit(&points), None);
        assert!(count == 5 && purity(&labels, &truth) > 0.985, "{n}, {apart}: {count}");
    }
}

#[test]
fn components_are_clusters_even_when_they_outnumber_the_coordinates() {
    let parts: Vec<_> = (0..14).map(|i| blob(60 - i, [5.0 * i as f64, 0.0], 1.0)).collect();
    let truth: Vec<_> = (0..14).flat_map(|i| vec![i; 60 - i]).collect();
    let model = fit(&stack(&parts));
    assert_eq!(labels(&model, None), (truth, 14));
    assert_eq!(labels(&model, Some(3)).1, 3);
    let says = |count, phrases| {
        assert_mentions(&model.cluster(Some(count), 0).err().unwrap().to_string(), phrases)
    };
    says(15, &["15 clusters", "more components"]);
    says(0, &["from 1 to"]);
    let error = model.order(None).err().unwrap();
    assert_mentions(&error.to_string(), &["component of row", "more components"]);
}

#[test]
fn copies_and_placed_rows_follow_their_points() {
    let model = Awkward::new().fit(10);
    let second = |row: usize| (150..200).contains(&row) || row == 211;
    assert_eq!(
        labels(&model, None).0,
        Vec::from_iter((0..212).map(|row| usize::from(second(row))))
    );
    let four = labels(&model, Some(4)).0;
    assert!(
        four[..10] == four[200..210] && purity(&four, &Vec::from_iter((0..212).map(second))) == 1.0
    );

    for (root, inside) in [(None, false), (Some(210), false), (Some(211), true)] {
        let order = model.order(root).unwrap();
        let times = column(order.pseudotime);
        assert!((0..212).all(|row| times[row].is_finite() == (second(row) == inside)));
        let longest = times.iter().filter(|x| x.is_finite()).fold(0.0, |a: f64, &b| a.max(b));
        assert_eq!((times[order.root], longest), (0.0, 1.0));
        assert_eq!(times.slice(s![..10]), times.slice(s![200..210]));
    }
    let scores = column(model.outliers().unwrap());
    assert_eq!(scores.slice(s![..10]), scores.slice(s![200..210]));
    assert!(scores.iter().all(|&score| score > 0.0 && score <= scores[210]));
}

#[test]
fn a_photo_is_segmented_and_digits_are_told_apart() {
    let (pixels, regions) = photo(96, 64);
    for count in [None, Some(4)] {
        let (labels, count) = labels(&fit(&pixels), count);
        assert!(count == 4 && purity(&labels, &regions) > 0.99, "{count}");
    }
    let (images, names) = digits();
    let model = fit(&images);
    assert!(purity(&labels(&model, Some(10)).0, &names) > 0.75);
    assert!((8..=10).contains(&labels(&model, None).1));
}

#[test]
fn shuffled_frames_are_put_back_in_order() {
    for seed in 0..3 {
        let (frames, truth) = frames(seed);
        let times = column(fit(&frames).order(None).unwrap().pseudotime);
        let mut rows: Vec<_> = (0..27).collect();
        rows.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
        let found = rows.iter().map(|&row| truth[row]);
        assert!(
            found.clone().is_sorted() || found.clone().rev().is_sorted(),
            "{:?}",
            Vec::from_iter(found)
        );
    }
}

#[test]
fn a_long_spiral_is_ordered_from_an_end() {
    let spiral = Points::from_shape_fn((5000, 2), |(i, axis)| {
        let angle = (40.0 + 0.1 * i as f64).sqrt();
        angle * [angle.cos(), angle.sin()][axis]
    });
    let model = fit(&spiral);
    let order = model.order(None).unwrap();
    assert_eq!(order.root, 0);
    assert!(column(order.pseudotime).iter().is_sorted_by(|a, b| a < b));
    assert!(column(model.order(Some(4999)).unwrap().pseudotime).iter().is_sorted_by(|a, b| a > b));
    assert_mentions(&model.order(Some(5000)).err().unwrap().to_string(), &["no row 5000"]);
}

#[test]
fn harmonics_along_a_strip_are_skipped() {
    // cos(jπx/L) comes before cos(πy) for j < L.
    for (length, across) in [(1.4, 1), (2.5, 2), (6.5, 6)] {
        let strip = blob(4000, [0.0; 2], 1.0) * Array1::from(vec![length, 1.0]);
        let model = fit(&strip);
        assert_eq!(model.independent(2).unwrap(), [0, across]);
        let all = model.coordinates_at(3.0).unwrap().to_array();
        assert_eq!(
            model.columns_at(&[0, across], 3.0).unwrap().to_array(),
            all.select(Axis(1), &[0, across])
        );
        assert_mentions(
            &model.independent(3).unwrap_err().to_string(),
            &["only 2", "more components"],
        );
        assert!(model.columns_at(&[10], 1.0).is_err() && model.coordinates_at(-1.0).is_err());
    }
    // No other column is a function of the components' indicator.
    assert_eq!(Awkward::new().fit(10).independent(2).unwrap(), [0, 1]);
}

#[test]
fn another_time_needs_no_refit() {
    let refit =
        DiffusionMap::new().time(7.5).fit(sheet(300).view()).unwrap().coordinates().to_array();
    assert_close(
        fit(&sheet(300)).coordinates_at(7.5).unwrap().to_array().view(),
        refit.view(),
        0.0,
    );
}

#[test]
fn planted_anomalies_come_first() {
    let new = DiffusionMap::new;
    for (seed, options) in
        [new(), new().epsilon(Epsilon::Auto), new().epsilon(0.004), new()].iter().enumerate()
    {
        let (points, kinds) = anomalies(seed as u64);
        let scores = column(options.fit(points.view()).unwrap().outliers().unwrap());
        let ordinary = scores.slice(s![..4000]).fold(0.0, |a: f64, &b| a.max(b));
        for (score, kind) in scores.iter().zip(kinds).skip(4000) {
            assert!(
                score.is_finite() && *score > ordinary,
                "{seed}, kind {kind}: {score} for {ordinary}"
            );
        }
    }
}

#[test]
fn results_are_the_same_bytes_on_any_threads_and_budget() {
    let roll = Shape::Roll.sample(9000, 0).to_array();
    let points = stack(&[
        roll.clone(),
        roll.slice(s![..50, ..]).to_owned(),
        roll.slice(s![..4, ..]).to_owned() * 0.01 + 90.0,
    ]);
    let pairs = Array2::from_shape_fn((20, 2), |(p, end)| (9053 - p * [1, 400][end]) as f64);
    let everything = |store: &Store| {
        let model = DiffusionMap::new().fit_rows(store, &points.view(), None).unwrap();
        let distances =
            |query, t: f64, method| model.distances(query, Some(t.into()), Some(method)).unwrap();
        let tables = [
            distances(Query::Nearest(4), 1.0, Method::Exact).neighbors.unwrap(),
            distances(Query::Nearest(4), 900.0, Method::Truncated).values,
            distances(Query::Pairs(&pairs.view()), 20.0, Method::Exact).values,
            model.walk(9053, 200.0).unwrap(),
            model.smooth(&points.view(), 3.0).unwrap(),
            model.cluster(Some(5), 1).unwrap().labels,
            model.order(None).unwrap().pseudotime,
            model.outliers().unwrap(),
            model.columns_at(&model.independent(2).unwrap(), 1.0).unwrap(),
        ];
        tables.map(|table| table.to_array())
    };
    let on = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    let expected = on(1).install(|| everything(&Store::new()));
    let spilled = on(3).install(|| {
        let estimate = DiffusionMap::new().estimate(&Store::new(), &points.view()).unwrap();
        everything(&Store::with_budget(estimate.smallest_budget))
    });
    assert!(expected == spilled);
}
