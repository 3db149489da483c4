//! The fat binaries that a program has registered, with their kernels and variables by their addresses on the host.
//!
//! Registration runs before `main` and only takes notes. A device loads a binary when it first needs it.
#![allow(unsafe_code)]

use std::collections::{BTreeMap, HashMap};
use std::ffi::CString;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use anyroc_core::device::capture::with_relaxed_capture;
use anyroc_core::device::{Device, MemoryKind, Module, StreamOptions, Transfer};
use anyroc_core::error::{ErrorKind, Result};
use anyroc_core::{error, log};
use anyroc_fatbin::FatBinary;

use super::Object;
use super::runtime::{Function, Shared};

const INVALID_SYMBOL: u32 = 13;
const INVALID_DEVICE_FUNCTION: u32 = 98;

pub type Registration = Arc<Binary>;

pub struct Binary {
    image: usize,
    /// By device.
    modules: Shared<BTreeMap<usize, Arc<dyn Module>>>,
    managed: Shared<Vec<Managed>>,
}

/// A `__managed__` variable. Kernels reach it through a pointer of its name.
struct Managed {
    name: CString,
    device: &'static dyn Device,
    block: usize,
    address: usize,
}

pub struct Kernel {
    binary: Registration,
    pub name: CString,
    /// By device, with the `hipFunction_t` that `hipGetFuncBySymbol` has given.
    loaded: Shared<BTreeMap<usize, (Function, Option<usize>)>>,
}

#[derive(Clone)]
enum Variable {
    Named(CString),
    Managed { address: usize, bytes: usize },
}

/// Several binaries may register one address, as for a template that each instantiates. The first serves.
#[derive(Default)]
struct Registry {
    kernels: HashMap<usize, Vec<Arc<Kernel>>>,
    variables: HashMap<usize, Vec<(Registration, Variable)>>,
    /// How the program names each loaded function: by its host stub, or by its `hipFunction_t`.
    names: HashMap<usize, usize>,
}

static REGISTRY: LazyLock<RwLock<Registry>> = LazyLock::new(RwLock::default);
static HAS_RETARGETED: AtomicBool = AtomicBool::new(false);

fn read() -> RwLockReadGuard<'static, Registry> {
    REGISTRY.read().unwrap_or_else(PoisonError::into_inner)
}

fn write() -> RwLockWriteGuard<'static, Registry> {
    REGISTRY.write().unwrap_or_else(PoisonError::into_inner)
}

fn key(function: &Function) -> usize {
    Arc::as_ptr(function).addr()
}

pub fn name_function(function: &Function, name: usize) {
    write().names.insert(key(function), name);
}

pub fn forget_function(function: &Function) {
    write().names.remove(&key(function));
}

pub fn name_of(function: &Function) -> Option<usize> {
    read().names.get(&key(function)).copied()
}

/// Whether any part of the program was built by our `hipcc`.
pub fn has_retargeted_code() -> bool {
    HAS_RETARGETED.load(Ordering::Relaxed)
}

pub fn kernel(stub: usize) -> Option<Arc<Kernel>> {
    read().kernels.get(&stub)?.first().cloned()
}

/// The address on `device`, and the size, of the variable at `symbol` on the host.
pub fn variable(symbol: usize, device: &'static dyn Device) -> Result<(usize, usize)> {
    let found = read().variables.get(&symbol).and_then(|known| known.first().cloned());
    match found.ok_or_else(|| error!(Hip(INVALID_SYMBOL), "symbol is {symbol:#x}, which is no device variable"))? {
        (_, Variable::Managed { address, bytes }) => Ok((address, bytes)),
        (binary, Variable::Named(name)) => binary
            .module(device)?
            .global(&name)
            .map_err(|_| error!(Hip(INVALID_SYMBOL), "the device code has no {name:?}")),
    }
}

/// Unloads every binary from a device, so that its variables start afresh.
pub fn unload(ordinal: usize) {
    let registry = read();
    let kernels = Vec::from_iter(registry.kernels.values().flatten().cloned());
    let binaries = Vec::from_iter(registry.variables.values().flatten().map(|(binary, _)| Arc::clone(binary)));
    drop(registry);
    kernels.iter().for_each(|kernel| kernel.unload(|other| other == ordinal));
    for binary in kernels.iter().map(|kernel| &kernel.binary).chain(&binaries) {
        binary.modules.lock().remove(&ordinal);
    }
}

impl Binary {
    /// # Safety
    /// `image` must be the address of a whole fat binary, which lasts until [`Self::unregister`].
    pub unsafe fn new(image: usize) -> Registration {
        // SAFETY: the caller vouches for the image.
        if !has_retargeted_code() && unsafe { FatBinary::at(image) }.is_ok_and(|binary| binary.manifest().is_some()) {
            HAS_RETARGETED.store(true, Ordering::Relaxed);
        }
        Arc::new(Self { image, modules: Shared::default(), managed: Shared::default() })
    }

