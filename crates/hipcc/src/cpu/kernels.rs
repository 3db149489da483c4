//! From the retargeted module to kernels that are cut into regions or run as fibers.

use anyroc_fatbin::cpu::{FIBERS, INDEPENDENT_WAVES, SANITIZED, WAITS_FOR_BLOCKS, Wait};

use super::arithmetic::{adapt, expand_small_copies, relax_shared_memory};
use super::body::Body;
use super::calls::{Callers, globals_in, variables_reached};
use super::cost::{Mix, Vectors};
use super::cuts::{choose_full_unrolling, choose_unrolling, separate_counters};
use super::entry::Lowered;
use super::fibers::suspend_at_waits;
use super::flow::{Flow, NORMAL_FORM};
use super::lockstep::{Polling, is_ordered};
use super::lower;
use super::primitives::{GEOMETRY, THREAD, callee_name, is_shared, wait_of};
use super::schedule::{add_needed_waits, add_optional_waits, order_sites};
use super::split::{Split, split};
use super::uniformity::Uniformity;
use crate::error::Result;
use crate::llvm::{Builder, FUNCTION, Module, TargetMachine, Value};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effort {
    /// No optimisation, for a debugger.
    None,
    /// The next two are for code that runs only where the toolchain is missing. Neither cuts a loop.
    Quick,
    Plain,
    Full,
}

/// A kernel with more waits than this takes too long to compile as regions.
const MAX_WAITS: usize = 600;
const MAX_QUICK_WAITS: usize = 32;
/// Cutting a loop gives each thread of the block its own local arrays, which should all stay in the cache.
const MAX_LOCAL_BYTES_FOR_CUTS: u64 = 256;
/// As on a GPU, nearly everything is inlined: a call keeps a loop over threads from being vectorised.
const INLINE_THRESHOLD: &str = "2000";

fn reads_thread(instruction: Value) -> bool {
    callee_name(instruction).is_some_and(|name| THREAD.contains(&name.as_str()))
}

fn definitions(module: Module) -> Vec<Value> {
    module.functions().into_iter().filter(|function| !function.is_declaration()).collect()
}

fn set_inlining(function: Value, attribute: &str) {
    for name in ["noinline", "alwaysinline", "optnone"] {
        function.remove_attribute(FUNCTION, name);
        function.calls().into_iter().for_each(|call| call.remove_call_attribute(FUNCTION, name));
    }
    function.add_attribute(FUNCTION, function.context().attribute(attribute, 0));
}

/// Inlines and optimises each kernel as the code of one thread.
pub fn simplify(module: Module, machine: TargetMachine, is_optimized: bool) -> Result<()> {
    let reads_block = |instruction| callee_name(instruction).is_some_and(|name| name == GEOMETRY);
    let names_shared = |instruction: Value| globals_in(instruction.operands()).into_iter().any(is_shared);
    let threaded = Callers::of(module, |value| {
        is_ordered(value) || reads_thread(value) || reads_block(value) || names_shared(value)
    });
    for function in definitions(module).into_iter().filter(|&function| Body::of(function).is_none()) {
        let is_kernel = function.calls().into_iter().any(|call| Body::of(call.function()).is_some());
        function.remove_attribute(FUNCTION, "optnone");
        if is_optimized && (is_kernel || threaded.includes(function)) {
            set_inlining(function, "alwaysinline");
        }
        function.set_setting("function-inline-threshold", INLINE_THRESHOLD);
    }
    let optimize = "thinlto-pre-link<O2>,function(scalarizer<load-store>,instsimplify,adce),";
    module.run_passes(
        &format!("always-inline,globaldce,{}{NORMAL_FORM}", if is_optimized { optimize } else { "" }),
        Some(machine),
    )
}

