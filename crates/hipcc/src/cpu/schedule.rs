//! Where a function's threads wait, and in which order waiting threads go on.

use std::collections::HashSet;

use anyroc_fatbin::cpu::Wait;

use super::body::Body;
use super::calls::Callers;
use super::cuts::{cut_branches, cut_joins, cut_loops};
use super::flow::Flow;
use super::lockstep::{Polling, may_spin, merge_waits, order_memory, replace_fences, split_shared_copies};
use super::primitives::{add_wait, wait_of};
use super::uniformity::Uniformity;
use crate::llvm::{Builder, Value};

/// Adds the waits that a function needs to be right. `varying` are the parameters that differ within a block.
pub fn add_needed_waits(builder: Builder, function: Value, varying: &[Value], polling: &Polling, is_optimized: bool) {
    replace_fences(builder, function);
    split_shared_copies(builder, function);
    let flow = Flow::of(function);
    let mut uniformity = Uniformity::of(&flow, varying);
    if !is_optimized {
        // Its counters are in memory, so every loop looks divergent.
        uniformity.divergent_loops.clear();
    }
    order_memory(builder, &flow, &uniformity);
    merge_waits(&flow);
    let spinning = Vec::from_iter(flow.loops.iter().filter(|blocks| may_spin(&flow, blocks, polling)));
    for blocks in spinning {
        add_wait(builder, flow.blocks[blocks.start].first_after_phis(), Wait::Spin);
    }
}

/// Adds and gives the waits that make it faster.
pub fn add_optional_waits(builder: Builder, body: Body, flow: &Flow, may_cut: bool) -> HashSet<Value> {
    let mut cuts = HashSet::new();
    if may_cut {
        let uniformity = Uniformity::of(flow, &body.varying_along_x());
        // First, so that a loop that is cut for its own sake stays one region.
        cuts.extend(cut_branches(builder, body, flow, &uniformity));
        cuts.extend(cut_loops(builder, flow, &uniformity));
    }
    cuts.extend(cut_joins(builder, flow));
    cuts
}

/// A wait, or a fiber's call of a function that may wait.
pub struct Site {
    pub call: Value,
    /// For the top of a loop that has only optional waits, the number of the first of those.
    pub optional_from: Option<usize>,
}

/// The sites in the order in which threads resume.
///
/// Threads that go round a loop must not overtake those that still wait in it. So a loop that not all threads go through
/// together gets a wait at its top, which is ordered after the rest of it.
pub fn order_sites(
    builder: Builder,
    flow: &Flow,
    is_divergent: &[bool],
    optional: &mut HashSet<Value>,
    waiting: &Callers,
) -> Vec<Site> {
    let is_site = |&instruction: &Value| wait_of(instruction).is_some() || waiting.is_called_by(instruction);
    let mut tops = Vec::new();
    for blocks in flow.loops.iter().rev() {
        let sites = Vec::from_iter(flow.instructions(blocks.clone()).filter(is_site));
        let (first, is_optional) =
            (flow.blocks[blocks.start].first_after_phis(), sites.iter().all(|site| optional.contains(site)));
        if wait_of(first).is_some_and(|wait| wait <= Wait::Spin) {
            tops.push((blocks, first, is_optional));
        } else if sites.iter().any(|site| is_divergent[flow.number(site.block())]) {
            let top = add_wait(builder, first, Wait::Join);
            optional.extend(is_optional.then_some(top));
            tops.push((blocks, top, is_optional));
        }
    }
    let (mut sites, mut before_block) = (Vec::new(), Vec::new());
    for (number, block) in flow.blocks.iter().enumerate() {
        before_block.push(sites.len());
        let calls =
            block.instructions().into_iter().filter(|call| is_site(call) && tops.iter().all(|top| top.1 != *call));
        sites.extend(calls.map(|call| Site { call, optional_from: None }));
        for &(blocks, call, is_optional) in tops.iter().filter(|(blocks, ..)| blocks.end == number + 1) {
            sites.push(Site { call, optional_from: is_optional.then(|| before_block[blocks.start]) });
        }
    }
    sites
}
