//! 3×3 filters of stride 1 by Winograd's F(4×4, 3×3) or F(2×2, 3×3), with up to four times fewer multiplications.
//!
//! A tile's inputs are transformed to 36 or 16 points, and each point is then a GEMM over channels. Transformed data
//! lives only in a thread's scratch memory, so L2 sets the blocking. A patch whose data would make it too inexact falls
//! back to the direct algorithm.

mod guard;
mod schedule;
mod transform;

pub use schedule::Winograd;

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::Direction;
use anyroc_core::tensor::DataType;

use self::transform::Square;
use super::geometry::{Conv, Image};
use super::packing::{Order, Packing};
use super::patch::{Patch, Patches};
use super::span::Span;
use crate::gemm::{Arch, OffsetTable};

/// The geometry of one patch of tiles, for a block of input channels and a panel of output channels.
#[derive(Clone)]
struct Tiling {
    /// The outputs along a tile's side.
    side: usize,
    patches: Patches,
    ic_block: usize,
    /// The pitch from tile to tile in the transformed inputs and outputs.
    pitch: usize,
    width: usize,
    input: Packing,
    output: Packing,
    /// The pitch from point to point in the transformed inputs, outputs and filter.
    planes: [usize; 3],
}

fn check(conv: &Conv) -> Result<()> {
    let fits = |dim: usize| matches!(conv.axes[dim].offsets[..], [a, b, c] if a.abs_diff(b) == 1 && a.abs_diff(c) == 2);
    let unit_strides = conv.phases() == 1
        && conv.axes.iter().all(|taps| taps.stride == 1 && taps.phases.iter().all(|&phase| phase == 0));
    ensure!(conv.taps() == 9 && fits(1) && fits(2) && unit_strides, Unsupported, "it is not a 3×3 filter of stride 1");
    // Its sums would run over tiles, where a single zero of `dy` makes the guard's lower bound 0.
    ensure!(conv.direction != Direction::BackwardWeights, Unsupported, "backward-weights is not supported");
    ensure!(!conv.exact, Unsupported, "the caller asked for a direct convolution");
    let single = conv.input_type.accumulator() == DataType::F32;
    ensure!(single, Unsupported, "{} asks for more accuracy than the transforms keep", conv.input_type);
    ensure!(conv.ic >= 4 && conv.oc >= 4, Unsupported, "there are too few channels to pay for the transforms");
    Ok(())
}

/// The images and tiles of the batch.
fn tiles(conv: &Conv, side: usize) -> [usize; 4] {
    let [batch, depth, height, width] = conv.steps();
    [batch, depth, height.div_ceil(side), width.div_ceil(side)]
}

impl Tiling {
    fn new(conv: &Conv, side: usize, patches: Patches, [ic_block, width]: [usize; 2], arch: Arch) -> Result<Self> {
        let pitch = ic_block.next_multiple_of(arch.line);
        let packing = |image: Image, firsts: [isize; 3], len: usize, pitch: usize| {
            let span = |dim: usize, len, stride| Span::window(firsts[dim], len, stride, patches.extent[dim + 1], false);
            let spans = [span(0, 1, 1)?, span(1, len, side)?, span(2, len, side)?];
            Packing::new(image, spans, patches, Order::Interleaved(pitch), arch)
        };
        let firsts = conv.axes.each_ref().map(|taps| taps.offsets[0].min(taps.offsets[taps.offsets.len() - 1]));
        let (input, output) =
            (packing(conv.input, firsts, side + 2, pitch)?, packing(conv.output, [0; 3], side, width)?);
        let planes = [patches.steps() * pitch, patches.steps() * width, ic_block * width].map(|len| arch.pitch(len));
        Ok(Self { side, patches, ic_block, pitch, width, input, output, planes })
    }

    fn points(&self) -> usize {
        (self.side + 2).pow(2)
    }

    /// The lengths of the transformed inputs, outputs and filter: their points, and then the guard's planes.
    fn lens(&self) -> [usize; 3] {
        let planes = self.points() + guard::PLANES;
        [planes * self.planes[0], (planes + 1) * self.planes[1], planes * self.planes[2]]
    }

    /// The squares of the inputs, outputs and filter: as packed, and as transformed.
    fn squares(&self, conv: &Conv) -> [[Square; 2]; 3] {
        let [inputs, outputs, filter] = self.planes.map(|plane| Square::new(self.side + 2, |point| point * plane));
        let flips = [1, 2].map(|dim| conv.axes[dim].offsets[0] > conv.axes[dim].offsets[1]);
        [
            [Square::new(self.side + 2, |index| self.input.tap(index)), inputs],
            [Square::new(self.side, |index| self.output.tap(index)), outputs],
            [Square::new(3, |tap| tap * self.width).flipped(flips), filter],
        ]
    }

    /// For the inputs, outputs and filter, the offsets of each transform in what it reads and what it writes.
    fn origins(&self) -> Result<[OffsetTable; 3]> {
        let (tiles, width) = (self.patches.steps(), self.width);
        let inputs = OffsetTable::new(tiles, |tile| [self.input.step(tile), tile * self.pitch])?;
        let outputs = OffsetTable::new(tiles, |tile| [tile * width, self.output.step(tile)])?;
        Ok([inputs, outputs, OffsetTable::strided(self.ic_block, [9 * width, width])?])
    }

    /// The pixels of a patch of tiles.
    fn pixels(&self, conv: &Conv, Patch { mut origin, mut extent }: Patch) -> Patch {
        for dim in [2, 3] {
            origin[dim] *= self.side;
            extent[dim] = (extent[dim] * self.side).min(conv.output.lens[dim - 1] - origin[dim]);
        }
        Patch { origin, extent }
    }

    /// The fallback's patches. Each patch of tiles is one of them or, if it is part of a row, a few.
    fn direct_patches(&self, conv: &Conv) -> Patches {
        let (lens, mut extent) = (conv.steps(), self.pixels(conv, self.patches.get(0)).extent);
        if extent[3] < lens[3] {
            extent[2] = 1;
        }
        Patches::boxes(lens, extent)
    }

    /// The cycles to pack and transform the inputs, outputs and filter.
    fn costs(&self, conv: &Conv, arch: Arch) -> [f64; 3] {
        let [inputs, outputs, filter] = self.lens().map(|len| 5.0 * len as f64 / arch.fma_lanes as f64);
        [
            inputs + arch.copy_cost(self.input.len, !conv.input.is_channels_last()),
            outputs + arch.copy_cost(self.output.len, !conv.output.is_channels_last()),
            match conv.forms {
                Some(_) => 0.8 * arch.copy_cost(self.lens()[2], false),
                None => filter + arch.copy_cost(9 * self.ic_block * self.width, conv.filter_strides[2] != 1),
            },
        ]
    }
}
