//! What every target does to the bitcode that clang has made for an AMD GPU.

pub mod address_space;
mod assembly;
pub mod library;
pub mod manifest;
pub mod printf;
pub mod reach;
pub mod unsupported;
mod variadic;
pub mod wave_size;

use anyroc_fatbin::Manifest;

use crate::error::Result;
use crate::llvm::{FUNCTION, Linkage, Module, Opcode, Scope, TargetMachine, Value, ValueKind};
use address_space::{GENERIC, relocate};

/// What the command line asks of device code.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct CodeOptions {
    /// From 0 to 3.
    pub optimization: u8,
    pub debug: bool,
    pub sanitize_address: bool,
    /// `-mprintf-kind=buffered`.
    pub buffers_printf: bool,
}

pub fn is_kernel(function: Value) -> bool {
    const AMDGPU_KERNEL: u32 = 91;
    function.convention() == AMDGPU_KERNEL && !function.is_declaration()
}

/// Moves `module` to `machine`. Its kernels keep AMD's calling convention, and its variables their address spaces.
/// Only what `manifest` names stays visible, and `__assert_fail` becomes a declaration.
pub fn prepare(module: Module, machine: TargetMachine, manifest: &Manifest) -> Result<()> {
    if let Some(assert) = module.function("__assert_fail") {
        redeclare(assert, "__assert_fail");
    }
    internalize(module, manifest);
    module.run_passes("globaldce", None)?;
    printf::print_null_as_empty(module);
    translate(module, machine);
    variadic::expand(module);
    module.functions().into_iter().filter(|&function| is_kernel(function)).for_each(cast_pointer_arguments);
    Ok(())
}

/// Clang stores a kernel's pointer to global memory, and loads it back as a generic one. LLVM would turn that into an
/// integer and back, and so forget what the pointer may alias.
fn cast_pointer_arguments(kernel: Value) {
    let builder = kernel.context().builder();
    for parameter in kernel.parameters().into_iter().filter(|parameter| parameter.type_of().is_pointer()) {
        let is_spill = |store: &Value| {
            let slot = || store.operand(1);
            let is_generic = || slot().opcode() == Opcode::ALLOCA && slot().allocated_type() != parameter.type_of();
            store.opcode() == Opcode::STORE && store.operand(0) == parameter && is_generic()
        };
        for store in parameter.users().into_iter().filter(is_spill) {
            store.set_operand(0, builder.before(store).to_address_space(parameter, GENERIC));
        }
    }
}

/// The part of [`prepare`] that a library needs too. `llvm.amdgcn.a.b` becomes the plain function `__amdgcn_a_b`.
pub fn translate(module: Module, machine: TargetMachine) {
    module.set_machine(machine);
    simplify_fences(module);
    for function in module.functions() {
        function.remove_setting("target-cpu");
        function.remove_setting("target-features");
        if let Some(name) = function.name().strip_prefix("llvm.amdgcn.") {
            redeclare(function, &format!("__amdgcn_{}", name.replace('.', "_")));
        } else {
            make_function_pointers_generic(function);
        }
    }
    let builder = module.context().builder();
    for instruction in module.instructions() {
        if instruction.opcode() == Opcode::ALLOCA && instruction.address_space() != GENERIC {
            let slot = builder.before(instruction).alloca(instruction.allocated_type(), Some(instruction.operand(0)));
            slot.set_alignment(instruction.alignment());
            relocate(builder, instruction, slot);
        }
    }
    for instruction in module.instructions() {
        if instruction.assembly().is_some() {
            assembly::translate(builder, instruction);
        } else if instruction.opcode() == Opcode::CALL && instruction.called().address_space() != GENERIC {
            // A virtual call: AMD's virtual tables hold their functions as pointers to global memory.
            let context = module.context();
            let address =
                builder.before(instruction).cast(Opcode::POINTER_TO_INTEGER, instruction.called(), context.int(64));
            instruction.set_called(builder.cast(Opcode::INTEGER_TO_POINTER, address, context.pointer(GENERIC)));
        }
    }
}

/// Replaces `function` with a declaration, which a device library is to define.
fn redeclare(function: Value, name: &str) {
    function.set_name("");
    let declaration = function.module().declare(name, function.value_type());
    for attribute in ["convergent", "nounwind"] {
        declaration.add_attribute(FUNCTION, function.context().attribute(attribute, 0));
    }
    function.replace_uses(declaration);
    function.delete_function();
}

/// Gives internal linkage to every definition that the host cannot name.
pub fn internalize(module: Module, manifest: &Manifest) {
    for list in ["llvm.used", "llvm.compiler.used"].into_iter().filter_map(|name| module.variable(name)) {
        list.delete_variable();
    }
    let kernels = manifest.kernels.iter().flat_map(|kernel| [Some(&kernel.name), kernel.ptx_name.as_ref()]);
    let variables = manifest.variables.iter().flat_map(|variable| [Some(&variable.name), variable.ptx_name.as_ref()]);
    let visible: std::collections::HashSet<_> = kernels.chain(variables).flatten().collect();

    // `threadIdx` and its relatives are declared as empty objects, and defined nowhere.
    for variable in module.variables().into_iter().filter(|variable| variable.linkage() == Linkage::EXTERNAL_WEAK) {
        variable.set_initializer(Some(variable.value_type().zero()));
        variable.set_read_only(true);
    }
    for global in [module.functions(), module.variables(), module.aliases()].concat() {
        global.set_visibility(0);
        if global.is_declaration() || global.linkage() == Linkage::APPENDING {
            continue;
        }
        if global.kind() != ValueKind::ALIAS {
            global.set_comdat(None);
        }
        global.set_linkage(if visible.contains(&global.name()) { Linkage::EXTERNAL } else { Linkage::INTERNAL });
    }
}

/// No target can cast a function's address to another address space, but each can take it as a number.
fn make_function_pointers_generic(function: Value) {
    let is_cast = |user: &Value| user.is_constant() && user.opcode() == Opcode::ADDRESS_SPACE_CAST;
    for cast in function.users().into_iter().filter(is_cast) {
        cast.replace_uses(function.constant_to_integer(function.context().int(64)).constant_to_pointer(cast.type_of()));
    }
}

fn simplify_fences(module: Module) {
    // A block's barrier orders memory by itself on every target of ours.
    for barrier in module.function("llvm.amdgcn.s.barrier").map(Value::calls).unwrap_or_default() {
        for neighbour in [barrier.previous(), barrier.next()].into_iter().flatten() {
            if neighbour.opcode() == Opcode::FENCE && neighbour.scope() <= Scope::Block {
                neighbour.erase();
            }
        }
    }
    // AMD's headers synchronise a tile with a fence for the whole device, but a tile is part of one wave.
    for group in ["11tiled_group", "15coalesced_group"] {
        let sync = module.function(&format!("_ZN18cooperative_groups8internal{group}L4syncEv"));
        for fence in sync.map(Value::instructions).unwrap_or_default() {
            if fence.opcode() == Opcode::FENCE {
                fence.set_sync_scope(module.context().sync_scope("wavefront"));
            }
        }
    }
}
