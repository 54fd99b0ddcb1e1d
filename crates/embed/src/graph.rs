//! The Markov chain of a model and its kernel, in the user's order and as sprs matrices.
//!
//! Each is a copy, at 12 bytes an entry.

use heatwalk_store::{Rows, SparseRows, Store};
use rayon::prelude::*;
use sprs::CsMatI;

use crate::source::Geometry;
use crate::{Error, Model, Precomputed};

/// A square matrix in compressed rows, whose columns are in increasing order.
pub type Matrix = CsMatI<f64, u32, u64>;

/// A diagonal entry of `P` below this is only rounding, left by an affinity that has none.
const NO_STAY: f64 = 1e-14;

/// The Markov chain that a model's eigenpairs belong to.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Graph {
    /// The first input row of each state, as [`Model::states`] gives.
    pub rows: Vec<usize>,
    /// The transition matrix `P = D⁻¹K`.
    pub transition: Matrix,
}

impl Model {
    /// The first input row of each state of the Markov chain.
    ///
    /// The states are the distinct points that were solved, in input order. Without duplicates,
    /// strays and zero weights, state `i` is row `i`.
    pub fn states(&self) -> Vec<usize> {
        let mut rows: Vec<_> = self.first_row.iter().map(|&row| row as usize).collect();
        rows.par_sort_unstable();
        rows
    }

    /// The Markov chain.
    pub fn graph(&self) -> Result<Graph, Error> {
        let mass = &*self.mass;
        Ok(Graph { rows: self.states(), transition: self.by_state(|i, _, k| k / mass[i])? })
    }

    /// The kernel `W` between the [states](Self::states), with the edges that tie islands. It is
    /// recovered from `K_ij = s_i W_ij s_j`, to about seven digits.
    pub fn kernel(&self) -> Result<Matrix, Error> {
        let source = self.source()?;
        let s = &*source.factors;
        match (&source.geometry, self.settings.precomputed) {
            (Geometry::Matrix { scale, .. }, Some(Precomputed::Affinity)) => {
                self.by_state(|i, j, k| k / (s[i] * s[j]) / scale)
            }
            _ => self.by_state(|i, j, k| if i == j { 1.0 } else { k / (s[i] * s[j]) }),
        }
    }

    /// The matrix of `value(i, j, K_ij)`, where `i` and `j` are nodes.
    fn by_state(&self, value: impl Fn(usize, usize, f64) -> f64 + Sync) -> Result<Matrix, Error> {
        let (edges, mass) = (self.chain()?.laplacian.edges().view(), &*self.mass);
        let mut nodes = self.store.tabulate(mass.len(), |node| node as u32)?;
        nodes.par_sort_unstable_by_key(|&node| self.first_row[node as usize]);
        let state_of = self.store.invert(&nodes, nodes.len())?;
        matrix(&self.store, nodes.len(), self.report.n_entries, |state, out| {
            let (i, mut leaving) = (nodes[state] as usize, 0.0);
            for (j, weight) in edges.lane(i).filter(|entry| entry.1 > 0.0) {
                leaving += f64::from(weight);
                out.push((state_of[j], value(i, j, weight.into())));
            }
            let stay = mass[i] - leaving;
            out.extend((stay > NO_STAY * mass[i]).then(|| (state as u32, value(i, i, stay))));
        })
    }
}

/// The `n × n` matrix whose row `i` has the entries that `row(i, …)` appends, in any order.
pub(crate) fn matrix(
    store: &Store,
    n: usize,
    expected: usize,
    row: impl Fn(usize, &mut Vec<(u32, f64)>) + Sync,
) -> Result<Matrix, Error> {
    let built = SparseRows::from_rows(store, (n, n), expected, row)?;
    let view = built.sparse().expect("sparse rows are sparse");
    let entries = view.n_entries();
    let (mut offsets, mut columns, mut values) =
        (vec![0], Vec::with_capacity(entries), Vec::with_capacity(entries));
    for row in (0..n).map(|i| view.row(i)) {
        columns.extend_from_slice(row.0);
        values.extend_from_slice(row.1);
        offsets.push(columns.len() as u64);
    }
    Ok(CsMatI::new((n, n), offsets, columns, values))
}
