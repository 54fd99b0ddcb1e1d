//! [`Edges`]: an edge list to a square sparse matrix, at 16 bytes an edge and one sort.

use std::collections::HashSet;

use heatwalk_store::{Array, Entry, SparseRows, Store};
use rayon::prelude::*;

use crate::error::Cause;
use crate::nodes::Nodes;
use crate::reading::{ReadOptions, Request};
use crate::{Labels, Table, select};

const SOURCES: [&str; 4] = ["source", "src", "from", "node1"];
const TARGETS: [&str; 6] = ["target", "dst", "dest", "destination", "to", "node2"];

#[derive(Debug, thiserror::Error)]
pub(crate) enum Fault {
    #[error(
        "the table is {0} × {1}, but a graph is a square matrix, or in text and Parquet an edge \
         list, whose source, target and weight --columns can choose"
    )]
    NotSquare(usize, usize),
    #[error(
        "the table has {0} columns, but is not a square matrix; if it is an edge list, choose its \
         source, target and weight with --columns"
    )]
    Wide(usize),
    #[error(
        "this {0} × {0} table may be a matrix or an edge list; for an edge list, name the first \
         columns source and target or give --columns 0-{last}; for a matrix, name the nodes in a \
         header and a first column, or save it as .npy",
        last = .0 - 1
    )]
    MatrixOrList(usize),
    #[error(
        "the table is not square, and column {0} (from 0) holds real numbers where an edge list \
         has nodes; if they are nodes, choose the source, target and weight with --columns"
    )]
    RealNodes(usize),
    #[error(
        "line {0} may be a header, or an edge between two nodes that appear nowhere else; if it \
         is an edge, put the names source and target above it, and otherwise rename or remove it"
    )]
    HeaderOrEdge(u64),
    #[error(
        "the edge from {:?} to {:?} is listed with the weights {} and {}; combine them into one \
         line", .0[0], .0[1], .1[0], .1[1]
    )]
    Conflict([String; 2], [f64; 2]),
    #[error(
        "row {0} is node {1:?}, but column {0} is node {2:?}; put the rows and the columns in the \
         same order"
    )]
    Order(usize, String, String),
    #[error("the node name {0:?} is not valid UTF-8; save the file as UTF-8")]
    Encoding(String),
    #[error("there are more than {} nodes; split the graph", u32::MAX - 1)]
    ManyNodes,
    #[error("an edge list has no column {0:?} to keep, only \"node\"; leave it out")]
    Keep(String),
    #[error("found no edges; expected a source, a target and perhaps a weight in each row")]
    NoEdges,
    #[error("there are nodes {0:?} and {1:?}, which may be one; write all of them the same way")]
    Spelling(String, String),
}

pub(crate) struct Edges {
    nodes: Nodes,
    entries: Array<Entry>,
}

impl Edges {
    pub fn new(request: Request) -> Result<Self, Cause> {
        if let Some(name) = request.options.keep.iter().find(|name| *name != "node") {
            return Err(Fault::Keep(name.clone()).into());
        }
        Ok(Self { nodes: Nodes::new(request.store)?, entries: request.store.with_capacity(0)? })
    }

    /// Adds a few thousand edges. `ends` has the source and the target of each in turn.
    pub fn extend(&mut self, ends: &[&[u8]], weights: &[f64]) -> Result<(), Cause> {
        let ends = self.nodes.number(ends)?;
        let edges = ends.chunks_exact(2).zip(weights);
        for (entry, (ends, &value)) in self.entries.grow(weights.len())?.iter_mut().zip(edges) {
            *entry = Entry { row: ends[0], column: ends[1], value };
        }
        Ok(())
    }

    /// Whether the first edge is the only one that touches its nodes, as a header would be.
    pub fn first_is_alone(&self) -> bool {
        self.entries.split_first().is_some_and(|(first, rest)| {
            first.column == 1 && rest.iter().all(|edge| edge.row.min(edge.column) > 1)
        })
    }

