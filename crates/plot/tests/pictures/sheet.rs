//! Sheets of panels, and the figure of bandwidths.

use heatwalk_plot::{Bandwidths, Lines, Scatter, Sheet};

use super::*;

fn drawn(fill: impl FnOnce(&mut Sheet) -> Result<&mut Sheet, Error>) -> String {
    let mut sheet = Sheet::new("", 2);
    fill(&mut sheet).unwrap();
    String::from_utf8(sheet.render(ImageFormat::Svg).unwrap()).unwrap()
}

/// The vertices of each curve.
fn curves(svg: &str) -> Vec<Vec<(f64, f64)>> {
    let vertex =
        |pair: &str| pair.split_once(',').map(|(x, y)| (x.parse().unwrap(), y.parse().unwrap()));
    let vertices =
        |curve: Node| curve.attribute("points").unwrap().split(' ').filter_map(vertex).collect();
    elements(&Document::parse(svg).unwrap(), "polyline").map(vertices).collect()
}

/// The width over the height of the box around the pixels that are more blue than grey.
fn aspect(svg: &str) -> f64 {
    let (pixels, mut blue) = (Raster::first_in(svg).pixels, [Vec::new(), Vec::new()]);
    for (y, line) in pixels.iter().enumerate() {
        for x in (0..line.len()).filter(|&x| line[x][2].abs_diff(line[x][0]) > 20) {
            blue[0].push(x);
            blue[1].push(y);
        }
    }
    let [width, height] = blue.map(|at| at.iter().max().unwrap() - at.iter().min().unwrap());
    width as f64 / height as f64
}

#[test]
fn equal_aspect_keeps_a_sphere_round_in_the_plane_and_in_space() {
    let sphere = Table(20_000, 3, |i, j| {
        let (z, angle) = (2.0 * noise(i, 0) - 1.0, std::f64::consts::TAU * noise(i, 1));
        [(1.0 - z * z).sqrt() * angle.cos(), (1.0 - z * z).sqrt() * angle.sin(), z][j]
    });
    let stretcher = table(&[[3.0, 0.0, 0.0]]);
    for empty in [Scatter::plane("x", "y"), Scatter::space("x", "y", "z")] {
        let scatter = empty.equal_aspect().points(&sphere, Colour::plain(""));
        let scatter = scatter.points(&stretcher, Colour::numbers("", |_| f64::NAN));
        let svg = drawn(|sheet| sheet.panel_size(500, 400).scatter("", scatter));
        assert!((aspect(&svg) - 1.0).abs() < 0.03, "{}", aspect(&svg));
    }
}

#[test]
fn nearer_points_hide_farther_ones_and_later_layers_hide_earlier_ones() {
    let is_orange = |scatter| {
        let [r, _, b] = Raster::first_in(&drawn(|sheet| sheet.scatter("", scatter))).at(0.5, 0.5);
        r > b
    };
    // Two points on the line of sight, in either order.
    let rows = [1.0, -1.0].map(|sign| {
        Table(2, 3, move |i, j| sign * [1.0, -1.0][i] * [0.456_773, -0.791_154, 0.406_737][j])
    });
    for (rows, second_is_nearer) in rows.iter().zip([false, true]) {
        let colour = Colour::labels("", |row| ["a", "b"][row]);
        assert_eq!(
            is_orange(Scatter::space("", "", "").equal_aspect().points(rows, colour)),
            second_is_nearer
        );
    }
    let point = table(&[[1.0, 1.0]]);
    let layers = Scatter::plane("", "")
        .points(&point, Colour::plain("a"))
        .points(&point, Colour::plain("b"));
    assert!(Raster::first_in(&drawn(|sheet| sheet.scatter("", layers))).at(0.5, 0.5)[0] > 150);
}

#[test]
fn a_power_law_is_straight_on_logarithmic_axes_and_breaks_where_they_fail() {
    let points = [1e-3, 1e-1, 1.0, 50.0, 0.0, 200.0, 300.0].map(|x| (x, x * x));
    let svg =
        drawn(|sheet| Ok(sheet.lines("", Lines::new("x", "y").log_x().log_y().line("", points))));
    let curves = curves(&svg);
    assert_eq!(curves.iter().map(Vec::len).collect::<Vec<_>>(), [4, 2]);
    let slope = |(x, y): (f64, f64)| (y - curves[0][0].1) / (x - curves[0][0].0);
    assert!(
        curves.concat()[1..]
            .iter()
            .all(|&p| slope(p) < 0.0 && (slope(p) - slope(curves[1][1])).abs() < 0.01)
    );
}

