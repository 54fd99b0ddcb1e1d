//! [`Laplacian`]: the one operator that every solver works on, with its null space.

use std::array::from_fn;
use std::ops::Range;

use faer::Mat;
use heatwalk_store::{Array, Error, Packed, Store, simd};
use rayon::prelude::*;

use crate::Components;
use crate::block::{Block, task_rows, total};
use crate::product::{Edges, Real, STRIP};

/// The pair `(L, D)`, where `(Lx)_i = Σ_j K_ij (x_i − x_j)` and `D` is diagonal and positive.
///
/// `D⁻¹L` is symmetric in the inner product `xᵀDy`, which all norms here use. Its null space is
/// known exactly, the indicators of the components, and solvers work in its complement.
#[derive(Debug)]
pub struct Laplacian {
    pub(crate) edges: Edges,
    pub(crate) mass: Array<f64>,
    pub(crate) components: Components,
    pub(crate) component_mass: Array<f64>,
}

impl Laplacian {
    /// From the symmetric off-diagonal `edges` of `K`, their `components`, and the diagonal
    /// `mass` of `D`, which is at least each row's sum.
    pub fn new(
        store: &Store,
        edges: Packed,
        mass: Array<f64>,
        components: Components,
    ) -> Result<Self, Error> {
        let component_mass = components.sums(store, |i| mass[i])?;
        Ok(Self { edges: Edges::new(store, edges)?, mass, components, component_mass })
    }

    /// The off-diagonal part of `K`.
    pub fn edges(&self) -> &Packed {
        &self.edges.matrix
    }

    /// The diagonal of `D`.
    pub fn mass(&self) -> &[f64] {
        &self.mass
    }

    /// Each node's component.
    pub fn labels(&self) -> &[u32] {
        &self.components.labels
    }

    /// The sum of `D` over each component.
    pub fn component_mass(&self) -> &[f64] {
        &self.component_mass
    }

    /// The sum of `D`.
    pub fn total_mass(&self) -> f64 {
        self.component_mass.iter().sum()
    }

    /// The number of eigenpairs outside the null space.
    pub(crate) fn rank(&self) -> usize {
        self.mass.len() - self.components.count
    }

    /// An upper bound on the spectrum, by Gershgorin's theorem.
    pub(crate) fn bound(&self) -> f64 {
        let (edges, mass) = (self.edges().view(), self.mass());
        let rate = |i: usize| edges.lane(i).map(|(_, w)| f64::from(w.abs())).sum::<f64>() / mass[i];
        2.0 * (0..mass.len()).into_par_iter().map(rate).reduce(|| f64::MIN_POSITIVE, f64::max)
    }

    /// [`Self::apply`] on blocks: one step of any three-term recurrence.
    pub(crate) fn step(&self, x: &Block, out: &mut Block, factors: [f64; 3]) {
        self.apply(x.strips(), out.values.as_chunks_mut().0, factors);
    }

    /// Sets `out` to `a·D⁻¹Lx + b·x + c·out`, for row-major blocks of whole strips of 8 columns.
    /// `[−1, 1, 0]` gives `Px`.
    pub fn apply(&self, x: &[[f64; STRIP]], out: &mut [[f64; STRIP]], [a, b, c]: [f64; 3]) {
        let (strips, mass) = (x.len() / self.mass.len(), self.mass());
        let task = task_rows(mass.len());
        out.par_chunks_mut(task * strips).enumerate().for_each(|(number, part)| {
            let first = number * task;
            let rows = first..first + part.len() / strips;
            self.edges.sweep(
                rows,
                x,
                strips,
                #[inline(always)]
                move |i, s, lx| {
                    let (out, x, a) =
                        (&mut part[(i - first) * strips + s], x[i * strips + s], a / mass[i]);
                    *out = from_fn(|l| a.mul_add(lx[l], b.mul_add(x[l], c * out[l])));
                },
            );
        });
    }

    /// Hands each strip of `r = Lx − Dx·diag(values)` on `rows` to `keep(index in the tile, r)`,
    /// and adds each column's `rᵀD⁻¹r` to `squares`.
    #[inline(always)]
    pub(crate) fn residual_tile(
        &self,
        x: &Block,
        values: &[f64],
        rows: Range<usize>,
        squares: &mut Mat<f64>,
        mut keep: impl FnMut(usize, [f64; STRIP]),
    ) {
        let (first, strips, x, mass) = (rows.start, x.width / STRIP, x.strips(), self.mass());
        let values = values.as_chunks::<STRIP>().0;
        let squares = squares.col_as_slice_mut(0).as_chunks_mut::<STRIP>().0;
        self.edges.sweep(
            rows,
            x,
            strips,
            #[inline(always)]
            move |i, s, lx| {
                let (x, value, mass, sums) = (x[i * strips + s], values[s], mass[i], squares[s]);
                let r: [f64; STRIP] = from_fn(|l| (value[l] * x[l]).mul_add(-mass, lx[l]));
                let inverse = 1.0 / mass;
                squares[s] = from_fn(|l| (r[l] * inverse).mul_add(r[l], sums[l]));
                keep((i - first) * strips + s, r);
            },
        );
    }

    /// `‖D⁻¹Lx − μx‖` for each column `x` and its value `μ`.
    pub(crate) fn residuals(&self, x: &Block, values: &[f64]) -> Vec<f64> {
        let [squares] = total(x.tasks().map(|rows| {
            let mut squares = Mat::zeros(x.width, 1);
            self.residual_tile(x, values, rows, &mut squares, |_, _| ());
            [squares]
        }));
        squares.col_as_slice(0).iter().map(|square| square.sqrt()).collect()
    }

    /// Adds each row of a `tile` to its component's column of `sums`.
    pub(crate) fn sum_by_component<T: Real>(
        &self,
        sums: &mut Mat<f64>,
        rows: Range<usize>,
        tile: &[T],
    ) {
        let strips = sums.nrows() / STRIP;
        let mut rest = tile.as_chunks::<STRIP>().0;
        for run in self.labels()[rows].chunk_by(u32::eq) {
            let (part, after) = rest.split_at(run.len() * strips);
            rest = after;
            let sums = sums.col_as_slice_mut(run[0] as usize).as_chunks_mut::<STRIP>().0;
            simd(
                #[inline(always)]
                || {
                    for (s, total) in sums.iter_mut().enumerate() {
                        let mut sum = *total;
                        for row in 0..run.len() {
                            let x = part[row * strips + s];
                            sum = from_fn(|l| sum[l] + x[l].into());
                        }
                        *total = sum;
                    }
                },
            );
        }
    }

    /// Divides each component's column of `sums` by its mass.
    pub(crate) fn means(&self, sums: &Mat<f64>) -> Mat<f64> {
        Mat::from_fn(sums.nrows(), sums.ncols(), |j, c| sums[(j, c)] / self.component_mass[c])
    }

    /// Takes its component's column of `means` from each row of a `tile`.
    pub(crate) fn subtract_means(&self, means: &Mat<f64>, rows: Range<usize>, tile: &mut [f64]) {
        let strips = means.nrows() / STRIP;
        let tile = tile.as_chunks_mut::<STRIP>().0.chunks_exact_mut(strips);
        simd(
            #[inline(always)]
            || {
                for (row, &label) in tile.zip(&self.labels()[rows]) {
                    let means = means.col_as_slice(label as usize).as_chunks::<STRIP>().0;
                    for (x, mean) in row.iter_mut().zip(means) {
                        *x = from_fn(|l| x[l] - mean[l]);
                    }
                }
            },
        );
    }
}
