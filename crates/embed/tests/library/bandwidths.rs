//! The survey of bandwidths, against sums over all pairs and against fits.

use heatwalk::{DiffusionMap, Disconnected, Shape, Store};

use crate::data::{Points, blob, sheet, squared_distance, stack};

fn survey(points: &Points) -> heatwalk::Bandwidths {
    DiffusionMap::new().bandwidths(&Store::new(), &points.view()).unwrap()
}

#[test]
fn sums_and_neighbours_are_those_of_all_pairs() {
    let points = sheet(2000);
    let all: Vec<_> = points
        .outer_iter()
        .flat_map(|a| points.outer_iter().map(move |b| squared_distance(a, b)))
        .collect();
    let survey = survey(&points);
    for (at, epsilon) in survey.epsilons.iter().enumerate().skip(4).step_by(3) {
        let sum: f64 = all.iter().map(|r| (-r / epsilon).exp()).sum();
        let near =
            all.iter().filter(|&&r| r <= -epsilon * 1e-4f64.ln()).count() as f64 / 2000.0 - 1.0;
        assert!((survey.kernel_sums[at] / sum - 1.0).abs() < 0.05, "{epsilon}");
        assert!((survey.neighbors[at] / near - 1.0).abs() < 0.08, "{epsilon}");
    }
}

#[test]
fn the_steepest_slope_gives_the_dimension() {
    for (shape, dimension) in [(Shape::Helix, 1.0), (Shape::Sphere, 2.0)] {
        let survey = survey(&shape.sample(20_000, 0).to_array());
        let at = survey.neighbors.partition_point(|&count| count < 500.0);
        assert!((survey.dimensions()[at] - dimension).abs() < 0.15, "{survey:?}");
    }
}

#[test]
fn components_are_those_of_the_kernel_and_the_recommendation_works() {
    let points = stack(&[sheet(400), blob(150, [4.0, 0.0], 0.5), blob(100, [0.0, 20.0], 0.4)]);
    let survey = survey(&points);
    assert_eq!((survey.components[0] > 500, survey.components.last()), (true, Some(&1)));
    for (&epsilon, &count) in
        survey.epsilons.iter().zip(&survey.components).filter(|row| *row.1 > 1)
    {
        let fit = DiffusionMap::new()
            .epsilon(epsilon)
            .components(1)
            .disconnected(Disconnected::Keep)
            .fit(points.view());
        assert_eq!(fit.unwrap().report().connected_components, count);
    }
    let model =
        DiffusionMap::new().epsilon(survey.recommended.unwrap()).fit(points.view()).unwrap();
    assert_eq!(model.report().connected_components, 3);
}

#[test]
fn no_bandwidth_is_recommended_for_very_uneven_data() {
    assert_eq!(survey(&stack(&[sheet(300), blob(301, [0.5, 0.5], 1e-3)])).recommended, None);
}
