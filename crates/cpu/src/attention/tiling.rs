//! How the queries that share a head of K and V are cut into panels, and those gathered into blocks.

use std::ops::Range;

use anyroc_core::error::Result;
use anyroc_core::ops::attention::{Attention, Operand};

use super::words::WordTables;
use crate::convert::{Loop, axis};
use crate::gemm::dot::Dot;
use crate::gemm::{Arch, OffsetTable};
use crate::pool;
use crate::simd::Real;

/// The keys of a tile. Its scores for one panel fit L1.
pub const KEY_TILE: usize = 128;

/// The most queries that share one conversion of a tile of K and V.
const BLOCK_QUERIES: usize = 512;

/// The multiplications that are worth handing to another thread.
const GRAIN: usize = 1 << 18;

/// The microkernel's offsets in a tile of K or V.
pub struct TileTables {
    /// Each pairs an offset in the tile with one in a panel.
    pub keys: OffsetTable,
    pub dimensions: OffsetTable,
    /// The distance between keys in the tile, and in its gradient.
    pub pitch: usize,
    /// Each pairs an offset in a panel with one in the gradient.
    pub gradient_keys: OffsetTable,
}

pub struct Tiling {
    pub problem: Attention,
    /// The columns of a whole panel, and those of one of the microkernel's registers.
    pub width: usize,
    lanes: usize,
    /// The heads and queries of a whole panel. Short sequences fill one with several heads.
    shape: [usize; 2],
    /// For one head of K and V.
    panels: usize,
    pub blocks: usize,
    pub block_panels: usize,
    pub threads: usize,
    /// For K and for V.
    pub tables: [TileTables; 2],
    /// A panel's columns, as the K of a product.
    pub columns: OffsetTable,
    pub words: Option<WordTables>,
}

/// Some queries of some heads, one to a column.
#[derive(Clone, Copy)]
pub struct Panel {
    pub batch: usize,
    /// The first head and query, and how many there are of each.
    pub start: [usize; 2],
    pub lens: [usize; 2],
    /// The columns in whole registers. The spare ones hold zeros.
    pub padded: usize,
    /// How many keys its last query sees.
    pub keys: usize,
}

impl Tiling {
    pub fn new<R: Real>(problem: &Attention, dot: Option<Dot>) -> Result<Self> {
        let arch = Arch::of::<R>();
        let (width, queries) = (arch.nr, problem.queries.min(arch.nr));
        let shape = [problem.group.min(width / queries), queries];
        let panels = problem.group.div_ceil(shape[0]) * problem.queries.div_ceil(queries);
        let key_heads = problem.batch * problem.key_heads();
        let per_key = width * (problem.head_sizes[0] + problem.head_sizes[1]);
        let work = (key_heads * panels).saturating_mul(problem.keys * per_key);
        let threads = pool::threads_for(work, GRAIN).min(key_heads * panels);
        // A block's own buffers must leave room in L2.
        let cached = arch.l2 / if problem.is_backward { 8 } else { 4 } / per_key;
        let balanced = if threads > 1 { key_heads * panels / (4 * threads) } else { panels };
        let blocks = panels.div_ceil((BLOCK_QUERIES / width).min(cached).min(balanced).max(1));
        let tables = |which: usize| -> Result<TileTables> {
            let (size, pitch) = (problem.head_sizes[which], arch.pitch(problem.head_sizes[which]));
            Ok(TileTables {
                keys: OffsetTable::strided(KEY_TILE, [pitch, width])?,
                dimensions: OffsetTable::strided(size, [1, width])?,
                pitch,
                gradient_keys: OffsetTable::strided(KEY_TILE, [width, pitch])?,
            })
        };
        let ([size, value_size], pitches) = (problem.head_sizes, problem.head_sizes.map(|size| arch.pitch(size)));
        let words = dot.map(|dot| WordTables::new(dot, size.max(value_size), [width, pitches[0], pitches[1]]));
        Ok(Self {
            words: words.transpose()?,
            problem: problem.clone(),
            width,
            lanes: arch.fma_lanes,
            shape,
            panels,
            blocks,
            block_panels: panels.div_ceil(blocks),
            threads,
            tables: [tables(0)?, tables(1)?],
            columns: OffsetTable::strided(width, [1, width])?,
        })
    }

    pub fn words_len(&self) -> usize {
        self.words.as_ref().map_or(0, |words| words.lens.iter().sum())
    }

    /// The heads of K and V in the whole batch.
    pub fn key_heads(&self) -> usize {
        self.problem.batch * self.problem.key_heads()
    }

    /// A block's panels, each with its place in the block. Later ones see no fewer keys.
    pub fn panels(&self, key_head: usize, block: usize) -> impl DoubleEndedIterator<Item = (usize, Panel)> + Clone {
        let (&Attention { group, queries, .. }, [heads, len]) = (&self.problem, self.shape);
        let (batch, first_head) = (key_head / self.problem.key_heads(), key_head % self.problem.key_heads() * group);
        let panel = move |number: usize| {
            let (head, query) = (number % group.div_ceil(heads) * heads, number / group.div_ceil(heads) * len);
            let lens = [heads.min(group - head), len.min(queries - query)];
            let (padded, keys) =
                ((lens[0] * lens[1]).next_multiple_of(self.lanes), self.problem.visible_keys(query + lens[1] - 1));
            Panel { batch, start: [first_head + head, query], lens, padded, keys }
        };
        pool::share(self.panels, self.blocks, block).map(panel).enumerate()
    }
}

impl Panel {
    pub fn columns(&self) -> usize {
        self.lens[0] * self.lens[1]
    }

    /// Each column's head, counted through the whole batch, and its query.
    pub fn places(&self, problem: &Attention) -> impl Iterator<Item = [usize; 2]> {
        let (first, [heads, queries]) = ([self.batch * problem.heads + self.start[0], self.start[1]], self.lens);
        (first[0]..first[0] + heads)
            .flat_map(move |head| (first[1]..first[1] + queries).map(move |query| [head, query]))
    }

    /// Where its rows of a tensor start, and the loops that copy `range` of each to these strides: between columns, and
    /// within one.
    pub fn copy(&self, of: &Operand, range: Range<usize>, [column, inner]: [usize; 2]) -> (usize, [Loop; 3]) {
        let ([_, head, query, element], [heads, queries]) = (of.strides, self.lens);
        let start = of.offset(self.batch, self.start[0], self.start[1]) + range.start * element;
        (start, [axis(heads, head, queries * column), axis(queries, query, column), axis(range.len(), element, inner)])
    }
}
