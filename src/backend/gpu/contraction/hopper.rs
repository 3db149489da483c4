//! The kernel for the matrix units of NVIDIA's Hopper chips, and the cost model that tiles it.

use super::{A, Along, B, C, Contraction, D, Job, Schedule};
use crate::backend::gpu::Gpu;
use crate::backend::gpu::kernel::{Source, kernel_source};
use crate::config::CONFIG;
use crate::ensure;
use crate::error::Result;
use crate::tensor::DataType;

const SOURCE: Source = kernel_source!("matrix_units", "activation", "contraction", "hopper", "matrix_units");
const GROUP_THREADS: usize = 128;
const GROUP_ROWS: usize = 64;
const STEP_BYTES: usize = 128;
const STAGES: usize = 4;
/// What a stage holds beside `B`, and what a block needs beside its stages.
const TABLE_BYTES: usize = 1 << 10;
const PROCESSOR_REGISTERS: usize = 64 << 10;
const COPYING_REGISTERS: usize = 40;

/// A block's shape. Each is as tall as the registers allow.
#[derive(Clone, Copy, Debug)]
struct Shape {
    groups: usize,
    columns: usize,
    /// On one processor at a time.
    blocks: usize,
    staging_registers: usize,
}

const fn shape(groups: usize, columns: usize, blocks: usize, staging_registers: usize) -> Shape {
    Shape { groups, columns, blocks, staging_registers }
}

const F32_SHAPES: &[Shape] = &[shape(2, 128, 1, 88), shape(3, 64, 1, 56), shape(1, 64, 2, 72), shape(3, 32, 1, 56)];
const HALF_SHAPES: &[Shape] = &[shape(2, 128, 1, 120), shape(3, 64, 1, 80), shape(1, 64, 2, 104), shape(4, 32, 1, 64)];

pub fn availability(gpu: &Gpu) -> Result<()> {
    ensure!(gpu.target.architecture == "sm_90a", Unsupported, "it needs an NVIDIA Hopper chip");
    Ok(())
}

