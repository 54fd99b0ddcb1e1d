//! Precomputed affinities and distances, dense and sparse.

use heatwalk::ndarray::{Array1, Array2, Axis, s};
use heatwalk::{
    DiffusionMap, Disconnected, Model, Precomputed, Query, Rows, SparseRows, Store, Time,
};

use crate::data::{Points, blob, sheet, squared_distance, stack};
use crate::twin::{KERNELS, Twin};
use crate::{assert_close, assert_mentions, assert_warns};

fn distances(from: &Points, to: &Points) -> Array2<f64> {
    Array2::from_shape_fn((from.nrows(), to.nrows()), |(i, j)| {
        squared_distance(from.row(i), to.row(j)).sqrt()
    })
}

fn sparse(matrix: &Array2<f64>, keep: impl Fn(usize, usize, f64) -> bool + Sync) -> SparseRows {
    let row = |i: usize, out: &mut Vec<_>| {
        out.extend((0..).zip(matrix.row(i).to_vec()).filter(|&(j, x)| keep(i, j as usize, x)));
    };
    SparseRows::from_rows(&Store::new(), matrix.dim(), 0, row).unwrap()
}

fn affinity() -> DiffusionMap {
    DiffusionMap::new().precomputed(Precomputed::Affinity)
}

fn fit(options: &DiffusionMap, matrix: &dyn Rows) -> Model {
    options.fit_rows(&Store::new(), matrix, None).unwrap()
}

/// The links of a cycle of `n` nodes, followed by `extra` nodes that have none.
fn cycle(n: usize, extra: usize) -> Array2<f64> {
    let linked = |i: usize, j: usize| i.max(j) < n && ((i + 1) % n == j || (j + 1) % n == i);
    Array2::from_shape_fn((n + extra, n + extra), |(i, j)| f64::from(linked(i, j)))
}

#[test]
fn an_affinity_is_used_as_given_with_its_diagonal() {
    let mut kernel = KERNELS[1].matrix(&sheet(400));
    kernel.diag_mut().assign(&Array1::from_shape_fn(400, |i| (i % 3) as f64));
    for alpha in [0.0, 0.5, 1.0] {
        let dense = fit(&affinity().alpha(alpha), &(&kernel * 1e-90).view());
        Twin::new(&kernel, alpha).check(&dense);
        Twin::new(&kernel, alpha)
            .check(&fit(&affinity().alpha(alpha), &sparse(&kernel, |_, _, w| w > 0.0)));
        assert!(dense.report().warnings.is_empty());
    }
}

#[test]
fn eigenvalues_are_the_largest_and_not_the_largest_in_magnitude() {
    // An even cycle has λ_j = cos(2πj/n), and so −1 too.
    let model = fit(&affinity().components(4), &cycle(300, 0).view());
    let expected = [1.0, 1.0, 2.0, 2.0].map(|j| 1.0 - (std::f64::consts::TAU * j / 300.0).cos());
    assert_close(model.gaps(), Array1::from(expected.to_vec()).view(), 1e-10);
}

#[test]
fn negative_eigenvalues_give_true_distances_and_walks() {
    let model = fit(&affinity().components(11), &cycle(12, 0).view());
    let step = cycle(12, 0) / 2.0;
    let power = step.dot(&step).dot(&step);
    assert_close(model.walk(0, 3.0).unwrap().to_array().column(0), power.row(0), 1e-12);
    let expected =
        power.outer_iter().map(|row| (12.0 * squared_distance(row, power.row(0))).sqrt());
    let found = model.distances(Query::From(0), Some(Time::Steps(3.0)), None).unwrap();
    assert_close(found.values.to_array().column(0), Array1::from_iter(expected).view(), 1e-9);
}

#[test]
fn a_one_sided_affinity_is_symmetrised_and_reported() {
    let kernel = KERNELS[1].matrix(&sheet(300));
    let half = fit(&affinity(), &sparse(&kernel, |i, j, w| i <= j && w > 0.0));
    assert!(
        half.coordinates().to_array() == fit(&affinity(), &kernel.view()).coordinates().to_array()
    );
    assert_warns(&half, &["symmetrised", "one way only"]);
}

#[test]
fn small_components_get_zeros_and_change_nothing_else() {
    let mut links = cycle(400, 3);
    (links[[400, 401]], links[[401, 400]]) = (1.0, 1.0);
    let model = fit(&affinity(), &links.view());
    assert_close(model.gaps(), fit(&affinity(), &cycle(400, 0).view()).gaps(), 1e-12);
    assert!(model.coordinates().to_array().slice(s![400.., ..]).iter().all(|&x| x == 0.0));
    assert_eq!(
        (model.report().connected_components, &model.report().strays[..]),
        (3, &[400, 401, 402][..])
    );
    assert!(model.outliers().unwrap().to_array().iter().all(|score| score.is_finite()));
    assert_eq!(model.order(None).unwrap().pseudotime.to_array()[[402, 0]], f64::INFINITY);
    assert_eq!(model.cluster(Some(2), 0).unwrap().labels.shape(), (403, 1));

    // A node without any entry has no walk, whatever the policy.
    let kept = fit(&affinity().disconnected(Disconnected::Keep), &links.view());
    assert_eq!((kept.gaps()[0], &kept.report().strays[..]), (0.0, &[402][..]));
}

