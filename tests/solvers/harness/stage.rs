//! How far a case is taken, and on which devices.

use std::sync::LazyLock;

use anyroc::backend::BACKENDS;
use anyroc_core::device::Device;

use super::arena::device;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Stage {
    /// Plans are made, which compiles their kernels, for every GPU of every vendor at once.
    Plan,
    /// They are run too, and must report success.
    Launch,
    /// Their results are held against the reference.
    Check,
}

pub(super) static STAGE: LazyLock<Stage> = LazyLock::new(|| match std::env::var("ANYROC_TEST_STAGE").as_deref() {
    Ok("plan") => Stage::Plan,
    Ok("launch") => Stage::Launch,
    Ok(other) => panic!("ANYROC_TEST_STAGE is {other:?}, but must be plan or launch"),
    Err(_) => Stage::Check,
});

impl Stage {
    pub(super) fn devices(self) -> Vec<&'static dyn Device> {
        static GPUS: LazyLock<Vec<&'static dyn Device>> = LazyLock::new(|| {
            let vendors = BACKENDS.iter().filter(|(name, _)| *name != "cpu");
            let backends = vendors.map(|(name, start)| start().unwrap_or_else(|error| panic!("{name}: {error}")));
            let devices = backends.flat_map(|backend| (0..backend.device_count()).map(|at| backend.device(at)));
            devices.map(|device| device.expect("each GPU starts")).collect()
        });
        if self == Self::Plan { GPUS.clone() } else { vec![device()] }
    }
}
