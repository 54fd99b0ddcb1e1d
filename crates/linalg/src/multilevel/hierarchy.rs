//! The levels, as plain data: ever smaller Laplacians and the transfers between them.

use bytemuck::{Pod, Zeroable};
use heatwalk_store::{Array, Sparse, Store};

use super::aggregate::Aggregates;
use super::transfer::Transfer;
use super::tune;
use crate::dense::Spectrum;
use crate::{Error, Laplacian, Request};

/// Smoothing ignores an edge under this fraction of the heaviest at both its ends. Most entries
/// of a Gaussian kernel are that light, and together they carry a few per cent of a row.
const LIGHT: f32 = 0.03;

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
    pub heavy: Option<Sparse>,
    pub degrees: Array<Degrees>,
    pub transfer: Transfer,
    pub coarse: Laplacian,
}

pub(crate) struct Hierarchy<'a> {
    finest: &'a Laplacian,
    pub(super) levels: Vec<Level>,
    pub(super) coarsest: Spectrum,
}

impl<'a> Hierarchy<'a> {
    pub fn new(store: &Store, finest: &'a Laplacian, request: &Request) -> Result<Self, Error> {
        let _span = tracing::debug_span!("coarsen").entered();
        let mut levels = vec![Level::new(store, finest)?];
        loop {
            let last = &levels[levels.len() - 1].coarse;
            if last.rank() <= COARSEST.max(5 * request.block_width()) {
                return Ok(Self { finest, coarsest: Spectrum::of(store, last)?, levels });
            }
            levels.push(Level::new(store, last)?);
        }
    }

    pub(super) fn laplacian(&self, depth: usize) -> &Laplacian {
        depth.checked_sub(1).map_or(self.finest, |finer| &self.levels[finer].coarse)
    }
}

impl Level {
    fn new(store: &Store, fine: &Laplacian) -> Result<Self, Error> {
        let (edges, mass) = (fine.edges.view(), fine.mass());
        let span = tracing::debug_span!("degrees").entered();
        let degrees = store.tabulate(mass.len(), |i| degrees(edges.row(i).1))?;
        drop(span);
        let span = tracing::debug_span!("heavy").entered();
        let heavy = heavy_edges(store, &fine.edges, &degrees)?;
        drop(span);
        let span = tracing::debug_span!("agg").entered();
        let edges = heavy.as_ref().unwrap_or(&fine.edges);
        let groups = Aggregates::new(store, edges, &degrees, mass)?;
        drop(span);
        if groups.count == mass.len() {
            return Err(Error::Breakdown);
        }
        let span = tracing::debug_span!("transfer").entered();
        let mut transfer = Transfer::new(store, edges, &degrees, mass, &groups, true)?;
        let mut entries = transfer.coarse_entries(&fine.edges);
        // In many dimensions, smoothing links nearly every group with every other.
        if entries as f64 > tune("FILL", 0.5) * fine.edges.n_entries() as f64 && entries > 1 << 16 {
            transfer = Transfer::new(store, edges, &degrees, mass, &groups, false)?;
            entries = transfer.coarse_entries(&fine.edges);
            tracing::debug!("plain");
        }
        drop(span);
        let _span = tracing::debug_span!("galerkin").entered();
        let coarse = transfer.coarsen(store, fine, entries + entries / 4)?;
        tracing::debug!(
            nodes = groups.count,
            entries = coarse.edges.n_entries(),
            heavy = edges.n_entries(),
            "level"
        );
        Ok(Self { heavy, degrees, transfer, coarse })
    }
}

fn degrees(weights: &[f32]) -> Degrees {
    // Four lanes, so that the sums vectorise.
    let (mut totals, mut heaviest) = ([0.0f32; 4], [0.0f32; 4]);
    let (quads, rest) = weights.as_chunks::<4>();
    for quad in quads.iter().chain([&std::array::from_fn(|l| rest.get(l).copied().unwrap_or(0.0))])
    {
        for l in 0..4 {
            totals[l] += quad[l].abs();
            heaviest[l] = if quad[l] > heaviest[l] { quad[l] } else { heaviest[l] };
        }
    }
    Degrees { total: totals.iter().sum(), heaviest: heaviest.into_iter().fold(0.0, f32::max) }
}

fn heavy_edges(store: &Store, all: &Sparse, degrees: &[Degrees]) -> Result<Option<Sparse>, Error> {
    let (n, edges) = (all.n_rows(), all.view());
    let light = tune("LIGHT", LIGHT as f64) as f32;
    let heavy = |i: usize, j: usize, weight: f32| {
        let (a, b) = (degrees[i].heaviest, degrees[j].heaviest);
        weight.abs() >= light * if a < b { a } else { b }
    };
    let step = n.div_ceil(1024);
    let sampled = |i| edges.entries(i).filter(|&(j, weight)| heavy(i, j, weight)).count();
    let expected = step * (0..n).step_by(step).map(sampled).sum::<usize>();
    if expected > all.n_entries() / 4 * 3 {
        return Ok(None);
    }
    let kept = Sparse::build(
        store,
        n,
        expected + expected / 8,
        || (),
        |(), rows, out| {
            for i in rows {
                let (columns, weights) = edges.row(i);
                out.add_some(columns, weights, |j, weight| heavy(i, j as usize, weight));
                out.end_row();
            }
        },
    )?;
    Ok(Some(kept))
}
