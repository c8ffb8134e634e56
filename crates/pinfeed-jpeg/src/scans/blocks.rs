//! What each kind of scan does to one block.
//!
//! `nonzero` has a bit for each AC coefficient that is not zero, in zigzag order. A block outside the region is
//! given as `None`, and since all here is inlined, no work is done for its values.

use super::bits::BitReader;
use super::table::{END, Table};
use crate::kernels::{Block, SLOTS};

const OVERRUN: &str = "a block has more than 64 coefficients";

pub type Outcome = Result<(), &'static str>;

#[inline(always)]
pub fn first_dc(bits: &mut BitReader, table: &Table, predictor: &mut i16) -> Outcome {
    let window = bits.refill();
    let lookup = table.read(window)?;
    bits.skip(lookup.bits.into());
    *predictor = predictor.wrapping_add(lookup.value(window));
    Ok(())
}

/// Reads a band of AC coefficients. `ended` counts the further blocks that have nothing new in it.
pub struct BandReader<'a> {
    pub table: &'a Table,
    pub first: u32,
    pub last: u32,
    pub low_bit: u8,
}

impl BandReader<'_> {
    #[inline(always)]
    pub fn first_ac(
        &self,
        bits: &mut BitReader,
        ended: &mut u32,
        nonzero: &mut u64,
        mut block: Option<&mut Block>,
    ) -> Outcome {
        if *ended > 0 {
            *ended -= 1;
            return Ok(());
        }
        let (mut k, mut found) = (self.first, *nonzero);
        while k <= self.last {
            let window = bits.refill();
            let lookup = self.table.read(window)?;
            bits.skip(lookup.bits.into());
            k += u32::from(lookup.run);
            if k > self.last {
                if lookup.run != END {
                    return Err(OVERRUN);
                }
                *ended = (1 << lookup.size) + lookup.extra(window) as u32 - 1;
                break;
            }
            found |= u64::from(lookup.size > 0) << k;
            if let Some(block) = &mut block {
                *coefficient(block, k) = lookup.value(window) << self.low_bit;
            }
            k += 1;
        }
        *nonzero = found;
        Ok(())
    }

    /// Each symbol places a new coefficient after a run of zeros, and is followed by one more bit for each
    /// older coefficient on the way.
    #[inline(always)]
    pub fn refined_ac(
        &self,
        bits: &mut BitReader,
        ended: &mut u32,
        nonzero: &mut u64,
        mut block: Option<&mut Block>,
    ) -> Outcome {
        let older = *nonzero & (u64::MAX << self.first) & (u64::MAX >> (63 - self.last));
        let (mut k, mut found, mut corrections) = (self.first, *nonzero, 0);
        while *ended == 0 && k <= self.last {
            let window = bits.refill();
            let lookup = self.table.read(window)?;
            bits.skip(lookup.bits.into());
            if lookup.run == END {
                *ended = (1 << lookup.size) + lookup.extra(window) as u32;
                break;
            }
            let passed = place_of_one(!(older >> k), lookup.run.into());
            k += passed;
            if k > self.last {
                return Err(OVERRUN);
            }
            corrections = bits.append_to(corrections, passed - u32::from(lookup.run));
            found |= u64::from(lookup.size) << k;
            if let Some(block) = &mut block {
                *coefficient(block, k) =
                    (2 * lookup.extra(window) as i16 - i16::from(lookup.size)) << self.low_bit;
            }
            k += 1;
        }
        if *ended > 0 {
            *ended -= 1;
            bits.refill();
            corrections = bits.append_to(corrections, (older >> k).count_ones());
        }
        *nonzero = found;
        if let Some(block) = block {
            correct(block, older, corrections, self.low_bit);
        }
        Ok(())
    }
}

/// Moves each of the `older` coefficients away from zero by its bit of `corrections`, the last one's being lowest.
#[inline(always)]
fn correct(block: &mut Block, mut older: u64, corrections: u64, low_bit: u8) {
    let mut corrections = corrections.wrapping_shl(older.count_zeros());
    while older != 0 {
        let value = coefficient(block, older.trailing_zeros());
        let step = ((*value >> 15) | 1) << low_bit;
        *value = value.wrapping_add(step & (corrections as i64 >> 63) as i16);
        (older, corrections) = (older & (older - 1), corrections << 1);
    }
}

#[inline(always)]
fn coefficient(block: &mut Block, k: u32) -> &mut i16 {
    &mut block.0[SLOTS[k as usize % 64] % 64]
}

/// The place of the set bit that has `earlier` others below it, or 64. A branch here would seldom be foreseen, and
/// `pdep` is very slow on some processors, so the usual case is looked up.
#[inline(always)]
fn place_of_one(word: u64, earlier: u32) -> u32 {
    let (in_low, in_both) = ((word as u8).count_ones(), (word as u16).count_ones());
    if earlier >= in_both {
        return (0..earlier).fold(word, |word, _| word & word.wrapping_sub(1)).trailing_zeros();
    }
    let (start, earlier) =
        std::hint::select_unpredictable(earlier < in_low, (0, earlier), (8, earlier.wrapping_sub(in_low)));
    start + u32::from(PLACES[usize::from((word >> start) as u8)][earlier as usize % 8])
}

/// The places of each byte's set bits.
static PLACES: [[u8; 8]; 256] = {
    let (mut places, mut entry) = ([[0; 8]; 256], 0);
    while entry < 256 * 8 {
        let (byte, bit) = (entry / 8, entry % 8);
        if byte >> bit & 1 == 1 {
            places[byte][(byte as u32 & ((1 << bit) - 1)).count_ones() as usize] = bit as u8;
        }
        entry += 1;
    }
    places
};
