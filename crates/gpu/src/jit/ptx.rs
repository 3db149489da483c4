//! Code for an NVIDIA chip that is newer than NVRTC: PTX for an earlier chip, which the driver compiles as it loads it.
#![allow(unsafe_code)]

use anyroc_core::error::Result;

use super::compiler::{Compiler, check};
use crate::sys::rtc::Nvrtc;
use crate::sys::{Dialect, Library};

/// A compute capability as NVRTC numbers it: 90 for 9.0.
pub type Chip = i32;

/// The chips that one NVRTC compiles for. It is empty if NVRTC does not say.
#[derive(Default)]
pub struct KnownChips(Vec<Chip>);

impl KnownChips {
    /// Asks `nvrtc`, and has its `compiler` give PTX if one of the `present` chips needs that.
    pub fn adapt(compiler: &mut Compiler, nvrtc: &Library, present: &[Chip]) -> Result<Self> {
        let Ok(api) = Nvrtc::load(nvrtc, Dialect::Cuda) else { return Ok(Self::default()) };
        let mut count = 0;
        // SAFETY: the call writes one int.
        check(unsafe { (api.chip_count)(&mut count) })?;
        let mut known = Self(vec![0; count as usize]);
        // SAFETY: there is room for that many ints.
        check(unsafe { (api.chips)(known.0.as_mut_ptr()) })?;
        if present.iter().any(|&chip| known.nearest(chip) != chip) {
            (compiler.rtc.code_size, compiler.rtc.code) = (api.ptx_size, api.ptx);
            compiler.version += " ptx";
        }
        Ok(known)
    }

    /// The chip to compile for. One that is older than all of them stays as it is, for NVRTC to refuse by name.
    pub fn nearest(&self, chip: Chip) -> Chip {
        self.0.iter().copied().filter(|&known| known <= chip).max().unwrap_or(chip)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_chip_gets_the_newest_that_it_can_run() {
        let known = KnownChips(vec![75, 80, 86, 90, 100, 120]);
        assert_eq!([70, 86, 89, 103, 130].map(|chip| known.nearest(chip)), [70, 86, 86, 100, 120]);
        assert_eq!(KnownChips::default().nearest(90), 90);
    }
}
