//! Lists the tilings that are worth an estimate.

use std::array::from_fn;

use anyroc_core::tensor::{DataType, VECTOR_BYTES};

use super::problem::{AXES, Axis, Correlation};
use super::tiling::{Division, Shape, Tiling};
use crate::arch::TensorCores;
use crate::runtime::Gpu;
use crate::summation::{MAX_ROUNDINGS, TENSOR_CORE_TERMS};

/// Folding taps into more channels than this would fill the vectors no better.
const MAX_FOLDED_CHANNELS: usize = 64;

/// The reduction has up to 32 accumulators for an element.
const MAX_SPLITS: usize = 32 * MAX_ROUNDINGS;

/// What NVIDIA's driver keeps of a block's shared memory.
const RESERVED_SHARED_BYTES: usize = 1 << 10;

/// The choices that a layer's channels and filter decide, whatever the size of its images.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Folding {
    taps: [usize; AXES],
    phases: [usize; AXES],
    column_taps: usize,
}

impl Folding {
    fn columns(&self, problem: &Correlation) -> usize {
        problem.channels[1].len * self.phases.iter().product::<usize>() * self.column_taps
    }
}

/// Whether all phases can be columns of one product. A tap that only some have would meet `dy` with a zero weight, which
/// an infinity there turns into NaN. The epilogue can mask phases of the width that have no tap at all.
fn folds_phases(axis: &Axis, dim: usize) -> bool {
    axis.long_phases == axis.phases || (dim == 0 && axis.taps == 1)
}

fn foldings(problem: &Correlation) -> Vec<Folding> {
    let (axes, [inputs, outputs]) = (&problem.axes, problem.channels.map(|channels| channels.len));
    let mut phases = [1; AXES];
    for dim in (0..3).filter(|&dim| folds_phases(&axes[dim], dim)) {
        let columns = outputs * phases.iter().product::<usize>();
        let is_wanted = columns < 64 || (dim == 0 && !problem.is_channels_last(1));
        phases[dim] = if is_wanted { axes[dim].phases } else { 1 };
    }
    let mut all = vec![Folding { taps: [1; AXES], phases, column_taps: 1 }];
    if inputs < 32 && !inputs.is_multiple_of(problem.per_vector()) {
        // As many as fill one vector. A wgrad can drop the rows of those that the filter lacks.
        let fill = (problem.per_vector() / inputs).min(axes[0].taps);
        if fill > 1
            && axes[0].long_phases == axes[0].phases
            && (problem.is_wgrad() || axes[0].taps.is_multiple_of(fill))
        {
            all.push(Folding { taps: [fill, 1, 1, 1], phases, column_taps: 1 });
        }
        let mut taps = [1; AXES];
        for dim in (0..3).filter(|&dim| axes[dim].long_phases == axes[dim].phases) {
            let room = (MAX_FOLDED_CHANNELS / inputs / taps.iter().product::<usize>()).max(1);
            taps[dim] = (1..=room).rfind(|&count| axes[dim].taps.is_multiple_of(count)).unwrap_or(1);
            all.push(Folding { taps, phases, column_taps: 1 });
        }
    }
    if !problem.is_wgrad() && axes[0].stride == 1 && axes[0].phases == 1 && phases == [1; AXES] {
        let widest = if problem.data_type == DataType::F32 { 32 } else { 64 };
        for room in [16, widest] {
            let column_taps = (1..=room / outputs).rfind(|&count| axes[0].taps.is_multiple_of(count)).unwrap_or(1);
            all.extend((column_taps > 1).then_some(Folding { taps: [1; AXES], phases, column_taps }));
        }
    }
    all.dedup();
    all
}

/// The N of each warp-specialised kernel, a consumer warp's fragments, and the registers that those leave for loads.
const WGMMA_TILES: [(usize, usize, usize); 7] =
    [(16, 4, 64), (32, 4, 48), (64, 3, 48), (96, 2, 48), (128, 2, 32), (192, 1, 48), (256, 1, 32)];

