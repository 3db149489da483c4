//! Strided copies that convert elements, for packing and unpacking.
//!
//! Whole registers move where both sides have a unit stride: directly if it is in the same loop, and through a
//! transpose in registers if not. Short or strided rows take a [`Permutation`]. L1 or the shuffle port bounds the speed.
#![allow(unsafe_code)]

use anyroc_core::tensor::Axis;
use tinyvec::ArrayVec;

use super::permutation::Permutation;
use super::{UNSCALED, runs};
use crate::memory::cache::PREFETCH_BYTES;
use crate::memory::{View, ViewMut};
use crate::simd::*;

/// One loop of a copy, with the stride that it reads by and the one that it writes by.
pub type Loop = Axis<2>;

pub fn axis(len: usize, from: usize, to: usize) -> Loop {
    Axis { len, strides: [from, to] }
}

/// The same loops for a copy in the other direction.
pub fn reversed<const N: usize>(loops: [Loop; N]) -> [Loop; N] {
    loops.map(|Loop { len, strides }| axis(len, strides[1], strides[0]))
}

/// The cycles to choose a permutation and fill its tables.
const PERMUTATION_SETUP: usize = 100;

/// A copy's loops, sorted and merged. `along` has the least write stride, and `across` the least other read stride.
pub struct CopyNest {
    along: Loop,
    across: Loop,
    outer: ArrayVec<[Loop; 6]>,
}

impl CopyNest {
    #[inline]
    pub fn new(loops: &[Loop]) -> Self {
        let mut outer = ArrayVec::<[Loop; 6]>::new();
        for &next in loops.iter().filter(|axis| axis.len != 1) {
            let place = outer.iter().position(|axis| axis.strides[1] > next.strides[1]);
            outer.insert(place.unwrap_or(outer.len()), next);
        }
        for index in (1..outer.len()).rev() {
            let inner = outer[index - 1];
            if inner.strides.map(|stride| stride * inner.len) == outer[index].strides {
                outer[index - 1].len *= outer.remove(index).len;
            }
        }
        let along = if outer.is_empty() { axis(1, 1, 1) } else { outer.remove(0) };
        let nearest = (0..outer.len()).min_by_key(|&index| outer[index].strides[0].wrapping_sub(1));
        Self { along, across: nearest.map_or(axis(1, 0, 0), |index| outer.remove(index)), outer }
    }

