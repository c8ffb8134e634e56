//! Runs several Huffman decoders in turn in one thread.
//!
//! Each look-up waits for the one before it, so one decoder leaves most of a core idle. Lanes read
//! different parts of the stream and fill those gaps. That works only while no branch depends on
//! the data: a *plan* says which table to use at each position of a chunk of blocks, and every rare
//! event (a long code, the chunk's end, damage) is an empty table entry that stops all lanes.

use super::stream::Bits;
use crate::kernels::InstructionSet;

pub const LANES: usize = 4;

/// The blocks that a lane reads between two stops: a whole number of MCUs of every kind.
pub const CHUNK: usize = 24;

/// The most bits that a table entry may take, so that one window serves four steps.
pub const MAX_STEP_BITS: usize = Bits::WINDOW / 4;

/// Where a lane stands.
#[derive(Clone, Copy, Default)]
pub struct Cursor {
    pub bit: usize,
    /// A place in the pass's plan.
    pub position: usize,
}

/// One look-up of a pass.
pub trait Step {
    /// The positions in the plan.
    const POSITIONS: usize;

    /// Moves `cursor` and `window` past what the window starts with. At a rare event it moves nothing,
    /// and returns false.
    ///
    /// # Safety
    ///
    /// `cursor.position` must be below `POSITIONS`. Implementations keep it so.
    unsafe fn step(&mut self, lane: usize, window: &mut u64, cursor: &mut Cursor) -> bool;
}

/// Steps from 1 to [`LANES`] cursors until one meets a rare event, and returns that one's number.
#[inline(always)]
pub fn run(set: InstructionSet, bits: Bits, cursors: &mut [Cursor], pass: impl Step) -> usize {
    match cursors.len() {
        1 => run_exactly::<1, _>(set, bits, cursors, pass),
        2 => run_exactly::<2, _>(set, bits, cursors, pass),
        3 => run_exactly::<3, _>(set, bits, cursors, pass),
        _ => run_exactly::<LANES, _>(set, bits, cursors, pass),
    }
}

#[inline(always)]
fn run_exactly<const N: usize, S: Step>(
    set: InstructionSet,
    bits: Bits,
    saved: &mut [Cursor],
    mut pass: S,
) -> usize {
    let saved: &mut [Cursor; N] = saved.try_into().expect("from 1 to LANES cursors");
    set.run(
        #[inline(always)]
        move || {
            let mut cursors = *saved;
            assert!(cursors.iter().all(|cursor| cursor.position < S::POSITIONS));
            let stopped = 'steps: loop {
                let mut windows = [0; N];
                for lane in 0..N {
                    windows[lane] = bits.window(cursors[lane].bit);
                }
                // Spelled out, because the lanes stay in registers only if every loop is unrolled.
                macro_rules! step {
                    ($($lane:literal)*) => {$(if $lane < N {
                        // SAFETY: positions were checked above, and `step` keeps them in range.
                        if !unsafe { pass.step($lane, &mut windows[$lane], &mut cursors[$lane]) } {
                            break 'steps $lane;
                        }
                    })*};
                }
                step!(0 1 2 3  0 1 2 3  0 1 2 3  0 1 2 3);
            };
            *saved = cursors;
            stopped
        },
    )
}

/// Names one table within a [`Tables`], which it cannot reach outside of.
///
/// The number is the table's offset. Tables are placed so that its low six bits are also the shift
/// that turns a window into an index, which saves a load in every step.
#[derive(Clone, Copy)]
pub struct TableId(u16);

impl TableId {
    /// A table that stays empty, and so stops a lane.
    pub const STOP: Self = Self::new(0, 1);

    /// Table `number`, indexed by the first `width` bits of a window.
    pub const fn new(number: usize, width: usize) -> Self {
        assert!(number < TABLE_COUNT && 1 <= width && width <= MAX_WIDTH);
        Self((number * TABLE_STRIDE + 64 - width) as u16)
    }

    pub const fn width(self) -> usize {
        64 - self.0 as usize % 64
    }
}

const TABLE_COUNT: usize = 10;
const MAX_WIDTH: usize = 12;
const TABLE_STRIDE: usize = (1 << MAX_WIDTH) + 64;

/// The look-up tables of one pass, side by side.
pub struct Tables<T>([T; TABLE_COUNT * TABLE_STRIDE]);

impl<T: Copy> Tables<T> {
    pub fn new(empty: T) -> Self {
        Self([empty; TABLE_COUNT * TABLE_STRIDE])
    }

    pub fn table_mut(&mut self, id: TableId) -> &mut [T] {
        &mut self.0[id.0.into()..][..1 << id.width()]
    }

    #[inline(always)]
    pub fn look_up(&self, id: TableId, window: u64) -> &T {
        let index = usize::from(id.0) + window.wrapping_shr(id.0.into()) as usize;
        // SAFETY: the shift leaves `width` bits, and `TableId::new` puts that many entries within one stride.
        unsafe { self.0.get_unchecked(index) }
    }
}
