//! [`Bandwidths`]: what the fixed kernel would be at each of several `ε`.

use crate::{Error, ImageFormat, Lines, Sheet};

/// Four panels over a logarithmic `ε`. Each list has a value for each `ε`; one that is not finite
/// is left out.
#[derive(Clone, Copy)]
pub struct Bandwidths<'a> {
    /// Any text.
    pub title: &'a str,
    /// The bandwidths, in order.
    pub epsilons: &'a [f64],
    /// The sum of the kernel's entries.
    pub kernel_sums: &'a [f64],
    /// Twice the slope of the logarithm of that sum against `log ε`.
    pub dimensions: &'a [f64],
    /// The mean number of neighbours of a point.
    pub neighbors: &'a [f64],
    /// The number of connected components.
    pub components: &'a [f64],
    /// The `ε` to mark, if one suits the data.
    pub recommended: Option<f64>,
}

impl Bandwidths<'_> {
    /// The contents of the picture's file.
    pub fn render(&self, format: ImageFormat) -> Result<Vec<u8>, Error> {
        let panels = [
            ("Kernel sum", "Σ W", self.kernel_sums, true),
            ("Dimension that its slope implies", "2 × slope", self.dimensions, false),
            ("Neighbours a point", "neighbours", self.neighbors, true),
            ("Connected components", "components", self.components, true),
        ];
        let mut sheet = Sheet::new(self.title, 2);
        sheet.panel_size(520, 300);
        for (title, name, values, logarithmic) in panels {
            if values.len() != self.epsilons.len() {
                let (epsilons, values) = (self.epsilons.len(), values.len());
                return Err(Error::BandwidthMismatch { epsilons, values });
            }
            let points = self.epsilons.iter().copied().zip(values.iter().copied());
            let mut lines = Lines::new("ε", name).log_x().line("", points);
            if logarithmic {
                lines = lines.log_y();
            }
            if let Some(epsilon) = self.recommended {
                lines = lines.mark(&format!("ε = {epsilon:.2e}").replace('-', "−"), epsilon);
            }
            sheet.lines(title, lines);
        }
        sheet.render(format)
    }
}
