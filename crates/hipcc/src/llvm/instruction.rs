//! Instructions.

use std::ffi::c_char;

use super::{Attribute, Block, Type, Value, ValueKind, bind, counted, enumeration, handles};

handles!(Metadata);

enumeration!(Opcode {
    RETURN = 1,
    BRANCH = 2,
    SWITCH = 3,
    UNREACHABLE = 7,
    FREM = 19,
    ALLOCA = 26,
    LOAD = 27,
    STORE = 28,
    ELEMENT_POINTER = 29,
    POINTER_TO_INTEGER = 39,
    INTEGER_TO_POINTER = 40,
    BIT_CAST = 41,
    PHI = 44,
    CALL = 45,
    SELECT = 46,
    FENCE = 55,
    COMPARE_EXCHANGE = 56,
    ATOMIC_UPDATE = 57,
    ADDRESS_SPACE_CAST = 60,
});

enumeration!(Ordering { NOT_ATOMIC = 0, RELAXED = 2, ACQUIRE = 4, RELEASE = 5, ACQUIRE_RELEASE = 6, SEQUENTIAL = 7 });

/// The threads that a fence or an atomic operation synchronises with.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    Thread,
    Wave,
    Block,
    Device,
    System,
}

bind! { impl Metadata {
    fn line = LLVMDILocationGetLine(self) -> u32;
    fn column = LLVMDILocationGetColumn(self) -> u32;
    fn scope = LLVMDILocationGetScope(self) -> Metadata;
    fn inlined_at = LLVMDILocationGetInlinedAt(self) -> Option<Metadata>;
    fn file = LLVMDIScopeGetFile(self) -> Option<Metadata>;
    fn file_name = LLVMDIFileGetFilename(self, length: *mut u32) -> *const c_char;
}}

bind! { impl Value {
    pub fn block = LLVMGetInstructionParent(self) -> Block;
    pub fn next = LLVMGetNextInstruction(self) -> Option<Value>;
    pub fn previous = LLVMGetPreviousInstruction(self) -> Option<Value>;
    pub fn erase = LLVMInstructionEraseFromParent(self);
    pub fn location = LLVMInstructionGetDebugLoc(self) -> Option<Metadata>;
    pub fn set_metadata = LLVMSetMetadata(self, kind: u32, node: Option<Value>);
    pub fn allocated_type = LLVMGetAllocatedType(self) -> Type;
    pub fn source_type = LLVMGetGEPSourceElementType(self) -> Type;
    pub fn wrap_flags = LLVMGEPGetNoWrapFlags(self) -> u32;
    pub fn is_volatile = LLVMGetVolatile(self) -> bool;
    pub fn set_volatile = LLVMSetVolatile(self, is_volatile: bool);
    pub fn fast_math_flags = LLVMGetFastMathFlags(self) -> u32;
    pub fn is_atomic = LLVMIsAtomic(self) -> bool;
    pub fn ordering = LLVMGetOrdering(self) -> Ordering;
    pub fn set_ordering = LLVMSetOrdering(self, ordering: Ordering);
    pub fn success_ordering = LLVMGetCmpXchgSuccessOrdering(self) -> Ordering;
    pub fn set_success_ordering = LLVMSetCmpXchgSuccessOrdering(self, ordering: Ordering);
    pub fn failure_ordering = LLVMGetCmpXchgFailureOrdering(self) -> Ordering;
    pub fn set_failure_ordering = LLVMSetCmpXchgFailureOrdering(self, ordering: Ordering);
    pub fn set_sync_scope = LLVMSetAtomicSyncScopeID(self, scope: u32);
    pub fn called = LLVMGetCalledValue(self) -> Value;
    pub fn call_signature = LLVMGetCalledFunctionType(self) -> Type;
    pub fn add_call_attribute = LLVMAddCallSiteAttribute(self, index: u32, attribute: Attribute);
    fn call_attribute_raw = LLVMGetCallSiteEnumAttribute(self, index: u32, kind: u32) -> Option<Attribute>;
    fn remove_call_attribute_raw = LLVMRemoveCallSiteEnumAttribute(self, index: u32, kind: u32);
    fn argument_count = LLVMGetNumArgOperands(self) -> u32;
    fn sync_scope = LLVMGetAtomicSyncScopeID(self) -> u32;
    fn instruction_opcode = LLVMGetInstructionOpcode(self) -> Opcode;
    fn expression_opcode = LLVMGetConstOpcode(self) -> Opcode;
    fn assembly_raw = LLVMGetInlineAsmAsmString(self, length: *mut usize) -> *const c_char;
    fn constraints_raw = LLVMGetInlineAsmConstraintString(self, length: *mut usize) -> *const c_char;
}}

impl Value {
    /// Of an instruction or a constant expression. Other values have 0.
    pub fn opcode(self) -> Opcode {
        if self.kind() == ValueKind::EXPRESSION { self.expression_opcode() } else { self.instruction_opcode() }
    }

    pub fn function(self) -> Value {
        self.block().function()
    }

    /// The function, if this is a direct call.
    pub fn callee(self) -> Option<Value> {
        (self.opcode() == Opcode::CALL).then(|| self.called()).filter(|called| called.kind() == ValueKind::FUNCTION)
    }

    /// The direct calls of this function.
    pub fn calls(self) -> Vec<Value> {
        self.users().into_iter().filter(|user| user.callee() == Some(self)).collect()
    }

    pub fn arguments(self) -> Vec<Value> {
        (0..self.argument_count()).map(|index| self.operand(index)).collect()
    }

    pub fn set_called(self, called: Value) {
        self.set_operand(self.operand_count() - 1, called);
    }

    pub fn call_attribute(self, index: u32, name: &str) -> Option<Attribute> {
        self.call_attribute_raw(index, Attribute::kind_of(name))
    }

    pub fn remove_call_attribute(self, index: u32, name: &str) {
        self.remove_call_attribute_raw(index, Attribute::kind_of(name));
    }

    /// Erases the instruction, and gives its uses to `value`.
    pub fn replace(self, value: Value) {
        if self.is_used() {
            self.replace_uses(value);
        }
        self.erase();
    }

    /// The template and the constraints, if this calls inline assembly.
    pub fn assembly(self) -> Option<(String, String)> {
        let called = (self.opcode() == Opcode::CALL).then(|| self.called())?;
        (called.kind() == ValueKind::INLINE_ASSEMBLY)
            .then(|| (counted(|length| called.assembly_raw(length)), counted(|length| called.constraints_raw(length))))
    }

    /// Of a fence or an atomic operation that has one of AMD's names for it.
    pub fn scope(self) -> Scope {
        let names = [
            ("singlethread", Scope::Thread),
            ("wavefront", Scope::Wave),
            ("workgroup", Scope::Block),
            ("agent", Scope::Device),
        ];
        let is_named = |name: &str| self.context().sync_scope(name) == self.sync_scope();
        let found = names.into_iter().find(|(name, _)| is_named(name) || is_named(&format!("{name}-one-as")));
        found.map_or(Scope::System, |(_, scope)| scope)
    }

    /// `file:line:column`, and then the same for each call that the instruction was inlined into.
    pub fn source_lines(self) -> Vec<String> {
        let chain = std::iter::successors(self.location(), |location| location.inlined_at());
        let describe = |location: Metadata| {
            let file = location.scope().file().filter(|_| location.line() > 0)?;
            Some(format!("{}:{}:{}", counted(|length| file.file_name(length)), location.line(), location.column()))
        };
        chain.filter_map(describe).collect()
    }
}
