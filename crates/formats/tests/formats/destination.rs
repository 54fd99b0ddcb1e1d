use std::path::Path;
use std::{fs, io};

use heatwalk_formats::{Destination, Staged};
use tempfile::tempdir;

fn stage(path: &Path, text: &str) -> Staged {
    Destination::create(path, &[]).unwrap().write(|out| out.write_all(text.as_bytes())).unwrap()
}

fn refusal(path: &Path, inputs: &[&Path]) -> String {
    Destination::create(path, inputs).unwrap_err().to_string()
}

#[test]
fn an_output_appears_whole_or_not_at_all() {
    let folder = tempdir().unwrap();
    let path = folder.path().join("out.csv");
    let entries = || fs::read_dir(&folder).unwrap().count();
    let destination = Destination::create(&path, &[]).unwrap();
    assert_eq!(entries(), 0);
    let full = destination.write(|_| Err(io::ErrorKind::StorageFull.into())).unwrap_err();
    assert_eq!(full.io_kind(), Some(io::ErrorKind::StorageFull));
    drop(stage(&path, "abandoned"));
    assert_eq!(entries(), 0);

    stage(&path, "old").commit().unwrap();
    let staged = stage(&path, "new");
    assert_eq!(fs::read(&path).unwrap(), b"old");
    staged.commit().unwrap();
    assert_eq!((fs::read(&path).unwrap(), entries()), (b"new".into(), 1));
}

#[test]
fn a_hopeless_path_is_refused_at_once() {
    let folder = tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    fs::write(at("in.csv"), "1").unwrap();
    fs::hard_link(at("in.csv"), at("twin.csv")).unwrap();
    assert!(refusal(folder.path(), &[]).contains("directory"));
    assert!(refusal(&at("new/"), &[]).contains("directory"));
    assert!(refusal(&at("new/out.csv"), &[]).contains("does not exist"));
    assert!(refusal(&at("in.csv/out.csv"), &[]).contains("out.csv"));
    assert!(refusal(&at(&"n".repeat(300)), &[]).contains("cannot write"));
    for name in ["in.csv", "./in.csv", "twin.csv"] {
        assert!(refusal(&at(name), &[&at("in.csv")]).contains("overwrite the input"));
    }
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::{FileTypeExt, PermissionsExt, symlink};

    use super::*;

    #[test]
    fn links_are_written_through() {
        let folder = tempdir().unwrap();
        let [link, target, other] = ["link", "target", "other"].map(|n| folder.path().join(n));
        symlink("target", &link).unwrap();
        let create = |path| Destination::create(path, &[]).unwrap();
        assert!(create(&link).same_target(&create(&target)));
        assert!(!create(&link).same_target(&create(&other)));
        stage(&link, "new").commit().unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read(&target).unwrap(), b"new");
        assert!(refusal(&link, &[&target]).contains("overwrite the input"));
    }

    #[test]
    fn permissions_are_the_usual_or_those_of_the_replaced_file() {
        let folder = tempdir().unwrap();
        let [plain, out] = ["plain", "out"].map(|name| folder.path().join(name));
        let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
        fs::write(&plain, "").unwrap();
        stage(&out, "").commit().unwrap();
        assert_eq!(mode(&out), mode(&plain));
        fs::set_permissions(&out, PermissionsExt::from_mode(0o640)).unwrap();
        stage(&out, "").commit().unwrap();
        assert_eq!(mode(&out), 0o640);
    }

    #[test]
    fn a_pipe_is_written_to_and_stays_a_pipe() {
        let folder = tempdir().unwrap();
        let pipe = folder.path().join("pipe");
        assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        // The check must not wait for a reader.
        let destination = Destination::create(&pipe, &[]).unwrap();
        std::thread::scope(|scope| {
            let reader = scope.spawn(|| fs::read(&pipe).unwrap());
            destination.write(|out| out.write_all(b"rows")).unwrap().commit().unwrap();
            assert_eq!(reader.join().unwrap(), b"rows");
        });
        assert!(pipe.metadata().unwrap().file_type().is_fifo());
    }
}
