//! Plans `halo.hip`, for 16-bit convolution on Hopper's tensor cores, in which all taps read one copy of the input.

mod strips;
mod tiling;

use std::array::from_fn;

use anyroc_core::error::Result;
use anyroc_core::tensor::VECTOR_BYTES;
use anyroc_core::{ensure, error};

use self::strips::Axis;
use self::tiling::{FIXED_BYTES, MAX_K_VECTORS, TILE_N, Tiling, VECTOR_CHANNELS, cheapest_tiling};
use crate::contraction::wgmma::{self, WARPGROUP_THREADS};
use crate::contraction::{Contraction, Launcher, Schedule, with_packed_b};
use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::tile::Divisor;

const SOURCE: Source = Source::new("halo", "conv/halo/halo.hip");
const PACK_WEIGHTS: Source = Source::new("halo_pack_weights", "conv/halo/pack_weights.hip");

twin! {
    /// See `params.h`.
    struct Extra {
        pitch: Divisor,
        height: Divisor,
        strips: Divisor,
        channel_blocks: Divisor,
        stages: Divisor,
        strip_width: u32,
        plane_vectors: u32,
        stage_vectors: u32,
        k_vectors: u32,
        k_blocks: u32,
        strip_tiles: u32,
        phase_strides: [i32; 2],
        keeps_weights: u32,
        unused: u32,
        input_offsets: [u32; MAX_K_VECTORS / 2],
        k_order: [u16; MAX_K_VECTORS],
    }
}

/// The contraction with its taps running forward, and its cheapest tiling.
fn choose(gpu: &Gpu, op: &Contraction) -> Result<(Contraction, Tiling)> {
    wgmma::check_unsplit_halves(gpu, op)?;
    ensure!(op.k.size() > 0, Unsupported, "some outputs have no taps");
    let op = op.with_forward_taps();
    let axes = Axis::of(&op, 0).zip(Axis::of(&op, 1));
    let axes = axes.ok_or_else(|| error!(Unsupported, "strides above 2 and dilations above 64 are not supported"))?;
    let tiling = cheapest_tiling(gpu, &op, axes.into());
    Ok((op, tiling.ok_or_else(|| error!(Unsupported, "the halo does not fit shared memory"))?))
}

/// A rough time, if [`plan`] takes the contraction.
pub fn cycles(gpu: &Gpu, op: &Contraction) -> Option<f64> {
    choose(gpu, op).ok().map(|(op, tiling)| tiling.cycles(gpu, &op) as f64)
}

/// M must be pixels, alpha 1 and beta 0.
pub fn plan(gpu: &'static Gpu, op: &Contraction) -> Result<Launcher> {
    let (ref op, tiling) = choose(gpu, op)?;
    let weight_bytes = tiling.weight_sets * tiling.k_blocks() * tiling.block_weight_bytes();
    ensure!(weight_bytes < 1 << 30, Unsupported, "the packed weights would take {weight_bytes} bytes");
    let (schedule, extra) = (Schedule::new(tiling.tile_m, TILE_N, 1), extra(&tiling));
    let kernel = PACK_WEIGHTS.with_threads(2 * TILE_N).constant("BLOCK_VECTORS", tiling.block_vectors);
    let pack = op.unfused().launcher(gpu, kernel, schedule, weight_bytes / (2 * TILE_N * VECTOR_BYTES), extra)?;

    let [phases_w, phases_h] = tiling.strips.axes.map(|axis| axis.phases);
    let channels = tiling.channels.min(VECTOR_CHANNELS);
    let has_tail = !tiling.a_has_vectors && !tiling.channels.is_multiple_of(tiling.block_vectors * channels);
    let kernel = SOURCE.with_threads(4 * WARPGROUP_THREADS).shared_bytes(tiling.shared_bytes());
    let kernel = wgmma::with_instruction(kernel, op.types.input, tiling.tile_m, Some([false; 2]))
        .constants(["TILE_M", "WGMMAS", "BLOCK_VECTORS"], [tiling.tile_m, tiling.k_vectors() / 2, tiling.block_vectors])
        .constants(["PHASES_W", "PHASES_H", "VECTOR_CHANNELS"], [phases_w, phases_h, channels])
        .constants(["LOADS_IN_FLIGHT", "D_WIDTH"], [tiling.loads_in_flight(), tiling.d_width])
        .constant("FIXED_BYTES", FIXED_BYTES)
        .constants(["A_VECTORS", "HAS_CHANNEL_TAIL", "ROW_MAJOR"], [tiling.a_has_vectors, has_tail, op.is_row_major()]);
    let multiply = op.launcher(gpu, kernel, schedule, tiling.blocks(gpu), extra)?;
    Ok(with_packed_b(gpu, weight_bytes, pack, multiply))
}

fn extra(tiling: &Tiling) -> Extra {
    let (strips, block_vectors, plane_vectors) = (tiling.strips, tiling.block_vectors, tiling.plane_vectors());
    // Each vector of a K block: where it lies in a stage, and its entry of `k_order`.
    let mut vectors = Vec::from_iter((0..strips.taps() * block_vectors).map(|index| {
        let (tap, vector) = (index / block_vectors, index % block_vectors);
        let (phase, position) = strips.locate_tap(tap);
        ((phase * block_vectors + vector) * plane_vectors + position, (tap | vector << 8) as u16)
    }));
    // A wgmma's second vector must lie after its first. An unpaired one goes with the zeros after the planes.
    vectors.sort_unstable();
    vectors.resize(MAX_K_VECTORS, (strips.phases() * block_vectors * plane_vectors, u16::MAX));
    Extra {
        pitch: Divisor::new(strips.pitch),
        height: Divisor::new(strips.axes[1].padded_len),
        strips: Divisor::new(strips.count),
        channel_blocks: Divisor::new(tiling.channel_blocks()),
        stages: Divisor::new(tiling.stages),
        strip_width: strips.width as u32,
        plane_vectors: plane_vectors as u32,
        stage_vectors: tiling.stage_vectors() as u32,
        k_vectors: tiling.k_vectors() as u32,
        k_blocks: tiling.k_blocks() as u32,
        strip_tiles: tiling.tiles() as u32,
        phase_strides: strips.axes.map(|axis| axis.phase_stride as i32),
        keeps_weights: tiling.keeps_weights.into(),
        unused: 0,
        input_offsets: from_fn(|i| (vectors[2 * i].0 | (vectors[2 * i + 1].0 - vectors[2 * i].0) << 16) as u32),
        k_order: from_fn(|i| vectors[i].1),
    }
}