    pub fn add_kernel(self: Arc<Self>, stub: usize, name: CString) {
        let kernel = Arc::new(Kernel { binary: self, name, loaded: Shared::default() });
        write().kernels.entry(stub).or_default().push(kernel);
    }

    pub fn add_variable(self: Arc<Self>, symbol: usize, name: CString) {
        write().variables.entry(symbol).or_default().push((self, Variable::Named(name)));
    }

    /// Gives a `__managed__` variable its memory, whose address the host must keep at `pointer`.
    pub fn add_managed(
        self: Arc<Self>,
        device: &'static dyn Device,
        pointer: usize,
        name: CString,
        [bytes, alignment]: [usize; 2],
    ) -> Result<usize> {
        let block = with_relaxed_capture(device, || device.allocate(MemoryKind::Managed, bytes + alignment))?;
        let address = block.next_multiple_of(alignment);
        self.managed.lock().push(Managed { name, device, block, address });
        let (variable, mut registry) = (Variable::Managed { address, bytes }, write());
        for symbol in [pointer, address] {
            registry.variables.entry(symbol).or_default().push((Arc::clone(&self), variable.clone()));
        }
        Ok(address)
    }

    pub fn unregister(self: Arc<Self>) {
        let (mut kernels, mut registry) = (Vec::new(), write());
        registry.kernels.retain(|_, known| {
            kernels.extend(known.extract_if(.., |kernel| Arc::ptr_eq(&kernel.binary, &self)));
            !known.is_empty()
        });
        registry.variables.retain(|_, known| {
            known.retain(|(binary, _)| !Arc::ptr_eq(binary, &self));
            !known.is_empty()
        });
        drop(registry);
        kernels.iter().for_each(|kernel| kernel.unload(|_| true));
        for Managed { device, block, .. } in std::mem::take(&mut *self.managed.lock()) {
            // SAFETY: the code that knows the variable is going, and the call waits for its kernels.
            with_relaxed_capture(device, || unsafe { device.free(block) }).unwrap_or_else(log::info);
        }
    }

    fn module(&self, device: &'static dyn Device) -> Result<Arc<dyn Module>> {
        let mut modules = self.modules.lock();
        if let Some(module) = modules.get(&device.ordinal()) {
            return Ok(Arc::clone(module));
        }
        let module = with_relaxed_capture(device, || {
            // SAFETY: the image is registered, so it is whole and still there.
            let module = unsafe { device.modules()?.load(self.image)? };
            self.point_to_managed(device, &*module).map(|()| module)
        })?;
        Ok(Arc::clone(modules.entry(device.ordinal()).or_insert(module)))
    }

    fn point_to_managed(&self, device: &dyn Device, module: &dyn Module) -> Result<()> {
        let managed = self.managed.lock();
        if managed.is_empty() {
            return Ok(());
        }
        // Any other stream might be capturing, or wait for one that is.
        let stream = device.create_stream(StreamOptions { non_blocking: true, priority: 0 })?;
        let outcome = managed.iter().try_for_each(|Managed { name, address, .. }| {
            // One that no kernel uses may have been optimised away.
            let Ok((pointer, _)) = module.global(name) else { return Ok(()) };
            let transfer = Transfer::linear(pointer, std::ptr::from_ref(address) as usize, size_of::<usize>());
            // SAFETY: the variable is a pointer, and a copy from pageable memory is done when it returns.
            unsafe { device.copy(transfer, stream) }
        });
        device.destroy_stream(stream).and(outcome)
    }
}

impl Kernel {
    pub fn function(&self, stub: usize, device: &'static dyn Device) -> Result<Function> {
        let mut loaded = self.loaded.lock();
        if let Some((function, _)) = loaded.get(&device.ordinal()) {
            return Ok(Arc::clone(function));
        }
        let module = self.binary.module(device)?;
        let function = with_relaxed_capture(device, || module.function(&self.name)).map_err(|error| {
            const NOT_FOUND: ErrorKind = ErrorKind::Hip(500);
            let is_missing = error.kind() == NOT_FOUND;
            if is_missing {
                error!(Hip(INVALID_DEVICE_FUNCTION), "the device code has no {:?}", self.name)
            } else {
                error
            }
        })?;
        name_function(&function, stub);
        loaded.insert(device.ordinal(), (Arc::clone(&function), None));
        Ok(function)
    }

    /// Its `hipFunction_t` on a device, which ends when the kernel is unloaded.
    pub fn token(&self, stub: usize, device: &'static dyn Device) -> Result<usize> {
        let function = self.function(stub, device)?;
        let mut loaded = self.loaded.lock();
        let (_, token) = loaded.entry(device.ordinal()).or_insert((Arc::clone(&function), None));
        Ok(*token.insert(token.map_or_else(|| Function::table().insert(function), Ok)?))
    }

    fn unload(&self, is_chosen: impl Fn(usize) -> bool) {
        for (_, (function, token)) in self.loaded.lock().extract_if(.., |&ordinal, _| is_chosen(ordinal)) {
            forget_function(&function);
            token.into_iter().for_each(|token| _ = Function::table().remove(token, "function"));
        }
    }
}
