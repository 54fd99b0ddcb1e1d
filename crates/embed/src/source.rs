//! [`Source`]: what a model keeps of its input, to link other points to its nodes.

use std::ops::Range;

use heatwalk_kdtree::{Index, Kernel, ranked};
use heatwalk_store::{Array, Sparse, Store};

use crate::Error;
use crate::cloud::Space;
use crate::extension::arrange;
use crate::groups::{Layout, stray_size};

pub(crate) struct Source {
    pub geometry: Geometry,
    pub layout: Layout,
    /// `s_j = w_j / q_j^α` at each node, up to a common factor.
    pub factors: Array<f64>,
    pub outside: Outside,
}

#[allow(clippy::large_enum_variant, reason = "there is one for a whole data set")]
pub(crate) enum Geometry {
    /// The strays are hidden in the index.
    Points { index: Index, space: Space, kernel: Kernel },
    /// Entries are multiplied by `scale`. Affinities have no kernel.
    Matrix { kernel: Option<Kernel>, scale: f64, point_of_column: Array<u32> },
}

/// What is known of the places past the last node.
pub(crate) enum Outside {
    /// The coordinates of the strays, and then of the weightless points.
    Points(Array<f64>),
    /// The weightless points' entries. The strays before them have none that reach a node.
    Entries(Sparse<f64>),
}

impl Source {
    /// The number of places past the last node.
    pub fn n_outside(&self) -> usize {
        match (&self.outside, &self.geometry) {
            (Outside::Points(points), Geometry::Points { index, .. }) => points.len() / index.dim(),
            (Outside::Entries(entries), _) => self.layout.strays().len() + entries.n_rows(),
            _ => 0,
        }
    }

    /// Each place's distance to its `m`-th nearest other node, in any unit, if there are points.
    pub fn spacing(&self, store: &Store) -> Result<Option<Array<f64>>, Error> {
        let (Geometry::Points { index, kernel, .. }, Outside::Points(outside)) =
            (&self.geometry, &self.outside)
        else {
            return Ok(None);
        };
        let (m, points) = (stray_size(Some(kernel)), &self.layout.points[..self.layout.nodes]);
        let of = |lists: &Sparse<f64>, rows: &[u32], rank: usize| {
            store.tabulate(rows.len(), |i| {
                ranked(lists.view().row(rows[i] as usize).1, rank, &mut Vec::new()).sqrt()
            })
        };
        let mut spacing = match kernel {
            Kernel::Local(kernel) => {
                store.tabulate(points.len(), |i| kernel.reach(points[i] as usize).sqrt())?
            }
            Kernel::Fixed(_) => of(&index.nearest(store, index, m)?, points, m)?,
        };
        for batch in batches(self.n_outside(), index.dim()) {
            let batch = store.copy(&outside[batch.start * index.dim()..batch.end * index.dim()])?;
            let (queries, places) = arrange(store, index, batch)?;
            spacing.extend_from_slice(&of(
                &index.nearest(store, &queries, m + 1)?,
                &places,
                m + 1,
            )?)?;
        }
        Ok(Some(spacing))
    }
}

/// Ranges that cover `count` points of `dim` coordinates, each small enough to be ordered and
/// searched in memory.
pub(crate) fn batches(count: usize, dim: usize) -> impl Iterator<Item = Range<usize>> {
    let step = ((1 << 24) / dim.max(16)).max(1024);
    (0..count).step_by(step).map(move |first| first..count.min(first + step))
}
