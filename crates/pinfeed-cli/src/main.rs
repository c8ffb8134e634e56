//! The `pinfeed` program: time, check, index, preview and export a data set, with no code to write.

mod batches;
mod bench;
mod check;
mod device;
mod export;
mod index;
mod preview;
mod run;
mod source;
mod state_file;
mod store;
mod terminal;

use std::fmt;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Time, check, index, preview and export a data set.
#[derive(Parser)]
#[command(name = "pinfeed", version)]
struct Program {
    #[command(subcommand)]
    command: Command,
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

/// Options that do not fit together. They end the program as those that clap refuses do.
#[derive(Debug)]
struct Usage(String);

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}

fn main() -> ExitCode {
    let outcome = match Program::parse().command {
        Command::Bench(bench) => bench.run(),
        Command::Export(export) => export.run(),
        Command::Check(check) => check.run(),
        Command::Index(index) => index.run(),
        Command::Preview(preview) => preview.run(),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    terminal::remark("error", format_args!("{error:#}"));
    ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
}
