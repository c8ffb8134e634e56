//! The pool: workers that share the rows of the oldest unfinished batch.
//!
//! Rayon supplies the threads, so that a closure's own parallel work stays on them. It is never given a task
//! of ours: it would start one inside a closure's wait, on top of a sample that may hold a lock.

mod queue;
#[cfg_attr(test, path = "model.rs")]
mod runtime;
mod sleep;
mod task;
mod threads;
mod worker;

pub(crate) use queue::Pool;
pub(crate) use task::{Cancellation, RowTask};
pub(crate) use threads::Threads;
pub(crate) use worker::{TaskKind, Worker};

#[cfg(test)]
mod tests;
