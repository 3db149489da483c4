//! Values in general, globals, functions and their attributes.

use std::ffi::c_char;

use super::instruction::Metadata;
use super::{Context, Module, Type, bind, counted, enumeration, filled, handles, list, take_message};

handles!(Value, Block, Attribute, Use, Comdat);

enumeration!(ValueKind {
    ARGUMENT = 0,
    BLOCK = 1,
    FUNCTION = 5,
    ALIAS = 6,
    VARIABLE = 8,
    EXPRESSION = 10,
    DATA_ARRAY = 16,
    INTEGER = 18,
    INLINE_ASSEMBLY = 23,
    INSTRUCTION = 24,
});

enumeration!(Linkage {
    EXTERNAL = 0,
    AVAILABLE_EXTERNALLY = 1,
    LINK_ONCE_ODR = 3,
    WEAK = 5,
    APPENDING = 7,
    INTERNAL = 8,
    PRIVATE = 9,
    EXTERNAL_WEAK = 12,
});

/// The index of a function's own attributes. The result's is 0, and the parameters' count from 1.
pub const FUNCTION: u32 = u32::MAX;

bind! { impl Use {
    fn next = LLVMGetNextUse(self) -> Option<Use>;
    fn user = LLVMGetUser(self) -> Value;
}}

bind! { impl Value {
    pub fn kind = LLVMGetValueKind(self) -> ValueKind;
    pub fn type_of = LLVMTypeOf(self) -> Type;
    pub fn is_constant = LLVMIsConstant(self) -> bool;
    pub fn is_undefined = LLVMIsUndef(self) -> bool;
    pub fn replace_uses = LLVMReplaceAllUsesWith(self, with: Value);
    pub fn operand = LLVMGetOperand(self, index: u32) -> Value;
    pub fn operand_count = LLVMGetNumOperands(self) -> u32;
    pub fn set_operand = LLVMSetOperand(self, index: u32, value: Value);
    pub fn alignment = LLVMGetAlignment(self) -> u32;
    pub fn set_alignment = LLVMSetAlignment(self, bytes: u32);
    fn integer_raw = LLVMConstIntGetZExtValue(self) -> u64;
    fn is_string = LLVMIsConstantString(self) -> bool;
    fn string_raw = LLVMGetAsString(self, length: *mut usize) -> *const c_char;
    fn first_use = LLVMGetFirstUse(self) -> Option<Use>;
    fn name_raw = LLVMGetValueName2(self, length: *mut usize) -> *const c_char;
    fn set_name_raw = LLVMSetValueName2(self, name: *const u8, length: usize);
    fn print = LLVMPrintValueToString(self) -> *mut c_char;

    // Constants.
    pub fn constant_to_integer = LLVMConstPtrToInt(self, to: Type) -> Value;
    pub fn constant_to_pointer = LLVMConstIntToPtr(self, to: Type) -> Value;
    pub fn constant_pointer_cast = LLVMConstPointerCast(self, to: Type) -> Value;

    // Globals.
    pub fn module = LLVMGetGlobalParent(self) -> Module;
    pub fn is_declaration = LLVMIsDeclaration(self) -> bool;
    /// A function's signature, or the type of a variable's contents.
    pub fn value_type = LLVMGlobalGetValueType(self) -> Type;
    pub fn linkage = LLVMGetLinkage(self) -> Linkage;
    pub fn set_linkage = LLVMSetLinkage(self, linkage: Linkage);
    /// 0 is the default, 1 hidden and 2 protected.
    pub fn set_visibility = LLVMSetVisibility(self, visibility: u32);
    pub fn set_comdat = LLVMSetComdat(self, comdat: Option<Comdat>);
    pub fn initializer = LLVMGetInitializer(self) -> Option<Value>;
    pub fn set_initializer = LLVMSetInitializer(self, value: Option<Value>);
    pub fn is_read_only = LLVMIsGlobalConstant(self) -> bool;
    pub fn set_read_only = LLVMSetGlobalConstant(self, is_read_only: bool);
    pub fn is_externally_initialized = LLVMIsExternallyInitialized(self) -> bool;
    pub fn set_externally_initialized = LLVMSetExternallyInitialized(self, is_initialized: bool);
    pub fn delete_variable = LLVMDeleteGlobal(self);

    // Functions.
    pub fn delete_function = LLVMDeleteFunction(self);
    pub fn convention = LLVMGetFunctionCallConv(self) -> u32;
    pub fn set_convention = LLVMSetFunctionCallConv(self, convention: u32);
    pub fn intrinsic_id = LLVMGetIntrinsicID(self) -> u32;
    pub fn append_block = LLVMAppendExistingBasicBlock(self, block: Block);
    pub fn add_attribute = LLVMAddAttributeAtIndex(self, index: u32, attribute: Attribute);
    pub fn subprogram = LLVMGetSubprogram(self) -> Option<Metadata>;
    pub fn set_subprogram = LLVMSetSubprogram(self, subprogram: Option<Metadata>);
    fn first_block = LLVMGetFirstBasicBlock(self) -> Option<Block>;
    fn parameter_count = LLVMCountParams(self) -> u32;
    fn parameters_raw = LLVMGetParams(self, parameters: *mut Option<Value>);
    fn attribute_count = LLVMGetAttributeCountAtIndex(self, index: u32) -> u32;
    fn attributes_raw = LLVMGetAttributesAtIndex(self, index: u32, attributes: *mut Option<Attribute>);
    fn attribute_raw = LLVMGetEnumAttributeAtIndex(self, index: u32, kind: u32) -> Option<Attribute>;
    fn remove_attribute_raw = LLVMRemoveEnumAttributeAtIndex(self, index: u32, kind: u32);
    fn remove_string_raw = LLVMRemoveStringAttributeAtIndex(self, index: u32, key: *const u8, length: u32);
}}

