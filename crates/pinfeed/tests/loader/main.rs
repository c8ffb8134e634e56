//! The loader's promises, through the public API.

mod combinators;
mod failures;
mod faults;
mod fields;
mod iterating;
mod mistakes;
mod ndarray;
mod orders;
mod ranks;
mod report;
mod reproducible;
mod resume;
mod scheduling;
mod streams;
mod trace;
mod types;

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use pinfeed::prelude::*;
use pinfeed::{Error, LoaderBuilder};

/// A builder whose samples are their own indices.
fn numbers(len: usize) -> LoaderBuilder<i64> {
    Loader::builder(pinfeed::from_fn(len, |index| index as i64))
}

fn batches(epoch: impl IntoIterator<Item = Result<HostTensor<i64>, Error>>) -> Vec<Vec<i64>> {
    epoch.into_iter().map(|batch| batch.unwrap().to_vec()).collect()
}

/// One epoch's batches.
fn run(builder: LoaderBuilder<i64>) -> Vec<Vec<i64>> {
    batches(&builder.build(Host).unwrap())
}

fn sorted(values: impl IntoIterator<Item = i64>) -> Vec<i64> {
    let mut values: Vec<_> = values.into_iter().collect();
    values.sort_unstable();
    values
}

/// The first error of one epoch.
fn first_error<S: Sample>(builder: LoaderBuilder<S>) -> Error {
    match builder.build(Host) {
        Ok(loader) => loader.iter().find_map(Result::err).expect("the epoch has no error"),
        Err(error) => error,
    }
}

#[track_caller]
fn assert_says(error: &impl ToString, parts: &[&str]) {
    let message = error.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}

/// Samples called `file-N`, that are their indices, or errors where `is_bad`.
struct Files {
    len: usize,
    is_bad: fn(usize) -> bool,
}

impl Dataset for Files {
    type Item = i64;

    fn len(&self) -> usize {
        self.len
    }

    fn get(&self, index: usize) -> Result<i64, BoxError> {
        if (self.is_bad)(index) { Err("it is damaged".into()) } else { Ok(index as i64) }
    }

    fn name(&self, index: usize) -> Option<String> {
        Some(format!("file-{index}"))
    }
}

fn files(len: usize, is_bad: fn(usize) -> bool) -> LoaderBuilder<i64> {
    Loader::builder(Files { len, is_bad })
}

/// A list that threads add to, and can wait on.
pub struct Log<T>(Arc<(Mutex<Vec<T>>, Condvar)>);

impl<T: Clone> Log<T> {
    /// Two handles on one log.
    fn pair() -> (Self, Self) {
        let shared = Arc::new((Mutex::new(Vec::new()), Condvar::new()));
        (Self(shared.clone()), Self(shared))
    }

    fn push(&self, entry: T) {
        self.0.0.lock().unwrap().push(entry);
        self.0.1.notify_all();
    }

    /// The entries, once they are as `wanted`. The time limit only turns a hang into a failure.
    fn when(&self, wanted: impl Fn(&[T]) -> bool) -> Vec<T> {
        let entries = self.0.0.lock().unwrap();
        let (entries, wait) = self
            .0
            .1
            .wait_timeout_while(entries, Duration::from_secs(60), |entries| !wanted(entries))
            .unwrap();
        assert!(!wait.timed_out(), "it never happened");
        entries.clone()
    }

    fn entries(&self) -> Vec<T> {
        self.when(|_| true)
    }
}
