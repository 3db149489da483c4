//! LLVM's C API, loaded from the toolchain at run time.
//!
//! Handles are copies of LLVM's pointers, and follow LLVM's rules, which the compiler does not check: use none after
//! its object is erased, and call a method only on the kind of value that it is for. A context is never freed, since
//! the process is short-lived.
#![allow(unsafe_code)]
// The back ends use different parts.
#![allow(dead_code)]

mod builder;
mod control;
mod debug;
mod instruction;
mod machine;
mod module;
mod types;
mod value;

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::Path;
use std::ptr::NonNull;
use std::sync::{Mutex, OnceLock};

pub use builder::Builder;
pub use control::{Predicate, Update};
pub use instruction::{Opcode, Ordering, Scope};
pub use machine::TargetMachine;
pub use module::{Context, Module};
pub use types::{Type, TypeKind};
pub use value::{Attribute, Block, FUNCTION, Linkage, Value, ValueKind};

use crate::error::Result;

static LIBRARY: OnceLock<libloading::Library> = OnceLock::new();

/// Call it before anything else here.
pub fn load(path: &Path) -> Result<()> {
    static LOADING: Mutex<()> = Mutex::new(());
    let _alone = LOADING.lock();
    if LIBRARY.get().is_some() {
        return Ok(());
    }
    // SAFETY: LLVM's initialisers only register its options.
    let library = unsafe { libloading::Library::new(path) }.map_err(|error| {
        let cause = std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
        format!("cannot load {}: {cause}", path.display())
    })?;
    let library = LIBRARY.get_or_init(|| library);
    for target in ["NVPTX", "X86", "AArch64"] {
        for part in ["TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"] {
            // SAFETY: these functions take and return nothing. A build of LLVM may lack some.
            if let Ok(initialize) = unsafe { library.get::<extern "C" fn()>(format!("LLVMInitialize{target}{part}")) } {
                initialize();
            }
        }
    }
    // 32-bit pointers to shared, constant and local memory, which is also what AMD's data layout has for two of them.
    // An index of names would list only our own units, and gdb would then look in no others.
    // A loop over threads is masked, and would otherwise gather each field of a `float4`.
    let options = [
        c"hipcc".as_ptr(),
        c"-nvptx-short-ptr".as_ptr(),
        c"-nvvm-reflect-add=__CUDA_PREC_SQRT=1".as_ptr(),
        c"-accel-tables=Disable".as_ptr(),
        c"-enable-masked-interleaved-mem-accesses".as_ptr(),
    ];
    Llvm::parse_options(options.len() as c_int, options.as_ptr(), c"".as_ptr());
    Ok(())
}

pub fn address_of(name: &str) -> usize {
    let library = LIBRARY.get().expect("LLVM is loaded");
    // SAFETY: only the address is taken.
    let symbol = unsafe { library.get::<*const c_void>(name) };
    *symbol.unwrap_or_else(|_| panic!("this LLVM lacks {name}")) as usize
}

/// How a type crosses the C interface.
pub trait Ffi {
    type Raw;
    fn into_raw(self) -> Self::Raw;
    fn from_raw(raw: Self::Raw) -> Self;
}

impl Ffi for bool {
    type Raw = c_int;
    fn into_raw(self) -> c_int {
        self.into()
    }
    fn from_raw(raw: c_int) -> Self {
        raw != 0
    }
}

/// Declares types that cross the C interface as they are.
macro_rules! plain {
    ($($(<$generic:ident>)? $type:path),* $(,)?) => {$(
        impl$(<$generic>)? $crate::llvm::Ffi for $type {
            type Raw = Self;
            fn into_raw(self) -> Self { self }
            fn from_raw(raw: Self) -> Self { raw }
        }
    )*};
}

type Unit = ();
type Const<T> = *const T;
type Mut<T> = *mut T;
plain!(Unit, i32, u32, i64, u64, usize, f64, <T> Const<T>, <T> Mut<T>, <T> Option<T>);

/// Declares handles. An `Option` of one is a pointer that may be null.
macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $name(std::ptr::NonNull<std::ffi::c_void>);
        $crate::llvm::plain!($name);
    )*};
}

