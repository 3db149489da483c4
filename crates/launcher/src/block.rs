//! A block in progress: its memory, and the scheduler that suits its kernel.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::mem::MaybeUninit;
use std::ops::Range;
use std::ptr::null_mut;

use anyroc_fatbin::cpu::{self, BLOCK_INDEX, FIBERS, INDEPENDENT_WAVES, Kernel, REDZONE_BYTES, SANITIZED, Span};

use crate::context::{Context, Fault};
use crate::fibers::Fibers;
use crate::regions::{Regions, Shape};
use crate::waves::{Stop, Waves};
use crate::{sanitizer, signals};

/// Uninitialised memory of an exact size, so that AddressSanitizer sees an overrun.
pub struct Memory {
    pub start: *mut u8,
    layout: Layout,
}

// SAFETY: it owns its bytes, and offers only their address.
unsafe impl Send for Memory {}
// SAFETY: as above.
unsafe impl Sync for Memory {}

impl Memory {
    pub fn new(bytes: usize) -> Result<Self, Fault> {
        let layout = Layout::from_size_align(bytes.max(1), 256).map_err(|_| Fault::OutOfMemory)?;
        // SAFETY: the size is not 0.
        let start = unsafe { System.alloc(layout) };
        if start.is_null() { Err(Fault::OutOfMemory) } else { Ok(Self { start, layout }) }
    }

    /// A vector store whose lanes are all masked off does not bring its page in, and takes hundreds of cycles each time
    /// that the page is missing. A huge frame is left alone, since it is mostly the local arrays of absent threads.
    fn map_pages(&self) {
        const PAGE_BYTES: usize = 4096;
        const MAX_BYTES: usize = 1 << 20;
        let bytes = self.layout.size();
        for offset in (0..bytes).step_by(PAGE_BYTES).chain([bytes - 1]).take_while(|_| bytes <= MAX_BYTES) {
            // SAFETY: the byte is within the memory, which holds nothing yet.
            unsafe { self.start.add(offset).write_volatile(0) };
        }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: `new` got this address with this layout.
        unsafe { System.dealloc(self.start, self.layout) }
    }
}

/// What all blocks of a launch have in common.
pub struct Launch<'a> {
    pub kernel: &'a Kernel,
    /// The addresses of its object's machine code.
    pub code: Range<usize>,
    pub shape: &'a Shape,
    pub grid: [u32; 3],
    pub is_cooperative: bool,
    pub dynamic_shared_bytes: usize,
    pub arguments: &'a Memory,
}

// SAFETY: a kernel's pointers are to the constants and code of its shared object.
unsafe impl Sync for Launch<'_> {}

impl Launch<'_> {
    pub fn blocks(&self) -> usize {
        self.grid.iter().map(|&size| size as usize).product()
    }

    /// The calling thread's copies of the static shared variables.
    fn static_shared(&self) -> Vec<Span> {
        let mut spans = vec![Span::default(); self.kernel.shared_count as usize];
        // SAFETY: it writes as many spans as the kernel says.
        unsafe { (self.kernel.locate_shared)(spans.as_mut_ptr()) };
        spans
    }
}

enum Scheduler<'a> {
    Lockstep(Regions<'a>),
    Waves(Regions<'a>, Waves),
    Fibers(Fibers<'a>, Waves),
}

/// It stays on one thread, since its threads may hold pointers to that one's stack and shared variables.
pub struct Block<'a> {
    launch: &'a Launch<'a>,
    scheduler: Scheduler<'a>,
    context: *mut Context,
    /// The static shared variables, while another block has their place.
    parked_shared: Vec<MaybeUninit<u8>>,
    _memory: (Memory, Memory, Box<std::cell::UnsafeCell<Context>>),
}

impl Drop for Block<'_> {
    fn drop(&mut self) {
        Context::make_current(null_mut());
    }
}

