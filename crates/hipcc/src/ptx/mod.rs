//! Retargeting to PTX.
//!
//! AMD's code assumes that a wave runs in lockstep, and so its shuffles and votes name no lanes. NVIDIA's GPUs did too
//! up to Pascal, and the driver keeps that scheduling on every later GPU for PTX that targets Pascal. So we target it.

mod kernel;
mod lower;
mod parts;
mod printf;
mod variables;

use std::fs;

use anyroc_fatbin::{Manifest, Target};

use crate::error::{Error, Result};
use crate::llvm::{Module, Opcode, TargetMachine, Value};
use crate::retarget::library::{self, Library, device_files};
use crate::retarget::{self, unsupported, wave_size};
use crate::toolchain::Toolchain;

const LIBRARY: Library = Library {
    files: device_files!("formatter.h", "intrinsics.cpp", "math.cpp"),
    flags: &["--target=nvptx64-nvidia-cuda", "-march=sm_61", "-Xclang", "-target-feature", "-Xclang", "+ptx63"],
};

/// What the driver defines.
const SYSTEM_CALLS: [&str; 4] = ["vprintf", "__assertfail", "malloc", "free"];

/// The bundle's entries for `module`, which is as clang made it. Fills in the manifest's fields about PTX.
pub fn compile(toolchain: &Toolchain, module: Module, manifest: &mut Manifest) -> Result<Vec<(Target, Vec<u8>)>> {
    let machine = machine_for("+ptx63")?;
    retarget::prepare(module, machine, manifest)?;
    kernel::convert_all(module, manifest);
    wave_size::mark(module);
    variables::place(module);
    rename_symbols(module, manifest);

    let context = module.context();
    let (own, libdevice) = (LIBRARY.module(toolchain, context)?, toolchain.libdevice()?);
    lower::declare_fences(module);
    lower::wide_casts(module);
    printf::lower_all(module);
    library::link_with_portable(toolchain, module, own, machine)?;
    lower::instructions(module);
    library::link_needed(module, context.parse_lazily(&fs::read(libdevice).map_err(Error::at(libdevice))?)?, machine)?;
    retarget::internalize(module, manifest);

    module.run_passes("globaldce,default<O3>", Some(machine))?;
    wave_size::warn(module);
    unsupported::check(module, |name| SYSTEM_CALLS.contains(&name))?;
    module.strip_debug_info();
    variables::move_large_shared(module, manifest);
    module.verify()?;
    // Older drivers take the older version.
    let is_dynamic = |value: Value| value.opcode() == Opcode::ALLOCA && !is_static(value);
    let has_dynamic_stack = module.instructions().into_iter().any(is_dynamic);
    parts::emit(module, if has_dynamic_stack { machine_for("+ptx73")? } else { machine }, manifest)
}

fn machine_for(version: &str) -> Result<TargetMachine> {
    TargetMachine::new("nvptx64-nvidia-cuda", "sm_61", version, 3)
}

fn is_static(local: Value) -> bool {
    local.operand(0).is_constant() && local.function().blocks()[0] == local.block()
}

/// PTX takes only letters, digits, `_` and `$` in a name. LLVM mends the internal ones.
fn rename_symbols(module: Module, manifest: &mut Manifest) {
    let kernels = manifest.kernels.iter_mut().map(|kernel| (module.function(&kernel.name), &mut kernel.ptx_name));
    let variables = manifest.variables.iter_mut().map(|symbol| (module.variable(&symbol.name), &mut symbol.ptx_name));
    let is_invalid = |letter: char| !letter.is_ascii_alphanumeric() && !"_$".contains(letter);
    for (global, ptx_name) in kernels.chain(variables) {
        if let Some(global) = global.filter(|global| global.name().contains(is_invalid)) {
            let escape = |letter| if is_invalid(letter) { format!("${:x}$", u32::from(letter)) } else { letter.into() };
            global.set_name(&global.name().chars().map(escape).collect::<String>());
            *ptx_name = Some(global.name());
        }
    }
}

fn kernel_of(module: Module, kernel: &anyroc_fatbin::Kernel) -> Value {
    module.function(kernel.ptx_name.as_ref().unwrap_or(&kernel.name)).expect("the manifest was read off this module")
}
