//! Expanding an LZ4 block.
//!
//! Game frames make many short sequences, and matches that overlap their own output. `lz4_flex`
//! copies those a byte at a time, and replay is 45% slower with it. Here, most sequences are the
//! same few wide copies, which run past their end into bytes that the next sequence writes again.

const MIN_MATCH: usize = 4;
/// A length that fills its half of the token goes on in further bytes.
const LONG: usize = 15;
/// The bytes of one wide copy.
const WIDE: usize = 16;
/// The bytes of a match that are copied before its length is looked at.
const STRIDE: usize = 4 * WIDE;

/// Fills `output` from `block`. `None` means that the block is damaged, or has another size.
pub(crate) fn expand(mut block: &[u8], output: &mut [u8]) -> Option<()> {
    let mut done = 0;
    loop {
        let token = usize::from(*block.split_off_first()?);
        let literals = token >> 4;
        match (block.first_chunk::<WIDE>(), output.get_mut(done..done + WIDE)) {
            (Some(source), Some(target)) if literals < LONG => {
                target.copy_from_slice(source);
                (block, done) = (&block[literals..], done + literals);
            }
            _ => {
                let literals = if literals == LONG { LONG + further(&mut block)? } else { literals };
                output.get_mut(done..done + literals)?.copy_from_slice(block.split_off(..literals)?);
                done += literals;
                if block.is_empty() {
                    return (done == output.len()).then_some(());
                }
            }
        }
        // A block ends with literals, so a byte always follows the distance.
        let &[low, high, next] = block.first_chunk()?;
        let distance = usize::from(u16::from_le_bytes([low, high]));
        let is_long = usize::from(token & LONG == LONG);
        let more = usize::from(next) & is_long.wrapping_neg();
        let mut len = MIN_MATCH + (token & LONG) + more;
        block = &block[2 + is_long..];
        if more == 255 {
            len += further(&mut block)?;
        }
        repeat(output.get_mut(done.checked_sub(distance)?..)?, distance, len)?;
        done += len;
    }
}

/// The sum of the bytes up to the first that is not 255.
#[inline]
fn further(block: &mut &[u8]) -> Option<usize> {
    let mut sum = 0;
    loop {
        let byte = *block.split_off_first()?;
        sum += usize::from(byte);
        if byte != 255 {
            return Some(sum);
        }
    }
}

/// Carries the first `period` bytes of `output` on for `len` more. Bytes after those may change.
#[inline]
fn repeat(output: &mut [u8], period: usize, len: usize) -> Option<()> {
    if period + len + STRIDE > output.len() {
        return repeat_exactly(output, period, len);
    }
    let mut at = 0;
    if let Some(short) = SHORT_PERIODS.get(period) {
        let first = u128::from_le_bytes(*output.first_chunk().filter(|_| period > 0)?) & short.mask;
        let pattern = first.wrapping_mul(short.copies).to_le_bytes();
        while at < len {
            let window = &mut output[period + at..][..STRIDE];
            // The `min` changes nothing, but lets the compiler drop the bounds checks.
            for number in 0..STRIDE / WIDE {
                window[number * short.step.min(WIDE)..][..WIDE].copy_from_slice(&pattern);
            }
            at += STRIDE / WIDE * short.step;
        }
    } else {
        while at < len {
            let window = &mut output[at..][..period + STRIDE];
            for start in (0..STRIDE).step_by(WIDE) {
                window.copy_within(start..start + WIDE, period + start);
            }
            at += STRIDE;
        }
    }
    Some(())
}

/// How to repeat a period that is shorter than one wide copy.
#[derive(Clone, Copy)]
struct ShortPeriod {
    /// Keeps one period's bytes.
    mask: u128,
    /// Has a 1 where each period starts, so that a product with one period repeats it.
    copies: u128,
    /// The bytes of the whole periods in one wide copy.
    step: usize,
}

const SHORT_PERIODS: [ShortPeriod; WIDE] = {
    let mut table = [ShortPeriod { mask: 0, copies: 0, step: 0 }; WIDE];
    let mut period = 1;
    while period < WIDE {
        let (mut copies, mut start) = (0, 0);
        while start < WIDE {
            copies |= 1 << (8 * start);
            start += period;
        }
        table[period] = ShortPeriod { mask: (1 << (8 * period)) - 1, copies, step: WIDE / period * period };
        period += 1;
    }
    table
};

/// For the end of the output, where no copy may run over. Each copy doubles the part that is done.
#[inline(never)]
fn repeat_exactly(output: &mut [u8], period: usize, len: usize) -> Option<()> {
    let output = output.get_mut(..period + len).filter(|_| period > 0)?;
    let mut done = period;
    while done < output.len() {
        let more = done.min(output.len() - done);
        output.copy_within(..more, done);
        done += more;
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use lz4_flex::block::{compress, decompress_into};
    use pinfeed_core::Rng;

    use super::expand;

    /// Noise and repeats, of every short period and of lengths on both sides of each threshold.
    fn patterned(rng: &mut Rng) -> Vec<u8> {
        let mut bytes = Vec::new();
        for _ in 0..rng.below(12) {
            let longest = [4, 20, 80, 700][rng.below(4)];
            bytes.extend((0..=rng.below(longest)).map(|_| rng.next_u64() as u8));
            let farthest = [18, 70, 5000][rng.below(3)];
            let (period, longest) = (1 + rng.below(bytes.len().min(farthest)), [24, 140, 900][rng.below(3)]);
            (0..rng.below(longest)).for_each(|_| bytes.push(bytes[bytes.len() - period]));
        }
        bytes
    }

    #[test]
    fn a_block_fills_an_output_of_its_own_size_and_no_other() {
        let mut rng = Rng::new(1);
        for _ in 0..5000 {
            let bytes = patterned(&mut rng);
            let (block, mut output) = (compress(&bytes), vec![0xaa; bytes.len()]);
            assert_eq!(expand(&block, &mut output), Some(()));
            assert_eq!(output, bytes);
            assert_eq!(expand(&block, &mut vec![0; bytes.len() + 1]), None);
            assert!(bytes.is_empty() || expand(&block, &mut output[1..]).is_none());
        }
    }

    #[test]
    fn a_damaged_block_gives_what_another_decoder_gives() {
        let mut rng = Rng::new(2);
        for _ in 0..20_000 {
            let bytes = patterned(&mut rng);
            let mut block = compress(&bytes);
            let place = rng.below(block.len());
            match rng.below(4) {
                0 => block.truncate(place),
                1 => block[place] = 0,
                _ => block[place] = rng.next_u64() as u8,
            }
            let (mut ours, mut theirs) = (vec![0; bytes.len()], vec![0; bytes.len()]);
            let is_whole = decompress_into(&block, &mut theirs).is_ok_and(|len| len == bytes.len());
            assert_eq!(expand(&block, &mut ours).map(|()| ours), is_whole.then_some(theirs));
        }
    }
}
