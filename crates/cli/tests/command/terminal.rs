//! Standard error, help, and readers that go away.

use std::io;

use crate::{Folder, assert_mentions};

#[test]
fn a_plain_summary_goes_to_standard_error() {
    let summary = Folder::new().run("embed in.csv").err;
    assert_mentions(&summary, &["300 points × 3 features", "neighbors 15", "k = 10"]);
    assert!(!summary.contains(['\x1b', '\r']), "bars belong on a terminal: {summary:?}");
}

#[test]
fn quiet_prints_only_warnings() {
    let folder = Folder::new();
    assert_eq!(folder.run("embed in.csv -q").err, "");
    folder.write("stray.csv", folder.text("in.csv") + "90,90,90\n");
    let warnings = folder.run("embed stray.csv -q --epsilon 0.1").err;
    assert_mentions(&warnings, &["warning: ", "1 stray row", "row 300"]);
    assert_eq!(warnings.lines().count(), 1);
}

#[test]
fn verbose_logs_each_stage_and_leaves_the_result_alone() {
    let folder = Folder::new();
    let [plain, once, twice] = ["", "-v", "-vv"].map(|v| folder.run(&format!("embed in.csv {v}")));
    assert_mentions(&once.err, &["\"read\"", "\"kernel\"", "\"solve\"", "\"write\"", "time.busy"]);
    assert!(twice.err.lines().count() > once.err.lines().count());
    assert!(plain.out == once.out && plain.out == twice.out);
}

#[test]
fn the_help_and_a_warning_say_that_alpha_needs_epsilon() {
    let folder = Folder::new();
    assert_mentions(&folder.run("embed --help").out, &["--alpha", "limiting"]);
    assert_mentions(&folder.run("embed in.csv -q --alpha 0").err, &["warning", "--epsilon"]);
    assert_eq!(folder.run("embed in.csv -q --alpha 0 --epsilon 0.1").err, "");
}

/// A pipe that nobody reads.
fn closed_pipe() -> io::PipeWriter {
    io::pipe().unwrap().1
}

#[test]
fn a_closed_standard_output_is_no_failure() {
    let folder = Folder::new();
    for arguments in ["generate roll -n 100000", "embed in.csv -q --report r.json"] {
        let output = folder.command(arguments).stdout(closed_pipe()).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]), "{arguments}");
    }
    assert_mentions(&folder.text("r.json"), &["eigenvalues"]);
}

#[test]
fn a_closed_standard_error_is_no_failure() {
    for options in ["", "-v"] {
        let folder = Folder::new();
        let mut command = folder.command(&format!("embed in.csv -o out.npy {options}"));
        assert_eq!(command.stderr(closed_pipe()).status().unwrap().code(), Some(0), "{options}");
        assert_eq!(folder.table("out.npy").dim(), (300, 10));
    }
}
