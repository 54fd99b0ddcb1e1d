//! The shortest link from each of some groups of points to a point outside it.
//!
//! Nodes that hold only the query's own group are skipped, so a large group costs no more a
//! point than a small one.

use bytemuck::{Pod, Zeroable};
use heatwalk_store::{Array, Error, Store};
use rayon::prelude::*;

use crate::lanes::{Mask, bits};
use crate::tree::Tree;
use crate::walk::{Visitor, walk};
use crate::{LEAF, Lanes};

/// Two points and their squared distance.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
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

/// The leaves whose links are held on the heap at once.
const WAVE: usize = 2048;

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
        wanted: impl Fn(usize) -> bool + Sync,
    ) -> Result<Array<Link>, Error> {
        let of_node =
            self.summarise(store, |i| groups[i], |a, b| if a == b { a } else { MIXED })?;
        let of_leaf = |leaf: usize| {
            let own = &groups[leaf * LEAF..][..self.leaf_len(leaf)];
            let asks = |q: usize| own.get(q).is_some_and(|&group| wanted(group as usize));
            let mut search = Outside {
                of_point: groups,
                of_node: &of_node,
                groups: std::array::from_fn(|q| own.get(q).copied().unwrap_or(MIXED)),
                limits: std::array::from_fn(|q| if asks(q) { f64::INFINITY } else { NOTHING }),
                nearest: [None; LEAF],
            };
            walk(self, self, leaf, &mut search);
            let found = move |q: usize| {
                Some(Link {
                    distance: search.limits[q],
                    from: (leaf * LEAF + q) as u32,
                    to: search.nearest[q]?,
                })
            };
            (0..LEAF).filter_map(found)
        };
        let mut links = store.with_capacity(0)?;
        for first in (0..self.n_leaves()).step_by(WAVE) {
            let wave = (first..self.n_leaves().min(first + WAVE)).into_par_iter();
            links.extend_from_slice(&wave.flat_map_iter(of_leaf).collect::<Vec<_>>())?;
        }
        let group = |link: &Link| groups[link.from as usize];
        links.par_sort_unstable_by_key(|link| (group(link), link.distance.to_bits(), link.from));
        store.collect(links.chunk_by(|a, b| group(a) == group(b)).map(|of_group| of_group[0]))
    }
}
