//! Packs the microkernel's `b`: a block at a time, or constant weights whole and once.

use std::sync::{Arc, Mutex};

use anyroc_core::error::Result;

use super::dot::{Dot, Exponents, SPARE_WORDS, Words};
use super::{Arch, Matmul};
use crate::convert::{Source, axis};
use crate::index::nth_block;
use crate::memory::{Form, Forms, Scratch, ViewMut};
use crate::pool;
use crate::simd::*;

/// Packs a matrix in panels of NR columns, each row-major.
pub fn pack_panels<R: Real>(
    source: Source,
    at: usize,
    [n, ks]: [usize; 2],
    [column, step]: [usize; 2],
    packed_b: ViewMut<R>,
    arch: Arch,
) {
    let panel = arch.nr;
    let (whole, tail, down) = (n / panel, n % panel, axis(ks, step, panel));
    if whole > 0 {
        source.read(at, packed_b, &[axis(panel, column, 1), down, axis(whole, panel * column, ks * panel)]);
    }
    if tail > 0 {
        let last = packed_b.part(whole * ks * panel, ks * panel);
        if tail & (arch.fma_lanes - 1) != 0 {
            // The unused lanes are multiplied too, and stale subnormals there would be slow.
            last.fill(R::ZERO);
        }
        source.read(at + whole * panel * column, last, &[axis(tail, column, 1), down]);
    }
}

/// How a packed `b` is laid out: panels, each with its parts, each with rows of `nr`.
#[derive(Clone, Copy)]
pub struct Panels {
    pub nr: usize,
    pub part_pitch: usize,
    pub pitch: usize,
}

impl Panels {
    pub fn new(dot: Option<Dot>, k: usize, arch: Arch) -> Self {
        let (nr, rows, parts) = dot.map_or((arch.nr, k, 1), |dot| (dot.nr(), dot.words(k), dot.parts()));
        Self { nr, part_pitch: rows * nr, pitch: parts * rows * nr }
    }

    pub fn len(self, n: usize) -> usize {
        n.div_ceil(self.nr).saturating_mul(self.pitch)
    }
}

/// Packs constant weights in `pieces`, each with some scratch memory.
pub fn pack_in_parallel(
    spare_len: usize,
    pieces: usize,
    pack: impl Fn(usize, ViewMut<f32>) -> Exponents + Sync,
) -> Result<Exponents> {
    let (all, threads) = (Mutex::new(Exponents::NONE), pool::threads().min(pieces));
    let mut spare = Scratch::new(threads, spare_len)?;
    let spare = spare.parts();
    pool::run(threads, pieces, |piece, thread| {
        let exponents = pack(piece, spare(thread));
        all.lock().expect("merging cannot panic").merge(exponents);
    });
    Ok(all.into_inner().expect("merging cannot panic"))
}

/// All of a `b` that the batch shares, with whole K in each panel, so that any blocking can use it.
pub fn constant_panels<R: Real>(forms: &Forms, source: Source, matmul: &Matmul, dot: Option<Dot>) -> Result<Arc<Form>> {
    let (Matmul { n, k, b, .. }, arch) = (*matmul, Arch::of::<R>());
    let panels = Panels::new(dot, k, arch);
    let key = ("panels", [dot.map_or(0, Dot::key), n, k, b.strides[0], b.strides[1], 0, 0, 0, 0, 0]);
    forms.get::<R>(key, panels.len(n), |to| {
        pack_in_parallel(SPARE_WORDS, n.div_ceil(panels.nr), |panel, spare| {
            let (columns, to) = (nth_block(n, panels.nr, panel), to.skip(panel * panels.pitch));
            let (at, lens) = (b.at(0, [columns.start, 0]), [columns.len(), k]);
            let Some(dot) = dot else {
                pack_panels(source, at, lens, b.strides, to, arch);
                return Exponents::NONE;
            };
            let Panels { part_pitch, pitch, .. } = panels;
            dot.pack_b(
                source,
                at,
                lens,
                b.strides,
                Words { to: to.cast(), len: dot.words(k), pitch, part_pitch, spare },
            )
        })
    })
}
