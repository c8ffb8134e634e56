//! The transfer thread, which copies pinned slots into device slots on the side stream.
//!
//! It makes every call that waits for the device, so that neither the workers nor the loop need to.
//! It sees each copy out before it starts the next. A busy compute stream therefore delays `free`,
//! then the copies, then the loop, and pinned slots never outnumber the batches in flight by more than one.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};
use parking_lot::Mutex;
use pinfeed_batch::internal::{CopyObserver, RingSettings, Span};

use crate::device_slot::DeviceSlot;
use crate::driver::{Context, Event, Result, SideStream};
use crate::kernel::Kernels;
use crate::pinned::PinnedSlot;
use crate::pool::{Lease, SlotPool};
use crate::waits::Wait;

/// How long a drop waits for a busy device. After that the thread frees the slots in its own time.
const PATIENCE: Duration = Duration::from_secs(1);

/// The compute stream has yet to reach the batch delivered last, so a copy into its slot would stall.
const RESTING_DEVICE_SLOTS: usize = 1;

/// A pinned slot, and how many of its bytes a batch fills.
type Filled = (Lease<PinnedSlot>, usize);

/// A batch that has been handed to the thread. Dropping it returns whichever slot it is in.
pub struct QueuedCopy {
    /// The pinned slot, until its turn comes. The queue's hold is weak, so cancelled batches cannot pile up.
    _waiting: Arc<Mutex<Option<Filled>>>,
    sent: Receiver<Result<Lease<DeviceSlot>>>,
    slot: Option<Result<Lease<DeviceSlot>>>,
}

impl QueuedCopy {
    /// Waits until `receive` will not, and says whether that came before `deadline`.
    pub fn wait(&mut self, deadline: Option<Instant>) -> bool {
        if self.slot.is_none() {
            let limit =
                deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
            match self.sent.recv_timeout(limit) {
                Err(RecvTimeoutError::Timeout) => return false,
                sent => self.slot = sent.ok(),
            }
        }
        true
    }

    /// The device slot, once the copy into it has been queued. The copy may still be running.
    pub fn receive(mut self) -> Result<Lease<DeviceSlot>> {
        self.wait(None);
        self.slot.ok_or("the transfer thread has stopped")?
    }
}

enum Job {
    Copy(Weak<Mutex<Option<Filled>>>, Sender<Result<Lease<DeviceSlot>>>),
    /// Freeing pinned memory waits for the whole device.
    Free(PinnedSlot),
}

#[derive(Default)]
struct Progress {
    stopping: AtomicBool,
    copy_time: Mutex<Duration>,
}

/// The handle of the thread. Drop it after every slot, and the thread is the one that frees them.
pub struct Transfer {
    pub pinned: Arc<SlotPool<PinnedSlot>>,
    progress: Arc<Progress>,
    /// Dropped after the pool, and before the wait.
    jobs: Sender<Job>,
    _ended: Ended,
}

/// Disconnects when the thread has freed all that it held.
struct Ended(Receiver<()>);

impl Drop for Ended {
    fn drop(&mut self) {
        let _ = self.0.recv_timeout(PATIENCE);
    }
}

impl Transfer {
    pub fn start(
        context: &Arc<Context>,
        side: Arc<SideStream>,
        kernels: Kernels,
        settings: &RingSettings,
    ) -> Result<Self> {
        let (jobs, queue) = crossbeam_channel::unbounded();
        let (alive, ended) = crossbeam_channel::bounded(0);
        let (pinned, progress) = (SlotPool::new(0), Arc::<Progress>::default());
        let copier = Copier {
            side,
            started: Event::new(context)?,
            _pinned: pinned.clone(),
            slots: SlotPool::new(RESTING_DEVICE_SLOTS),
            first_slots: settings.depth + 1 + RESTING_DEVICE_SLOTS,
            kernels: Arc::new(kernels),
            progress: progress.clone(),
            observer: settings.observer.clone(),
            context: context.clone(),
            _alive: alive,
        };
        thread::Builder::new().name("pinfeed-copy".into()).spawn(move || copier.run(queue))?;
        Ok(Self { pinned, progress, jobs, _ended: Ended(ended) })
    }

