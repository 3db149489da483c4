//! The kernel for half-typed weight gradients whose groups have few channels, on the units of [`super::mma`].

mod tiling;

use anyroc_core::ensure;
use anyroc_core::error::Result;
use bytemuck::{Pod, Zeroable};

use self::tiling::Tiling;
use crate::contraction::{Contraction, Job, Schedule, Space, mma};
use crate::jit::source::{Source, Specialisation};
use crate::runtime::Gpu;
use crate::summation::TENSOR_CORE_TERMS;
use crate::tile::Divisor;

const SOURCE: Source = Source::new("slabs", "conv/grouped_wgrad/grouped_wgrad.hip");

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Extra {
    slabs: Divisor,
    tiles_across: Divisor,
    tiles_down: Divisor,
    all_tiles: usize,
    parts: usize,
}

/// `contraction` is a weight gradient: its rows are the taps, and its depth the pixels of `y`.
pub fn job(gpu: &'static Gpu, contraction: &Contraction) -> Result<Job> {
    mma::check(gpu, contraction)?;
    let contraction = Contraction { rows: Space { channel_first: true, ..contraction.rows }, ..*contraction };
    let Contraction { rows: taps, depth: pixels, batch, types, .. } = contraction;
    ensure!(types.input.size() == 2, Unsupported, "the inputs are {}", types.input);
    ensure!(contraction.is_planar(), Unsupported, "it has three dimensions");
    let is_dense = (0..2).all(|dim| taps.spatial[dim].step == 1 && pixels.spatial[dim].step <= 2);
    ensure!(is_dense, Unsupported, "it is dilated, or has a stride above 2");
    ensure!(pixels.size() > 1, Unsupported, "y has one pixel");
    let tiling = Tiling::new(gpu, &contraction)?;

    let slabs = batch.len.div_ceil(tiling.bundles * tiling.bundle_groups);
    let [across, down] = [0, 1].map(|dim| pixels.spatial[dim].len.div_ceil(tiling.tile[dim]));
    let all_tiles = across * down * pixels.channel.len;
    let tiles_a_part = all_tiles.div_ceil((tiling.blocks(gpu) * gpu.sm_count() / slabs).max(1));
    // The kernel writes only partial sums.
    let schedule = Schedule { splits: all_tiles.div_ceil(tiles_a_part).max(2), ..Schedule::whole(1, 1, 1) };
    let schedule = schedule.accurate(&contraction, TENSOR_CORE_TERMS);
    let parts = schedule.parts(&contraction).0;

    let [slab_count, tiles_across, tiles_down] = [slabs, across, down].map(Divisor::new);
    let extra = Extra { slabs: slab_count, tiles_across, tiles_down, all_tiles, parts };
    contraction.job(gpu, member(gpu, &contraction, &tiling), schedule, slabs * parts, extra)
}

fn member(gpu: &Gpu, contraction: &Contraction, tiling: &Tiling) -> Specialisation {
    let mut member = SOURCE
        .with_threads(tiling.waves() * gpu.target.wave_size)
        .shared_bytes(tiling.shared_bytes())
        .define("SHARED_BYTES", tiling.shared_bytes())
        .define("BLOCKS", tiling.blocks(gpu))
        .define("IS_NARROW", tiling.is_narrow)
        .define("Y_IN_ROWS", tiling.y_in_rows)
        .define("GROUP_INPUTS", contraction.rows.channel.len)
        .define("GROUP_OUTPUTS", contraction.columns.len)
        .define("BUNDLE_GROUPS", tiling.bundle_groups)
        .define("BUNDLES", tiling.bundles)
        .define("WAVE_Y_UNITS", tiling.wave_y_units)
        .define("STRIDE_ACROSS", tiling.strides[0])
        .define("STRIDE_DOWN", tiling.strides[1]);
    for (name, [width, height]) in [("FILTER", tiling.filter), ("TILE", tiling.tile), ("PATCH", tiling.patch())] {
        member = member.define(&format!("{name}_WIDTH"), width).define(&format!("{name}_HEIGHT"), height);
    }
    for (name, side) in [("X", tiling.x), ("Y", tiling.y)] {
        member = member
            .define(&format!("{name}_UNITS"), side.units)
            .define(&format!("{name}_CHANNELS"), side.channels)
            .define(&format!("{name}_LINE"), side.line)
            .define(&format!("{name}_HAS_CELLS"), side.has_cells);
    }
    member
}
