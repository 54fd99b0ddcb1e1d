//! Jobs beyond memory: the budget, scratch space, checkpoints and the dry run.

use std::fs;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use heatwalk::Bytes;

use crate::{Folder, assert_mentions};

const JOB: &str = "embed roll.npy --epsilon 0.1 --threads 2 -q";

/// A folder with the input of [`JOB`], its result in `plain.npy`, and an empty `scratch`.
fn folder() -> Folder {
    let folder = Folder::new();
    folder.run("generate roll -n 40000 -o roll.npy");
    folder.run(&format!("{JOB} -o plain.npy"));
    fs::create_dir(folder.path("scratch")).unwrap();
    folder
}

/// The budget that the refusal of a smaller one names.
fn smallest_budget(folder: &Folder, job: &str) -> String {
    let refusal = folder.exits(&format!("{job} --memory 1M"), 1).err;
    refusal.split("the smallest budget that works is ").nth(1).unwrap().trim().to_owned()
}

fn names(folder: &Folder, name: &str) -> Vec<String> {
    let entries = fs::read_dir(folder.path(name)).into_iter().flatten();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

/// Starts a run that cannot finish, since nothing reads its output, and waits until `ready`.
fn start_until(folder: &Folder, arguments: &str, ready: impl Fn(u32) -> bool) -> Child {
    let mut child = folder.command(arguments).stdout(Stdio::piped()).spawn().unwrap();
    for _ in 0..60_000 {
        assert!(child.try_wait().unwrap().is_none(), "heatwalk {arguments} ended early");
        if ready(child.id()) {
            return child;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    child.kill().and_then(|()| child.wait()).unwrap();
    panic!("heatwalk {arguments} never got ready");
}

#[cfg(target_os = "linux")]
#[test]
fn the_smallest_budget_bounds_the_peak_and_changes_no_byte() {
    use std::io::Read;

    let folder = Folder::new();
    folder.run("generate roll -n 250000 -o roll.npy");
    let job = "embed roll.npy --epsilon 0.014 --threads 2 -q";
    let run = |options: &str| {
        let mut child = start_until(&folder, &format!("{job} {options}"), |_| true);
        // With the end of its output unread, the process is still there to be asked for its peak.
        let (mut out, mut table) = (child.stdout.take().unwrap(), vec![0; 40 << 20]);
        out.read_exact(&mut table).unwrap();
        let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap();
        out.read_to_end(&mut table).unwrap();
        assert!(child.wait().unwrap().success());
        (peak.parse::<Bytes>().unwrap(), table)
    };
    let budget = smallest_budget(&folder, job);
    let ((free_peak, expected), (peak, table)) = (run(""), run(&format!("--memory {budget}")));
    let budget: Bytes = budget.parse().unwrap();
    assert!(peak <= budget && free_peak.0 > 2 * budget.0, "{peak} and {free_peak} for {budget}");
    assert!(table == expected);
}

#[test]
fn a_budget_just_under_the_smallest_is_refused() {
    let folder = Folder::new();
    let budget = smallest_budget(&folder, "embed in.csv --threads 2");
    folder.run(&format!("embed in.csv --threads 2 --memory {budget}"));
    let less = budget.parse::<Bytes>().unwrap().0 - (1 << 18);
    folder.fails(&format!("embed in.csv --threads 2 --memory {less}"), 1, &["too little", &budget]);
    folder.fails("embed in.csv --memory lots", 2, &["512M"]);
}

#[test]
fn two_runs_share_one_scratch_folder_and_one_checkpoint() {
    let folder = folder();
    let options =
        format!("--memory {} --scratch scratch --checkpoint kept", smallest_budget(&folder, JOB));
    let runs = ["a", "b"]
        .map(|name| folder.command(&format!("{JOB} {options} -o {name}.npy")).spawn().unwrap());
    assert!(runs.map(|mut run| run.wait().unwrap().success()) == [true; 2]);
    assert!(
        folder.bytes("a.npy") == folder.bytes("plain.npy")
            && folder.bytes("b.npy") == folder.bytes("plain.npy")
    );
    assert!(names(&folder, "scratch").is_empty());
}

#[cfg(target_os = "linux")]
#[test]
fn a_killed_run_leaves_no_scratch_and_resumes_to_the_same_bytes() {
    let folder = folder();
    let job = format!(
        "{JOB} --memory {} --scratch scratch --checkpoint kept",
        smallest_budget(&folder, JOB)
    );
    let mut child = start_until(&folder, &job, |id| {
        let spilled = fs::read_to_string(format!("/proc/{id}/maps")).unwrap().contains("/scratch/");
        spilled
            && names(&folder, "kept")
                .iter()
                .any(|name| name.starts_with("solver") && name.ends_with(".bin"))
    });
    child.kill().and_then(|()| child.wait()).unwrap();
    assert!(names(&folder, "scratch").is_empty());

    folder.run(&format!("{job} -o resumed.npy --report report.json"));
    assert_mentions(&folder.text("report.json"), &["kept/kernel-", "kept/solver-"]);
    assert!(folder.bytes("resumed.npy") == folder.bytes("plain.npy"));
}

#[cfg(unix)]
#[test]
fn a_full_disk_is_an_error_that_names_the_folder() {
    let folder = folder();
    // A limit on the size of a file makes reserving one fail just as a full disk does.
    let job =
        format!("{JOB} -o out.npy --scratch scratch --memory {}", smallest_budget(&folder, JOB));
    let script = format!("trap '' XFSZ; ulimit -f 4096; exec \"$0\" {job}");
    let mut shell = Command::new("sh");
    let output = shell
        .args(["-c", &script, env!("CARGO_BIN_EXE_heatwalk")])
        .current_dir(folder.path("."))
        .output()
        .unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_mentions(
        &String::from_utf8_lossy(&output.stderr),
        &["cannot reserve", "scratch space in scratch"],
    );
    assert!(names(&folder, "scratch").is_empty() && !folder.path("out.npy").exists());
}

#[test]
fn folders_that_cannot_be_used_are_refused() {
    let folder = Folder::new();
    folder.fails("embed in.csv --scratch missing", 1, &["scratch space in missing"]);
    folder.fails("embed in.csv --checkpoint in.csv", 1, &["cannot use the checkpoint in.csv"]);
}

#[test]
fn a_dry_run_prints_the_plan_and_writes_nothing() {
    let folder = folder();
    let before = folder.snapshot();
    let plan = folder.run(&format!("{JOB} --dry-run -o out.npy --checkpoint kept")).out;
    assert_mentions(&plan, &["40000 points", "entries  2", "disk     none", "solver   multilevel"]);
    let budget = smallest_budget(&folder, JOB);
    let plan = folder.run(&format!("{JOB} --dry-run --memory {budget} --scratch scratch")).out;
    assert_mentions(&plan, &[&format!("the smallest budget is {budget}"), "MiB in scratch"]);
    assert!(folder.snapshot() == before);
}
