//! The two steps of the filter, in each instruction set. pulp has no portable product of pairs.

use std::array::from_fn;

use bytemuck::Zeroable;

/// A vector's rounded coordinates on two axes.
pub(super) type Pair = [i16; 2];

/// Work on as many points as a register has lanes: the first of each slice.
pub(super) trait Integers: Copy {
    const LANES: usize;

    type Sums: Copy + Zeroable;

    /// Adds the product of `row` with each of the `points`.
    fn add(self, sums: Self::Sums, row: Pair, points: &[Pair]) -> Self::Sums;

    /// Sets `out` to `bias + sum · the point's unit · the row's unit`, and returns a bit for each
    /// that is at most the threshold.
    fn test(self, sums: Self::Sums, points: [&[f32]; 2], row: [f32; 2], out: &mut [f32]) -> u32;
}

/// Something that calls the filter. Only what is inlined into `run` gets the instructions.
pub(super) trait Task {
    fn run<I: Integers>(self, simd: I);
}

/// Runs `task` on the best instructions of this processor.
#[inline(always)]
pub(super) fn dispatch(task: impl Task) {
    match pulp::Arch::new() {
        #[cfg(target_arch = "x86_64")]
        pulp::Arch::V4(simd) => simd.vectorize(
            #[inline(always)]
            || task.run(simd),
        ),
        #[cfg(target_arch = "x86_64")]
        pulp::Arch::V3(simd) => simd.vectorize(
            #[inline(always)]
            || task.run(simd),
        ),
        _ => task.run(Portable),
    }
}

/// Plain loops. The two axes are summed apart, as NEON's widening multiply-add does it.
#[derive(Clone, Copy)]
pub(super) struct Portable;

impl Integers for Portable {
    const LANES: usize = 4;

    type Sums = [i32; 8];

    #[inline(always)]
    fn add(self, sums: Self::Sums, row: Pair, points: &[Pair]) -> Self::Sums {
        let points = points[..Self::LANES].as_flattened();
        from_fn(|l| sums[l].wrapping_add(i32::from(row[l % 2]) * i32::from(points[l])))
    }

    #[inline(always)]
    fn test(self, sums: Self::Sums, points: [&[f32]; 2], row: [f32; 2], out: &mut [f32]) -> u32 {
        let ([units, bias], [unit, threshold]) = (points, row);
        (0..Self::LANES).fold(0, |bits, l| {
            let sum = sums[2 * l].wrapping_add(sums[2 * l + 1]) as f32;
            out[l] = (sum * units[l]).mul_add(unit, bias[l]);
            bits | u32::from(out[l] <= threshold) << l
        })
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{__m256i, __m512i, _CMP_LE_OQ};

    use bytemuck::{Pod, cast, cast_slice, pod_read_unaligned};
    use pulp::x86::{V3, V4};

    use super::{Integers, Pair};

    #[inline(always)]
    fn load<T: Pod, V: Pod>(values: &[T]) -> V {
        pod_read_unaligned(cast_slice(&values[..size_of::<V>() / size_of::<T>()]))
    }

    impl Integers for V3 {
        const LANES: usize = 8;

        type Sums = __m256i;

        #[inline(always)]
        fn add(self, sums: __m256i, row: Pair, points: &[Pair]) -> __m256i {
            let row = self.avx._mm256_set1_epi32(cast(row));
            self.avx2._mm256_add_epi32(sums, self.avx2._mm256_madd_epi16(row, load(points)))
        }

        #[inline(always)]
        fn test(self, sums: __m256i, points: [&[f32]; 2], row: [f32; 2], out: &mut [f32]) -> u32 {
            let (avx, [unit, threshold]) = (self.avx, row);
            let sums = avx._mm256_mul_ps(avx._mm256_cvtepi32_ps(sums), load(points[0]));
            let sums = self.fma._mm256_fmadd_ps(sums, avx._mm256_set1_ps(unit), load(points[1]));
            out[..8].copy_from_slice(&cast::<_, [f32; 8]>(sums));
            let holds = avx._mm256_cmp_ps::<_CMP_LE_OQ>(sums, avx._mm256_set1_ps(threshold));
            avx._mm256_movemask_ps(holds) as u32
        }
    }

    impl Integers for V4 {
        const LANES: usize = 16;

        type Sums = [i32; 16];

        #[inline(always)]
        fn add(self, sums: [i32; 16], row: Pair, points: &[Pair]) -> [i32; 16] {
            let row = self.avx512f._mm512_set1_epi32(cast(row));
            let products = self.avx512bw._mm512_madd_epi16(row, load(points));
            cast(self.avx512f._mm512_add_epi32(cast(sums), products))
        }

        #[inline(always)]
        fn test(self, sums: [i32; 16], points: [&[f32]; 2], row: [f32; 2], out: &mut [f32]) -> u32 {
            let (avx, [unit, threshold]) = (self.avx512f, row);
            let sums = avx._mm512_cvtepi32_ps(cast::<_, __m512i>(sums));
            let sums = avx._mm512_mul_ps(sums, load(points[0]));
            let sums = avx._mm512_fmadd_ps(sums, avx._mm512_set1_ps(unit), load(points[1]));
            out[..16].copy_from_slice(&cast::<_, [f32; 16]>(sums));
            avx._mm512_cmp_ps_mask::<_CMP_LE_OQ>(sums, avx._mm512_set1_ps(threshold)).into()
        }
    }
}
