//! LU, QR and their solves. A batch of small matrices is one launch, and a large matrix goes by panels and GEMM.

use anyroc_core::composite::blas::{plan_blocked_qr, plan_least_squares, plan_lu_solve, plan_recursive_lu};
use anyroc_core::ops::blas::Problem;
use anyroc_core::ops::lapack::{Auxiliary, AuxiliaryKind, Decomposition, Factorization, LeastSquares, LuSolve};
use anyroc_core::solver::{Catalog, Plan, Solver, Task};
use anyroc_core::{ensure, error, error::Result};

use crate::arch::SM_REGISTERS;
use crate::blas::kernel::{Params, plan_launch};
use crate::jit::source::{Source, Specialisation};
use crate::runtime::Gpu;

const LU_REGISTERS_SOURCE: Source = Source::new("lu_registers", "lapack/lu_registers.hip");
const LU_SOURCE: Source = Source::new("lu", "lapack/lu.hip");
const LU_SOLVE_SOURCE: Source = Source::new("lu_solve", "lapack/lu_solve.hip");
const HOUSEHOLDER_SOURCE: Source = Source::new("householder", "lapack/householder.hip");
const AUXILIARY_SOURCE: Source = Source::new("lapack_auxiliary", "lapack/auxiliary.hip");

/// The columns of a panel.
const LEAF: usize = 32;

/// The longest side of a matrix that counts as small.
const MAX_SMALL: usize = 64;

pub fn add_solvers(gpu: &'static Gpu, catalog: &mut Catalog) {
    catalog.add(gpu, LU_REGISTERS);
    catalog.add(gpu, LU_RECURSIVE);
    catalog.add(gpu, QR_BLOCKED);
    catalog.add(gpu, UNBLOCKED);
    catalog.add(gpu, LU_SOLVE_SMALL);
    catalog.add(gpu, LU_SOLVE);
    catalog.add(gpu, LEAST_SQUARES_SMALL);
    catalog.add(gpu, LEAST_SQUARES);
    catalog.add(gpu, AUXILIARY);
}

const LU_REGISTERS: Solver<Gpu, Factorization> = Solver::exact("gpu-lu-registers", plan_lu_registers);

const LU_RECURSIVE: Solver<Gpu, Factorization> =
    Solver::exact("gpu-lu-recursive", |gpu, task| plan_recursive_lu(gpu, task, LEAF));

const QR_BLOCKED: Solver<Gpu, Factorization> =
    Solver::exact("gpu-qr-blocked", |gpu: &Gpu, task| plan_blocked_qr(gpu, task, LEAF))
        .suited_to(|_, task| task.outputs[0].sizes[1] > MAX_SMALL);

const UNBLOCKED: Solver<Gpu, Factorization> = Solver::exact("gpu-unblocked", |gpu, task| {
    let (rows, params) = (task.outputs[0].sizes[0], Params::new(task, [1, 1]));
    let (spec, first) = match task.kind {
        Decomposition::Lu { first } => (specialise(LU_SOURCE, if rows <= 256 { 128 } else { 1024 }, task), first),
        Decomposition::Qr => (householder(task, rows, 0), 0),
    };
    let threads = spec.threads;
    plan_launch(gpu, spec, params.with(0, first), threads)
});

const LU_SOLVE_SMALL: Solver<Gpu, LuSolve> = Solver::exact("gpu-lu-solve-small", plan_small_solve);
const LU_SOLVE: Solver<Gpu, LuSolve> = Solver::exact("gpu-lu-solve", |gpu, task| plan_lu_solve(gpu, task));

const LEAST_SQUARES_SMALL: Solver<Gpu, LeastSquares> =
    Solver::exact("gpu-least-squares-small", |gpu, task: &Task<LeastSquares>| {
        let [a, b, _] = task.outputs;
        let is_small = a.sizes[0].min(a.sizes[1]) <= MAX_SMALL && b.sizes[1] <= MAX_SMALL;
        ensure!(is_small, Unsupported, "there are over {MAX_SMALL} reflectors or right-hand sides");
        let spec = householder(task, b.sizes[0], MAX_SMALL);
        let threads = spec.threads;
        plan_launch(gpu, spec, Params::new(task, [1, 1]).with(task.is_overdetermined().into(), 0), threads)
    });

