//! Weights, duplicates and the extension to rows of weight 0.

use heatwalk::ndarray::{Array1, Axis, s};

use crate::assert_close;
use crate::data::{SHEET_EPSILON, blob, sheet, stack};
use crate::twin::{KERNELS, Kernel, Twin};

const N: usize = 400;

/// Each row once, and then every fourth row twice more.
fn with_copies() -> Vec<usize> {
    (0..N).chain((0..N).step_by(4).flat_map(|row| [row; 2])).collect()
}

#[test]
fn weights_enter_the_density_and_the_kernel() {
    let (points, weights) = (sheet(N), Array1::from_shape_fn(N, |i| 0.25 + (i % 7) as f64));
    for kernel in KERNELS {
        for alpha in [0.0, 0.5, 1.0] {
            let model = kernel.options().alpha(alpha).fit_weighted(points.view(), weights.view());
            Twin::weighted(&kernel.matrix(&points), &weights, alpha).check(&model.unwrap());
        }
    }
}

#[test]
fn a_weight_of_three_is_three_copies_under_the_fixed_kernel() {
    let (points, kernel, rows) = (sheet(N), Kernel::fixed(SHEET_EPSILON), with_copies());
    let (copies, options) = (points.select(Axis(0), &rows), kernel.options().alpha(0.5));
    let copied = options.fit(copies.view()).unwrap();
    Twin::new(&kernel.matrix(&copies), 0.5).check(&copied);

    let weights = Array1::from_shape_fn(N, |i| if i % 4 == 0 { 3.0 } else { 1.0 });
    let weighted = options.fit_weighted(points.view(), weights.view()).unwrap();
    let expected = weighted.coordinates().to_array().select(Axis(0), &rows);
    assert_close(copied.coordinates().to_array().view(), expected.view(), 1e-4);
}

#[test]
fn duplicates_count_once_under_the_local_kernel() {
    let (points, options, rows) = (sheet(N), Kernel::Local { m: 15 }.options(), with_copies());
    let once = options.fit(points.view()).unwrap().coordinates().to_array();
    let copied = options.fit(points.select(Axis(0), &rows).view()).unwrap();
    assert_close(copied.coordinates().to_array().view(), once.select(Axis(0), &rows).view(), 1e-12);
}

#[test]
fn equal_rows_are_one_state_and_get_equal_coordinates() {
    let rows = with_copies();
    for kernel in KERNELS {
        let model = kernel.options().fit(sheet(N).select(Axis(0), &rows).view()).unwrap();
        let coordinates = model.coordinates().to_array();
        assert_eq!(coordinates, coordinates.select(Axis(0), &rows));
        assert_eq!((model.report().n_points, model.report().n_distinct), (rows.len(), N));
        assert_eq!(model.graph().unwrap().rows, Vec::from_iter(0..N));
        assert!((model.stationary().sum() - 1.0).abs() < 1e-12);
    }
}

fn check_extension(kernel: Kernel) {
    let (solved, placed) = (sheet(N), blob(60, [0.4, 0.0], 1.0));
    let points = stack(&[solved.clone(), placed.clone()]);
    let weights = Array1::from_shape_fn(N + 60, |i| if i < N { 1.0 + (i % 3) as f64 } else { 0.0 });
    for alpha in [0.0, 0.5, 1.0] {
        let options = kernel.options().alpha(alpha).time(3.0);
        let model = options.fit_weighted(points.view(), weights.view()).unwrap();
        let twin =
            Twin::weighted(&kernel.matrix(&solved), &weights.slice(s![..N]).to_owned(), alpha);
        twin.check(&model);
        let psi = twin.extend(&kernel.between(&placed, &solved), &model);
        assert_close(model.eigenvectors().to_array().slice(s![N.., ..]), psi.view(), 1e-5);
        let coordinates = psi * model.eigenvalues().powi(3);
        assert_close(model.coordinates().to_array().slice(s![N.., ..]), coordinates.view(), 1e-5);
        assert_eq!(model.stationary().slice(s![N..]).sum(), 0.0);
    }
}

#[test]
fn weightless_rows_follow_nystrom_under_the_fixed_kernel() {
    check_extension(Kernel::fixed(SHEET_EPSILON));
}

#[test]
fn weightless_rows_follow_nystrom_under_the_uncut_kernel() {
    check_extension(Kernel::Fixed { epsilon: SHEET_EPSILON, cutoff: 0.0 });
}

#[test]
fn weightless_rows_follow_nystrom_under_the_local_kernel() {
    check_extension(Kernel::Local { m: 15 });
}

#[test]
fn a_weightless_copy_of_a_solved_row_gets_its_coordinates() {
    let points = stack(&[sheet(5), sheet(N)]);
    let weights = Array1::from_shape_fn(N + 5, |i| f64::from(i >= 5));
    for kernel in KERNELS {
        let model = kernel.options().fit_weighted(points.view(), weights.view()).unwrap();
        let coordinates = model.coordinates().to_array();
        assert_eq!(coordinates.slice(s![..5, ..]), coordinates.slice(s![5..10, ..]));
    }
}
