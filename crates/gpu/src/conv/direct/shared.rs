//! Where a tiling keeps its tables and operands in shared memory.

use anyroc_core::tensor::VECTOR_BYTES;

use super::tiling::{Access, STAGED_COLUMNS, Tiling};

/// Of the 8 × 8 blocks that the tensor cores read. Buffers are aligned to this, and the first one has the mbarriers.
const BLOCK_BYTES: usize = 128;

/// See `steps.h`.
const STEP_TABLE_BYTES: usize = 32 * 64;

/// Offsets in shared memory. See `params.h`.
#[derive(Clone, Copy, Debug, Default)]
pub struct SharedLayout {
    pub entries: [usize; 2],
    pub slots: [usize; 2],
    pub data: [usize; 2],
    pub folded_entries: usize,
    pub step_tables: usize,
    pub row_slots: usize,
    pub vector_slots: usize,
    pub column_entries: usize,
    pub weights: usize,
    pub stage_stride: usize,
    pub staging: usize,
    /// It is last.
    pub zero: usize,
}

impl Tiling<'_> {
    /// From one pixel to the next in shared memory. It is 1 if each vector of channels has a plane.
    pub fn pixel_vectors(&self, side: usize) -> usize {
        let is_copied = self.access(side) == Access::Vectors && self.problem.per_vector() == 8;
        if is_copied && (side == 0 || !self.shape.uses_wgmma) { self.loaded_vectors()[side] | 1 } else { 1 }
    }

    /// Padded so that the vectors that adjacent threads store or gather lie in different banks.
    pub fn plane_bytes(&self, side: usize) -> usize {
        let remainder = match self.loaded_vectors()[side] {
            _ if self.problem.is_wgrad() && self.problem.per_vector() == 4 => 4,
            2 => 4,
            3 => 3,
            4 => 2,
            _ => 1,
        };
        ((self.listed_pixels()[side] + 8 - remainder).next_multiple_of(8) - 8 + remainder) * VECTOR_BYTES
    }

    pub fn header_bytes(&self) -> usize {
        // The kernel reads the slots one fragment ahead.
        if self.problem.is_wgrad() { 0 } else { (4 * (self.k_vectors() + 8)).next_multiple_of(BLOCK_BYTES) }
    }

    pub fn stage_bytes(&self) -> usize {
        let rest = match self.problem.is_wgrad() {
            true => 4 * self.listed_pixels()[1],
            false => self.k_vectors() * self.shape.tile_n * VECTOR_BYTES,
        };
        self.header_bytes() + rest
    }

    pub fn shared_layout(&self) -> SharedLayout {
        let (pixels, per_vector, shape) = (self.listed_pixels(), self.problem.per_vector(), self.shape);
        let (mut end, is_wgrad) = (BLOCK_BYTES, self.problem.is_wgrad());
        let planes = [self.vectors, if is_wgrad { shape.tile_n / per_vector } else { 0 }];
        let mut take = |bytes: usize| {
            end += bytes.next_multiple_of(BLOCK_BYTES);
            end - bytes.next_multiple_of(BLOCK_BYTES)
        };
        let mut layout = SharedLayout {
            entries: pixels.map(|pixels| take(8 * pixels)),
            slots: pixels.map(|pixels| take(2 * pixels)),
            folded_entries: take(if self.access(0) == Access::Folded { 8 * (self.channels() + per_vector) } else { 0 }),
            step_tables: take(STEP_TABLE_BYTES * if shape.uses_wgmma { 3 } else { 1 }),
            row_slots: take(2 * pixels[1]),
            vector_slots: take(if is_wgrad { 4 * shape.tile_m() / per_vector } else { 0 }),
            column_entries: take(if is_wgrad { 0 } else { 16 * STAGED_COLUMNS }),
            weights: take(self.stage_bytes()),
            data: [0, 1].map(|side| {
                take(match self.pixel_vectors(side) {
                    1 => planes[side] * self.plane_bytes(side),
                    pitch => (pitch * pixels[side] + planes[side]) * VECTOR_BYTES,
                })
            }),
            ..SharedLayout::default()
        };
        layout.stage_stride = end - layout.weights;
        end = layout.weights + self.stages * layout.stage_stride;
        let staging_bytes = match is_wgrad {
            true if self.k_warps() > 1 => 4 * self.k_warps() * self.partials(),
            true => 0,
            false if self.axes[0].column_taps > 1 => 4 * (self.partials() + 4 * shape.tile_n),
            false => shape.tile_m() * ((shape.tile_n.min(STAGED_COLUMNS) / per_vector) | 1) * VECTOR_BYTES,
        };
        layout.staging = if self.keeps_operands || shape.uses_wgmma { end } else { layout.weights };
        SharedLayout { zero: end.max(layout.staging + staging_bytes), ..layout }
    }

    pub fn shared_bytes(&self) -> usize {
        self.shared_layout().zero + VECTOR_BYTES
    }
}
