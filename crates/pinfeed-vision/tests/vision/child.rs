//! Running a test again in a process of its own, for limits, ranks and deaths.

use std::process::{Command, Stdio};
use std::{env, fs, thread};

const TASK: &str = "PINFEED_TEST_TASK";

/// What the parent asked for, if this is the child.
pub fn task() -> Option<String> {
    env::var(TASK).ok()
}

/// Runs the calling test with `task`, after the shell command `before`.
pub fn command(before: &str, task: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("{before} && exec \"$@\""), "sh"]).arg(env::current_exe().unwrap());
    command.args([thread::current().name().unwrap(), "--exact", "--nocapture"]);
    command.env(TASK, task).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// Has the child hand a line to its parent.
pub fn answer(text: impl std::fmt::Display) {
    println!("\nanswer: {text}");
}

pub fn answer_in(line: &str) -> Option<String> {
    line.strip_prefix("answer: ").map(Into::into)
}

/// A number in one of the kernel's tables, such as `VmHWM:` in `/proc/self/status`.
pub fn figure(table: &str, name: &str) -> u64 {
    let text = fs::read_to_string(table).unwrap();
    text.split_whitespace().skip_while(|word| *word != name).nth(1).unwrap().parse().unwrap()
}
