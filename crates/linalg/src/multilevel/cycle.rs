//! The preconditioner: one multigrid cycle for `Lx = r`, wholly in `f32`.
//!
//! Smoothing is damped Jacobi, with the reciprocal roots of a Chebyshev polynomial as step sizes.
//! A shift `σD` in everything that is inverted stops nearly null vectors from swamping the result.

use std::array::from_fn;
use std::f32::consts::PI;
use std::ops::Range;

use faer::{Mat, MatMut, MatRef};
use heatwalk_store::{Array, Error, Store, prefetch, simd};
use rayon::prelude::*;

use super::hierarchy::Hierarchy;
use crate::block::Block;
use crate::dense::Spectrum;
use crate::product::{Edges, STRIP, WIDE_STRIP};

/// The part of the Jacobi spectrum that smoothing damps. The rest is left to the coarse levels.
const ROUGH: [f32; 2] = [0.25, 2.0];

/// What a coarse level's own corrections are multiplied by: about how much stiffer the next is.
const COARSE_BOOST: f32 = 1.15;

/// How many numbers ahead a pass fetches the vectors that it only streams through.
const LOOKAHEAD: usize = 512;

/// The reciprocal roots of the Chebyshev polynomial of degree 5 on [`ROUGH`], smallest first.
fn step_sizes() -> [f32; 5] {
    let [low, high] = ROUGH;
    from_fn(|k| 2.0 / (high + low + (high - low) * (PI / 5.0 * (k as f32 + 0.5)).cos()))
}

/// The vectors that a cycle from one level needs.
pub(super) struct Cycle<'a> {
    hierarchy: &'a Hierarchy<'a>,
    depth: usize,
    shift: f64,
    /// `1/(L_ii + σD_ii)`.
    inverses: Array<f32>,
    spare: Block<f32>,
    /// The next level's right-hand side and solution, and its cycle unless it is the coarsest.
    coarse: [Block<f32>; 2],
    below: Option<Box<Self>>,
    /// The cycles that make one application.
    visits: usize,
}

impl<'a> Cycle<'a> {
    pub fn new(
        store: &Store,
        hierarchy: &'a Hierarchy<'a>,
        depth: usize,
        width: usize,
        shift: f64,
    ) -> Result<Self, Error> {
        let (degrees, mass) = (&hierarchy.levels[depth].degrees, hierarchy.laplacian(depth).mass());
        let block = |depth| Block::zeros(store, hierarchy.laplacian(depth).mass.len(), width);
        let below = (depth + 1 < hierarchy.levels.len())
            .then(|| Self::new(store, hierarchy, depth + 1, width, shift));
        let size = |depth| hierarchy.laplacian(depth).edges().packs().n_entries();
        // A second visit keeps the errors of many levels from adding up, if the level is cheap.
        let visits = if depth > 1 && 3 * size(depth) < size(depth - 1) { 2 } else { 1 };
        Ok(Self {
            hierarchy,
            depth,
            shift,
            inverses: store.tabulate(mass.len(), |i| {
                (f64::from(degrees[i].total) + shift * mass[i]).recip().min(1e36) as f32
            })?,
            spare: block(depth)?,
            coarse: [block(depth + 1)?, block(depth + 1)?],
            below: below.transpose()?.map(Box::new),
            visits,
        })
    }

    /// Sets `x` to about `L⁻¹r`. The next level is stiffer than this one, as its vectors are less
    /// smooth, so its correction is too small until it is multiplied by a `boost`.
    pub fn apply(&mut self, r: &Block<f32>, x: &mut Block<f32>, boost: f32) {
        let (level, laplacian) =
            (&self.hierarchy.levels[self.depth], self.hierarchy.laplacian(self.depth));
        let edges = level.heavy.as_ref().unwrap_or(&laplacian.edges);
        let smoother = Smoother { edges, inverses: &self.inverses, r };
        let [coarse_r, coarse_x] = &mut self.coarse;

        // Two visits that each overshoot by more than the error would add to it.
        let boost = if self.visits > 1 { boost.min(COARSE_BOOST) } else { boost };
        let [first, second, third, fourth, fifth] = step_sizes();
        smoother.start(third, x);
        for visit in 0..self.visits {
            if visit > 0 {
                smoother.step(third, x, &mut self.spare);
            }
            smoother.step(fifth, x, &mut self.spare);
            smoother.pass(
                x,
                &mut self.spare,
                #[inline(always)]
                move |_, residual, _| boost * residual,
            );
            level.transfer.restrict(&self.spare, coarse_r);
            match &mut self.below {
                Some(below) => below.apply(coarse_r, coarse_x, COARSE_BOOST),
                None => solve_coarsest(&self.hierarchy.coarsest, self.shift, coarse_r, coarse_x),
            }
            level.transfer.prolong(coarse_x, x);
            for size in [first, second, fourth] {
                smoother.step(size, x, &mut self.spare);
            }
        }
    }
}

struct Smoother<'a> {
    edges: &'a Edges,
    inverses: &'a [f32],
    r: &'a Block<f32>,
}

impl Smoother<'_> {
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
                        let factor = size * self.inverses[i];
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
            move |x, residual, inverse| (size * inverse).mul_add(residual, x),
        );
        std::mem::swap(x, spare);
    }

    /// Sets `out` to `entry(x, r − Lx, 1/diagonal)`.
    #[inline(always)]
    fn pass(
        &self,
        x: &Block<f32>,
        out: &mut Block<f32>,
        entry: impl Fn(f32, f32, f32) -> f32 + Sync + Copy,
    ) {
        out.tasks_mut().for_each(|(rows, part)| match x.width % WIDE_STRIP {
            0 => self.pass_rows::<WIDE_STRIP>(rows, x, part, entry),
            _ => self.pass_rows::<STRIP>(rows, x, part, entry),
        });
    }

    /// Takes `N` columns at a time.
    #[inline(always)]
    fn pass_rows<const N: usize>(
        &self,
        rows: Range<usize>,
        x: &Block<f32>,
        out: &mut [f32],
        entry: impl Fn(f32, f32, f32) -> f32,
    ) {
        let (first, inverses, strips) = (rows.start, self.inverses, x.width / N);
        let [x, r] = [x, self.r].map(|block| block.values.as_chunks::<N>().0);
        let out = out.as_chunks_mut::<N>().0;
        self.edges.sweep(
            rows,
            x,
            strips,
            #[inline(always)]
            move |i, s, lx| {
                prefetch(r.as_ptr().wrapping_add(i * strips + s + LOOKAHEAD / N));
                prefetch(out.as_ptr().wrapping_add((i - first) * strips + s + LOOKAHEAD / N));
                let (x, r, inverse) = (x[i * strips + s], r[i * strips + s], inverses[i]);
                out[(i - first) * strips + s] = from_fn(|l| entry(x[l], r[l] - lx[l], inverse));
            },
        );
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
