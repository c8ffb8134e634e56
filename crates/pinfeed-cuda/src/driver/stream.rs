//! Streams and events.

use std::ffi::c_void;
use std::sync::Arc;
use std::time::Duration;

use cudarc::driver::result::{event, stream};
use cudarc::driver::sys::{self, CUevent_flags, CUevent_wait_flags, CUresult};

use super::library::Driver;
use super::{Context, Result};

/// A live stream of the ring's context, which something else owns.
#[derive(Clone, Copy)]
pub struct Stream(sys::CUstream);

impl Stream {
    /// # Safety
    ///
    /// `handle` is null, for the default stream, or a stream of the ring's context that outlives the result.
    pub unsafe fn borrow(handle: *mut c_void) -> Self {
        Self(handle.cast())
    }

    pub fn handle(self) -> sys::CUstream {
        self.0
    }

    /// Holds back this stream's later work, and not the host, until `event`'s latest record is reached.
    pub fn wait_for(self, event: &Event) -> Result<()> {
        // SAFETY: the stream and the event are alive.
        event.context.call("ordering two streams", || unsafe {
            stream::wait_event(self.0, event.handle, CUevent_wait_flags::CU_EVENT_WAIT_DEFAULT)
        })
    }
}

/// The stream of the copies. It is non-blocking: any other kind takes turns with the default stream.
pub struct SideStream {
    handle: sys::CUstream,
    context: Arc<Context>,
}

// SAFETY: a stream belongs to its context, and not to a thread.
unsafe impl Send for SideStream {}

impl SideStream {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        let handle = context.call("making a stream", || stream::create(stream::StreamKind::NonBlocking))?;
        Ok(Self { handle, context: context.clone() })
    }

    /// The stream, to use while `self` lives.
    pub fn stream(&self) -> Stream {
        Stream(self.handle)
    }
}

impl Drop for SideStream {
    fn drop(&mut self) {
        // SAFETY: the stream is ours. The driver lets its queued work finish.
        let destroyed = self.context.call("freeing a stream", || unsafe { stream::destroy(self.handle) });
        self.context.note(destroyed);
    }
}

/// A point in a stream, with its time. Waiting for one that was never recorded returns at once.
pub struct Event {
    handle: sys::CUevent,
    context: Arc<Context>,
}

// SAFETY: the driver lets any number of threads use an event at once.
unsafe impl Send for Event {}
// SAFETY: as above.
unsafe impl Sync for Event {}

impl Event {
    pub fn new(context: &Arc<Context>) -> Result<Self> {
        // Without this flag a waiting thread spins, and takes a core from the workers.
        let create = || event::create(CUevent_flags::CU_EVENT_BLOCKING_SYNC);
        Ok(Self { handle: context.call("making an event", create)?, context: context.clone() })
    }

    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Moves the event to the end of the work that `stream` has been given so far.
    pub fn record(&self, stream: Stream) -> Result<()> {
        // SAFETY: the stream and the event are alive.
        self.context.call("recording an event", || unsafe { event::record(self.handle, stream.0) })
    }

    /// Sleeps until the device has reached the event.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the event is alive.
        self.context.call("waiting for an event", || unsafe { event::synchronize(self.handle) })
    }

    /// The time from `start` to this event, or `None` if the device has yet to reach them. Both must
    /// have been recorded. This never waits.
    pub fn since(&self, start: &Self) -> Result<Option<Duration>> {
        let (elapsed_time, mut milliseconds) = (Driver::get()?.elapsed_time, 0.0);
        self.context.call("timing an event", || {
            // SAFETY: both events are alive, and the driver writes one float.
            match unsafe { elapsed_time(&mut milliseconds, start.handle, self.handle) } {
                CUresult::CUDA_ERROR_NOT_READY => Ok(None),
                // Events of two streams can come in either order, which gives a negative time.
                status => status
                    .result()
                    .map(|()| Some(Duration::try_from_secs_f32(milliseconds / 1e3).unwrap_or_default())),
            }
        })
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // SAFETY: the event is ours. The driver keeps it until the streams that wait for it are past it.
        let destroyed = self.context.call("freeing an event", || unsafe { event::destroy(self.handle) });
        self.context.note(destroyed);
    }
}
