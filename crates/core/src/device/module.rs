//! A program's own kernels: compiled from HIP source, loaded and launched.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString};
use std::sync::Arc;

use crate::error::Result;
use crate::solver::Stream;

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
}

pub trait Modules: Sync {
    /// Takes hipRTC's options. What the compiler says goes to `log`, whether or not it succeeds.
    fn compile(&self, program: &Program, options: &[String], log: &mut String) -> Result<Binary>;
    /// # Safety
    /// `image` must be the address of a whole code object, or of text with its terminating NUL.
    unsafe fn load(&'static self, image: usize) -> Result<Arc<dyn Module>>;
}

/// It is unloaded when it and its functions are gone.
pub trait Module: Send + Sync {
    fn function(self: Arc<Self>, name: &CStr) -> Result<Arc<dyn Function>>;
    /// A variable's address and size.
    fn global(&self, name: &CStr) -> Result<(usize, usize)>;
}

pub trait Function: Send + Sync {
    /// Both vendors number the attributes alike.
    fn attribute(&self, number: i32) -> Result<i32>;
    /// The occupancy: how many such blocks one SM or CU runs at a time.
    fn resident_blocks(&self, threads: i32, shared_bytes: usize) -> Result<i32>;
    /// The minimum grid and the block size with the best occupancy. A `max_threads` of 0 is no limit.
    fn best_occupancy(&self, shared_bytes: usize, max_threads: i32) -> Result<(i32, i32)>;
    /// # Safety
    /// The arguments must be those that the kernel takes, and what it touches must be valid until it is done.
    unsafe fn launch(&self, launch: ModuleLaunch, stream: Stream) -> Result<()>;
}
