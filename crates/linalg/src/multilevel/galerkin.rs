//! The coarse level `PᵀLP`, a pack of four groups at a time: first `−Lp` for their columns `p` of
//! `P`, and then its product with `P`. Sums are in `f64`, so that the result is symmetric.

use std::array::from_fn;

use heatwalk_store::{Accumulator, Error, PACK, Pack, Packed, Sparse, Store, simd};
use rayon::prelude::*;

use super::strength::any;
use super::transfer::Transfer;
use crate::product::Real;
use crate::{Components, Laplacian};

/// One number for each of the four groups.
type Wide = [f64; PACK];

/// The same for each row of a pack of nodes.
type Square = [Wide; PACK];

#[derive(Default)]
struct Scratch {
    members: Accumulator<Square>,
    flows: Accumulator<Square>,
    groups: Accumulator<Wide>,
    wide: Vec<Wide>,
    weights: Vec<Pack>,
}

impl Transfer {
    /// Estimates the columns of the coarse level's packs from a sample of them.
    pub fn coarse_columns(&self, fine: &Laplacian) -> usize {
        let packs = self.restrictor.n_rows().div_ceil(PACK);
        let sample: Vec<_> = (0..packs).step_by(packs.div_ceil(32).max(16)).collect();
        let columns = sample.par_iter().map_init(Scratch::default, |scratch, &pack| {
            self.coarse_pack(fine, pack, scratch).1.iter().filter(|&&weights| any(weights)).count()
        });
        columns.sum::<usize>() * packs / sample.len()
    }

    /// The coarse level, with the masses `PᵀD1`, and room for `expected` columns at first.
    pub fn coarsen(
        &self,
        store: &Store,
        fine: &Laplacian,
        expected: usize,
    ) -> Result<Laplacian, Error> {
        let (n, members) = (self.restrictor.n_rows(), self.restrictor.view());
        let runs = (n.div_ceil(PACK), 8);
        let packs = Sparse::build_in_runs(
            store,
            runs,
            expected,
            Scratch::default,
            |scratch, packs, out| {
                for pack in packs {
                    let (others, weights) = self.coarse_pack(fine, pack, scratch);
                    out.add_some(others, weights, |_, weights| any(weights));
                    out.end_row();
                }
            },
        )?;
        let weigh = |(pack, shares): (usize, Pack)| {
            let masses = fine.mass[pack * PACK..].iter().zip(shares);
            masses.map(|(mass, share)| mass * f64::from(share)).sum::<f64>()
        };
        let mass = store.tabulate(n, |g| members.entries(g).map(weigh).sum())?;
        let labels = store.tabulate(n, |g| {
            let (packs, shares) = members.row(g);
            let row = shares[0].iter().take_while(|&&share| share == 0.0).count();
            fine.labels()[packs[0] as usize * PACK + row]
        })?;
        let components = Components { labels, count: fine.components.count };
        Laplacian::new(store, Packed::from_packs(packs, n), mass, components)
    }

