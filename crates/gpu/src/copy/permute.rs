//! Plans `permute.hip`, for copies whose innermost loops are short or differ between `x` and `y`.

use anyroc_core::error::Result;
use anyroc_core::ops::copy::Contiguous;
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::{Axis, MAX_RANK, VECTOR_BYTES};
use anyroc_core::{ensure, error};
use bytemuck::Zeroable;

use crate::cost::{Model, cheapest};
use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::tile::{Divisor, bank_conflicts, vector_width};

pub const PERMUTE: Solver<Gpu, Contiguous> = Solver::exact("gpu-copy-permute", plan).suited_to(|_, task| suits(task));

const SOURCE: Source = Source::new("permute", "copy/permute.hip");
const THREADS: usize = 256;
const BLOCKS_PER_SM: usize = 4;
const MAX_BOX_RANK: usize = 6;

/// What a thread moves for each box.
const THREAD_BYTES: usize = 64;

/// Rows that are adjacent in both tensors for this many bytes need no shared memory, if they are whole vectors and if
/// not.
const LONG_ROW_BYTES: usize = 512;
const LONG_RAGGED_ROW_BYTES: usize = 8 << 10;

/// Narrower rows would need too large a table.
const MIN_WIDTH: usize = 4;

/// The lengths that the planner tries for a box's contiguous runs, in elements.
const RUNS: [usize; 10] = [8, 16, 24, 32, 42, 64, 85, 128, 192, 256];

const MODEL: Model<7> = Model {
    launch: 6.3,
    added: [0.0, 0.0, 0.0, 0.0, 0.0, 74.0, 7.1],
    overlapped: [1.9, 1.1e-4, 3.7e-4, 0.0, 38.0, 33.0, 0.0],
};

/// Positions in an axis's strides.
const Y: usize = 0;
const X: usize = 1;

twin! {
    struct BoxNest {
        lens: [Divisor; MAX_BOX_RANK],
        global: [u32; MAX_BOX_RANK],
        shared: [u32; MAX_BOX_RANK],
        rank: u32,
        size: u32,
    }

    struct Side {
        columns: BoxNest,
        rows: BoxNest,
        width: Divisor,
        slots: Divisor,
    }

    struct GridLoop {
        boxes: Divisor,
        extent: usize,
        last: usize,
        y_stride: usize,
        x_stride: usize,
    }

    struct Params {
        y: usize,
        x: usize,
        rank: u32,
        boxes: u32,
        reads: Side,
        writes: Side,
        grid: [GridLoop; MAX_RANK],
    }
}

/// A number for each axis, such as a box's extent.
type PerAxis = [usize; MAX_RANK];

/// A copy of the widest elements that its strides allow. Strides are in bytes.
struct Permutation {
    axes: Vec<Axis<2>>,
    element_size: usize,
    /// For each operand, the axes from the innermost outward.
    orders: [Vec<usize>; 2],
    /// The elements that a thread moves for each box.
    count: usize,
}

impl Permutation {
    fn new(task: &Task<Contiguous>) -> Self {
        let mut axes = task.walk.axes().to_vec();
        let steps = axes[1..].iter().flat_map(|axis| axis.strides).chain([axes[0].len]);
        let width = vector_width(task.aligned && axes[0].strides == [1, 1], task.element_size, steps);
        axes[0] = Axis { len: axes[0].len / width, strides: axes[0].strides.map(|stride| stride * width) };
        axes.retain(|axis| axis.len > 1);
        axes.iter_mut().for_each(|axis| axis.strides = axis.strides.map(|stride| stride * task.element_size));
        let orders = [Y, X].map(|operand| {
            let mut order = Vec::from_iter(0..axes.len());
            // A broadcast axis, of stride 0, comes last.
            order.sort_by_key(|&at| axes[at].strides[operand].wrapping_sub(1));
            order
        });
        let element_size = task.element_size * width;
        Self { axes, element_size, orders, count: (THREAD_BYTES / element_size).clamp(4, 32) }
    }

    /// The largest extent of at most `max` that cuts an axis into nearly equal parts.
    fn balanced(&self, at: usize, max: usize) -> usize {
        self.axes[at].len.div_ceil(self.axes[at].len.div_ceil(max.clamp(1, THREADS)))
    }

