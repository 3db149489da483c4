//! Control flow, arithmetic, constants and metadata: what it takes to write whole functions.

use std::ffi::{c_char, c_void};
use std::ptr::{null, null_mut};

use super::builder::UNNAMED;
use super::instruction::Metadata;
use super::module::Buffer;
use super::{Attribute, Block, Builder, Context, Module, Opcode, Ordering, Type, Value, bind, enumeration};

enumeration!(Predicate { EQUAL = 32, NOT_EQUAL = 33, ABOVE = 34, BELOW = 36, AT_MOST = 37, GREATER = 38, LESS = 40 });

enumeration!(Update { EXCHANGE = 0, ADD = 1, SUBTRACT = 2, AND = 3, OR = 5, XOR = 6, MAX = 7, MIN = 8, UNSIGNED_MAX = 9, UNSIGNED_MIN = 10, FLOAT_ADD = 11 });

impl Opcode {
    pub const ADD: Self = Self(8);
    pub const FLOAT_ADD: Self = Self(9);
    pub const SUBTRACT: Self = Self(10);
    pub const MULTIPLY: Self = Self(12);
    pub const FLOAT_MULTIPLY: Self = Self(13);
    pub const UNSIGNED_DIVIDE: Self = Self(14);
    pub const SIGNED_DIVIDE: Self = Self(15);
    pub const FLOAT_DIVIDE: Self = Self(16);
    pub const UNSIGNED_REMAINDER: Self = Self(17);
    pub const SIGNED_REMAINDER: Self = Self(18);
    pub const SHIFT_LEFT: Self = Self(20);
    pub const SHIFT_RIGHT: Self = Self(21);
    pub const SHIFT_RIGHT_SIGNED: Self = Self(22);
    pub const AND: Self = Self(23);
    pub const OR: Self = Self(24);
    pub const XOR: Self = Self(25);
    pub const TRUNCATE: Self = Self(30);
    pub const ZERO_EXTEND: Self = Self(31);
    pub const SIGN_EXTEND: Self = Self(32);
    pub const FLOAT_TO_UNSIGNED: Self = Self(33);
    pub const FLOAT_TO_SIGNED: Self = Self(34);
    pub const UNSIGNED_TO_FLOAT: Self = Self(35);
    pub const SIGNED_TO_FLOAT: Self = Self(36);
    pub const FLOAT_TRUNCATE: Self = Self(37);
    pub const COMPARE: Self = Self(42);
}

bind! { impl Builder {
    pub fn jump = LLVMBuildBr(self, to: Block) -> Value;
    pub fn branch = LLVMBuildCondBr(self, condition: Value, then: Block, otherwise: Block) -> Value;
    pub fn switch = LLVMBuildSwitch(self, on: Value, otherwise: Block, cases: u32) -> Value;
    pub fn leave = LLVMBuildRet(self, result: Option<Value>) -> Value;
    pub fn insert = LLVMInsertIntoBuilder(self, instruction: Value);
    pub fn locate = LLVMSetCurrentDebugLocation2(self, location: Option<Metadata>);
    fn binary_raw = LLVMBuildBinOp(self, opcode: Opcode, a: Value, b: Value, name: *const c_char) -> Value;
    fn compare_raw = LLVMBuildICmp(self, predicate: Predicate, a: Value, b: Value, name: *const c_char) -> Value;
    fn select_raw = LLVMBuildSelect(self, condition: Value, a: Value, b: Value, name: *const c_char) -> Value;
    fn fence_raw = LLVMBuildFence(self, ordering: Ordering, is_for_one_thread: bool, name: *const c_char) -> Value;
    fn phi_raw = LLVMBuildPhi(self, of: Type, name: *const c_char) -> Value;
    fn freeze_raw = LLVMBuildFreeze(self, value: Value, name: *const c_char) -> Value;
    fn field_raw = LLVMBuildInsertValue(self, all: Value, field: Value, at: u32, name: *const c_char) -> Value;
    fn call_pointer_raw = LLVMBuildCall2(
        self, signature: Type, function: Value, arguments: *const Value, count: u32, name: *const c_char
    ) -> Value;
}}

impl Builder {
    pub fn binary(self, opcode: Opcode, a: Value, b: Value) -> Value {
        self.binary_raw(opcode, a, b, UNNAMED)
    }

