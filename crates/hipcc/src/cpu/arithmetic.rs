//! Instructions that would trap, give other results or be slow on a CPU.

use super::primitives::{accesses, callee_name, is_private, points_to_shared};
use crate::llvm::{Builder, Module, Opcode, Predicate, TypeKind, Update, Value};

/// Before optimisation: calls the device library in place of the intrinsics that it has better code for.
pub fn use_library(builder: Builder, module: Module) {
    let library = |name: &str| module.function(&format!("__anyroc_{name}")).filter(|found| !found.is_declaration());
    for intrinsic in module.functions().into_iter().filter(|function| function.intrinsic_id() != 0) {
        let name = intrinsic.name().replace('.', "_");
        if name == "llvm_readcyclecounter" && cfg!(target_arch = "x86_64") {
            continue;
        }
        let halves = name.strip_prefix("llvm_frexp_").and_then(|rest| rest.strip_suffix("_i32"));
        let halves = halves.and_then(|of| library(&format!("fraction_{of}")).zip(library(&format!("exponent_{of}"))));
        for call in intrinsic.calls() {
            builder.before(call);
            if let Some(function) = library(&name) {
                call.replace(builder.call(function, &call.arguments()));
            } else if let Some((fraction, exponent)) = halves {
                let half = builder.with_field(call.type_of().poison(), 0, builder.call(fraction, &call.arguments()));
                call.replace(builder.with_field(half, 1, builder.call(exponent, &call.arguments())));
            }
        }
    }
    let is_cast = |cast: &Value| {
        matches!(cast.opcode(), Opcode::FLOAT_TRUNCATE | Opcode::FLOAT_TO_SIGNED | Opcode::FLOAT_TO_UNSIGNED)
    };
    for cast in module
        .instructions()
        .into_iter()
        .filter(is_cast)
        .filter(|cast| !cast.function().name().starts_with("__anyroc_"))
    {
        let (from, to) = (cast.operand(0).type_of().kind(), cast.type_of());
        let name = match (from, to.kind()) {
            (TypeKind::FLOAT, TypeKind::BFLOAT) => "round_to_bf16".to_owned(),
            // A GPU makes a narrower integer from the low bits of a 32-bit one.
            (TypeKind::FLOAT | TypeKind::DOUBLE, TypeKind::INTEGER) => {
                let sign = if cast.opcode() == Opcode::FLOAT_TO_SIGNED { 'i' } else { 'u' };
                format!("cast_f{}_{sign}{}", if from == TypeKind::FLOAT { 32 } else { 64 }, to.bits().max(32))
            }
            _ => continue,
        };
        let Some(function) = library(&name) else { continue };
        let integer = if to.kind() == TypeKind::INTEGER { to } else { module.context().int(16) };
        let bits = builder.resize(builder.before(cast).call(function, &cast.operands()), integer, false);
        cast.replace(builder.cast(Opcode::BIT_CAST, bits, to));
    }
}

/// Keeps LLVM from merging stores into a call of `memset` or `memcpy`, which no loop can be vectorised with.
pub fn keep_stores_apart(function: Value) {
    ["no-builtin-memset", "no-builtin-memcpy"].into_iter().for_each(|key| function.set_setting(key, ""));
}

/// Copies and fills a small struct a word at a time, for the same reason.
pub fn expand_small_copies(builder: Builder, module: Module) {
    const MAX_BYTES: u64 = 16;
    let word = module.context().int(32);
    for call in module.instructions().into_iter().filter(|call| call.opcode() == Opcode::CALL) {
        let (from, to) = match accesses(call)[..] {
            [from, to] => (Some(from.pointer), to),
            [to] => (None, to),
            _ => continue,
        };
        let is_small = |bytes: &u64| *bytes <= MAX_BYTES && bytes.is_multiple_of(4) && !to.is_volatile;
        let Some(bytes) = call.operand(2).as_integer().filter(is_small) else { continue };
        builder.before(call);
        let unaligned = |access: Value| {
            access.set_alignment(1);
            access
        };
        let read = |offset| match from {
            Some(from) => unaligned(builder.load(word, builder.offset(from, offset))),
            None => builder.binary(
                Opcode::MULTIPLY,
                builder.resize(call.operand(1), word, false),
                word.constant(0x0101_0101),
            ),
        };
        let words = Vec::from_iter((0..bytes as usize).step_by(4).map(|offset| (offset, read(offset))));
        words
            .into_iter()
            .for_each(|(offset, value)| _ = unaligned(builder.store(value, builder.offset(to.pointer, offset))));
        call.erase();
    }
}

