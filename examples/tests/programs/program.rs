//! Starting an example, and reading what it prints.

use std::path::Path;
use std::process::{Command, Output};

/// A program in `folder`, with the words of `arguments`. On one CPU thread, a run repeats to the bit.
pub fn command(program: &str, folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir(folder).args(arguments.split_whitespace());
    command.env("OMP_NUM_THREADS", "1").env("MKL_NUM_THREADS", "1").env("CUDA_VISIBLE_DEVICES", "");
    command
}

/// What a program that succeeds prints.
#[track_caller]
pub fn run(program: &str, folder: &Path, arguments: &str) -> String {
    printed(command(program, folder, arguments).output().unwrap())
}

#[track_caller]
pub fn printed(output: Output) -> String {
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{text}{}", String::from_utf8_lossy(&output.stderr));
    text
}

/// Asserts that a program fails, without a panic, and says each of `phrases`.
#[track_caller]
pub fn refuses(program: &str, folder: &Path, arguments: &str, phrases: &[&str]) {
    let output = command(program, folder, arguments).output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(matches!(output.status.code(), Some(1 | 2)), "{}: {message}", output.status);
    assert!(phrases.iter().all(|phrase| message.contains(phrase)), "{phrases:?} is not in: {message}");
}

/// The number that follows `label`, at each place where one does.
pub fn figures(text: &str, label: &str) -> Vec<f64> {
    let number =
        |rest: &str| rest.split(|c: char| !(c.is_ascii_digit() || "-.".contains(c))).next()?.parse().ok();
    text.split(label).skip(1).filter_map(number).collect()
}

#[track_caller]
pub fn last_figure(text: &str, label: &str) -> f64 {
    figures(text, label).pop().unwrap_or_else(|| panic!("no number follows {label:?} in: {text}"))
}
