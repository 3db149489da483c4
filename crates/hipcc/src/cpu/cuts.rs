//! Waits that only make a kernel faster.
//!
//! LLVM vectorises innermost loops. A wait at the top of a kernel's loop turns it inside out, so that the loop over
//! threads is the inner one. Neighbouring threads then also touch neighbouring memory at the same time, as on a GPU.

use std::ops::Range;

use anyroc_fatbin::cpu::Wait;

use super::body::Body;
use super::cost::{Mix, is_vectorisable, stride};
use super::flow::Flow;
use super::primitives::*;
use super::uniformity::Uniformity;
use crate::llvm::{Builder, Opcode, Predicate, TypeKind, Value};

/// Code that follows several regions is copied into each, unless it has more instructions than this.
const MAX_COPIED: usize = 48;
/// A cut loop with at most this many instructions does several iterations a region, to spread the launcher's cost.
const MAX_UNROLLED: usize = 16;
const UNROLL: u64 = 8;

/// Rewrites each induction variable that has a varying start and a uniform step as the start plus a uniform counter.
/// Addresses that depend on it are then still known to be consecutive after a wait.
pub fn separate_counters(builder: Builder, flow: &Flow, uniformity: &Uniformity) {
    for blocks in &flow.loops {
        let (header, latch) = (flow.blocks[blocks.start], flow.blocks[blocks.end - 1]);
        for phi in
            header.instructions().into_iter().filter(|phi| phi.opcode() == Opcode::PHI && phi.operand_count() == 2)
        {
            let back = u32::from(phi.incoming_block(1) == latch);
            let (start, next, context) = (phi.operand(1 - back), phi.operand(back), phi.context());
            let is_pointer = next.opcode() == Opcode::ELEMENT_POINTER;
            let is_sum =
                is_instruction(next) && (is_pointer || next.opcode() == Opcode::ADD) && next.operand_count() == 2;
            if !is_sum || uniformity.is_uniform(phi) || !next.operands().contains(&phi) {
                continue;
            }
            let step = next.operand(u32::from(next.operand(0) == phi));
            if !uniformity.is_uniform(step) || step.type_of().kind() != TypeKind::INTEGER {
                continue;
            }
            let of = if is_pointer { context.int(64) } else { step.type_of() };
            let counter = builder.before(phi).phi(of);
            let step = builder.before(next).resize(step, of, true);
            let next_counter = builder.binary(Opcode::ADD, counter, step);
            counter.add_incoming(of.zero(), phi.incoming_block(1 - back));
            counter.add_incoming(next_counter, latch);
            let from_start = |builder: Builder, counter| match is_pointer {
                true => builder.element_pointer(next.source_type(), start, &[counter], 0),
                false => builder.binary(Opcode::ADD, start, counter),
            };
            let values = [from_start(builder, next_counter), from_start(builder.at_start(header), counter)];
            phi.replace(values[1]);
            next.replace(values[0]);
        }
    }
}

fn has_waits(flow: &Flow, blocks: &Range<usize>) -> bool {
    flow.instructions(blocks.clone()).any(|value| wait_of(value).is_some())
}

/// Whether the loop is likely to be faster with all threads in step.
fn pays(flow: &Flow, uniformity: &Uniformity, blocks: &Range<usize>) -> bool {
    let mix = Mix::of(flow.instructions(blocks.clone()), uniformity);
    // Threads that leave in no order break the others' runs into pieces.
    (!uniformity.divergent_loops.contains(&blocks.start) || mix.coalesced > 0) && mix.suits_lockstep()
}

fn loops_to_cut<'a>(flow: &'a Flow, uniformity: &Uniformity) -> Vec<&'a Range<usize>> {
    let may_step = |blocks: &Range<usize>| {
        !uniformity.divergent_loops.contains(&blocks.start) || has_waits(flow, blocks) || pays(flow, uniformity, blocks)
    };
    let is_chosen = |&blocks: &&Range<usize>| {
        flow.is_innermost(blocks)
            && flow.instructions(blocks.clone()).all(is_vectorisable)
            && pays(flow, uniformity, blocks)
            && flow.loops_around(blocks.start).all(may_step)
    };
    flow.loops.iter().filter(is_chosen).collect()
}

