//! Inline assembly. Plain loads, stores and 32-bit arithmetic mean the same on any target. The rest becomes a call that
//! [`super::unsupported`] reports if it is not dead code.

use crate::llvm::{Builder, FUNCTION, Opcode, Ordering, Type, TypeKind, Value, bind};

/// How the name of such a call's function begins, and those of the library's functions for instructions.
pub const PREFIX: &str = "__amdgcn_assembly";

bind! { impl Builder {
    fn fence = LLVMBuildFenceSyncScope(self, ordering: Ordering, scope: u32, name: *const std::ffi::c_char) -> Value;
}}

pub fn translate(builder: Builder, call: Value) {
    let Some((template, constraints)) = call.assembly() else { return };
    let (context, module, arguments) = (call.context(), call.function().module(), call.arguments());
    let separators = |letter: char| letter.is_whitespace() || ",()".contains(letter);
    let words = |line: &str| line.split(separators).filter(|word| !word.is_empty()).map(str::to_owned).collect();
    let lines: Vec<Vec<String>> = template.lines().map(|line| words(line.split(';').next().unwrap_or(line))).collect();
    // Other targets wait for their own memory operations.
    let has_effect =
        |line: &&Vec<String>| line.first().is_some_and(|name| !name.starts_with("s_waitcnt") && name != "s_nop");
    let statements: Vec<Vec<&str>> =
        lines.iter().filter(has_effect).map(|line| line.iter().map(String::as_str).collect()).collect();
    let is_void = call.type_of().kind() == TypeKind::VOID;

    builder.before(call);
    let translated = match statements.iter().map(Vec::as_slice).collect::<Vec<_>>()[..] {
        [] if is_void => {
            let scope = if template.contains("s_waitcnt") { "wavefront" } else { "singlethread" };
            Some(builder.fence(Ordering::ACQUIRE_RELEASE, context.sync_scope(scope), c"".as_ptr()))
        }
        // It only hides a value from the optimiser.
        [] => constraints.split(',').nth(1).filter(|&input| input == "0").map(|_| arguments[0]),
        ref all if all.iter().all(|words| words[0].starts_with("v_")) => compute(builder, call, &constraints, all),
        [[name, "$0", "$1", modifiers @ ..]] if modifiers.iter().all(|word| MODIFIERS.contains(word)) => {
            access_memory(builder, call, name)
        }
        _ => None,
    };
    match translated {
        Some(value) if is_void || value.type_of() == call.type_of() => call.replace(value),
        _ => {
            let unknown = module.add_function(PREFIX, call.call_signature());
            unknown.add_attribute(FUNCTION, context.attribute("nounwind", 0));
            call.replace(builder.call(unknown, &arguments));
        }
    }
}

/// Those that only bypass a cache, as a volatile access does.
const MODIFIERS: [&str; 4] = ["off", "glc", "slc", "dlc"];

fn reinterpret(builder: Builder, value: Value, to: Type) -> Option<Value> {
    let layout = builder.module().data_layout();
    let is_plain =
        |of: Type| !matches!(of.kind(), TypeKind::VOID | TypeKind::POINTER | TypeKind::STRUCT | TypeKind::ARRAY);
    let fits = is_plain(value.type_of()) && is_plain(to) && layout.size(value.type_of()) == layout.size(to);
    fits.then(|| builder.cast(Opcode::BIT_CAST, value, to))
}

