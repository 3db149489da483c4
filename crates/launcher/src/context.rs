//! Calling compiled code, and the calls that it makes back.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ops::Range;
use std::ptr::null_mut;

use anyroc_fatbin::cpu::{Block, Entry, Host, Run, Wait};

use crate::switch::{StackPointer, call, switch};

/// What ends a launch early.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    Assertion,
    Trap,
    BadAddress(usize),
    GridBarrierWithoutCooperation,
    OutOfMemory,
}

/// Where a fiber is suspended.
#[derive(Clone, Copy)]
pub struct Suspension {
    pub wait: Wait,
    pub stack_pointer: StackPointer,
}

/// What the launcher shares with the code of a running block. Both sides reach it through one raw pointer.
pub struct Context {
    pub block: Block,
    pub arguments: *const u8,
    /// The addresses of the machine code.
    code: Range<usize>,
    launcher: StackPointer,
    fault: Option<Fault>,
    /// The running fiber's position in each function on its stack, outermost first.
    pub positions: Vec<u32>,
    pub suspension: Option<Suspension>,
    /// A fiber that calls back from below this address has overflowed its stack.
    pub stack_limit: usize,
}

thread_local!(static CURRENT: Cell<*mut Context> = const { Cell::new(null_mut()) });

impl Context {
    pub fn new(block: Block, arguments: *const u8, code: Range<usize>) -> Self {
        Self {
            block,
            arguments,
            code,
            launcher: null_mut(),
            fault: None,
            positions: Vec::new(),
            suspension: None,
            stack_limit: 0,
        }
    }

    /// Makes it the one that this thread's kernel code reaches.
    pub fn make_current(this: *mut Self) {
        CURRENT.set(this);
    }

    /// The code that this thread is running a block of, and where the launcher has called or resumed it.
    pub fn running() -> Option<(Range<usize>, StackPointer)> {
        let this = CURRENT.get();
        // SAFETY: a context stops being current before it is dropped.
        (!this.is_null()).then(|| unsafe { ((*this).code.clone(), (*this).launcher) })
    }

    /// Calls a region on the stack that ends at `top`, or on this one for null.
    ///
    /// # Safety
    /// `this` must be current and describe a block of the region's kernel, whose threads in `runs` wait for it.
    #[inline]
    pub unsafe fn call(this: *mut Self, entry: Entry, runs: &[Run], top: *mut u8) -> Result<(), Fault> {
        let Range { start, end } = runs.as_ptr_range();
        // SAFETY: the caller vouches for the code, which returns or switches back.
        unsafe {
            let (block, arguments, frame) = (&raw mut (*this).block, (*this).arguments, (*this).block.frame);
            let arguments = [block as usize, arguments as usize, frame as usize, start as usize, end as usize];
            call(&raw mut (*this).launcher, top, entry as usize, &arguments);
            (*this).fault.map_or(Ok(()), Err)
        }
    }

    /// # Safety
    /// `this` must be current, and `fiber` one of its own, whose stack is back in place.
    pub unsafe fn resume(this: *mut Self, fiber: StackPointer) -> Result<(), Fault> {
        // SAFETY: the caller vouches for the fiber, which ends or switches back.
        unsafe {
            switch(&raw mut (*this).launcher, fiber);
            (*this).fault.map_or(Ok(()), Err)
        }
    }
}

/// Only kernel code calls these, so a context is current and the launcher is suspended in it.
pub static HOST: Host = Host { block, trap, wait, enter_call, leave_call };

unsafe extern "C" fn block() -> *mut Block {
    // SAFETY: see `HOST`.
    unsafe { &raw mut (*CURRENT.get()).block }
}

unsafe extern "C" fn trap(is_assertion: u32) -> ! {
    // SAFETY: see `HOST`.
    unsafe { fail(if is_assertion == 0 { Fault::Trap } else { Fault::Assertion }) }
}

/// # Safety
/// It must take the place of the current context's kernel code.
pub unsafe extern "C" fn abandon(address: usize) -> ! {
    // SAFETY: the caller vouches for the context.
    unsafe { fail(Fault::BadAddress(address)) }
}

unsafe fn fail(fault: Fault) -> ! {
    let context = CURRENT.get();
    // SAFETY: see `HOST`. The frames that this abandons are the kernel's, which own nothing.
    unsafe {
        (*context).fault = Some(fault);
        switch(&mut null_mut(), (*context).launcher);
        std::hint::unreachable_unchecked()
    }
}

unsafe extern "C" fn wait(wait: Wait, position: u32, operand: u32, lane: u32) -> u32 {
    // SAFETY: see `HOST`. The launcher resumes a fiber on the same thread, with the same context and frame.
    unsafe {
        let context = CURRENT.get();
        let (frame, rank) = ((*context).block.frame, (*context).block.thread[3] as usize);
        ((*frame).operand[rank], (*frame).lane[rank]) = (operand, lane);
        enter_call(position);
        let suspension = (*context).suspension.insert(Suspension { wait, stack_pointer: null_mut() });
        switch(&raw mut suspension.stack_pointer, (*context).launcher);
        leave_call();
        (*frame).result[rank]
    }
}

unsafe extern "C" fn enter_call(position: u32) {
    // SAFETY: see `HOST`.
    unsafe {
        // The guard page might be met within the allocator, which cannot be abandoned.
        let (context, here) = (CURRENT.get(), &raw const position as usize);
        if here < (*context).stack_limit {
            fail(Fault::BadAddress(here));
        }
        (*context).positions.push(position);
    }
}

unsafe extern "C" fn leave_call() {
    // SAFETY: see `HOST`.
    unsafe { (*CURRENT.get()).positions.pop() };
}
