//! [`Recipe`]: what is to be done to the rows before the search, and its check.

use serde::{Deserialize, Serialize};

use crate::Error;
use crate::choices::invalid;

/// How far apart two rows are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Metric {
    /// The length of their difference.
    #[default]
    Euclidean,
    /// The chord between their directions: `r² = 2(1 − cos θ)`.
    Cosine,
    /// The same once each row has lost its own mean: `r² = 2(1 − ρ)`, with Pearson's `ρ`.
    Correlation,
}

impl Metric {
    /// Every metric.
    pub const ALL: [Self; 3] = [Self::Euclidean, Self::Cosine, Self::Correlation];

    /// The name used on the command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Euclidean => "euclidean",
            Self::Cosine => "cosine",
            Self::Correlation => "correlation",
        }
    }
}

/// The steps, which are taken in the order periodic, standardize, pca, metric.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Recipe {
    /// How rows are compared.
    pub metric: Metric,
    /// Whether columns are brought to mean 0 and variance 1.
    pub standardize: bool,
    /// The principal components that are kept.
    pub pca: Option<usize>,
    /// Columns, each with its period.
    pub periodic: Vec<(usize, f64)>,
}

impl Recipe {
    /// Whether the points are the rows themselves.
    pub(crate) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// The dimension of the points.
    pub(crate) fn dim(&self, n_columns: usize) -> usize {
        self.pca.unwrap_or(n_columns.saturating_add(self.periodic.len()))
    }

    /// Finds the faults that need no data to see.
    pub(crate) fn check_alone(&self) -> Result<(), Error> {
        if self.pca == Some(0) {
            return Err(invalid("pca", "0", "at least 1"));
        }
        if let Some((_, period)) = self.periodic.iter().find(|p| !(p.1 > 0.0 && p.1.is_normal())) {
            return Err(invalid("a period", &period.to_string(), "a positive number"));
        }
        let mut columns: Vec<usize> = self.periodic.iter().map(|p| p.0).collect();
        columns.sort_unstable();
        if let Some(pair) = columns.windows(2).find(|pair| pair[0] == pair[1]) {
            return Err(Error::PeriodicTwice { column: pair[0] });
        }
        match self.metric {
            Metric::Euclidean => Ok(()),
            metric if !columns.is_empty() => Err(Error::PeriodicMetric { metric: metric.name() }),
            Metric::Correlation if self.pca.is_some() => Err(Error::CorrelationAfterPca),
            _ => Ok(()),
        }
    }

    /// Finds the faults that the table's shape shows, and those of [`Self::check_alone`].
    pub(crate) fn check(&self, n_rows: usize, n_columns: usize) -> Result<(), Error> {
        self.check_alone()?;
        if let Some(&(column, _)) = self.periodic.iter().find(|p| p.0 >= n_columns) {
            return Err(Error::NoPeriodicColumn { column, columns: n_columns });
        }
        let most = n_rows.saturating_sub(1).min(n_columns.saturating_add(self.periodic.len()));
        if let Some(wanted) = self.pca.filter(|&wanted| wanted > most) {
            return Err(Error::TooManyAxes { wanted, rows: n_rows, columns: n_columns, most });
        }
        // With any fewer, all rows fall on two points.
        let least = match self.metric {
            Metric::Euclidean => 0,
            Metric::Cosine => 2,
            Metric::Correlation => 3,
        };
        match self.dim(n_columns) {
            dim if dim < least => {
                Err(Error::TooFewColumns { metric: self.metric.name(), dim, least })
            }
            _ => Ok(()),
        }
    }
}