/// After the analyses, which are to see the plain forms.
pub fn adapt(builder: Builder, function: Value) {
    use Opcode as O;
    for instruction in function.instructions() {
        let is_variable = || instruction.type_of().kind() == TypeKind::INTEGER && !instruction.operand(1).is_constant();
        match instruction.opcode() {
            O::UNSIGNED_DIVIDE | O::SIGNED_DIVIDE | O::UNSIGNED_REMAINDER | O::SIGNED_REMAINDER if is_variable() => {
                divide_without_traps(builder.before(instruction), instruction);
            }
            // AMD's GPUs take the count modulo the width. So do scalar shifts on a CPU, but not vector ones.
            O::SHIFT_LEFT | O::SHIFT_RIGHT | O::SHIFT_RIGHT_SIGNED
                if is_variable() && matches!(instruction.type_of().bits(), 32 | 64) =>
            {
                let mask = instruction.type_of().constant(u64::from(instruction.type_of().bits()) - 1);
                instruction.set_operand(1, builder.before(instruction).binary(O::AND, instruction.operand(1), mask));
            }
            // They also allow a vector at any address, where an aligned move would fault.
            O::LOAD | O::STORE if !instruction.is_atomic() && instruction.alignment() > 8 => {
                instruction.set_alignment(8)
            }
            O::CALL if callee_name(instruction).is_some_and(|name| name.starts_with("llvm.mem")) => {
                (1..=2).for_each(|index| instruction.remove_call_attribute(index, "align"));
            }
            _ => {}
        }
    }
}

/// A GPU gives some number for a division by zero. The quotient of two doubles is exact enough for 32 bits, and unlike
/// that of integers it can be vectorised.
fn divide_without_traps(builder: Builder, division: Value) {
    use Opcode as O;
    let (of, [dividend, divisor]) = (division.type_of(), [0, 1].map(|index| division.operand(index)));
    let is_signed = matches!(division.opcode(), O::SIGNED_DIVIDE | O::SIGNED_REMAINDER);
    if of.bits() > 32 {
        let mut traps = builder.compare(Predicate::EQUAL, divisor, of.zero());
        if is_signed {
            let least = builder.binary(O::SHIFT_LEFT, of.constant(1), of.constant(u64::from(of.bits()) - 1));
            let minus_one = builder.binary(O::SUBTRACT, of.zero(), of.constant(1));
            let [a, b] =
                [(dividend, least), (divisor, minus_one)].map(|(a, b)| builder.compare(Predicate::EQUAL, a, b));
            traps = builder.binary(O::OR, traps, builder.binary(O::AND, a, b));
        }
        return division.set_operand(1, builder.select(traps, of.constant(1), divisor));
    }
    let (widen, narrow) =
        if is_signed { (O::SIGNED_TO_FLOAT, O::FLOAT_TO_SIGNED) } else { (O::UNSIGNED_TO_FLOAT, O::FLOAT_TO_UNSIGNED) };
    let [a, b] = [dividend, divisor].map(|integer| builder.cast(widen, integer, of.context().double()));
    let quotient = builder.freeze(builder.cast(narrow, builder.binary(O::FLOAT_DIVIDE, a, b), of));
    division.replace(match division.opcode() {
        O::UNSIGNED_DIVIDE | O::SIGNED_DIVIDE => quotient,
        _ => builder.binary(O::SUBTRACT, dividend, builder.binary(O::MULTIPLY, quotient, divisor)),
    });
}