/// Vector instructions on registers of 32 bits, each as a call of `device/assembly.cpp`, which may lack it.
fn compute(builder: Builder, call: Value, constraints: &str, statements: &[&[&str]]) -> Option<Value> {
    let (int, result) = (call.context().int(32), call.type_of());
    let convert = |value: Value, to: Type| {
        let is_integer = |of: Type| of.kind() == TypeKind::INTEGER && of.bits() <= 32;
        let are_integers = is_integer(value.type_of()) && is_integer(to);
        if are_integers { Some(builder.resize(value, to, false)) } else { reinterpret(builder, value, to) }
    };
    let (outputs, inputs): (Vec<_>, Vec<_>) =
        constraints.split(',').filter(|it| !it.starts_with('~')).partition(|it| it.starts_with('='));
    let mut registers = vec![None; outputs.len()];
    for (constraint, argument) in inputs.into_iter().zip(call.arguments()) {
        let value = Some(convert(argument, int)?);
        registers.push(value);
        if let Ok(tied) = constraint.parse::<usize>() {
            *registers.get_mut(tied)? = value;
        }
    }

    let register = |word: &str| word.strip_prefix('$')?.parse::<usize>().ok();
    for statement in statements {
        let [name, to, sources @ ..] = *statement else { return None };
        let name = name.strip_suffix("_e32").or(name.strip_suffix("_e64")).unwrap_or(name);
        let accumulator = ["v_mac_", "v_fmac_"].iter().any(|prefix| name.starts_with(prefix)).then_some(to);
        let read = |word: &&str| match register(word) {
            Some(number) => *registers.get(number)?,
            None => literal(name, word).map(|bits| int.constant(bits.into())),
        };
        let operands = sources.iter().chain(accumulator).map(read).collect::<Option<Vec<_>>>()?;
        let signature = int.function(&vec![int; operands.len()]);
        let function = builder.module().declare(&format!("{PREFIX}_{name}_{}", operands.len()), signature);
        *registers[..outputs.len()].get_mut(register(to)?)? = Some(builder.call(function, &operands));
    }

    if result.kind() != TypeKind::STRUCT {
        return convert(registers[..outputs.len()].first().copied()??, result);
    }
    let mut fields = (0..).zip(&registers[..outputs.len()]);
    fields.try_fold(result.poison(), |all, (at, &value)| {
        Some(builder.with_field(all, at, convert(value?, result.field(at))?))
    })
}

/// The bits of a constant operand. What one means to an instruction on halves depends on its encoding.
fn literal(instruction: &str, word: &str) -> Option<u32> {
    match word.strip_prefix("0x") {
        _ if instruction.contains("16") => None,
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None if word.contains('.') => word.parse().map(f32::to_bits).ok(),
        // Octal.
        None if word.len() > 1 && word.trim_start_matches('-').starts_with('0') => None,
        None => word.parse::<i64>().ok().map(|number| number as u32),
    }
}

fn access_memory(builder: Builder, call: Value, name: &str) -> Option<Value> {
    let prefixed = |prefixes: [&str; 3]| prefixes.into_iter().find_map(|prefix| name.strip_prefix(prefix));
    let load = prefixed(["flat_load_", "global_load_", "ds_read_"]);
    let width = load.or(prefixed(["flat_store_", "global_store_", "ds_write_"]))?;
    let bytes = match width {
        "byte" | "ubyte" | "sbyte" => 1,
        "short" | "ushort" | "sshort" => 2,
        "dword" | "b32" => 4,
        "dwordx2" | "b64" => 8,
        "dwordx4" | "b128" => 16,
        _ => return None,
    };
    let (context, arguments) = (call.context(), call.arguments());
    // A vector is one access, where a 128-bit integer would be two.
    let stored = if bytes == 16 { context.int(64).vector(2) } else { context.int(8 * bytes) };
    let pointer = arguments.first().copied().filter(|pointer| pointer.type_of().is_pointer())?;
    let convert = |value: Value, to: Type| {
        let are_integers = value.type_of().kind() == TypeKind::INTEGER && to.kind() == TypeKind::INTEGER;
        let is_signed = matches!(width, "sbyte" | "sshort");
        if are_integers { Some(builder.resize(value, to, is_signed)) } else { reinterpret(builder, value, to) }
    };
    let access = match load {
        Some(_) if call.type_of().kind() == TypeKind::VOID => return None,
        Some(_) => builder.load(stored, pointer),
        None => builder.store(convert(*arguments.get(1)?, stored)?, pointer),
    };
    access.set_volatile(true);
    access.set_alignment(bytes);
    if load.is_some() { convert(access, call.type_of()) } else { Some(access) }
}
