//! What to take from a file of rows, and how its rows are compared.

use std::path::Path;

use clap::Args;
use heatwalk::{DiffusionMap, Metric, Rows, Store};
use heatwalk_formats::{ReadOptions, Table};

use crate::Usage;
use crate::arguments::one_of;

#[derive(Args)]
pub struct Selection {
    /// The columns to use: names, or numbers and ranges from 0, as in x,y,4-9 [default: all that
    /// hold numbers]
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = "Input")]
    columns: Option<Vec<String>>,

    /// The array of an .npz file, or the matrix of an .h5ad file, such as obsm/X_pca or
    /// obsp/connectivities [default: the only array, or X]
    #[arg(long, value_name = "NAME", help_heading = "Input")]
    entry: Option<String>,
}

impl Selection {
    pub fn options(&self) -> ReadOptions {
        ReadOptions {
            columns: self.columns.clone(),
            entry: self.entry.clone(),
            ..Default::default()
        }
    }

    pub fn read(&self, path: &Path, store: &Store) -> anyhow::Result<Table> {
        Ok(self.options().read(path, store)?)
    }
}

#[derive(Args)]
pub struct Comparison {
    /// How rows are compared [default: euclidean]
    #[arg(long, value_parser = one_of(&Metric::ALL, Metric::name), help_heading = "Input")]
    metric: Option<Metric>,

    /// Bring each column to mean 0 and variance 1
    #[arg(long, help_heading = "Input")]
    standardize: bool,

    /// Project on this many principal axes first; sparse input stays sparse for it
    #[arg(long, value_name = "N", help_heading = "Input")]
    pca: Option<usize>,

    /// Columns that are angles, each with its period, as in phi=360,psi=360 or 0=2pi
    #[arg(long, value_name = "COLUMN=PERIOD", value_delimiter = ',', value_parser = periodic, help_heading = "Input")]
    periodic: Vec<(String, f64)>,

    /// Find every neighbour even where that is slow [default: in many dimensions, 97% or more]
    #[arg(long, help_heading = "Input")]
    exact_neighbors: bool,
}

fn periodic(text: &str) -> Result<(String, f64), &'static str> {
    let expected = "give a column and its period, as in phi=360 or 0=2pi";
    let (column, period) = text.rsplit_once('=').ok_or(expected)?;
    let (number, unit) = match period.strip_suffix("pi") {
        Some("") => ("1", std::f64::consts::PI),
        Some(number) => (number, std::f64::consts::PI),
        None => (period, 1.0),
    };
    Ok((column.to_owned(), unit * number.parse::<f64>().map_err(|_| expected)?))
}

impl Comparison {
    /// `options` with all of this that needs no table to understand.
    pub fn apply(&self, options: DiffusionMap) -> DiffusionMap {
        let options = options.metric(self.metric.unwrap_or_default()).standardize(self.standardize);
        self.pca.into_iter().fold(options.exact_neighbors(self.exact_neighbors), DiffusionMap::pca)
    }

    /// `options` with the periodic columns of `table`, given by name or by place among its features.
    pub fn apply_periodic(
        &self,
        options: DiffusionMap,
        table: &Table,
    ) -> Result<DiffusionMap, Usage> {
        let options = self.periodic.iter().try_fold(options, |options, (column, period)| {
            let named =
                table.column_names().and_then(|names| names.iter().position(|name| name == column));
            let unknown = || {
                Usage(format!(
                    "--periodic names {column:?}, which is none of the columns that are used"
                ))
            };
            Ok::<_, Usage>(
                options.periodic(named.or(column.parse().ok()).ok_or_else(unknown)?, *period),
            )
        })?;
        options.check().map_err(Usage::new)?;
        Ok(options)
    }
}
