//! [`Error`]: a file, and what is wrong with it.

use std::io;
use std::path::{Path, PathBuf};

use crate::{npy, text};

/// Why a file could not be read or written. The message names the file and the way out.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
pub struct Error {
    path: PathBuf,
    cause: Box<Cause>,
}

impl Error {
    /// The operating system's reason, if the failure was the system's and not the contents'.
    pub fn io_kind(&self) -> Option<io::ErrorKind> {
        match &*self.cause {
            Cause::Read(cause) | Cause::Write(cause) => Some(cause.kind()),
            _ => None,
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Cause {
    #[error("cannot read: {0}")]
    Read(io::Error),
    #[error("cannot write: {0}")]
    Write(io::Error),
    #[error(transparent)]
    Store(#[from] heatwalk_store::Error),
    #[error(transparent)]
    Npy(#[from] npy::Fault),
    #[error(transparent)]
    Text(#[from] text::Fault),
    #[error("the file is empty; check the step that wrote it")]
    Empty,
    #[error("this is a directory; name a file")]
    Directory,
    #[error(
        "cannot read .{0} files; save the data as .npy or as delimited text \
         (.csv, .tsv, .txt, .dat)"
    )]
    InputFormat(String),
    #[error("cannot write .{0} files; end the name in .npy, .csv or .tsv")]
    OutputFormat(String),
    #[error("the folder {} does not exist; create it or choose another path", .0.display())]
    MissingFolder(PathBuf),
    #[error("this would overwrite the input {}; choose another path", .0.display())]
    IsInput(PathBuf),
}

impl Cause {
    pub fn at(self, path: &Path) -> Error {
        Error { path: path.to_owned(), cause: Box::new(self) }
    }
}
