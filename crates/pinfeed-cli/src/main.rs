//! The `pinfeed` program.

fn main() -> std::process::ExitCode {
    pinfeed_cli::run(std::env::args_os()).into()
}
