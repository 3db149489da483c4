//! Reads and writes an operand of any type, storage (full, banded, packed) and structure as dense runs of a [`Number`].

use std::ops::Range;

use anyroc_core::ops::blas::{Factor, Operand, Scalars, Structure};
use anyroc_core::tensor::{DataType, Input, Output};

use super::kernels;
use super::number::Number;
use crate::convert::{Sink, Source, axis};
use crate::index::ranges;
use crate::memory::{View, ViewMut};
use crate::simd::{Element, with_type};

/// One batch entry of an operand. `map` says where each element is.
#[derive(Clone, Copy)]
pub struct MatrixView<'a> {
    pub map: Operand,
    bytes: View<'a, u8>,
}

/// It dereferences to a [`MatrixView`] of the same elements.
#[derive(Clone, Copy)]
pub struct MatrixMut<'a> {
    elements: MatrixView<'a>,
    bytes: ViewMut<'a, u8>,
}

/// Whether an operand's columns are dense runs of `N`, where they are stored.
pub fn is_dense<N: Number>(map: &Operand) -> bool {
    map.data_type == N::TYPE && (map.sizes[0] == 1 || (map.strides[0] == 1 && map.growth[0] == 0))
}

/// Whether an operand is closer to row-major than to column-major.
pub fn runs_along_rows(map: &Operand) -> bool {
    let is_nearer = map.growth[0] != 0 || (map.growth[1] == 0 && map.strides[1] == 1 && map.strides[0].abs() > 1);
    map.sizes[1] > 1 && (map.sizes[0] == 1 || is_nearer)
}

impl<'a> MatrixView<'a> {
    #[inline]
    pub fn new(map: Operand, input: &'a Input) -> Self {
        Self { map, bytes: View::new(input) }
    }

    pub fn of<N: Number>(map: Operand, view: View<'a, N>) -> Self {
        Self { map, bytes: view.cast() }
    }

    #[inline]
    pub fn transpose(&self) -> Self {
        Self { map: self.map.transpose(), ..*self }
    }

    #[inline]
    pub fn conjugate_if(&self, conjugated: bool) -> Self {
        Self { map: if conjugated { self.map.conjugate() } else { self.map }, ..*self }
    }

