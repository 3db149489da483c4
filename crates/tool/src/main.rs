//! The `anyroc` tool.

mod info;
mod library;
mod run;
mod toolchain;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::Parser;

type Outcome = Result<ExitCode, Box<dyn std::error::Error>>;

/// Runs ROCm programs on an AMD GPU, an NVIDIA GPU or a CPU, and shows why they do what they do.
#[derive(Parser)]
#[command(name = "anyroc", version)]
enum Command {
    /// Lists the back ends with their devices and libraries, and how to fix those that are unusable
    Info,
    /// Starts a program that was built for ROCm, after saying what in it cannot work
    Run(run::Options),
    /// Checks and times every solver on MIOpenDriver and rocblas-bench command lines
    Bench,
    /// Manages what hipcc needs to compile kernels
    #[command(subcommand)]
    Toolchain(toolchain::Action),
}

fn main() -> ExitCode {
    // The library parses the options of `bench`, and has its help.
    let words = Vec::from_iter(std::env::args_os().skip(1).take(2));
    let is_bench = words.first().is_some_and(|word| word == "bench") || words == ["help", "bench"];
    let outcome = match if is_bench { Command::Bench } else { Command::parse() } {
        Command::Info => info::main(),
        Command::Run(options) => run::main(options),
        Command::Bench => library::run(),
        Command::Toolchain(action) => toolchain::main(action),
    };
    outcome.unwrap_or_else(|error| {
        // A reader such as `head` may leave early.
        if error.downcast_ref::<std::io::Error>().is_none_or(|error| error.kind() != ErrorKind::BrokenPipe) {
            anyroc_core::log::warn(error);
        }
        ExitCode::FAILURE
    })
}