    /// The matrix. `weight` is the name of the column that the weights came from.
    pub fn finish(self, weight: Option<&str>, request: Request) -> Result<Table, Cause> {
        if self.entries.is_empty() {
            return Err(Fault::NoEdges.into());
        }
        check_spelling(&self.nodes)?;
        let (mut entries, names) = (self.entries, self.nodes.names);
        let listed = entries.len();
        let distinct = drop_repeats(&mut entries, &names)?;
        entries.truncate(distinct);
        let mut note = format!("an edge list of {distinct} edges");
        note.extend(weight.map(|name| format!(", weighted by {name}")));
        note.extend(
            (distinct < listed).then(|| format!("; {} repeats left out", listed - distinct)),
        );
        let shape = (names.n_rows(), names.n_rows());
        let matrix = SparseRows::from_entries(request.store, shape, entries)?;
        let table = Table { labels: vec![names], note: Some(note), ..Table::of(Box::new(matrix)) };
        let options = &ReadOptions { columns: None, ..request.options.clone() };
        select::apply(table, Request { options, ..request }, &[])
    }
}

/// Refuses `7.0` beside `7`, which comes of one column being saved as floats.
fn check_spelling(nodes: &Nodes) -> Result<(), Fault> {
    let names = (0..nodes.names.n_rows()).map(|node| nodes.names.get(node));
    for name in names.filter(|name| name.contains(['.', 'e', 'E'])) {
        let whole = name.parse::<f64>().ok().filter(|value| value.fract() == 0.0);
        if let Some(plain) = whole.map(|value| value.to_string()).filter(|p| nodes.contains(p)) {
            return Err(Fault::Spelling(name.into(), plain));
        }
    }
    Ok(())
}

/// Moves the distinct edges to the front, and counts them. Adding up repeats would be wrong for
/// distances, and for a list that was only written twice.
fn drop_repeats(entries: &mut [Entry], names: &Labels) -> Result<usize, Fault> {
    let ends = |edge: &Entry| u64::from(edge.row) << 32 | u64::from(edge.column);
    entries.par_sort_unstable_by_key(ends);
    let mut kept = entries.len().min(1);
    for at in 1..entries.len() {
        let (last, edge) = (entries[kept - 1], entries[at]);
        if ends(&last) != ends(&edge) {
            entries[kept] = edge;
            kept += 1;
        } else if last.value != edge.value {
            let nodes = [edge.row, edge.column].map(|node| names.get(node as usize).into());
            return Err(Fault::Conflict(nodes, [last.value, edge.value]));
        }
    }
    Ok(kept)
}

/// The places of the source and the target among `names`, if they go by their usual names.
pub(crate) fn named_ends<'a>(names: impl Iterator<Item = &'a [u8]>) -> Option<[usize; 2]> {
    let names: Vec<_> = names.map(|name| name.strip_prefix(b"#").unwrap_or(name)).collect();
    let find = |known: &[&str]| {
        names.iter().position(|name| known.iter().any(|k| k.as_bytes().eq_ignore_ascii_case(name)))
    };
    Some([find(&SOURCES)?, find(&TARGETS)?])
}

/// Puts `columns` in the order source, target, weight, and drops any beyond one named "weight".
/// False if the `names` do not say which are the ends.
pub(crate) fn arrange(columns: &mut Vec<usize>, names: &[String]) -> bool {
    let name = |&j: &usize| names.get(j).map_or(&[][..], String::as_bytes);
    let Some(ends) = named_ends(columns.iter().map(name)) else { return false };
    let ends = ends.map(|at| columns[at]);
    columns.retain(|j| !ends.contains(j));
    if let Some(&weight) = columns.iter().find(|j| name(j).eq_ignore_ascii_case(b"weight")) {
        *columns = vec![weight];
    }
    columns.splice(..0, ends);
    true
}

/// Checks a square table's row names against its column names, or else takes them from those.
pub(crate) fn name_nodes(mut table: Table, store: &Store) -> Result<Table, Cause> {
    let Some(names) = &table.names else { return Ok(table) };
    if let Some(rows) = table.labels.first() {
        // Other names over the columns, such as V1 and V2, say nothing about their order.
        let columns: HashSet<_> = names.iter().map(String::as_str).collect();
        if (0..names.len()).all(|i| columns.contains(rows.get(i)))
            && let Some(i) = (0..names.len()).find(|&i| rows.get(i) != names[i])
        {
            return Err(Fault::Order(i, rows.get(i).into(), names[i].clone()).into());
        }
    } else {
        let mut nodes = Labels::new("node".into(), store)?;
        names.iter().try_for_each(|name| nodes.push(name))?;
        table.labels.push(nodes);
    }
    Ok(table)
}
