//! From floats to levels.

/// The level nearest to `value`.
#[inline(always)]
pub fn round(value: f32) -> u8 {
    // From 2^23 on, an f32's last bits count whole numbers. A cast would not become a vector.
    (most(0.0, least(255.0, value)) + 8_388_608.0).to_bits() as u8
}

/// The level at or below `value`, which is how torchvision ends most effects. What falls short of a
/// level by a rounding error counts as that level.
#[inline(always)]
pub fn round_down(value: f32) -> u8 {
    round(value - 0.499_96)
}

// One instruction each, where `f32::min` and `f32::max` take care over NaN.
#[inline(always)]
pub fn least(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline(always)]
pub fn most(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}
