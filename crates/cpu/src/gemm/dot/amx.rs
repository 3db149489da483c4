//! The AMX microkernel: 2 × 2 tiles of accumulators, each 16 × 16, and two tiles each of `a` and `b`.
//!
//! A step multiplies for 64 cycles and loads 4 KiB, which is more than L2 delivers. So 32 rows of `a` stay in L1 while
//! the panels of `b` stream past them.
#![allow(unsafe_code)]

use std::arch::asm;
use std::arch::x86_64::__cpuid_count;
use std::sync::LazyLock;

use anyroc_core::log;

use super::staged::Staged;
use super::{TILE, Work};
use crate::gemm::MacroTile;
use crate::index::nth_block;
use crate::memory::Prefetcher;
use crate::simd::{Level, level};

/// Two panels of `b`, in each of which a tile is contiguous. That loads a tenth faster than half of a wider panel.
pub const NR: usize = 2 * TILE;

/// The most runs that are multiplied before the next panel's turn.
const L1_RUNS: usize = 24;

/// The cache lines that each step prefetches.
const PREFETCHES: usize = 3;

/// Whether this process may use the tiles. Linux refuses while a thread has a signal stack too small to hold them, and
/// after it has agreed, it refuses such stacks instead. So only a caller that `asks` gets a new permission.
pub fn is_permitted(asks: bool) -> bool {
    const GET_PERMISSIONS: libc::c_long = 0x1022;
    const REQUEST_PERMISSION: libc::c_long = 0x1023;
    const TILE_DATA: libc::c_long = 18;
    /// AMX-BF16, AMX-TILE and AMX-INT8.
    const FEATURES: u32 = 1 << 22 | 1 << 24 | 1 << 25;
    static EXISTS: LazyLock<bool> =
        LazyLock::new(|| __cpuid_count(7, 0).edx & FEATURES == FEATURES && is_x86_feature_detected!("avx512bf16"));
    static IS_GRANTED: LazyLock<bool> = LazyLock::new(|| {
        // SAFETY: the call takes no pointer.
        let is_granted = unsafe { libc::syscall(libc::SYS_arch_prctl, REQUEST_PERMISSION, TILE_DATA) } == 0;
        log::info(if is_granted { "the CPU uses AMX" } else { "the system refuses AMX, so the CPU does without" });
        is_granted
    });
    let is_held = || {
        let mut permissions = 0u64;
        // SAFETY: the call writes one word.
        unsafe { libc::syscall(libc::SYS_arch_prctl, GET_PERMISSIONS, &raw mut permissions) };
        permissions >> TILE_DATA & 1 == 1
    };
    *EXISTS && (LazyLock::get(&IS_GRANTED).is_some() || asks || is_held()) && *IS_GRANTED
}

/// What `ldtilecfg` reads.
#[repr(C, align(64))]
struct Configuration {
    palette: [u8; 16],
    row_bytes: [u16; 16],
    rows: [u8; 16],
}

/// Tiles 0 to 3 are the accumulators, 4 and 5 are of `a`, and 6 and 7 of `b`.
fn configuration(run: usize) -> Configuration {
    let mut all = Configuration { palette: [0; 16], row_bytes: [0; 16], rows: [0; 16] };
    all.palette[0] = 1;
    for tile in 0..8 {
        all.row_bytes[tile] = 4 * if matches!(tile, 4 | 5) { run } else { TILE } as u16;
        all.rows[tile] = if tile >= 6 { run } else { TILE } as u8;
    }
    all
}

/// The process must have permission. Of each 16 rows only the first one's offsets count, and all have the first pitches.
pub(super) fn multiply(tile: &MacroTile<f32>, work: Work, queue: &mut Prefetcher) {
    let Work { is_integer, run, products, output } = work;
    let (rows, steps, Level::Avx512(simd, _)) = (tile.m_offsets.offsets(), tile.k_offsets.offsets(), level()) else {
        unreachable!("AMX comes with AVX-512")
    };
    assert!(output.is_none_or(|output| output.rows.offsets().len() <= rows.len()));
    assert!(rows.len().is_multiple_of(TILE) && (1..=TILE).contains(&run) && !steps.is_empty());
    let (pitches, panels) = ([0, 1].map(|side| rows[1][side] - rows[0][side]), tile.n.div_ceil(NR));
    let [a_step, b_step] = tile.k_offsets.largest();
    tile.b.skip((tile.n.div_ceil(TILE) - 1) * tile.panel_pitch).part(b_step, run * TILE);
    for &[a, c] in rows.iter().step_by(TILE) {
        tile.a.skip(a).skip(a_step).part((TILE - 1) * pitches[0], run);
        tile.c.skip(c).part((TILE - 1) * pitches[1], tile.n.next_multiple_of(TILE));
    }

    let kernels = if is_integer { &KERNELS[1] } else { &KERNELS[0] };
    let runs = steps.len() / products;
    let l1_steps = runs.div_ceil(runs.div_ceil(L1_RUNS)) * products;
    // SAFETY: the process has permission, and the configuration is valid.
    unsafe { asm!("ldtilecfg [{}]", in(reg) &configuration(run), options(readonly, nostack, preserves_flags)) };
    // Sums are stored one call late, so that this overlaps the next products.
    let [mut staged, mut earlier] = [&mut { Staged::EMPTY }, &mut { Staged::EMPTY }];
    for (index, strip) in rows.chunks(2 * TILE).enumerate() {
        let [first, second] = [strip[0], strip[strip.len() - TILE]];
        for (pass, own) in steps.chunks(l1_steps).enumerate() {
            let output = output.filter(|_| (pass + 1) * l1_steps >= steps.len());
            for panel in 0..panels {
                let c = [first, second].map(|row| tile.c.as_mut_ptr().wrapping_add(row[1] + panel * NR));
                let start = staged.sums.as_mut_ptr().cast::<f32>();
                let (d, d_pitch) =
                    if output.is_some() { ([start, start.wrapping_add(TILE * NR)], NR) } else { (c, pitches[1]) };
                let operands = Operands {
                    a: [first, second].map(|row| tile.a.as_ptr().wrapping_add(row[0])),
                    b: [0, 1].map(|half| tile.b.as_ptr().wrapping_add((2 * panel + half) * tile.panel_pitch)),
                    c,
                    d,
                    pitches: [pitches[0], pitches[1], d_pitch].map(|pitch| 4 * pitch),
                    adds: pass > 0 || tile.beta != 0.0,
                };
                let kernel = kernels[usize::from(strip.len() > TILE)][usize::from(tile.n - panel * NR > TILE)];
                // SAFETY: the tiles are configured, and the furthest rows and steps were found in bounds above.
                unsafe { kernel(&operands, own, queue.take(simd, PREFETCHES * own.len())) };
                if let Some(output) = &output {
                    staged.place = Some((index * NR, nth_block(tile.n, NR, panel)));
                    std::mem::swap(&mut staged, &mut earlier);
                    // SAFETY: the level and `is_permitted` vouch for the features, and a kernel has written the sums.
                    unsafe { staged.flush(output, is_integer) };
                }
            }
        }
    }
    if let Some(output) = &output {
        // SAFETY: as in the loop.
        unsafe { earlier.flush(output, is_integer) };
    }
    // SAFETY: it only clears the tiles, which keeps them out of context switches and signal frames.
    unsafe { asm!("tilerelease", options(nomem, nostack, preserves_flags)) };
}

