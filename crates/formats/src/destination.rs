//! [`Destination`]: an output path, checked before the work and filled in one step after it.

use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf, is_separator};

use heatwalk_store::temporary_beside;
use tempfile::TempPath;

use crate::error::{Cause, Error};

/// As many symbolic links in a row as Linux follows.
const MAX_LINKS: usize = 40;

/// A path that can be written and is none of the inputs. It holds nothing on disk, so a process
/// that is killed before [`write`](Self::write) leaves nothing behind.
#[derive(Debug)]
pub struct Destination {
    /// As the user gave it, for messages.
    path: PathBuf,
    /// The file to replace, links resolved; none for a pipe or device, which is written directly.
    target: Option<PathBuf>,
}

/// A complete output that has yet to take its name. Dropping it removes the output.
#[derive(Debug)]
#[must_use = "the output appears only on `commit`"]
pub struct Staged {
    path: PathBuf,
    rename: Option<(TempPath, PathBuf)>,
}

impl Destination {
    /// Checks that `path` can be written, and is not one of `inputs` under any name.
    pub fn create(path: &Path, inputs: &[&Path]) -> Result<Self, Error> {
        if let Some(input) = inputs.iter().find(|input| same_regular_file(path, input)) {
            return Err(Cause::IsInput(input.to_path_buf()).at(path));
        }
        let target = probe(path).map_err(|cause| cause.at(path))?;
        Ok(Self { path: path.to_owned(), target })
    }

    /// Whether both would write the same file. Pipes and devices can take several outputs.
    pub fn same_target(&self, other: &Self) -> bool {
        (self.target.is_some() && self.target == other.target)
            || same_regular_file(&self.path, &other.path)
    }

    /// Lets `contents` write, through a buffer, to a temporary file beside the target. A pipe or
    /// device gets the bytes at once.
    pub fn write(
        &self,
        contents: impl FnOnce(&mut (dyn Write + Send)) -> io::Result<()>,
    ) -> Result<Staged, Error> {
        let fill = |file: &File| {
            let mut out = BufWriter::new(file);
            contents(&mut out)?;
            out.flush()
        };
        let rename = match &self.target {
            None => open_stream(&self.path).and_then(|file| fill(&file)).map(|()| None),
            Some(target) => temporary_beside(target).and_then(|file| {
                fill(file.as_file())?;
                Ok(Some((file.into_temp_path(), target.clone())))
            }),
        };
        let rename = rename.map_err(|cause| Cause::Write(cause).at(&self.path))?;
        Ok(Staged { path: self.path.clone(), rename })
    }

    /// Lets `contents` fill a temporary file beside the target, by its handle or its path.
    pub(crate) fn edit(
        &self,
        contents: impl FnOnce(&File, &Path) -> Result<(), Cause>,
    ) -> Result<Staged, Error> {
        let stage = || {
            let target = self.target.clone().ok_or(Cause::NotAFile)?;
            let file = temporary_beside(&target).map_err(Cause::Write)?;
            contents(file.as_file(), file.path())?;
            Ok(Staged { path: self.path.clone(), rename: Some((file.into_temp_path(), target)) })
        };
        stage().map_err(|cause: Cause| cause.at(&self.path))
    }
}

impl Staged {
    /// Puts the output in place, in one step.
    pub fn commit(self) -> Result<(), Error> {
        let Some((temporary, target)) = self.rename else { return Ok(()) };
        temporary.persist(target).map_err(|failed| Cause::Write(failed.error).at(&self.path))
    }
}

/// Only regular files are compared: that opens them, and opening a pipe would wait.
fn same_regular_file(a: &Path, b: &Path) -> bool {
    a.is_file() && b.is_file() && same_file::is_same_file(a, b).unwrap_or(false)
}

/// Tries all that writing will need, and gives the file to replace.
fn probe(path: &Path) -> Result<Option<PathBuf>, Cause> {
    match path.metadata() {
        Ok(existing) if existing.is_dir() => return Err(Cause::Directory),
        // Opening a pipe waits for its reader, and closing it again would send that reader away.
        Ok(existing) if is_pipe(&existing) => return Ok(None),
        Ok(existing) => {
            open_stream(path).map_err(Cause::Write)?;
            if !existing.is_file() {
                return Ok(None);
            }
        }
        Err(cause) if cause.kind() == ErrorKind::NotFound => {}
        Err(cause) => return Err(Cause::Write(cause)),
    }
    let target = resolve(path)?;
    if let Some(target) = &target {
        temporary_beside(target).map_err(Cause::Write)?;
    }
    Ok(target)
}

/// Follows links by hand, since their target need not exist yet.
fn resolve(path: &Path) -> Result<Option<PathBuf>, Cause> {
    let mut path = path.to_owned();
    for _ in 0..MAX_LINKS {
        let spelled = path.to_string_lossy();
        let names_folder = spelled.trim_end_matches('.').ends_with(is_separator);
        let name = path.file_name().filter(|_| !names_folder).ok_or(Cause::Directory)?;
        let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
        let folder = folder.canonicalize().map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => Cause::MissingFolder(folder.to_owned()),
            _ => Cause::Write(cause),
        })?;
        let target = folder.join(name);
        // `/dev/stdout` may lead to a regular file, but one that the shell holds open.
        if (folder.starts_with("/proc") || folder == Path::new("/dev/fd")) && target.exists() {
            return Ok(None);
        }
        match fs::read_link(&target) {
            Ok(link) => path = folder.join(link),
            Err(_) => return Ok(Some(target)),
        }
    }
    Err(Cause::Write(io::Error::other("too many levels of symbolic links")))
}

fn open_stream(path: &Path) -> io::Result<File> {
    OpenOptions::new().append(true).open(path)
}

#[cfg(unix)]
fn is_pipe(metadata: &Metadata) -> bool {
    std::os::unix::fs::FileTypeExt::is_fifo(&metadata.file_type())
}

#[cfg(not(unix))]
fn is_pipe(_: &Metadata) -> bool {
    false
}
