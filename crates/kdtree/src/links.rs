//! The shortest link from each of some groups of points to a point outside it.

use bytemuck::{Pod, Zeroable};
use heatwalk_store::{Array, Error, Store};
use rayon::prelude::*;

use crate::index::{Index, Kind};
use crate::search::Search;
use crate::tree::groups_of_nodes;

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

impl Index {
    /// The shortest link out of each group that is `wanted`, in increasing order of group.
    /// `groups` has each point's group. Hidden points are at neither end of a link.
    pub fn links_out(
        &self,
        store: &Store,
        groups: &[u32],
        wanted: impl Fn(usize) -> bool + Sync,
    ) -> Result<Array<Link>, Error> {
        let of_node = match &self.0 {
            Kind::Tree(tree) => groups_of_nodes(store, tree, groups)?,
            Kind::Cells(_) => store.zeros(0)?,
        };
        let nearest = Search::rows(store, self, self, 0, |search, rows, out| {
            for hits in search.outside(rows, (groups, &of_node), &wanted) {
                if let Some((to, distance)) = hits.iter().min_by_key(|hit| (hit.1.to_bits(), hit.0))
                {
                    out.push(to, distance);
                }
                out.end_row();
            }
        })?;
        let of_point = |from: usize| {
            let link = move |(to, distance)| Link { distance, from: from as u32, to: to as u32 };
            nearest.view().entries(from).map(link)
        };
        let mut links = store.collect((0..groups.len()).flat_map(of_point))?;
        let group = |link: &Link| groups[link.from as usize];
        links.par_sort_unstable_by_key(|link| (group(link), link.distance.to_bits(), link.from));
        store.collect(links.chunk_by(|a, b| group(a) == group(b)).map(|of_group| of_group[0]))
    }
}
