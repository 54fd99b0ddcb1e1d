//! Restarted block Lanczos on a Chebyshev polynomial `p` of `A = D⁻¹L`.
//!
//! An iteration builds an orthonormal basis of `X, p(A)X, p(A)²X, …` and of the last step, and
//! restarts from the lowest Ritz vectors of `A` in it. Without the step it would zigzag where
//! eigenvalues lie close. `p` is small on the unwanted end of the spectrum, so sparse products
//! replace most of the orthogonalisation. They number about `1/√μ` in all. The block is wider than
//! the request, so repeated eigenvalues are all found.

use faer::Mat;
use heatwalk_store::Store;
use rayon::prelude::*;

use crate::block::{Block, Gram, map_rows, tiles, total};
use crate::convergence::Monitor;
use crate::dense::eigen;
use crate::solve::Approximation;
use crate::{Error, Laplacian, Request};

/// Blocks in the basis. Between iterations the first holds `X`, and the last the step to it.
pub(crate) const DEPTH: usize = 5;

/// `p` is about `cosh` of this at 0, and at most 1 on the interval that it damps.
const GROWTH: f64 = 3.2;

/// Bounds the cost of an iteration, so that a hopeless solve is noticed.
const MOST_DEGREE: usize = 399;

/// Improves random vectors until they answer `request`. Gives up if the gaps turn out to need a
/// filter beyond `most_degree`.
pub(crate) fn lanczos(
    store: &Store,
    laplacian: &Laplacian,
    request: &Request,
    most_degree: usize,
) -> Result<Approximation, Error> {
    let width = request.block_width();
    let block = || Block::zeros(store, laplacian.mass.len(), width);
    let mut basis = (0..DEPTH).map(|_| block()).collect::<Result<Vec<_>, _>>()?;
    let mut spare = block()?;
    let bound = laplacian.bound();
    let mut filter = Filter { low: 0.5 * bound, high: bound };
    let mut monitor = Monitor::new(request, ("lanczos", most_degree));
    if let Some(mut saved) = monitor.resume(store)? {
        let interval = saved.get(store)?;
        (filter.low, filter.high) = (interval[0], interval[1]);
        for kept in [0, DEPTH - 1] {
            basis[kept].values = saved.get(&store.hot())?;
        }
    } else {
        basis[0].add_noise(1.0, request.seed);
        orthonormalise(laplacian, &mut basis[0], &[], request.seed)?;
    }
    loop {
        for step in 1..DEPTH {
            let (earlier, next) = basis.split_at_mut(step);
            if step < DEPTH - 1 || monitor.iterations == 0 {
                filter.apply(laplacian, &earlier[step - 1], &mut next[0], &mut spare);
            }
            let seed = request.seed.wrapping_add((monitor.iterations * DEPTH + step) as u64);
            orthonormalise(laplacian, &mut next[0], earlier, seed)?;
        }
        let (mut values, vectors) = eigen(project(laplacian, &basis, &mut spare).as_ref())?;
        if monitor.iterations == 0 {
            // The first basis is a plain Krylov space, whose top Ritz value is near the top of
            // the spectrum. Should it fall short, an odd degree sends what it missed below −1.
            filter.high = bound.min(1.12 * values[values.len() - 1]).max(1e-3 * bound);
        }
        // Ritz values lie above the eigenvalues of their rank, so no wanted one is damped.
        filter.low = values[width + width / 2].clamp(1e-12 * filter.high, 0.95 * filter.high);

        let part = |b: usize| vectors.submatrix(b * width, 0, width, width);
        let [first, middle @ .., last] = &mut basis[..] else { unreachable!() };
        let others: Vec<_> = middle.iter().zip(1..).map(|(block, b)| (block, part(b))).collect();
        last.combine(part(DEPTH - 1), &others);
        first.combine(part(0), &[(last, Mat::identity(width, width).as_ref())]);
        values.truncate(width);
        let residuals = laplacian.residuals(&basis[0], &values);
        if monitor.done(&values, &residuals)? {
            let vectors = basis.swap_remove(0);
            return Ok(Approximation {
                values,
                vectors,
                residuals,
                iterations: monitor.iterations,
            });
        }
        if filter.degree() > most_degree {
            return Err(Error::Breakdown);
        }
        monitor.save(|out| {
            out.put(&[filter.low, filter.high])?;
            [0, DEPTH - 1].into_iter().try_for_each(|kept| out.put(&basis[kept].values))
        })?;
    }
}

/// The Chebyshev polynomial that stays within ±1 on `[low, high]` and rises below it.
struct Filter {
    low: f64,
    high: f64,
}

