//! The one way in which a loader warns: once on stderr, and in its report.

use std::collections::HashSet;
use std::io::{self, Write};

use parking_lot::Mutex;

/// A thousand data sets that are joined may each have the same flaw.
const MAX_OF_DATA: usize = 16;

#[derive(Default)]
pub(crate) struct Warnings {
    /// Those of the data set, which hold from the start.
    of_data: Mutex<Vec<String>>,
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

    /// Warns of what a data set says of itself.
    pub fn add_of_data(&self, mut texts: Vec<String>) {
        let mut seen = HashSet::new();
        texts.retain(|text| seen.insert(text.clone()));
        if texts.len() > MAX_OF_DATA {
            let more = texts.split_off(MAX_OF_DATA - 1).len();
            texts.push(format!("the data set has {more} more warnings, which its `data_warnings` lists"));
        }
        texts.iter().for_each(|text| self.write(text));
        self.of_data.lock().extend(texts);
    }

    /// The data's warnings, the events so far, and the `conditions` that hold now, which this warns of.
    pub fn with(&self, conditions: impl IntoIterator<Item = (&'static str, String)>) -> Vec<String> {
        let conditions = conditions.into_iter().inspect(|(topic, text)| self.print(topic, text));
        let events = self.events.lock().clone();
        let of_data = self.of_data.lock().clone();
        of_data.into_iter().chain(events.into_iter().chain(conditions).map(|(_, text)| text)).collect()
    }

    fn print(&self, topic: &'static str, text: &str) {
        let mut printed = self.printed.lock();
        if !printed.contains(&topic) {
            printed.push(topic);
            self.write(text);
        }
    }

    fn write(&self, text: &str) {
        if !self.is_quiet {
            // A closed stderr is no reason to stop training.
            let _ = writeln!(io::stderr(), "pinfeed: warning: {}", on_one_line(text));
        }
    }
}

/// A file's name may hold line breaks and a terminal's escape codes.
pub(crate) fn on_one_line(text: &str) -> String {
    text.chars().map(|c| if c.is_control() { c.escape_default().to_string() } else { c.into() }).collect()
}
