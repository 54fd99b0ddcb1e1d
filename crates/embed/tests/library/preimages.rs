//! Pre-images, held to their objective as `transform` defines it.

use heatwalk::ndarray::{Array1, Array2, Axis, array, s};
use heatwalk::{
    DiffusionMap, Error, Map, Metric, Model, Optimiser, PreImage, Precomputed, Shape, Store,
};

use crate::data::{Points, blob, digits, ring, sheet, stack};
use crate::papers::{lengths, letter, median, noise};
use crate::twin::KERNELS;
use crate::{assert_close, assert_mentions};

fn denoise(model: &Model, points: &Points, options: PreImage) -> Points {
    model.denoise(&points.view(), &options).unwrap().rows().to_array()
}

fn transform(model: &Model, points: &Points) -> Points {
    model.transform(&points.view()).unwrap().coordinates().to_array()
}

/// The distance from each of `points` to the nearest of `others`.
fn gaps(points: &Points, others: &Points) -> Array1<f64> {
    points.map_axis(Axis(1), |point| lengths(&(others - &point)).fold(f64::MAX, |a, &b| a.min(b)))
}

fn every_choice() -> impl Iterator<Item = PreImage> {
    let with = |map| Optimiser::ALL.map(|optimiser| PreImage::new().map(map).optimiser(optimiser));
    Map::ALL.into_iter().flat_map(with)
}

#[test]
fn both_optimisers_come_near_the_minimum_over_a_fine_grid() {
    let (training, points) = (sheet(400), blob(25, [0.2, 0.1], 0.8));
    for kernel in KERNELS {
        let model = kernel.options().components(4).fit(training.view()).unwrap();
        let targets = transform(&model, &points) + 0.01 * noise((25, 4), 0);
        let snapped = gaps(&targets, &model.coordinates().to_array());
        for gamma in [0.3, 2.0] {
            let value = |points: &Points, targets: &Points| {
                lengths(&(transform(&model, points) - targets)) + gamma * gaps(points, &training)
            };
            let grid = Points::from_shape_fn((41 * 41, 2), |(i, axis)| {
                0.002 * ([i / 41, i % 41][axis] as f64 - 20.0)
            });
            let least = |row: usize| {
                let target = targets.slice(s![row..=row, ..]).to_owned();
                value(&(&grid + &points.row(row)), &target).fold(snapped[row], |a, &b| a.min(b))
            };
            let least = Array1::from_shape_fn(25, least);
            for optimiser in Optimiser::ALL {
                let options = PreImage::new().gamma(gamma).optimiser(optimiser);
                let found = model.inverse(&targets.view(), &options).unwrap();
                let values = value(&found.rows().to_array(), &targets);
                assert_eq!(found.gamma(), gamma);
                assert!(values.iter().zip(&snapped).all(|(value, best)| *value <= best + 1e-12));
                let ratio = values.sum() / least.sum();
                assert!(ratio < 1.05, "{kernel:?}, γ = {gamma}, {optimiser:?}: {ratio}");
            }
        }
    }
}

#[test]
fn training_points_come_back_exactly_and_a_large_gamma_gives_only_those() {
    let training = sheet(400);
    let few = training.slice(s![..20, ..]).to_owned();
    for kernel in KERNELS {
        let model = kernel.options().components(3).time(2.5).fit(training.view()).unwrap();
        for options in every_choice() {
            assert_eq!(denoise(&model, &few, options), few, "{options:?}");
            let snapped = denoise(&model, &(&few + 0.01), options.gamma(f64::MAX));
            assert_eq!(gaps(&snapped, &training).sum(), 0.0, "{options:?}");
        }
    }
}

#[test]
fn the_default_gamma_removes_noise_across_a_surface_and_keeps_the_place_along_it() {
    for n in [500, 20_000] {
        let (training, clean) = (Shape::Sphere.sample(n, 0), Shape::Sphere.sample(300, 1));
        let (training, clean, spacing) =
            (training.to_array(), clean.to_array(), (n as f64).powf(-0.5));
        let noisy = &clean * (1.0 + 2.0 * spacing * noise((300, 1), 2));
        for options in [DiffusionMap::new(), DiffusionMap::new().epsilon(30.0 / n as f64)] {
            let model = options.fit(training.view()).unwrap();
            let error = median(lengths(&(denoise(&model, &noisy, PreImage::new()) - &clean)));
            let (before, snapped) =
                (median(lengths(&(&noisy - &clean))), median(gaps(&clean, &training)));
            assert!(error < 0.4 * before.min(snapped), "{n}: {error} from {before}, or {snapped}");
        }
    }
}

