//! What is computed from a fitted [`Model`]: distances, walks, clusters, orders and outliers.
//!
//! A *place* is a node of the chain or, past the last node, a point that was placed by extension.
//! Equal rows share a place. Work is done by place, and then dealt out to the rows.

mod cluster;
mod distance;
mod exact;
mod frontier;
mod independent;
mod kmeans;
mod nearest;
mod order;
mod outliers;
mod parts;
mod power;
mod sample;
mod tips;
mod walk;

pub use cluster::Clusters;
pub use distance::{Distances, Method, Query};
use heatwalk_store::Array;
pub use order::Order;

use crate::{Error, Lazy, Model};

/// The least rows in a parallel task that does little with each.
const RUN: usize = 4096;

impl Model {
    fn n_rows(&self) -> usize {
        self.place_of_row.len()
    }

    fn place(&self, row: usize) -> Result<usize, Error> {
        let place = self.place_of_row.get(row).map(|&place| place as usize);
        place.ok_or(Error::NoSuchRow { row, rows: self.n_rows() })
    }
}

fn check_count(name: &'static str, value: usize, most: usize) -> Result<(), Error> {
    (1..=most).contains(&value).then_some(()).ok_or(Error::CountOutOfRange { name, value, most })
}

fn column(values: Array<f64>) -> Lazy<'static> {
    Lazy::new((values.len(), 1), move |row, out| out[0] = values[row])
}

pub(crate) fn squared_distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum()
}
