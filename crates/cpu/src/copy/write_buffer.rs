//! A write buffer that turns unaligned output runs, made piece by piece, into whole-line non-temporal stores.

use super::runs::{copy_bytes, copy_lines_nt};
use crate::memory::ViewMut;
use crate::memory::cache::LINE;
use crate::simd::*;

/// The next piece of each of several runs. It is at least a cache line long, unless it is the last.
pub struct WriteBuffer<'a> {
    pub y: ViewMut<'a, u8>,
    /// A piece goes `start` bytes after its row.
    pub y_rows: &'a [usize],
    pub start: usize,
    pub buffer: ViewMut<'a, u8>,
    /// Where each piece is assembled. The cache line before it is free.
    pub buffer_rows: &'a [usize],
    /// The last cache line of each run's previous piece.
    pub carried: ViewMut<'a, [u8; LINE]>,
    pub bytes: usize,
    pub is_first: bool,
    pub is_last: bool,
}

impl WriteBuffer<'_> {
    /// Call it before the buffer is filled, so that these stores have retired when `flush` reads across them.
    #[inline(always)]
    pub fn prepare(&self) {
        if !self.is_first {
            for (run, row) in self.buffer_rows.iter().enumerate() {
                self.buffer.part(row - LINE, LINE).cast().set(0, self.carried.get(run));
            }
        }
        // A partial cache line is read before it is written, and that miss would stall every later store.
        for (is_an_end, end) in [(self.is_first, self.start), (self.is_last, self.start + self.bytes)] {
            if is_an_end {
                let is_partial = |at: &usize| !(self.y.as_ptr().addr() + at).is_multiple_of(LINE);
                self.y_rows.iter().map(|row| row + end).filter(is_partial).for_each(|at| self.y.prefetch(at));
            }
        }
    }

    #[inline(always)]
    pub fn flush<S: Simd>(&self, simd: S) {
        // Nearly all pieces are of the first two kinds, for which the loops unroll away.
        match (self.is_first, self.is_last, self.bytes) {
            (false, false, LINE) => self.flush_as(simd, false, false, LINE),
            (false, false, 128) => self.flush_as(simd, false, false, 128),
            (is_first, is_last, bytes) => self.flush_as(simd, is_first, is_last, bytes),
        }
    }

    #[inline(always)]
    fn flush_as<S: Simd>(&self, simd: S, is_first: bool, is_last: bool, bytes: usize) {
        for (run, (y_row, buffer_row)) in self.y_rows.iter().zip(self.buffer_rows).enumerate() {
            let (at, buffered) = (y_row + self.start, self.buffer.part(buffer_row - LINE, LINE + bytes));
            let unfinished = (self.y.as_ptr().addr() + at) % LINE;
            let (mut from, mut to) = match is_first {
                true => (*buffered.skip(LINE), self.y.part(at, bytes)),
                false => (*buffered.skip(LINE - unfinished), self.y.part(at - unfinished, unfinished + bytes)),
            };
            if is_first && unfinished > 0 {
                let head = bytes.min(LINE - unfinished);
                copy_bytes(simd, from, to.part(0, head));
                (from, to) = (from.skip(head), to.skip(head));
            }
            let whole = if is_first || !bytes.is_multiple_of(LINE) { to.len() / LINE * LINE } else { bytes };
            copy_lines_nt(simd, from, to.part(0, whole));
            if is_last {
                copy_bytes(simd, from.skip(whole), to.skip(whole));
            } else {
                self.carried.set(run, buffered.part(bytes, LINE).cast().get(0));
            }
        }
    }
}
