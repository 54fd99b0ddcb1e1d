//! Pictures as PNG or SVG: an embedding beside its spectrum ([`Figure`]), a survey of bandwidths
//! ([`Bandwidths`]), and the grid of panels that both are made from ([`Sheet`]).
//!
//! Points are read twice, in chunks, and binned into a raster of fixed size, so neither memory
//! nor file size grows with their number. The font is built in: no system library or font is
//! needed, and the same figure gives the same bytes. Any text may be given: control characters are
//! replaced, and what does not fit on its line is cut.

mod axes;
mod bandwidths;
mod bitmap;
mod colour;
mod cover;
mod density;
mod error;
mod figure;
mod font;
mod image;
mod key;
mod lines;
mod scale;
mod scatter;
mod scene;
mod sheet;
mod spectrum;
mod survey;
mod svg;
mod view;

pub use bandwidths::Bandwidths;
pub use colour::Colour;
pub use error::Error;
pub use figure::Figure;
pub use lines::Lines;
pub use scatter::Scatter;
pub use sheet::{ImageFormat, Sheet};