#[test]
fn rescaling_the_data_rescales_the_answer_and_gamma() {
    let (training, points) =
        (Shape::Sphere.sample(400, 0).to_array(), 1.05 * Shape::Sphere.sample(30, 1).to_array());
    let run = |scale: f64, options: PreImage| {
        let model = DiffusionMap::new().components(2).fit((scale * &training).view()).unwrap();
        let found = model.denoise(&(scale * &points).view(), &options).unwrap();
        assert_eq!(
            denoise(&model, &(scale * &points), options.gamma(found.gamma())),
            found.rows().to_array()
        );
        (found.rows().to_array() / scale, found.gamma())
    };
    for (map, power) in [(Map::Diffusion, 1), (Map::Pca, 0)] {
        let (expected, gamma) = run(1.0, PreImage::new().map(map));
        for scale in [1e-200, 3.0, 1e200] {
            let (found, scaled) = run(scale, PreImage::new().map(map));
            assert_close(found.view(), expected.view(), 1e-3);
            assert!((scaled * scale.powi(power) / gamma - 1.0).abs() < 1e-4, "{map:?}, {scale}");
        }
    }
}

#[test]
fn the_pca_map_moves_the_best_training_point_along_the_axes() {
    // The first axis is x, since y is symmetric about it.
    let training = ring(40) * array![3.0, 1.0];
    let model = DiffusionMap::new().components(1).fit(training.view()).unwrap();
    let (targets, pca) = (array![[2.0], [-11.0], [25.0]], PreImage::new().map(Map::Pca));
    let found = model.inverse(&targets.view(), &pca).unwrap().rows().to_array();
    assert_close(found.column(0), targets.column(0), 1e-6);
    let along = gaps(&targets, &training.slice(s![.., ..1]).to_owned());
    assert_close(gaps(&found, &training).view(), along.view(), 1e-6);

    // With as many axes as dimensions, the choice is between the point and its nearest neighbour.
    let (model, points) = (DiffusionMap::new().fit(training.view()).unwrap(), &training + 0.1);
    assert_close(denoise(&model, &points, pca.gamma(0.9)).view(), points.view(), 1e-6);
    assert_eq!(denoise(&model, &points, pca), training);
}

#[test]
fn images_between_the_training_angles_are_denoised() {
    let letters = letter();
    let (training, clean) =
        (letters.slice(s![..;4, ..]).to_owned(), letters.slice(s![2..;60, ..]).to_owned());
    let (noisy, snapped) = (&clean + 0.03 * noise(clean.dim(), 0), median(gaps(&clean, &training)));
    for options in [DiffusionMap::new(), DiffusionMap::new().epsilon(40.0)] {
        let model = options.fit(training.view()).unwrap();
        let error = median(lengths(&(denoise(&model, &noisy, PreImage::new()) - &clean)));
        assert!(error < 0.5 * snapped, "{error} against {snapped}");
    }
}

#[test]
fn answers_are_in_the_users_columns_and_units() {
    // An angle in degrees, and a height in large units far from 0.
    let place = |points: Points| points * array![360.0, 1e4] + array![0.0, 1e6];
    let (training, points) = (place(blob(900, [0.0; 2], 1.0)), place(blob(40, [0.1; 2], 0.8)));
    let options = DiffusionMap::new().standardize(true).periodic(0, 360.0);
    let found = denoise(&options.fit(training.view()).unwrap(), &points, PreImage::new());
    assert!(median(lengths(&((found - points) / array![360.0, 1e4]))) < 0.004);

    // The cosine forgets a row's length, and the training rows' is put back.
    let (training, points) =
        (7.0 * Shape::Sphere.sample(900, 0).to_array(), Shape::Sphere.sample(40, 1).to_array());
    let model = DiffusionMap::new().metric(Metric::Cosine).fit(training.view()).unwrap();
    assert!(median(lengths(&(denoise(&model, &points, PreImage::new()) / 7.0 - points))) < 0.01);
}

