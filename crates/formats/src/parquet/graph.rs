//! A Parquet table as an edge list.

use super::cursor::Cursor;
use super::schema::{Column, Role};
use super::{Fault, Source};
use crate::choice::Names;
use crate::edges::{self, Edges};
use crate::error::Cause;
use crate::reading::{ReadOptions, Request};
use crate::{Labels, Table};

/// The edges in one step.
const BATCH: usize = 1 << 13;

/// The source, target and perhaps weight; none if the table is to be read as a matrix.
pub(super) fn edge_columns<'a>(
    source: &Source,
    columns: &'a [Column],
    names: &[String],
    options: &ReadOptions,
) -> Result<Option<Vec<&'a Column>>, Cause> {
    let mut list = match &options.columns {
        Some(wanted) => Names::new(names, names.len()).all(wanted)?,
        None => (0..columns.len()).filter(|&j| columns[j].role != Role::Index).collect(),
    };
    let is_settled = options.columns.is_some() || edges::arrange(&mut list, names);
    let has_list = list.iter().any(|&j| columns[j].is_list());
    if has_list || !(2..=3).contains(&list.len()) {
        let is_long = !has_list && list.len() > 3 && source.n_rows() > list.len();
        return if is_long { Err(edges::Fault::Wide(list.len()).into()) } else { Ok(None) };
    }
    if !is_settled {
        let numeric = list.iter().filter(|&&j| columns[j].role == Role::Feature).count();
        let real = list[..2].iter().find(|&&j| columns[j].is_real());
        match (numeric > 1 && numeric == source.n_rows(), real) {
            (true, None) if list.len() == columns.len() => {
                return Err(edges::Fault::MatrixOrList(list.len()).into());
            }
            (true, _) => return Ok(None),
            (false, Some(&j)) => return Err(edges::Fault::RealNodes(j).into()),
            (false, None) => {}
        }
    }
    Ok(Some(list.into_iter().map(|j| &columns[j]).collect()))
}

pub(super) fn read(source: &Source, list: &[&Column], request: Request) -> Result<Table, Cause> {
    let weight = list.get(2).map(|column| source.feature(column)).transpose()?;
    let mut edges = Edges::new(request)?;
    for (first, group) in source.groups() {
        let mut cursors = list
            .iter()
            .map(|column| Cursor::new(source, (first, group), column))
            .collect::<Result<Vec<_>, _>>()?;
        let end = first + group.num_rows() as usize;
        for top in (first..end).step_by(BATCH) {
            let rows = BATCH.min(end - top);
            let mut sides = Vec::new();
            for cursor in &mut cursors[..2] {
                let mut names = Labels::new(String::new(), source.store)?;
                cursor.labels(rows, &mut names)?;
                sides.push(names);
            }
            let ends: Vec<_> = (0..2 * rows).map(|k| sides[k % 2].bytes(k / 2)).collect();
            if let Some(k) = ends.iter().position(|name| name.is_empty()) {
                return Err(Fault::Null(top + k / 2, list[k % 2].name.clone()).into());
            }
            let weights = cursors.get_mut(2).map(|cursor| cursor.numbers(rows, None));
            edges.extend(&ends, &weights.unwrap_or_else(|| Ok(vec![1.0; rows]))?)?;
        }
    }
    edges.finish(weight.map(|(column, _)| column.name.as_str()), request)
}
