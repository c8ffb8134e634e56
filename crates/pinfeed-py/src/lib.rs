//! `pinfeed._native`, on which the Python package in `python/` is built. Its API is private to that package.
//!
//! A sample is a list of `leaf`s, each of which becomes one tensor or, as a padded or ragged `part`, a few, and perhaps a Python object that is kept for
//! the loop. They come from a `source` or from Python. A `loader` runs the engine on them, and the `backend` hands
//! its columns over. What the structure of a sample means is left to Python.

mod arrays;
mod backend;
mod error;
mod feed;
mod interpreter;
mod labelled;
mod lazy;
mod leaf;
mod loader;
mod numbers;
mod options;
mod order;
mod part;
mod picture;
mod replay;
mod rows;
mod samples;
mod shutdown;
mod source;
mod split;
mod stream;
mod table;
mod threaded;

#[pyo3::pymodule(name = "_native")]
mod native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::feed::Feed;
    #[pymodule_export]
    use crate::labelled::{Sounds, coco, mask_folder};
    #[pymodule_export]
    use crate::lazy::{Lazy, Mask, MaskStack, Mel, Objects, Raster, Sound, Targets};
    #[pymodule_export]
    use crate::loader::{Driven, Loader, Queue};
    #[pymodule_export]
    use crate::numbers::{NumberTable, moments};
    #[pymodule_export]
    use crate::order::{Order, launch};
    #[pymodule_export]
    use crate::part::Varying;
    #[pymodule_export]
    use crate::picture::{PyPicture, Steps, sample_seed};
    #[pymodule_export]
    use crate::replay::{Replay, ReplayLoader};
    #[pymodule_export]
    use crate::source::Source;
    #[pymodule_export]
    use crate::split::{Split, split};
    #[pymodule_export]
    use crate::stream::{Stream, StreamLoader, Tokenizer};
    #[pymodule_export]
    use crate::table::{Table, set_fetching};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the `pinfeed` program.
    #[pyfunction]
    fn run_program(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        py.detach(|| pinfeed_cli::run(arguments))
    }
}