    pub fn compare(self, predicate: Predicate, a: Value, b: Value) -> Value {
        self.compare_raw(predicate, a, b, UNNAMED)
    }

    pub fn select(self, condition: Value, a: Value, b: Value) -> Value {
        self.select_raw(condition, a, b, UNNAMED)
    }

    pub fn phi(self, of: Type) -> Value {
        self.phi_raw(of, UNNAMED)
    }

    pub fn compiler_fence(self) {
        self.fence_raw(Ordering::SEQUENTIAL, true, UNNAMED);
    }

    pub fn freeze(self, value: Value) -> Value {
        self.freeze_raw(value, UNNAMED)
    }

    pub fn with_field(self, structure: Value, at: u32, field: Value) -> Value {
        self.field_raw(structure, field, at, UNNAMED)
    }

    pub fn call_pointer(self, result: Type, function: Value, arguments: &[Value]) -> Value {
        let signature = result.function(&Vec::from_iter(arguments.iter().map(|argument| argument.type_of())));
        self.call_pointer_raw(signature, function, arguments.as_ptr(), arguments.len() as u32, UNNAMED)
    }

    /// `pointer + index`, for a pointer to `of` and a result within its object.
    pub fn index(self, of: Type, pointer: Value, index: Value) -> Value {
        const IN_BOUNDS: u32 = 1;
        self.element_pointer(of, pointer, &[index], IN_BOUNDS)
    }

    pub fn offset(self, pointer: Value, bytes: usize) -> Value {
        self.index(pointer.context().int(8), pointer, pointer.context().int(64).constant(bytes as u64))
    }

    /// New instructions go after the block's phis.
    pub fn at_start(self, block: Block) -> Self {
        self.before(block.first_after_phis())
    }

    pub fn append_to(self, block: Block) -> Self {
        self.at_end(block);
        self
    }
}

bind! { impl Value {
    pub fn add_case = LLVMAddCase(self, value: Value, to: Block);
    pub fn duplicate = LLVMInstructionClone(self) -> Value;
    pub fn incoming_block = LLVMGetIncomingBlock(self, index: u32) -> Block;
    pub fn set_no_signed_wrap = LLVMSetNSW(self, holds: bool);
    pub fn set_no_unsigned_wrap = LLVMSetNUW(self, holds: bool);
    pub fn predicate = LLVMGetICmpPredicate(self) -> Predicate;
    pub fn update = LLVMGetAtomicRMWBinOp(self) -> Update;
    pub fn is_thread_local = LLVMIsThreadLocal(self) -> bool;
    pub fn set_thread_local = LLVMSetThreadLocal(self, holds: bool);
    fn metadata_raw = LLVMGetMetadata(self, kind: u32) -> Option<Value>;
    fn detach = LLVMInstructionRemoveFromParent(self);
    fn add_incoming_raw = LLVMAddIncoming(self, values: *const Value, blocks: *const Block, count: u32);
    fn successor_count = LLVMGetNumSuccessors(self) -> u32;
    fn successor = LLVMGetSuccessor(self, index: u32) -> Block;
    fn as_metadata = LLVMValueAsMetadata(self) -> Metadata;
}}

impl Value {
    pub fn add_incoming(self, value: Value, from: Block) {
        self.add_incoming_raw(&value, &from, 1);
    }

    pub fn add_block(self) -> Block {
        self.context().append_block_raw(self, UNNAMED)
    }

    pub fn metadata(self, kind: &str) -> Option<Value> {
        self.metadata_raw(self.context().metadata_kind(kind))
    }
}

bind! { impl Block {
    pub fn as_value = LLVMBasicBlockAsValue(self) -> Value;
    pub fn move_before = LLVMMoveBasicBlockBefore(self, other: Block);
}}

impl Block {
    pub fn end(self) -> Value {
        self.terminator().expect("a block ends in a terminator")
    }

    pub fn successors(self) -> Vec<Block> {
        (0..self.end().successor_count()).map(|index| self.end().successor(index)).collect()
    }

    pub fn first_after_phis(self) -> Value {
        let mut instructions = std::iter::successors(self.first(), |instruction| instruction.next());
        instructions.find(|instruction| instruction.opcode() != Opcode::PHI).expect("a block ends in a terminator")
    }

