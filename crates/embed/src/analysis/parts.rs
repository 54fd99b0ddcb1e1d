//! [`Parts`]: a partition of the rows, numbered by falling size and then by first row.

use std::cmp::Reverse;

use heatwalk_store::{Array, Store};
use rayon::prelude::*;

use crate::{Error, Model};

/// The part of a row that is in none.
pub(super) const NONE: u32 = u32::MAX;

pub(super) struct Parts {
    pub of_row: Array<u32>,
    /// The rows in each part. None is empty.
    pub sizes: Array<u32>,
}

impl Parts {
    /// Renumbers labels that are below `count`, or [`NONE`].
    pub fn new(store: &Store, mut of_row: Array<u32>, count: usize) -> Result<Self, Error> {
        let mut census = store.tabulate(count, |label| [0, NONE, label as u32])?;
        for (row, &label) in (0..).zip(&*of_row).filter(|row| *row.1 != NONE) {
            let [size, first, _] = &mut census[label as usize];
            (*size, *first) = (*size + 1, row.min(*first));
        }
        census.par_sort_unstable_by_key(|&[size, first, label]| (Reverse(size), first, label));
        let rank = store.invert(&store.tabulate(count, |rank| census[rank][2])?, count)?;
        of_row
            .par_iter_mut()
            .for_each(|label| *label = *rank.get(*label as usize).unwrap_or(&NONE));
        let sizes =
            store.collect(census.iter().map(|part| part[0]).take_while(|&size| size > 0))?;
        Ok(Self { of_row, sizes })
    }
}

impl Model {
    pub(crate) fn n_components(&self) -> usize {
        self.labels.par_iter().with_min_len(1 << 14).max().map_or(1, |&last| last as usize + 1)
    }

    /// The components. A placed row is in that of its likeliest first step, if it has one.
    pub(super) fn components(&self) -> Result<Parts, Error> {
        let (nodes, k, count) = (self.mass.len(), self.report.gaps.len(), self.n_components());
        let mut of_row = self.store.gather(&self.labels, 1, &self.place_of_row)?;
        for (row, &place) in self.place_of_row.iter().enumerate() {
            let Some(placed) = (place as usize).checked_sub(nodes) else { continue };
            // Only a row of zeros can lack a way in, so the chain is seldom needed.
            if count > 1 || self.values[row * k..][..k].iter().all(|&x| x == 0.0) {
                let entrance = self.chain()?.entrances.view().entries(placed);
                let likeliest = entrance.max_by_key(|&(node, p)| (p.to_bits(), node));
                of_row[row] = likeliest.map_or(NONE, |(node, _)| self.labels[node]);
            }
        }
        Parts::new(&self.store, of_row, count)
    }
}
