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

pub(super) struct SparseTile {
    /// The features in each band.
    step: usize,
    bands: Vec<Band>,
    n_terms: usize,
}

/// The rows' terms within one band.
#[derive(Clone, Default)]
struct Band {
    terms: Vec<(usize, f64)>,
    /// Where each row ends.
    ends: Vec<usize>,
}

impl SparseTile {
    /// About the heap that a tile takes.
    pub const BYTES: usize = 20 * MOST_TERMS;

    /// For rows of `width` features, of which about `filled` are not zero.
    pub fn new(width: usize, filled: usize) -> Self {
        let bands = (filled / LEAST_TERMS).clamp(1, width.div_ceil(BAND));
        Self { step: width.div_ceil(bands), bands: vec![Band::default(); bands], n_terms: 0 }
    }

    pub fn push(&mut self, mut terms: &Terms) {
        self.n_terms += terms.len();
        for (count, band) in (1..).zip(&mut self.bands) {
            let (within, later) =
                terms.split_at(terms.partition_point(|t| t.0 < count * self.step));
            band.terms.extend_from_slice(within);
            band.ends.push(band.terms.len());
            terms = later;
        }
    }

    pub fn is_full(&self) -> bool {
        self.n_terms >= MOST_TERMS || self.bands[0].ends.len() >= MOST_ROWS
    }

    /// Adds `ZᵀZ·block` to `sum`, and empties the tile.
    pub fn drain(&mut self, block: &[[f64; STRIP]], sum: &mut [[f64; STRIP]]) {
        let mut scores = vec![[0.0; STRIP]; self.bands[0].ends.len()];
        for (band, part) in self.bands.iter().zip(block.chunks(self.step)) {
            band.fetch(part);
            band.rows().zip(&mut scores).for_each(|(terms, scores)| gather(scores, terms, block));
        }
        for (first, band) in (0..sum.len()).step_by(self.step).zip(&self.bands) {
            band.fetch(&sum[first..sum.len().min(first + self.step)]);
            band.rows().zip(&scores).for_each(|(terms, scores)| scatter(scores, terms, sum));
        }
        for band in &mut self.bands {
            band.terms.clear();
            band.ends.clear();
        }
        self.n_terms = 0;
    }
}

impl Band {
    fn rows(&self) -> impl Iterator<Item = &Terms> {
        self.ends
            .iter()
            .scan(0, |start, &end| Some(&self.terms[std::mem::replace(start, end)..end]))
    }

    /// Reads the band's `part` of a block into the cache, if most of it is needed. In order, that
    /// is faster than at random.
    fn fetch(&self, part: &[[f64; STRIP]]) {
        if self.terms.len() > part.len() {
            let lines = part.as_flattened().iter().step_by(8);
            std::hint::black_box(lines.fold(0, |bits, x| bits ^ x.to_bits()));
        }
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
