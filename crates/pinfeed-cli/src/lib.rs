//! The `pinfeed` program: time, check, index, preview and export a data set, with no code to write.
//!
//! It is a library so that the Python package can hold the program. The library's API is not stable.

mod batches;
mod bench;
mod cache;
mod check;
mod device;
mod export;
mod fetch;
mod index;
mod outlines;
mod output;
mod preview;
mod run;
#[allow(missing_docs, reason = "only the Python package uses it")]
mod source;
mod state_file;
mod terminal;
mod text;
mod usage;

use std::ffi::OsString;

use clap::{Parser, Subcommand};
use pinfeed_core::internal::without_secrets;

#[doc(hidden)]
pub use crate::source::{Source, SourceOptions};
use crate::usage::Usage;

/// Time, check, index, preview and export a data set.
#[derive(Parser)]
#[command(name = "pinfeed", version)]
struct Program {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    fetching: fetch::Fetching,
}

#[derive(Subcommand)]
enum Command {
    /// Measure how fast a workload loads, and say what limits it
    Bench(bench::Bench),
    /// Write the batches that a model would get, as .npy files
    Export(export::Export),
    /// Load every sample, and list the bad ones with their causes
    Check(check::Check),
    /// Build the JPEG seek index, for all ranks and later runs to map
    Index(index::Index),
    /// Draw a contact sheet of one augmented batch
    Preview(preview::Preview),
}

/// Runs the program with these arguments, of which the first is its name, and gives its exit status.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let Program { command, fetching } = match Program::try_parse_from(arguments) {
        Ok(program) => program,
        // It may quote a signed address.
        Err(error) if error.use_stderr() && error.to_string().contains("://") => {
            eprint!("{}", without_secrets(&error.to_string()));
            return 2;
        }
        Err(error) => error.exit(),
    };
    let outcome = fetching.apply().map_err(Into::into).and_then(|()| match command {
        Command::Bench(bench) => bench.run(),
        Command::Export(export) => export.run(),
        Command::Check(check) => check.run(),
        Command::Index(index) => index.run(),
        Command::Preview(preview) => preview.run(),
    });
    let Err(error) = outcome else { return 0 };
    terminal::remark("error", format_args!("{error:#}"));
    if error.is::<Usage>() { 2 } else { 1 }
}
