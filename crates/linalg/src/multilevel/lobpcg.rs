//! LOBPCG in correction form: the passes over the long vectors.
//!
//! Each step takes the best vectors in the span of `X`, the last step `P`, and the preconditioned
//! residuals `W`. Only `X` and its product need `f64`. The residuals `R`, `P` and `W` are
//! corrections, for which `f32` is accurate relative to their own size. No product is stored:
//! each goes into the small matrices while its tile is in cache, so every residual is a true one.

use std::array::from_fn;
use std::ops::Range;

use faer::{Accum, Mat, MatRef};
use heatwalk_store::{Loader, Saver, Store, prefetch};
use rayon::prelude::*;

use super::cycle::Cycle;
use super::hierarchy::Hierarchy;
use super::ritz::{OfDirections, OfSteps, OfVectors, Update, rayleigh_ritz};
use crate::block::{Block, Gram, TILE, map_rows, tiles, total, transform};
use crate::convergence::FLOOR;
use crate::product::{Real, STRIP, WIDE_STRIP};
use crate::{Error, Laplacian};

/// The preconditioner's shift, as a fraction of the highest value in the block.
const SHIFT: f64 = 0.01;

/// A coarse correction is multiplied by at most this. A level that is not smoothed is about five
/// times too stiff; one that seems stiffer only lacks some of the block's vectors.
const MOST_BOOST: f64 = 5.0;

pub(super) struct Lobpcg<'a> {
    laplacian: &'a Laplacian,
    cycle: Cycle<'a>,
    /// The next level's values, which set the cycle's shift and its boost.
    first_values: Vec<f64>,
    pub values: Vec<f64>,
    pub x: Block,
    r: Block<f32>,
    w: Block<f32>,
    p: Block<f32>,
    /// `W` in `f64`, once its product has to be that precise.
    wide: Option<Block>,
    of_vectors: Option<OfVectors>,
    of_steps: OfSteps,
}

impl<'a> Lobpcg<'a> {
    /// Starts on one level from independent vectors `x`, and a guess at their `values`.
    pub fn new(
        store: &Store,
        hierarchy: &'a Hierarchy<'a>,
        depth: usize,
        x: Block,
        values: Vec<f64>,
    ) -> Result<Self, Error> {
        let (laplacian, block) =
            (hierarchy.laplacian(depth), || Block::zeros(store, x.n_rows(), x.width));
        Ok(Self {
            laplacian,
            cycle: Cycle::new(store, hierarchy, depth, x.width, SHIFT * scale(&values))?,
            first_values: values.clone(),
            values,
            w: block()?,
            r: block()?,
            p: block()?,
            wide: None,
            of_vectors: None,
            of_steps: OfSteps::none(x.width, laplacian.components.count),
            x,
        })
    }

    /// Puts all that the iteration on the finest level needs to go on exactly as it would have.
    pub fn save(&self, out: &mut Saver) -> std::io::Result<()> {
        out.put(&self.first_values)?;
        out.put(&self.x.values)?;
        out.put(&self.values)?;
        out.put(&self.p.values)?;
        self.of_steps.save(out)
    }

    pub fn load(
        store: &Store,
        hierarchy: &'a Hierarchy<'a>,
        saved: &mut Loader,
    ) -> Result<Self, Error> {
        let first_values = saved.get(store)?.to_vec();
        let x = Block { values: saved.get(&store.hot())?, width: first_values.len() };
        let mut lobpcg = Self::new(store, hierarchy, 0, x, first_values)?;
        lobpcg.values = saved.get(store)?.to_vec();
        lobpcg.p.values = saved.get(&store.hot())?;
        lobpcg.of_steps.load(store, saved)?;
        Ok(lobpcg)
    }