#[test]
fn a_row_is_the_same_bytes_in_any_batch_on_any_threads_and_budget() {
    let on = |threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
    for all in [Shape::Roll.sample(1500, 0).to_array(), digits().0.slice(s![..500, ..]).to_owned()]
    {
        let (points, training) = all.view().split_at(Axis(0), 40);
        let (options, rows) = (DiffusionMap::new().components(2), [33, 2, 17]);
        let model = options.fit(training).unwrap();
        let budget = options.estimate(&Store::new(), &training).unwrap().smallest_budget;
        let spilled = options.fit_rows(&Store::with_budget(budget), &training, None).unwrap();
        for options in every_choice() {
            let expected = on(1).install(|| denoise(&model, &points.to_owned(), options));
            let found =
                on(3).install(|| denoise(&spilled, &points.select(Axis(0), &rows), options));
            assert!(found == expected.select(Axis(0), &rows), "{options:?}");
        }
        let coordinates = transform(&model, &points.to_owned());
        let alone = |row| transform(&model, &points.select(Axis(0), &[row]));
        assert!(stack(&Vec::from_iter((0..40).map(alone))) == coordinates);
        let found = model.inverse(&coordinates.view(), &PreImage::new()).unwrap();
        assert!(found.rows().to_array() == denoise(&model, &points.to_owned(), PreImage::new()));
    }
}

#[test]
fn rows_past_the_first_batch_keep_their_places() {
    let training = ring(60);
    let model = DiffusionMap::new().components(2).fit(training.view()).unwrap();
    let points = training.select(Axis(0), &Vec::from_iter((0..33_000).map(|row| row % 59)));
    assert!(denoise(&model, &points, PreImage::new()) == points);
}

#[test]
fn the_seed_moves_only_the_annealing() {
    let (model, points) =
        (DiffusionMap::new().fit(sheet(200).view()).unwrap(), blob(3, [0.3; 2], 0.4));
    for (optimiser, same) in [(Optimiser::Descent, true), (Optimiser::Annealing, false)] {
        let run = |seed| denoise(&model, &points, PreImage::new().optimiser(optimiser).seed(seed));
        assert_eq!(run(1) == run(2), same);
    }
}

#[test]
fn flat_maps_strays_and_far_rows_give_finite_answers() {
    let parts = stack(&[blob(400, [0.0; 2], 1.0), blob(60, [9.0; 2], 0.4), array![[-50.0, 0.0]]]);
    let (fixed, far) =
        (DiffusionMap::new().epsilon(0.03), array![[1e300, -1e300], [-50.0, 0.0], [9.2, 9.2]]);
    // One indicator alone; weights that underflow; and two points.
    for model in [
        fixed.clone().components(1).fit(parts.view()),
        fixed.clone().time(1e9).fit(blob(400, [0.0; 2], 1.0).view()),
        fixed.fit(parts.view()),
        DiffusionMap::new().fit(array![[0.0, 0.0], [1.0, 0.0]].view()),
    ] {
        let model = model.unwrap();
        for options in every_choice().flat_map(|options| [options, options.gamma(0.0)]) {
            assert!(denoise(&model, &far, options).iter().all(|x| x.is_finite()), "{options:?}");
        }
        let huge = Points::from_elem((1, model.gaps().len()), f64::MAX);
        let found = model.inverse(&huge.view(), &PreImage::new()).unwrap();
        assert!(found.gamma().is_finite() && found.rows().to_array().iter().all(|x| x.abs() < 1e3));
        assert_eq!(denoise(&model, &Points::zeros((0, 2)), PreImage::new()).dim(), (0, 2));
    }
}

#[test]
fn bad_requests_name_the_fault() {
    let model = DiffusionMap::new().components(3).fit(sheet(100).view()).unwrap();
    let says = |rows: Points, options: PreImage, phrases: &[&str]| {
        assert_mentions(&model.inverse(&rows.view(), &options).unwrap_err().to_string(), phrases);
    };
    says(Points::zeros((1, 2)), PreImage::new(), &["2 columns", "has 3"]);
    says(array![[0.0; 3], [0.0, 0.0, f64::NAN]], PreImage::new(), &["row 1", "column 2", "NaN"]);
    for gamma in [-1.0, f64::NAN, f64::INFINITY] {
        says(Points::zeros((1, 3)), PreImage::new().gamma(gamma), &["gamma", &gamma.to_string()]);
    }
    let error = model.denoise(&Points::zeros((1, 3)).view(), &PreImage::new());
    assert!(matches!(error, Err(Error::ColumnCount { given: 3, expected: 2 })));

    let matrix = Array2::<f64>::ones((5, 5)) + Array2::<f64>::eye(5);
    let model = DiffusionMap::new().precomputed(Precomputed::Affinity).fit(matrix.view()).unwrap();
    let errors = [
        model.denoise(&matrix.view(), &PreImage::new()),
        model.inverse(&model.coordinates(), &PreImage::new()),
    ];
    assert!(errors.iter().all(|error| matches!(error, Err(Error::NeedsPoints { .. }))));
}