impl Value {
    pub fn context(self) -> Context {
        self.type_of().context()
    }

    pub fn name(self) -> String {
        counted(|length| self.name_raw(length))
    }

    /// LLVM adds a suffix to a name that is taken.
    pub fn set_name(self, name: &str) {
        self.set_name_raw(name.as_ptr(), name.len());
    }

    pub fn text(self) -> String {
        take_message(self.print())
    }

    pub fn as_integer(self) -> Option<u64> {
        (self.kind() == ValueKind::INTEGER).then(|| self.integer_raw())
    }

    /// Of an array of bytes that is valid UTF-8.
    pub fn as_string(self) -> Option<String> {
        let is_string = self.kind() == ValueKind::DATA_ARRAY && self.is_string();
        is_string.then(|| counted(|length| self.string_raw(length))).filter(|text| !text.contains('\u{fffd}'))
    }

    pub fn address_space(self) -> u32 {
        self.type_of().address_space()
    }

    pub fn operands(self) -> Vec<Value> {
        (0..self.operand_count()).map(|index| self.operand(index)).collect()
    }

    /// Each user once.
    pub fn users(self) -> Vec<Value> {
        let mut seen = std::collections::HashSet::new();
        list(self.first_use(), Use::next).into_iter().map(Use::user).filter(|&user| seen.insert(user)).collect()
    }

    pub fn is_used(self) -> bool {
        self.first_use().is_some()
    }

    pub fn is_local(self) -> bool {
        matches!(self.linkage(), Linkage::INTERNAL | Linkage::PRIVATE)
    }

    pub fn blocks(self) -> Vec<Block> {
        list(self.first_block(), Block::next)
    }

    pub fn instructions(self) -> Vec<Value> {
        self.blocks().into_iter().flat_map(Block::instructions).collect()
    }

    pub fn first_instruction(self) -> Option<Value> {
        self.first_block()?.first()
    }

