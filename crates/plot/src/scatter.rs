//! [`Scatter`]: layers of points in the plane or in space, from two passes over their rows.

use heatwalk_store::Rows;
use rayon::prelude::*;

use crate::axes::Panel;
use crate::density::Density;
use crate::image::Image;
use crate::key::{Key, draw_keys};
use crate::scale::Extent;
use crate::scene::Scene;
use crate::survey::Survey;
use crate::view::View;
use crate::{Colour, Error};

/// Numbers read at a time; they fit in a core's cache.
const CHUNK: usize = 1 << 15;

/// Points that are read in parallel before they are visited.
const BATCH: usize = 1 << 17;

/// A scatter plot of any number of points. Each layer covers the earlier ones, and its dots are
/// the larger the fewer they are.
pub struct Scatter<'a> {
    names: Vec<String>,
    equal_aspect: bool,
    layers: Vec<Layer<'a>>,
}

struct Layer<'a> {
    rows: &'a dyn Rows,
    columns: Vec<usize>,
    colour: Colour<'a>,
}

impl<'a> Scatter<'a> {
    /// An empty plot in the plane, with the names of its axes.
    pub fn plane(x: &str, y: &str) -> Self {
        Self::of(&[x, y].map(str::to_owned))
    }

    /// An empty plot in space, seen from a fixed point above and to the side, with `z` upright.
    pub fn space(x: &str, y: &str, z: &str) -> Self {
        Self::of(&[x, y, z].map(str::to_owned))
    }

    /// Gives a unit the same length on every axis, so that a circle is round.
    pub fn equal_aspect(self) -> Self {
        Self { equal_aspect: true, ..self }
    }

    /// Adds a layer: the first columns of each row, if they are finite.
    pub fn points(self, rows: &'a dyn Rows, colour: Colour<'a>) -> Self {
        let columns = (0..self.names.len()).collect();
        self.columns(rows, columns, colour)
    }

    /// With one name, the values are drawn against their rank.
    pub(crate) fn of(names: &[String]) -> Self {
        Self { names: names.to_vec(), equal_aspect: false, layers: Vec::new() }
    }

    /// Adds a layer of up to three `columns`.
    pub(crate) fn columns(
        mut self,
        rows: &'a dyn Rows,
        columns: Vec<usize>,
        colour: Colour<'a>,
    ) -> Self {
        self.layers.push(Layer { rows, columns, colour });
        self
    }

    /// The panel, and the number of points in it.
    pub(crate) fn draw(&self, panel: Panel) -> Result<(Scene, usize), Error> {
        let surveys = self.layers.iter().map(Layer::survey).collect::<Result<Vec<_>, _>>()?;
        let count = surveys.iter().map(|[first, ..]| first.count).sum();
        let extents = std::array::from_fn(|axis| {
            let each = surveys.iter().map(|survey| survey[axis].extent);
            Extent::of(each.flat_map(|extent| [extent.low, extent.high]))
        });
        let mut view = match self.names.len() {
            1 => View::ranks(panel, extents[0], count, |visit| {
                self.layers.iter().for_each(|layer| layer.for_each(|_, [value, ..]| visit(value)));
            }),
            2 => View::plane(panel, extents, self.equal_aspect),
            _ => View::space(panel, extents, self.equal_aspect),
        };

        let (mut scene, mut keys) = (Scene::default(), Vec::new());
        let mut image = Image::white(panel.width, panel.height);
        view.draw_axes(&mut scene, &mut image, panel, &self.names);
        for (index, (layer, [.., third])) in self.layers.iter().zip(&surveys).enumerate() {
            let shading = layer.colour.shading(index, layer.rows.shape().0, third);
            let (continuous, in_space) =
                (matches!(shading.key, Key::Bar(..)), self.names.len() == 3);
            let mut density = Density::new(panel, continuous && !in_space);
            layer.for_each(|row, point| {
                density.add(view.place(row, point), (shading.level)(row, point[2]));
            });
            // Categories are told apart by hue, which a faint dot has too little of.
            let categories = matches!(&shading.key, Key::Legend(_, entries) if !entries.is_empty());
            density.paint(&mut image, &shading.palette, categories || in_space, in_space);
            keys.push(shading.key);
        }
        // Steps of 5 cannot be seen among dots, and make the file much smaller.
        image.rgb.iter_mut().for_each(|value| *value = value.saturating_add(2) / 5 * 5);
        scene.images.push(((panel.left, panel.top), image));
        draw_keys(&mut scene, panel, keys);
        Ok((scene, count))
    }
}

impl Layer<'_> {
    fn survey(&self) -> Result<[Survey; 3], Error> {
        let (rows, coordinates) = self.rows.shape();
        if let Some(column) = self.columns.iter().find(|&&column| column >= coordinates) {
            return Err(Error::NoSuchAxis { axis: column + 1, coordinates });
        }
        let mut surveys = [(); 3].map(|()| Survey::new(rows));
        self.for_each(|_, point| {
            surveys.iter_mut().zip(point).for_each(|(survey, x)| survey.add(x))
        });
        Ok(surveys)
    }

    /// Visits, in order, each row whose columns are finite; a missing column is 0.
    fn for_each(&self, mut visit: impl FnMut(usize, [f64; 3])) {
        let (rows, shown, (count, columns)) = (self.rows, &self.columns, self.rows.shape());
        let step = CHUNK.div_ceil(columns);
        let mut points = vec![[0.0; 3]; BATCH.min(count)];
        for first in (0..count).step_by(BATCH) {
            let points = &mut points[..BATCH.min(count - first)];
            points.par_chunks_mut(step).enumerate().for_each_init(
                Vec::new,
                |chunk, (i, points)| {
                    chunk.resize(points.len() * columns, 0.0);
                    rows.read(first + i * step, chunk);
                    for (point, values) in points.iter_mut().zip(chunk.chunks_exact(columns)) {
                        point.iter_mut().zip(shown).for_each(|(x, &j)| *x = values[j]);
                    }
                },
            );
            for (row, &mut point) in (first..).zip(points) {
                if point.iter().all(|value| value.is_finite()) {
                    visit(row, point);
                }
            }
        }
    }
}
