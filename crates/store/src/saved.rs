//! Arrays in a file: each after 64 bytes that start with its size, and padded to a multiple of 64.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use bytemuck::Pod;
use xxhash_rust::xxh3::Xxh3Default;

use crate::checkpoint::failed;
use crate::{Array, Error, Mapped, Store};

pub(crate) const BUFFER: usize = 1 << 20;

/// One cache line, so that a mapped array is aligned for any type and for SIMD.
pub(crate) const ALIGN: usize = 64;

/// Writes arrays one after another.
pub struct Saver<'a> {
    out: &'a mut dyn Write,
    written: u64,
    hash: Xxh3Default,
    buffer: Vec<u8>,
}

impl Saver<'_> {
    /// Sends what `write` puts to `out`, and returns its size and its `hash`.
    pub(crate) fn run(
        out: &mut dyn Write,
        hash: Xxh3Default,
        write: impl FnOnce(&mut Saver) -> io::Result<()>,
    ) -> io::Result<(u64, u128)> {
        let mut saver = Saver { out, written: 0, hash, buffer: Vec::new() };
        write(&mut saver)?;
        Ok((saver.written, saver.hash.digest128()))
    }

    /// Appends an array.
    pub fn put<T: Pod>(&mut self, values: &[T]) -> io::Result<()> {
        let size = (size_of_val(values) as u64).to_le_bytes();
        for part in [&size[..]].into_iter().chain(bytemuck::cast_slice(values).chunks(BUFFER)) {
            // Copied, since the system cannot read pages that are behind a window.
            part.clone_into(&mut self.buffer);
            self.buffer.resize(part.len().next_multiple_of(ALIGN), 0);
            self.hash.update(&self.buffer);
            self.out.write_all(&self.buffer)?;
            self.written += self.buffer.len() as u64;
        }
        Ok(())
    }
}

/// Reads arrays, in the order and with the types that they were put.
pub struct Loader(Source);

enum Source {
    Read { file: File, path: PathBuf, buffer: Vec<u8> },
    Mapped { file: Arc<Mapped>, left: Range<usize> },
}

impl Loader {
    pub(crate) fn copying(file: File, path: PathBuf) -> Self {
        Self(Source::Read { file, path, buffer: vec![0; BUFFER] })
    }

    pub(crate) fn mapping(file: Arc<Mapped>, bytes: Range<usize>) -> Self {
        Self(Source::Mapped { file, left: bytes })
    }

    /// Whether all the arrays of a section have been taken.
    pub fn is_done(&self) -> bool {
        matches!(&self.0, Source::Mapped { left, .. } if left.is_empty())
    }

    /// The next array.
    pub fn get<T: Pod>(&mut self, store: &Store) -> Result<Array<T>, Error> {
        let size_in =
            |head: &[u8]| u64::from_le_bytes(bytemuck::pod_read_unaligned(&head[..8])) as usize;
        match &mut self.0 {
            Source::Read { file, path, buffer } => {
                file.read_exact(&mut buffer[..ALIGN]).map_err(failed(path))?;
                let size = size_in(buffer);
                let mut array = store.zeros(size / size_of::<T>())?;
                for part in bytemuck::cast_slice_mut::<T, u8>(&mut array).chunks_mut(BUFFER) {
                    file.read_exact(&mut buffer[..part.len()]).map_err(failed(path))?;
                    part.copy_from_slice(&buffer[..part.len()]);
                }
                file.seek_relative((size.next_multiple_of(ALIGN) - size) as i64)
                    .map_err(failed(path))?;
                Ok(array)
            }
            Source::Mapped { file, left } => {
                let (start, size) = (left.start + ALIGN, size_in(&file[left.clone()]));
                left.start = start + size.next_multiple_of(ALIGN);
                Ok(Array::in_file(store, file.clone(), start, size / size_of::<T>()))
            }
        }
    }
}
