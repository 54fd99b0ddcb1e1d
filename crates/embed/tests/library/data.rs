//! Seeded point sets.

use std::f64::consts::TAU;

use fastrand::Rng;
use heatwalk::ndarray::{Array2, ArrayView1, Axis, concatenate};

pub type Points = Array2<f64>;

/// An `ε` that binds a [`sheet`] of 400 points or more.
pub const SHEET_EPSILON: f64 = 0.02;

/// A 1.7 × 1 rectangle whose density falls along its long side.
pub fn sheet(n: usize) -> Points {
    let mut rng = Rng::with_seed(1);
    Points::from_shape_fn((n, 2), |(_, axis)| {
        let u = rng.f64();
        if axis == 0 { u + 0.7 * u * u } else { u }
    })
}

/// A square of the given `side`, with its lowest corner at `corner`.
pub fn blob(n: usize, corner: [f64; 2], side: f64) -> Points {
    let mut rng = Rng::with_seed(n as u64);
    Points::from_shape_fn((n, 2), |(_, axis)| corner[axis] + side * rng.f64())
}

/// Points on a circle, each at distance 1 from the next.
pub fn ring(n: usize) -> Points {
    let radius = 0.5 / (0.5 * TAU / n as f64).sin();
    Points::from_shape_fn((n, 2), |(i, axis)| {
        let (sin, cos) = (TAU * i as f64 / n as f64).sin_cos();
        radius * [cos, sin][axis]
    })
}

/// The integer points of a square.
pub fn lattice(side: usize) -> Points {
    Points::from_shape_fn((side * side, 2), |(i, axis)| [i / side, i % side][axis] as f64)
}

/// A square lattice that wraps round in both directions: the product of two rings.
pub fn periodic_lattice(side: usize) -> Points {
    let ring = ring(side);
    Points::from_shape_fn((side * side, 4), |(i, axis)| {
        ring[[[i / side, i % side][axis / 2], axis % 2]]
    })
}

pub fn stack(parts: &[Points]) -> Points {
    concatenate(Axis(0), &parts.iter().map(|part| part.view()).collect::<Vec<_>>()).unwrap()
}

pub fn squared_distance(a: ArrayView1<f64>, b: ArrayView1<f64>) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).powi(2)).sum()
}

/// The images of `datasets/digits.csv`, and their labels.
pub fn digits() -> (Points, Vec<&'static str>) {
    let lines = include_str!("../../../../datasets/digits.csv").lines().skip(1);
    let (labels, pixels): (Vec<_>, Vec<_>) =
        lines.map(|line| line.split_once(',').unwrap()).unzip();
    let values = pixels.iter().flat_map(|row| row.split(',')).map(|x| x.parse().unwrap());
    (Points::from_shape_vec((labels.len(), 64), values.collect()).unwrap(), labels)
}
