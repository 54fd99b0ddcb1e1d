//! A scene as a PNG file.

use plotters::prelude::{BitMapBackend, Color, DrawingBackend, RGBColor};

use crate::Error;
use crate::font::Font;
use crate::scene::{HEIGHT, Image, Position, Scene, WIDTH, disc};

pub fn render(scene: &Scene, font: &Font) -> Result<Vec<u8>, Error> {
    let (width, height) = (WIDTH as u32, HEIGHT as u32);
    let mut rgb = vec![u8::MAX; (3 * width * height) as usize];

    // plotters' circles have ragged edges, so dots are painted by coverage, like text.
    let mut coverage: Vec<(Position, RGBColor, f32)> = Vec::new();
    for dot in &scene.dots {
        let (x, y) = dot.centre;
        let pixels = disc(dot.radius as f32).into_iter();
        coverage.extend(pixels.map(|((dx, dy), cover)| ((x + dx, y + dy), dot.colour, cover)));
    }
    for text in &scene.texts {
        font.rasterise(text, |pixel, cover| coverage.push((pixel, text.colour, cover)));
    }

    let mut page = BitMapBackend::with_buffer(&mut rgb, (width, height));
    for (corner, image) in &scene.images {
        let size = (image.width, image.height);
        page.blit_bitmap(*corner, size, &image.rgb).map_err(Error::backend)?;
    }
    for line in &scene.lines {
        page.draw_line(line.from, line.to, &line.colour.stroke_width(1)).map_err(Error::backend)?;
    }
    for (pixel, colour, cover) in coverage {
        let colour = colour.mix(cover.into()).to_backend_color();
        page.draw_pixel(pixel, colour).map_err(Error::backend)?;
    }
    drop(page);
    Image { width, height, rgb }.to_png()
}
