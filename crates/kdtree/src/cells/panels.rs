//! [`Panels`]: each point's offset from its centre, rounded and laid out for the filter.
//!
//! Offsets are short, so their products keep their digits however far the data is from the origin.

use heatwalk_store::{Array, Error, Store, simd};
use rayon::prelude::*;

use super::Cells;
use super::filter::{Lane, Panel, round};
use super::lengths::offset;
use crate::LEAF;

pub(super) struct Panels {
    /// For each panel, a lane of squared lengths, NaN for absent points, and then the [`Panel`].
    lanes: Array<Lane>,
    /// Where each cell's lanes start, and then where the last one's end.
    starts: Vec<usize>,
    /// The length of each cell's longest offset.
    pub radii: Vec<f32>,
}

impl Panels {
    pub fn of(store: &Store, cells: &Cells) -> Result<Self, Error> {
        let (dim, size, mut starts) = (cells.dim, 1 + Panel::size(cells.dim), vec![0]);
        for cell in 0..cells.n_cells() {
            starts.push(starts[cell] + cells.members(cell).len().div_ceil(LEAF) * size);
        }
        let mut lanes = store.zeros::<Lane>(starts[cells.n_cells()])?;
        let mut rest = &mut *lanes;
        let parts: Vec<_> =
            starts.windows(2).filter_map(|ends| rest.split_off_mut(..ends[1] - ends[0])).collect();
        let fill = |(cell, part): (usize, &mut [Lane])| {
            let (mut point, mut row, mut longest) = (vec![0.0; dim], vec![0.0; dim], 0.0f32);
            let (mut members, mut rounded) = (cells.members(cell), vec![[0; 2]; dim.div_ceil(2)]);
            simd(
                #[inline(always)]
                || {
                    for panel in part.chunks_mut(size) {
                        panel[0] = [f32::NAN; LEAF];
                        for (lane, i) in members.by_ref().take(LEAF).enumerate() {
                            cells.read(i, &mut point);
                            panel[0][lane] =
                                offset(&point, cells.centre(cell), cells.unit, &mut row);
                            let unit = round(&row, panel[0][lane], &mut rounded);
                            Panel::set(&mut panel[1..], lane, (&rounded, unit));
                            longest = longest.max(panel[0][lane]);
                        }
                    }
                },
            );
            longest.sqrt()
        };
        let radii = parts.into_par_iter().enumerate().map(fill).collect();
        Ok(Self { lanes, starts, radii })
    }

    /// The lanes of one cell's panels.
    #[inline(always)]
    pub fn of_cell(&self, cell: usize) -> &[Lane] {
        &self.lanes[self.starts[cell]..self.starts[cell + 1]]
    }
}
