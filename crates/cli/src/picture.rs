//! A picture's file, and the picture that `plot` and `embed --plot` draw.

use std::path::Path;

use clap::Args;
use heatwalk::{Labels, Model, Rows};
use heatwalk_formats::{Destination, ReadOptions, Staged};
use heatwalk_plot::{Colour, Figure, ImageFormat};

use crate::aligned::Aligned;
use crate::{Context, Usage};

#[derive(Args)]
pub struct Look {
    /// The coordinates to draw, counted from 1: one, two or three of them [default: 1,2]
    #[arg(long, value_name = "I,J", value_delimiter = ',', help_heading = "Picture")]
    pub axes: Vec<usize>,

    /// Colour by a column of the input, which is then a label and not a feature, or by the last
    /// numeric column of a file [default: the third coordinate]
    #[arg(long, value_name = "COLUMN|FILE", help_heading = "Picture")]
    color: Option<String>,
}

/// A picture's file, checked before the work.
pub struct Picture {
    pub file: Destination,
    pub format: ImageFormat,
}

impl Picture {
    pub fn create(path: &Path, inputs: &[&Path]) -> anyhow::Result<Self> {
        let format = ImageFormat::of(path).map_err(Usage::new)?;
        Ok(Self { file: Destination::create(path, inputs)?, format })
    }

    pub fn write(&self, image: &[u8]) -> anyhow::Result<Staged> {
        Ok(self.file.write(|out| out.write_all(image))?)
    }
}

impl Look {
    /// The file that holds the colours, if they are not a column of the input.
    pub fn file(&self) -> Option<&Path> {
        let path = self.color.as_deref().map(Path::new);
        path.filter(|path| path.extension().is_some() && path.is_file())
    }

    /// The column of the input that holds the colours.
    pub fn column(&self) -> Option<&String> {
        self.color.as_ref().filter(|_| self.file().is_none())
    }

    /// The file of colours, which must have this many `rows`.
    pub fn read(
        &self,
        context: &Context,
        rows: usize,
        labels: &[Labels],
    ) -> anyhow::Result<Option<Aligned>> {
        let Some(path) = self.file() else { return Ok(None) };
        let table = Aligned::read(path, ReadOptions::default(), labels, &context.store)?;
        let given = table.shape().0;
        anyhow::ensure!(
            given == rows,
            "{}: there are {given} colours for {rows} rows; give one a row",
            path.display()
        );
        Ok(Some(table))
    }

    /// Draws the `coordinates` of `model`, coloured by the `file` or else by a `column`.
    pub fn draw(
        &self,
        (model, coordinates): (&Model, &dyn Rows),
        (column, file): (Option<&Labels>, Option<&Aligned>),
        about: &Path,
        picture: &Picture,
    ) -> anyhow::Result<Staged> {
        let title = title(about);
        let of_file = file.map(|table| {
            let name = table.column_names().and_then(<[_]>::last).map_or("", String::as_str);
            Colour::numbers(name, |row| {
                let mut values = vec![0.0; table.shape().1];
                table.read(row, &mut values);
                values.pop().unwrap_or(f64::NAN)
            })
        });
        let figure = Figure {
            title: &title,
            coordinates,
            axes: &self.axes,
            colour: of_file
                .or(column.map(|labels| Colour::labels(labels.name(), |row| labels.get(row)))),
            eigenvalues: &model.report().eigenvalues,
            gaps: &model.report().gaps,
        };
        picture.write(&figure.render(picture.format)?)
    }
}

/// The title of a picture of this file.
pub fn title(about: &Path) -> String {
    about.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
