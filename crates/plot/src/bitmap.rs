//! A scene as a PNG file.

use crate::Error;
use crate::cover::{disc, stroke};
use crate::font::Font;
use crate::image::Image;
use crate::scene::{CURVE_WIDTH, Scene};

pub fn render(scene: &Scene, (width, height): (i32, i32), font: &Font) -> Result<Vec<u8>, Error> {
    let mut page = Image::white(width, height);
    for ((left, top), image) in &scene.images {
        for (y, line) in (*top..).zip(image.rgb.chunks(3 * image.width as usize)) {
            page.rgb[3 * (y * width + left) as usize..][..line.len()].copy_from_slice(line);
        }
    }
    let lines = scene.lines.iter().map(|line| {
        (stroke(&[line.from, line.to].map(|(x, y)| (x as f32, y as f32)), 1.0), line.colour)
    });
    let curves =
        scene.curves.iter().map(|curve| (stroke(&curve.points, CURVE_WIDTH), curve.colour));
    for (pixels, colour) in lines.chain(curves) {
        pixels.into_iter().for_each(|(pixel, cover)| page.blend(pixel, colour, cover));
    }
    for dot in &scene.dots {
        for ((dx, dy), cover) in disc(dot.radius as f32) {
            page.blend((dot.centre.0 + dx, dot.centre.1 + dy), dot.colour, cover);
        }
    }
    for text in &scene.texts {
        font.rasterise(text, |pixel, cover| page.blend(pixel, text.colour, cover));
    }
    page.to_png()
}