/// Declares a C enumeration, as constants, since LLVM has more values than are named here.
macro_rules! enumeration {
    ($name:ident { $($constant:ident = $value:expr),* $(,)? }) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
        #[repr(transparent)]
        pub struct $name(pub u32);
        impl $name { $(pub const $constant: Self = Self($value);)* }
        $crate::llvm::plain!($name);
    };
}

/// Declares methods that each call one function of LLVM, with the same parameters in the same order.
macro_rules! bind {
    (impl $type:ty { $(
        $(#[$doc:meta])* $visibility:vis fn $name:ident = $symbol:ident $parameters:tt $(-> $result:ty)?;
    )* }) => {
        #[allow(clippy::too_many_arguments, clippy::wrong_self_convention)]
        impl $type { $($crate::llvm::bind!(@method [$(#[$doc])* $visibility] $name $symbol $parameters $($result)?);)* }
    };
    (@method $head:tt $name:ident $symbol:ident $parameters:tt) => {
        $crate::llvm::bind!(@method $head $name $symbol $parameters ());
    };
    (@method [$($head:tt)*] $name:ident $symbol:ident ($this:ident $(, $argument:ident: $type:ty)* $(,)?) $result:ty) => {
        $($head)* fn $name($this $(, $argument: $type)*) -> $result {
            $crate::llvm::bind!(@call $symbol ($this: Self $(, $argument: $type)*) $result)
        }
    };
    (@method [$($head:tt)*] $name:ident $symbol:ident ($($argument:ident: $type:ty),* $(,)?) $result:ty) => {
        $($head)* fn $name($($argument: $type),*) -> $result {
            $crate::llvm::bind!(@call $symbol ($($argument: $type),*) $result)
        }
    };
    (@call $symbol:ident ($($argument:ident: $type:ty),*) $result:ty) => {{
        use $crate::llvm::Ffi;
        static ADDRESS: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
        let address = *ADDRESS.get_or_init(|| $crate::llvm::address_of(stringify!($symbol)));
        // SAFETY: the declaration repeats the function's C signature, and callers keep LLVM's rules for handles.
        #[allow(unsafe_code)]
        let function = unsafe {
            std::mem::transmute::<usize, extern "C" fn($(<$type as Ffi>::Raw),*) -> <$result as Ffi>::Raw>(address)
        };
        <$result as Ffi>::from_raw(function($($argument.into_raw()),*))
    }};
}

pub(crate) use {bind, enumeration, handles, plain};

/// The functions that belong to no handle.
struct Llvm;

bind! { impl Llvm {
    fn parse_options = LLVMParseCommandLineOptions(count: i32, options: *const *const c_char, about: *const c_char);
    fn dispose_message = LLVMDisposeMessage(message: *mut c_char);
}}

pub fn c_string(text: &str) -> CString {
    CString::new(text).expect("names hold no NUL")
}

/// Copies a string that `get` returns with its length.
pub fn counted<Length: Default + TryInto<usize>>(get: impl FnOnce(*mut Length) -> *const c_char) -> String {
    let mut length = Length::default();
    let Some(start) = NonNull::new(get(&raw mut length).cast_mut()) else { return String::new() };
    // SAFETY: LLVM has just given that many bytes.
    let bytes = unsafe { std::slice::from_raw_parts(start.as_ptr().cast(), length.try_into().unwrap_or(0)) };
    String::from_utf8_lossy(bytes).into_owned()
}

/// Copies and frees a string that LLVM has allocated for the caller.
pub fn take_message(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    // SAFETY: it ends in NUL.
    let text = unsafe { CStr::from_ptr(message) }.to_string_lossy().into_owned();
    Llvm::dispose_message(message);
    text
}

/// The `count` handles that `fill` writes.
pub fn filled<T>(count: u32, fill: impl FnOnce(*mut Option<T>)) -> Vec<T> {
    let mut items: Vec<_> = (0..count).map(|_| None).collect();
    fill(items.as_mut_ptr());
    items.into_iter().flatten().collect()
}

/// A linked list as it is now, so that the caller may change it.
pub fn list<T: Copy>(first: Option<T>, next: impl Fn(T) -> Option<T>) -> Vec<T> {
    std::iter::successors(first, |&item| next(item)).collect()
}
