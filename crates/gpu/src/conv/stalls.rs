//! Keeps a layer's new sizes from waiting for the compiler, as a server's requests would.
//!
//! A layer's first size compiles its best plan, and beside that a kernel that takes any size. A later size gets
//! the best plan that needs no compile. It gets the best of all once it has lost as much time as a compile takes.
//!
//! Those first compiles may take seconds, so a call waits for them only briefly. The naive kernel then stands in, until
//! they end or a size comes twice in a row.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyroc_core::config::CONFIG;
use anyroc_core::device::{Device, Streams};
use anyroc_core::error;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::Convolution;
use anyroc_core::solver::{Plan, Task};

use super::choice::Method;
use super::lowering::channels_last;
use super::naive;
use crate::runtime::loading::{Missing, defer_compiles};
use crate::runtime::{Gpu, background};

const COMPILE_NANOSECONDS: f64 = 1e9;
const MAX_LAYERS: usize = 4096;

/// How long a first call waits for its kernels before it turns to the naive one.
const FIRST_WAIT: Duration = Duration::from_millis(400);

pub fn is_skipped(solver: &str) -> bool {
    CONFIG.skipped_solvers.iter().any(|prefix| solver.starts_with(prefix))
}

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
    let (planned, missing) = defer_compiles(planner);
    let plan = planned?;
    let (serves_any_size, spares) = defer_compiles(|| !task.deterministic && any_size());
    let all = [&missing[..], &spares].concat();
    let (may_stand_in, stand_in) = defer_compiles(|| {
        !all.is_empty() && !task.deterministic && !is_skipped(naive::NAME) && naive::plan(gpu, task).is_ok()
    });
    let all = [stand_in, all].concat();
    let plan = if may_stand_in && background::start(gpu, &all) && !background::wait_for(&all, FIRST_WAIT) {
        let bridged = with_stand_in(gpu, task, plan, missing);
        background::finish_at_exit();
        bridged?
    } else {
        gpu.compile_together(all).map(|()| plan)?
    };
    if serves_any_size {
        allow_compiles(gpu, task, method);
    }
    Ok(plan)
}

/// Whether the layer's last call that had to do without its kernels was of this size too.
fn repeats([layer, size]: [u64; 2]) -> bool {
    static LATEST: LazyLock<Mutex<HashMap<u64, u64>>> = LazyLock::new(Mutex::default);
    let mut latest = LATEST.lock().unwrap_or_else(PoisonError::into_inner);
    if latest.len() >= MAX_LAYERS {
        latest.clear();
    }
    latest.insert(layer, size) == Some(size)
}

/// Makes the task's next call wait for its kernels, so that a search does not time the wait.
pub fn expect_repeats(gpu: &Gpu, task: &Task<Convolution>) {
    repeats(hashes(gpu, task));
}

/// A size that repeats is worth the wait, and a graph would keep the naive kernel for good.
fn with_stand_in(
    gpu: &'static Gpu,
    task: &Task<Convolution>,
    plan: Plan<Convolution>,
    missing: Missing,
) -> Result<Plan<Convolution>> {
    let Ok(stand_in) = naive::plan(gpu, task) else {
        return gpu.compile_together(missing).map(|()| plan);
    };
    let (hashes, is_loaded) = (hashes(gpu, task), AtomicBool::new(missing.is_empty()));
    Ok(Box::new(move |stream, args| {
        if !is_loaded.load(Ordering::Acquire) {
            let is_early = !background::wait_for(&missing, Duration::ZERO);
            if is_early && !repeats(hashes) && !gpu.stream_is_capturing(stream)? {
                return stand_in(stream, args);
            }
            gpu.compile_together(missing.clone())?;
            is_loaded.store(true, Ordering::Release);
        }
        plan(stream, args)
    }))
}

/// Plans a later size, or refuses. `loss` is the nanoseconds by which the plan is expected to trail the best.
pub fn plan_later_size(
    gpu: &'static Gpu,
    task: &Task<Convolution>,
    loss: f64,
    planner: impl FnOnce() -> Result<Plan<Convolution>>,
) -> Result<Plan<Convolution>> {
    let plan = match defer_compiles(planner) {
        (Ok(plan), missing) if !missing.is_empty() => match missing.iter().copied().all(background::has_started) {
            true => with_stand_in(gpu, task, plan, missing),
            false => Err(error!(Unsupported, "this size would have to wait for a compile")),
        },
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
