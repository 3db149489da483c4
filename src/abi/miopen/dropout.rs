//! Dropout: its descriptors and the two passes.

use std::ffi::c_ulonglong;

use anyroc_core::ops::dropout::xorwow::{MAX_STATES, State};
use anyroc_core::ops::dropout::{Advance, Dropout, DropoutArgs, Seeding, SeedingArgs};
use anyroc_core::tensor::{DataType, Input, Output};

use super::{Described, miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;
use crate::handles::DropoutDescriptor;

/// A dropout probability, and the caller's buffer of generator states.
pub type miopenDropoutDescriptor_t = Token<DropoutDescriptor>;

/// A random number generator.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenRNGType_t {
    /// Marsaglia's XORWOW, with rocRAND's seeding and 40-byte states.
    MIOPEN_RNG_PSEUDO_XORWOW = 0,
}

impl DropoutDescriptor {
    /// All the states, if they are at least the `needed` bytes.
    pub fn generators(&self, needed: usize) -> Result<Output> {
        let bytes = Seeding::within(self.state_bytes).map_or(0, |seeding| seeding.bytes());
        ensure!(bytes >= needed, InvalidSize, "the dropout states have {} bytes, but need {needed}", self.state_bytes);
        Out::kept(self.states).output_range("the dropout states", DataType::I32, 0, bytes / size_of::<i32>())
    }
}

/// Makes a descriptor with a probability of 0 and no states.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCreateDropoutDescriptor(dropoutDesc: Out<miopenDropoutDescriptor_t>) -> miopenStatus_t {
    guard(|| dropoutDesc.create("dropoutDesc", DropoutDescriptor::default()))
}

/// Ends a descriptor. The states stay the caller's.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenDestroyDropoutDescriptor(dropoutDesc: miopenDropoutDescriptor_t) -> miopenStatus_t {
    guard_release(|| dropoutDesc.destroy("dropoutDesc"))
}

/// The bytes of the mask: one for each element in row-major order, 1 if it is kept.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenDropoutGetReserveSpaceSize(
    xDesc: miopenTensorDescriptor_t,
    reserveSpaceSizeInBytes: Out<usize>,
) -> miopenStatus_t {
    guard(|| reserveSpaceSizeInBytes.write("reserveSpaceSizeInBytes", xDesc.tensor("xDesc")?.elements()))
}

/// The bytes of a state buffer that serves any tensor.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenDropoutGetStatesSize(
    handle: miopenHandle_t,
    stateSizeInBytes: Out<usize>,
) -> miopenStatus_t {
    guard(|| {
        handle.get("handle").and_then(|_| stateSizeInBytes.write("stateSizeInBytes", MAX_STATES * size_of::<State>()))
    })
}

/// Reads back a descriptor.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetDropoutDescriptor(
    dropoutDesc: miopenDropoutDescriptor_t,
    handle: miopenHandle_t,
    dropout: Out<f32>,
    states: Out<Out<c_void>>,
    seed: Out<c_ulonglong>,
    use_mask: Out<bool>,
    state_evo: Out<bool>,
    rng_mode: Out<miopenRNGType_t>,
) -> miopenStatus_t {
    guard(|| {
        let (own, _) = (dropoutDesc.get("dropoutDesc")?, handle.get("handle")?);
        let (dropout, states, seed) =
            (dropout.checked("dropout")?, states.cast().checked("states")?, seed.checked("seed")?);
        let rng_mode = rng_mode.checked("rng_mode")?;
        Out::write_each(["use_mask", "state_evo"], [use_mask, state_evo], [own.uses_mask, own.evolves])?;
        dropout.set(own.probability);
        states.set(own.states);
        seed.set(own.seed);
        rng_mode.set(miopenRNGType_t::MIOPEN_RNG_PSEUDO_XORWOW);
        Ok(())
    })
}

/// As `miopenSetDropoutDescriptor`, but the states keep what they hold.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenRestoreDropoutDescriptor(
    dropoutDesc: miopenDropoutDescriptor_t,
    handle: miopenHandle_t,
    dropout: f32,
    states: Out<c_void>,
    stateSizeInBytes: usize,
    seed: c_ulonglong,
    use_mask: Bool,
    state_evo: Bool,
    rng_mode: Enum<miopenRNGType_t>,
) -> miopenStatus_t {
    guard(|| {
        handle.get("handle")?;
        dropoutDesc
            .set("dropoutDesc", describe(dropout, (states, stateSizeInBytes), seed, [use_mask, state_evo], rng_mode)?)
    })
}

