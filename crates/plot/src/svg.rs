//! A scene as an SVG file.

use base64::prelude::{BASE64_STANDARD, Engine};
use plotters::prelude::{
    Color, DrawingBackend, FontTransform, IntoFont, RGBColor, SVGBackend, WHITE,
};
use plotters::style::text_anchor::{HPos, Pos, VPos};

use crate::Error;
use crate::image::Image;
use crate::scene::{Align, CURVE_WIDTH, Curve, Position, Scene};

const FONTS: &str = "DejaVu Sans, Verdana, sans-serif";
/// plotters divides a font's size by this.
const SIZE_PER_EM: f32 = 1.24;

pub fn render(scene: &Scene, size: (i32, i32)) -> Result<Vec<u8>, Error> {
    let mut file = String::new();
    let mut page = SVGBackend::with_string(&mut file, (size.0 as u32, size.1 as u32));
    page.draw_rect((0, 0), size, &WHITE.filled(), true).map_err(Error::backend)?;
    for line in &scene.lines {
        page.draw_line(line.from, line.to, &line.colour.stroke_width(1)).map_err(Error::backend)?;
    }
    for dot in &scene.dots {
        page.draw_circle(dot.centre, dot.radius as u32, &dot.colour.filled(), true)
            .map_err(Error::backend)?;
    }
    for text in &scene.texts {
        let anchor = match text.align {
            Align::Start => HPos::Left,
            Align::Middle => HPos::Center,
            Align::End => HPos::Right,
        };
        let turn = if text.upward { FontTransform::Rotate270 } else { FontTransform::None };
        let font = (FONTS, text.size * SIZE_PER_EM).into_font().transform(turn);
        let style = font.color(&text.colour).pos(Pos::new(anchor, VPos::Center));
        page.draw_text(&text.content, &style, text.at).map_err(Error::backend)?;
    }
    drop(page);

    // plotters has only whole pixels for curves, which makes them wobble.
    let curves: String = scene.curves.iter().map(polyline).collect();
    file.insert_str(file.rfind("</svg>").unwrap_or(file.len()), &curves);
    // It embeds images only through the `image` crate, and without a valid media type.
    let images: Result<String, Error> =
        scene.images.iter().map(|(corner, image)| element(*corner, image)).collect();
    let after_background = file.find("/>\n").map_or(0, |at| at + 3);
    file.insert_str(after_background, &images?);
    Ok(file.into_bytes())
}

fn polyline(Curve { points, colour: RGBColor(r, g, b) }: &Curve) -> String {
    let points: String = points.iter().map(|(x, y)| format!("{x:.1},{y:.1} ")).collect();
    format!(
        "<polyline fill=\"none\" stroke=\"#{r:02X}{g:02X}{b:02X}\" stroke-width=\"{CURVE_WIDTH}\" \
         stroke-linejoin=\"round\" points=\"{points}\"/>\n"
    )
}

fn element((x, y): Position, image: &Image) -> Result<String, Error> {
    let Image { width, height, .. } = image;
    let data = BASE64_STANDARD.encode(image.to_png()?);
    // Older editors know only `xlink:href`, and every viewer still does.
    Ok(format!(
        "<image x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" \
         xmlns:xlink=\"http://www.w3.org/1999/xlink\" \
         xlink:href=\"data:image/png;base64,{data}\"/>\n"
    ))
}
