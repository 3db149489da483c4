//! Indices, shared memory, imported variables and traps, in terms of the block that the launcher passes.

use std::collections::HashMap;
use std::mem::offset_of;

use anyroc_fatbin::cpu::{Block, HOST_SYMBOL, Host, IMPORTS_SYMBOL, Import};

use super::body::Body;
use super::calls::{Callers, globals_in};
use super::primitives::*;
use crate::llvm::{Builder, Linkage, Module, Opcode, Type, Value, ValueKind};

const PROTECTED: u32 = 2;

/// The launcher can look it up, and the object's own code reaches it directly.
pub fn export(variable: Value, name: &str) {
    variable.set_name(name);
    variable.set_linkage(Linkage::EXTERNAL);
    variable.set_comdat(None);
    variable.set_visibility(PROTECTED);
}

pub fn add_constant(module: Module, value: Value) -> Value {
    let constant = module.add_variable("", value.type_of(), 0);
    constant.set_initializer(Some(value));
    constant.set_read_only(true);
    constant.set_linkage(Linkage::PRIVATE);
    constant
}

fn add_exported(module: Module, name: &str, value: Value) -> Value {
    let variable = module.add_variable(name, value.type_of(), 0);
    variable.set_initializer(Some(value));
    export(variable, name);
    variable
}

/// Loads what does not change while a function runs.
pub fn load_invariant(builder: Builder, of: Type, address: Value) -> Value {
    let (load, context) = (builder.load(of, address), of.context());
    load.set_metadata(context.metadata_kind("invariant.load"), Some(context.empty_node()));
    load
}

/// Calls the function at `offset` in the launcher's [`Host`].
pub fn call_host(builder: Builder, module: Module, offset: usize, result: Type, arguments: &[Value]) -> Value {
    let pointer = module.context().pointer(0);
    let variable = module.variable(HOST_SYMBOL).unwrap_or_else(|| add_exported(module, HOST_SYMBOL, pointer.zero()));
    let host = load_invariant(builder, pointer, variable);
    builder.call_pointer(result, load_invariant(builder, pointer, builder.offset(host, offset)), arguments)
}

fn block_in(builder: Builder, function: Value) -> Value {
    let ask = || call_host(builder, function.module(), offset_of!(Host, block), function.context().pointer(0), &[]);
    Body::of(function).map_or_else(ask, |body| body.block)
}

fn thread_word(builder: Builder, block: Value, word: usize) -> Value {
    builder.offset(block, offset_of!(Block, thread) + 4 * word)
}

/// Replaces the primitives for indices, in bodies or else in the other functions.
pub fn indices(builder: Builder, module: Module, in_bodies: bool) {
    let int = module.context().int(32);
    let calls =
        |name| calls_of(module, name).into_iter().filter(|call| Body::of(call.function()).is_some() == in_bodies);
    for (word, name) in THREAD.into_iter().enumerate() {
        for call in calls(name) {
            builder.before(call);
            call.replace(match Body::of(call.function()) {
                Some(body) => builder.resize(body.thread[word], int, false),
                None => builder.load(int, thread_word(builder, block_in(builder, call.function()), word)),
            });
        }
    }
    for call in calls(GEOMETRY) {
        let words = builder.before(call).offset(block_in(builder, call.function()), offset_of!(Block, geometry));
        call.replace(load_invariant(builder, int, builder.index(int, words, call.operand(0))));
    }
}

/// Has a body leave its thread's indices in the block, before it calls a function that reads them there.
pub fn pass_indices(builder: Builder, body: Body, reading: &Callers) {
    for call in body.function.instructions().into_iter().filter(|&call| reading.is_called_by(call)) {
        for (word, index) in body.thread.into_iter().enumerate() {
            let index = builder.before(call).resize(index, call.context().int(32), false);
            builder.store(index, thread_word(builder, body.block, word));
        }
    }
}

