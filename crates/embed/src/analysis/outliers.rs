//! Outlier scores: how sparse the data is at a row, or how small a group it is cut off with.
//!
//! Spacing is compared both with that of the whole and with that nearby. The first alone misses a
//! point just off a dense part, and the second alone a few far points that only see each other.

use std::array::from_fn;

use heatwalk_linalg::Components;
use heatwalk_store::{Array, PACK, Pack, Packed, Sparse, Store};
use rayon::prelude::*;

use super::power::Walker;
use super::{RUN, column};
use crate::groups::ANY_EDGE;
use crate::table::largest_finite;
use crate::{Error, Lazy, Model};

/// The steps of the walk that finds what is nearby.
const NEARBY: f64 = 4.0;

/// A separate group is unusual from this many times smaller than the typical one.
const RARE: f64 = 10.0;

/// Neighbours whose spacings differ by more than this factor are not in one clump.
const JUMP: f64 = 3.0;

impl Model {
    /// One finite score a row: near 1 for an ordinary row, and higher for a stranger one.
    ///
    /// With `r` the distance to the `m`-th nearest point, it is `r/√(r₁r₂)`, where `r₁` is the
    /// median of `r`, and `r₂` its geometric mean over the ends of four-step walks from the row.
    /// In a group that is `s > 10` times smaller than the median row's, it is raised to at least 1
    /// and multiplied by `s/10`. Groups are components, islands and, under the local kernel, clumps
    /// of over `m` points that every edge leaves with a threefold jump in `r`.
    ///
    /// A precomputed graph has no distances. There `r` is `‖P_i·‖₂ / Σ_j min(P_ij, P_ji)`, over
    /// `j ≠ i`, which is large where ties are few, weak or one-sided.
    pub fn outliers(&self) -> Result<Lazy<'_>, Error> {
        let (store, walker) = (&self.store, Walker::new(self)?);
        let spacing = self.source()?.spacing(&self.store)?;
        let has_geometry = spacing.is_some();
        let spacing = spacing.map_or_else(|| looseness(&walker), Ok)?;
        let log = |place: usize| spacing[place].clamp(f64::MIN_POSITIVE, f64::MAX).ln();
        let mut logs = store.tabulate(self.mass.len(), log)?;
        let median = *logs.select_nth_unstable_by(self.mass.len() / 2, f64::total_cmp).1;
        let mut nearby = walker.strip()?;
        nearby
            .par_iter_mut()
            .with_min_len(RUN)
            .enumerate()
            .for_each(|(place, x)| x[0] = log(place) - median);
        walker.advance(&mut nearby, NEARBY)?;
        let sparseness = |place| (log(place) - median - nearby[place][0] / 2.0).exp();
        let mut scores =
            store.gather(&store.tabulate(spacing.len(), sparseness)?, 1, &self.place_of_row)?;

        let sizes = self.group_sizes(&walker, has_geometry.then_some(&spacing))?;
        let typical = *store.copy(&sizes)?.select_nth_unstable(sizes.len() / 2).1;
        scores.par_iter_mut().zip(&*sizes).with_min_len(RUN).for_each(|(score, &size)| {
            let rarity = f64::from(typical) / (RARE * f64::from(size));
            *score = if rarity > 1.0 { score.max(1.0) * rarity } else { *score }.min(f64::MAX);
        });
        Ok(column(scores))
    }

    /// For each row, the rows in the smallest component, island or clump that it is in.
    fn group_sizes(&self, walker: &Walker, spacing: Option<&[f64]>) -> Result<Array<u32>, Error> {
        let (store, parts) = (&self.store, self.components()?);
        let of_part = |row: usize| *parts.sizes.get(parts.of_row[row] as usize).unwrap_or(&1);
        let mut sizes = store.tabulate(self.n_rows(), of_part)?;
        for island in &self.report.islands {
            island.iter().for_each(|&row| sizes[row as usize] = island.len() as u32);
        }
        let (Some(spacing), Some(m)) = (spacing, self.report.neighbors) else { return Ok(sizes) };

        // Under the local kernel one lone point can tie a far clump to the rest.
        let clumps = clumps(store, walker.chain.laplacian.edges(), spacing)?;
        let counts = clumps.sums(store, |_| 1.0)?;
        let of_node =
            store.tabulate(self.mass.len(), |i| counts[clumps.labels[i] as usize] as u32)?;
        let of_row = store.gather(&of_node, 1, &self.place_of_row)?;
        // The spacing itself shows smaller ones.
        let rows =
            sizes.par_iter_mut().zip(&*of_row).with_min_len(RUN).filter(|row| *row.1 as usize > m);
        rows.for_each(|(size, &clump)| *size = clump.min(*size));
        Ok(sizes)
    }
}

/// The components of those `edges` whose ends have about the same `spacing`.
fn clumps(store: &Store, edges: &Packed, spacing: &[f64]) -> Result<Components, Error> {
    let (n, all) = (edges.n_rows(), edges.packs());
    let is_alike = |a: f64, b: f64| a.max(b) <= JUMP * a.min(b);
    let kept = Sparse::<Pack>::build(
        store,
        all.n_rows(),
        all.n_entries(),
        || (),
        |(), packs, out| {
            for pack in packs {
                let own: [f64; PACK] = from_fn(|r| spacing[(pack * PACK + r).min(n - 1)]);
                for (j, weights) in all.view().entries(pack) {
                    let other = spacing[j];
                    out.push(
                        j as u32,
                        from_fn(|r| if is_alike(own[r], other) { weights[r] } else { 0.0 }),
                    );
                }
                out.end_row();
            }
        },
    )?;
    Ok(Components::of(store, &Packed::from_packs(kept, n), ANY_EDGE)?)
}

/// What stands in for each place's spacing in a graph. A place with no ties has the largest.
fn looseness(walker: &Walker) -> Result<Array<f64>, Error> {
    let mass = walker.mass;
    let of_place = |i: usize| {
        let (mut squares, mut exchange) = (0.0, 0.0);
        for (j, p) in walker.first_step(i) {
            let back = mass.get(i).map_or(0.0, |own| p * own / mass[j]);
            (squares, exchange) =
                (squares + p * p, exchange + if j == i { 0.0 } else { p.min(back) });
        }
        f64::sqrt(squares) / exchange
    };
    let mut values = walker.store.tabulate(walker.n_places(), of_place)?;
    let largest = largest_finite(&values, 0.0);
    values.iter_mut().for_each(|x| *x = x.min(largest));
    Ok(values)
}

#[cfg(test)]
mod tests {
    use ndarray::Array2;

    use super::*;
    use crate::DiffusionMap;

    #[test]
    fn a_weakly_tied_node_is_the_loosest_under_any_alpha() {
        let line = Array2::from_shape_fn((101, 1), |(i, _)| if i < 100 { i as f64 } else { 103.0 });
        for alpha in [0.0, 1.0] {
            let model = DiffusionMap::new().epsilon(6.0).alpha(alpha).fit(line.view()).unwrap();
            let mut values = looseness(&Walker::new(&model).unwrap()).unwrap().to_vec();
            let weak = values.remove(model.place(100).unwrap());
            assert!(values.iter().all(|&other| 0.0 < other && 3.0 * other < weak));
        }
    }
}
