//! Distances, clusters, walks, orders and outliers.

use std::collections::BTreeMap;

use heatwalk::ndarray::{Array1, Array2, s};
use heatwalk::{DiffusionMap, Lazy, Method, Query};
use heatwalk_plot::{Colour, Lines, Scatter, Sheet};

use crate::Result;
use crate::data::{self, CLOUDS_EPSILON, FRAME, SQUARE_EPSILON};

fn column(table: Lazy) -> Array1<f64> {
    table.to_array().column(0).to_owned()
}

fn largest(values: Array1<f64>) -> f64 {
    values.abs().into_iter().fold(0.0, f64::max)
}

/// The rows by rising value.
fn ranking(values: &Array1<f64>) -> Vec<usize> {
    let mut rows = Vec::from_iter(0..values.len());
    rows.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    rows
}

/// The percentage of the rows whose truth is the commonest in their cluster.
fn correct(labels: &Array1<f64>, truth: &[usize]) -> f64 {
    let mut counts = BTreeMap::<_, [u32; 4]>::new();
    labels.iter().zip(truth).for_each(|(&l, &t)| counts.entry(l as usize).or_default()[t] += 1);
    100.0 * f64::from(counts.values().flat_map(|c| c.iter().max()).sum::<u32>())
        / truth.len() as f64
}

pub fn distance() -> Result<Sheet> {
    let mut sheet = Sheet::new("200 points, with all 199 coordinates", 2);
    let points = data::square(false, false, 0).0;
    let model = DiffusionMap::new().epsilon(0.02).components(199).fit(points.view())?;
    let (mut lines, mut worst) = (Lines::new("from rows of the walk", "from the coordinates"), 0.0);
    for t in [1.0, 8.0, 64.0] {
        let by = |method| model.distances(Query::From(0), Some(t.into()), Some(method));
        let (exact, found) =
            (column(by(Method::Exact)?.values), column(by(Method::Truncated)?.values));
        worst = largest(&exact - &found).max(worst);
        lines = lines.dots(&format!("t = {t}"), exact.into_iter().zip(found));
    }
    sheet.lines("Diffusion distances from row 0", lines);
    let (walk, pi) = (column(model.walk(0, f64::INFINITY)?), model.stationary());
    println!(
        "  distances differ by {worst:.0e}, and the walk from π by {:.0e}",
        largest(&walk - &pi)
    );
    sheet.lines(
        "An endless walk from row 0",
        Lines::new("π", "walk").dots("", pi.into_iter().zip(walk)),
    );
    Ok(sheet)
}

pub fn square() -> Result<Sheet> {
    let mut sheet = Sheet::new("200 points in the unit square, ε = 0.8", 2);
    sheet.panel_size(300, 300);
    for (name, colour, shape) in [
        ("Alone", false, false),
        ("Colour", true, false),
        ("Shape", false, true),
        ("Both", true, true),
    ] {
        let (points, truth) = data::square(colour, shape, 0);
        let model = DiffusionMap::new().epsilon(SQUARE_EPSILON).fit(points.view())?;
        let (title, colour) = if colour || shape {
            let clusters = model.cluster(None, 0)?;
            let (count, labels) = (clusters.count, column(clusters.labels));
            let title = format!("{name}: {count} clusters, {}% right", correct(&labels, &truth));
            (title, Colour::numbers("cluster", move |i| labels[i]))
        } else {
            // The eigenvectors are orthonormal under π, so R² is a sum of squares.
            let (phi, pi) = (model.left_eigenvectors().to_array(), model.stationary());
            let [x, y] = [0, 1].map(|axis| points.column(axis)).map(|axis| {
                axis.dot(&phi.slice(s![.., ..2])).pow2().sum()
                    / (&axis - axis.dot(&pi)).pow2().dot(&pi)
            });
            (format!("{name}: R² = {x:.4} and {y:.4}"), Colour::numbers("x", |i| points[[i, 0]]))
        };
        println!("  {title}");
        sheet.scatter(&title, Scatter::plane("ψ1", "ψ2").points(&model.eigenvectors(), colour))?;
    }
    Ok(sheet)
}

