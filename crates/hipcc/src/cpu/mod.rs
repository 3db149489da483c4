//! Retargeting to the host's CPU.

use anyroc_fatbin::{Manifest, Target};

use crate::error::Result;
use crate::llvm::Module;
use crate::retarget::CodeOptions;
use crate::toolchain::Toolchain;

/// The bundle's entries for `module`, which is as clang made it, and in a context of its own.
pub fn compile(_: &Toolchain, _: Module, _: &Manifest, _: &CodeOptions) -> Result<Vec<(Target, Vec<u8>)>> {
    Ok(Vec::new())
}
