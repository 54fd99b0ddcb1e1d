//! Every search against brute force, on seeded clouds that are full of ties and outliers.

use std::collections::BTreeMap;

use fastrand::Rng;
use heatwalk_store::{Demand, Packed, Store};

use crate::cells::{Cells, distance};
use crate::index::Kind;
use crate::tree::Tree;
use crate::{FixedKernel, Index, Kernel, LocalKernel, Row};

fn cloud(rng: &mut Rng, kind: u64, n: usize, dim: usize) -> Vec<Vec<f64>> {
    let mut rows: Vec<Vec<f64>> = (0..n)
        .map(|_| {
            let cluster = f64::from(rng.u8(..5)) * 50.0;
            let coordinate = |axis| match kind % 5 {
                0 => rng.f64(),
                1 => f64::from(rng.u8(..if dim < 3 { 60 } else { 4 })),
                2 => (rng.f64() * 3.1).tan().powi(3),
                3 => 1e6 + cluster + rng.f64(),
                _ => {
                    if axis % 2 == 0 {
                        rng.f64()
                    } else {
                        7.0
                    }
                }
            };
            (0..dim).map(coordinate).collect()
        })
        .collect();
    rows.sort_by(|a, b| a.partial_cmp(b).unwrap());
    rows.dedup();
    rng.shuffle(&mut rows);
    rows
}

fn point(index: &Index, i: usize) -> Vec<f64> {
    let mut point = vec![0.0; index.dim()];
    index.read(i, &mut point);
    point
}

/// A tree if there are no `cells`, and otherwise that many, around the first rows.
fn index_of(store: &Store, rows: &[Vec<f64>], cells: usize) -> Index {
    let mut ids: Vec<_> = (0..rows.len() as u32).collect();
    let first = |count: usize| store.collect(rows[..count.min(rows.len())].concat()).unwrap();
    let index = Index(match cells {
        0 => Kind::Tree(Tree::new(store, first(rows.len()), &mut ids).unwrap()),
        _ => Kind::Cells(Cells::around(store, first(cells), first(rows.len()), &mut ids).unwrap()),
    });
    assert!(ids.iter().enumerate().all(|(i, &id)| point(&index, i) == rows[id as usize]));
    index
}

fn queries_of(store: &Store, index: &Index, rows: &[Vec<f64>]) -> Index {
    index.arrange(store, store.collect(rows.concat()).unwrap(), &mut vec![0; rows.len()]).unwrap()
}

/// Runs `check(store, index, other points of its kind, m)` on 60 clouds: in a tree and in cells,
/// in memory and on disk.
fn for_clouds(check: impl Fn(&Store, &mut Index, &Index, usize)) {
    let smallest = Store::with_budget(Store::new().place(Demand::default()).smallest_budget);
    let stores = [Store::new(), smallest];
    for (seed, in_cells) in (0..60).flat_map(|seed| [(seed, false), (seed, true)]) {
        let (mut rng, store) = (Rng::with_seed(seed), &stores[usize::from(seed % 7 < 3)]);
        let dim = [1, 2, 3, 4, 7, 30][seed as usize % 6];
        let n = rng.usize(20..if seed % 4 == 0 { 70 } else { 500 });
        let rows = cloud(&mut rng, seed, n, dim);
        let mut index = index_of(store, &rows, if in_cells { rng.usize(1..40) } else { 0 });
        let m = rng.usize(1..index.n_points().min(45));
        let mut others = cloud(&mut rng, seed, 40, dim);
        // So far out that `f32` cannot hold its square.
        others.push(vec![1e25; dim]);
        let queries = queries_of(store, &index, &others);
        check(store, &mut index, &queries, m);
    }
}

/// From point `i` of `from` to every point of `to`, nearest first.
fn by_distance(from: &Index, i: usize, to: &Index) -> Vec<(f64, usize)> {
    let (query, mut other) = (point(from, i), vec![0.0; to.dim()]);
    // The terms are added in the index's own order, so that distances can be compared for equality.
    let mut distance = |j| {
        to.read(j, &mut other);
        match to.0 {
            Kind::Tree(_) => {
                query.iter().zip(&other).fold(0.0, |s, (a, b)| (a - b).mul_add(a - b, s))
            }
            Kind::Cells(_) => distance(&query, &other),
        }
    };
    let others = (0..to.n_points()).filter(|&j| !(std::ptr::eq(from, to) && j == i));
    let mut all: Vec<_> = others.map(|j| (distance(j), j)).filter(|p| !p.0.is_nan()).collect();
    all.sort_by(|a, b| a.partial_cmp(b).unwrap());
    all
}

