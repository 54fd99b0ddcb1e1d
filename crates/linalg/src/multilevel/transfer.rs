//! The prolongator `P` from a coarse level to a fine one, and the coarse operator `PᵀLP`.
//!
//! Rows of `P` sum to 1, so `PᵀLP` is a Laplacian again, with the same components.

use std::array::from_fn;
use std::ops::Range;

use heatwalk_store::{Error, RowWriter, Sparse, Store};
use rayon::prelude::*;

use super::aggregate::Aggregates;
use super::hierarchy::Degrees;
use super::tune;
use crate::block::Block;
use crate::product::{Real, STRIP, simd};
use crate::{Components, Laplacian};

/// The share of a row of `P` that one Jacobi step moves to the neighbours' groups.
const SMOOTHING: f32 = 0.8;

/// Entries under this fraction of a row's largest are dropped.
const TRIM: f32 = 0.1;

/// The most entries in a row of `P`.
const MOST_ENTRIES: usize = 4;

pub(super) struct Transfer {
    prolongator: Sparse,
    restrictor: Sparse,
}

impl Transfer {
    /// Each node takes its own group's value, blended with its neighbours' if `smooth`.
    pub fn new(
        store: &Store,
        edges: &Sparse,
        degrees: &[Degrees],
        mass: &[f64],
        groups: &Aggregates,
        smooth: bool,
    ) -> Result<Self, Error> {
        let (labels, edges) = (&*groups.labels, edges.view());
        let (smoothing, trim, most) = (
            tune("OMEGA", SMOOTHING as f64) as f32,
            tune("TRIM", TRIM as f64) as f32,
            tune("MOST", MOST_ENTRIES as f64) as usize,
        );
        let scratch = || (Accumulator::default(), Vec::new());
        let prolongator =
            Sparse::build(store, mass.len(), 3 * mass.len(), scratch, |(sums, row), rows, out| {
                for i in rows {
                    let mut total = 0.0;
                    if smooth && f64::from(degrees[i].total) / mass[i] >= groups.slow {
                        sums.reserve(edges.row(i).0.len() + 1);
                        for (j, weight) in edges.entries(i) {
                            sums.add(labels[j], weight.max(0.0).into());
                            total += weight.max(0.0);
                        }
                    }
                    sums.reserve(1);
                    sums.add(
                        labels[i],
                        if total > 0.0 {
                            f64::from(total) * f64::from(1.0 / smoothing - 1.0)
                        } else {
                            1.0
                        },
                    );
                    row.clear();
                    sums.drain(|group, sum| row.push((group, sum)));
                    row.sort_by(|a: &(u32, f64), b| b.1.total_cmp(&a.1));
                    let kept = row
                        .iter()
                        .take(most)
                        .take_while(|entry| entry.1 >= f64::from(trim) * row[0].1)
                        .count();
                    // Its own group stays, so that no group is left without a node.
                    let own = row[kept..].iter().find(|entry| entry.0 == labels[i]);
                    let total: f64 = row[..kept].iter().chain(own).map(|entry| entry.1).sum();
                    row[..kept]
                        .iter()
                        .chain(own)
                        .for_each(|&(group, sum)| out.push(group, (sum / total) as f32));
                    out.end_row();
                }
            })?;
        Ok(Self { restrictor: prolongator.transpose(store, groups.count)?, prolongator })
    }

    /// Estimates the entries of `PᵀLP` from a sample of its rows.
    pub fn coarse_entries(&self, fine: &Sparse) -> usize {
        let n = self.restrictor.n_rows();
        let sample: Vec<_> = (0..n).step_by(n.div_ceil(64).max(16)).collect();
        let entries = sample.par_iter().map_init(Default::default, |scratch, &group| {
            let mut entries = 0;
            self.coarse_row(fine, group, scratch, |_, _| entries += 1);
            entries
        });
        entries.sum::<usize>() * n / sample.len()
    }

    /// The coarse level: `PᵀLP`, with the masses `PᵀD1`.
    pub fn coarsen(
        &self,
        store: &Store,
        fine: &Laplacian,
        expected: usize,
    ) -> Result<Laplacian, Error> {
        let (n, members) = (self.restrictor.n_rows(), self.restrictor.view());
        let edges = Sparse::build(
            store,
            n,
            expected,
            Default::default,
            |scratch, rows, out: &mut RowWriter| {
                for group in rows {
                    self.coarse_row(&fine.edges, group, scratch, |other, weight| {
                        out.push(other, weight)
                    });
                    out.end_row();
                }
            },
        )?;
        let mass = store
            .tabulate(n, |g| members.entries(g).map(|(i, p)| f64::from(p) * fine.mass[i]).sum())?;
        let labels = store.tabulate(n, |g| fine.labels()[members.row(g).0[0] as usize])?;
        Laplacian::new(store, edges, mass, Components { labels, count: fine.components.count })
    }

