//! The prolongator `P` from a coarse level to a fine one, and its products with blocks.
//!
//! Rows of `P` sum to 1, so `PᵀLP` is a Laplacian again, with the same components. Like the
//! edges, they are stored in packs of four.

use std::array::from_fn;
use std::ops::Range;

use heatwalk_store::{Accumulator, Array, Error, PACK, Pack, Packed, Sparse, Store, simd};
use rayon::prelude::*;

use super::aggregate::Aggregates;
use super::strength::{Degrees, any};
use crate::block::Block;
use crate::product::{Real, STRIP, WIDE_STRIP};

/// The share of a row of `P` that one Jacobi step moves to the neighbours' groups.
const SMOOTHING: f32 = 0.85;

/// Entries under this fraction of a row's largest are dropped.
const TRIM: f32 = 0.1;

pub(super) struct Transfer {
    /// For each pack of nodes, its shares of some groups.
    pub prolongator: Sparse<Pack>,
    /// For each group, its shares of some packs.
    pub restrictor: Sparse<Pack>,
    /// Each node's group, if it takes the value of that alone.
    pub labels: Option<Array<u32>>,
}

impl Transfer {
    /// Each node takes its own group's value, blended with its neighbours' if `smooth`.
    pub fn new(
        store: &Store,
        edges: &Packed,
        (degrees, mass): (&[Degrees], &[f64]),
        groups: Aggregates,
        smooth: bool,
    ) -> Result<Self, Error> {
        let (n, labels, edges) = (mass.len(), &*groups.labels, edges.view());
        let scratch = || (Accumulator::default(), Vec::new());
        let prolongator = Sparse::build(
            store,
            n.div_ceil(PACK),
            3 * n,
            scratch,
            |(sums, shares), packs, out| {
                for pack in packs {
                    let members = &labels[pack * PACK..n.min((pack + 1) * PACK)];
                    sums.add(members, members, |group, _| (group, |_: &mut Pack| ()));
                    let (columns, weights) =
                        if smooth { edges.row(pack) } else { (&[][..], &[][..]) };
                    sums.add(columns, weights, |j, weights| {
                        let positive =
                            move |r: usize| if weights[r] > 0.0 { weights[r] } else { 0.0 };
                        (labels[j as usize], move |sums: &mut Pack| {
                            *sums = from_fn(|r| sums[r] + positive(r))
                        })
                    });
                    let (reached, sums) = sums.take();
                    let is_slow = |i: usize| f64::from(degrees[i].total) / mass[i] < groups.slow;
                    let blends = from_fn(|r| r < members.len() && !is_slow(pack * PACK + r));
                    let own = from_fn(|r| members.get(r).copied().unwrap_or(u32::MAX));
                    blend((reached, sums), own, blends, shares);
                    out.add_some(reached, shares, |_, shares| any(shares));
                    out.end_row();
                }
            },
        )?;
        let restrictor = prolongator.transpose(store, groups.count)?;
        Ok(Self { prolongator, restrictor, labels: (!smooth).then_some(groups.labels) })
    }

    /// The entries in a row of `P`, on average. Forming `PᵀLP` costs about its square for each edge.
    pub fn spread(&self) -> f64 {
        let (packs, view) = (self.prolongator.n_rows(), self.prolongator.view());
        let sample = (0..packs).step_by(packs.div_ceil(1024));
        let shares = sample.clone().flat_map(|pack| view.row(pack).1.as_flattened());
        shares.filter(|&&share| share > 0.0).count() as f64 / (PACK * sample.len()) as f64
    }

    /// Adds `P·coarse` to `fine`.
    pub fn prolong<T: Real>(&self, coarse: &Block<T>, fine: &mut Block<T>) {
        fine.tasks_mut().for_each(|(rows, part)| match coarse.width % WIDE_STRIP {
            0 => self.prolong_rows::<T, WIDE_STRIP>(rows, coarse, part),
            _ => self.prolong_rows::<T, STRIP>(rows, coarse, part),
        });
    }

    /// Sets `coarse` to `Pᵀ·fine`.
    pub fn restrict(&self, fine: &Block<f32>, coarse: &mut Block<f32>) {
        coarse.tasks_mut().for_each(|(groups, part)| match fine.width % WIDE_STRIP {
            0 => self.restrict_rows::<WIDE_STRIP>(groups, fine, part),
            _ => self.restrict_rows::<STRIP>(groups, fine, part),
        });
    }