    /// Computes `R = LX − DX·diag(values)`, and returns the residual of each vector.
    pub fn measure(&mut self) -> Vec<f64> {
        let _span = tracing::trace_span!("measure").entered();
        let (laplacian, x, width) = (self.laplacian, &self.x, self.x.width);
        let [squares, xdx, xr, sums] = total(self.r.tasks_mut().map(|(rows, part)| {
            let (mut xdx, mut xr) = (Gram::new(width), Gram::new(width));
            let (mut squares, mut sums) =
                (Mat::zeros(width, 1), Mat::zeros(width, laplacian.components.count));
            let (mut weighted, mut narrow) = (Vec::new(), Vec::new());
            for (rows, r) in tiles(rows).zip(part.chunks_mut(TILE * width)) {
                let strips = r.as_chunks_mut::<STRIP>().0;
                laplacian.residual_tile(
                    x,
                    &self.values,
                    rows.clone(),
                    &mut squares,
                    #[inline(always)]
                    move |at, r| strips[at] = from_fn(|l| r[l] as f32),
                );
                let (x, mass) = (x.rows(&rows), &laplacian.mass[rows.clone()]);
                map_rows(&mut weighted, x, mass, |x, mass| x * mass);
                map_rows(&mut narrow, x, mass, |x, _| x as f32);
                xdx.add(x, &weighted);
                xr.add(&narrow, r);
                laplacian.sum_by_component(&mut sums, rows, &weighted);
            }
            [squares, xdx.finish(), xr.finish(), sums]
        }));
        let residuals = (0..width).map(|j| (squares[(j, 0)] / xdx[(j, j)]).sqrt()).collect();
        self.of_vectors = Some(OfVectors { xdx, xr, sums });
        residuals
    }

    /// Whether the first `count` vectors were orthonormal when last measured. A long step leaves
    /// them so only to single precision, even if it lands on eigenvectors.
    pub fn is_orthonormal(&self, count: usize) -> bool {
        let exact = |xdx: &Mat<f64>| {
            (xdx.submatrix(0, 0, count, count) - Mat::<f64>::identity(count, count)).norm_max()
                < 1e-8
        };
        self.of_vectors.as_ref().is_some_and(|measured| exact(&measured.xdx))
    }

    /// From now on takes `LW` in `f64`. In `f32` it errs by 1e-7 of `W` wherever a pack's rows are
    /// not neighbours, which can be more than tiny eigenvalues differ by. `P` carries such errors
    /// along, so it is dropped if this is `new`.
    pub fn take_care(&mut self, store: &Store, new: bool) -> Result<(), Error> {
        if self.wide.is_none() {
            self.wide = Some(Block::zeros(store, self.x.n_rows(), self.x.width)?);
        }
        if new {
            self.forget_steps();
        }
        Ok(())
    }

    fn forget_steps(&mut self) {
        self.p.values.fill(0.0);
        self.of_steps = OfSteps::none(self.x.width, self.laplacian.components.count);
    }

    /// Replaces spare vectors that have outrun `lagging` ones by the last steps of those.
    ///
    /// A vector just below a cluster too large for the block errs along one direction in that
    /// cluster, and sheds it very slowly. Its step points that way, so a spare vector that starts
    /// there converges to the error, which the small problem then takes out.
    pub fn redirect(&mut self, residuals: &[f64], count: usize, lagging: &[usize]) {
        let (mut spare, mut swaps): (Vec<_>, _) = ((count..self.x.width).collect(), Vec::new());
        for &slow in lagging {
            if let Some(at) = spare.iter().rposition(|&j| residuals[j] < 0.1 * residuals[slow]) {
                swaps.push((spare.remove(at), slow));
            }
        }
        if swaps.is_empty() {
            return;
        }
        let (p, width) = (&self.p, self.x.width);
        self.x.tasks_mut().for_each(|(rows, x)| {
            for (x, p) in x.chunks_mut(width).zip(p.rows(&rows).chunks(width)) {
                swaps.iter().for_each(|&(spare, slow)| x[spare] = p[slow].into());
            }
        });
        self.forget_steps();
        self.measure();
    }

    /// Improves `X` from the residuals that were last measured.
    pub fn step(&mut self) -> Result<(), Error> {
        let span = tracing::trace_span!("cycle").entered();
        let stiffer = scale(&self.first_values) / scale(&self.values);
        self.cycle.apply(&self.r, &mut self.w, stiffer.clamp(1.0, MOST_BOOST) as f32);
        drop(span);
        let span = tracing::trace_span!("directions").entered();
        if let Some(wide) = &mut self.wide {
            wide.widen(&self.w);
        }
        let of_directions = self.project_directions();
        drop(span);
        let _span = tracing::trace_span!("update").entered();
        let of_vectors = self.of_vectors.take().expect("residuals are measured before each step");
        let update = rayleigh_ritz(
            self.laplacian,
            &self.values,
            scale(&self.values),
            &of_vectors,
            &self.of_steps,
            &of_directions,
        )?;
        self.apply(&update);
        (self.values, self.of_steps) = (update.values, update.of_steps);
        Ok(())
    }

    /// Iterates from a random start until the values have found their level.
    pub fn settle(&mut self) -> Result<(), Error> {
        let mut before = f64::INFINITY;
        for _ in 0..20 {
            self.measure();
            self.step()?;
            if scale(&self.values) > 0.7 * std::mem::replace(&mut before, scale(&self.values)) {
                break;
            }
        }
        Ok(())
    }

