//! Unrolls a swiss roll: `cargo run -p heatwalk --example roll`.
//!
//! A crate that copies this needs only `heatwalk`, which re-exports `ndarray`.

use heatwalk::DiffusionMap;
use heatwalk::ndarray::Array2;

fn main() -> Result<(), heatwalk::Error> {
    // One point a row, in any layout, of f64 or of a type that converts to it.
    let (along, across) = (250, 20);
    let points = Array2::from_shape_fn((along * across, 3), |(row, column)| {
        let angle = 4.5 * (1.0 + 8.0 * (row / across) as f64 / along as f64).sqrt();
        [angle * angle.cos(), 0.4 * (row % across) as f64, angle * angle.sin()][column]
    });

    // Without `epsilon`, the kernel's width follows the spacing of the points.
    let model = DiffusionMap::new().components(3).epsilon(0.5).time(2.0).fit(points.view())?;

    // Output rows match input rows. The first coordinate runs along the roll.
    let coordinates = model.coordinates().to_array();
    for row in (0..points.nrows()).step_by(1000) {
        println!("{:6.2} → {:6.3}", points.row(row), coordinates.row(row));
    }
    println!("eigenvalues {:.6}", model.eigenvalues());
    for warning in &model.report().warnings {
        eprintln!("warning: {warning}");
    }
    Ok(())
}
