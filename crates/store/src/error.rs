//! Why memory or disk could not be had.

use std::io;
use std::path::PathBuf;

use crate::Bytes;

/// Why an array could not be had, or a checkpoint not kept.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum Error {
    #[error(
        "{budget} of memory is too little for this job on {threads} thread(s); the smallest budget that works is {smallest}"
    )]
    BudgetTooSmall { budget: Bytes, smallest: Bytes, threads: usize },

    #[error(
        "the job needs about {needed} of scratch space, but {} has {free} free; \
         choose another scratch folder, or allow more memory",
        folder.display()
    )]
    DiskFull { folder: PathBuf, needed: Bytes, free: Bytes },

    #[error("cannot reserve {size} of scratch space in {}: {cause}; choose another scratch folder", folder.display())]
    Scratch { folder: PathBuf, size: Bytes, cause: io::Error },

    #[error("cannot map {size} into memory: {cause}")]
    Map { size: Bytes, cause: io::Error },

    #[error("cannot use the checkpoint {}: {cause}", path.display())]
    Checkpoint { path: PathBuf, cause: io::Error },

    #[error("interrupted")]
    Interrupted,
}
