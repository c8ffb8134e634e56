//! The running totals behind a report, and the clocks that add to them.

mod loop_clock;
mod stopwatch;
mod totals;
mod trace;
mod warnings;
mod worker;

pub(crate) use loop_clock::LoopClock;
pub(crate) use stopwatch::{Stage, Stopwatch};
pub(crate) use totals::{Meter, Steps};
pub(crate) use trace::Trace;
pub(crate) use warnings::on_one_line;
pub(crate) use worker::Work;
