//! Contiguous copies in which `x` and `y` run along different loops.

use anyroc_core::error::Result;
use anyroc_core::ops::copy::Contiguous;
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::Axis;
use anyroc_core::{ensure, error};
use bytemuck::{Pod, Zeroable};

use crate::jit::source::{Source, Specialisation};
use crate::runtime::Gpu;
use crate::tile::{Divisor, LoopNest, bits_type, vector_width};

pub const INTERLEAVED: Solver<Gpu, Contiguous> = Solver::exact("gpu-transpose-channels", plan_interleaved);
pub const VECTORS: Solver<Gpu, Contiguous> = Solver::exact("gpu-transpose-vectors", plan_vectors);
pub const ELEMENTS: Solver<Gpu, Contiguous> = Solver::exact("gpu-transpose-elements", plan_elements);

const SOURCE: Source = Source::new("transpose", "copy/transpose.hip");
const THREADS: usize = 256;
const SIDE_RANK: usize = 3;

/// A side takes in further loops until it is this long, so that few tiles are partial.
const LONG_SIDE: usize = 512;
const MAX_CHANNELS: usize = 7;

/// Positions in an axis's strides.
const Y: usize = 0;
const X: usize = 1;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Params {
    y: usize,
    x: usize,
    along_x: LoopNest,
    along_y: LoopNest,
    planes: LoopNest,
    x_len: usize,
    y_len: usize,
    x_tiles: Divisor,
    y_tiles: Divisor,
    tiles: usize,
}

impl crate::jit::source::Twin for Params {}

/// `sides[operand]` are loops that step evenly through that operand's memory.
struct Plane {
    sides: [Vec<Axis<2>>; 2],
    others: Vec<Axis<2>>,
}

impl Plane {
    fn new(task: &Task<Contiguous>, side_rank: usize) -> Result<Self> {
        let mut others = task.walk.axes().to_vec();
        let moving = (0..others.len()).filter(|&at| others[at].strides[X] > 0);
        let x_first = moving.min_by_key(|&at| others[at].strides[X]).filter(|&at| at > 0 && others[0].strides[X] > 0);
        let x_first = x_first.ok_or_else(|| error!(Unsupported, "x and y run along the same loop"))?;
        let along_x = vec![others.remove(x_first)];
        let mut plane = Self { sides: [vec![others.remove(0)], along_x], others };
        for _ in 1..side_rank {
            let shorter = if plane.len(X) < plane.len(Y) { X } else { Y };
            plane.extend(shorter);
            plane.extend(1 - shorter);
        }
        Ok(plane)
    }

    fn extend(&mut self, operand: usize) {
        let reach = self.len(operand) * self.step(operand);
        let next = self.others.iter().position(|axis| axis.strides[operand] == reach);
        if let Some(next) = next.filter(|_| self.len(operand) < LONG_SIDE) {
            self.sides[operand].push(self.others.remove(next));
        }
    }

    fn len(&self, operand: usize) -> usize {
        self.sides[operand].iter().map(|axis| axis.len).product()
    }

    fn step(&self, operand: usize) -> usize {
        self.sides[operand][0].strides[operand]
    }

    /// How many elements an access along the operand's side can move.
    fn width(&self, task: &Task<Contiguous>, operand: usize) -> usize {
        let starts = self.sides[1 - operand].iter().chain(&self.others).map(|axis| axis.strides[operand]);
        vector_width(task.aligned && self.step(operand) == 1, task.element_size, starts.chain([self.len(operand)]))
    }

