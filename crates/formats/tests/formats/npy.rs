use heatwalk_store::Rows;

use crate::{assert_refused, load, values};

pub fn file(version: u8, descr: &str, fortran: bool, shape: &str, data: &[u8]) -> Vec<u8> {
    let order = if fortran { "True" } else { "False" };
    let text = format!("{{'descr': {descr}, 'fortran_order': {order}, 'shape': {shape}, }}\n");
    let length = (text.len() as u32).to_le_bytes();
    let length = &length[..if version == 1 { 2 } else { 4 }];
    [b"\x93NUMPY", &[version, 0][..], length, text.as_bytes(), data].concat()
}

#[test]
fn every_real_type_reads_in_either_byte_order() {
    let cases: [(&str, &[u8], f64); 12] = [
        ("b1", &[7], 1.0),
        ("i1", &[0xfe], -2.0),
        ("u1", &[0xfe], 254.0),
        ("i2", &(-300i16).to_le_bytes(), -300.0),
        ("u2", &65000u16.to_le_bytes(), 65000.0),
        ("i4", &(-70000i32).to_le_bytes(), -70000.0),
        ("u4", &4_000_000_000u32.to_le_bytes(), 4e9),
        ("i8", &(-5_000_000_000i64).to_le_bytes(), -5e9),
        ("u8", &10_000_000_000_000_000_000u64.to_le_bytes(), 1e19),
        ("f2", &[0x00, 0xc1], -2.5),
        ("f4", &0.1f32.to_le_bytes(), f64::from(0.1f32)),
        ("f8", &f64::INFINITY.to_le_bytes(), f64::INFINITY),
    ];
    for (code, little, value) in cases {
        let big: Vec<_> = little.iter().copied().rev().collect();
        for (order, item) in [('<', little), ('>', &big)] {
            let bytes = file(1, &format!("'{order}{code}'"), false, "(2,)", &item.repeat(2));
            let table = load("a.NPY", bytes).unwrap();
            assert_eq!((table.shape(), values(&table)), ((2, 1), vec![value; 2]), "{order}{code}");
        }
    }
}

#[test]
fn any_run_of_rows_is_the_same_in_either_layout_and_every_version() {
    let by_row: Vec<u8> = (0..210).collect();
    let by_column: Vec<u8> = (0..210).map(|k| k % 70 * 3 + k / 70).collect();
    for version in 1..=3 {
        for (fortran, data) in [(false, &by_row), (true, &by_column)] {
            let table = load("a.npy", file(version, "'|u1'", fortran, "(70, 3)", data)).unwrap();
            for (first, count) in [(0, 70), (69, 1), (5, 40), (70, 0)] {
                let mut out = vec![0.0; 3 * count];
                table.read(first, &mut out);
                assert!(out.into_iter().eq((3 * first..3 * (first + count)).map(|k| k as f64)));
            }
        }
    }
}

#[test]
fn zero_rows_are_left_to_the_caller() {
    assert_eq!(load("a.npy", file(1, "'<f8'", true, "(0, 3)", &[])).unwrap().shape(), (0, 3));
}

#[test]
fn what_is_not_a_real_matrix_is_refused_by_name() {
    for (descr, shape, cause) in [
        ("'<c16'", "(1,)", "complex"),
        ("'<f16'", "(1,)", "long double"),
        ("'<U2'", "(1,)", "text"),
        ("'|O'", "(1,)", "objects"),
        ("'<M8[ns]'", "(1,)", "datetimes"),
        ("[('a', '<f8')]", "(1,)", "structured"),
        ("'<f8'", "()", "0-D"),
        ("'<f8'", "(1, 1, 2)", "3-D"),
        ("'<f8'", "(5, 0)", "no columns"),
        ("'<f8'", "(3, 1)", "truncated"),
        ("'<f8'", "(1000000000000, 3)", "truncated"),
        ("'<f8'", "(4294967296, 4294967296)", "more data than any file"),
        ("'<f8'", "(-1, 2)", "damaged"),
        ("'<f8'", &"(".repeat(60), "damaged"),
    ] {
        assert_refused("a.npy", file(1, descr, false, shape, &[0; 16]), cause);
    }
    assert_refused("a.npy", b"\x93NUMPY\x02\x00\xff\xff\xff\xff{", "truncated");
    assert_refused("a.npy", file(4, "'<f8'", false, "(0,)", &[]), "version 4.0");
    assert_refused("a.npy", "1,2\n3,4\n", "not a .npy file");
    assert_refused("a.npy", "", "empty");
    assert_refused("a.xlsx", "PK", "cannot read .xlsx files");
}
