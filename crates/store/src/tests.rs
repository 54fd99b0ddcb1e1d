//! Arrays behave the same in memory and on disk, and checkpoints return only what was saved.

use std::fs;

use rayon::prelude::*;

use crate::{Accumulator, Array, Bytes, Checkpoint, Demand, Error, Store};

const LARGE: Demand = Demand { arrays: 1 << 28, heap: 0, reserved: 0, resident: 0 };

fn smallest() -> Store {
    let store = Store::with_budget(Store::new().place(LARGE).smallest_budget);
    store.plan(LARGE).unwrap();
    store
}

fn on_one_thread(test: impl FnOnce() + Send) {
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(test);
}

#[test]
fn sizes_parse_and_are_shown_rounded_up() {
    for text in ["1.5G", "1536m", " 1.5 GiB", "1.5gb", "1610612736", "1610612736B"] {
        assert_eq!(text.parse(), Ok(Bytes(3 << 29)));
    }
    assert!(
        ["", "G", "-1G", "1X", "one", "1,5G"].iter().all(|text| text.parse::<Bytes>().is_err())
    );
    assert_eq!(Bytes((3 << 29) + 1).to_string(), "1.6GiB");
}

#[test]
fn arrays_keep_their_values_as_they_grow() {
    for (store, spills) in [(Store::new(), false), (smallest(), true)] {
        let mut array = store.with_capacity(0).unwrap();
        (0..3_000_000u64).for_each(|i| array.push(i * i).unwrap());
        assert_eq!(array.is_spilled(), spills);
        assert!(array.par_iter().enumerate().all(|(i, &x)| x == (i * i) as u64));
    }
}

/// The resident bytes of the mappings that hold `array`.
#[cfg(target_os = "linux")]
fn resident(array: &Array<u64>) -> u64 {
    let span = array.as_ptr_range();
    let (mut inside, mut total) = (false, 0);
    for line in fs::read_to_string("/proc/self/smaps").unwrap().lines() {
        if let Ok(start) = usize::from_str_radix(line.split('-').next().unwrap(), 16) {
            inside = (span.start as usize..span.end as usize).contains(&start);
        } else if let (Some(size), true) = (line.strip_prefix("Rss:"), inside) {
            total += size.parse::<Bytes>().unwrap().0;
        }
    }
    total
}

#[cfg(target_os = "linux")]
#[test]
fn random_access_stays_within_the_window_and_loses_nothing() {
    on_one_thread(|| {
        let (store, mut rng, len) = (smallest(), fastrand::Rng::with_seed(0), 1 << 24);
        let mut array = store.tabulate(len, |i| i as u64).unwrap();
        let touched: Vec<_> = (0..2000).map(|_| rng.usize(..len)).collect();
        touched.iter().for_each(|&i| array[i] += 1);
        assert!(store.window_size() < 4 * len as u64);
        assert!((1..=store.window_size()).contains(&resident(&array)));
        assert_eq!(array.iter().sum::<u64>(), (len * (len - 1) / 2 + touched.len()) as u64);
    });
}

#[test]
fn gathering_and_inverting_in_blocks_undo_each_other() {
    on_one_thread(|| {
        let (store, n) = (smallest(), 5_000_000);
        let order = store.tabulate(n, |i| (i * 1_234_567 % n) as u32).unwrap();
        let pairs = store.tabulate(2 * n, |k| k as u32).unwrap();
        assert!(pairs.blocks(2).count() > 1 && order.blocks(1).count() > 1);
        let shuffled = store.gather(&pairs, 2, &order).unwrap();
        assert_eq!(shuffled[2..4], [2 * 1_234_567, 2 * 1_234_567 + 1]);
        assert!(*store.gather(&shuffled, 2, &store.invert(&order, n).unwrap()).unwrap() == *pairs);
    });
}

