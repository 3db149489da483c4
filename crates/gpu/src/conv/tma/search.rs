//! Lists the tilings that are worth an estimate.

use std::array::from_fn;

use super::problem::{AXES, Axis, BOX, MAX_STRIDE, Problem};
use super::tiling::{LAST, Shape, Tiling};
use crate::conv::reduce::MAX_SPLITS;
use crate::conv::staging::PER_VECTOR;
use crate::runtime::Gpu;
use crate::summation::{MAX_ROUNDINGS, TENSOR_CORE_TERMS};

/// Of a ring.
const MAX_STAGES: usize = 8;

/// The elements that TMA lets a box span along an axis.
const MAX_SPAN: usize = 256;

/// How many of the boxes that waste least get an estimate, for each last axis and count of rows.
const KEPT_BOXES: usize = 3;

/// The wgmmas and their N, for each kernel.
const SHAPES: [(usize, usize); 7] = [(1, 64), (1, 128), (1, 200), (1, 256), (2, 128), (2, 168), (2, 200)];
const WGRAD_SHAPES: [(usize, usize); 7] = [(1, 64), (1, 128), (1, 192), (1, 256), (2, 64), (2, 128), (2, 192)];

/// The pixels of a wgrad's box.
const WGRAD_ROWS: [usize; 3] = [64, 96, 128];

impl Tiling<'_> {
    /// With as many taps in flight as fit, if enough do. A small box's wgmma reads on into the weights' ring.
    fn with_stages(self, gpu: &Gpu) -> Option<Self> {
        let (room, [input, other]) =
            (gpu.properties.max_shared_bytes_per_block - self.fixed_bytes(), self.stage_bytes());
        let taps_per_input = if self.problem.is_wgrad() { 1 } else { self.run };
        let candidates = (2..=MAX_STAGES).filter_map(|inputs| {
            let others = (room.checked_sub(inputs * input)? / other).min(MAX_STAGES);
            Some(if self.problem.is_wgrad() { [inputs.min(others); 2] } else { [inputs, others] })
        });
        let ahead = |[inputs, others]: [usize; 2]| ((inputs * taps_per_input).min(others), others + inputs);
        let stages = candidates.max_by_key(|&stages| ahead(stages)).filter(|&stages| ahead(stages).0 >= 3)?;
        Some(Self { stages, ..self })
    }

    fn is_valid(&self) -> bool {
        let spans_fit = (0..AXES).all(|dim| self.copied_len(dim) * self.axes[dim].0.stride <= MAX_SPAN);
        let can_share = self.rows().is_multiple_of(16) && self.masks() >> LAST == 0;
        let is_filled = self.tile_channels() < 2 * self.problem.channels[1].next_multiple_of(BOX);
        spans_fit && is_filled && (self.run == 1 || !self.problem.is_wgrad() || can_share)
    }

    fn can_store_boxes(&self) -> bool {
        let spans_fit = self.axes.iter().all(|(axis, len)| axis.phases <= MAX_STRIDE && len * axis.phases <= MAX_SPAN);
        spans_fit && !self.problem.is_wgrad() && self.problem.store_width() == PER_VECTOR
    }

    /// The splits of K that fill the GPU and keep the sums accurate.
    fn split_counts(&self, gpu: &Gpu) -> Vec<usize> {
        let (problem, sms, tiles) = (self.problem, gpu.sm_count(), self.tiles());
        let (steps, terms) = match problem.is_wgrad() {
            true => (self.boxes(), self.rows()),
            false => (self.planes(), self.axes[LAST].0.phase_taps() * problem.channels[0].min(BOX)),
        };
        let Some(longest) = Some(MAX_ROUNDINGS * TENSOR_CORE_TERMS / terms).filter(|&steps| steps > 0) else {
            return Vec::new();
        };
        let fewest = steps.div_ceil(longest);
        let waves = tiles.saturating_mul(fewest).div_ceil(sms);
        let mut counts = [0, sms / 2, waves * sms, (waves + 1) * sms, (waves + 2) * sms]
            .map(|items| (items / tiles).clamp(fewest, steps))
            .to_vec();
        counts.dedup();
        // A forward pass's partials have the output's offsets, all of which the reduction writes.
        let can_split = problem.is_wgrad() || problem.operands[2].span() == problem.operands[2].elements();
        counts.retain(|&splits| {
            let has_room = splits.saturating_mul(self.partials().elements()) < gpu.kept_scratch_bytes() / 4;
            let indices_fit = tiles.saturating_mul(splits).max(self.planes().saturating_mul(splits)) < 1 << 30;
            indices_fit && has_room && (splits == 1 || (can_split && splits <= MAX_SPLITS))
        });
        counts
    }
}

/// A box's lengths along an axis: those that divide it evenly, and some that suit usual sizes.
fn sides(len: usize, longest: usize) -> Vec<usize> {
    let even = (0..3).map(|more| len.div_ceil(len.div_ceil(longest) + more));
    let mut sides =
        Vec::from_iter(even.chain((1..=8).chain([14, 16, 28, 32, 64, longest])).filter(|&side| side <= longest));
    sides.sort_unstable();
    sides.dedup();
    sides
}

