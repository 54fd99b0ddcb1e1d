//! The nearest point of another group.
//!
//! Nodes that hold only the query's own group are skipped, so a large group costs no more a
//! point than a small one.

use heatwalk_store::{Array, Error, Store};

use super::Tree;
use super::lanes::{Mask, bits};
use super::walk::{Visitor, walk};
use crate::hits::Hits;
use crate::{LEAF, Lanes};
use pulp::Simd;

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
    fn visit<S: Simd>(
        &mut self,
        _: S,
        query: usize,
        first: usize,
        distances: &Lanes,
        chosen: Mask,
    ) {
        for lane in bits(chosen).filter(|lane| self.of_point[first + lane] != self.groups[query]) {
            if distances[lane] < self.limits[query] {
                self.limits[query] = distances[lane];
                self.nearest[query] = Some((first + lane) as u32);
            }
        }
    }
}

/// The group of each node of `tree`, if it has only one.
pub(crate) fn groups_of_nodes(
    store: &Store,
    tree: &Tree,
    groups: &[u32],
) -> Result<Array<u32>, Error> {
    tree.summarise(store, |i| groups[i], |a, b| if a == b { a } else { MIXED })
}

impl Tree {
    /// For each point of `leaf` that is `wanted`, a nearest point of another group.
    pub fn outside(
        &self,
        leaf: usize,
        (of_point, of_node): (&[u32], &[u32]),
        wanted: impl Fn(usize) -> bool,
        hits: &mut [Hits],
    ) {
        let own = &of_point[leaf * LEAF..][..hits.len()];
        let asks = |q: usize| q < own.len() && wanted(leaf * LEAF + q);
        let mut search = Outside {
            of_point,
            of_node,
            groups: std::array::from_fn(|q| own.get(q).copied().unwrap_or(MIXED)),
            limits: std::array::from_fn(|q| if asks(q) { f64::INFINITY } else { NOTHING }),
            nearest: [None; LEAF],
        };
        walk(self, self, leaf, &mut search);
        for ((hits, nearest), distance) in hits.iter_mut().zip(search.nearest).zip(search.limits) {
            nearest.into_iter().for_each(|j| hits.push(j, distance));
        }
    }
}
