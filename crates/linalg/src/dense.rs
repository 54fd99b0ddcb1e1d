//! The dense solver: all eigenpairs of `D^-½ L D^-½`, in `O(n³)` time and `O(n²)` memory.

use faer::{Mat, MatRef, Side};
use heatwalk_store::Store;

use crate::block::Block;
use crate::product::STRIP;
use crate::solve::Approximation;
use crate::{Error, Laplacian, Request};

/// The eigenvalues, increasing, and eigenvectors of a symmetric matrix given by its lower half.
pub(crate) fn eigen(matrix: MatRef<'_, f64>) -> Result<(Vec<f64>, Mat<f64>), Error> {
    if !matrix.is_all_finite() {
        return Err(Error::Breakdown);
    }
    let eigen = matrix.self_adjoint_eigen(Side::Lower).map_err(|_| Error::Breakdown)?;
    Ok((eigen.S().column_vector().iter().copied().collect(), eigen.U().to_owned()))
}

/// The heap that the dense solver takes for `n` nodes: faer allocates the matrix, its
/// eigenvectors twice, and workspace.
pub fn dense_bytes(n: usize) -> u64 {
    (n as u64).saturating_mul(48 * n as u64)
}

/// Every eigenpair outside the null space, with `D`-orthonormal vectors.
pub(crate) struct Spectrum {
    pub values: Vec<f64>,
    pub vectors: Mat<f64>,
}

impl Spectrum {
    pub fn of(store: &Store, laplacian: &Laplacian) -> Result<Self, Error> {
        let (mass, labels, n) = (laplacian.mass(), laplacian.labels(), laplacian.mass.len());
        let _room =
            store.reserve(dense_bytes(n)).map_err(|_| Error::TooLargeForDense { nodes: n })?;
        let roots: Vec<_> = mass.iter().map(|m| m.sqrt()).collect();
        // Scaled to a spectrum in [0, 1], with the null space moved to 2.
        let bound = laplacian.bound();
        let mut matrix = Mat::from_fn(n, n, |i, j| {
            let together = f64::from(labels[i] == labels[j]);
            2.0 * together * roots[i] * roots[j] / laplacian.component_mass[labels[i] as usize]
        });
        for i in 0..n {
            for (j, weight) in laplacian.edges().view().lane(i) {
                let weight = f64::from(weight) / bound;
                matrix[(j, i)] -= weight / (roots[i] * roots[j]);
                matrix[(i, i)] += weight / mass[i];
            }
        }
        let (values, vectors) = eigen(matrix.as_ref())?;
        let rank = laplacian.rank();
        Ok(Self {
            values: values[..rank].iter().map(|value| value * bound).collect(),
            vectors: Mat::from_fn(n, rank, |i, j| vectors[(i, j)] / roots[i]),
        })
    }
}

/// The lowest pairs of `laplacian`, by the dense solver.
pub(crate) fn dense(
    store: &Store,
    laplacian: &Laplacian,
    request: &Request,
) -> Result<Approximation, Error> {
    let Spectrum { values, vectors } = Spectrum::of(store, laplacian)?;
    checked(store, laplacian, request, &values, |i, j| vectors[(i, j)])
}

/// The first of some `values`, with the vectors whose entries are `entry(row, column)`, if they
/// answer `request`.
pub(crate) fn checked(
    store: &Store,
    laplacian: &Laplacian,
    request: &Request,
    values: &[f64],
    entry: impl Fn(usize, usize) -> f64 + Sync,
) -> Result<Approximation, Error> {
    let (count, width) = (request.count, request.count.next_multiple_of(STRIP));
    let padded = |k: usize| if k % width < count { entry(k / width, k % width) } else { 0.0 };
    let vectors = Block { values: store.tabulate(laplacian.mass.len() * width, padded)?, width };
    let mut values = values[..count].to_vec();
    values.resize(width, 0.0);
    let residuals = laplacian.residuals(&vectors, &values);
    request.check(&values, &residuals, 1)?;
    Ok(Approximation { values, vectors, residuals, iterations: 1 })
}
