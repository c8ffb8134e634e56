//! Raw text as packed rows of tokens, for `export` and `bench`.

mod export;
mod options;

pub use export::TextExport;
pub use options::TextOptions;
