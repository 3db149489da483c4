//! Debug information. Clang's names AMD's address space for each variable, which no debugger of a CPU can follow.

use std::ffi::{c_char, c_void};
use std::ptr::null;

use super::builder::UNNAMED;
use super::instruction::Metadata;
use super::{Context, Module, Opcode, Value, bind, handles, list};

handles!(DebugBuilder, Attachments, Record);

bind! { impl Attachments {
    fn kind = LLVMValueMetadataEntriesGetKind(self, index: u32) -> u32;
    fn node = LLVMValueMetadataEntriesGetMetadata(self, index: u32) -> Metadata;
}}

bind! { impl Record {
    fn next = LLVMGetNextDbgRecord(self) -> Option<Record>;
    fn kind = LLVMDbgRecordGetKind(self) -> u32;
    fn place = LLVMDbgVariableRecordGetValue(self, index: u32) -> Option<Value>;
    fn variable = LLVMDbgVariableRecordGetVariable(self) -> Metadata;
    fn location = LLVMDbgRecordGetDebugLoc(self) -> Metadata;
}}

bind! { impl Value {
    fn first_record = LLVMGetFirstDbgRecord(self) -> Option<Record>;
    fn set_node_operand = LLVMReplaceMDNodeOperandWith(self, index: u32, with: Metadata);
    fn attachments = LLVMGlobalCopyAllMetadata(self, count: *mut usize) -> Option<Attachments>;
    fn attach = LLVMGlobalSetMetadata(self, kind: u32, node: Metadata);
}}

bind! { impl Context {
    fn location = LLVMDIBuilderCreateDebugLocation(self, line: u32, column: u32, scope: Metadata, inlined_at: Option<Metadata>) -> Metadata;
}}

bind! { impl DebugBuilder {
    fn new = LLVMCreateDIBuilder(module: Module) -> DebugBuilder;
    fn declare = LLVMDIBuilderInsertDeclareRecordBefore(
        self, place: Value, variable: Metadata, expression: Metadata, location: Metadata, before: Value
    ) -> Record;
    fn finish = LLVMDIBuilderFinalize(self);
    fn expression = LLVMDIBuilderCreateExpression(self, operations: *const u64, count: usize) -> Metadata;
    fn file = LLVMDIBuilderCreateFile(self, name: *const u8, length: usize, folder: *const u8, folder_length: usize) -> Metadata;
    fn signature = LLVMDIBuilderCreateSubroutineType(self, file: Metadata, types: *const c_void, count: u32, flags: u32) -> Metadata;
    fn unit = LLVMDIBuilderCreateCompileUnit(
        self, language: u32, file: Metadata, producer: *const c_char, producer_length: usize, is_optimized: bool,
        flags: *const c_char, flags_length: usize, runtime: u32, split: *const c_char, split_length: usize, kind: u32,
        split_id: u32, splits_inlining: bool, is_for_profiles: bool, root: *const c_char, root_length: usize,
        sdk: *const c_char, sdk_length: usize
    ) -> Metadata;
    fn function = LLVMDIBuilderCreateFunction(
        self, scope: Metadata, name: *const u8, length: usize, symbol: *const c_char, symbol_length: usize,
        file: Metadata, line: u32, signature: Metadata, is_local: bool, is_definition: bool, scope_line: u32,
        flags: u32, is_optimized: bool
    ) -> Metadata;
}}

impl Value {
    /// Describes a function that has no source, so that what is inlined into it keeps its lines. Gives the location
    /// for its calls.
    pub fn describe_as_generated(self, name: &str) -> Metadata {
        const FILE: &str = "<hipcc>";
        const CPP: u32 = 3;
        const FULL: u32 = 1;
        const ARTIFICIAL: u32 = 1 << 6;
        let debug = DebugBuilder::new(self.module());
        let (file, none) = (debug.file(FILE.as_ptr(), FILE.len(), FILE.as_ptr(), 0), UNNAMED);
        debug.unit(CPP, file, none, 0, true, none, 0, 0, none, 0, FULL, 0, false, false, none, 0, none, 0);
        let signature = debug.signature(file, null(), 0, 0);
        let subprogram = debug.function(
            file,
            name.as_ptr(),
            name.len(),
            none,
            0,
            file,
            0,
            signature,
            true,
            true,
            0,
            ARTIFICIAL,
            true,
        );
        debug.finish();
        self.set_subprogram(Some(subprogram));
        self.context().location(0, 0, subprogram, None)
    }

    /// Gives a variable's debug information to another in the generic address space.
    pub fn copy_debug_info(self, to: Value) {
        let (context, mut count) = (self.context(), 0);
        let Some(all) = self.attachments(&raw mut count) else { return };
        for index in (0..count as u32).filter(|&index| all.kind(index) == context.metadata_kind("dbg")) {
            let no_expression = DebugBuilder::new(self.module()).expression(null(), 0);
            context.as_value(all.node(index)).set_node_operand(1, no_expression);
            to.attach(all.kind(index), all.node(index));
        }
    }
}

impl Module {
    /// Describes the local variables anew, once they have moved to the generic address space.
    pub fn describe_locals_again(self) {
        const DECLARE: u32 = 1;
        let debug = DebugBuilder::new(self);
        let mut casts = Vec::new();
        for instruction in self.instructions() {
            for record in
                list(instruction.first_record(), Record::next).into_iter().filter(|record| record.kind() == DECLARE)
            {
                let Some(cast) = record.place(0).filter(|cast| cast.opcode() == Opcode::ADDRESS_SPACE_CAST) else {
                    continue;
                };
                if cast.operand(0).opcode() == Opcode::ALLOCA && !cast.is_used() {
                    debug.declare(
                        cast.operand(0),
                        record.variable(),
                        debug.expression(null(), 0),
                        record.location(),
                        instruction,
                    );
                    casts.push(cast);
                }
            }
        }
        // A record cannot be removed, but one without a place is ignored.
        casts.into_iter().for_each(|cast| cast.replace_uses(cast.type_of().poison()));
    }
}
