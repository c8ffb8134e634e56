//! The one way in which a loader warns: once on stderr, and in its report.

use std::io::{self, Write};

use parking_lot::Mutex;

#[derive(Default)]
pub(crate) struct Warnings {
    /// The latest event of each topic.
    events: Mutex<Vec<(&'static str, String)>>,
    /// The topics that have been printed.
    printed: Mutex<Vec<&'static str>>,
    is_quiet: bool,
}

impl Warnings {
    pub fn new(is_quiet: bool) -> Self {
        Self { is_quiet, ..Self::default() }
    }

    /// Warns of an event.
    pub fn add(&self, topic: &'static str, text: String) {
        self.print(topic, &text);
        let mut events = self.events.lock();
        events.retain(|event| event.0 != topic);
        events.push((topic, text));
    }

    /// The events so far, and the `conditions` that hold now, which this warns of.
    pub fn with(&self, conditions: impl IntoIterator<Item = (&'static str, String)>) -> Vec<String> {
        let conditions = conditions.into_iter().inspect(|(topic, text)| self.print(topic, text));
        let events = self.events.lock().clone();
        events.into_iter().chain(conditions).map(|(_, text)| text).collect()
    }

    fn print(&self, topic: &'static str, text: &str) {
        let mut printed = self.printed.lock();
        if !self.is_quiet && !printed.contains(&topic) {
            printed.push(topic);
            // A closed stderr is no reason to stop training.
            let _ = writeln!(io::stderr(), "pinfeed: warning: {}", on_one_line(text));
        }
    }
}

/// A file's name may hold line breaks and a terminal's escape codes.
pub(crate) fn on_one_line(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() }).collect()
}
