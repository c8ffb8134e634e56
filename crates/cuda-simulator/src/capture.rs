//! Capturing a graph in the global mode, as libtorch does. Only whether the capture survives is simulated.

use std::mem;

use crate::driver::{call, put};
use crate::machine::{Status, machine};

const RELAXED: i32 = 2;
const CAPTURE_INVALIDATED: Status = 901;

/// It is not counted among the driver's calls, and never fails.
#[unsafe(no_mangle)]
extern "C" fn cuThreadExchangeStreamCaptureMode(mode: &mut i32) -> Status {
    let was_relaxed = mem::replace(&mut machine().thread().is_relaxed, *mode == RELAXED);
    *mode = if was_relaxed { RELAXED } else { 0 };
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamIsCapturing(stream: usize, out: *mut i32) -> Status {
    call(|machine| {
        let stream = machine.current_stream(stream)?;
        put(out, (machine.capturing == Some(stream)).into())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamBeginCapture_v2(stream: usize, _mode: i32) -> Status {
    call(|machine| machine.stream(stream, 0).map(|stream| machine.capturing = Some(stream)))
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamEndCapture(_stream: usize, _graph: *mut usize) -> Status {
    call(|machine| machine.capturing.take().map(drop).ok_or(CAPTURE_INVALIDATED))
}
