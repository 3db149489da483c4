//! Writes output runs past the cache, piece by piece, wherever in a cache line they start.

use super::runs::{copy_bytes, stream_lines};
use crate::memory::ViewMut;
use crate::memory::cache::LINE;
use crate::simd::*;

/// The next piece of each of several runs. It is at least a line long unless it closes them.
pub struct Pieces<'a> {
    pub y: ViewMut<'a, u8>,
    /// A piece goes `start` bytes after its row.
    pub y_rows: &'a [usize],
    pub start: usize,
    pub stage: ViewMut<'a, u8>,
    /// Where each piece is put together. The line before it is free.
    pub stage_rows: &'a [usize],
    /// The last line of each run's previous piece.
    pub carried: ViewMut<'a, [u8; LINE]>,
    pub bytes: usize,
    pub opens: bool,
    pub closes: bool,
}

impl Pieces<'_> {
    /// Comes before the stage is filled, so that these stores are done by the time that `flush` reads across them.
    #[inline(always)]
    pub fn prepare(&self) {
        if !self.opens {
            for (run, row) in self.stage_rows.iter().enumerate() {
                self.stage.part(row - LINE, LINE).cast().set(0, self.carried.get(run));
            }
        }
        // A partial line is read before it is written, and would hold up every store behind it.
        for (is_an_end, end) in [(self.opens, self.start), (self.closes, self.start + self.bytes)] {
            if is_an_end {
                let is_partial = |at: &usize| !(self.y.as_ptr().addr() + at).is_multiple_of(LINE);
                self.y_rows.iter().map(|row| row + end).filter(is_partial).for_each(|at| self.y.prefetch(at));
            }
        }
    }

    #[inline(always)]
    pub fn flush<S: Simd>(&self, simd: S) {
        // Nearly all pieces are one of the first two kinds, whose loops vanish.
        match (self.opens, self.closes, self.bytes) {
            (false, false, LINE) => self.flush_as(simd, false, false, LINE),
            (false, false, 128) => self.flush_as(simd, false, false, 128),
            (opens, closes, bytes) => self.flush_as(simd, opens, closes, bytes),
        }
    }

    #[inline(always)]
    fn flush_as<S: Simd>(&self, simd: S, opens: bool, closes: bool, bytes: usize) {
        for (run, (y_row, stage_row)) in self.y_rows.iter().zip(self.stage_rows).enumerate() {
            let (at, staged) = (y_row + self.start, self.stage.part(stage_row - LINE, LINE + bytes));
            let unfinished = (self.y.as_ptr().addr() + at) % LINE;
            let (mut from, mut to) = match opens {
                true => (*staged.skip(LINE), self.y.part(at, bytes)),
                false => (*staged.skip(LINE - unfinished), self.y.part(at - unfinished, unfinished + bytes)),
            };
            if opens && unfinished > 0 {
                let head = bytes.min(LINE - unfinished);
                copy_bytes(simd, from, to.part(0, head));
                (from, to) = (from.skip(head), to.skip(head));
            }
            let whole = if opens || !bytes.is_multiple_of(LINE) { to.len() / LINE * LINE } else { bytes };
            stream_lines(simd, from, to.part(0, whole));
            if closes {
                copy_bytes(simd, from.skip(whole), to.skip(whole));
            } else {
                self.carried.set(run, staged.part(bytes, LINE).cast().get(0));
            }
        }
    }
}
