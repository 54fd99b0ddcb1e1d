//! `heatwalk info`: what a model holds.

use std::path::PathBuf;

use clap::Args;
use heatwalk::Model;

use crate::output::print;
use crate::{Context, summary};

#[derive(Args)]
pub struct Info {
    /// A model from `embed --model`
    model: PathBuf,

    /// Print the settings and the report as JSON
    #[arg(long)]
    json: bool,
}

impl Info {
    pub fn run(&self, context: &Context) -> anyhow::Result<()> {
        let model = Model::load_in(&context.store, &self.model)?;
        let (settings, report) = (model.settings(), model.report());
        if self.json {
            let all =
                serde_json::json!({ "settings": settings, "time": model.time(), "report": report });
            return print(&format!("{all:#}"));
        }
        let mut lines = summary::input(report, model.column_names(), model.row_labels()?);
        lines.extend(summary::fit(&model));
        lines.push(format!(
            "model    k = {}, alpha {}, time {}",
            report.gaps.len(),
            settings.alpha,
            model.time()
        ));
        lines.extend(report.warnings.iter().map(|warning| format!("warning: {warning}")));
        print(&lines.join("\n"))
    }
}
