//! Pictures: an `Image`, with the type that it is to have and the steps that Python can give it.

mod class;
mod erasing;
mod pillow;
mod steps;
mod tensor;

pub use class::{PyPicture, Steps, drawing, lending_rng, sample_seed, with_context};
pub use pillow::{File, as_read_by_pillow};
pub use steps::Step;
pub use tensor::Picture;
