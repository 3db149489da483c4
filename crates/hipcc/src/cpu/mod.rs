//! Retargeting to the host's CPU. [`anyroc_fatbin::cpu`] describes the result.
//!
//! A kernel is first optimised as the code of one thread. It is then cut where threads wait for each other, and each
//! piece becomes a loop over threads for LLVM to vectorise.

mod arithmetic;
mod body;
mod calls;
mod cost;
mod cuts;
mod entry;
mod fibers;
mod flow;
mod kernels;
mod lockstep;
mod lower;
mod prepare;
mod primitives;
mod schedule;
mod split;
mod uniformity;

use std::collections::HashMap;
use std::env::consts::ARCH;
use std::ffi::OsString;
use std::fs;
use std::io::{Read, Write, stdin, stdout};

use anyroc_fatbin::cpu::Level;
use anyroc_fatbin::{Manifest, Target};

use crate::error::Result;
use crate::llvm::{Context, FUNCTION, Linkage, Module, TargetMachine, Value, ValueKind};
use crate::process;
use crate::retarget::{CodeOptions, unsupported};
use crate::toolchain::{self, Toolchain};
use body::Body;
use calls::globals_in;
use flow::Flow;
use kernels::Effort;
use primitives::{DYNAMIC_SHARED, wait_of};

/// `now` or `launch`, to overrule the choice of when kernels are finished.
const SETTING: &str = "ANYROC_HIPCC_CPU_FINISH";

/// A module whose kernels have more instructions than this, inlined and not optimised, is finished at run time.
const MAX_UNOPTIMIZED: usize = 2_000_000;
/// The same once they are optimised, for each [`Effort`].
const MAX_FOR_FULL: usize = 8_000;
const MAX_FOR_PLAIN: usize = 20_000;
const MAX_FOR_QUICK: usize = 250_000;
/// A region takes as long to compile as this many instructions. A wait makes one, and a loop about two.
const REGION_SIZE: usize = 30;

/// What the C library defines.
const SYSTEM_CALLS: [&str; 9] = ["printf", "dprintf", "malloc", "free", "clock_gettime", "j0", "j1", "y0", "y1"];

fn machine(is_optimized: bool) -> Result<TargetMachine> {
    let cpu = match ARCH {
        "x86_64" => "x86-64",
        "aarch64" => "generic",
        _ => return Err(format!("kernels cannot run on {ARCH}; leave `cpu` out of ANYROC_HIPCC_TARGETS").into()),
    };
    TargetMachine::new(&format!("{ARCH}-unknown-linux-gnu"), cpu, "", if is_optimized { 2 } else { 0 })
}

fn bodies(module: Module) -> Vec<Body> {
    module.functions().into_iter().filter_map(Body::of).collect()
}

/// The bundle's entries for `module`, which is as clang made it, and in a context of its own.
///
/// A small module gets code for every instruction set. A larger one gets it for the baseline or not at all, and keeps
/// its bitcode, which [`finish`] compiles for the processor that launches a kernel.
pub fn compile(
    toolchain: &Toolchain,
    module: Module,
    manifest: &Manifest,
    options: &CodeOptions,
) -> Result<Vec<(Target, Vec<u8>)>> {
    let is_optimized = options.optimization > 0;
    let machine = machine(is_optimized)?;
    prepare::prepare(toolchain, module, machine, manifest, options)?;
    let variables = prepare::export_variables(module);
    // A function in a table would be in another object than the kernels that share memory with it.
    let named = globals_in(variables.iter().filter_map(|variable| variable.initializer()).collect());
    let can_wait = named.iter().all(|global| global.kind() != ValueKind::FUNCTION);
    let (is_now, is_later) = match std::env::var(SETTING).unwrap_or_default().as_str() {
        "now" => (true, false),
        "launch" => (false, true),
        "" => (false, false),
        other => return Err(format!("{SETTING} takes now or launch, and not `{other}`").into()),
    };
    let bitcode = (can_wait && !is_now).then(|| for_later(module, &variables));

    let mut sizes = HashMap::new();
    let size = bodies(module).iter().map(|body| inlined_size(body.function, &mut sizes)).fold(0, usize::saturating_add);
    if bitcode.is_some() && (is_later || size > MAX_UNOPTIMIZED) {
        remove_kernels(module)?;
    }
    simplify(module, machine, is_optimized)?;
    let instructions = module.instructions();
    let waits = instructions.iter().filter(|&&call| wait_of(call).is_some()).count();
    if bitcode.is_some() && instructions.len() > MAX_FOR_QUICK {
        remove_kernels(module)?;
    }
    let is_whole = bodies(module).len() == manifest.kernels.len();
    let loops: usize = bodies(module).iter().map(|body| Flow::of(body.function).loops.len()).sum();
    let is_small = instructions.len() + REGION_SIZE * (waits + 2 * loops) <= MAX_FOR_FULL;
    // Debugging gains nothing from wider vectors.
    let (effort, levels) = match is_small || bitcode.is_none() {
        _ if !is_optimized => (Effort::None, &[Level::Baseline][..]),
        true => (Effort::Full, if options.sanitize_address { &[Level::Baseline] } else { Level::ALL }),
        false if instructions.len() <= MAX_FOR_PLAIN => (Effort::Plain, &[Level::Baseline][..]),
        false => (Effort::Quick, &[Level::Baseline][..]),
    };
    let object = emit(toolchain, module, effort, levels)?;
    let bitcode = bitcode
        .filter(|_| !is_whole || matches!(effort, Effort::Quick | Effort::Plain))
        .map(|bitcode| (Target::host_bitcode(), bitcode));
    Ok([(Target::host_object(), object)].into_iter().chain(bitcode).collect())
}

