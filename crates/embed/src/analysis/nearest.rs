//! Each row's nearest other rows, from the nearest others of each distinct point.
//!
//! One search, and a sort of the rows by point.

use bytemuck::{Pod, Zeroable};
use heatwalk_kdtree::Index;
use heatwalk_store::{Array, Rows, Store};
use rayon::prelude::*;

use crate::Error;
use crate::distinct::Distinct;
use crate::table::read_all;

/// A row or a point, and how far it is.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Neighbour {
    pub distance: f64,
    pub index: u64,
}

/// Leaves the `count` nearest, in order. The lower index wins a tie.
pub(super) fn keep_nearest(found: &mut Vec<Neighbour>, count: usize) {
    found.sort_unstable_by_key(|neighbour| (neighbour.distance.to_bits(), neighbour.index));
    found.truncate(count);
}

/// For each row of `coordinates`, the `count + 1` nearest rows, which may include itself.
pub(super) fn by_coordinates(
    store: &Store,
    coordinates: &dyn Rows,
    count: usize,
) -> Result<Array<Neighbour>, Error> {
    let (n, k) = coordinates.shape();
    let mut points = store.with_capacity(Index::room_for(n) * k)?;
    read_all(coordinates, points.grow(n * k)?);
    // Adding zero turns −0 into 0, so that equal rows have equal bits.
    points.par_iter_mut().for_each(|x| *x += 0.0);
    let Distinct { index, first_row, firsts } = Distinct::of(store, points, k)?;

    let m = count.min(first_row.len() - 1);
    let lists = (m > 0).then(|| index.nearest(store, &index, m)).transpose()?;
    drop(index);
    let point_of_row = store.gather(&store.invert(&first_row, n)?, 1, &firsts)?;
    deal_out(store, &point_of_row, first_row.len(), count, |point| {
        let others = lists.iter().flat_map(move |lists| lists.view().entries(point));
        others.map(|(other, square)| Neighbour { distance: square.sqrt(), index: other as u64 })
    })
}

/// For each row, the `count + 1` nearest rows, given the `count` nearest `others` of each point.
pub(super) fn deal_out<I: Iterator<Item = Neighbour>>(
    store: &Store,
    point_of_row: &[u32],
    points: usize,
    count: usize,
    others: impl Fn(usize) -> I + Sync,
) -> Result<Array<Neighbour>, Error> {
    let (n, width) = (point_of_row.len(), count + 1);
    let mut members = store.tabulate(n, |row| u64::from(point_of_row[row]) << 32 | row as u64)?;
    members.par_sort_unstable();
    let is_start = |&at: &usize| at % n == 0 || members[at] >> 32 != members[at - 1] >> 32;
    let starts = store.collect((0..=n).filter(is_start))?;

    let mut lists = store.zeros::<Neighbour>(points * width)?;
    lists.par_chunks_mut(width).enumerate().for_each_init(Vec::new, |found, (point, out)| {
        found.clear();
        let itself = Neighbour { distance: 0.0, index: point as u64 };
        for Neighbour { distance, index } in others(point).chain([itself]) {
            let rows = &members[starts[index as usize]..starts[index as usize + 1]];
            let rows = rows.iter().take(width).map(|&member| u64::from(member as u32));
            found.extend(rows.map(|index| Neighbour { distance, index }));
            if found.len() > 4 * width {
                keep_nearest(found, width);
            }
        }
        keep_nearest(found, width);
        out.copy_from_slice(found);
    });
    Ok(store.gather(&lists, width, point_of_row)?)
}
