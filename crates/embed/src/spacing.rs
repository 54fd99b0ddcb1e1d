//! What a sample of the points says about bandwidths, before any kernel is built.

use heatwalk_kdtree::{Index, ranked};
use heatwalk_store::Store;

use crate::Error;
use crate::islands::binding_range;

/// Enough to estimate a mean row length to a few per cent.
pub(crate) const SAMPLE: usize = 1024;

/// The default `m` for `n` distinct points. It grows as `log n`, or a long curve would snap at
/// its widest gap, and shrinks for tiny inputs, which it would blur.
pub(crate) fn default_neighbors(n: usize) -> usize {
    let log = n.next_power_of_two().ilog2() as usize;
    (log + 3).max(15).min((n / 5).max(5)).min(n - 1)
}

/// The squared distances from a sample of the points to their `m`-th neighbours, in order.
pub(crate) struct Spacing(Vec<f64>);

impl Spacing {
    pub fn new(mut distances: Vec<f64>) -> Option<Self> {
        distances.sort_by(f64::total_cmp);
        (!distances.is_empty()).then_some(Self(distances))
    }

    pub fn of(store: &Store, index: &Index) -> Result<Self, Error> {
        // A sampled point finds itself first.
        let (rank, ranks) = (default_neighbors(index.n_points()) + 1, &mut Vec::new());
        let lists = index.nearest(store, &index.sample(store, SAMPLE)?, rank)?;
        let distances = (0..lists.n_rows()).map(|i| ranked(lists.view().row(i).1, rank, ranks));
        Self::new(distances.collect()).ok_or(Error::NoEdges)
    }

    /// The `ε` at which 19 points in 20 are bound to their `m` nearest.
    pub fn epsilon(&self, cutoff: f64) -> f64 {
        self.quantile(0.95) / binding_range(cutoff)
    }

    /// Whether the points are ten times farther apart in the sparse parts than in the dense ones.
    pub fn is_uneven(&self) -> bool {
        self.quantile(0.95) > 100.0 * self.quantile(0.25)
    }

    fn quantile(&self, fraction: f64) -> f64 {
        self.0[(fraction * (self.0.len() - 1) as f64) as usize].max(f64::MIN_POSITIVE)
    }
}

/// `value` rounded up to two digits, for a message.
pub(crate) fn round_up(value: f64) -> f64 {
    let power = value.log10().floor() - 1.0;
    format!("{}e{power}", (value / 10f64.powf(power)).ceil()).parse().unwrap_or(value)
}
