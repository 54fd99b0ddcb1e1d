use std::path::Path;

use heatwalk_formats::{Dtype, Format};

use crate::{Grid, csv, load, values, written};

#[test]
fn the_extension_picks_the_format() {
    let of = |name| Format::of(Path::new(name));
    let formats = ["a.NPY", "a.csv", "a.tsv", "a"].map(|name| of(name).unwrap());
    assert_eq!(formats, [Format::Npy, Format::Csv, Format::Tsv, Format::Csv]);
    assert!(of("a.xlsx").unwrap_err().to_string().contains(".npy, .csv, .tsv, .parquet or .h5ad"));
}

#[test]
fn npy_has_the_bytes_that_numpy_writes() {
    let text = "{'descr': '<f8', 'fortran_order': False, 'shape': (1, 2), }";
    let header = [b"\x93NUMPY\x01\x00v\x00", text.as_bytes(), &[b' '; 58], b"\n"].concat();
    let expected = [&header[..], &1.5f64.to_le_bytes(), &(-2f64).to_le_bytes()].concat();
    assert_eq!(written(Format::Npy, &Grid(vec![1.5, -2.0], 2), &[]), expected);
}

#[test]
fn numbers_take_the_fewest_digits() {
    let bytes = written(Format::Tsv, &Grid(vec![0.1, 3.0, 1e-300, f64::INFINITY], 2), &[]);
    assert_eq!(bytes, b"c0\tc1\n0.1\t3.0\n1e-300\tinf\n");
}

#[test]
fn labels_come_first_and_stay_text() {
    let table = csv("x,@n\n1,=A1\n2,-1\n3,\"+a,\"\"b\"\"\"\n4,-x\n5,a;=b\n6,plain\n");
    let text = String::from_utf8(written(Format::Csv, &table, table.labels())).unwrap();
    let expected =
        "'@n,c0\n'=A1,1.0\n-1,2.0\n\"'+a,\"\"b\"\"\",3.0\n'-x,4.0\n\"a;=b\",5.0\nplain,6.0\n";
    assert_eq!(text, expected);
}

#[test]
fn whole_numbers_are_written_as_integers() {
    let (grid, names) = (Grid(vec![7.0, -2.0, 3.0], 3), ["i", "j", "d"].map(String::from));
    let write = |format: Format, integers, dtype| {
        let mut bytes = Vec::new();
        format.write(&mut bytes, &grid, integers, dtype, &names, &[]).unwrap();
        bytes
    };
    assert_eq!(write(Format::Csv, 2, Dtype::Float64), b"i,j,d\n7,-2,3.0\n");
    assert_eq!(write(Format::Csv, 0, Dtype::Int64), b"i,j,d\n7,-2,3\n");
    assert!(write(Format::Npy, 0, Dtype::Int64).ends_with(&3i64.to_le_bytes()));
    for (format, name) in [(Format::Npy, "a.npy"), (Format::Parquet, "a.parquet")] {
        assert_eq!(values(&load(name, write(format, 2, Dtype::Int64)).unwrap()), grid.0);
    }
}

#[test]
fn every_column_needs_a_name() {
    let result =
        Format::Csv.write(&mut Vec::new(), &Grid(vec![1.0], 1), 0, Dtype::Float64, &[], &[]);
    assert!(result.unwrap_err().to_string().contains("0 names were given for 1 columns"));
}
