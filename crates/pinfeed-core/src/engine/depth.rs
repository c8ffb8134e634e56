//! How many steps are in flight.

const LEAST_BY_DEFAULT: usize = 3;

#[derive(Clone, Copy)]
pub(crate) struct Depth {
    pub steps: usize,
    /// The workers and the samples of a step, unless the depth is fixed.
    load: Option<(usize, usize)>,
}

impl Depth {
    /// With no workers it is 0, and a step is made when it is asked for.
    pub fn new(chosen: Option<usize>, workers: usize, step_samples: usize) -> Self {
        match chosen {
            _ if workers == 0 => Self { steps: 0, load: None },
            Some(steps) => Self { steps, load: None },
            None => Self { steps: enough(workers, step_samples, 1), load: Some((workers, step_samples)) },
        }
    }

    /// Moves one step towards the depth for runs of `run_len`. Only quick samples come in long runs, and those
    /// are small, so the memory ahead stays about the same for each worker.
    pub fn follow(&mut self, run_len: usize) {
        if let Some((workers, step_samples)) = self.load {
            self.steps = enough(workers, step_samples, run_len).clamp(self.steps - 1, self.steps + 1);
        }
    }
}

/// One step more than two runs a worker, as the oldest is often done and waiting.
fn enough(workers: usize, step_samples: usize, run_len: usize) -> usize {
    LEAST_BY_DEFAULT.max((2 * workers * run_len).div_ceil(step_samples) + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_gives_each_worker_two_runs_and_a_choice_stays() {
        let settled = |mut depth: Depth, run_len| {
            (0..200).for_each(|_| depth.follow(run_len));
            depth
        };
        let of_tiny_samples = settled(Depth::new(None, 192, 256), 64);
        assert_eq!((of_tiny_samples.steps, settled(of_tiny_samples, 1).steps), (97, 3));
        assert_eq!(settled(Depth::new(Some(2), 192, 256), 64).steps, 2);
    }
}
