//! The shortest link from each of some groups of points to a point outside it.
//!
//! Nodes that hold only the query's own group are skipped, so a large group costs no more a
//! point than a small one.

use heatwalk_store::{Error, Store};
use rayon::prelude::*;

use crate::lanes::{Mask, bits};
use crate::tree::Tree;
use crate::walk::{Visitor, walk};
use crate::{LEAF, Lanes};

/// Two points and their squared distance.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Link {
    /// The squared distance.
    pub distance: f64,
    /// The point in the group.
    pub from: u32,
    /// The point outside it.
    pub to: u32,
}

/// The group of a node that holds several.
const MIXED: u32 = u32::MAX;

/// A limit that no distance meets.
const NOTHING: f64 = -1.0;

struct Outside<'a> {
    of_point: &'a [u32],
    of_node: &'a [u32],
    groups: [u32; LEAF],
    limits: Lanes,
    nearest: [Option<u32>; LEAF],
}

impl Visitor for Outside<'_> {
    const SHRINKS: bool = true;

    #[inline(always)]
    fn limits(&self, node: usize) -> Lanes {
        std::array::from_fn(|q| {
            if self.groups[q] == self.of_node[node] { NOTHING } else { self.limits[q] }
        })
    }

    #[inline(always)]
    fn visit(&mut self, query: usize, first: usize, distances: &Lanes, chosen: Mask) {
        for lane in bits(chosen).filter(|lane| self.of_point[first + lane] != self.groups[query]) {
            if distances[lane] < self.limits[query] {
                self.limits[query] = distances[lane];
                self.nearest[query] = Some((first + lane) as u32);
            }
        }
    }
}

impl Tree {
    /// The shortest link out of each group that is `wanted`, in increasing order of group.
    /// `groups` has each point's group. Hidden points are at neither end of a link.
    pub fn links_out(
        &self,
        store: &Store,
        groups: &[u32],
        wanted: &[bool],
    ) -> Result<Vec<Link>, Error> {
        let of_node =
            self.summarise(store, |i| groups[i], |a, b| if a == b { a } else { MIXED })?;
        let of_leaf = |(leaf, own): (usize, &[u32])| {
            let asks = |q: usize| own.get(q).is_some_and(|&group| wanted[group as usize]);
            let mut search = Outside {
                of_point: groups,
                of_node: &of_node,
                groups: std::array::from_fn(|q| own.get(q).copied().unwrap_or(MIXED)),
                limits: std::array::from_fn(|q| if asks(q) { f64::INFINITY } else { NOTHING }),
                nearest: [None; LEAF],
            };
            walk(self, self, leaf, &mut search);
            let (limits, nearest) = (search.limits, search.nearest);
            (0..LEAF).filter_map(move |q| {
                Some(Link { distance: limits[q], from: (leaf * LEAF + q) as u32, to: nearest[q]? })
            })
        };
        let mut links: Vec<_> =
            groups.par_chunks(LEAF).enumerate().flat_map_iter(of_leaf).collect();
        links.par_sort_unstable_by_key(|l| (groups[l.from as usize], l.distance.to_bits(), l.from));
        links.dedup_by_key(|link| groups[link.from as usize]);
        Ok(links)
    }
}
