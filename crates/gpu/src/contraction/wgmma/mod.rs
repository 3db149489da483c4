//! The kernel for the matrix units of NVIDIA's Hopper chips.

mod addressing;
mod tiling;

use anyroc_core::config::CONFIG;
use anyroc_core::error::Result;
use anyroc_core::tensor::{DataType, VECTOR_BYTES};
use anyroc_core::{ensure, error};
use bytemuck::Zeroable;

use self::addressing::{Extra, Images, a_access, d_access};
use self::tiling::{TABLE_BYTES, Tiling, tilings};
use super::{Along, B, Contraction, Job, Schedule};
use crate::arch::SM_REGISTERS;
use crate::jit::source::{Source, Specialisation};
use crate::runtime::Gpu;
use crate::summation::TENSOR_CORE_TERMS;

const GATHERING: Source = Source::new("matrix_units", "contraction/wgmma/wgmma.hip");
const IN_PATCHES: Source = Source::new("matrix_patches", "contraction/wgmma/wgmma.hip");
const PREPARING: Source = Source::new("matrix_prepare", "contraction/wgmma/pack_b.hip");

const GROUP_THREADS: usize = 128;
const GROUP_ROWS: usize = 64;
const STEP_BYTES: usize = 128;
const STAGES: usize = 4;

/// What a thread needs beside the data that it has in flight.
const ADDRESSING_REGISTERS: usize = 40;

pub fn availability(gpu: &Gpu) -> Result<()> {
    ensure!(gpu.arch.wgmma, Unsupported, "it needs an NVIDIA Hopper chip");
    Ok(())
}

/// Other Hopper chips, such as the H800 and the H20, have their f64 units cut down.
fn has_fast_f64(gpu: &Gpu) -> bool {
    ["H100", "H200"].iter().any(|model| gpu.properties.name.contains(model))
}

/// For the half-typed kernels that have no split-K.
pub fn check_unsplit_depth(contraction: &Contraction) -> Result<()> {
    let max_depth = contraction.max_depth(TENSOR_CORE_TERMS);
    ensure!(contraction.depth.size() <= max_depth, Unsupported, "a sum has more than {max_depth} terms");
    Ok(())
}

/// The job whose tiling the cost model puts in place `rank`.
pub fn job(gpu: &'static Gpu, contraction: &Contraction, rank: usize) -> Result<Job> {
    availability(gpu)?;
    let input = contraction.types.input;
    ensure!(matches!(input, DataType::F32 | DataType::F16 | DataType::Bf16), Unsupported, "the inputs are {input}");
    ensure!(input != DataType::F32 || CONFIG.splits_f32, Unsupported, "ANYROC_SPLIT_F32 is 0");
    ensure!(contraction.has_small_indices(), Unsupported, "an index needs more than 30 bits");
    let images = Images::of(contraction);
    let tiling = tilings(gpu, contraction, images.as_ref()).get(rank).copied();
    let tiling = tiling.ok_or_else(|| error!(Unsupported, "there are not so many tilings"))?;
    let (Tiling { shape, schedule, .. }, images) = (tiling, images.filter(|_| tiling.patch_pixels.is_some()));
    let (walked, mut extra) =
        images.map_or((*contraction, Extra::zeroed()), |images| (images.contraction, images.extra));
    let packed;
    (packed, extra.places) = walked.with_packed_places()?;

    extra.patch_words = (tiling.patch_pixels.unwrap_or(0) * STEP_BYTES / size_of::<u32>()) as u32;

    let blocks = schedule.tiles(contraction).min(gpu.sm_count() * shape.blocks);
    let member = multiplier(&walked, &tiling, images.as_ref()).define("HAS_FAST_F64", u8::from(has_fast_f64(gpu)));
    let multiply = packed.job(gpu, member, schedule, blocks, extra)?;
    if !tiling.is_prepared {
        return Ok(multiply);
    }

    let all_rows = Schedule { rows: contraction.rows.size(), splits: 1, ..schedule };
    let steps = all_rows.tiles(contraction) * contraction.depth.size().div_ceil(schedule.depth_step).max(1);
    let preparer = with_layout_of_b(PREPARING.with_threads(GROUP_THREADS), &walked, &tiling, true)
        .shared_bytes(tiling.stage_bytes() + TABLE_BYTES)
        .define("GROUPS", 1)
        .define("A_ACCESS_NAME", if images.is_some() { "Patches" } else { "Single" });
    let prepare = Contraction { fusion: None, ..packed }.job(gpu, preparer, all_rows, steps, extra)?;
    Ok(super::with_staged_b(gpu, steps * tiling.stage_bytes(), prepare, multiply))
}