    /// The smallest box with runs of about these lengths in each operand, grown until it fills the threads.
    fn box_with_runs(&self, runs: [usize; 2]) -> Option<PerAxis> {
        let mut extents = [1; MAX_RANK];
        for (order, mut left) in self.orders.iter().zip(runs) {
            for &at in order {
                extents[at] = extents[at].max(self.balanced(at, left));
                left /= self.axes[at].len;
            }
        }
        for &at in &self.orders[Y] {
            let others = extents.iter().product::<usize>() / extents[at];
            let mut grown = extents;
            grown[at] = self.balanced(at, THREADS * self.count / others);
            while grown[at] > extents[at] && !self.fits(&grown) {
                grown[at] = self.balanced(at, (grown[at] * 15 / 16).min(grown[at] - 1));
            }
            extents[at] = extents[at].max(grown[at]);
        }
        self.fits(&extents).then_some(extents)
    }

    /// How many of an operand's innermost axes form the columns, and how many columns that makes.
    fn columns(&self, extents: &PerAxis, operand: usize) -> (usize, usize) {
        let widths = self.orders[operand].iter().scan(1, |width, &at| {
            *width *= extents[at];
            (*width <= THREADS).then_some(*width)
        });
        widths.fold((0, 1), |(count, _), width| (count + 1, width))
    }

    fn fits(&self, extents: &PerAxis) -> bool {
        let side_fits = |operand| {
            let (_, width) = self.columns(extents, operand);
            let span = self.axes.iter().zip(extents).map(|(axis, extent)| (extent - 1) * axis.strides[operand]);
            let has_threads = extents.iter().product::<usize>() <= THREADS / width * width * self.count;
            width >= MIN_WIDTH && has_threads && span.sum::<usize>() < 1 << 32
        };
        extents.iter().filter(|&&extent| extent > 1).count() <= MAX_BOX_RANK && side_fits(Y) && side_fits(X)
    }

    fn boxes(&self, extents: &PerAxis) -> usize {
        self.axes.iter().zip(extents).map(|(axis, &extent)| axis.len.div_ceil(extent)).product()
    }

    /// The bytes of the box that are adjacent in an operand.
    fn run_bytes(&self, extents: &PerAxis, operand: usize) -> usize {
        let grow =
            |run: usize, &at: &usize| if self.axes[at].strides[operand] == run { run * extents[at] } else { run };
        self.orders[operand].iter().fold(self.element_size, grow)
    }

    /// A box costs its instructions however full it is. Short runs cost more, above all if they end inside a sector.
    fn terms(&self, gpu: &Gpu, extents: &PerAxis) -> [f64; 7] {
        let boxes = self.boxes(extents);
        let memory = gpu.memory_time(boxes * extents.iter().product::<usize>() * self.element_size);
        let slots = (boxes * THREADS * self.count / gpu.sm_count()) as f64;
        let tables = [Y, X].map(|operand| slots / self.columns(extents, operand).1 as f64);
        let runs = [Y, X].map(|operand| self.run_bytes(extents, operand));
        let [y, x] = runs.map(|bytes| memory / bytes as f64);
        let [ragged_y, ragged_x] = runs.map(|bytes| if bytes % 32 == 0 { 0.0 } else { memory / bytes as f64 });
        [memory, slots, tables[Y] + tables[X], y, x, ragged_y, ragged_x]
    }

    /// The strides in shared memory. It holds the rows that are read, in `y`'s order and padded by some elements.
    fn shared_strides(&self, extents: &PerAxis, padding: usize) -> PerAxis {
        let columns = &self.orders[X][..self.columns(extents, X).0];
        let order = columns.iter().chain(self.orders[Y].iter().filter(|at| !columns.contains(at)));
        let (mut strides, mut next) = ([0; MAX_RANK], self.element_size);
        for (place, &at) in order.enumerate() {
            next += if place == columns.len() { padding * self.element_size } else { 0 };
            (strides[at], next) = (next, next * extents[at]);
        }
        strides
    }

    /// The bank conflicts of the first warp's first accesses on both sides.
    fn conflicts(&self, extents: &PerAxis, strides: &PerAxis) -> usize {
        let of_side = |order: &Vec<usize>| {
            let step = |(index, sum), &at: &usize| (index / extents[at], sum + index % extents[at] * strides[at]);
            bank_conflicts(self.element_size, |lane| order.iter().fold((lane, 0), step).1)
        };
        self.orders.iter().map(of_side).sum()
    }

