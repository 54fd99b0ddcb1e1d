//! Tree order: recursive median splits along the axis of most variance, in `O(n d log n)`.
//!
//! Rows are moved, not indexed, so every pass reads memory in sequence.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::ops::Range;

use heatwalk_store::PACK;

use crate::LEAF;

/// Rows from which a node's variances are estimated.
const SAMPLE: usize = 48;

/// Of a node's `leaves`, how many go to its first child.
#[inline(always)]
pub(crate) fn first_half(leaves: usize) -> usize {
    leaves / 2
}

/// Permutes the row-major `points`, and `ids` with them, into tree order. `keys` is scratch.
pub(crate) fn arrange<T: Copy + Into<f64> + Send>(
    points: &mut [T],
    ids: &mut [u32],
    keys: &mut [i64],
) {
    let n = ids.len();
    if n <= PACK {
        return;
    }
    let dim = points.len() / n;
    // Splitting goes on within a leaf, so that the rows of a pack have their neighbours in common.
    let unit = if n > LEAF { LEAF } else { PACK };
    let middle = first_half(n.div_ceil(unit)) * unit;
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

fn widest_axis<T: Copy + Into<f64>>(points: &[T], dim: usize) -> usize {
    const AXES: usize = 16;
    let rows = points.chunks_exact(dim).step_by((points.len() / dim).div_ceil(SAMPLE));
    let mut widest = (f64::NEG_INFINITY, 0);
    for first in (0..dim).step_by(AXES) {
        let (origin, mut sums, mut squares) = (&points[first..dim], [0.0; AXES], [0.0; AXES]);
        for row in rows.clone() {
            let offsets = row[first..].iter().zip(origin).map(|(&x, &from)| x.into() - from.into());
            for ((sum, squares), x) in sums.iter_mut().zip(&mut squares).zip(offsets) {
                (*sum, *squares) = (*sum + x, *squares + x * x);
            }
        }
        for (axis, (sum, squares)) in (first..dim).zip(sums.into_iter().zip(squares)) {
            let spread = squares - sum * sum / rows.len() as f64;
            widest = if spread >= widest.0 { (spread, axis) } else { widest };
        }
    }
    widest.1
}

/// Moves the `middle` rows that are lowest on `axis` to the front.
fn partition<T: Copy + Into<f64>>(
    points: &mut [T],
    ids: &mut [u32],
    keys: &mut [i64],
    axis: usize,
    middle: usize,
) {
    let dim = points.len() / ids.len();
    // Flipping a negative float's lower bits makes it sort as an integer, which is faster.
    let flip = |bits: i64| bits ^ ((bits >> 63) as u64 >> 1) as i64;
    keys.iter_mut()
        .zip(points.chunks_exact(dim))
        .for_each(|(key, row)| *key = flip(row[axis].into().to_bits() as i64));
    let pivot = f64::from_bits(flip(*keys.select_nth_unstable(middle).1) as u64);
    let (front, back) = bytemuck::cast_slice_mut::<i64, u32>(keys).split_at_mut(ids.len());
    // Rows on the wrong side trade places: with each other, and then with rows at the pivot.
    for (from_front, from_back) in [(Greater, Less), (Greater, Equal), (Equal, Less)] {
        let list = |rows: Range<usize>, wanted: Ordering, list: &mut [u32]| {
            let mut count = 0;
            for row in rows {
                let key: f64 = points[row * dim + axis].into();
                list[count] = row as u32;
                count += usize::from(i8::from(key > pivot) - i8::from(key < pivot) == wanted as i8);
            }
            count
        };
        let counts = (list(0..middle, from_front, front), list(middle..ids.len(), from_back, back));
        let (low, high) = points.split_at_mut(middle * dim);
        for (&a, &b) in front[..counts.0].iter().zip(&back[..counts.1]) {
            let (a, b) = (a as usize, b as usize);
            low[a * dim..][..dim].swap_with_slice(&mut high[(b - middle) * dim..][..dim]);
            ids.swap(a, b);
        }
        if (from_front, from_back) == (Greater, Less) && counts.0 == counts.1 {
            return;
        }
    }
}
