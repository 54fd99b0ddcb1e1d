//! Every solver on graphs whose spectra are known, and the kernels against plain loops.

use std::f64::consts::TAU;

use fastrand::Rng;
use heatwalk_store::{Checkpoint, Demand, Packed, Store};

use crate::block::Block;
use crate::product::Real;
use crate::{Components, Eigenpairs, Error, Laplacian, Request, Solver, solve};

type Links = Vec<(usize, usize, f32)>;

fn matrix(n: usize, links: &Links) -> Packed {
    let mut rows = vec![std::collections::BTreeMap::new(); n];
    for &(i, j, weight) in links.iter().filter(|link| link.0 != link.1) {
        rows[i].insert(j as u32, weight);
        rows[j].insert(i as u32, weight);
    }
    let fill = |(): &mut (), range, out: &mut heatwalk_store::RowWriter| {
        for row in &rows[range] as &[std::collections::BTreeMap<_, _>] {
            row.iter().for_each(|(&j, &weight)| out.push(j, weight));
            out.end_row();
        }
    };
    Packed::build(&Store::new(), n, 0, || (), fill).unwrap()
}

/// A walk whose diagonal is `stay`.
pub(crate) fn walk(n: usize, links: &Links, stay: f64) -> Laplacian {
    let (store, edges) = (Store::new(), matrix(n, links));
    let degree = |i| stay + edges.view().lane(i).map(|entry| f64::from(entry.1)).sum::<f64>();
    let mass = store.tabulate(n, degree).unwrap();
    let components = Components::of(&store, &edges, f32::MIN_POSITIVE).unwrap();
    Laplacian::new(&store, edges, mass, components).unwrap()
}

fn ring(n: usize) -> Links {
    (0..n).map(|i| (i, (i + 1) % n, 1.0)).collect()
}

pub(crate) fn torus(side: usize) -> Links {
    let at = |x: usize, y: usize| x % side * side + y % side;
    let cells = (0..side * side).map(|i| (i / side, i % side));
    cells
        .flat_map(|(x, y)| [(at(x, y), at(x + 1, y), 1.0), (at(x, y), at(x, y + 1), 1.0)])
        .collect()
}

pub(crate) fn expander(n: usize) -> Links {
    let mut rng = Rng::with_seed(1);
    (0..5 * n).map(|k| (k % n, rng.usize(..n), 0.5 + rng.f32())).chain(ring(n)).collect()
}

fn request(count: usize, solver: Solver) -> Request {
    Request { count, tolerance: 1e-4, solver, max_iterations: 1000, seed: 0, checkpoint: None }
}

/// Solves in memory and under the smallest budget, and checks
/// the residuals, orthonormality and the null space by plain loops.
fn checked(laplacian: &Laplacian, request: &Request) -> Eigenpairs {
    let pairs = solve(&Store::new(), laplacian, request).unwrap();
    if pairs.solver != Solver::Dense {
        let smallest = Store::with_budget(Store::new().place(Demand::default()).smallest_budget);
        let spilled = solve(&smallest, laplacian, request).unwrap();
        assert!(spilled.vectors.is_spilled() && *spilled.vectors == *pairs.vectors);
    }
    assert!([Solver::Auto, pairs.solver].contains(&request.solver));
    let (mass, x) = (laplacian.mass(), |i: usize, j: usize| pairs.vectors[i * pairs.stride + j]);
    let inner =
        |term: &dyn Fn(usize) -> f64| (0..mass.len()).map(|i| mass[i] * term(i)).sum::<f64>();
    for (j, &value) in pairs.values.iter().enumerate() {
        let flow = |i| {
            laplacian.edges().view().lane(i).map(move |(o, w)| f64::from(w) * (x(i, j) - x(o, j)))
        };
        let residual =
            inner(&|i| (flow(i).sum::<f64>() / mass[i] - value * x(i, j)).powi(2)).sqrt();
        assert!(
            residual <= (request.tolerance * value).max(1e-13) + 1e-15,
            "{request:?}: {residual}"
        );
        assert!(
            (residual - pairs.residuals[j]).abs() <= 1e-6 * residual + 1e-14,
            "{request:?}: {residual:e} {pairs:?}"
        );
        assert!(inner(&|i| x(i, j)).abs() < 1e-7 * inner(&|_| 1.0).sqrt());
        for other in 0..=j {
            assert!(
                (inner(&|i| x(i, j) * x(i, other)) - f64::from(j == other)).abs() < 1e-7,
                "{request:?}"
            );
        }
    }
    pairs
}

