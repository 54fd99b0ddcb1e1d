//! Denoising by pre-images.

use heatwalk::ndarray::Array2;
use heatwalk::{Map, Optimiser};
use heatwalk_plot::{Lines, Sheet};

use crate::trials::{
    denoised_helix, disturbed_point, lengths, median, noisy_helix, restored_letter,
};
use crate::{Result, data};

pub fn helix() -> Result<Sheet> {
    let mut sheet = Sheet::new(
        "The middle turn of a helix from the side, and the median error of the whole",
        3,
    );
    sheet.panel_size(260, 340);
    let (clean, noisy) = (data::helix(), noisy_helix(0));
    let error = median(lengths(&(&noisy - &clean)));
    let mut panels = vec![("Noisy", (noisy, error))];
    for (name, map) in [("Diffusion map", Map::Diffusion), ("PCA", Map::Pca)] {
        panels.push((name, denoised_helix(map, Optimiser::Descent, 0)?));
        println!("  {name}, by annealing: {:.4}", denoised_helix(map, Optimiser::Annealing, 0)?.1);
    }
    let side =
        |points: &Array2<f64>| Vec::from_iter((63..126).map(|i| (points[[i, 0]], points[[i, 2]])));
    for (name, (points, error)) in &panels {
        println!("  {name}: {error:.4}");
        let curve = (620..1260).map(|i| f64::from(i) / 100.0).map(|theta| (theta.cos(), theta));
        let lines = Lines::new("x", "z").line("helix", curve).dots("points", side(points));
        sheet.lines(&format!("{name}: {error:.4}"), lines);
    }
    println!("  the disturbed point: {:.4}", disturbed_point(Optimiser::Descent, 0)?);
    Ok(sheet)
}

pub fn letter() -> Result<Sheet> {
    let mut sheet =
        Sheet::new("A darkened letter comes back, and its distance from the original", 4);
    sheet.panel_size(200, 200);
    for k in [4, 3] {
        let restored = restored_letter(k)?;
        let ([original, dark, found], [before, after]) = (restored.images, restored.errors);
        let title = format!("k = {k}, at {}°: {after:.2}", restored.degrees);
        println!("  {title}, from {before:.2}; λ = {:.5}", restored.eigenvalues);
        let given =
            [("The letter at 10°".to_owned(), original), (format!("Darkened: {before:.2}"), dark)];
        for (title, image) in given.into_iter().filter(|_| k == 4).chain([(title, found)]) {
            sheet.grey(&title, data::LETTER, &Vec::from_iter(image))?;
        }
    }
    Ok(sheet)
}
