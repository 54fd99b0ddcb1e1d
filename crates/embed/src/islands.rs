//! Strays and islands: small groups that would otherwise each take a coordinate for themselves.
//!
//! Groups are the components of the edges of weight 0.01 or more. A connected kernel costs one
//! pass; one with strays or islands is copied once, without the former and with the latter's ties.

use heatwalk_kdtree::{Kernel, Link};
use heatwalk_linalg::Components;
use heatwalk_store::{Array, Packed, Store};
use rayon::prelude::*;

use crate::cloud::Cloud;
use crate::groups::{ANY_EDGE, Census, Core, Layout, split, stray_size};
use crate::kernel::suggest;
use crate::spacing::round_up;
use crate::{DiffusionMap, Disconnected, Epsilon, Error, Report};

/// The least weight of an edge that binds a group.
const BINDING: f64 = 0.01;

/// Small groups are exceptions up to this share of the weight.
const EXCEPTIONS: f64 = 0.1;

/// `r²/ε` at the longest binding edge of the fixed kernel.
pub(crate) fn binding_range(cutoff: f64) -> f64 {
    -BINDING.max(cutoff).ln()
}

impl Census {
    /// The share that is cut off, if it shows that `ε` is too small. Among a hundred points or
    /// fewer no group is small, so there it takes half the points to be alone.
    fn shattered(&self) -> Option<f64> {
        let (small, alone) = (
            self.share(|g| self.is_small(g)),
            self.sizes.iter().filter(|&&size| size == 1.0).count(),
        );
        let alone = alone as f64 / self.sizes.iter().sum::<f64>();
        (small > EXCEPTIONS || alone > 0.5).then_some(small.max(alone))
    }
}

impl DiffusionMap {
    /// Applies the `disconnected` policy to the kernel `matrix`. Hides the strays in the index, and
    /// returns their coordinates.
    pub(crate) fn treat(
        &self,
        store: &Store,
        cloud: &mut Cloud,
        kernel: &Kernel,
        matrix: Packed,
        report: &mut Report,
    ) -> Result<(Core, Array<f64>), Error> {
        let n = matrix.n_rows();
        let joining = self.disconnected == Disconnected::Join;
        let groups =
            Components::of(store, &matrix, if joining { BINDING as f32 } else { ANY_EDGE })?;
        let whole =
            |matrix, components| Ok((Core::whole(store, matrix, components)?, store.zeros(0)?));
        report.connected_components = groups.count;
        if groups.count == 1 {
            return whole(matrix, Some(groups));
        }
        match self.disconnected {
            Disconnected::Keep => return whole(matrix, None),
            Disconnected::Error => return Err(split(&cloud.members, &groups)),
            Disconnected::Join => {
                report.connected_components = Components::of(store, &matrix, ANY_EDGE)?.count
            }
        }

        let census = Census::of(store, &cloud.members, &groups)?;
        if let (Some(Epsilon::Value(epsilon)), Some(fraction)) = (self.epsilon, census.shattered())
        {
            let works = working_epsilon(store, cloud, groups, self.cutoff)?;
            return Err(Error::EpsilonTooSmall { epsilon, fraction, works });
        }
        let is_stray = |group: usize| {
            census.is_small(group) && census.sizes[group] <= stray_size(Some(kernel)) as f64
        };
        let fraction = census.share(is_stray);
        if fraction > 0.5 {
            return Err(Error::Clumps { fraction, size: stray_size(Some(kernel)) });
        }
        let exceptions = census.share(|group| census.is_small(group)) <= EXCEPTIONS;
        let is_island = |group: usize| exceptions && census.is_small(group) && !is_stray(group);
        let group_of = |point: usize| groups.labels[point] as usize;
        report
            .note_strays(cloud.members.rows_by_set(store, |i| is_stray(group_of(i)).then_some(0))?);
        report.note_islands(
            cloud
                .members
                .rows_by_set(store, |i| is_island(group_of(i)).then_some(groups.labels[i]))?,
        );

        let (mut layout, dim) =
            (Layout::without(store, n, |i| is_stray(group_of(i)))?, cloud.index.dim());
        let mut strays = store.zeros(layout.strays().len() * dim)?;
        for (&stray, point) in layout.strays().iter().zip(strays.chunks_mut(dim)) {
            cloud.index.read(stray as usize, point);
            cloud.index.hide(stray as usize);
        }
        layout.ties = tie_islands(store, cloud, &groups, is_island)?;
        cloud.index.rest();
        Ok((Core { matrix: layout.apply(store, matrix)?, components: None, layout }, strays))
    }
}

fn ends(groups: &Components, link: &Link) -> (u32, u32) {
    (groups.labels[link.from as usize], groups.labels[link.to as usize])
}

/// Links each island to its nearest outside point. Islands that only reach each other count as
/// one and are linked again. Returns both directions of each link, in order.
fn tie_islands(
    store: &Store,
    cloud: &Cloud,
    groups: &Components,
    is_island: impl Fn(usize) -> bool + Sync,
) -> Result<Array<[u32; 2]>, Error> {
    let mut links = store.zeros::<Link>(0)?;
    loop {
        let merged = groups.joined(store, links.par_iter().map(|link| ends(groups, link)))?;
        let mainland = merged.sums(store, |i| f64::from(!is_island(groups.labels[i] as usize)))?;
        if !mainland.contains(&0.0) {
            let mut ties =
                store.collect(links.iter().flat_map(|l| [[l.from, l.to], [l.to, l.from]]))?;
            ties.sort_unstable();
            return Ok(store.collect(ties.chunk_by(<[_; 2]>::eq).map(|same| same[0]))?);
        }
        links.extend_from_slice(
            &cloud.index.links_out(store, &merged.labels, |group| mainland[group] == 0.0)?,
        )?;
    }
}

/// An `ε` that is sure not to shatter the data: groups join their nearest neighbours until few
/// are small, and `ε` makes the longest of those links binding.
pub(crate) fn working_epsilon(
    store: &Store,
    cloud: &Cloud,
    mut groups: Components,
    cutoff: f64,
) -> Result<f64, Error> {
    let mut longest = 0.0f64;
    loop {
        let census = Census::of(store, &cloud.members, &groups)?;
        if census.shattered().is_none() {
            let needed = round_up(
                1.001 * longest / binding_range(cutoff) / cloud.space.scale / cloud.space.scale,
            );
            return Ok(suggest(store, cloud, cutoff)?.max(needed));
        }
        let wanted = |group| census.is_small(group) || census.sizes[group] == 1.0;
        let mut links = cloud.index.links_out(store, &groups.labels, wanted)?;
        links.sort_unstable_by(|a, b| a.distance.total_cmp(&b.distance));
        // The farthest few can stay apart, so that outliers do not set the bandwidth.
        let mut spared = 0.0;
        while let [_, .., last] = &links[..] {
            spared += census.shares[ends(&groups, last).0 as usize];
            if spared > EXCEPTIONS / 2.0 {
                break;
            }
            links.truncate(links.len() - 1);
        }
        longest = links.iter().map(|link| link.distance).fold(longest, f64::max);
        groups = groups.joined(store, links.par_iter().map(|link| ends(&groups, link)))?;
    }
}
