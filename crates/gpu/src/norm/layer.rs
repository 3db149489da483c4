//! Layer, RMS and group norm, on the tiling of `layer.h`.

use anyroc_core::composite::Composite;
use anyroc_core::error::Result;
use anyroc_core::ops::MAX_F32_TERMS;
use anyroc_core::ops::norm::{ADDEND, BIAS, DY, Norm, NormTensors, Shape, WEIGHT, X};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::{VECTOR_BYTES, Walk};
use bytemuck::Zeroable;

use super::operands::{GradientSums, statistics};
use crate::arch::SM_REGISTERS;
use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::runtime::kernel::Kernel;
use crate::tile::{Divisor, LoopNest, TypedPointer, compiled_rank, vector_width};

pub const NORM: Solver<Gpu, Norm> = Solver::exact("gpu-norm", plan);

const FORWARD: Source = Source::new("norm_forward", "norm/layer_forward.hip");
const BACKWARD: Source = Source::new("norm_backward", "norm/layer_backward.hip");

const MIN_THREADS: usize = 256;
/// It leaves each thread 128 registers.
const MAX_TEAM: usize = 512;
/// What a forward pass can keep in those.
const MAX_HELD_VECTORS: usize = 24;

/// As in `tile/ops.h`.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Phase {
    Whole,
    Partials,
    Merge,
    Apply,
}

twin! {
    struct Grid {
        items: usize,
        blocks: usize,
        len: usize,
        segment_len: usize,
        tiles: Divisor,
        segments: Divisor,
        rows: Divisor,
    }

    struct Params {
        output: usize,
        x: usize,
        addend: usize,
        dy: usize,
        weight: usize,
        bias: usize,
        statistics: [TypedPointer; 2],
        partials: [usize; 2],
        merged: usize,
        gradients: [TypedPointer; 2],
        epsilon: f64,
        channels: usize,
        groups: Divisor,
        spatial: Divisor,
        grid: Grid,
        row_nest: LoopNest,
    }
}

/// `team` threads with `items` vectors each.
#[derive(Clone, Copy)]
struct Tiling {
    team: usize,
    items: usize,
}

impl Tiling {
    /// The smallest team that holds the vectors with `usual` each, or else the largest with up to `most` each.
    fn new(vectors: usize, [usual, most]: [usize; 2], max_team: usize) -> Self {
        // Four threads keep a short row's accesses in whole sectors.
        let team = vectors.div_ceil(usual).max(vectors.min(4)).next_power_of_two().min(max_team);
        // Few counts keep compiles rare.
        let items = vectors.div_ceil(team);
        Self { team, items: items.next_multiple_of(if items > 6 { 2 } else { 1 }).min(most) }
    }

    fn threads(self) -> usize {
        self.team.max(MIN_THREADS)
    }
}

struct Launch {
    kernel: Kernel<Params>,
    grid: Grid,
}

struct Planner<'a> {
    gpu: &'static Gpu,
    problem: &'a Norm,
    rows: Walk<4>,
    width: usize,
    /// Whether a parameter is for a channel, rather than for a column of every row.
    per_channel: bool,
}

impl<'a> Planner<'a> {
    fn new(gpu: &'static Gpu, task: &'a Task<Norm>, packed: &NormTensors) -> Self {
        let (Shape { len, groups, spatial, .. }, rows) = (task.shape, task.rows(packed));
        let has_parameters = packed.inputs[WEIGHT].is_some() || task.gradients() != [false; 2];
        let per_channel = has_parameters && (groups > 1 || spatial > 1);
        let strides = rows.axes().iter().filter(|axis| axis.len > 1).flat_map(|axis| axis.strides);
        let steps = strides.chain([if per_channel { spatial } else { len }]);
        let width = vector_width(task.aligned, task.data_type().size(), steps);
        Self { gpu, problem: task, rows, width, per_channel }
    }

