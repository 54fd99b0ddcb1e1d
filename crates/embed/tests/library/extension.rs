//! New points, samples, and the metrics that both go through.

use std::f64::consts::TAU;

use fastrand::Rng;
use heatwalk::ndarray::{Array2, Axis, array, s};
use heatwalk::{DiffusionMap, Metric, Model, Rows};

use crate::data::{Points, blob, digits, sheet, stack};
use crate::twin::{KERNELS, Twin};
use crate::{assert_close, assert_mentions};

fn placed(model: &Model, points: &Points) -> Array2<f64> {
    model.transform(&points.view()).unwrap().coordinates().to_array()
}

#[test]
fn new_points_get_the_nystrom_extension() {
    let (points, new) = (sheet(400), blob(50, [0.1, 0.1], 0.8));
    for (kernel, alpha) in
        KERNELS.into_iter().flat_map(|kernel| [0.0, 0.5, 1.0].map(|alpha| (kernel, alpha)))
    {
        let model = kernel.options().alpha(alpha).fit(points.view()).unwrap();
        let expected = Twin::new(&kernel.matrix(&points), alpha)
            .extend(&kernel.between(&new, &points), &model);
        assert_close(placed(&model, &new).view(), (expected * model.eigenvalues()).view(), 1e-5);
    }
}

#[test]
fn training_points_get_their_own_coordinates_alone_or_together() {
    let strays = stack(&[sheet(400), array![[9.0, 9.0], [9.0, 9.0]]]);
    let images = digits().0;
    for (options, points) in [
        (KERNELS[0].options().time(2.5), &strays),
        (KERNELS[1].options().time(0.0), &strays),
        (DiffusionMap::new(), &images),
        (DiffusionMap::new().standardize(true).pca(20).metric(Metric::Cosine), &images),
        (DiffusionMap::new().metric(Metric::Correlation).sample(1200), &images),
    ] {
        let model = options.fit(points.view()).unwrap();
        assert!(placed(&model, points) == model.coordinates().to_array());
        let moved = points + 0.01;
        let together = placed(&model, &moved);
        for row in [0, 57, 401] {
            assert_eq!(placed(&model, &moved.select(Axis(0), &[row])).row(0), together.row(row));
        }
    }
}

#[test]
fn far_points_get_finite_coordinates_and_are_reported() {
    let new = array![[0.5, 0.5], [30.0, 0.5], [0.2, 0.7], [-1e300, 1e300]];
    for kernel in KERNELS {
        let model = kernel.options().fit(sheet(400).view()).unwrap();
        let extended = model.transform(&new.view()).unwrap();
        assert!(extended.coordinates().to_array().iter().all(|x| x.is_finite()));
        assert_eq!(extended.far(), [1, 3]);
        assert_mentions(&extended.warning().unwrap(), &["2 points", "rows 1, 3"]);
        assert_eq!(placed(&model, &Points::zeros((0, 2))).dim(), (0, 10));
    }
}

struct Named(Points, Vec<String>);

impl Rows for Named {
    fn shape(&self) -> (usize, usize) {
        self.0.dim()
    }

    fn read(&self, first: usize, out: &mut [f64]) {
        self.0.view().read(first, out);
    }

    fn column_names(&self) -> Option<&[String]> {
        Some(&self.1)
    }
}

#[test]
fn columns_are_matched_by_name() {
    let points = sheet(300);
    let named = |columns: &[usize], names: &str| {
        Named(points.select(Axis(1), columns), names.split(' ').map(String::from).collect())
    };
    let model = DiffusionMap::new()
        .fit_rows(&heatwalk::Store::new(), &named(&[0, 1], "x y"), None)
        .unwrap();
    let shuffled = model.transform(&named(&[1, 1, 0], "y extra x")).unwrap();
    assert!(shuffled.coordinates().to_array() == model.coordinates().to_array());
    let refusal = |rows: &dyn Rows| model.transform(rows).unwrap_err().to_string();
    assert_mentions(&refusal(&named(&[0, 1], "x z")), &["\"y\"", "no numeric column"]);
    assert_mentions(&refusal(&named(&[0, 1, 0], "x y x")), &["\"x\"", "several"]);
    assert_mentions(&refusal(&points.slice(s![.., ..1])), &["2 columns", "have 1"]);
    assert_mentions(&refusal(&array![[0.0, 0.0], [1.0, f64::NAN]].view()), &["row 1, column 1"]);
}

#[test]
fn a_sample_gives_nearly_the_coordinates_of_all() {
    let points = sheet(6000);
    let [all, sampled] = [6000, 1500]
        .map(|n| DiffusionMap::new().components(1).sample(n).fit(points.view()).unwrap());
    assert_eq!((sampled.report().n_distinct, sampled.report().n_points), (1500, 6000));
    let [a, b] = [all, sampled].map(|model| model.coordinates().to_array().column(0).to_owned());
    assert!((a.dot(&b) / (a.dot(&a) * b.dot(&b)).sqrt()).abs() > 0.98);
}

#[test]
fn cosine_is_the_distance_between_unit_vectors() {
    let (unit, mut rng) = (heatwalk::Shape::Sphere.sample(500, 0).to_array(), Rng::with_seed(0));
    let stretched = &unit * &Array2::from_shape_fn((500, 1), |_| (8.0 * rng.f64()).exp());
    let model = DiffusionMap::new().metric(Metric::Cosine).fit(stretched.view()).unwrap();
    Twin::new(&KERNELS[1].matrix(&unit), 1.0).check(&model);
}

#[test]
fn a_periodic_column_closes_into_a_ring() {
    let degrees = Points::from_shape_fn((360, 1), |(i, _)| i as f64 - 180.0);
    let model = DiffusionMap::new()
        .periodic(0, 360.0)
        .components(2)
        .neighbors(4)
        .fit(degrees.view())
        .unwrap();
    assert!(
        (model.gaps()[0] / model.gaps()[1] - 1.0).abs() < 1e-6 && model.gaps()[0] < TAU / 360.0
    );
    let turned = placed(&model, &(&degrees + 720.0));
    assert_close(turned.view(), model.coordinates().to_array().view(), 1e-3);
}
