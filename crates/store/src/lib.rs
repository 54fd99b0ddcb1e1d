//! Large arrays, in memory or mapped from disk behind one type, and the budget they draw on.
//!
//! Everything whose size grows with the number of points is an [`Array`] from a [`Store`], so a
//! job that does not fit ends in an error, not in the operating system's out-of-memory killer.

mod array;
mod budget;
mod rows;

pub use array::Array;
pub use budget::{Bytes, Error, Store};
pub use rows::Rows;
