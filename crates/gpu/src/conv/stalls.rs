//! Keeps a layer's new sizes from waiting for the compiler, as a server's requests would.
//!
//! A layer's first size compiles its best plan, and beside that a kernel that takes any size. A later size gets
//! the best plan that needs no compile. It gets the best of all once it has lost as much time as a compile takes.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use anyroc_core::device::Device;
use anyroc_core::error;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::Convolution;
use anyroc_core::solver::{Plan, Task};

use super::choice::Method;
use super::lowering::channels_last;
use crate::runtime::Gpu;
use crate::runtime::loading::defer_compiles;

const COMPILE_NANOSECONDS: f64 = 1e9;
const MAX_LAYERS: usize = 4096;

/// The hash of each layer that has a kernel for any size, that of the one task of it that may compile, and its method.
fn layers() -> MutexGuard<'static, HashMap<u64, (u64, Method)>> {
    static LAYERS: LazyLock<Mutex<HashMap<u64, (u64, Method)>>> = LazyLock::new(Mutex::default);
    LAYERS.lock().unwrap_or_else(PoisonError::into_inner)
}

fn hashes(gpu: &Gpu, task: &Task<Convolution>) -> [u64; 2] {
    let hasher = BuildHasherDefault::<DefaultHasher>::default();
    let layer = (gpu.ordinal(), task.direction, task.w, task.windows, task.scaled, channels_last(&task.x));
    [hasher.hash_one(layer), hasher.hash_one(task)]
}

fn allow_compiles(gpu: &Gpu, task: &Task<Convolution>, method: Method) {
    let ([layer, size], mut layers) = (hashes(gpu, task), layers());
    if layers.len() >= MAX_LAYERS {
        layers.clear();
    }
    layers.insert(layer, (size, method));
}

/// The method of the layer's first size, if this is a later one, whose plan must need no compile. A deterministic task's
/// plan must not depend on what ran before it.
pub fn first_method(gpu: &Gpu, task: &Task<Convolution>) -> Option<Method> {
    let [layer, size] = hashes(gpu, task);
    layers().get(&layer).filter(|first| first.0 != size && !task.deterministic).map(|first| first.1)
}

/// Plans a layer's first size. `any_size` asks for kernels that take every other size, and says whether it has.
pub fn plan_first_size(
    gpu: &'static Gpu,
    task: &Task<Convolution>,
    method: Method,
    planner: impl FnOnce() -> Result<Plan<Convolution>>,
    any_size: impl FnOnce() -> bool,
) -> Result<Plan<Convolution>> {
    let (planned, missing) = defer_compiles(|| planner().map(|plan| (plan, !task.deterministic && any_size())));
    let (plan, serves_any_size) = planned?;
    gpu.compile_together(missing)?;
    if serves_any_size {
        allow_compiles(gpu, task, method);
    }
    Ok(plan)
}

/// Plans a later size, or refuses. `loss` is the nanoseconds by which the plan is expected to trail the best.
pub fn plan_later_size(
    gpu: &'static Gpu,
    task: &Task<Convolution>,
    loss: f64,
    planner: impl FnOnce() -> Result<Plan<Convolution>>,
) -> Result<Plan<Convolution>> {
    let plan = match defer_compiles(planner) {
        (Ok(_), missing) if !missing.is_empty() => {
            Err(error!(Unsupported, "this size would have to wait for a compile"))
        }
        (planned, _) => planned,
    }?;
    if loss <= 0.0 {
        return Ok(plan);
    }
    let (task, calls_left) = (task.clone(), AtomicUsize::new((COMPILE_NANOSECONDS / loss) as usize));
    Ok(Box::new(move |stream, args| {
        let dispatcher = gpu.catalog().of::<Convolution>();
        if calls_left.fetch_sub(1, Ordering::Relaxed) == 0 && dispatcher.searched(&task).is_none() {
            first_method(gpu, &task).inspect(|&method| allow_compiles(gpu, &task, method));
            dispatcher.forget(&task, None);
        }
        plan(stream, args)
    }))
}
