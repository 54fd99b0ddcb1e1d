//! A parallel pass over a table whose result does not depend on the number of threads.

use std::ops::Range;

use heatwalk_store::{Interrupt, Rows, Store};
use rayon::prelude::*;

use crate::Error;

/// Enough to keep a workstation busy, and few enough that merging them costs little.
const MOST_PARTS: usize = 64;

/// Merges, in order, what `part` makes of consecutive runs of the rows. The error is that of the
/// earliest run. A part takes `bytes` of heap, and a thread holds one at a time.
pub(super) fn pass<T: Send>(
    store: &Store,
    rows: &dyn Rows,
    bytes: usize,
    part: impl Fn(Range<usize>) -> Result<T, Error> + Sync,
    merge: impl Fn(&mut T, T),
) -> Result<T, Error> {
    let (n, columns) = rows.shape();
    let entries = rows.sparse().map_or(n.saturating_mul(columns), |sparse| sparse.n_entries() + n);
    let step = n.div_ceil((entries / (bytes / 8).max(1 << 14)).clamp(1, MOST_PARTS));
    let runs: Vec<_> = (0..n).step_by(step).map(|first| first..n.min(first + step)).collect();
    // A tight budget idles some threads, which changes no result.
    let mut threads = rayon::current_num_threads().min(runs.len());
    let _room = loop {
        match store.reserve((bytes as u64).saturating_mul(threads as u64 + 1)) {
            Err(_) if threads > 1 => threads /= 2,
            room => break room?,
        }
    };

    let mut total: Option<T> = None;
    for wave in runs.chunks(threads) {
        Interrupt::check()?;
        for result in wave.par_iter().cloned().map(&part).collect::<Vec<_>>() {
            match &mut total {
                Some(total) => merge(total, result?),
                None => total = Some(result?),
            }
        }
    }
    Ok(total.expect("the table has rows"))
}

/// Adds `part` to `total`, entry by entry.
pub(super) fn add(total: &mut [f64], part: &[f64]) {
    total.iter_mut().zip(part).for_each(|(total, part)| *total += part);
}
