//! From clang's bitcode for an AMD GPU to a module for the host, with its libraries and a body for each kernel.

use std::fs;

use anyroc_fatbin::Manifest;
use anyroc_fatbin::cpu::{EXPRESSION_PREFIX, REDZONE_BYTES, variable_symbol};

use super::arithmetic::{keep_stores_apart, use_library};
use super::body::Body;
use super::calls::globals_in;
use super::lower::{add_constant, export};
use super::primitives::{DYNAMIC_SHARED, GEOMETRY, THREAD, callee_name, is_shared};
use crate::error::{Error, Result};
use crate::llvm::{FUNCTION, Linkage, Module, Opcode, TargetMachine, Value};
use crate::retarget::address_space::{GENERIC, SHARED, relocate};
use crate::retarget::library::{self, Library, device_files};
use crate::retarget::{self, CodeOptions};
use crate::toolchain::Toolchain;

/// It is compiled for AMD's GPUs, so that its functions have the signatures that their callers assume.
const LIBRARY: Library = Library {
    files: device_files!("threads.cpp", "math.cpp"),
    flags: &["--target=amdgcn-amd-amdhsa", "-mcpu=gfx1030"],
};

/// A body with this setting is not to be optimised.
pub const UNOPTIMIZED: &str = "anyroc-unoptimized";

pub fn prepare(
    toolchain: &Toolchain,
    module: Module,
    machine: TargetMachine,
    manifest: &Manifest,
    options: &CodeOptions,
) -> Result<()> {
    let (context, builder) = (module.context(), module.context().builder());
    name_expressions(module, manifest);
    retarget::prepare(module, machine, manifest)?;
    if options.debug {
        module.describe_locals_again();
    }
    skip_mask_checks(module);
    link_libraries(toolchain, module, machine)?;
    use_library(builder, module);
    retarget::internalize(module, manifest);
    place_variables(module, options);
    for kernel in &manifest.kernels {
        let body = Body::add(builder, module.function(&kernel.name).ok_or("a kernel has gone")?, kernel);
        if options.optimization == 0 {
            body.function.set_setting(UNOPTIMIZED, "");
        }
    }
    module.run_passes("globaldce", None)?;
    for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
        // Functions that differ in these are not inlined into each other.
        function.set_setting("no-builtin-printf", "");
        keep_stores_apart(function);
        ["no-builtins", "denormal-fp-math", "denormal-fp-math-f32"]
            .into_iter()
            .for_each(|key| function.remove_setting(key));
        function.add_attribute(FUNCTION, context.attribute("uwtable", 2));
        if options.sanitize_address {
            function.add_attribute(FUNCTION, context.attribute("sanitize_address", 0));
        }
    }
    let bounded = THREAD.into_iter().map(|name| (name, 1024)).chain([(GEOMETRY, 1 << 31)]);
    for (name, end) in bounded {
        module.function(name).inspect(|function| function.add_attribute(0, context.below(end)));
    }
    Ok(())
}

/// Points each of hipRTC's variables for a name expression to the symbol of what it names.
fn name_expressions(module: Module, manifest: &Manifest) {
    let names = manifest.variables.iter().filter(|variable| variable.name.starts_with(EXPRESSION_PREFIX));
    for variable in names.filter_map(|variable| module.variable(&variable.name)) {
        match globals_in(Vec::from_iter(variable.initializer()))[..] {
            [named] if variable.value_type().is_pointer() => {
                let symbol = add_constant(module, module.context().constant_string(&named.name()));
                variable.set_initializer(Some(symbol.constant_pointer_cast(variable.value_type())));
            }
            _ => variable.set_name(""),
        }
    }
}

