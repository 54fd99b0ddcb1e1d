use heatwalk_store::Rows;

use crate::{csv, labels, load, values};

const POINTS: [f64; 6] = [1.5, -2.0, 30.0, 0.25, 5.0, 6.5];

#[test]
fn tables_without_a_header_equal_the_clean_one() {
    for text in [
        "1.5,-2\n30,0.25\n5,6.5",
        "\u{feff}1.5,-2\r\n30,0.25\r\n5,6.5\r\n\x1a",
        "1.5,-2\r30,0.25\r5,6.5\r",
        "\n1.5, -2,\n,,\n \n30, .25,\n+5, 6.5\n\n",
        "  1.5   -2\n 3e1\t 0.25 \n5 6.5\n",
        "1,5;-2\n30;0,25\n5;6,5\n",
        "1,5\t-2\n30\t0,25\n5\t6,5\n",
        "1,5 -2,0\n30,0 0,25\n5,0 6,5\n",
        "\"1,5\",\"−2\"\n\"30\",\"0,25\"\n\"5\",\"6,5\"\n",
        "1.5|-2\n3.0D+01|0.25\n5|6.5\u{a0}\n",
        "1.5\t\t-2\n30\t\t0.25\n5\t\t6.5\n",
        "My points\n1.5,-2\n30,0.25\n5,6.5\n",
        "# seed 4 of 7\n1.5 -2\n# part 2\n30 0.25\n5 6.5\n#end\n",
    ] {
        let table = csv(text);
        assert_eq!((table.shape(), values(&table)), ((3, 2), POINTS.into()), "{text:?}");
        assert!(table.column_names().is_none() && table.labels().is_empty(), "{text:?}");
    }
}

#[test]
fn headers_are_found_below_titles_and_comments() {
    for (text, skipped) in [
        ("x,y\n1.5,-2\n30,0.25\n5,6.5\n", &[][..]),
        ("\"x\",\"y\",\n1.5,-2\n30,0.25\n5,6.5\n", &[]),
        ("# x y\n1.5 -2\n30 0.25\n5 6.5\n", &[]),
        ("# note\n#x,y\n1.5,-2\n30,0.25\n5,6.5\n", &[1]),
        ("sep=;\r\nx;y\r\n1,5;-2\r\n30;0,25\r\n5;6,5\r\n", &[1]),
        ("Survey;\nRate;100\n;\nx;y\n1,5;-2\n30;0,25\n5;6,5\n", &[1, 2]),
        ("Results, March\n\nx,y\n\n1.5,-2\n# 9,9\n30,0.25\n5,6.5\n", &[1, 6]),
        ("Run 12 of the survey\nx y\n1.5 -2\n30 0.25\n5 6.5\n", &[1]),
    ] {
        let table = csv(text);
        assert_eq!(values(&table), POINTS, "{text:?}");
        assert_eq!(table.column_names().unwrap(), ["x", "y"], "{text:?}");
        assert_eq!(table.skipped_lines(), skipped, "{text:?}");
    }
}

#[test]
fn utf16_is_read_by_its_byte_order_mark() {
    let units = || "\u{feff}µ\ty\r\n1.5\t-2\r\n30\t0.25\r\n5\t6.5\r\n".encode_utf16();
    for encode in [u16::to_le_bytes, u16::to_be_bytes] {
        let table = load("a.TXT", units().flat_map(encode).collect::<Vec<_>>()).unwrap();
        assert_eq!(values(&table), POINTS);
        assert_eq!(table.column_names().unwrap(), ["µ", "y"]);
    }
}

#[test]
fn indexes_and_text_are_labels() {
    for (text, name, expected) in [
        (",x,y\n7,1.5,-2\n3,30,0.25\n9,5,6.5\n", "", ["7", "3", "9"]),
        (",0,1\n0,1.5,-2\n1,30,0.25\n2,5,6.5\n", "", ["0", "1", "2"]),
        (",0,1\na,1.5,-2\nb,30,0.25\nc,5,6.5\n", "", ["a", "b", "c"]),
        (",400,410\n0,1.5,-2\n1,30,0.25\n2,5,6.5\n", "", ["0", "1", "2"]),
        ("x,Unnamed: 0,y\n1.5,0,-2\n30,1,0.25\n5,2,6.5\n", "Unnamed: 0", ["0", "1", "2"]),
        ("\"x\" \"y\"\n\"4\" 1.5 -2\n\"2\" 30 0.25\n\"8\" 5 6.5\n", "", ["4", "2", "8"]),
        ("x\ty\n1\t1.5\t-2\n2\t30\t0.25\n3\t5\t6.5\n", "", ["1", "2", "3"]),
        ("x,y\na,1.5,-2\nb,30,0.25\nc,5,6.5\n", "", ["a", "b", "c"]),
        ("x,y,note\n1.5,-2,\n30,0.25,\"a,\r\nb\"\n5,6.5,NA\n", "note", ["", "a,\nb", "NA"]),
        ("#f00,1.5,-2\n# 2,30,0.25\n#00f,5,6.5\n", "column_1", ["#f00", "# 2", "#00f"]),
        (
            "1.5,lot 123456 a,-2\n30,1.2.2020,0.25\n5,x;12345,6.5\n",
            "column_2",
            ["lot 123456 a", "1.2.2020", "x;12345"],
        ),
    ] {
        let table = csv(text);
        assert_eq!(values(&table), POINTS, "{text:?}");
        assert_eq!((table.labels().len(), table.labels()[0].name()), (1, name), "{text:?}");
        assert_eq!(labels(&table, 0), expected, "{text:?}");
    }
}

#[test]
fn the_default_header_of_pandas_is_no_point() {
    let table = csv("0,1,2\n1.5,-2.0,30.0\n0.25,5.0,6.5\n");
    assert_eq!(values(&table), POINTS);
    assert_eq!(table.column_names().unwrap(), ["0", "1", "2"]);
    // Under a header, or written as reals, the same numbers are a point.
    assert_eq!(values(&csv("x,y\n0,1\n2,3\n")), [0.0, 1.0, 2.0, 3.0]);
    assert_eq!(values(&csv("0.0,1.0\n2.0,3.0\n")), [0.0, 1.0, 2.0, 3.0]);
}

#[test]
fn one_row_or_one_column_is_a_table() {
    assert_eq!(csv("1,2,3").shape(), (1, 3));
    assert_eq!(values(&csv("0\n1\n\n2\n")), [0.0, 1.0, 2.0]);
    assert_eq!(values(&csv("sep=;\nw\n1,5\n2,5\n")), [1.5, 2.5]);
    assert_eq!(csv("my weight\n1.5\n2\n").column_names().unwrap(), ["my weight"]);
}

#[test]
fn a_wide_table_is_read_whole() {
    let line = (0..60_000).map(|j| format!("{j}.5")).collect::<Vec<_>>().join(",") + "\n";
    let table = csv(&line.repeat(9));
    assert_eq!(table.shape(), (9, 60_000));
    assert!(values(&table).into_iter().eq((0..540_000).map(|k| f64::from(k % 60_000) + 0.5)));
}