    /// Visits the offsets of the outer loops.
    #[inline(always)]
    pub(super) fn planes(&self, mut visit: impl FnMut([usize; 2])) {
        let (mut position, mut offsets) = ([0; 6], [0; 2]);
        'planes: loop {
            visit(offsets);
            for (axis, index) in self.outer.iter().zip(&mut position) {
                *index += 1;
                if *index < axis.len {
                    offsets = [offsets[0] + axis.strides[0], offsets[1] + axis.strides[1]];
                    continue 'planes;
                }
                offsets = [0, 1].map(|side| offsets[side] - (axis.len - 1) * axis.strides[side]);
                *index = 0;
            }
            return;
        }
    }

    /// Visits the offsets of each run of the innermost loop.
    #[inline(always)]
    pub fn for_each_line(&self, mut visit: impl FnMut([usize; 2], Loop)) {
        self.planes(inlined!(|start: [usize; 2]| {
            for line in 0..self.across.len {
                visit([start[0] + line * self.across.strides[0], start[1] + line * self.across.strides[1]], self.along)
            }
        }))
    }

    /// Returns false unless the runs are dense and the processor has an instruction for it.
    pub fn narrow_to_bf16<R: Real>(&self, from: View<R>, to: ViewMut<half::bf16>) -> bool {
        #[cfg(target_arch = "x86_64")]
        return size_of::<R>() == 4 && self.along.strides == [1, 1] && super::bf16::narrow(self, from.cast(), to);
        #[cfg(not(target_arch = "x86_64"))]
        return from.is_empty() && to.is_empty();
    }

    /// Whether the runs are so short that a loop across them is faster.
    fn is_narrow(&self) -> bool {
        self.along.len < 8 && self.across.len > 2 * self.along.len
    }

    /// The cycles for the two inner loops without a permutation, if a register holds `lanes` elements.
    fn plane_cycles(&self, lanes: usize) -> usize {
        let Self { along, across, .. } = *self;
        let registers = along.len.div_ceil(lanes);
        match (along.strides, across.strides[0]) {
            ([1, 1], _) => across.len * (3 + registers),
            ([_, 1], 1) if 2 * across.len <= lanes => registers * (16 + lanes * lanes.ilog2() as usize / 2),
            ([_, 1], 1) => registers * across.len.div_ceil(lanes) * (10 + lanes * lanes.ilog2() as usize),
            ([2, 1], _) if !self.is_narrow() => across.len * (3 + 6 * registers),
            _ => along.len * across.len + 6 * if self.is_narrow() { along.len } else { across.len },
        }
    }

    fn plane_count(&self) -> usize {
        self.outer.iter().map(|axis| axis.len).product()
    }

    /// One that is faster than the other ways to copy elements of this many bytes, with its setup.
    #[inline]
    fn permutation(&self, bytes: usize) -> Option<Permutation> {
        let Self { along, across, .. } = *self;
        let lanes = permutable_lanes()? * 4 / bytes;
        let fills_registers = along.strides[1] == 1
            && (along.strides[0] == 1 && 2 * along.len > lanes
                || across.strides[0] == 1 && along.len.min(across.len) >= lanes);
        if fills_registers || along.len.min(across.len) == 0 {
            return None;
        }
        let (usual, planes) = (self.plane_cycles(lanes), self.plane_count());
        let permutation = (usual * planes > PERMUTATION_SETUP).then(|| Permutation::new([along, across], bytes))?;
        permutation.filter(|permutation| permutation.cycles * planes + PERMUTATION_SETUP < usual * planes)
    }

    /// About the cycles to copy elements of this many bytes within L1.
    pub fn cycles(&self, bytes: usize, lanes: usize) -> usize {
        let (setup, plane) = match self.permutation(bytes) {
            Some(permutation) => (PERMUTATION_SETUP, permutation.cycles),
            None => (0, self.plane_cycles(lanes)),
        };
        100 + setup + self.plane_count() * (8 + plane)
    }

    /// One element at a time. `convert` also gets a view of the element that it replaces.
    #[inline(never)]
    pub fn each<A: Element, B: Element>(&self, from: View<A>, to: ViewMut<B>, convert: impl Fn(A, View<B>) -> B) {
        if self.along.len == 0 {
            return;
        }
        let [along, across] = if self.is_narrow() { [self.across, self.along] } else { [self.along, self.across] };
        let spans = along.strides.map(|stride| (along.len - 1) * stride + 1);
        self.planes(|[read, written]| {
            for line in 0..across.len {
                let from = from.part(read + line * across.strides[0], spans[0]);
                let to = to.part(written + line * across.strides[1], spans[1]);
                for index in 0..along.len {
                    // SAFETY: both views were cut to reach the last element.
                    let (value, slot) = unsafe {
                        (
                            from.part_unchecked(index * along.strides[0], 1),
                            to.part_unchecked(index * along.strides[1], 1),
                        )
                    };
                    slot.set(0, convert(value.get(0), *slot));
                }
            }
        })
    }

    /// Writes integer-valued sums to i32, as `alpha * from + beta * to` with wrap-around.
    #[inline(never)]
    pub fn add_wrapping<T: Element>(&self, from: View<T>, to: ViewMut<i32>, [alpha, beta]: [i32; 2]) {
        let Self { along, across, .. } = *self;
        if along.strides != [1, 1] {
            let old = |y: View<i32>| if beta == 0 { 0 } else { beta.wrapping_mul(y.get(0)) };
            return self.each(from, to, |x, y| alpha.wrapping_mul(x.widen_f64() as i32).wrapping_add(old(y)));
        }
        self.planes(|[read, written]| {
            dispatch!(simd => for line in 0..across.len {
                let to = to.part(written + line * across.strides[1], along.len);
                add_wrapping(simd, from.part(read + line * across.strides[0], along.len), to, [alpha, beta]);
            })
        })
    }

    #[inline(never)]
    pub fn copy<A: Element, B: Element<Real = A::Real>>(&self, from: View<A>, to: ViewMut<B>, scales: [f64; 2]) {
        let (&Self { along, across, .. }, [alpha, beta]) = (self, scales.map(A::Real::from_f64));
        let plane = |[read, written]: [usize; 2]| Plane {
            from: from.skip(read),
            to: to.skip(written),
            along,
            across,
            scales: (scales != UNSCALED).then_some([alpha, beta]),
        };
        if const { size_of::<A>() >= 4 && A::TYPE as u8 == B::TYPE as u8 }
            && scales == UNSCALED
            && let Some(permutation) = self.permutation(size_of::<A>())
        {
            return permutation.copy(self, from.cast(), to.cast());
        }
        match (along.strides, across.strides[0]) {
            ([1, 1], _) if scales == UNSCALED => {
                dispatch!(simd => self.planes(inlined!(|at| Plane { scales: None, ..plane(at) }.copy(simd))))
            }
            ([1, 1], _) => self.planes(|at| dispatch!(simd => plane(at).copy(simd))),
            ([_, 1], 1) => self.planes(|at| dispatch!(simd => plane(at).transpose(simd))),
            ([2, 1], _) if !self.is_narrow() || size_of::<A>() < 4 => {
                self.planes(|at| dispatch!(simd => plane(at).copy_even(simd)))
            }
            _ if scales == UNSCALED => self.each(from, to, |value, _| B::narrow(value.widen())),
            _ if beta == A::Real::ZERO => self.each(from, to, |value, _| B::narrow(alpha * value.widen())),
            _ => self.each(from, to, |value, old| runs::blend(value.widen(), old, [alpha, beta])),
        }
    }
}

/// The two innermost loops of a copy.
#[derive(Clone, Copy)]
struct Plane<'a, A: Element, B> {
    from: View<'a, A>,
    to: ViewMut<'a, B>,
    along: Loop,
    across: Loop,
    scales: Option<[A::Real; 2]>,
}

