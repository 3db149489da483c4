//! Plans `grouped_wgrad.hip`, for 16-bit weight gradients whose groups have few channels.

mod tiling;

use anyroc_core::ensure;
use anyroc_core::error::Result;

use self::tiling::Tiling;
use crate::contraction::{Contraction, Launcher, Schedule, Space, mma};
use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::summation::TENSOR_CORE_TERMS;
use crate::tile::Divisor;

const SOURCE: Source = Source::new("grouped_wgrad", "conv/grouped_wgrad/grouped_wgrad.hip");

twin! {
    struct Extra {
        group_blocks: Divisor,
        tiles_w: Divisor,
        tiles_h: Divisor,
        y_tiles: usize,
        k_splits: usize,
    }
}

/// The contraction in the kernel's order, and its tiling.
fn choose(gpu: &Gpu, op: &Contraction) -> Result<(Contraction, Tiling)> {
    mma::check(gpu, op)?;
    let op = Contraction { m: Space { channel_innermost: true, ..op.m }, ..*op };
    ensure!(op.types.input.size() == 2, Unsupported, "{} is not supported", op.types.input);
    op.check_dense_2d(op.k, op.m)?;
    ensure!(op.k.size() > 1, Unsupported, "y has only one pixel");
    Ok((op, Tiling::new(gpu, &op)?))
}

/// If [`plan`] takes the contraction: its products of fragments, and the elements that it loads in vectors and singly.
pub fn counts(gpu: &Gpu, op: &Contraction) -> Option<[f64; 3]> {
    let (op, tiling @ Tiling { x, y, .. }) = choose(gpu, op).ok()?;
    let pixels = [0, 1].map(|dim| op.k.spatial[dim].len.next_multiple_of(tiling.tile[dim]));
    let pixels = (pixels[0] * pixels[1] * op.k.channel.len) as f64 * op.batch.len.div_ceil(tiling.merge) as f64;
    let taps = tiling.filter[1] * if tiling.folds_taps { 1 } else { tiling.filter[0] };
    let halo = tiling.patch().iter().product::<usize>() as f64 / tiling.tile.iter().product::<usize>() as f64;
    let loads = [(x.has_vectors, halo * op.m.channel.len as f64), (y.has_vectors, op.n.len as f64)];
    let loaded = |in_vectors| loads.iter().filter(|load| load.0 == in_vectors).map(|load| load.1).sum::<f64>();
    let merge = tiling.merge as f64;
    Some(
        [(taps * x.fragments * y.fragments) as f64 / 16.0, merge * loaded(true), merge * loaded(false)]
            .map(|count| count * pixels),
    )
}

/// `op` is a wgrad: M is the taps and input channels, and K the pixels of `y`.
pub fn plan(gpu: &'static Gpu, op: &Contraction) -> Result<Launcher> {
    let (ref op, tiling @ Tiling { x, y, .. }) = choose(gpu, op)?;
    let blocks = op.batch.len.div_ceil(tiling.block_groups * tiling.merge);
    let [w, h] = [0, 1].map(|dim| op.k.spatial[dim].len.div_ceil(tiling.tile[dim]));
    let y_tiles = w * h * op.k.channel.len;
    let tiles_per_split = y_tiles.div_ceil((tiling.blocks_per_sm(gpu) * gpu.sm_count() / blocks).max(1));
    // The kernel writes only partials, so it needs at least two splits.
    let schedule = Schedule { max_splits: y_tiles.div_ceil(tiles_per_split).max(2), ..Schedule::new(1, 1, 1) };
    let schedule = schedule.split_for_accuracy(op, TENSOR_CORE_TERMS);

    let kernel = SOURCE
        .with_threads(tiling.warps() * gpu.target.wave_size)
        .shared_bytes(tiling.shared_bytes())
        .constants(["BLOCKS", "SHARED_BYTES"], [tiling.blocks_per_sm(gpu), tiling.shared_bytes()])
        .constants(["GROUP_INPUTS", "GROUP_OUTPUTS"], [op.m.channel.len, op.n.len])
        .constants(["MERGE", "BLOCK_GROUPS"], [tiling.merge, tiling.block_groups])
        .constants(["FILTER_W", "FILTER_H"], tiling.filter)
        .constants(["STRIDE_W", "STRIDE_H"], tiling.strides)
        .constants(["TILE_W", "TILE_H"], tiling.tile)
        .constants(["PATCH_W", "PATCH_H"], tiling.patch())
        .constants(["X_FRAGS", "Y_FRAGS", "WARP_Y_FRAGS"], [x.fragments, y.fragments, tiling.warp_y_fragments])
        .constants(["X_CHANNELS", "Y_CHANNELS", "X_PITCH", "Y_PITCH"], [x.channels, y.channels, x.pitch, y.pitch])
        .constants(["X_VECTORS", "Y_VECTORS"], [x.has_vectors, y.has_vectors])
        .constants(["FOLDS_TAPS", "Y_K_MAJOR"], [tiling.folds_taps, tiling.y_k_major]);
    let ([group_blocks, tiles_w, tiles_h], k_splits) = ([blocks, w, h].map(Divisor::new), schedule.splits(op));
    op.launcher(gpu, kernel, schedule, blocks * k_splits, Extra { group_blocks, tiles_w, tiles_h, y_tiles, k_splits })
}
