//! The model file: all that a model does survives it, and damage is refused by name.

use std::path::Path;

use heatwalk::ndarray::{Array2, array, s};
use heatwalk::{DiffusionMap, Labels, Metric, Model, Precomputed, Store, Time};

use crate::data::{Points, blob, digits, sheet, squared_distance, stack};
use crate::{assert_close, assert_mentions};

/// A name, options and input for each thing that a file can hold.
fn cases() -> Vec<(&'static str, DiffusionMap, Points)> {
    let options = || DiffusionMap::new().components(2).tolerance(1e-9);
    let with_stray = stack(&[sheet(120), array![[9.0, 9.0]], sheet(2)]);
    let few = sheet(30);
    let distances =
        Points::from_shape_fn((30, 30), |(i, j)| squared_distance(few.row(i), few.row(j)).sqrt());
    vec![
        ("fixed", options().epsilon(0.05).alpha(0.5).time(Time::Multiscale), with_stray),
        ("local", options().standardize(true).periodic(0, 5.0).sample(40), sheet(50)),
        (
            "cells",
            options().pca(8).metric(Metric::Cosine),
            digits().0.slice(s![..60, 8..40]).to_owned(),
        ),
        (
            "affinity",
            options().precomputed(Precomputed::Affinity),
            distances.mapv(|r| (0.6 - r).max(0.0)),
        ),
        ("distance", options().precomputed(Precomputed::Distance).sample(25), distances),
    ]
}

fn labelled(options: &DiffusionMap, input: &Points) -> Model {
    let mut labels = Labels::new("name".into(), &Store::new()).unwrap();
    (0..input.nrows()).for_each(|row| labels.push(&format!("é{row}")).unwrap());
    options.fit(input.view()).unwrap().with_row_labels(vec![labels])
}

/// A result from each part of a model.
fn results(model: &Model, input: &Points) -> [Array2<f64>; 5] {
    [
        model.coordinates().to_array(),
        model.left_eigenvectors().to_array(),
        model.transform(&(input * 1.01).view()).unwrap().coordinates().to_array(),
        model.walk(input.nrows() - 3, 3.0).unwrap().to_array(),
        model.outliers().unwrap().to_array(),
    ]
}

fn bytes_of(model: &Model) -> Vec<u8> {
    let mut bytes = Vec::new();
    model.write(&mut bytes).unwrap();
    bytes
}

#[test]
fn a_saved_model_gives_the_same_bits_under_any_budget() {
    let (folder, mut cases) = (tempfile::tempdir().unwrap(), cases());
    let treated = stack(&[sheet(3000), blob(25, [5.0, 0.0], 0.05), blob(10, [0.0, 7.0], 0.01)]);
    cases.push(("islands", DiffusionMap::new(), treated));
    cases.push(("digits", DiffusionMap::new(), digits().0));
    for (name, options, input) in cases {
        let (model, path) = (labelled(&options, &input), folder.path().join(name));
        assert_eq!(
            (model.report().islands.len(), model.report().strays.len()) == (1, 10),
            name == "islands"
        );
        model.save(&path).unwrap();
        let smallest = options.estimate(&Store::new(), &input.view()).unwrap().smallest_budget;
        for store in [Store::new(), Store::with_budget(smallest)] {
            let loaded = Model::load_in(&store, &path).unwrap();
            assert!(results(&loaded, &input) == results(&model, &input), "{name}");
            assert!(bytes_of(&loaded) == bytes_of(&labelled(&options, &input)), "{name}");
        }
    }
}

// The files are what each version saved for `cases`. They are never written again.
#[test]
fn files_of_every_version_open_whole() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/models");
    for (name, options, input) in cases() {
        let fresh = labelled(&options, &input);
        let stored = Model::load(folder.join(format!("v1-{name}.heatwalk"))).unwrap();
        for (stored, fresh) in results(&stored, &input).iter().zip(results(&fresh, &input)) {
            assert_close(stored.view(), fresh.view(), 1e-5);
        }
        assert_eq!(stored.row_labels().unwrap()[0].get(7), "é7");
    }
}

#[test]
fn any_damaged_byte_is_refused_by_the_first_use_of_its_section() {
    for (name, options, input) in cases() {
        let whole = bytes_of(&labelled(&options, &input));
        let refusal = |bytes: &[u8]| {
            let rewritten =
                Model::from_bytes(&Store::new(), bytes).map(|model| model.write(&mut Vec::new()));
            rewritten.map_or_else(
                |error| error.to_string(),
                |result| result.expect_err(name).to_string(),
            )
        };
        for at in (24..whole.len()).step_by(61) {
            let mut bytes = whole.clone();
            bytes[at] ^= 4;
            assert_mentions(&refusal(&bytes), &["damaged"]);
            assert_mentions(&refusal(&whole[..at]), &["cut short"]);
        }
        assert_mentions(&refusal(&whole[1..]), &["not a Heatwalk model"]);
        assert_mentions(&refusal(&[]), &["not a Heatwalk model"]);
        assert_mentions(
            &refusal(&[&whole[..16], &[9], &whole[17..]].concat()),
            &["version 9", "upgrade"],
        );
    }
}

#[test]
fn a_damaged_index_still_gives_its_coordinates() {
    let model = DiffusionMap::new().components(2).fit(sheet(500).view()).unwrap();
    let mut bytes = bytes_of(&model);
    let at = bytes.len() - 1000;
    bytes[at] ^= 1;
    let damaged = Model::from_bytes(&Store::new(), &bytes).unwrap();
    assert!(damaged.coordinates().to_array() == model.coordinates().to_array());
    assert_mentions(
        &damaged.transform(&sheet(2).view()).unwrap_err().to_string(),
        &["index section"],
    );
}
