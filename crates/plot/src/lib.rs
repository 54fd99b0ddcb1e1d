//! The picture of an embedding: its first coordinates as a scatter, beside the spectrum.
//!
//! The rows are read twice, in chunks, and binned into a raster of fixed size, so neither memory
//! nor file size grows with the number of points. The font is built in: no system library or font
//! is needed, and the same figure gives the same bytes.

mod axes;
mod bitmap;
mod density;
mod error;
mod figure;
mod font;
mod scale;
mod scatter;
mod scene;
mod spectrum;
mod svg;

pub use error::Error;
pub use figure::{Figure, ImageFormat};