fn assert_values(pairs: &Eigenpairs, expected: &[f64]) {
    assert_eq!(pairs.values.len(), expected.len());
    for (value, exact) in pairs.values.iter().zip(expected) {
        assert!(
            (value - exact).abs() <= 1e-5 * exact + 1e-13,
            "{}: {:?} {expected:?}",
            pairs.solver,
            pairs.values
        );
    }
}

fn check_every_solver(laplacian: &Laplacian, expected: &[f64]) {
    for solver in Solver::ALL.into_iter().filter(|solver| solver.check().is_ok()) {
        assert_values(&checked(laplacian, &request(expected.len(), solver)), expected);
    }
}

fn dense_values(laplacian: &Laplacian, count: usize) -> Vec<f64> {
    checked(laplacian, &request(count, Solver::Dense)).values
}

/// The gaps of a lazy walk on a ring, `(1 − cos(2πj/n))/2`.
fn ring_gap(n: usize, j: usize) -> f64 {
    (0.5 * TAU * j as f64 / n as f64).sin().powi(2)
}

#[test]
fn ring_eigenvalues_come_in_pairs() {
    check_every_solver(&walk(300, &ring(300), 2.0), &[1, 1, 2, 2, 3].map(|j| ring_gap(300, j)));
}

#[test]
fn torus_eigenvalues_come_in_fours_and_eights() {
    let mut gaps: Vec<_> =
        (1..24 * 24).map(|i| (ring_gap(24, i / 24) + ring_gap(24, i % 24)) / 2.0).collect();
    gaps.sort_by(f64::total_cmp);
    for count in [3, 10, 17, 30] {
        check_every_solver(&walk(24 * 24, &torus(24), 4.0), &gaps[..count]);
    }
}

#[test]
fn a_complete_graph_has_one_eigenvalue() {
    let links = (0..260 * 260).map(|k| (k / 260, k % 260, 1.0)).collect();
    check_every_solver(&walk(260, &links, 1.0), &[1.0; 6]);
}

#[test]
fn a_star_has_one_eigenvalue_many_times() {
    check_every_solver(&walk(400, &(1..400).map(|i| (0, i, 1.0)).collect(), 0.0), &[1.0; 4]);
}

#[test]
fn components_have_their_own_spectra() {
    let copies =
        |copy: usize| ring(120).into_iter().map(move |(i, j, w)| (3 * i + copy, 3 * j + copy, w));
    let expected = [1, 1, 1, 1, 1, 1, 2].map(|j| ring_gap(120, j));
    check_every_solver(&walk(361, &(0..3).flat_map(copies).collect(), 2.0), &expected);
}

#[test]
fn modes_on_weakly_tied_clusters_are_not_missed() {
    for seed in 0..6 {
        let (mut rng, mut links, mut n) = (Rng::with_seed(seed), torus(22), 22 * 22);
        for _ in 0..14 {
            let size = rng.usize(1..9);
            links.extend((0..size * size).map(|k| (n + k / size, n + k % size, 1.0)));
            links.push((
                n,
                rng.usize(..22 * 22),
                10f32.powf(-rng.f32() * if seed < 3 { 2.0 } else { 18.0 }),
            ));
            n += size;
        }
        let laplacian = walk(n, &links, 1.0);
        let expected = dense_values(&laplacian, 12);
        for solver in [Solver::Auto, Solver::Lanczos, Solver::Multilevel] {
            assert_values(&checked(&laplacian, &request(12, solver)), &expected);
        }
    }
}

/// Pairs hang from a torus by ties that set their values: one, 30 just above, and then more.
fn wide_cluster() -> Laplacian {
    let (mut links, mut n) = (torus(20), 400);
    let ties = [1.0].into_iter().chain([1.002; 30]).chain((1..60).map(|i| 1.0 + 0.03 * i as f32));
    for tie in ties {
        links.extend([(n, n + 1, 1.0), (n, 7 * n % 400, 1e-6 * tie)]);
        n += 2;
    }
    walk(n, &links, 1.0)
}

