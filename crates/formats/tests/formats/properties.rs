use fastrand::Rng;
use heatwalk_formats::Format;
use heatwalk_store::Rows;

use crate::{Grid, csv, labels, load, values, written};

const FORMATS: [(Format, &str); 4] = [
    (Format::Npy, "a.npy"),
    (Format::Csv, "a.csv"),
    (Format::Tsv, "a.tsv"),
    (Format::Parquet, "a.parquet"),
];

fn grid(rng: &mut Rng, rows: usize, columns: usize) -> Grid {
    let any = std::iter::repeat_with(|| match rng.u8(..3) {
        0 => f64::from(rng.i8(-3..4)),
        1 => rng.f64(),
        _ => f64::from_bits(rng.u64(..)),
    });
    Grid(any.filter(|x| x.is_finite()).take(rows * columns).collect(), columns)
}

#[test]
fn what_is_written_reads_back_exactly() {
    let mut rng = Rng::with_seed(1);
    // The last shape spans several batches of both the writer and the reader.
    for (rows, columns) in (0..60).map(|k| (1 + k % 10, 1 + k / 10)).chain([(180_001, 3)]) {
        let grid = grid(&mut rng, rows, columns);
        for (format, name) in FORMATS {
            let table = load(name, written(format, &grid, &[])).unwrap();
            assert_eq!(table.shape(), grid.shape());
            assert!(values(&table) == grid.0, "{format:?}, {rows} x {columns}");
        }
    }
}

#[test]
fn labels_read_back_as_written() {
    let mut rng = Rng::with_seed(2);
    let pieces = ["a", "é", "7", ",", ";", "\t", " ", "\"", "\n", "#", "|", "."];
    for _ in 0..500 {
        let rows = rng.usize(1..6);
        let mut label = || (0..4).map(|_| rng.choice(pieces).unwrap()).collect::<String>();
        let expected: Vec<_> = (0..rows).map(|_| format!("n{}z", label())).collect();
        let line = |label: &String| format!("\"{}\",1.25,3.5\n", label.replace('"', "\"\""));
        let table = csv(&format!(",x,y\n{}", expected.iter().map(line).collect::<String>()));
        for (format, name) in &FORMATS[1..] {
            let again = load(name, written(*format, &table, table.labels())).unwrap();
            assert_eq!(labels(&again, 0), expected);
            assert_eq!(values(&again), [1.25, 3.5].repeat(rows));
        }
    }
}

#[test]
fn mutated_files_give_a_table_or_an_error() {
    let mut rng = Rng::with_seed(3);
    let npy = written(Format::Npy, &grid(&mut rng, 3, 2), &[]);
    let seeds: [(&str, &[u8]); 6] = [
        ("a.npy", &npy),
        ("a.csv", b"Title\n,x,y,n\n0,1.5,2,\"a,b\"\n1,3,4e1,c\n"),
        ("a.csv", b"sep=;\r\n0;1;2\r\n1,5;2;3\r\n"),
        ("a.txt", b"# x y\n1 2\n3 4\n"),
        ("a.txt", b"\"x\"\n\"1\" 2\n\"2\" 4\n"),
        ("a.csv", b"0,1\n2,3"),
    ];
    for _ in 0..12_000 {
        let (name, seed) = rng.choice(seeds).unwrap();
        let mut bytes = seed.to_vec();
        for _ in 0..rng.usize(1..6) {
            let at = rng.usize(..=bytes.len());
            let removed = at..bytes.len().min(at + rng.choice([0, 1, 1, 4]).unwrap());
            let byte = *rng.choice(b",;\t \"#\n\r0129.-e(['\x1a\xff").unwrap();
            let inserted = rng.choice([Some(byte), Some(byte), None]).unwrap();
            bytes.splice(removed, inserted);
        }
        if let Ok(table) = load(name, &bytes) {
            let all = values(&table);
            assert!(name == "a.npy" || all.iter().all(|x| x.is_finite()));
            assert!(table.column_names().is_none_or(|names| names.len() == table.shape().1));
        }
    }
}
