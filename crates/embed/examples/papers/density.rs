//! What `α` does to uneven samples.

use heatwalk::Shape;
use heatwalk::ndarray::Array2;
use heatwalk_plot::{Colour, Lines, Scatter, Sheet};

use crate::trials::{NORMAL_EPSILON, SPHERE_EPSILONS, TORUS_EPSILON, fokker_planck, roundness};
use crate::{Result, data};

pub fn sphere() -> Result<Sheet> {
    let mut sheet = Sheet::new("The map of a sphere in profile, and how much its radius varies", 4);
    sheet.panel_size(230, 230);
    let points = data::sphere(0);
    for alpha in [1.0, 0.0] {
        for epsilon in SPHERE_EPSILONS {
            let (coordinates, spread) = roundness(&points, 3, epsilon, alpha)?;
            // The column that follows the axis of the poles is drawn upright.
            let tilt = coordinates.t().dot(&points.column(2)).abs();
            let mut axes = [0, 1, 2];
            axes.sort_by(|&a, &b| tilt[a].total_cmp(&tilt[b]));
            let [a, b, up] = axes.map(|axis| coordinates.column(axis));
            let side = (0..up.len()).map(|i| (a[i].hypot(b[i]).copysign(a[i]), up[i]));
            let side = Array2::from(Vec::from_iter(side.map(<[f64; 2]>::from)));
            let title = format!("α = {alpha}, ε = {epsilon}: {:.1}%", 100.0 * spread);
            println!("  {title}");
            let (side, scatter) = (side.view(), Scatter::plane("from the axis", "along the axis"));
            sheet.scatter(&title, scatter.equal_aspect().points(&side, Colour::plain("")))?;
        }
    }
    Ok(sheet)
}

pub fn torus() -> Result<Sheet> {
    let mut sheet = Sheet::new("An unevenly sampled toroidal helix: how much the radius varies", 3);
    sheet.panel_size(280, 280);
    let points = Shape::Helix.sample(2000, 0).to_array();
    let (view, angle) = (points.view(), |i: usize| points[[i, 1]].atan2(points[[i, 0]]));
    let scatter = Scatter::space("x", "y", "z").equal_aspect();
    sheet.scatter("The points", scatter.points(&view, Colour::numbers("angle", angle)))?;
    for alpha in [1.0, 0.0] {
        let (coordinates, spread) = roundness(&points, 2, TORUS_EPSILON, alpha)?;
        let title = format!("α = {alpha}: {:.1}%", 100.0 * spread);
        println!("  {title}");
        let (view, scatter) = (coordinates.view(), Scatter::plane("Ψ1", "Ψ2").equal_aspect());
        sheet.scatter(&title, scatter.points(&view, Colour::numbers("angle", angle)))?;
    }
    Ok(sheet)
}

pub fn normal() -> Result<Sheet> {
    let samples = data::noise((2000, 1), 0);
    let (model, rates) = fokker_planck(&samples)?;
    println!("  −4 ln λ/ε = {rates:.2}");
    let mut sheet = Sheet::new(&format!("Normal samples, α = 0.5, ε = {NORMAL_EPSILON}"), 3);
    sheet.panel_size(280, 280);
    let hermite: [fn(f64) -> f64; 3] =
        [|x| x, |x| (x * x - 1.0) / 2f64.sqrt(), |x| (x * x - 3.0) * x / 6f64.sqrt()];
    let (x, psi) = (samples.column(0), model.eigenvectors().to_array());
    for (j, polynomial) in hermite.into_iter().enumerate() {
        let sign = psi.column(j).dot(&x.mapv(polynomial)).signum();
        let found = x.iter().zip(psi.column(j)).map(|(&x, psi)| (x, sign * psi));
        let curve = (-300..=300).map(|i| f64::from(i) / 100.0).map(|x| (x, polynomial(x)));
        let lines =
            Lines::new("x", &format!("ψ{}", j + 1)).dots("found", found).line("Hermite", curve);
        sheet.lines(&format!("−4 ln λ/ε = {:.2}", rates[j]), lines);
    }
    Ok(sheet)
}