/// The job whose tiling the cost model puts in place `rank`.
pub fn job(gpu: &'static Gpu, contraction: &Contraction, rank: usize) -> Result<Job> {
    availability(gpu)?;
    let input = contraction.types.input;
    ensure!(matches!(input, DataType::F32 | DataType::F16 | DataType::Bf16), Unsupported, "the inputs are {input}");
    ensure!(input != DataType::F32 || CONFIG.splits_f32, Unsupported, "ANYROC_SPLIT_F32 is 0");
    ensure!(contraction.has_small_indices(), Unsupported, "an index needs more than 30 bits");
    let tilings = tilings(gpu, contraction);
    ensure!(rank < tilings.len(), Unsupported, "there are only {} tilings", tilings.len());
    let (shape, schedule) = tilings[rank];
    let (packed, places) = with_packed_places(contraction)?;

    let is_partial = schedule.parts(contraction).0 > 1;
    let written = if is_partial { DataType::F32 } else { contraction.types.output };
    let d_access = d_access(contraction, is_partial);
    let full_width = 16 / input.size();
    let b_along_depth = contraction.columns.strides[B] != 1 || contraction.columns.len == 1;
    let threads = (shape.groups + 1) * GROUP_THREADS;
    let at_launch = PROCESSOR_REGISTERS / (threads * shape.blocks) / 8 * 8;
    let planes = if input == DataType::F32 { 2 } else { 1 };
    let stage_bytes = planes * shape.columns * STEP_BYTES + TABLE_BYTES;
    let is_prepared = is_worth_preparing(gpu, contraction, schedule);
    let staging_registers = if is_prepared { COPYING_REGISTERS } else { shape.staging_registers };
    let (product, product_sums) = product_instruction(input, shape.columns);
    let b_width = if b_along_depth && contraction.width(B, Along::Depth) == full_width { full_width } else { 1 };
    let member = |threads, stages: usize, prepares: bool| {
        let stages_b = prepares || !is_prepared;
        SOURCE
            .with_threads(threads)
            .shared_bytes(stages * stage_bytes + TABLE_BYTES)
            .define("SHARED_BYTES", stages * stage_bytes + TABLE_BYTES)
            .define("PREPARES", u8::from(prepares))
            .define("PREPARED", is_prepared)
            .define("COLUMNS", shape.columns)
            .define("CLIPPED", (0..3).any(|dim| contraction.clipped_places(dim).is_some()))
            .define("B_ALONG_DEPTH", stages_b && b_along_depth)
            .define("B_WIDTH", if stages_b { b_width } else { 1 })
            .define("D_ACCESS_NAME", d_access)
            .define("Written", written)
            .define("PRODUCT", &product)
            .define("PRODUCT_SUMS", &product_sums)
    };
    let multiplier = member(threads, STAGES, false)
        .define("GROUPS", shape.groups)
        .define("BLOCKS", shape.blocks)
        .define("STAGING_REGISTERS", staging_registers)
        .define("MULTIPLYING_REGISTERS", (at_launch * (shape.groups + 1) - staging_registers) / shape.groups / 8 * 8)
        .define("A_ACCESS_NAME", a_access(contraction))
        .define("PARTIAL", is_partial);
    let multiply = packed.job(
        gpu,
        multiplier,
        schedule,
        schedule.tiles(contraction).min(gpu.processors() * shape.blocks),
        places,
    )?;
    if !is_prepared {
        return Ok(multiply);
    }

    let all_rows = Schedule { rows: contraction.rows.size(), splits: 1, ..schedule };
    let steps = all_rows.tiles(contraction) * contraction.depth.size().div_ceil(schedule.depth_step).max(1);
    let preparer = member(GROUP_THREADS, 1, true).define("GROUPS", 1).define("A_ACCESS_NAME", "Single");
    let prepare = Contraction { fusion: None, ..packed }.job(gpu, preparer, all_rows, steps, places)?;
    Ok(Box::new(move |stream, operands| {
        gpu.scratch(stream, [steps * stage_bytes], |[staged]| {
            let operands = operands.with_staged(staged);
            prepare(stream, &operands).and_then(|()| multiply(stream, &operands))
        })
    }))
}

/// Preparing `B` costs a launch and a pass over it, which must be small beside the product.
fn is_worth_preparing(gpu: &Gpu, contraction: &Contraction, schedule: Schedule) -> bool {
    let steps = schedule.tiles(contraction) * schedule.parts(contraction).1 / schedule.depth_step;
    let prepared_elements =
        contraction.depth.size() * contraction.columns.len.next_multiple_of(schedule.columns) * contraction.batch.len;
    contraction.rows.size() >= 6 * schedule.rows
        && steps >= 8 * gpu.processors()
        && 8 * prepared_elements <= gpu.kept_scratch_bytes() / 2
}

fn a_access(contraction: &Contraction) -> &'static str {
    if contraction.width(A, Along::Depth) * contraction.types.input.size() == 16 {
        "Vectors"
    } else if contraction.width(A, Along::Rows) > 1 {
        "RowPairs"
    } else {
        "Single"
    }
}

fn d_access(contraction: &Contraction, is_partial: bool) -> &'static str {
    let (vectors, pairs) = if is_partial {
        let by_columns = contraction.columns_first();
        (
            by_columns && contraction.columns.len.is_multiple_of(4),
            !by_columns && contraction.rows.size().is_multiple_of(2),
        )
    } else {
        let width = |along| contraction.width(C, along).min(contraction.width(D, along));
        (width(Along::Columns) * contraction.types.output.size() == 16, width(Along::Rows) > 1)
    };
    if vectors {
        "Vectors"
    } else if pairs {
        "RowPairs"
    } else {
        "Single"
    }
}

