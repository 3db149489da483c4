//! Fitting variables to NVIDIA's limits on constant and shared memory.

use std::collections::HashMap;

use anyroc_fatbin::Manifest;

use crate::llvm::{Module, Value};
use crate::retarget::address_space::{CONSTANT, GLOBAL, SHARED, relocate};
use crate::retarget::manifest::{size, static_shared_bytes};
use crate::retarget::reach::Reach;

const MAX_CONSTANT_BYTES: u64 = 64 << 10;
const MAX_STATIC_SHARED_BYTES: u32 = 48 << 10;

/// On AMD's GPUs constant memory is ordinary memory, and clang puts every table and string there. NVIDIA's is small,
/// and slow where lanes read different words, so it gets only the `__constant__` variables that fit.
pub fn place(module: Module) {
    let (builder, mut end) = (module.context().builder(), 0_u64);
    for old in module.variables().into_iter().filter(|variable| variable.address_space() == CONSTANT) {
        let next = end.next_multiple_of(old.alignment().max(1).into()) + size(old);
        if old.is_externally_initialized() && next <= MAX_CONSTANT_BYTES {
            end = next;
            continue;
        }
        let name = old.name();
        old.set_name("");
        let new = module.add_variable(&name, old.value_type(), GLOBAL);
        new.set_initializer(old.initializer());
        new.set_linkage(old.linkage());
        new.set_alignment(old.alignment());
        new.set_read_only(old.is_read_only());
        new.set_externally_initialized(old.is_externally_initialized());
        relocate(builder, old, new);
        old.delete_variable();
    }
}

/// AMD's kernels may declare 64 KB of shared memory, and NVIDIA's only 48 KB. The variables of one that has more move
/// to the start of dynamic shared memory, and the runtime adds their bytes to each launch.
pub fn move_large_shared(module: Module, manifest: &mut Manifest) {
    let mut reach = Reach::default();
    let mut shared_of = |kernel| {
        let variables = reach.variables(super::kernel_of(module, kernel)).into_iter();
        variables.filter(|variable| variable.address_space() == SHARED).collect::<Vec<_>>()
    };
    let kernels: Vec<_> = manifest.kernels.iter().map(&mut shared_of).collect();
    let large = kernels.iter().filter(|variables| static_shared_bytes(variables) > MAX_STATIC_SHARED_BYTES);
    let mut moved: Vec<_> = large.flatten().copied().filter(|variable| !variable.is_declaration()).collect();
    if moved.is_empty() {
        return;
    }

    // A variable has one offset, so it goes after what any kernel that uses it has already.
    let dynamic: Vec<_> =
        module.variables().into_iter().filter(|v| v.address_space() == SHARED && v.is_declaration()).collect();
    let mut offsets = HashMap::new();
    let end = |variables: &[Value], offsets: &HashMap<Value, u64>| {
        let bytes = |variable: Value| if variable.is_declaration() { 0 } else { size(variable) };
        variables.iter().filter_map(|&variable| Some(offsets.get(&variable)? + bytes(variable))).max().unwrap_or(0)
    };
    let mut place = |group: &[Value], alignment: u32| {
        let users = kernels.iter().filter(|variables| group.iter().any(|variable| variables.contains(variable)));
        let offset = users.map(|variables| end(variables, &offsets)).max().unwrap_or(0);
        for &variable in group {
            offsets.entry(variable).or_insert(offset.next_multiple_of(alignment.max(1).into()));
        }
    };
    moved.iter().for_each(|&variable| place(&[variable], variable.alignment()));
    // The program's own dynamic arrays all start at one address, which is after the rest.
    moved.extend(&dynamic);
    let alignment = moved.iter().map(|variable| variable.alignment()).fold(16, u32::max);
    place(&dynamic, alignment);
    for (kernel, variables) in manifest.kernels.iter_mut().zip(&kernels) {
        kernel.ptx_shared_bytes = end(variables, &offsets) as u32;
    }

    let (context, builder) = (module.context(), module.context().builder());
    let base = module.add_variable("__anyroc_shared", context.int(8).array(0), SHARED);
    base.set_alignment(alignment);
    for (variable, offset) in offsets {
        variable.replace_uses(builder.element_pointer(context.int(8), base, &[context.int(32).constant(offset)], 0));
        variable.delete_variable();
    }
}
