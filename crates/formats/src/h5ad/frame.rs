//! The data frames `obs` and `var`, a column at a time, as labels.

use rust_hdf5::H5Group;

use super::dataset::Source;
use super::has;
use crate::Labels;
use crate::error::Cause;
use crate::sparse::{is_index, item};

pub(super) struct Frame<'a> {
    source: &'a Source<'a>,
    path: &'a str,
    group: H5Group,
}

impl<'a> Frame<'a> {
    pub fn open(source: &'a Source, path: &'a str) -> Result<Self, Cause> {
        Ok(Self { source, path, group: source.file.root_group().group(path)? })
    }

    pub fn column_names(&self) -> Vec<String> {
        // With no columns, anndata writes an empty array of floats here.
        self.group.attr("column-order").and_then(|order| order.read_strings()).unwrap_or_default()
    }

    pub fn n_rows(&self) -> Result<usize, Cause> {
        let index = format!("{}/{}", self.path, self.group.attr_string("_index")?);
        let part = |name| self.source.file.dataset(&format!("{index}{name}"));
        let values = part("").or_else(|_| part("/values")).or_else(|_| part("/codes"))?;
        Ok(values.total_elements()? as usize)
    }

    /// The index, unnamed as pandas writes it.
    pub fn index(&self) -> Result<Labels, Cause> {
        self.read(&self.group.attr_string("_index")?, "")
    }

    pub fn column(&self, name: &str) -> Result<Labels, Cause> {
        self.read(name, name)
    }

    /// Missing values become empty labels.
    fn read(&self, key: &str, name: &str) -> Result<Labels, Cause> {
        let Self { source, group, .. } = self;
        let plain = |path: &str| {
            let mut labels = Labels::new(name.into(), source.store)?;
            source.labels(path, &mut labels).map(|()| labels)
        };
        let path = format!("{}/{key}", self.path);
        let (values, picks, is_mask) = match group.group(key) {
            Ok(column) if has(&column, "codes")? => {
                let categories = format!("{path}/categories");
                let nested = column.group("categories").is_ok();
                (categories + if nested { "/values" } else { "" }, path + "/codes", false)
            }
            Ok(_) => (format!("{path}/values"), path + "/mask", true),
            // anndata 0.7 keeps the categories apart.
            Err(_) => match group.group("__categories") {
                Ok(all) if has(&all, key)? => {
                    (format!("{}/__categories/{key}", self.path), path, false)
                }
                _ => return plain(&path),
            },
        };
        let (values, picks) = (plain(&values)?, source.numbers(&picks, 1)?);
        let mut labels = Labels::new(name.into(), source.store)?;
        for row in 0..picks.shape().0 {
            let pick = item(&*picks, row);
            labels.push(match is_mask {
                true if pick == 0.0 => values.get(row),
                false if is_index(pick, values.n_rows()) => values.get(pick as usize),
                _ => "",
            })?;
        }
        Ok(labels)
    }
}
