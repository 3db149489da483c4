//! `anyroc toolchain`: brings what `hipcc` needs for kernels.

mod packages;
mod unpack;

use std::fs::{self, File};
use std::io::{ErrorKind, IsTerminal, Read, Write, stderr, stdout};
use std::path::Path;
use std::process::{Child, Command, ExitCode, Stdio};

use anyroc_hipcc::toolchain::{INSTALL_COMMAND, LLVM_VERSION, Part, own_folder};
use sha2::{Digest, Sha256};

use crate::Outcome;
use packages::{PACKAGES, Package};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(clap::Subcommand)]
pub enum Action {
    /// Downloads the parts that this system lacks, into ANYROC_TOOLCHAIN or the user's data folder
    Install,
}

pub fn main(Action::Install: Action) -> Outcome {
    let folder = own_folder().ok_or("there is no home folder; name one for the toolchain in ANYROC_TOOLCHAIN")?;
    if Part::ALL.iter().any(|part| part.find().is_none()) {
        install(&folder).map_err(|error| format!("cannot install the toolchain in {}: {error}", folder.display()))?;
    }
    describe(&mut stdout().lock())?;
    Ok(ExitCode::SUCCESS)
}

pub fn describe(out: &mut impl Write) -> std::io::Result<()> {
    let parts = Part::ALL.map(|part| (part.name(), part.find()));
    match parts.iter().all(|(_, path)| path.is_some()) {
        true => writeln!(out, "toolchain for kernels: complete")?,
        false => writeln!(out, "toolchain for kernels: `{INSTALL_COMMAND}` brings what is missing")?,
    }
    for (name, path) in parts {
        writeln!(out, "  {name:<28}{}", path.map_or("missing".to_owned(), |path| path.display().to_string()))?;
    }
    Ok(())
}

fn install(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    // A second installation waits here, and then finds nothing missing.
    let lock = File::create(folder.join(".lock"))?;
    lock.lock()?;

    let mut missing: Vec<_> = Part::ALL.into_iter().filter(|part| part.find().is_none()).collect();
    // The primitives are used only beside headers of their own release.
    if missing.contains(&Part::Primitives) && !missing.contains(&Part::HipHeaders) {
        missing.push(Part::HipHeaders);
    }
    if missing.contains(&Part::Clang) && std::env::consts::ARCH != "x86_64" {
        return Err(format!("clang is pinned only for x86-64; install clang {LLVM_VERSION} and its lld first").into());
    }
    let total: u64 =
        PACKAGES.iter().filter(|package| missing.contains(&package.part)).map(|package| package.bytes).sum();
    eprintln!("Downloading {} MB into {}", total.div_ceil(1_000_000), folder.display());

    // A part appears only when it is whole, so an installation that was cut short can simply be run again.
    let staging = folder.join(".partial");
    for part in missing {
        fs::remove_dir_all(&staging).ok();
        for package in PACKAGES.iter().filter(|package| package.part == part) {
            unpack::unpack(package, &download(package)?, &staging)?;
        }
        // Clang is found by its program, so that goes last.
        let (programs, held) = (staging.join("bin"), folder.join(".programs"));
        fs::remove_dir_all(&held).ok();
        fs::create_dir(&held)?;
        if programs.exists() {
            fs::rename(programs, held.join("bin"))?;
        }
        for source in [&staging, &held] {
            unpack::merge(source, folder)?;
            fs::remove_dir_all(source)?;
        }
    }
    Ok(())
}

fn download(package: &Package) -> Result<Vec<u8>> {
    let mut failures = Vec::new();
    for address in package.addresses() {
        let mut child = start_download(&address)?;
        let bytes = read_with_progress(child.stdout.take().ok_or("the download has no output")?, package)?;
        let has_succeeded = child.wait()?.success();
        let checksum: String = Sha256::digest(&bytes).iter().map(|byte| format!("{byte:02x}")).collect();
        if checksum == package.sha256 {
            return Ok(bytes);
        }
        failures.push(format!(
            "{address} {}",
            if has_succeeded { "has the wrong checksum" } else { "cannot be downloaded" }
        ));
    }
    Err(failures.join(", and ").into())
}

/// With the system's own program, which knows its proxies and certificates.
fn start_download(address: &str) -> Result<Child> {
    let programs: [(&str, &[&str]); 2] = [
        (
            "curl",
            &["--fail", "--silent", "--show-error", "--location", "--connect-timeout", "30", "--speed-time", "60"],
        ),
        ("wget", &["--quiet", "--timeout=60", "--tries=1", "--output-document=-"]),
    ];
    for (program, options) in programs {
        match Command::new(program).args(options).args(["--", address]).stdout(Stdio::piped()).spawn() {
            Err(error) if error.kind() == ErrorKind::NotFound => {}
            started => return Ok(started?),
        }
    }
    Err("downloading needs curl or wget".into())
}

fn read_with_progress(source: impl Read, package: &Package) -> Result<Vec<u8>> {
    const STEP_BYTES: u64 = 256 << 10;
    let (mut source, mut bytes) = (source.take(package.bytes + 1), Vec::new());
    let line = format!("  {:<60}{:>6.1} MB", package.file_name(), package.bytes as f64 / 1e6);
    let is_watched = stderr().is_terminal();
    while source.by_ref().take(STEP_BYTES).read_to_end(&mut bytes)? > 0 {
        if is_watched {
            eprint!("\r{line} {:>3}%", bytes.len() as u64 * 100 / package.bytes);
        }
    }
    eprintln!("{}{line}", if is_watched { "\r" } else { "" });
    Ok(bytes)
}
