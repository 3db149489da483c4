//! Scatter-add, by sorting the rows of a packed `dy`.

use anyroc_core::composite::Composite;
use anyroc_core::error::Result;
use anyroc_core::ops::scatter_add::ScatterAdd;
use anyroc_core::ops::tensors::Buffers;
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::MAX_RANK;
use bytemuck::Zeroable;

use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::tile::{Divisor, LoopNest};

pub const SCATTER_ADD: Solver<Gpu, ScatterAdd> = Solver::exact("gpu-scatter-add", plan);

const SOURCE: Source = Source::new("scatter_add", "scatter_add/scatter_add.hip");
const THREADS: usize = 256;

/// The runs that one pass of the sort merges.
const WAYS: usize = 8;

/// A row's offset in `dx`, and its number.
const ENTRY_BYTES: usize = 16;

enum Phase {
    Locate,
    Sort,
    Add,
}

twin! {
    struct Indexed {
        indices: usize,
        len: usize,
        stride: usize,
    }

    struct Params {
        dx: usize,
        dy: usize,
        error: usize,
        from: usize,
        to: usize,
        phase: u64,
        rows: usize,
        run_len: usize,
        error_stride: usize,
        index_count: usize,
        indexed: [Indexed; MAX_RANK],
        columns: Divisor,
        column_nest: LoopNest,
    }
}

fn plan(gpu: &'static Gpu, task: &Task<ScatterAdd>) -> Result<Plan<ScatterAdd>> {
    let (mut composite, rows, columns) = (Composite::new(gpu), task.rows, task.columns.elements());
    let packing = composite.pack(&task.tensors, task.aligned, ScatterAdd::is_dense)?;
    let entries = [(); 2].map(|()| composite.scratch(rows * ENTRY_BYTES));
    let spec = SOURCE.with_threads(THREADS).alias("T", task.tensors.input(0).data_type);
    let kernel = gpu.kernel(spec.alias("Index", task.index_type()).constant("WAYS", WAYS))?;
    let mut constant = Params {
        rows,
        error_stride: task.error_stride(),
        index_count: task.dims.len(),
        columns: Divisor::new(columns),
        column_nest: LoopNest::new(task.columns.axes()),
        ..Params::zeroed()
    };
    for (indexed, (len, stride)) in constant.indexed.iter_mut().zip(task.indexed()) {
        *indexed = Indexed { indices: 0, len, stride };
    }
    Ok(composite.plan::<ScatterAdd>(move |run, args| {
        packing.run(run, args, |&Buffers { inputs, outputs: [dx, error] }| {
            let [mut from, mut to] = entries.map(|scratch| run.buffer(scratch).address());
            let mut params = constant;
            (params.dx, params.dy, params.error) = (dx.address(), inputs[0].address(), error.address());
            params.indexed.iter_mut().zip(&inputs[1..]).for_each(|(indexed, input)| indexed.indices = input.address());
            let mut launch = |phase: Phase, run_len: usize, threads: usize| {
                let mut own = params;
                (own.phase, own.run_len, own.from, own.to) = (phase as u64, run_len, from, to);
                (from, to) = (to, from);
                run.launch(dx, |stream| kernel.launch(stream, threads.div_ceil(THREADS), &own))
            };
            launch(Phase::Locate, 0, rows)?;
            let mut run_lens = std::iter::successors(Some(1), |len| Some(len * WAYS)).take_while(|&len| len < rows);
            run_lens.try_for_each(|run_len| launch(Phase::Sort, run_len, rows))?;
            launch(Phase::Add, 0, rows * columns)
        })
    }))
}
