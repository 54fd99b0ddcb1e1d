//! Linear and logarithmic scales with round, short tick labels, for any finite numbers.

/// The room between the data and the frame, as a share of the data's extent.
pub const MARGIN: f64 = 0.04;

/// The smallest and the largest of the finite numbers seen.
#[derive(Clone, Copy)]
pub struct Extent {
    pub low: f64,
    pub high: f64,
}

impl Extent {
    pub const EMPTY: Self = Self { low: f64::INFINITY, high: f64::NEG_INFINITY };

    pub fn of(values: impl IntoIterator<Item = f64>) -> Self {
        values.into_iter().fold(Self::EMPTY, Self::with)
    }

    pub fn with(self, value: f64) -> Self {
        if !value.is_finite() {
            return self;
        }
        Self { low: self.low.min(value), high: self.high.max(value) }
    }

    /// Half, because the whole can overflow.
    pub fn half_length(self) -> f64 {
        self.high / 2.0 - self.low / 2.0
    }

    /// Widened about its middle, if its half length is under `half`.
    pub fn at_least(self, half: f64) -> Self {
        let middle = self.low.midpoint(self.high);
        self.with(middle - half.max(0.0)).with(middle + half.max(0.0))
    }
}

/// What is written along one side of a panel.
pub struct Axis {
    pub name: String,
    /// The labels, each with its place from 0 to 1.
    pub ticks: Vec<(f64, String)>,
}

/// Maps `low × unit ..= high × unit` to `0 ..= 1`.
///
/// The unit, a power of ten, keeps the arithmetic far from overflow and the labels short.
#[derive(Clone, Copy)]
pub struct Scale {
    low: f64,
    high: f64,
    unit: f64,
    exponent: i32,
    least_step: f64,
}

impl Scale {
    /// A scale over `extent`, with `margin` times its length to spare at each end.
    pub fn new(extent: Extent, margin: f64) -> Self {
        let Extent { low, high } = extent;
        let size = low.abs().max(high.abs());
        if low > high || size == 0.0 {
            return Self::new(Extent { low: -1.0, high: 1.0 }, margin);
        }
        let plain = (0.01..1e5).contains(&size);
        let exponent = if plain { 0 } else { (size.log10().floor() as i32).max(-323) };
        // Parsing rounds correctly, even to a subnormal number, where `powi` gives 0.
        let unit = format!("1e{exponent}").parse().unwrap_or(1.0);
        let (low, high, size) = (low / unit, high / unit, size / unit);
        // A nearly constant column is drawn flat: labels could not tell its values apart.
        let spare = if high - low < 1e-3 * size { 0.1 * size } else { margin * (high - low) };
        Self { low: low - spare, high: high + spare, unit, exponent, least_step: 0.0 }
    }

    /// A scale with nothing to spare, however short `extent` is beside its distance from 0.
    pub fn filled(extent: Extent) -> Self {
        let scale = Self::new(extent, 0.0);
        let (low, high) = (extent.low / scale.unit, extent.high / scale.unit);
        if high - low > 1e-12 * high.abs() { Self { low, high, ..scale } } else { scale }
    }

    /// A scale for the whole numbers from 1 to `count`.
    pub fn counting(count: usize) -> Self {
        Self::new(Extent { low: 0.5, high: count as f64 + 0.5 }, MARGIN).whole()
    }

    /// With ticks at whole numbers only.
    pub fn whole(self) -> Self {
        Self { least_step: 1.0 / self.unit, ..self }
    }

    /// Where `value` lies, from 0 to 1 if it is within the extent.
    pub fn place(&self, value: f64) -> f64 {
        (value / self.unit - self.low) / (self.high - self.low)
    }

    /// Ticks at up to `most + 1` multiples of 1, 2 or 5 times a power of ten.
    pub fn axis(&self, name: &str, most: usize) -> Axis {
        let length = self.high - self.low;
        let step = round_step((length / most as f64).max(self.least_step));
        let decimals = (-step.log10() - 1e-9).ceil().max(0.0) as usize;
        let multiples = (self.low / step).ceil() as i64..=(self.high / step).floor() as i64;
        let ticks = multiples.map(|multiple| multiple as f64 * step).map(|value| {
            ((value - self.low) / length, format!("{value:.decimals$}").replace('-', "−"))
        });
        let name = match self.exponent {
            0 => name.to_owned(),
            exponent => format!("{name} (× {})", power_of_ten(exponent)),
        };
        Axis { name, ticks: ticks.collect() }
    }
}

