//! What coarsening reads off a level's edges: how heavy they are, and how fast they spread.

use std::array::from_fn;
use std::collections::HashSet;
use std::hint::select_unpredictable;

use bytemuck::{Pod, Zeroable};
use heatwalk_store::{Array, Error, PACK, Pack, Packed, Sparse, Store, simd};
use rayon::prelude::*;

use crate::product::Edges;

/// Smoothing ignores an edge under this fraction of the heaviest at both its ends. Half the entries
/// of a Gaussian kernel are that light, and together they carry about 2% of a row.
const LIGHT: f32 = 0.015;

/// The magnitudes in one row of a Laplacian.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Degrees {
    /// `Σ_j |K_ij|`. With this as the diagonal, the Jacobi spectrum lies in `[0, 2]`.
    pub total: f32,
    pub heaviest: f32,
}

impl Degrees {
    /// Those of each row, and zeros to fill the last pack.
    pub fn of(store: &Store, edges: &Packed) -> Result<Array<Self>, Error> {
        let (mut degrees, view) =
            (store.zeros(edges.n_rows().next_multiple_of(PACK))?, edges.view());
        let packs = degrees.as_chunks_mut().0.par_iter_mut().enumerate();
        packs.for_each(|(pack, degrees)| *degrees = Self::of_pack(view.row(pack).1));
        Ok(degrees)
    }

    fn of_pack(weights: &[Pack]) -> [Self; PACK] {
        let (mut total, mut heaviest) = ([0.0; PACK], [0.0; PACK]);
        for weights in weights {
            total = from_fn(|r| total[r] + weights[r].abs());
            heaviest = from_fn(|r| if weights[r] > heaviest[r] { weights[r] } else { heaviest[r] });
        }
        from_fn(|r| Self { total: total[r], heaviest: heaviest[r] })
    }
}

/// Whether a column of a pack has an entry.
#[inline(always)]
pub(super) fn any(weights: Pack) -> bool {
    bytemuck::cast::<_, u128>(weights) != 0
}

/// The nodes within two edges of a sample, over those within one: about 3 on a surface.
pub(super) fn growth(edges: &Packed) -> f64 {
    const SAMPLE: usize = 32;
    // Enough of a hub's edges to show that it is one.
    const MOST_EDGES: usize = 256;
    let (n, view) = (edges.n_rows(), edges.view());
    let around = |i: usize| view.lane(i).filter(|edge| edge.1 > 0.0).map(|e| e.0).take(MOST_EDGES);
    let (mut near, mut far) = (1, 0);
    for i in (0..SAMPLE).map(|s| (2 * s + 1) * n / (2 * SAMPLE)) {
        near += around(i).count();
        far += around(i).flat_map(around).collect::<HashSet<_>>().len();
    }
    far as f64 / near as f64
}

/// The edges that are not light. They stay symmetric, or the residuals that the smoother hands
/// down would not sum to zero, and the coarse levels would amplify the difference.
pub(super) fn heavy_edges(
    store: &Store,
    all: &Packed,
    degrees: &[Degrees],
) -> Result<Option<Edges>, Error> {
    let (packs, edges) = (all.packs().n_rows(), all.view());
    let heavy = |pack: usize| {
        let own: Pack = from_fn(|r| degrees[pack * PACK + r].heaviest);
        edges.entries(pack).map(move |(j, weights)| -> Pack {
            let bar = |r: usize| {
                LIGHT * if own[r] < degrees[j].heaviest { own[r] } else { degrees[j].heaviest }
            };
            from_fn(|r| select_unpredictable(weights[r].abs() > bar(r), weights[r], 0.0))
        })
    };
    let step = packs.div_ceil(512);
    let expected =
        step * (0..packs).step_by(step).flat_map(heavy).filter(|&weights| any(weights)).count();
    if expected > all.packs().n_entries() / 4 * 3 {
        return Ok(None);
    }
    let kept =
        Sparse::build(store, packs, expected + expected / 8, Vec::new, |weights, packs, out| {
            simd(
                #[inline(always)]
                || {
                    for pack in packs {
                        let columns = edges.row(pack).0;
                        weights.resize(weights.len().max(columns.len()), [0.0; PACK]);
                        for (weights, heavy) in weights.iter_mut().zip(heavy(pack)) {
                            *weights = heavy;
                        }
                        out.add_some(columns, weights, |_, weights| any(weights));
                        out.end_row();
                    }
                },
            );
        })?;
    Ok(Some(Edges::new(store, Packed::from_packs(kept, all.n_rows()))?))
}
