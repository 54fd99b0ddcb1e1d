//! An embedding beside its spectrum.

use std::path::Path;

use super::*;

#[test]
fn the_extension_picks_the_format() {
    assert_eq!(ImageFormat::of(Path::new("a.svg.PNG")).unwrap(), ImageFormat::Png);
    assert_eq!(ImageFormat::of(Path::new("a/b.Svg")).unwrap(), ImageFormat::Svg);
    for name in ["a.jpg", "png", ""] {
        let message = ImageFormat::of(Path::new(name)).unwrap_err().to_string();
        assert!(message.contains(name) && message.contains(".png or .svg"), "{message}");
    }
}

#[test]
fn points_lie_at_their_coordinates_in_the_colour_of_the_third() {
    let scatter = Raster::of(&table(&TRIANGLE));
    let [purple, teal, yellow] =
        [(0.0, 0.0), (1.0, 0.0), (0.25, 1.0)].map(|p| scatter.at(p.0, p.1));
    assert!(purple[2] > purple[1] && teal[1] > teal[0] && yellow[0] > yellow[2]);
    for (x, y) in [(0.0, 1.0), (1.0, 1.0), (0.25, 0.0), (0.5, 0.5)] {
        assert_eq!(scatter.at(x, y), WHITE);
    }
}

#[test]
fn png_and_svg_show_the_same_points() {
    let Raster { corner: (left, top), pixels } = Raster::of(&table(&TRIANGLE));
    let page = decode(&render("", &table(&TRIANGLE), &[0.5], ImageFormat::Png));
    assert!(pixels.iter().zip(&page[top..]).all(|(row, line)| line[left..].starts_with(row)));
}

#[test]
fn the_scale_of_the_coordinates_changes_no_point() {
    let plain = Raster::of(&Table(200, 3, |i, j| 2.0 * noise(i, j) - 1.0));
    for factor in [1e-200, 1e200, f64::MAX] {
        let scaled = Raster::of(&Table(200, 3, |i, j| (2.0 * noise(i, j) - 1.0) * factor));
        let mut pairs = plain.pixels.iter().flatten().zip(scaled.pixels.iter().flatten());
        assert!(pairs.all(|(&a, &b)| darkness(a).abs_diff(darkness(b)) <= 15));
    }
}

#[test]
fn constant_columns_give_one_dot_in_the_middle() {
    for value in [0.0, -3.0, 5e-324, f64::MAX] {
        for columns in [2, 3] {
            let scatter = Raster::of(&Table(50, columns, |_, _| value));
            assert!(darkness(scatter.at(0.5, 0.5)) > 200);
            assert_eq!(scatter.at(0.45, 0.5), WHITE);
        }
    }
}

#[test]
fn one_coordinate_is_drawn_against_its_rank() {
    let scatter = Raster::of(&Table(50_000, 1, |i, j| noise(i, j).powi(2)));
    for rank in [0.1, 0.5, 0.9] {
        let mut column =
            (-10..=10).map(|step| scatter.at(rank, rank * rank + 0.001 * f64::from(step)));
        assert!(column.any(|pixel| pixel != WHITE));
        assert_eq!(scatter.at(rank, rank), WHITE);
    }
}

#[test]
fn a_million_points_show_their_density_and_a_lone_outlier() {
    // Nine tenths lie in the lower left quarter, the rest in the lower right, and one far above.
    let scatter = Raster::of(&Table(1_000_000, 2, |i, j| match (i, j) {
        (0, _) => 1.0,
        (_, 0) if i % 10 == 0 => 0.5 + 0.5 * noise(i, j),
        _ => 0.5 * noise(i, j),
    }));
    let mean = |x| (0..40).map(|y| darkness(scatter.at(x, 0.01 * f64::from(y)))).sum::<u32>() / 40;
    assert!(mean(0.25) > mean(0.75) + 80 && mean(0.75) > 100);
    assert!(darkness(scatter.at(1.0, 1.0)) > 100);
}

#[test]
fn an_outlier_does_not_take_all_colours() {
    let scatter = Raster::of(&Table(1000, 3, |i, j| if (i, j) == (0, 2) { 1e5 } else { i as f64 }));
    let (low, high) = (scatter.at(0.1, 0.1), scatter.at(0.9, 0.9));
    assert!(low[2] > low[1] && high[1] > high[2], "{low:?} {high:?}");
}

