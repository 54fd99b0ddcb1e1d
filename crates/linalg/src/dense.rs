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

/// Every eigenpair outside the null space, with `D`-orthonormal vectors.
pub(crate) struct Spectrum {
    pub values: Vec<f64>,
    pub vectors: Mat<f64>,
}

impl Spectrum {
    pub fn of(store: &Store, laplacian: &Laplacian) -> Result<Self, Error> {
        let (mass, labels, n) = (laplacian.mass(), laplacian.labels(), laplacian.mass.len());
        // faer allocates for itself: the matrix, its eigenvectors twice, and workspace.
        let _room = store
            .reserve((n as u64).saturating_mul(48 * n as u64))
            .map_err(|_| Error::TooLargeForDense { nodes: n })?;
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

    /// The lowest `width` pairs, padded with zero vectors and the last value if there are fewer.
    pub fn lowest(&self, store: &Store, width: usize) -> Result<Approximation, Error> {
        let entry = |i, j| if j < self.values.len() { self.vectors[(i, j)] } else { 0.0 };
        let vectors =
            store.tabulate(self.vectors.nrows() * width, |k| entry(k / width, k % width))?;
        let mut values = self.values.clone();
        values.resize(width, values.last().copied().unwrap_or(1.0));
        Ok(Approximation {
            values,
            vectors: Block { values: vectors, width },
            residuals: Vec::new(),
            iterations: 1,
        })
    }

    /// The lowest pairs as a checked answer to `request`.
    pub fn answer(
        &self,
        store: &Store,
        laplacian: &Laplacian,
        request: &Request,
    ) -> Result<Approximation, Error> {
        let mut found = self.lowest(store, request.count.next_multiple_of(STRIP))?;
        found.residuals = laplacian.residuals(&found.vectors, &found.values);
        request.check(&found.values, &found.residuals, found.iterations)?;
        Ok(found)
    }
}