/// The kernel's row for each of `queries`, which must be the same from a search as from distances.
fn extend(
    store: &Store,
    kernel: &Kernel,
    index: &Index,
    queries: &Index,
) -> Vec<Vec<(usize, f32)>> {
    let entries = |row: &Row| {
        let mut entries: Vec<_> =
            row.points.iter().map(|&j| j as usize).zip(row.weights.clone()).collect();
        entries.sort_by_key(|entry| entry.0);
        entries
    };
    let (mut rows, mut given) = (Vec::new(), Row::default());
    kernel.extension(store, index, queries).unwrap().0().rows(0..queries.n_points(), |row| {
        let all = by_distance(queries, rows.len(), index);
        assert!(kernel.extend_from(all.iter().map(|&(r, j)| (j as u32, r)), &mut given));
        assert_eq!((row.distance, row.nearest), all[0]);
        assert_eq!(entries(row), entries(&given));
        rows.push(entries(row));
    });
    rows
}

fn with_ties(mut sorted: Vec<(f64, usize)>, m: usize) -> Vec<(f64, usize)> {
    let last = sorted[m.min(sorted.len()) - 1].0.sqrt() * (1.0 + 1e-9);
    sorted.retain(|p| p.0.sqrt() <= last);
    sorted.truncate(4 * m);
    sorted
}

fn row_of(matrix: &Packed, i: usize) -> impl Iterator<Item = (usize, f32)> {
    matrix.view().lane(i).filter(|entry| entry.1 != 0.0)
}

fn assert_row(
    row: impl Iterator<Item = (usize, f32)>,
    expected: impl IntoIterator<Item = (usize, f64)>,
) {
    let expected: BTreeMap<_, _> = expected.into_iter().collect();
    let mut row: Vec<_> = row.collect();
    row.sort_by_key(|entry| entry.0);
    assert!(row.iter().map(|entry| &entry.0).eq(expected.keys()), "{row:?} {expected:?}");
    for (j, weight) in row {
        assert!((f64::from(weight) - expected[&j]).abs() <= 1e-7 * expected[&j] + 1e-37);
    }
}

#[test]
fn nearest_neighbours_and_their_ties_equal_brute_force() {
    for_clouds(|store, index, _, m| {
        let lists = index.nearest(store, index, m).unwrap();
        for i in 0..index.n_points() {
            let mut found: Vec<_> = lists.view().entries(i).map(|(j, r)| (r, j)).collect();
            found.sort_by(|a, b| a.partial_cmp(b).unwrap());
            assert_eq!(found, with_ties(by_distance(index, i, index), m));
        }
    });
}

#[test]
fn ties_stop_at_four_times_m() {
    let corners: Vec<Vec<f64>> =
        (0..90).map(|i| (0..90).map(|j| f64::from(i == j)).collect()).collect();
    for cells in [0, 3] {
        let index = index_of(&Store::new(), &corners, cells);
        assert_eq!(index.nearest(&Store::new(), &index, 5).unwrap().n_entries(), 90 * 20);
        // The first 20 corners are linked to all, and the last only to those.
        let matrix = LocalKernel::new(&Store::new(), &index, 5).unwrap().1;
        assert_eq!([0, 89].map(|i| row_of(&matrix, i).count()), [89, 20]);
    }
}

#[test]
fn the_fixed_kernel_equals_brute_force() {
    for_clouds(|store, index, queries, m| {
        // With a cutoff of 1/e the radius is a distance that occurs, so the boundary is tested.
        let epsilon = by_distance(index, 0, index)[m - 1].0;
        let kernel = FixedKernel::new(epsilon, (-1.0f64).exp());
        let row = |all: Vec<(f64, usize)>, least: f64| {
            let near = all
                .into_iter()
                .filter(move |p| p.0 <= epsilon + if least > epsilon { least } else { 0.0 });
            near.map(move |(r, j)| (j, ((least - r) / epsilon).exp()))
        };
        let matrix = kernel.matrix(store, index, 0).unwrap();
        (0..index.n_points())
            .for_each(|i| assert_row(row_of(&matrix, i), row(by_distance(index, i, index), 0.0)));
        let n = index.n_points();
        let entries = (0..n).map(|i| row_of(&matrix, i).count() as u32 + 1).sum::<u32>();
        let counted =
            kernel.row_lengths(store, index, &index.sample(store, 1000).unwrap()).unwrap();
        // Cells count what passes their filter, which errs upwards by a part of the cloud's size.
        let all: Vec<_> = (0..n).flat_map(|i| by_distance(index, i, index)).collect();
        let widest = all.iter().map(|pair| pair.0).fold(0.0, f64::max);
        let slack = if index.is_high_dimensional() { 1e-3 * widest } else { 0.0 };
        let most = n + all.iter().filter(|pair| pair.0 <= epsilon + slack).count();
        assert!((entries..=most as u32).contains(&counted.iter().sum()));

        (0..index.n_points()).step_by(3).for_each(|i| index.hide(i));
        let matrix = extend(store, &Kernel::Fixed(kernel), index, queries);
        for (i, found) in matrix.into_iter().enumerate() {
            let all = by_distance(queries, i, index);
            let least = all[0].0;
            assert_row(found.into_iter(), row(all, least));
        }
    });
}

