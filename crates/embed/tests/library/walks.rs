//! Walks and smoothing, held to dense powers of the twin's `P`.

use heatwalk::ndarray::{Array1, Array2, Axis, s};
use heatwalk::{DiffusionMap, Lazy, Model};

use crate::data::{Points, blob, sheet, stack};
use crate::papers::{CLOUDS_EPSILON, three_clouds};
use crate::twin::{KERNELS, Kernel, Twin};
use crate::{assert_close, assert_mentions};

pub fn column(table: Lazy) -> Array1<f64> {
    table.to_array().column(0).to_owned()
}

pub fn power(matrix: &Array2<f64>, t: u64) -> Array2<f64> {
    match t {
        0 => Array2::eye(matrix.nrows()),
        1 => matrix.clone(),
        _ if t % 2 == 1 => power(matrix, t - 1).dot(matrix),
        _ => power(&matrix.dot(matrix), t / 2),
    }
}

/// Two components (rows 0 to 149 and 150 to 199), copies of rows 0 to 9, a stray near the first
/// component (210), and a row of weight 0 in the second (211).
pub struct Awkward {
    pub points: Points,
    pub weights: Array1<f64>,
    pub options: DiffusionMap,
}

impl Awkward {
    const KERNEL: Kernel = Kernel::fixed(0.05);

    pub fn new() -> Self {
        let copies = sheet(150).slice(s![..10, ..]).to_owned();
        let placed = [blob(1, [-0.55, 0.5], 0.0), blob(1, [5.2, 5.2], 0.0)];
        let points = stack(&[sheet(150), blob(50, [5.0, 5.0], 0.7), copies, stack(&placed)]);
        let weights =
            Array1::from_shape_fn(212, |i| if i == 211 { 0.0 } else { (1 + i % 3) as f64 });
        Self { points, weights, options: Self::KERNEL.options() }
    }

    pub fn fit(&self, k: usize) -> Model {
        let options = self.options.clone().components(k).tolerance(1e-9);
        let model = options.fit_weighted(self.points.view(), self.weights.view()).unwrap();
        assert_eq!((&model.report().strays[..], model.report().detached.len()), (&[210][..], 1));
        model
    }

    /// `P` over all rows. Nothing enters the last two, and the stray's first step is the model's.
    pub fn transition(&self, model: &Model) -> Array2<f64> {
        let solved = self.points.slice(s![..210, ..]).to_owned();
        let weights = self.weights.slice(s![..210]).to_owned();
        // The stray is too far to add to any density in the digits that are compared.
        let twin = Twin::weighted(&Self::KERNEL.matrix(&solved), &weights, 1.0);
        let mut transition = Array2::zeros((212, 212));
        transition.slice_mut(s![..210, ..210]).assign(&twin.transition);
        for row in [210, 211] {
            transition.row_mut(row).assign(&column(model.walk(row, 1.0).unwrap()));
        }
        transition
    }
}

#[test]
fn walks_and_smoothing_are_powers_of_the_transition_matrix() {
    let data = Awkward::new();
    let model = data.fit(10);
    let (transition, values) = (data.transition(&model), blob(212 * 6, [0.0; 2], 1.0));
    let values = values.into_shape_with_order((212, 12)).unwrap();
    // The long ones take the Chebyshev series, of either parity.
    for t in [0, 1, 2, 7, 300, 301, 1_000_000] {
        let expected = power(&transition, t);
        for from in [3, 60, 170, 203, 210, 211] {
            let walk = column(model.walk(from, t as f64).unwrap());
            assert_close(walk.view(), expected.row(from), 1e-7);
            assert!(walk.iter().all(|&p| p >= 0.0) && (walk.sum() - 1.0).abs() < 1e-12);
        }
        let smooth = model.smooth(&values.view(), t as f64).unwrap().to_array();
        assert_close(smooth.view(), expected.dot(&values).view(), 1e-6);
    }
}

