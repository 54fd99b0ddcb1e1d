//! [`Lines`]: curves and dots over linear or logarithmic axes.

use crate::axes::Panel;
use crate::colour::category;
use crate::key::{Key, draw_keys};
use crate::scale::{Axis, Decades, Extent, MARGIN, Scale};
use crate::scene::{Align, Curve, Dot, Line, ORANGE, Scene, Text};

/// A curve of more points than this gets no dots.
const MOST_DOTTED: usize = 64;

/// A line plot, for up to some thousands of points: each is kept in an SVG file.
pub struct Lines {
    names: [String; 2],
    logarithmic: [bool; 2],
    series: Vec<Series>,
    marks: Vec<(String, f64)>,
}

struct Series {
    name: String,
    points: Vec<[f64; 2]>,
    joined: bool,
}

impl Lines {
    /// An empty plot, with the names of its axes.
    pub fn new(x: &str, y: &str) -> Self {
        let names = [x, y].map(str::to_owned);
        Self { names, logarithmic: [false; 2], series: Vec::new(), marks: Vec::new() }
    }

    /// Makes the horizontal axis logarithmic.
    pub fn log_x(self) -> Self {
        Self { logarithmic: [true, self.logarithmic[1]], ..self }
    }

    /// Makes the vertical axis logarithmic.
    pub fn log_y(self) -> Self {
        Self { logarithmic: [self.logarithmic[0], true], ..self }
    }

    /// Adds a curve in the next colour, with its `name` in the legend unless that is empty. It is
    /// broken at a point that the axes cannot show.
    pub fn line(self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.add(name, points, true)
    }

    /// As [`Self::line`], but the points are not joined.
    pub fn dots(self, name: &str, points: impl IntoIterator<Item = (f64, f64)>) -> Self {
        self.add(name, points, false)
    }

    /// Marks `x` with an upright line, and writes `label` above the panel's right end.
    pub fn mark(mut self, label: &str, x: f64) -> Self {
        self.marks.push((label.to_owned(), x));
        self
    }

    fn add(
        mut self,
        name: &str,
        points: impl IntoIterator<Item = (f64, f64)>,
        joined: bool,
    ) -> Self {
        let points = points.into_iter().map(Into::into).collect();
        self.series.push(Series { name: name.to_owned(), points, joined });
        self
    }

    pub(crate) fn draw(&self, panel: Panel) -> Scene {
        let mut scene = Scene::default();
        let [(x_axis, x_place), (y_axis, y_place)] = [0, 1].map(|axis| self.ruler(axis, panel));
        panel.grid(&mut scene, &y_axis);

        let mut legend = Vec::new();
        for (index, Series { name, points, joined }) in self.series.iter().enumerate() {
            let colour = category(index);
            let places: Vec<_> = points.iter().map(|&[x, y]| (x_place(x), y_place(y))).collect();
            for run in places.split(|(x, y)| !(x + y).is_finite()) {
                if !joined || points.len() <= MOST_DOTTED || run.len() == 1 {
                    let radius = if *joined { 3 } else { 4 };
                    let dot = |&(x, y)| Dot { centre: panel.pixel(x, y), radius, colour };
                    scene.dots.extend(run.iter().map(dot));
                }
                if *joined && run.len() > 1 {
                    let points = run.iter().map(|&(x, y)| panel.point(x, y)).collect();
                    scene.curves.push(Curve { points, colour });
                }
            }
            legend.extend((!name.is_empty()).then(|| (name.clone(), colour)));
        }

        let mut labels = Vec::new();
        for (label, x) in self.marks.iter().filter(|mark| x_place(mark.1).is_finite()) {
            let [from, to] = [0.0, 1.0].map(|y| panel.pixel(x_place(*x), y));
            scene.lines.push(Line { from, to, colour: ORANGE });
            labels.push(label.as_str());
        }
        let text = Text::new(labels.join(", "), panel.note(), Align::End);
        scene.texts.push(Text { colour: ORANGE, ..text });

        panel.frame(&mut scene);
        panel.bottom_axis(&mut scene, x_axis);
        panel.left_axis(&mut scene, y_axis);
        draw_keys(&mut scene, panel, vec![Key::Legend(String::new(), legend)]);
        scene
    }

    /// An axis, and the place on it of a value; that is not finite if the axis cannot show it.
    fn ruler(&self, axis: usize, panel: Panel) -> (Axis, Box<dyn Fn(f64) -> f64>) {
        let marks = self.marks.iter().filter(|_| axis == 0).map(|mark| mark.1);
        let values = self.series.iter().flat_map(|s| &s.points).map(|p| p[axis]).chain(marks);
        let (name, most) = (&self.names[axis], panel.ticks()[axis]);
        if self.logarithmic[axis] {
            let scale = Decades::around(Extent::of(values.filter(|&x| x > 0.0)), MARGIN);
            (scale.axis(name, most + 2), Box::new(move |value| scale.place(value)))
        } else {
            let whole = values.clone().all(|x| x.fract() == 0.0);
            let scale = Scale::new(Extent::of(values), MARGIN);
            let scale = if whole { scale.whole() } else { scale };
            (scale.axis(name, most), Box::new(move |value| scale.place(value)))
        }
    }
}
