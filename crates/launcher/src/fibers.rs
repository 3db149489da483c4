//! Running a block with a fiber for each thread.
//!
//! A pool thread's fibers take turns on one large stack, and a suspended one keeps a copy of the part that it uses. So
//! any number of them fit, each with a guard page. As on a GPU, no thread can reach another's local variables.
#![allow(unsafe_code)]

use std::cell::OnceCell;
use std::cmp::Ordering;
use std::mem::{MaybeUninit, swap};
use std::ptr::null_mut;

use anyroc_fatbin::cpu::{Entry, Run, WAVE, Wait};

use crate::context::{Context, Fault, Suspension};
use crate::exchange::{exchange, lanes_of};
use crate::regions::Shape;
use crate::sanitizer;
use crate::waves::Threads;

const STACK_BYTES: usize = 8 << 20;
/// What is kept for the calls back into the launcher.
const RESERVE_BYTES: usize = 64 << 10;
const GUARD_BYTES: usize = 1 << 20;

struct Stack(*mut libc::c_void);

impl Stack {
    fn map() -> Option<Self> {
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE | libc::MAP_STACK;
        // SAFETY: it makes a new mapping, and changes only that.
        unsafe {
            let start = libc::mmap(null_mut(), GUARD_BYTES + STACK_BYTES, libc::PROT_NONE, flags, -1, 0);
            let stack = (start != libc::MAP_FAILED).then(|| Self(start))?;
            let access = libc::PROT_READ | libc::PROT_WRITE;
            (libc::mprotect(start.byte_add(GUARD_BYTES), STACK_BYTES, access) == 0).then_some(stack)
        }
    }

    /// The end of this thread's.
    fn top() -> Option<*mut u8> {
        thread_local!(static STACK: OnceCell<Stack> = const { OnceCell::new() });
        let start = |stack: &OnceCell<Stack>| match stack.get() {
            Some(stack) => Some(stack.0),
            None => Self::map().map(|mapped| stack.get_or_init(|| mapped).0),
        };
        Some(STACK.try_with(start).ok()??.wrapping_byte_add(GUARD_BYTES + STACK_BYTES).cast())
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        // SAFETY: the thread is ending, so no fiber runs on it.
        unsafe { libc::munmap(self.0, GUARD_BYTES + STACK_BYTES) };
    }
}

#[derive(Default)]
struct Fiber {
    is_finished: bool,
    /// `None` before it starts.
    suspension: Option<Suspension>,
    positions: Vec<u32>,
    stack: Vec<MaybeUninit<u8>>,
}

pub struct Fibers<'a> {
    entry: Entry,
    shape: &'a Shape,
    context: *mut Context,
    is_sanitized: bool,
    top: *mut u8,
    fibers: Vec<Fiber>,
}

impl<'a> Fibers<'a> {
    /// # Safety
    /// As for [`crate::regions::Regions::new`].
    pub unsafe fn new(
        entry: Entry,
        shape: &'a Shape,
        context: *mut Context,
        is_sanitized: bool,
    ) -> Result<Self, Fault> {
        let (top, fibers) = (Stack::top().ok_or(Fault::OutOfMemory)?, (0..shape.threads).map(|_| Fiber::default()));
        // SAFETY: the caller vouches for the context.
        unsafe { (*context).stack_limit = top.addr() - (STACK_BYTES - RESERVE_BYTES) };
        Ok(Self { entry, shape, context, is_sanitized, top, fibers: fibers.collect() })
    }

    pub fn restart(&mut self) {
        self.fibers.iter_mut().for_each(|fiber| fiber.is_finished = false);
    }

    fn run(&mut self, rank: usize) -> Result<(), Fault> {
        let (context, fiber, thread) = (self.context, &mut self.fibers[rank], self.shape.thread(rank as u32));
        // SAFETY: `new`'s caller vouches for the context. The stack is this thread's, and only suspended fibers use it.
        unsafe {
            (*context).block.thread = thread;
            swap(&mut (*context).positions, &mut fiber.positions);
            match fiber.suspension {
                None => Context::call(context, self.entry, &[Run { thread, len: 1 }], self.top)?,
                Some(Suspension { stack_pointer, .. }) => {
                    stack_pointer.copy_from_nonoverlapping(fiber.stack.as_ptr().cast(), fiber.stack.len());
                    Context::resume(context, stack_pointer)?;
                }
            }
            swap(&mut (*context).positions, &mut fiber.positions);
            fiber.suspension = (*context).suspension.take();
            fiber.is_finished = fiber.suspension.is_none();
            if let Some(Suspension { stack_pointer, .. }) = fiber.suspension {
                let bytes = self.top.offset_from_unsigned(stack_pointer);
                if self.is_sanitized {
                    // The next fiber's frames lie where this one has its redzones.
                    sanitizer::unpoison(stack_pointer as usize, bytes);
                }
                fiber.stack.clear();
                fiber.stack.try_reserve(bytes).map_err(|_| Fault::OutOfMemory)?;
                fiber.stack.extend_from_slice(std::slice::from_raw_parts(stack_pointer.cast(), bytes));
            }
        }
        Ok(())
    }
}

impl Threads for Fibers<'_> {
    fn earliest(&mut self, wave: usize) -> Option<(u32, Wait)> {
        let lanes = self.fibers[wave * WAVE..].iter().take(WAVE).enumerate();
        let (mut earliest, mut mask) = (None::<&Fiber>, 0);
        for (lane, fiber) in lanes.filter(|(_, fiber)| !fiber.is_finished) {
            // Lanes that called different functions through a pointer have the same positions, but not the same wait.
            let wait = |fiber: &Fiber| fiber.suspension.map(|suspension| suspension.wait);
            let compare = |other: &Fiber| fiber.positions.cmp(&other.positions).then(wait(fiber).cmp(&wait(other)));
            match earliest.map_or(Ordering::Less, compare) {
                Ordering::Less => (earliest, mask) = (Some(fiber), 1 << lane),
                Ordering::Equal => mask |= 1 << lane,
                Ordering::Greater => {}
            }
        }
        earliest.map(|fiber| (mask, fiber.suspension.map_or(Wait::Join, |suspension| suspension.wait)))
    }

    fn exchange(&mut self, wait: Wait, first: usize, masks: &[u32]) {
        // SAFETY: `new`'s caller vouches for the frame, and no fiber is running.
        exchange(wait, unsafe { &mut *(*self.context).block.frame }, first, masks);
    }

    fn resume(&mut self, wave: usize, mask: u32) -> Result<(), Fault> {
        lanes_of(mask).try_for_each(|lane| self.run(wave * WAVE + lane))
    }
}
