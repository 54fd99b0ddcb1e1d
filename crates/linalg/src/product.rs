//! The sparse block product `(Lx)_i = Σ_j K_ij (x_i − x_j)`, the hottest loop of all.
//!
//! Differences come before sums, so the error is relative to how much `x` varies along an edge,
//! not to `x`. That is what lets smooth vectors be handled in `f32`.

use std::array::from_fn;
use std::ops::{Range, Sub};

use bytemuck::Pod;
use heatwalk_store::SparseView;

/// Blocks of vectors are row-major, and a whole number of strips of this many columns wide.
pub(crate) const STRIP: usize = 8;

/// `f32` or `f64`.
pub(crate) trait Real:
    Pod + From<f32> + Into<f64> + Sub<Output = Self> + faer::traits::RealField
{
    fn fma(self, factor: Self, addend: Self) -> Self;
}

impl Real for f32 {
    #[inline(always)]
    fn fma(self, factor: Self, addend: Self) -> Self {
        self.mul_add(factor, addend)
    }
}

impl Real for f64 {
    #[inline(always)]
    fn fma(self, factor: Self, addend: Self) -> Self {
        self.mul_add(factor, addend)
    }
}

/// Runs `work`, with all that is inlined into it, on the best SIMD instructions of this processor.
#[inline(always)]
pub(crate) fn simd<R>(work: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(work)
}

/// Computes `Lx` on `rows`, for a block `x` that is `strips` wide. Each strip of the result goes
/// to `finish(row, strip, values)` while it is still in registers.
#[inline(always)]
pub(crate) fn sweep<T: Real, const N: usize>(
    edges: SparseView<'_>,
    rows: Range<usize>,
    x: &[[T; N]],
    strips: usize,
    mut finish: impl FnMut(usize, usize, [T; N]),
) {
    simd(
        #[inline(always)]
        || match strips {
            // With the row length a constant, an entry needs one bounds check and no multiply.
            1 => {
                for i in rows {
                    let [sum] = row(edges, i, |j| std::array::from_ref(&x[j]));
                    finish(i, 0, sum);
                }
            }
            2 => {
                let pairs = x.as_chunks::<2>().0;
                for i in rows {
                    let [first, second] = row(edges, i, |j| &pairs[j]);
                    finish(i, 0, first);
                    finish(i, 1, second);
                }
            }
            _ => {
                for i in rows {
                    // An odd last strip is paired with the one before it.
                    for strip in (0..strips).step_by(2) {
                        let start = strip.min(strips - 2);
                        let [first, second] =
                            row(edges, i, |j| &x[j * strips + start..][..2].as_chunks().0[0]);
                        if start == strip {
                            finish(i, start, first);
                        }
                        finish(i, start + 1, second);
                    }
                }
            }
        },
    );
}

#[inline(always)]
fn row<'a, T: Real + 'a, const N: usize, const S: usize>(
    edges: SparseView<'_>,
    i: usize,
    x: impl Fn(usize) -> &'a [[T; N]; S],
) -> [[T; N]; S] {
    let own = *x(i);
    let (columns, weights) = edges.row(i);
    // Two sums hide the latency of the multiply-add.
    let (mut even, mut odd) = ([[T::from(0.0); N]; S], [[T::from(0.0); N]; S]);
    for (j, weight) in columns.as_chunks::<2>().0.iter().zip(weights.as_chunks::<2>().0) {
        add(&mut even, &own, x(j[0] as usize), weight[0]);
        add(&mut odd, &own, x(j[1] as usize), weight[1]);
    }
    if let (Some(&j), Some(&weight)) = (columns.last(), weights.last()) {
        // An unpaired last entry, without a branch that would be mispredicted half the time.
        add(&mut even, &own, x(j as usize), weight * (columns.len() % 2) as f32);
    }
    from_fn(|s| from_fn(|lane| even[s][lane].fma(T::from(1.0), odd[s][lane])))
}

#[inline(always)]
fn add<T: Real, const N: usize, const S: usize>(
    sums: &mut [[T; N]; S],
    own: &[[T; N]; S],
    other: &[[T; N]; S],
    weight: f32,
) {
    let weight = T::from(weight);
    for s in 0..S {
        for lane in 0..N {
            sums[s][lane] = weight.fma(own[s][lane] - other[s][lane], sums[s][lane]);
        }
    }
}
