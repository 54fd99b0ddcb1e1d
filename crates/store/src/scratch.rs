//! Scratch files. They have no name, so nothing is left of them however the process ends.

use std::fs::File;
use std::path::Path;

use crate::{Bytes, Error};

/// A file of `size` zeros. Its blocks are reserved now: a write to a mapping that found the disk
/// full would be a bus error.
pub(crate) fn create(folder: &Path, size: usize) -> Result<File, Error> {
    let create = || {
        let file = tempfile::tempfile_in(folder)?;
        fs4::FileExt::allocate(&file, size as u64)?;
        file.set_len(size as u64).map(|()| file)
    };
    create().map_err(|cause| Error::Scratch {
        folder: folder.to_owned(),
        size: Bytes(size as u64),
        cause,
    })
}
