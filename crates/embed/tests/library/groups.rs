//! Strays, islands and separate components.

use std::ops::Range;

use heatwalk::ndarray::{Array1, Array2, array, s};
use heatwalk::{DiffusionMap, Disconnected, Time};

use crate::data::{Points, SHEET_EPSILON, blob, sheet, squared_distance, stack};
use crate::twin::{KERNELS, Kernel, Twin};
use crate::{assert_close, assert_warns, every_solver};

const N: usize = 400;

/// Ties the closest pair of rows, one of each range, by an edge of weight 1/e.
fn tie(kernel: &mut Array2<f64>, points: &Points, from: Range<usize>, to: Range<usize>) {
    let length = |&(i, j): &(usize, usize)| squared_distance(points.row(i), points.row(j));
    let pairs = from.flat_map(|i| to.clone().map(move |j| (i, j)));
    let (i, j) = pairs.min_by(|a, b| length(a).total_cmp(&length(b))).unwrap();
    (kernel[[i, j]], kernel[[j, i]]) = ((-1f64).exp(), (-1f64).exp());
}

/// Checks `islands` against the twin with the given `ties`. They are light, to be under 1%.
fn check_islands(islands: &[Points], ties: &[(Range<usize>, Range<usize>)]) {
    let points = stack(&[sheet(N), stack(islands)]);
    let weights = Array1::from_shape_fn(points.nrows(), |i| if i < N { 1.0 } else { 0.1 });
    for kernel in KERNELS {
        let model = kernel.options().fit_weighted(points.view(), weights.view()).unwrap();
        let mut matrix = kernel.matrix(&points);
        ties.iter().cloned().for_each(|(from, to)| tie(&mut matrix, &points, from, to));
        Twin::weighted(&matrix, &weights, 1.0).check(&model);
        let report = model.report();
        assert_eq!(report.islands.len(), islands.len());
        assert_eq!(report.islands.concat(), Vec::from_iter(N as u32..points.nrows() as u32));
        assert_eq!(report.connected_components, 1 + islands.len());
        assert!(report.strays.is_empty() && report.detached.is_empty());
        assert_warns(&model, &["island", "rows 400, 401"]);
    }
}

#[test]
fn an_island_is_tied_to_its_nearest_outside_point() {
    check_islands(&[blob(16, [3.0, 0.5], 0.05)], &[(N..N + 16, 0..N)]);
}

#[test]
fn two_islands_nearest_to_each_other_are_tied_on_to_the_mainland() {
    check_islands(
        &[blob(20, [5.0, 0.5], 0.05), blob(25, [6.0, 0.5], 0.05)],
        &[(N..N + 20, N + 20..N + 45), (N..N + 45, 0..N)],
    );
}

#[test]
fn strays_are_left_out_of_the_solve_and_placed_by_extension() {
    let (solved, strays) = (sheet(N), array![[0.5, 1.5], [0.51, 1.5], [-0.6, 0.3]]);
    let kernel = Kernel::Fixed { epsilon: SHEET_EPSILON, cutoff: 0.0 };
    let model = kernel.options().fit(stack(&[solved.clone(), strays.clone()]).view()).unwrap();
    let twin = Twin::new(&kernel.matrix(&solved), 1.0);
    twin.check(&model);
    let expected = twin.extend(&kernel.between(&strays, &solved), &model);
    assert_close(model.eigenvectors().to_array().slice(s![N.., ..]), expected.view(), 1e-5);
    assert_eq!(model.report().strays, [400, 401, 402]);
    assert_eq!(model.graph().unwrap().rows.len(), N);
    assert_warns(&model, &["3 stray rows", "400, 401, 402"]);
}

#[test]
fn a_stray_beyond_the_kernels_reach_lands_by_its_nearest_point() {
    let points = stack(&[sheet(N), array![[1e3, 0.5]]]);
    let nearest = (0..N).max_by(|&a, &b| points[[a, 0]].total_cmp(&points[[b, 0]])).unwrap();
    let model = DiffusionMap::new().epsilon(SHEET_EPSILON).fit(points.view()).unwrap();
    let (coordinates, psi) = (model.coordinates().to_array(), model.eigenvectors().to_array());
    assert_close(coordinates.row(N), psi.row(nearest), 1e-6);
}

