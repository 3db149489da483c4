//! A matmul's epilogue: as a pass of its own, or on each block of the product while that is still in the cache.

mod epilogue;

use anyroc_core::composite::Composite;
use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::matmul::{Matmul, MatmulEpilogue, Transform, TransformArgs};
use anyroc_core::solver::{Plan, Solver, Task};

use self::epilogue::{Block, Call};
use crate::convert::{Loop, Sink, Source, UNSCALED};
use crate::gemm::{self, Blocked, Blocking};
use crate::simd::*;
use crate::{Cpu, pool};

pub const TRANSFORM: Solver<Cpu, Transform> = Solver::exact("cpu-transform", |_, task: &Task<Transform>| {
    Ok(with_real!(task.compute_type(), R => plan::<R>(task.problem)))
});

pub const FUSED: Solver<Cpu, Matmul> = Solver::exact(
    "cpu-matmul-fused",
    |cpu, task: &Task<Matmul>| with_real!(task.a.data_type, R => plan_fused::<R>(cpu, task)),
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
                call.apply(Block {
                    entry,
                    rows: top..d.rows.min(top + TILE[0]),
                    columns: left..d.columns.min(left + width),
                });
            }
        });
        call.finish();
        Ok(())
    })
}

fn plan_fused<R: Real>(cpu: &'static Cpu, task: &Task<Matmul>) -> Result<Plan<Matmul>> {
    let (epilogue, input) = (task.epilogue, task.a.data_type);
    task.check_gemm_inputs()?;
    ensure!(epilogue.compute_type(input.accumulator()) == R::TYPE, Unsupported, "the epilogue needs more precision");
    ensure!(task.sizes()[2] > 0 && task.bias_gradient.is_none(), Unsupported, "k is 0, or there is a bias gradient");
    let is_in_place = epilogue.c.is_none() && epilogue.d.data_type == R::TYPE && epilogue.d.batch_stride >= 0;
    let product = if is_in_place { epilogue.d } else { epilogue.d.packed_as(R::TYPE, 1)? };
    let plain = Matmul { epilogue: MatmulEpilogue::plain(product, R::TYPE), ..task.problem }.base_gemm()?;
    let blocked = Blocked::<R>::new(Blocking::shortlist::<R>(gemm::matmul(&plain))[0])?;

    let (mut composite, transform) = (Composite::new(cpu), Transform { x: Some(product), epilogue });
    let scratch = composite.scratch(if is_in_place { 0 } else { product.bytes() });
    Ok(composite.plan::<Matmul>(move |run, args| {
        let x = if is_in_place { args.epilogue.d } else { run.buffer(scratch) };
        let transform_args = TransformArgs { x: *x, epilogue: args.epilogue };
        let call = Call::<R>::new(&transform, &transform_args);
        let finished = |[offset, left]: [usize; 2], loops: &[Loop]| {
            // The loop over the columns is the one that moves the column number.
            let [rows, columns] = if loops[0].strides[1] == 0 { [0, 1] } else { [1, 0] }.map(|at| loops[at].len);
            let rest = offset - left * product.leading;
            let entry = rest.checked_div(product.batch_stride as usize).unwrap_or(0);
            let top = rest - entry * product.batch_stride as usize;
            call.apply(Block { entry, rows: top..top + rows, columns: left..left + columns });
        };
        let sink = Sink { epilogue: Some(&finished), ..Sink::new(&x, R::TYPE, UNSCALED) };
        run.launch(args.epilogue.d, |_| {
            blocked.run([&args.a, &args.b].map(|own| Source::new(own, input)), sink, || ())
        })?;
        call.finish();
        Ok(())
    }))
}
