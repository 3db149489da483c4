//! What the handles of HIP's modules and pools, and of hipRTC's programs, hold.

use std::collections::{BTreeMap, HashMap};
use std::ffi::CString;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyroc_core::device::{self, Access, Binary, Device, Program};

pub type Function = Arc<dyn device::Function>;

#[derive(Clone)]
pub struct Module {
    pub image: Arc<dyn device::Module>,
    /// The tokens of the functions that were asked for, which end with the module.
    pub functions: Shared<HashMap<CString, usize>>,
}

#[derive(Clone)]
pub struct Pool {
    pub device: &'static dyn Device,
    pub inner: Arc<dyn device::Pool>,
    pub is_default: bool,
    /// What each other device has been allowed.
    pub access: Shared<BTreeMap<usize, Access>>,
}

#[derive(Default)]
pub struct Compilation {
    pub program: Program,
    pub log: String,
    pub binary: Option<Binary>,
}

pub type RtcProgram = Shared<Compilation>;

impl RtcProgram {
    pub fn new(program: Program) -> Self {
        Self(Arc::new(Mutex::new(Compilation { program, ..Compilation::default() })))
    }
}

/// State with a lock of its own, for calls that take too long to hold their slot's.
#[derive(Default)]
pub struct Shared<T>(Arc<Mutex<T>>);

impl<T> Shared<T> {
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}
