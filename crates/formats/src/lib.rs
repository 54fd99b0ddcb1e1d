//! Reading and writing users' files: NumPy and SciPy arrays, delimited text, edge lists, Matrix
//! Market, Parquet and AnnData.
//!
//! [`read`] or [`ReadOptions::read`] gives a [`Table`]. A [`Format`] turns rows into bytes, and a
//! [`Destination`] makes them appear whole or not at all. Where a file can be read in two ways, the
//! result is an error that names both, not a guess.

mod choice;
mod chunks;
mod dense;
mod destination;
mod edges;
mod error;
mod format;
mod h5ad;
mod labels;
mod nodes;
mod npy;
mod npz;
mod parquet;
mod reading;
mod select;
mod sparse;
mod table;
mod text;

pub use destination::{Destination, Staged};
pub use error::Error;
pub use format::{Dtype, Format};
pub use h5ad::{check_h5ad, write_h5ad};
pub use heatwalk_store::Labels;
pub use reading::{ReadOptions, read};
pub use table::Table;
