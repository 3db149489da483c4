//! Types, and the constants that are made from them.

use std::ffi::c_char;

use super::{Context, Value, bind, enumeration, filled, handles, take_message};

handles!(Type);

enumeration!(TypeKind {
    VOID = 0,
    HALF = 1,
    FLOAT = 2,
    DOUBLE = 3,
    INTEGER = 8,
    FUNCTION = 9,
    STRUCT = 10,
    ARRAY = 11,
    POINTER = 12,
    VECTOR = 13,
    BFLOAT = 18,
});

bind! { impl Context {
    pub fn void = LLVMVoidTypeInContext(self) -> Type;
    pub fn int = LLVMIntTypeInContext(self, bits: u32) -> Type;
    pub fn half = LLVMHalfTypeInContext(self) -> Type;
    pub fn float = LLVMFloatTypeInContext(self) -> Type;
    pub fn double = LLVMDoubleTypeInContext(self) -> Type;
    pub fn pointer = LLVMPointerTypeInContext(self, address_space: u32) -> Type;
    fn structure_raw = LLVMStructTypeInContext(self, fields: *const Type, count: u32, is_packed: bool) -> Type;
}}

impl Context {
    pub fn structure(self, fields: &[Type]) -> Type {
        self.structure_raw(fields.as_ptr(), fields.len() as u32, false)
    }
}

bind! { impl Type {
    pub fn kind = LLVMGetTypeKind(self) -> TypeKind;
    pub fn context = LLVMGetTypeContext(self) -> Context;
    pub fn bits = LLVMGetIntTypeWidth(self) -> u32;
    pub fn address_space = LLVMGetPointerAddressSpace(self) -> u32;
    pub fn element = LLVMGetElementType(self) -> Type;
    pub fn field = LLVMStructGetTypeAtIndex(self, index: u32) -> Type;
    pub fn lanes = LLVMGetVectorSize(self) -> u32;
    pub fn array = LLVMArrayType2(self, length: u64) -> Type;
    pub fn vector = LLVMVectorType(self, lanes: u32) -> Type;
    pub fn result = LLVMGetReturnType(self) -> Type;
    pub fn is_variadic = LLVMIsFunctionVarArg(self) -> bool;
    pub fn zero = LLVMConstNull(self) -> Value;
    pub fn undef = LLVMGetUndef(self) -> Value;
    pub fn poison = LLVMGetPoison(self) -> Value;
    pub fn real = LLVMConstReal(self, value: f64) -> Value;
    fn constant_raw = LLVMConstInt(self, value: u64, is_signed: bool) -> Value;
    fn function_raw = LLVMFunctionType(self, parameters: *const Type, count: u32, is_variadic: bool) -> Type;
    fn parameter_count = LLVMCountParamTypes(self) -> u32;
    fn parameters_raw = LLVMGetParamTypes(self, parameters: *mut Option<Type>);
    fn print = LLVMPrintTypeToString(self) -> *mut c_char;
}}

impl Type {
    pub fn constant(self, value: u64) -> Value {
        self.constant_raw(value, false)
    }

    /// The type of a function that returns this one.
    pub fn function(self, parameters: &[Type]) -> Type {
        self.function_raw(parameters.as_ptr(), parameters.len() as u32, false)
    }

    pub fn parameters(self) -> Vec<Type> {
        filled(self.parameter_count(), |parameters| self.parameters_raw(parameters))
    }

    pub fn is_pointer(self) -> bool {
        self.kind() == TypeKind::POINTER
    }

    pub fn text(self) -> String {
        take_message(self.print())
    }
}
