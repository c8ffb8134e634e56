//! Arrays and tokens, through the public API.

mod answers;
mod awkward;
mod damage;
mod headers;
mod pickles;
mod rows;
mod tokens;
mod writers;
