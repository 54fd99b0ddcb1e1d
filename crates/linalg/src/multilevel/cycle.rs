//! The preconditioner: one V-cycle for `(L + σD)x = r`, wholly in `f32`.
//!
//! Smoothing is damped Jacobi, with the reciprocal roots of a Chebyshev polynomial as step sizes.
//! The shift `σ` stops nearly null vectors from swamping the result.

use std::array::from_fn;

use faer::{Mat, MatMut, MatRef};
use heatwalk_store::{Error, SparseView, Store};
use rayon::prelude::*;

use super::hierarchy::{Degrees, Hierarchy};
use super::tune;
use crate::block::Block;
use crate::dense::Spectrum;
use crate::product::{STRIP, simd, sweep};

/// The vectors that a cycle from one level needs.
pub(super) struct Cycle<'a> {
    hierarchy: &'a Hierarchy<'a>,
    depth: usize,
    spare: Block<f32>,
    /// The next level's right-hand side and solution, and its cycle unless it is the coarsest.
    coarse: [Block<f32>; 2],
    below: Option<Box<Self>>,
    before: Vec<f32>,
    after: Vec<f32>,
}

impl<'a> Cycle<'a> {
    pub fn new(
        store: &Store,
        hierarchy: &'a Hierarchy<'a>,
        depth: usize,
        width: usize,
    ) -> Result<Self, Error> {
        let block = |depth| Block::zeros(store, hierarchy.laplacian(depth).mass.len(), width);
        let below = (depth + 1 < hierarchy.levels.len())
            .then(|| Self::new(store, hierarchy, depth + 1, width));
        let (pre, post) = if depth == 0 {
            (tune("PRE", 2.0), tune("POST", 2.0))
        } else {
            (tune("CPRE", 3.0), tune("CPOST", 3.0))
        };
        let (lo, hi) = if depth == 0 {
            (tune("LO", 0.25), tune("HI", 1.8))
        } else {
            (tune("CLO", 0.15), tune("CHI", 1.8))
        };
        let m = (pre + post) as usize;
        let roots: Vec<f32> = (0..m)
            .map(|k| {
                (1.0 / (0.5 * (hi + lo)
                    + 0.5 * (hi - lo) * (std::f64::consts::PI * (k as f64 + 0.5) / m as f64).cos()))
                    as f32
            })
            .collect();
        let (mut before, mut after) = (vec![], vec![]);
        for (k, r) in roots.into_iter().enumerate() {
            if (k % 2 == tune("PAR", 1.0) as usize && before.len() < pre as usize)
                || after.len() >= post as usize
            {
                before.push(r)
            } else {
                after.push(r)
            }
        }
        Ok(Self {
            hierarchy,
            depth,
            spare: block(depth)?,
            coarse: [block(depth + 1)?, block(depth + 1)?],
            below: below.transpose()?.map(Box::new),
            before,
            after,
        })
    }

    /// Sets `x` to about `(L + σD)⁻¹r`.
    pub fn apply(&mut self, shift: f64, r: &Block<f32>, x: &mut Block<f32>) {
        let (level, laplacian) =
            (&self.hierarchy.levels[self.depth], self.hierarchy.laplacian(self.depth));
        let edges = level.heavy.as_ref().unwrap_or(&laplacian.edges).view();
        let smoother = Smoother { edges, degrees: &level.degrees, mass: &laplacian.mass, shift, r };
        let [coarse_r, coarse_x] = &mut self.coarse;

        smoother.start(self.before[0], x);
        self.before[1..].iter().for_each(|&size| smoother.step(size, x, &mut self.spare));
        smoother.pass(
            x,
            &mut self.spare,
            #[inline(always)]
            |_, residual, _| residual,
        );
        level.transfer.restrict(&self.spare, coarse_r);
        match &mut self.below {
            Some(below) => below.apply(shift, coarse_r, coarse_x),
            None => solve_coarsest(&self.hierarchy.coarsest, shift, coarse_r, coarse_x),
        }
        level.transfer.prolong(coarse_x, x);
        self.after.iter().for_each(|&size| smoother.step(size, x, &mut self.spare));
    }
}

struct Smoother<'a> {
    edges: SparseView<'a>,
    degrees: &'a [Degrees],
    mass: &'a [f64],
    shift: f64,
    r: &'a Block<f32>,
}

impl Smoother<'_> {
    /// `σD_ii`, and the inverse of the diagonal.
    #[inline(always)]
    fn diagonal(&self, i: usize) -> (f32, f32) {
        let shift = (self.shift * self.mass[i]) as f32;
        (shift, 1.0 / (self.degrees[i].total + shift + f32::MIN_POSITIVE))
    }

    /// A Jacobi step from zero, which needs no product.
    fn start(&self, size: f32, x: &mut Block<f32>) {
        let strips = x.width / STRIP;
        x.tasks_mut().for_each(|(rows, part)| {
            let r = self.r.rows(&rows).as_chunks::<STRIP>().0.chunks_exact(strips);
            let part = part.as_chunks_mut::<STRIP>().0.chunks_exact_mut(strips);
            simd(
                #[inline(always)]
                || {
                    for ((i, x), r) in rows.zip(part).zip(r) {
                        let factor = size * self.diagonal(i).1;
                        x.iter_mut().zip(r).for_each(|(x, r)| *x = from_fn(|l| factor * r[l]));
                    }
                },
            );
        });
    }

    fn step(&self, size: f32, x: &mut Block<f32>, spare: &mut Block<f32>) {
        self.pass(
            x,
            spare,
            #[inline(always)]
            |x, residual, inverse| (size * inverse).mul_add(residual, x),
        );
        std::mem::swap(x, spare);
    }

    /// Sets `out` to `entry(x, r − (L + σD)x, 1/diagonal)`.
    #[inline(always)]
    fn pass(
        &self,
        x: &Block<f32>,
        out: &mut Block<f32>,
        entry: impl Fn(f32, f32, f32) -> f32 + Sync,
    ) {
        let (strips, x, r) = (x.width / STRIP, x.strips(), self.r.strips());
        out.tasks_mut().for_each(|(rows, part)| {
            let (first, part) = (rows.start, part.as_chunks_mut::<STRIP>().0);
            sweep(
                self.edges,
                rows,
                x,
                strips,
                #[inline(always)]
                |i, s, lx| {
                    let (x, r, (shift, inverse)) =
                        (x[i * strips + s], r[i * strips + s], self.diagonal(i));
                    part[(i - first) * strips + s] =
                        from_fn(|l| entry(x[l], x[l].mul_add(-shift, r[l] - lx[l]), inverse));
                },
            );
        });
    }
}

/// `x = V·diag(1/(μ + σ))·Vᵀr`, from the coarsest level's eigenpairs.
fn solve_coarsest(spectrum: &Spectrum, shift: f64, r: &Block<f32>, x: &mut Block<f32>) {
    let (n, width) = (r.n_rows(), r.width);
    let r = MatRef::from_row_major_slice(&r.values, n, width);
    let modes = spectrum.vectors.transpose() * Mat::from_fn(n, width, |i, j| f64::from(r[(i, j)]));
    let scaled = Mat::from_fn(modes.nrows(), width, |k, j| {
        modes[(k, j)] / (spectrum.values[k].abs() + shift)
    });
    let solution = &spectrum.vectors * scaled;
    let x = MatMut::from_row_major_slice_mut(&mut x.values, n, width);
    faer::zip!(x, &solution).for_each(|faer::unzip!(x, value)| *x = *value as f32);
}
