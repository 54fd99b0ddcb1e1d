//! Diffusion distances, held to their definition.

use heatwalk::ndarray::{Array1, Array2, array, s};
use heatwalk::{DiffusionMap, Method, Model, Query, Shape, Time};

use crate::data::{blob, ring, sheet, stack};
use crate::twin::{KERNELS, Twin};
use crate::walks::{Awkward, column, power};
use crate::{assert_close, assert_mentions};

/// Every `Dₜ`, from the rows of `Pᵗ`.
fn defined(transition: &Array2<f64>, stationary: &Array1<f64>, t: u64) -> Array2<f64> {
    let rows = power(transition, t) * stationary.mapv(|p| if p > 0.0 { p.powf(-0.5) } else { 0.0 });
    between_rows(&rows)
}

fn between_rows(rows: &Array2<f64>) -> Array2<f64> {
    let distance = |(i, j)| crate::data::squared_distance(rows.row(i), rows.row(j)).sqrt();
    Array2::from_shape_fn((rows.nrows(), rows.nrows()), distance)
}

/// Holds all three queries to the `expected` matrix.
#[track_caller]
fn check(model: &Model, time: Time, method: Method, expected: &Array2<f64>, within: f64) {
    let n = expected.nrows();
    let ask = |query| model.distances(query, Some(time), Some(method)).unwrap();
    for from in [0, n / 2, n - 2, n - 1] {
        assert_close(column(ask(Query::From(from)).values).view(), expected.row(from), within);
    }
    let pairs = Array2::from_shape_fn((101, 2), |(p, end)| (p * [7, 31][end] % n) as u32);
    let wanted =
        Array1::from_shape_fn(101, |p| expected[[pairs[[p, 0]] as usize, pairs[[p, 1]] as usize]]);
    let view = pairs.view();
    assert_close(column(ask(Query::Pairs(&view)).values).view(), wanted.view(), within);

    for count in [1, 6, n - 1] {
        let found = ask(Query::Nearest(count));
        let (values, rows) = (found.values.to_array(), found.neighbors.unwrap().to_array());
        for i in 0..n {
            let mut others: Vec<_> = (0..n).filter(|&j| j != i).map(|j| expected[[i, j]]).collect();
            others.sort_by(f64::total_cmp);
            assert_close(values.row(i), others[..count].into(), within);
            assert_close(
                values.row(i),
                rows.row(i).mapv(|j| expected[[i, j as usize]]).view(),
                within,
            );
            let mut distinct: Vec<_> = rows.row(i).iter().map(|&j| j as usize).chain([i]).collect();
            distinct.sort_unstable();
            distinct.dedup();
            assert_eq!(distinct.len(), count + 1);
        }
    }
}

#[test]
fn all_coordinates_give_the_distance_between_rows_of_the_walk() {
    let points = sheet(120) * 0.5;
    for kernel in KERNELS {
        let twin = Twin::new(&kernel.matrix(&points), 1.0);
        let model = kernel.options().components(119).fit(points.view()).unwrap();
        for t in [0, 1, 3, 40] {
            let (time, expected) =
                (Time::Steps(t as f64), defined(&twin.transition, &twin.stationary, t));
            let coordinates = model.coordinates_at(time).unwrap().to_array();
            assert_close(between_rows(&coordinates).view(), expected.view(), 1e-5);
            check(&model, time, Method::Exact, &expected, 1e-5);
            check(&model, time, Method::Truncated, &expected, 1e-5);
            let chosen = model.distances(Query::From(0), Some(time), None).unwrap();
            assert_eq!(chosen.method, Method::Truncated);
        }
    }
}

#[test]
fn copies_strays_and_components_keep_the_definition() {
    let data = Awkward::new();
    let (few, all) = (data.fit(3), data.fit(199));
    for t in [1, 2, 30] {
        let expected = defined(&data.transition(&few), &few.stationary(), t);
        check(&few, Time::Steps(t as f64), Method::Exact, &expected, 1e-5);
        check(&all, Time::Steps(t as f64), Method::Truncated, &expected, 1e-5);
    }
}

#[test]
fn short_walks_on_a_long_ring_keep_the_definition() {
    // Here frontiers are cheaper than full products. The last row has weight 0.
    let points = stack(&[ring(400), ring(400).slice(s![..1, ..]).to_owned() * 1.002]);
    let weights =
        Array1::from_shape_fn(401, |i| if i < 400 { 1.0 + (i as f64).sin() / 2.0 } else { 0.0 });
    let options = DiffusionMap::new().epsilon(0.6).components(399);
    let model = options.fit_weighted(points.view(), weights.view()).unwrap();
    let expected = between_rows(&model.coordinates_at(2.0).unwrap().to_array());
    check(&model, Time::Steps(2.0), Method::Exact, &expected, 1e-5);
}

