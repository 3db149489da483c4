//! Cuts a patch into *bands* of rows, so that each can skip the taps that lie wholly over the padding.

use std::ops::Range;

use anyroc_core::ops::convolution::SPATIAL;

use super::geometry::Conv;
use super::patch::{Patch, Patches};
use crate::gemm::Arch;

/// With more patches and phases than this in an image, few are near the padding.
const MAX_PATCHES: usize = 1 << 12;

/// Each different set of taps needs a table, so a dimension with more taps than this takes them all.
const MAX_TAPS: usize = 11;

/// The least weights in a row of taps that pay for listing its steps.
pub const MIN_ROW_WEIGHTS: usize = 1024;

/// Along each dimension, the taps that a band takes.
pub type TapRanges = [Range<usize>; SPATIAL];

pub struct Band {
    /// Numbered within the patch.
    pub steps: Range<usize>,
    pub taps: TapRanges,
}

/// One band with every tap.
pub fn whole(conv: &Conv, patches: Patches) -> Band {
    Band { steps: 0..patches.steps(), taps: conv.filter().map(|taps| 0..taps) }
}

pub fn bands(conv: &Conv, patch: Patch) -> Vec<Band> {
    let Patch { origin, extent: [images, depth, height, width] } = patch;
    let taps = |dim: usize, first: usize, len: usize| match &conv.axes[dim] {
        axis if axis.offsets.len() > MAX_TAPS => 0..axis.offsets.len(),
        axis => axis.taps_reaching(origin[dim + 1] + first..origin[dim + 1] + first + len, conv.input.lens[dim]),
    };
    let (along_height, along_width) = (Vec::from_iter((0..height).map(|row| taps(1, row, 1))), taps(2, 0, width));
    let (mut bands, mut end) = (Vec::<Band>::new(), 0);
    for along_depth in (0..images * depth).map(|plane| taps(0, plane % depth, 1)) {
        for rows in along_height.chunk_by(|above, below| above == below) {
            let (start, taps) = (end, [along_depth.clone(), rows[0].clone(), along_width.clone()]);
            end += rows.len() * width;
            match bands.last_mut() {
                Some(last) if last.taps == taps => last.steps.end = end,
                _ => bands.push(Band { steps: start..end, taps }),
            }
        }
    }
    bands
}

/// The time of the products in bands, relative to that of whole patches, if it is clearly less. `channels` are those of
/// the input and the output in one pass.
pub fn relative_cost(conv: &Conv, patches: Patches, [ic, oc]: [usize; 2], arch: Arch) -> Option<f64> {
    let count = patches.in_one_image();
    if !conv.is_padded() || count.saturating_mul(conv.phases()) > MAX_PATCHES {
        return None;
    }
    let cost = |Band { steps, taps }: Band| {
        150.0
            + arch.gemm_cost(
                steps.len(),
                oc,
                (ic * taps.iter().map(Range::len).product::<usize>()).div_ceil(conv.phases()),
            )
    };
    let (samples, mut cycles) = (count.min(8), [0.0; 2]);
    for patch in (0..samples).map(|sample| patches.get((2 * sample + 1) * count / (2 * samples))) {
        // Every image of a patch has the same bands.
        let ([images, depth, height, width], all) =
            (patch.extent, Band { steps: 0..patch.steps(), ..whole(conv, patches) });
        cycles[0] += images as f64
            * bands(conv, Patch { extent: [1, depth, height, width], ..patch }).into_iter().map(cost).sum::<f64>();
        cycles[1] += cost(all);
    }
    Some(cycles[0] / cycles[1]).filter(|&ratio| ratio < 0.95)
}

/// The share of the taps along one dimension that are inside the image.
pub fn share_inside(conv: &Conv, dim: usize) -> f64 {
    let (axis, steps) = (&conv.axes[dim], conv.steps()[dim + 1]);
    let samples = steps.min(64);
    let taps = (0..samples)
        .map(|sample| sample * steps / samples)
        .map(|step| axis.taps_reaching(step..step + 1, conv.input.lens[dim]).len());
    taps.sum::<usize>() as f64 / (samples * axis.offsets.len()) as f64
}

/// Whether a weight gradient gains by taking each row of taps alone, with only the steps where it is inside the image.
pub fn wgrad_skips_rows(conv: &Conv) -> bool {
    share_inside(conv, 0) * share_inside(conv, 1) < 0.92
}

/// The steps at which a row of the filter's taps is inside the image.
pub fn steps_inside<'a>(conv: &Conv, bands: &'a [Band], row: usize) -> impl Iterator<Item = usize> + use<'a> {
    let [plane, row] = [row / conv.filter()[1], row % conv.filter()[1]];
    bands
        .iter()
        .filter(move |band| band.taps[0].contains(&plane) && band.taps[1].contains(&row))
        .flat_map(|band| band.steps.clone())
}
