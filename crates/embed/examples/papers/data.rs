//! The seeded data of the published experiments, and of two more.

use std::f64::consts::{PI, TAU};

use fastrand::Rng;
use heatwalk::ndarray::Array2;

/// Points, one a row, and the truth about each.
pub type Labelled = (Array2<f64>, Vec<usize>);

/// The kernel widths of [`square`] and of [`three_clouds`].
pub const SQUARE_EPSILON: f64 = 0.8;
pub const CLOUDS_EPSILON: f64 = 1.0;

/// The width and height of one of the [`frames`].
pub const FRAME: [usize; 2] = [238, 76];

/// The width and height of a [`letter`].
pub const LETTER: usize = 50;

/// A standard normal number.
pub fn normal(rng: &mut Rng) -> f64 {
    (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (TAU * rng.f64()).cos()
}

fn labelled<R: AsRef<[f64]>>(rows: impl Iterator<Item = (R, usize)>) -> Labelled {
    let (rows, labels): (Vec<R>, Vec<_>) = rows.unzip();
    let shape = (rows.len(), rows[0].as_ref().len());
    (Array2::from_shape_fn(shape, |(i, j)| rows[i].as_ref()[j]), labels)
}

/// 200 points in the unit square, with a `colour` and a `shape` appended as 0/1 columns if asked
/// for. Bit 0 of the label is the colour, and bit 1 the shape.
pub fn square(colour: bool, shape: bool, seed: u64) -> Labelled {
    let mut rng = Rng::with_seed(seed);
    labelled((0..200).map(|_| {
        let (mut row, mut label) = (vec![rng.f64(), rng.f64()], 0);
        for (bit, wanted) in [colour, shape].into_iter().enumerate() {
            let value = rng.bool();
            row.extend(wanted.then_some(f64::from(value)));
            label |= usize::from(wanted && value) << bit;
        }
        (row, label)
    }))
}

/// Three clouds of 300 points, of which the first two are closer.
pub fn three_clouds() -> Labelled {
    let (centres, mut rng) = ([[-1.08, 0.0], [1.08, 0.0], [0.0, 2.75]], Rng::with_seed(0));
    labelled((0..900).map(|i| (centres[i / 300].map(|x| x + 0.25 * normal(&mut rng)), i / 300)))
}

/// 27 shuffled, noisy frames of a bright ellipse that crosses a striped background, and their times.
pub fn frames(seed: u64) -> Labelled {
    let ([width, height], mut rng) = (FRAME, Rng::with_seed(seed));
    let mut times: Vec<_> = (0..27).collect();
    rng.shuffle(&mut times);
    labelled(times.into_iter().map(|time| {
        let centre = [41.0 + 6.0 * time as f64, 38.0 + 8.0 * (time as f64 / 5.0).sin()];
        let pixel = |at: usize| {
            let (x, y) = ((at % width) as f64, (at / width) as f64);
            let inside = ((x - centre[0]) / 32.0).hypot((y - centre[1]) / 20.0) < 1.0;
            (if inside { 0.9 } else { 0.3 + 0.1 * (x / 9.0).sin() }) + 0.02 * normal(&mut rng)
        };
        ((0..width * height).map(pixel).collect::<Vec<_>>(), time)
    }))
}

/// 2,000 points on the unit sphere, uniform in latitude and longitude, and so dense at the poles.
pub fn sphere(seed: u64) -> Array2<f64> {
    let mut rng = Rng::with_seed(seed);
    let point = |_| {
        let ((radius, height), (sin, cos)) =
            ((PI * rng.f64()).sin_cos(), (TAU * rng.f64()).sin_cos());
        ([radius * cos, radius * sin, height], 0)
    };
    labelled((0..2000).map(point)).0
}

/// Standard normal numbers.
pub fn noise(shape: (usize, usize), seed: u64) -> Array2<f64> {
    let mut rng = Rng::with_seed(seed);
    Array2::from_shape_simple_fn(shape, || normal(&mut rng))
}

/// The helix `(cos θ, sin θ, θ)` at `θ` = 0, 0.1 … 18.8.
pub fn helix() -> Array2<f64> {
    labelled((0..189).map(|i| f64::from(i) / 10.0).map(|t| ([t.cos(), t.sin(), t], 0))).0
}

/// A white letter A on black, turned by each whole number of degrees.
pub fn letter() -> Array2<f64> {
    const STROKES: [[f64; 4]; 3] =
        [[-12.0, 15.0, 0.0, -18.0], [12.0, 15.0, 0.0, -18.0], [-8.0, 4.0, 8.0, 4.0]];
    Array2::from_shape_fn((360, LETTER * LETTER), |(degrees, at)| {
        let (sin, cos) = (degrees as f64).to_radians().sin_cos();
        let [u, v] = [at % LETTER, at / LETTER].map(|i| i as f64 + 0.5 - LETTER as f64 / 2.0);
        let (x, y) = (u * cos - v * sin, u * sin + v * cos);
        let distance = |[x0, y0, x1, y1]: [f64; 4]| {
            let (x, y, dx, dy) = (x - x0, y - y0, x1 - x0, y1 - y0);
            let along = ((x * dx + y * dy) / (dx * dx + dy * dy)).clamp(0.0, 1.0);
            (x - along * dx).hypot(y - along * dy)
        };
        // Strokes are 4 pixels wide, with an edge that fades over 2.
        (1.5 - 0.5 * STROKES.map(distance).into_iter().fold(f64::MAX, f64::min)).clamp(0.0, 1.0)
    })
}

/// A grainy picture of sky, a hill, the sun and a house, row by row. Each pixel is `x, y` in units
/// of the width and then red, green and blue from 0 to 1, and is labelled with what it shows.
pub fn photo(width: usize, height: usize) -> Labelled {
    let mut rng = Rng::with_seed(0);
    labelled((0..width * height).map(|at| {
        let [x, y] = [at % width, at / width].map(|pixels| pixels as f64 / width as f64);
        let (region, colour) = if (0.15..0.38).contains(&x) && (0.3..0.5).contains(&y) {
            (3, [0.65, 0.35, 0.25])
        } else if (x - 0.75).hypot(y - 0.16) < 0.1 {
            (2, [0.9, 0.85, 0.55])
        } else if y > 0.43 + 0.05 * (7.0 * x).sin() {
            (1, [0.3 + 0.15 * x, 0.55, 0.3])
        } else {
            (0, [0.4 + 0.5 * y, 0.6 + 0.3 * y, 0.85])
        };
        let [r, g, b] = colour.map(|level: f64| (level + 0.04 * normal(&mut rng)).clamp(0.0, 1.0));
        ([x, y, r, g, b], region)
    }))
}

/// A wavy, unevenly sampled sheet of 4,000 points (label 0), then 8 scattered far points (1), far
/// clumps of 6 (2) and of 25 (3), and 8 points just off the sheet (4).
pub fn anomalies(seed: u64) -> Labelled {
    let mut rng = Rng::with_seed(seed);
    let kinds = [4000, 8, 6, 25, 8].into_iter().enumerate();
    labelled(kinds.flat_map(|(kind, count)| (0..count).map(move |i| (kind, i))).map(|(kind, i)| {
        let (u, y) = (rng.f64(), rng.f64());
        let x = 0.5 * (u + u * u);
        let z = 0.1 * (4.0 * x).sin();
        let point = match kind {
            0 => [x, y, z],
            1 => [4.0 * u - 1.5, 4.0 * y - 1.5, 0.8 + 0.3 * i as f64],
            2 => [2.0, 0.5, -0.5].map(|x| x + 0.003 * normal(&mut rng)),
            3 => [0.5, -0.8, -0.4].map(|x| x + 0.003 * normal(&mut rng)),
            _ => [x, y, z + if i % 2 == 0 { 0.17 } else { -0.17 }],
        };
        (point, kind)
    }))
}
