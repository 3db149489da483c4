//! The interface between a kernel that `hipcc` compiled for the CPU and the launcher. It is part of the stored format.
//!
//! A kernel is cut wherever its threads wait for each other. Each piece, a *region*, is a function that loops over the
//! threads which have reached it. What cannot be cut runs one fiber for each thread.

use std::ffi::c_void;

pub const WAVE: usize = 32;
pub const MAX_THREADS: usize = 1024;

/// The address of a shared object's pointer to the [`Host`], which the launcher fills in.
pub const HOST_SYMBOL: &str = "anyroc.host";
/// A list of [`Import`]s that ends with a null name, in the object of a kernel that was finished on its own.
pub const IMPORTS_SYMBOL: &str = "anyroc.imports";
/// `hipcc` with this argument, a [`Level`] and a kernel's name turns bitcode on stdin into a shared object on stdout.
pub const FINISH_COMMAND: &str = "--cpu-finish";
/// The variables with this prefix and a number hold hipRTC's name expressions. `hipcc` turns each into its symbol.
pub const EXPRESSION_PREFIX: &str = "__anyroc_name_expression_";

/// The symbol of a [`Kernel`].
pub fn kernel_symbol(name: &str, level: Level) -> String {
    format!("anyroc.kernel.{}.{name}", level.name())
}

/// The host code has a variable of the same name, which must not take the place of the device's.
pub fn variable_symbol(name: &str) -> String {
    format!("anyroc.variable.{name}")
}

/// An instruction set: any processor of the architecture, x86-64-v3 or x86-64-v4.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Baseline,
    Avx2,
    Avx512,
}

impl Level {
    /// Those of this architecture, narrowest first.
    pub const ALL: &[Self] =
        if cfg!(target_arch = "x86_64") { &[Self::Baseline, Self::Avx2, Self::Avx512] } else { &[Self::Baseline] };

    pub fn name(self) -> &'static str {
        ["baseline", "avx2", "avx512"][self as usize]
    }
}

/// Why threads wait. The device library has the same numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[repr(u32)]
pub enum Wait {
    /// For the lanes of the wave that are earlier in the code, as lockstep would.
    Join,
    /// The same, with a memory fence towards other blocks.
    Fence,
    /// An iteration of a loop that may be waiting for another wave or block.
    Spin,
    /// The result is the operand of the named lane, or 0 if that is inactive.
    Shuffle,
    /// The result is the first active lane's operand.
    FirstLane,
    /// The result has a bit for each active lane whose operand is not 0.
    Ballot,
    Barrier,
    /// A barrier whose result is the sum of the block's operands.
    BarrierSum,
    GridBarrier,
}

impl Wait {
    pub const ALL: [Self; 9] = {
        use Wait::*;
        [Join, Fence, Spin, Shuffle, FirstLane, Ballot, Barrier, BarrierSum, GridBarrier]
    };

    pub fn is_barrier(self) -> bool {
        self >= Self::Barrier
    }
}

/// The words of [`Block::geometry`]: three each for `blockIdx`, `blockDim` and `gridDim`.
pub const BLOCK_INDEX: usize = 0;
pub const BLOCK_SIZE: usize = 3;
pub const GRID_SIZE: usize = 6;
pub const IS_COOPERATIVE: usize = 9;

#[repr(C)]
pub struct Block {
    pub geometry: [u32; 10],
    /// `threadIdx` and the thread's rank in its block, for functions that are not inlined into a region.
    pub thread: [u32; 4],
    pub dynamic_shared: *mut u8,
    pub frame: *mut Frame,
}

/// A block's memory starts with this. The values that its threads keep between regions follow.
#[repr(C, align(64))]
pub struct Frame {
    /// The region that each thread waits for, or [`EXIT`].
    pub next: [i16; MAX_THREADS],
    pub operand: [u32; MAX_THREADS],
    pub lane: [u32; MAX_THREADS],
    pub result: [u32; MAX_THREADS],
}

pub const EXIT: i16 = i16::MAX;
/// In [`Region::next`]: each thread writes its own to the [`Frame`].
pub const VARIES: i16 = -1;

/// Threads that follow each other along x. It is never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Run {
    /// `threadIdx` and the rank of the first.
    pub thread: [u32; 4],
    pub len: u32,
}

/// Takes the block, the packed arguments, the frame, and one or more runs as a start and an end.
pub type Entry = unsafe extern "C" fn(*mut Block, *const u8, *mut Frame, *const Run, *const Run);

/// Regions are numbered in the order of the code, a loop's next iteration after its body. Resuming the lowest number
/// first makes threads reconverge as on a GPU.
#[repr(C)]
pub struct Region {
    pub run: Entry,
    /// For a loop that was cut only to vectorise it: runs each thread through all its iterations.
    pub run_whole_loop: Option<Entry>,
    /// What must happen before it.
    pub wait: Wait,
    pub next: i16,
}

/// In [`Kernel::flags`]: the one region runs one thread, and calls [`Host::wait`].
pub const FIBERS: u32 = 1;
/// Waves may wait for each other in other ways than at one barrier, so each needs turns of its own.
pub const INDEPENDENT_WAVES: u32 = 2;
/// Blocks may wait for each other.
pub const WAITS_FOR_BLOCKS: u32 = 4;
/// AddressSanitizer checks it, and each shared variable is followed by [`REDZONE_BYTES`] that are not its own.
pub const SANITIZED: u32 = 8;
pub const REDZONE_BYTES: usize = 1024;

#[repr(C)]
pub struct Kernel {
    pub regions: *const Region,
    /// Writes the place of each static shared variable. They are thread-local.
    pub locate_shared: unsafe extern "C" fn(*mut Span),
    pub frame_bytes: u64,
    pub region_count: u32,
    pub shared_count: u32,
    pub flags: u32,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Span {
    pub address: usize,
    pub bytes: usize,
}

/// A variable of the module's own shared object.
#[repr(C)]
pub struct Import {
    pub symbol: *const std::ffi::c_char,
    pub address: *mut c_void,
}

/// What a kernel may call. Each is about the block that the calling thread is running.
#[repr(C)]
pub struct Host {
    pub block: unsafe extern "C" fn() -> *mut Block,
    /// Ends the launch, after a failed assertion or any other trap.
    pub trap: unsafe extern "C" fn(is_assertion: u32) -> !,
    /// Suspends a fiber at a position in its function, with an operand and a lane, and gives the result.
    pub wait: unsafe extern "C" fn(Wait, u32, u32, u32) -> u32,
    /// These two go around a fiber's call of a function that may wait. The first takes the call's position.
    pub enter_call: unsafe extern "C" fn(u32),
    pub leave_call: unsafe extern "C" fn(),
}
