//! The trace file: Chrome's JSON array format, which Perfetto opens.
//!
//! Each write ends with the closing bracket, and the next starts on top of it. So the file is whole
//! however the program ends. It holds only numbers and fixed names, never the user's text.

use std::fmt::Write as _;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use bytesize::ByteSize;
use parking_lot::Mutex;

use crate::{Error, Result};

const OPENING: &str = r#"[{"ph":"M","pid":1,"name":"process_name","args":{"name":"pinfeed"}}"#;
const CLOSING: &str = "\n]\n";

#[derive(Clone, Copy)]
pub(crate) enum Track {
    Loop,
    /// Of the device with this number in the loader.
    Copy(usize),
    Worker(usize),
}

impl Track {
    fn id(self) -> usize {
        match self {
            Self::Loop => 1,
            Self::Copy(device) => 10 + device,
            Self::Worker(number) => 1000 + number,
        }
    }
}

/// Something that took time on one track.
pub(crate) struct Event {
    pub name: &'static str,
    pub began: Instant,
    pub ended: Instant,
    /// The batch's number among all that the loader has started.
    pub batch: Option<u64>,
    /// How many samples it covers, and the index of the last.
    pub samples: Option<(usize, usize)>,
}

pub(crate) struct Trace {
    path: PathBuf,
    origin: Instant,
    max_bytes: u64,
    /// Apart from the file, so that a worker never waits for the disk.
    text: Mutex<Text>,
    /// The error that ended the writing, once there is one.
    file: Mutex<io::Result<File>>,
}

struct Text {
    unwritten: String,
    /// All bytes accepted so far, written or not.
    total: u64,
    is_full: bool,
}

impl Trace {
    pub fn create(path: PathBuf, max_bytes: u64, workers: usize, devices: usize) -> Result<Self> {
        if holds_something_else(&path) {
            let cause = "this is not a trace from pinfeed, and would be overwritten; move it away, or choose another name";
            return Err(Error::file(path, cause));
        }
        let mut header = String::from(OPENING);
        let copies = (0..devices).map(|device| (Track::Copy(device), format!("copy {device}")));
        let workers = (0..workers.max(1)).map(|number| (Track::Worker(number), format!("worker {number}")));
        for (track, name) in [(Track::Loop, "loop".into())].into_iter().chain(copies).chain(workers) {
            let id = track.id();
            let _ = write!(
                header,
                ",\n{{\"ph\":\"M\",\"pid\":1,\"tid\":{id},\"name\":\"thread_name\",\"args\":{{\"name\":\"{name}\"}}}}"
            );
        }
        let text =
            Text { unwritten: String::new(), total: (header.len() + CLOSING.len()) as u64, is_full: false };
        let file = File::create(&path).and_then(|mut file| append(&mut file, header).map(|()| file));
        let file = file.map_err(|cause| Error::file(&path, format!("cannot write the trace: {cause}")))?;
        Ok(Self {
            path,
            origin: Instant::now(),
            max_bytes,
            text: Mutex::new(text),
            file: Mutex::new(Ok(file)),
        })
    }

    pub fn add(&self, track: Track, events: impl IntoIterator<Item = Event>) {
        if self.text.lock().is_full {
            return;
        }
        let mut lines = String::new();
        for Event { name, began, ended, batch, samples } in events {
            let micros = |time: std::time::Duration| time.as_nanos() as f64 / 1000.0;
            let (id, at, length) = (track.id(), micros(began - self.origin), micros(ended - began));
            let batch = batch.map(|batch| format!("\"batch\":{batch}"));
            let samples = samples.map(|(count, index)| format!("\"samples\":{count},\"index\":{index}"));
            let args = batch.into_iter().chain(samples).collect::<Vec<_>>().join(",");
            let _ = write!(
                lines,
                ",\n{{\"ph\":\"X\",\"pid\":1,\"tid\":{id},\"name\":\"{name}\",\"ts\":{at},\"dur\":{length},\"args\":{{{args}}}}}"
            );
        }
        let mut text = self.text.lock();
        text.is_full |= text.total + lines.len() as u64 > self.max_bytes;
        if !text.is_full {
            text.total += lines.len() as u64;
            text.unwritten.push_str(&lines);
        }
    }

    pub fn flush(&self) {
        let mut file = self.file.lock();
        let unwritten = std::mem::take(&mut self.text.lock().unwritten);
        if let Ok(open) = &mut *file
            && !unwritten.is_empty()
            && let Err(error) = append(open, unwritten)
        {
            *file = Err(error);
        }
    }

    pub fn warning(&self) -> Option<String> {
        let path = self.path.display();
        match &*self.file.lock() {
            Err(cause) => Some(format!("the trace {path} stops early: {cause}")),
            Ok(_) => self
                .text
                .lock()
                .is_full
                .then(|| format!("the trace {path} stops at its limit of {}", ByteSize(self.max_bytes))),
        }
    }
}

fn holds_something_else(path: &Path) -> bool {
    let mut start = [0; OPENING.len()];
    let mut is_trace = || {
        File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
            && start == OPENING.as_bytes()
    };
    path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0) && !is_trace()
}

/// Writes `text` and the closing bracket, and steps back over the bracket.
fn append(file: &mut File, text: String) -> io::Result<()> {
    let end = file.stream_position()?;
    let written = file.write_all((text + CLOSING).as_bytes());
    if written.is_err() {
        // The disk may be full, but the old bracket's place is already ours.
        file.set_len(end + CLOSING.len() as u64)?;
        file.seek(SeekFrom::Start(end))?;
        file.write_all(CLOSING.as_bytes())?;
    }
    file.seek_relative(-(CLOSING.len() as i64)).and(written)
}