#[test]
fn distances_that_would_cancel_keep_their_digits() {
    let model = DiffusionMap::new().epsilon(0.5).components(39).fit(sheet(40).view()).unwrap();
    let t = (1e-6f64.ln() / model.eigenvalues()[0].ln()).ceil();
    let found = model.distances(Query::Nearest(39), Some(t.into()), Some(Method::Exact)).unwrap();
    let expected = between_rows(&model.coordinates_at(t).unwrap().to_array());
    let rows = found.neighbors.unwrap().to_array();
    let expected = Array2::from_shape_fn((40, 39), |(i, j)| expected[[i, rows[[i, j]] as usize]]);
    assert_close(found.values.to_array().view(), expected.view(), 1e-12);
}

#[test]
fn the_automatic_time_is_the_first_at_which_the_coordinates_are_enough() {
    for model in [DiffusionMap::new().fit(sheet(600).view()).unwrap(), Awkward::new().fit(10)] {
        let ask = |time, method| model.distances(Query::From(5), time, method).unwrap();
        let auto = ask(None, None);
        let (Time::Steps(t), Method::Truncated) = (auto.time, auto.method) else { panic!() };
        let ratio = model.eigenvalues()[9] / model.eigenvalues()[0];
        assert!(t.fract() == 0.0 && ratio.powf(t) <= 0.01 && ratio.powf(t - 1.0) > 0.01);
        assert_eq!(ask(Some((t - 1.0).into()), None).method, Method::Exact);
        assert_eq!(ask(Some((t + 0.5).into()), None).method, Method::Truncated);
        assert_close(
            column(auto.values).view(),
            column(ask(None, Some(Method::Exact)).values).view(),
            0.02,
        );

        let multiscale = between_rows(&model.coordinates_at(Time::Multiscale).unwrap().to_array());
        assert_close(
            column(ask(Some(Time::Multiscale), None).values).view(),
            multiscale.row(5),
            1e-9,
        );
    }
}

#[test]
fn rows_with_equal_coordinates_are_each_others_nearest() {
    // The only coordinate is an indicator, and at a late enough time there is none at all.
    let two = stack(&[blob(60, [0.0; 2], 1.0), blob(40, [9.0; 2], 1.0)]);
    for (points, t) in [(two, 1.0), (sheet(100), 1e9)] {
        let model = DiffusionMap::new().components(1).fit(points.view()).unwrap();
        let expected = between_rows(&model.coordinates_at(t).unwrap().to_array());
        check(&model, t.into(), Method::Truncated, &expected, 1e-12);
    }
}

#[test]
fn bad_and_hopeless_queries_name_the_way_out() {
    let model = DiffusionMap::new()
        .fit_rows(&Default::default(), &Shape::Helix.sample(20_000, 0), None)
        .unwrap();
    let says = |query, time: Option<Time>, method, phrases: &[&str]| {
        assert_mentions(&model.distances(query, time, method).err().unwrap().to_string(), phrases);
    };
    says(Query::Nearest(3), Some(20_000.0.into()), None, &["operations", "truncated"]);
    says(Query::From(0), Some(1.5.into()), None, &["whole number", "truncated"]);
    says(Query::From(0), Some((-1.0).into()), None, &["from 0 up"]);
    says(Query::From(0), Some(Time::Multiscale), Some(Method::Exact), &["whole number"]);
    says(Query::From(20_000), None, None, &["no row 20000"]);
    says(Query::Nearest(0), None, None, &["from 1 to 19999"]);
    says(Query::Nearest(20_000), None, None, &["from 1 to 19999"]);
    let tables = [0.5, -1.0, 20_000.0, f64::NAN].map(|bad| array![[0.0, 1.0], [2.0, bad]]);
    let views = tables.each_ref().map(|table| table.view());
    views.iter().for_each(|pairs| says(Query::Pairs(pairs), None, None, &["line 1", "0 to 19999"]));
    let narrow = tables[0].slice(s![.., ..1]);
    says(Query::Pairs(&narrow), None, None, &["1 columns"]);

    let none = tables[0].slice(s![..0, ..]);
    let found = model.distances(Query::Pairs(&none), Some(1.0.into()), None).unwrap();
    assert_eq!(found.values.to_array().dim(), (0, 1));

    // A ring's first two eigenvalues are equal, and so are the indicators'.
    let pair = DiffusionMap::new().components(2).fit(ring(50).view()).unwrap();
    for model in [pair, Awkward::new().fit(1)] {
        let error = model.distances(Query::From(0), None, None).err().unwrap();
        assert_mentions(&error.to_string(), &["give a time", "more components"]);
    }
}
