//! Times what each command does, called from Rust on a roll, and prints the seconds as JSON.
//!
//!     cargo bench --bench library [-- POINTS]
//!
//! Points come from memory and results stay there. Each call opens the model afresh, as a command
//! does.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;

use heatwalk::ndarray::{Array2, s};
use heatwalk::{DiffusionMap, Model, PreImage, Query, Shape, Store};

/// The pairs to measure, and the rows to invert or denoise.
const QUERIES: usize = 1000;

type Call<'a> = &'a dyn Fn(&Model) -> Result<Array2<f64>, heatwalk::Error>;

fn main() -> Result<(), Box<dyn Error>> {
    // Cargo adds `--bench`.
    let given = std::env::args().skip(1).find(|argument| argument != "--bench");
    let n = given.map_or(Ok(1_000_000), |text| text.parse())?;
    let [points, new] = [0, 1].map(|seed| Shape::Roll.sample(n, seed).to_array());
    let (folder, mut seconds) = (tempfile::tempdir()?, serde_json::Map::new());
    let path = folder.path().join("roll.model");

    let start = Instant::now();
    let model = DiffusionMap::new().fit(points.view())?;
    let coordinates = model.coordinates().to_array();
    model.save(&path)?;
    seconds.insert("embed --model".into(), start.elapsed().as_secs_f64().into());
    drop(model);

    let few = s![..QUERIES.min(n), ..];
    let mut rng = fastrand::Rng::with_seed(0);
    let pairs = Array2::from_shape_simple_fn((QUERIES, 2), || rng.usize(..n) as f64);
    let distances = |m: &Model, query: Query| Ok(m.distances(query, None, None)?.values.to_array());
    let options = PreImage::new();
    let calls: [(&str, Call); 13] = [
        ("transform", &|m| Ok(m.transform(&new.view())?.coordinates().to_array())),
        ("inverse", &|m| Ok(m.inverse(&coordinates.slice(few), &options)?.rows().to_array())),
        ("denoise", &|m| Ok(m.denoise(&new.slice(few), &options)?.rows().to_array())),
        ("coordinates", &|m| Ok(m.coordinates_at(8.0)?.to_array())),
        ("distance --pairs", &|m| distances(m, Query::Pairs(&pairs.view()))),
        ("distance --from", &|m| distances(m, Query::From(0))),
        ("distance --nearest", &|m| distances(m, Query::Nearest(10))),
        ("walk", &|m| Ok(m.walk(0, 100.0)?.to_array())),
        ("smooth", &|m| Ok(m.smooth(&points.view(), 10.0)?.to_array())),
        ("cluster", &|m| Ok(m.cluster(None, 0)?.labels.to_array())),
        ("order", &|m| Ok(m.order(None)?.pseudotime.to_array())),
        ("outliers", &|m| Ok(m.outliers()?.to_array())),
        ("bandwidth", &|_| {
            DiffusionMap::new()
                .bandwidths(&Store::new(), &points.view())
                .map(|_| Array2::default([0; 2]))
        }),
    ];
    for (name, call) in calls {
        let start = Instant::now();
        black_box(call(&Model::load(&path)?)?);
        seconds.insert(name.into(), start.elapsed().as_secs_f64().into());
    }
    println!("{}", serde_json::Value::from(seconds));
    Ok(())
}
