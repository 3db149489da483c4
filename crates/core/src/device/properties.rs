//! A device's name, limits and sizes.

/// `hipGetDeviceProperties` and `hipDeviceGetAttribute` both answer from here.
#[derive(Clone, Debug, Default)]
pub struct Properties {
    pub name: String,
    /// Such as `gfx942`, `sm_90` or `x86_64`.
    pub architecture: String,
    pub uuid: [u8; 16],
    /// Major and minor.
    pub capability: [i32; 2],
    /// Domain, bus and device.
    pub pci: [i32; 3],
    pub integrated: bool,
    pub ecc: bool,
    pub managed_memory: bool,
    /// Whether the host may touch managed memory while the device runs.
    pub concurrent_managed_access: bool,
    /// Whether `hipMallocAsync` works.
    pub memory_pools: bool,
    /// Whether `hipMemCreate` and its relatives work.
    pub virtual_memory: bool,
    pub cooperative_launch: bool,
    /// Whether blocks can be launched in clusters.
    pub clusters: bool,

    pub sm_count: i32,
    pub clock_khz: i32,
    /// The rate of a kernel's `wall_clock64`.
    pub wall_clock_khz: i32,
    pub wave_size: i32,
    pub max_threads_per_block: i32,
    pub max_threads_per_sm: i32,
    pub max_blocks_per_sm: i32,
    pub max_block: [i32; 3],
    pub max_grid: [i32; 3],
    pub registers_per_block: i32,
    pub registers_per_sm: i32,
    pub copy_engines: i32,

    pub memory_bytes: usize,
    pub memory_clock_khz: i32,
    pub memory_bus_bits: i32,
    pub l2_bytes: usize,
    pub constant_bytes: usize,
    pub shared_bytes_per_block: usize,
    /// The opt-in limit on dynamic shared memory.
    pub max_shared_bytes_per_block: usize,
    pub shared_bytes_per_sm: usize,
}
