//! Where AMD's `printf` differs from C's.

use crate::llvm::{Linkage, Module, Opcode, Predicate, Value, ValueKind};

/// A buffered one returns 0 for success.
pub fn return_zero(module: Module) {
    let calls = module.function("printf").map(Value::calls).unwrap_or_default();
    calls.into_iter().for_each(|call| call.replace_uses(call.type_of().zero()));
}

/// The C library's and NVIDIA's print `(null)`.
pub fn print_null_as_empty(module: Module) {
    let (context, builder) = (module.context(), module.context().builder());
    for call in module.function("printf").map(Value::calls).unwrap_or_default() {
        let arguments = call.arguments();
        let Some(format) = arguments.first().and_then(|&format| literal(format)) else { continue };
        for index in string_arguments(&format) {
            let Some(&text) = arguments.get(index).filter(|text| text.type_of().is_pointer()) else { continue };
            let empty = module.add_variable("", context.int(8), super::address_space::CONSTANT);
            empty.set_initializer(Some(context.int(8).zero()));
            empty.set_read_only(true);
            empty.set_linkage(Linkage::PRIVATE);
            let is_null = builder.before(call).compare(Predicate::EQUAL, text, text.type_of().zero());
            call.set_operand(index as u32, builder.select(is_null, empty.constant_pointer_cast(text.type_of()), text));
        }
    }
}

/// The text of a format that is a literal.
pub fn literal(format: Value) -> Option<String> {
    let variable = if format.opcode() == Opcode::ADDRESS_SPACE_CAST { format.operand(0) } else { format };
    (variable.kind() == ValueKind::VARIABLE && variable.is_read_only()).then(|| variable.initializer())??.as_string()
}

/// The numbers of the arguments that `%s` takes. The format itself is 0.
fn string_arguments(format: &str) -> Vec<usize> {
    let (mut letters, mut taken, mut strings) = (format.chars(), 0, Vec::new());
    while letters.any(|letter| letter == '%') {
        for letter in letters.by_ref() {
            let is_conversion = "diouxXfFeEgGaAcspn".contains(letter);
            taken += usize::from(is_conversion || letter == '*');
            strings.extend((letter == 's').then_some(taken));
            if is_conversion || letter == '%' {
                break;
            }
        }
    }
    strings
}

#[test]
fn stars_take_arguments_and_percent_signs_do_not() {
    assert_eq!(string_arguments("%%s %lld %*.*s is %-8s %"), [4, 5]);
}
