//! Warning of code that was written for waves of 64, whose sums come out wrong in waves of 32.
//!
//! Its sign is a shuffle over 32 lanes. Those are marked before optimisation and looked at after it, so that a branch for
//! another `warpSize` is not blamed.

use std::collections::BTreeSet;

use anyroc_fatbin::ARCHITECTURE;

use crate::llvm::{FUNCTION, Module, Opcode, Value};

const MARKER: &str = "__anyroc_shuffle_distance";
const DISTANCE: Option<u64> = Some(32);

/// The argument that gives the distance, if `function` is a shuffle that has one.
fn distance_index(function: Value) -> Option<u32> {
    let (symbol, names) = (function.name(), ["__shfl_up", "__shfl_down", "__shfl_xor"]);
    let is_named = |name: String| symbol.starts_with(&format!("_Z{}{name}", name.len()));
    let has_suffix = |suffix: &str| names.iter().any(|name| is_named(format!("{name}{suffix}")));
    [("", 1), ("_sync", 2)].into_iter().find(|(suffix, _)| has_suffix(suffix)).map(|(_, index)| index)
}

/// For code that is not optimised, in which a loop's counter is in memory.
pub fn mark(module: Module) {
    let (context, builder) = (module.context(), module.context().builder());
    let stores_it = |store: &Value| store.opcode() == Opcode::STORE && store.operand(0).as_integer() == DISTANCE;
    for function in module.functions() {
        let Some(index) = distance_index(function) else { continue };
        for call in function.calls().into_iter().filter(|call| call.arguments().len() > index as usize) {
            let distance = call.operand(index);
            let is_counter = distance.opcode() == Opcode::LOAD && distance.operand(0).users().iter().any(stores_it);
            if distance.type_of() == context.int(32) && (is_counter || distance.as_integer() == DISTANCE) {
                let marker = module.declare(MARKER, context.void().function(&[context.int(32)]));
                marker.add_attribute(FUNCTION, context.attribute("nounwind", 0));
                builder.before(call).call(marker, &[distance]);
            }
        }
    }
}

/// Removes the marks.
pub fn warn(module: Module) {
    let mut functions = BTreeSet::new();
    for call in module.function(MARKER).map(Value::calls).unwrap_or_default() {
        let distance = call.operand(0);
        let values = if distance.opcode() == Opcode::PHI { distance.operands() } else { vec![distance] };
        functions.extend(values.iter().any(|value| value.as_integer() == DISTANCE).then(|| call.function().name()));
        call.erase();
    }
    if let Some(function) = functions.first() {
        eprintln!(
            "{}: warning: {function} shuffles over 32 lanes, as if a wave had 64; on NVIDIA and the CPU it has 32, as on \
             a {ARCHITECTURE}, so the result may be wrong; use warpSize",
            module.source()
        );
    }
}