    fn side(&self, extents: &PerAxis, shared: &PerAxis, operand: usize) -> Side {
        let nest = |order: &[usize]| {
            let mut nest = BoxNest { size: 1, ..BoxNest::zeroed() };
            for (dim, &at) in order.iter().filter(|&&at| extents[at] > 1).enumerate() {
                nest.lens[dim] = Divisor::new(extents[at]);
                (nest.global[dim], nest.shared[dim]) = (self.axes[at].strides[operand] as u32, shared[at] as u32);
                (nest.rank, nest.size) = (nest.rank + 1, nest.size * extents[at] as u32);
            }
            nest
        };
        let (count, width) = self.columns(extents, operand);
        let (columns, rows) = self.orders[operand].split_at(count);
        let [width, slots] = [width, THREADS / width].map(Divisor::new);
        Side { columns: nest(columns), rows: nest(rows), width, slots }
    }
}

/// A box spans at most one element for each thread along an axis, so it takes several axes to fill.
pub fn suits(task: &Task<Contiguous>) -> bool {
    let (row, copy) = (task.walk.axes()[0], Permutation::new(task));
    let is_ragged = row.strides[X] == 1 && copy.element_size < VECTOR_BYTES;
    let long = if is_ragged { LONG_RAGGED_ROW_BYTES } else { LONG_ROW_BYTES };
    let has_long_rows = row.strides[Y] == 1 && row.strides[X] <= 1 && row.len * task.element_size >= long;
    let largest_box = copy.axes.iter().fold(1, |volume: usize, axis| volume.saturating_mul(axis.len.min(THREADS)));
    !has_long_rows && 4 * largest_box >= 3 * THREADS * copy.count
}

fn plan(gpu: &'static Gpu, task: &Task<Contiguous>) -> Result<Plan<Contiguous>> {
    let copy = Permutation::new(task);
    let boxes = RUNS.iter().flat_map(|&y| RUNS.map(|x| [y, x])).filter_map(|runs| copy.box_with_runs(runs));
    let extents = cheapest(boxes, |extents| MODEL.time(copy.terms(gpu, extents)));
    let extents = extents.ok_or_else(|| error!(Unsupported, "the tensor is too small or too sparse for a box"))?;
    let boxes = copy.boxes(&extents);
    ensure!(boxes < 1 << 30, Unsupported, "there are more than 2^30 boxes");

    let layouts = (0..8).map(|padding| copy.shared_strides(&extents, padding));
    let box_bytes = |strides: &PerAxis| strides.iter().zip(extents).map(|(stride, extent)| stride * extent).max();
    let layouts =
        layouts.filter(|strides| box_bytes(strides) <= Some(THREADS * copy.count * copy.element_size * 3 / 2));
    let shared = layouts.min_by_key(|strides| copy.conflicts(&extents, strides)).expect("the unpadded layout fits");
    let [writes, reads] = [Y, X].map(|operand| copy.side(&extents, &shared, operand));
    let mut params = Params { boxes: boxes as u32, reads, writes, ..Params::zeroed() };
    let cut = copy.axes.iter().zip(extents).filter(|(axis, extent)| axis.len > *extent);
    for (place, (axis, extent)) in params.grid.iter_mut().zip(cut) {
        let (boxes, [y_stride, x_stride]) = (Divisor::new(axis.len.div_ceil(extent)), axis.strides);
        *place = GridLoop { boxes, extent, last: axis.len - extent, y_stride, x_stride };
        params.rank += 1;
    }

    let table_bytes = 2 * size_of::<u32>() * copy.count * (reads.slots.value() + writes.slots.value());
    let kernel = SOURCE
        .with_threads(THREADS)
        .constants(["BLOCKS", "BYTES", "COUNT"], [BLOCKS_PER_SM, copy.element_size, copy.count])
        .shared_bytes(table_bytes + box_bytes(&shared).unwrap_or(0));
    let (kernel, blocks) = (gpu.kernel(kernel)?, boxes.min(BLOCKS_PER_SM * gpu.sm_count()));
    Ok(Box::new(move |stream, args| {
        let mut params = params;
        (params.y, params.x) = (args.y.address(), args.x.address());
        kernel.launch(stream, blocks, &params)
    }))
}