pub fn clouds() -> Result<Sheet> {
    let mut sheet =
        Sheet::new("Three clouds, and the chance to walk from each row to each other", 4);
    sheet.panel_size(240, 240);
    let (points, clouds) = data::three_clouds();
    let model = DiffusionMap::new().epsilon(CLOUDS_EPSILON).fit(points.view())?;
    let (view, colour) = (points.view(), Colour::numbers("cloud", |i| clouds[i] as f64));
    sheet.scatter("The points", Scatter::plane("x", "y").equal_aspect().points(&view, colour))?;
    // Smoothing a row's indicator gives that column of Pᵗ. Every 15th row and column is drawn.
    let indicators = Array2::from_shape_fn((900, 60), |(i, j)| f64::from(i == 15 * j));
    for t in [8.0, 64.0, 1024.0] {
        let walk = column(model.walk(0, t)?);
        println!("  t = {t}: {:.2?}", [0, 300, 600].map(|i| walk.slice(s![i..i + 300]).sum()));
        let shades = 1.0 - 300.0 * model.smooth(&indicators.view(), t)?.to_array();
        sheet.grey(
            &format!("t = {t}"),
            60,
            &Vec::from_iter(shades.slice(s![..;15, ..]).to_owned()),
        )?;
    }
    Ok(sheet)
}

pub fn frames() -> Result<Sheet> {
    let mut sheet = Sheet::new("27 frames, to be read down the columns", 2);
    let ((frames, times), [width, height]) = (data::frames(0), FRAME.map(|pixels| pixels / 2));
    let mut rows =
        ranking(&column(DiffusionMap::new().fit(frames.view())?.order(None)?.pseudotime));
    // An order has no direction of its own.
    if times[rows[0]] > times[rows[26]] {
        rows.reverse();
    }
    println!("  {} of 27 in place", (0..27).filter(|&i| times[rows[i]] == i).count());
    sheet.panel_size(3 * width, 9 * height);
    for (title, rows) in [("As given", Vec::from_iter(0..27)), ("By pseudotime", rows)] {
        let mosaic = Array2::from_shape_fn((9 * height, 3 * width), |(y, x)| {
            let (row, x, y) = (rows[x / width * 9 + y / height], x % width, y % height);
            let block = [0, 1, FRAME[0], FRAME[0] + 1].map(|at| 2 * (y * FRAME[0] + x) + at);
            // Means of four pixels, in twenty greys, keep the file small.
            let grey =
                (5.0 * block.iter().map(|&at| frames[[row, at]]).sum::<f64>()).round() / 20.0;
            if x == 0 || y == 0 { 1.0 } else { grey }
        });
        sheet.grey(title, 3 * width, &Vec::from_iter(mosaic))?;
    }
    Ok(sheet)
}

pub fn photo() -> Result<Sheet> {
    let mut sheet = Sheet::new("A picture, segmented by position and colour", 2);
    sheet.panel_size(384, 256);
    let (pixels, regions) = data::photo(96, 64);
    let model = DiffusionMap::new().fit(pixels.view())?;
    let clusters = model.cluster(None, 0)?;
    let (count, labels) = (clusters.count, column(clusters.labels));
    let title = format!("{count} clusters, {:.1}% right", correct(&labels, &regions));
    println!("  {title}");
    sheet.rgb("96 × 64 pixels", 96, &Vec::from_iter(pixels.slice(s![.., 2..]).iter().copied()))?;
    sheet.grey(&title, 96, &(0.85 - 0.8 * labels / count as f64).to_vec())?;
    Ok(sheet)
}

pub fn anomalies() -> Result<Sheet> {
    const KINDS: [&str; 5] = ["sheet", "scattered", "clump of 6", "clump of 25", "just off"];
    let mut sheet = Sheet::new("Anomalies planted round a sheet of 4,000 points", 2);
    let (points, kinds) = data::anomalies(0);
    let scores = column(DiffusionMap::new().fit(points.view())?.outliers()?);
    let rows = Vec::from_iter(ranking(&scores).into_iter().rev());
    let planted = kinds.iter().filter(|&&kind| kind > 0).count();
    let first = rows.iter().take_while(|&&row| kinds[row] > 0).count();
    let title = format!("{first} of {planted} are ranked first");
    println!(
        "  {title}; the last scores {:.2}, the next {:.2}",
        scores[rows[first - 1]],
        scores[rows[first]]
    );
    let (side, colour) = (points.slice(s![.., ..;2]), Colour::labels("", |i| KINDS[kinds[i]]));
    sheet.scatter("From the side", Scatter::plane("x", "z").points(&side, colour))?;
    let of = |planted: bool| {
        let ranked = (1..).zip(&rows).filter(|p| (kinds[*p.1] > 0) == planted);
        Vec::from_iter(ranked.map(|(rank, &row)| (f64::from(rank), scores[row])))
    };
    let lines = Lines::new("rank", "score").log_x().log_y();
    sheet.lines(&title, lines.dots("sheet", of(false)).dots("planted", of(true)));
    Ok(sheet)
}
