//! The choice of axes and of colours.

use super::*;

fn chosen<'a>(
    rows: &'a dyn Rows,
    axes: &'a [usize],
    colour: Option<Colour<'a>>,
) -> Result<String, Error> {
    let figure = Figure { title: "", coordinates: rows, axes, colour, eigenvalues: &[], gaps: &[] };
    figure.render(ImageFormat::Svg).map(|file| String::from_utf8(file).unwrap())
}

/// Points up the diagonal, with these labels.
fn labelled<S: AsRef<str>>(labels: &[S]) -> String {
    let rows = Table(labels.len(), 2, |i, _| i as f64);
    chosen(&rows, &[], Some(Colour::labels("kind", |row| labels[row].as_ref()))).unwrap()
}

/// The labels of the legend, each with the colour of its dot.
fn legend(svg: &str) -> Vec<(String, [u8; 3])> {
    let document = Document::parse(svg).unwrap();
    let labels = texts(svg).into_iter().skip_while(|text| text != "kind").skip(1);
    let colours = elements(&document, "circle").map(|dot| {
        let [_, rgb @ ..] =
            u32::from_str_radix(&dot.attribute("fill").unwrap()[1..], 16).unwrap().to_be_bytes();
        rgb
    });
    labels.zip(colours).collect()
}

fn names(svg: &str) -> Vec<String> {
    legend(svg).into_iter().map(|entry| entry.0).collect()
}

fn is_grey([r, g, b]: [u8; 3]) -> bool {
    r < 240 && r.abs_diff(g).max(g.abs_diff(b)) < 10
}

#[test]
fn the_axes_choose_the_coordinates() {
    let rows = table(&TRIANGLE);
    let svg = chosen(&rows, &[3, 1], None).unwrap();
    let raster = Raster::first_in(&svg);
    assert!([(0.0, 0.0), (0.5, 1.0), (1.0, 0.25)].iter().all(|&(x, y)| raster.at(x, y) != WHITE));
    assert!(svg.contains("coordinate 3") && !svg.contains("coordinate 2"));
    assert!(chosen(&rows, &[3, 1, 2], None).unwrap().contains("coordinate 2"));
    assert!(chosen(&rows, &[2], None).unwrap().contains("rank"));
    for (axes, reason) in
        [(&[1, 4][..], "from 1 to 3"), (&[0, 1], "coordinate 0"), (&[1; 4], "at most 3")]
    {
        assert!(chosen(&rows, axes, None).unwrap_err().to_string().contains(reason));
    }
}

#[test]
fn points_have_the_colour_that_the_legend_gives_their_label() {
    let labels = ["day 10", "day 2", "", "day 2", "B"];
    let svg = labelled(&labels);
    assert_eq!(names(&svg), ["(blank)", "B", "day 2", "day 10"]);
    let (raster, legend) = (Raster::first_in(&svg), legend(&svg));
    for (place, entry) in [(0.0, 3), (0.25, 2), (0.5, 0), (0.75, 2), (1.0, 1)] {
        let (drawn, key) = (raster.at(place, place), legend[entry].1);
        assert!((0..3).all(|c| drawn[c].abs_diff(key[c]) <= 28), "{drawn:?} {key:?}");
    }
}

#[test]
fn the_twenty_most_frequent_labels_get_colours_and_the_rest_are_grey() {
    let labels: Vec<_> = (0..30).chain(10..30).map(|i| format!("c{i}")).collect();
    let svg = labelled(&labels);
    let expected = (10..30).map(|i| format!("c{i}")).chain(["10 others".to_owned()]);
    assert!(names(&svg).into_iter().eq(expected));
    assert!(is_grey(Raster::first_in(&svg).at(0.0, 0.0)));

    let barcodes: Vec<_> = (0..20_000).map(|i| format!("cell {i}")).collect();
    assert_eq!(names(&labelled(&barcodes))[19..], ["cell 19", "all others"]);
}

#[test]
fn labels_that_are_numbers_are_treated_as_numbers() {
    assert_eq!(names(&labelled(&["10", "2.0", " 2", "-1", "NA"])), ["−1", "2", "10", "no value"]);
    let values = [0.5, f64::NAN, 1.5, f64::INFINITY, 2.5];
    let rows = Table(5, 2, |i, _| i as f64);
    let svg = chosen(&rows, &[], Some(Colour::numbers("kind", |row| values[row]))).unwrap();
    assert!(svg == labelled(&["0.5", "", "1.5", "inf", "2.5"]) && !svg.contains("<circle"));
    let raster = Raster::first_in(&svg);
    let [low, nan, infinite, high] = [0.0, 0.25, 0.75, 1.0].map(|place| raster.at(place, place));
    assert!(low[2] > low[1] && high[0] > high[2] && is_grey(nan) && is_grey(infinite));
}

#[test]
fn numbers_far_from_zero_use_every_colour() {
    let rows = Table(50, 2, |i, _| i as f64);
    let svg = chosen(&rows, &[], Some(Colour::numbers("time", |row| 1.7e9 + row as f64))).unwrap();
    let raster = Raster::first_in(&svg);
    let (low, high) = (raster.at(0.0, 0.0), raster.at(1.0, 1.0));
    assert!(low[2] > low[1] + 40 && high[0] > high[2] + 100, "{low:?} {high:?}");
}

#[test]
fn labels_stay_text() {
    let long = "W".repeat(100_000);
    let names = names(&labelled(&["</text><b>&\"", "a\0b\n\u{202e}", &long]));
    assert_eq!([&names[0], &names[2]], ["</text><b>&\"", "a�b��"]);
    assert!(names[1].ends_with('…') && names[1].len() < 30);
}
