//! Numbers of any width up to 32 bits, packed lowest bit first.

pub fn width_of(largest: usize) -> u8 {
    (usize::BITS - largest.leading_zeros()) as u8
}

/// Appends each number in its width, and zeros up to a whole byte.
pub fn pack(numbers: impl Iterator<Item = (u32, u8)>, bytes: &mut Vec<u8>) {
    let (mut pending, mut pending_bits) = (0u64, 0);
    for (number, width) in numbers {
        pending |= u64::from(number) << pending_bits;
        pending_bits += width;
        while pending_bits >= 8 {
            bytes.push(pending as u8);
            (pending, pending_bits) = (pending >> 8, pending_bits - 8);
        }
    }
    bytes.extend((pending_bits > 0).then_some(pending as u8));
}

/// The number that starts at `bit`, which is inside `bytes` or at their end.
pub fn unpack(bytes: &[u8], bit: usize, width: u8) -> u32 {
    let window = bytes[bit / 8..].iter().take(5).rev().fold(0, |window, &byte| window << 8 | u64::from(byte));
    ((window >> (bit % 8)) & ((1 << width) - 1)) as u32
}