/// The kernels that could take this many columns.
fn shapes(gpu: &Gpu, problem: &Correlation, folding: &Folding, uses_wgmma: bool) -> Vec<Shape> {
    let (columns, shared_bytes) = (folding.columns(problem), gpu.properties.max_shared_bytes_per_block);
    let is_f32 = problem.data_type == DataType::F32;
    if uses_wgmma {
        let padded = |tile_n: usize| columns.div_ceil(tile_n) * (tile_n + 32);
        let least = WGMMA_TILES.iter().map(|tile| padded(tile.0)).min().unwrap_or(0);
        let suits =
            |tile_n| 2 * padded(tile_n) <= 3 * least && (folding.column_taps == 1 || (columns..=64).contains(&tile_n));
        let shape = |(tile_n, m_frags, load_registers)| Shape {
            tile_n,
            m_frags,
            warps: 8,
            blocks: 1,
            load_registers,
            shared_bytes,
            uses_wgmma,
        };
        return WGMMA_TILES.into_iter().filter(|tile| suits(tile.0)).map(shape).collect();
    }
    let narrowest =
        if gpu.arch.tensor_cores == Some(TensorCores::MmaSync) && gpu.target.wave_size == 32 { 8 } else { 16 };
    let tile_n = columns.next_power_of_two().clamp(narrowest, if is_f32 { 32 } else { 64 });
    let m_frags = if tile_n * problem.data_type.size() == 128 { 2 } else { 4 };
    let load_registers = if tile_n <= 16 && !is_f32 { 48 } else { 32 };
    // Where shared memory is small, so are the blocks.
    let warps = if shared_bytes < 128 << 10 { 4 } else { 256 / gpu.target.wave_size };
    let blocks = if shared_bytes > 64 << 10 { 2 } else { 1 };
    let shared_bytes = shared_bytes / blocks - RESERVED_SHARED_BYTES;
    vec![Shape { tile_n, m_frags, warps, blocks, load_registers, shared_bytes, uses_wgmma }]
}

/// Lengths of at most `limit` that divide `len` into equal parts, about a factor of two apart.
fn sides(len: usize, limit: usize) -> impl Iterator<Item = usize> {
    let shorter = move |&side: &usize| (side > 1).then(|| len.div_ceil(len.div_ceil(side.next_power_of_two() / 2)));
    std::iter::successors(Some(len.div_ceil(len.div_ceil(limit.max(1)))), shorter)
}

/// Boxes of up to `rows` pixels, whose width includes an overlap. The outer axes take what the inner ones leave.
fn pixel_boxes(lens: [usize; AXES], rows: usize, overlap: usize) -> Vec<[usize; AXES]> {
    let mut boxes = Vec::from_iter((2 * overlap < rows).then_some([1; AXES]));
    for dim in 0..AXES {
        let outer = lens[dim + 1..].iter().product::<usize>();
        let extra = if dim == 0 { overlap } else { 0 };
        let grow = |pixels: [usize; AXES]| {
            let room = rows / pixels.iter().product::<usize>();
            // Whole runs of eight pixels avoid bank conflicts.
            let aligned = sides(lens[dim], room - extra).map(move |side| side + extra).map(move |side| match dim {
                0 if side < lens[0] + extra && side.next_multiple_of(8) <= room => side.next_multiple_of(8),
                _ => side,
            });
            let fills = move |&(rank, side): &(usize, usize)| {
                rank == 0 || (side * outer >= room && (dim > 0 || side >= 4 + 2 * extra))
            };
            aligned
                .enumerate()
                .take_while(fills)
                .map(move |(_, side)| from_fn(|at| if at == dim { side } else { pixels[at] }))
        };
        boxes = boxes.into_iter().flat_map(grow).collect();
        boxes.dedup();
    }
    boxes
}

/// Ever smaller boxes, which give up the outer axes first.
fn tap_boxes(taps: [usize; AXES]) -> impl Iterator<Item = [usize; AXES]> {
    std::iter::successors(Some(taps), move |&larger| {
        let (dim, mut smaller) = (larger.iter().rposition(|&len| len > 1)?, larger);
        smaller[dim] = sides(taps[dim], larger[dim].div_ceil(2)).next()?;
        Some(smaller)
    })
}

/// The tiling with as many channels in a step as fit, if any do.
fn with_most_vectors(mut tiling: Tiling) -> Option<Tiling> {
    let (shape, all, problem) = (tiling.shape, tiling.channel_vectors(), tiling.problem);
    let [patch, rows] = tiling.listed_pixels();
    tiling.stages = if shape.uses_wgmma { 3 } else { 1 };
    let stage_bytes = shape.shared_bytes / tiling.stages;
    let (room, per_vector) = match problem.is_wgrad() {
        true => (stage_bytes.saturating_sub(rows * shape.tile_n * problem.data_type.size()), patch),
        false => (stage_bytes, patch.saturating_add(tiling.box_taps() * shape.tile_n)),
    };
    let mut most = (room / VECTOR_BYTES).saturating_sub((patch / 8 * 5 + rows) / tiling.stages) / per_vector;
    if problem.is_wgrad() {
        most = most.min(shape.tile_m() / problem.per_vector() / tiling.box_taps());
    }
    while most > 0 {
        tiling.vectors = all.div_ceil(all.div_ceil(most));
        // An even number keeps to whole sectors of a channels-last image.
        if problem.is_channels_last(0) && tiling.vectors < all && most > 1 {
            tiling.vectors = tiling.vectors.next_multiple_of(2).min(most / 2 * 2);
        }
        if tiling.shared_bytes() <= shape.shared_bytes {
            let mut larger = tiling;
            larger.stages += usize::from(shape.uses_wgmma);
            larger.keeps_operands = !shape.uses_wgmma && !problem.is_wgrad() && tiling.steps() == 1;
            let fits = larger.shared_bytes() <= shape.shared_bytes;
            return tiling.coordinates_fit().then_some(if fits { larger } else { tiling });
        }
        most = tiling.vectors - 1;
    }
    None
}

