//! Packs a matrix as words, and finds the range of its exponents on the way.
//!
//! One loop reads along K, which gives rows of words, as `a` has them. The other interleaves a few lines that lie along
//! the rows, which gives the layout of `b`. Where the source runs the other way, a transpose of words follows in L1.

use anyroc_core::tensor::{Axis, DataType};
use half::{bf16, f16};

use super::{Dot, Exponents};
use crate::convert::Source;
use crate::copy::{Block, Tile, copy_block, transpose};
use crate::index::ranges;
use crate::memory::cache::{LINE, starts_line};
use crate::memory::{View, ViewMut};
use crate::simd::*;

/// The sides of a block that is transposed: along the direction in which it is read, and across.
const LONG: usize = 64;
const SHORT: usize = 16;

/// The scratch memory that packing needs: a block of each part, and one that is gathered.
pub const SPARE_WORDS: usize = 5 * LONG * SHORT;

/// The rows of a block lie too far apart for the hardware prefetcher.
const PREFETCH_BYTES: usize = 4096;

const HIGH_HALF: u32 = 0xffff_0000;

/// Where a matrix is packed.
#[derive(Clone, Copy)]
pub struct Words<'a> {
    pub to: ViewMut<'a, f32>,
    /// Along K. Those beyond the matrix become zeros.
    pub len: usize,
    /// From one row of `a` to the next, or from one panel of `b` to the next.
    pub pitch: usize,
    pub part_pitch: usize,
    pub spare: ViewMut<'a, f32>,
}

/// Rows and K, with the strides of both.
#[derive(Clone, Copy)]
struct Matrix<'a> {
    source: Source<'a>,
    at: usize,
    lens: [usize; 2],
    strides: [usize; 2],
}

impl Dot {
    /// The source has the unit's type, or is f32, which becomes as many parts as that type has. `lens` and `strides` are by row and by K.
    pub fn pack_a(self, source: Source, at: usize, lens: [usize; 2], strides: [usize; 2], words: Words) -> Exponents {
        self.pack(Matrix { source, at, lens, strides }, words, false)
    }

    /// The same for `b`, whose rows become the columns of panels.
    pub fn pack_b(self, source: Source, at: usize, lens: [usize; 2], strides: [usize; 2], words: Words) -> Exponents {
        self.pack(Matrix { source, at, lens, strides }, words, true)
    }

    fn pack(self, matrix: Matrix, words: Words, is_b: bool) -> Exponents {
        let (nr, per_word) = (self.nr(), self.per_word());
        let [rows_are_dense, k_is_dense] = [0, 1].map(|dim| matrix.strides[dim] == 1 || matrix.lens[dim] <= 1);
        let flip = if is_b && self.unit.row().is_biased { 0x8080_8080 } else { 0 };
        let pass = |matrix: Matrix, to, len, pitches, part_pitch| {
            self.run_pass(matrix, Pass { to, len, pitches, part_pitch, parts: self.parts(), flip })
        };
        match is_b {
            true if rows_are_dense => return pass(matrix, words.to, words.len, [nr, words.pitch], words.part_pitch),
            false
                if k_is_dense
                    && words.len <= SHORT / 2
                    && [matrix.strides[0], words.pitch] == [matrix.lens[1], words.len] =>
            {
                return self.pack_pixels(matrix, words);
            }
            false if k_is_dense => return pass(matrix, words.to, words.len, [words.pitch, 0], words.part_pitch),
            _ => {}
        }

        let (mut exponents, interleaves) = (Exponents::NONE, rows_are_dense && !k_is_dense);
        let [height, width] = if interleaves { [LONG, SHORT] } else { [SHORT.min(nr), LONG] };
        let [row_pitch, word_pitch] = if is_b { [1, nr] } else { [words.pitch, 1] };
        let spare_rows: [_; SHORT] = std::array::from_fn(|row| 4 * row * LONG);
        let packed_rows: [_; LONG] = std::array::from_fn(|row| 4 * row * row_pitch.max(word_pitch));
        for rows in ranges(0..matrix.lens[0], height) {
            for own in ranges(0..words.len, width) {
                let k = matrix.lens[1].saturating_sub(own.start * per_word).min(own.len() * per_word);
                let first = if k == 0 { 0 } else { own.start * per_word };
                let at = matrix.at + rows.start * matrix.strides[0] + first * matrix.strides[1];
                let mut block = Matrix { at, lens: [rows.len(), k], ..matrix };
                if !rows_are_dense && !k_is_dense {
                    block = gather(block, words.spare.skip(3 * LONG * SHORT));
                }
                let top = if is_b { rows.start / nr * words.pitch + rows.start % nr } else { rows.start * row_pitch };
                let to = words.to.skip(top + own.start * word_pitch);
                if !is_b && !interleaves {
                    exponents.merge(pass(block, to, own.len(), [words.pitch, 0], words.part_pitch));
                    continue;
                }
                exponents.merge(pass(block, words.spare, own.len(), [LONG, usize::from(interleaves)], LONG * SHORT));
                let [read, written] = if interleaves { [own.len(), rows.len()] } else { [rows.len(), own.len()] };
                for part in 0..self.parts() {
                    let (x, y) =
                        (words.spare.skip(part * LONG * SHORT).cast(), to.skip(part * words.part_pitch).cast());
                    let (x_rows, y_rows) = (&spare_rows[..read], &packed_rows[..written]);
                    transpose(&Tile { x: *x, x_rows, y, y_rows, non_temporal: false }, 4);
                }
            }
        }
        exponents
    }