/// AMD's `_sync` functions loop over the masks that a wave's lanes have passed, to check each and to run its lanes
/// apart. That takes a dozen waits. Lanes read only from those in their own mask, so they can all go at once.
fn skip_mask_checks(module: Module) {
    let names = ["__shfl_sync", "__shfl_up_sync", "__shfl_down_sync", "__shfl_xor_sync", "__ballot_sync", "__syncwarp"];
    let is_named = |symbol: &str, name: &str| symbol.starts_with(&format!("_Z{}{name}", name.len()));
    let checking =
        module.functions().into_iter().filter(|function| names.iter().any(|name| is_named(&function.name(), name)));
    for call in checking.flat_map(Value::instructions).filter(|call| call.callee().is_some()).collect::<Vec<_>>() {
        let callee = callee_name(call).unwrap_or_default();
        if is_named(&callee, "__any") || is_named(&callee, "__hip_readfirstlane") {
            call.replace(call.operand(0));
        } else if let (true, [check]) = (is_named(&callee, "__ballot"), &call.users()[..])
            && check.opcode() == Opcode::COMPARE
        {
            check.replace(check.type_of().constant(1));
            call.erase();
        }
    }
}

/// Our own library comes first. AMD's OCML has the rest of the mathematical functions.
fn link_libraries(toolchain: &Toolchain, module: Module, machine: TargetMachine) -> Result<()> {
    let (own, ocml) = (LIBRARY.module(toolchain, module.context())?, toolchain.amd_libraries.join("ocml.bc"));
    let is_needed = |function: &Value| {
        let name = function.name();
        function.is_declaration() && name.starts_with("__ocml_") && !name.contains("f16") && !name.contains("_cvt")
    };
    let needed = Vec::from_iter(module.functions().into_iter().filter(is_needed));
    if needed.iter().filter(|function| own.declare(&function.name(), function.value_type()).is_declaration()).count()
        > 0
    {
        own.link(module.context().parse_lazily(&fs::read(&ocml).map_err(Error::at(&ocml))?)?)?;
    }
    retarget::translate(own, machine);
    for function in own.functions().into_iter().filter(|function| !function.is_declaration()) {
        if function.name().starts_with("__anyroc_") {
            module.declare(&function.name(), function.value_type());
        } else if function.linkage() == Linkage::LINK_ONCE_ODR {
            function.set_linkage(Linkage::EXTERNAL);
        }
    }
    library::link_with_portable(toolchain, module, own, machine)
}

/// Moves all variables to the one address space that a CPU has.
fn place_variables(module: Module, options: &CodeOptions) {
    let (context, builder) = (module.context(), module.context().builder());
    for old in module.variables().into_iter().filter(|variable| variable.address_space() != GENERIC) {
        let (name, is_shared) = (old.name(), old.address_space() == SHARED);
        old.set_name("");
        let new = match old.initializer() {
            None if is_shared => {
                let dynamic = module.variable(DYNAMIC_SHARED);
                dynamic.unwrap_or_else(|| module.add_variable(DYNAMIC_SHARED, context.int(8).array(0), GENERIC))
            }
            Some(_) if is_shared => {
                let redzone = context.int(8).array(REDZONE_BYTES as u64);
                let of = if options.sanitize_address {
                    context.structure(&[old.value_type(), redzone])
                } else {
                    old.value_type()
                };
                let new = module.add_variable(&name, of, GENERIC);
                new.set_initializer(Some(of.zero()));
                new.set_linkage(Linkage::INTERNAL);
                new
            }
            initializer => {
                let new = module.add_variable(&name, old.value_type(), GENERIC);
                new.set_initializer(initializer);
                new.set_linkage(old.linkage());
                // The host may write even a `__constant__` one.
                new.set_read_only(old.is_read_only() && !old.is_externally_initialized());
                new
            }
        };
        new.set_thread_local(is_shared);
        // The optimiser is not to assume that a thread sees only its own stores.
        new.set_externally_initialized(is_shared || old.is_externally_initialized());
        new.set_alignment(old.alignment().max(if is_shared { 64 } else { 16 }));
        old.copy_debug_info(new);
        relocate(builder, old, new);
        old.delete_variable();
    }
}

/// Exports and gives the variables that must exist only once, however many objects the kernels are in.
pub fn export_variables(module: Module) -> Vec<Value> {
    let is_unique = |&variable: &Value| {
        let has_addresses = !globals_in(Vec::from_iter(variable.initializer())).is_empty();
        !variable.is_declaration()
            && !is_shared(variable)
            && (!variable.is_read_only() || !variable.is_local() || has_addresses)
    };
    let variables = Vec::from_iter(module.variables().into_iter().filter(is_unique));
    variables.iter().for_each(|&variable| export(variable, &variable_symbol(&variable.name())));
    variables
}
