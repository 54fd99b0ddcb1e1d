//! [`Bytes`]: a size, as people write and read it.

use std::fmt;
use std::str::FromStr;

/// A size. It is shown in the largest binary unit that fits, rounded up, and parsed from a number
/// with an optional `K`, `M`, `G` or `T`, which are binary whether or not `iB` or `B` follows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bytes(pub u64);

const UNITS: [&str; 7] = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let power = self.0.max(1).ilog2() / 10;
        let tenths = (10 * u128::from(self.0)).div_ceil(1 << (10 * power));
        write!(f, "{}{}", tenths as f64 / 10.0, UNITS[power as usize])
    }
}

impl FromStr for Bytes {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = text.trim().trim_end_matches(char::is_alphabetic);
        let unit = text.trim()[number.len()..].to_uppercase();
        let prefix =
            |unit: &str| unit.trim_end_matches('B').trim_end_matches(['I', 'i']).to_owned();
        let power = UNITS.iter().position(|known| prefix(known) == prefix(&unit));
        match (number.trim().parse::<f64>(), power) {
            (Ok(size), Some(power)) if size >= 0.0 => {
                Ok(Self((size * 1024f64.powi(power as i32)).ceil() as u64))
            }
            _ => Err("write a size such as 512M or 1.5G"),
        }
    }
}
