//! Element types, strided layouts and the memory that they describe.

mod buffer;
mod data_type;
mod footprint;
mod layout;
pub mod reduce_loops;
mod walk;

pub use buffer::{Input, Output, SCRATCH_ALIGNMENT, Scalar, VECTOR_BYTES};
pub use data_type::DataType;
pub use footprint::Footprint;
pub use layout::{Dims, Layout, MAX_RANK, Tensor};
pub use walk::{Axis, Walk};
