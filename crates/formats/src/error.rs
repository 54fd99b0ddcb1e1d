//! [`Error`]: a file, and what is wrong with it.

use std::io;
use std::path::{Path, PathBuf};

use crate::{choice, dense, edges, h5ad, npy, parquet, sparse, text};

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

    /// The store's reason, if the file failed only for want of memory or scratch space.
    pub fn of_store(&self) -> Option<&heatwalk_store::Error> {
        if let Cause::Store(cause) = &*self.cause { Some(cause) } else { None }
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
        "cannot read .{0} files; save the data as .npy, .npz, .parquet, .mtx, .h5ad or delimited \
         text (.csv, .tsv, .txt, .dat)"
    )]
    InputFormat(String),
    #[error("cannot write .{0} files; end the name in .npy, .csv, .tsv, .parquet or .h5ad")]
    OutputFormat(String),
    #[error("the folder {} does not exist; create it or choose another path", .0.display())]
    MissingFolder(PathBuf),
    #[error("this would overwrite the input {}; choose another path", .0.display())]
    IsInput(PathBuf),
    #[error(transparent)]
    Choice(#[from] choice::Fault),
    #[error(transparent)]
    Edges(#[from] edges::Fault),
    #[error(transparent)]
    H5ad(#[from] h5ad::Fault),
    #[error(transparent)]
    Mtx(#[from] text::MtxFault),
    #[error(transparent)]
    Parquet(#[from] parquet::Fault),
    #[error(transparent)]
    Rounded(#[from] dense::Rounded),
    #[error(transparent)]
    Sparse(#[from] sparse::Fault),
    #[error("cannot read .{0} files; unpack it first (only text and .mtx may be packed, as .gz)")]
    Packed(String),
    #[error("this is not {0}, or is damaged, or uses a rare feature ({1}); save it again")]
    Undecodable(&'static str, String),
    #[error(
        "{what} claims {claimed} bytes, more than {held} can hold; copy or save the file again"
    )]
    Overclaim { what: String, claimed: u128, held: u64 },
    #[error("only .npz and .h5ad files have entries; leave out --entry")]
    NoEntries,
    #[error("name the matrix to read with --entry; the file holds {}", or_none(.0))]
    WhichEntry(String),
    #[error("there is no entry {0:?}; the file holds {names}; name one with --entry", names = or_none(.1))]
    UnknownEntry(String, String),
    #[error(
        "an .h5ad output is a copy of an .h5ad input with the result added; choose another format \
         for the output"
    )]
    NotH5ad,
    #[error("this format cannot go to a pipe or device; name a file")]
    NotAFile,
}

impl Cause {
    pub fn at(self, path: &Path) -> Error {
        let path = if path == "-" { "standard input".into() } else { path.to_owned() };
        Error { path, cause: Box::new(self) }
    }
}

/// As many `names` as belong in a message.
pub(crate) fn listing<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let mut names = names.into_iter();
    let shown: Vec<_> = names.by_ref().take(40).map(|name| format!("{name:?}")).collect();
    match names.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

fn or_none(listing: &str) -> &str {
    if listing.is_empty() { "no matrix" } else { listing }
}
