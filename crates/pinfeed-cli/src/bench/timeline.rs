//! A picture of a trace, as SVG: a row for the loop, for each copy stream and for each worker.
//!
//! The only text in it is this file's own and the loader's names for its tracks.

use std::fs::{self, File};
use std::io::BufReader;
use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::output::Output;

/// The steps in each of the two panels. With many more, single samples would be too narrow to see.
const STEPS: usize = 6;

const WIDTH: f64 = 1200.0;
const MARGIN: f64 = 24.0;
const PLOT: Range<f64> = 100.0..WIDTH - MARGIN;
const ROW: f64 = 24.0;

/// Each event's name in the trace, its name in the legend, and its colour.
const STAGES: [(&str, &str, &str); 7] = [
    ("model", "model", "#2f9e44"),
    ("wait", "waiting for a batch", "#ffa8a8"),
    ("copy", "copy to the GPU", "#7048e8"),
    ("read", "read", "#f59f00"),
    ("user_code", "user code", "#0c8599"),
    ("decode", "decode", "#4dabf7"),
    ("slot", "waiting for a slot", "#868e96"),
];

/// An entry of Chrome's trace format. Times are in microseconds.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Event {
    name: String,
    tid: u64,
    ts: f64,
    dur: f64,
    args: Arguments,
}

#[derive(Default, Deserialize)]
struct Arguments {
    name: Option<String>,
    /// The wait that finds an epoch at its end has none.
    batch: Option<u64>,
}

pub fn draw(trace: &Path, out: &Path) -> Result<()> {
    let read = || anyhow::Ok(serde_json::from_reader(BufReader::new(File::open(trace)?))?);
    let events: Vec<Event> = read().with_context(|| format!("cannot read the trace {}", trace.display()))?;
    let waits = events.iter().filter(|event| event.name == "wait" && event.args.batch.is_some());
    let deliveries = waits.map(|wait| wait.ts + wait.dur);
    let bounds: Vec<f64> = [0.0].into_iter().chain(deliveries).collect();
    ensure!(bounds.len() > 1, "the trace holds no step to draw");

    let mut picture = Picture { body: String::new(), top: MARGIN, events: &events };
    let last = bounds.len() - 1;
    picture.panel("The first steps", &bounds[..=last.min(STEPS)]);
    if last > STEPS {
        picture.panel("The last steps in the trace", &bounds[last - STEPS..]);
    }
    picture.legend();
    // Again, as the trace may have been given the same name.
    Output::TIMELINE.check_replaceable(out)?;
    Ok(fs::write(out, picture.finish())?)
}

struct Picture<'a> {
    body: String,
    /// Where the next part goes.
    top: f64,
    events: &'a [Event],
}

impl Picture<'_> {
    /// Draws the time between the first and the last of `bounds`, with a line at each.
    fn panel(&mut self, title: &str, bounds: &[f64]) {
        let (from, to) = (bounds[0], bounds[bounds.len() - 1]);
        let x =
            |time: f64| PLOT.start + (PLOT.end - PLOT.start) * ((time - from) / (to - from)).clamp(0.0, 1.0);
        self.text(MARGIN, r#"font-weight="bold" font-size="15""#, title);
        self.top += ROW + 4.0;

        let (events, first_row) = (self.events, self.top);
        let shown: Vec<_> =
            events.iter().filter(|event| event.ts < to && event.ts + event.dur > from).collect();
        for track in events.iter().filter(|event| event.name == "thread_name") {
            self.text(MARGIN, "", track.args.name.as_deref().unwrap_or_default());
            self.bar(PLOT, "#f1f3f5");
            for event in shown.iter().filter(|event| event.tid == track.tid) {
                if let Some((.., colour)) = STAGES.iter().find(|(name, ..)| *name == event.name) {
                    self.bar(x(event.ts)..x(event.ts + event.dur), colour);
                }
            }
            self.top += ROW;
        }

        // Batches may arrive in a burst, and then only some of their times have room.
        let mut labelled = f64::MIN;
        for &bound in bounds {
            let (at, bottom) = (x(bound), self.top);
            self.body += &format!("<path d=\"M{at:.1} {first_row}V{bottom}\" stroke=\"#343a40\"/>\n");
            if at - labelled > 70.0 {
                let anchor = if at > PLOT.end - 30.0 { "end" } else { "middle" };
                let time = Duration::from_secs_f64((bound - from) / 1e6);
                let time = if time.is_zero() { "0".into() } else { format!("{time:.1?}") };
                self.text(at, &format!(r##"text-anchor="{anchor}" fill="#6c757d""##), &time);
                labelled = at;
            }
        }
        self.top += 1.6 * ROW;
    }

    fn legend(&mut self) {
        let mut left = PLOT.start;
        for (_, label, colour) in STAGES {
            self.bar(left..left + 14.0, colour);
            self.text(left + 20.0, "", label);
            left += 44.0 + 7.0 * label.len() as f64;
        }
        self.text(PLOT.end, r#"text-anchor="end""#, "| a batch arrives");
        self.top += ROW;
    }

    fn bar(&mut self, span: Range<f64>, colour: &str) {
        let (left, width, top, height) = (span.start, span.end - span.start, self.top + 2.0, ROW - 4.0);
        self.body += &format!(
            "<rect x=\"{left:.2}\" y=\"{top}\" width=\"{width:.2}\" height=\"{height}\" fill=\"{colour}\"/>\n"
        );
    }

    fn text(&mut self, left: f64, attributes: &str, text: &str) {
        self.body += &format!("<text x=\"{left:.1}\" y=\"{}\" {attributes}>{text}</text>\n", self.top + 16.5);
    }

    fn finish(self) -> String {
        let (height, body, mark) = ((self.top + MARGIN).ceil(), self.body, Output::TIMELINE.mark);
        format!(
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{height}\" \
             viewBox=\"0 0 {WIDTH} {height}\" {mark}\n\
             <rect width=\"{WIDTH}\" height=\"{height}\" fill=\"white\"/>\n{body}</svg>\n"
        )
    }
}
