//! The transfer thread, which copies pinned slots into device slots on the side stream.
//!
//! It makes every call that waits for the device, so that neither the workers nor the loop need to.
//! It sees each copy out before it starts the next. A busy compute stream therefore delays `free`,
//! then the copies, then the loop, and pinned slots never outnumber the batches in flight by more than one.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock, Weak};
use std::thread;
use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, Sender};
use cudarc::driver::sys;
use parking_lot::Mutex;
use pinfeed_core::internal::{CopyObserver, Span};

use crate::driver::{Context, DeviceMemory, Event, Result, SideStream};
use crate::fence::Fence;
use crate::pinned::{CudaSlot, PinnedSlot};
use crate::shelf::{Lease, Reusable, Shelf};

/// How long a drop waits for a busy device. After that the thread frees the slots in its own time.
const PATIENCE: Duration = Duration::from_secs(1);

/// The compute stream has yet to reach the batch delivered last, so a copy into its slot would stall.
const RESTING_DEVICE_SLOTS: usize = 1;

/// The device's memory for one batch, as it was staged.
pub struct DeviceSlot {
    pub memory: DeviceMemory,
    /// Follows the latest copy into the slot, on the side stream.
    pub ready: Fence,
    /// Follows the latest read of the slot, on the compute stream.
    pub free: Fence,
}

impl DeviceSlot {
    fn new(context: &Arc<Context>, bytes: usize) -> Result<Self> {
        let (ready, free) = (Fence::new(context)?, Fence::new(context)?);
        // No queued work uses memory that comes from the driver, so `free` needs no first record.
        Ok(Self { memory: DeviceMemory::allocate(context, bytes)?, ready, free })
    }
}

impl Reusable for DeviceSlot {
    fn capacity(&self) -> usize {
        self.memory.len
    }

    fn is_sound(&self) -> bool {
        !self.ready.is_broken() && !self.free.is_broken()
    }
}

impl Drop for DeviceSlot {
    fn drop(&mut self) {
        let waited = self.ready.wait().and_then(|()| self.free.wait());
        let context = self.free.event().context();
        // SAFETY: both streams have finished with the slot. If that is not known, the memory is leaked.
        context.note(waited.and_then(|()| unsafe { self.memory.free(context) }));
    }
}

/// A batch that has been handed to the thread. Dropping it returns whichever slot it is in.
pub struct Shipment {
    /// The pinned slot, until its turn comes. The queue's hold is weak, so cancelled batches cannot pile up.
    _waiting: Arc<Mutex<Option<CudaSlot>>>,
    sent: Receiver<Result<Lease<DeviceSlot>>>,
}

impl Shipment {
    /// The device slot, once the copy into it has been queued. The copy may still be running.
    pub fn receive(self) -> Result<Lease<DeviceSlot>> {
        self.sent.recv().map_err(|_| "the transfer thread has stopped")?
    }
}

enum Job {
    Copy(Weak<Mutex<Option<CudaSlot>>>, Sender<Result<Lease<DeviceSlot>>>),
    /// Freeing pinned memory waits for the whole device.
    Free(PinnedSlot),
    Stop,
}

#[derive(Default)]
struct Progress {
    stopping: AtomicBool,
    copy_time: Mutex<Duration>,
    observer: OnceLock<CopyObserver>,
}

impl Progress {
    /// Notes a copy that has just finished, and that ran for `time` on the device's clock.
    fn add_copy(&self, queued: Instant, time: Duration) {
        *self.copy_time.lock() += time;
        if let Some(observer) = self.observer.get() {
            // A copy may wait long for its device slot, so its start is counted back from its end.
            let ended = Instant::now();
            observer(ended - time.min(ended - queued), ended);
        }
    }
}

/// The handle of the thread.
pub struct Transfer {
    jobs: Sender<Job>,
    progress: Arc<Progress>,
    /// Dropped to let the thread drop what it was given to drop last.
    release: Option<Sender<()>>,
    /// Disconnects when the thread has freed all that it held.
    ended: Receiver<()>,
}