#[test]
fn a_plan_names_the_smallest_budget_and_a_lack_of_disk() {
    let Err(Error::BudgetTooSmall { smallest, .. }) = Store::with_budget(Bytes(1)).plan(LARGE)
    else {
        panic!()
    };
    assert!(Store::with_budget(smallest).plan(LARGE).is_ok());
    assert!(Store::with_budget(Bytes(smallest.0 - 1)).plan(LARGE).is_err());
    assert!(matches!(
        Store::new().plan(Demand { arrays: 1 << 62, ..LARGE }),
        Err(Error::DiskFull { .. })
    ));
}

#[test]
fn an_accumulator_sums_by_key_in_order_of_first_use() {
    let (mut sums, mut rng) = (Accumulator::<u64>::default(), fastrand::Rng::with_seed(0));
    for count in [0, 5, 3000, 40] {
        // Multiples of a power of two all collide.
        let keys: Vec<_> = (0..count).map(|_| rng.u32(..700) << (12 * rng.u32(..2))).collect();
        let mut expected: Vec<(u32, u64)> = Vec::new();
        for (value, &key) in (1..).zip(&keys) {
            sums.add(&[key], &[value], |key, value| (key, move |sum: &mut u64| *sum += value));
            match expected.iter_mut().find(|entry| entry.0 == key) {
                Some(entry) => entry.1 += value,
                None => expected.push((key, value)),
            }
        }
        let (keys, values) = sums.take();
        assert!(keys.iter().copied().zip(values.iter().copied()).eq(expected));
    }
}

#[test]
fn a_checkpoint_is_used_only_if_whole_and_of_the_same_key() {
    let (folder, store) = (tempfile::tempdir().unwrap(), smallest());
    let checkpoint = Checkpoint::open(folder.path()).unwrap().keyed(&[1u8]);
    let values = store.tabulate(300_000, |i| i as f64).unwrap();
    checkpoint.save("work", |out| out.put(&values)).unwrap();
    assert!(*checkpoint.load("work").unwrap().get::<f64>(&store).unwrap() == *values);

    let (path, other) = (checkpoint.found()[0].path.clone(), checkpoint.keyed(&[2u8]));
    let whole = fs::read(&path).unwrap();
    assert!(other.load("work").is_none());
    other.save("work", |out| out.put(&values)).unwrap();
    other.load("work").unwrap();
    let of_other_key = fs::read(&checkpoint.found()[1].path).unwrap();
    let flipped = |at: usize| [&whole[..at], &[!whole[at]], &whole[at + 1..]].concat();
    for damaged in [
        flipped(0),
        flipped(99_999),
        flipped(whole.len() - 1),
        whole[..whole.len() - 8].to_vec(),
        Vec::new(),
        of_other_key,
    ] {
        fs::write(&path, damaged).unwrap();
        assert!(checkpoint.load("work").is_none() && !checkpoint.found().last().unwrap().intact);
    }
}

#[test]
fn a_transpose_across_threads_has_each_entry_once_and_in_order() {
    let (store, n) = (Store::new(), 20_000);
    let entries = |i: usize| {
        [i, (i + 7) % n, i * 7919 % n].into_iter().collect::<std::collections::BTreeSet<_>>()
    };
    let fill = |(): &mut (), rows: std::ops::Range<usize>, out: &mut crate::RowWriter<u32>| {
        for i in rows {
            entries(i).into_iter().for_each(|j| out.push(j as u32, (3 * i + j) as u32));
            out.end_row();
        }
    };
    let matrix = crate::Sparse::build(&store, n, 0, || (), fill).unwrap();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    let transpose = pool.install(|| matrix.transpose(&store, n + 5)).unwrap();
    assert_eq!((transpose.n_rows(), transpose.n_entries()), (n + 5, matrix.n_entries()));
    for j in 0..n + 5 {
        assert!(transpose.view().row(j).0.is_sorted_by(|a, b| a < b));
        assert!(
            transpose
                .view()
                .entries(j)
                .all(|(i, value)| entries(i).contains(&j) && value as usize == 3 * i + j)
        );
    }
}
