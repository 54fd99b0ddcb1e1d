//! The prolongator `P` from a coarse level to a fine one, and the coarse operator `PᵀLP`.
//!
//! Rows of `P` sum to 1, so `PᵀLP` is a Laplacian again, with the same components.

use std::array::from_fn;
use std::ops::Range;

use heatwalk_store::{Accumulator, Error, PACK, Pack, Packed, RowWriter, Sparse, Store, simd};
use rayon::prelude::*;

use super::aggregate::Aggregates;
use super::hierarchy::Degrees;
use crate::block::Block;
use crate::product::{Real, STRIP};
use crate::{Components, Laplacian};

/// The share of a row of `P` that one Jacobi step moves to the neighbours' groups.
const SMOOTHING: f32 = 0.85;

/// Entries under this fraction of a row's largest are dropped.
const TRIM: f32 = 0.1;

pub(super) struct Transfer {
    prolongator: Sparse,
    restrictor: Sparse,
}

impl Transfer {
    /// Each node takes its own group's value, blended with its neighbours' if `smooth`.
    pub fn new(
        store: &Store,
        edges: &Packed,
        degrees: &[Degrees],
        mass: &[f64],
        groups: &Aggregates,
        smooth: bool,
    ) -> Result<Self, Error> {
        let (labels, edges) = (&*groups.labels, edges.view());
        let scratch = || (Accumulator::default(), Vec::new());
        let prolongator =
            Sparse::build(store, mass.len(), 4 * mass.len(), scratch, |(sums, row), rows, out| {
                for first in rows.clone().step_by(PACK) {
                    let (columns, weights) =
                        if smooth { edges.row(first / PACK) } else { (&[][..], &[][..]) };
                    sums.add(columns, weights, |j, weights| {
                        (labels[j as usize], move |sums: &mut Pack| {
                            *sums = from_fn(|r| {
                                sums[r] + if weights[r] > 0.0 { weights[r] } else { 0.0 }
                            })
                        })
                    });
                    let (reached, sums) = sums.take();
                    for i in first..rows.end.min(first + PACK) {
                        let (mut total, mut own, mut largest) = (0.0, 0.0, 0.0);
                        for (&group, sums) in reached.iter().zip(sums) {
                            let sum = sums[i % PACK];
                            total += sum;
                            own += sum * f32::from(group == labels[i]);
                            largest = if sum > largest { sum } else { largest };
                        }
                        if total == 0.0 || f64::from(degrees[i].total) / mass[i] < groups.slow {
                            out.push(labels[i], 1.0);
                            out.end_row();
                            continue;
                        }
                        own += total * (1.0 / SMOOTHING - 1.0);
                        let bar = TRIM * own.max(largest);
                        row.clear();
                        row.extend(sums.iter().map(|sums| sums[i % PACK]));
                        let keep = |group, sum| (sum >= bar) & (group != labels[i]);
                        let kept = reached
                            .iter()
                            .zip(&*row)
                            .map(|(&group, &sum)| sum * f32::from(keep(group, sum)))
                            .sum::<f32>()
                            + own;
                        out.push(labels[i], own / kept);
                        out.add_some(reached, row, keep).iter_mut().for_each(|sum| *sum /= kept);
                        out.end_row();
                    }
                }
            })?;
        Ok(Self { restrictor: prolongator.transpose(store, groups.count)?, prolongator })
    }

    /// The entries in a row of `P`, on average. Forming `PᵀLP` costs about its square for each edge.
    pub fn spread(&self) -> f64 {
        self.prolongator.n_entries() as f64 / self.prolongator.n_rows() as f64
    }

    /// Estimates the entries of `PᵀLP` from a sample of its rows.
    pub fn coarse_entries(&self, fine: &Packed) -> usize {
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
        let edges = Packed::build(
            store,
            n,
            expected * 3 / 4,
            Default::default,
            |scratch, rows, out: &mut RowWriter| {
                for group in rows {
                    self.coarse_row(fine.edges(), group, scratch, |other, weight| {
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
        fine: &Packed,
        group: usize,
        [nodes, groups]: &mut [Accumulator<f64>; 2],
        mut emit: impl FnMut(u32, f32),
    ) {
        simd(
            #[inline(always)]
            || {
                let (fine, prolongator) = (fine.view(), self.prolongator.view());
                let (mut members, mut shares) = self.restrictor.view().row(group);
                while let Some(&first) = members.first() {
                    // Members come in order, so those of one pack share a pass over its columns.
                    let pack = first as usize / PACK;
                    let count = members.iter().take_while(|&&i| i as usize / PACK == pack).count();
                    let mut p = [0.0; PACK];
                    members
                        .iter()
                        .zip(&shares[..count])
                        .for_each(|(&i, &share)| p[i as usize % PACK] = share.into());
                    let ((columns, weights), mut totals) = (fine.row(pack), [0.0; PACK]);
                    nodes.add(columns, weights, |j, weights| {
                        let flows: [f64; PACK] = from_fn(|r| p[r] * f64::from(weights[r]));
                        totals = from_fn(|r| totals[r] + flows[r]);
                        (j, move |sum: &mut f64| {
                            *sum += (flows[0] + flows[2]) + (flows[1] + flows[3])
                        })
                    });
                    nodes.add(&members[..count], shares, |i, _| {
                        (i, move |sum: &mut f64| *sum -= totals[i as usize % PACK])
                    });
                    (members, shares) = (&members[count..], &shares[count..]);
                }
                let (reached, flows) = nodes.take();
                // A pack also brings the columns of its rows that are not members.
                for (&j, &flow) in reached.iter().zip(flows).filter(|node| *node.1 != 0.0) {
                    let (columns, shares) = prolongator.row(j as usize);
                    groups.add(columns, shares, |g, share| {
                        (g, move |sum: &mut f64| *sum += flow * f64::from(share))
                    });
                }
                let (others, weights) = groups.take();
                others
                    .iter()
                    .zip(weights)
                    .filter(|entry| *entry.0 as usize != group)
                    .for_each(|(&other, &weight)| emit(other, weight as f32));
            },
        );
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
