//! The cost model that picks a block's shape, how `A` and `B` reach it, and the split of the depth.

use anyroc_core::tensor::{DataType, VECTOR_BYTES};

use super::addressing::{Images, a_access};
use super::{GROUP_ROWS, STAGES, STEP_BYTES};
use crate::contraction::{Along, B, Contraction, Schedule};
use crate::runtime::Gpu;
use crate::summation::TENSOR_CORE_TERMS;

/// What a stage holds beside `B`, and what a block needs beside its stages and patches.
pub(super) const TABLE_BYTES: usize = 1 << 10;

/// What a further launch costs, in cycles.
const LAUNCH_CYCLES: usize = 4000;

/// A block's shape. Each is as tall as the registers allow.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shape {
    pub groups: usize,
    pub columns: usize,
    /// On one processor at a time.
    pub blocks: usize,
    /// For each thread of the group that does not multiply, where it has more to do than start copies.
    pub staging_registers: usize,
}

const fn shape(groups: usize, columns: usize, blocks: usize, staging_registers: usize) -> Shape {
    Shape { groups, columns, blocks, staging_registers }
}

const F32_SHAPES: &[Shape] = &[shape(2, 128, 1, 104), shape(3, 64, 1, 80), shape(1, 64, 2, 88), shape(3, 32, 1, 80)];
const HALF_SHAPES: &[Shape] = &[shape(2, 128, 1, 120), shape(3, 64, 1, 80), shape(1, 64, 2, 104), shape(4, 32, 1, 64)];
const F32_PATCH_SHAPES: &[Shape] = &[shape(2, 128, 1, 88), shape(3, 64, 1, 80)];
const HALF_PATCH_SHAPES: &[Shape] = &[shape(3, 128, 1, 104), shape(4, 64, 1, 96), shape(2, 128, 1, 168)];

#[derive(Clone, Copy)]
pub(super) struct Tiling {
    pub shape: Shape,
    pub schedule: Schedule,
    /// Whether a launch of its own lays `B` out.
    pub is_prepared: bool,
    /// The size of a patch of `A`, if it is read in patches.
    pub patch_pixels: Option<usize>,
    input: DataType,
}

/// Each shape with its best split of the depth, cheapest first.
pub(super) fn tilings(gpu: &Gpu, contraction: &Contraction, images: Option<&Images>) -> Vec<Tiling> {
    let input = contraction.types.input;
    let (shapes, patch_shapes) =
        if input == DataType::F32 { (F32_SHAPES, F32_PATCH_SHAPES) } else { (HALF_SHAPES, HALF_PATCH_SHAPES) };
    let whole = |shape: Shape| Schedule::whole(shape.groups * GROUP_ROWS, shape.columns, STEP_BYTES / input.size());
    // The sums of f32 round once a step.
    let terms = if input == DataType::F32 { STEP_BYTES / input.size() } else { TENSOR_CORE_TERMS };
    let cycles = |tiling: &Tiling| tiling.cycles(gpu, contraction);

    let gathering = shapes.iter().filter_map(|&shape| {
        let (whole, slots) = (whole(shape), gpu.sm_count() * shape.blocks);
        let schedules = [0, 1, 2, 4, 6, 8].map(|half_waves| {
            whole.filling(contraction, half_waves * slots / 2, whole.depth_step).accurate(contraction, terms)
        });
        let tiling = |schedule| Tiling {
            shape,
            schedule,
            is_prepared: is_worth_preparing(gpu, contraction, schedule),
            patch_pixels: None,
            input,
        };
        schedules.into_iter().map(tiling).min_by_key(cycles)
    });
    let in_patches = patch_shapes.iter().filter_map(|&shape| {
        let schedule = whole(shape);
        let tiling = Tiling {
            shape,
            schedule,
            is_prepared: true,
            patch_pixels: Some(images?.patch_pixels(schedule.rows)),
            input,
        };
        let fits = tiling.shared_bytes() <= gpu.properties.max_shared_bytes_per_block
            && has_room_to_prepare(gpu, contraction, schedule)
            && contraction.depth.size() <= contraction.max_depth(terms);
        fits.then_some(tiling)
    });
    let mut tilings: Vec<_> = gathering.chain(in_patches).collect();
    tilings.sort_by_key(cycles);
    tilings
}

/// Preparing `B` costs a launch and a pass over it, which must be small beside the product.
fn is_worth_preparing(gpu: &Gpu, contraction: &Contraction, schedule: Schedule) -> bool {
    let steps = schedule.tiles(contraction) * schedule.parts(contraction).1 / schedule.depth_step;
    contraction.rows.size() >= 6 * schedule.rows
        && steps >= 8 * gpu.sm_count()
        && has_room_to_prepare(gpu, contraction, schedule)
}

fn has_room_to_prepare(gpu: &Gpu, contraction: &Contraction, schedule: Schedule) -> bool {
    let columns = contraction.columns.len.next_multiple_of(schedule.columns) * contraction.batch.len;
    contraction.depth.size().next_multiple_of(schedule.depth_step).saturating_mul(columns)
        <= gpu.kept_scratch_bytes() / 16
}

impl Tiling {
    pub(super) fn stage_bytes(&self) -> usize {
        // An f32 becomes three bf16 parts.
        let element_bytes = if self.input == DataType::F32 { 6 } else { 2 };
        element_bytes * self.shape.columns * self.schedule.depth_step + TABLE_BYTES
    }

    pub(super) fn fixed_bytes(&self) -> usize {
        STAGES * self.stage_bytes() + TABLE_BYTES
    }

    pub(super) fn shared_bytes(&self) -> usize {
        self.fixed_bytes() + 2 * self.patch_pixels.unwrap_or(0) * STEP_BYTES
    }

    /// A rough time. The matrix units and the loads of `A` share one path to shared memory and the cache, so their
    /// costs add. A step also waits for the group that stages `B` or patches.
    pub(super) fn cycles(&self, gpu: &Gpu, contraction: &Contraction) -> usize {
        let Self { shape, schedule, .. } = *self;
        let (splits, depth) = schedule.parts(contraction);
        let groups = shape.groups * shape.blocks;
        let multiplying = if self.input == DataType::F32 { 6 } else { 2 } * shape.columns;
        let (loading, staging) = match self.patch_pixels {
            Some(pixels) => (90, 16 * pixels * contraction.depth.channel.len / contraction.depth.size()),
            None => {
                let b_has_vectors = contraction.width(B, Along::Depth) * self.input.size() == VECTOR_BYTES;
                let a_column = if self.is_prepared {
                    0
                } else if b_has_vectors {
                    12
                } else {
                    18
                };
                (if a_access(contraction) == "Single" { 450 } else { 280 }, 1200 + a_column * shape.columns)
            }
        };
        let step = (groups * (multiplying + loading)).max(staging);
        // A tile of one step that stages its own B has only the other groups to hide that wait behind.
        let exposed = if depth == schedule.depth_step && !self.is_prepared { 4000 / groups } else { 0 };
        let tile = depth / schedule.depth_step * step + exposed * shape.columns / 32 + groups * shape.columns * 6 + 500;
        let finish = if splits > 1 { LAUNCH_CYCLES + splits * contraction.outputs() / 300 } else { 0 };
        let b_bytes = contraction.depth.size() * contraction.columns.len * contraction.batch.len * self.input.size();
        let prepare = if self.is_prepared { LAUNCH_CYCLES + b_bytes / 500 } else { 0 };
        schedule.tiles(contraction).div_ceil(gpu.sm_count() * shape.blocks) * tile + finish + prepare
    }
}
