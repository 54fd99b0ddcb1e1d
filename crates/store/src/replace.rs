//! Files that take their name only once they are complete.

use std::fs::File;
use std::io;
use std::path::Path;

use tempfile::NamedTempFile;

/// A new file in the folder of `target`, with the permissions of `target` if that exists.
pub fn temporary_beside(target: &Path) -> io::Result<NamedTempFile> {
    let folder = target.parent().unwrap_or(target);
    // Unlike tempfile's own files, which are private, a plainly created one follows the umask.
    let create = |path: &Path| File::create_new(path);
    let file = tempfile::Builder::new().prefix(".heatwalk-").make_in(folder, create)?;
    if let Ok(replaced) = target.metadata() {
        // Some file systems have no permissions to set, and are no worse to write to.
        let _ = file.as_file().set_permissions(replaced.permissions());
    }
    Ok(file)
}