#[test]
fn a_small_group_is_a_stray_up_to_fifteen_points_and_an_island_beyond() {
    for kernel in KERNELS {
        for (size, strays, islands) in [(15, 15, 0), (16, 0, 1)] {
            let points = stack(&[sheet(2000), blob(size, [9.0, 9.0], 0.01)]);
            let model = kernel.options().components(2).fit(points.view()).unwrap();
            let report = model.report();
            assert_eq!(
                (report.strays.len(), report.islands.len()),
                (strays, islands),
                "{kernel:?}"
            );
        }
    }
}

#[test]
fn keep_solves_the_operator_as_defined() {
    let points = stack(&[sheet(N), array![[5.0, 5.0], [5.1, 5.0], [-4.0, 0.0]]]);
    let kernel = Kernel::fixed(SHEET_EPSILON);
    let twin = Twin::new(&kernel.matrix(&points), 1.0);
    for model in every_solver(&kernel.options().disconnected(Disconnected::Keep), &points) {
        twin.check(&model);
        assert!(model.report().strays.is_empty());
        assert_eq!(model.report().detached, [vec![400, 401], vec![402]]);
    }
}

/// Components of 60, 400 and 120 rows.
fn three_components() -> Points {
    stack(&[blob(60, [9.0, 0.0], 0.4), sheet(N), blob(120, [0.0, 9.0], 0.6)])
}

#[test]
fn each_further_component_gives_an_exact_indicator_largest_first() {
    let points = three_components();
    for kernel in KERNELS {
        let twin = Twin::new(&kernel.matrix(&points), 1.0);
        for model in every_solver(&kernel.options(), &points) {
            twin.check(&model);
            assert_eq!(model.eigenvalues().slice(s![..2]), array![1.0, 1.0]);
            assert_eq!(model.report().connected_components, 3);
            assert_warns(&model, &["3 separate components"]);

            // The first sets the largest against the rest, and the second splits the rest.
            let psi = model.eigenvectors().to_array().slice_move(s![.., ..2]);
            let leader = |row: usize| [0, 60, 460].into_iter().rfind(|&at| at <= row).unwrap();
            assert!((0..580).all(|row| psi.row(row) == psi.row(leader(row))));
            assert_eq!((psi[[0, 0]], psi[[60, 1]]), (psi[[460, 0]], 0.0));
        }
    }
}

#[test]
fn multiscale_gives_an_indicator_the_weight_of_the_slowest_other_mode() {
    let options = DiffusionMap::new().components(4).time(Time::Multiscale);
    let model = options.fit(three_components().view()).unwrap();
    let weights = Array1::from_iter([2, 2, 2, 3].map(|j| model.eigenvalues()[j] / model.gaps()[j]));
    let expected = model.eigenvectors().to_array() * weights;
    assert_close(model.coordinates().to_array().view(), expected.view(), 1e-9);
}

#[test]
fn many_small_clusters_are_data_and_not_islands() {
    let clusters = Vec::from_iter((0..20).map(|i| blob(16, [5.0 + i as f64, 0.0], 0.01)));
    let model = DiffusionMap::new().fit(stack(&[sheet(1500), stack(&clusters)]).view()).unwrap();
    assert!(model.report().islands.is_empty());
    assert_eq!(model.report().detached.len(), 20);
    assert_eq!(model.eigenvalues(), Array1::<f64>::ones(10));
}

#[test]
fn the_policies_agree_on_a_connected_graph() {
    let [join, keep, error] = Disconnected::ALL.map(|policy| {
        let model = DiffusionMap::new().disconnected(policy).fit(sheet(N).view()).unwrap();
        assert!(model.report().warnings.is_empty());
        model.coordinates().to_array()
    });
    assert_eq!((&join, &join), (&keep, &error));
}

#[test]
fn a_lone_outlier_keeps_its_edges_under_the_local_kernel() {
    // Its own σ is about its distance r from the rest, so its weights are about exp(−2).
    let (points, kernel) = (stack(&[sheet(N), array![[30.0, 0.0]]]), Kernel::Local { m: 15 });
    let model = kernel.options().fit(points.view()).unwrap();
    Twin::new(&kernel.matrix(&points), 1.0).check(&model);
    assert!(model.report().strays.is_empty());
}
