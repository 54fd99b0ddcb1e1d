use std::sync::Arc;

use ::parquet::basic::Compression;
use ::parquet::column::writer::ColumnWriter;
use ::parquet::file::metadata::KeyValue;
use ::parquet::file::properties::WriterProperties;
use ::parquet::file::writer::SerializedFileWriter;
use ::parquet::schema::parser::parse_message_type;
use fastrand::Rng;
use heatwalk_formats::Format;
use heatwalk_store::Rows;

use crate::{assert_fails, assert_refused, check_mutations, choosing, graph, half_empty};
use crate::{labels, load, load_with, values, written};

/// A column's values, and its definition and repetition levels if it has any.
type Column<'a> = (&'a [i64], &'a [i16], &'a [i16]);

/// A file with the `columns` in each of two row groups. Text is `n` and the value.
fn file(fields: &str, columns: &[Column], compression: Compression) -> Vec<u8> {
    let schema = Arc::new(parse_message_type(&format!("message m {{ {fields} }}")).unwrap());
    let note = KeyValue::new("pandas".into(), r#"{"index_columns": ["id"]}"#.to_owned());
    let properties = WriterProperties::builder().set_key_value_metadata(Some(vec![note]));
    let properties = Arc::new(properties.set_compression(compression).build());
    let mut file = SerializedFileWriter::new(Vec::new(), schema, properties).unwrap();
    for _ in 0..2 {
        let mut group = file.next_row_group().unwrap();
        for &(values, defined, repeated) in columns {
            let [defined, repeated] =
                [defined, repeated].map(|l| Some(l).filter(|l| !l.is_empty()));
            let mut column = group.next_column().unwrap().unwrap();
            macro_rules! put {
                ($writer:expr, $convert:expr) => {{
                    let values: Vec<_> = values.iter().copied().map($convert).collect();
                    $writer.write_batch(&values, defined, repeated).unwrap()
                }};
            }
            match column.untyped() {
                ColumnWriter::Int32ColumnWriter(w) => put!(w, |x| x as i32),
                ColumnWriter::Int64ColumnWriter(w) => put!(w, |x| x),
                ColumnWriter::FloatColumnWriter(w) => put!(w, |x| x as f32 / 2.0),
                ColumnWriter::ByteArrayColumnWriter(w) => {
                    put!(w, |x| format!("n{x}").as_str().into())
                }
                _ => unreachable!(),
            };
            column.close().unwrap();
        }
        group.close().unwrap();
    }
    file.into_inner().unwrap()
}

const LIST: &str = "required group e (LIST) { repeated group list { required float element; } }";

fn mixed(compression: Compression) -> Vec<u8> {
    let fields = format!(
        "required int64 id; optional binary t (UTF8); required int32 u (UINT_32); \
         required int32 day (DATE); required int64 d (DECIMAL(9, 2)); {LIST}"
    );
    let plain = |values| (values, &[][..], &[][..]);
    let columns = [
        plain(&[i64::MAX, 8][..]),
        (&[5], &[0, 1], &[]),
        plain(&[-1, 2]),
        plain(&[0, 31]),
        plain(&[-125, 50]),
        (&[1, 2, 3, 4], &[1; 4], &[0, 1, 0, 1]),
    ];
    file(&fields, &columns, compression)
}

#[test]
fn numbers_and_lists_are_features_and_the_rest_labels() {
    use Compression::*;
    for compression in [SNAPPY, GZIP(Default::default()), ZSTD(Default::default()), LZ4_RAW] {
        let table = load("a.parquet", mixed(compression)).unwrap();
        assert_eq!(table.column_names().unwrap(), ["u", "d", "e[0]", "e[1]"]);
        assert_eq!(values(&table), [4294967295.0, -1.25, 0.5, 1.0, 2.0, 0.5, 1.5, 2.0].repeat(2));
        assert_eq!(labels(&table, 0), ["9223372036854775807", "8"].repeat(2));
        assert_eq!(labels(&table, 1), ["", "n5"].repeat(2));
        assert_eq!(labels(&table, 2), ["1970-01-01", "1970-02-01"].repeat(2));
    }
}

#[test]
fn a_bad_feature_is_named_with_its_row() {
    let plain = Compression::UNCOMPRESSED;
    let columns: [Column; 2] = [(&[1, 2], &[], &[]), (&[3], &[1, 0], &[])];
    let gap = file("required float x; optional float y;", &columns, plain);
    assert_refused("a.parquet", &gap, "row 1, column \"y\" is missing");
    let table = load_with(&choosing("", "y"), "a.parquet", &gap).unwrap();
    assert_eq!(labels(&table, 0), ["1.5", ""].repeat(2));
    let ragged = file(LIST, &[(&[1, 2, 3], &[1; 3], &[0, 0, 1])], plain);
    assert_refused("a.parquet", ragged, "row 1, column \"e\" is a list of 2");
    assert_fails(load_with(&choosing("id", ""), "a.parquet", mixed(plain)), "beyond 2^53");
    assert_fails(load_with(&choosing("t", ""), "a.parquet", mixed(plain)), "does not hold numbers");
    assert_refused("a.parquet", "x,y\n1,2\n", "not Parquet");
}

#[test]
fn a_wide_table_keeps_its_order() {
    let grid = half_empty(&mut Rng::with_seed(8), 30_000, 19);
    assert!(values(&load("a.parquet", written(Format::Parquet, &grid, &[])).unwrap()) == grid.0);
}

#[test]
fn an_edge_list_keeps_large_integers_whole() {
    let fields = "required float w; required int64 source; required int64 target;";
    let columns = [&[1, 4][..], &[i64::MAX, 7], &[7, 3]].map(|values| (values, &[][..], &[][..]));
    let table = load_with(&graph(""), "a.pq", file(fields, &columns, Compression::SNAPPY)).unwrap();
    assert_eq!(labels(&table, 0), ["9223372036854775807", "7", "3"]);
    assert_eq!(values(&table), [0.0, 0.5, 0.0, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0]);
    let empty = file(fields, &[(&[][..], &[][..], &[][..]); 3], Compression::SNAPPY);
    assert_fails(load_with(&graph(""), "a.pq", empty), "no edges");
}

#[test]
fn mutated_files_give_a_table_or_an_error() {
    let seed = mixed(Compression::UNCOMPRESSED);
    check_mutations(&Default::default(), "a.parquet", &seed, &[0, 1, 2, 21, 127, 255], 1000);
}
