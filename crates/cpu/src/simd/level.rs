//! Run-time selection of the instruction set.

use std::sync::LazyLock;

use anyroc_core::config::CONFIG;
use anyroc_core::log;
use fearless_simd::Simd;

#[cfg(target_arch = "x86_64")]
type Baseline = fearless_simd::x86::Sse2;
#[cfg(target_arch = "aarch64")]
type Baseline = fearless_simd::aarch64::Neon;
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
type Baseline = fearless_simd::Fallback;

/// The levels that kernels are compiled for: fewer than `fearless_simd` knows, since each duplicates every kernel.
#[derive(Clone, Copy, Debug)]
pub enum Level {
    /// What every processor of the architecture has: SSE2 or NEON.
    Baseline(Baseline),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::x86::Avx2, Option<Avx512F>),
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::x86::Avx512, Avx512F),
}

/// A token for the AVX-512 that Skylake has (F, VL and DQ). It implements [`crate::gemm::fma::Fma`].
#[cfg(target_arch = "x86_64")]
#[derive(Clone, Copy, Debug)]
pub struct Avx512F(fearless_simd::x86::Avx2);

#[cfg(target_arch = "x86_64")]
impl Avx512F {
    pub fn avx2(self) -> fearless_simd::x86::Avx2 {
        self.0
    }
}

/// As `ANYROC_CPU_LEVEL` spells it.
impl std::fmt::Display for Level {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Baseline(_) if cfg!(target_arch = "x86_64") => "sse2",
            Self::Baseline(_) if cfg!(target_arch = "aarch64") => "neon",
            Self::Baseline(_) => "scalar",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_, None) => "avx2",
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(_, Some(_)) => "avx512f",
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(..) => "avx512",
        })
    }
}

/// The widest level that the processor has and `ANYROC_CPU_LEVEL` allows.
#[inline]
pub fn level() -> Level {
    static LEVEL: LazyLock<Level> = LazyLock::new(|| {
        let level = widest_within(CONFIG.cpu_level.as_deref());
        log::info(format_args!("the CPU runs at level {level}"));
        level
    });
    *LEVEL
}

#[cfg(target_arch = "x86_64")]
fn widest_within(limit: Option<&str>) -> Level {
    let found = fearless_simd::Level::new();
    let Some(avx2) = found.as_avx2().filter(|_| !matches!(limit, Some("scalar" | "sse2"))) else {
        return Level::Baseline(found.as_sse2().expect("x86-64 includes SSE2"));
    };
    let has_avx512f = is_x86_feature_detected!("avx512f")
        && is_x86_feature_detected!("avx512vl")
        && is_x86_feature_detected!("avx512dq");
    let avx512f = (has_avx512f && !matches!(limit, Some("avx2" | "avx-vnni"))).then_some(Avx512F(avx2));
    match (found.as_avx512().filter(|_| limit != Some("avx512f")), avx512f) {
        (Some(avx512), Some(avx512f)) => Level::Avx512(avx512, avx512f),
        _ => Level::Avx2(avx2, avx512f),
    }
}

#[cfg(target_arch = "aarch64")]
fn widest_within(_limit: Option<&str>) -> Level {
    Level::Baseline(fearless_simd::Level::new().as_neon().expect("AArch64 includes NEON"))
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn widest_within(_limit: Option<&str>) -> Level {
    Level::Baseline(Baseline::new())
}

/// A constant, so that the other levels' code is not even compiled in `if const { is_avx512::<S>() }`.
pub const fn is_avx512<S: Simd>() -> bool {
    size_of::<S::u8s>() == 64
}

pub const fn is_avx2<S: Simd>() -> bool {
    size_of::<S::u8s>() == 32
}

/// SSE2 and AVX2 have 16 vector registers.
pub const fn has_32_registers<S: Simd>() -> bool {
    is_avx512::<S>() || cfg!(target_arch = "aarch64")
}

/// `dispatch!(simd => kernel(simd, …))` runs the expression, compiled for [`level`], with `simd` bound to its token.
/// It goes inside a pool task, not around [`crate::pool::run`]. `dispatch!(simd, x, y => …)` first copies those
/// variables: a loop would reload what it captures by reference after every store.
#[doc(hidden)]
macro_rules! dispatch {
    ($simd:ident, $($local:ident),* => $kernel:expr) => {
        dispatch!($simd => { $(let $local = $local;)* $kernel })
    };
    ($simd:ident => $kernel:expr) => {
        match $crate::simd::level() {
            $crate::simd::Level::Baseline($simd) => $simd.vectorize(inlined!(|| $kernel)),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Level::Avx2($simd, _) => $simd.vectorize(inlined!(|| $kernel)),
            #[cfg(target_arch = "x86_64")]
            $crate::simd::Level::Avx512($simd, _) => $simd.vectorize(inlined!(|| $kernel)),
        }
    };
}
pub(crate) use dispatch;

/// `inlined!(|x| …)` is a closure that is always inlined, and so keeps the instruction set of its caller.
macro_rules! inlined {
    ($($closure:tt)*) => {{ #[inline(always)] $($closure)* }};
}
pub(crate) use inlined;
