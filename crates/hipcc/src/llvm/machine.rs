//! Targets, data layouts, passes and code generation.

use std::ffi::{CStr, c_char};
use std::ptr::null_mut;

use super::module::{Buffer, check};
use super::{Module, Type, bind, c_string, handles, take_message};
use crate::error::Result;

handles!(TargetMachine, DataLayout, Target, PassOptions, Failure);

bind! { impl Target {
    fn find = LLVMGetTargetFromTriple(triple: *const c_char, target: *mut Option<Target>, error: *mut *mut c_char) -> bool;
    fn machine = LLVMCreateTargetMachine(
        self, triple: *const c_char, cpu: *const c_char, features: *const c_char, level: u32, relocation: u32, model: u32
    ) -> TargetMachine;
}}

bind! { impl TargetMachine {
    pub fn data_layout = LLVMCreateTargetDataLayout(self) -> DataLayout;
    fn triple = LLVMGetTargetMachineTriple(self) -> *mut c_char;
    fn set_verbose = LLVMSetTargetMachineAsmVerbosity(self, is_verbose: bool);
    fn emit_raw = LLVMTargetMachineEmitToMemoryBuffer(
        self, module: Module, kind: u32, error: *mut *mut c_char, buffer: *mut Option<Buffer>
    ) -> bool;
}}

impl TargetMachine {
    /// For position-independent code, at an optimisation `level` from 0 to 3.
    pub fn new(triple: &str, cpu: &str, features: &str, level: u32) -> Result<Self> {
        const POSITION_INDEPENDENT: u32 = 2;
        let [triple, cpu, features] = [triple, cpu, features].map(c_string);
        let (mut target, mut error) = (None, null_mut());
        Target::find(triple.as_ptr(), &raw mut target, &raw mut error);
        let target = target.ok_or_else(|| take_message(error))?;
        let machine = target.machine(triple.as_ptr(), cpu.as_ptr(), features.as_ptr(), level, POSITION_INDEPENDENT, 0);
        machine.set_verbose(false);
        Ok(machine)
    }

    pub fn assembly(self, module: Module) -> Result<Vec<u8>> {
        self.emit(module, 0)
    }

    pub fn object(self, module: Module) -> Result<Vec<u8>> {
        self.emit(module, 1)
    }

    fn emit(self, module: Module, kind: u32) -> Result<Vec<u8>> {
        let (mut buffer, mut error) = (None, null_mut());
        let has_failed = self.emit_raw(module, kind, &raw mut error, &raw mut buffer);
        check(has_failed, &format!("cannot generate code{}", take_message(error)))?;
        Ok(buffer.expect("it has not failed").into_bytes())
    }
}

bind! { impl DataLayout {
    /// With the padding that an array's element has.
    pub fn size = LLVMABISizeOfType(self, of: Type) -> u64;
    pub fn alignment = LLVMABIAlignmentOfType(self, of: Type) -> u32;
}}

bind! { impl PassOptions {
    fn create = LLVMCreatePassBuilderOptions() -> PassOptions;
    fn set_slp_vectorization = LLVMPassBuilderOptionsSetSLPVectorization(self, is_on: bool);
    fn dispose = LLVMDisposePassBuilderOptions(self);
}}

bind! { impl Failure {
    fn message = LLVMGetErrorMessage(self) -> *const c_char;
}}

bind! { impl Module {
    pub fn data_layout = LLVMGetModuleDataLayout(self) -> DataLayout;
    fn set_data_layout = LLVMSetModuleDataLayout(self, layout: DataLayout);
    fn set_triple = LLVMSetTarget(self, triple: *const c_char);
    fn run_raw = LLVMRunPasses(
        self, passes: *const c_char, machine: Option<TargetMachine>, options: PassOptions
    ) -> Option<Failure>;
}}

impl Module {
    /// Sets the triple and the data layout.
    pub fn set_machine(self, machine: TargetMachine) {
        self.set_triple(c_string(&take_message(machine.triple())).as_ptr());
        self.set_data_layout(machine.data_layout());
    }

    /// Runs a pipeline, written as for `opt -passes`.
    pub fn run_passes(self, passes: &str, machine: Option<TargetMachine>) -> Result<()> {
        let options = PassOptions::create();
        options.set_slp_vectorization(true);
        let failure = self.run_raw(c_string(passes).as_ptr(), machine, options);
        options.dispose();
        match failure {
            // SAFETY: the message ends in NUL.
            Some(failure) => Err(unsafe { CStr::from_ptr(failure.message()) }.to_string_lossy().into_owned().into()),
            None => check(false, "cannot optimise device code"),
        }
    }
}