impl<'a> Block<'a> {
    /// # Safety
    /// The launch's arguments must be those that its kernel takes.
    pub unsafe fn new(launch: &'a Launch<'a>) -> Result<Self, Fault> {
        let Launch { kernel, shape, grid, .. } = *launch;
        // Kernels read a little past their shared memory, and a GPU lets them.
        let is_sanitized = kernel.flags & SANITIZED != 0;
        let shared = Memory::new(launch.dynamic_shared_bytes + if is_sanitized { 0 } else { REDZONE_BYTES })?;
        let frame = Memory::new(kernel.frame_bytes as usize)?;
        frame.map_pages();
        let [size, grid] = [shape.size, grid];
        let geometry = [0, 0, 0, size[0], size[1], size[2], grid[0], grid[1], grid[2], launch.is_cooperative.into()];
        let block = cpu::Block { geometry, thread: [0; 4], dynamic_shared: shared.start, frame: frame.start.cast() };
        let owned =
            Box::new(std::cell::UnsafeCell::new(Context::new(block, launch.arguments.start, launch.code.clone())));
        let context = owned.get();
        Context::make_current(null_mut());
        signals::watch_thread();
        // SAFETY: the kernel's table has that many regions, and the redzones are its own. The context lives as long as
        // the scheduler, and `run` makes it current.
        let scheduler = unsafe {
            if is_sanitized {
                let spans = launch.static_shared();
                spans.iter().for_each(|span| sanitizer::poison(span.address + span.bytes, REDZONE_BYTES));
            }
            let regions = std::slice::from_raw_parts(kernel.regions, kernel.region_count as usize);
            if kernel.flags & FIBERS != 0 {
                Scheduler::Fibers(Fibers::new(regions[0].run, shape, context, is_sanitized)?, Waves::default())
            } else if kernel.flags & INDEPENDENT_WAVES != 0 {
                Scheduler::Waves(Regions::new(regions, shape, context), Waves::default())
            } else {
                Scheduler::Lockstep(Regions::new(regions, shape, context))
            }
        };
        Ok(Self { launch, scheduler, context, parked_shared: Vec::new(), _memory: (frame, shared, owned) })
    }

    /// Becomes the block with this number, at its start. It must be new or finished.
    #[inline]
    pub fn restart(&mut self, number: usize) {
        let [width, height, _] = self.launch.grid.map(|size| size as usize);
        let index = if number < width {
            [number, 0, 0]
        } else {
            [number % width, number / width % height, number / width / height]
        };
        // SAFETY: no kernel code is running.
        let geometry = unsafe { &mut (*self.context).block.geometry };
        geometry[BLOCK_INDEX..][..3].copy_from_slice(&index.map(|index| index as u32));
        match &mut self.scheduler {
            Scheduler::Lockstep(regions) => regions.restart(),
            Scheduler::Waves(regions, _) => regions.restart_waves(),
            Scheduler::Fibers(fibers, _) => fibers.restart(),
        }
    }

    #[inline]
    pub fn run(&mut self) -> Result<Stop, Fault> {
        Context::make_current(self.context);
        let waves = self.launch.shape.waves();
        match &mut self.scheduler {
            Scheduler::Lockstep(regions) => regions.run_in_lockstep(),
            Scheduler::Waves(regions, scheduler) => scheduler.run(regions, waves),
            Scheduler::Fibers(fibers, scheduler) => scheduler.run(fibers, waves),
        }
    }

    /// Saves the static shared variables, so that the thread can run another block.
    pub fn park(&mut self) {
        self.parked_shared.clear();
        for span in self.launch.static_shared() {
            // SAFETY: the variable is this thread's, and no kernel code is running.
            self.parked_shared.extend_from_slice(unsafe { std::slice::from_raw_parts(span.address as _, span.bytes) });
        }
    }

    pub fn unpark(&mut self) {
        let mut saved = &self.parked_shared[..];
        for span in self.launch.static_shared() {
            let bytes = saved.split_off(..span.bytes).expect("the block was parked");
            // SAFETY: as in `park`.
            unsafe { (span.address as *mut MaybeUninit<u8>).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        }
    }
}
