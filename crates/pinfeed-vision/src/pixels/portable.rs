//! Moving pixels on any processor.

/// Copies a row, last pixel first.
#[inline(always)]
pub fn mirror(from: &[u8], to: &mut [u8], channels: usize) {
    fn reverse<T: Copy>(from: &[T], to: &mut [T]) {
        to.iter_mut().zip(from.iter().rev()).for_each(|(to, from)| *to = *from);
    }
    match channels {
        1 => reverse(from, to),
        _ => reverse(from.as_chunks::<3>().0, to.as_chunks_mut().0),
    }
}

#[inline(always)]
pub fn interleave([red, green, blue]: [&[u8]; 3], out: &mut [u8]) {
    for (((pixel, red), green), blue) in out.as_chunks_mut().0.iter_mut().zip(red).zip(green).zip(blue) {
        *pixel = [*red, *green, *blue];
    }
}
