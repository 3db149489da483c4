//! What the operations' files share. It reaches memory through the `Device` trait alone.

mod arena;
mod data;
mod driver;
mod element;
mod estimate;
mod factors;
mod gradient;
mod operand;
mod random;
mod scalar;
mod slots;
mod stage;
mod suite;

pub use arena::device;
pub use data::Data;
pub use driver::{Case, evaluate};
pub use element::{largest, round_to, smallest_subnormal, unit_roundoff};
pub use estimate::{Estimate, Sum};
pub use factors::Factors;
pub use gradient::check_gradient;
pub use operand::{Operand, Placement};
pub use random::Random;
pub use scalar::blas_scalar;
pub use slots::Slots;
pub use suite::Suite;
