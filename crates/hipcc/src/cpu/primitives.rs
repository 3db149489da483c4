//! The functions that the device library leaves to the passes, and what else those ask of an instruction.

use std::collections::HashSet;

use anyroc_fatbin::cpu::Wait;

use crate::llvm::{Builder, FUNCTION, Module, Opcode, Value, ValueKind};

pub const THREAD: [&str; 4] = ["__anyroc_thread_x", "__anyroc_thread_y", "__anyroc_thread_z", "__anyroc_thread_rank"];
pub const GEOMETRY: &str = "__anyroc_geometry";
pub const WAIT: &str = "__anyroc_wait";
pub const TRAP: &str = "__anyroc_trap";
/// A thread-local declaration that stands for all `extern __shared__` arrays.
pub const DYNAMIC_SHARED: &str = "anyroc.dynamic_shared";

pub fn calls_of(module: Module, name: &str) -> Vec<Value> {
    module.function(name).map_or(Vec::new(), Value::calls)
}

pub fn callee_name(instruction: Value) -> Option<String> {
    instruction.callee().map(Value::name)
}

pub fn wait_of(instruction: Value) -> Option<Wait> {
    let is_wait = instruction.callee().is_some_and(|callee| callee.is_declaration() && callee.name() == WAIT);
    is_wait.then(|| Wait::ALL[instruction.operand(0).as_integer().expect("the library passes a constant") as usize])
}

pub fn add_wait(builder: Builder, before: Value, wait: Wait) -> Value {
    let int = before.context().int(32);
    let function = before.function().module().declare(WAIT, int.function(&[int; 3]));
    builder.before(before).call(function, &[int.constant(wait as u64), int.zero(), int.zero()])
}

pub fn is_instruction(value: Value) -> bool {
    value.kind() == ValueKind::INSTRUCTION
}

/// Static shared variables are thread-local, since a thread of the pool runs one block at a time.
pub fn is_shared(value: Value) -> bool {
    value.kind() == ValueKind::VARIABLE && value.is_thread_local()
}

/// Whether it calls an intrinsic or a primitive that touches no memory.
pub fn is_pure_call(instruction: Value) -> bool {
    let is_pure = |callee: Value| callee.attribute(FUNCTION, "memory").is_some_and(|effects| effects.number() == 0);
    instruction.callee().is_some_and(|callee| callee.is_declaration() && is_pure(callee))
}

/// Whether it only informs the optimiser.
pub fn is_hint(instruction: Value) -> bool {
    let hints = ["llvm.lifetime.", "llvm.assume", "llvm.experimental.noalias.", "llvm.invariant."];
    callee_name(instruction).is_some_and(|name| hints.iter().any(|hint| name.starts_with(hint)))
}

/// What an instruction does with one pointer.
#[derive(Clone, Copy)]
pub struct Access {
    pub pointer: Value,
    pub writes: bool,
    pub is_atomic: bool,
    pub is_volatile: bool,
}

pub fn accesses(instruction: Value) -> Vec<Access> {
    let access = |operand, writes| {
        let (is_atomic, is_volatile) = match instruction.opcode() {
            Opcode::CALL => (false, instruction.operand(3).as_integer() == Some(1)),
            _ => (instruction.is_atomic(), instruction.is_volatile()),
        };
        Access { pointer: instruction.operand(operand), writes, is_atomic, is_volatile }
    };
    match instruction.opcode() {
        Opcode::LOAD => vec![access(0, false)],
        Opcode::STORE => vec![access(1, true)],
        Opcode::ATOMIC_UPDATE | Opcode::COMPARE_EXCHANGE => vec![access(0, true)],
        Opcode::CALL => match callee_name(instruction).unwrap_or_default() {
            name if name.starts_with("llvm.memset") => vec![access(0, true)],
            name if name.starts_with("llvm.mem") => vec![access(1, false), access(0, true)],
            _ => Vec::new(),
        },
        _ => Vec::new(),
    }
}

/// The variables, parameters and loaded pointers that a pointer may be derived from.
pub fn objects_of(pointer: Value) -> Vec<Value> {
    let (mut pending, mut seen, mut objects) = (vec![pointer], HashSet::new(), Vec::new());
    while let Some(value) = pending.pop() {
        if seen.insert(value) && !value.is_undefined() {
            match value.opcode() {
                Opcode::ELEMENT_POINTER | Opcode::ADDRESS_SPACE_CAST => pending.push(value.operand(0)),
                Opcode::PHI => pending.extend(value.operands()),
                Opcode::SELECT => pending.extend(&value.operands()[1..]),
                _ => objects.push(value),
            }
        }
    }
    objects
}

pub fn is_private(pointer: Value) -> bool {
    objects_of(pointer).iter().all(|object| object.opcode() == Opcode::ALLOCA)
}

pub fn points_to_shared(pointer: Value) -> bool {
    objects_of(pointer).into_iter().all(is_shared)
}
