//! `printf`, by way of the driver.

use crate::llvm::{Builder, Context, Linkage, Value, bind};
use crate::retarget::address_space::{GENERIC, GLOBAL};
use crate::retarget::printf::literal;

bind! { impl Context {
    fn string = LLVMConstStringInContext2(self, start: *const u8, length: usize, has_no_nul: bool) -> Value;
}}

/// The driver's `vprintf` takes the arguments in a struct.
pub fn lower(builder: Builder, call: Value) {
    let (context, arguments) = (call.context(), call.arguments());
    let (pointer, int) = (context.pointer(GENERIC), context.int(32));
    let Some((&format, values)) = arguments.split_first() else { return };
    let format = with_known_lengths(builder.before(call), format).unwrap_or(format);
    let layout = context.structure(&values.iter().map(|value| value.type_of()).collect::<Vec<_>>());
    let mut packed = pointer.zero();
    if !values.is_empty() {
        packed = builder.before(call.function().first_instruction().unwrap_or(call)).alloca(layout, None);
        packed.set_alignment(16);
    }
    builder.before(call);
    for (field, &value) in (0..).zip(values) {
        builder.store(value, builder.element_pointer(layout, packed, &[int.zero(), int.constant(field)], 0));
    }
    call.replace(builder.call(builder.module().declare("vprintf", int.function(&[pointer; 2])), &[format, packed]));
}

/// A copy of a literal `format` that the driver would not understand.
fn with_known_lengths(builder: Builder, format: Value) -> Option<Value> {
    let text = literal(format)?;
    let changed = Some(rewrite(&text)).filter(|changed| *changed != text)?;
    let bytes = format.context().string(changed.as_ptr(), changed.len(), true);
    let copy = builder.module().add_variable("format", bytes.type_of(), GLOBAL);
    copy.set_initializer(Some(bytes));
    copy.set_read_only(true);
    copy.set_linkage(Linkage::PRIVATE);
    Some(builder.to_address_space(copy, GENERIC))
}

/// Of C's length modifiers the driver knows only `h`, `l` and `ll`.
fn rewrite(format: &str) -> String {
    let (mut rewritten, mut rest) = (String::new(), format);
    while let Some((before, after)) = rest.split_once('%') {
        let (options, tail) =
            after.split_at(after.find(|letter| !"-+ #0123456789.*".contains(letter)).unwrap_or(after.len()));
        let (length, tail) = match tail.as_bytes() {
            [b'z' | b'j' | b't', ..] => ("l", &tail[1..]),
            [b'h', b'h', ..] => ("h", &tail[2..]),
            [b'%', ..] => ("%", &tail[1..]),
            _ => ("", tail),
        };
        rewritten.extend([before, "%", options, length]);
        rest = tail;
    }
    rewritten + rest
}

#[test]
fn only_length_modifiers_change() {
    assert_eq!(rewrite("%zu z%-8td %%zu %hhx %ju%"), "%lu z%-8ld %%zu %hx %lu%");
}
