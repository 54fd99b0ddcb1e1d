//! Draws the published experiments, and prints what they measure:
//! `cargo run --release --example papers [FOLDER]`. The default folder is `docs/images`.

mod data;
mod density;
mod preimages;
mod structure;
mod trials;

use std::path::PathBuf;

use heatwalk_plot::{ImageFormat, Sheet};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
type Experiment = fn() -> Result<Sheet>;

fn main() -> Result<()> {
    let images = || concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/images").into();
    let folder: PathBuf = std::env::args_os().nth(1).map_or_else(images, PathBuf::from);
    std::fs::create_dir_all(&folder)?;
    let experiments: [(_, Experiment); 11] = [
        ("distance", structure::distance),
        ("square", structure::square),
        ("clouds", structure::clouds),
        ("frames", structure::frames),
        ("sphere", density::sphere),
        ("torus", density::torus),
        ("normal", density::normal),
        ("helix", preimages::helix),
        ("letter", preimages::letter),
        ("photo", structure::photo),
        ("anomalies", structure::anomalies),
    ];
    for (name, experiment) in experiments {
        let path = folder.join(name).with_extension("png");
        println!("{name}");
        std::fs::write(path, experiment()?.render(ImageFormat::Png)?)?;
    }
    Ok(())
}
