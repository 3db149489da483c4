//! The kernel for half-typed convolutions on Hopper's matrix units, whose taps share one copy of the input.

mod frame;
mod tiling;

use anyroc_core::error::Result;
use anyroc_core::tensor::DataType;
use anyroc_core::{ensure, error};
use bytemuck::{Pod, Zeroable};

use self::frame::Side;
use self::tiling::{FIXED_BYTES, Tiling, cheapest_tiling};
use crate::contraction::wgmma::{self, Factors, check_unsplit_depth, with_product};
use crate::contraction::{Contraction, Job, Schedule};
use crate::jit::source::Source;
use crate::runtime::Gpu;
use crate::tile::Divisor;

const SOURCE: Source = Source::new("halo", "conv/halo/halo.hip");
const WEIGHTS: Source = Source::new("halo_weights", "conv/halo/weights.hip");

const TILE_CHANNELS: usize = 64;
const CELL_CHANNELS: usize = 8;
const CELL_BYTES: usize = 16;
const MAX_CELLS: usize = 128;

/// What the kernels' parameters have beyond the contraction. `halo_frame.hip` explains it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Extra {
    divisors: [Divisor; 5],
    counts: [u32; 6],
    phase_strides: [i32; 2],
    keeps_weights: [u32; 2],
    pairs: [u32; MAX_CELLS / 2],
    origins_of_cells: [u16; MAX_CELLS],
}

/// The rows must be pixels, alpha 1 and beta 0.
pub fn job(gpu: &'static Gpu, contraction: &Contraction) -> Result<Job> {
    wgmma::availability(gpu)?;
    let input = contraction.types.input;
    ensure!(matches!(input, DataType::F16 | DataType::Bf16), Unsupported, "the inputs are {input}");
    ensure!(contraction.depth.size() > 0, Unsupported, "no tap meets some of the outputs");
    check_unsplit_depth(contraction)?;
    ensure!(contraction.has_small_offsets(), Unsupported, "an offset needs more than 29 bits");
    let contraction = contraction.with_forward_taps();
    let (across, down) = (Side::of(&contraction, 0), Side::of(&contraction, 1));
    let sides =
        across.zip(down).ok_or_else(|| error!(Unsupported, "its stride is above 2, or its dilation above 64"))?;
    let tiling = cheapest_tiling(gpu, &contraction, sides.into());
    let tiling = tiling.ok_or_else(|| error!(Unsupported, "the filter's reach does not fit shared memory"))?;

    let weight_bytes = tiling.weight_sets * tiling.chunks() * tiling.chunk_weight_bytes();
    ensure!(weight_bytes < 1 << 30, Unsupported, "the weights take {weight_bytes} bytes");
    let (schedule, extra) = (Schedule::whole(tiling.pixels, TILE_CHANNELS, 1), extra(&tiling));
    let laying_out = WEIGHTS.with_threads(2 * TILE_CHANNELS).define("CHUNK_CELLS", tiling.chunk_cells);
    let blocks = weight_bytes / (2 * TILE_CHANNELS * CELL_BYTES);
    let lay_out = Contraction { fusion: None, ..contraction }.job(gpu, laying_out, schedule, blocks, extra)?;

    let cell_channels = tiling.channels.min(CELL_CHANNELS);
    let is_ragged = !tiling.a_has_cells && !tiling.channels.is_multiple_of(tiling.chunk_cells * cell_channels);
    let member =
        with_product(SOURCE.with_threads(512), input, tiling.pixels, Factors::BothShared { turned: [false; 2] })
            .shared_bytes(tiling.shared_bytes())
            .define("FIXED_BYTES", FIXED_BYTES)
            .define("PIXELS", tiling.pixels)
            .define("PAIRS", tiling.cells() / 2)
            .define("CHUNK_CELLS", tiling.chunk_cells)
            .define("PHASES_ACROSS", sides.0.phases)
            .define("PHASES_DOWN", sides.1.phases)
            .define("A_HAS_CELLS", tiling.a_has_cells)
            .define("CELL_CHANNELS", cell_channels)
            .define("HAS_RAGGED_CHUNK", is_ragged)
            .define("LOADS_IN_FLIGHT", tiling.loads_in_flight())
            .define("CHANNELS_LAST", contraction.columns_first())
            .define("D_WIDTH", tiling.d_width);
    let multiply = contraction.job(gpu, member, schedule, tiling.blocks(gpu), extra)?;
    Ok(crate::contraction::with_staged_b(gpu, weight_bytes, lay_out, multiply))
}

fn extra(tiling: &Tiling) -> Extra {
    let (frame, plane_cells) = (tiling.frame, tiling.plane_cells());
    let cells = (0..frame.taps()).flat_map(|tap| (0..tiling.chunk_cells).map(move |cell| (tap, cell)));
    let mut cells = Vec::from_iter(cells.map(|(tap, cell)| {
        let (phase, position) = frame.start_of(tap);
        ((phase * tiling.chunk_cells + cell) * plane_cells + position, (tap | cell << 8) as u16)
    }));
    // The second cell of a pair must lie after the first.
    cells.sort_unstable();
    cells.resize(tiling.cells(), (frame.phases() * tiling.chunk_cells * plane_cells, u16::MAX));

    let counts =
        [frame.strip_width, plane_cells, tiling.stage_cells(), tiling.cells(), tiling.chunks(), tiling.tiles()];
    let mut extra = Extra {
        divisors: [frame.pitch, frame.sides[1].len, frame.strips, tiling.channel_chunks(), tiling.slots]
            .map(Divisor::new),
        counts: counts.map(|count| count as u32),
        phase_strides: frame.sides.map(|side| side.phase_stride as i32),
        keeps_weights: [tiling.keeps_weights.into(), 0],
        ..Extra::zeroed()
    };
    for (index, pair) in cells.chunks_exact(2).enumerate() {
        extra.pairs[index] = (pair[0].0 | (pair[1].0 - pair[0].0) << 16) as u32;
        extra.origins_of_cells[2 * index..][..2].copy_from_slice(&[pair[0].1, pair[1].1]);
    }
    extra
}
