//! The levels, as plain data: ever smaller Laplacians and the transfers between them.

use std::array::from_fn;
use std::hint::select_unpredictable;

use bytemuck::{Pod, Zeroable};
use heatwalk_store::{Array, PACK, Pack, Packed, Sparse, Store};
use rayon::prelude::*;

use super::aggregate::Aggregates;
use super::transfer::Transfer;
use crate::dense::Spectrum;
use crate::product::Edges;
use crate::solver::is_small_world;
use crate::{Error, Laplacian, Request};

/// Smoothing ignores an edge under this fraction of the heaviest at both its ends. Half the entries
/// of a Gaussian kernel are that light, and together they carry about 2% of a row.
const LIGHT: f32 = 0.015;

/// An eigenvector that varies within a group has at least this fraction of its nodes' rates.
const FAITHFUL: f64 = 0.03;

/// Beyond this spread, a smoothed level costs more to form than the iterations that it saves.
const MOST_SPREAD: f64 = 7.5;

/// Coarsening stops at this many nodes, or at five blocks' worth.
const COARSEST: usize = 200;

/// The magnitudes in one row of a Laplacian.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Degrees {
    /// `Σ_j |K_ij|`. With this as the diagonal, the Jacobi spectrum lies in `[0, 2]`.
    pub total: f32,
    pub heaviest: f32,
}

/// A level that has a coarser one.
pub(super) struct Level {
    /// The edges that are not light, if leaving those out saves much.
    pub heavy: Option<Edges>,
    pub degrees: Array<Degrees>,
    pub transfer: Transfer,
    pub coarse: Laplacian,
    /// The coarse level has every eigenvector whose value is under this.
    pub faithful_below: f64,
}

pub(crate) struct Hierarchy<'a> {
    finest: &'a Laplacian,
    pub(super) levels: Vec<Level>,
    pub(super) coarsest: Spectrum,
}

impl<'a> Hierarchy<'a> {
    pub fn new(store: &Store, finest: &'a Laplacian, request: &Request) -> Result<Self, Error> {
        let _span = tracing::debug_span!("coarsen").entered();
        let is_network = is_small_world(store, finest.edges())?;
        let mut levels = vec![Level::new(store, finest, is_network)?];
        loop {
            let last = &levels[levels.len() - 1].coarse;
            if last.rank() <= COARSEST.max(5 * request.block_width()) {
                return Ok(Self { finest, coarsest: Spectrum::of(store, last)?, levels });
            }
            levels.push(Level::new(store, last, is_network)?);
        }
    }

    pub(super) fn laplacian(&self, depth: usize) -> &Laplacian {
        depth.checked_sub(1).map_or(self.finest, |finer| &self.levels[finer].coarse)
    }
}

impl Level {
    fn new(store: &Store, fine: &Laplacian, is_network: bool) -> Result<Self, Error> {
        let (edges, mass) = (fine.edges().view(), fine.mass());
        let mut degrees = store.zeros(mass.len().next_multiple_of(PACK))?;
        let packs = degrees.as_chunks_mut().0.par_iter_mut().enumerate();
        packs.for_each(|(pack, degrees)| *degrees = Degrees::of(edges.row(pack).1));
        let heavy = heavy_edges(store, fine.edges(), &degrees)?;
        let edges = &heavy.as_ref().unwrap_or(&fine.edges).matrix;
        let coarsen = |smooth: bool| {
            let groups = Aggregates::new(store, edges, &degrees, mass, !smooth)?;
            let transfer = Transfer::new(store, edges, &degrees, mass, &groups, smooth)?;
            Ok::<_, Error>((transfer.coarse_entries(fine.edges()), groups, transfer))
        };
        // In many dimensions, smoothing links nearly every group with every other, and even without
        // it small groups keep most of the edges between them. Hubs do the same, unseen by a sample.
        let room = fine.edges().packs().n_entries().max(1 << 16);
        let smoothed =
            (!is_network || mass.len().pow(2) < 64 * room).then(|| coarsen(true)).transpose()?;
        let is_cheap = |transfer: &Transfer| transfer.spread() <= MOST_SPREAD || room < 1 << 18;
        let smoothed = smoothed.filter(|level| level.0 <= room && is_cheap(&level.2));
        // Piecewise constant vectors are too rough to rank eigenvalues by.
        let faithful_below = smoothed.as_ref().map_or(0.0, |level| FAITHFUL * level.1.least_rate);
        let (entries, groups, transfer) = smoothed.map_or_else(|| coarsen(false), Ok)?;
        if groups.count == mass.len() {
            return Err(Error::Breakdown);
        }
        let entries = entries.min(room);
        let coarse =
            tracing::debug_span!("galerkin").in_scope(|| transfer.coarsen(store, fine, entries))?;
        tracing::debug!(nodes = groups.count, entries, "level");
        Ok(Self { heavy, degrees, transfer, coarse, faithful_below })
    }
}

impl Degrees {
    fn of(weights: &[Pack]) -> [Self; PACK] {
        let (mut total, mut heaviest) = ([0.0; PACK], [0.0; PACK]);
        for weights in weights {
            total = from_fn(|r| total[r] + weights[r].abs());
            heaviest = from_fn(|r| if weights[r] > heaviest[r] { weights[r] } else { heaviest[r] });
        }
        from_fn(|r| Self { total: total[r], heaviest: heaviest[r] })
    }
}

/// The edges that are not light. They stay symmetric, or the residuals that the smoother hands
/// down would not sum to zero, and the coarse levels would amplify the difference.
fn heavy_edges(store: &Store, all: &Packed, degrees: &[Degrees]) -> Result<Option<Edges>, Error> {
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
    let any = |weights: Pack| bytemuck::cast::<_, u128>(weights) != 0;
    let step = packs.div_ceil(512);
    let expected =
        step * (0..packs).step_by(step).flat_map(heavy).filter(|&weights| any(weights)).count();
    if expected > all.packs().n_entries() / 4 * 3 {
        return Ok(None);
    }
    let kept =
        Sparse::build(store, packs, expected + expected / 8, Vec::new, |weights, packs, out| {
            for pack in packs {
                weights.clear();
                weights.extend(heavy(pack));
                out.add_some(edges.row(pack).0, weights, |_, weights| any(weights));
                out.end_row();
            }
        })?;
    Ok(Some(Edges::new(store, Packed::from_packs(kept, all.n_rows()))?))
}
