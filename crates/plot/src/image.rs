//! [`Image`]: opaque pixels, painted on or made from a caller's numbers, and their PNG file.

use plotters::style::RGBColor;

use crate::Error;
use crate::scene::Position;

/// Red, green and blue bytes, by rows from the top.
pub struct Image {
    pub width: i32,
    pub height: i32,
    pub rgb: Vec<u8>,
}

impl Image {
    pub fn white(width: i32, height: i32) -> Self {
        Self { width, height, rgb: vec![u8::MAX; (3 * width * height) as usize] }
    }

    /// Rows of `width` pixels, with `CHANNELS` `values` from 0 to 1 each, resized to fit in the
    /// given room. A new pixel is the mean of the old ones that it covers.
    pub fn fitted<const CHANNELS: usize>(
        width: usize,
        values: &[f64],
        most_width: i32,
        most_height: i32,
    ) -> Result<Self, Error> {
        let line = width.saturating_mul(CHANNELS);
        if values.is_empty() || !values.len().is_multiple_of(line) {
            return Err(Error::RaggedImage { values: values.len(), line });
        }
        let (pixels, height) = (values.as_chunks::<CHANNELS>().0, values.len() / line);
        let zoom =
            f64::min(f64::from(most_width) / width as f64, f64::from(most_height) / height as f64);
        // Where pixels are large enough to see, they should all be of one size.
        let zoom = if zoom < 3.0 { zoom } else { zoom.floor() };
        let [columns, rows] = [width, height].map(|old| {
            let new = ((old as f64 * zoom).round() as usize).max(1);
            let covered = |i: usize| i * old / new..((i + 1) * old / new).max(i * old / new + 1);
            (0..new).map(covered).collect::<Vec<_>>()
        });
        let mut rgb = Vec::new();
        for (rows, columns) in rows.iter().flat_map(|rows| columns.iter().map(move |c| (rows, c))) {
            let covered = rows.clone().flat_map(|y| &pixels[y * width..][columns.clone()]);
            rgb.extend([0, 1, 2].map(|channel| {
                let sum: f64 = covered.clone().map(|p| p[channel % CHANNELS].clamp(0.0, 1.0)).sum();
                (255.0 * sum / (rows.len() * columns.len()) as f64).round() as u8
            }));
        }
        Ok(Self { width: columns.len() as i32, height: rows.len() as i32, rgb })
    }

    /// Lays `colour` over a pixel, if that is in the image.
    pub fn blend(&mut self, (x, y): Position, colour: RGBColor, opacity: f32) {
        if (0..self.width).contains(&x) && (0..self.height).contains(&y) {
            let pixel = &mut self.rgb.as_chunks_mut().0[(y * self.width + x) as usize];
            let RGBColor(r, g, b) = mix(RGBColor(pixel[0], pixel[1], pixel[2]), colour, opacity);
            *pixel = [r, g, b];
        }
    }

    /// The image as a PNG file.
    pub fn to_png(&self) -> Result<Vec<u8>, Error> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.width as u32, self.height as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.set_compression(png::Compression::Balanced);
        // Dots and letters repeat exactly, which a filter would hide from the compressor.
        encoder.set_filter(png::Filter::NoFilter);
        let mut writer = encoder.write_header().map_err(Error::backend)?;
        writer.write_image_data(&self.rgb).map_err(Error::backend)?;
        writer.finish().map_err(Error::backend)?;
        Ok(file)
    }
}

/// The colour that lies `share` of the way from one to the other.
pub fn mix(from: RGBColor, to: RGBColor, share: f32) -> RGBColor {
    let channel = |a: u8, b: u8| (f32::from(a) + share * (f32::from(b) - f32::from(a)) + 0.5) as u8;
    RGBColor(channel(from.0, to.0), channel(from.1, to.1), channel(from.2, to.2))
}
