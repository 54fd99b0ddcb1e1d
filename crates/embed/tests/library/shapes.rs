//! Samples lie on their shapes.

use std::f64::consts::PI;

use heatwalk::Shape;
use heatwalk::ndarray::{Axis, s};

fn sample(shape: Shape) -> Vec<[f64; 3]> {
    let points = shape.sample(4000, 7).to_array();
    points.rows().into_iter().map(|row| [row[0], row[1], row[2]]).collect()
}

/// Checks that `holds` is true of the `expected` share of the points, to four standard errors.
#[track_caller]
fn assert_share(points: &[[f64; 3]], expected: f64, holds: impl Fn([f64; 3]) -> bool) {
    let n = points.len() as f64;
    let share = points.iter().filter(|&&point| holds(point)).count() as f64 / n;
    assert!((share - expected).abs() <= 4.0 * (expected * (1.0 - expected) / n).sqrt(), "{share}");
}

#[test]
fn the_roll_is_an_archimedean_spiral_uniform_by_area() {
    let points = sample(Shape::Roll);
    assert_share(&points, 1.0, |[x, y, z]| {
        let angle = x.hypot(z);
        (x - angle * angle.cos()).hypot(z - angle * angle.sin()) < 1e-12 && (0.0..21.0).contains(&y)
    });
    assert_share(&points, 3.0 / 8.0, |[x, _, z]| x.hypot(z) < 3.0 * PI);
}

#[test]
fn the_sphere_has_radius_one_and_is_uniform() {
    let points = sample(Shape::Sphere);
    assert_share(&points, 1.0, |[x, y, z]| (x.hypot(y).hypot(z) - 1.0).abs() < 1e-12);
    (0..3).for_each(|axis| assert_share(&points, 0.25, |point| point[axis] > 0.5));
}

#[test]
fn the_torus_has_radii_two_and_one_and_is_uniform_by_area() {
    let points = sample(Shape::Torus);
    assert_share(&points, 1.0, |[x, y, z]| ((x.hypot(y) - 2.0).hypot(z) - 1.0).abs() < 1e-12);
    assert_share(&points, 0.5 + 0.5 / PI, |[x, y, _]| x.hypot(y) > 2.0);
}

#[test]
fn the_helix_winds_eight_times_round_the_torus() {
    assert_share(&sample(Shape::Helix), 1.0, |[x, y, z]| {
        let (sin, cos) = (8.0 * y.atan2(x)).sin_cos();
        (x.hypot(y) - 2.0 - cos).hypot(z - sin) < 1e-12
    });
}

#[test]
fn the_trees_later_axes_are_shorter() {
    let variances = Shape::Tree.sample(2000, 7).to_array().var_axis(Axis(0), 0.0);
    assert_eq!(variances.len(), 50);
    assert!(variances.slice(s![..10]).sum() > 2.0 * variances.slice(s![40..]).sum());
}

#[test]
fn a_row_depends_only_on_its_index_and_the_seed() {
    for shape in Shape::ALL {
        let few = shape.sample(10, 1).to_array();
        assert_eq!(few, shape.sample(100, 1).to_array().slice(s![..10, ..]));
        assert_ne!(few, shape.sample(10, 2).to_array());
    }
}
