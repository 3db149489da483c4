//! Cutting a large module into parts, since the driver compiles all that it is given when a program first launches one
//! kernel of it.

use std::collections::HashSet;

use anyroc_fatbin::{Manifest, Target};

use crate::error::Result;
use crate::llvm::{Linkage, Module, TargetMachine, Value, ValueKind};
use crate::retarget::address_space::SHARED;
use crate::retarget::reach::Reach;

/// A part is closed once it has this many, which take the driver about a tenth of a second.
const PART_INSTRUCTIONS: usize = 1000;

pub fn emit(module: Module, machine: TargetMachine, manifest: &mut Manifest) -> Result<Vec<(Target, Vec<u8>)>> {
    // A pointer to a function means nothing in another part.
    let is_pointed_to = |function: Value| function.users().len() > function.calls().len();
    let must_stay_whole = module.functions().into_iter().any(is_pointed_to);
    let is_state = |global: &Value| {
        global.kind() == ValueKind::VARIABLE
            && global.address_space() != SHARED
            && !(global.is_local() && global.is_read_only())
    };

    let symbols = module.variables().into_iter().filter(|variable| is_state(variable) && !variable.is_local());
    let mut parts = vec![symbols.map(Value::name).collect::<HashSet<_>>()];
    let (mut reach, mut instructions) = (Reach::default(), 0);
    for kernel in &mut manifest.kernels {
        let function = super::kernel_of(module, kernel);
        let reached = reach.from(function);
        if !must_stay_whole && !reached.iter().any(is_state) {
            // Only a part without state can be loaded a second time, with fewer registers.
            if parts.len() == 1 || instructions >= PART_INSTRUCTIONS {
                parts.push(HashSet::new());
                instructions = 0;
            }
            let functions = reached.iter().filter(|global| global.kind() == ValueKind::FUNCTION);
            instructions += functions.map(|function| function.instructions().len()).sum::<usize>();
            kernel.ptx_part = parts.len() as u32 - 1;
        }
        parts[kernel.ptx_part as usize].insert(function.name());
    }
    let mut texts = Vec::new();
    emit_halves(module, machine, &parts, &mut texts)?;
    Ok((0..).map(Target::Ptx).zip(texts).collect())
}

/// Consumes `module`. Halving copies each kernel log n times, where a copy for each part would take n.
fn emit_halves(
    module: Module,
    machine: TargetMachine,
    parts: &[HashSet<String>],
    texts: &mut Vec<Vec<u8>>,
) -> Result<()> {
    for global in [module.functions(), module.variables()].concat() {
        let name = global.name();
        if !global.is_declaration() && !parts.iter().any(|part| part.contains(&name)) {
            global.set_linkage(Linkage::INTERNAL);
        }
    }
    module.run_passes("globaldce", None)?;
    if parts.len() == 1 {
        texts.push(machine.assembly(module)?);
        module.dispose();
        return Ok(());
    }
    let (first, second) = parts.split_at(parts.len() / 2);
    emit_halves(module.duplicate(), machine, first, texts)?;
    emit_halves(module, machine, second, texts)
}
