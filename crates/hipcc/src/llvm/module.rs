//! Contexts and modules.

use std::cell::RefCell;
use std::ffi::{c_char, c_void};
use std::ptr::null_mut;

use super::{Type, Value, bind, c_string, counted, handles, list, take_message};
use crate::error::Result;

handles! {
    /// Owns types and constants. It and everything in it belong to one thread.
    Context,
    Module,
    Buffer,
    Diagnostic,
}

thread_local! {
    /// What LLVM has reported on this thread. Without a handler it would end the process.
    static ERRORS: RefCell<Vec<String>> = RefCell::default();
}

extern "C" fn record(diagnostic: Diagnostic, _: *mut c_void) {
    const ERROR: u32 = 0;
    if diagnostic.severity() == ERROR {
        ERRORS.with_borrow_mut(|errors| errors.push(take_message(diagnostic.description())));
    }
}

/// Fails if `has_failed` or if LLVM has reported errors since the last call.
pub(super) fn check(has_failed: bool, what: &str) -> Result<()> {
    let errors = ERRORS.take();
    if has_failed || !errors.is_empty() {
        Err(format!("{what}: {}", errors.join("; ").trim_end()).into())
    } else {
        Ok(())
    }
}

bind! { impl Diagnostic {
    fn severity = LLVMGetDiagInfoSeverity(self) -> u32;
    fn description = LLVMGetDiagInfoDescription(self) -> *mut c_char;
}}

bind! { impl Buffer {
    pub(super) fn copy_of = LLVMCreateMemoryBufferWithMemoryRangeCopy(start: *const u8, length: usize, name: *const c_char) -> Buffer;
    fn start = LLVMGetBufferStart(self) -> *const u8;
    fn size = LLVMGetBufferSize(self) -> usize;
    fn dispose = LLVMDisposeMemoryBuffer(self);
}}

impl Buffer {
    pub(super) fn into_bytes(self) -> Vec<u8> {
        // SAFETY: the buffer has that many bytes.
        let bytes = unsafe { std::slice::from_raw_parts(self.start(), self.size()) }.to_vec();
        self.dispose();
        bytes
    }
}

bind! { impl Context {
    fn create = LLVMContextCreate() -> Context;
    fn set_handler = LLVMContextSetDiagnosticHandler(self, handler: Option<extern "C" fn(Diagnostic, *mut c_void)>, data: *mut c_void);
    fn parse_raw = LLVMParseBitcodeInContext2(self, buffer: Buffer, module: *mut Option<Module>) -> bool;
    fn open_raw = LLVMGetBitcodeModuleInContext2(self, buffer: Buffer, module: *mut Option<Module>) -> bool;
    fn metadata_kind_raw = LLVMGetMDKindIDInContext(self, name: *const u8, length: u32) -> u32;
    fn sync_scope_raw = LLVMGetSyncScopeID(self, name: *const u8, length: usize) -> u32;
}}

impl Context {
    pub fn new() -> Self {
        let context = Self::create();
        context.set_handler(Some(record), null_mut());
        context
    }

    pub fn parse(self, bitcode: &[u8]) -> Result<Module> {
        let (buffer, mut module) = (Buffer::copy_of(bitcode.as_ptr(), bitcode.len(), c"".as_ptr()), None);
        let has_failed = self.parse_raw(buffer, &raw mut module);
        buffer.dispose();
        check(has_failed, "cannot read bitcode")?;
        Ok(module.expect("it has not failed"))
    }

    /// Like [`Self::parse`], but a function's body is read only if the linker needs it.
    pub fn parse_lazily(self, bitcode: &[u8]) -> Result<Module> {
        let (buffer, mut module) = (Buffer::copy_of(bitcode.as_ptr(), bitcode.len(), c"".as_ptr()), None);
        check(self.open_raw(buffer, &raw mut module), "cannot read bitcode")?;
        Ok(module.expect("it has not failed"))
    }

    pub fn metadata_kind(self, name: &str) -> u32 {
        self.metadata_kind_raw(name.as_ptr(), name.len() as u32)
    }