/// For a loop with AVX-512, which converts between doubles and 64-bit integers but cannot divide those. Two estimates
/// from below leave the quotient at most one short.
pub fn vectorise_long_divisions(builder: Builder, function: Value) {
    use Opcode as O;
    let (long, double) = (function.context().int(64), function.context().double());
    for division in function.instructions().into_iter().filter(|value| value.type_of() == long) {
        let (is_signed, is_remainder) = match division.opcode() {
            O::UNSIGNED_DIVIDE => (false, false),
            O::SIGNED_DIVIDE => (true, false),
            O::UNSIGNED_REMAINDER => (false, true),
            O::SIGNED_REMAINDER => (true, true),
            _ => continue,
        };
        if division.operand(1).as_integer().is_some_and(u64::is_power_of_two) {
            continue;
        }
        builder.before(division);
        let sign =
            |x| if is_signed { builder.binary(O::SHIFT_RIGHT_SIGNED, x, long.constant(63)) } else { long.zero() };
        let with_sign = |x, sign| builder.binary(O::SUBTRACT, builder.binary(O::XOR, x, sign), sign);
        let real = |x| builder.cast(O::UNSIGNED_TO_FLOAT, x, double);
        let [(mut rest, dividend_sign), (divisor, divisor_sign)] = [0, 1].map(|index| {
            let (operand, sign) = (division.operand(index), sign(division.operand(index)));
            (with_sign(operand, sign), sign)
        });
        let (reciprocal, mut quotient) =
            (builder.binary(O::FLOAT_DIVIDE, double.real(1.0 - 4.0 * f64::EPSILON), real(divisor)), long.zero());
        for is_last in [false, false, true] {
            let part = match is_last {
                true => builder.resize(builder.compare(Predicate::AT_MOST, divisor, rest), long, false),
                false => {
                    builder.cast(O::FLOAT_TO_UNSIGNED, builder.binary(O::FLOAT_MULTIPLY, real(rest), reciprocal), long)
                }
            };
            quotient = builder.binary(O::ADD, quotient, part);
            rest = builder.binary(O::SUBTRACT, rest, builder.binary(O::MULTIPLY, part, divisor));
        }
        division.replace(match is_remainder {
            true => with_sign(rest, dividend_sign),
            false => with_sign(quotient, builder.binary(O::XOR, dividend_sign, divisor_sign)),
        });
    }
}

/// One thread of the pool runs a whole block, so once the waits are in place its shared memory needs no locked or
/// volatile instructions. An update stays volatile, which keeps threads that meet at one address out of a vector.
pub fn relax_shared_memory(builder: Builder, function: Value) {
    for instruction in function.instructions().into_iter().filter(|instruction| instruction.opcode() != Opcode::CALL) {
        let [access] = accesses(instruction)[..] else { continue };
        if !(access.is_atomic || access.is_volatile) || !points_to_shared(access.pointer) || is_private(access.pointer)
        {
            continue;
        }
        if !access.is_atomic {
            instruction.set_volatile(false);
        } else if instruction.opcode() == Opcode::ATOMIC_UPDATE {
            let (operand, old) =
                (instruction.operand(1), builder.before(instruction).load(instruction.type_of(), access.pointer));
            let keep_if = |predicate| builder.select(builder.compare(predicate, old, operand), old, operand);
            let new = match instruction.update() {
                Update::EXCHANGE => operand,
                Update::ADD => builder.binary(Opcode::ADD, old, operand),
                Update::SUBTRACT => builder.binary(Opcode::SUBTRACT, old, operand),
                Update::AND => builder.binary(Opcode::AND, old, operand),
                Update::OR => builder.binary(Opcode::OR, old, operand),
                Update::XOR => builder.binary(Opcode::XOR, old, operand),
                Update::FLOAT_ADD => builder.binary(Opcode::FLOAT_ADD, old, operand),
                Update::MAX => keep_if(Predicate::GREATER),
                Update::MIN => keep_if(Predicate::LESS),
                Update::UNSIGNED_MAX => keep_if(Predicate::ABOVE),
                Update::UNSIGNED_MIN => keep_if(Predicate::BELOW),
                _ => continue,
            };
            old.set_volatile(true);
            builder.store(new, access.pointer).set_volatile(true);
            instruction.replace(old);
        }
    }
}
