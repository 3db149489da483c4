//! Moves the rows of sequences between a padded layout and the packed order.

use std::sync::Arc;

use super::Batches;
use crate::ops::Operation;
use crate::tensor::{Input, Output};

/// Padding is neither read nor written.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Repack {
    /// Whether `from` is the padded side.
    pub packs: bool,
    pub batches: Batches,
    /// As in [`super::Sequences`].
    pub order: Option<Arc<[u32]>>,
    /// The rows from step to step and from sample to sample, on the padded side.
    pub strides: [usize; 2],
    pub padded_rows: usize,
    /// 2, 4 or 8.
    pub element_size: usize,
    /// The elements of a row.
    pub width: usize,
}

/// The two do not overlap.
#[derive(Clone, Copy, Debug)]
pub struct RepackArgs {
    pub from: Input,
    pub to: Output,
}

impl Repack {
    pub fn row_bytes(&self) -> usize {
        self.width * self.element_size
    }

    /// The caller's number for a sample of the packed order.
    pub fn sample(&self, rank: usize) -> usize {
        self.order.as_ref().map_or(rank, |order| order[rank] as usize)
    }
}

impl Operation for Repack {
    type Args = RepackArgs;
    const NAME: &'static str = "repack";

    fn output(args: &Self::Args) -> Option<Output> {
        Some(args.to)
    }

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        let (padded, packed) = if self.packs { (args.from, *args.to) } else { (*args.to, args.from) };
        [(padded, self.padded_rows * self.row_bytes()), (packed, self.batches.rows() * self.row_bytes())]
    }
}
