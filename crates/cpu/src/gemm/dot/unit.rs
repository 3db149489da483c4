//! The table of dot-product units, and the choice among those that the processor has.

use std::sync::LazyLock;

use anyroc_core::tensor::DataType;

use super::Work;
use super::vector::{self, Mode, PairwiseDot};
use crate::gemm::MacroTile;
use crate::memory::Prefetcher;
use crate::simd::{Level, level};

/// A value is only made once the processor is known to have the unit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    /// Pairs of i16, as in `pmaddwd`, which needs no extension.
    Pairwise,
    #[cfg(target_arch = "x86_64")]
    AvxVnni,
    #[cfg(target_arch = "x86_64")]
    Avx512Vnni,
    #[cfg(target_arch = "x86_64")]
    Avx512Bf16,
    #[cfg(target_arch = "x86_64")]
    AmxInt8,
    #[cfg(target_arch = "x86_64")]
    AmxBf16,
    #[cfg(target_arch = "aarch64")]
    NeonDot,
    #[cfg(target_arch = "aarch64")]
    NeonBf16,
}

pub struct Row {
    /// The elements in a word.
    pub per_word: usize,
    pub nr: usize,
    pub tile_rows: usize,
    /// Whether `b` is packed with 128 added, since the instruction takes one unsigned factor.
    pub is_biased: bool,
    /// Of one step: relative to an FMA, or for AMX in cycles.
    pub cycles: f64,
}

impl Unit {
    #[inline]
    pub fn row(self) -> Row {
        let row = |per_word, nr, cycles| Row { per_word, nr, tile_rows: 1, is_biased: false, cycles };
        match self {
            Self::Pairwise => row(2, if cfg!(target_arch = "x86_64") && is_baseline() { 8 } else { 16 }, 1.2),
            #[cfg(target_arch = "x86_64")]
            Self::AvxVnni => Row { is_biased: true, ..row(4, 16, 1.0) },
            #[cfg(target_arch = "x86_64")]
            Self::Avx512Vnni => Row { is_biased: true, ..row(4, 64, 1.0) },
            // Intel's cores take as long over it as over two FMAs.
            #[cfg(target_arch = "x86_64")]
            Self::Avx512Bf16 => row(2, 64, if crate::memory::cache::is_amd() { 1.0 } else { 2.2 }),
            #[cfg(target_arch = "x86_64")]
            Self::AmxInt8 => Row { tile_rows: super::TILE, ..row(4, 16, 22.0) },
            #[cfg(target_arch = "x86_64")]
            Self::AmxBf16 => Row { tile_rows: super::TILE, ..row(2, 16, 22.0) },
            #[cfg(target_arch = "aarch64")]
            Self::NeonDot => row(4, 16, 1.0),
            #[cfg(target_arch = "aarch64")]
            Self::NeonBf16 => row(2, 16, 1.0),
        }
    }

    pub fn of(input: DataType, is_opted_in: bool) -> Option<Self> {
        static VECTOR_UNITS: LazyLock<[Option<Unit>; 2]> = LazyLock::new(vector_units);
        let [int8, bf16] = *VECTOR_UNITS;
        amx_unit(input, is_opted_in).or(match input {
            DataType::I8 => int8.or(Some(Self::Pairwise)),
            DataType::Bf16 => bf16,
            _ => None,
        })
    }

