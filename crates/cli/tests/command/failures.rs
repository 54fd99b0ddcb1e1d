//! Bad usage exits 2 and any other failure 1, each with a message and no file changed.

use crate::Folder;

#[test]
fn bad_usage_exits_with_two_before_the_input_is_read() {
    let folder = Folder::new();
    for (arguments, phrase) in [
        ("--colour", "--colour"),
        ("-k 0", "components must be at least 1"),
        ("-k many", "many"),
        ("--epsilon -1", "a positive number or auto"),
        ("--epsilon wide", "a positive number or auto"),
        ("--epsilon 1 --neighbors 5", "only one of them"),
        ("--cutoff 0.1", "--epsilon"),
        ("--time -1", "multiscale"),
        ("--alpha nan", "alpha must be"),
        ("--solver magic", "lanczos"),
        ("--threads 0", "--threads"),
        ("-q -v", "cannot be used with"),
        ("-o out.xlsx", ".npy, .csv, .tsv"),
        ("--plot plot.gif", ".png or .svg"),
        ("-o out.csv --report ./out.csv", "the same file"),
    ] {
        folder.fails(&format!("embed missing.csv {arguments}"), 2, &[phrase]);
    }
    folder.fails("", 2, &["Usage", "embed", "generate"]);
    folder.fails("embed", 2, &["<INPUT>"]);
    folder.fails("generate cube -n 5", 2, &["cube", "roll"]);
    folder.fails("generate roll -n 0", 2, &["-n"]);
}

#[test]
fn an_input_without_two_distinct_points_is_explained() {
    let folder = Folder::new();
    folder.fails("embed missing.csv -o out.npy", 1, &["missing.csv", "cannot read"]);
    for (name, contents, phrase) in [
        ("empty.csv", "", "empty"),
        ("empty.npy", "", "empty"),
        ("header.csv", "x,y\n", "no rows"),
        ("one.csv", "x,y\n1,2\n", "only one point"),
        ("same.csv", "x,y\n1,2\n1,2\n1,2\n", "all 3 rows are the same point"),
        ("text.npy", "x,y\n1,2\n3,4\n5,6\n", "not a .npy file"),
    ] {
        folder.write(name, contents);
        folder.fails(&format!("embed {name} -o out.npy"), 1, &["error: ", phrase]);
    }
}

#[test]
fn a_truncated_file_is_refused() {
    let folder = Folder::new();
    folder.run("generate roll -n 100 -o whole.npy");
    let whole = folder.bytes("whole.npy");
    for length in [40, whole.len() / 2, whole.len() - 1] {
        folder.write("cut.npy", &whole[..length]);
        folder.fails("embed cut.npy -o out.npy", 1, &["cut.npy", "truncated"]);
    }
    folder.write("cut.csv", folder.text("in.csv") + "0.5,0.");
    folder.fails("embed cut.csv -o out.npy", 1, &["cut.csv", "line 302"]);
}

#[test]
fn a_value_that_is_not_finite_is_named_by_row_and_column() {
    let folder = Folder::new();
    folder.run("generate roll -n 100 -o bad.npy");
    let mut bytes = folder.bytes("bad.npy");
    let at = bytes.len() - 8 * (100 * 3 - (42 * 3 + 1));
    for value in [f64::NAN, f64::INFINITY] {
        bytes[at..at + 8].copy_from_slice(&value.to_le_bytes());
        folder.write("bad.npy", &bytes);
        folder.fails("embed bad.npy", 1, &["row 42, column 1", &value.to_string()]);
        folder.write("bad.csv", format!("width,depth\n1,2\n3,4\n5,{value}\n7,8\n"));
        folder.fails("embed bad.csv", 1, &["line 4", "depth", "not a finite number"]);
    }
}

#[test]
fn options_that_do_not_suit_the_data_name_the_way_out() {
    let folder = Folder::new();
    folder.write("weights.csv", "weight\n1\n2\n");
    for (arguments, phrases) in [
        ("-k 300", ["300 coordinates", "at most 299"]),
        ("--epsilon 1e-9", ["too small", "works"]),
        ("--epsilon 1e9", ["too large", "try epsilon"]),
        ("--epsilon 1e-3 --disconnected error", ["components", "join or keep"]),
        ("--weights weights.csv", ["weights", "300 points"]),
        ("--tolerance 1e-12 --max-iterations 1", ["did not converge", "more iterations"]),
    ] {
        folder.fails(&format!("embed in.csv -o out.npy {arguments}"), 1, &phrases);
    }
}
