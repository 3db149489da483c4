//! Cuts a loop nest into 2-D blocks that fit L1, for copies and elementwise operations.

use std::ops::Range;

use anyroc_core::tensor::{Axis, Walk};

use crate::memory::cache::{self, LINE};

/// The two inner loops of a nest over `N` layouts: `rows` of `run`, from `offsets` on.
#[derive(Clone, Copy)]
pub struct Block<const N: usize> {
    pub offsets: [usize; N],
    pub run: Axis<N>,
    pub rows: Axis<N>,
}

impl<const N: usize> Block<N> {
    pub fn elements(&self) -> usize {
        self.run.len * self.rows.len
    }

    /// Whether layout `which` holds the block without gaps, row after row.
    pub fn is_packed(&self, which: usize) -> bool {
        self.run.strides[which] == 1 && (self.rows.len == 1 || self.rows.strides[which] == self.run.len)
    }

    /// The copy of the block from layout `which` to a buffer.
    pub fn packing(&self, which: usize) -> Block<2> {
        let Self { offsets, run, rows } = self;
        Block {
            offsets: [0, offsets[which]],
            run: Axis { len: run.len, strides: [1, run.strides[which]] },
            rows: Axis { len: rows.len, strides: [run.len, rows.strides[which]] },
        }
    }

    /// The copy of the block from a buffer to the output.
    pub fn unpacking(&self) -> Block<2> {
        let mut copy = self.packing(0);

        [&mut copy.offsets, &mut copy.run.strides, &mut copy.rows.strides].into_iter().for_each(|pair| pair.reverse());
        copy
    }
}

/// A nest cut into blocks. Layout 0 is the output.
pub struct Blocks<const N: usize> {
    run: Axis<N>,
    rows: Axis<N>,
    outer: Walk<N>,
    width: usize,
    height: usize,
    /// The blocks along a row, and down the rows.
    counts: [usize; 2],
    /// The output's element size if cuts within a row should fall on its cache lines, or else 0.
    aligned_size: usize,
}

impl<const N: usize> Blocks<N> {
    /// A block has at most `max` elements, a power of two that is at least a cache line of the output.
    pub fn new(walk: &Walk<N>, max: usize, output_size: usize) -> Self {
        let mut axes = walk.axes().to_vec();
        let run = axes.remove(0);
        // A transposed input's innermost axis becomes the rows, so that its cache lines are used whole.
        let is_inner = |axis: &Axis<N>| (1..N).any(|which| (1..run.strides[which]).contains(&axis.strides[which]));
        let min_stride = |axis: &Axis<N>| axis.strides[1..].iter().copied().filter(|&stride| stride > 0).min();
        let crossing = (0..axes.len()).filter(|&at| is_inner(&axes[at])).min_by_key(|&at| min_stride(&axes[at]));
        let rows = if axes.is_empty() { Axis::default() } else { axes.remove(crossing.unwrap_or(0)) };
        let width = run.len.min(if crossing.is_some() { max / rows.len.next_power_of_two().min(16) } else { max });
        // The number of short rows is rounded to fill whole cache lines.
        let whole = (LINE / output_size) >> width.trailing_zeros().min((LINE / output_size).ilog2());
        let height = rows.len.min(if max / width >= whole { max / width / whole * whole } else { max / width });
        let aligned_size = if height == 1 && width < run.len && run.strides[0] == 1 { output_size } else { 0 };
        let slack = LINE.checked_div(aligned_size).unwrap_or(0);
        let counts = [(run.len + slack).div_ceil(width), rows.len.div_ceil(height)];
        Self { run, rows, outer: Walk::from_axes(axes), width, height, counts, aligned_size }
    }

    pub fn count(&self) -> usize {
        self.counts[0] * self.counts[1] * self.outer.elements()
    }

    /// Some of the blocks, in the order of [`cache::interleaved`].
    #[inline]
    pub fn interleaved(&self, indices: Range<usize>, output_address: usize) -> impl Iterator<Item = Block<N>> {
        cache::interleaved(indices).filter_map(move |index| self.get(index, output_address))
    }

    /// Block number `index`, unless it is empty for an output at this address.
    #[inline]
    fn get(&self, index: usize, output_address: usize) -> Option<Block<N>> {
        let [along, down] = self.counts;
        let (column, row, mut offsets) = match index {
            _ if index < along => (index, 0, [0; N]),
            _ if index < along * down => (index % along, index / along, [0; N]),
            _ => (index % along, index / along % down, self.outer.offsets(index / along / down)),
        };
        let top = row * self.height;
        let skew = match self.aligned_size {
            0 => 0,
            size => ((output_address + (offsets[0] + top * self.rows.strides[0]) * size) % LINE) >> size.ilog2(),
        };
        let start = (column * self.width).saturating_sub(skew);
        let end = self.run.len.min((column + 1) * self.width - skew);
        for (which, offset) in offsets.iter_mut().enumerate() {
            *offset += start * self.run.strides[which] + top * self.rows.strides[which];
        }
        let rows = Axis { len: self.height.min(self.rows.len - top), ..self.rows };
        (start < end).then(|| Block { offsets, run: Axis { len: end - start, ..self.run }, rows })
    }
}