/// Sets a descriptor, and queues the seeding of its states. They may be null if no mask is ever drawn. With `use_mask`,
/// the forward pass reads its mask from the reserve. `state_evo` has no effect.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetDropoutDescriptor(
    dropoutDesc: miopenDropoutDescriptor_t,
    handle: miopenHandle_t,
    dropout: f32,
    states: Out<c_void>,
    stateSizeInBytes: usize,
    seed: c_ulonglong,
    use_mask: Bool,
    state_evo: Bool,
    rng_mode: Enum<miopenRNGType_t>,
) -> miopenStatus_t {
    guard(|| {
        let (context, _) = (handle.get("handle")?, dropoutDesc.get("dropoutDesc")?);
        let own = describe(dropout, (states, stateSizeInBytes), seed, [use_mask, state_evo], rng_mode)?;
        if let Some(seeding) = Seeding::within(own.state_bytes) {
            context.run(seeding, &SeedingArgs { seed, states: own.generators(0)? })?;
        }
        dropoutDesc.set("dropoutDesc", own)
    })
}

fn describe(
    probability: f32,
    (states, bytes): (Out<c_void>, usize),
    seed: u64,
    [uses_mask, evolves]: [Bool; 2],
    rng_mode: Enum<miopenRNGType_t>,
) -> Result<DropoutDescriptor> {
    rng_mode.get("rng_mode")?;
    ensure!((0.0..=1.0).contains(&probability), InvalidValue, "dropout is {probability}, but must be from 0 to 1");
    let (state_bytes, uses_mask, evolves) = (if states.is_null() { 0 } else { bytes }, uses_mask.get(), evolves.get());
    let own = DropoutDescriptor { probability, states: states.address(), state_bytes, seed, uses_mask, evolves };
    if !states.is_null() {
        own.generators(0)?;
    }
    Ok(own)
}

/// `y = x / (1 - dropout)` where the mask keeps an element, and 0 elsewhere. `y` may be `x`. The mask is written to
/// `reserveSpace` unless that is null. The states do not advance, so each call draws the same mask.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenDropoutForward(
    handle: miopenHandle_t,
    dropoutDesc: miopenDropoutDescriptor_t,
    noise_shape: miopenTensorDescriptor_t,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    yDesc: miopenTensorDescriptor_t,
    y: Out<c_void>,
    reserveSpace: Out<c_void>,
    reserveSpaceSizeInBytes: usize,
) -> miopenStatus_t {
    guard(|| {
        let (own, x, y) = (dropoutDesc.get("dropoutDesc")?, x.described("x", xDesc)?, y.described("y", yDesc)?);
        let problem = Dropout::new(("x", &x), ("y", &y), !own.uses_mask)?;
        run(handle, &own, problem, noise_shape, (x, y.buffer), (reserveSpace, reserveSpaceSizeInBytes))
    })
}

/// The same function of `dy`, with the mask in `reserveSpace`. If that is null, the mask is drawn again.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenDropoutBackward(
    handle: miopenHandle_t,
    dropoutDesc: miopenDropoutDescriptor_t,
    noise_shape: miopenTensorDescriptor_t,
    dyDesc: miopenTensorDescriptor_t,
    dy: In<c_void>,
    dxDesc: miopenTensorDescriptor_t,
    dx: Out<c_void>,
    reserveSpace: Out<c_void>,
    reserveSpaceSizeInBytes: usize,
) -> miopenStatus_t {
    guard(|| {
        let (own, dy, dx) = (dropoutDesc.get("dropoutDesc")?, dy.described("dy", dyDesc)?, dx.described("dx", dxDesc)?);
        let problem = Dropout::new(("dy", &dy), ("dx", &dx), reserveSpace.is_null() && !own.uses_mask)?;
        run(handle, &own, problem, noise_shape, (dy, dx.buffer), (reserveSpace, reserveSpaceSizeInBytes))
    })
}

fn run(
    handle: miopenHandle_t,
    own: &DropoutDescriptor,
    problem: Dropout,
    noise_shape: miopenTensorDescriptor_t,
    (x, y): (Described<Input>, Output),
    (reserve, reserve_bytes): (Out<c_void>, usize),
) -> Result<()> {
    let (context, noise, elements) = (handle.get("handle")?, noise_shape.tensor("noise_shape")?, problem.elements());
    let fits = noise.elements() == elements;
    ensure!(fits, InvalidSize, "noise_shape has lengths {:?}, but cannot broadcast to {:?}", noise.lens(), x.lens());
    let mask = match problem.draws && reserve.is_null() {
        true => Output::NONE,
        false => reserve.space("reserveSpace", DataType::I8, reserve_bytes, elements)?,
    };
    let states = if problem.draws { own.generators(problem.streams() * size_of::<State>())? } else { Output::NONE };
    context.run(
        problem,
        &DropoutArgs { x: x.buffer, y, probability: own.probability, mask, states, advance: Advance::Never },
    )
}
