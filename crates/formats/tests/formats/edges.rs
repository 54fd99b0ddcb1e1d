use std::collections::{BTreeMap, HashMap};

use fastrand::Rng;
use heatwalk_formats::Table;
use heatwalk_store::Rows;

use crate::{assert_fails, check_mutations, graph, labels, load_with, values};

fn read(columns: &str, text: &str) -> Result<Table, String> {
    load_with(&graph(columns), "a.txt", text)
}

/// The entries, as `source>target:weight`.
#[track_caller]
fn edges(columns: &str, text: &str) -> String {
    let table = read(columns, text).unwrap_or_else(|error| panic!("{text:?}: {error}"));
    let (nodes, matrix) = (&labels(&table, 0), table.sparse().expect(text));
    let row = |i| matrix.entries(i).map(move |(j, w)| format!("{}>{}:{w}", nodes[i], nodes[j]));
    (0..nodes.len()).flat_map(row).collect::<Vec<_>>().join(" ")
}

#[test]
fn edge_lists_read_as_people_save_them() {
    for text in [
        "a,b,1.5\nb,c,2\n",
        "a b  1.5\r\n\r\nb\tc 2\r\n",
        "one;two;w\na;b;1,5\nb;c;2\n",
        "My graph\nSource Target Weight\na b 1.5\nb c 2\n",
        "Title,,\nweight,target,source\n1.5,b,a\n2,c,b\n",
        ",s,t,w\n0,a,b,1.5\n1,b,c,2\n",
        "Source,Target,Type,Id,Weight\na,b,Directed,0,1.5\nb,c,Directed,1,2\n",
        "0,1,2\na,b,1.5\nb,c,2\n",
        "\"s\" \"t\" \"w\"\n\"1\" \"a\" \"b\" 1.5\n\"2\" \"b\" \"c\" 2\n",
        "% sym weighted\n# one, two\na\tb\t1.5\n# later\nb\tc\t2\n",
        "#node1\tnode2\tscore\na\tb\t1.5\nb\tc\t2\n",
    ] {
        assert_eq!(edges("", text), "a>b:1.5 b>c:2", "{text:?}");
    }
    assert_eq!(edges("", "New York,St Paul\nSt Paul,#x\n"), "New York>St Paul:1 St Paul>#x:1");
    assert_eq!(edges("q,p", "p,kind,q,n\na,x,b,\nb,y,c,3\n"), "b>a:1 c>b:1");
    assert_eq!(edges("0-1", "0 1 {}\n1 2 {}\n"), "0>1:1 1>2:1");
}

#[test]
fn integers_are_names() {
    let text = "# SNAP\n#Nodes: 4\n0\t1\n#1\t5\n01\t18446744073709551617\n1\t0\n";
    assert_eq!(edges("", text), "0>1:1 1>0:1 01>18446744073709551617:1");
    assert_eq!(read("", text).unwrap().skipped_lines(), [1, 2, 4]);
    assert_eq!(edges("", "u v\n7 3\n3 9\n9 7\n"), "7>3:1 3>9:1 9>7:1");
}

#[test]
fn a_repeated_edge_counts_once() {
    assert_eq!(edges("", "a b 2\nb a 3\na b 2\n"), "a>b:2 b>a:3");
    let table = read("", "a b\na b\n").unwrap();
    assert_eq!(table.note(), Some("an edge list of 1 edges; 1 repeats left out"));
    assert_fails(read("", "a b 2\na b 3\n"), "from \"a\" to \"b\" is listed with the weights");
}

#[test]
fn square_matrices_keep_their_node_names() {
    for (text, nodes) in [
        (",a,b\na,0,2\nb,2,0\n", ["a", "b"]),
        ("node,a,b\na,0,2\nb,2,0\n", ["a", "b"]),
        ("\"a\" \"b\"\n\"a\" 0 2\n\"b\" 2 0\n", ["a", "b"]),
        (",20,10\n20,0,2\n10,2,0\n", ["20", "10"]),
    ] {
        let table = read("", text).unwrap();
        assert_eq!((values(&table), labels(&table, 0)), (vec![0.0, 2.0, 2.0, 0.0], nodes.into()));
    }
    assert_eq!(values(&read("", "1,0.5\n0.5,1\n").unwrap()), [1.0, 0.5, 0.5, 1.0]);
    let rows = "1,0,0,1\n".repeat(4);
    assert_eq!(labels(&read("", &format!("a,b,c,d\n{rows}")).unwrap(), 0), ["a", "b", "c", "d"]);
}