fn multiplier(contraction: &Contraction, tiling: &Tiling, images: Option<&Images>) -> Specialisation {
    let shape = tiling.shape;
    let threads = (shape.groups + 1) * GROUP_THREADS;
    let staging_registers =
        if tiling.is_prepared && images.is_none() { ADDRESSING_REGISTERS } else { shape.staging_registers };
    let registers = SM_REGISTERS / (threads * shape.blocks) / 8 * 8 * (shape.groups + 1);
    let member = match images {
        Some(images) => IN_PATCHES
            .with_threads(threads)
            .define("A_VIA_SHARED", 1)
            .define("A_ACCESS_NAME", "Patches")
            .define("PATCH_BYTES_IN_FLIGHT", 4 * (staging_registers - ADDRESSING_REGISTERS))
            .define("PLANAR", images.is_planar)
            .define("PIXEL_WIDTH", images.pixel_width),
        None => GATHERING.with_threads(threads).define("A_ACCESS_NAME", a_access(contraction)),
    };
    with_layout_of_b(member, contraction, tiling, !tiling.is_prepared)
        .shared_bytes(tiling.shared_bytes())
        .define("FIXED_BYTES", tiling.fixed_bytes())
        .define("PREPARED", tiling.is_prepared)
        .define("GROUPS", shape.groups)
        .define("BLOCKS", shape.blocks)
        .define("STAGING_REGISTERS", staging_registers)
        .define("MULTIPLYING_REGISTERS", (registers - staging_registers) / shape.groups / 8 * 8)
}

/// The defines of `hopper.hip` and `matrix_stage.hip`. How `B` is read matters only to a kernel that reads it.
fn with_layout_of_b(
    member: Specialisation,
    contraction: &Contraction,
    tiling: &Tiling,
    reads_b: bool,
) -> Specialisation {
    let (input, is_partial) = (contraction.types.input, tiling.schedule.parts(contraction).0 > 1);
    let along_depth = reads_b && (contraction.columns.strides[B] != 1 || contraction.columns.len == 1);
    let width =
        Some(contraction.width(B, Along::Depth)).filter(|width| along_depth && width * input.size() == VECTOR_BYTES);
    with_product(member, input, tiling.shape.columns, Factors::AInRegisters)
        .define("COLUMNS", tiling.shape.columns)
        // Patches test once a step, which is not worth a second kernel.
        .define("CLIPPED", contraction.is_clipped() || tiling.patch_pixels.is_some())
        .define("B_ALONG_DEPTH", along_depth)
        .define("B_WIDTH", width.unwrap_or(1))
        .define("D_ACCESS_NAME", d_access(contraction, is_partial))
        .define("PARTIAL", is_partial)
        .define("Written", if is_partial { DataType::F32 } else { contraction.types.output })
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Factors {
    AInRegisters,
    /// A factor is turned if its lines in shared memory run across the depth.
    BothShared {
        turned: [bool; 2],
    },
}

/// Defines the text of a `wgmma` with this many columns, and its list of sums, for `hopper.hip`.
pub fn with_product(member: Specialisation, input: DataType, columns: usize, factors: Factors) -> Specialisation {
    let list =
        |numbers: std::ops::Range<usize>, item: fn(usize) -> String| numbers.map(item).collect::<Vec<_>>().join(",");
    let (count, operand) = (columns / 2, |number| format!("%{number}"));
    let (a, b, transposes) = match factors {
        Factors::AInRegisters => (format!("{{{}}}", list(count..count + 4, operand)), count + 4, ", 0".into()),
        Factors::BothShared { turned } => {
            (operand(count), count + 1, turned.map(|is| format!(", {}", u8::from(is))).concat())
        }
    };
    let name = if input == DataType::F32 { DataType::Bf16 } else { input }.name();
    let text = format!(
        r#""{{ .reg .pred adds; setp.ne.b32 adds, %{}, 0; wgmma.mma_async.sync.aligned.m64n{columns}k16.f32.{name}.{name} {{{}}}, {a}, %{b}, adds, 1, 1{transposes}; }}""#,
        b + 1,
        list(0..count, operand),
    );
    member.define("PRODUCT", text).define("PRODUCT_SUMS", list(0..count, |number| format!(r#""+f"(sums[{number}])"#)))
}
