//! Code for an NVIDIA GPU that is newer than NVRTC: PTX for an earlier one, which the driver compiles as it loads it.
#![allow(unsafe_code)]

use anyroc_core::error::Result;

use super::compiler::{Compiler, check};
use crate::sys::rtc::Nvrtc;
use crate::sys::{Dialect, Library};

/// A compute capability as NVRTC numbers it: 90 for 9.0.
pub type SmVersion = i32;

/// The architectures that one NVRTC compiles for. It is empty if NVRTC does not say.
#[derive(Default)]
pub struct SupportedSms(Vec<SmVersion>);

impl SupportedSms {
    /// Asks `nvrtc`, and has its `compiler` give PTX if one of the `present` GPUs needs that.
    pub fn adapt(compiler: &mut Compiler, nvrtc: &Library, present: &[SmVersion]) -> Result<Self> {
        let Ok(api) = Nvrtc::load(nvrtc, Dialect::Cuda) else { return Ok(Self::default()) };
        let mut count = 0;
        // SAFETY: the call writes one int.
        check(unsafe { (api.arch_count)(&mut count) })?;
        let mut known = Self(vec![0; count as usize]);
        // SAFETY: there is room for that many ints.
        check(unsafe { (api.sm_versions)(known.0.as_mut_ptr()) })?;
        if present.iter().any(|&sm| known.nearest(sm) != sm) {
            (compiler.rtc.code_size, compiler.rtc.code) = (api.ptx_size, api.ptx);
            compiler.version += " ptx";
        }
        Ok(known)
    }

    /// The architecture to compile for. One older than all of them is returned unchanged, for NVRTC to refuse by name.
    pub fn nearest(&self, sm: SmVersion) -> SmVersion {
        self.0.iter().copied().filter(|&known| known <= sm).max().unwrap_or(sm)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_chip_gets_the_newest_that_it_can_run() {
        let known = SupportedSms(vec![75, 80, 86, 90, 100, 120]);
        assert_eq!([70, 86, 89, 103, 130].map(|sm| known.nearest(sm)), [70, 86, 86, 100, 120]);
        assert_eq!(SupportedSms::default().nearest(90), 90);
    }
}