    /// `tile` is indexed like the sides.
    fn plan(
        &self,
        gpu: &'static Gpu,
        task: &Task<Contiguous>,
        member: Specialisation,
        tile: [usize; 2],
        tiles_a_block: usize,
    ) -> Result<Plan<Contiguous>> {
        let counts = [Y, X].map(|operand| self.len(operand).div_ceil(tile[operand]));
        let member = member
            .define("T", bits_type(task.element_size))
            .define("TILE_X", tile[X])
            .define("TILE_Y", tile[Y])
            .define("TILES_A_BLOCK", tiles_a_block)
            .define("X_RANK", self.sides[X].len())
            .define("Y_RANK", self.sides[Y].len())
            .define("X_TILES_FIRST", self.len(X) < self.len(Y));
        let kernel = gpu.kernel(member)?;
        let params = Params {
            y: 0,
            x: 0,
            along_x: LoopNest::new(&self.sides[X]),
            along_y: LoopNest::new(&self.sides[Y]),
            planes: LoopNest::new(&self.others),
            x_len: self.len(X),
            y_len: self.len(Y),
            x_tiles: Divisor::new(counts[X]),
            y_tiles: Divisor::new(counts[Y]),
            tiles: self.others.iter().map(|axis| axis.len).chain(counts).product(),
        };
        let blocks = params.tiles.div_ceil(tiles_a_block);
        Ok(Box::new(move |stream, args| {
            kernel.launch(stream, blocks, &Params { y: args.y.address(), x: args.x.address(), ..params })
        }))
    }
}

fn plan_interleaved(gpu: &'static Gpu, task: &Task<Contiguous>) -> Result<Plan<Contiguous>> {
    let plane = Plane::new(task, 1)?;
    let mixed = if plane.len(X) < plane.len(Y) { X } else { Y };
    let (planar, channels) = (1 - mixed, plane.len(mixed));
    let adjacent =
        plane.step(mixed) == 1 && plane.step(planar) == 1 && plane.sides[planar][0].strides[mixed] == channels;
    ensure!(channels <= MAX_CHANNELS && adjacent, Unsupported, "neither side is a few interleaved channels");
    let starts = plane.others.iter().map(|axis| axis.strides[mixed]);
    let width = vector_width(task.aligned, task.element_size, starts).min(plane.width(task, planar));
    let tile = if mixed == X { [width, channels] } else { [channels, width] };
    plane.plan(gpu, task, SOURCE.with_threads(THREADS).define("SPLIT", mixed == X), tile, THREADS)
}

fn plan_vectors(gpu: &'static Gpu, task: &Task<Contiguous>) -> Result<Plan<Contiguous>> {
    let plane = Plane::new(task, SIDE_RANK)?;
    let widths = [Y, X].map(|operand| plane.width(task, operand).min(8));
    ensure!(
        widths.iter().all(|width| width * task.element_size >= 8),
        Unsupported,
        "the sizes allow no 8-byte accesses"
    );
    ensure!(plane.step(X) == 1 && plane.step(Y) == 1, Unsupported, "a side has gaps");
    // The threads are 16 by 16, unless a side is too short for that.
    let needed = [Y, X].map(|operand| (plane.len(operand) / widths[operand]).next_power_of_two().clamp(4, 16));
    let lanes_x = if needed[Y] < needed[X] { THREADS / needed[Y] } else { needed[X] };
    let member = SOURCE
        .with_threads(THREADS)
        .define("VECTORS", 1)
        .define("READ_WIDTH", widths[X])
        .define("WRITE_WIDTH", widths[Y]);
    plane.plan(gpu, task, member, [THREADS / lanes_x * widths[Y], lanes_x * widths[X]], 1)
}

fn plan_elements(gpu: &'static Gpu, task: &Task<Contiguous>) -> Result<Plan<Contiguous>> {
    let plane = Plane::new(task, SIDE_RANK)?;
    let shorter = if plane.len(X) < plane.len(Y) { X } else { Y };
    let mut tile = [0; 2];
    (tile[shorter], tile[1 - shorter]) = match plane.len(shorter) {
        ..=16 => (if plane.len(shorter) <= 4 { 4 } else { 16 }, THREADS),
        17..=32 => (32, 128),
        _ => (64, if task.element_size <= 2 { 128 } else { 64 }),
    };
    ensure!(plane.len(1 - shorter) >= 16, Unsupported, "both sides are too short for a tile");
    plane.plan(gpu, task, SOURCE.with_threads(THREADS).define("ELEMENTS", 1), tile, 1)
}
