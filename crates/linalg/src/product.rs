//! The sparse block product `(Lx)_i = Σ_j K_ij (x_i − x_j)`, the hottest loop of all.
//!
//! A pack of four rows loads each row of `x` once and does four multiply-adds with it. The pack's
//! first row is subtracted from everything beforehand, so the error is relative to how much `x`
//! varies nearby, not to `x`. That is what lets smooth vectors be handled in `f32`.

use std::array::from_fn;
use std::ops::{Add, Range, Sub};

use bytemuck::Pod;
use heatwalk_store::{Array, Error, PACK, Pack, Packed, Store, prefetch, simd_by_size};

/// Blocks of vectors are row-major, and a whole number of strips of this many columns wide.
pub(crate) const STRIP: usize = 8;

/// Strips of `f32` are taken in twos where the width allows it, which fills a 512-bit register.
pub(crate) const WIDE_STRIP: usize = 2 * STRIP;

/// The bytes that one prefetch loads.
const LINE: usize = 64;

/// How many entries ahead the rows of `x` are fetched.
const LOOKAHEAD: usize = 192;

/// `f32` or `f64`.
pub(crate) trait Real:
    Pod + From<f32> + Into<f64> + Add<Output = Self> + Sub<Output = Self> + faer::traits::RealField
{
    fn fma(self, factor: Self, addend: Self) -> Self;

    fn narrow(value: f64) -> Self;

    /// `weights` in this type, in `buffer` if they must be converted.
    fn convert<'a>(weights: &'a [Pack], buffer: &'a mut Vec<[Self; PACK]>) -> &'a [[Self; PACK]];
}

impl Real for f32 {
    #[inline(always)]
    fn narrow(value: f64) -> Self {
        value as f32
    }

    #[inline(always)]
    fn fma(self, factor: Self, addend: Self) -> Self {
        self.mul_add(factor, addend)
    }

    #[inline(always)]
    fn convert<'a>(weights: &'a [Pack], _: &'a mut Vec<Pack>) -> &'a [Pack] {
        weights
    }
}

impl Real for f64 {
    #[inline(always)]
    fn narrow(value: f64) -> Self {
        value
    }

    #[inline(always)]
    fn fma(self, factor: Self, addend: Self) -> Self {
        self.mul_add(factor, addend)
    }

    #[inline(always)]
    fn convert<'a>(weights: &'a [Pack], buffer: &'a mut Vec<[Self; PACK]>) -> &'a [[Self; PACK]] {
        if buffer.len() < weights.len() {
            buffer.resize(2 * weights.len(), [0.0; PACK]);
        }
        for (wide, &weight) in buffer.as_flattened_mut().iter_mut().zip(weights.as_flattened()) {
            *wide = weight.into();
        }
        &buffer[..weights.len()]
    }
}

/// The off-diagonal of `K`, with the row sums that make it a Laplacian.
#[derive(Debug)]
pub(crate) struct Edges {
    pub matrix: Packed,
    pub sums: Array<[f64; PACK]>,
}

impl Edges {
    pub fn new(store: &Store, matrix: Packed) -> Result<Self, Error> {
        let view = matrix.view();
        let add = |sums: [f64; PACK], weights: &Pack| from_fn(|r| sums[r] + f64::from(weights[r]));
        let sums = store.tabulate(matrix.packs().n_rows(), |pack| {
            view.row(pack).1.iter().fold([0.0; PACK], add)
        })?;
        Ok(Self { matrix, sums })
    }

    /// Computes `Lx` on `rows`, which start at a pack, for a block `x` that is `strips` wide.
    /// Each strip of the result goes to `finish(row, strip, values)` from registers.
    #[inline(always)]
    pub fn sweep<T: Real, const N: usize>(
        &self,
        rows: Range<usize>,
        x: &[[T; N]],
        strips: usize,
        finish: impl FnMut(usize, usize, [T; N]),
    ) {
        // Eight registers of sums keep the multipliers busy, and a constant row length saves the
        // multiplies of indexing.
        simd_by_size(
            #[inline(always)]
            move |register| match (strips, size_of::<[T; N]>() <= register.max(32)) {
                (1, _) => self.packs::<T, N, 1>(rows, x, 1, finish),
                (2, true) => self.packs::<T, N, 2>(rows, x, 2, finish),
                (2, false) => self.packs::<T, N, 1>(rows, x, 2, finish),
                (_, true) => self.packs::<T, N, 2>(rows, x, strips, finish),
                (_, false) => self.packs::<T, N, 1>(rows, x, strips, finish),
            },
        );
    }

    /// Takes `S` strips at a time.
    #[inline(always)]
    fn packs<T: Real, const N: usize, const S: usize>(
        &self,
        rows: Range<usize>,
        x: &[[T; N]],
        strips: usize,
        mut finish: impl FnMut(usize, usize, [T; N]),
    ) {
        let (view, totals, mut buffer) = (self.matrix.view(), &*self.sums, Vec::new());
        for first in rows.clone().step_by(PACK) {
            let ((columns, stored), ahead) =
                (view.row(first / PACK), view.ahead(first / PACK, LOOKAHEAD));
            let weights = T::convert(stored, &mut buffer);
            for wanted in (0..strips).step_by(S) {
                // An odd last strip is taken with the one before it.
                let strip = wanted.min(strips - S);
                let x = &x[strip..];
                let starts = x.len() + 1 - S;
                let row = |j: usize| {
                    assert!(j * strips < starts);
                    &x[j * strips..][..S].as_chunks::<S>().0[0]
                };
                let origin = *row(first);
                let mut sums = [[[T::from(0.0); N]; S]; PACK];
                for (k, ((&j, weights), &later)) in
                    columns.iter().zip(weights).zip(ahead).enumerate()
                {
                    for s in (0..S).step_by((LINE / size_of::<[T; N]>()).max(1)) {
                        prefetch(x.as_ptr().wrapping_add(later as usize * strips + s));
                    }
                    prefetch(stored.as_ptr().wrapping_add(k + LOOKAHEAD));
                    let mut other = *row(j as usize);
                    for s in 0..S {
                        other[s] = from_fn(|l| origin[s][l] - other[s][l]);
                    }
                    for r in 0..PACK {
                        for s in 0..S {
                            sums[r][s] = from_fn(|l| weights[r].fma(other[s][l], sums[r][s][l]));
                        }
                    }
                }
                let mut products = [[[T::from(0.0); N]; S]; PACK];
                for r in 0..PACK {
                    let (own, total) =
                        (row((first + r).min(rows.end - 1)), T::narrow(totals[first / PACK][r]));
                    for s in 0..S {
                        products[r][s] =
                            from_fn(|l| total.fma(own[s][l] - origin[s][l], sums[r][s][l]));
                    }
                }
                for (i, product) in (first..rows.end).zip(&products) {
                    for (s, &product) in product.iter().enumerate() {
                        if strip + s >= wanted {
                            finish(i, strip + s, product);
                        }
                    }
                }
            }
        }
    }
}
