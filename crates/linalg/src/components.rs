//! Connected components by a lock-free union–find, in one parallel pass over the edges.
//!
//! A root always links to a smaller one, so each component ends at its first node whatever the
//! threads do.

use std::array::from_fn;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use heatwalk_store::{Array, Error, PACK, Packed, Store};
use rayon::prelude::*;

/// A partition of nodes, numbered in the order of each part's first node.
#[derive(Debug)]
pub struct Components {
    /// Each node's part.
    pub labels: Array<u32>,
    /// The number of parts.
    pub count: usize,
}

impl Components {
    /// The components of the symmetric `edges`, using those of `least` weight or more.
    pub fn of(store: &Store, edges: &Packed, least: f32) -> Result<Self, Error> {
        let mut labels = store.tabulate(edges.n_rows(), |i| i as u32)?;
        let (parents, view) = (heatwalk_store::shared(&mut labels), edges.view());
        let n = edges.n_rows();
        (0..n.div_ceil(PACK)).into_par_iter().with_min_len(1024).for_each(|pack| {
            let mut own: [_; PACK] =
                from_fn(|r| root(parents, (pack * PACK + r).min(n - 1) as u32));
            for (j, weights) in view.entries(pack) {
                let other = parents[j].load(Relaxed);
                let joins = |r: usize, own: u32| {
                    (weights[r] >= least) & (other != own) & (j < pack * PACK + r)
                };
                // Nearly every column fails this test, so it is one well-predicted branch.
                if (0..PACK).fold(false, |any, r| any | joins(r, own[r])) {
                    for (r, own) in own.iter_mut().enumerate().filter(|(r, own)| joins(*r, **own)) {
                        *own = unite(parents, (pack * PACK + r) as u32, j as u32);
                    }
                }
            }
        });
        Ok(Self::from_parents(labels))
    }

    /// The partition of `n` nodes that joins none.
    pub fn apart(store: &Store, n: usize) -> Result<Self, Error> {
        Ok(Self { labels: store.tabulate(n, |i| i as u32)?, count: n })
    }

    /// The parts that result when `pairs` of these parts are joined.
    pub fn joined(
        &self,
        store: &Store,
        pairs: impl ParallelIterator<Item = (u32, u32)>,
    ) -> Result<Self, Error> {
        let mut parents = store.tabulate(self.count, |part| part as u32)?;
        let shared = heatwalk_store::shared(&mut parents);
        pairs.for_each(|(a, b)| _ = unite(shared, a, b));
        let parts = Self::from_parents(parents);
        let labels =
            store.tabulate(self.labels.len(), |i| parts.labels[self.labels[i] as usize])?;
        Ok(Self { labels, count: parts.count })
    }

    /// The sum of `value(node)` over each part.
    pub fn sums(
        &self,
        store: &Store,
        value: impl Fn(usize) -> f64 + Sync,
    ) -> Result<Array<f64>, Error> {
        let run = (8 * self.count).max(1 << 14);
        let mut of_run = store.zeros::<f64>(self.labels.len().div_ceil(run) * self.count)?;
        let runs = of_run.par_chunks_mut(self.count).zip(self.labels.par_chunks(run)).enumerate();
        runs.for_each(|(r, (sums, labels))| {
            (r * run..).zip(labels).for_each(|(i, &part)| sums[part as usize] += value(i));
        });
        store.tabulate(self.count, |part| of_run[part..].iter().step_by(self.count).sum())
    }

    fn from_parents(mut labels: Array<u32>) -> Self {
        let (parents, mut count) = (&mut *labels, 0);
        for i in 0..parents.len() {
            let parent = parents[i] as usize;
            parents[i] = if parent == i { count as u32 } else { parents[parent] };
            count += usize::from(parent == i);
        }
        Self { labels, count }
    }
}

fn root(parents: &[AtomicU32], node: u32) -> u32 {
    let mut at = node;
    loop {
        let parent = parents[at as usize].load(Relaxed);
        let above = parents[parent as usize].load(Relaxed);
        if above == parent {
            if at != node {
                parents[node as usize].store(parent, Relaxed);
            }
            return parent;
        }
        parents[at as usize].store(above, Relaxed);
        at = parent;
    }
}

/// Joins two nodes' sets, and returns the root of the union.
fn unite(parents: &[AtomicU32], mut a: u32, mut b: u32) -> u32 {
    loop {
        (a, b) = (root(parents, a), root(parents, b));
        let (low, high) = (a.min(b), a.max(b));
        if a == b || parents[high as usize].compare_exchange(high, low, Relaxed, Relaxed).is_ok() {
            return low;
        }
    }
}
