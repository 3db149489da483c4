//! Divergence analysis: which values are the same for all threads that compute them together.

use std::collections::{BTreeMap, HashSet};

use anyroc_fatbin::cpu::Wait;

use super::flow::Flow;
use super::primitives::{accesses, is_pure_call, is_shared, objects_of, wait_of};
use crate::llvm::{Opcode, Value};

pub struct Uniformity {
    varying: HashSet<Value>,
    /// For each block, whether threads may reach it without the others.
    pub is_divergent: Vec<bool>,
    /// The headers of the loops that threads may leave at different times.
    pub divergent_loops: HashSet<usize>,
    /// Whether threads may wait at different barriers at once.
    pub has_divergent_barriers: bool,
}

impl Uniformity {
    /// `sources` are the parameters that vary.
    pub fn of(flow: &Flow, sources: &[Value]) -> Self {
        let instructions = flow.all_instructions();
        let writes = instructions.iter().flat_map(|&instruction| accesses(instruction)).filter(|access| access.writes);
        let written: HashSet<_> = writes.flat_map(|access| objects_of(access.pointer)).collect();
        let mut this = Self {
            varying: HashSet::new(),
            is_divergent: vec![false; flow.blocks.len()],
            divergent_loops: HashSet::new(),
            has_divergent_barriers: false,
        };
        let mut pending = sources.to_vec();
        pending.extend(instructions.into_iter().filter(|&instruction| is_source(instruction, &written)));
        while let Some(value) = pending.pop() {
            if !this.varying.insert(value) {
                continue;
            }
            if value.opcode() == Opcode::BRANCH {
                let joins = this.diverge(flow, flow.number(value.block()));
                let instructions = joins.into_iter().flat_map(|join| flow.blocks[join].instructions());
                pending.extend(instructions.filter(|instruction| instruction.opcode() == Opcode::PHI));
            }
            pending.extend(value.users().into_iter().filter(|&user| wait_of(user).is_none()));
        }
        this
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        !self.varying.contains(&value)
    }

    pub fn add_varying(&mut self, value: Value) {
        self.varying.insert(value);
    }

    /// Follows the paths from a branch until one is left. Each is known by the block where it last parted from or met
    /// another. Gives the blocks where they meet.
    fn diverge(&mut self, flow: &Flow, branch: usize) -> Vec<usize> {
        let (mut paths, mut joins) = (BTreeMap::new(), Vec::new());
        let mut loops = Vec::from_iter(flow.loops_around(branch));
        // The paths that have taken the back edge of a loop around the branch, by its header.
        let mut repeating = BTreeMap::new();
        let mut with_barriers = HashSet::new();
        let mut edges = Vec::from_iter(flow.successors[branch].iter().map(|&to| (to, to)));
        let mut from = branch;
        loop {
            for (to, path) in edges.drain(..) {
                if to <= branch {
                    repeating.insert(to, path);
                } else if to > from && *paths.entry(to).or_insert(path) != path {
                    paths.insert(to, to);
                    joins.push(to);
                }
            }
            let next = |paths: &BTreeMap<usize, usize>| paths.keys().next().copied().unwrap_or(usize::MAX);
            while let Some(blocks) = loops.pop_if(|blocks| blocks.end <= next(&paths)) {
                let exits = flow.exits(blocks);
                let Some(staying) = repeating.remove(&blocks.start) else { continue };
                if exits.iter().any(|exit| paths.get(exit).is_some_and(|&leaving| leaving != staying)) {
                    self.divergent_loops.insert(blocks.start);
                    self.is_divergent[blocks.clone()].fill(true);
                    paths.extend(exits.iter().map(|&exit| (exit, exit)));
                    joins.extend(exits);
                }
            }
            if paths.len() + repeating.len() <= 1 {
                break;
            }
            let Some((block, path)) = paths.pop_first() else { break };
            self.is_divergent[block] = true;
            if flow.successors[branch].contains(&path) && !joins.contains(&path) {
                let mut waits = flow.blocks[block].instructions().into_iter().filter_map(wait_of);
                with_barriers.extend(waits.any(Wait::is_barrier).then_some(path));
            }
            edges.extend(flow.successors[block].iter().map(|&to| (to, path)));
            from = block;
        }
        self.has_divergent_barriers |= with_barriers.len() > 1;
        joins
    }
}

/// Whether it may vary although its operands do not.
fn is_source(instruction: Value, written: &HashSet<Value>) -> bool {
    match instruction.opcode() {
        Opcode::ALLOCA | Opcode::ATOMIC_UPDATE | Opcode::COMPARE_EXCHANGE => true,
        Opcode::CALL => match wait_of(instruction) {
            Some(wait) => !wait.is_barrier(),
            None => !is_pure_call(instruction) || instruction.operand_count() == 1,
        },
        // Another block may change global memory between two threads' loads. Shared memory is ordered by waits.
        Opcode::LOAD => {
            let may_change = |object: Value| !is_shared(object) && written.contains(&object);
            instruction.is_atomic()
                || instruction.is_volatile()
                || objects_of(instruction.operand(0)).into_iter().any(may_change)
        }
        _ => false,
    }
}
