//! The k-th smallest value of each row, by introselect on integer keys. Comparisons bound it.

use std::sync::{Mutex, PoisonError};

use anyroc_core::composite::Composite;
use anyroc_core::error::Result;
use anyroc_core::ops::kthvalue::Kthvalue;
use anyroc_core::ops::tensors::Buffers;
use anyroc_core::solver::{Plan, Solver, Task};

use crate::convert::Source;
use crate::memory::{Scratch, View, ViewMut, collect, try_collect};
use crate::{Cpu, pool};

pub const KTHVALUE: Solver<Cpu, Kthvalue> = Solver::exact("cpu-kthvalue", plan);

fn plan(cpu: &'static Cpu, task: &Task<Kthvalue>) -> Result<Plan<Kthvalue>> {
    let (mut composite, problem) = (Composite::new(cpu), task.problem.clone());
    let packing = composite.pack_all(&task.tensors, task.aligned)?;
    Ok(composite.plan::<Kthvalue>(move |run, args| {
        packing.run(run, args, |buffers| run.launch(buffers.outputs[0], |_| select(&problem, buffers)))
    }))
}

/// An integer in the order of the values, with every NaN last.
fn key(value: f64) -> i64 {
    let bits = value.to_bits() as i64;
    if value.is_nan() { i64::MAX } else { bits ^ (bits >> 63 & i64::MAX) }
}

fn select(problem: &Kthvalue, Buffers { inputs: [x], outputs: [values, indices] }: &Buffers<1, 2>) -> Result<()> {
    let (rows, len, data_type) = (problem.rows(), problem.len, problem.tensors.input(0).data_type);
    let threads = pool::threads_for(rows * len, 4096).min(rows);
    let keys = try_collect(threads, |_| collect(len, |_| 0).map(Mutex::new))?;
    let mut scratch = Scratch::<f64>::new(threads, len)?;
    let (buffers, size) = (scratch.parts(), data_type.size());
    pool::parallel_for(threads, rows, |rows, thread| {
        let mut keys = keys[thread].lock().unwrap_or_else(PoisonError::into_inner);
        for row in rows {
            let run = Source::new(x, data_type).view(row * len, 1, buffers(thread));
            keys.iter_mut().enumerate().for_each(|(at, slot)| *slot = key(run.get(at)));
            let selected = *keys.select_nth_unstable(problem.rank).1;
            let index = (0..len).find(|&at| key(run.get(at)) == selected).unwrap_or(0);
            ViewMut::<u8>::new(values).copy_from(row * size, View::new(x).part((row * len + index) * size, size));
            ViewMut::<u64>::new(indices).set(row, index as u64);
        }
    });
    Ok(())
}