    /// The off-diagonal of one `pack` of `−PᵀLP`.
    fn coarse_pack<'a>(
        &self,
        fine: &Laplacian,
        pack: usize,
        Scratch { members, flows, groups, wide, weights }: &'a mut Scratch,
    ) -> (&'a [u32], &'a [Pack]) {
        let (edges, prolongator) = (fine.edges().view(), self.prolongator.view());
        let own = pack * PACK..self.restrictor.n_rows().min((pack + 1) * PACK);
        simd(
            #[inline(always)]
            move || {
                for group in own {
                    let (packs, shares) = self.restrictor.view().row(group);
                    let set = move |p: &mut Square, shares: Pack| {
                        (0..PACK).for_each(|r| p[r][group % PACK] = shares[r].into())
                    };
                    let Some(labels) = self.labels.as_deref() else {
                        members.add(packs, shares, |of, shares| {
                            (of, move |p: &mut Square| set(p, shares))
                        });
                        continue;
                    };
                    // Such a group can hold most of a network, so nothing is kept for each member.
                    for (&of, &shares) in packs.iter().zip(shares) {
                        let ((columns, weights), mut p) =
                            (edges.row(of as usize), Square::default());
                        set(&mut p, shares);
                        let weights = f64::convert(weights, wide);
                        add_mixed(groups, (columns, weights), &p, |j| labels[j as usize]);
                    }
                }
                let (packs, shares) = members.take();
                for (&of, p) in packs.iter().zip(shares) {
                    let (columns, weights) = edges.row(of as usize);
                    let weights = f64::convert(weights, wide);
                    flows.add(columns, weights, |j, weights| {
                        let flow = mix(&weights, p);
                        (j / PACK as u32, move |sums: &mut Square| {
                            let sums = &mut sums[j as usize % PACK];
                            *sums = from_fn(|g| sums[g] + flow[g]);
                        })
                    });
                    flows.add(&[of], &[fine.edges.sums[of as usize]], |of, totals| {
                        (of, move |sums: &mut Square| {
                            *sums = from_fn(|r| from_fn(|g| sums[r][g] - totals[r] * p[r][g]))
                        })
                    });
                }
                let (reached, flows) = flows.take();
                for (&of, flows) in reached.iter().zip(flows) {
                    let (columns, shares) = prolongator.row(of as usize);
                    add_mixed(groups, (columns, f64::convert(shares, wide)), flows, |group| group);
                }
                let (others, sums) = groups.take();
                weights.clear();
                weights.extend(others.iter().zip(sums).map(|(&other, sums)| -> Pack {
                    from_fn(
                        |g| if other as usize == pack * PACK + g { 0.0 } else { sums[g] as f32 },
                    )
                }));
                (others, &weights[..])
            },
        )
    }
}

/// `Σ_r weights[r]·rows[r]`.
#[inline(always)]
fn mix(weights: &Wide, rows: &Square) -> Wide {
    let term = |r: usize, sum: Wide| from_fn(|g| weights[r].mul_add(rows[r][g], sum[g]));
    term(3, term(2, term(1, term(0, [0.0; PACK]))))
}

/// Adds the [`mix`] of `rows` by each entry of a pack to the sum of its `group`.
#[inline(always)]
fn add_mixed(
    sums: &mut Accumulator<Wide>,
    (columns, weights): (&[u32], &[Wide]),
    rows: &Square,
    group: impl Fn(u32) -> u32,
) {
    sums.add(
        columns,
        weights,
        #[inline(always)]
        |column, weights| {
            let term = mix(&weights, rows);
            (group(column), move |sums: &mut Wide| *sums = from_fn(|g| sums[g] + term[g]))
        },
    );
}

#[test]
fn the_coarse_level_equals_the_dense_product() {
    use faer::Mat;

    use super::{aggregate::Aggregates, strength::Degrees};
    use crate::tests::{expander, torus, walk};

    let store = Store::new();
    for fine in [walk(225, &torus(15), 1.0), walk(302, &expander(302), 0.5)] {
        for smooth in [true, false] {
            let (edges, mass) = (fine.edges(), fine.mass());
            let degrees = Degrees::of(&store, edges).unwrap();
            let groups = Aggregates::new(&store, edges, &degrees, mass, false).unwrap();
            let (n, count) = (mass.len(), groups.count);
            let transfer = Transfer::new(&store, edges, (&degrees, mass), groups, smooth).unwrap();
            let (mut p, mut l) = (Mat::<f64>::zeros(n, count), Mat::<f64>::zeros(n, n));
            for i in 0..n {
                transfer.prolongator.view().lane(i).for_each(|(g, x)| p[(i, g)] = x.into());
                for (j, weight) in edges.view().lane(i) {
                    l[(i, j)] -= f64::from(weight);
                    l[(i, i)] += f64::from(weight);
                }
                assert!((p.row(i).sum() - 1.0).abs() < 1e-6);
            }
            let mut difference = p.transpose() * l * &p;
            let coarse = transfer.coarsen(&store, &fine, 0).unwrap();
            for g in 0..count {
                for (h, weight) in coarse.edges().view().lane(g) {
                    difference[(g, h)] += f64::from(weight);
                    difference[(g, g)] -= f64::from(weight);
                }
                let share: f64 = (0..n).map(|i| p[(i, g)] * mass[i]).sum();
                assert!((coarse.mass[g] / share - 1.0).abs() < 1e-12);
            }
            assert!(count > 8 && difference.norm_max() < 1e-4);
        }
    }
}
