//! Results on their way from a buffer to the output, past the cache.
//!
//! Only whole lines can pass the cache by, and short rows seldom fill them. So a block is made in a buffer, and goes
//! out line by line while the next is being made: memory is then read and written at once, as it is by a copy.

use crate::memory::cache::{self, LINE};
use crate::memory::{View, ViewMut};
use crate::simd::*;

#[derive(Clone, Copy)]
pub struct WriteBuffer<'a> {
    from: View<'a, u8>,
    to: ViewMut<'a, u8>,
    /// The whole lines of both that have yet to go.
    lines: (View<'a, Line>, ViewMut<'a, Line>),
}

type Line = [u8; LINE];

impl<'a> WriteBuffer<'a> {
    pub fn empty() -> Self {
        let (from, to) = (View::of(&[]), ViewMut::of(&mut []));
        Self { from, to, lines: (from.cast(), to.cast()) }
    }

    /// `to` sets the length.
    #[inline]
    pub fn new(from: View<'a, u8>, to: ViewMut<'a, u8>) -> Self {
        let (address, len) = (to.as_ptr().addr(), to.len());
        // The partial lines at the ends go through the cache, where a miss would hold up every later store.
        for (edge, at) in [(address, 0), (address + len, len - 1)] {
            if !edge.is_multiple_of(LINE) {
                to.prefetch(at);
            }
        }
        let (from, head) = (from.part(0, len), head(to));
        Self { from, to, lines: (from.skip(head).cast(), to.skip(head).cast()) }
    }

    /// Sends one line, if a whole one is left.
    #[inline(always)]
    pub fn flush_line<S: Simd>(&mut self, simd: S) -> bool {
        let (from, to) = self.lines;
        if to.is_empty() || from.is_empty() {
            return false;
        }
        self.lines = (from.part(1, from.len() - 1), to.part(1, to.len() - 1));
        crate::copy::copy_line_nt(simd, from.part(0, 1).cast(), to.part(0, 1).cast());
        true
    }

    #[inline(always)]
    pub fn flush<S: Simd>(mut self, simd: S) {
        while self.flush_line(simd) {}
        let (head, len) = (head(self.to), self.to.len());
        for edge in [0..head, len - (len - head) % LINE..len] {
            if !edge.is_empty() {
                self.to.copy_from(edge.start, self.from.part(edge.start, edge.len()));
            }
        }
    }
}

/// The bytes before the first whole line.
#[inline(always)]
fn head(bytes: ViewMut<u8>) -> usize {
    cache::to_line_start(bytes.as_ptr()).min(bytes.len())
}
