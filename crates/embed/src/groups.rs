//! Strays and islands: small groups that would otherwise each take a coordinate for themselves.
//!
//! Groups are the components of the edges of weight 0.01 or more. A connected kernel costs one
//! pass; one with strays or islands is copied once, without the former and with the latter's ties.

use heatwalk_kdtree::Link;
use heatwalk_linalg::Components;
use heatwalk_store::{Array, Packed, Store};

use crate::bandwidth::round_up;
use crate::cloud::Cloud;
use crate::kernel::{Kernel, suggest};
use crate::{DiffusionMap, Disconnected, Epsilon, Error, Report};

/// The least weight of an edge that binds a group.
const BINDING: f64 = 0.01;

/// A group other than the largest is small under this share of the weight.
const SMALL: f64 = 0.01;

/// Small groups are exceptions up to this share of the weight.
const EXCEPTIONS: f64 = 0.1;

/// The least weight of any edge.
pub(crate) const ANY_EDGE: f32 = f32::from_bits(1);

/// `r²/ε` at the longest binding edge of the fixed kernel.
pub(crate) fn binding_range(cutoff: f64) -> f64 {
    -BINDING.max(cutoff).ln()
}

/// The graph that is solved.
pub(crate) struct Core {
    /// The kernel between its nodes, without the diagonal.
    pub matrix: Packed,
    /// Its components, where they are known already.
    pub components: Option<Components>,
    /// The point at each node, and then the strays.
    pub points: Array<u32>,
    /// The inverse of `points`.
    pub places: Array<u32>,
    /// The strays' coordinates.
    pub strays: Array<f64>,
}

/// The share of the weight and the number of points in each group.
struct Census {
    shares: Array<f64>,
    sizes: Array<f64>,
    largest: usize,
}

impl Census {
    fn of(store: &Store, cloud: &Cloud, groups: &Components) -> Result<Self, Error> {
        let mut shares = groups.sums(store, |i| cloud.weights[i])?;
        let total: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= total);
        let largest =
            (0..groups.count).max_by(|&a, &b| shares[a].total_cmp(&shares[b])).unwrap_or(0);
        Ok(Self { shares, sizes: groups.sums(store, |_| 1.0)?, largest })
    }

    fn is_small(&self, group: usize) -> bool {
        group != self.largest && self.shares[group] < SMALL
    }

    fn share(&self, counts: impl Fn(usize) -> bool) -> f64 {
        (0..self.shares.len()).filter(|&group| counts(group)).map(|group| self.shares[group]).sum()
    }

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

