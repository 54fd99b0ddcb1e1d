//! [`Mapped`]: a file's bytes, read on demand and counted against the budget while resident.

use std::fmt;
use std::fs::File;
use std::ops::Deref;

use memmap2::Mmap;

use crate::array::anonymous;
use crate::pager::Guard;
use crate::{Bytes, Error, Store};

/// The bytes of a user's file, seen through a store's window.
pub struct Mapped {
    _guard: Option<Guard>,
    pages: Mmap,
    of_file: bool,
    _store: Store,
}

impl Store {
    /// The bytes of `file`, read on demand.
    #[allow(unsafe_code)]
    pub fn map(&self, file: &File) -> Result<Mapped, Error> {
        let size = Bytes(file.metadata().map_or(0, |m| m.len()));
        // SAFETY: the mapping is read-only and any bytes are valid `u8`s. As with every mapped
        // file, nothing can stop another process from shortening it while it is read.
        let pages = unsafe { Mmap::map(file) }.map_err(|cause| Error::Map { size, cause })?;
        // SAFETY: the mapping is new, and `Mapped` drops it after the guard.
        let _guard = self.window().map(|window| unsafe { window.guard(&pages, false) });
        Ok(Mapped { _guard, pages, of_file: true, _store: self.clone() })
    }

    /// A copy of `bytes` that stands in for a mapped file.
    pub fn map_copy(&self, bytes: &[u8]) -> Result<Mapped, Error> {
        let (mut pages, size) = (anonymous(bytes.len())?, Bytes(bytes.len() as u64));
        pages.copy_from_slice(bytes);
        let pages = pages.make_read_only().map_err(|cause| Error::Map { size, cause })?;
        Ok(Mapped { _guard: None, pages, of_file: false, _store: self.clone() })
    }
}

impl Mapped {
    /// Lets the resident pages go. They are read again if they are used again.
    #[allow(unsafe_code)]
    pub fn release(&self) {
        if !self.of_file {
            return;
        }
        // SAFETY: the mapping is of a file and was never written, so the same bytes come back.
        #[cfg(unix)]
        let _ = unsafe { self.pages.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
    }
}

impl Deref for Mapped {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.pages
    }
}

impl fmt::Debug for Mapped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.pages.fmt(f)
    }
}
