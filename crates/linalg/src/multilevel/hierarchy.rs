//! The levels, as plain data: ever smaller Laplacians and the transfers between them.

use heatwalk_store::{Array, Store};

use super::aggregate::Aggregates;
use super::strength::{Degrees, growth, heavy_edges};
use super::transfer::Transfer;
use crate::dense::Spectrum;
use crate::product::Edges;
use crate::{Error, Laplacian};

/// An eigenvector that varies within a group has at least this fraction of its nodes' rates.
const FAITHFUL: f64 = 0.03;

/// Beyond this spread, a smoothed level costs more to form than the iterations that it saves.
const MOST_SPREAD: f64 = 7.5;

/// Beyond this [`growth`], a smoothed level is not even tried.
const MOST_GROWTH: f64 = 9.0;

/// Coarsening stops at this many nodes, or at five blocks' worth.
const COARSEST: usize = 200;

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
    /// The vectors that are iterated.
    pub(super) width: usize,
    pub(super) levels: Vec<Level>,
    pub(super) coarsest: Spectrum,
}

impl<'a> Hierarchy<'a> {
    pub fn new(store: &Store, finest: &'a Laplacian, width: usize) -> Result<Self, Error> {
        let _span = tracing::debug_span!("coarsen").entered();
        let mut levels = vec![Level::new(store, finest)?];
        loop {
            let last = &levels[levels.len() - 1].coarse;
            if last.rank() <= COARSEST.max(5 * width) {
                return Ok(Self { finest, width, coarsest: Spectrum::of(store, last)?, levels });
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
        let (mass, degrees) = (fine.mass(), Degrees::of(store, fine.edges())?);
        let heavy = heavy_edges(store, fine.edges(), &degrees)?;
        let edges = &heavy.as_ref().unwrap_or(&fine.edges).matrix;
        let coarsen = |smooth: bool| {
            let groups = Aggregates::new(store, edges, &degrees, mass, !smooth)?;
            // Piecewise constant vectors are too rough to rank eigenvalues by.
            let faithful_below = if smooth { FAITHFUL * groups.least_rate } else { 0.0 };
            let transfer = Transfer::new(store, edges, (&degrees, mass), groups, smooth)?;
            Ok::<_, Error>((transfer.coarse_columns(fine), transfer, faithful_below))
        };
        // In many dimensions, smoothing links nearly every group with every other, and even without
        // it small groups keep most of the edges between them. Hubs do the same.
        let room = fine.edges().packs().n_entries().max(1 << 16);
        let may_pay = mass.len().pow(2) < 64 * room || growth(edges) <= MOST_GROWTH;
        let is_cheap = |transfer: &Transfer| transfer.spread() <= MOST_SPREAD || room < 1 << 18;
        let smoothed = may_pay.then(|| coarsen(true)).transpose()?;
        let smoothed = smoothed.filter(|level| is_cheap(&level.1) && 2 * level.0 <= room);
        let (columns, transfer, faithful_below) = smoothed.map_or_else(|| coarsen(false), Ok)?;
        let nodes = transfer.restrictor.n_rows();
        if nodes == mass.len() {
            return Err(Error::Breakdown);
        }
        let expected = room.min(columns + columns / 4);
        let coarse = tracing::debug_span!("galerkin")
            .in_scope(|| transfer.coarsen(store, fine, expected))?;
        tracing::debug!(nodes, columns, "level");
        Ok(Self { heavy, degrees, transfer, coarse, faithful_below })
    }
}
