//! Copies in which `x` and `y` have different innermost loops, such as NCHW to NHWC.

use anyroc_core::error::Result;
use anyroc_core::ops::copy::Contiguous;
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::Axis;
use anyroc_core::{ensure, error};

use super::permute;
use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::tile::{Divisor, LoopNest, bits_type, vector_width};

pub const INTERLEAVED: Solver<Gpu, Contiguous> =
    Solver::exact("gpu-transpose-channels", plan_interleaved).suited_to(|_, task| suits_interleaved(task));
pub const VECTORS: Solver<Gpu, Contiguous> =
    Solver::exact("gpu-transpose-vectors", plan_vectors).suited_to(|_, task| fills_vector_tiles(task));
pub const ELEMENTS: Solver<Gpu, Contiguous> = Solver::exact("gpu-transpose-elements", plan_elements)
    .suited_to(|_, task| fills_element_tiles(task) || !permute::suits(task));

const SOURCE: Source = Source::new("transpose", "copy/transpose.hip");
const THREADS: usize = 256;
const SIDE_RANK: usize = 3;

/// A side absorbs further loops until it is this long, so that few tiles are partial.
const LONG_SIDE: usize = 512;
const MAX_CHANNELS: usize = 7;
const MIN_TILE_BYTES: usize = 4 << 10;
const MIN_FILL: f64 = 0.78;

/// Positions in an axis's strides.
const Y: usize = 0;
const X: usize = 1;

twin! {
    struct Params {
        y: usize,
        x: usize,
        along_x: LoopNest,
        along_y: LoopNest,
        batch: LoopNest,
        x_len: usize,
        y_len: usize,
        x_tiles: Divisor,
        y_tiles: Divisor,
        tiles: usize,
    }
}

/// The kernel's `TransposeMethod`.
#[derive(Clone, Copy, Debug)]
enum Method {
    Vectors,
    Elements,
    Interleave,
    Deinterleave,
}

/// A copy as a batch of matrices. `sides[operand]` are loops that step evenly through that operand's memory.
struct Transpose {
    sides: [Vec<Axis<2>>; 2],
    batch: Vec<Axis<2>>,
}

impl Transpose {
    fn new(task: &Task<Contiguous>, side_rank: usize) -> Result<Self> {
        let mut batch = task.walk.axes().to_vec();
        let strided = (0..batch.len()).filter(|&at| batch[at].strides[X] > 0);
        let x_first = strided.min_by_key(|&at| batch[at].strides[X]).filter(|&at| at > 0 && batch[0].strides[X] > 0);
        let x_first = x_first.ok_or_else(|| error!(Unsupported, "x and y have the same innermost dimension"))?;
        let along_x = vec![batch.remove(x_first)];
        let mut matrix = Self { sides: [vec![batch.remove(0)], along_x], batch };
        for _ in 1..side_rank {
            let shorter = matrix.shorter_side();
            matrix.extend(shorter);
            matrix.extend(1 - shorter);
        }
        Ok(matrix)
    }

    fn extend(&mut self, operand: usize) {
        let span = self.len(operand) * self.step(operand);
        let next = self.batch.iter().position(|axis| axis.strides[operand] == span);
        if let Some(next) = next.filter(|_| self.len(operand) < LONG_SIDE) {
            self.sides[operand].push(self.batch.remove(next));
        }
    }

    fn len(&self, operand: usize) -> usize {
        self.sides[operand].iter().map(|axis| axis.len).product()
    }

    fn shorter_side(&self) -> usize {
        if self.len(X) < self.len(Y) { X } else { Y }
    }

    fn step(&self, operand: usize) -> usize {
        self.sides[operand][0].strides[operand]
    }

    /// How many elements an access along the operand's side can move.
    fn width(&self, task: &Task<Contiguous>, operand: usize) -> usize {
        let starts = self.sides[1 - operand].iter().chain(&self.batch).map(|axis| axis.strides[operand]);
        vector_width(task.aligned && self.step(operand) == 1, task.element_size, starts.chain([self.len(operand)]))
    }

    /// `tile` and `widths` are indexed like the sides. Only [`Method::Vectors`] uses the widths.
    fn plan(
        &self,
        gpu: &'static Gpu,
        task: &Task<Contiguous>,
        method: Method,
        tile: [usize; 2],
        widths: [usize; 2],
    ) -> Result<Plan<Contiguous>> {
        let counts = [Y, X].map(|operand| self.len(operand).div_ceil(tile[operand]));
        let tiles_per_block = if matches!(method, Method::Vectors | Method::Elements) { 1 } else { THREADS };
        let spec = SOURCE
            .with_threads(THREADS)
            .variant("METHOD", "TransposeMethod", method)
            .constant("READ_WIDTH", widths[X])
            .constant("WRITE_WIDTH", widths[Y])
            .alias("T", bits_type(task.element_size))
            .constant("TILE_X", tile[X])
            .constant("TILE_Y", tile[Y])
            .constant("TILES_PER_BLOCK", tiles_per_block)
            .constant("X_RANK", self.sides[X].len())
            .constant("Y_RANK", self.sides[Y].len())
            .constant("X_TILES_FIRST", self.len(X) < self.len(Y));
        let kernel = gpu.kernel(spec)?;
        let params = Params {
            y: 0,
            x: 0,
            along_x: LoopNest::new(&self.sides[X]),
            along_y: LoopNest::new(&self.sides[Y]),
            batch: LoopNest::new(&self.batch),
            x_len: self.len(X),
            y_len: self.len(Y),
            x_tiles: Divisor::new(counts[X]),
            y_tiles: Divisor::new(counts[Y]),
            tiles: self.batch.iter().map(|axis| axis.len).chain(counts).product(),
        };
        let blocks = params.tiles.div_ceil(tiles_per_block);
        Ok(Box::new(move |stream, args| {
            kernel.launch(stream, blocks, &Params { y: args.y.address(), x: args.x.address(), ..params })
        }))
    }
}

