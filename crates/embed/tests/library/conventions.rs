//! Scales, signs and times: what the model's tables mean.

use heatwalk::ndarray::{Array1, Array2, Axis, ShapeBuilder, array};
use heatwalk::{DiffusionMap, Time};

use crate::data::{Points, lattice, ring, sheet, squared_distance, stack};
use crate::neighbors::dense;
use crate::twin::{KERNELS, Kernel, Twin};
use crate::{assert_close, every_solver};

#[test]
fn the_entry_of_largest_magnitude_is_positive() {
    for model in every_solver(&DiffusionMap::new(), &sheet(400)) {
        for column in model.eigenvectors().to_array().columns() {
            assert!(*column.iter().max_by(|a, b| a.abs().total_cmp(&b.abs())).unwrap() > 0.0);
        }
    }
}

#[test]
fn the_first_row_decides_the_sign_on_a_tie() {
    // On an even line the first mode is odd, so its two ends tie.
    for direction in [1.0, -1.0] {
        let line = Points::from_shape_fn((40, 1), |(i, _)| direction * i as f64);
        let model = DiffusionMap::new().epsilon(1.0).fit(line.view()).unwrap();
        assert!(model.eigenvectors().to_array()[[0, 0]] > 1.0);
    }
}

#[test]
fn left_eigenvectors_are_pi_times_the_right_ones() {
    let points = sheet(400);
    for kernel in KERNELS {
        let model = kernel.options().alpha(0.5).tolerance(1e-8).fit(points.view()).unwrap();
        let (psi, phi) = (model.eigenvectors().to_array(), model.left_eigenvectors().to_array());
        assert_close(phi.view(), (&psi * &model.stationary().insert_axis(Axis(1))).view(), 1e-15);
        assert_close(phi.t().dot(&psi).view(), Array2::eye(10).view(), 1e-9);
        let stepped = Twin::new(&kernel.matrix(&points), 0.5).transition.t().dot(&phi);
        assert_close(stepped.view(), (&phi * &model.eigenvalues()).view(), 1e-8);
    }
}

#[test]
fn coordinates_weigh_eigenvectors_by_time_also_when_lambda_is_negative() {
    // A hard cutoff leaves four neighbours of weight 0.78, which is not positive definite.
    let (points, kernel) = (lattice(5), Kernel::Fixed { epsilon: 4.0, cutoff: 0.7 });
    let twin = Twin::new(&kernel.matrix(&points), 1.0);
    assert!(twin.eigenvalues[24] < -0.3);
    let check = |time: Time, weight: fn(f64) -> f64| {
        let model = kernel.options().components(24).time(time).fit(points.view()).unwrap();
        twin.check(&model);
        let expected = model.eigenvectors().to_array() * model.eigenvalues().mapv(weight);
        assert_close(model.coordinates().to_array().view(), expected.view(), 1e-11);
    };
    check(Time::Steps(0.0), |_| 1.0);
    check(Time::Steps(1.0), |lambda| lambda);
    check(Time::Steps(2.0), |lambda| lambda.powi(2));
    check(Time::Steps(3.0), |lambda| lambda.powi(3));
    check(Time::Steps(0.5), |lambda| lambda.abs().sqrt());
    check(Time::Steps(2.5), |lambda| lambda.abs().powf(2.5));
    check(Time::Multiscale, |lambda| lambda / (1.0 - lambda));
}

#[test]
fn all_coordinates_together_give_the_diffusion_distance() {
    let (points, kernel) = (sheet(40), Kernel::Local { m: 8 });
    let twin = Twin::new(&kernel.matrix(&points), 1.0);
    let scaled = twin.transition.dot(&twin.transition) / twin.stationary.sqrt();
    let model = kernel.options().components(39).time(2.0).fit(points.view()).unwrap();
    let distances = |rows: &Points| {
        Array2::from_shape_fn((40, 40), |(i, j)| squared_distance(rows.row(i), rows.row(j)))
    };
    assert_close(
        distances(&model.coordinates().to_array()).view(),
        distances(&scaled).view(),
        1e-5,
    );
}

#[test]
fn the_graph_is_the_twins_markov_chain() {
    let points = sheet(400);
    for kernel in KERNELS {
        let (model, matrix) =
            (kernel.options().fit(points.view()).unwrap(), kernel.matrix(&points));
        let graph = model.graph().unwrap();
        assert_eq!(graph.rows, Vec::from_iter(0..400));
        assert_eq!(graph.transition.nnz(), matrix.iter().filter(|&&w| w > 0.0).count());
        assert_eq!(graph.transition.nnz(), model.report().n_entries);
        let dense = dense(&graph.transition);
        assert_close(dense.view(), Twin::new(&matrix, 1.0).transition.view(), 1e-6);
        assert_close(dense.sum_axis(Axis(1)).view(), Array1::ones(400).view(), 1e-14);
    }
}

#[test]
fn the_default_counts_follow_the_number_of_points() {
    for (n, k, m) in
        [(2, 1, 1), (8, 7, 5), (27, 10, 5), (50, 10, 10), (400, 10, 15), (4097, 10, 16)]
    {
        let model = DiffusionMap::new().fit(sheet(n).view()).unwrap();
        assert_eq!(model.coordinates().to_array().dim(), (n, k));
        assert_eq!((model.report().neighbors, model.report().epsilon), (Some(m), None));
    }
}

#[test]
fn layout_and_element_type_do_not_matter() {
    let bytes = array![[0u8, 1], [3, 2], [7, 0], [4, 9], [8, 8], [1, 6], [5, 5]];
    let by_columns = Points::from_shape_fn(bytes.dim().f(), |at| bytes[at].into());
    assert_eq!(
        DiffusionMap::new().fit(bytes.view()).unwrap().coordinates().to_array(),
        DiffusionMap::new().fit(by_columns.view()).unwrap().coordinates().to_array()
    );
}

#[test]
fn ties_with_the_last_neighbour_count_up_to_four_times_m() {
    // The centre of a ring ties with all of it, and is among the nearest of none of its points.
    for (n, linked) in [(18, 18), (100, 20)] {
        let points = stack(&[Points::zeros((1, 2)), ring(n)]);
        let graph = DiffusionMap::new().neighbors(5).fit(points.view()).unwrap().graph().unwrap();
        assert_eq!(graph.transition.outer_view(0).unwrap().nnz(), 1 + linked);
    }
}