    pub fn sync_scope(self, name: &str) -> u32 {
        self.sync_scope_raw(name.as_ptr(), name.len())
    }
}

bind! { impl Module {
    pub fn context = LLVMGetModuleContext(self) -> Context;
    pub fn duplicate = LLVMCloneModule(self) -> Module;
    pub fn dispose = LLVMDisposeModule(self);
    pub fn strip_debug_info = LLVMStripModuleDebugInfo(self) -> bool;
    fn first_function = LLVMGetFirstFunction(self) -> Option<Value>;
    fn first_variable = LLVMGetFirstGlobal(self) -> Option<Value>;
    fn first_alias = LLVMGetFirstGlobalAlias(self) -> Option<Value>;
    fn function_raw = LLVMGetNamedFunction(self, name: *const c_char) -> Option<Value>;
    fn variable_raw = LLVMGetNamedGlobal(self, name: *const c_char) -> Option<Value>;
    fn add_function_raw = LLVMAddFunction(self, name: *const c_char, signature: Type) -> Value;
    fn add_variable_raw = LLVMAddGlobalInAddressSpace(self, of: Type, name: *const c_char, space: u32) -> Value;
    fn link_raw = LLVMLinkModules2(self, other: Module) -> bool;
    fn write = LLVMWriteBitcodeToMemoryBuffer(self) -> Buffer;
    fn print = LLVMPrintModuleToString(self) -> *mut c_char;
    fn verify_raw = LLVMVerifyModule(self, action: u32, message: *mut *mut c_char) -> bool;
    fn source_raw = LLVMGetSourceFileName(self, length: *mut usize) -> *const c_char;
}}

bind! { impl Value {
    fn next_function = LLVMGetNextFunction(self) -> Option<Value>;
    fn next_variable = LLVMGetNextGlobal(self) -> Option<Value>;
    fn next_alias = LLVMGetNextGlobalAlias(self) -> Option<Value>;
}}

impl Module {
    pub fn functions(self) -> Vec<Value> {
        list(self.first_function(), Value::next_function)
    }

    pub fn variables(self) -> Vec<Value> {
        list(self.first_variable(), Value::next_variable)
    }

    pub fn aliases(self) -> Vec<Value> {
        list(self.first_alias(), Value::next_alias)
    }

    pub fn instructions(self) -> Vec<Value> {
        self.functions().into_iter().flat_map(Value::instructions).collect()
    }

    pub fn function(self, name: &str) -> Option<Value> {
        self.function_raw(c_string(name).as_ptr())
    }

    pub fn variable(self, name: &str) -> Option<Value> {
        self.variable_raw(c_string(name).as_ptr())
    }

    pub fn add_function(self, name: &str, signature: Type) -> Value {
        self.add_function_raw(c_string(name).as_ptr(), signature)
    }

    /// The function of that name, which is declared if the module lacks it.
    pub fn declare(self, name: &str, signature: Type) -> Value {
        self.function(name).unwrap_or_else(|| self.add_function(name, signature))
    }

    pub fn add_variable(self, name: &str, of: Type, address_space: u32) -> Value {
        self.add_variable_raw(of, c_string(name).as_ptr(), address_space)
    }

    /// Consumes `other`.
    pub fn link(self, other: Module) -> Result<()> {
        check(self.link_raw(other), "cannot link device code")
    }

    pub fn bitcode(self) -> Vec<u8> {
        self.write().into_bytes()
    }

    pub fn text(self) -> String {
        take_message(self.print())
    }

    pub fn source(self) -> String {
        counted(|length| self.source_raw(length))
    }

    pub fn verify(self) -> Result<()> {
        const RETURN_STATUS: u32 = 2;
        let mut message = null_mut();
        let is_broken = self.verify_raw(RETURN_STATUS, &raw mut message);
        let message = take_message(message);
        if is_broken { Err(format!("retargeting has made invalid code: {message}").into()) } else { Ok(()) }
    }
}