    /// Moves the instructions up to `last` to a new block, which takes this one's predecessors and jumps to it.
    pub fn split_after(self, last: Value, builder: Builder) -> Block {
        let head = self.function().add_block();
        head.move_before(self);
        for branch in self.as_value().users() {
            let targets = (0..branch.operand_count()).filter(|&index| branch.operand(index) == self.as_value());
            targets.for_each(|index| branch.set_operand(index, head.as_value()));
        }
        builder.append_to(head).locate(None);
        while let Some(instruction) = self.first().filter(|_| last.block() == self) {
            instruction.detach();
            builder.insert(instruction);
        }
        builder.jump(self);
        head
    }
}

bind! { impl Context {
    fn module_raw = LLVMModuleCreateWithNameInContext(name: *const c_char, context: Context) -> Module;
    fn append_block_raw = LLVMAppendBasicBlockInContext(self, function: Value, name: *const c_char) -> Block;
    fn constant_structure_raw = LLVMConstStructInContext(self, fields: *const Value, count: u32, is_packed: bool) -> Value;
    fn string_raw = LLVMConstStringInContext2(self, text: *const u8, length: usize, lacks_nul: bool) -> Value;
    fn range_raw = LLVMCreateConstantRangeAttribute(self, kind: u32, bits: u32, low: *const u64, end: *const u64) -> Attribute;
    pub(super) fn as_value = LLVMMetadataAsValue(self, metadata: Metadata) -> Value;
    fn node_raw = LLVMMDNodeInContext2(self, operands: *const Metadata, count: usize) -> Metadata;
    fn text_raw = LLVMMDStringInContext2(self, text: *const u8, length: usize) -> Metadata;
    fn placeholder = LLVMTemporaryMDNode(self, operands: *const c_void, count: usize) -> Metadata;
    fn parse_text = LLVMParseIRInContext(self, text: Buffer, module: *mut Option<Module>, error: *mut *mut c_char) -> bool;
}}

bind! { impl Metadata {
    fn replace_placeholder = LLVMMetadataReplaceAllUsesWith(self, with: Metadata);
}}

bind! { impl Type {
    fn constant_array_raw = LLVMConstArray2(self, elements: *const Value, count: u64) -> Value;
}}

impl Context {
    pub fn empty_module(self) -> Module {
        Self::module_raw(UNNAMED, self)
    }

    pub fn constant_structure(self, fields: &[Value]) -> Value {
        self.constant_structure_raw(fields.as_ptr(), fields.len() as u32, false)
    }

    /// There must be at least one.
    pub fn constant_array(self, elements: &[Value]) -> Value {
        elements[0].type_of().constant_array_raw(elements.as_ptr(), elements.len() as u64)
    }

    pub fn constant_string(self, text: &str) -> Value {
        self.string_raw(text.as_ptr(), text.len(), false)
    }

    /// Says that an `i32` is below `end`.
    pub fn below(self, end: u64) -> Attribute {
        self.range_raw(Attribute::kind_of("range"), 32, &0, &end)
    }

    pub fn empty_node(self) -> Value {
        self.as_value(self.node_raw(null(), 0))
    }

    /// A new `llvm.access.group`. Only the parser can make an empty node that is distinct.
    pub fn access_group(self) -> Value {
        const TEXT: &str = "define void @f() { ret void, !group !0 } !0 = distinct !{}";
        let (mut module, mut error) = (None, null_mut());
        self.parse_text(Buffer::copy_of(TEXT.as_ptr(), TEXT.len(), UNNAMED), &raw mut module, &raw mut error);
        module.and_then(|module| module.instructions()[0].metadata("group")).expect("the text is valid")
    }

    /// The `llvm.loop` node for these properties, each with its value if it has one.
    pub fn loop_properties(self, properties: &[(&str, Option<Value>)]) -> Value {
        let placeholder = self.placeholder(null(), 0);
        let mut operands = vec![placeholder];
        for (name, value) in properties {
            let mut property = vec![self.text_raw(name.as_ptr(), name.len())];
            property.extend(value.map(Value::as_metadata));
            operands.push(self.node_raw(property.as_ptr(), property.len()));
        }
        let node = self.node_raw(operands.as_ptr(), operands.len());
        placeholder.replace_placeholder(node);
        self.as_value(node)
    }
}
