//! The line of text that a saved state is: a kind and a version, named fields, and a checksum.

use std::str::Split;

use xxhash_rust::xxh3::xxh3_64;

use crate::{Error, ErrorKind, Result};

pub(super) struct Envelope {
    pub prefix: &'static str,
    pub version: &'static str,
    /// Whose state it holds.
    pub of: &'static str,
}

pub(super) struct Fields<'a>(Split<'a, char>);

impl<'a> Fields<'a> {
    /// The value of the next field, if it has this name.
    pub fn next(&mut self, name: &str) -> Option<&'a str> {
        self.0.next()?.strip_prefix(name)?.strip_prefix('=')
    }
}

impl Envelope {
    pub fn seal(&self, fields: &str) -> String {
        let text = format!("{}{} {fields}", self.prefix, self.version);
        format!("{text} check={}", checksum(&text))
    }

    pub fn open<T>(&self, text: &str, parse: impl FnOnce(Fields<'_>) -> Option<T>) -> Result<T> {
        let (Self { prefix, of, .. }, text) = (self, text.trim());
        let refuse = |cause: String| Error::new(ErrorKind::State, cause);
        let version = text.strip_prefix(prefix).and_then(|rest| rest.split(' ').next());
        let version =
            version.ok_or_else(|| refuse(format!("this is not {of} state, which starts with `{prefix}`")))?;
        if version != self.version && version.parse::<u32>().is_ok() {
            return Err(refuse(format!("this state is of version {version}, and needs a newer pinfeed")));
        }
        text.rsplit_once(" check=")
            .filter(|(text, check)| checksum(text) == *check)
            .and_then(|(text, _)| parse(Fields(text.split_once(' ')?.1.split(' '))))
            .ok_or_else(|| refuse("this state is cut short or altered: its checksum does not match".into()))
    }
}

fn checksum(text: &str) -> String {
    format!("{:08x}", xxh3_64(text.as_bytes()) as u32)
}

/// Each is read back to the bit.
pub(super) fn write_weights(weights: &[f64]) -> String {
    Vec::from_iter(weights.iter().map(|weight| format!("{weight:?}"))).join(",")
}

pub(super) fn read_weights(text: &str) -> Option<Vec<f64>> {
    text.split_terminator(',').map(|weight| weight.parse().ok()).collect()
}
