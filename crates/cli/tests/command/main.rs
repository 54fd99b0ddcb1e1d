//! The `heatwalk` command as a user runs it: arguments and files in, files and messages out.

mod failures;
mod large;
mod models;
mod outputs;
mod results;
mod terminal;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use heatwalk::ndarray::Array2;
use heatwalk::{Rows, Shape, Store};
use tempfile::TempDir;

/// The points in the `in.csv` of every [`Folder`].
fn points() -> Array2<f64> {
    Shape::Sphere.sample(300, 0).to_array()
}

/// A temporary working directory that starts with `in.csv`.
struct Folder(TempDir);

/// What a command printed.
struct Printed {
    out: String,
    err: String,
}

impl Folder {
    fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        let lines = points()
            .outer_iter()
            .map(|p| format!("{},{},{}\n", p[0], p[1], p[2]))
            .collect::<String>();
        folder.write("in.csv", format!("x,y,z\n{lines}"));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.bytes(name)).unwrap()
    }

    fn table(&self, name: &str) -> Array2<f64> {
        let table = heatwalk_formats::read(&self.path(name), &Store::new()).unwrap();
        let mut array = Array2::zeros(table.shape());
        table.read(0, array.as_slice_mut().unwrap());
        array
    }

    /// The name and contents of each file, hidden ones included.
    fn snapshot(&self) -> Vec<(PathBuf, Option<Vec<u8>>)> {
        let paths = fs::read_dir(self.0.path()).unwrap().map(|entry| entry.unwrap().path());
        let mut files: Vec<_> = paths.map(|path| (path.clone(), fs::read(path).ok())).collect();
        files.sort();
        files
    }

    fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_heatwalk"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command
    }

    #[track_caller]
    fn exits(&self, arguments: &str, code: i32) -> Printed {
        let output = self.command(arguments).output().unwrap();
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert_eq!(output.status.code(), Some(code), "heatwalk {arguments}\n{err}");
        Printed { out, err }
    }

    #[track_caller]
    fn run(&self, arguments: &str) -> Printed {
        self.exits(arguments, 0)
    }

    /// Checks that a command exits with `code`, says each of `phrases`, and changes no file.
    #[track_caller]
    fn fails(&self, arguments: &str, code: i32, phrases: &[&str]) {
        let before = self.snapshot();
        let printed = self.exits(arguments, code);
        assert_mentions(&printed.err, phrases);
        assert_eq!(printed.out, "");
        assert!(self.snapshot() == before, "heatwalk {arguments} changed the folder");
    }
}

#[track_caller]
fn assert_mentions(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "{phrase:?} is missing from {text:?}");
    }
}
