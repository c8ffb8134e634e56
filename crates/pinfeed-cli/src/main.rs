//! The `pinfeed` program: time, check, index, preview and export a data set, with no code to write.

mod batches;
mod bench;
mod cache;
mod check;
mod device;
mod export;
mod index;
mod output;
mod preview;
mod run;
mod source;
mod state_file;
mod terminal;
mod usage;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::usage::Usage;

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
