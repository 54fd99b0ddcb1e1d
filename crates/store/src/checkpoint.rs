//! [`Checkpoint`]: arrays kept in a folder, under the hash of all that they were computed from.
//!
//! A file holds arrays, as a [`Saver`] writes them, and then the hash of its key and contents.
//! It is checked whole before any of it is used, and appears by a rename only once complete.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use bytemuck::Pod;
use xxhash_rust::xxh3::Xxh3Default;

use crate::saved::BUFFER;
use crate::{Error, Loader, Saver};

/// Raise this when a change alters what is saved, or any number in it.
const LAYOUT: u64 = 3;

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

    /// The same folder, for work that also depends on what `write` puts.
    pub fn keyed_by(&self, write: impl FnOnce(&mut Saver) -> io::Result<()>) -> Self {
        let key = Saver::run(&mut io::sink(), self.hasher(), write).map_or(0, |saved| saved.1);
        Self { key, ..self.clone() }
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
            let mut file = File::create(&partial)?;
            let hash = Saver::run(&mut file, self.hasher(), write)?.1;
            file.write_all(&hash.to_le_bytes())?;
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
        intact.then(|| Loader::copying(file, path))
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

pub(crate) fn failed(path: &Path) -> impl Fn(io::Error) -> Error {
    |cause| Error::Checkpoint { path: path.to_owned(), cause }
}