    fn project_directions(&self) -> OfDirections {
        let (laplacian, width) = (self.laplacian, self.x.width);
        let [xdw, pdw, wdw, rp, rw, plw, wlw, sums] = total(self.w.tasks().map(|rows| {
            let mut grams: [_; 7] = from_fn(|_| Gram::new(width));
            let mut sums = Mat::zeros(width, laplacian.components.count);
            let (mut x, mut dw, mut lw) = (Vec::new(), Vec::new(), vec![0.0; TILE * width]);
            for rows in tiles(rows) {
                match (&self.wide, width % WIDE_STRIP) {
                    (Some(w), _) => self.multiply::<_, STRIP>(w, rows.clone(), &mut lw),
                    (_, 0) => self.multiply::<_, WIDE_STRIP>(&self.w, rows.clone(), &mut lw),
                    _ => self.multiply::<_, STRIP>(&self.w, rows.clone(), &mut lw),
                }
                let (lw, mass) = (&lw[..rows.len() * width], &laplacian.mass[rows.clone()]);
                let [r, p, w] = [&self.r, &self.p, &self.w].map(|block| block.rows(&rows));
                map_rows(&mut x, self.x.rows(&rows), mass, |x, _| x as f32);
                map_rows(&mut dw, w, mass, |w, mass| w * mass as f32);
                let pairs: [(&[f32], &[f32]); 7] =
                    [(&x, &dw), (p, &dw), (w, &dw), (r, p), (r, w), (p, lw), (w, lw)];
                grams.iter_mut().zip(pairs).for_each(|(gram, (a, b))| gram.add(a, b));
                laplacian.sum_by_component(&mut sums, rows, &dw);
            }
            let [xdw, pdw, wdw, rp, rw, plw, wlw] = grams.map(Gram::finish);
            [xdw, pdw, wdw, rp, rw, plw, wlw, sums]
        }));
        OfDirections { xdw, pdw, wdw, rp, rw, plw, wlw, sums }
    }

    /// Sets `out` to `LW` on `rows`, `N` columns at a time.
    fn multiply<T: Real, const N: usize>(&self, w: &Block<T>, rows: Range<usize>, out: &mut [f32]) {
        let (first, strips, out) = (rows.start, w.width / N, out.as_chunks_mut::<N>().0);
        let (x, r, p) = (&*self.x.values, &*self.r.values, &*self.p.values);
        self.laplacian.edges.sweep(
            rows,
            w.values.as_chunks::<N>().0,
            strips,
            #[inline(always)]
            move |i, s, lw| {
                out[(i - first) * strips + s] = from_fn(|l| lw[l].into() as f32);
                // The dense products then find their tiles in cache.
                let at = (i * strips + s) * N;
                (0..N).step_by(STRIP).for_each(|l| prefetch(x.as_ptr().wrapping_add(at + l)));
                [r, p].into_iter().for_each(|block| prefetch(block.as_ptr().wrapping_add(at)));
            },
        );
    }

    /// `P ← P·C_p + W·C_w`, and then `X ← X·C_x + P`, less its null part.
    fn apply(&mut self, update: &Update) {
        let (laplacian, w, width) = (self.laplacian, &self.w, self.x.width);
        let part = |block: usize| update.coefficients.subrows(block * width, width).transpose();
        let narrow = |c: MatRef<'_, f64>| Mat::from_fn(width, width, |i, j| c[(i, j)] as f32);
        let (cx, cp, cw) = (part(0).to_owned(), narrow(part(1)), narrow(part(2)));
        self.x.tasks_mut().zip(self.p.tasks_mut()).for_each(|((rows, x), (_, p))| {
            let (mut old, mut new) = (Vec::new(), Vec::new());
            for ((rows, x), p) in
                tiles(rows).zip(x.chunks_mut(TILE * width)).zip(p.chunks_mut(TILE * width))
            {
                p.clone_into(&mut old);
                transform(p, Accum::Replace, &old, &cp);
                transform(p, Accum::Add, w.rows(&rows), &cw);
                map_rows(&mut new, p, &laplacian.mass[rows.clone()], |p, _| f64::from(p));
                transform(&mut new, Accum::Add, x, &cx);
                laplacian.subtract_means(&update.means, rows, &mut new);
                x.copy_from_slice(&new);
            }
        });
    }
}

/// The highest of `values`, and positive.
fn scale(values: &[f64]) -> f64 {
    values.iter().copied().fold(FLOOR, f64::max)
}
