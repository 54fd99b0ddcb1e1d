//! The Nyström extension: `λψ(x) = Σ_j p(x, j) ψ(j)`, with `p(x, j) ∝ W(x, j) s_j` summing to 1.

use heatwalk_kdtree::Tree;
use heatwalk_store::{Array, Sparse, Store};

use crate::Error;
use crate::kernel::Kernel;

/// `p(x, ·)` over the nodes for each of the row-major points `outside`. `of_point(j)` gives the
/// node and the factor `s_j` of a point of the tree.
pub(crate) fn entrances(
    store: &Store,
    tree: &Tree,
    kernel: &Kernel,
    outside: Array<f64>,
    of_point: impl Fn(usize) -> (u32, f64) + Sync,
) -> Result<Sparse, Error> {
    let count = outside.len() / tree.dim();
    if count == 0 {
        return Ok(Sparse::build(store, 0, 0, || (), |(), _, _| ())?);
    }
    let mut ids = store.tabulate(count, |i| i as u32)?;
    let matrix = kernel.extend(store, tree, &Tree::new(store, outside, &mut ids)?)?;
    let places = store.invert(&ids, count)?;
    Ok(Sparse::build(
        store,
        count,
        matrix.n_entries(),
        || (),
        |(), rows, out| {
            for row in rows {
                let shares = matrix.view().entries(places[row] as usize).map(|(j, weight)| {
                    let (node, factor) = of_point(j);
                    (node, f64::from(weight) * factor)
                });
                let total: f64 = shares.clone().map(|share| share.1).sum();
                shares.for_each(|(node, share)| out.push(node, (share / total) as f32));
                out.end_row();
            }
        },
    )?)
}
