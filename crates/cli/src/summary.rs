//! The few lines that say what a run read and found, or would take.

use heatwalk::{Bytes, Estimate, Labels, Metric, Model, Report, Rows, Store};
use heatwalk_formats::Table;

/// What the rows of a fit were.
pub fn input(report: &Report, names: Option<&[String]>, labels: &[Labels]) -> Vec<String> {
    let distinct = if report.n_distinct < report.n_points {
        format!(" ({} distinct)", report.n_distinct)
    } else {
        String::new()
    };
    let mut lines = vec![format!(
        "input    {} points{distinct} × {} features",
        report.n_points, report.n_features
    )];
    lines.extend(
        names.map(|names| {
            format!("features {}", list(names.iter().map(|name| name.escape_debug())))
        }),
    );
    if !labels.is_empty() {
        let names = labels
            .iter()
            .map(|labels| if labels.name().is_empty() { "(index)" } else { labels.name() });
        lines.push(format!("labels   {}", list(names.map(str::escape_debug))));
    }
    lines
}

/// The same, and what was taken from their file.
pub fn table(table: &Table, report: &Report) -> Vec<String> {
    let mut lines = input(report, table.column_names(), table.labels());
    lines.extend(table.note().map(|note| format!("read     {}", note.escape_debug())));
    if !table.skipped_lines().is_empty() {
        lines.push(format!(
            "skipped  title or comment on line {}",
            list(table.skipped_lines().iter())
        ));
    }
    lines
}

/// How the rows were compared, and what came of it.
pub fn fit(model: &Model) -> Vec<String> {
    let (report, recipe, mut lines) = (model.report(), &model.settings().recipe, Vec::new());
    let steps = [
        (!recipe.periodic.is_empty())
            .then(|| format!("periodic column {}", list(recipe.periodic.iter().map(|p| p.0)))),
        recipe.standardize.then(|| "standardized".to_owned()),
        recipe.pca.zip(report.explained_variance).map(|(count, share)| {
            format!("{count} principal components with {:.1}% of the variance", 100.0 * share)
        }),
        (recipe.metric != Metric::Euclidean).then(|| format!("{} metric", recipe.metric.name())),
    ];
    let steps: Vec<_> = steps.into_iter().flatten().collect();
    lines.extend((!steps.is_empty()).then(|| format!("prepared {}", steps.join("; "))));
    lines.extend(report.recall.map(|recall| format!("search   approximate, recall {recall:.3}")));
    let kernel = match (report.epsilon, report.neighbors) {
        (Some(epsilon), _) => format!("fixed, epsilon {epsilon:e}"),
        (_, Some(neighbors)) => format!("local, neighbors {neighbors}"),
        _ => "precomputed".to_owned(),
    };
    lines.push(format!(
        "kernel   {kernel}, {:.1} entries a row",
        report.n_entries as f64 / report.n_distinct as f64
    ));
    lines.push(format!("1 − λ    {}", list(report.gaps.iter().map(|gap| format!("{gap:.3e}")))));
    lines
}

/// What the run took.
pub fn run(report: &Report) -> Vec<String> {
    let seconds: f64 = report.seconds.0.iter().map(|stage| stage.1).sum();
    let solver = report.solver.map_or(String::new(), |solver| format!(", {solver} solver"));
    let reused = report.reused.iter().map(|path| format!("reused   {path}"));
    reused
        .chain([format!("done     k = {} in {seconds:.2} s{solver}", report.gaps.len())])
        .collect()
}

pub fn estimate(table: &Table, estimate: &Estimate, store: &Store) -> Vec<String> {
    let (n, dim) = table.shape();
    let disk = match estimate.disk {
        Bytes(0) => "none".to_owned(),
        size => format!("{size} in {}", store.scratch_folder().display()),
    };
    vec![
        format!("input    {n} points × {dim} features"),
        format!("entries  {} ({:.1} a row)", estimate.entries, estimate.entries as f64 / n as f64),
        format!(
            "memory   {} (the smallest budget is {})",
            estimate.memory, estimate.smallest_budget
        ),
        format!("disk     {disk}"),
        format!("solver   {}", estimate.solver),
    ]
}

/// The items, with the middle of a long list left out.
fn list(items: impl Iterator<Item = impl ToString>) -> String {
    let mut items: Vec<_> = items.map(|item| item.to_string()).collect();
    if items.len() > 7 {
        items.splice(5..items.len() - 1, ["…".to_owned()]);
    }
    items.join(", ")
}
