//! The Hopper kernel's tiles and rings for one pass: the largest that fit the registers and shared memory.

use anyroc_core::error;
use anyroc_core::error::Result;
use anyroc_core::ops::attention::{Attention, Statistics};
use anyroc_core::tensor::DataType;

use crate::attention::launches::folds_scale;
use crate::attention::tiling::{Pass, Tiling, non_finite_bytes};
use crate::cost::cheapest;
use crate::runtime::Gpu;

/// The accumulators and weights that leave a consumer enough of its 232 registers for the rest.
const MAX_ACCUMULATORS: usize = 192;

/// For all of a block's mbarriers and flags.
const BARRIER_BYTES: usize = 384;

/// Two consumers, one, or as much of one as f32 heads of 256 leave room for.
const HEIGHTS: [usize; 3] = [128, 64, 40];
const WIDTHS: [usize; 7] = [128, 112, 96, 80, 64, 48, 32];

/// The rows and the most columns of tiles for three and four consumers, which hide more of each other's latencies. Only
/// small heads leave them enough registers.
const TALL_TILES: [[usize; 2]; 2] = [[192, 128], [256, 64]];
const MAX_TALL_HEAD: usize = 64;

/// With two, three and four consumers: the time of a tile's column, and that of a work item beside its tiles.
const COLUMN_TIMES: [f64; 3] = [1.0, 1.18, 1.45];
const ITEM_TIMES: [f64; 3] = [130.0, 180.0, 225.0];

/// What a tile costs beside its columns, in columns, and one that the causal mask crosses beside that.
const TILE_COLUMNS: usize = 32;
const EDGE_COLUMNS: usize = 20;

/// The stages of columns and of rows. Only f32 takes the last, since it gains more from a wide tile.
const RINGS: [[usize; 2]; 6] = [[4, 2], [3, 2], [2, 2], [3, 1], [2, 1], [1, 1]];

#[derive(Clone, Copy)]
pub struct Shape {
    pub tiling: Tiling,
    pub row_stages: usize,
    pub overlaps: bool,
}

struct Chooser<'a> {
    problem: &'a Attention,
    pass: Pass,
    is_f32: bool,
    sizes: [usize; 2],
    /// 1 for each result that the pass has.
    results: [usize; 2],
}

impl Shape {
    pub fn new(gpu: &Gpu, problem: &Attention, pass: Pass) -> Result<Self> {
        let sizes = problem.head_sizes.map(|size| size.max(32).next_multiple_of(if size <= 96 { 16 } else { 64 }));
        let (is_f32, results) = (problem.data_type == DataType::F32, pass.outputs().map(|at| at.is_some().into()));
        let chooser = &Chooser { problem, pass, is_f32, sizes, results };
        let (widths, rings) = (&chooser.widths(), &RINGS[..RINGS.len() - usize::from(!is_f32)]);
        let mut shapes = HEIGHTS[usize::from(pass.rows(problem)[1] <= 64)..].iter().flat_map(|&rows| {
            // The dropout mask comes in blocks of 16.
            let rows = if problem.has_dropout { rows / 16 * 16 } else { rows };
            widths.iter().flat_map(move |&columns| rings.iter().map(move |&ring| chooser.shape([rows, columns], ring)))
        });
        let fitting = shapes.find(|shape| shape.tiling.shared_bytes <= gpu.properties.max_shared_bytes_per_block);
        let shape = fitting.ok_or_else(|| error!(Unsupported, "no tile of heads this large fits in shared memory"))?;
        let tall = TALL_TILES.map(|[rows, widest]| {
            let columns = widths.iter().find(|&&columns| columns <= widest).expect("the narrowest always fits");
            chooser.shape([rows, *columns], RINGS[0])
        });
        let is_small = sizes[0].max(sizes[1]) <= MAX_TALL_HEAD && problem.mask_type.is_none();
        let tall = tall.into_iter().filter(|tall| is_small && shape.tiling.rows == HEIGHTS[0] && tall.is_lazy(problem));
        let tall = tall.filter(|tall| tall.tiling.shared_bytes <= gpu.properties.max_shared_bytes_per_block);
        let shape = cheapest([shape].into_iter().chain(tall), |shape| shape.time(gpu, problem)).unwrap_or(shape);
        Ok(Self { tiling: shape.tiling.filling(problem, gpu.sm_count()), ..shape })
    }