struct Operands {
    a: [*const f32; 2],
    b: [*const f32; 2],
    c: [*mut f32; 2],
    /// Where the sums go.
    d: [*mut f32; 2],
    /// Of `a`, `c` and `d`, in bytes.
    pitches: [usize; 3],
    adds: bool,
}

type Kernel = unsafe fn(&Operands, &[[usize; 2]], &[usize]);

/// By type, and by whether there is a second tile of rows and of columns.
const KERNELS: [[[Kernel; 2]; 2]; 2] = [kernels::<false>(), kernels::<true>()];

const fn kernels<const INTEGER: bool>() -> [[Kernel; 2]; 2] {
    [[kernel::<INTEGER, 1, 1>, kernel::<INTEGER, 1, 2>], [kernel::<INTEGER, 2, 1>, kernel::<INTEGER, 2, 2>]]
}

/// # Safety
/// The tiles must be configured, and each that the operands and `steps` name must be in bounds.
unsafe fn kernel<const INTEGER: bool, const ROWS: usize, const COLUMNS: usize>(
    &Operands { a, b, c, d, pitches: [a_pitch, c_pitch, d_pitch], adds }: &Operands,
    steps: &[[usize; 2]],
    mut lines: &[usize],
) {
    macro_rules! load {
        ($name:literal, $tile:expr, $from:expr, $pitch:expr) => {
            asm!(
                concat!($name, " tmm{}, [{} + {}]"), const $tile, in(reg) $from, in(reg) $pitch,
                options(readonly, nostack, preserves_flags),
            )
        };
    }
    macro_rules! for_each_accumulator {
        (|$row:ident, $column:ident| $body:expr) => {
            for_each_accumulator!($row, $column, $body, (0 0) (0 1) (1 0) (1 1))
        };
        ($row:ident, $column:ident, $body:expr, $(($i:literal $j:literal))*) => {$({
            const $row: usize = $i;
            const $column: usize = $j;
            if $row < ROWS && $column < COLUMNS {
                $body
            }
        })*};
    }
    // SAFETY: the caller vouches for the memory. The compiler never uses tiles, and keeps these statements in order.
    unsafe {
        for_each_accumulator!(|I, J| match adds {
            true => load!("tileloadd", 2 * I + J, c[I].add(J * TILE), c_pitch),
            false => asm!("tilezero tmm{}", const 2 * I + J, options(nomem, nostack, preserves_flags)),
        });
        let mut loaded = [usize::MAX; 2];
        for &step in steps {
            for_each_accumulator!(|I, J| {
                if J == 0 && step[0] != loaded[0] {
                    load!("tileloadd", 4 + I, a[I].add(step[0]), a_pitch);
                }
                if I == 0 && step[1] != loaded[1] {
                    load!("tileloaddt1", 6 + J, b[J].add(step[1]), 4 * TILE);
                }
                match INTEGER {
                    true => {
                        asm!("tdpbssd tmm{}, tmm{}, tmm{}", const 2 * I + J, const 4 + I, const 6 + J, options(nomem, nostack))
                    }
                    false => {
                        asm!("tdpbf16ps tmm{}, tmm{}, tmm{}", const 2 * I + J, const 4 + I, const 6 + J, options(nomem, nostack))
                    }
                }
            });
            let now;
            ((now, lines), loaded) = (lines.split_at(PREFETCHES.min(lines.len())), step);
            now.iter().copied().for_each(Prefetcher::issue);
        }
        for_each_accumulator!(|I, J| asm!(
            "tilestored [{} + {}], tmm{}", in(reg) d[I].add(J * TILE), in(reg) d_pitch, const 2 * I + J,
            options(nostack, preserves_flags),
        ));
    }
}