    /// The whole buffer, as real and imaginary parts.
    pub fn parts<T: Element>(&self) -> View<'a, T> {
        assert_eq!(T::TYPE, self.map.data_type.part());
        self.bytes.cast()
    }

    /// The value of a stored element.
    #[inline]
    pub fn get<N: Number>(&self, [i, j]: [usize; 2]) -> N {
        let map = &self.map;
        let value: N = match map.data_type == N::TYPE {
            _ if i == j && map.structure == Structure::Unit => return N::ONE,
            true => self.bytes.cast().get(map.offset([i, j])),
            false => element(self.bytes, map.data_type, map.offset([i, j])),
        };
        if i == j && map.structure == Structure::Hermitian {
            value.real_part()
        } else {
            value.conjugate_if(map.conjugated)
        }
    }

    /// Some stored rows of a column as they are stored, so never conjugated: in place, or else in `buffer`.
    #[inline(always)]
    pub fn stored<N: Number>(&self, rows: Range<usize>, column: usize, buffer: ViewMut<'a, N>) -> View<'a, N> {
        if is_dense::<N>(&self.map) && !rows.is_empty() {
            return self.run(rows, column);
        }
        let to = buffer.part(0, rows.len());
        if !rows.is_empty() {
            self.conjugate_if(self.map.conjugated).gather(rows.start, column, to);
        }
        *to
    }

    #[inline(always)]
    fn run<N: Number>(&self, rows: Range<usize>, column: usize) -> View<'a, N> {
        self.bytes.cast().part(self.map.offset([rows.start, column]), rows.len())
    }

    /// The values in some rows of a column: in place if they need no conversion, or else in `buffer`.
    #[inline]
    pub fn read<N: Number>(&self, rows: Range<usize>, column: usize, buffer: ViewMut<'a, N>) -> View<'a, N> {
        if is_dense::<N>(&self.map) && !self.map.conjugated && self.stores_as_is(&rows, &(column..column + 1)) {
            return self.run(rows, column);
        }
        let to = buffer.part(0, rows.len());
        self.read_into(rows, column, to);
        *to
    }

    /// Whether a block is wholly stored, and has no unit or Hermitian diagonal element.
    #[inline]
    fn stores_as_is(&self, rows: &Range<usize>, columns: &Range<usize>) -> bool {
        let map = &self.map;
        let misses_diagonal = rows.end <= columns.start || columns.end <= rows.start;
        rows.end <= columns.start + map.band[0] + 1
            && columns.end <= rows.start + map.band[1] + 1
            && (misses_diagonal || matches!(map.structure, Structure::Zero | Structure::Symmetric))
    }

    pub fn read_into<N: Number>(&self, rows: Range<usize>, column: usize, to: ViewMut<N>) {
        let gather = |from: &Self| {
            let Range { start, end } = from.map.stored_among(&rows, column);
            if start < end {
                from.gather(start, column, to.part(start - rows.start, end - start));
            }
        };
        if !self.map.is_general() {
            to.part(0, rows.len()).fill(N::ZERO);
        }
        if self.map.is_mirrored() {
            gather(&self.mirror());
        }
        gather(self);
        if self.map.structure != Structure::Zero && rows.contains(&column) {
            to.set(column - rows.start, self.get([column, column]));
        }
    }

    /// The same matrix, with the other triangle as the stored one.
    fn mirror(&self) -> Self {
        self.transpose().conjugate_if(self.map.structure == Structure::Hermitian)
    }

    fn gather<N: Number>(&self, top: usize, column: usize, to: ViewMut<N>) {
        let (map, offsets) = (&self.map, offsets(&self.map, top, column, to.len()));
        match (map.data_type, real_stride::<N>(map)) {
            _ if is_dense::<N>(map) => to.copy_from(0, self.run(top..top + to.len(), column)),
            (own, Some(stride)) => {
                Source::of(self.bytes, own).load::<N::Part>(map.offset([top, column]), stride, to.cast())
            }
            (own, _) if own == N::TYPE => offsets.for_each(|(index, at)| to.set(index, self.bytes.cast().get(at))),
            (own, None) => offsets.for_each(|(index, at)| to.set(index, element(self.bytes, own, at))),
        }
        if map.conjugated {
            kernels::conjugate(to);
        }
    }

    /// Copies a block to columns that are `pitch` apart.
    pub fn read_block<N: Number>(&self, rows: Range<usize>, columns: Range<usize>, to: ViewMut<N>, pitch: usize) {
        let mirror = self.map.is_mirrored().then(|| self.mirror()).filter(|own| own.stores_as_is(&rows, &columns));
        let from = mirror.as_ref().unwrap_or(self);
        let Some([down, across]) = from.block_strides::<N>(&rows, &columns) else {
            // Recursive halving: blocks off the diagonal take the vector path, and the rest fit L1.
            let is_large = rows.len().max(columns.len()) > 32 && (self.map.is_mirrored() || runs_along_rows(&self.map));
            let halves = |all: &Range<usize>| ranges(all.clone(), all.len().div_ceil(2).next_multiple_of(16));
            let corner = |i: usize, j: usize| to.skip((j - columns.start) * pitch + i - rows.start);
            return match (is_large, rows.len() > columns.len()) {
                (false, _) => columns.clone().for_each(|j| self.read_into(rows.clone(), j, corner(rows.start, j))),
                (_, true) => halves(&rows).for_each(|own| {
                    self.read_block(own.clone(), columns.clone(), corner(own.start, columns.start), pitch)
                }),
                (_, false) => halves(&columns)
                    .for_each(|own| self.read_block(rows.clone(), own.clone(), corner(rows.start, own.start), pitch)),
            };
        };
        let start = from.map.offset([rows.start, columns.start]);
        let loops = [axis(rows.len(), down, 1), axis(columns.len(), across, pitch)];
        match size_of::<N>() {
            4 => Source::of(from.bytes, DataType::F32).read::<f32>(start, to.cast(), &loops),
            _ => Source::of(from.bytes, DataType::F64).read::<f64>(start, to.cast(), &loops),
        }
        if from.map.conjugated {
            (0..columns.len()).for_each(|at| kernels::conjugate(to.part(at * pitch, rows.len())));
        }
    }

    /// The strides of a block that [`Source::read`] and [`Sink::write`] can move. A c32 moves as an f64.
    fn block_strides<N: Number>(&self, rows: &Range<usize>, columns: &Range<usize>) -> Option<[usize; 2]> {
        let map = &self.map;
        let is_plain = map.data_type == N::TYPE && size_of::<N>() <= 8 && map.growth == [0; 2];
        (is_plain && map.strides.iter().all(|&stride| stride > 0) && self.stores_as_is(rows, columns))
            .then(|| map.strides.map(isize::unsigned_abs))
    }
}

impl<'a> MatrixMut<'a> {
    #[inline]
    pub fn new(map: Operand, output: &'a Output) -> Self {
        Self { elements: MatrixView::new(map, output), bytes: ViewMut::new(output) }
    }

    pub fn transpose(&self) -> Self {
        Self { elements: self.elements.transpose(), ..*self }
    }