/// Applies the `disconnected` policy to the kernel `matrix`, and hides the strays in the tree.
pub(crate) fn treat(
    store: &Store,
    cloud: &mut Cloud,
    kernel: &Kernel,
    matrix: Packed,
    options: &DiffusionMap,
    report: &mut Report,
) -> Result<Core, Error> {
    let n = matrix.n_rows();
    let joining = options.disconnected == Disconnected::Join;
    let groups = Components::of(store, &matrix, if joining { BINDING as f32 } else { ANY_EDGE })?;
    let whole = |matrix, components| {
        let identity = || store.tabulate(n, |i| i as u32);
        Ok(Core {
            matrix,
            components,
            points: identity()?,
            places: identity()?,
            strays: store.zeros(0)?,
        })
    };
    report.connected_components = groups.count;
    if groups.count == 1 {
        return whole(matrix, Some(groups));
    }
    match options.disconnected {
        Disconnected::Keep => return whole(matrix, None),
        Disconnected::Error => {
            let other = groups.labels.iter().position(|&group| group == 1).unwrap_or(0);
            let rows = [cloud.first_row[0], cloud.first_row[other]];
            return Err(Error::Disconnected { components: groups.count, rows });
        }
        Disconnected::Join => {
            report.connected_components = Components::of(store, &matrix, ANY_EDGE)?.count
        }
    }

    let census = Census::of(store, cloud, &groups)?;
    if let (Some(Epsilon::Value(epsilon)), Some(fraction)) = (options.epsilon, census.shattered()) {
        let works = working_epsilon(store, cloud, groups, options.cutoff)?;
        return Err(Error::EpsilonTooSmall { epsilon, fraction, works });
    }
    let is_stray =
        |group: usize| census.is_small(group) && census.sizes[group] <= kernel.stray_size() as f64;
    let fraction = census.share(is_stray);
    if fraction > 0.5 {
        return Err(Error::Clumps { fraction, size: kernel.stray_size() });
    }
    let exceptions = census.share(|group| census.is_small(group)) <= EXCEPTIONS;
    let is_island = |group: usize| exceptions && census.is_small(group) && !is_stray(group);
    let group_of = |point: usize| groups.labels[point] as usize;
    report.note_strays(cloud.rows_by_set(store, |i| is_stray(group_of(i)).then_some(0))?);
    report.note_islands(
        cloud.rows_by_set(store, |i| is_island(group_of(i)).then_some(groups.labels[i]))?,
    );
    if report.strays.is_empty() && report.islands.is_empty() {
        return whole(matrix, None);
    }

    let among =
        |strays: bool| (0..n as u32).filter(move |&i| is_stray(group_of(i as usize)) == strays);
    let (mut points, mut strays) = (store.collect(among(false))?, store.zeros(0)?);
    let nodes = points.len();
    for stray in among(true) {
        points.push(stray)?;
        cloud.tree.point(stray as usize).try_for_each(|x| strays.push(x))?;
        cloud.tree.hide(stray as usize);
    }
    let places = store.invert(&points, n)?;
    let ties = tie_islands(store, cloud, &groups, is_island)?;
    let matrix = rebuild(store, &matrix, &points[..nodes], &places, &ties)?;
    Ok(Core { matrix, components: None, points, places, strays })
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
    is_island: impl Fn(usize) -> bool,
) -> Result<Vec<(u32, u32)>, Error> {
    let mut links = store.zeros::<Link>(0)?;
    loop {
        let merged = groups.joined(store, links.iter().map(|link| ends(groups, link)))?;
        let mainland = merged.sums(store, |i| f64::from(!is_island(groups.labels[i] as usize)))?;
        if !mainland.contains(&0.0) {
            let mut ties: Vec<_> =
                links.iter().flat_map(|l| [(l.from, l.to), (l.to, l.from)]).collect();
            ties.sort_unstable();
            ties.dedup();
            return Ok(ties);
        }
        links.extend_from_slice(
            &cloud.tree.links_out(store, &merged.labels, |group| mainland[group] == 0.0)?,
        )?;
    }
}

/// The kernel between `points`, with weight 1/e on the `ties`.
fn rebuild(
    store: &Store,
    matrix: &Packed,
    points: &[u32],
    places: &[u32],
    ties: &[(u32, u32)],
) -> Result<Packed, Error> {
    let (view, nodes) = (matrix.view(), points.len());
    Ok(Packed::build(
        store,
        nodes,
        2 * (matrix.packs().n_entries() * 9 / 8 + ties.len()),
        Default::default,
        |scratch, rows, out| {
            for &point in &points[rows] {
                let ties = &ties[ties.partition_point(|tie| tie.0 < point)..];
                let tied = || {
                    ties.iter().take_while(|tie| tie.0 == point).map(|tie| places[tie.1 as usize])
                };
                let (renumbered, weights): &mut (Vec<u32>, Vec<f32>) = scratch;
                renumbered.clear();
                renumbered.extend(view.lane(point as usize).map(|(j, _)| places[j]));
                weights.clear();
                weights.extend(view.lane(point as usize).map(|(_, weight)| weight));
                for node in tied() {
                    renumbered.iter_mut().filter(|j| **j == node).for_each(|j| *j = u32::MAX);
                    out.push(node, (-1.0f32).exp());
                }
                out.add_some(renumbered, weights, |j, weight| {
                    ((j as usize) < nodes) & (weight > 0.0)
                });
                out.end_row();
            }
        },
    )?)
}

/// An `ε` that is sure not to shatter the data: groups join their nearest neighbours until few
/// are small, and `ε` makes the longest of those links binding.
fn working_epsilon(
    store: &Store,
    cloud: &Cloud,
    mut groups: Components,
    cutoff: f64,
) -> Result<f64, Error> {
    let mut longest = 0.0f64;
    loop {
        let census = Census::of(store, cloud, &groups)?;
        if census.shattered().is_none() {
            let needed = round_up(cloud.to_user_units(1.001 * longest / binding_range(cutoff)));
            return Ok(suggest(store, cloud, cutoff)?.max(needed));
        }
        let wanted = |group| census.is_small(group) || census.sizes[group] == 1.0;
        let mut links = cloud.tree.links_out(store, &groups.labels, wanted)?;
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
        groups = groups.joined(store, links.iter().map(|link| ends(&groups, link)))?;
    }
}
