//! A symmetric kernel straight from the tree, in packs: two points are linked if either lies within
//! the other's reach. One walk a leaf, and no list of neighbours is ever stored.

use std::array::from_fn;
use std::hint::select_unpredictable;

use heatwalk_store::{Error, PACK, Pack, Packed, RowWriter, Sparse, Store, simd};
use pulp::Simd;

use super::Tree;
use super::lanes::{Mask, bits, within};
use super::walk::{Visitor, walk};
use crate::gaussian::stored_decay;
use crate::{LEAF, Lanes};

/// What makes a kernel. All distances are squared.
pub(crate) trait Profile: Sync {
    /// The distance within which `point` is linked to all others.
    fn reach(&self, point: usize) -> f64;

    /// The longest reach below a node.
    fn longest_reach(&self, node: usize) -> f64;

    /// `−ln W` for the four points from `first` on, at these `distances` from `other`.
    fn exponents(&self, first: usize, other: usize, distances: [f64; PACK]) -> [f64; PACK];
}

impl Tree {
    /// The kernel without its diagonal, with room for `expected` columns of packs at first.
    pub fn matrix(
        &self,
        store: &Store,
        profile: &impl Profile,
        expected: usize,
    ) -> Result<Packed, Error> {
        let runs = (self.len.div_ceil(PACK), LEAF / PACK);
        let fill = |found: &mut Found, packs: std::ops::Range<usize>, out: &mut RowWriter<Pack>| {
            self.link(profile, packs.start * PACK / LEAF, found);
            simd(
                #[inline(always)]
                || {
                    for pack in packs {
                        found.write(profile, pack * PACK, out);
                    }
                },
            );
        };
        let packs = Sparse::build_in_runs(store, runs, expected, Found::default, fill)?;
        Ok(Packed::from_packs(packs, self.len))
    }

    /// Whether a sample of leaves meets few others in vain. The long reach of an outlier brings its
    /// whole leaf to all that lie within it.
    pub fn suits(&self, profile: &impl Profile) -> bool {
        let (mut found, mut linked) = (Found::default(), 0);
        for leaf in (0..self.n_leaves()).step_by(self.n_leaves().div_ceil(64)) {
            self.link(profile, leaf, &mut found);
            linked += found.count;
        }
        found.met <= 8 * linked
    }

    fn link(&self, profile: &impl Profile, leaf: usize, found: &mut Found) {
        let last = self.len - 1;
        let own = reaches(profile, leaf * LEAF, last);
        found.count = 0;
        let at = usize::MAX;
        walk(self, self, leaf, &mut Linking { profile, last, own, at, theirs: own, found });
    }
}

#[inline(always)]
fn reaches(profile: &impl Profile, first: usize, last: usize) -> Lanes {
    let mut reaches = [0.0; LEAF];
    for (point, reach) in (first..).zip(&mut reaches) {
        *reach = profile.reach(last.min(point));
    }
    reaches
}

/// The links from the leaf of queries to one leaf of points.
#[derive(Default)]
struct Meeting {
    first: usize,
    /// For each query, the points that it is linked to.
    linked: [Mask; LEAF],
    distances: [Lanes; LEAF],
}

#[derive(Default)]
struct Found {
    /// The first `count` are in use.
    meetings: Vec<Meeting>,
    count: usize,
    /// The leaves that were looked at, in all walks.
    met: usize,
    columns: Vec<u32>,
    entries: Vec<[f64; PACK]>,
}

impl Found {
    /// Writes the pack that starts at point `first`.
    #[inline(always)]
    fn write(&mut self, profile: &impl Profile, first: usize, out: &mut RowWriter<Pack>) {
        let (pack, mut len) = (first % LEAF / PACK, 0);
        self.columns.resize(self.columns.len().max(self.count * LEAF), 0);
        self.entries.resize(self.columns.len(), [0.0; PACK]);
        let (columns, entries) = (&mut self.columns[..], &mut self.entries[..]);
        for meeting in &self.meetings[..self.count] {
            let linked: [Mask; PACK] = meeting.linked.as_chunks().0[pack];
            let distances: &[Lanes; PACK] = &meeting.distances.as_chunks().0[pack];
            for lane in bits(linked.iter().fold(0, |any, mask| any | mask)) {
                columns[len] = (meeting.first + lane) as u32;
                entries[len] = from_fn(|r| {
                    let (is_linked, distance) = (linked[r] >> lane & 1 == 1, distances[r][lane]);
                    select_unpredictable(is_linked, distance, f64::INFINITY)
                });
                len += 1;
            }
        }
        for (entry, &other) in entries[..len].iter_mut().zip(&*columns) {
            *entry = profile.exponents(first, other as usize, *entry);
        }
        let weights = out.add(&columns[..len]).as_flattened_mut();
        for (weight, &exponent) in weights.iter_mut().zip(entries.as_flattened()) {
            *weight = stored_decay(exponent);
        }
        out.end_row();
    }
}

struct Linking<'a, P> {
    profile: &'a P,
    last: usize,
    /// The reaches of the queries.
    own: Lanes,
    /// The first point of the leaf that was last looked at, and that leaf's reaches.
    at: usize,
    theirs: Lanes,
    found: &'a mut Found,
}

#[inline(always)]
fn at_least(reaches: &Lanes, least: f64) -> Lanes {
    let mut raised = *reaches;
    for reach in &mut raised {
        *reach = if *reach > least { *reach } else { least };
    }
    raised
}

impl<P: Profile> Visitor for Linking<'_, P> {
    const SHRINKS: bool = false;

    #[inline(always)]
    fn limits(&self, node: usize) -> Lanes {
        at_least(&self.own, self.profile.longest_reach(node))
    }

    #[inline(always)]
    fn visit<S: Simd>(&mut self, simd: S, query: usize, first: usize, to: &Lanes, chosen: Mask) {
        let Found { meetings, count, met, .. } = self.found;
        if self.at != first {
            (self.at, self.theirs) = (first, reaches(self.profile, first, self.last));
            *met += 1;
        }
        let linked = chosen & within(simd, to, &at_least(&self.theirs, self.own[query]));
        if linked == 0 {
            return;
        }
        if *count == 0 || meetings[*count - 1].first != first {
            meetings.resize_with(meetings.len().max(*count + 1), Meeting::default);
            (meetings[*count].first, meetings[*count].linked) = (first, [0; LEAF]);
            *count += 1;
        }
        let meeting = &mut meetings[*count - 1];
        (meeting.linked[query], meeting.distances[query]) = (linked, *to);
    }
}
