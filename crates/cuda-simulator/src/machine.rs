//! The simulated devices and host: streams, events, threads, and the order between them.

use std::cell::Cell;
use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use crate::clock::{Clock, Stamp};
use crate::interface::{Findings, Wait};
use crate::memory::Memory;

pub const DEVICES: usize = 2;
pub const DEVICE_BYTES: usize = 80 << 30;

/// A `CUresult` or a `cudaError_t`, which agree on the numbers used here.
pub type Status = i32;
pub const INVALID_VALUE: Status = 1;
pub const OUT_OF_MEMORY: Status = 2;
pub const INVALID_DEVICE: Status = 101;
pub const NOT_FOUND: Status = 500;
pub const NOT_READY: Status = 600;
pub const UNKNOWN: Status = 999;

pub type Outcome<T = ()> = Result<T, Status>;

/// Streams' handles are multiples of this, as libtorch takes them for aligned pointers. The handles
/// below the first name the default stream.
pub const FIRST_HANDLE: usize = 0x100;

/// Names the calling thread's own stream, which is candle's.
const PER_THREAD_STREAM: usize = 2;

pub struct Stream {
    pub device: usize,
    /// Made through the driver, and so not libtorch's.
    pub is_side: bool,
    pub alive: bool,
    pub clock: Clock,
}

pub struct Event {
    pub device: usize,
    /// The stream of its latest record, and that stream's clock then.
    pub recorded: Option<(usize, Clock)>,
}

pub struct Module {
    pub device: usize,
    pub ptx: String,
    pub launches: Vec<Stamp>,
}

#[derive(Default)]
pub struct Thread {
    /// The stack of current contexts, by device.
    pub contexts: Vec<usize>,
    /// What it has itself waited for. Locks between threads are invisible here, so its work follows only
    /// this: a protocol that passes can never be relying on another thread's luck.
    pub clock: Clock,
    pub synchronizing_calls: usize,
    /// Its own stream on each device, once it has used that.
    pub streams: [Option<usize>; DEVICES],
    /// Whether it has said that its calls have nothing to do with any capture.
    pub is_relaxed: bool,
}

#[derive(Default)]
pub struct Machine {
    /// The first are the devices' default streams.
    pub streams: Vec<Stream>,
    pub events: HashMap<usize, Event>,
    pub modules: HashMap<usize, Module>,
    pub context_holds: [usize; DEVICES],
    pub memory: Memory,
    /// What any thread has waited for. The host may free or rewrite what this follows.
    pub observed: Clock,
    /// The virtual time that no thread is behind.
    pub now: f64,
    pub findings: Findings,
    pub ignored: Option<Wait>,
    /// The driver calls to fail, by their number since the last reset.
    pub failing: std::ops::Range<usize>,
    pub libtorch_is_out_of_memory: bool,
    pub is_wedged: bool,
    /// The stream that captures a graph, until that is ended or voided.
    pub capturing: Option<usize>,
    threads: Vec<Thread>,
    handles: usize,
}

