//! Arrays and tokens, through the public API.

mod answers;
mod awkward;
mod damage;
mod folders;
mod headers;
mod loading;
mod pickles;
mod python_objects;
mod reported;
mod rows;
mod tokens;
mod writers;
