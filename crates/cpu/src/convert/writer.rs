//! A write-combining buffer between a kernel and its [`Sink`].

use anyroc_core::tensor::Input;

use super::Sink;
use crate::memory::cache::{self, LINE};
use crate::memory::{View, ViewMut};
use crate::simd::Real;

/// The elements that a kernel may write past the end of a run: two of the widest registers.
pub const SLACK: usize = 32;

/// A writer flushes once it holds this many elements. Longer bursts of stores would stall the kernel.
const FLUSH_LEN: usize = 512;

/// A function like [`Sink::store`].
pub type Store<'a, R> = fn(&Sink<'a>, from: View<R>, at: usize, stride: usize);

/// Joins runs that are adjacent in the output, so that even short ones leave as whole cache lines, which a large output
/// gets as non-temporal stores. It flushes when it is dropped.
pub struct Writer<'a, R: Real> {
    sink: Sink<'a>,
    pub store: Store<'a, R>,
    stride: usize,
    buffer: ViewMut<'a, R>,
    /// The output offset of the first of the `len` elements in the buffer.
    start: usize,
    len: usize,
}

/// The length of the buffer that a [`Writer`] needs for runs of at most `longest`.
pub fn writer_len(longest: usize) -> usize {
    FLUSH_LEN + longest + SLACK
}

impl<'a, R: Real> Writer<'a, R> {
    /// `inputs` are those that may be the output.
    pub fn new(sink: Sink<'a>, stride: usize, inputs: &[Input], buffer: ViewMut<'a, R>) -> Self {
        let sink = sink.non_temporal_if(stride <= 1 && cache::overflows(sink.bytes.len()), inputs);
        Self { sink, store: Sink::store, stride: stride.max(1), buffer, start: 0, len: 0 }
    }

    /// Room for the `len` elements from `offset` on, plus [`SLACK`]. It must be filled before the next call.
    #[inline(always)]
    pub fn run(&mut self, offset: usize, len: usize) -> ViewMut<'a, R> {
        if offset != self.start + self.len * self.stride {
            self.flush(0);
            self.start = offset;
        } else if self.len >= FLUSH_LEN {
            self.flush_lines(offset);
        }
        self.len += len;
        self.buffer.part(self.len - len, len + SLACK)
    }

    /// Holds back the partial cache line before `end`, which a non-temporal store could not fill.
    #[inline(never)]
    fn flush_lines(&mut self, end: usize) {
        let (in_last_line, size) = (self.sink.as_source().address(end) % LINE, self.sink.data_type.size());
        self.flush(if self.sink.non_temporal { in_last_line >> size.trailing_zeros() } else { 0 });
    }

    #[inline(never)]
    fn flush(&mut self, kept: usize) {
        let count = self.len - kept;
        if count > 0 {
            (self.store)(&self.sink, *self.buffer.part(0, count), self.start, self.stride);
        }
        if kept > 0 {
            self.buffer.copy_from(0, *self.buffer.part(count, kept));
        }
        (self.start, self.len) = (self.start + count * self.stride, kept);
    }
}

impl<R: Real> Drop for Writer<'_, R> {
    fn drop(&mut self) {
        // A second panic would abort the process.
        if !std::thread::panicking() {
            self.flush(0);
        }
        self.sink.fence();
    }
}

/// Rounds a buffer's length up so that the next buffer is aligned too.
pub fn padded(len: usize) -> usize {
    len.next_multiple_of(SLACK)
}
