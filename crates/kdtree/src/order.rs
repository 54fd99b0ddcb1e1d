//! Tree order: recursive median splits along the axis of most variance, in `O(n d log n)`.
//!
//! Rows are moved, not indexed, so every pass reads memory in sequence.

use crate::LEAF;

/// Rows from which a node's variances are estimated.
const SAMPLE: usize = 48;

/// Of a node's `leaves`, how many go to its first child.
#[inline(always)]
pub(crate) fn first_half(leaves: usize) -> usize {
    leaves / 2
}

/// Permutes the row-major `points`, and `ids` with them, into tree order. `keys` is scratch.
pub(crate) fn arrange(points: &mut [f64], ids: &mut [u32], keys: &mut [f64]) {
    let n = ids.len();
    if n <= LEAF {
        return;
    }
    let dim = points.len() / n;
    let middle = first_half(n.div_ceil(LEAF)) * LEAF;
    partition(points, ids, keys, widest_axis(points, dim), middle);
    let (points, ids, keys) =
        (points.split_at_mut(middle * dim), ids.split_at_mut(middle), keys.split_at_mut(middle));
    let mut first = || arrange(points.0, ids.0, keys.0);
    let mut second = || arrange(points.1, ids.1, keys.1);
    if n * dim > 1 << 13 {
        rayon::join(first, second);
    } else {
        first();
        second();
    }
}

fn widest_axis(points: &[f64], dim: usize) -> usize {
    let step = (points.len() / dim).div_ceil(SAMPLE) * dim;
    let spread = |axis: usize| {
        let (mut count, mut sum, mut squares) = (0.0, 0.0, 0.0);
        for x in points[axis..].iter().step_by(step).map(|x| x - points[axis]) {
            (count, sum, squares) = (count + 1.0, sum + x, squares + x * x);
        }
        squares - sum * sum / count
    };
    (0..dim).map(|axis| (spread(axis), axis)).max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0, |w| w.1)
}

/// Moves the `middle` rows that are lowest on `axis` to the front.
fn partition(points: &mut [f64], ids: &mut [u32], keys: &mut [f64], axis: usize, middle: usize) {
    let dim = points.len() / ids.len();
    keys.iter_mut().zip(points.chunks_exact(dim)).for_each(|(key, row)| *key = row[axis]);
    let (lower, &mut pivot, _) = keys.select_nth_unstable_by(middle, f64::total_cmp);
    let mut ties = lower.iter().filter(|&&key| key == pivot).count();
    let mut front = 0;
    for i in 0..ids.len() {
        let key = points[i * dim + axis];
        let tied = (key == pivot) & (ties > 0);
        ties -= usize::from(tied);
        // Swapping a row that stays behind is harmless, and cheaper than a mispredicted branch.
        if front < i {
            let (before, from) = points.split_at_mut(i * dim);
            before[front * dim..][..dim].swap_with_slice(&mut from[..dim]);
            ids.swap(front, i);
        }
        front += usize::from((key < pivot) | tied);
    }
}
