//! Every search against brute force, on seeded clouds that are full of ties and outliers.

use std::collections::BTreeMap;

use fastrand::Rng;
use heatwalk_store::{Demand, Packed, Store};

use crate::local::neighbour_lists;
use crate::{FixedKernel, LocalKernel, Tree};

fn cloud(store: &Store, rng: &mut Rng, kind: u64, n: usize, dim: usize) -> Tree {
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
    tree_of(store, &rows)
}

fn tree_of(store: &Store, rows: &[Vec<f64>]) -> Tree {
    let mut ids: Vec<_> = (0..rows.len() as u32).collect();
    let tree = Tree::new(store, store.collect(rows.concat()).unwrap(), &mut ids).unwrap();
    assert!(ids.iter().enumerate().all(|(i, &id)| tree.point(i).eq(rows[id as usize].clone())));
    tree
}

/// Runs `check(store, tree, other points of its kind, m)` on 60 clouds, in memory and on disk.
fn for_clouds(check: impl Fn(&Store, &mut Tree, &Tree, usize)) {
    let smallest = Store::with_budget(Store::new().place(Demand::default()).smallest_budget);
    let stores = [Store::new(), smallest];
    for (seed, store) in (0..60).flat_map(|seed| stores.iter().map(move |store| (seed, store))) {
        let mut rng = Rng::with_seed(seed);
        let dim = [1, 2, 3, 4, 7, 30][seed as usize % 6];
        let n = rng.usize(20..if seed % 4 == 0 { 70 } else { 600 });
        let mut tree = cloud(store, &mut rng, seed, n, dim);
        let m = rng.usize(1..tree.n_points().min(45));
        check(store, &mut tree, &cloud(store, &mut rng, seed, 40, dim), m);
    }
}

/// From point `i` of `from` to every point of `to`, nearest first.
fn by_distance(from: &Tree, i: usize, to: &Tree) -> Vec<(f64, usize)> {
    let distance =
        |j| from.point(i).zip(to.point(j)).fold(0.0, |s, (a, b)| (a - b).mul_add(a - b, s));
    let others = (0..to.n_points()).filter(|&j| !(std::ptr::eq(from, to) && j == i));
    let mut all: Vec<_> = others.map(|j| (distance(j), j)).filter(|p| !p.0.is_nan()).collect();
    all.sort_by(|a, b| a.partial_cmp(b).unwrap());
    all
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
    for_clouds(|store, tree, _, m| {
        let lists = neighbour_lists(store, tree, m).unwrap();
        for i in 0..tree.n_points() {
            let mut found: Vec<_> = lists.view().entries(i).map(|(j, r)| (r, j)).collect();
            found.sort_by(|a, b| a.partial_cmp(b).unwrap());
            assert_eq!(found, with_ties(by_distance(tree, i, tree), m));
        }
    });
}

#[test]
fn ties_stop_at_four_times_m() {
    let corners: Vec<Vec<f64>> =
        (0..90).map(|i| (0..90).map(|j| f64::from(i == j)).collect()).collect();
    let lists = neighbour_lists(&Store::new(), &tree_of(&Store::new(), &corners), 5).unwrap();
    assert_eq!(lists.n_entries(), 90 * 20);
}

#[test]
fn the_fixed_kernel_equals_brute_force() {
    for_clouds(|store, tree, queries, m| {
        // With a cutoff of 1/e the radius is a distance that occurs, so the boundary is tested.
        let epsilon = by_distance(tree, 0, tree)[m - 1].0;
        let kernel = FixedKernel::new(epsilon, (-1.0f64).exp());
        let row = |all: Vec<(f64, usize)>, least: f64| {
            let near = all
                .into_iter()
                .filter(move |p| p.0 <= epsilon + if least > epsilon { least } else { 0.0 });
            near.map(move |(r, j)| (j, ((least - r) / epsilon).exp()))
        };
        let matrix = kernel.matrix(store, tree, 0).unwrap();
        (0..tree.n_points())
            .for_each(|i| assert_row(row_of(&matrix, i), row(by_distance(tree, i, tree), 0.0)));
        let n = tree.n_points();
        let entries = (0..n).map(|i| row_of(&matrix, i).count() as u32 + 1).sum::<u32>();
        assert_eq!(
            kernel.row_lengths(tree, &tree.sample(store, 1000).unwrap()).iter().sum::<u32>(),
            entries
        );

        (0..tree.n_points()).step_by(3).for_each(|i| tree.hide(i));
        let matrix = kernel.extend(store, tree, queries).unwrap();
        for i in 0..queries.n_points() {
            let all = by_distance(queries, i, tree);
            let least = all[0].0;
            assert_row(matrix.view().entries(i), row(all, least));
        }
    });
}

#[test]
fn the_local_kernel_equals_brute_force() {
    for_clouds(|store, tree, queries, m| {
        let n = tree.n_points();
        let lists: Vec<_> = (0..n).map(|i| with_ties(by_distance(tree, i, tree), m)).collect();
        let scale = |j: usize| lists[j][m.div_ceil(2) - 1].0;
        let lists_it = |i: usize, j| lists[i].iter().any(|p| p.1 == j);
        let (kernel, matrix) = LocalKernel::new(store, tree, m).unwrap();
        for i in 0..n {
            let linked = by_distance(tree, i, tree)
                .into_iter()
                .filter(|p| lists_it(i, p.1) || lists_it(p.1, i));
            let weights = linked.map(|(r, j)| (j, (-2.0 * r / (scale(i) + scale(j))).exp()));
            assert_row(row_of(&matrix, i), weights.filter(|entry| entry.1 >= 1e-20));
        }

        let matrix = kernel.extend(store, tree, queries).unwrap();
        for i in 0..queries.n_points() {
            let all = by_distance(queries, i, tree);
            let (own, near) = (all[m.div_ceil(2)].0, with_ties(all.clone(), m + 1));
            let linked = all
                .iter()
                .filter(|p| near.contains(p) || p.0 <= lists[p.1].last().unwrap().0 * (1.0 + 2e-9));
            let exponents: Vec<_> = linked.map(|&(r, j)| (j, 2.0 * r / (own + scale(j)))).collect();
            let least = exponents.iter().map(|e| e.1).fold(f64::MAX, f64::min);
            assert_row(
                matrix.view().entries(i),
                exponents.iter().map(|&(j, x)| (j, (least - x).exp())),
            );
        }
    });
}

#[test]
fn links_out_of_groups_are_the_shortest() {
    for_clouds(|store, tree, _, m| {
        let n = tree.n_points();
        let groups: Vec<_> = (0..n).map(|i| (i / (3 * m) % 4) as u32).collect();
        tree.hide(n / 2);
        let links = tree.links_out(store, &groups, |group| group != 1).unwrap();
        let shortest = |group: u32| {
            let from = (0..n).filter(|&i| groups[i] == group);
            let pairs = from.filter_map(|i| {
                by_distance(tree, i, tree).into_iter().find(|p| groups[p.1] != group)
            });
            pairs.map(|p| p.0).reduce(f64::min)
        };
        let expected: Vec<_> = [0, 2, 3].into_iter().filter_map(shortest).collect();
        assert_eq!(links.iter().map(|link| link.distance).collect::<Vec<_>>(), expected);
        for link in &*links {
            assert!(
                by_distance(tree, link.from as usize, tree)
                    .contains(&(link.distance, link.to as usize))
            );
            assert_ne!(groups[link.from as usize], groups[link.to as usize]);
        }
    });
}
