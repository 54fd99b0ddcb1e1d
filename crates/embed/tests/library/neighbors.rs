//! Kernels, neighbour graphs and the symmetric form, held to dense twins.

use heatwalk::ndarray::{Array2, Axis, array, s};
use heatwalk::{DiffusionMap, Matrix, Metric, Precomputed, Store, spectral_pseudotime};

use crate::data::{Points, sheet, squared_distance, stack};
use crate::twin::{KERNELS, Kernel, Twin};
use crate::{assert_close, assert_mentions};

pub fn dense(matrix: &Matrix) -> Array2<f64> {
    let mut dense = Array2::zeros(matrix.shape());
    matrix.iter().for_each(|(&value, (i, j))| dense[[i as usize, j as usize]] = value);
    dense
}

#[test]
fn a_model_gives_back_its_kernel() {
    let points = sheet(400);
    for kernel in KERNELS {
        let (model, matrix) =
            (kernel.options().fit(points.view()).unwrap(), kernel.matrix(&points));
        assert_close(dense(&model.kernel().unwrap()).view(), matrix.view(), 1e-6);

        for diagonal in [0.0, 7.0] {
            let mut affinity = 100.0 * &matrix;
            affinity.diag_mut().fill(diagonal);
            let options = DiffusionMap::new().precomputed(Precomputed::Affinity);
            let given = options.fit(affinity.view()).unwrap().kernel().unwrap();
            assert_eq!(given.nnz(), affinity.iter().filter(|&&w| w > 0.0).count());
            assert_close(dense(&given).view(), affinity.view(), 1e-4);
        }
    }
}

#[test]
fn a_neighbor_graph_has_the_nearest_rows_and_links_equal_rows_alike() {
    let (distinct, m) = (sheet(200), 8);
    let origins: Vec<_> = (0..200).chain([3, 3, 50]).chain([120; 30]).collect();
    let points = distinct.select(Axis(0), &origins);
    let graph = DiffusionMap::new().neighbors(m).neighbor_graph(&Store::new(), &points.view());
    let (graph, between) = (graph.unwrap(), Kernel::Local { m }.matrix(&distinct));

    for (i, row) in graph.distances.outer_iterator().enumerate() {
        let to = |j: usize| squared_distance(points.row(i), points.row(j)).sqrt();
        let mut all: Vec<_> = (0..origins.len()).filter(|&j| j != i).map(to).collect();
        all.sort_by(f64::total_cmp);
        assert_eq!(row.nnz(), m);
        assert!(
            row.iter().all(|(j, r)| j != i && (r - to(j)).abs() < 1e-12 && to(j) <= all[m - 1])
        );
    }
    let is_linked = |i: usize| origins[..i].iter().filter(|&&o| o == origins[i]).count() < m;
    let expected = Array2::from_shape_fn(graph.kernel.shape(), |(i, j)| {
        let linked = match origins[i] == origins[j] {
            true => i != j && (is_linked(i) || is_linked(j)),
            false => is_linked(i) && is_linked(j),
        };
        f64::from(linked) * between[[origins[i], origins[j]]]
    });
    assert_close(dense(&graph.kernel).view(), expected.view(), 1e-6);
}

#[test]
fn cosine_neighbors_are_at_one_minus_the_cosine() {
    let points = array![[2.0, 0.0], [3.0, 3.0], [-1.0, 5.0]];
    let options = DiffusionMap::new().neighbors(1).metric(Metric::Cosine);
    let graph = options.neighbor_graph(&Store::new(), &points.view()).unwrap();
    assert!((graph.distances.get(0, 1).unwrap() - (1.0 - 0.5f64.sqrt())).abs() < 1e-12);
}

#[test]
fn symmetric_eigenvectors_are_orthonormal_and_start_with_the_root_of_pi() {
    let (points, kernel) = (sheet(400), KERNELS[1]);
    let model = kernel.options().fit(points.view()).unwrap();
    let (u, twin) =
        (model.symmetric_eigenvectors().to_array(), Twin::new(&kernel.matrix(&points), 1.0));
    let root = twin.stationary.sqrt().insert_axis(Axis(1));
    assert_close(u.t().dot(&u).view(), Array2::eye(11).view(), 1e-6);
    assert_close(u.slice(s![.., ..1]), root.view(), 1e-7);
    let product = &root * twin.transition.dot(&(&u / &root));
    assert_close(
        product.slice(s![.., 1..]),
        (&u.slice(s![.., 1..]) * &model.eigenvalues()).view(),
        1e-5,
    );
}

#[test]
fn spectral_pseudotime_weighs_slow_modes_most_and_stays_in_its_component() {
    let vectors: Points = stack(&[Points::zeros((1, 4)), Points::eye(4), Points::zeros((1, 4))]);
    let time = |values: &[f64], root| {
        spectral_pseudotime(&Store::new(), (values, &vectors.view()), &[0, 0, 0, 0, 0, 1], root)
    };
    // 1 − 2⁻²⁰ is an `f32`, and 1 − 2⁻³⁰ is not.
    for inverse_gap in [2f64.powi(20), 2f64.powi(30)] {
        let times = time(&[1.0, 1.0, 1.0 - 1.0 / inverse_gap, 0.75], 0).unwrap().to_array();
        let expected = array![0.0, 1.0, 1.0, inverse_gap - 1.0, 3.0] / (inverse_gap - 1.0);
        assert_close(times.slice(s![..5, 0]), expected.view(), 1e-15);
        assert_eq!(times[[5, 0]], f64::INFINITY);
    }
    let refusal = |values, root| time(values, root).err().unwrap().to_string();
    assert_mentions(&refusal(&[1.0, 0.5], 0), &["2 eigenvalues for 4"]);
    assert_mentions(&refusal(&[1.0, 0.5, 0.4, 0.3], 6), &["no row 6"]);
}
