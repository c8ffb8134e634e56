//! Batches in ordinary memory. A slot's columns become the tensors, with no copy.

mod buffer;
mod lone_row;
mod tensor;

pub(crate) use buffer::{Buffer, BufferPool};
pub use tensor::HostTensor;
