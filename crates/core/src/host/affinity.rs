//! The CPUs that our threads may use.
//!
//! A thread inherits its creator's affinity mask, and that may be one core: OpenMP binds the main thread before `main`
//! runs. The mask that `taskset` or a launcher gave the process then survives only in OpenMP's list of places.

use std::ffi::{CStr, c_int, c_void};
use std::sync::{LazyLock, OnceLock};

use libc::cpu_set_t;

use crate::config::CONFIG;

const CPUS: usize = libc::CPU_SETSIZE as usize;

/// The affinity mask before any constructor ran, including that of a statically linked OpenMP.
static MASK_AT_LOAD: OnceLock<Option<cpu_set_t>> = OnceLock::new();

#[used]
#[unsafe(link_section = ".init_array")]
static RECORD_MASK_AT_LOAD: extern "C" fn() = {
    extern "C" fn record() {
        MASK_AT_LOAD.get_or_init(|| mask_of(0));
    }
    record
};

/// How many CPUs the process can keep busy, within its cgroup's quota.
pub fn cpu_count() -> usize {
    // The standard library knows the quota, but looks only at the calling thread's mask.
    let masks = mask_of(0).zip(wider_mask());
    masks.inspect(|(_, wider)| set_own_mask(wider));
    let count = std::thread::available_parallelism().map_or(1, usize::from);
    masks.inspect(|(own, _)| set_own_mask(own));
    count
}

/// The process's CPUs, unless the calling thread may run on them all. The kernel keeps any mask within the cpuset.
pub(super) fn wider_mask() -> Option<cpu_set_t> {
    static BEFORE_OPENMP: LazyLock<Option<cpu_set_t>> =
        LazyLock::new(|| CONFIG.openmp_binds.then(|| openmp_places().or_else(|| *MASK_AT_LOAD.get()?)).flatten());
    let own = mask_of(0)?;
    let masks = [Some(own), mask_of(rustix::process::getpid().as_raw_pid()), *BEFORE_OPENMP];
    // SAFETY: both functions only read their sets, and each CPU is within the size of a set.
    unsafe {
        let all = mask_from((0..CPUS).filter(|&cpu| masks.iter().flatten().any(|mask| libc::CPU_ISSET(cpu, mask))));
        (!libc::CPU_EQUAL(&all, &own)).then_some(all)
    }
}

fn mask_from(cpus: impl IntoIterator<Item = usize>) -> cpu_set_t {
    // SAFETY: a set is plain data, and each CPU is within its size.
    unsafe {
        let mut mask = std::mem::zeroed();
        cpus.into_iter().filter(|&cpu| cpu < CPUS).for_each(|cpu| libc::CPU_SET(cpu, &mut mask));
        mask
    }
}

/// Thread 0 is the calling one.
fn mask_of(thread: libc::pid_t) -> Option<cpu_set_t> {
    let mut mask = mask_from([]);
    // SAFETY: the call writes one set.
    (unsafe { libc::sched_getaffinity(thread, size_of_val(&mask), &mut mask) } == 0).then_some(mask)
}

fn set_own_mask(mask: &cpu_set_t) {
    // SAFETY: the call reads one set.
    unsafe { libc::sched_setaffinity(0, size_of_val(mask), mask) };
}

/// The places of the OpenMP runtimes in the process. A Python wheel has its own copy, outside the global scope.
fn openmp_places() -> Option<cpu_set_t> {
    unsafe extern "C" fn record(library: *mut libc::dl_phdr_info, _: usize, paths: *mut c_void) -> c_int {
        // SAFETY: the loader passes a library's description, whose name is a C string, and the list from below.
        unsafe { (*paths.cast::<Vec<String>>()).push(CStr::from_ptr((*library).dlpi_name).to_string_lossy().into()) };
        0
    }
    let mut paths = Vec::<String>::new();
    // SAFETY: the callback only adds to the list.
    unsafe { libc::dl_iterate_phdr(Some(record), (&raw mut paths).cast()) };
    paths.retain(|path| ["/libgomp", "/libomp", "/libiomp"].iter().any(|name| path.contains(name)));
    let cpus = Vec::from_iter(paths.iter().filter_map(|path| places_of(path)).flatten());
    (!cpus.is_empty()).then(|| mask_from(cpus.into_iter().map(|cpu| cpu as usize)))
}

fn places_of(path: &str) -> Option<Vec<c_int>> {
    // SAFETY: the library is loaded already, so none of its code runs. The signatures are those of OpenMP 4.5, and
    // each list has the length that the runtime asks for.
    unsafe {
        let library = libloading::os::unix::Library::open(Some(path), libc::RTLD_LAZY | libc::RTLD_NOLOAD).ok()?;
        let count = library.get::<extern "C" fn() -> c_int>("omp_get_num_places").ok()?;
        let size = library.get::<extern "C" fn(c_int) -> c_int>("omp_get_place_num_procs").ok()?;
        let list = library.get::<unsafe extern "C" fn(c_int, *mut c_int)>("omp_get_place_proc_ids").ok()?;
        let cpus_of = |place| {
            let mut cpus = vec![-1; size(place).max(0) as usize];
            list(place, cpus.as_mut_ptr());
            cpus
        };
        Some((0..count()).flat_map(cpus_of).collect())
    }
}
