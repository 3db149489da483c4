//! Reading the manifest off the module that clang made.

use anyroc_fatbin::{Kernel, Manifest, Parameter, Variable};

use super::address_space::{CONSTANT, GLOBAL, SHARED};
use super::is_kernel;
use super::reach::Reach;
use crate::llvm::{Linkage, Module, Type, Value};

/// What a kernel has without `__launch_bounds__`.
const DEFAULT_MAX_THREADS: u32 = 1024;

pub fn read(module: Module) -> Manifest {
    let mut reach = Reach::default();
    let kernel = |function: Value| Kernel {
        name: function.name(),
        parameters: parameters(function),
        max_threads: bounds(function, "amdgpu-flat-work-group-size").pop().filter(|&max| max != DEFAULT_MAX_THREADS),
        static_shared_bytes: static_shared_bytes(&reach.variables(function)),
        ..Kernel::default()
    };
    let variable = |global: Value| Variable { name: global.name(), bytes: size(global), ..Variable::default() };
    Manifest {
        kernels: module.functions().into_iter().filter(|&function| is_kernel(function)).map(kernel).collect(),
        variables: module.variables().into_iter().filter(|&global| is_symbol(global)).map(variable).collect(),
    }
}

/// The numbers in one of AMD's attributes, which are a minimum and perhaps a maximum.
pub fn bounds(kernel: Value, key: &str) -> Vec<u32> {
    kernel.setting(key).unwrap_or_default().split(',').filter_map(|number| number.trim().parse().ok()).collect()
}

pub fn size(variable: Value) -> u64 {
    variable.module().data_layout().size(variable.value_type())
}

pub fn static_shared_bytes(variables: &[Value]) -> u32 {
    let shared = variables.iter().filter(|variable| variable.address_space() == SHARED && !variable.is_declaration());
    let end = shared.fold(0, |end: u64, &next| end.next_multiple_of(next.alignment().max(1).into()) + size(next));
    end.try_into().unwrap_or(u32::MAX)
}

/// The type and the alignment of an argument that the kernel gets a pointer to. Parameters count from 0.
pub fn by_reference(kernel: Value, index: usize) -> Option<(Type, u32)> {
    let attribute = |name| kernel.attribute(index as u32 + 1, name);
    let of = attribute("byref")?.type_of();
    Some((of, attribute("align").map_or(kernel.module().data_layout().alignment(of), |align| align.number() as u32)))
}

fn parameters(kernel: Value) -> Vec<Parameter> {
    let (layout, mut end) = (kernel.module().data_layout(), 0_u32);
    let place = |(index, parameter): (usize, Value)| {
        let direct = || (parameter.type_of(), layout.alignment(parameter.type_of()));
        let (of, alignment) = by_reference(kernel, index).unwrap_or_else(direct);
        let placed = Parameter { offset: end.next_multiple_of(alignment), bytes: layout.size(of) as u32 };
        end = placed.offset + placed.bytes;
        placed
    };
    kernel.parameters().into_iter().enumerate().map(place).collect()
}

/// Whether the host can name `variable`.
fn is_symbol(variable: Value) -> bool {
    let name = variable.name();
    // The host has a managed variable's first value, and the runtime gives it a place.
    let is_clangs = name.starts_with("__hip_cuid_") || name.starts_with("llvm.") || name.ends_with(".managed");
    let is_visible = variable.is_externally_initialized() || variable.linkage() == Linkage::EXTERNAL;
    let is_defined = !variable.is_declaration() && !variable.is_local();
    is_visible && is_defined && !is_clangs && matches!(variable.address_space(), GLOBAL | CONSTANT)
}
