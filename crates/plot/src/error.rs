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
}

impl Error {
    pub(crate) fn backend(cause: impl std::fmt::Display) -> Self {
        Self::Backend { cause: cause.to_string() }
    }
}