/// The transpose, and how many elements one access moves.
fn interleaving(task: &Task<Contiguous>) -> Result<(Transpose, usize)> {
    let matrix = Transpose::new(task, 1)?;
    let short = matrix.shorter_side();
    let (long, channels) = (1 - short, matrix.len(short));
    let adjacent =
        matrix.step(short) == 1 && matrix.step(long) == 1 && matrix.sides[long][0].strides[short] == channels;
    ensure!(channels <= MAX_CHANNELS && adjacent, Unsupported, "neither side is a few interleaved channels");
    let starts = matrix.batch.iter().map(|axis| axis.strides[short]);
    let width = vector_width(task.aligned, task.element_size, starts).min(matrix.width(task, long));
    Ok((matrix, width))
}

fn suits_interleaved(task: &Task<Contiguous>) -> bool {
    interleaving(task).is_ok_and(|(matrix, width)| {
        let has_runs = width * task.element_size >= 4 && (width > 1 || matrix.len(1 - matrix.shorter_side()) >= 32);
        // Each thread stores a run of its own, so a long one is not coalesced.
        let is_coalesced = matrix.shorter_side() == X || matrix.len(Y) * task.element_size <= 8;
        (has_runs && is_coalesced) || !permute::suits(task)
    })
}

fn plan_interleaved(gpu: &'static Gpu, task: &Task<Contiguous>) -> Result<Plan<Contiguous>> {
    let (matrix, width) = interleaving(task)?;
    let (short, channels) = (matrix.shorter_side(), matrix.len(matrix.shorter_side()));
    let (method, tile) =
        if short == X { (Method::Deinterleave, [width, channels]) } else { (Method::Interleave, [channels, width]) };
    matrix.plan(gpu, task, method, tile, [1; 2])
}

/// The transpose with its tile and its widths.
fn vector_tiling(task: &Task<Contiguous>) -> Result<(Transpose, [usize; 2], [usize; 2])> {
    let matrix = Transpose::new(task, SIDE_RANK)?;
    let widths = [Y, X].map(|operand| matrix.width(task, operand).min(8));
    ensure!(widths[X].min(widths[Y]) * task.element_size >= 8, Unsupported, "the sizes allow no 8-byte accesses");
    ensure!(matrix.step(X) == 1 && matrix.step(Y) == 1, Unsupported, "x or y has no unit stride");
    // The threads are 16 by 16, unless a side is too short for that.
    let needed = [Y, X].map(|operand| (matrix.len(operand) / widths[operand]).next_power_of_two().clamp(4, 16));
    let threads_x = if needed[Y] < needed[X] { THREADS / needed[Y] } else { needed[X] };
    Ok((matrix, [THREADS / threads_x * widths[Y], threads_x * widths[X]], widths))
}

/// Whether the average tile moves enough to pay for its block.
fn fills_vector_tiles(task: &Task<Contiguous>) -> bool {
    vector_tiling(task).is_ok_and(|(matrix, tile, _)| {
        let [y, x] = [Y, X].map(|operand| matrix.len(operand) / matrix.len(operand).div_ceil(tile[operand]));
        y * x * task.element_size >= MIN_TILE_BYTES
    })
}

fn plan_vectors(gpu: &'static Gpu, task: &Task<Contiguous>) -> Result<Plan<Contiguous>> {
    let (matrix, tile, widths) = vector_tiling(task)?;
    matrix.plan(gpu, task, Method::Vectors, tile, widths)
}

/// The transpose with its tile.
fn element_tiling(task: &Task<Contiguous>) -> Result<(Transpose, [usize; 2])> {
    let matrix = Transpose::new(task, SIDE_RANK)?;
    let shorter = matrix.shorter_side();
    let mut tile = [0; 2];
    (tile[shorter], tile[1 - shorter]) = match matrix.len(shorter) {
        ..=16 => (if matrix.len(shorter) <= 4 { 4 } else { 16 }, THREADS),
        17..=32 => (32, 128),
        _ => (64, if task.element_size <= 2 { 128 } else { 64 }),
    };
    ensure!(matrix.len(1 - shorter) >= 16, Unsupported, "both sides are too short for a tile");
    Ok((matrix, tile))
}

/// Whether it beats `permute.hip`, whose boxes are always full, but whose runs are shorter.
fn fills_element_tiles(task: &Task<Contiguous>) -> bool {
    element_tiling(task).is_ok_and(|(matrix, tile)| {
        let [y, x] = [Y, X].map(|side| matrix.len(side) as f64 / matrix.len(side).next_multiple_of(tile[side]) as f64);
        let is_ragged = [Y, X].iter().any(|&operand| matrix.width(task, operand) * task.element_size < 8);
        is_ragged && y * x >= MIN_FILL && matrix.len(matrix.shorter_side()) > 4
    })
}

fn plan_elements(gpu: &'static Gpu, task: &Task<Contiguous>) -> Result<Plan<Contiguous>> {
    let (matrix, tile) = element_tiling(task)?;
    matrix.plan(gpu, task, Method::Elements, tile, [1; 2])
}