/// Asks LLVM's unroller for the loops that index a small local array, which can then live in registers, as it does on a
/// GPU. Gives whether there are any.
pub fn choose_full_unrolling(body: Body) -> bool {
    const MAX_ARRAY_BYTES: u64 = 128;
    const MAX_INSTRUCTIONS: usize = 150;
    let (flow, layout) = (Flow::of(body.function), body.function.module().data_layout());
    let is_small =
        |object: Value| object.opcode() == Opcode::ALLOCA && layout.size(object.allocated_type()) <= MAX_ARRAY_BYTES;
    let is_chosen = |&blocks: &&Range<usize>| {
        let instructions = Vec::from_iter(flow.instructions(blocks.clone()));
        let mut pointers =
            instructions.iter().flat_map(|&instruction| accesses(instruction)).map(|access| access.pointer);
        let is_indexed = |pointer: Value| is_instruction(pointer) && blocks.contains(&flow.number(pointer.block()));
        flow.is_innermost(blocks)
            && instructions.len() <= MAX_INSTRUCTIONS
            && pointers.any(|pointer| is_indexed(pointer) && objects_of(pointer).into_iter().all(is_small))
    };
    flow.loops.iter().filter(is_chosen).map(|blocks| describe(&flow, blocks, ("llvm.loop.unroll.full", None))).count()
        > 0
}

fn describe(flow: &Flow, blocks: &Range<usize>, property: (&str, Option<Value>)) {
    let latch = flow.blocks[blocks.end - 1].end();
    latch.set_metadata(latch.context().metadata_kind("llvm.loop"), Some(latch.context().loop_properties(&[property])));
}

/// Asks LLVM's unroller for the short loops that will be cut, and for no others. Gives whether there are any.
pub fn choose_unrolling(flow: &Flow, uniformity: &Uniformity) -> bool {
    let mut chosen = loops_to_cut(flow, uniformity);
    chosen.retain(|blocks| {
        let is_short = Mix::of(flow.instructions((*blocks).clone()), uniformity).instructions <= MAX_UNROLLED;
        is_short && blocks.len() == 1 && !uniformity.divergent_loops.contains(&blocks.start)
    });
    for blocks in &flow.loops {
        let context = flow.blocks[0].function().context();
        let property = match chosen.contains(&blocks) {
            true => ("llvm.loop.unroll.count", Some(context.int(32).constant(UNROLL))),
            false => ("llvm.loop.unroll.disable", None),
        };
        describe(flow, blocks, property);
    }
    !chosen.is_empty()
}

/// Gives the new waits, each at the top of an innermost loop.
pub fn cut_loops(builder: Builder, flow: &Flow, uniformity: &Uniformity) -> Vec<Value> {
    let tops = loops_to_cut(flow, uniformity).into_iter().map(|blocks| flow.blocks[blocks.start].first_after_phis());
    tops.map(|top| add_wait(builder, top, Wait::Join)).collect()
}