/// The splits of K that fill the GPU or some of it, and keep the sums accurate.
fn with_splits<'a>(gpu: &Gpu, tiling: Tiling<'a>) -> impl Iterator<Item = Tiling<'a>> + use<'a> {
    let (problem, steps, tiles) = (tiling.problem, tiling.k_steps(), tiling.tiles());
    let terms = match problem.is_wgrad() {
        true => tiling.rows().div_ceil(tiling.k_warps()),
        false => tiling.box_taps() * tiling.vectors * problem.per_vector(),
    };
    // f32 accumulators round once per fragment.
    let max_terms = MAX_ROUNDINGS * if problem.data_type == DataType::F32 { 16 } else { TENSOR_CORE_TERMS };
    let fewest = steps.div_ceil((max_terms / terms).max(1));
    let (sms, resident, limit) = (gpu.sm_count(), gpu.sm_count() * tiling.shape.blocks, gpu.kept_scratch_bytes() / 4);
    let waves = tiles.saturating_mul(fewest).div_ceil(resident);
    let mut counts = [0, sms, waves * resident, (waves + 1) * resident]
        .map(|blocks| steps.div_ceil(steps.div_ceil((blocks / tiles).clamp(fewest, steps))))
        .to_vec();
    counts.dedup();
    counts.into_iter().map(move |splits| tiling.split(splits)).filter(move |tiling| {
        let partials =
            if tiling.splits > 1 || problem.is_wgrad() { tiles.saturating_mul(tiling.partials()) } else { 0 };
        let packed =
            if problem.is_wgrad() { 0 } else { tiling.weight_sets().saturating_mul(problem.groups * tiling.steps()) };
        let has_room = partials.saturating_mul(tiling.splits).max(packed.saturating_mul(tiling.stage_bytes() / 4))
            < limit.min(1 << 30);
        has_room
            && tiling.splits * tiling.axes[0].column_taps <= MAX_SPLITS
            && tiles.saturating_mul(steps + tiling.splits) < 1 << 30
    })
}

/// Gives `visit` each candidate. The size of the images does not affect which shapes they have.
pub fn for_each_tiling<'a>(gpu: &Gpu, problem: &'a Correlation, uses_wgmma: bool, mut visit: impl FnMut(Tiling<'a>)) {
    let axes = &problem.axes;
    // Pixels of a plane's row must stay adjacent.
    let dilated = from_fn(|dim| {
        let is_free = dim > 0 || (0..2).all(|side| problem.is_channels_last(side));
        if is_free && axes[dim].stride == 1 && axes[dim].pixels > axes[dim].dilation { axes[dim].dilation } else { 1 }
    });
    let mut lattices = vec![[1; AXES], dilated];
    lattices.dedup();
    let with_shapes =
        |folding| shapes(gpu, problem, &folding, uses_wgmma).into_iter().map(move |shape| (folding, shape));
    for (folding, shape) in foldings(problem).into_iter().flat_map(with_shapes) {
        let row_counts = match (problem.is_wgrad(), shape.uses_wgmma) {
            (true, true) => vec![256, 128, 64],
            (true, false) => vec![512, 256, 128, 32],
            (false, true) => vec![shape.tile_m(), shape.tile_m() * 3 / 4 / 64 * 64, shape.tile_m() / 2],
            (false, false) => vec![shape.tile_m(), shape.tile_m() / 2],
        };
        let column_taps: [usize; AXES] = from_fn(|dim| if dim == 0 { folding.column_taps } else { 1 });
        let overlap = (folding.column_taps - 1) * axes[0].dilation;
        for mut lattice in lattices.iter().copied() {
            lattice[0] = if overlap > 0 { 1 } else { lattice[0] };
            let lens = from_fn(|dim| axes[dim].pixels.div_ceil(lattice[dim]));
            let mut boxes = Vec::from_iter(row_counts.iter().flat_map(|&rows| pixel_boxes(lens, rows, overlap)));
            boxes.sort_unstable();
            boxes.dedup();
            for pixels in boxes {
                let fitting = tap_boxes(from_fn(|dim| axes[dim].taps.div_ceil(folding.taps[dim] * column_taps[dim])))
                    .filter_map(|box_taps| {
                        let divisions = from_fn(|dim| Division {
                            pixels: pixels[dim],
                            lattice: lattice[dim],
                            folded_taps: folding.taps[dim],
                            folded_phases: folding.phases[dim],
                            column_taps: column_taps[dim],
                            box_taps: box_taps[dim],
                        });
                        with_most_vectors(Tiling::new(problem, shape, divisions))
                    });
                fitting.take(4).flat_map(|tiling| with_splits(gpu, tiling)).for_each(&mut visit);
            }
        }
    }
}
