//! [`Archive`]: named sections of arrays in one mapped file, each checked when it is asked for.
//!
//! All numbers are little-endian. The file is 64 bytes that hold a signature and a version, then
//! the sections, then 64 bytes for each (name, start, size, XXH3-128 hash), and last their count
//! and the hash of the first 64 bytes and the table.

use std::io::{self, Write};
use std::sync::Arc;

use bytemuck::{Pod, Zeroable, bytes_of, pod_read_unaligned};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

use crate::saved::ALIGN;
use crate::{Loader, Mapped, Saver};

const _: () = assert!(cfg!(target_endian = "little"), "arrays are mapped as they are stored");

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Section {
    name: [u8; 32],
    start: u64,
    size: u64,
    hash: u128,
}

/// What is wrong with an archive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Damage {
    /// It does not start with the signature.
    Signature,
    /// It is of this version, which is later than any known.
    Newer(u64),
    /// Its table of sections fails its check, as it does if the file was cut short.
    Table,
    /// This section is missing or fails its check.
    Section(&'static str),
}

/// Writes an archive, a section at a time.
pub struct ArchiveWriter<'a> {
    out: &'a mut dyn Write,
    end: u64,
    /// The first 64 bytes, and the table so far.
    checked: Vec<u8>,
}

impl<'a> ArchiveWriter<'a> {
    /// Starts an archive.
    pub fn new(out: &'a mut dyn Write, signature: &[u8; 16], version: u64) -> io::Result<Self> {
        let mut checked = [&signature[..], &version.to_le_bytes()].concat();
        checked.resize(ALIGN, 0);
        out.write_all(&checked)?;
        Ok(Self { out, end: ALIGN as u64, checked })
    }

    /// Appends the section of the arrays that `write` puts.
    pub fn section(
        &mut self,
        name: &str,
        write: impl FnOnce(&mut Saver) -> io::Result<()>,
    ) -> io::Result<()> {
        let (size, hash) = Saver::run(self.out, Xxh3Default::new(), write)?;
        self.checked.extend(bytes_of(&Section { name: padded(name), start: self.end, size, hash }));
        self.end += size;
        Ok(())
    }

    /// Writes the table.
    pub fn finish(self) -> io::Result<()> {
        let table = &self.checked[ALIGN..];
        self.out.write_all(table)?;
        self.out.write_all(&((table.len() / size_of::<Section>()) as u64).to_le_bytes())?;
        self.out.write_all(&xxh3_128(&self.checked).to_le_bytes())?;
        self.out.flush()
    }
}

fn padded(name: &str) -> [u8; 32] {
    std::array::from_fn(|at| name.as_bytes().get(at).copied().unwrap_or(0))
}

/// A file that an [`ArchiveWriter`] wrote.
#[derive(Debug)]
pub struct Archive {
    file: Arc<Mapped>,
    sections: Vec<Section>,
}

impl Archive {
    /// Checks the signature, the version and the table, and reads no section.
    pub fn open(file: Mapped, signature: &[u8; 16], newest: u64) -> Result<Self, Damage> {
        if !file.starts_with(signature) {
            return Err(Damage::Signature);
        }
        let (head, rest) = file.split_at_checked(ALIGN).ok_or(Damage::Table)?;
        let version = pod_read_unaligned(&head[16..24]);
        if version > newest {
            return Err(Damage::Newer(version));
        }
        let (rest, tail) = rest.split_last_chunk::<24>().ok_or(Damage::Table)?;
        let size = usize::from(u8::try_from(pod_read_unaligned::<u64>(&tail[..8])).unwrap_or(0))
            * size_of::<Section>();
        let table = &rest[rest.len().checked_sub(size).ok_or(Damage::Table)?..];
        if xxh3_128(&[head, table].concat()) != pod_read_unaligned(&tail[8..]) {
            return Err(Damage::Table);
        }
        let sections = table.chunks(size_of::<Section>()).map(pod_read_unaligned).collect();
        Ok(Self { file: Arc::new(file), sections })
    }

    /// Checks a section, and gives its arrays where they lie.
    pub fn section(&self, name: &'static str) -> Result<Loader, Damage> {
        let section = self.sections.iter().find(|section| section.name == padded(name));
        let whole = section.and_then(|&Section { start, size, hash, .. }| {
            let bytes = start as usize..start.checked_add(size)? as usize;
            (xxh3_128(self.file.get(bytes.clone())?) == hash).then_some(bytes)
        });
        Ok(Loader::mapping(self.file.clone(), whole.ok_or(Damage::Section(name))?))
    }
}
