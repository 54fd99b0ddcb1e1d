//! The Nyström extension: `λψ(x) = Σ_j p(x, j) ψ(j)`, with `p(x, j) ∝ W(x, j) s_j` summing to 1.

use heatwalk_kdtree::Tree;
use heatwalk_store::{Array, Store};
use rayon::prelude::*;

use crate::Error;
use crate::kernel::Kernel;

/// `λψ`, by rows, at the row-major points `outside`, of which there is at least one.
/// `of_point(j)` gives `s_j` and the `k` values `ψ(j)` for a point of the tree.
pub(crate) fn extend<'a>(
    store: &Store,
    tree: &Tree,
    kernel: &Kernel,
    outside: Array<f64>,
    k: usize,
    of_point: impl Fn(usize) -> (f64, &'a [f64]) + Sync,
) -> Result<Array<f64>, Error> {
    let count = outside.len() / tree.dim();
    let mut ids = store.tabulate(count, |i| i as u32)?;
    let matrix = kernel.extend(store, tree, &Tree::new(store, outside, &mut ids)?)?;
    let mut averages = store.zeros(count * k)?;
    averages.par_chunks_mut(k).enumerate().for_each(|(query, average)| {
        let mut total = 0.0;
        for (j, weight) in matrix.view().entries(query) {
            let (factor, psi) = of_point(j);
            let share = f64::from(weight) * factor;
            average.iter_mut().zip(psi).for_each(|(sum, psi)| *sum += share * psi);
            total += share;
        }
        average.iter_mut().for_each(|sum| *sum /= total);
    });
    Ok(store.gather(&averages, k, &store.invert(&ids, count)?)?)
}
