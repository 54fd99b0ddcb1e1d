//! [`Search`]: the questions that kernels ask, put to either kind of index a run of rows at a time.

use std::ops::Range;

use bytemuck::Pod;
use heatwalk_store::{Array, Error, RowWriter, Sparse, Store};

use crate::cells::{self, Scanner};
use crate::hits::Hits;
use crate::index::{Index, Kind};
use crate::{LEAF, tree};

/// The hits that one run of rows should hold.
const RUN_ENTRIES: usize = 1 << 16;

/// Searches one index for one set of queries. Keeps its buffers between searches.
///
/// Rows start at a multiple of [`LEAF`]. If the queries are the index, no point finds itself.
pub(crate) struct Search<'a> {
    index: &'a Index,
    queries: &'a Index,
    hits: Vec<Hits>,
    nearest: tree::Nearest,
    scanner: Scanner,
}

/// The squared distance within which each point of an index is to be found.
pub(crate) struct Reaches {
    of_point: Array<f64>,
    summary: Summary,
}

enum Summary {
    Tree(Array<f64>),
    Cells(cells::Reaches),
}

impl Reaches {
    pub fn new(store: &Store, index: &Index, of_point: Array<f64>) -> Result<Self, Error> {
        let summary = match &index.0 {
            Kind::Tree(tree) => Summary::Tree(tree.summarise(store, |j| of_point[j], f64::max)?),
            Kind::Cells(cells) => Summary::Cells(cells::Reaches::new(store, cells, &of_point)?),
        };
        Ok(Self { of_point, summary })
    }
}

const MISMATCH: &str = "queries are arranged by the index that they search";

impl<'a> Search<'a> {
    /// Readies `index`, and returns a maker of searches and the rows that one should take at once
    /// if each has about `entries`.
    pub fn plan(
        store: &Store,
        index: &'a Index,
        queries: &'a Index,
        entries: usize,
    ) -> Result<(impl Fn() -> Self + Sync, usize), Error> {
        let mut run = LEAF;
        if let Kind::Cells(cells) = &index.0 {
            cells.prepare(store)?;
            let share = queries.n_points() / (4 * rayon::current_num_threads());
            run = (RUN_ENTRIES / entries.max(1)).min(share).clamp(96, 4096).next_multiple_of(LEAF);
        }
        let (hits, nearest, scanner) = (Vec::new, tree::Nearest::default, Scanner::default);
        Ok((
            move || Self { index, queries, hits: hits(), nearest: nearest(), scanner: scanner() },
            run,
        ))
    }

    /// The matrix that `fill` writes, with a row of about `entries` for each query.
    pub fn rows<T: Pod + Default + Send + Sync>(
        store: &Store,
        index: &'a Index,
        queries: &'a Index,
        entries: usize,
        fill: impl Fn(&mut Self, Range<usize>, &mut RowWriter<T>) + Sync,
    ) -> Result<Sparse<T>, Error> {
        let ((search, run), n) = (Self::plan(store, index, queries, entries)?, queries.n_points());
        Sparse::build_in_runs(store, (n, run), n * entries, search, fill)
    }

    fn clear(&mut self, rows: &Range<usize>) {
        self.hits.resize_with(rows.len().max(self.hits.len()), Hits::default);
        self.hits.iter_mut().for_each(Hits::clear);
    }

    /// Each row's `m` nearest points and their ties.
    pub fn nearest(&mut self, rows: Range<usize>, m: usize) -> &[Hits] {
        self.clear(&rows);
        let (own, hits) = (std::ptr::eq(self.index, self.queries), &mut self.hits[..rows.len()]);
        match (&self.index.0, &self.queries.0) {
            (Kind::Tree(tree), Kind::Tree(queries)) => {
                for (leaf, hits) in (rows.start / LEAF..).zip(hits.chunks_mut(LEAF)) {
                    self.nearest.search(tree, (queries, leaf), m, hits);
                }
            }
            (Kind::Cells(cells), Kind::Cells(queries)) => {
                let others = (|_| true, |row, point| !own | (row != point));
                self.scanner.nearest((cells, cells.caution), (queries, rows), m, others, hits);
            }
            _ => unreachable!("{MISMATCH}"),
        }
        hits
    }

