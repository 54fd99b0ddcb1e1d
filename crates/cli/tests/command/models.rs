//! The commands on a saved model, and the inputs and options that lead to one.

use std::io::Write;
use std::process::Stdio;

use heatwalk::ndarray::{Array2, s};
use heatwalk::{DiffusionMap, Metric, Model, PreImage, Query, Time};

use crate::{Folder, assert_mentions, points};

fn fitted() -> (Folder, Model) {
    let folder = Folder::new();
    folder.run("embed in.csv -o map.npy --model m --time 2");
    (folder, DiffusionMap::new().time(2.0).fit(points().view()).unwrap())
}

#[test]
fn each_command_gives_what_the_library_gives() {
    let (folder, model) = fitted();
    folder.write("pairs.csv", "0,1\n7,299\n");
    folder.run("generate sphere -n 40 --seed 5 -o new.npy");
    let (new, options) = (folder.table("new.npy"), PreImage::new().gamma(0.5));
    let distances = |query, time: Option<f64>| {
        model.distances(query, time.map(Time::Steps), None).unwrap().values.to_array()
    };
    let pairs = Array2::from(vec![[0.0, 1.0], [7.0, 299.0]]);
    let pairs = pairs.view();
    let cases = [
        ("transform m new.npy", model.transform(&new.view()).unwrap().coordinates().to_array()),
        (
            "inverse m map.npy --gamma 0.5",
            model.inverse(&model.coordinates(), &options).unwrap().rows().to_array(),
        ),
        (
            "denoise m new.npy --gamma 0.5",
            model.denoise(&new.view(), &options).unwrap().rows().to_array(),
        ),
        ("coordinates m", folder.table("map.npy")),
        ("coordinates m --time 0", model.eigenvectors().to_array()),
        ("distance m --pairs pairs.csv --time 3", distances(Query::Pairs(&pairs), Some(3.0))),
        ("distance m --from 4", distances(Query::From(4), None)),
        ("walk m --from 4", model.walk(4, 2.0).unwrap().to_array()),
        ("walk m --from 4 --time inf", model.walk(4, f64::INFINITY).unwrap().to_array()),
        ("smooth m in.csv --time 5", model.smooth(&points().view(), 5.0).unwrap().to_array()),
        ("cluster m --clusters 3", model.cluster(Some(3), 0).unwrap().labels.to_array()),
        ("order m --root 9", model.order(Some(9)).unwrap().pseudotime.to_array()),
        ("outliers m", model.outliers().unwrap().to_array()),
    ];
    for (command, expected) in cases {
        folder.run(&format!("{command} -o out.npy --memory 200M"));
        assert!(folder.table("out.npy") == expected, "{command}");
    }
    let printed = folder.run("distance m --nearest 2 -o out.csv");
    assert_mentions(&printed.err, &["time", "truncated"]);
    assert!(folder.text("out.csv").starts_with("neighbor1,neighbor2,distance1,distance2\n"));
    assert!(folder.table("out.csv").slice(s![.., 2..]) == distances(Query::Nearest(2), None));
}

#[test]
fn labels_and_names_go_through_the_model() {
    let folder = Folder::new();
    let line = |(row, p): (usize, heatwalk::ndarray::ArrayView1<f64>)| {
        format!("p{row},{},{},{},{}\n", p[0], p[1], row % 3, p[2])
    };
    folder.write(
        "named.csv",
        format!(
            "id,x,y,batch,z\n{}",
            points().outer_iter().enumerate().map(line).collect::<String>()
        ),
    );
    let embedded =
        folder.run("embed named.csv --model m --color batch --plot a.svg --axes 1,3").out;
    assert_eq!(folder.run("coordinates m").out, embedded);
    folder.run("transform m named.csv --columns z,y,x -o out.npy");
    folder.run("embed in.csv -o plain.npy");
    assert_eq!(folder.bytes("out.npy"), folder.bytes("plain.npy"));
    assert!(folder.run("cluster m --clusters 2").out.starts_with("id,batch,cluster\np0,0,"));
    assert!(folder.run("denoise m in.csv").out.starts_with("x,y,z\n"));
    assert_mentions(&folder.run("info m").out, &["300 points", "x, y, z", "id, batch", "k = 10"]);

    folder.run("order m -o order.csv");
    folder.run("plot m -o b.svg --color order.csv --axes 2,4");
    assert_mentions(&folder.text("a.svg"), &["batch", "coordinate 3"]);
    assert_mentions(&folder.text("b.svg"), &["pseudotime", "coordinate 4"]);
    folder.fails("plot m -o c.png --color kind", 2, &["\"kind\"", "batch"]);
    folder.fails("plot m -o c.png --axes 1,11", 2, &["11"]);
}

