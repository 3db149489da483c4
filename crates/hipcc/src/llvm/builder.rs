//! Making instructions.

use std::ffi::c_char;

use super::instruction::Metadata;
use super::{Block, Context, Module, Opcode, Type, Value, bind, handles};

handles! {
    /// It folds an operation on constants to a constant.
    Builder
}

pub const UNNAMED: *const c_char = c"".as_ptr();

bind! { impl Context {
    pub fn builder = LLVMCreateBuilderInContext(self) -> Builder;
}}

bind! { impl Builder {
    pub fn at_end = LLVMPositionBuilderAtEnd(self, block: Block);
    pub fn block = LLVMGetInsertBlock(self) -> Block;
    fn position_before = LLVMPositionBuilderBefore(self, instruction: Value);
    fn set_location = LLVMSetCurrentDebugLocation2(self, location: Option<Metadata>);
    pub fn store = LLVMBuildStore(self, value: Value, pointer: Value) -> Value;
    fn load_raw = LLVMBuildLoad2(self, of: Type, pointer: Value, name: *const c_char) -> Value;
    fn alloca_raw = LLVMBuildArrayAlloca(self, of: Type, count: Option<Value>, name: *const c_char) -> Value;
    fn cast_raw = LLVMBuildCast(self, opcode: Opcode, value: Value, to: Type, name: *const c_char) -> Value;
    fn pointer_cast_raw = LLVMBuildPointerCast(self, value: Value, to: Type, name: *const c_char) -> Value;
    fn resize_raw = LLVMBuildIntCast2(self, value: Value, to: Type, is_signed: bool, name: *const c_char) -> Value;
    fn float_cast_raw = LLVMBuildFPCast(self, value: Value, to: Type, name: *const c_char) -> Value;
    fn extract_raw = LLVMBuildExtractElement(self, vector: Value, lane: Value, name: *const c_char) -> Value;
    fn insert_raw = LLVMBuildInsertElement(self, vector: Value, value: Value, lane: Value, name: *const c_char) -> Value;
    fn call_raw = LLVMBuildCall2(
        self, signature: Type, function: Value, arguments: *const Value, count: u32, name: *const c_char
    ) -> Value;
    fn element_pointer_raw = LLVMBuildGEPWithNoWrapFlags(
        self, of: Type, pointer: Value, indices: *const Value, count: u32, name: *const c_char, flags: u32
    ) -> Value;
}}

impl Builder {
    /// New instructions go before `instruction`, and have its source line.
    pub fn before(self, instruction: Value) -> Self {
        self.position_before(instruction);
        self.set_location(instruction.location());
        self
    }

    pub fn after(self, instruction: Value) -> Self {
        self.position_before(instruction.next().expect("a block ends in a terminator"));
        self.set_location(instruction.location());
        self
    }

    pub fn module(self) -> Module {
        self.block().function().module()
    }

    pub fn load(self, of: Type, pointer: Value) -> Value {
        self.load_raw(of, pointer, UNNAMED)
    }

    /// In the address space of the module's data layout.
    pub fn alloca(self, of: Type, count: Option<Value>) -> Value {
        self.alloca_raw(of, count, UNNAMED)
    }

    pub fn cast(self, opcode: Opcode, value: Value, to: Type) -> Value {
        self.cast_raw(opcode, value, to, UNNAMED)
    }

    /// Through the generic address space, since a target may have no cast between two others.
    pub fn to_address_space(self, pointer: Value, address_space: u32) -> Value {
        let cast = |pointer: Value, space| self.pointer_cast_raw(pointer, pointer.context().pointer(space), UNNAMED);
        if pointer.address_space() == address_space { pointer } else { cast(cast(pointer, 0), address_space) }
    }

    pub fn resize(self, integer: Value, to: Type, is_signed: bool) -> Value {
        self.resize_raw(integer, to, is_signed, UNNAMED)
    }

    pub fn float_cast(self, value: Value, to: Type) -> Value {
        self.float_cast_raw(value, to, UNNAMED)
    }

    pub fn extract_lane(self, vector: Value, lane: u32) -> Value {
        self.extract_raw(vector, vector.context().int(32).constant(lane.into()), UNNAMED)
    }

    pub fn insert_lane(self, vector: Value, lane: u32, value: Value) -> Value {
        self.insert_raw(vector, value, vector.context().int(32).constant(lane.into()), UNNAMED)
    }

    pub fn call(self, function: Value, arguments: &[Value]) -> Value {
        self.call_raw(function.value_type(), function, arguments.as_ptr(), arguments.len() as u32, UNNAMED)
    }

    /// `flags` are those of [`Value::wrap_flags`], or 0.
    pub fn element_pointer(self, of: Type, pointer: Value, indices: &[Value], flags: u32) -> Value {
        self.element_pointer_raw(of, pointer, indices.as_ptr(), indices.len() as u32, UNNAMED, flags)
    }
}