#[test]
fn what_is_ambiguous_or_malformed_names_its_cause() {
    for (text, cause) in [
        ("0 1\n1 0\n", "2 × 2 table may be a matrix or an edge list"),
        ("0,1,2\n1,0,1\n2,1,0\n", "--columns 0-2"),
        ("gene,partner\na,b\nb,c\n", "line 1 may be a header, or an edge"),
        ("a,b,oops\nb,c,1\nc,d,2\n", "line 1, column 3"),
        ("a,b,NA\nc,d,1\nd,e,2\n", "line 1, column 3"),
        ("a b 2\nb c\nc d\n", "line 1 has 3 field(s)"),
        ("a,b\nb,\nb,c\n", "line 2, column 2"),
        ("source,target\n", "no edges"),
        ("1,2\n2,NA\n3,1\n", "line 2, column 2"),
        ("1,2.0\n2,3.0\n3,1.0\n", "nodes \"2.0\" and \"2\""),
        ("from,to,x,y\na,b,1,2\n", "choose its source, target and weight"),
        (&"0.5,1.5\n".repeat(9), "real numbers where an edge list has nodes"),
        (&"a,b,c,d\n".repeat(9), "choose its source, target and weight"),
        ("1,2,3,4\n5,6,7,8\n", "is 2 × 4"),
        (",a,b,c,d\nb,1,0,0,0\na,1,0,0,0\nc,1,0,0,0\nd,1,0,0,0\n", "in the same order"),
    ] {
        assert_fails(read("", text), cause);
    }
    assert_eq!(edges("0-1", "0 1\n1 0\n"), "0>1:1 1>0:1");
    assert_eq!(edges("", "source,target\n0,1\n1,0\n"), "0>1:1 1>0:1");
}

#[test]
fn random_edge_lists_match_a_hash_map() {
    let mut rng = Rng::with_seed(4);
    for count in (5..200).chain([40_000]) {
        let delimiter = rng.choice([",", "\t", " ", ";"]).unwrap();
        let prefix = rng.choice(["", "n", "é_node", "99999999999999999999"]).unwrap();
        let mut text = ["from", "to", "w\n"].join(delimiter).repeat(rng.usize(..2));
        let (mut nodes, mut expected) = (HashMap::new(), BTreeMap::new());
        for _ in 0..count {
            let ids = [0; 2].map(|_| rng.usize(..count));
            let (names, weight) = (ids.map(|id| format!("{prefix}{id}")), ids[0] as f64 + 0.25);
            text += &format!("{}{delimiter}{weight}\n", names.join(delimiter));
            let ends = names.map(|name| {
                let next = nodes.len();
                *nodes.entry(name).or_insert(next)
            });
            expected.insert(ends, weight);
        }
        let table = read("", &text).unwrap();
        assert!(labels(&table, 0).iter().map(|&name| nodes[name]).eq(0..nodes.len()));
        let row = |i| table.sparse().unwrap().entries(i).map(move |(j, w)| ([i, j], w));
        assert!((0..nodes.len()).flat_map(row).eq(expected), "{count}");
    }
}

#[test]
fn mutated_edge_lists_give_a_graph_or_an_error() {
    for seed in ["T\n,s,t,w\n0,a,b,1.5\n1,b,c,2\n", "# c\n0 1\n1 2\n2 0\n", ",a,b\na,0,2\nb,2,0\n"]
    {
        check_mutations(&graph(""), "a.txt", seed.as_bytes(), b",;\t \"#%\n012.a\xff", 800);
    }
}