    /// The vectors that a thread usually holds, and the most that its registers allow.
    fn items(&self) -> [usize; 2] {
        let (data_type, is_backward) = (self.problem.data_type(), self.problem.is_backward());
        let most = if is_backward { 64 } else { 128 } / (self.width * data_type.accumulator().size());
        match self.width * data_type.size() == VECTOR_BYTES {
            true if is_backward => [if data_type.size() == 2 { 3 } else { 4 }; 2],
            true if data_type.size() < 8 => [4, MAX_HELD_VECTORS / self.held_tensors()],
            true => [4, most],
            false => [most.min(8), most],
        }
    }

    fn held_tensors(&self) -> usize {
        1 + usize::from(self.problem.tensors.inputs[ADDEND].is_some())
    }

    /// The blocks that must fit an SM. Left to itself the compiler takes far more registers than it needs.
    fn resident_blocks(&self, phase: Phase, tiling: Tiling) -> usize {
        let data_type = self.problem.data_type();
        let registers = match phase {
            _ if data_type.size() == 8 || self.width * data_type.size() < VECTOR_BYTES => return 1,
            _ if self.problem.is_backward() => 128,
            Phase::Whole => 4 * tiling.items * self.held_tensors() + if tiling.items > 4 { 24 } else { 28 },
            _ => return 1,
        };
        (SM_REGISTERS / tiling.threads() / registers.next_multiple_of(8)).max(1)
    }

    /// One launch, or the three of a split row.
    fn launches(&self) -> Result<Vec<Launch>> {
        let (Shape { rows, len, channels, .. }, [usual, most]) = (self.problem.shape, self.items());
        let by_channel = self.per_channel && self.problem.is_backward();
        if !by_channel && len <= MAX_TEAM * most * self.width {
            // Small blocks let one row's reduction overlap another's loads.
            let is_short =
                len <= MIN_THREADS * most.min(8 / self.held_tensors()) * self.width && !self.problem.is_backward();
            let tiling = Tiling::new(len / self.width, [usual, most], if is_short { MIN_THREADS } else { MAX_TEAM });
            return Ok(vec![self.launch(Phase::Whole, tiling, self.grid(tiling, 1))?]);
        }
        let tiled = |phase, segments: usize| {
            let tiling = Tiling::new(len / segments / self.width, [usual; 2], MIN_THREADS);
            self.launch(phase, tiling, self.grid(tiling, segments))
        };
        let partials = tiled(Phase::Partials, if by_channel { channels } else { 1 })?;
        let tiling = Tiling { team: if partials.grid.items / rows > 128 { MIN_THREADS } else { 8 }, items: 1 };
        let grid = Grid { items: rows, blocks: rows.div_ceil(MIN_THREADS / tiling.team), ..partials.grid };
        Ok(vec![partials, self.launch(Phase::Merge, tiling, grid)?, tiled(Phase::Apply, 1)?])
    }

    fn grid(&self, tiling: Tiling, segments: usize) -> Grid {
        let Shape { rows, len, .. } = self.problem.shape;
        let tiles = (len / segments).div_ceil(tiling.team * tiling.items * self.width);
        let (items, [tiles, divisor]) = (rows * segments * tiles, [tiles, segments].map(Divisor::new));
        let blocks = items.div_ceil(tiling.threads() / tiling.team);
        Grid { items, blocks, len, segment_len: len / segments, tiles, segments: divisor, rows: Divisor::new(rows) }
    }

