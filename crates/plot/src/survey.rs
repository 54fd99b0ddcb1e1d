//! What a first pass learns of a column of finite numbers, in bounded memory.

use crate::scale::{Extent, Scale};

/// About how many values set the range of the colours.
const SAMPLE: usize = 1 << 14;

pub struct Survey {
    pub count: usize,
    pub extent: Extent,
    stride: usize,
    sample: Vec<f64>,
}

impl Survey {
    /// For at most `rows` values.
    pub fn new(rows: usize) -> Self {
        Self { count: 0, extent: Extent::EMPTY, stride: rows.div_ceil(SAMPLE), sample: Vec::new() }
    }

    pub fn add(&mut self, value: f64) {
        self.extent = self.extent.with(value);
        if self.count == self.stride * self.sample.len() {
            self.sample.push(value);
        }
        self.count += 1;
    }

    /// Over the values less 1% at each end, so that a few outliers do not take all colours.
    pub fn colour_scale(&self) -> Scale {
        let (mut sample, tail) = (self.sample.clone(), self.sample.len() / 100);
        sample.sort_unstable_by(f64::total_cmp);
        let bulk = Extent::of(sample[tail..sample.len() - tail].iter().copied());
        // A bulk that is next to constant differs by noise: the outliers are the signal.
        let varies = bulk.half_length() > 1e-3 * self.extent.half_length();
        Scale::filled(if varies { bulk } else { self.extent })
    }
}