    /// Whether `lazy_softmax.h` serves: no true maximum is saved, and no tile does anything else to the weights or
    /// accumulators.
    pub fn is_lazy(&self, problem: &Attention) -> bool {
        let is_plain =
            !problem.is_backward && !problem.has_dropout && self.tiling.flush_tiles(problem, Pass::Forward) == 0;
        self.overlaps && is_plain && problem.statistics != Statistics::MaxAndInverseSum
    }

    /// Whether blocks take the work items in pairs, as `Cursor` does under a causal mask.
    pub fn takes_pairs(&self, gpu: &Gpu, problem: &Attention, pass: Pass) -> bool {
        problem.visible_keys(0) < problem.keys && self.tiling.work_items(problem, pass) > gpu.sm_count()
    }

    /// A forward pass's time, as a multiple of one column's with two consumers.
    fn time(&self, gpu: &Gpu, problem: &Attention) -> f64 {
        let Tiling { rows, columns, .. } = self.tiling;
        let last_rows = [rows, problem.queries.next_multiple_of(rows)].map(|end| end.min(problem.queries) - 1);
        let tiles =
            last_rows.map(|row| problem.visible_keys(row).max(1).div_ceil(columns) as f64).iter().sum::<f64>() / 2.0;
        let edges = if problem.visible_keys(0) < problem.keys { rows.div_ceil(columns) } else { 0 };
        let (group, kind) =
            (1 + usize::from(self.takes_pairs(gpu, problem, Pass::Forward)), (rows / 64).saturating_sub(2));
        let rounds = self.tiling.work_items(problem, Pass::Forward).div_ceil(group * gpu.sm_count()) * group;
        let all_columns = tiles * (columns + TILE_COLUMNS) as f64 + (edges * EDGE_COLUMNS) as f64;
        rounds as f64 * (all_columns * COLUMN_TIMES[kind] + ITEM_TIMES[kind])
    }
}

impl Chooser<'_> {
    /// Those that fit the registers, the cheapest first.
    fn widths(&self) -> Vec<usize> {
        let len = if self.pass.has_key_rows() { self.problem.queries } else { self.problem.keys };
        let widest = match self.is_f32 {
            true if len > 256 => 64,
            true => 80,
            false => 128,
        };
        let fits = |&columns: &usize| columns == 32 || self.fits_registers(columns, self.pass == Pass::Forward);
        let mut widths = Vec::from_iter(WIDTHS.into_iter().filter(|&columns| columns <= widest).filter(fits));
        widths.sort_by_key(|columns| len.div_ceil(*columns) * (columns + TILE_COLUMNS));
        widths
    }

    fn fits_registers(&self, columns: usize, overlaps: bool) -> bool {
        let ([has_0, has_1], [size_0, size_1]) = (self.results, self.sizes);
        let weights = match self.is_f32 {
            // Their three parts take the place of their scores.
            true => has_0 * has_1 * columns / 2 + 3 * columns / 4,
            false => (1 + has_0) * columns / 2 + usize::from(overlaps) * columns / 4,
        };
        let extras = if self.problem.mask_type.is_some() || self.problem.has_dropout { 16 + columns / 4 } else { 0 };
        (has_0 * size_0 + has_1 * size_1) / 2 + weights + extras <= MAX_ACCUMULATORS
    }

    /// It adds up the sizes of `Shared`.
    fn shape(&self, [rows, columns]: [usize; 2], [stages, row_stages]: [usize; 2]) -> Shape {
        let &Self { problem, pass, is_f32, sizes, results: [has_0, has_1] } = self;
        let [bytes_0, bytes_1] = sizes.map(|size| size.next_multiple_of(64) * if is_f32 { 6 } else { 2 });
        let terms_bytes = usize::from(pass.has_key_rows()) * if folds_scale(problem) { 8 } else { 16 };
        let [removed_0, removed_1] = non_finite_bytes(columns, sizes);
        let stage = columns * (bytes_0 + bytes_1 + terms_bytes) + has_0 * removed_0 + has_1 * removed_1;
        let overreach = (rows.next_multiple_of(64) - rows) * 128;
        let shared_bytes = row_stages * rows * (bytes_0 + has_0 * bytes_1) + stages * stage + overreach + BARRIER_BYTES;
        let threads = 128 * (rows.div_ceil(64) + 1);
        let tiling = Tiling {
            tensor_cores: true,
            threads,
            rows,
            warp_rows: 16,
            sizes,
            columns,
            stages,
            shared_bytes,
            splits: 1,
        };
        // In the backward pass a wide tile gains more than overlapping does.
        let gains = pass == Pass::Forward || (pass == Pass::Dq && columns > 64);
        Shape { tiling, row_stages, overlaps: gains && !is_f32 && self.fits_registers(columns, true) }
    }
}
