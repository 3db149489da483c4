//! Solvers' ids, which mean the same on every device and in every process.

use super::miopenStatus_t;
use super::status::INVALID_VALUE;
use crate::abi::prelude::*;

/// The one solution of immediate mode.
pub(super) const SOLUTION_ID: u64 = 1;

/// An id is this in its top 24 bits, then the CRC-32 of the solver's name, and a [`miopenConvAlgorithm_t`] as a byte.
const TAG: u64 = 0x61_6e_79;
const NOT_A_CONVOLUTION: u8 = 0xff;

/// The family that a solution belongs to.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenConvAlgorithm_t {
    miopenConvolutionAlgoGEMM = 0,
    miopenConvolutionAlgoDirect = 1,
    miopenConvolutionAlgoFFT = 2,
    miopenConvolutionAlgoWinograd = 3,
    miopenConvolutionAlgoImplicitGEMM = 5,
}

pub fn solver_id(name: &str, is_convolution: bool) -> u64 {
    use miopenConvAlgorithm_t::*;
    let algorithm = match name {
        _ if !is_convolution => NOT_A_CONVOLUTION,
        _ if name.contains("winograd") => miopenConvolutionAlgoWinograd as u8,
        _ if name.contains("direct") || name.contains("depthwise") => miopenConvolutionAlgoDirect as u8,
        _ => miopenConvolutionAlgoGEMM as u8,
    };
    TAG << 40 | u64::from(crc32fast::hash(name.as_bytes())) << 8 | u64::from(algorithm)
}

/// `None` unless the id is that of a convolution's solver.
pub fn algorithm_of(id: u64) -> Option<miopenConvAlgorithm_t> {
    if id == SOLUTION_ID {
        return Some(miopenConvAlgorithm_t::miopenConvolutionAlgoGEMM);
    }
    Enum::from_number((id as u8).into()).known().filter(|_| id >> 40 == TAG)
}

/// The family of a convolution's solver, from Find 2.0 or from immediate mode.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetSolverIdConvAlgorithm(
    solverId: u64,
    result: Out<miopenConvAlgorithm_t>,
) -> miopenStatus_t {
    guard(|| {
        let unknown = || error!(Miopen(INVALID_VALUE), "solverId is {solverId:#x}, which is no convolution's solver");
        result.write("result", algorithm_of(solverId).ok_or_else(unknown)?)
    })
}