const LEAST_SQUARES: Solver<Gpu, LeastSquares> =
    Solver::exact("gpu-least-squares", |gpu, task| plan_least_squares(gpu, task));

const AUXILIARY: Solver<Gpu, Auxiliary> = Solver::exact("gpu-auxiliary", |gpu, task| {
    const THREADS: usize = 256;
    const COLUMNS: usize = 16;
    let (kind, first) = match task.kind {
        AuxiliaryKind::SwapRows { first, backwards } => (backwards.into(), first),
        AuxiliaryKind::FindZero => (2, 0),
    };
    let spec = specialise(AUXILIARY_SOURCE, THREADS, task).constant("COLUMNS", COLUMNS);
    plan_launch(gpu, spec, Params::tiled(task, [usize::MAX, COLUMNS]).with(kind, first), THREADS)
});

fn householder<K>(problem: &Problem<K, 0, 3>, rows: usize, max_taus: usize) -> Specialisation {
    specialise(HOUSEHOLDER_SOURCE, if rows <= 256 { 128 } else { 512 }, problem).constant("MAX_TAUS", max_taus)
}

fn specialise<K, const IN: usize, const OUT: usize>(
    source: Source,
    threads: usize,
    problem: &Problem<K, IN, OUT>,
) -> Specialisation {
    let aliased = |spec: Specialisation, name| spec.alias(name, problem.arithmetic());
    let spec = ["A", "B", "C", "T"].into_iter().fold(source.with_threads(threads), aliased);
    spec.constants(["PACKED", "ALIGNED_COMPLEX"], [false; 2])
}

fn plan_lu_registers(gpu: &'static Gpu, task: &Task<Factorization>) -> Result<Plan<Factorization>> {
    /// A thread keeps up to this many bytes of its row, and needs about this many registers besides.
    const MAX_ROW_BYTES: usize = 512;
    const OTHER_REGISTERS: usize = 64;
    let Decomposition::Lu { first } = task.kind else { return Err(error!(Unsupported, "it is not LU")) };
    let [m, n] = task.outputs[0].sizes;
    let widths: &[usize] = if m <= MAX_SMALL { &[4, 8, 12, 16, 24, 32, 48, 64] } else { &[LEAF] };
    let too_large = || error!(Unsupported, "the matrix does not fit the registers");
    let (columns, size) = (*widths.iter().find(|&&width| width >= n).ok_or_else(too_large)?, task.arithmetic().size());
    let (rows, in_registers) = (m.max(columns).next_power_of_two(), columns.min(MAX_ROW_BYTES / size));
    if rows > SM_REGISTERS / (in_registers * size / 4 + OTHER_REGISTERS) {
        return Err(too_large());
    }
    let panel = match columns {
        ..=16 => 1,
        17..=32 => 4,
        _ => 8,
    };
    let spec = specialise(LU_REGISTERS_SOURCE, rows.max(64), task)
        .constants(["ROWS", "COLUMNS", "SHARED_COLUMNS", "PANEL"], [rows, columns, columns - in_registers, panel]);
    plan_launch(gpu, spec, Params::new(task, [1, 1]).with(0, first), rows)
}

fn plan_small_solve(gpu: &'static Gpu, task: &Task<LuSolve>) -> Result<Plan<LuSolve>> {
    const THREADS: usize = 128;
    let [n, right_sides] = task.outputs[0].sizes;
    ensure!(n <= MAX_SMALL, Unsupported, "the matrix has over {MAX_SMALL} rows");
    let lanes = n.next_power_of_two().clamp(4, 32);
    let columns = if right_sides == 1 { 1 } else { 4 };
    let spec = specialise(LU_SOLVE_SOURCE, THREADS, task)
        .constants(["LANES", "LANE_ROWS", "COLUMNS"], [lanes, n.div_ceil(lanes), columns]);
    let params = Params::tiled(task, [usize::MAX, columns]).with(task.kind as u64, task.inputs[0].transposed.into());
    plan_launch(gpu, spec, params, lanes)
}
