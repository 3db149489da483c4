//! What a contraction's strides allow: which accesses can be vectors, and which need no test against the window.

use std::ops::RangeInclusive;

use super::{A, B, C, Contraction, D, Loop, Space};
use crate::tile::vector_width;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Along {
    Rows,
    Depth,
    Columns,
}

impl Space {
    /// The loops that turn, innermost first, each with the dimension of the window that it moves in.
    fn loops(&self) -> impl Iterator<Item = (Loop, Option<usize>)> + use<> {
        let spatial = self.spatial.into_iter().zip((0..3).map(Some));
        let channel = |here: bool| here.then_some((self.channel, None));
        let all = channel(self.channel_first).into_iter().chain(spatial).chain(channel(!self.channel_first));
        all.filter(|(each, _)| each.len > 1)
    }

    /// The operand's stride between the first two indices, or 0 if there is only one.
    pub fn first_stride(&self, operand: usize) -> usize {
        self.loops().next().map_or(0, |(each, _)| each.strides[operand].unsigned_abs())
    }

    /// The same indices as one loop, if each loop goes on where the one inside it ends.
    fn as_one_loop(&self) -> Option<Loop> {
        let mut loops = self.loops().map(|(each, _)| each);
        let first = loops.next().unwrap_or(Loop::new(self.size(), [0; 4]));
        loops.try_fold(Loop::new(first.len, first.strides), |inner, outer| {
            let goes_on = outer.strides == inner.strides.map(|stride| stride.wrapping_mul(inner.len as isize));
            goes_on.then_some(Loop::new(inner.len * outer.len, inner.strides))
        })
    }

    /// How far the operand's offset can get from its first value.
    pub fn reach(&self, operand: usize) -> usize {
        self.loops()
            .map(|(each, _)| (each.len - 1).saturating_mul(each.strides[operand].unsigned_abs()))
            .fold(0, usize::saturating_add)
    }
}

impl Contraction {
    /// The places that rows and depth reach in one dimension, if some are outside the window.
    pub fn clipped_places(&self, dim: usize) -> Option<RangeInclusive<i128>> {
        let window = self.window?;
        let travels = [self.rows, self.depth]
            .map(|space| (space.spatial[dim].len as i128 - 1).max(0) * space.spatial[dim].step as i128);
        let end = |pick: fn(i128, i128) -> i128| window.start[dim] as i128 + pick(travels[0], 0) + pick(travels[1], 0);
        let (first, last) = (end(i128::min), end(i128::max));
        (first < 0 || last >= window.lens[dim] as i128).then_some(first..=last)
    }

    /// Whether nothing moves in the window's third dimension.
    pub fn is_planar(&self) -> bool {
        self.rows.spatial[2].len == 1 && self.depth.spatial[2].len == 1 && self.clipped_places(2).is_none()
    }

    pub fn is_clipped(&self) -> bool {
        (0..3).any(|dim| self.clipped_places(dim).is_some())
    }

    /// The same without a window, which spares a kernel the divisions that find a row, if the strides allow that.
    pub fn as_plain_matrices(&self) -> Option<Self> {
        let [rows, depth] = [self.rows, self.depth].map(|space| space.as_one_loop().map(Space::linear));
        let is_whole = !self.is_clipped() && self.depth.size() > 0;
        is_whole.then_some(Self { rows: rows?, depth: depth?, window: None, ..*self })
    }

    /// For `A` and `B`, whether neighbours in the depth, rather than neighbouring rows or columns, are neighbours in memory.
    pub fn factors_run_along_depth(&self) -> [bool; 2] {
        [(A, self.rows), (B, Space::linear(self.columns))]
            .map(|(operand, lines)| self.depth.first_stride(operand) == 1 && lines.first_stride(operand) != 1)
    }

    /// Whether neighbouring columns, rather than rows, are neighbours in `D`.
    pub fn columns_first(&self) -> bool {
        self.columns.len > 1 && self.columns.strides[D] == 1 && self.rows.first_stride(D) != 1
    }

    /// The most elements of an operand that one access can move along a side, from any index that is a multiple of that
    /// number. They are all inside the window or all outside it.
    pub fn width(&self, operand: usize, along: Along) -> usize {
        let sides =
            [(Along::Rows, self.rows), (Along::Depth, self.depth), (Along::Columns, Space::linear(self.columns))];
        let (mut run, mut starts) =
            (1, vec![self.origins[operand], self.batch.strides[operand] * isize::from(self.batch.len > 1)]);
        for (side, space) in sides {
            let mut unbroken = side == along;
            for (each, dim) in space.loops() {
                let clipped = operand == A && dim.is_some_and(|dim| self.clipped_places(dim).is_some());
                unbroken &= each.strides[operand] == run as isize && !clipped;
                if unbroken { run *= each.len } else { starts.push(each.strides[operand]) }
            }
        }
        let element = if matches!(operand, C | D) { self.types.output } else { self.types.input };
        vector_width(self.aligned, element.size(), starts.into_iter().map(isize::unsigned_abs).chain([run]))
    }

    /// Whether counts, places, and what each side adds to any offset, are so small that their sums fit 31 bits.
    pub fn has_small_offsets(&self) -> bool {
        let sides = [self.rows, self.depth, Space::linear(self.columns), Space::linear(self.batch)];
        let reaches = sides.iter().flat_map(|side| [A, B, C, D].map(|operand| side.reach(operand)));
        let counts = [self.rows.size(), self.depth.size(), self.columns.len * self.batch.len, self.outputs() / 16];
        let edges =
            self.window.iter().flat_map(|window| window.lens.into_iter().chain(window.start.map(isize::unsigned_abs)));
        let travels =
            sides.iter().flat_map(|side| side.spatial).map(|each| each.len.saturating_mul(each.step.unsigned_abs()));
        reaches.chain(counts).chain(edges).chain(travels).all(|value| value < 1 << 29)
    }

    /// Whether every count, and every offset that the depth or a tile's columns add, is far below 2^31.
    pub fn has_small_indices(&self) -> bool {
        let counts = [self.rows.size(), self.depth.size(), self.columns.len, self.outputs() / 64];
        let reaches = [self.depth.reach(A), self.depth.reach(B), 256 * self.columns.strides[B].unsigned_abs()];
        counts.into_iter().chain(reaches).all(|value| value < 1 << 30)
    }
}