/// Each shape with its best split of the depth, cheapest first.
fn tilings(gpu: &Gpu, contraction: &Contraction) -> Vec<(Shape, Schedule)> {
    let input = contraction.types.input;
    let shapes = if input == DataType::F32 { F32_SHAPES } else { HALF_SHAPES };
    let best_split = |&shape: &Shape| {
        let whole = Schedule::whole(shape.groups * GROUP_ROWS, shape.columns, STEP_BYTES / input.size());
        let slots = gpu.processors() * shape.blocks;
        let filling = (1..=4).map(|waves| whole.filling(contraction, waves * slots, whole.depth_step));
        let halved = whole.filling(contraction, slots / 2, whole.depth_step);
        let schedule = filling.chain([whole, halved]).min_by_key(|&schedule| cycles(gpu, contraction, shape, schedule));
        (shape, schedule.unwrap_or(whole))
    };
    let mut tilings: Vec<_> = shapes.iter().map(best_split).collect();
    tilings.sort_by_key(|&(shape, schedule)| cycles(gpu, contraction, shape, schedule));
    tilings
}

/// A rough time. The matrix units and the gather share one path to shared memory and the cache, so their costs add.
fn cycles(gpu: &Gpu, contraction: &Contraction, shape: Shape, schedule: Schedule) -> usize {
    let (splits, depth) = schedule.parts(contraction);
    let groups = shape.groups * shape.blocks;
    let unit_cycles = if contraction.types.input == DataType::F32 { 6 } else { 2 } * shape.columns;
    let gather_cycles = if a_access(contraction) == "Single" { 450 } else { 280 };
    let step = (groups * (unit_cycles + gather_cycles)).max(1200);
    let tile = depth / schedule.depth_step * step + groups * shape.columns * 6 + 500;
    let finish = if splits > 1 { 4000 + splits * contraction.outputs() / 300 } else { 0 };
    schedule.tiles(contraction).div_ceil(gpu.processors() * shape.blocks) * tile + finish
}

/// Scales each dimension's steps to its field of one word. Gives the word's start, limits and guard bits too.
fn with_packed_places(contraction: &Contraction) -> Result<(Contraction, [u32; 4])> {
    // The top bit is a field of its own, which a depth index past the end clears.
    let (mut packed, [mut start, mut limits, mut guards], mut shift) = (*contraction, [1u32 << 31; 3], 0);
    for dim in 0..3 {
        let mut unit = 0;
        if let Some((places, window)) = contraction.clipped_places(dim).zip(contraction.window) {
            let len = window.lens[dim] as i128;
            let guard = ((len - places.start().min(&0)).max(places.end() + 1) as u128).next_power_of_two();
            let bits = guard.trailing_zeros() + 1;
            ensure!(shift + bits <= 31, Unsupported, "the image's coordinates do not fit one word");
            unit = 1 << shift;
            start = start.wrapping_add(((guard as isize + window.start[dim]) * unit) as u32);
            limits = limits.wrapping_sub((len as u32) << shift);
            guards |= (guard as u32) << shift;
            shift += bits;
        }
        for space in [&mut packed.rows, &mut packed.depth] {
            space.spatial[dim].step = space.spatial[dim].step.wrapping_mul(unit);
        }
    }
    Ok((packed, [start, limits, guards, 0]))
}

/// The text of a `wgmma` with this many columns, and its list of sums.
fn product_instruction(input: DataType, columns: usize) -> (String, String) {
    let list =
        |numbers: std::ops::Range<usize>, item: fn(usize) -> String| numbers.map(item).collect::<Vec<_>>().join(",");
    let (count, operand) = (columns / 2, |number| format!("%{number}"));
    let (depth, name, untransposed) = if input == DataType::F32 { (8, "tf32", "") } else { (16, input.name(), ", 0") };
    let text = format!(
        r#""{{ .reg .pred adds; setp.ne.b32 adds, %{}, 0; wgmma.mma_async.sync.aligned.m64n{columns}k{depth}.f32.{name}.{name} {{{}}}, {{{}}}, %{}, adds, 1, 1{untransposed}; }}""#,
        count + 5,
        list(0..count, operand),
        list(count..count + 4, operand),
        count + 4,
    );
    (text, list(0..count, |number| format!(r#""+f"(sums[{number}])"#)))
}