    /// Moves the blocks and the debug information of `other` into this function, which has none. They still use the
    /// parameters of `other`.
    pub fn take_body(self, other: Value) {
        for block in other.blocks() {
            block.detach();
            self.append_block(block);
        }
        self.set_subprogram(other.subprogram());
        other.set_subprogram(None);
    }

    pub fn parameters(self) -> Vec<Value> {
        filled(self.parameter_count(), |parameters| self.parameters_raw(parameters))
    }

    pub fn attributes(self, index: u32) -> Vec<Attribute> {
        filled(self.attribute_count(index), |attributes| self.attributes_raw(index, attributes))
    }

    /// One of LLVM's own attributes, such as `noinline` or `byref`.
    pub fn attribute(self, index: u32, name: &str) -> Option<Attribute> {
        self.attribute_raw(index, Attribute::kind_of(name))
    }

    pub fn remove_attribute(self, index: u32, name: &str) {
        self.remove_attribute_raw(index, Attribute::kind_of(name));
    }

    /// The function's attributes that are pairs of strings.
    pub fn settings(self) -> Vec<(String, String)> {
        let strings = self.attributes(FUNCTION).into_iter().filter(|attribute| attribute.is_string());
        strings.map(|pair| (counted(|length| pair.key_raw(length)), counted(|length| pair.text_raw(length)))).collect()
    }

    pub fn setting(self, key: &str) -> Option<String> {
        self.settings().into_iter().find_map(|(name, value)| (name == key).then_some(value))
    }

    pub fn set_setting(self, key: &str, value: &str) {
        let pair = self.context().pair(key.as_ptr(), key.len() as u32, value.as_ptr(), value.len() as u32);
        self.add_attribute(FUNCTION, pair);
    }

    pub fn remove_setting(self, key: &str) {
        self.remove_string_raw(FUNCTION, key.as_ptr(), key.len() as u32);
    }
}

bind! { impl Block {
    pub fn function = LLVMGetBasicBlockParent(self) -> Value;
    pub fn first = LLVMGetFirstInstruction(self) -> Option<Value>;
    pub fn terminator = LLVMGetBasicBlockTerminator(self) -> Option<Value>;
    pub fn detach = LLVMRemoveBasicBlockFromParent(self);
    fn next = LLVMGetNextBasicBlock(self) -> Option<Block>;
}}

impl Block {
    pub fn instructions(self) -> Vec<Value> {
        list(self.first(), Value::next)
    }
}

bind! { impl Attribute {
    pub fn number = LLVMGetEnumAttributeValue(self) -> u64;
    pub fn type_of = LLVMGetTypeAttributeValue(self) -> Type;
    fn is_string = LLVMIsStringAttribute(self) -> bool;
    fn key_raw = LLVMGetStringAttributeKind(self, length: *mut u32) -> *const c_char;
    fn text_raw = LLVMGetStringAttributeValue(self, length: *mut u32) -> *const c_char;
    fn kind_raw = LLVMGetEnumAttributeKindForName(name: *const u8, length: usize) -> u32;
}}

impl Attribute {
    pub fn kind_of(name: &str) -> u32 {
        Self::kind_raw(name.as_ptr(), name.len())
    }
}

bind! { impl Context {
    fn attribute_raw = LLVMCreateEnumAttribute(self, kind: u32, value: u64) -> Attribute;
    fn type_attribute_raw = LLVMCreateTypeAttribute(self, kind: u32, of: Type) -> Attribute;
    fn pair = LLVMCreateStringAttribute(self, key: *const u8, key_length: u32, value: *const u8, length: u32) -> Attribute;
}}

impl Context {
    /// `value` is 0 for an attribute that takes none.
    pub fn attribute(self, name: &str, value: u64) -> Attribute {
        self.attribute_raw(Attribute::kind_of(name), value)
    }

    pub fn type_attribute(self, name: &str, of: Type) -> Attribute {
        self.type_attribute_raw(Attribute::kind_of(name), of)
    }
}
