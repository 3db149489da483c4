//! The cost model that picks a block's shape, how `A` and `B` reach it, and the split-K.

use anyroc_core::tensor::{DataType, VECTOR_BYTES};

use super::patch::Patches;
use crate::contraction::mma::STEP_BYTES;
use crate::contraction::{A, B, Contraction, Dim, Schedule};
use crate::runtime::Gpu;
use crate::summation::TENSOR_CORE_TERMS;

pub const STAGES: usize = 4;

/// What a stage holds beside `B`, and also what a block needs beside its stages and patches.
pub const TABLE_BYTES: usize = 1 << 10;

const LAUNCH_CYCLES: usize = 4000;

/// A block's shape. Each has as many consumer warpgroups, of 64 rows, as the registers allow.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub consumers: usize,
    pub tile_n: usize,
    /// On one SM at a time.
    pub blocks: usize,
    /// For each thread of a producer that has more to do than start copies.
    pub producer_registers: usize,
}

const fn shape(consumers: usize, tile_n: usize, blocks: usize, producer_registers: usize) -> Shape {
    Shape { consumers, tile_n, blocks, producer_registers }
}

const F32_SHAPES: &[Shape] = &[shape(2, 128, 1, 104), shape(3, 64, 1, 80), shape(1, 64, 2, 88), shape(3, 32, 1, 80)];
const HALF_SHAPES: &[Shape] = &[shape(2, 128, 1, 120), shape(3, 64, 1, 80), shape(1, 64, 2, 104), shape(4, 32, 1, 64)];
const F32_PATCH_SHAPES: &[Shape] = &[shape(2, 128, 1, 88), shape(3, 64, 1, 80)];
const HALF_PATCH_SHAPES: &[Shape] = &[shape(3, 128, 1, 104), shape(4, 64, 1, 96), shape(2, 128, 1, 168)];

#[derive(Clone, Copy)]
pub struct Tiling {
    pub shape: Shape,
    pub schedule: Schedule,
    /// Whether `pack_b.hip` runs first.
    pub packs_b: bool,
    /// The size of a patch of `A`, if it is loaded in patches.
    pub patch_pixels: Option<usize>,
    is_f32: bool,
}

/// Whether `gather.h` loads `A` in vectors along K, and if not, whether in pairs of rows.
pub fn a_access(op: &Contraction) -> [bool; 2] {
    let has_vectors = op.width(A, Dim::K) * op.types.input.size() == VECTOR_BYTES;
    [has_vectors, !has_vectors && op.width(A, Dim::M) > 1]
}

pub fn b_has_vectors(op: &Contraction) -> bool {
    op.width(B, Dim::K) * op.types.input.size() == VECTOR_BYTES
}

/// Each shape with its best split-K, cheapest first.
pub fn tilings(gpu: &Gpu, op: &Contraction, patches: Option<&Patches>) -> Vec<Tiling> {
    let (is_f32, tile_k) = (op.types.input == DataType::F32, STEP_BYTES / op.types.input.size());
    let (shapes, patch_shapes) = if is_f32 { (F32_SHAPES, F32_PATCH_SHAPES) } else { (HALF_SHAPES, HALF_PATCH_SHAPES) };
    let unsplit = |shape: Shape| Schedule::new(shape.consumers * 64, shape.tile_n, tile_k);
    // f32 accumulators round once per step.
    let terms = if is_f32 { tile_k } else { TENSOR_CORE_TERMS };
    let cycles = |tiling: &Tiling| tiling.cycles(gpu, op);
    let has_room_to_pack = |shape: Shape| {
        let n = op.n.len.next_multiple_of(shape.tile_n) * op.batch.len;
        op.k.size().next_multiple_of(tile_k).saturating_mul(n) <= gpu.kept_scratch_bytes() / 16
    };

    let gathering = shapes.iter().filter_map(|&shape| {
        let tilings = [0, 1, 2, 4, 6, 8].map(|half_waves| {
            let wanted_tiles = half_waves * gpu.sm_count() * shape.blocks / 2;
            let schedule = unsplit(shape).split_to_fill(op, wanted_tiles, tile_k).split_for_accuracy(op, terms);
            // Packing costs a launch and a pass over B, which must be small beside the product.
            let steps = schedule.tiles(op) * schedule.k_per_split(op) / tile_k;
            let packs_b = op.m.size() >= 6 * schedule.tile_m && steps >= 8 * gpu.sm_count() && has_room_to_pack(shape);
            Tiling { shape, schedule, packs_b, patch_pixels: None, is_f32 }
        });
        tilings.into_iter().min_by_key(cycles)
    });
    let in_patches = patch_shapes.iter().filter_map(|&shape| {
        let schedule = unsplit(shape);
        let patch_pixels = Some(patches?.max_pixels(schedule.tile_m));
        let tiling = Tiling { shape, schedule, packs_b: true, patch_pixels, is_f32 };
        let fits = tiling.shared_bytes() <= gpu.properties.max_shared_bytes_per_block && has_room_to_pack(shape);
        (fits && op.k.size() <= op.max_k(terms)).then_some(tiling)
    });
    let mut tilings: Vec<_> = gathering.chain(in_patches).collect();
    tilings.sort_by_key(cycles);
    tilings
}

impl Tiling {
    pub fn stage_bytes(&self) -> usize {
        // An f32 becomes three bf16 parts.
        (if self.is_f32 { 6 } else { 2 }) * self.shape.tile_n * self.schedule.tile_k + TABLE_BYTES
    }

    pub fn fixed_bytes(&self) -> usize {
        STAGES * self.stage_bytes() + TABLE_BYTES
    }

    pub fn shared_bytes(&self) -> usize {
        self.fixed_bytes() + 2 * self.patch_pixels.unwrap_or(0) * STEP_BYTES
    }

    /// A rough time. wgmma and the loads of `A` share the path to shared memory and L1, so their costs add. A step also
    /// waits for the producer.
    pub fn cycles(&self, gpu: &Gpu, op: &Contraction) -> usize {
        let Self { shape, schedule, .. } = *self;
        let (splits, steps) = (schedule.splits(op), schedule.k_per_split(op) / schedule.tile_k);
        let consumers = shape.consumers * shape.blocks;
        let multiplying = if self.is_f32 { 6 } else { 2 } * shape.tile_n;
        let (loading, producing) = match self.patch_pixels {
            Some(pixels) => (90, 16 * pixels * op.k.channel.len / op.k.size()),
            None => {
                let packing = usize::from(!self.packs_b) * if b_has_vectors(op) { 12 } else { 18 } * shape.tile_n;
                (if a_access(op) == [false; 2] { 450 } else { 280 }, 1200 + packing)
            }
        };
        let step = (consumers * (multiplying + loading)).max(producing);
        // A tile of one step that packs its own B has only the other consumers to hide that latency behind.
        let exposed = if steps == 1 && !self.packs_b { 4000 / consumers } else { 0 };
        let tile = steps * step + exposed * shape.tile_n / 32 + consumers * shape.tile_n * 6 + 500;
        let reduction = if splits > 1 { LAUNCH_CYCLES + splits * op.outputs() / 300 } else { 0 };
        let b_bytes = op.k.size() * op.n.len * op.batch.len * op.types.input.size();
        let packing = if self.packs_b { LAUNCH_CYCLES + b_bytes / 500 } else { 0 };
        schedule.tiles(op).div_ceil(gpu.sm_count() * shape.blocks) * tile + reduction + packing
    }
}
