//! [`Colour`]: from a number or a label for each row to the colours of points, and their key.
//!
//! One or two passes over the rows' values, in bounded memory.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::rc::Rc;

use plotters::style::RGBColor;
use plotters::style::colors::colormaps::ViridisRGB;

use crate::key::Key;
use crate::scene::{BLUE, GREY, ORANGE};
use crate::survey::Survey;

/// The most distinct come first.
#[rustfmt::skip]
const CATEGORIES: [RGBColor; 20] = [
    BLUE, ORANGE, RGBColor(0, 158, 115), RGBColor(232, 176, 0), RGBColor(204, 121, 167),
    RGBColor(86, 180, 233), RGBColor(40, 40, 40), RGBColor(120, 60, 190), RGBColor(150, 200, 50),
    RGBColor(125, 80, 45), RGBColor(230, 30, 90), RGBColor(20, 30, 130), RGBColor(255, 160, 120),
    RGBColor(20, 95, 40), RGBColor(60, 225, 205), RGBColor(130, 10, 50), RGBColor(180, 160, 250),
    RGBColor(135, 130, 20), RGBColor(240, 50, 230), RGBColor(70, 100, 255),
];

/// Distinct labels that are counted. Any that come later are among the others.
const MOST_LABELS: usize = 1 << 12;

/// How points are coloured. A name heads the key, and functions take the number of a row.
#[derive(Clone)]
pub struct Colour<'a> {
    name: String,
    source: Source<'a>,
}

#[derive(Clone)]
enum Source<'a> {
    Plain,
    Third,
    Numbers(Rc<dyn Fn(usize) -> f64 + 'a>),
    Labels(Rc<dyn Fn(usize) -> &'a str + 'a>),
}

/// A [`Colour`] that has seen its values.
pub struct Shading<'a> {
    /// The place in the palette of a row, given its third coordinate too. None is grey.
    pub level: Box<dyn Fn(usize, f64) -> Option<f32> + 'a>,
    pub palette: Vec<RGBColor>,
    pub key: Key,
}

impl<'a> Colour<'a> {
    /// One colour, different for each layer. A `name` that is not empty goes in the legend.
    pub fn plain(name: &str) -> Self {
        Self { name: name.to_owned(), source: Source::Plain }
    }

    /// A continuous map with a colour bar. Up to 20 whole numbers, of which some repeat, are
    /// categories instead. Values that are not finite are grey.
    pub fn numbers(name: &str, value: impl Fn(usize) -> f64 + 'a) -> Self {
        Self { name: name.to_owned(), source: Source::Numbers(Rc::new(value)) }
    }

    /// Categories with a legend: the 20 most frequent have colours, and the others are grey. If
    /// every label is a number, blank or `NA`, they are treated as [`Self::numbers`].
    pub fn labels(name: &str, label: impl Fn(usize) -> &'a str + 'a) -> Self {
        Self { name: name.to_owned(), source: Source::Labels(Rc::new(label)) }
    }

    /// The continuous map of the third coordinate.
    pub(crate) fn third(name: &str) -> Self {
        Self { name: name.to_owned(), source: Source::Third }
    }