fn remove_kernels(module: Module) -> Result<()> {
    bodies(module).into_iter().for_each(|body| body.function.delete_function());
    module.run_passes("globaldce", None)
}

/// Bitcode in which the variables are declarations, and the linker can pick a body.
fn for_later(module: Module, variables: &[Value]) -> Vec<u8> {
    let copy = module.duplicate();
    for variable in variables.iter().filter_map(|variable| copy.variable(&variable.name())) {
        variable.set_initializer(None);
    }
    bodies(copy).into_iter().for_each(|body| body.function.set_linkage(Linkage::LINK_ONCE_ODR));
    let bitcode = copy.bitcode();
    copy.dispose();
    bitcode
}

fn inlined_size(function: Value, known: &mut HashMap<Value, usize>) -> usize {
    if let Some(&size) = known.get(&function) {
        return size;
    }
    // This ends a recursion.
    known.insert(function, 0);
    let sizes =
        function.instructions().into_iter().map(|call| call.callee().map_or(1, |callee| inlined_size(callee, known)));
    let size = sizes.fold(0, usize::saturating_add);
    known.insert(function, size);
    size
}

/// The command that compiles one kernel of the bitcode on stdin. Its `arguments` are the level and the kernel.
pub fn finish(arguments: &[OsString]) -> Result<()> {
    let usage = "this command is for the library, and takes an instruction set and a kernel";
    let [level, kernel] = arguments else { return Err(usage.into()) };
    let level = *Level::ALL.iter().find(|known| *level == *known.name()).ok_or(usage)?;
    let toolchain = Toolchain::find().map_err(toolchain::missing)?;
    toolchain.load_llvm()?;
    let (context, mut bitcode) = (Context::new(), Vec::new());
    stdin().read_to_end(&mut bitcode)?;
    let (all, module, name) =
        (context.parse_lazily(&bitcode)?, context.empty_module(), Body::symbol(&kernel.to_string_lossy()));
    let is_optimized =
        all.function(&name).ok_or("the bitcode has no such kernel")?.setting(prepare::UNOPTIMIZED).is_none();
    let machine = machine(is_optimized)?;
    module.set_machine(machine);
    module.declare(&name, Body::signature(context));
    module.link(all)?;
    bodies(module).into_iter().for_each(|body| body.function.set_linkage(Linkage::EXTERNAL));
    simplify(module, machine, is_optimized)?;
    let others =
        module.functions().into_iter().filter(|&function| !function.is_declaration() && Body::of(function).is_none());
    others.for_each(|function| entry::set_level(function, level.min(Level::Avx2)));
    Ok(stdout().write_all(&emit(
        &toolchain,
        module,
        if is_optimized { Effort::Full } else { Effort::None },
        &[level],
    )?)?)
}

fn simplify(module: Module, machine: TargetMachine, is_optimized: bool) -> Result<()> {
    kernels::simplify(module, machine, is_optimized)?;
    let is_ours = |name: &str| name.starts_with("__anyroc_") || name.starts_with("anyroc.") || name == DYNAMIC_SHARED;
    unsupported::check(module, |name| is_ours(name) || SYSTEM_CALLS.contains(&name))
}

/// A shared object with the module's variables, and its kernels for each of the `levels`.
fn emit(toolchain: &Toolchain, module: Module, effort: Effort, levels: &[Level]) -> Result<Vec<u8>> {
    let machine = machine(effort >= Effort::Plain)?;
    let (kernels, builder) = (kernels::lower_all(module, machine, effort)?, module.context().builder());
    let is_sanitized =
        module.functions().into_iter().any(|function| function.attribute(FUNCTION, "sanitize_address").is_some());
    module.verify()?;
    // The regions inline the body many times, so it is made small first.
    if effort != Effort::None {
        module.run_passes("function(mem2reg,adce)", None)?;
    }
    for kernel in &kernels {
        kernel.export(builder, levels);
        kernel.body.function.set_linkage(Linkage::INTERNAL);
    }
    let optimize = match effort {
        Effort::None => "",
        Effort::Quick => ",function(sroa,instsimplify,adce)",
        Effort::Plain | Effort::Full => ",default<O2>",
    };
    let sanitize = if is_sanitized { ",asan" } else { "" };
    module.run_passes("always-inline", Some(machine))?;
    for function in module.functions().into_iter().filter(|&function| entry::has_avx512(function)) {
        arithmetic::vectorise_long_divisions(builder, function);
    }
    module.run_passes(&format!("globaldce{optimize}{sanitize}"), Some(machine))?;

    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("kernels.o"), machine.object(module)?)?;
    let mut clang = toolchain.clang();
    clang.current_dir(&folder).arg(format!("--ld-path={}", toolchain.lld().display()));
    clang.args(["-shared", "-nostdlib", "-Wl,--as-needed,--discard-locals", "kernels.o", "-o", "kernels.so"]);
    process::run(clang.args(toolchain.builtins()).args(["-lm", "-lc", "-lgcc"]))?;
    Ok(fs::read(folder.path().join("kernels.so"))?)
}
