//! Cosine and correlation as Euclidean distance between points of unit length.

use super::Metric;
use super::moments::ROUNDING;
use crate::Error;

/// Takes the mean off a finite `point` under correlation, and gives it unit length. Returns that
/// mean and the length that it then had.
pub(super) fn normalise(metric: Metric, row: usize, point: &mut [f64]) -> Result<[f64; 2], Error> {
    let (low, high) = point.iter().fold((point[0], point[0]), |(l, h), &x| (l.min(x), h.max(x)));
    let size = high.max(-low);
    if metric == Metric::Cosine && size == 0.0 {
        return Err(Error::ZeroRow { row });
    }
    if metric == Metric::Correlation && high - low <= ROUNDING * size {
        return Err(Error::ConstantRow { row });
    }
    // From the value nearest to 0, no difference overflows or loses digits.
    let origin = if metric == Metric::Correlation { 0f64.clamp(low, high) } else { 0.0 };
    // Dividing first keeps squares in range, and gives exact multiples of a row the same bits.
    let unit = (high - origin).max(origin - low);
    point.iter_mut().for_each(|x| *x = (*x - origin) / unit);
    let mut mean = 0.0;
    if metric == Metric::Correlation {
        mean = point.iter().sum::<f64>() / point.len() as f64;
        point.iter_mut().for_each(|x| *x -= mean);
    }
    let length = point.iter().map(|x| x * x).sum::<f64>().sqrt();
    point.iter_mut().for_each(|x| *x /= length);
    Ok([origin + mean * unit, length * unit])
}
