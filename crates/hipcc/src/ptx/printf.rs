//! `printf`: the driver's where that is right, and otherwise the library's, which hands the driver finished text.

use crate::llvm::{Builder, Module, Opcode, TypeKind, Value};
use crate::retarget::address_space::GENERIC;
use crate::retarget::printf::literal;

const MAX_DRIVER_ARGUMENTS: usize = 32;

/// Before the library is linked.
pub fn lower_all(module: Module) {
    let calls = module.function("printf").filter(|printf| printf.is_declaration()).map(Value::calls);
    calls.into_iter().flatten().for_each(|call| lower(module.context().builder(), call));
}

fn lower(builder: Builder, call: Value) {
    let (context, arguments) = (call.context(), call.arguments());
    let (pointer, int) = (context.pointer(GENERIC), context.int(32));
    let Some((&format, values)) = arguments.split_first() else { return };
    // The driver returns the number of arguments.
    let is_for_driver = !call.is_used()
        && values.len() <= MAX_DRIVER_ARGUMENTS
        && literal(format).is_some_and(|text| driver_knows(&text));
    builder.before(call);
    let values = Vec::from_iter(values.iter().map(|&value| if is_for_driver { value } else { word(builder, value) }));
    let layout = context.structure(&Vec::from_iter(values.iter().map(|value| value.type_of())));
    let mut packed = pointer.zero();
    if !values.is_empty() {
        packed = builder.before(call.function().first_instruction().unwrap_or(call)).alloca(layout, None);
        packed.set_alignment(16);
    }
    builder.before(call);
    for (field, &value) in (0..).zip(&values) {
        builder.store(value, builder.element_pointer(layout, packed, &[int.zero(), int.constant(field)], 0));
    }
    let declare = |name, parameters| builder.module().declare(name, int.function(parameters));
    call.replace(match is_for_driver {
        true => builder.call(declare("vprintf", &[pointer; 2]), &[format, packed]),
        false => {
            let count = int.constant(values.len() as u64);
            builder.call(declare("__anyroc_printf", &[pointer, pointer, int]), &[format, packed, count])
        }
    });
}

/// An argument as the library takes it, in 64 bits.
fn word(builder: Builder, value: Value) -> Value {
    let (context, long) = (value.context(), value.context().int(64));
    match value.type_of().kind() {
        TypeKind::INTEGER => builder.resize(value, long, false),
        TypeKind::POINTER => builder.cast(Opcode::POINTER_TO_INTEGER, builder.to_address_space(value, GENERIC), long),
        TypeKind::HALF | TypeKind::BFLOAT | TypeKind::FLOAT | TypeKind::DOUBLE => {
            builder.float_cast(value, context.double())
        }
        _ => long.zero(),
    }
}

/// The driver misreads the arguments after a `*`, and lacks some of C's conversions and length modifiers.
fn driver_knows(format: &str) -> bool {
    let mut rest = format;
    while let Some((_, after)) = rest.split_once('%') {
        let after = after.trim_start_matches(|letter| "-+ #0123456789.".contains(letter));
        let conversion = ["ll", "l", "h"].iter().find_map(|length| after.strip_prefix(length)).unwrap_or(after);
        match conversion.strip_prefix(|letter| "%cdiouxXpeEfgGaAs".contains(letter)) {
            Some(tail) => rest = tail,
            None => return false,
        }
    }
    true
}

#[test]
fn the_driver_gets_only_its_own_formats() {
    assert!(driver_knows("z%-8lld %%zu %5.2f * %hx"));
    assert!(!["%zu", "%d %*d", "%.*f", "%hhx", "%F", "%"].into_iter().any(driver_knows));
}
