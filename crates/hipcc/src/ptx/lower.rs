//! The instructions and intrinsics that PTX lacks: ordered atomics, casts of 128-bit integers, and most of math.

use crate::llvm::{Builder, Module, Opcode, Ordering, Scope, Type, TypeKind, Value};

const SCOPES: [Scope; 5] = [Scope::Thread, Scope::Wave, Scope::Block, Scope::Device, Scope::System];

/// LLVM's intrinsics that libdevice has under the same name.
const MATH: [&str; 23] = [
    "acos", "asin", "atan", "atan2", "cos", "cosh", "exp", "exp10", "exp2", "ldexp", "llrint", "llround", "log",
    "log10", "log2", "lrint", "lround", "pow", "powi", "sin", "sinh", "tan", "tanh",
];
/// Those of which it also has an approximation, for float.
const FAST_MATH: [&str; 8] = ["cos", "exp", "exp10", "log", "log10", "log2", "sin", "tan"];
/// The fast-math flag that allows one.
const APPROXIMATE: u32 = 1 << 6;

fn fence(module: Module, scope: Scope) -> Value {
    module.declare(&format!("__anyroc_fence_{scope:?}").to_lowercase(), module.context().void().function(&[]))
}

/// So that linking the library brings them.
pub fn declare_fences(module: Module) {
    for scope in SCOPES {
        fence(module, scope);
    }
}

/// Before the library is linked: calls it for the casts between 128-bit integers and floats.
pub fn wide_casts(module: Module) {
    let (context, builder) = (module.context(), module.context().builder());
    for cast in module.instructions() {
        let (sign, is_to_float) = match cast.opcode() {
            Opcode::UNSIGNED_TO_FLOAT => ('u', true),
            Opcode::SIGNED_TO_FLOAT => ('i', true),
            Opcode::FLOAT_TO_UNSIGNED => ('u', false),
            Opcode::FLOAT_TO_SIGNED => ('i', false),
            _ => continue,
        };
        let (from, to) = (cast.operand(0), cast.type_of());
        let (integer, real) = if is_to_float { (from.type_of(), to) } else { (to, from.type_of()) };
        if integer != context.int(128) {
            continue;
        }
        let (real, name) = if real == context.double() { (real, "f64") } else { (context.float(), "f32") };
        builder.before(cast);
        cast.replace(if is_to_float {
            let function = module.declare(&format!("__anyroc_{sign}128_to_{name}"), real.function(&[integer]));
            builder.float_cast(builder.call(function, &[from]), to)
        } else {
            let function = module.declare(&format!("__anyroc_{name}_to_{sign}128"), integer.function(&[real]));
            builder.call(function, &[builder.float_cast(from, real)])
        });
    }
}

pub fn instructions(module: Module) {
    let builder = module.context().builder();
    for instruction in module.instructions() {
        match instruction.opcode() {
            Opcode::FENCE => {
                instruction.replace(builder.before(instruction).call(fence(module, instruction.scope()), &[]))
            }
            Opcode::LOAD | Opcode::STORE | Opcode::ATOMIC_UPDATE | Opcode::COMPARE_EXCHANGE
                if instruction.is_atomic() =>
            {
                relax(builder, instruction);
            }
            Opcode::FREM => call_libdevice(builder, instruction, "fmod", &instruction.operands()),
            Opcode::CALL => {
                let name = instruction.callee().map(Value::name).unwrap_or_default();
                let intrinsic = name.strip_prefix("llvm.").and_then(|name| name.split('.').next());
                if let Some(name) = intrinsic.filter(|name| MATH.contains(name)) {
                    call_libdevice(builder, instruction, name, &instruction.arguments());
                }
            }
            _ => {}
        }
    }
}

/// Pascal's atomics are all relaxed, so fences give the order.
fn relax(builder: Builder, atomic: Value) {
    let orderings = if atomic.opcode() == Opcode::COMPARE_EXCHANGE {
        let both = [atomic.success_ordering(), atomic.failure_ordering()];
        atomic.set_failure_ordering(Ordering::RELAXED);
        atomic.set_success_ordering(Ordering::RELAXED);
        both
    } else {
        let ordering = atomic.ordering();
        atomic.set_ordering(Ordering::RELAXED);
        [ordering; 2]
    };
    let (scope, module) = (atomic.scope(), atomic.function().module());
    let has =
        |wanted| orderings.iter().any(|&it| [wanted, Ordering::ACQUIRE_RELEASE, Ordering::SEQUENTIAL].contains(&it));
    if has(Ordering::RELEASE) {
        builder.before(atomic).call(fence(module, scope), &[]);
    }
    if has(Ordering::ACQUIRE) {
        builder.after(atomic).call(fence(module, scope), &[]);
    }
    let name = match scope {
        Scope::Thread | Scope::Wave | Scope::Block => "block",
        Scope::Device => "device",
        Scope::System => "",
    };
    atomic.set_sync_scope(module.context().sync_scope(name));
}

/// Lane by lane, and in float where the type is narrower.
fn call_libdevice(builder: Builder, instruction: Value, name: &str, operands: &[Value]) {
    let (context, result) = (instruction.context(), instruction.type_of());
    let is_integer = |of: Type| of.kind() == TypeKind::INTEGER;
    let scalar = |result: Type, operands: Vec<Value>| {
        let is_double = operands[0].type_of() == context.double();
        let wide = if is_double { context.double() } else { context.float() };
        let is_fast = !is_double && FAST_MATH.contains(&name) && instruction.fast_math_flags() & APPROXIMATE != 0;
        // A long has 64 bits.
        let name = if matches!(name, "lrint" | "lround") { format!("l{name}") } else { name.to_owned() };
        let name = format!("__nv_{}{name}{}", if is_fast { "fast_" } else { "" }, if is_double { "" } else { "f" });
        let widen = |value: Value| match is_integer(value.type_of()) {
            true => builder.resize(value, context.int(32), true),
            false => builder.float_cast(value, wide),
        };
        let arguments: Vec<_> = operands.into_iter().map(widen).collect();
        let types: Vec<_> = arguments.iter().map(|argument| argument.type_of()).collect();
        let signature = if is_integer(result) { context.int(64) } else { wide }.function(&types);
        let value = builder.call(builder.module().declare(&name, signature), &arguments);
        if is_integer(result) { builder.resize(value, result, true) } else { builder.float_cast(value, result) }
    };
    builder.before(instruction);
    let value = if result.kind() == TypeKind::VECTOR {
        (0..result.lanes()).fold(result.poison(), |vector, lane| {
            let of_lane = |&operand: &Value| match operand.type_of().kind() {
                TypeKind::VECTOR => builder.extract_lane(operand, lane),
                _ => operand,
            };
            builder.insert_lane(vector, lane, scalar(result.element(), operands.iter().map(of_lane).collect()))
        })
    } else {
        scalar(result, operands.to_vec())
    };
    instruction.replace(value);
}
