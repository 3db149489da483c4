//! From AMD's kernels to NVIDIA's.

use anyroc_fatbin::{Kernel, Manifest};

use crate::llvm::{FUNCTION, Module, Opcode, Value};
use crate::retarget::address_space::{GENERIC, relocate};
use crate::retarget::manifest::{bounds, by_reference};

/// The attribute that bounds a block's size.
pub const MAX_THREADS: &str = "nvvm.maxntid";

const PTX_KERNEL: u32 = 71;
/// What an SM holds at most.
const MAX_THREADS_PER_SM: u32 = 2048;

pub fn convert_all(module: Module, manifest: &Manifest) {
    for kernel in &manifest.kernels {
        let function = with_arguments_by_value(super::kernel_of(module, kernel));
        function.set_convention(PTX_KERNEL);
        set_launch_bounds(function, kernel);
    }
}

/// A kernel without bounds may use all the registers that it likes. See `parts` for a launch that has too many
/// threads for that.
fn set_launch_bounds(function: Value, kernel: &Kernel) {
    // HIP reads the second bound as waves, but on NVIDIA's GPUs AMD's own headers pass it on as blocks.
    let blocks = bounds(function, "amdgpu-waves-per-eu").first().copied();
    if let Some(threads) = kernel.max_threads.or(blocks.map(|_| 1024)) {
        function.set_setting(MAX_THREADS, &threads.to_string());
        if let Some(blocks) = blocks.filter(|blocks| (1..=MAX_THREADS_PER_SM / threads.max(1)).contains(blocks)) {
            function.set_setting("nvvm.minctasm", &blocks.to_string());
        }
    }
}

/// Replaces the kernel with one whose structs are `byval`, where AMD's point into its constant memory.
fn with_arguments_by_value(old: Value) -> Value {
    let (module, context, parameters) = (old.module(), old.context(), old.parameters());
    let structs: Vec<_> = (0..parameters.len()).map(|index| by_reference(old, index)).collect();
    let types = parameters.iter().zip(&structs).map(|(parameter, by_reference)| match by_reference {
        Some(_) => context.pointer(GENERIC),
        None => parameter.type_of(),
    });
    let name = old.name();
    old.set_name("");
    let new = module.add_function(&name, context.void().function(&types.collect::<Vec<_>>()));
    for index in (1..=parameters.len() as u32).chain([FUNCTION]) {
        old.attributes(index).into_iter().for_each(|attribute| new.add_attribute(index, attribute));
    }
    new.take_body(old);

    let builder = context.builder();
    for (index, ((from, to), by_reference)) in (1..).zip(parameters.into_iter().zip(new.parameters()).zip(structs)) {
        let Some((of, alignment)) = by_reference else {
            from.replace_uses(to);
            continue;
        };
        new.remove_attribute(index, "byref");
        new.add_attribute(index, context.type_attribute("byval", of));
        relocate(builder, from, to);
        elide_copy(to, alignment);
    }
    old.replace_uses(new);
    old.delete_function();
    new
}

/// Clang copies each struct to the stack first. Without the copy, one that is only read stays in parameter memory even
/// if it is indexed at run time.
fn elide_copy(argument: Value, alignment: u32) {
    let [copy] = argument.users()[..] else { return };
    if !copy.callee().is_some_and(|callee| callee.name().starts_with("llvm.memcpy")) || copy.operand(1) != argument {
        return;
    }
    let slot = copy.operand(0);
    if slot.opcode() == Opcode::ALLOCA && slot.alignment() <= alignment {
        let is_marker = |user: &Value| user.callee().is_some_and(|callee| callee.name().starts_with("llvm.lifetime"));
        slot.users().into_iter().filter(is_marker).for_each(Value::erase);
        copy.erase();
        slot.replace(argument);
    }
}