pub fn traps(builder: Builder, module: Module) {
    for call in calls_of(module, TRAP) {
        call_host(builder.before(call), module, offset_of!(Host, trap), module.context().void(), &call.arguments());
        call.erase();
    }
}

/// The address of the calling thread's copy of a static shared variable.
pub fn thread_local_address(builder: Builder, variable: Value) -> Value {
    let pointer = variable.type_of();
    builder.call(variable.module().declare("llvm.threadlocal.address.p0", pointer.function(&[pointer])), &[variable])
}

/// Has each function find the addresses of shared and imported variables once, at its start.
pub fn addresses(builder: Builder, module: Module) {
    let pointer = module.context().pointer(0);
    let is_imported = |variable: &Value| variable.is_declaration() && !is_shared(*variable) && variable.is_used();
    let imported = Vec::from_iter(module.variables().into_iter().filter(is_imported));
    let imports = (!imported.is_empty()).then(|| add_imports(module, &imported));
    for function in module.functions() {
        let (instructions, mut known) = (function.instructions(), HashMap::new());
        let Some(start) = instructions.iter().copied().find(|first| first.opcode() != Opcode::ALLOCA) else { continue };
        builder.before(start).locate(None);
        for variable in globals_in(instructions.iter().flat_map(|instruction| instruction.operands()).collect()) {
            let import = imports.zip(imported.iter().position(|&other| other == variable));
            let place = match import {
                Some((table, at)) => builder.offset(table, at * size_of::<Import>() + offset_of!(Import, address)),
                None if !is_shared(variable) => continue,
                None if variable.is_declaration() => {
                    builder.offset(block_in(builder, function), offset_of!(Block, dynamic_shared))
                }
                None => {
                    known.insert(variable, thread_local_address(builder, variable));
                    continue;
                }
            };
            known.insert(
                variable,
                builder.to_address_space(load_invariant(builder, pointer, place), variable.address_space()),
            );
        }
        for instruction in instructions.into_iter().filter(|_| !known.is_empty()).collect::<Vec<_>>() {
            for (index, operand) in (0..).zip(instruction.operands()) {
                instruction.set_operand(index, substitute(builder, operand, &mut known));
            }
        }
    }
}

fn add_imports(module: Module, variables: &[Value]) -> Value {
    let (context, null) = (module.context(), module.context().pointer(0).zero());
    let names = variables.iter().map(|variable| add_constant(module, context.constant_string(&variable.name())));
    let entries = Vec::from_iter(names.chain([null]).map(|name| context.constant_structure(&[name, null])));
    add_exported(module, IMPORTS_SYMBOL, context.constant_array(&entries))
}

/// A constant with the `known` parts replaced, which makes instructions of the expressions around them.
fn substitute(builder: Builder, value: Value, known: &mut HashMap<Value, Value>) -> Value {
    if let Some(&replacement) = known.get(&value) {
        return replacement;
    }
    if !value.is_constant() || !globals_in(vec![value]).iter().any(|global| known.contains_key(global)) {
        return value;
    }
    let operands = Vec::from_iter(value.operands().into_iter().map(|operand| substitute(builder, operand, known)));
    let (of, numbered) = (value.type_of(), (0..).zip(operands.iter().copied()));
    let replacement = match (value.opcode(), &operands[..]) {
        _ if value.kind() != ValueKind::EXPRESSION && of.kind() == crate::llvm::TypeKind::VECTOR => {
            numbered.fold(of.poison(), |all, (at, lane)| builder.insert_lane(all, at, lane))
        }
        _ if value.kind() != ValueKind::EXPRESSION => {
            numbered.fold(of.poison(), |all, (at, field)| builder.with_field(all, at, field))
        }
        (Opcode::ELEMENT_POINTER, [base, indices @ ..]) => {
            builder.element_pointer(value.source_type(), *base, indices, value.wrap_flags())
        }
        (opcode, &[a, b]) => builder.binary(opcode, a, b),
        (opcode, _) => builder.cast(opcode, operands[0], of),
    };
    known.insert(value, replacement);
    replacement
}
