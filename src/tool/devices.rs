//! The back ends and their devices, for `anyroc info`.

use std::collections::BTreeMap;
use std::io::{Write, stdout};
use std::process::ExitCode;

use anyroc_core::config::CONFIG;
use anyroc_core::device::{Backend, Device};
use anyroc_core::error::{ErrorKind, Result};
use anyroc_core::ops::blas::Gemm;
use anyroc_core::ops::convolution::Convolution;
use anyroc_core::solver::Dispatchable;
use anyroc_gpu::vendor::Finding;

use super::Outcome;
use crate::backend;

pub fn main() -> Outcome {
    let mut out = stdout().lock();
    let active = backend::active();
    writeln!(out, "anyroc {}", env!("CARGO_PKG_VERSION"))?;
    match &active {
        Ok(backend) if CONFIG.backend.is_some() => {
            writeln!(out, "Programs run on {}, as ANYROC_BACKEND says.", backend.name())?
        }
        Ok(backend) => writeln!(out, "Programs run on {}. ANYROC_BACKEND chooses another.", backend.name())?,
        Err(error) => writeln!(out, "Programs cannot run: {error}. Unset it, or fix that back end.")?,
    }

    for &(name, start) in backend::BACKENDS {
        let libraries = backend::libraries_of(name);
        match active.clone().ok().filter(|backend| backend.name() == name).map_or_else(start, Ok) {
            Ok(backend) => {
                writeln!(out, "\n{name}: usable")?;
                for ordinal in 0..backend.device_count() {
                    let lines = describe(backend, ordinal).unwrap_or_else(|error| format!("unusable: {error}"));
                    writeln!(out, "  {:<10}{lines}", format!("device {ordinal}"))?;
                }
            }
            Err(error) => {
                writeln!(out, "\n{name}: unusable: {error}")?;
                if libraries[0].found.is_ok() {
                    writeln!(out, "  {}", advice_on_driver(name, error.kind()))?;
                }
            }
        }
        // Without the first library, the others' absence is not worth reporting.
        let has_first = libraries.first().is_some_and(|first| first.found.is_ok());
        let is_reported = |(at, library): &(usize, Finding)| *at == 0 || has_first || library.found.is_ok();
        for (_, Finding { name, found, advice }) in libraries.into_iter().enumerate().filter(is_reported) {
            match found {
                Ok((file, version)) => writeln!(out, "  {name:<10}{version}, {}", file.display())?,
                Err(error) => writeln!(out, "  {name:<10}{error}\n{:12}{advice}", "")?,
            }
        }
    }

    Ok(if active.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// For a back end whose first library is there.
fn advice_on_driver(backend: &str, error: ErrorKind) -> &'static str {
    match (backend, error) {
        (_, ErrorKind::Unsupported) => "Fix that, or what the libraries below lack.",
        ("rocm", _) => {
            "If there is an AMD GPU, see that rocminfo lists it, that /dev/kfd exists and that HIP_VISIBLE_DEVICES does not hide it."
        }
        _ => "If there is an NVIDIA GPU, see that nvidia-smi lists it and that CUDA_VISIBLE_DEVICES does not hide it.",
    }
}

fn describe(backend: &'static dyn Backend, ordinal: usize) -> Result<String> {
    let device = backend.properties(ordinal)?;
    let size = match backend.name() {
        "cpu" => format!("{}, {} threads", anyroc_cpu::level(), anyroc_cpu::pool::threads()),
        _ => format!("{} processors", device.sm_count),
    };
    let gibibytes = device.memory_bytes as f64 / f64::from(1 << 30);
    let mut text = format!("{} ({}, {size}, {gibibytes:.0} GiB)", device.name, device.architecture);

    let (device, mut unavailable) = (backend.device(ordinal)?, BTreeMap::<_, Vec<_>>::new());
    for (solver, reason) in unavailable_solvers::<Convolution>(device).chain(unavailable_solvers::<Gemm>(device)) {
        unavailable.entry(reason).or_default().push(solver);
    }
    for (reason, solvers) in unavailable {
        text += &format!("\n{:12}without {}: {reason}", "", solvers.join(", "));
    }
    Ok(text)
}

fn unavailable_solvers<Op: Dispatchable>(device: &'static dyn Device) -> impl Iterator<Item = (&'static str, String)> {
    let entries = device.catalog().of::<Op>().entries().iter();
    entries.filter_map(|entry| Some((entry.name(), entry.availability().err()?.to_string())))
}