#[test]
fn the_local_kernel_equals_brute_force() {
    for_clouds(|store, index, queries, m| {
        let n = index.n_points();
        let lists: Vec<_> = (0..n).map(|i| with_ties(by_distance(index, i, index), m)).collect();
        let scale = |j: usize| lists[j][m.div_ceil(2) - 1].0;
        let lists_it = |i: usize, j| lists[i].iter().any(|p| p.1 == j);
        let (kernel, matrix) = LocalKernel::new(store, index, m).unwrap();
        for i in 0..n {
            let linked = by_distance(index, i, index)
                .into_iter()
                .filter(|p| lists_it(i, p.1) || lists_it(p.1, i));
            let weights = linked.map(|(r, j)| (j, (-2.0 * r / (scale(i) + scale(j))).exp()));
            assert_row(row_of(&matrix, i), weights.filter(|entry| entry.1 >= 1e-20));
        }

        let matrix = extend(store, &Kernel::Local(kernel), index, queries);
        for (i, found) in matrix.into_iter().enumerate() {
            let all = by_distance(queries, i, index);
            let (own, near) = (all[m.div_ceil(2)].0, with_ties(all.clone(), m + 1));
            let linked = all
                .iter()
                .filter(|p| near.contains(p) || p.0 <= lists[p.1].last().unwrap().0 * (1.0 + 2e-9));
            let exponents: Vec<_> = linked.map(|&(r, j)| (j, 2.0 * r / (own + scale(j)))).collect();
            let least = exponents.iter().map(|e| e.1).fold(f64::MAX, f64::min);
            assert_row(found.into_iter(), exponents.iter().map(|&(j, x)| (j, (least - x).exp())));
        }
    });
}

#[test]
fn links_out_of_groups_are_the_shortest() {
    for_clouds(|store, index, _, m| {
        let n = index.n_points();
        let groups: Vec<_> = (0..n).map(|i| (i / (3 * m) % 4) as u32).collect();
        index.hide(n / 2);
        let links = index.links_out(store, &groups, |group| group != 1).unwrap();
        let shortest = |group: u32| {
            let from = (0..n).filter(|&i| groups[i] == group);
            let pairs = from.filter_map(|i| {
                by_distance(index, i, index).into_iter().find(|p| groups[p.1] != group)
            });
            pairs.map(|p| p.0).reduce(f64::min)
        };
        let expected: Vec<_> = [0, 2, 3].into_iter().filter_map(shortest).collect();
        assert_eq!(links.iter().map(|link| link.distance).collect::<Vec<_>>(), expected);
        for link in &*links {
            assert!(
                by_distance(index, link.from as usize, index)
                    .contains(&(link.distance, link.to as usize))
            );
            assert_ne!(groups[link.from as usize], groups[link.to as usize]);
        }
    });
}

#[test]
fn an_approximate_search_has_the_recall_that_it_reports() {
    let (store, mut rng, n, m) = (Store::new(), Rng::with_seed(1), 40_000, 10);
    let noise = |at: usize| (rng.f64() - rng.f64()) / (1 + at % 48) as f64;
    let points = store.collect((0..n * 48).map(noise)).unwrap();
    let mut index = Index::new(&store, points, &mut vec![0; n], 0).unwrap();
    let exact = index.nearest(&store, &index, m).unwrap();
    let reported = index.relax(&store, m, 0).unwrap().unwrap();
    let found = index.nearest(&store, &index, m).unwrap();
    let shared = |i: usize| {
        found.view().entries(i).filter(|e| exact.view().entries(i).any(|x| x == *e)).count()
    };
    let recall = (0..n).map(shared).sum::<usize>() as f64 / (n * m) as f64;
    assert!(
        (0.97..1.0).contains(&recall) && (recall - reported).abs() < 0.01,
        "{recall} {reported}"
    );

    // The kernel is symmetric, although the lists are not complete.
    let matrix = LocalKernel::new(&store, &index, m).unwrap().1;
    assert!(
        (0..n).all(|i| row_of(&matrix, i).all(|(j, w)| row_of(&matrix, j).any(|e| e == (i, w))))
    );

    // A query finds the same alone as among others.
    let rows: Vec<_> = (0..600).map(|i| point(&index, i)).collect();
    let mut ids: Vec<_> = (0..600).collect();
    let together = index.arrange(&store, store.collect(rows.concat()).unwrap(), &mut ids).unwrap();
    let together = index.nearest(&store, &together, m).unwrap();
    for (at, &id) in ids.iter().enumerate().step_by(7) {
        let alone = index
            .nearest(&store, &queries_of(&store, &index, &rows[id as usize..][..1]), m)
            .unwrap();
        assert_eq!(alone.view().row(0), together.view().row(at));
    }
}

#[test]
fn a_tree_serves_thin_data_and_cells_the_rest() {
    let (store, mut rng) = (Store::new(), Rng::with_seed(2));
    for (free, in_cells) in [(2, false), (20, true)] {
        let row = |_| {
            let x: Vec<_> = (0..free).map(|_| rng.f64()).collect();
            (0..20).map(move |axis| x[axis % free])
        };
        let points = store.collect((0..3000).flat_map(row)).unwrap();
        assert_eq!(
            Index::new(&store, points, &mut [0; 3000], 0).unwrap().is_high_dimensional(),
            in_cells
        );
    }
}