/// A logarithmic scale over whole powers of ten.
#[derive(Clone, Copy)]
pub struct Decades {
    low: f64,
    high: f64,
    start: f64,
}

impl Decades {
    /// The fewest decades that hold a `positive` extent, from the place `start` to the far margin.
    pub fn around(positive: Extent, start: f64) -> Self {
        let Extent { low, high } =
            if positive.low > positive.high { positive.with(1.0) } else { positive };
        let low = low.log10().floor();
        Self { low, high: high.log10().ceil().max(low + 1.0), start }
    }

    /// Where `value` lies; that is finite only if it is positive.
    pub fn place(&self, value: f64) -> f64 {
        self.of_power(value.log10())
    }

    /// Ticks at up to `most + 1` powers of ten.
    pub fn axis(&self, name: &str, most: usize) -> Axis {
        let step = round_step(((self.high - self.low) / most as f64).max(1.0)) as i32;
        let powers = (self.low as i32..=self.high as i32).filter(|power| power % step == 0);
        let ticks = powers.map(|power| (self.of_power(power.into()), power_of_ten(power)));
        Axis { name: name.to_owned(), ticks: ticks.collect() }
    }

    fn of_power(&self, power: f64) -> f64 {
        self.start + (1.0 - MARGIN - self.start) * (power - self.low) / (self.high - self.low)
    }
}

/// The smallest of 1, 2 and 5 times a power of ten that is at least `least`.
fn round_step(least: f64) -> f64 {
    let power = 10f64.powi(least.log10().floor() as i32);
    power * [1.0, 2.0, 5.0].into_iter().find(|digit| digit * power >= least).unwrap_or(10.0)
}

/// Such as "10⁻⁷".
fn power_of_ten(exponent: i32) -> String {
    const DIGITS: [char; 10] = ['⁰', '¹', '²', '³', '⁴', '⁵', '⁶', '⁷', '⁸', '⁹'];
    let raise = |c: char| c.to_digit(10).map_or('⁻', |digit| DIGITS[digit as usize]);
    "10".chars().chain(exponent.to_string().chars().map(raise)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_extent_gets_a_few_short_distinct_ticks() {
        let sizes = [0.0, 5e-324, 1e-200, 0.0099, 0.01, 0.010011, 1.0, 1.0 + 1e-15, 99_999.0];
        let ends = sizes.into_iter().chain([1e200, f64::MAX]).flat_map(|size| [size, -size]);
        for (a, b) in ends.clone().flat_map(|a| ends.clone().map(move |b| (a, b))) {
            let scale = Scale::new(Extent::of([a, b]), MARGIN);
            assert!([a, b].iter().all(|&end| (0.0..=1.0).contains(&scale.place(end))), "{a} {b}");
            let ticks = scale.axis("", 8).ticks;
            assert!((3..=9).contains(&ticks.len()), "{ticks:?}");
            assert!(ticks.iter().all(|(_, label)| label.chars().count() <= 9), "{ticks:?}");
            assert!(ticks.windows(2).all(|pair| pair[0].1 != pair[1].1), "{ticks:?}");
        }
    }

    #[test]
    fn a_label_times_the_unit_is_the_value_at_its_tick() {
        let scale = Scale::new(Extent { low: -3e-200, high: 4e-200 }, MARGIN);
        let axis = scale.axis("x", 8);
        assert_eq!(axis.name, "x (× 10⁻²⁰⁰)");
        for (place, label) in axis.ticks {
            let value: f64 = label.replace('−', "-").parse().unwrap();
            assert!((scale.place(value * 1e-200) - place).abs() < 1e-12);
        }
    }

    #[test]
    fn counting_ticks_are_whole() {
        let labels = |n| Scale::counting(n).axis("", 8).ticks.into_iter().map(|tick| tick.1);
        assert!(labels(1).eq(["1"]));
        assert!(labels(3).eq(["1", "2", "3"]));
    }
}