impl Filter {
    fn degree(&self) -> usize {
        let at_zero = (self.high + self.low) / (self.high - self.low);
        ((GROWTH / at_zero.acosh()) as usize).min(MOST_DEGREE)
    }

    fn apply(&self, laplacian: &Laplacian, x: &Block, out: &mut Block, spare: &mut Block) {
        // T₀ = 1, T₁ = y and Tₖ₊₁ = 2y·Tₖ − Tₖ₋₁, where y = a·A + b maps the interval to [1, −1].
        let a = -2.0 / (self.high - self.low);
        let b = 1.0 - a * self.low;
        let degree = self.degree();
        laplacian.step(x, out, [a, b, 0.0]);
        if degree >= 2 {
            spare.tasks_mut().for_each(|(rows, part)| part.copy_from_slice(x.rows(&rows)));
        }
        for _ in 0..degree / 2 {
            laplacian.step(out, spare, [2.0 * a, 2.0 * b, -1.0]);
            laplacian.step(spare, out, [2.0 * a, 2.0 * b, -1.0]);
        }
    }
}

/// `BᵀDx` for each of `blocks`, followed by the sums of `Dx` over each component.
fn inner_products(laplacian: &Laplacian, blocks: &[&Block], x: &Block) -> Vec<Mat<f64>> {
    total(x.tasks().map(|rows| {
        let mut grams: Vec<_> = blocks.iter().map(|_| Gram::new(x.width)).collect();
        let (mut weighted, mut sums) =
            (Vec::new(), Mat::zeros(x.width, laplacian.components.count));
        for rows in tiles(rows) {
            map_rows(&mut weighted, x.rows(&rows), &laplacian.mass[rows.clone()], |x, mass| {
                x * mass
            });
            grams
                .iter_mut()
                .zip(blocks)
                .for_each(|(gram, block)| gram.add(block.rows(&rows), &weighted));
            laplacian.sum_by_component(&mut sums, rows, &weighted);
        }
        grams.into_iter().map(Gram::finish).chain([sums]).collect::<Vec<_>>()
    }))
}

/// The lower half of `VᵀLV`.
fn project(laplacian: &Laplacian, basis: &[Block], spare: &mut Block) -> Mat<f64> {
    let width = spare.width;
    let mut matrix = Mat::zeros(basis.len() * width, basis.len() * width);
    for (column, block) in basis.iter().enumerate() {
        laplacian.step(block, spare, [1.0, 0.0, 0.0]);
        let products =
            inner_products(laplacian, &basis[column..].iter().collect::<Vec<_>>(), spare);
        for (row, product) in (column..basis.len()).zip(products) {
            matrix.submatrix_mut(row * width, column * width, width, width).copy_from(product);
        }
    }
    matrix
}

/// Makes `x` orthonormal, and orthogonal to the `earlier` blocks and to the null space.
fn orthonormalise(
    laplacian: &Laplacian,
    x: &mut Block,
    earlier: &[Block],
    seed: u64,
) -> Result<(), Error> {
    let width = x.width;
    for pass in 0..8 {
        let blocks: Vec<_> = earlier.iter().chain([&*x]).collect();
        let mut products = inner_products(laplacian, &blocks, x);
        let [own, sums] = &products.split_off(earlier.len())[..] else { unreachable!() };
        let means = laplacian.means(sums);
        // What the projection will leave, by Pythagoras, with the columns scaled to unit length.
        let left = products
            .iter()
            .fold(own - &means * sums.transpose(), |left, c| left - c.transpose() * c);
        let scale: Vec<_> = (0..width).map(|j| own[(j, j)].max(1e-200).sqrt().recip()).collect();
        let (lengths, axes) =
            eigen(Mat::from_fn(width, width, |i, j| left[(i, j)] * scale[i] * scale[j]).as_ref())?;
        // A direction lost in rounding is stretched only so far, and measured again next pass.
        let stretch = Mat::from_fn(width, width, |i, j| {
            scale[i] * axes[(i, j)] / lengths[j].max(1e-15).sqrt()
        });

        let removals: Vec<_> = products.iter().map(|c| -(c * &stretch)).collect();
        x.tasks_mut().for_each(|(rows, part)| laplacian.subtract_means(&means, rows, part));
        x.combine(
            stretch.as_ref(),
            &earlier.iter().zip(removals.iter().map(Mat::as_ref)).collect::<Vec<_>>(),
        );
        if lengths[0] > 0.25 {
            return Ok(());
        }
        if pass == 3 {
            // The Krylov space has run out: any new direction will do.
            x.add_noise(laplacian.total_mass().sqrt().recip() * 1e-3, seed);
        }
    }
    Err(Error::Breakdown)
}
