//! Aggregation: groups of nodes on which every low eigenvector is nearly constant.
//!
//! Two rules keep localised eigenvectors in the coarse space, where the solver finds them. A
//! group grows only along edges that are strong for both ends, so it never cuts into a tight
//! cluster from outside. And a node that is slow for its level joins nobody.

use std::hint::select_unpredictable;

use heatwalk_store::{Array, Error, Packed, Store};
use rayon::prelude::*;

use super::strength::Degrees;

/// An edge is strong for a node at this fraction of its heaviest.
const STRONG: f32 = 0.35;

/// A node is slow if its rate `L_ii / D_ii` is under this fraction of the median.
const SLOW: f64 = 0.1;

/// The nodes in which one task finds groups. Those that reach out of it are left for afterwards.
const TILE: usize = 1 << 15;

const FREE: u32 = u32::MAX;

/// Each node's group.
pub(super) struct Aggregates {
    pub labels: Array<u32>,
    pub count: usize,
    /// The rate below which nodes are slow.
    pub slow: f64,
    /// The lowest rate of a node that is not slow.
    pub least_rate: f64,
}

impl Aggregates {
    /// Groups reach one strong edge from their roots, or two if they are `wide`.
    pub fn new(
        store: &Store,
        edges: &Packed,
        degrees: &[Degrees],
        mass: &[f64],
        wide: bool,
    ) -> Result<Self, Error> {
        let (n, edges) = (mass.len(), edges.view());
        let rate = |i: usize| f64::from(degrees[i].total) / mass[i];
        let mut rates: Vec<_> = (0..n).step_by(n.div_ceil(4096)).map(rate).collect();
        let middle = rates.len() / 2;
        let slow = SLOW * *rates.select_nth_unstable_by(middle, f64::total_cmp).1;
        // No edge is strong for a slow node.
        let bars = store.tabulate(n, |i| {
            if rate(i) < slow {
                f32::INFINITY
            } else {
                (STRONG * degrees[i].heaviest).max(f32::from_bits(1))
            }
        })?;
        let bars = &*bars;
        // Tests are combined without branches, which would be mispredicted on most entries.
        let is_strong = |i: usize, j: usize, w: f32| (w >= bars[i]) & (w >= bars[j]);

        // A root takes all its strong neighbours, if those are all free. `taken` starts at node
        // `first`, and a node that would need more of it is refused.
        let claim = |i: usize, first: usize, taken: &mut [u32]| {
            let mut is_inside = true;
            let is_blocked = |(j, w): (usize, f32)| {
                let owner = taken.get(j.wrapping_sub(first));
                is_inside &= !is_strong(i, j, w) | owner.is_some();
                is_strong(i, j, w) & (*owner.unwrap_or(&FREE) != FREE)
            };
            if taken[i - first] != FREE || edges.lane(i).any(is_blocked) {
                return true;
            }
            if is_inside {
                let mut is_root = bars[i] == f32::INFINITY || degrees[i].heaviest <= 0.0;
                for (near, _) in edges.lane(i).filter(|&(j, w)| is_strong(i, j, w)) {
                    is_root = true;
                    let farther = edges.lane(near).filter(|&(j, w)| is_strong(near, j, w));
                    for j in farther.take(if wide { n } else { 0 }).map(|e| e.0).chain([near]) {
                        taken[j - first] = select_unpredictable(
                            taken[j - first] == FREE,
                            i as u32,
                            taken[j - first],
                        );
                    }
                }
                taken[i - first] = if is_root { i as u32 } else { FREE };
            }
            is_inside
        };
        let (mut roots, tile) = (store.tabulate(n, |_| FREE)?, if wide { n } else { TILE });
        let of_tile = |(t, taken): (usize, &mut [u32])| {
            let nodes = t * tile..t * tile + taken.len();
            nodes.filter(|&i| !claim(i, t * tile, taken)).map(|i| i as u32).collect::<Vec<_>>()
        };
        let refused: Vec<_> = roots.par_chunks_mut(tile).enumerate().map(of_tile).collect();
        refused.iter().flatten().for_each(|&i| _ = claim(i as usize, 0, &mut roots));
        let mut numbers = store.zeros(n)?;
        let number = |count: u32, ((i, &root), number): ((u32, &u32), &mut u32)| {
            *number = count;
            count + u32::from(root == i)
        };
        let count = (0..).zip(&*roots).zip(&mut *numbers).fold(0, number);

        // The rest join their heaviest strong neighbour in a group. A node with no strong edge
        // follows its heaviest one, which leads to ever heavier edges and so to a strong one.
        let taken = &*roots;
        let labels = store.tabulate(n, |mut i| {
            while taken[i] == FREE {
                let rank = |(j, w): (usize, f32)| {
                    let preferred = is_strong(i, j, w) & (taken[j] != FREE);
                    u64::from(preferred) << 63 | u64::from(w.max(0.0).to_bits()) << 32 | j as u64
                };
                i = edges.lane(i).map(rank).fold(0, u64::max) as u32 as usize;
            }
            numbers[taken[i] as usize]
        })?;
        let least_rate = (0..n)
            .into_par_iter()
            .map(rate)
            .filter(|&rate| rate >= slow)
            .reduce(|| f64::INFINITY, f64::min);
        Ok(Self { labels, count: count as usize, slow, least_rate })
    }
}
