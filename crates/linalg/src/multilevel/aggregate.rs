//! Aggregation: groups of nodes on which every low eigenvector is nearly constant.
//!
//! Two rules keep localised eigenvectors in the coarse space, where the solver finds them. A
//! group grows only along edges that are strong for both ends, so it never cuts into a tight
//! cluster from outside. And a node that is slow for its level joins nobody.

use heatwalk_store::{Array, Error, Sparse, Store};

use super::hierarchy::Degrees;
use super::tune;

/// An edge is strong for a node at this fraction of its heaviest.
const STRONG: f32 = 0.25;

/// A node is slow if its rate `L_ii / D_ii` is under this fraction of the median.
const SLOW: f64 = 0.1;

const FREE: u32 = u32::MAX;

/// Each node's group.
pub(super) struct Aggregates {
    pub labels: Array<u32>,
    pub count: usize,
    /// The rate below which nodes are slow.
    pub slow: f64,
}

impl Aggregates {
    pub fn new(
        store: &Store,
        edges: &Sparse,
        degrees: &[Degrees],
        mass: &[f64],
    ) -> Result<Self, Error> {
        let (n, edges) = (mass.len(), edges.view());
        let rate = |i: usize| f64::from(degrees[i].total) / mass[i];
        let mut rates: Vec<_> = (0..n).step_by(n.div_ceil(4096)).map(rate).collect();
        let middle = rates.len() / 2;
        let slow = SLOW * *rates.select_nth_unstable_by(middle, f64::total_cmp).1;
        // No edge is strong for a slow node.
        let strong_at = tune("STRONG", STRONG as f64) as f32;
        let bars = store.tabulate(n, |i| {
            if rate(i) < slow { f32::INFINITY } else { strong_at * degrees[i].heaviest }
        })?;
        let bars = &*bars;
        let strong = |i: usize| {
            edges.entries(i).filter(move |&(j, w)| (w >= bars[i]) & (w >= bars[j]) & (w > 0.0))
        };

        // Roots take all their strong neighbours, if those are all free.
        let mut roots = store.tabulate(n, |_| FREE)?;
        let (taken, mut count) = (&mut *roots, 0);
        for i in 0..n {
            let alone = || bars[i] == f32::INFINITY || degrees[i].heaviest <= 0.0;
            if taken[i] == FREE
                && strong(i).all(|(j, _)| taken[j] == FREE)
                && (alone() || strong(i).next().is_some())
            {
                taken[i] = count;
                strong(i).for_each(|(j, _)| taken[j] = count);
                count += 1;
            }
        }

        // The rest join their heaviest strong neighbour in a group. A node with no strong edge
        // follows its heaviest one, which leads to ever heavier edges and so to a strong one.
        let taken = &*roots;
        let heaviest =
            |best: (usize, f32), next: (usize, f32)| if next.1 > best.1 { next } else { best };
        let labels = store.tabulate(n, |mut i| {
            while taken[i] == FREE {
                let in_group = strong(i).filter(|&(j, _)| taken[j] != FREE).reduce(heaviest);
                i = in_group
                    .or_else(|| edges.entries(i).reduce(heaviest))
                    .expect("a free node has an edge")
                    .0;
            }
            taken[i]
        })?;
        Ok(Self { labels, count: count as usize, slow })
    }
}
