//! The few lines that say what a run read and found, or would take.

use heatwalk::{Bytes, Estimate, Report, Rows, Store};
use heatwalk_formats::Table;

pub fn lines(table: &Table, report: &Report) -> Vec<String> {
    let distinct = if report.n_distinct < report.n_points {
        format!(" ({} distinct)", report.n_distinct)
    } else {
        String::new()
    };
    let mut lines = vec![format!(
        "input    {} points{distinct} × {} features",
        report.n_points, report.n_features
    )];
    if let Some(names) = table.column_names() {
        lines.push(format!("features {}", list(names.iter().map(|name| name.escape_debug()))));
    }
    if !table.labels().is_empty() {
        let names = table
            .labels()
            .iter()
            .map(|labels| if labels.name().is_empty() { "(index)" } else { labels.name() });
        lines.push(format!("labels   {}", list(names.map(str::escape_debug))));
    }
    if !table.skipped_lines().is_empty() {
        lines.push(format!(
            "skipped  title or comment on line {}",
            list(table.skipped_lines().iter())
        ));
    }
    let kernel = match report.epsilon {
        Some(epsilon) => format!("fixed, epsilon {epsilon:e}"),
        None => format!("local, neighbors {}", report.neighbors.unwrap_or(0)),
    };
    lines.push(format!(
        "kernel   {kernel}, {:.1} entries a row",
        report.n_entries as f64 / report.n_distinct as f64
    ));
    lines.push(format!("1 − λ    {}", list(report.gaps.iter().map(|gap| format!("{gap:.3e}")))));
    lines.extend(report.reused.iter().map(|path| format!("reused   {path}")));
    let seconds: f64 = report.seconds.0.iter().map(|stage| stage.1).sum();
    let solver = report.solver.map_or(String::new(), |solver| format!(", {solver} solver"));
    lines.push(format!("done     k = {} in {seconds:.2} s{solver}", report.gaps.len()));
    lines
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
