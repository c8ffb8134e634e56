//! Results on stdout; remarks and progress on stderr.

use std::fmt::Display;
use std::io::{self, Write};

use anyhow::{Context, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use pinfeed_core::internal::without_secrets;

/// Prints a result. A reader that has gone, as `head` does, changes neither the work nor the exit status.
pub fn print(text: impl Display) -> Result<()> {
    match writeln!(io::stdout(), "{}", without_secrets(&text.to_string())) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write to stdout"),
    }
}

/// Prints one line on stderr, such as `note: ...`.
pub fn remark(kind: &str, text: impl Display) {
    // There is nowhere left to report a failure of this.
    let _ = writeln!(io::stderr(), "{kind}: {}", printable(text));
}

/// `text` on one line. A file's name may hold line breaks, and a terminal's escape codes.
pub fn printable(text: impl Display) -> String {
    let escape = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.to_string() };
    without_secrets(&text.to_string()).chars().map(escape).collect()
}

/// "1 batch" or "2 batches".
pub fn count(number: usize, one: &str, several: &str) -> String {
    format!("{number} {}", if number == 1 { one } else { several })
}

/// A bar of `total` units, which shows only on a terminal and goes when it is dropped.
pub fn progress(what: impl Into<String>, total: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {human_pos}/{human_len}, {eta} left");
    ProgressBar::new(total as u64)
        .with_style(style.expect("the template is valid"))
        .with_message(printable(what.into()))
        .with_finish(ProgressFinish::AndClear)
}