#[test]
fn files_are_bounded_and_repeatable() {
    // Noise over the whole raster is the worst case for compression.
    let points = Table(2_000_000, 3, noise);
    for (format, limit) in [(ImageFormat::Png, 2_500_000), (ImageFormat::Svg, 3_000_000)] {
        let file = render("noise", &points, &[0.1, 0.2, 0.3], format);
        assert!(file.len() < limit, "{}", file.len());
        assert!(file == render("noise", &points, &[0.1, 0.2, 0.3], format));
    }
}

#[test]
fn points_that_are_not_finite_are_left_out_and_counted() {
    let rows = [[0.0, 0.0], [f64::NAN, 9.0], [1.0, 1.0], [9.0, f64::INFINITY]];
    assert_ne!(Raster::of(&table(&rows)).at(1.0, 1.0), WHITE);
    assert!(svg("", &table(&rows), &[f64::NAN]).contains("2 of 4 points"));
    for columns in 1..=3 {
        assert!(svg("", &Table(1200, columns, |_, _| f64::NAN), &[]).contains("0 of 1,200 points"));
    }
}

#[test]
fn the_title_stays_text() {
    let title = |given: &str| texts(&svg(given, &table(&TRIANGLE), &[0.5])).remove(0);
    let markup = "</text></svg><b x='1'>R&D \"ψ\" ]]> &amp;.csv";
    assert_eq!(title(markup), markup);
    assert_eq!(title("a\0b\nc\u{1b}d\u{ffff}e\u{202e}f"), "a�b�c�d�e�f");
    for long in ["W", "\u{301}", "語"].map(|unit| title(&unit.repeat(100_000))) {
        assert!(long.ends_with('…') && long.chars().count() < 250);
    }
}

#[test]
fn png_text_has_greek_letters() {
    let page = |title| render(title, &table(&TRIANGLE), &[0.5], ImageFormat::Png);
    // Letters that the font lacked would all be drawn as the same box.
    let pages = ["", "λ", "ψ", "語"].map(page);
    assert!((0..4).all(|i| (0..i).all(|j| pages[i] != pages[j])));
}

#[test]
fn distinct_eigenvalues_are_drawn_apart_and_equal_ones_level() {
    let spectra: [(&[f64], &str); 7] = [
        (&[0.1, 0.2, 0.2, 0.9], "λ"),
        (&[0.0, 0.5, 1.0, 1.9], "λ"),
        (&[0.0, 0.0], "λ"),
        (&[0.984, 0.9986], "0.010"),
        (&[0.0, 2e-7, 2e-7, 6e-7], "1 − λ (× 10⁻⁷)"),
        (&[0.0, 0.0, 1e-10, 2e-10, 1e-8, 1e-7], "10⁻⁹"),
        (&[1e-20, 1e-18, 0.5], "10⁻²⁰"),
    ];
    for (gaps, label) in spectra {
        let svg = svg("", &table(&TRIANGLE), gaps);
        assert!(texts(&svg).iter().any(|text| text == label), "{gaps:?}");
        assert_eq!(svg.contains("disconnected"), gaps[0] == 0.0);
        let document = Document::parse(&svg).unwrap();
        let heights: Vec<usize> = elements(&document, "circle").map(|c| number(c, "cy")).collect();
        assert_eq!(heights.len(), gaps.len());
        for (gaps, heights) in gaps.windows(2).zip(heights.windows(2)) {
            let apart = heights[0].abs_diff(heights[1]);
            assert!(if gaps[0] == gaps[1] { apart == 0 } else { apart > 20 }, "{gaps:?}");
        }
    }
}

#[test]
fn hundreds_of_eigenvalues_get_a_dot_each_and_few_labels() {
    let gaps: Vec<f64> = (1..=500).map(|j| 1e-6 * f64::from(j * j)).collect();
    let svg = svg("", &Table(600, 500, noise), &gaps);
    assert_eq!(svg.matches("<circle").count(), 500);
    assert!(texts(&svg).len() < 50);
}

#[test]
fn an_empty_table_or_a_ragged_spectrum_is_an_error() {
    let render = |coordinates: &dyn Rows, gaps: &[f64]| {
        Figure { title: "", coordinates, axes: &[], colour: None, eigenvalues: &[0.5], gaps }
            .render(ImageFormat::Png)
    };
    assert!(matches!(render(&Table(0, 3, noise), &[0.5]), Err(Error::Empty { .. })));
    assert!(matches!(render(&Table(3, 0, noise), &[0.5]), Err(Error::Empty { .. })));
    assert!(matches!(render(&table(&TRIANGLE), &[]), Err(Error::SpectrumMismatch { .. })));
}
