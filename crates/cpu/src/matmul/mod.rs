//! A matmul's epilogue: as a pass of its own, or on each block of the product while that is still in the cache.

mod epilogue;

use std::sync::Arc;

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::matmul::{Matmul, MatmulEpilogue, Transform, TransformArgs, TypedMatrix};
use anyroc_core::solver::{Plan, Solver, Task};

use self::epilogue::{Block, Call};
use crate::convert::{Loop, Sink, Source, UNSCALED};
use crate::gemm::{self, Blocked, Blocking, Consumer, Finished};
use crate::memory::Forms;
use crate::simd::*;
use crate::{Cpu, pool};

pub const TRANSFORM: Solver<Cpu, Transform> = Solver::exact("cpu-transform", |_, task: &Task<Transform>| {
    Ok(with_real!(task.compute_type(), R => plan::<R>(task.problem)))
});

pub const FUSED: Solver<Cpu, Matmul> = Solver::exact(
    "cpu-matmul-fused",
    |_, task: &Task<Matmul>| with_real!(task.a.data_type, R => plan_fused::<R>(task, None)),
)
// Smaller products have GEMM solvers of their own.
.suited_to(|_, task| task.sizes().into_iter().all(|size| size > 32));

/// The rows and the least columns of a thread's work item.
const TILE: [usize; 2] = [4096, 16];

fn plan<R: Real>(problem: Transform) -> Plan<Transform> {
    let d = problem.epilogue.d;
    let width = TILE[1].max(TILE[0] / d.rows);
    let (down, across) = (d.rows.div_ceil(TILE[0]), d.columns.div_ceil(width));
    let threads = pool::threads_for_bytes((d.rows * d.columns * d.batch).saturating_mul(3 * size_of::<R>()));
    Box::new(move |_, args| {
        let call = Call::<R>::new(&problem, args);
        pool::parallel_for(threads, down * across * d.batch, |tiles, _| {
            for tile in tiles {
                let (top, left, entry) = (tile % down * TILE[0], tile / down % across * width, tile / down / across);
                call.apply(
                    Block { entry, rows: top..d.rows.min(top + TILE[0]), columns: left..d.columns.min(left + width) },
                    None,
                );
            }
        });
        call.finish();
        Ok(())
    })
}

/// The weights are `A` if `side` is 0, and else `B`.
pub fn gains_by_preparing(task: &Task<Matmul>, side: usize) -> bool {
    let (weights, sizes) = ([task.a, task.b][side], task.sizes());
    // Dot products read such weights as fast in place.
    let is_read_once = sizes[1 - side] * weights.batch <= 4 && task.a.column_stride() == 1 && task.b.row_stride() == 1;
    (weights.batch == 1 || weights.batch_stride == 0) && sizes[side] >= 16 && !is_read_once && check_fused(task).is_ok()
}

pub fn plan_prepared(task: &Task<Matmul>, side: usize, forms: &Arc<Forms>) -> Result<Plan<Matmul>> {
    with_real!(task.a.data_type, R => plan_fused::<R>(task, Some((side, forms))))
}

fn check_fused(task: &Task<Matmul>) -> Result<()> {
    let input = task.a.data_type;
    task.check_gemm_inputs()?;
    let is_precise = input.is_float() && task.epilogue.compute_type(input.accumulator()) == input.accumulator();
    ensure!(is_precise, Unsupported, "the epilogue needs more precision");
    ensure!(task.sizes()[2] > 0 && task.bias_gradient.is_none(), Unsupported, "k is 0, or there is a bias gradient");
    Ok(())
}

fn plan_fused<R: Real>(task: &Task<Matmul>, constant: Option<(usize, &Arc<Forms>)>) -> Result<Plan<Matmul>> {
    let (epilogue, d, input) = (task.epilogue, task.epilogue.d, task.a.data_type);
    check_fused(task)?;
    let may_write_d = epilogue.c.is_none() && d.data_type == R::TYPE && d.batch_stride >= 0;
    let product = TypedMatrix { data_type: R::TYPE, ..d };
    let plain = Matmul { epilogue: MatmulEpilogue::plain(product, R::TYPE), ..task.problem }.base_gemm()?;
    let is_constant = [0, 1].map(|side| constant.is_some_and(|constant| constant.0 == side));
    let matmul = gemm::Matmul { output: may_write_d.then_some(R::TYPE), is_constant, ..gemm::matmul(&plain) };
    let blocked = Blocked::<R>::new(Blocking::shortlist::<R>(matmul)[0], constant.map(|(_, forms)| Arc::clone(forms)))?;

    let transform = Transform { x: Some(product), epilogue };
    Ok(Box::new(move |_, args| {
        let transform_args = TransformArgs { x: *args.epilogue.d, epilogue: args.epilogue };
        let call = Call::<R>::new(&transform, &transform_args);
        let in_place = |[offset, left]: [usize; 2], loops: &[Loop]| {
            // The loop over the columns is the one that moves the column number.
            let [rows, columns] = if loops[0].strides[1] == 0 { [0, 1] } else { [1, 0] }.map(|at| loops[at].len);
            let rest = offset - left * d.leading;
            let entry = rest.checked_div(d.batch_stride as usize).unwrap_or(0);
            let top = rest - entry * d.batch_stride as usize;
            call.apply(Block { entry, rows: top..top + rows, columns: left..left + columns }, None);
        };
        let consume = |finished: Finished<R>| {
            let [rows, columns] = finished.ranges.clone();
            call.apply(Block { entry: finished.entry, rows, columns }, Some(&finished));
        };
        let sink = Sink { epilogue: Some(&in_place), ..Sink::new(&args.epilogue.d, d.data_type, UNSCALED) };
        let consumer: Consumer<R> = &consume;
        blocked.run_with([&args.a, &args.b].map(|own| Source::new(own, input)), (sink, Some(consumer)), &|| ())?;
        call.finish();
        Ok(())
    }))
}
