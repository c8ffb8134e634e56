//! A loader's threads, and waiting for them to end.

use std::io;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError};

use crate::{Error, ErrorKind, Result};

/// How long a dropped loader waits for a thread that is stuck in the user's code.
const PATIENCE: Duration = Duration::from_secs(1);

/// As much as a main thread has, so that code that works with no workers works with them.
const STACK_BYTES: usize = 8 << 20;

/// Dropping this joins the threads that end in time, and detaches the rest.
#[derive(Default)]
pub(crate) struct Threads(Vec<(JoinHandle<()>, Receiver<()>)>);

impl Threads {
    /// Starts a thread that is not a worker.
    pub fn start(&mut self, name: &str, run: impl FnOnce() + Send + 'static) -> Result<()> {
        let started = self.spawn(format!("pinfeed-{name}"), run);
        started.map_err(|cause| Error::new(ErrorKind::Device, format!("cannot start a thread: {cause}")))
    }

    pub(super) fn spawn(&mut self, name: String, run: impl FnOnce() + Send + 'static) -> io::Result<()> {
        let (running, ended) = crossbeam_channel::bounded(0);
        let handle = thread::Builder::new().name(name).stack_size(STACK_BYTES).spawn(move || {
            let _running = running;
            run();
        })?;
        self.0.push((handle, ended));
        Ok(())
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        let deadline = Instant::now() + PATIENCE;
        for (handle, ended) in self.0.drain(..) {
            if ended.recv_deadline(deadline) == Err(RecvTimeoutError::Disconnected) {
                // A panic on the thread has already reached the loop as an error, or concerns no batch.
                let _ = handle.join();
            }
        }
    }
}
