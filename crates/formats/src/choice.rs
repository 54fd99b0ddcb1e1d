//! From the columns that a user names to their places in a file.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use crate::ReadOptions;
use crate::error::listing;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error("there is no column {wanted:?}; choose from {names}the numbers 0 to {last}")]
    Unknown { wanted: String, names: String, last: usize },
    #[error("several columns are named {0:?}; choose one by its number, counted from 0")]
    SameName(String),
    #[error("column {0} is chosen twice; name each column once")]
    Twice(usize),
    #[error("no column of numbers is left as a feature; choose some with --columns")]
    NoFeatures,
}

/// The columns of a file, by name and by number.
pub(crate) struct Names<'a> {
    /// Empty if the columns have only numbers.
    names: &'a [String],
    /// More names to offer in a message.
    others: &'a [String],
    /// None for a name that several columns share.
    places: HashMap<&'a str, Option<usize>>,
    width: usize,
}

/// What becomes of a file's columns.
pub(crate) struct Choice {
    pub features: Vec<usize>,
    pub kept: Vec<usize>,
}

impl<'a> Names<'a> {
    pub fn new(names: &'a [String], width: usize) -> Self {
        let mut places = HashMap::new();
        for (column, name) in names.iter().enumerate() {
            places.entry(name.as_str()).and_modify(|place| *place = None).or_insert(Some(column));
        }
        Self { names, others: &[], places, width }
    }

    pub fn offering(self, others: &'a [String]) -> Self {
        Self { others, ..self }
    }

    /// The columns that `wanted` names, in its order.
    pub fn all(&self, wanted: &[String]) -> Result<Vec<usize>, Fault> {
        let (mut columns, mut seen) = (Vec::new(), HashSet::new());
        for wanted in wanted {
            for column in self.find(wanted)? {
                if !seen.insert(column) {
                    return Err(Fault::Twice(column));
                }
                columns.push(column);
            }
        }
        Ok(columns)
    }

    /// Applies `options`. Unless they say otherwise, the `numeric` columns are the features.
    pub fn choose(
        &self,
        options: &ReadOptions,
        numeric: impl Fn(usize) -> bool,
    ) -> Result<Choice, Fault> {
        let one = |wanted: &String| match self.find(wanted)?.into_inner() {
            (first, last) if first == last => Ok(first),
            _ => Err(self.unknown(wanted)),
        };
        let kept: Vec<_> = options.keep.iter().map(one).collect::<Result<_, _>>()?;
        let features = match &options.columns {
            Some(wanted) => self.all(wanted)?,
            None => (0..self.width).filter(|j| numeric(*j) && !kept.contains(j)).collect(),
        };
        if features.is_empty() { Err(Fault::NoFeatures) } else { Ok(Choice { features, kept }) }
    }

    fn find(&self, wanted: &str) -> Result<RangeInclusive<usize>, Fault> {
        if let Some(place) = self.places.get(wanted) {
            return place.map(|j| j..=j).ok_or_else(|| Fault::SameName(wanted.into()));
        }
        range(wanted).filter(|range| *range.end() < self.width).ok_or_else(|| self.unknown(wanted))
    }

    fn unknown(&self, wanted: &str) -> Fault {
        let named = self.others.iter().chain(self.names).filter(|name| !name.is_empty());
        let names = Some(listing(named)).filter(|names| !names.is_empty());
        let names = names.map_or(String::new(), |names| names + ", or ");
        Fault::Unknown { wanted: wanted.into(), names, last: self.width.saturating_sub(1) }
    }
}

/// The numbers that `3` or `2-5` stands for.
pub(crate) fn range(text: &str) -> Option<RangeInclusive<usize>> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    Some(first.trim().parse().ok()?..=last.trim().parse().ok()?).filter(|range| !range.is_empty())
}

impl Choice {
    /// The columns that become labels, in the file's order: the kept ones, and those that are
    /// `text` and not features.
    pub fn labels(&self, width: usize, text: impl Fn(usize) -> bool) -> Vec<usize> {
        let features: HashSet<_> = self.features.iter().collect();
        (0..width)
            .filter(|j| self.kept.contains(j) || (text(*j) && !features.contains(j)))
            .collect()
    }

    /// The place of each kept column among `labels`, which are in the file's order.
    pub fn kept_among(&self, labels: &[usize]) -> Vec<usize> {
        self.kept.iter().map(|kept| labels.partition_point(|label| label < kept)).collect()
    }
}