    /// Has the first `bytes` of `slot` copied.
    pub fn send(&self, slot: Lease<PinnedSlot>, bytes: usize) -> QueuedCopy {
        let waiting = Arc::new(Mutex::new(Some((slot, bytes))));
        let (reply, sent) = crossbeam_channel::bounded(1);
        let _ = self.jobs.send(Job::Copy(Arc::downgrade(&waiting), reply));
        QueuedCopy { _waiting: waiting, sent, slot: None }
    }

    pub fn free(&self, slot: PinnedSlot) {
        let _ = self.jobs.send(Job::Free(slot));
    }

    pub fn copy_time(&self) -> Duration {
        *self.progress.copy_time.lock()
    }

    /// Abandons the copies that have not begun.
    pub fn stop(&self) {
        self.progress.stopping.store(true, Ordering::Relaxed);
    }
}

/// What the thread owns.
struct Copier {
    side: Arc<SideStream>,
    /// Recorded before each copy, to time it.
    started: Event,
    _pinned: Arc<SlotPool<PinnedSlot>>,
    slots: Arc<SlotPool<DeviceSlot>>,
    first_slots: usize,
    kernels: Arc<Kernels>,
    progress: Arc<Progress>,
    observer: Option<CopyObserver>,
    context: Arc<Context>,
    /// Dropped last.
    _alive: Sender<()>,
}

impl Copier {
    fn run(self, queue: Receiver<Job>) {
        for job in queue.into_iter().filter(|_| !self.progress.stopping.load(Ordering::Relaxed)) {
            match job {
                Job::Copy(waiting, reply) => {
                    if let Some(batch) = waiting.upgrade().and_then(|waiting| waiting.lock().take()) {
                        self.copy(batch, reply);
                    }
                }
                Job::Free(slot) => drop(slot),
            }
        }
    }

    fn copy(&self, (mut pinned, bytes): Filled, reply: Sender<Result<Lease<DeviceSlot>>>) {
        let start = Instant::now();
        let queued = self.queue_copy(&mut pinned, bytes);
        let began = queued.is_ok();
        // Sent only now that `ready` is recorded: waiting for an unrecorded event returns at once.
        let _ = reply.send(queued);
        drop(reply);

        // Even after a failure a copy may be reading the pinned slot, which returns when it drops.
        if self.context.note(Wait::WorkersForCopy.by(|| pinned.copied.wait())).is_some() && began {
            let time =
                self.context.note(pinned.copied.event().since(&self.started)).flatten().unwrap_or_default();
            *self.progress.copy_time.lock() += time;
            // A copy may wait long for its device slot, so its start is counted back from its end.
            let ended = Instant::now();
            self.observer.iter().for_each(|observe| observe(ended - time.min(ended - start), ended));
        }
    }

    fn queue_copy(&self, pinned: &mut PinnedSlot, bytes: usize) -> Result<Lease<DeviceSlot>> {
        let _span = Span::Copy.enter();
        let make = |bytes| DeviceSlot::new(&self.context, &self.kernels, bytes);
        // All at the first batch: later, the framework's cache may have taken the rest of the device.
        self.slots.stock(self.first_slots, bytes, make)?;
        let mut slot = self.slots.lend(bytes, drop, make)?;
        let ((source, copied), target, side) = (pinned.parts(), slot.memory.start, self.side.stream());

        Wait::CopyForCompute.by(|| side.wait_for(slot.free.event()))?;
        self.started.record(side)?;
        // SAFETY: the device slot holds `bytes`, and the side stream has waited for the last read of it. The two
        // fences keep both slots alive and unchanged until the copy has finished.
        let copy = || unsafe { side.copy_from_host(target, &source[..bytes]) };
        slot.ready.after(side, || copied.after(side, copy))?;
        Ok(slot)
    }
}
