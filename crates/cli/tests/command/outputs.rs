//! Outputs are checked first, appear whole or not at all, and never replace an input.

use std::fs;

use crate::Folder;

const OUTPUTS: &str = "-o out.csv --plot out.svg --report out.json";
const NAMES: [&str; 3] = ["out.csv", "out.svg", "out.json"];

#[test]
fn an_unwritable_output_is_found_before_the_input_is_read() {
    let folder = Folder::new();
    for (option, name) in ["-o", "--plot", "--report"].into_iter().zip(NAMES) {
        let arguments = format!("embed missing.csv {option}");
        folder.fails(&format!("{arguments} nowhere/{name}"), 1, &["nowhere", "does not exist"]);
        fs::create_dir(folder.path(name)).unwrap();
        folder.fails(&format!("{arguments} {name}"), 1, &[name, "directory"]);
    }
}

#[test]
fn existing_outputs_survive_a_failed_run_and_give_way_to_a_good_one() {
    let folder = Folder::new();
    NAMES.iter().for_each(|name| folder.write(name, "earlier"));
    folder.fails(&format!("embed in.csv {OUTPUTS} --epsilon 1e-9"), 1, &["too small"]);
    folder.run(&format!("embed in.csv {OUTPUTS}"));
    assert!(NAMES.iter().all(|name| !folder.text(name).contains("earlier")));
    assert_eq!(folder.snapshot().len(), 1 + NAMES.len());
}

#[test]
#[cfg(unix)]
fn a_write_that_fails_part_way_leaves_the_earlier_output() {
    let folder = Folder::new();
    folder.write("out.csv", "earlier");
    let before = folder.snapshot();
    // With the signal ignored, a write past the size limit fails as it would on a full disk.
    let script = "trap '' XFSZ; ulimit -f 8; exec \"$0\" embed in.csv -o out.csv";
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_heatwalk")]).current_dir(folder.path(""));
    let output = shell.output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    crate::assert_mentions(&String::from_utf8_lossy(&output.stderr), &["out.csv", "cannot write"]);
    assert!(folder.snapshot() == before);
}

#[test]
fn no_output_replaces_an_input() {
    let folder = Folder::new();
    folder.write("weights.csv", "1\n".repeat(300));
    for arguments in ["-o in.csv", "-o ./in.csv", "--report in.csv", "-o weights.csv"] {
        let arguments = format!("embed in.csv --weights weights.csv {arguments}");
        folder.fails(&arguments, 1, &["would overwrite the input"]);
    }
}

#[test]
#[cfg(unix)]
fn a_link_to_the_input_is_the_input() {
    let folder = Folder::new();
    std::os::unix::fs::symlink("in.csv", folder.path("link.csv")).unwrap();
    folder.fails("embed in.csv -o link.csv", 1, &["would overwrite the input"]);
    folder.fails("embed link.csv -o in.csv", 1, &["would overwrite the input"]);
}