    /// Short rows that follow on from each other on both sides, such as the pixels of an image, are packed as one.
    fn pack_pixels(self, matrix: Matrix, words: Words) -> Exponents {
        let (Matrix { source, at, lens: [rows, k], .. }, mut exponents) = (matrix, Exponents::NONE);
        let (size, padded) = (source.data_type().size(), words.len * self.per_word());
        for rows in ranges(0..rows, 2 * SPARE_WORDS / (padded * size)) {
            let (mut source, mut at) = (source, at + rows.start * k);
            if padded > k {
                let from = source.bytes().part(at * size, rows.len() * k * size);
                dispatch!(simd => pad_rows(simd, from, words.spare.cast(), [k * size, padded * size]));
                (source, at) = (Source::of(*words.spare.cast(), source.data_type()), 0);
            }
            let (to, len) = (words.to.skip(rows.start * words.len), rows.len() * words.len);
            let pass = Pass { to, len, pitches: [len, 0], part_pitch: words.part_pitch, parts: self.parts(), flip: 0 };
            exponents
                .merge(self.run_pass(Matrix { source, at, lens: [1, rows.len() * padded], strides: [0, 1] }, pass));
        }
        exponents
    }

    fn run_pass(self, matrix: Matrix, pass: Pass) -> Exponents {
        match (matrix.source.data_type(), self.per_word()) {
            (DataType::I8, 4) => pass.run::<i8, 4>(matrix),
            (DataType::I8, _) => pass.run::<i8, 2>(matrix),
            (DataType::Bf16, _) => pass.run::<bf16, 2>(matrix),
            (DataType::F16, _) => pass.run::<f16, 2>(matrix),
            _ => pass.run::<f32, 2>(matrix),
        }
    }
}

/// Lengthens rows of `len` bytes to `pitch`, with zeros. `to` needs room for one more register.
#[inline(always)]
fn pad_rows<S: Simd>(simd: S, from: View<u8>, to: ViewMut<u8>, [len, pitch]: [usize; 2]) {
    let rows = S::u8s::LEN / pitch;
    if rows == 0 {
        to.part(0, from.len() / len * pitch).fill(0);
        return (0..from.len() / len).for_each(|row| to.copy_from(row * pitch, from.part(row * len, len)));
    }
    let mut table = S::u8s::splat(simd, u8::MAX);
    for (row, bytes) in table.as_mut_slice().chunks_exact_mut(pitch).enumerate() {
        bytes[..len].iter_mut().enumerate().for_each(|(at, byte)| *byte = (row * len + at) as u8);
    }
    for (step, at) in (0..from.len()).step_by(rows * len).enumerate() {
        to.store_bits(step * rows * pitch, first_bytes(simd, from.skip(at), S::u8s::LEN).swizzle_dyn_precise(table));
    }
}

/// Copies a block to `spare`, with stride 1 along K.
fn gather<'a>(Matrix { source, at, lens: [rows, k], strides }: Matrix<'a>, spare: ViewMut<'a, f32>) -> Matrix<'a> {
    if k > 0 {
        let (run, rows) = (Axis { len: k, strides: [1, strides[1]] }, Axis { len: rows, strides: [k, strides[0]] });
        copy_block(
            source.bytes(),
            spare.cast(),
            source.data_type().size(),
            &Block { offsets: [0, at], run, rows },
            false,
        );
    }
    Matrix { source: Source::of(*spare.cast(), source.data_type()), at: 0, lens: [rows, k], strides: [k, 1] }
}

/// One of the two loops.
#[derive(Clone, Copy)]
struct Pass<'a> {
    to: ViewMut<'a, f32>,
    len: usize,
    /// Along K: the pitch of the rows, and 0. Otherwise the columns of a panel, and the pitch of the panels.
    pitches: [usize; 2],
    part_pitch: usize,
    parts: usize,
    flip: u32,
}