/// The boxes of at most `rows` pixels, best a multiple of `multiple`, that cover the axes in the fewest pieces. A box
/// that is long along the last axis shares more among its taps.
fn best_boxes(axes: [&Axis; AXES], rows: usize, multiple: usize) -> Vec<[usize; AXES]> {
    let volume = |lens: &[usize; AXES]| lens.iter().product::<usize>();
    let mut order: [usize; AXES] = from_fn(|dim| dim);
    order.sort_by_key(|&dim| axes[dim].pixels());
    let mut boxes = vec![[1; AXES]];
    for dim in order {
        let grow = |lens: [usize; AXES]| {
            let longest = axes[dim].pixels().min(rows / volume(&lens)).min(MAX_SPAN / axes[dim].stride);
            // The longest axis takes what the others leave.
            let rest =
                || (1..=longest).rfind(|side| (volume(&lens) * side).is_multiple_of(multiple)).unwrap_or(longest);
            let sides = if dim == order[LAST] { vec![rest()] } else { sides(axes[dim].pixels(), longest) };
            sides.into_iter().map(move |side| from_fn(|at| if at == dim { side } else { lens[at] }))
        };
        boxes = boxes.into_iter().flat_map(grow).collect();
    }
    let halo = (axes[LAST].phase_taps() - 1) * axes[LAST].dilation;
    boxes.sort_by_cached_key(|lens| {
        let pieces = (0..AXES).map(|dim| axes[dim].pixels().div_ceil(lens[dim]) as f64).product::<f64>();
        let overhangs = (0..AXES).filter(|&dim| axes[dim].taps > 1 && !axes[dim].pixels().is_multiple_of(lens[dim]));
        let major = (halo as f64 / lens[LAST] as f64).min(2.0) + f64::from(!volume(lens).is_multiple_of(multiple));
        let minor = 1.0 / lens[0] as f64 + overhangs.count() as f64;
        (pieces * (1000.0 + 100.0 * major + 10.0 * minor)) as u64
    });
    boxes.truncate(KEPT_BOXES);
    boxes
}

/// The counts of the last axis's taps that could share a copy. A wgrad's are a tile's units.
fn runs(problem: &Problem, taps: usize, shape: Shape) -> Vec<usize> {
    match problem.is_wgrad() {
        true => vec![shape.columns / BOX],
        false => Vec::from_iter(
            [1, 2, 4].into_iter().filter(|&parts| parts == 1 || taps > 2 * parts).map(|parts| taps.div_ceil(parts)),
        ),
    }
}

/// Gives `visit` each candidate.
pub fn for_each_tiling<'a>(gpu: &Gpu, problem: &'a Problem, mut visit: impl FnMut(Tiling<'a>)) {
    let is_wgrad = problem.is_wgrad();
    let shapes =
        if is_wgrad { &WGRAD_SHAPES[..] } else { &SHAPES[..] }.iter().map(|&(frags, columns)| Shape { frags, columns });
    let mut row_counts =
        if is_wgrad { WGRAD_ROWS.into() } else { Vec::from_iter(shapes.clone().map(|shape| shape.columns)) };
    row_counts.sort_unstable();
    row_counts.dedup();
    let can_share = |axis: &Axis| axis.phase_taps() > 1 && axis.stride == 1;
    for last in (0..AXES).filter(|&dim| dim == LAST || can_share(&problem.axes[dim])) {
        let axes: [&Axis; AXES] =
            from_fn(|dim| &problem.axes[if dim == LAST { last } else { dim + usize::from(dim >= last) }]);
        let boxes = |&rows: &usize| {
            best_boxes(axes, rows, if is_wgrad { 16 } else { 1 }).into_iter().map(move |lens| (rows, lens))
        };
        for (rows, lens) in row_counts.iter().flat_map(boxes) {
            for shape in shapes.clone().filter(|shape| is_wgrad || shape.columns == rows) {
                let runs = if last == LAST { vec![1] } else { runs(problem, axes[LAST].phase_taps(), shape) };
                for (run, consumers) in runs.into_iter().flat_map(|run| [(run, 1), (run, 2)]) {
                    let axes = from_fn(|dim| (axes[dim], lens[dim]));
                    let tiling =
                        Tiling { problem, shape, axes, run, consumers, splits: 1, stages: [0; 2], stores_boxes: false };
                    let Some(tiling) = tiling.is_valid().then(|| tiling.with_stages(gpu)).flatten() else { continue };
                    for splits in tiling.split_counts(gpu) {
                        visit(Tiling { splits, ..tiling });
                        let boxed = (splits == 1 && tiling.can_store_boxes())
                            .then_some(Tiling { stores_boxes: true, ..tiling });
                        boxed.and_then(|boxed| boxed.with_stages(gpu)).into_iter().for_each(&mut visit);
                    }
                }
            }
        }
    }
}
