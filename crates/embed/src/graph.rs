//! [`Graph`]: the Markov chain of a model, in the user's order and as a sprs matrix.

use sprs::CsMatI;

use crate::{Error, Model};

/// The Markov chain that a model's eigenpairs belong to.
///
/// Its states are the distinct points that were solved, in input order. Without duplicates,
/// strays and zero weights, state `i` is row `i`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Graph {
    /// The first input row of each state.
    pub rows: Vec<usize>,
    /// The transition matrix `P = D⁻¹K`, in compressed rows.
    pub transition: CsMatI<f64, u32, u64>,
}

impl Model {
    /// A copy of the Markov chain, at 12 bytes an entry.
    pub fn graph(&self) -> Result<Graph, Error> {
        let (edges, mass) = (self.chain()?.laplacian.edges(), &self.mass);
        let mut nodes: Vec<_> = (0..mass.len()).collect();
        nodes.sort_unstable_by_key(|&node| self.first_row[node]);
        let mut state_of = vec![0; nodes.len()];
        (0..).zip(&nodes).for_each(|(state, &node)| state_of[node] = state);

        let entries = self.report.n_entries;
        let (mut offsets, mut columns, mut values) =
            (vec![0], Vec::with_capacity(entries), Vec::with_capacity(entries));
        let mut row = Vec::new();
        for &i in &nodes {
            row.extend(
                edges
                    .view()
                    .lane(i)
                    .filter(|entry| entry.1 > 0.0)
                    .map(|(j, weight)| (state_of[j], f64::from(weight) / mass[i])),
            );
            let stay = 1.0 - row.iter().map(|entry| entry.1).sum::<f64>();
            // What is left of an affinity without a diagonal is only rounding.
            row.extend((stay > 1e-14).then_some((state_of[i], stay)));
            row.sort_unstable_by_key(|entry| entry.0);
            for (column, value) in row.drain(..) {
                columns.push(column);
                values.push(value);
            }
            offsets.push(columns.len() as u64);
        }
        Ok(Graph {
            rows: nodes.iter().map(|&node| self.first_row[node] as usize).collect(),
            transition: CsMatI::new((nodes.len(), nodes.len()), offsets, columns, values),
        })
    }
}