#[test]
fn faults_name_their_cause_and_lose_nothing() {
    let (folder, _) = fitted();
    folder.write("cut", &folder.bytes("m")[..5000]);
    folder.write("other.csv", "x,y,w\n1,2,3\n");
    folder.fails("info in.csv", 1, &["in.csv", "not a Heatwalk model"]);
    folder.fails("order cut -o o.csv", 1, &["cut", "damaged"]);
    folder.fails("order missing", 1, &["missing", "cannot read"]);
    folder.fails("order m -o m", 1, &["overwrite"]);
    folder.fails("embed in.csv -o o.csv --model o.csv", 2, &["same file"]);
    folder.fails("transform m other.csv", 1, &["\"z\""]);
    folder.fails("walk m --from 300", 1, &["no row 300"]);
    folder.fails("walk m --from 0 --time 1.5", 2, &["whole number"]);
    folder.fails("distance m", 2, &["--pairs"]);
    folder.fails("cluster m -o o.h5ad", 2, &["copy of an input"]);
    folder.fails("embed in.csv --periodic w=360", 2, &["\"w\""]);
}

#[test]
fn preprocessing_options_reach_the_library() {
    let folder = Folder::new();
    let options = DiffusionMap::new;
    for (flags, options) in [
        (
            "--standardize --pca 2 --metric cosine",
            options().standardize(true).pca(2).metric(Metric::Cosine),
        ),
        ("--periodic y=1.5,0=2pi", options().periodic(1, 1.5).periodic(0, std::f64::consts::TAU)),
        ("--sample 200 --seed 3 --exact-neighbors", options().sample(200).seed(3)),
    ] {
        folder.run(&format!("embed in.csv -o out.npy {flags}"));
        assert!(
            folder.table("out.npy")
                == options.fit(points().view()).unwrap().coordinates().to_array(),
            "{flags}"
        );
    }
}

#[test]
fn an_edge_list_on_standard_input_gives_named_nodes() {
    let folder = Folder::new();
    let edges: String = (0..8).map(|node| format!("n{node} n{}\n", (node + 1) % 8)).collect();
    let mut command =
        folder.command("embed - --precomputed affinity -k 2 -o out.csv --report r.json");
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(edges.as_bytes()).unwrap();
    assert!(child.wait().unwrap().success());
    assert!(folder.text("out.csv").starts_with("node,dc1,dc2\nn0,"));
    // A cycle of eight has λ = cos(π/4), twice.
    assert_eq!(folder.text("r.json").matches("0.70710").count(), 2);
}

#[test]
fn the_recommended_bandwidth_can_be_pasted() {
    let folder = Folder::new();
    let printed = folder.run("bandwidth in.csv --plot b.svg");
    assert!(printed.out.starts_with("epsilon,kernel_sum,slope,dimension,neighbors,components\n"));
    assert_mentions(&folder.text("b.svg"), &["Kernel sum"]);
    let advice = printed.err.split("recommended").nth(1).unwrap();
    assert!(!folder.run(&format!("embed in.csv {advice}")).err.contains("warning"));
}

#[test]
fn tables_about_the_rows_are_matched_by_their_labels() {
    let folder = Folder::new();
    let nodes = |order: fn(usize) -> usize, header: &str| {
        let line = |node: usize| format!("{},{}\n", 100 + node, 1 + node % 3);
        format!("{header}\n{}", (0..9).map(order).map(line).collect::<String>())
    };
    folder.write(
        "edges.csv",
        (0..9).map(|i| format!("{},{}\n", 100 + i, 100 + (i + 1) % 9)).collect::<String>(),
    );
    folder.write("ordered.csv", nodes(|i| i, "node,value"));
    folder.write("shuffled.csv", nodes(|i| i * 4 % 9, "node,value"));
    let [ordered, shuffled] = ["ordered.csv", "shuffled.csv"].map(|file| {
        let embedded = folder
            .run(&format!("embed edges.csv --precomputed affinity --model m --weights {file}"))
            .out;
        (embedded, folder.run(&format!("smooth m {file} --time 0")).out)
    });
    assert_eq!(ordered, shuffled);
    assert!(shuffled.1.starts_with("node,value\n100,1.0\n101,2.0\n102,3.0\n"));
    assert_mentions(&folder.run("walk m --from 3").err, &["row 0 is node 100"]);
}

#[test]
fn repeated_labels_in_another_order_are_refused() {
    let folder = Folder::new();
    folder.write("kinds.csv", "kind,x\na,1\na,2\nb,4\nb,7\n");
    folder.write("weights.csv", "kind,weight\na,1\nb,1\na,2\nb,2\n");
    folder.fails("embed kinds.csv --weights weights.csv", 1, &["\"kind\"", "another order"]);
}

#[test]
fn coordinates_and_matrices_are_matched_by_their_names() {
    let folder = Folder::new();
    folder.run("embed in.csv -k 2 --model m");
    folder.write("plain.csv", "dc1,dc2\n1.5,-0.5\n");
    folder.write("mixed.csv", "id,dc2,dc1\n7,-0.5,1.5\n");
    assert_eq!(folder.run("inverse m plain.csv").out, folder.run("inverse m mixed.csv").out);

    folder.write("w.csv", ",a,b,c,d\na,1,2,0,0\nb,2,1,3,0\nc,0,3,1,1\nd,0,0,1,1\n");
    folder.run("embed w.csv --precomputed affinity -k 1 --model m -o map.npy");
    folder.write("row.csv", "d,c,b,a\n0,0,2,1\n");
    folder.run("transform m row.csv -o out.npy");
    assert!((folder.table("out.npy")[[0, 0]] - folder.table("map.npy")[[0, 0]]).abs() < 1e-6);
}
