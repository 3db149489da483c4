//! `printf`, by way of the driver.

use crate::llvm::{Builder, Context, Linkage, Value, bind};
use crate::retarget::address_space::{GENERIC, GLOBAL};
use crate::retarget::printf::literal;
use crate::retarget::unsupported::VARIABLE_WIDTH;

bind! { impl Context {
    fn string = LLVMConstStringInContext2(self, start: *const u8, length: usize, has_no_nul: bool) -> Value;
}}

/// The driver's `vprintf` takes the arguments in a struct.
pub fn lower(builder: Builder, call: Value) {
    let (context, arguments) = (call.context(), call.arguments());
    let (pointer, int) = (context.pointer(GENERIC), context.int(32));
    let Some((&(mut format), values)) = arguments.split_first() else { return };
    let (mut values, mut name) = (values.to_vec(), "vprintf");
    if let Some(text) = literal(format) {
        match rewrite(&text, |place| Some(values.get(place)?.as_integer()? as i32)) {
            Some((changed, folded)) if changed != text => {
                format = new_literal(builder.before(call), &changed);
                folded.into_iter().rev().for_each(|place| _ = values.remove(place));
            }
            Some(_) => {}
            None => name = VARIABLE_WIDTH,
        }
    }
    let layout = context.structure(&values.iter().map(|value| value.type_of()).collect::<Vec<_>>());
    let mut packed = pointer.zero();
    if !values.is_empty() {
        packed = builder.before(call.function().first_instruction().unwrap_or(call)).alloca(layout, None);
        packed.set_alignment(16);
    }
    builder.before(call);
    for (field, &value) in (0..).zip(&values) {
        builder.store(value, builder.element_pointer(layout, packed, &[int.zero(), int.constant(field)], 0));
    }
    call.replace(builder.call(builder.module().declare(name, int.function(&[pointer; 2])), &[format, packed]));
}

fn new_literal(builder: Builder, text: &str) -> Value {
    let bytes = builder.module().context().string(text.as_ptr(), text.len(), true);
    let copy = builder.module().add_variable("format", bytes.type_of(), GLOBAL);
    copy.set_initializer(Some(bytes));
    copy.set_read_only(true);
    copy.set_linkage(Linkage::PRIVATE);
    builder.to_address_space(copy, GENERIC)
}

/// Of C's length modifiers the driver knows only `h`, `l` and `ll`, and it misreads the arguments after a `*`. This
/// gives a format without either, and the places of the arguments that went into it. It fails if `constant` has no
/// value for one of those.
fn rewrite(format: &str, constant: impl Fn(usize) -> Option<i32>) -> Option<(String, Vec<usize>)> {
    let (mut rewritten, mut rest, mut next, mut folded) = (String::new(), format, 0, Vec::new());
    while let Some((before, after)) = rest.split_once('%') {
        let (options, tail) =
            after.split_at(after.find(|letter| !"-+ #0123456789.*".contains(letter)).unwrap_or(after.len()));
        rewritten.extend([before, "%"]);
        for letter in options.chars() {
            if letter != '*' {
                rewritten.push(letter);
                continue;
            }
            match (constant(next)?, rewritten.ends_with('.')) {
                // These two mean that there is none.
                (..0, true) => _ = rewritten.pop(),
                (0, false) => {}
                (number, _) => rewritten += &number.to_string(),
            }
            folded.push(next);
            next += 1;
        }
        let (length, tail) = match tail.as_bytes() {
            [b'z' | b'j' | b't', ..] => ("l", &tail[1..]),
            [b'h', b'h', ..] => ("h", &tail[2..]),
            [b'%', ..] => ("%", &tail[1..]),
            _ => ("", tail),
        };
        rewritten += length;
        next += usize::from(length != "%");
        rest = tail;
    }
    Some((rewritten + rest, folded))
}

#[test]
fn length_modifiers_and_constant_stars_change() {
    let lengths = rewrite("%zu z%-8td %%zu %hhx %ju%", |_| None);
    assert_eq!(lengths, Some(("%lu z%-8ld %%zu %hx %lu%".to_owned(), Vec::new())));
    let stars = rewrite("%d %% %*.*f %*.*s", |place| [None, Some(-6), Some(2), None, Some(0), Some(-1)][place]);
    assert_eq!(stars, Some(("%d %% %-6.2f %s".to_owned(), vec![1, 2, 4, 5])));
    assert_eq!(rewrite("%*d", |_| None), None);
}
