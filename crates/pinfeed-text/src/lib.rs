//! Raw text for [pinfeed](https://docs.rs/pinfeed): its files as streams, and tokenising on the workers.
//!
//! Depend on `pinfeed`, which re-exports what is public here. This crate's own API is not stable.

mod corpus;
mod find;
mod json;
mod line_numbers;
mod lines;
mod source;
#[cfg(feature = "tokenizers")]
mod tokenizer;
mod whole;

pub use corpus::Corpus;
#[cfg(feature = "tokenizers")]
pub use tokenizer::{Tokenize, Tokenizer};
