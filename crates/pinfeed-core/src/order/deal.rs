//! Dealing the positions of an epoch out to ranks, a step at a time.

use std::ops::Range;

/// The rules of the deal. Each device of each rank is a seat, and gets one batch a step.
///
/// A step depends only on how many positions remain, so a run can go on from any position with any
/// number of seats.
#[derive(Clone, Debug)]
pub(crate) struct Dealer {
    pub batch_size: u64,
    pub seats: u64,
    /// This rank's.
    pub own_seats: Range<u64>,
    pub drop_last: bool,
    pub allow_uneven: bool,
}

/// One step's positions.
pub(super) struct Hand {
    /// This rank's batches, in the order of its devices. Only an uneven or dropped step lacks some.
    pub batches: Vec<Range<u64>>,
    /// Where the next step starts, or `None` at the end of the epoch.
    pub next: Option<u64>,
}

/// The positions left cannot give every seat the same number of batches.
pub(super) struct Uneven;

impl Dealer {
    /// The step that starts at `from`, in an epoch of `len` positions.
    pub(super) fn deal(&self, from: u64, len: u64) -> Result<Hand, Uneven> {
        let (left, full) = (len - from, self.full_step());
        let taken = match left {
            _ if self.drop_last => {
                if left < full {
                    0
                } else {
                    full
                }
            }
            // A full step now would leave some seat nothing for the last, so share the two evenly.
            _ if left > full && left - full < self.seats && self.batch_size > 1 => left.div_ceil(2),
            _ => left.min(full),
        };
        if (1..self.seats).contains(&taken) && !self.allow_uneven {
            return Err(Uneven);
        }
        let (each, extra) = (taken / self.seats, taken % self.seats);
        let start = |seat: u64| from + seat * each + seat.min(extra);
        let batches = self.own_seats.clone().map(|seat| start(seat)..start(seat + 1));
        let goes_on = left - taken >= if self.drop_last { full } else { 1 };
        Ok(Hand {
            batches: batches.filter(|batch| !batch.is_empty()).collect(),
            next: goes_on.then_some(from + taken),
        })
    }

    /// How many steps this rank takes from `from` to the end of the epoch.
    pub(super) fn steps(&self, from: u64, len: u64) -> Result<u64, Uneven> {
        // Only the last two can be other than full.
        let mut steps = ((len - from) / self.full_step()).saturating_sub(1);
        let mut next = Some(from + steps * self.full_step());
        while let Some(from) = next {
            let hand = self.deal(from, len)?;
            steps += u64::from(!hand.batches.is_empty());
            next = hand.next;
        }
        Ok(steps)
    }

    pub(super) fn full_step(&self) -> u64 {
        self.batch_size.saturating_mul(self.seats)
    }
}
