//! `ZᵀZ` times a block, for some hundreds of sparse rows `Z` at a time.
//!
//! The block is too large for the cache, so the rows go through it together, a band of features
//! at a time. The sums are in the same order as row by row.

use heatwalk_store::simd;

use super::covariance::STRIP;
use super::features::{Terms, combine, multiply_add};

const MOST_TERMS: usize = 1 << 18;
const MOST_ROWS: usize = 1 << 10;

/// Features whose part of a block stays in a core's cache.
const BAND: usize = 1024;

/// The terms of a row in a band, on average, below which more bands cost more than they save.
const LEAST_TERMS: usize = 16;

#[derive(Default)]
pub(super) struct SparseTile {
    terms: Vec<(usize, f64)>,
    /// Where each row starts and ends.
    spans: Vec<[usize; 2]>,
}

impl SparseTile {
    /// About the heap that a tile takes.
    pub const BYTES: usize = 20 * MOST_TERMS;

    pub fn push(&mut self, terms: &Terms) {
        self.spans.push([self.terms.len(), self.terms.len() + terms.len()]);
        self.terms.extend_from_slice(terms);
    }

    pub fn is_full(&self) -> bool {
        self.terms.len() >= MOST_TERMS || self.spans.len() >= MOST_ROWS
    }

    /// Adds `ZᵀZ·block` to `sum`, and empties the tile.
    pub fn drain(&mut self, block: &[[f64; STRIP]], sum: &mut [[f64; STRIP]]) {
        let pieces = self.pieces(block.len());
        let mut scores = vec![[0.0; STRIP]; self.spans.len()];
        for &(row, terms) in &pieces {
            gather(&mut scores[row], terms, block);
        }
        for &(row, terms) in &pieces {
            scatter(&scores[row], terms, sum);
        }
        self.terms.clear();
        self.spans.clear();
    }

    /// Each row's terms in the first band, then each row's in the second, and so on.
    fn pieces(&self, width: usize) -> Vec<(usize, &Terms)> {
        let bands =
            (self.terms.len() / self.spans.len() / LEAST_TERMS).clamp(1, width.div_ceil(BAND));
        let mut rests: Vec<_> =
            self.spans.iter().map(|&[start, end]| &self.terms[start..end]).collect();
        let mut pieces = Vec::with_capacity(bands * rests.len());
        for end in (1..=bands).map(|band| band * width.div_ceil(bands)) {
            for (row, rest) in rests.iter_mut().enumerate() {
                let (piece, later) =
                    rest.split_at(rest.iter().take_while(|term| term.0 < end).count());
                pieces.push((row, piece));
                *rest = later;
            }
        }
        pieces
    }
}

fn gather(scores: &mut [f64; STRIP], terms: &Terms, block: &[[f64; STRIP]]) {
    simd(
        #[inline(always)]
        || combine(scores, terms, block),
    );
}

fn scatter(scores: &[f64; STRIP], terms: &Terms, sum: &mut [[f64; STRIP]]) {
    simd(
        #[inline(always)]
        || {
            let scores = *scores;
            for &(j, x) in terms {
                sum[j] = multiply_add(x, scores, sum[j]);
            }
        },
    );
}