impl Pass<'_> {
    #[inline(never)]
    fn run<T: Element, const PER_WORD: usize>(self, matrix: Matrix) -> Exponents {
        let (from, Matrix { lens, strides, .. }) = (matrix.source.typed::<T>().skip(matrix.at), matrix);
        match self.pitches[1] {
            0 => dispatch!(simd => self.along_k::<T, PER_WORD, _>(simd, from, lens, strides[0])),
            _ => dispatch!(simd => self.interleave::<T, PER_WORD, _>(simd, from, lens, strides[1])),
        }
    }

    #[inline(always)]
    fn along_k<T: Element, const PER_WORD: usize, S: Simd>(
        self,
        simd: S,
        from: View<T>,
        [rows, k]: [usize; 2],
        stride: usize,
    ) -> Exponents {
        let (lanes, mut range) = (S::u32s::LEN, ExponentRange::new(simd, self.parts));
        let whole = (k / PER_WORD).min(self.len) / lanes * lanes;
        let ahead = stride * PREFETCH_BYTES.div_ceil(k.max(1) * size_of::<T>()).min(rows);
        for row in 0..rows {
            let (from, to) = (from.part(row * stride, k), self.to.skip(row * self.pitches[0]));
            for at in (0..whole).step_by(lanes) {
                prefetch(from, ahead + at * PER_WORD, lanes * PER_WORD);
                let parts = range.words_of::<T, PER_WORD>(simd, from.part(at * PER_WORD, lanes * PER_WORD));
                self.store::<T, S>(simd, to.skip(at), lanes, parts);
            }
            for at in (whole..self.len).step_by(lanes) {
                let parts = range.words_of::<T, PER_WORD>(simd, from.skip(k.min(at * PER_WORD)));
                self.store::<T, S>(simd, to.skip(at), lanes.min(self.len - at), parts);
            }
        }
        range.finish::<T>()
    }

    /// It writes whole registers of columns.
    #[inline(always)]
    fn interleave<T: Element, const PER_WORD: usize, S: Simd>(
        self,
        simd: S,
        from: View<T>,
        [columns, k]: [usize; 2],
        stride: usize,
    ) -> Exponents {
        let ([nr, panel_pitch], lanes, mut range) = (self.pitches, S::u32s::LEN, ExponentRange::new(simd, self.parts));
        let (shift, ahead) =
            (nr.trailing_zeros(), stride * PREFETCH_BYTES.div_ceil(columns * size_of::<T>()).clamp(PER_WORD, 32));
        for word in 0..self.len {
            let mut lines = [from.part(0, 0); PER_WORD];
            for (index, line) in lines.iter_mut().enumerate().take(k.saturating_sub(word * PER_WORD)) {
                *line = from.part((word * PER_WORD + index) * stride, columns);
            }
            let to = inlined!(|at: usize| self.to.skip(word * nr + (at >> shift) * panel_pitch + (at & (nr - 1))));
            let whole = lines[PER_WORD - 1].len() / lanes * lanes;
            for at in (0..whole).step_by(lanes) {
                let mut pieces = lines;
                pieces.iter_mut().for_each(inlined!(|piece| *piece = piece.part(at, lanes)));
                if starts_line::<T>(at) {
                    pieces.iter().for_each(inlined!(|piece| prefetch(*piece, ahead, 1)));
                }
                self.store::<T, S>(simd, to(at), lanes, range.words_across(simd, pieces));
            }
            for at in (whole..columns).step_by(lanes) {
                let mut pieces = lines;
                pieces.iter_mut().for_each(inlined!(|piece| *piece = piece.skip(at.min(piece.len()))));
                self.store::<T, S>(simd, to(at), lanes, range.words_across(simd, pieces));
            }
        }
        range.finish::<T>()
    }

    #[inline(always)]
    fn store<T: Element, S: Simd>(self, simd: S, to: ViewMut<f32>, count: usize, parts: [S::u32s; 3]) {
        unroll!([0 1 2] part => if part == 0 || (is_split::<T>() && part < self.parts) {
            let words = if size_of::<T>() == 1 { parts[part] ^ self.flip } else { parts[part] };
            to.store_first(simd, part * self.part_pitch, count, words.bitcast());
        });
    }
}

#[inline(always)]
fn prefetch<T: Element>(from: View<T>, at: usize, count: usize) {
    (0..count).step_by(LINE / size_of::<T>()).for_each(|line| from.prefetch_l2(at + line));
}

const fn is_split<T: Element>() -> bool {
    matches!(T::TYPE, DataType::F32 | DataType::F16)
}

/// In each lane, the least and greatest magnitude so far, without the sign bit. The least is one too small, so that a
/// zero wraps around and does not count.
struct ExponentRange<S: Simd> {
    /// Whether an f32 becomes a single part, and so is rounded.
    rounds: bool,
    least: S::u32s,
    greatest: S::u32s,
}