    /// For the `layer`-th layer, which has so many `rows` and this `third` coordinate.
    pub(crate) fn shading(&self, layer: usize, rows: usize, third: &Survey) -> Shading<'_> {
        match &self.source {
            Source::Plain => {
                let entry = (!self.name.is_empty()).then(|| (self.name.clone(), category(layer)));
                let key = Key::Legend(String::new(), entry.into_iter().collect());
                Shading { level: Box::new(|_, _| Some(0.0)), palette: vec![category(layer)], key }
            }
            Source::Third => self.continuous(third, |_, third| third),
            Source::Numbers(value) => self.of_numbers(rows, |row| value(row)),
            Source::Labels(label) => {
                let number = |row| match label(row).trim() {
                    "" | "NA" => Some(f64::NAN),
                    text => text.parse().ok(),
                };
                let finite = |any, row| number(row).map(|x: f64| any || x.is_finite());
                if (0..rows).try_fold(false, finite) == Some(true) {
                    self.of_numbers(rows, move |row| number(row).unwrap_or(f64::NAN))
                } else {
                    self.of_labels(rows, |row| label(row))
                }
            }
        }
    }

    fn of_numbers<'b>(&self, rows: usize, value: impl Fn(usize) -> f64 + 'b) -> Shading<'b> {
        let (mut survey, mut few) = (Survey::new(rows), Some(Vec::new()));
        for x in (0..rows).map(&value).filter(|x| x.is_finite()) {
            survey.add(x);
            if let Some(seen) = few.as_mut().filter(|seen| !seen.contains(&x)) {
                seen.push(x + 0.0);
                few.take_if(|seen| {
                    seen.len() > CATEGORIES.len() || x.fract() != 0.0 || x.abs() > 1e15
                });
            }
        }
        let Some(mut few) = few.filter(|few| few.len() < survey.count.max(1)) else {
            return self.continuous(&survey, move |row, _| value(row));
        };
        few.sort_by(f64::total_cmp);
        let names = few.iter().map(|x| x.to_string().replace('-', "−")).collect();
        let rest = (survey.count < rows).then(|| "no value".to_owned());
        self.categories(names, rest, move |row| {
            let value = value(row);
            few.iter().position(|&x| x == value)
        })
    }

    fn of_labels<'b, 'c: 'b>(
        &self,
        rows: usize,
        label: impl Fn(usize) -> &'c str + 'b,
    ) -> Shading<'b> {
        let mut counts: HashMap<&str, usize> = HashMap::new();
        for label in (0..rows).map(&label) {
            if counts.len() < MOST_LABELS || counts.contains_key(label) {
                *counts.entry(label).or_default() += 1;
            }
        }
        let rest = match counts.len() {
            MOST_LABELS => Some("all others".to_owned()),
            n if n == CATEGORIES.len() + 1 => Some("1 other".to_owned()),
            n => (n > CATEGORIES.len()).then(|| format!("{} others", n - CATEGORIES.len())),
        };
        let mut chosen: Vec<&str> = counts.keys().copied().collect();
        chosen.sort_by_key(|label| (Reverse(counts[label]), natural(label)));
        chosen.truncate(CATEGORIES.len());
        chosen.sort_by_key(|label| natural(label));
        let shown =
            |label: &&str| if label.trim().is_empty() { "(blank)" } else { label }.to_owned();
        self.categories(chosen.iter().map(shown).collect(), rest, move |row| {
            let label = label(row);
            chosen.iter().position(|&x| x == label)
        })
    }

    /// With `rest` as the name of the grey points, if there are any.
    fn categories<'b>(
        &self,
        names: Vec<String>,
        rest: Option<String>,
        index: impl Fn(usize) -> Option<usize> + 'b,
    ) -> Shading<'b> {
        let entries = names.into_iter().zip(CATEGORIES).chain(rest.map(|rest| (rest, GREY)));
        Shading {
            level: Box::new(move |row, _| index(row).map(|index| index as f32)),
            palette: CATEGORIES.to_vec(),
            key: Key::Legend(self.name.clone(), entries.collect()),
        }
    }

    fn continuous<'b>(
        &self,
        survey: &Survey,
        value: impl Fn(usize, f64) -> f64 + 'b,
    ) -> Shading<'b> {
        let scale = survey.colour_scale();
        let level = move |row, third| {
            let value = Some(value(row, third)).filter(|x| x.is_finite());
            value.map(|x| 255.0 * scale.place(x).clamp(0.0, 1.0) as f32)
        };
        let palette = (0..=255u8).map(|level| ramp(f32::from(level) / 255.0)).collect();
        Shading { level: Box::new(level), palette, key: Key::Bar(self.name.clone(), scale) }
    }
}

/// The colour of the `index`-th of several things.
pub fn category(index: usize) -> RGBColor {
    CATEGORIES[index % CATEGORIES.len()]
}

/// Viridis without its palest yellow, which fades into the page.
pub fn ramp(shade: f32) -> RGBColor {
    ViridisRGB::get_color(0.95 * shade)
}

/// A key that sorts "day 2" before "day 10".
fn natural(label: &str) -> (&str, usize, &str) {
    (label.trim_end_matches(|c: char| c.is_ascii_digit()), label.len(), label)
}
