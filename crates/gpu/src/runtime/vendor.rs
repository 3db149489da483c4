//! What differs between NVIDIA and AMD.
#![allow(unsafe_code)]

use std::ops::Range;

use anyroc_core::device::{PointerInfo, Properties, Transfer};
use anyroc_core::error;
use anyroc_core::error::Result;
use anyroc_core::solver::{Catalog, Stream};

use super::kernel::Launch;
use super::node::NodeCalls;
use super::tensor_map::{BoxedTensor, TensorMap};
use super::{Gpu, ScratchPool};
use crate::jit::compiler::{Compiler, Target};
use crate::sys::Handle;
use crate::sys::extensions::Extensions;
use crate::sys::runtime::Runtime;

pub trait Vendor: Sync {
    /// The back end's name.
    fn name(&self) -> &'static str;
    fn runtime(&self) -> &Runtime;
    fn extensions(&self) -> &Extensions;
    fn node_calls(&self) -> Result<&dyn NodeCalls>;
    fn compiler(&self) -> &Compiler;
    fn properties(&self, ordinal: usize) -> Result<Properties>;
    fn target(&self, properties: &Properties) -> Target;
    /// Lists the vendor's libraries as solvers.
    fn add_solvers(&'static self, gpu: &'static Gpu, catalog: &mut Catalog);
    /// The version of its convolution library, where the compiler's does not imply that.
    fn convolutions_version(&self) -> usize {
        0
    }
    /// Makes one device's source of scratch memory.
    fn scratch_pool(&'static self, properties: &Properties) -> Box<dyn ScratchPool>;

    /// What makes a device current: a context on NVIDIA, the ordinal on AMD.
    fn context_of(&self, ordinal: usize) -> Result<Handle>;
    fn current_context(&self) -> Result<Handle>;
    fn set_current_context(&self, context: Handle) -> Result<()>;
    fn current_ordinal(&self) -> Result<usize>;
    /// Called after a failure that we recover from, so that the program does not see it as the runtime's last error.
    fn clear_last_error(&self) {}

    // The device is current in the calls below.

    fn set_peer_access(&self, peer: usize, is_enabled: bool) -> Result<()>;
    fn stream_ordinal(&self, stream: Stream) -> Result<usize>;
    fn pointer_info(&self, address: usize) -> Result<Option<PointerInfo>>;
    /// # Safety
    /// Both regions must be valid until the copy is done.
    unsafe fn copy(&self, transfer: Transfer, stream: Stream) -> Result<()>;
    /// Where a kernel's parameters lie in its packed arguments, if the driver reports that.
    fn parameters(&self, _function: Handle) -> Option<Vec<Range<usize>>> {
        None
    }

    /// Queues one of our kernels.
    ///
    /// # Safety
    /// The parameters must be the kernel's, and all that they point at valid until it is done.
    unsafe fn launch(&self, launch: &Launch) -> Result<()>;
    fn tensor_map(&self, _tensor: &BoxedTensor, _address: usize) -> Result<TensorMap> {
        Err(error!(Unsupported, "only NVIDIA has tensor maps"))
    }
    /// Lets a kernel be launched with this much dynamic shared memory.
    fn allow_shared_memory(&self, function: Handle, bytes: usize) -> Result<()>;
    /// AMD's shared memory is apart from its caches.
    fn set_carveout(&self, _function: Handle, _percent: i32) -> Result<()> {
        Ok(())
    }
}