impl Transfer {
    /// Starts the thread, for a loader with `depth` batches in flight. When it is stopped it closes
    /// `pinned`, and when this handle is dropped it drops `last`.
    pub fn start(
        context: &Arc<Context>,
        depth: usize,
        pinned: Arc<Shelf<PinnedSlot>>,
        last: impl Send + 'static,
    ) -> Result<Self> {
        let (jobs, queue) = crossbeam_channel::unbounded();
        let (alive, ended) = crossbeam_channel::bounded(0);
        let (release, released) = crossbeam_channel::bounded(0);
        let progress = Arc::<Progress>::default();
        let copier = Copier {
            side: SideStream::new(context)?,
            started: Event::new(context)?,
            slots: Shelf::new(RESTING_DEVICE_SLOTS),
            most_slots: depth + 1 + RESTING_DEVICE_SLOTS,
            progress: progress.clone(),
            context: context.clone(),
        };
        let run = move || {
            copier.run(queue);
            pinned.close();
            let _ = released.recv();
            drop((last, alive));
        };
        thread::Builder::new().name("pinfeed-copy".into()).spawn(run)?;
        Ok(Self { jobs, progress, release: Some(release), ended })
    }

    pub fn send(&self, slot: CudaSlot) -> Shipment {
        let waiting = Arc::new(Mutex::new(Some(slot)));
        let (reply, sent) = crossbeam_channel::bounded(1);
        self.post(Job::Copy(Arc::downgrade(&waiting), reply));
        Shipment { _waiting: waiting, sent }
    }

    pub fn free(&self, slot: PinnedSlot) {
        self.post(Job::Free(slot));
    }

    /// Only the first observer is kept.
    pub fn observe(&self, observer: CopyObserver) {
        let _ = self.progress.observer.set(observer);
    }

    pub fn copy_time(&self) -> Duration {
        *self.progress.copy_time.lock()
    }

    /// Abandons the copies that have not begun.
    pub fn stop(&self) {
        self.progress.stopping.store(true, Ordering::Relaxed);
        self.post(Job::Stop);
    }

    fn post(&self, job: Job) {
        // Once the thread has ended the job is dropped here, which frees its slot or fails its batch.
        let _ = self.jobs.send(job);
    }
}

impl Drop for Transfer {
    fn drop(&mut self) {
        self.stop();
        self.release = None;
        let _ = self.ended.recv_timeout(PATIENCE);
    }
}

/// What the thread owns.
struct Copier {
    side: SideStream,
    /// Recorded before each copy, to time it.
    started: Event,
    slots: Arc<Shelf<DeviceSlot>>,
    most_slots: usize,
    progress: Arc<Progress>,
    context: Arc<Context>,
}

impl Copier {
    fn run(self, queue: Receiver<Job>) {
        for job in queue.into_iter().take_while(|_| !self.progress.stopping.load(Ordering::Relaxed)) {
            match job {
                Job::Copy(waiting, reply) => {
                    if let Some(batch) = waiting.upgrade().and_then(|waiting| waiting.lock().take()) {
                        self.copy(batch, reply);
                    }
                }
                Job::Free(slot) => drop(slot),
                Job::Stop => break,
            }
        }
        self.slots.close();
    }

    fn copy(&self, mut batch: CudaSlot, reply: Sender<Result<Lease<DeviceSlot>>>) {
        let start = Instant::now();
        let queued = self.queue_copy(&mut batch);
        let began = queued.is_ok();
        // Sent only now that `ready` is recorded: waiting for an unrecorded event returns at once.
        let _ = reply.send(queued);
        drop(reply);

        // Even after a failure a copy may be reading the pinned slot, which returns when `batch` drops.
        let copied = &mut batch.pinned.copied;
        if self.context.note(copied.wait()).is_some() && began {
            let time = self.context.note(copied.event().since(&self.started)).flatten();
            self.progress.add_copy(start, time.unwrap_or_default());
        }
    }

    fn queue_copy(&self, batch: &mut CudaSlot) -> Result<Lease<DeviceSlot>> {
        let _span = Span::Copy.enter();
        let (source, bytes, side) = (batch.start(), batch.bytes, self.side.stream());
        let make = |bytes| DeviceSlot::new(&self.context, bytes);
        // All at the first batch: later, libtorch's cache may have taken the rest of the device.
        self.slots.stock(self.most_slots, bytes, make)?;
        let mut slot = self.slots.lend(bytes, drop, make)?;
        let target = slot.memory.start;
        // SAFETY: both slots hold `bytes`. The side stream waits below for the last read of the target,
        // and the two fences keep both slots alive and unchanged until the copy has finished.
        let copy = || unsafe {
            sys::cuMemcpyHtoDAsync_v2(target, source.as_ptr().cast(), bytes, side.handle()).result()
        };

        side.wait_for(slot.free.event())?;
        self.started.record(side)?;
        let fenced_copy = || batch.pinned.copied.after(side, || self.context.call("copying a batch", copy));
        slot.ready.after(side, fenced_copy)?;
        Ok(slot)
    }
}