#[test]
fn values_in_a_cluster_wider_than_the_block_are_found() {
    let laplacian = wide_cluster();
    let pairs = solve(&Store::new(), &laplacian, &request(2, Solver::Multilevel)).unwrap();
    assert_values(&pairs, &dense_values(&laplacian, 2));
}

#[test]
fn a_solve_that_struggles_resumes_to_the_same_bits() {
    let (laplacian, whole) = (wide_cluster(), request(2, Solver::Multilevel));
    let expected = solve(&Store::new(), &laplacian, &whole).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let checkpoint = Checkpoint::open(folder.path()).unwrap();
    let saving = Request { checkpoint: Some(checkpoint.clone()), ..whole };
    // A run saves its first iteration, so each of these gets one further.
    for max_iterations in 2..40 {
        let result =
            solve(&Store::new(), &laplacian, &Request { max_iterations, ..saving.clone() });
        assert!(matches!(result, Err(Error::NotConverged { .. })));
    }
    let resumed = solve(&Store::new(), &laplacian, &saving).unwrap();
    assert!(checkpoint.found().iter().filter(|file| file.intact).count() >= 38);
    assert!(resumed.iterations == expected.iterations && *resumed.vectors == *expected.vectors);
}

#[test]
fn no_component_is_overlooked() {
    for seed in 0..12 {
        // Thick rings of many sizes, separate or all but separate, whose gaps lie close together.
        let (mut rng, mut links, mut gaps, mut n) =
            (Rng::with_seed(seed), Links::new(), Vec::new(), 0);
        let (pieces, tied) = (if seed % 2 == 0 { 25 } else { 4 }, seed % 2 == 1);
        for _ in 0..pieces {
            let (reach, weight) = (rng.usize(1..6), 0.2 + rng.f32());
            let size = reach * rng.usize(12..16) * [1, 10, 40][seed as usize % 3];
            links.extend(
                (0..size * reach)
                    .map(|k| (n + k / reach, n + (k / reach + 1 + k % reach) % size, weight)),
            );
            links.push((0, n, if tied { 1e-30 } else { 0.0 }));
            let mass = 1.0 + 2.0 * reach as f64 * f64::from(weight);
            let gap = |j: usize| {
                (1..=reach)
                    .map(|hop| 4.0 * f64::from(weight) * ring_gap(size, j * hop))
                    .sum::<f64>()
                    / mass
            };
            gaps.extend((usize::from(!tied || n == 0)..size).map(gap));
            n += size;
        }
        gaps.sort_by(f64::total_cmp);
        assert_values(
            &checked(&walk(n, &links, 1.0), &request(10, Solver::Multilevel)),
            &gaps[..10],
        );
    }
}

#[test]
fn a_tolerance_of_zero_reaches_the_floor() {
    for laplacian in [walk(900, &torus(30), 1.0), walk(600, &expander(600), 1.0)] {
        for solver in [Solver::Lanczos, Solver::Multilevel] {
            let pairs = checked(&laplacian, &Request { tolerance: 0.0, ..request(6, solver) });
            assert!(pairs.residuals.iter().all(|&residual| residual <= 1e-13));
        }
    }
}

#[test]
fn multilevel_iterations_do_not_grow_with_the_graph() {
    for side in [40, 240] {
        let pairs = checked(&walk(side * side, &torus(side), 4.0), &request(4, Solver::Multilevel));
        assert_values(&pairs, &[ring_gap(side, 1) / 2.0; 4]);
        assert!(pairs.iterations <= 10, "{}", pairs.iterations);
    }
    let pairs = checked(&walk(100_000, &ring(100_000), 2.0), &request(2, Solver::Multilevel));
    assert_values(&pairs, &[ring_gap(100_000, 1); 2]);
    assert!(pairs.iterations <= 12, "{}", pairs.iterations);
}