    fn launch(&self, phase: Phase, tiling: Tiling, mut grid: Grid) -> Result<Launch> {
        let (Norm { tensors, .. }, [has_dw, has_db]) = (self.problem, self.problem.gradients());
        if matches!(phase, Phase::Whole | Phase::Apply) && !self.per_channel && (has_dw || has_db) {
            // Few blocks, since each leaves sums for all its columns. A multiple of the tiles keeps each on its own.
            let tiles = grid.tiles.value();
            let (all, resident) = (grid.blocks / tiles, self.gpu.sm_count() * MAX_TEAM / tiling.threads());
            grid.blocks = tiles * (resident / tiles).clamp(all.div_ceil(MAX_F32_TERMS), all);
        }
        let (data_type, source) =
            (self.problem.data_type(), if self.problem.is_backward() { BACKWARD } else { FORWARD });
        let spec = source
            .with_threads(tiling.threads())
            .alias("T", data_type)
            .alias("Weight", tensors.inputs[WEIGHT].map_or(data_type, |weight| weight.data_type))
            .alias("Compute", data_type.accumulator())
            .variant("PHASE", "NormPhase", phase)
            .constant("BLOCKS", self.resident_blocks(phase, tiling))
            .constant("TEAM", tiling.team)
            .constant("ITEMS", tiling.items)
            .constant("WIDTH", if phase == Phase::Merge { 1 } else { self.width })
            .constant("RANK", compiled_rank(self.rows.axes().len()))
            .constant("CENTRED", self.problem.is_centred())
            .constant("HAS_ADDEND", tensors.inputs[ADDEND].is_some())
            .constant("HAS_WEIGHT", tensors.inputs[WEIGHT].is_some())
            .constant("HAS_BIAS", tensors.inputs[BIAS].is_some())
            .constant("HAS_DW", has_dw)
            .constant("HAS_DB", has_db)
            .constant("PER_CHANNEL", self.per_channel);
        Ok(Launch { kernel: self.gpu.kernel(spec)?, grid })
    }
}

fn plan(gpu: &'static Gpu, task: &Task<Norm>) -> Result<Plan<Norm>> {
    let (mut composite, shape, is_backward) = (Composite::new(gpu), task.shape, task.is_backward());
    let packing = composite.pack(&task.tensors, task.aligned, |which, tensor| task.is_dense(which, tensor))?;
    let (planner, compute_type) = (Planner::new(gpu, task, &packing.tensors), task.data_type().accumulator());
    let launches = planner.launches()?;
    let (first, last) = (launches[0].grid, launches[launches.len() - 1].grid);

    // A split row leaves moments or two sums for each tile, and then at most three numbers for each row.
    let [tiles, rows] = if launches.len() > 1 { [first.items, shape.rows] } else { [0; 2] };
    let partial_bytes = if is_backward { [compute_type.size(); 2] } else { [4 * size_of::<f64>(), 0] };
    let partials = partial_bytes.map(|bytes| composite.scratch(tiles * bytes));
    let merged = composite.scratch(rows * 3 * compute_type.size());

    let (terms, booked) = match planner.per_channel {
        true => ([shape.rows / shape.groups, first.tiles.value()], Some(partials)),
        false => ([last.blocks / last.tiles.value(), 1], None),
    };
    let sums = match terms == [1; 2] && booked.is_none() {
        true => GradientSums::unneeded(task),
        false => GradientSums::new((gpu, &mut composite), task, compute_type, terms, booked)?,
    };

    let (groups, spatial) = (Divisor::new(shape.groups), Divisor::new(shape.spatial));
    let row_nest = LoopNest::new(planner.rows.axes());
    let constant = Params { channels: shape.channels, groups, spatial, row_nest, ..Params::zeroed() };
    Ok(composite.plan::<Norm>(move |run, args| {
        packing.run(run, &args.buffers, |buffers| {
            let [x, addend, dy, weight, bias] =
                [X, ADDEND, DY, WEIGHT, BIAS].map(|which| buffers.inputs[which].address());
            let params = Params {
                output: buffers.outputs[0].address(),
                x,
                addend,
                dy,
                weight,
                bias,
                statistics: statistics(&packing.tensors, buffers),
                partials: partials.map(|scratch| run.buffer(scratch).address()),
                merged: run.buffer(merged).address(),
                gradients: sums.typed_terms(run, buffers),
                epsilon: args.epsilon,
                ..constant
            };
            for &Launch { ref kernel, grid } in &launches {
                run.launch(buffers.outputs[0], |stream| {
                    kernel.launch(stream, grid.blocks, &Params { grid, ..params })
                })?;
            }
            sums.finish(run, buffers)
        })
    }))
}
