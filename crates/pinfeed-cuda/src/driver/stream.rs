//! Streams and events.

use std::sync::Arc;
use std::time::Duration;

use pinfeed_batch::DeviceStream;

use super::library::{Handle, Status};
use super::{Context, Result};

/// `CU_STREAM_NON_BLOCKING`. Any other kind of stream takes turns with the default one.
const NON_BLOCKING: u32 = 1;

/// `CU_EVENT_BLOCKING_SYNC`. Without it a waiting thread spins, and takes a core from the workers.
const BLOCKING_SYNC: u32 = 1;

/// A live stream of the ring's context, which something else owns.
#[derive(Clone, Copy)]
pub struct Stream<'a> {
    pub(super) handle: Handle,
    context: &'a Context,
}

impl<'a> Stream<'a> {
    /// The backend's stream. It is asked for in our context, or a runtime might make one on device 0 to answer.
    pub fn of_backend(context: &'a Context, ask: impl FnOnce() -> Result<DeviceStream>) -> Result<Self> {
        Ok(Self { handle: Handle(context.enter("asking for the current stream", ask)?.handle()), context })
    }

    /// Whether its work goes into a graph, in place of running.
    pub fn is_capturing(self) -> Result<bool> {
        let mut status = 0;
        // SAFETY: the stream is alive.
        self.context.call("asking about a stream", |driver| unsafe {
            (driver.cuStreamIsCapturing)(self.handle, &mut status)
        })?;
        Ok(status != 0)
    }

    /// Holds back this stream's later work, and not the host, until `event`'s latest record is reached.
    pub fn wait_for(self, event: &Event) -> Result<()> {
        // SAFETY: the stream and the event are alive.
        self.context.call("ordering two streams", |driver| unsafe {
            (driver.cuStreamWaitEvent)(self.handle, event.handle, 0)
        })
    }

    /// # Safety
    ///
    /// `target` has room for `source`. Both stay for this stream's use until it has made the copy.
    pub unsafe fn copy_from_host(self, target: u64, source: &[u8]) -> Result<()> {
        // SAFETY: the caller's promise.
        self.context.call("copying to the device", |driver| unsafe {
            (driver.cuMemcpyHtoDAsync_v2)(target, source.as_ptr(), source.len(), self.handle)
        })
    }

    /// # Safety
    ///
    /// Both addresses start `len` bytes, which stay for this stream's use until it has made the copy.
    pub unsafe fn copy(self, target: u64, source: u64, len: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        self.context.call("filling a tensor", |driver| unsafe {
            (driver.cuMemcpyDtoDAsync_v2)(target, source, len, self.handle)
        })
    }
}

/// The stream of the copies.
pub struct SideStream {
    handle: Handle,
    context: Arc<Context>,
}

impl SideStream {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        let mut handle = Handle::NULL;
        // SAFETY: it needs only a current context.
        context.call("making a stream", |driver| unsafe {
            (driver.cuStreamCreate)(&mut handle, NON_BLOCKING)
        })?;
        Ok(Self { handle, context: context.clone() })
    }

    pub fn stream(&self) -> Stream<'_> {
        Stream { handle: self.handle, context: &self.context }
    }
}

impl Drop for SideStream {
    fn drop(&mut self) {
        // SAFETY: the stream is ours. The driver lets its queued work finish.
        let freed = self
            .context
            .call("freeing a stream", |driver| unsafe { (driver.cuStreamDestroy_v2)(self.handle) });
        self.context.note(freed);
    }
}

/// A point in a stream, with its time. Waiting for one that was never recorded returns at once.
pub struct Event {
    handle: Handle,
    context: Arc<Context>,
}

impl Event {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        let mut handle = Handle::NULL;
        // SAFETY: it needs only a current context.
        context.call("making an event", |driver| unsafe {
            (driver.cuEventCreate)(&mut handle, BLOCKING_SYNC)
        })?;
        Ok(Self { handle, context: context.clone() })
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Moves the event to the end of the work that `stream` has been given so far.
    pub fn record(&self, stream: Stream) -> Result<()> {
        // SAFETY: the stream and the event are alive.
        self.context.call("recording an event", |driver| unsafe {
            (driver.cuEventRecord)(self.handle, stream.handle)
        })
    }

    /// Sleeps until the device has reached the event.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the event is alive.
        self.context
            .call("waiting for an event", |driver| unsafe { (driver.cuEventSynchronize)(self.handle) })
    }

    /// The time from `start` to this event, or `None` if the device has yet to reach them. Both must
    /// have been recorded. This never waits.
    pub fn since(&self, start: &Self) -> Result<Option<Duration>> {
        let (mut milliseconds, mut is_reached) = (0.0, false);
        self.context.call("timing an event", |driver| {
            // SAFETY: both events are alive.
            let status = unsafe { (driver.cuEventElapsedTime)(&mut milliseconds, start.handle, self.handle) };
            is_reached = status != Status::NOT_READY;
            if is_reached { status } else { Status::SUCCESS }
        })?;
        // Events of two streams can come in either order, which gives a negative time.
        Ok(is_reached.then(|| Duration::try_from_secs_f32(milliseconds / 1e3).unwrap_or_default()))
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event is ours. The driver keeps it until the streams that wait for it are past it.
        let freed = self
            .context
            .call("freeing an event", |driver| unsafe { (driver.cuEventDestroy_v2)(self.handle) });
        self.context.note(freed);
    }
}
