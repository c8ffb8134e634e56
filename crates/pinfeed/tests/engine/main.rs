//! The engine's seams and limits, through the public API.

mod blocks;
mod feed;
mod limits;
mod names;
mod records;
mod steps;
mod storage;
mod warnings;

use pinfeed::{Error, Host, LoaderBuilder, Sample};

/// A builder whose samples are their own indices.
fn numbers(len: usize) -> LoaderBuilder<i64> {
    pinfeed::loader(pinfeed::from_fn(len, |index| index as i64))
}

/// The error of `build`, or else the first of one epoch.
fn first_error<S: Sample>(builder: LoaderBuilder<S>) -> Error {
    builder.build(Host).map_or_else(
        |error| error,
        |loader| loader.iter().find_map(Result::err).expect("the epoch has no error"),
    )
}

#[track_caller]
fn assert_says(error: &impl ToString, parts: &[&str]) {
    let message = error.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}

/// Runs the test whose full path is `test` again in a process of its own, and gives its stderr. In that process
/// it gives `None`.
fn in_own_process(test: &str) -> Option<String> {
    const MARK: &str = "PINFEED_TEST_IN_OWN_PROCESS";
    if std::env::var_os(MARK).is_some() {
        return None;
    }
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    command.env(MARK, "1");
    let output = command.args([test.split_once("::").unwrap().1, "--exact", "--nocapture"]).output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(stdout.contains("ok. 1 passed"), "{}\n{stdout}\n{stderr}", output.status);
    Some(stderr)
}
