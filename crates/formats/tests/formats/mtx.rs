use fastrand::Rng;
use heatwalk_store::Rows;

use crate::{assert_refused, check_mutations, half_empty, load, values};

#[test]
fn every_layout_and_symmetry_gives_the_matrix() {
    let mut rng = Rng::with_seed(5);
    let symmetries = [("general", 0.0), ("symmetric", 1.0), ("Skew-Symmetric", -1.0)];
    for (symmetry, mirror) in symmetries.repeat(40) {
        let rows = rng.usize(1..7);
        let columns = if mirror == 0.0 { rng.usize(1..7) } else { rows };
        let drawn = half_empty(&mut rng, rows, columns).0;
        let at = |i: usize, j: usize| {
            drawn[i * columns + j] + mirror * drawn[(j * columns + i) % drawn.len()]
        };
        let expected: Vec<_> = (0..rows * columns).map(|k| at(k / columns, k % columns)).collect();
        let top = |j| if mirror == 0.0 { 0 } else { j + usize::from(mirror < 0.0) };
        let listed: Vec<_> =
            (0..columns).flat_map(|j| (top(j)..rows).map(move |i| (i, j))).collect();

        let array: String = listed.iter().map(|&(i, j)| format!("{:e}\r\n", at(i, j))).collect();
        let array = format!("array real {symmetry}\n% \"note\n\n{rows} {columns}\n{array}");
        // Each entry comes in two halves, which add up.
        let half =
            |&(i, j): &(usize, usize)| format!(" {}\t{}  {}\n", i + 1, j + 1, at(i, j) / 2.0);
        let mut lines: Vec<_> = listed.repeat(2).iter().map(half).collect();
        rng.shuffle(&mut lines);
        let (count, lines) = (lines.len(), lines.concat());
        let entries = format!("coordinate real {symmetry}\n{rows} {columns} {count}\n{lines}");
        for (text, is_sparse) in [(array, false), (entries, true)] {
            let table = load("a.mtx", format!("%%MatrixMarket matrix {text}")).unwrap();
            assert_eq!((table.shape(), &values(&table)), ((rows, columns), &expected), "{text}");
            assert_eq!(table.sparse().is_some(), is_sparse);
        }
    }
}

#[test]
fn a_pattern_is_ones() {
    let text = "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 2\n2 1\n2 2";
    assert_eq!(values(&load("a.mtx", text).unwrap()), [0.0, 1.0, 1.0, 1.0]);
}

#[test]
fn faults_name_their_line() {
    for (text, cause) in [
        ("coordinate complex general\n1 1 1\n1 1 1 1", "\"complex\""),
        ("coordinate real general\n", "line 2 should give"),
        ("coordinate real general\n%\n2 2 1\n\n0 1 1", "line 5 has the index \"0\""),
        ("coordinate real general\n2 2 1\n1 3 1", "outside 1 to 2"),
        ("coordinate real general\n2 2 1\n1 1", "line 3 has 2 field(s)"),
        ("coordinate real general\n2 2 1\n1 1 1,5", "line 3 holds \"1,5\""),
        ("coordinate integer general\n2 2 1\n1 1 9007199254740993", "would be rounded"),
        ("coordinate real general\n2 2 1\n1 1 1\n2 2 1", "claims 1 entries, but the file has 2"),
        ("coordinate real general\n4000000000 9 4000000000\n1 1 1", "but the file has 1"),
        ("coordinate real general\n4000000000 9 1\n1 1 1", "at most 16777218"),
        ("coordinate real symmetric\n2 3 0", "cannot be symmetric"),
        ("array real general\n4000000000 4000000000\n1", "but the file has 1"),
        ("array real general\n3 0\n", "no columns"),
    ] {
        assert_refused("a.mtx", format!("%%MatrixMarket matrix {text}"), cause);
    }
    assert_refused("a.mtx", "1 1 1\n1 1 1\n", "not a banner");
}

#[test]
fn mutated_files_give_a_matrix_or_an_error() {
    for rest in
        ["coordinate real symmetric\n3 3 2\n2 1 1.5\n3 3 2\n", "array real general\n2 1\n1\n2"]
    {
        let seed = format!("%%MatrixMarket matrix {rest}");
        check_mutations(&Default::default(), "a.mtx", seed.as_bytes(), b" \n%\"0129-.e\xff", 1000);
    }
}
