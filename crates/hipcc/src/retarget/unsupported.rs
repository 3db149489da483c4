//! Finding what only an AMD GPU can run. It looks at optimised code, so that a branch for another GPU is no error.

use super::address_space::{CONSTANT, SHARED};
use super::assembly;
use crate::error::{Error, Result, Unsupported};
use crate::llvm::{Module, Opcode, Value, ValueKind};

/// Fails if `module` uses a function or a variable that neither it nor the target defines.
pub fn check(module: Module, is_provided: impl Fn(&str) -> bool) -> Result<()> {
    let mut found = Vec::new();
    for global in [module.functions(), module.variables()].concat() {
        let name = global.name();
        let is_dynamic_shared = global.kind() == ValueKind::VARIABLE && global.address_space() == SHARED;
        if global.is_declaration() && !name.starts_with("llvm.") && !is_dynamic_shared && !is_provided(&name) {
            found.extend(instructions_using(global).into_iter().map(|user| report(user, reason(&name))));
        }
    }
    for instruction in module.instructions() {
        if instruction.callee().is_some_and(|callee| callee.value_type() != instruction.call_signature()) {
            found.push(report(
                instruction,
                format!("this form of {} cannot be retargeted", instruction.called().name()),
            ));
        } else if instruction.opcode() == Opcode::ADDRESS_SPACE_CAST && instruction.address_space() == CONSTANT {
            found.push(report(instruction, "a cast to AMD's constant address space cannot be retargeted".to_owned()));
        }
    }
    found.sort();
    found.dedup_by(|a, b| (&a.locations, &a.reason) == (&b.locations, &b.reason));
    // A texture's casts say less than its functions do.
    if found.iter().any(|unsupported| unsupported.reason == TEXTURES) {
        found.retain(|unsupported| !unsupported.reason.starts_with("a cast"));
    }
    if found.is_empty() { Ok(()) } else { Err(Error::Unsupported(found)) }
}

const TEXTURES: &str = "textures and surfaces run only on an AMD GPU";

fn reason(name: &str) -> String {
    let is_matrix = ["mfma", "wmma", "smfmac"].iter().any(|kind| name.contains(kind));
    match name.strip_prefix("__amdgcn_") {
        _ if name.starts_with(assembly::PREFIX) => "this AMD assembly runs only on an AMD GPU".to_owned(),
        _ if name.starts_with("__ockl_image_") => TEXTURES.to_owned(),
        Some(intrinsic) if is_matrix => format!("the matrix intrinsic {intrinsic} runs only on an AMD GPU"),
        Some(intrinsic) => format!("the intrinsic amdgcn_{intrinsic} runs only on an AMD GPU"),
        None if name.starts_with("__ockl_") || name.starts_with("__ocml_") => format!("{name} runs only on an AMD GPU"),
        None => format!("{name} is not defined in device code; a definition in another file needs -fgpu-rdc"),
    }
}

fn report(instruction: Value, reason: String) -> Unsupported {
    Unsupported { locations: instruction.source_lines(), function: instruction.function().name(), reason }
}

fn instructions_using(value: Value) -> Vec<Value> {
    let expand = |user: Value| match user.kind() {
        ValueKind::INSTRUCTION => vec![user],
        ValueKind::VARIABLE => user.users().into_iter().filter(|user| user.kind() == ValueKind::INSTRUCTION).collect(),
        _ => instructions_using(user),
    };
    value.users().into_iter().flat_map(expand).collect()
}