#[test]
fn auto_chooses_from_the_graph_and_recovers() {
    let choice = |laplacian| checked(&laplacian, &request(4, Solver::Auto)).solver;
    assert_eq!(choice(walk(100, &ring(100), 1.0)), Solver::Dense);
    assert_eq!(choice(walk(2500, &torus(50), 1.0)), Solver::Multilevel);
    assert_eq!(choice(walk(3000, &expander(3000), 1.0)), Solver::Lanczos);
    // Faint shortcuts make a ring look like a small world, but leave its gaps tiny.
    let faint = expander(5000).into_iter().map(|(i, j, _)| (i, j, 1e-9));
    assert_eq!(choice(walk(5000, &faint.chain(ring(5000)).collect(), 1.0)), Solver::Multilevel);
}

#[test]
fn running_out_of_iterations_is_an_error() {
    let laplacian = walk(3000, &ring(3000), 2.0);
    for solver in [Solver::Auto, Solver::Lanczos, Solver::Multilevel] {
        let result =
            solve(&Store::new(), &laplacian, &Request { max_iterations: 1, ..request(4, solver) });
        assert!(
            matches!(result, Err(Error::NotConverged { iterations: 1, residual, target }) if residual > target)
        );
    }
}

#[cfg(feature = "arpack")]
#[test]
fn arpack_solves_can_run_side_by_side() {
    use rayon::prelude::*;
    (300..308).into_par_iter().for_each(|n| {
        assert_values(
            &checked(&walk(n, &ring(n), 2.0), &request(2, Solver::Arpack)),
            &[ring_gap(n, 1); 2],
        );
    });
}

/// The largest error of a block product that is computed in `T`, on strips of `N` columns.
fn product_error<T: Real, const N: usize>(n: usize, strips: usize) -> f64 {
    let (laplacian, width) = (walk(n, &expander(n), 1.0), strips * N);
    let mut x = Block::zeros(&Store::new(), n, width).unwrap();
    x.add_noise(1.0, 3);
    let narrow: Vec<_> = x.values.iter().map(|&x| T::narrow(x)).collect();
    let mut product = vec![f64::INFINITY; n * width];
    laplacian.edges.sweep(0..n, narrow.as_chunks::<N>().0, strips, |i, s, lx| {
        product[i * width + N * s..][..N].copy_from_slice(&lx.map(Into::into))
    });
    let errors = x.values.iter().enumerate().map(|(k, own)| {
        let row = laplacian.edges().view().lane(k / width);
        let plain: f64 =
            row.map(|(j, w)| f64::from(w) * (own - x.values[j * width + k % width])).sum();
        (product[k] - plain).abs()
    });
    errors.max_by(f64::total_cmp).unwrap()
}

#[test]
fn block_products_of_any_width_equal_plain_loops() {
    for (n, strips) in [(1001, 1), (1002, 2), (2003, 3), (77, 5)] {
        assert!(product_error::<f32, 8>(n, strips) < 1e-4);
        assert!(product_error::<f32, 16>(n, strips) < 1e-4);
        assert!(product_error::<f64, 8>(n, strips) < 1e-13);
        // No register holds these, so every processor takes them one at a time.
        assert!(product_error::<f64, 16>(n, strips) < 1e-13);
    }
}

#[test]
fn components_equal_those_of_label_spreading() {
    for seed in 0..20 {
        let mut rng = Rng::with_seed(seed);
        let n = rng.usize(1..if seed < 3 { 30_000 } else { 300 });
        let edges =
            matrix(n, &(0..n).map(|_| (rng.usize(..n), rng.usize(..n), rng.f32())).collect());
        let (mut lowest, mut before): (Vec<_>, _) = ((0..n).collect(), Vec::new());
        while lowest != before {
            before.clone_from(&lowest);
            for i in 0..n {
                lowest[i] = edges
                    .view()
                    .lane(i)
                    .filter(|e| e.1 >= 0.4)
                    .map(|e| lowest[e.0])
                    .fold(lowest[i], usize::min);
            }
        }
        let firsts: Vec<_> = (0..n).filter(|&i| lowest[i] == i).collect();
        let found = Components::of(&Store::new(), &edges, 0.4).unwrap();
        assert_eq!(found.count, firsts.len());
        assert!((0..n).all(|i| firsts[found.labels[i] as usize] == lowest[i]));
    }
}