    /// Emits the off-diagonal of one row of `−PᵀLP`, as `(−Lp)ᵀP` for that column `p` of `P`.
    fn coarse_row(
        &self,
        fine: &Sparse,
        group: usize,
        [nodes, groups]: &mut [Accumulator; 2],
        mut emit: impl FnMut(u32, f32),
    ) {
        let (fine, prolongator) = (fine.view(), self.prolongator.view());
        for (i, share) in self.restrictor.view().entries(group) {
            nodes.reserve(fine.row(i).0.len() + 1);
            let mut total = 0.0;
            for (j, weight) in fine.entries(i) {
                let flow = f64::from(share) * f64::from(weight);
                nodes.add(j as u32, flow);
                total += flow;
            }
            nodes.add(i as u32, -total);
        }
        nodes.drain(|j, flow| {
            groups.reserve(MOST_ENTRIES + 5);
            prolongator
                .entries(j as usize)
                .for_each(|(g, share)| groups.add(g as u32, flow * f64::from(share)));
        });
        groups.drain(|other, weight| {
            if other as usize != group {
                emit(other, weight as f32);
            }
        });
    }

    /// Adds `P·coarse` to `fine`.
    pub fn prolong<T: Real>(&self, coarse: &Block<T>, fine: &mut Block<T>) {
        fine.tasks_mut()
            .for_each(|(rows, part)| gather(&self.prolongator, rows, coarse, part, true));
    }

    /// Sets `coarse` to `Pᵀ·fine`.
    pub fn restrict(&self, fine: &Block<f32>, coarse: &mut Block<f32>) {
        coarse
            .tasks_mut()
            .for_each(|(rows, part)| gather(&self.restrictor, rows, fine, part, false));
    }
}

/// Sets, or adds to `out`, the `rows` of `matrix·x`.
fn gather<T: Real>(matrix: &Sparse, rows: Range<usize>, x: &Block<T>, out: &mut [T], add: bool) {
    let (matrix, strips, x) = (matrix.view(), x.width / STRIP, x.strips());
    simd(
        #[inline(always)]
        || {
            for (i, row) in rows.zip(out.as_chunks_mut::<STRIP>().0.chunks_exact_mut(strips)) {
                for (s, out) in row.iter_mut().enumerate() {
                    let mut sum = if add { *out } else { [T::from(0.0); STRIP] };
                    for (j, share) in matrix.entries(i) {
                        let x = x[j * strips + s];
                        sum = from_fn(|l| T::from(share).fma(x[l], sum[l]));
                    }
                    *out = sum;
                }
            }
        },
    );
}

/// Sums by key, in a hash table that is as small as one row needs.
#[derive(Default)]
struct Accumulator {
    /// A free slot holds [`Self::FREE`] and zero.
    slots: Vec<(u32, f64)>,
    /// The slots in use, in order of first use, and one spare place.
    used: Vec<u32>,
    len: usize,
}

impl Accumulator {
    const FREE: u32 = u32::MAX;

    /// Makes room for `extra` new keys, at a load that keeps collisions rare.
    #[inline(always)]
    fn reserve(&mut self, extra: usize) {
        if 8 * (self.len + extra) > self.slots.len() {
            self.enlarge(self.len + extra);
        }
    }

    #[cold]
    fn enlarge(&mut self, keys: usize) {
        let size = (8 * keys).next_power_of_two().max(1024);
        let mut larger =
            Self { slots: vec![(Self::FREE, 0.0); size], used: vec![0; size / 8 + 1], len: 0 };
        self.drain(|key, sum| larger.add(key, sum));
        *self = larger;
    }

    #[inline(always)]
    fn add(&mut self, key: u32, value: f64) {
        // Fibonacci hashing spreads runs of consecutive keys, which these mostly are, evenly.
        let mut at =
            (u64::from(key.wrapping_mul(0x9E37_79B9)) * self.slots.len() as u64 >> 32) as usize;
        // Zero when the slot is free or has this key: one branch, and that well predicted.
        while (self.slots[at].0 ^ key).min(!self.slots[at].0) != 0 {
            at = (at + 1) & (self.slots.len() - 1);
        }
        let slot = &mut self.slots[at];
        self.used[self.len] = at as u32;
        self.len += usize::from(slot.0 == Self::FREE);
        *slot = (key, slot.1 + value);
    }

    /// Hands out every sum, in the order of the keys' first use, and forgets them.
    #[inline(always)]
    fn drain(&mut self, mut take: impl FnMut(u32, f64)) {
        for &at in &self.used[..self.len] {
            let (key, sum) = std::mem::replace(&mut self.slots[at as usize], (Self::FREE, 0.0));
            take(key, sum);
        }
        self.len = 0;
    }
}