/// Leaves no primitive in the module.
pub fn lower_all(module: Module, machine: TargetMachine, effort: Effort) -> Result<Vec<Lowered>> {
    let builder = module.context().builder();
    lower::indices(builder, module, true);
    if effort == Effort::Full {
        expand_small_copies(builder, module);
        prepare_loops(builder, module, machine)?;
    }
    let (functions, polling) = (definitions(module), Polling::of(module));
    for &function in &functions {
        let varying = Body::of(function).map_or_else(|| function.parameters(), |body| body.varying());
        add_needed_waits(builder, function, &varying, &polling, effort != Effort::None);
        relax_shared_memory(builder, function);
    }
    let waiting = Callers::of(module, |instruction| wait_of(instruction).is_some());
    let [spinning, at_grid_barrier] =
        [Wait::Spin, Wait::GridBarrier].map(|wait| Callers::of(module, |call| wait_of(call) == Some(wait)));
    let reading_thread = Callers::of(module, reads_thread);

    let mut kernels = Vec::new();
    for body in functions.iter().copied().filter_map(Body::of) {
        let shared = variables_reached(body.function)
            .into_iter()
            .filter(|&variable| is_shared(variable) && !variable.is_declaration());
        let shared = shared.collect();
        let is_sanitized = body.function.attribute(FUNCTION, "sanitize_address").is_some();
        let (split, mut flags) = lower_body(builder, body, &waiting, effort);
        let more = [
            (spinning.includes(body.function), INDEPENDENT_WAVES | WAITS_FOR_BLOCKS),
            (at_grid_barrier.includes(body.function), WAITS_FOR_BLOCKS),
            (is_sanitized, SANITIZED),
        ];
        more.into_iter().filter(|(holds, _)| *holds).for_each(|(_, flag)| flags |= flag);
        lower::pass_indices(builder, body, &reading_thread);
        kernels.push(Lowered { body, split, flags, shared, splits_runs: body.wave_x.is_used() });
    }
    let others = Vec::from_iter(functions.iter().copied().filter(|&function| Body::of(function).is_none()));
    others
        .iter()
        .filter(|&&function| waiting.includes(function))
        .for_each(|&function| suspend_at_waits(builder, function, &waiting));
    // Inlined into a loop over threads, a function's local variables would be taken for every thread's own.
    others.into_iter().for_each(|function| set_inlining(function, "noinline"));
    functions.into_iter().for_each(|function| adapt(builder, function));
    for Lowered { body, flags, .. } in &kernels {
        set_inlining(body.function, if flags & FIBERS == 0 { "alwaysinline" } else { "noinline" });
        // Inlining would turn it into a call that hides from the vectoriser that the threads are independent.
        body.function.remove_attribute(2, "noalias");
    }
    lower::indices(builder, module, false);
    lower::traps(builder, module);
    lower::addresses(builder, module);
    Ok(kernels)
}

/// Gives the loops the forms that are fastest once they are cut.
fn prepare_loops(builder: Builder, module: Module, machine: TargetMachine) -> Result<()> {
    // Twice, for nests.
    for _ in 0..2 {
        let bodies = definitions(module).into_iter().filter_map(Body::of);
        if bodies.filter(|&body| choose_full_unrolling(body)).count() > 0 {
            let passes = "function(loop(loop-unroll-full),sroa,early-cse,instcombine<no-verify-fixpoint>,simplifycfg)";
            module.run_passes(&format!("{passes},{NORMAL_FORM}"), Some(machine))?;
        }
    }
    let mut unrolls = false;
    for body in definitions(module).into_iter().filter_map(Body::of) {
        let flow = Flow::of(body.function);
        if !flow.loops.is_empty() {
            body.separate_lanes(builder);
            separate_counters(builder, &flow, &Uniformity::of(&flow, &body.varying_along_x()));
            unrolls |= choose_unrolling(&flow, &Uniformity::of(&flow, &body.varying_along_x()));
        }
    }
    if unrolls {
        module.run_passes(
            &format!("function(loop-unroll<no-partial;no-peeling;no-runtime>),{NORMAL_FORM}"),
            Some(machine),
        )?;
    }
    Ok(())
}

/// Gives the flags for how its threads are to be scheduled.
fn lower_body(builder: Builder, body: Body, waiting: &Callers, effort: Effort) -> (Split, u32) {
    let (instructions, locals) = (body.function.instructions(), body.locals());
    let layout = body.function.module().data_layout();
    let size = |local: &Value| Some(layout.size(local.allocated_type()) * local.operand(0).as_integer()?);
    let local_bytes: Option<u64> = locals.iter().map(size).sum();
    let waits = instructions.iter().filter(|&&instruction| wait_of(instruction).is_some()).count();
    if instructions.into_iter().any(|call| waiting.is_called_by(call))
        || waits > if effort == Effort::Full { MAX_WAITS } else { MAX_QUICK_WAITS }
        || waits > 0 && local_bytes.is_none()
    {
        suspend_at_waits(builder, body.function, waiting);
        return (Split::whole(Vectors::None), FIBERS);
    }
    let flow = Flow::of(body.function);
    // AddressSanitizer cannot check local variables that a cut has moved to the frame.
    let may_cut = effort == Effort::Full
        && body.function.attribute(FUNCTION, "sanitize_address").is_none()
        && local_bytes.is_some_and(|bytes| waits > 0 || bytes <= MAX_LOCAL_BYTES_FOR_CUTS);
    let mut optional = add_optional_waits(builder, body, &flow, may_cut);
    let in_block = Uniformity::of(&flow, &body.varying());
    let sites = order_sites(builder, &flow, &in_block.is_divergent, &mut optional, waiting);
    let along_x = Uniformity::of(&flow, &body.varying_along_x());
    if sites.is_empty() {
        // The threads take turns with one copy of the local variables.
        return (
            Split::whole(if locals.is_empty() {
                Mix::of(flow.all_instructions(), &along_x).vectors()
            } else {
                Vectors::None
            }),
            0,
        );
    }
    let split = split(builder, body, &sites, &optional, along_x);
    (split, if in_block.has_divergent_barriers { INDEPENDENT_WAVES } else { 0 })
}
