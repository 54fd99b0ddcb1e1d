//! Synthetic data with known geometry. A row depends on its index and the seed alone.

use std::array::from_fn;
use std::f64::consts::{PI, TAU};

use fastrand::Rng;

use crate::Lazy;

/// A shape to draw points from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    /// A swiss roll, uniform by area.
    Roll,
    /// The unit sphere, uniform.
    Sphere,
    /// A closed curve that winds eight times round a torus, unevenly sampled.
    Helix,
    /// A torus of radii 2 and 1, uniform by area.
    Torus,
    /// Twelve noisy branches in 50 dimensions, like the principal components of cells.
    Tree,
}

const TREE_DIM: usize = 50;
const BRANCHES: usize = 12;

impl Shape {
    /// Every shape.
    pub const ALL: [Self; 5] = [Self::Roll, Self::Sphere, Self::Helix, Self::Torus, Self::Tree];

    /// The name used on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Roll => "roll",
            Self::Sphere => "sphere",
            Self::Helix => "helix",
            Self::Torus => "torus",
            Self::Tree => "tree",
        }
    }

    /// `n` random points, in 3 dimensions or, for the tree, 50.
    pub fn sample(self, n: usize, seed: u64) -> Lazy<'static> {
        let mut rng = Rng::with_seed(seed);
        let base = rng.u64(..);
        let stream = move |row: usize| Rng::with_seed(base.wrapping_add(row as u64)).fork();
        let point: fn(&mut Rng) -> [f64; 3] = match self {
            Self::Roll => roll,
            Self::Sphere => sphere,
            Self::Helix => helix,
            Self::Torus => torus,
            Self::Tree => {
                let branches = branches(&mut rng);
                return Lazy::new((n, TREE_DIM), move |row, out| {
                    tree(&branches, &mut stream(row), out)
                });
            }
        };
        Lazy::new((n, 3), move |row, out| out.copy_from_slice(&point(&mut stream(row))))
    }
}

fn roll(rng: &mut Rng) -> [f64; 3] {
    // Arc length grows as the angle squared.
    let angle = 1.5 * PI * (1.0 + 8.0 * rng.f64()).sqrt();
    [angle * angle.cos(), 21.0 * rng.f64(), angle * angle.sin()]
}

fn sphere(rng: &mut Rng) -> [f64; 3] {
    let (height, around) = (2.0 * rng.f64() - 1.0, TAU * rng.f64());
    let radius = (1.0 - height * height).sqrt();
    [radius * around.cos(), radius * around.sin(), height]
}

fn on_torus(around: f64, tube: f64) -> [f64; 3] {
    let radius = 2.0 + tube.cos();
    [radius * around.cos(), radius * around.sin(), tube.sin()]
}

fn helix(rng: &mut Rng) -> [f64; 3] {
    let even = TAU * rng.f64();
    let around = even + 0.7 * even.sin();
    on_torus(around, 8.0 * around)
}

fn torus(rng: &mut Rng) -> [f64; 3] {
    loop {
        // Area grows with the distance from the axis, which is at most 3.
        let tube = TAU * rng.f64();
        if 3.0 * rng.f64() < 2.0 + tube.cos() {
            return on_torus(TAU * rng.f64(), tube);
        }
    }
}

/// A normal vector whose later axes are shorter, as principal components are.
fn decaying(rng: &mut Rng, size: f64) -> [f64; TREE_DIM] {
    from_fn(|axis| {
        let normal = (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (TAU * rng.f64()).cos();
        size * normal / (1.0 + axis as f64 / 3.0).sqrt()
    })
}

struct Branch {
    start: [f64; TREE_DIM],
    step: [f64; TREE_DIM],
    bend: [f64; TREE_DIM],
}

fn branches(rng: &mut Rng) -> Vec<Branch> {
    let mut branches: Vec<Branch> = Vec::new();
    for child in 0..BRANCHES {
        let parent = branches.get(child.saturating_sub(1) / 2);
        let start = from_fn(|axis| parent.map_or(0.0, |p| p.start[axis] + p.step[axis]));
        branches.push(Branch { start, step: decaying(rng, 3.0), bend: decaying(rng, 1.0) });
    }
    branches
}

fn tree(branches: &[Branch], rng: &mut Rng, out: &mut [f64]) {
    let (branch, along, noise) =
        (&branches[rng.u32(..BRANCHES as u32) as usize], rng.f64(), decaying(rng, 0.5));
    for (axis, x) in out.iter_mut().enumerate() {
        *x = branch.start[axis]
            + along * branch.step[axis]
            + (PI * along).sin() * branch.bend[axis]
            + noise[axis];
    }
}