pub fn machine() -> MutexGuard<'static, Machine> {
    static MACHINE: LazyLock<Mutex<Machine>> = LazyLock::new(|| {
        let mut machine = Machine::default();
        (0..DEVICES).for_each(|device| _ = machine.add_stream(device, false));
        Mutex::new(machine)
    });
    MACHINE.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Machine {
    /// The calling thread.
    pub fn thread(&mut self) -> &mut Thread {
        // It has no destructor, because libtorch still calls while a thread ends.
        thread_local!(static NUMBER: Cell<Option<usize>> = const { Cell::new(None) });
        let number = NUMBER.get().unwrap_or_else(|| {
            self.threads.push(Thread::default());
            self.threads.len() - 1
        });
        NUMBER.set(Some(number));
        let thread = &mut self.threads[number];
        thread.clock.milliseconds = thread.clock.milliseconds.max(self.now);
        thread
    }

    pub fn new_handle(&mut self) -> usize {
        self.handles += 1;
        self.handles
    }

    pub fn misuse(&mut self, what: &str) -> Status {
        eprintln!("simulated CUDA: misuse: {what}");
        self.findings.misuses += 1;
        INVALID_VALUE
    }

    pub fn race(&mut self, what: &str) {
        eprintln!("simulated CUDA: race: {what}");
        self.findings.races += 1;
    }

    pub fn void_capture(&mut self, what: &str) {
        if self.capturing.take().is_some() {
            eprintln!("simulated CUDA: a capture is void: {what}");
        }
    }

    /// Notes a call that only a relaxed thread may make during a capture.
    pub fn disturb_capture(&mut self) {
        if !self.thread().is_relaxed {
            self.void_capture("a thread that is not relaxed allocates, frees or waits");
        }
    }

    /// The device of the thread's current context, which the driver's calls need.
    pub fn context(&mut self) -> Outcome<usize> {
        self.thread().contexts.last().copied().ok_or_else(|| self.misuse("no context is current"))
    }

    /// The thread's device as the runtime sees it.
    pub fn current_device(&mut self) -> usize {
        self.thread().contexts.last().copied().unwrap_or(0)
    }

    pub fn add_stream(&mut self, device: usize, is_side: bool) -> usize {
        self.streams.push(Stream { device, is_side, alive: true, clock: Clock::default() });
        FIRST_HANDLE * self.streams.len()
    }

    /// The number of the stream that `handle` names on `device`.
    pub fn stream(&mut self, mut handle: usize, device: usize) -> Outcome<usize> {
        if handle == PER_THREAD_STREAM {
            handle = self.thread().streams[device].unwrap_or_else(|| self.add_stream(device, false));
            self.thread().streams[device] = Some(handle);
        }
        let number = (handle / FIRST_HANDLE).checked_sub(1).unwrap_or(device);
        match self.streams.get(number) {
            Some(stream) if stream.alive && stream.device == device => Ok(number),
            _ => Err(self.misuse("a stream is dead, or of another context")),
        }
    }

    /// The stream that `handle` names in the current context.
    pub fn current_stream(&mut self, handle: usize) -> Outcome<usize> {
        let device = self.context()?;
        self.stream(handle, device)
    }

    /// An event of the current context.
    pub fn event(&mut self, handle: usize) -> Outcome<&mut Event> {
        let device = self.context()?;
        if self.events.get(&handle).is_none_or(|event| event.device != device) {
            return Err(self.misuse("an event is dead, or of another context"));
        }
        self.events.get_mut(&handle).ok_or(INVALID_VALUE)
    }

    /// Queues a piece of work that takes `milliseconds`.
    pub fn enqueue(&mut self, stream: usize, milliseconds: f64) -> Stamp {
        if self.capturing == Some(stream) {
            self.void_capture("work of the loader's goes into the graph");
        }
        let host = self.thread().clock.clone();
        let clock = &mut self.streams[stream].clock;
        clock.join(&host);
        clock.milliseconds += milliseconds;
        clock.tick(stream)
    }

    /// Counts a call that can hold up its thread until a device is ready.
    pub fn may_block(&mut self) {
        self.thread().synchronizing_calls += 1;
    }

    /// Has the calling thread wait for `clock`.
    pub fn wait_for(&mut self, clock: &Clock) {
        self.may_block();
        self.thread().clock.join(clock);
        self.observed.join(clock);
        self.retire_copies();
    }

    pub fn wait_for_stream(&mut self, stream: usize) {
        self.wait_for(&self.streams[stream].clock.clone());
    }

    pub fn wait_for_device(&mut self, device: usize) {
        let mut all = Clock::default();
        self.streams
            .iter()
            .filter(|stream| stream.device == device)
            .for_each(|stream| all.join(&stream.clock));
        self.wait_for(&all);
    }
}
