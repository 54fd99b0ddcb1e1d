//! [`Matched`]: a table's columns, picked by name as its rows are read.

use std::collections::HashMap;

use heatwalk_store::{Rows, SparseView};

use crate::Error;

/// Some columns of a table, in another order.
pub(crate) struct Matched<'a> {
    rows: &'a dyn Rows,
    order: Option<Vec<usize>>,
}

impl<'a> Matched<'a> {
    /// The `wanted` columns of `rows`, or all of them unless both have names.
    pub fn new(rows: &'a dyn Rows, wanted: Option<&[String]>) -> Result<Self, Error> {
        let Some((wanted, names)) = wanted.zip(rows.column_names()).filter(|both| both.0 != both.1)
        else {
            return Ok(Self { rows, order: None });
        };
        let mut places = HashMap::new();
        for (column, name) in names.iter().enumerate() {
            places.entry(name).and_modify(|place| *place = None).or_insert(Some(column));
        }
        let find = |name: &String| match places.get(name) {
            Some(&Some(column)) => Ok(column),
            found => {
                let fault = if found.is_some() { "several columns" } else { "no numeric column" };
                Err(Error::UnmatchedColumn { name: name.clone(), fault })
            }
        };
        Ok(Self { rows, order: Some(wanted.iter().map(find).collect::<Result<_, _>>()?) })
    }
}

impl Rows for Matched<'_> {
    fn shape(&self) -> (usize, usize) {
        (self.rows.shape().0, self.order.as_ref().map_or(self.rows.shape().1, Vec::len))
    }

    fn read(&self, first: usize, out: &mut [f64]) {
        let Some(order) = &self.order else { return self.rows.read(first, out) };
        let mut all = vec![0.0; self.rows.shape().1];
        for (row, out) in (first..).zip(out.chunks_exact_mut(order.len())) {
            self.rows.read(row, &mut all);
            out.iter_mut().zip(order).for_each(|(out, &column)| *out = all[column]);
        }
    }

    fn sparse(&self) -> Option<SparseView<'_, f64>> {
        self.rows.sparse().filter(|_| self.order.is_none())
    }
}
