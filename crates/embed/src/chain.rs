//! [`Chain`]: a model's Markov chain, which a model from a file rebuilds from its points.

use std::sync::Arc;

use heatwalk_linalg::{Components, Laplacian};
use heatwalk_store::{Packed, Sparse};

use crate::model::once;
use crate::normalise::normalise;
use crate::source::{Geometry, Outside};
use crate::{Error, Model};

/// The Markov chain of a model.
pub(crate) struct Chain {
    pub laplacian: Arc<Laplacian>,
    /// `p(x, ·)` over the nodes, for each place past the last node. A row is empty if the place
    /// has no way in, as a small component of a precomputed graph has none.
    pub entrances: Sparse,
}

impl Model {
    /// The Markov chain. For a model from a file, the first call costs as much as the kernel did.
    pub(crate) fn chain(&self) -> Result<&Chain, Error> {
        once(&self.chain, || {
            let entrances = self.source()?.entrances(&self.store)?;
            let laplacian =
                self.laplacian.clone().map_or_else(|| self.rebuild().map(Arc::new), Ok)?;
            Ok(Chain { laplacian, entrances })
        })
    }

    fn rebuild(&self) -> Result<Laplacian, Error> {
        let _span = tracing::info_span!("stage", name = "kernel").entered();
        let (store, source, nodes) = (&self.store, self.source()?, self.mass.len());
        let components =
            Components { labels: store.copy(&self.labels)?, count: self.n_components() };
        let (Geometry::Points { index, kernel, .. }, Outside::Points(outside)) =
            (&source.geometry, &source.outside)
        else {
            let edges = Sparse::<f32>::load(store, &mut self.section("edges")?)?;
            let matrix = Packed::build(
                store,
                nodes,
                edges.n_entries(),
                || (),
                |(), rows, out| {
                    for (columns, weights) in rows.map(|i| edges.view().row(i)) {
                        out.add(columns).copy_from_slice(weights);
                        out.end_row();
                    }
                },
            )?;
            return Ok(Laplacian::new(store, matrix, store.copy(&self.mass)?, components)?);
        };
        let entries = (self.report.n_entries * 9 / 8).div_ceil(nodes);
        let matrix = if source.layout.strays().is_empty() {
            kernel.matrix(store, index, entries)?
        } else {
            // The strays were among the neighbours that set the bandwidths.
            let mut index = index.copy(store)?;
            let strays = source.layout.strays().iter().zip(outside.chunks_exact(index.dim()));
            strays.for_each(|(&stray, point)| index.restore(stray as usize, point));
            kernel.matrix(store, &index, entries)?
        };
        normalise(
            store,
            (source.layout.apply(store, matrix)?, None),
            Some(components),
            &source.factors,
        )
    }
}