#[test]
fn images_keep_their_values_and_lie_in_a_grid() {
    let svg = drawn(|sheet| {
        sheet.panel_size(30, 30).grey("", 3, &[0.0, 0.2, 9.0, -1.0, f64::NAN, 1.0])?;
        sheet.rgb("", 1, &[1.0, 0.0, 0.2])?.grey("", 1, &[0.0])
    });
    let pixels = Raster::first_in(&svg).pixels;
    assert_eq!((pixels[0].len(), pixels.len()), (30, 20));
    assert_eq!(
        [0, 10, 20].map(|x| [pixels[9][x][1], pixels[10][x][1]]),
        [[0, 0], [51, 0], [255, 255]]
    );
    let document = Document::parse(&svg).unwrap();
    let at: Vec<_> =
        elements(&document, "image").map(|i| (number(i, "x"), number(i, "y"))).collect();
    assert!(
        at[1].0 > at[0].0 + 30
            && at[1].1 == at[0].1
            && at[2].0 == at[0].0
            && at[2].1 > at[0].1 + 30
    );

    let stripes: Vec<f64> = (0..1024).flat_map(|i| [f64::from(i % 2), 0.0, 0.2]).collect();
    let shrunk = Raster::first_in(&drawn(|sheet| sheet.panel_size(16, 16).rgb("", 32, &stripes)));
    assert!(shrunk.pixels.iter().flatten().all(|&pixel| pixel == [128, 0, 51]));
}

#[test]
fn any_numbers_can_be_drawn_at_any_size() {
    let values = [0.0, -1.0, 5e-324, 1e200, f64::MAX, f64::MIN, f64::NAN, f64::INFINITY];
    for (i, &a) in values.iter().enumerate() {
        let mut sheet = Sheet::new("t", 6);
        for &b in &values[i..] {
            let (rows, points) = ([[a, b, a], [b, a, a]], [(a, b), (b, a)]);
            let rows = table(&rows);
            sheet.panel_size(0, 40);
            for empty in [Scatter::plane("x", "y"), Scatter::space("x", "y", "z")] {
                let colour = Colour::numbers("c", |row| [a, b][row]);
                sheet.scatter("", empty.equal_aspect().points(&rows, colour)).unwrap();
            }
            sheet.lines("", Lines::new("x", "y").log_x().line("a", points).mark("m", a));
        }
        let svg = String::from_utf8(sheet.render(ImageFormat::Svg).unwrap()).unwrap();
        assert!(texts(&svg).iter().all(|text| !text.contains("NaN") && !text.contains("inf")));
        assert!(curves(&svg).concat().iter().all(|(x, y)| (0.0..5000.0).contains(&(x + y))));
    }
    assert!(!decode(&Sheet::new("empty", 0).render(ImageFormat::Png).unwrap()).is_empty());
}

#[test]
fn what_cannot_be_drawn_is_an_error() {
    let mut sheet = Sheet::new("", 5);
    assert!(matches!(sheet.rgb("", 2, &[0.0; 8]), Err(Error::RaggedImage { .. })));
    assert!(matches!(sheet.grey("", 0, &[0.0]), Err(Error::RaggedImage { .. })));
    let flat = Table(4, 2, noise);
    let scatter = Scatter::space("", "", "").points(&flat, Colour::plain(""));
    assert!(matches!(sheet.scatter("", scatter), Err(Error::NoSuchAxis { axis: 3, .. })));
    for _ in 0..25 {
        sheet.panel_size(2000, 2000).lines("", Lines::new("", ""));
    }
    assert!(matches!(sheet.render(ImageFormat::Png), Err(Error::TooLarge { .. })));
}

#[test]
fn the_recommended_bandwidth_is_marked_at_its_place_on_every_curve() {
    let values = &[1.0, 30.0, 900.0];
    let figure = Bandwidths {
        title: "",
        epsilons: &[1e-3, 1e-2, 1.0],
        kernel_sums: values,
        dimensions: values,
        neighbors: values,
        components: values,
        recommended: Some(1e-2),
    };
    let svg = String::from_utf8(figure.render(ImageFormat::Svg).unwrap()).unwrap();
    let document = Document::parse(&svg).unwrap();
    let marks =
        elements(&document, "line").filter(|line| line.attribute("stroke") == Some("#CC5514"));
    let places: Vec<_> = marks.map(|line| number(line, "x1") as f64).collect();
    assert_eq!((places.len(), svg.matches("ε = 1.00e−2").count()), (4, 4));
    assert!(places.iter().zip(curves(&svg)).all(|(x, curve)| (x - curve[1].0).abs() <= 1.0));
    let ragged = Bandwidths { neighbors: &[1.0], ..figure }.render(ImageFormat::Png);
    assert!(matches!(ragged, Err(Error::BandwidthMismatch { epsilons: 3, values: 1 })));
}