#[test]
fn a_graph_that_only_negligible_affinities_join_says_so() {
    let halves =
        Array2::from_shape_fn((40, 40), |(i, j)| if i / 20 == j / 20 { 3.0 } else { 1e-25 });
    assert_warns(&fit(&affinity(), &halves.view()), &["800 affinities under 1e-20", "2 separate"]);
    let refusal = affinity().disconnected(Disconnected::Error).fit(halves.view()).unwrap_err();
    assert_mentions(&refusal.to_string(), &["2 components", "1e-20"]);
    // Where nothing splits, they are not worth a warning.
    assert!(fit(&affinity(), &(cycle(40, 0) + 1e-25).view()).report().warnings.is_empty());
}

#[test]
fn distances_give_what_their_points_give() {
    let points = sheet(400);
    let points = stack(&[points.clone(), points.select(Axis(0), &[7, 7, 30])]);
    let weights = Array1::from_shape_fn(403, |i| (i % 50 != 1) as u8 as f64 * (1 + i % 3) as f64);
    let (all, new) = (distances(&points, &points), blob(20, [0.3, 0.3], 0.5));
    for kernel in KERNELS {
        let of_points = kernel.options().fit_weighted(points.view(), weights.view()).unwrap();
        let options = kernel.options().precomputed(Precomputed::Distance);
        let half = sparse(&all, |i, j, r| i < j && r < 0.6);
        for matrix in [&all.view() as &dyn Rows, &half] {
            let model = options
                .fit_rows(&Store::new(), matrix, Some(&weights.view().insert_axis(Axis(1))))
                .unwrap();
            assert_close(
                model.coordinates().to_array().view(),
                of_points.coordinates().to_array().view(),
                2e-3,
            );
            let placed =
                model.transform(&distances(&new, &points).view()).unwrap().coordinates().to_array();
            assert_close(
                placed.view(),
                of_points.transform(&new.view()).unwrap().coordinates().to_array().view(),
                2e-3,
            );
        }
    }
}

#[test]
fn a_row_of_the_affinity_extends_to_its_own_coordinates() {
    let kernel = KERNELS[0].matrix(&sheet(400));
    let model = fit(&affinity().tolerance(1e-7), &kernel.view());
    let placed = model.transform(&kernel.view()).unwrap().coordinates().to_array();
    assert_close(placed.view(), model.coordinates().to_array().view(), 1e-5);
}

#[test]
fn a_new_row_whose_affinities_underflow_is_far_and_gets_zeros() {
    let model = fit(&affinity(), &cycle(40, 0).view());
    let faint = cycle(40, 0).slice(s![..1, ..]).to_owned() * (-730f64).exp();
    let placed = model.transform(&faint.view()).unwrap();
    assert_eq!(placed.coordinates().to_array(), Array2::<f64>::zeros((1, 10)));
    assert_eq!(placed.far(), [0]);
}

#[test]
fn bad_matrices_are_refused_by_their_fault() {
    let refusal = |options: &DiffusionMap, matrix: &Array2<f64>| {
        options.fit(matrix.view()).unwrap_err().to_string()
    };
    let (of_distances, all) =
        (DiffusionMap::new().precomputed(Precomputed::Distance), distances(&sheet(30), &sheet(30)));
    let changed = |value: f64| {
        Array2::from_shape_fn((30, 30), |at| if at == (4, 9) { value } else { all[at] })
    };
    assert_mentions(&refusal(&affinity(), &sheet(30)), &["square", "30 × 2"]);
    assert_mentions(&refusal(&affinity(), &changed(-1.0)), &["row 4, column 9", "-1"]);
    assert_mentions(&refusal(&of_distances, &changed(f64::NAN)), &["row 4, column 9", "NaN"]);
    assert_mentions(&refusal(&affinity(), &Array2::eye(30)), &["links no two"]);
    assert_mentions(&refusal(&affinity().epsilon(1.0), &all), &["already a kernel"]);
    assert_mentions(&refusal(&affinity().pca(2), &all), &["need points"]);
    assert_mentions(&refusal(&of_distances, &all.mapv(|r| (-r).exp())), &["to itself", "affinity"]);
    let upper = Array2::from_shape_fn((30, 30), |(i, j)| if i < j { all[[i, j]] } else { 0.0 });
    assert_mentions(&refusal(&of_distances, &upper), &["the other way", "both halves"]);
}

#[test]
fn unsampled_rows_of_distances_are_placed_as_their_points_are() {
    // In many dimensions an outlying point reaches far beyond a row's own nearest.
    let points = crate::data::digits().0.slice_move(s![..400, ..]).mapv(|x| x.powf(1.37));
    let options = DiffusionMap::new().components(3).neighbors(5).sample(250);
    // The diagonal is as rounding can leave it.
    let all = distances(&points, &points) - 1e-16;
    let of_distances = fit(&options.clone().precomputed(Precomputed::Distance), &all.view());
    let expected = options.fit(points.view()).unwrap().coordinates().to_array();
    assert_close(of_distances.coordinates().to_array().view(), expected.view(), 5e-3);

    let links = sparse(&cycle(50, 0), |_, _, weight| weight > 0.0);
    let refusal = affinity().sample(20).fit_rows(&Store::new(), &links, None).unwrap_err();
    assert_mentions(&refusal.to_string(), &["leave sample out"]);
}
