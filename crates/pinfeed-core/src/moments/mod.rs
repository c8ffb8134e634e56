//! A data set's mean and standard deviation.

mod pass;
mod tally;

pub use pass::Moments;
