//! The pictures, decoded and read as a viewer would.

mod colours;
mod figure;
mod sheet;

use std::io::Cursor;

use base64::prelude::{BASE64_STANDARD, Engine};
use heatwalk_plot::{Colour, Error, Figure, ImageFormat};
use heatwalk_store::Rows;
use roxmltree::{Document, Node};

const WHITE: [u8; 3] = [255; 3];

/// Rows, columns and the entry at each: a table of any size in no memory.
struct Table<F>(usize, usize, F);

impl<F: Fn(usize, usize) -> f64 + Sync> Rows for Table<F> {
    fn shape(&self) -> (usize, usize) {
        (self.0, self.1)
    }

    fn read(&self, first: usize, out: &mut [f64]) {
        assert!(out.len().is_multiple_of(self.1) && first + out.len() / self.1 <= self.0);
        assert!(out.len() <= 1 << 16, "rows are read in chunks");
        for (index, value) in out.iter_mut().enumerate() {
            *value = self.2(first + index / self.1, index % self.1);
        }
    }
}

fn table<const K: usize>(rows: &[[f64; K]]) -> impl Rows {
    Table(rows.len(), K, |row: usize, column: usize| rows[row][column])
}

/// Uniform in [0, 1).
fn noise(row: usize, column: usize) -> f64 {
    let mix = |x: u64| (x ^ (x >> 31)).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mix(mix(mix(3 * row as u64 + column as u64))) >> 11) as f64 / (1u64 << 53) as f64
}

fn render(title: &str, coordinates: &dyn Rows, gaps: &[f64], format: ImageFormat) -> Vec<u8> {
    let eigenvalues: Vec<f64> = gaps.iter().map(|gap| 1.0 - gap).collect();
    Figure { title, coordinates, axes: &[], colour: None, eigenvalues: &eigenvalues, gaps }
        .render(format)
        .unwrap()
}

fn svg(title: &str, coordinates: &dyn Rows, gaps: &[f64]) -> String {
    String::from_utf8(render(title, coordinates, gaps, ImageFormat::Svg)).unwrap()
}

fn elements<'a>(document: &'a Document, tag: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    document.descendants().filter(move |node| node.has_tag_name(tag))
}

fn number(node: Node, attribute: &str) -> usize {
    node.attribute(attribute).unwrap().parse().unwrap()
}

fn texts(svg: &str) -> Vec<String> {
    let document = Document::parse(svg).unwrap();
    elements(&document, "text").map(|node| node.text().unwrap().trim().to_owned()).collect()
}

/// The pixels of a PNG file, by rows.
fn decode(file: &[u8]) -> Vec<Vec<[u8; 3]>> {
    let mut reader = png::Decoder::new(Cursor::new(file)).read_info().unwrap();
    let mut rgb = vec![0; reader.output_buffer_size().unwrap()];
    let width = reader.next_frame(&mut rgb).unwrap().width as usize;
    rgb.as_chunks().0.chunks(width).map(<[_]>::to_vec).collect()
}

/// The raster of points that an SVG file embeds.
struct Raster {
    corner: (usize, usize),
    pixels: Vec<Vec<[u8; 3]>>,
}

impl Raster {
    fn of(coordinates: &dyn Rows) -> Self {
        Self::first_in(&svg("", coordinates, &[0.5]))
    }

    fn first_in(svg: &str) -> Self {
        let document = Document::parse(svg).unwrap();
        let image = elements(&document, "image").next().unwrap();
        let link = image.attribute(("http://www.w3.org/1999/xlink", "href")).unwrap();
        let data = link.strip_prefix("data:image/png;base64,").unwrap();
        let pixels = decode(&BASE64_STANDARD.decode(data).unwrap());
        Self { corner: (number(image, "x"), number(image, "y")), pixels }
    }

    /// The colour at `x` and `y`, which run from 0 to 1 over the data, inside a margin of 4%.
    fn at(&self, x: f64, y: f64) -> [u8; 3] {
        let pixel = |place: f64| ((place + 0.04) / 1.08 * self.pixels.len() as f64) as usize;
        self.pixels[pixel(1.0 - y)][pixel(x)]
    }
}

fn darkness(pixel: [u8; 3]) -> u32 {
    pixel.iter().map(|&channel| 255 - u32::from(channel)).sum()
}

const TRIANGLE: [[f64; 3]; 3] = [[0.0, 0.0, -1.0], [4.0, 0.0, 0.0], [1.0, 2.0, 1.0]];
