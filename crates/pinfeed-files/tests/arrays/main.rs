//! Arrays and tokens, through the public API.

mod answers;
mod awkward;