    pub fn multiply(self, tile: &MacroTile<f32>, work: Work, queue: &mut Prefetcher) {
        let Work { is_integer, run, output, .. } = work;
        #[cfg(target_arch = "x86_64")]
        if matches!(self, Self::AmxInt8 | Self::AmxBf16) {
            return super::amx::multiply(tile, work, queue);
        }
        let tile = &output.map_or(*tile, |output| MacroTile { c: output.to.cast(), m_offsets: output.rows, ..*tile });
        let converts_to_f32 = is_integer && output.is_some_and(|output| output.data_type == DataType::F32);
        let mode = Mode { is_integer, biased_run: self.row().is_biased.then_some(run), converts_to_f32 };
        match (self, level()) {
            (Self::Pairwise, Level::Baseline(simd)) => vector::multiply(PairwiseDot(simd), tile, mode, queue),
            #[cfg(target_arch = "x86_64")]
            (_, Level::Avx2(_, Some(fma)) | Level::Avx512(_, fma)) if self.row().nr == 64 => match self {
                Self::Avx512Bf16 => vector::multiply(vector::Avx512Bf16(fma), tile, mode, queue),
                _ => vector::multiply(vector::Avx512Vnni(fma), tile, mode, queue),
            },
            #[cfg(target_arch = "x86_64")]
            (Self::AvxVnni, Level::Avx2(simd, _)) => vector::multiply(vector::AvxVnni(simd), tile, mode, queue),
            #[cfg(target_arch = "x86_64")]
            (Self::Pairwise, Level::Avx2(simd, _)) => vector::multiply(PairwiseDot(simd), tile, mode, queue),
            #[cfg(target_arch = "x86_64")]
            (_, level) => unreachable!("level {level} has no {self:?}"),
            #[cfg(target_arch = "aarch64")]
            (Self::NeonDot, Level::Baseline(simd)) => vector::multiply(vector::NeonDot(simd), tile, mode, queue),
            #[cfg(target_arch = "aarch64")]
            (Self::NeonBf16, Level::Baseline(simd)) => vector::multiply(vector::NeonBf16(simd), tile, mode, queue),
        }
    }
}

fn is_baseline() -> bool {
    matches!(level(), Level::Baseline(_))
}

/// For i8 and for bf16.
fn vector_units() -> [Option<Unit>; 2] {
    let limit = anyroc_core::config::CONFIG.cpu_level.as_deref();
    #[cfg(target_arch = "x86_64")]
    return match level() {
        Level::Baseline(_) => [None; 2],
        Level::Avx2(_, None) => {
            [(is_x86_feature_detected!("avxvnni") && limit != Some("avx2")).then_some(Unit::AvxVnni), None]
        }
        _ => [
            is_x86_feature_detected!("avx512vnni").then_some(Unit::Avx512Vnni),
            is_x86_feature_detected!("avx512bf16").then_some(Unit::Avx512Bf16),
        ],
    };
    #[cfg(target_arch = "aarch64")]
    return [
        std::arch::is_aarch64_feature_detected!("dotprod").then_some(Unit::NeonDot),
        std::arch::is_aarch64_feature_detected!("bf16").then_some(Unit::NeonBf16),
    ]
    .map(|unit| unit.filter(|_| !matches!(limit, Some("neon" | "scalar"))));
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    [limit.and(None); 2]
}

#[cfg(target_arch = "x86_64")]
fn amx_unit(input: DataType, is_opted_in: bool) -> Option<Unit> {
    let (config, limit) = (&anyroc_core::config::CONFIG, anyroc_core::config::CONFIG.cpu_level.as_deref());
    if !matches!(level(), Level::Avx512(..)) || limit == Some("avx512") {
        return None;
    }
    let (unit, asks) = match input {
        DataType::I8 => (Unit::AmxInt8, true),
        DataType::Bf16 => (Unit::AmxBf16, true),
        // Shared hosts often run AMX at a quarter of its speed, and six products then lose to FMA.
        DataType::F32 if config.splits_f32 && limit == Some("amx") => (Unit::AmxBf16, true),
        // Permission changes the whole process, which a program that has no bf16 or i8 would not expect.
        DataType::F16 => (Unit::AmxBf16, is_opted_in || limit == Some("amx")),
        _ => return None,
    };
    super::amx::is_permitted(asks).then_some(unit)
}

#[cfg(not(target_arch = "x86_64"))]
fn amx_unit(_: DataType, _: bool) -> Option<Unit> {
    None
}