#[test]
fn a_table_that_is_read_in_many_parts_keeps_its_places_and_names_its_first_fault() {
    let model = DiffusionMap::new().fit(sheet(700).view()).unwrap();
    let mut values = Array2::from_shape_fn((700, 3301), |(i, j)| (3301 * i + j) as f64);
    assert!(model.smooth(&values.view(), 0.0).unwrap().to_array() == values);
    (values[[655, 3300]], values[[699, 0]]) = (f64::NAN, f64::NAN);
    let refusal = model.smooth(&values.view(), 0.0).err().unwrap();
    assert_mentions(&refusal.to_string(), &["row 655, column 3300"]);
}

#[test]
fn smoothing_an_eigenvector_scales_it_even_at_placed_rows() {
    let model = Awkward::new().fit(10);
    for t in [1.0, 5.0, 200.0] {
        let smooth = model.smooth(&model.eigenvectors(), t).unwrap().to_array();
        assert_close(smooth.view(), model.coordinates_at(t).unwrap().to_array().view(), 1e-6);
    }
}

#[test]
fn the_series_is_as_accurate_as_single_steps() {
    let model = DiffusionMap::new().fit(sheet(1500).view()).unwrap();
    let values = blob(1500, [0.0; 2], 1.0);
    let by = |steps: f64, times| {
        let once = |x: Points, _| model.smooth(&x.view(), steps).unwrap().to_array();
        (0..times).fold(values.clone(), once)
    };
    assert_close(by(1000.0, 1).view(), by(100.0, 10).view(), 1e-13);
}

#[test]
fn an_endless_walk_is_the_stationary_distribution_of_its_component() {
    for kernel in KERNELS {
        let model = kernel.options().fit(sheet(400).view()).unwrap();
        for steps in [1e18, f64::INFINITY] {
            let walk = column(model.walk(7, steps).unwrap());
            assert_close(walk.view(), model.stationary().view(), 1e-14);
        }
    }
    let model = Awkward::new().fit(10);
    let mut expected = model.stationary();
    expected.slice_mut(s![150..200]).fill(0.0);
    expected /= expected.sum();
    assert_close(column(model.walk(210, f64::INFINITY).unwrap()).view(), expected.view(), 1e-14);
}

#[test]
fn three_clouds_merge_into_two_and_then_one() {
    let model = DiffusionMap::new().epsilon(CLOUDS_EPSILON).fit(three_clouds().0.view()).unwrap();
    // Walks from one cloud are alike: they differ in little of their mass.
    let differences = |t: f64| {
        let walks = [0, 1, 300, 600].map(|from| column(model.walk(from, t).unwrap()));
        [1, 2, 3].map(|other| (&walks[0] - &walks[other]).abs().sum() / 2.0)
    };
    for (t, apart) in
        [(8.0, [false, true, true]), (64.0, [false, false, true]), (1024.0, [false; 3])]
    {
        let found = differences(t);
        let holds =
            found.iter().zip(apart).all(|(&d, apart)| if apart { d > 0.6 } else { d < 0.07 });
        assert!(holds, "t = {t}: {found:?}");
    }
}

#[test]
fn bad_walks_and_values_are_refused() {
    let model = DiffusionMap::new().fit(sheet(100).view()).unwrap();
    let says = |result: Result<Lazy, heatwalk::Error>, phrases: &[&str]| {
        assert_mentions(&result.err().unwrap().to_string(), phrases);
    };
    says(model.walk(100, 1.0), &["no row 100", "0 to 99"]);
    for steps in [1.5, -1.0, f64::NAN, f64::NEG_INFINITY] {
        says(model.walk(0, steps), &["whole number"]);
    }
    let mut values = sheet(100);
    says(model.smooth(&values.slice_axis(Axis(0), (..99).into()), 1.0), &["99 × 2", "100 rows"]);
    values[[17, 1]] = f64::NAN;
    says(model.smooth(&values.view(), 1.0), &["row 17, column 1"]);

    // With only an indicator for a coordinate, nothing says when the walk has mixed.
    says(Awkward::new().fit(1).walk(0, 1e18), &["operations", "earlier time, or inf"]);
}
