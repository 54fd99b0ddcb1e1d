//! [`NeighborGraph`]: each row's nearest rows and the local kernel, without a solve.
//!
//! One search among the distinct points. Their links are then dealt out to their rows.

use heatwalk_kdtree::LocalKernel;
use heatwalk_store::{Rows, Sparse, Store};

use crate::choices::invalid;
use crate::cloud::Cloud;
use crate::graph::matrix;
use crate::kernel::checked;
use crate::members::read_weights;
use crate::{DiffusionMap, Error, Matrix, Metric};

/// The neighbourhoods of the input's rows, in their order and with no diagonal.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NeighborGraph {
    /// The distances from each row to exactly `m` others, with stored zeros for its copies. They
    /// are Euclidean, or one minus the cosine or the correlation.
    pub distances: Matrix,
    /// The symmetric local kernel, whose widths come from the distinct points. Equal rows have
    /// weight 1. So that there are few entries, those past the first `m` are linked only to them.
    pub kernel: Matrix,
    /// The number of neighbours, `m`.
    pub neighbors: usize,
    /// The share of the true neighbours that the search found on a sample, if it was approximate.
    pub recall: Option<f64>,
}

impl DiffusionMap {
    /// The neighbours and the local kernel of `points`, with nothing left out or joined.
    pub fn neighbor_graph(&self, store: &Store, points: &dyn Rows) -> Result<NeighborGraph, Error> {
        if self.precomputed.is_some() {
            return Err(Error::NeedsPoints { what: "neighbour searches" });
        }
        if self.epsilon.is_some() {
            return Err(invalid("epsilon", "given", "left out of a neighbour graph"));
        }
        let options = self.clone().components(1);
        let (n, _) = options.check_against(points)?;
        options.plan_first(store, points)?;
        let Cloud { mut index, space, members, .. } =
            Cloud::new(store, points, read_weights(store, None, n)?, self)?;
        let (point_of_row, m) = (&*members.point_of_row, self.neighbor_count(index.n_points())?);
        let recall = if self.exact_neighbors { None } else { index.relax(store, m, self.seed)? };
        let lists = index.nearest(store, &index, m)?;
        index.rest();

        let by_row = Sparse::<f32>::build(
            store,
            n,
            n,
            || (),
            |(), rows, out| {
                for row in rows {
                    out.push(point_of_row[row], 1.0);
                    out.end_row();
                }
            },
        )?;
        let by_point = by_row.transpose(store, index.n_points())?;
        let all_rows = |point: usize| by_point.view().row(point).0;
        let length = |square: f64| match (square.sqrt() / space.scale, self.recipe.metric) {
            (r, Metric::Euclidean) => r,
            (chord, _) => 0.5 * chord * chord,
        };
        let distances = matrix(store, n, n * m, |row, out| {
            let point = point_of_row[row] as usize;
            for (other, square) in [(point, 0.0)].into_iter().chain(lists.view().entries(point)) {
                let others = all_rows(other).iter().filter(|&&j| j as usize != row);
                out.extend(others.take(m).map(|&j| (j, square)));
            }
            if out.len() > m {
                out.select_nth_unstable_by(m, |a, b| a.1.total_cmp(&b.1).then(a.0.cmp(&b.0)));
                out.truncate(m);
            }
            out.iter_mut().for_each(|entry| entry.1 = length(entry.1));
        })?;

        let (_, weights) = checked(LocalKernel::of_index(store, &index, lists, m)?, &members)?;
        let linked_rows = |point: usize| &all_rows(point)[..m.min(all_rows(point).len())];
        let kernel = matrix(store, n, n * m * 3 / 2, |row, out| {
            let point = point_of_row[row] as usize;
            let is_linked = linked_rows(point).contains(&(row as u32));
            let copies = if is_linked { all_rows(point) } else { linked_rows(point) };
            out.extend(copies.iter().filter(|&&j| j as usize != row).map(|&j| (j, 1.0)));
            for (other, weight) in weights.view().lane(point).filter(|e| is_linked && e.1 > 0.0) {
                out.extend(linked_rows(other).iter().map(|&j| (j, f64::from(weight))));
            }
        })?;
        Ok(NeighborGraph { distances, kernel, neighbors: m, recall })
    }
}
