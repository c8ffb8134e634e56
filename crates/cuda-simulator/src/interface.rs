//! The types that pass between the simulator and the tests, which include this file too.

/// What the simulator has seen since it was last reset.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct Findings {
    /// Uses of memory, one of them a write or a free, that nothing puts in order.
    pub races: usize,
    /// Calls that break CUDA's rules: a dead handle, no context or the wrong one, a range out of bounds.
    pub misuses: usize,
    /// The asking thread's calls that wait for a device, or may.
    pub synchronizing_calls: usize,
    /// Calls to the driver, from all threads. libtorch's calls to the runtime are not among them.
    pub driver_calls: usize,
    /// Those that were made to fail.
    pub failed_calls: usize,
    /// Whether one of those was needed to free something, which then cannot be freed.
    pub failed_to_free: bool,
    /// Allocations of pinned and of device memory from the driver.
    pub allocations: usize,
    /// Allocations, events, streams, modules and holds on a context that the driver's users still have.
    pub live_objects: usize,
    /// What has been copied from the host through the driver.
    pub bytes_to_device: usize,
    /// The most pinned allocations that have been alive at once.
    pub most_pinned: usize,
    /// The asking thread's current device.
    pub current_device: usize,
    /// When the last stream will have finished, in virtual milliseconds.
    pub milliseconds: f64,
}

/// A kind of wait that the simulator can be told to ignore.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(dead_code, reason = "only tests make these")]
pub enum Wait {
    /// A stream made through the driver waits for an event.
    SideStream,
    /// One of libtorch's streams waits for an event.
    ComputeStream,
    /// The host waits for an event of a side stream.
    HostForCopy,
    /// The host waits for an event of one of libtorch's streams.
    HostForCompute,
}

/// The virtual milliseconds of every copy from pinned memory. Other copies and kernels take none.
pub const COPY_MILLISECONDS: f64 = 6.0;
