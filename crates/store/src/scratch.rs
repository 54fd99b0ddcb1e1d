//! Scratch files. They have no name, so nothing is left of them however the process ends.

use std::fs::File;
use std::path::{Path, PathBuf};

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

/// The first of the temporary folders, the home folder and the current one that is on disk.
pub(crate) fn default_folder() -> PathBuf {
    let folders = [Some(std::env::temp_dir()), Some("/var/tmp".into()), std::env::home_dir()];
    folders.into_iter().flatten().find(|folder| is_on_disk(folder)).unwrap_or_else(|| ".".into())
}

#[cfg(target_os = "linux")]
fn is_on_disk(folder: &Path) -> bool {
    const IN_MEMORY: [u32; 2] = [0x0102_1994 /* tmpfs */, 0x8584_58F6 /* ramfs */];
    rustix::fs::statfs(folder).is_ok_and(|system| !IN_MEMORY.contains(&(system.f_type as u32)))
}

#[cfg(not(target_os = "linux"))]
fn is_on_disk(folder: &Path) -> bool {
    folder.is_dir()
}