    /// The whole buffer of an operand whose type is `N`.
    pub fn all<N: Number>(&self) -> ViewMut<'a, N> {
        self.bytes.cast()
    }

    /// Scales the stored part of a block with dense columns, as a beta does: 0 reads nothing and 1 changes nothing.
    pub fn scale<N: Number>(&self, rows: Range<usize>, columns: Range<usize>, factor: N) {
        for j in if factor == N::ONE { 0..0 } else { columns } {
            let rows = self.map.stored_among(&rows, j);
            if self.map.structure == Structure::Hermitian && rows.contains(&j) {
                self.make_real::<N>(j);
            }
            if !rows.is_empty() {
                let to = self.all().part(self.map.offset([rows.start, j]), rows.len());
                kernels::axpby([N::ZERO, factor], || *to, || *to, to);
                self.write(rows.start, j, *to);
            }
        }
    }

    /// Drops the imaginary part of an element on a Hermitian diagonal.
    pub fn make_real<N: Number>(&self, at: usize) {
        self.set([at, at], self.get::<N>([at, at]));
    }

    pub fn set<N: Number>(&self, at: [usize; 2], value: N) {
        set_element(self.bytes, self.map.data_type, self.map.offset(at), value);
    }

    /// Where to compute some stored rows of a column before [`Self::write`]: in place, or in `buffer`.
    #[inline]
    pub fn destination<N: Number>(&self, rows: Range<usize>, column: usize, buffer: ViewMut<'a, N>) -> ViewMut<'a, N> {
        match is_dense::<N>(&self.map) {
            true => self.bytes.cast().part(self.map.offset([rows.start, column]), rows.len()),
            false => buffer.part(0, rows.len()),
        }
    }

    /// Stores the values of a column from row `top` on.
    #[inline]
    pub fn write<N: Number>(&self, top: usize, column: usize, values: View<N>) {
        let (map, start) = (&self.map, self.map.offset([top, column]));
        let offsets = offsets(map, top, column, values.len());
        match (map.data_type, real_stride::<N>(map)) {
            _ if is_dense::<N>(map) && self.bytes.cast::<N>().skip(start).as_ptr() == values.as_ptr() => {}
            _ if is_dense::<N>(map) => self.bytes.cast().copy_from(start, values),
            (own, _) if own == N::TYPE => offsets.for_each(|(index, at)| self.bytes.cast().set(at, values.get(index))),
            (own, Some(stride)) => Sink::of(self.bytes, own).store::<N::Part>(values.cast(), start, stride),
            (own, None) => offsets.for_each(|(index, at)| set_element(self.bytes, own, at, values.get(index))),
        }
        if map.structure == Structure::Hermitian && (top..top + values.len()).contains(&column) {
            self.make_real::<N>(column);
        }
    }

    /// Stores a block of a general operand from columns that are `pitch` apart.
    pub fn write_block<N: Number>(&self, rows: Range<usize>, columns: Range<usize>, from: View<N>, pitch: usize) {
        let Some([down, across]) = self.block_strides::<N>(&rows, &columns) else {
            return (0..).zip(columns).for_each(|(at, j)| self.write(rows.start, j, from.part(at * pitch, rows.len())));
        };
        let start = self.map.offset([rows.start, columns.start]);
        let loops = [axis(rows.len(), 1, down), axis(columns.len(), pitch, across)];
        match size_of::<N>() {
            4 => Sink::of(self.bytes, DataType::F32).write::<f32>(from.cast(), start, &loops),
            _ => Sink::of(self.bytes, DataType::F64).write::<f64>(from.cast(), start, &loops),
        }
    }
}

impl<'a> std::ops::Deref for MatrixMut<'a> {
    type Target = MatrixView<'a>;

    fn deref(&self) -> &MatrixView<'a> {
        &self.elements
    }
}

/// The indices and offsets of `len` elements down a column.
#[inline(always)]
fn offsets(map: &Operand, top: usize, column: usize, len: usize) -> impl Iterator<Item = (usize, usize)> + use<> {
    let growth = isize::from(map.growth[0]);
    let (mut next, mut step) = (map.offset([top, column]), map.strides[0] + growth * top as isize);
    (0..len).map(move |index| {
        let at = next;
        (next, step) = (next.wrapping_add_signed(step), step + growth);
        (index, at)
    })
}

/// One stored number of any type.
#[inline]
fn element<N: Number>(bytes: View<u8>, data_type: DataType, at: usize) -> N {
    let real = || Source::of(bytes, data_type).get(at).into();
    N::from_wide(with_type!(data_type, T in [C32 C64] => bytes.cast::<T>().get(at).to_wide(), else real()))
}

fn set_element<N: Number>(bytes: ViewMut<u8>, data_type: DataType, at: usize, value: N) {
    let (sink, value) = (Sink::of(bytes, data_type), value.to_wide());
    with_type!(data_type, T in [C32 C64] => bytes.cast().set(at, T::from_wide(value)), else sink.set(at, value.re))
}

/// The values of a call's alpha and beta.
#[inline]
pub fn factors<N: Number>(scalars: &Scalars, factors: [Factor; 2]) -> [N; 2] {
    [0, 1].map(|which| match &factors[which] {
        Factor::Host(value) => N::from_wide(*value),
        Factor::Device(input) => element(View::new(input), scalars.types[which], 0),
    })
}

/// The stride down a column, if a [`Source`] or [`Sink`] can convert it to or from `N`.
fn real_stride<N: Number>(map: &Operand) -> Option<usize> {
    usize::try_from(map.strides[0]).ok().filter(|_| !N::IS_COMPLEX && !map.data_type.is_complex() && map.growth[0] == 0)
}
