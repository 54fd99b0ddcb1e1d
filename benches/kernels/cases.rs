//! The hot kernels, each with the bytes that it must move and the operations that it must do.
//!
//! Both counts are the least that the result needs. Padding, rejected candidates and repeated
//! reads are not counted, so they show as a lower fraction of the machine's limits.

use std::f64::consts::TAU;

use fastrand::Rng;
use heatwalk_kdtree::{FixedKernel, Index};
use heatwalk_linalg::{Components, Laplacian};
use heatwalk_store::{Error, Pack, Packed, Store};

use crate::machine::{Precision, fastest};

const ENTRIES: usize = 55;
const NEIGHBOURS: usize = 15;

/// A difference and a multiply-add for each of three axes.
const DISTANCE_OPERATIONS: usize = 9;

/// One kernel's time, and its work.
pub struct Timing {
    pub name: String,
    pub seconds: f64,
    pub bytes: usize,
    pub operations: usize,
    pub precision: Precision,
}

/// Times every kernel. Those in three dimensions get `n` points, and the others fewer.
pub fn all(n: usize) -> Result<Vec<Timing>, Error> {
    let store = Store::new();
    let sphere = gaussian(&store, n, 3, true)?;
    // A cap of chord r holds n·r²/4 points of the unit sphere.
    let cutoff = 1e-4_f64;
    let kernel = FixedKernel::new(4.0 * ENTRIES as f64 / n as f64 / -cutoff.ln(), cutoff);
    let edges = kernel.matrix(&store, &sphere, ENTRIES)?;
    let entries: usize = (0..n).map(|i| edges.view().lane(i).filter(|e| e.1 > 0.0).count()).sum();

    let mut timings = vec![
        Timing {
            name: format!("Radius search and weights, {n} × 3"),
            seconds: fastest(|| kernel.matrix(&store, &sphere, ENTRIES)),
            bytes: 3 * n * size_of::<f64>() + packed_bytes(&edges),
            operations: DISTANCE_OPERATIONS * entries,
            precision: Precision::F64,
        },
        nearest(&store, &sphere, DISTANCE_OPERATIONS * NEIGHBOURS * n, Precision::F64),
    ];

    let degree = |i| 1.0 + edges.view().lane(i).map(|(_, w)| f64::from(w)).sum::<f64>();
    let (mass, components) = (store.tabulate(n, degree)?, Components::of(&store, &edges, 0.0)?);
    let laplacian = Laplacian::new(&store, edges, mass, components)?;
    for strips in [1, 2, 4] {
        timings.push(product(&store, &laplacian, entries, strips)?);
    }

    // Nothing can be pruned in such a cloud, so the filter takes a dot product for every pair.
    // It works in 16 bits, so it can pass the peak of `f32` that it is set against.
    for (n, dim) in [(n / 25, 50), (n / 100, 784)] {
        let cloud = gaussian(&store, n, dim, false)?;
        timings.push(nearest(&store, &cloud, 2 * n * n * dim, Precision::F32));
    }
    Ok(timings)
}

fn nearest(store: &Store, index: &Index, operations: usize, precision: Precision) -> Timing {
    let (n, dim) = (index.n_points(), index.dim());
    let method = if index.is_high_dimensional() { "filter over all pairs" } else { "tree" };
    Timing {
        name: format!("{NEIGHBOURS} nearest by the {method}, {n} × {dim}"),
        seconds: fastest(|| index.nearest(store, index, NEIGHBOURS)),
        bytes: n * (dim * size_of::<f64>() + NEIGHBOURS * (size_of::<u32>() + size_of::<f64>())),
        operations,
        precision,
    }
}

fn product(
    store: &Store,
    laplacian: &Laplacian,
    entries: usize,
    strips: usize,
) -> Result<Timing, Error> {
    let n = laplacian.mass().len();
    let x = store.tabulate(n * strips, |i| [(i as f64).sin(); 8])?;
    let mut out = store.copy(&x)?;
    Ok(Timing {
        name: format!("Sparse product, {n} rows × {} vectors", 8 * strips),
        seconds: fastest(|| laplacian.apply(&x, &mut out, [-1.0, 1.0, 0.0])),
        // `x` is read, and `out` is read and written. Each row has a mass and a sum.
        bytes: packed_bytes(laplacian.edges()) + 3 * size_of_val(&*x) + 2 * n * size_of::<f64>(),
        operations: 2 * entries * 8 * strips,
        precision: Precision::F64,
    })
}

fn packed_bytes(edges: &Packed) -> usize {
    edges.packs().n_entries() * (size_of::<u32>() + size_of::<Pack>())
}

/// An index of standard normal points, or of their directions.
fn gaussian(store: &Store, n: usize, dim: usize, unit: bool) -> Result<Index, Error> {
    let mut rng = Rng::with_seed(0);
    let mut normal = || (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (TAU * rng.f64()).cos();
    let mut points = store.collect((0..n * dim).map(|_| normal()))?;
    if unit {
        for point in points.chunks_mut(dim) {
            let length = point.iter().map(|x| x * x).sum::<f64>().sqrt();
            point.iter_mut().for_each(|x| *x /= length);
        }
    }
    Index::new(store, points, &mut vec![0; n], 0)
}
