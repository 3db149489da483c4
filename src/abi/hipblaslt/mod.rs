//! hipBLASLt's C interface, and the four C++ functions that frameworks use to choose an algorithm.

mod algorithm;
mod attribute;
mod descriptor;
/// cbindgen:ignore
mod ext;
mod handle;
mod layout;
mod matmul;
mod request;
mod transform;