impl<S: Simd> ExponentRange<S> {
    #[inline(always)]
    fn new(simd: S, parts: usize) -> Self {
        Self { rounds: parts == 1, least: S::u32s::splat(simd, u32::MAX), greatest: S::u32s::splat(simd, 0) }
    }

    #[inline(always)]
    fn finish<T: Element>(self) -> Exponents {
        let [least, greatest] = match T::TYPE {
            DataType::I8 => return Exponents::NONE,
            DataType::Bf16 => {
                let (least, greatest) = (self.least.bitcast::<S::u16s>(), self.greatest.bitcast::<S::u16s>());
                [(least.reduce_min() >> 8) as u8, (greatest.reduce_max() >> 8) as u8]
            }
            _ => [(self.least.reduce_min() >> 24) as u8, (self.greatest.reduce_max() >> 24) as u8],
        };
        Exponents { least, greatest }
    }

    /// Words that need no split.
    #[inline(always)]
    fn plain<T: Element>(&mut self, words: S::u32s) -> [S::u32s; 3] {
        if const { matches!(T::TYPE, DataType::Bf16) } {
            let doubled = words.bitcast::<S::u16s>() << 1;
            self.least = self.least.bitcast::<S::u16s>().min(doubled - 1).bitcast();
            self.greatest = self.greatest.bitcast::<S::u16s>().max(doubled).bitcast();
        }
        [words; 3]
    }

    /// Up to a register of elements. Each part is the high half of its lane. They are cut off, not rounded, so all have
    /// the value's sign.
    #[inline(always)]
    fn split<T: Element>(&mut self, simd: S, from: View<T>) -> [S::u32s; 3] {
        let bits = from.load_first(simd, 0, from.len()).bitcast::<S::u32s>();
        (self.least, self.greatest) = (self.least.min(bits + bits - 1), self.greatest.max(bits + bits));
        if const { size_of::<T>() == 4 } && self.rounds {
            return [bits + ((bits >> 16) & 1) + 0x7fff; 3];
        }
        let rest = inlined!(|bits: S::u32s| bits.bitcast::<S::f32s>() - (bits & HIGH_HALF).bitcast::<S::f32s>());
        let second = rest(bits).bitcast::<S::u32s>();
        [bits, second, rest(second).bitcast()]
    }

    /// A register of words from the start of a run along K.
    #[inline(always)]
    fn words_of<T: Element, const PER_WORD: usize>(&mut self, simd: S, from: View<T>) -> [S::u32s; 3] {
        if const { is_split::<T>() } {
            let (mut parts, high) = (self.split(simd, from), self.split(simd, from.skip(from.len().min(S::u32s::LEN))));
            unroll!([0 1 2] part => {
                parts[part] = parts[part].bitcast::<S::u16s>().unzip_high(high[part].bitcast::<S::u16s>()).bitcast()
            });
            return parts;
        }
        let bytes = first_bytes(simd, from.cast(), S::u32s::LEN * PER_WORD * size_of::<T>());
        let is_widened = size_of::<T>() * PER_WORD < 4;
        self.plain::<T>(if is_widened { bytes.bitcast::<S::i8s>().widen().0.bitcast() } else { bytes.bitcast() })
    }

    /// A register of words that each take one element of every line.
    #[inline(always)]
    fn words_across<T: Element, const PER_WORD: usize>(&mut self, simd: S, lines: [View<T>; PER_WORD]) -> [S::u32s; 3] {
        if const { is_split::<T>() } {
            let (mut parts, high) = (self.split(simd, lines[0]), self.split(simd, lines[1]));
            unroll!([0 1 2] part => parts[part] = (parts[part] >> 16) | (high[part] & HIGH_HALF));
            return parts;
        }
        let mut words = S::u32s::splat(simd, 0);
        unroll!(4, index => if index < PER_WORD {
            let bytes = first_bytes(simd, lines[index].cast(), S::u32s::LEN * size_of::<T>());
            let halves: S::u16s = match (size_of::<T>(), PER_WORD) {
                (2, _) => bytes.bitcast(),
                (_, 2) => bytes.bitcast::<S::i8s>().widen().0.bitcast(),
                _ => bytes.widen().0,
            };
            words |= halves.widen().0 << (index * 32 / PER_WORD) as u32;
        });
        self.plain::<T>(words)
    }
}

/// Up to `max` bytes, which is a constant, and then zeros.
#[inline(always)]
pub fn first_bytes<S: Simd>(simd: S, from: View<u8>, max: usize) -> S::u8s {
    if from.len() < max {
        return from.load_first_bits(simd, 0, from.len());
    }
    let mut bytes = S::u8s::splat(simd, 0);
    ViewMut::of(bytes.as_mut_slice()).copy_from(0, from.part(0, max));
    bytes
}
