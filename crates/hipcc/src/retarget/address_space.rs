//! Moving an object to another address space. A value's type cannot change, so what is derived from it is made anew.

use crate::llvm::{Builder, Module, Opcode, Type, Value, ValueKind, bind};

// AMD and NVIDIA number them alike.
pub const GENERIC: u32 = 0;
pub const GLOBAL: u32 = 1;
pub const SHARED: u32 = 3;
pub const CONSTANT: u32 = 4;

bind! { impl Module {
    fn intrinsic = LLVMGetIntrinsicDeclaration(self, id: u32, overloads: *const Type, count: usize) -> Value;
}}

/// Gives the uses of the pointer `old` to `new`, and erases `old` if it is an instruction. `new` must be available
/// wherever `old` is.
pub fn relocate(builder: Builder, old: Value, new: Value) {
    for user in old.users() {
        match (user.opcode(), user.kind()) {
            (Opcode::ADDRESS_SPACE_CAST, ValueKind::INSTRUCTION) => {
                user.replace(builder.before(user).to_address_space(new, user.address_space()));
            }
            (Opcode::ADDRESS_SPACE_CAST, _) => user.replace_uses(builder.to_address_space(new, user.address_space())),
            (Opcode::ELEMENT_POINTER, kind) => {
                if kind == ValueKind::INSTRUCTION {
                    builder.before(user);
                }
                let moved = builder.element_pointer(user.source_type(), new, &user.operands()[1..], user.wrap_flags());
                relocate(builder, user, moved);
            }
            (Opcode::LOAD, _) => user.set_operand(0, new),
            (Opcode::STORE, _) if user.operand(0) != old => user.set_operand(1, new),
            (Opcode::CALL, _) if call_intrinsic_again(builder, user, old, new) => {}
            (opcode, ValueKind::INSTRUCTION) if opcode != Opcode::PHI => {
                let cast = builder.before(user).to_address_space(new, old.address_space());
                let uses = (0..user.operand_count()).filter(|&index| user.operand(index) == old);
                uses.for_each(|index| user.set_operand(index, cast));
            }
            _ => {}
        }
    }
    // What is left are phis, constants and debug information.
    if old.is_used() || old.opcode() == Opcode::ALLOCA {
        if !new.is_constant() {
            builder.before(if new.kind() == ValueKind::ARGUMENT { first_instruction(new) } else { after(new) });
        }
        old.replace_uses(builder.to_address_space(new, old.address_space()));
    }
    if old.kind() == ValueKind::INSTRUCTION {
        old.erase();
    }
}

bind! { impl Value {
    fn parent_of_parameter = LLVMGetParamParent(self) -> Value;
}}

fn after(instruction: Value) -> Value {
    instruction.next().expect("a block ends in a terminator")
}

fn first_instruction(parameter: Value) -> Value {
    parameter.parent_of_parameter().first_instruction().expect("the function has a body")
}

/// The intrinsics that take any pointer have the address space in their names.
fn call_intrinsic_again(builder: Builder, call: Value, old: Value, new: Value) -> bool {
    let Some(callee) = call.callee() else { return false };
    let overloaded: &[usize] = match callee.name().strip_prefix("llvm.").and_then(|name| name.split('.').next()) {
        Some("lifetime") => &[0],
        Some("memset") => &[0, 2],
        Some("memcpy" | "memmove") => &[0, 1, 2],
        _ => return false,
    };
    let arguments: Vec<_> = call.arguments().into_iter().map(|value| if value == old { new } else { value }).collect();
    let types: Vec<_> = overloaded.iter().map(|&index| arguments[index].type_of()).collect();
    let intrinsic = callee.module().intrinsic(callee.intrinsic_id(), types.as_ptr(), types.len());
    let again = builder.before(call).call(intrinsic, &arguments);
    for index in 1..=arguments.len() as u32 {
        call.call_attribute(index, "align").into_iter().for_each(|align| again.add_call_attribute(index, align));
    }
    call.erase();
    true
}
