//! What every call of `anyroc.torch` passes through: it finds the choice that Python made for the call's signature, and
//! replays the plan. Tensors are read through DLPack's C interface, so nothing of PyTorch is linked.

mod counter;
mod dlpack;
mod hook;
mod node;
mod replay;
mod router;
mod scratch;
mod shortcut;
mod signature;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use super::counter::Counter;
    #[pymodule_export]
    use super::hook::hook;
    #[pymodule_export]
    use super::node::Node;
    #[pymodule_export]
    use super::replay::Replay;
    #[pymodule_export]
    use super::router::{KeyedRouter, Router};
    #[pymodule_export]
    use super::scratch::scratch_allocator;
    #[pymodule_export]
    use super::shortcut::Shortcuts;
}
