//! A program's own kernels: compiled from HIP source or by `hipcc`, loaded and launched.
#![allow(unsafe_code)]

use std::any::Any;
use std::ffi::{CStr, CString};
use std::ops::Range;
use std::sync::Arc;

use super::properties::Properties;
use crate::ensure;
use crate::error::Result;
use crate::solver::Stream;

/// The status for code that has nothing for the device.
pub const NO_BINARY_FOR_GPU: u32 = 209;

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub name: CString,
    pub source: CString,
    /// Each header's name and text.
    pub headers: Vec<(CString, CString)>,
    /// Such as `scale<float>`. The compiler instantiates them and reports their symbols.
    pub expressions: Vec<CString>,
}

#[derive(Debug)]
pub struct Binary {
    pub code: Vec<u8>,
    /// One for each of the program's expressions.
    pub symbols: Vec<CString>,
}

/// Where a kernel's arguments are in host memory.
#[derive(Clone, Copy, Debug)]
pub enum Arguments {
    /// An array with a pointer to each, or 0 for a kernel that takes none.
    Pointers(usize),
    /// Laid out as the fields of a struct.
    Packed { address: usize, bytes: usize },
}

#[derive(Clone, Copy, Debug)]
pub struct ModuleLaunch {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub arguments: Arguments,
    /// Whether all blocks must run at once, so that they can wait for each other.
    pub is_cooperative: bool,
}

impl ModuleLaunch {
    /// Checks it against a device's limits, and a kernel's on threads and dynamic shared memory. A bad shape is an
    /// `InvalidSize`, which HIP's two families of calls report differently.
    pub fn check(&self, device: &Properties, max_threads: u32, max_shared: usize, argument_bytes: usize) -> Result<()> {
        let Self { grid, block, shared_bytes: shared, arguments, .. } = *self;
        for (name, sizes, limits) in [("grid", grid, device.max_grid), ("block", block, device.max_block)] {
            let fits = sizes.iter().zip(limits).all(|(size, limit)| (1..=limit as u32).contains(size));
            ensure!(fits, InvalidSize, "the {name} is {sizes:?}, but each size must be from 1 to {limits:?}");
        }
        let threads: u32 = block.iter().product();
        ensure!(
            threads <= max_threads,
            InvalidSize,
            "a block has {threads} threads, but this kernel allows {max_threads}"
        );
        ensure!(shared as usize <= max_shared, InvalidValue, "sharedMemBytes is {shared}, but {max_shared} are left");
        let given = match arguments {
            Arguments::Pointers(0) => 0,
            Arguments::Pointers(_) => return Ok(()),
            Arguments::Packed { bytes, .. } => bytes,
        };
        ensure!(
            given >= argument_bytes,
            InvalidValue,
            "the arguments have {given} bytes, but the kernel takes {argument_bytes}"
        );
        Ok(())
    }
}

pub trait Modules: Sync {
    /// Takes hipRTC's options. What the compiler says goes to `log`, whether or not it succeeds.
    fn compile(&self, program: &Program, options: &[String], log: &mut String) -> Result<Binary>;
    /// # Safety
    /// `image` must be the address of a whole code object or fat binary, or of text with its terminating NUL.
    unsafe fn load(&'static self, image: usize) -> Result<Arc<dyn Module>>;
}

/// It is unloaded when it and its functions are gone.
pub trait Module: Send + Sync {
    fn function(self: Arc<Self>, name: &CStr) -> Result<Arc<dyn Function>>;
    /// A variable's address and size.
    fn global(&self, name: &CStr) -> Result<(usize, usize)>;
}

pub trait Function: Any + Send + Sync {
    /// Both vendors number the attributes alike.
    fn attribute(&self, number: i32) -> Result<i32>;
    /// Passes on the share of a cache that should be shared memory, in percent or -1, where that can have an effect.
    fn hint_carveout(&self, _percent: i32) {}
    /// The occupancy: how many such blocks one SM or CU runs at a time.
    fn resident_blocks(&self, threads: i32, shared_bytes: usize) -> Result<i32>;
    /// Each parameter's place in the packed arguments. Only a GPU may not know them.
    fn parameters(&self) -> Option<&[Range<usize>]>;
    /// Refuses what [`Self::launch`] would, without reading the arguments.
    fn check(&self, launch: &ModuleLaunch) -> Result<()>;
    /// # Safety
    /// The arguments must be those that the kernel takes, and what it touches must be valid until it is done.
    unsafe fn launch(&self, launch: ModuleLaunch, stream: Stream) -> Result<()>;
}