/// Gives new waits before code that few threads run, so that the others' vectors need not go through it. The same is
/// done after a bounds check if uniform loads or divisions follow, which under a mask each lane would repeat.
pub fn cut_branches(builder: Builder, body: Body, flow: &Flow, uniformity: &Uniformity) -> Vec<Value> {
    let is_chosen = |&block: &usize| {
        let [from] = flow.predecessors[block][..] else { return false };
        let branch = flow.blocks[from].end();
        if flow.successors[from].len() < 2 || !flow.loops_around(from).all(|blocks| has_waits(flow, blocks)) {
            return false;
        }
        let (condition, is_taken) = (branch.operand(0), flow.successors[from][0] == block);
        let is_on_index = condition.opcode() == Opcode::COMPARE
            && !uniformity.is_uniform(condition)
            && stride(condition.operand(0), uniformity).is_some()
            && uniformity.is_uniform(condition.operand(1));
        let picks_one = || condition.predicate() == if is_taken { Predicate::EQUAL } else { Predicate::NOT_EQUAL };
        let is_bound = || !matches!(condition.predicate(), Predicate::EQUAL | Predicate::NOT_EQUAL);
        let head =
            Vec::from_iter(flow.blocks[block].instructions().into_iter().take_while(|&value| wait_of(value).is_none()));
        let is_repeated = |&value: &Value| {
            let divides = (Opcode::UNSIGNED_DIVIDE.0..=Opcode::SIGNED_REMAINDER.0).contains(&value.opcode().0);
            let is_slow = divides && value.type_of() == value.context().int(64) && !value.operand(1).is_constant();
            let is_global_load =
                value.opcode() == Opcode::LOAD && !body.is_constant_load(value) && !points_to_shared(value.operand(0));
            uniformity.is_uniform(value) && (is_slow || is_global_load)
        };
        flow.blocks[block].end().opcode() == Opcode::UNREACHABLE
            || is_on_index && picks_one() && head.iter().any(|&value| !accesses(value).is_empty())
            || is_on_index && is_bound() && head.iter().any(is_repeated)
    };
    let chosen = Vec::from_iter((0..flow.blocks.len()).filter(is_chosen));
    chosen.into_iter().map(|block| add_wait(builder, flow.blocks[block].first_after_phis(), Wait::Join)).collect()
}

/// The region that a point of the code belongs to.
#[derive(Clone, Copy, PartialEq)]
enum Owner {
    /// The one that starts in this block.
    One(usize),
    Several,
    /// One of a loop that has been left, which is the faster the less else it holds.
    Loop,
}

/// Gives new waits, where the regions would otherwise share much code or a loop's would go on after its exit.
pub fn cut_joins(builder: Builder, flow: &Flow) -> Vec<Value> {
    let count = flow.blocks.len();
    // Each block's instructions before its first wait, whether it has one, and the longest path to any.
    let (mut work, mut has_wait, mut path) = (vec![0; count], vec![false; count], vec![0; count]);
    for block in (0..count).rev() {
        let instructions = flow.blocks[block].instructions();
        let end = instructions.iter().position(|&instruction| wait_of(instruction).is_some());
        let head = &instructions[..end.unwrap_or(instructions.len() - 1)];
        has_wait[block] = end.is_some();
        work[block] = head.iter().filter(|&&value| value.opcode() != Opcode::PHI && !is_hint(value)).count();
        let onward = flow.successors[block].iter().filter(|&&to| to > block && !has_wait[block]);
        path[block] = work[block] + onward.map(|&to| path[to]).max().unwrap_or(0);
    }
    let waits_in = |blocks: &Range<usize>| has_wait[blocks.clone()].contains(&true);
    let (mut owners, mut cuts) = (vec![Owner::One(0); count], Vec::new());
    for block in 1..count {
        let innermost = flow.loops_around(block).next_back();
        let owner_from = |&from: &usize| {
            let leaves_loop = flow.loops_around(from).any(|blocks| !blocks.contains(&block) && waits_in(blocks));
            match from < block {
                true => Some(if leaves_loop { Owner::Loop } else { owners[from] }),
                false => innermost.is_some_and(waits_in).then_some(Owner::Several),
            }
        };
        let incoming = Vec::from_iter(flow.predecessors[block].iter().filter_map(owner_from));
        let merged = match incoming[..] {
            _ if incoming.contains(&Owner::Loop) => Owner::Loop,
            [first, ref rest @ ..] if rest.iter().all(|&other| other == first) => first,
            _ => Owner::Several,
        };
        let needs_cut = match merged {
            _ if innermost.is_some_and(|blocks| !waits_in(blocks)) => false,
            Owner::One(_) => false,
            Owner::Several => path[block] > MAX_COPIED,
            Owner::Loop => work[block] > 0 || path[block] > 0 && leads_to_loop(flow, block),
        };
        cuts.extend(needs_cut.then(|| add_wait(builder, flow.blocks[block].first_after_phis(), Wait::Join)));
        owners[block] = if needs_cut || has_wait[block] { Owner::One(block) } else { merged };
    }
    cuts
}

fn leads_to_loop(flow: &Flow, block: usize) -> bool {
    flow.loops.iter().any(|blocks| blocks.start > block && flow.successors[block].contains(&blocks.start))
}
