//! The parts of the `anyroc` command that reach single solvers. They are in the library so that an install has one copy
//! of the kernels.

mod bench;
mod devices;

use std::ffi::c_int;
use std::io;
use std::process::ExitCode;

use clap::Parser;

type Outcome = Result<ExitCode, Box<dyn std::error::Error>>;

#[derive(Parser)]
#[command(name = "anyroc")]
enum Command {
    Info,
    /// Checks and times every solver on MIOpenDriver and rocblas-bench command lines
    Bench(bench::Options),
}

/// Does what the process's arguments say, and gives its exit status. It is for `bin/anyroc` alone, so no header has it.
#[allow(unsafe_code)]
#[unsafe(no_mangle)]
extern "C" fn anyroc_tool_main() -> c_int {
    let outcome = match Command::parse() {
        Command::Info => devices::main(),
        Command::Bench(options) => bench::main(options),
    };
    // A reader such as `head` may leave early.
    if let Err(error) = &outcome
        && error.downcast_ref::<io::Error>().is_none_or(|error| error.kind() != io::ErrorKind::BrokenPipe)
    {
        anyroc_core::log::warn(error);
    }
    c_int::from(!outcome.is_ok_and(|status| status == ExitCode::SUCCESS))
}
