//! Waits in functions that are not cut into regions, which suspend the thread's fiber instead.

use std::collections::HashSet;
use std::mem::offset_of;

use anyroc_fatbin::cpu::Host;

use super::calls::Callers;
use super::flow::Flow;
use super::lower::call_host;
use super::primitives::wait_of;
use super::schedule::order_sites;
use crate::llvm::{Builder, Value};

const MAX_UNSPLIT: usize = 32;

/// Tells the launcher each wait's and each call's position, by which it orders the lanes of a wave.
pub fn suspend_at_waits(builder: Builder, function: Value, waiting: &Callers) {
    let (flow, context) = (Flow::of(function), function.context());
    let sites = order_sites(builder, &flow, &vec![true; flow.blocks.len()], &mut HashSet::new(), waiting);
    let (module, int, void) = (function.module(), context.int(32), context.void());
    // LLVM's scheduler takes quadratic time for a block with thousands of calls. Splitting costs a debugger some variables.
    let is_long = sites.len() > MAX_UNSPLIT;
    for call in function.instructions().into_iter().filter(|&call| is_long && wait_of(call).is_some()) {
        call.block().split_after(call, builder);
    }
    for (position, call) in (0..).map(|position| int.constant(position)).zip(sites.iter().map(|site| site.call)) {
        // Other threads run meanwhile, and may write through a pointer that is `__restrict__`.
        builder.after(call).compiler_fence();
        builder.before(call).compiler_fence();
        if wait_of(call).is_some() {
            let arguments = [call.operand(0), position, call.operand(1), call.operand(2)];
            call.replace(call_host(builder, module, offset_of!(Host, wait), int, &arguments));
        } else {
            call_host(builder, module, offset_of!(Host, enter_call), void, &[position]);
            call_host(builder.after(call), module, offset_of!(Host, leave_call), void, &[]);
        }
    }
}
