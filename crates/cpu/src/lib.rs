//! The CPU back end. Work runs on the calling thread and the pool, unless a host function is ahead of it.

mod adam;
mod attention;
mod blas;
mod chain;
mod conv;
mod convert;
mod copy;
mod ctc;
mod dropout;
mod elementwise;
mod gemm;
mod index;
mod kthvalue;
mod lrn;
mod matmul;
mod memory;
mod multi_margin;
mod norm;
pub mod pool;
mod pooling;
mod prepared;
mod reduce;
mod rnn;
mod rope;
mod runtime;
mod scatter_add;
mod simd;
mod softmax;

use std::sync::OnceLock;

use anyroc_core::composite::{broadcast, fusion, losses};
use anyroc_core::device::{Backend, Device, Memory, Modules, Properties};
use anyroc_core::error;
use anyroc_core::error::Result;
use anyroc_core::host::affinity;
use anyroc_core::solver::Catalog;

pub use prepared::Prepared;
pub use runtime::pad_allocations;
pub use runtime::streams::IMMEDIATE;
pub use simd::level;

/// The back end and its one device.
pub struct Cpu {
    catalog: OnceLock<Catalog>,
}

static CPU: Cpu = Cpu { catalog: OnceLock::new() };

static MODULES: OnceLock<&'static dyn Modules> = OnceLock::new();

/// Gives the device its loader of a program's own kernels, which is built on this crate.
pub fn set_modules(modules: &'static dyn Modules) {
    MODULES.get_or_init(|| modules);
}

pub fn start() -> Result<&'static dyn Backend> {
    Ok(&CPU)
}

/// For work on host memory, whichever back end is active.
pub fn device() -> &'static dyn Device {
    &CPU
}

pub fn is_device(other: &dyn Device) -> bool {
    std::ptr::addr_eq(other, &CPU)
}

impl Device for Cpu {
    fn ordinal(&self) -> usize {
        0
    }

    fn catalog(&'static self) -> &'static Catalog {
        self.catalog.get_or_init(|| catalog(self))
    }

    fn modules(&self) -> Result<&'static dyn Modules> {
        MODULES.get().copied().ok_or_else(|| {
            error!(Unsupported, "the CPU back end cannot compile or run a program's own kernels; they need a GPU")
        })
    }

    fn synchronize(&self) -> Result<()> {
        runtime::synchronize()
    }
}

impl Backend for Cpu {
    fn name(&self) -> &'static str {
        "cpu"
    }

    fn device_count(&self) -> usize {
        1
    }

    fn device(&'static self, _ordinal: usize) -> Result<&'static dyn Device> {
        Ok(self)
    }

    fn current_ordinal(&self) -> Result<usize> {
        Ok(0)
    }

    fn set_current_ordinal(&self, _ordinal: usize) -> Result<()> {
        Ok(())
    }

    fn properties(&self, _ordinal: usize) -> Result<Properties> {
        let processors = affinity::cpu_count() as i32;
        let l2_kib = system_number("/sys/devices/system/cpu/cpu0/cache/index2/size", "");
        Ok(Properties {
            name: system_field("/proc/cpuinfo", "model name").unwrap_or_else(|| "CPU".into()),
            architecture: std::env::consts::ARCH.into(),
            integrated: true,
            managed_memory: true,
            concurrent_managed_access: true,
            memory_pools: true,
            virtual_memory: true,
            cooperative_launch: true,
            wall_clock_khz: 1_000_000,
            sm_count: processors,
            clock_khz: system_number("/proc/cpuinfo", "cpu MHz") as i32 * 1000,
            // No GPU kernel runs here, but programs divide by these and size their work from them.
            wave_size: 32,
            max_threads_per_block: 1024,
            max_threads_per_sm: 1024,
            max_blocks_per_sm: 32,
            max_block: [1024; 3],
            max_grid: [i32::MAX, 65535, 65535],
            shared_bytes_per_block: 64 << 10,
            max_shared_bytes_per_block: 64 << 10,
            shared_bytes_per_sm: 64 << 10,
            memory_bytes: self.memory_info()?.1,
            l2_bytes: l2_kib << 10,
            ..Properties::default()
        })
    }

    fn can_access_peer(&self, _ordinal: usize, _peer: usize) -> Result<bool> {
        Ok(false)
    }
}

