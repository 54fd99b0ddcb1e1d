//! [`Tiles`]: sparse features in `f32`, laid out for products with the covariance.
//!
//! A copy at 8 bytes an entry, in the order that a product reads it. A feature's part of a block
//! is then one cache line. The whole block is too large for the cache, so the rows of a tile go
//! through it together, a band of features at a time.

use std::array::from_fn;
use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use faer::{MatMut, MatRef};
use heatwalk_store::{RowWriter, Sparse};
use pulp::{Simd, WithSimd};

use super::covariance::{Covariance, STRIP};
use super::pass::pass;
use crate::Error;

/// The limits of a tile. Each has to bring the whole block into the cache once.
const MOST_TERMS: usize = 1 << 19;
const MOST_ROWS: usize = 1 << 10;

/// Features whose part of a block stays in a core's cache.
const BAND: usize = 2048;

/// The terms of a row in a band, on average, below which more bands cost more than they save.
const LEAST_TERMS: usize = 16;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([f32; STRIP]);

impl Line {
    /// Adds `x·other`.
    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, x: f32, other: &Self) {
        let (sums, terms) = (S::as_mut_simd_f32s(&mut self.0).0, S::as_simd_f32s(&other.0).0);
        for (sum, &term) in sums.iter_mut().zip(terms) {
            *sum = simd.mul_add_f32s(simd.splat_f32s(x), term, *sum);
        }
    }
}

pub(super) struct Tiles<'a> {
    covariance: &'a Covariance<'a>,
    /// A row for each tile, each band, and each row of the tile. The last tile is padded.
    terms: Sparse<f32>,
    height: usize,
    bands: usize,
}

impl<'a> Tiles<'a> {
    /// Those of the rows of `covariance`, if they are sparse.
    pub fn of(covariance: &'a Covariance<'a>) -> Result<Option<Self>, Error> {
        let Covariance { store, rows, features, .. } = covariance;
        let Some(sparse) = rows.sparse() else { return Ok(None) };
        let (n, width) = (rows.shape().0, features.width());
        let mut height = MOST_ROWS;
        let size = |rows: Range<usize>| rows.map(|i| sparse.row(i).0.len()).sum::<usize>();
        while height > 1 && (0..n).step_by(height).any(|i| size(i..n.min(i + height)) > MOST_TERMS)
        {
            height /= 2;
        }
        let bands = (sparse.n_entries() / n / LEAST_TERMS).clamp(1, width.div_ceil(BAND));
        let step = width.div_ceil(bands);

        let fill = |parts: &mut Vec<Vec<_>>, run: Range<usize>, out: &mut RowWriter| {
            let first = run.start / bands;
            let read = features.for_each(*rows, first..n.min(first + height), |row, mut terms| {
                for band in 0..bands {
                    let within;
                    (within, terms) =
                        terms.split_at(terms.partition_point(|t| t.0 < (band + 1) * step));
                    parts[band * height + row - first] =
                        within.iter().map(|&(j, x)| (j as u32, x as f32)).collect();
                }
            });
            read.expect("the moments found every entry finite");
            for part in parts {
                std::mem::take(part).into_iter().for_each(|(j, x)| out.push(j, x));
                out.end_row();
            }
        };
        let (run, expected) = (bands * height, sparse.n_entries());
        let shape = (n.div_ceil(height) * run, run);
        let terms = Sparse::build_in_runs(store, shape, expected, || vec![Vec::new(); run], fill)?;
        Ok(Some(Self { covariance, terms, height, bands }))
    }

    /// Sets `out` to `C` times the [`STRIP`] columns `V` of `block`, to about six digits.
    ///
    /// With the scores `S = ZV − 1mᵀV`, that is `(Z − 1mᵀ)ᵀS/n`. The term `m1ᵀS` would be 0 but
    /// for rounding, and takes away what that adds along `m`.
    pub fn multiply(&self, block: MatRef<'_, f64>, mut out: MatMut<'_, f64>) -> Result<(), Error> {
        let Covariance { store, rows, means, .. } = self.covariance;
        let (n, width, centre) = (rows.shape().0, block.nrows(), means.transpose() * block);
        let given: Vec<_> = (0..width).map(|j| Line(from_fn(|l| block[(j, l)] as f32))).collect();
        let start = Line(from_fn(|l| -centre[(0, l)] as f32));
        let part = |run: Range<usize>| {
            // `ZᵀS`, and then `1ᵀS`.
            let (mut sums, mut scores) = (vec![Line::zeroed(); width + 1], Vec::new());
            for tile in run.start.div_ceil(self.height)..run.end.div_ceil(self.height) {
                scores.clear();
                scores.resize(self.height.min(n - tile * self.height), start);
                let (block, scores, sums) = (&given[..], &mut scores[..], &mut sums[..]);
                pulp::Arch::new().dispatch(Product { tiles: self, tile, block, scores, sums });
            }
            Ok(sums)
        };
        let bytes = size_of::<Line>() * width + 8 * MOST_TERMS;
        let sums = pass(store, *rows, bytes, part, |total, part| {
            for (total, part) in total.iter_mut().zip(&part) {
                total.0 = from_fn(|l| total.0[l] + part.0[l]);
            }
        })?;
        for (j, l) in (0..width).flat_map(|j| (0..STRIP).map(move |l| (j, l))) {
            let [sum, excess] = [j, width].map(|at| f64::from(sums[at].0[l]));
            out[(j, l)] = (sum - means[(j, 0)] * excess) / n as f64;
        }
        Ok(())
    }
}

/// Adds `Z·block` to the `scores` of one tile, and then their part to the `sums`.
struct Product<'a> {
    tiles: &'a Tiles<'a>,
    tile: usize,
    block: &'a [Line],
    scores: &'a mut [Line],
    sums: &'a mut [Line],
}

impl WithSimd for Product<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { tiles, tile, block, scores, sums } = self;
        let view = tiles.terms.view();
        let bands = (tile * tiles.bands..(tile + 1) * tiles.bands).map(|band| band * tiles.height);
        for first in bands.clone() {
            for (row, score) in (first..).zip(&mut *scores) {
                *score = gather(simd, *score, view.row(row), block);
            }
        }
        for first in bands {
            for (row, &score) in (first..).zip(&*scores) {
                for (j, x) in view.entries(row) {
                    sums[j].add(simd, x, &score);
                }
            }
        }
        for score in scores {
            sums[block.len()].add(simd, 1.0, score);
        }
    }
}

/// `sum + Σ x·block[j]`. Alternate terms have sums of their own, which do not wait for each other.
#[inline(always)]
fn gather<S: Simd>(
    simd: S,
    sum: Line,
    (columns, values): (&[u32], &[f32]),
    block: &[Line],
) -> Line {
    let ((pairs, last), (factors, factor)) = (columns.as_chunks::<2>(), values.as_chunks::<2>());
    let (mut even, mut odd) = (sum, Line([0.0; STRIP]));
    for (j, x) in pairs.iter().zip(factors) {
        even.add(simd, x[0], &block[j[0] as usize]);
        odd.add(simd, x[1], &block[j[1] as usize]);
    }
    if let ([j], [x]) = (last, factor) {
        even.add(simd, *x, &block[*j as usize]);
    }
    even.add(simd, 1.0, &odd);
    even
}