impl<A: Element, B: Element<Real = A::Real>> Plane<'_, A, B> {
    #[inline(always)]
    fn put<S: Simd>(self, simd: S, at: usize, count: usize, mut values: Vector<A::Real, S>) {
        let to = self.to.part(at, count);
        if let Some([alpha, beta]) = self.scales {
            values *= alpha;
            if beta != A::Real::ZERO {
                values = to.load_first(simd, 0, count).mul_add(beta, values);
            }
        }
        to.store_first(simd, 0, count, values);
    }

    #[inline(always)]
    fn copy<S: Simd>(self, simd: S) {
        let (lanes, len) = (lanes::<A, S>(), self.along.len);
        for line in 0..self.across.len {
            let (from, to) =
                (self.from.part(line * self.across.strides[0], len), self.to.part(line * self.across.strides[1], len));
            for_each_vector!(at, count in len, lanes => Self { to, ..self }.put(simd, at, count, from.load_first(simd, at, count)));
        }
    }

    /// Reads every other element, as a convolution of stride 2 does.
    #[inline(always)]
    fn copy_even<S: Simd>(self, simd: S) {
        let (lanes, len) = (lanes::<A, S>(), self.along.len);
        for line in 0..self.across.len {
            let from = self.from.part(line * self.across.strides[0], (2 * len).saturating_sub(1));
            // The last register would read one element too many.
            let whole = len.saturating_sub(1) / lanes * lanes;
            for first in (0..whole).step_by(lanes) {
                let pair = from.part(2 * first, 2 * lanes);
                unroll!([0 1] half => pair.prefetch(PREFETCH_BYTES / size_of::<A>() + half * lanes));
                let values = pair.load(simd, 0).unzip_low(pair.load(simd, lanes));
                self.put(simd, line * self.across.strides[1] + first, lanes, values);
            }
            let rest = from.skip(2 * whole);
            let middle = lanes.min(rest.len());
            let (low, high) = (rest.load_first(simd, 0, middle), rest.load_first(simd, middle, rest.len() - middle));
            self.put(simd, line * self.across.strides[1] + whole, len - whole, low.unzip_low(high));
        }
    }

    #[inline(always)]
    fn transpose<S: Simd>(self, simd: S) {
        let (lanes, [read_pitch, written_pitch]) = (lanes::<A, S>(), [self.along.strides[0], self.across.strides[1]]);
        let [columns, lines] = [self.along.len, self.across.len].map(|len| len.div_ceil(lanes));
        // The inner loop follows the side whose lines lie far apart, which is the one less likely to be in the cache.
        let reads_in_order = read_pitch >= written_pitch;
        for outer in 0..if reads_in_order { columns } else { lines } {
            for inner in 0..if reads_in_order { lines } else { columns } {
                let [column, line] = if reads_in_order { [outer, inner] } else { [inner, outer] }.map(|at| at * lanes);
                let (from, at) = (self.from.skip(column * read_pitch + line), line * written_pitch + column);
                let sizes = [lanes.min(self.along.len - column), lanes.min(self.across.len - line)];
                if sizes == [lanes; 2] && self.scales.is_none() {
                    Self { from, scales: None, ..self }.transpose_square(simd, at, [lanes; 2]);
                } else if const { is_avx512::<S>() && size_of::<A::Real>() == 4 }
                    && sizes[1] <= 8
                    && self.scales.is_none()
                {
                    // The compiler then drops half of the shuffles.
                    Self { from, scales: None, ..self }.transpose_square(simd, at, [sizes[0], sizes[1].min(8)]);
                } else {
                    Self { from, ..self }.transpose_square(simd, at, sizes);
                }
            }
        }
    }

    #[inline(always)]
    fn transpose_square<S: Simd>(self, simd: S, at: usize, [columns, lines]: [usize; 2]) {
        let lanes = lanes::<A, S>();
        let mut square = [S::u8s::splat(simd, 0); 16];
        unroll!(16, column => if column < lanes && column < columns {
            square[column] = self.from.load_first(simd, column * self.along.strides[0], lines).bitcast();
        });
        let square = transposed::<A::Real, S>(square);
        unroll!(16, line => if line < lanes && line < lines {
            self.put(simd, at + line * self.across.strides[1], columns, square[line].bitcast());
        });
    }
}

#[inline(always)]
fn add_wrapping<T: Element, S: Simd>(simd: S, from: View<T>, to: ViewMut<i32>, [alpha, beta]: [i32; 2]) {
    for_each_vector!(at, count in to.len(), S::i32s::LEN => {
        let bits = from.load_first_bits(simd, at, count);
        let mut result = if T::TYPE.is_float() { bits.bitcast::<S::f32s>().to_int() } else { bits.bitcast::<S::i32s>() };
        result *= alpha;
        if beta != 0 {
            result += to.load_first_bits(simd, at, count).bitcast::<S::i32s>() * beta;
        }
        to.store_first_bits(simd, at, count, result.bitcast());
    });
}