    /// The points within the squared distance `limit(row)` of each row.
    pub fn within(&mut self, rows: Range<usize>, limit: impl Fn(usize) -> f64) -> &[Hits] {
        self.clear(&rows);
        let (own, hits) = (std::ptr::eq(self.index, self.queries), &mut self.hits[..rows.len()]);
        match (&self.index.0, &self.queries.0) {
            (Kind::Tree(tree), Kind::Tree(queries)) => {
                for (leaf, hits) in (rows.start / LEAF..).zip(hits.chunks_mut(LEAF)) {
                    let limits =
                        std::array::from_fn(|q| limit(leaf * LEAF + q.min(hits.len() - 1)));
                    tree::walk(tree, queries, leaf, &mut tree::Within { limits, hits });
                }
            }
            (Kind::Cells(cells), Kind::Cells(queries)) => {
                self.scanner.within(cells, (queries, rows.clone()), (&limit, None), hits);
                for (row, hits) in rows.zip(&mut *hits) {
                    let limit = limit(row);
                    hits.retain(|j, r| r <= limit && !(own && j as usize == row));
                }
            }
            _ => unreachable!("{MISMATCH}"),
        }
        hits
    }

    /// The points within whose own reach each row lies.
    pub fn reaching(&mut self, rows: Range<usize>, reaches: &Reaches) -> &[Hits] {
        self.clear(&rows);
        let (of_point, hits) = (&*reaches.of_point, &mut self.hits[..rows.len()]);
        match (&self.index.0, &self.queries.0, &reaches.summary) {
            (Kind::Tree(tree), Kind::Tree(queries), Summary::Tree(of_node)) => {
                for (leaf, hits) in (rows.start / LEAF..).zip(hits.chunks_mut(LEAF)) {
                    tree::walk(
                        tree,
                        queries,
                        leaf,
                        &mut tree::Reaching { of_point, of_node, hits },
                    );
                }
            }
            (Kind::Cells(cells), Kind::Cells(queries), Summary::Cells(summary)) => {
                self.scanner.within(cells, (queries, rows), (|_| 0.0, Some(summary)), hits);
                hits.iter_mut().for_each(|hits| hits.retain(|j, r| r <= of_point[j as usize]));
            }
            _ => unreachable!("{MISMATCH}"),
        }
        hits
    }

    /// About how many points are within the squared distance `limit` of each row.
    pub fn count(&mut self, rows: Range<usize>, limit: f64) -> Vec<u32> {
        match (&self.index.0, &self.queries.0) {
            (Kind::Tree(tree), Kind::Tree(queries)) => {
                let of_leaf = |first: usize| {
                    let mut count = tree::Count { limit, found: [0; LEAF] };
                    tree::walk(tree, queries, first / LEAF, &mut count);
                    count.found
                };
                rows.clone().step_by(LEAF).flat_map(of_leaf).take(rows.len()).collect()
            }
            (Kind::Cells(cells), Kind::Cells(queries)) => {
                self.scanner.count(cells, (queries, rows), limit)
            }
            _ => unreachable!("{MISMATCH}"),
        }
    }

    /// For each row of the index whose group is `wanted`, a nearest point of another group.
    /// `of_node` is what [`tree::groups_of_nodes`] gives, for a tree.
    pub fn outside(
        &mut self,
        rows: Range<usize>,
        (groups, of_node): (&[u32], &[u32]),
        wanted: impl Fn(usize) -> bool,
    ) -> &[Hits] {
        self.clear(&rows);
        let (wanted, hits) =
            (|row: usize| wanted(groups[row] as usize), &mut self.hits[..rows.len()]);
        match &self.index.0 {
            _ if !rows.clone().any(wanted) => {}
            Kind::Tree(tree) => {
                for (leaf, hits) in (rows.start / LEAF..).zip(hits.chunks_mut(LEAF)) {
                    tree.outside(leaf, (groups, of_node), wanted, hits);
                }
            }
            Kind::Cells(cells) => {
                let others = (wanted, |row: usize, point: usize| groups[row] != groups[point]);
                self.scanner.nearest((cells, cells.caution), (cells, rows), 1, others, hits);
            }
        }
        hits
    }
}
