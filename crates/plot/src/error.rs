//! What can go wrong with a picture.

use std::path::PathBuf;

/// Why a figure could not be drawn.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The file's extension is not that of an [`ImageFormat`](crate::ImageFormat).
    #[error("cannot tell the picture format of {path:?}; end the name in .png or .svg")]
    UnknownFormat {
        /// The file's name.
        path: PathBuf,
    },
    /// The table of coordinates is empty.
    #[error(
        "cannot draw {points} points with {coordinates} coordinates; give at least one of each"
    )]
    Empty {
        /// The number of rows.
        points: usize,
        /// The number of columns.
        coordinates: usize,
    },
    /// The two descriptions of the spectrum differ in length.
    #[error("got {eigenvalues} eigenvalues but {gaps} gaps; give one gap, 1 − λ, for each λ")]
    SpectrumMismatch {
        /// The number of eigenvalues.
        eigenvalues: usize,
        /// The number of gaps.
        gaps: usize,
    },
    /// The drawing library or the encoder failed, which no input should cause.
    #[error("cannot draw the picture: {cause}; try the other format, and please report this")]
    Backend {
        /// The library's reason.
        cause: String,
    },
    /// An axis names a coordinate that the points lack.
    #[error("there is no coordinate {axis} to draw; choose from 1 to {coordinates}")]
    NoSuchAxis {
        /// The coordinate, counted from 1.
        axis: usize,
        /// The number of coordinates.
        coordinates: usize,
    },
    /// More axes than space has.
    #[error("cannot draw {axes} axes; choose at most 3")]
    TooManyAxes {
        /// The number asked for.
        axes: usize,
    },
    /// A list of [`Bandwidths`](crate::Bandwidths) has the wrong length.
    #[error("got {epsilons} bandwidths but a list of {values} values; give one for each")]
    BandwidthMismatch {
        /// The number of bandwidths.
        epsilons: usize,
        /// The length of the list.
        values: usize,
    },
    /// The values of an image are not whole rows.
    #[error("cannot draw {values} values as rows of {line}; give one or more whole rows")]
    RaggedImage {
        /// The number of values.
        values: usize,
        /// The number in a row.
        line: usize,
    },
    /// The page would take too much memory.
    #[error(
        "the picture would be {width} × {height} pixels, and the limit is {limit} in all; use fewer or smaller panels"
    )]
    TooLarge {
        /// Its width.
        width: i64,
        /// Its height.
        height: i64,
        /// The most pixels.
        limit: i64,
    },
}

impl Error {
    pub(crate) fn backend(cause: impl std::fmt::Display) -> Self {
        Self::Backend { cause: cause.to_string() }
    }
}