    /// Takes `N` columns at a time.
    fn prolong_rows<T: Real, const N: usize>(
        &self,
        rows: Range<usize>,
        x: &Block<T>,
        out: &mut [T],
    ) {
        let (view, parts, x) = (self.prolongator.view(), x.width / N, x.values.as_chunks::<N>().0);
        simd(
            #[inline(always)]
            || {
                let packs = out.as_chunks_mut::<N>().0.chunks_mut(PACK * parts);
                for (pack, out) in (rows.start / PACK..).zip(packs) {
                    for part in 0..parts {
                        let mut sums = [[T::from(0.0); N]; PACK];
                        for (group, shares) in view.entries(pack) {
                            let x = x[group * parts + part];
                            for r in 0..PACK {
                                sums[r] = from_fn(|l| T::from(shares[r]).fma(x[l], sums[r][l]));
                            }
                        }
                        for (r, sum) in sums.into_iter().enumerate() {
                            if let Some(out) = out.get_mut(r * parts + part) {
                                *out = from_fn(|l| out[l] + sum[l]);
                            }
                        }
                    }
                }
            },
        );
    }

    fn restrict_rows<const N: usize>(&self, groups: Range<usize>, x: &Block<f32>, out: &mut [f32]) {
        let (view, parts, last) = (self.restrictor.view(), x.width / N, x.n_rows() - 1);
        let x = x.values.as_chunks::<N>().0;
        simd(
            #[inline(always)]
            || {
                for (group, out) in groups.zip(out.as_chunks_mut::<N>().0.chunks_mut(parts)) {
                    for (part, out) in out.iter_mut().enumerate() {
                        let mut sums = [[0.0; N]; PACK];
                        for (pack, shares) in view.entries(group) {
                            for r in 0..PACK {
                                let x = x[last.min(pack * PACK + r) * parts + part];
                                sums[r] = from_fn(|l| shares[r].mul_add(x[l], sums[r][l]));
                            }
                        }
                        *out = from_fn(|l| (sums[0][l] + sums[1][l]) + (sums[2][l] + sums[3][l]));
                    }
                }
            },
        );
    }
}

/// Sets `shares` to a pack's rows of `P`, from the `sums` of their edges to each of some `groups`.
/// A row that `blends` takes a trimmed Jacobi step from its `own` group, and the others stay there.
#[inline(always)]
fn blend(
    (groups, sums): (&[u32], &[Pack]),
    own: [u32; PACK],
    blends: [bool; PACK],
    shares: &mut Vec<Pack>,
) {
    let (mut total, mut inside, mut largest) = ([0.0; PACK], [0.0; PACK], [0.0; PACK]);
    for (&group, sums) in groups.iter().zip(sums) {
        total = from_fn(|r| total[r] + sums[r]);
        inside = from_fn(|r| if group == own[r] { sums[r] } else { inside[r] });
        largest = from_fn(|r| if sums[r] > largest[r] { sums[r] } else { largest[r] });
    }
    let stays: Pack = from_fn(|r| inside[r] + total[r] * (1.0 / SMOOTHING - 1.0));
    let blends: [bool; PACK] = from_fn(|r| blends[r] && stays[r] > 0.0);
    let stays: Pack = from_fn(|r| if blends[r] { stays[r] } else { 1.0 });
    let bar: Pack =
        from_fn(|r| if blends[r] { TRIM * stays[r].max(largest[r]) } else { f32::INFINITY });
    let mut kept = [0.0; PACK];
    shares.clear();
    shares.extend(groups.iter().zip(sums).map(|(&group, sums)| {
        let others: Pack = from_fn(|r| if sums[r] >= bar[r] { sums[r] } else { 0.0 });
        let shares: Pack = from_fn(|r| if group == own[r] { stays[r] } else { others[r] });
        kept = from_fn(|r| kept[r] + shares[r]);
        shares
    }));
    // Rows past the last have nothing.
    let kept: Pack = from_fn(|r| if kept[r] > 0.0 { kept[r] } else { 1.0 });
    shares.iter_mut().for_each(|shares| *shares = from_fn(|r| shares[r] / kept[r]));
}
