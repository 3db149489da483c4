//! A function's control flow: its blocks in the order in which diverged threads take turns, and its loops.

use std::collections::HashMap;
use std::ops::Range;

use crate::llvm::{Block, Value};

/// The passes that give a function the form which this expects: no switch, one return, and loops that have one entry,
/// one back edge and a phi for each value that leaves them.
pub const NORMAL_FORM: &str =
    "function(lower-switch,unreachableblockelim,mergereturn,fix-irreducible,loop-simplify,lcssa)";

/// Blocks are known by their numbers. Each comes after those that lead to it other than by a back edge.
pub struct Flow {
    pub blocks: Vec<Block>,
    pub successors: Vec<Vec<usize>>,
    pub predecessors: Vec<Vec<usize>>,
    /// Each from its header to its latch. An outer loop comes before its inner ones.
    pub loops: Vec<Range<usize>>,
    numbers: HashMap<Block, usize>,
}

impl Flow {
    pub fn of(function: Value) -> Self {
        let by_search = Self::in_order(reverse_postorder(function.blocks()[0]));
        // A block's key lists the headers of its loops, so sorting keeps each loop together.
        let mut keys = vec![Vec::new(); by_search.blocks.len()];
        for header in 0..keys.len() {
            let mut pending =
                Vec::from_iter(by_search.predecessors[header].iter().copied().filter(|&from| from >= header));
            if !pending.is_empty() {
                keys[header].push(header);
            }
            while let Some(block) = pending.pop() {
                if keys[block].last() != Some(&header) {
                    keys[block].push(header);
                    pending.extend(&by_search.predecessors[block]);
                }
            }
        }
        keys.iter_mut().enumerate().for_each(|(block, key)| key.push(block));
        keys.sort();
        Self::in_order(keys.iter().map(|key| by_search.blocks[key[key.len() - 1]]).collect())
    }

    fn in_order(blocks: Vec<Block>) -> Self {
        let numbers: HashMap<_, _> = blocks.iter().copied().zip(0..).collect();
        let numbered = |block: &Block| block.successors().iter().map(|successor| numbers[successor]).collect();
        let successors: Vec<Vec<usize>> = blocks.iter().map(numbered).collect();
        let mut predecessors = vec![Vec::new(); blocks.len()];
        for (from, successors) in successors.iter().enumerate() {
            successors.iter().for_each(|&to| predecessors[to].push(from));
        }
        let latch = |header: usize| predecessors[header].last().copied().filter(|&latch| latch >= header);
        let loops = (0..blocks.len()).filter_map(|header| Some(header..latch(header)? + 1)).collect();
        Self { blocks, successors, predecessors, loops, numbers }
    }

    pub fn number(&self, block: Block) -> usize {
        self.numbers[&block]
    }

    /// Outermost first.
    pub fn loops_around(&self, block: usize) -> impl DoubleEndedIterator<Item = &Range<usize>> {
        self.loops.iter().filter(move |blocks| blocks.contains(&block))
    }

    pub fn is_innermost(&self, blocks: &Range<usize>) -> bool {
        !self.loops.iter().any(|inner| inner != blocks && blocks.contains(&inner.start))
    }

    pub fn instructions(&self, blocks: Range<usize>) -> impl Iterator<Item = Value> {
        self.blocks[blocks].iter().flat_map(|block| block.instructions())
    }

    pub fn all_instructions(&self) -> Vec<Value> {
        self.instructions(0..self.blocks.len()).collect()
    }

    /// The blocks that follow a loop.
    pub fn exits(&self, blocks: &Range<usize>) -> Vec<usize> {
        blocks.clone().flat_map(|block| &self.successors[block]).copied().filter(|to| !blocks.contains(to)).collect()
    }
}

fn reverse_postorder(entry: Block) -> Vec<Block> {
    let (mut order, mut seen) = (Vec::new(), std::collections::HashSet::from([entry]));
    let mut stack = vec![(entry, entry.successors())];
    while let Some((block, unvisited)) = stack.last_mut() {
        match unvisited.pop() {
            Some(next) if seen.insert(next) => stack.push((next, next.successors())),
            Some(_) => {}
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}
