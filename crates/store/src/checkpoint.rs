//! [`Checkpoint`]: arrays kept in a folder, under the hash of all that they were computed from.
//!
//! A file holds arrays, each after its length in bytes, and then the hash of its key and contents.
//! It is checked whole before any of it is used, and appears by a rename only once complete.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use bytemuck::Pod;
use xxhash_rust::xxh3::Xxh3Default;

use crate::{Array, Error, Store};

/// Raise this when a change alters what is saved, or any number in it.
const LAYOUT: u64 = 1;

const BUFFER: usize = 1 << 20;

/// A place for saved work, and the key of what may be found there.
#[derive(Clone, Debug)]
pub struct Checkpoint {
    folder: PathBuf,
    key: u128,
    found: Arc<Mutex<Vec<Found>>>,
}

/// A file that was looked for and existed.
#[derive(Clone, Debug)]
pub struct Found {
    /// Where it is.
    pub path: PathBuf,
    /// Whether it was whole, and so was used.
    pub intact: bool,
}

impl Checkpoint {
    /// Creates `folder` if need be, and fails if it cannot be written.
    pub fn open(folder: &Path) -> Result<Self, Error> {
        fs::create_dir_all(folder)
            .and_then(|()| tempfile::tempfile_in(folder))
            .map_err(failed(folder))?;
        let empty = Self { folder: folder.to_owned(), key: 0, found: Arc::default() };
        Ok(empty.keyed(env!("CARGO_PKG_VERSION").as_bytes()).keyed(&[LAYOUT]))
    }

    /// The same folder, for work that also depends on `values`.
    pub fn keyed<T: Pod>(&self, values: &[T]) -> Self {
        let mut hash = self.hasher();
        hash.update(bytemuck::cast_slice(values));
        Self { key: hash.digest128(), ..self.clone() }
    }

    /// The files that this checkpoint and those keyed from it have found.
    pub fn found(&self) -> Vec<Found> {
        self.found.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Saves what `write` puts. Processes that share the folder take turns.
    pub fn save(
        &self,
        name: &str,
        write: impl FnOnce(&mut Saver) -> io::Result<()>,
    ) -> Result<(), Error> {
        let path = self.path(name);
        // One name, so that what a killed run leaves is overwritten by the next.
        let partial = path.with_extension("partial");
        let save = || {
            let lock = File::create(self.folder.join("lock"))?;
            // Without locks, as on some network drives, a clash only makes a file that fails its check.
            let _ = lock.lock();
            let file = File::create(&partial)?;
            let mut saver = Saver { file, hash: self.hasher(), buffer: Vec::new() };
            write(&mut saver)?;
            saver.file.write_all(&saver.hash.digest128().to_le_bytes())?;
            fs::rename(&partial, &path)
        };
        save().inspect_err(|_| _ = fs::remove_file(&partial)).map_err(failed(&path))
    }

    /// What was saved under `name` and this key, if it is there and whole.
    pub fn load(&self, name: &str) -> Option<Loader> {
        let path = self.path(name);
        let mut file = File::open(&path).ok()?;
        let intact = self.verify(&mut file).unwrap_or(false);
        self.found
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(Found { path: path.clone(), intact });
        intact.then(|| Loader { file, path, buffer: vec![0; BUFFER] })
    }

    fn verify(&self, file: &mut File) -> io::Result<bool> {
        let (mut hash, mut stored) = (self.hasher(), [0; 16]);
        let (mut left, mut buffer) = (file.metadata()?.len().saturating_sub(16), vec![0; BUFFER]);
        while left > 0 {
            let part = &mut buffer[..left.min(BUFFER as u64) as usize];
            file.read_exact(part)?;
            hash.update(part);
            left -= part.len() as u64;
        }
        file.read_exact(&mut stored)?;
        file.rewind()?;
        Ok(hash.digest128().to_le_bytes() == stored)
    }

    fn hasher(&self) -> Xxh3Default {
        let mut hash = Xxh3Default::new();
        hash.update(&self.key.to_le_bytes());
        hash
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}-{:016x}.bin", self.key as u64))
    }
}

fn failed(path: &Path) -> impl Fn(io::Error) -> Error {
    |cause| Error::Checkpoint { path: path.to_owned(), cause }
}

/// Writes the arrays of one file.
pub struct Saver {
    file: File,
    hash: Xxh3Default,
    buffer: Vec<u8>,
}

impl Saver {
    /// Appends an array.
    pub fn put<T: Pod>(&mut self, values: &[T]) -> io::Result<()> {
        let size = (size_of_val(values) as u64).to_le_bytes();
        for part in [&size[..]].into_iter().chain(bytemuck::cast_slice(values).chunks(BUFFER)) {
            // Copied, since the system cannot read pages that are behind a window.
            part.clone_into(&mut self.buffer);
            self.hash.update(&self.buffer);
            self.file.write_all(&self.buffer)?;
        }
        Ok(())
    }
}

/// Reads the arrays of one file, in the order and with the types that they were put.
pub struct Loader {
    file: File,
    path: PathBuf,
    buffer: Vec<u8>,
}

impl Loader {
    /// The next array.
    pub fn get<T: Pod>(&mut self, store: &Store) -> Result<Array<T>, Error> {
        let mut size = [0; 8];
        self.file.read_exact(&mut size).map_err(failed(&self.path))?;
        let mut array = store.zeros(u64::from_le_bytes(size) as usize / size_of::<T>())?;
        for part in bytemuck::cast_slice_mut::<T, u8>(&mut array).chunks_mut(BUFFER) {
            let buffer = &mut self.buffer[..part.len()];
            self.file.read_exact(buffer).map_err(failed(&self.path))?;
            part.copy_from_slice(buffer);
        }
        Ok(array)
    }
}
