//! What successful commands write.

use heatwalk::ndarray::Array1;
use heatwalk::{DiffusionMap, Disconnected, Epsilon, Shape, Solver, Time};
use serde_json::{Value, json};

use crate::{Folder, assert_mentions, points};

#[test]
fn every_pair_of_formats_gives_the_librarys_coordinates() {
    let folder = Folder::new();
    folder.run("generate sphere -n 300 -o in.npy");
    let expected = DiffusionMap::new().fit(points().view()).unwrap().coordinates().to_array();
    for input in ["in.csv", "in.npy"] {
        for output in ["out.npy", "out.csv", "out.tsv"] {
            assert_eq!(folder.run(&format!("embed {input} -o {output}")).out, "");
            assert_eq!(folder.table(output), expected, "{input} to {output}");
        }
    }
    assert!(folder.bytes("out.npy").starts_with(b"\x93NUMPY"));
    assert!(folder.text("out.tsv").starts_with("dc1\tdc2\t"));
}

#[test]
fn csv_with_a_header_goes_to_standard_output_by_default() {
    let folder = Folder::new();
    folder.run("embed in.csv -k 2 -o out.csv");
    let printed = folder.run("embed in.csv -k 2").out;
    assert_eq!(printed, folder.text("out.csv"));
    assert_eq!((printed.lines().next(), printed.lines().count()), (Some("dc1,dc2"), 301));
}

#[test]
fn float32_output_is_the_rounded_result() {
    let folder = Folder::new();
    folder.run("embed in.csv -o double.npy");
    let rounded = folder.table("double.npy").mapv(|x| x as f32);
    for name in ["single.npy", "single.csv"] {
        folder.run(&format!("embed in.csv --dtype float32 -o {name}"));
        assert_eq!(folder.table(name).mapv(|x| x as f32), rounded);
    }
    assert_eq!(folder.bytes("single.npy").len(), 128 + 4 * rounded.len());
}

#[test]
fn each_option_reaches_the_library() {
    let (folder, map) = (Folder::new(), DiffusionMap::new);
    for (arguments, options) in [
        ("-k 3 --neighbors 9 --time 2.5", map().components(3).neighbors(9).time(2.5)),
        ("--epsilon 0.1 --cutoff 0.01 --alpha 0.5", map().epsilon(0.1).cutoff(0.01).alpha(0.5)),
        ("--epsilon auto --time multiscale", map().epsilon(Epsilon::Auto).time(Time::Multiscale)),
        ("--solver lanczos --seed 4", map().solver(Solver::Lanczos).seed(4)),
        ("--tolerance 1e-9", map().tolerance(1e-9)),
        (
            "--epsilon 1e-3 --disconnected keep",
            map().epsilon(1e-3).disconnected(Disconnected::Keep),
        ),
    ] {
        folder.run(&format!("embed in.csv -o out.npy {arguments}"));
        let expected = options.fit(points().view()).unwrap().coordinates().to_array();
        assert_eq!(folder.table("out.npy"), expected, "{arguments}");
    }
}

#[test]
fn weights_come_from_a_file() {
    let (folder, weights) = (Folder::new(), Array1::from_shape_fn(300, |i| (i % 4) as f64));
    folder.write("weights.csv", weights.iter().map(|w| format!("{w}\n")).collect::<String>());
    folder.run("embed in.csv --weights weights.csv -o out.npy");
    let model = DiffusionMap::new().fit_weighted(points().view(), weights.view()).unwrap();
    assert_eq!(folder.table("out.npy"), model.coordinates().to_array());
}

#[test]
fn labels_are_carried_to_the_output_and_are_not_features() {
    let (folder, digits) = (Folder::new(), include_str!("../../../../datasets/digits.csv"));
    folder.write("digits.csv", digits);
    let printed = folder.run("embed digits.csv -k 2");
    assert_mentions(&printed.err, &["1797 points × 64 features"]);
    assert!(printed.out.starts_with("digit,dc1,dc2\n"));
    let [given, carried] = [digits, &printed.out]
        .map(|text| Vec::from_iter(text.lines().map(|line| line.split(',').next())));
    assert_eq!(given, carried);
}

#[test]
fn the_report_describes_the_fit() {
    let folder = Folder::new();
    for (arguments, options, epsilon, neighbors) in [
        ("", DiffusionMap::new(), json!(null), json!(15)),
        ("--epsilon 0.1", DiffusionMap::new().epsilon(0.1), json!(0.1), json!(null)),
    ] {
        folder.run(&format!("embed in.csv -k 4 --solver lanczos --report r.json {arguments}"));
        let report: Value = serde_json::from_str(&folder.text("r.json")).unwrap();
        let model = options.components(4).solver(Solver::Lanczos).fit(points().view()).unwrap();
        let expected = json!({
            "n_points": 300,
            "n_features": 3,
            "epsilon": epsilon,
            "neighbors": neighbors,
            "n_entries": model.report().n_entries,
            "connected_components": 1,
            "solver": "lanczos",
        });
        for (key, value) in expected.as_object().unwrap() {
            assert_eq!(report.get(key), Some(value), "{key}");
        }
        let numbers = |key| serde_json::from_value::<Vec<f64>>(report[key].clone()).unwrap();
        let (eigenvalues, residuals) = (numbers("eigenvalues"), numbers("residuals"));
        assert_eq!((eigenvalues.len(), residuals.len()), (4, 4));
        for j in 0..4 {
            assert!((eigenvalues[j] - model.eigenvalues()[j]).abs() < 1e-15);
            assert!(residuals[j] <= 1e-4 * (1.0 - eigenvalues[j]));
        }
        for stage in ["read", "kernel", "solve", "write"] {
            assert!(report["seconds"][stage].is_f64(), "{stage}");
        }
    }
}

#[test]
fn the_extension_picks_the_plots_format() {
    let folder = Folder::new();
    folder.run("embed in.csv --plot plot.png");
    assert!(folder.bytes("plot.png").starts_with(b"\x89PNG\r\n\x1a\n"));
    folder.run("embed in.csv -k 1 --plot plot.svg");
    assert_mentions(&folder.text("plot.svg"), &["<svg", "in.csv", "</svg>"]);
}

#[test]
fn generate_writes_the_librarys_samples() {
    let folder = Folder::new();
    for shape in Shape::ALL {
        let arguments = format!("generate {} -n 50 --seed 3", shape.name());
        folder.run(&format!("{arguments} -o out.npy"));
        folder.write("out.csv", folder.run(&arguments).out);
        let expected = shape.sample(50, 3).to_array();
        assert_eq!((&folder.table("out.npy"), &folder.table("out.csv")), (&expected, &expected));
    }
}

#[test]
fn one_thread_and_five_give_the_same_bytes() {
    let folder = Folder::new();
    let [one, five] = [1, 5].map(|threads| {
        folder.run(&format!("generate roll -n 20000 -o roll.csv --threads {threads}"));
        folder.run(&format!("embed roll.csv -k 3 -o out.csv --plot out.png --threads {threads}"));
        folder.snapshot()
    });
    assert!(one == five);
}
