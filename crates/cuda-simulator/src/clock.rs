//! What a stream, an event or a thread knows to have happened, and when.

/// One piece of work: the `tick`th of its stream.
#[derive(Clone, Copy)]
pub struct Stamp {
    pub stream: usize,
    pub tick: u64,
}

/// A vector clock, and a virtual time.
#[derive(Clone, Default)]
pub struct Clock {
    /// For each stream, how much of its work is known to have finished.
    ticks: Vec<u64>,
    pub milliseconds: f64,
}

impl Clock {
    /// Learns all that `other` knows, and waits for its time.
    pub fn join(&mut self, other: &Self) {
        self.ticks.resize(self.ticks.len().max(other.ticks.len()), 0);
        for (ours, theirs) in self.ticks.iter_mut().zip(&other.ticks) {
            *ours = (*ours).max(*theirs);
        }
        self.milliseconds = self.milliseconds.max(other.milliseconds);
    }

    /// Adds a piece of work to `stream`, whose clock this is.
    pub fn tick(&mut self, stream: usize) -> Stamp {
        self.ticks.resize(self.ticks.len().max(stream + 1), 0);
        self.ticks[stream] += 1;
        Stamp { stream, tick: self.ticks[stream] }
    }

    pub fn follows(&self, work: Stamp) -> bool {
        self.ticks.get(work.stream).is_some_and(|&tick| tick >= work.tick)
    }
}
