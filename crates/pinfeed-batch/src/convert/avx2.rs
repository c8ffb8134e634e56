//! The conversion in AVX2, 24 values at a time.

use std::arch::x86_64::*;
use std::array;

use super::Conversion;
use crate::DType;

/// Converts as many bytes of `pixels` as fill the vectors, and returns how many.
#[target_feature(enable = "avx2,f16c")]
pub fn convert(conversion: &Conversion, pixels: &[u8], row: &mut [u8], bypass_cache: bool) -> usize {
    match conversion.output {
        DType::F32 if bypass_cache => {
            kernel(conversion, pixels, row, |values, out| stream_f32(values, out));
            // Streamed stores are not ordered with the later store that publishes the row.
            #[allow(unused_unsafe, reason = "the call is unsafe in the oldest Rust that we support")]
            // SAFETY: the processor has SSE, and a fence only orders stores.
            unsafe {
                _mm_sfence();
            }
        }
        DType::F32 => {
            kernel(conversion, pixels, row, |values, out: &mut [u8; 32]| *out = bytemuck::cast(values))
        }
        DType::F16 => kernel(conversion, pixels, row, |values, out: &mut [u8; 16]| {
            *out = bytemuck::cast(_mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(values));
        }),
        DType::BF16 => kernel(conversion, pixels, row, |values, out: &mut [u8; 16]| {
            *out = bytemuck::cast(narrow(round_to_bf16(values)));
        }),
        _ => kernel(conversion, pixels, row, |values, out: &mut [u8; 8]| {
            let words = narrow(_mm256_cvttps_epi32(values));
            *out = _mm_cvtsi128_si64(_mm_packus_epi16(words, words)).to_ne_bytes();
        }),
    }
    pixels.len() / 24 * 24
}

/// Runs over `pixels`, and has `store` write each 8 results as `BYTES` bytes.
#[inline]
#[target_feature(enable = "avx2,f16c")]
fn kernel<const BYTES: usize>(
    conversion: &Conversion,
    pixels: &[u8],
    row: &mut [u8],
    store: impl Fn(__m256, &mut [u8; BYTES]),
) {
    // Which of a group's 24 bytes goes to lane `lane` of its vector `vector`.
    let source = |vector, lane| if conversion.transposes() { 3 * lane + vector } else { 8 * vector + lane };
    let by_channel = |values: [f32; 3]| -> [__m256; 3] {
        array::from_fn(|vector| {
            bytemuck::cast::<[f32; 8], _>(array::from_fn(|lane| values[source(vector, lane) % 3]))
        })
    };
    let (scale, shift) = (by_channel(conversion.scale), by_channel(conversion.shift));
    let finish = |vector: usize, levels| {
        _mm256_add_ps(_mm256_mul_ps(_mm256_cvtepi32_ps(levels), scale[vector]), shift[vector])
    };
    let groups = pixels.as_chunks::<24>().0;

    if conversion.transposes() {
        let (red, rest) = row.split_at_mut(row.len() / 3);
        let (green, blue) = rest.split_at_mut(red.len());
        let [red, green, blue] = [red, green, blue].map(|plane| plane.as_chunks_mut::<BYTES>().0);
        for (((group, red), green), blue) in groups.iter().zip(red).zip(green).zip(blue) {
            let both = _mm256_set_m128i(
                bytemuck::pod_read_unaligned(&group[8..]),
                bytemuck::pod_read_unaligned(&group[..16]),
            );
            for (channel, out) in [red, green, blue].into_iter().enumerate() {
                store(finish(channel, _mm256_shuffle_epi8(both, pick_channel(channel as i32))), out);
            }
        }
    } else {
        for (group, outs) in groups.iter().zip(row.as_chunks_mut::<BYTES>().0.as_chunks_mut::<3>().0) {
            for (vector, (levels, out)) in group.as_chunks::<8>().0.iter().zip(outs).enumerate() {
                store(
                    finish(vector, _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(i64::from_ne_bytes(*levels)))),
                    out,
                );
            }
        }
    }
}

/// The shuffle that widens one channel of 8 pixels, whose bytes 0 to 15 are in the low half of a
/// vector and 8 to 23 in the high half.
#[inline]
#[target_feature(enable = "avx2")]
fn pick_channel(channel: i32) -> __m256i {
    // An index with its top bit set gives a zero.
    let zero_above = -0x100;
    _mm256_add_epi32(_mm256_setr_epi32(0, 3, 6, 9, 4, 7, 10, 13), _mm256_set1_epi32(zero_above + channel))
}

/// The top 16 bits of each value, rounded to nearest and ties to even. No value is a NaN.
#[inline]
#[target_feature(enable = "avx2")]
fn round_to_bf16(values: __m256) -> __m256i {
    let bits = _mm256_castps_si256(values);
    let odd = _mm256_and_si256(_mm256_srli_epi32::<16>(bits), _mm256_set1_epi32(1));
    _mm256_srli_epi32::<16>(_mm256_add_epi32(bits, _mm256_add_epi32(odd, _mm256_set1_epi32(0x7fff))))
}

#[inline]
#[target_feature(enable = "avx2")]
fn narrow(values: __m256i) -> __m128i {
    _mm_packus_epi32(_mm256_castsi256_si128(values), _mm256_extracti128_si256::<1>(values))
}

/// Stores without first reading the cache line from memory, where the address allows it.
#[inline]
#[target_feature(enable = "avx2")]
fn stream_f32(values: __m256, out: &mut [u8; 32]) {
    let address = out.as_mut_ptr().cast::<__m256>();
    if address.is_aligned() {
        // SAFETY: `out` is 32 writable bytes and is aligned. The caller fences before they are used.
        unsafe { _mm256_stream_ps(address.cast(), values) };
    } else {
        *out = bytemuck::cast(values);
    }
}
