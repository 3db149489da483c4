//! A program's own variadic functions. Clang has already compiled their `va_arg` for AMD's layout, which no other target
//! has: a `va_list` points to the arguments, each at a multiple of four bytes.

use super::address_space::GENERIC;
use crate::llvm::{Builder, FUNCTION, Module, Opcode, Value};

const SLOT_BYTES: u32 = 4;

/// Gives each such function a last parameter that is the list.
pub fn expand(module: Module) {
    let is_own = |function: &Value| function.value_type().is_variadic() && !function.is_declaration();
    let (builder, functions) =
        (module.context().builder(), Vec::from_iter(module.functions().into_iter().filter(is_own)));
    if !functions.is_empty() {
        for call in module.instructions().into_iter().filter(|call| call.opcode() == Opcode::CALL) {
            if call.call_signature().is_variadic() && call.callee().is_none_or(|callee| is_own(&callee)) {
                pack_arguments(builder, call);
            }
        }
    }
    functions.into_iter().for_each(take_list);
    for intrinsic in module.functions() {
        let name = intrinsic.name();
        for call in if name.starts_with("llvm.va_") { intrinsic.calls() } else { Vec::new() } {
            builder.before(call);
            if name.starts_with("llvm.va_start") {
                builder.store(*call.function().parameters().last().expect("it takes a list"), call.operand(0));
            } else if name.starts_with("llvm.va_copy") {
                builder.store(builder.load(module.context().pointer(GENERIC), call.operand(1)), call.operand(0));
            }
            call.erase();
        }
    }
}

fn pack_arguments(builder: Builder, call: Value) {
    let (mut arguments, layout) = (call.arguments(), call.function().module().data_layout());
    let listed = arguments.split_off(call.call_signature().parameters().len());
    let size = |value: &Value| layout.size(value.type_of()).next_multiple_of(SLOT_BYTES.into());
    let bytes = call.context().int(8).array(listed.iter().map(size).sum());
    let list = builder.before(call.function().first_instruction().unwrap_or(call)).alloca(bytes, None);
    list.set_alignment(SLOT_BYTES);
    let mut offset = 0;
    for value in listed {
        builder.before(call).store(value, builder.offset(list, offset)).set_alignment(SLOT_BYTES);
        offset += size(&value) as usize;
    }
    arguments.push(list);
    call.replace(builder.before(call).call_pointer(call.type_of(), call.called(), &arguments));
}

fn take_list(old: Value) {
    let (name, signature) = (old.name(), old.value_type());
    let parameters = [signature.parameters(), vec![old.context().pointer(GENERIC)]].concat();
    old.set_name("");
    let new = old.module().add_function(&name, signature.result().function(&parameters));
    new.set_linkage(old.linkage());
    old.attributes(FUNCTION).into_iter().for_each(|attribute| new.add_attribute(FUNCTION, attribute));
    new.take_body(old);
    old.parameters().into_iter().zip(new.parameters()).for_each(|(from, to)| from.replace_uses(to));
    old.replace_uses(new);
    old.delete_function();
}