/// The text after `key` and its colon in a file under /proc or /sys.
fn system_field(path: &str, key: &str) -> Option<String> {
    let text = std::fs::read_to_string(path).ok()?;
    let value = text.lines().find_map(|line| line.strip_prefix(key))?;
    Some(value.trim_start_matches([':', ' ', '\t']).into())
}

/// The whole number that a field starts with, or 0.
fn system_number(path: &str, key: &str) -> usize {
    let field = system_field(path, key).unwrap_or_default();
    field.split(|c: char| !c.is_ascii_digit()).next().and_then(|digits| digits.parse().ok()).unwrap_or(0)
}

/// Each operation's solvers in order of preference, with the general one last.
fn catalog(cpu: &'static Cpu) -> Catalog {
    let mut catalog = Catalog::default();

    // Convolution and GEMM.
    conv::add_solvers(cpu, &mut catalog);
    catalog.add(cpu, gemm::SMALL);
    catalog.add(cpu, gemm::DOTS);
    catalog.add(cpu, gemm::BLOCKED);
    catalog.add(cpu, anyroc_core::composite::matmul::as_gemm());
    catalog.add(cpu, matmul::FUSED);
    catalog.add(cpu, anyroc_core::composite::matmul::in_steps());
    catalog.add(cpu, matmul::TRANSFORM);

    // Bandwidth-bound operations.
    catalog.add(cpu, broadcast::as_chain());
    catalog.add(cpu, elementwise::BLOCKS);
    catalog.add(cpu, copy::PLANES);
    catalog.add(cpu, copy::TILES);
    catalog.add(cpu, copy::ROWS);
    catalog.add(cpu, copy::FILL);
    blas::add_solvers(cpu, &mut catalog);

    // Operations along a dimension or a window.
    catalog.add(cpu, chain::CHAIN);
    catalog.add(cpu, norm::BATCH_NORM);
    catalog.add(cpu, norm::group::GROUP_NORM);
    catalog.add(cpu, norm::layer::NORM);
    catalog.add(cpu, adam::ADAM);
    catalog.add(cpu, kthvalue::KTHVALUE);
    catalog.add(cpu, multi_margin::MULTI_MARGIN);
    catalog.add(cpu, rope::ROPE);
    catalog.add(cpu, scatter_add::SCATTER_ADD);
    catalog.add(cpu, losses::formula_then_sum());
    catalog.add(cpu, reduce::REDUCTION);
    catalog.add(cpu, pooling::GLOBAL);
    catalog.add(cpu, pooling::CHANNELS);
    catalog.add(cpu, pooling::STRIDE_2);
    catalog.add(cpu, pooling::ROWS);
    catalog.add(cpu, softmax::TILES);
    catalog.add(cpu, softmax::PIECES);
    catalog.add(cpu, lrn::LINES);
    catalog.add(cpu, attention::DOT);
    catalog.add(cpu, attention::FLASH);
    catalog.add(cpu, ctc::CTC);
    catalog.add(cpu, fusion::convolution_then_chain());
    catalog.add(cpu, anyroc_core::composite::matmul::fused_gemm());
    catalog.add(cpu, fusion::gemm_then_chain());

    // Dropout and recurrent networks.
    catalog.add(cpu, dropout::SEEDING);
    catalog.add(cpu, dropout::DROPOUT);
    catalog.add(cpu, rnn::REPACK);
    catalog.add(cpu, rnn::CELL);
    catalog.add(cpu, rnn::PACKED);
    catalog.add(cpu, anyroc_core::composite::rnn::by_steps());
    catalog.add(cpu, rnn::PROJECTED);
    catalog.add(cpu, anyroc_core::composite::rnn::gemm_then_recurrence());
    catalog.add(cpu, anyroc_core::composite::rnn::by_layers());

    catalog
}
