//! Which side may go on: the minimum fill, and the limit on samples per insert.

/// One side may always go on, so the two never wait for each other.
///
/// That holds for every batch size, because a draw is not measured against what it has earned: it
/// may start once the draws before it are paid for, and the inserts after it pay for it in turn.
#[derive(Clone, Copy)]
pub(crate) struct Pace {
    pub min_fill: u64,
    pub samples_per_insert: Option<f64>,
    /// How many inserts the writers may be ahead. It is at least 1.
    pub lead: u64,
}

impl Pace {
    pub fn may_insert(&self, inserted: u64, sampled: u64) -> bool {
        self.inserts_due(sampled).is_none_or(|due| inserted < due.saturating_add(self.lead))
    }

    pub fn may_draw(&self, inserted: u64, sampled: u64) -> bool {
        inserted >= self.inserts_due(sampled).unwrap_or(self.min_fill)
    }

    /// The inserts that pay for `sampled` samples. Those of the minimum fill pay for none.
    fn inserts_due(&self, sampled: u64) -> Option<u64> {
        Some(self.min_fill.saturating_add((sampled as f64 / self.samples_per_insert?).ceil() as u64))
    }
}
