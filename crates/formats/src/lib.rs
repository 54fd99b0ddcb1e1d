//! Reading and writing users' files: NumPy `.npy` arrays and delimited text.
//!
//! [`read`] gives a [`Table`]. A [`Format`] turns rows into bytes, and a [`Destination`] makes them
//! appear whole or not at all. Where a file can be read in two ways, the result is an error that
//! names both, not a guess.

mod destination;
mod error;
mod format;
mod labels;
mod npy;
mod table;
mod text;

pub use destination::{Destination, Staged};
pub use error::Error;
pub use format::{Dtype, Format};
pub use labels::Labels;
pub use table::{Table, read};
