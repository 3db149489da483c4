//! What hipBLASLt's handle and descriptors hold. Attributes are kept as the caller gave them, and checked when used.

use anyroc_core::device::Device;
use anyroc_core::tensor::DataType;

#[derive(Clone, Copy)]
pub struct LtContext(pub &'static dyn Device);

#[derive(Clone, Copy)]
pub struct MatrixLayout {
    pub data_type: i32,
    pub order: i32,
    pub rows: u64,
    pub columns: u64,
    pub leading: i64,
    pub batch: i32,
    pub batch_stride: i64,
}

/// A pair is for `A` and `B`, and a `usize` is an address.
#[derive(Clone, Copy)]
pub struct MatmulDescriptor {
    /// These three follow from the compute type.
    pub scalar: DataType,
    pub allows_tf32: bool,
    pub default_compute_inputs: [i32; 2],
    pub operations: [i32; 2],
    pub epilogue: i32,
    pub bias: usize,
    pub bias_type: i32,
    /// In the order of `Factor::SCALES`.
    pub scales: [usize; 5],
    pub scale_modes: [i32; 2],
    pub aux: usize,
    pub aux_leading: i64,
    pub aux_batch_stride: i64,
    pub aux_type: i32,
    pub pointer_mode: i32,
    pub amax: usize,
    pub compute_inputs: [i32; 2],
    pub activation_arguments: [f32; 2],
}

#[derive(Clone, Copy, Default)]
pub struct MatmulPreference {
    pub search_mode: u32,
    pub max_workspace_bytes: u64,
}

#[derive(Clone, Copy)]
pub struct TransformDescriptor {
    pub scale_type: i32,
    pub pointer_mode: i32,
    pub operations: [i32; 2],
}
