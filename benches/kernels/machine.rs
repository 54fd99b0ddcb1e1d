//! What this machine can do at best, on the threads of the current pool.

use std::array::from_fn;
use std::hint::black_box;
use std::time::Instant;

use heatwalk_store::simd;
use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;

/// Independent sums: enough to hide the latency of a multiply-add, and few enough for registers.
const CHAINS: usize = 12;
const STEPS: usize = 1 << 24;

/// The type that arithmetic is done in.
#[derive(Clone, Copy, Debug)]
pub enum Precision {
    F32,
    F64,
}

/// The seconds that the fastest of at least three runs takes. Short work is run more often.
pub fn fastest<R>(mut work: impl FnMut() -> R) -> f64 {
    let (start, mut best, mut runs) = (Instant::now(), f64::INFINITY, 0);
    while runs < 3 || start.elapsed().as_secs_f64() < 0.3 {
        let before = Instant::now();
        let result = black_box(work());
        best = best.min(before.elapsed().as_secs_f64());
        drop(result);
        runs += 1;
    }
    best
}

/// Bytes a second over an array of `bytes`: the better of reading it, and updating it in place.
pub fn bandwidth(bytes: usize) -> f64 {
    const CHUNK: usize = 1 << 16;
    let mut words = vec![1_u64; bytes / 8];
    let sum = |chunk: &[u64]| {
        simd(
            #[inline(always)]
            || chunk.iter().fold(0, |sum, word| sum ^ word),
        )
    };
    let flip = |chunk: &mut [u64]| {
        simd(
            #[inline(always)]
            || chunk.iter_mut().for_each(|word| *word = !*word),
        )
    };
    let read = fastest(|| black_box(&words).par_chunks(CHUNK).map(sum).max());
    let update = fastest(|| black_box(&mut words).par_chunks_mut(CHUNK).for_each(flip));
    bytes as f64 / read.min(update / 2.0)
}

/// Operations a second, counting a multiply-add as two, with nothing leaving the registers.
pub fn peak(precision: Precision) -> f64 {
    let mut operations = 0;
    let seconds = fastest(|| {
        operations = rayon::broadcast(|_| Arch::new().dispatch(precision)).iter().sum::<usize>();
    });
    operations as f64 / seconds
}

impl WithSimd for Precision {
    /// The operations done.
    type Output = usize;

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) -> usize {
        match self {
            Self::F32 => chains(
                simd.splat_f32s(0.5),
                size_of::<f32>(),
                #[inline(always)]
                |a, b, c| simd.mul_add_f32s(a, b, c),
            ),
            Self::F64 => chains(
                simd.splat_f64s(0.5),
                size_of::<f64>(),
                #[inline(always)]
                |a, b, c| simd.mul_add_f64s(a, b, c),
            ),
        }
    }
}

#[inline(always)]
fn chains<V: Copy>(half: V, number_bytes: usize, mul_add: impl Fn(V, V, V) -> V) -> usize {
    let (factor, mut sums) = (black_box(half), black_box([half; CHAINS]));
    for _ in 0..STEPS {
        sums = from_fn(
            #[inline(always)]
            |chain| mul_add(sums[chain], factor, factor),
        );
    }
    black_box(sums);
    2 * STEPS * CHAINS * size_of::<V>() / number_bytes
}
