use heatwalk_formats::read;
use heatwalk_store::{Bytes, Error, Store};

use crate::{assert_refused, values};

#[track_caller]
fn refused(text: &str, cause: &str) {
    assert_refused("points.csv", text, cause);
}

#[test]
fn a_bad_cell_is_named_wherever_it_is() {
    for bad in ["oops", "NA", "", "nan", "-inf", "1e999", "#N/A", "12%", "1.2.3"] {
        for (header, above) in [("", 0), ("x,y,z\n", 1), ("Title\r\n\r\nx,y,z\r\n", 3)] {
            for (row, column) in (0..9).map(|k| (k / 3, k % 3)) {
                let mut cells = [["1.5", "2", "3"], ["4", "5", "6"], ["7", "8", "9"]];
                cells[row][column] = bad;
                let text = header.to_owned() + &cells.map(|row| row.join(",")).join("\n");
                refused(&text, &format!("line {}, column {} (", above + row + 1, column + 1));
                refused(&text, &format!("data row {row})"));
            }
        }
    }
}

#[test]
fn a_damaged_first_row_is_neither_title_nor_header() {
    for (text, cause) in [
        ("NA,NA\n1,2\n3,4\n", "line 1, column 1"),
        ("x,y\nfoo,bar\n1,2\n", "line 2, column 1"),
        ("x,y\nfoo,1\nfoo,bar\n1,2\n", "line 2, column 1"),
        ("a,,\nb,1,2\nc,3,4\n", "line 1, column 2"),
        ("x\n\"\"\n1\n2\n", "line 2, column 1"),
        ("1\n2,3\n4,5\n", "line 1 has 1 field"),
        ("a 1\nb 2 3\nc 4 5\n", "line 1 has 2 field"),
    ] {
        refused(text, cause);
    }
}

#[test]
fn a_column_of_numbers_never_passes_for_text() {
    refused("x,y\n1,5%\n2,6%\n", "without units");
    refused("x,y\n1,NA\n2,NA\n", "line 2, column 2");
    refused("x,y\n1,low\n2,low\n3,0.5\n", "line 2, column 2");
    refused(
        &format!("x,y\n{}{}", "1,low\n".repeat(3000), "1,2\n".repeat(3000)),
        "line 2, column 2",
    );
    refused(&format!("x,y\n{}1,2\n", "1,\n".repeat(3000)), "line 2, column 2");
}

#[test]
fn lines_are_counted_through_a_long_file() {
    let text = format!("n,x\r\n\"a\r\nb\",1\r\n{}c,oops\r\n", "c,1.5\r\n\r\n".repeat(50_000));
    refused(&text, "line 100004, column 2 (\"x\", data row 50001)");
}

#[test]
fn what_is_ambiguous_or_malformed_names_its_cause() {
    for (text, cause) in [
        ("x,y\n1,2\n3\n4,5\n", "line 3 has 1 field(s), but the table has 2"),
        ("x,y\n1,2\n3,4,5\n4,5\n", "line 3 has 3 field(s)"),
        ("x,y\n1.5,2,3\n4,5,6\n", "line 1 has 2 field(s), but the table has 3"),
        ("x,y,z\n1,2\n3,4\n", "line 2 has 2 field(s), but the table has 3"),
        ("x,y\n7,2,3\n4,5,6\n", "row names or data"),
        ("Results\n1,2.5\n2,3.5\n", "row names or data"),
        ("0,1\n0.1,0.995\n", "numbered column names"),
        ("0,1,2\n4,5,6\n", "numbered column names"),
        ("0\n0.5\n1.5\n", "numbered column names"),
        (&format!("id,400,410,420\n{}", "a,0.1,0.2,0.3\n".repeat(9)), "numbered column names"),
        ("w\n1,5\n2,25\n", "two columns or one"),
        ("x\ty\n1,234\t5\n7\t12,500\n", "decimals or thousands"),
        ("x;y\n1,5;2\n3;1.234\n", "one decimal mark"),
        ("x,n\n1,a\n2,\"b\n3,c\n", "line 3 opens a quote"),
        ("n,x\na,1\nb,2\nTotal,3\n", "\"Total\""),
        ("x,y\n", "no rows of numbers"),
        ("\n\n", "no rows of numbers"),
        ("", "empty"),
        ("x\0,\0y\0", "UTF-16"),
    ] {
        refused(text, cause);
    }
    assert_refused("points.csv", b"n,x\na,1\ncaf\xe9,2\n", "line 3 is not valid UTF-8");
}

#[test]
fn limits_are_stated() {
    refused(&format!("1,2\n3,4\n{}", "a".repeat(17 << 20)), "line 3 is longer than the limit");
    refused(&"1,".repeat(1_000_001), "over the limit of 1000000");
}

#[test]
fn a_table_beyond_the_budget_goes_to_scratch_whose_faults_are_not_the_files() {
    let (file, scratch) = (tempfile::NamedTempFile::new().unwrap(), tempfile::tempdir().unwrap());
    std::fs::write(&file, "1,2\n".repeat(1000)).unwrap();
    let store = Store::with_options(Some(Bytes(1000)), Some(scratch.path())).unwrap();
    assert_eq!(values(&read(file.path(), &store).unwrap()), [1.0, 2.0].repeat(1000));
    scratch.close().unwrap();
    let error = read(file.path(), &store).unwrap_err();
    assert!(matches!(error.of_store(), Some(Error::Scratch { .. })), "{error}");
}
