//! Cutting a large module into parts, since the driver compiles all that it is given when a program first launches one
//! kernel of it.

use std::collections::HashSet;

use anyroc_fatbin::{Manifest, Target};

use super::kernel::MAX_THREADS;
use crate::error::Result;
use crate::llvm::{Linkage, Module, Opcode, TargetMachine, Value, ValueKind};
use crate::retarget::address_space::SHARED;
use crate::retarget::reach::Reach;

/// A part is closed once it has this many, which take the driver about a tenth of a second.
const PART_INSTRUCTIONS: usize = 1000;

pub fn emit(module: Module, machine: TargetMachine, manifest: &mut Manifest) -> Result<Vec<(Target, Vec<u8>)>> {
    let bound: HashSet<_> = [module.functions(), module.variables()].concat().into_iter().filter(is_bound).collect();
    let symbols = module.variables().into_iter().filter(|variable| is_state(variable) && !variable.is_local());
    let mut parts = vec![symbols.map(Value::name).collect::<HashSet<_>>()];
    let (mut reach, mut instructions) = (Reach::default(), 0);
    for kernel in &mut manifest.kernels {
        let function = super::kernel_of(module, kernel);
        let reached = reach.from(function);
        if !reached.iter().any(|global| bound.contains(global)) {
            if parts.len() == 1 || instructions >= PART_INSTRUCTIONS {
                parts.push(HashSet::new());
                instructions = 0;
            }
            let functions = reached.iter().filter(|global| global.kind() == ValueKind::FUNCTION);
            instructions += functions.map(|function| function.instructions().len()).sum::<usize>();
            kernel.ptx_part = parts.len() as u32 - 1;
        } else if function.setting(MAX_THREADS).is_none() {
            kernel.ptx_lean_name = Some(lean_name(function));
        }
        parts[kernel.ptx_part as usize].insert(function.name());
    }

    let (first, mut texts) = (module.duplicate(), Vec::new());
    keep_only(first, &parts[..1])?;
    add_lean_kernels(first, manifest)?;
    texts.push(machine.assembly(first)?);
    if parts.len() > 1 {
        emit_halves(module, machine, &parts[1..], &mut texts)?;
    }
    Ok((0..).map(Target::Ptx).zip(texts).collect())
}

/// Whether `variable` must exist only once.
fn is_state(variable: &Value) -> bool {
    variable.address_space() != SHARED && !(variable.is_local() && variable.is_read_only())
}

/// Whether a kernel that reaches `global` must be in part 0. A pointer to a function means nothing in another part.
fn is_bound(global: &Value) -> bool {
    if global.kind() == ValueKind::VARIABLE {
        return is_state(global);
    }
    let is_indirect =
        |call: &Value| call.opcode() == Opcode::CALL && call.callee().is_none() && call.assembly().is_none();
    global.users().len() > global.calls().len() || global.instructions().iter().any(is_indirect)
}

fn lean_name(kernel: Value) -> String {
    format!("{}$lean", kernel.name())
}

/// A launch may have more threads than a kernel without bounds has left registers for. The runtime then compiles its
/// part again, but it cannot with part 0, which so gets a second copy of each such kernel.
fn add_lean_kernels(module: Module, manifest: &Manifest) -> Result<()> {
    // Both copies use the same variables, and the linker joins only those that are visible.
    let hidden: Vec<_> =
        module.variables().into_iter().filter(|variable| is_state(variable) && variable.is_local()).collect();
    hidden.iter().for_each(|variable| variable.set_linkage(Linkage::EXTERNAL));
    let (copy, mut names) = (module.duplicate(), HashSet::new());
    for variable in copy.variables().into_iter().filter(is_state) {
        variable.set_initializer(None);
    }
    for kernel in manifest.kernels.iter().filter(|kernel| kernel.ptx_lean_name.is_some()) {
        let function = super::kernel_of(copy, kernel);
        function.set_name(&lean_name(function));
        function.set_setting(MAX_THREADS, "1024");
        names.insert(function.name());
    }
    keep_only(copy, &[names])?;
    module.link(copy)?;
    hidden.iter().for_each(|variable| variable.set_linkage(Linkage::INTERNAL));
    Ok(())
}

fn keep_only(module: Module, parts: &[HashSet<String>]) -> Result<()> {
    for global in [module.functions(), module.variables()].concat() {
        let name = global.name();
        if !global.is_declaration() && !parts.iter().any(|part| part.contains(&name)) {
            global.set_linkage(Linkage::INTERNAL);
        }
    }
    module.run_passes("globaldce", None)
}

/// Consumes `module`. Halving copies each kernel log n times, where a copy for each part would take n.
fn emit_halves(
    module: Module,
    machine: TargetMachine,
    parts: &[HashSet<String>],
    texts: &mut Vec<Vec<u8>>,
) -> Result<()> {
    keep_only(module, parts)?;
    if parts.len() == 1 {
        texts.push(machine.assembly(module)?);
        module.dispose();
        return Ok(());
    }
    let (first, second) = parts.split_at(parts.len() / 2);
    emit_halves(module.duplicate(), machine, first, texts)?;
    emit_halves(module, machine, second, texts)
}
