//! Runs several Huffman decoders in turn in one thread.
//!
//! Each look-up waits for the one before it, so one decoder leaves most of a core idle. Lanes read
//! different parts of the stream and fill those gaps. That works only while no branch depends on the
//! data: a plan says which table to use at each position, and every rare event (a long code, the end of
//! a chunk, damage) is an empty table entry that stops all lanes.

use super::{
    Scan,
    code::Symbol,
    position::{self, POSITIONS},
    stream::Bits,
    tables::{TableChoices, Tables},
};

pub const LANES: usize = 4;

/// Where a lane stands.
#[derive(Clone, Copy, Default)]
pub struct Cursor {
    pub bit: usize,
    pub position: usize,
}

/// A look-up that a lane has just passed.
pub struct Step {
    pub lane: usize,
    /// The coefficient read, if the plan is for values.
    pub value: i16,
    /// Where the lane now stands.
    pub cursor: Cursor,
}

/// What a pass over the stream takes from it.
pub trait StepSink {
    fn plan(tables: &Tables) -> &TableChoices;

    /// # Safety
    ///
    /// The step's position must be below [`POSITIONS`].
    unsafe fn note(&mut self, step: Step);
}

/// Steps from 1 to [`LANES`] cursors until one meets a rare event, and returns that one's number.
#[inline(always)]
pub fn run(scan: Scan, cursors: &mut [Cursor], sink: impl StepSink) -> usize {
    match cursors.len() {
        1 => run_exactly::<1, _>(scan, cursors, sink),
        2 => run_exactly::<2, _>(scan, cursors, sink),
        3 => run_exactly::<3, _>(scan, cursors, sink),
        _ => run_exactly::<LANES, _>(scan, cursors, sink),
    }
}

/// The symbol at a cursor that has stopped short of its chunk's end, or what is wrong there.
#[inline(always)]
pub fn step_slowly(scan: Scan, cursor: &mut Cursor) -> Result<Symbol, &'static str> {
    if position::is_overrun(cursor.position) {
        return Err("a block has more than 64 coefficients");
    }
    let pair = scan.codes.of_block(position::block_at(cursor.position));
    let code = if position::is_before_block(cursor.position) { &pair.dc } else { &pair.ac };
    let symbol =
        code.read(scan.stream.bits().window(cursor.bit)).ok_or("it holds bits that are no Huffman code")?;
    cursor.bit += symbol.bits();
    cursor.position = position::advanced(cursor.position, symbol.advance);
    Ok(symbol)
}

#[inline(always)]
fn run_exactly<const N: usize, P: StepSink>(scan: Scan, cursors: &mut [Cursor], mut sink: P) -> usize {
    let cursors: &mut [Cursor; N] = cursors.try_into().expect("from 1 to LANES cursors");
    let (bits, tables) = (scan.stream.bits(), scan.tables);
    scan.set.run(
        #[inline(always)]
        move || {
            let mut lanes = [Lane { window: 0, position: 0 }; N];
            for (lane, cursor) in lanes.iter_mut().zip(&mut *cursors) {
                assert!(cursor.position < POSITIONS);
                lane.position = cursor.position;
                cursor.bit = bits.clamp(cursor.bit);
            }
            let stopped = 'steps: loop {
                for (lane, cursor) in lanes.iter_mut().zip(&*cursors) {
                    // SAFETY: the bit was clamped, and has since moved by at most one look-up for each
                    // coefficient of a chunk, as no plan leads on from a chunk's end.
                    unsafe { lane.refill(bits, cursor) };
                }
                // Spelled out, because the lanes stay in registers only if every loop is unrolled.
                macro_rules! step {
                    ($($n:literal)*) => {$(
                        // SAFETY: the positions were checked above, and steps keep them in range.
                        if $n < N && !unsafe { lanes[$n].step($n, tables, &cursors[$n], &mut sink) } {
                            rarely();
                            break 'steps $n;
                        }
                    )*};
                }
                step!(0 1 2 3  0 1 2 3  0 1 2 3  0 1 2 3);
                for (lane, cursor) in lanes.iter().zip(&mut *cursors) {
                    cursor.bit += lane.taken();
                }
            };
            for (lane, cursor) in lanes.iter().zip(cursors) {
                *cursor = Cursor { bit: cursor.bit + lane.taken(), position: lane.position };
            }
            stopped
        },
    )
}

/// The part of a cursor that lives in registers.
#[derive(Clone, Copy)]
struct Lane {
    /// The next bits, then a 1 that started lowest and so shows how many have been taken.
    window: u64,
    position: usize,
}

impl Lane {
    /// # Safety
    ///
    /// As for [`Bits::window_unchecked`].
    #[inline(always)]
    unsafe fn refill(&mut self, bits: Bits, cursor: &Cursor) {
        // SAFETY: the caller vouches for the bit.
        self.window = unsafe { bits.window_unchecked(cursor.bit) } | 1;
    }

    #[inline(always)]
    fn taken(&self) -> usize {
        self.window.trailing_zeros() as usize
    }

    /// Passes one look-up, or at a rare event returns false. `refilled` is the cursor at the last refill.
    ///
    /// # Safety
    ///
    /// The position must be below [`POSITIONS`]. It stays so.
    #[inline(always)]
    unsafe fn step<P: StepSink>(
        &mut self,
        lane: usize,
        tables: &Tables,
        refilled: &Cursor,
        sink: &mut P,
    ) -> bool {
        // SAFETY: the caller vouches for the position.
        let lookup = tables.look_up(unsafe { *P::plan(tables).get_unchecked(self.position) }, self.window);
        if lookup.is_empty() {
            return false;
        }
        let value = lookup.value(self.window);
        self.window = settled(self.window << lookup.bits());
        self.position = position::advanced(self.position, lookup.advance);
        let cursor = Cursor { bit: refilled.bit + self.taken(), position: self.position };
        // SAFETY: a step that finds an entry ends below `POSITIONS`, as every `TableChoices` promises.
        unsafe { sink.note(Step { lane, value, cursor }) };
        true
    }
}

#[cold]
fn rarely() {}

/// Makes the compiler compute `value` here. It would put that off, hold the operands, and run out of registers.
#[inline(always)]
fn settled(#[allow(unused_mut)] mut value: u64) -> u64 {
    #[cfg(all(any(target_arch = "x86_64", target_arch = "aarch64"), not(miri)))]
    // SAFETY: the assembly is only a comment.
    unsafe {
        std::arch::asm!("/* {0} */", inout(reg) value, options(nomem, nostack, preserves_flags));
    }
    value
}
