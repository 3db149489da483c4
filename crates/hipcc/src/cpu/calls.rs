//! Which functions and variables a function can reach.

use std::collections::HashSet;

use crate::llvm::{Module, Opcode, Value, ValueKind};

/// The functions and variables that these values name, each once.
pub fn globals_in(values: Vec<Value>) -> Vec<Value> {
    let (mut pending, mut seen, mut globals) = (values, HashSet::new(), Vec::new());
    while let Some(value) = pending.pop() {
        if value.is_constant() && value.kind() != ValueKind::INTEGER && seen.insert(value) {
            match value.kind() {
                ValueKind::FUNCTION | ValueKind::VARIABLE => globals.push(value),
                _ => pending.extend(value.operands()),
            }
        }
    }
    globals
}

pub fn is_indirect_call(instruction: Value) -> bool {
    instruction.opcode() == Opcode::CALL
        && !matches!(instruction.called().kind(), ValueKind::FUNCTION | ValueKind::INLINE_ASSEMBLY)
}

fn is_address_taken(function: Value) -> bool {
    let only_calls = |user: Value| user.callee() == Some(function) && !user.arguments().contains(&function);
    !function.is_declaration() && !function.users().into_iter().all(only_calls)
}

/// The variables that `root` or a function that it may call names.
pub fn variables_reached(root: Value) -> Vec<Value> {
    let (mut reached, mut seen, mut at) = (vec![root], HashSet::from([root]), 0);
    while let Some(&global) = reached.get(at) {
        let instructions = if global.kind() == ValueKind::FUNCTION { global.instructions() } else { Vec::new() };
        let mut named = globals_in(instructions.iter().flat_map(|instruction| instruction.operands()).collect());
        if instructions.into_iter().any(is_indirect_call) {
            named.extend(root.module().functions().into_iter().filter(|&function| is_address_taken(function)));
        }
        reached.extend(named.into_iter().filter(|&global| seen.insert(global)));
        at += 1;
    }
    reached.into_iter().filter(|global| global.kind() == ValueKind::VARIABLE).collect()
}

/// The functions in which, or in whose callees, some instruction has a property.
pub struct Callers {
    functions: HashSet<Value>,
    has_indirect: bool,
}

impl Callers {
    pub fn of(module: Module, has_property: impl Fn(Value) -> bool) -> Self {
        let (mut pending, mut indirect) = (Vec::new(), Vec::new());
        for function in module.functions() {
            let instructions = function.instructions();
            pending.extend(instructions.iter().any(|&instruction| has_property(instruction)).then_some(function));
            indirect.extend(instructions.into_iter().any(is_indirect_call).then_some(function));
        }
        let mut callers = Self { functions: HashSet::new(), has_indirect: false };
        while let Some(function) = pending.pop() {
            if callers.functions.insert(function) {
                pending.extend(function.calls().into_iter().map(Value::function));
                if is_address_taken(function) {
                    callers.has_indirect = true;
                    pending.append(&mut indirect);
                }
            }
        }
        callers
    }

    pub fn includes(&self, function: Value) -> bool {
        self.functions.contains(&function)
    }

    /// Whether the instruction may call one of them.
    pub fn is_called_by(&self, instruction: Value) -> bool {
        instruction.callee().map_or(self.has_indirect && is_indirect_call(instruction), |callee| self.includes(callee))
    }
}
