//! `anyroc info`.

use std::collections::BTreeMap;
use std::io::{Write, stdout};

use anyroc_core::config::CONFIG;

use crate::{Outcome, library};

pub fn main() -> Outcome {
    let status = library::run()?;
    let mut out = stdout().lock();
    writeln!(out)?;
    crate::toolchain::describe(&mut out)?;

    let cache = CONFIG.cache_dir.as_ref().map(|folder| folder.display().to_string());
    writeln!(
        out,
        "\ncache: {}",
        cache.unwrap_or_else(|| "none; set ANYROC_CACHE_DIR to keep compiled kernels".into())
    )?;
    let jumps = crate::run::rocm_folder().map(|folder| folder.join("lib").display().to_string());
    writeln!(out, "jump libraries: {}", jumps.unwrap_or_else(|error| error.to_string()))?;
    let settings = std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"ANYROC_"));
    for (name, value) in BTreeMap::from_iter(settings) {
        writeln!(out, "setting: {}={}", name.display(), value.display())?;
    }
    Ok(status)
}
