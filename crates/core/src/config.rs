//! Every environment variable that the library reads. They are read once, at the first call.

use std::path::PathBuf;
use std::sync::LazyLock;

pub struct Config {
    /// `ANYROC_BACKEND`: the one back end to use.
    pub backend: Option<String>,
    /// `ANYROC_LOG`, or else one of ROCm's switches for its logs: print each call and each choice of solver.
    pub log: bool,
    /// `ANYROC_SKIP_SOLVERS`: comma-separated prefixes of solver names to leave out.
    pub skipped_solvers: Vec<String>,

    /// `ANYROC_NUM_THREADS`: the size of the CPU pool, the caller included.
    pub threads: Option<usize>,
    /// Whether one of OpenMP's variables asks it to bind threads to cores.
    pub openmp_binds: bool,
    /// `ANYROC_CPU_LEVEL`: the widest instruction set to use.
    pub cpu_level: Option<String>,

    /// `ANYROC_SPLIT_F32`, unless 0: f32 products may run on tensor cores, as three bf16 parts (bf16x3).
    pub splits_f32: bool,
    /// `ANYROC_CACHE_DIR`, or the user's cache folder: where compiled kernels and search results are kept.
    pub cache_dir: Option<PathBuf>,
    /// `ANYROC_CUDA_PATH`, then `CUDA_PATH` and `CUDA_HOME`: where to look for NVIDIA's libraries.
    pub cuda_roots: Vec<PathBuf>,
    /// `VIRTUAL_ENV`, `CONDA_PREFIX` and the folders above those on `PATH`: where pip may have put a vendor's
    /// libraries.
    pub python_prefixes: Vec<PathBuf>,
    /// `ANYROC_ROCM_PATH`, then `ROCM_PATH`: where to look for AMD's libraries.
    pub rocm_roots: Vec<PathBuf>,
    /// `ROCBLAS_TENSILE_LIBPATH`: where AMD's rocBLAS has been told that its kernels are.
    pub rocblas_kernels: Option<PathBuf>,
    /// `HIPBLASLT_TENSILE_LIBPATH`: the same for hipBLASLt.
    pub hipblaslt_kernels: Option<PathBuf>,
}

pub static CONFIG: LazyLock<Config> = LazyLock::new(|| Config {
    backend: text("ANYROC_BACKEND"),
    log: switch("ANYROC_LOG")
        .unwrap_or_else(|| ["MIOPEN_ENABLE_LOGGING_CMD", "ROCBLAS_LAYER"].map(switch).contains(&Some(true))),
    skipped_solvers: list("ANYROC_SKIP_SOLVERS"),
    threads: text("ANYROC_NUM_THREADS").and_then(|value| value.parse().ok()).filter(|&count| count > 0),
    openmp_binds: switch("OMP_PROC_BIND")
        .unwrap_or_else(|| ["OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"].map(switch).contains(&Some(true))),
    cpu_level: text("ANYROC_CPU_LEVEL"),
    splits_f32: text("ANYROC_SPLIT_F32").is_none_or(|value| value != "0"),
    cache_dir: path("ANYROC_CACHE_DIR")
        .or_else(|| Some(path("XDG_CACHE_HOME")?.join("anyroc")))
        .or_else(|| Some(path("HOME")?.join(".cache/anyroc"))),
    cuda_roots: paths(&["ANYROC_CUDA_PATH", "CUDA_PATH", "CUDA_HOME"]),
    python_prefixes: paths(&["VIRTUAL_ENV", "CONDA_PREFIX"])
        .into_iter()
        .chain(paths(&["PATH"]).iter().filter_map(|folder| Some(folder.parent()?.into())))
        .filter(|prefix| prefix.is_absolute())
        .collect(),
    rocm_roots: paths(&["ANYROC_ROCM_PATH", "ROCM_PATH"]),
    rocblas_kernels: std::env::var_os("ROCBLAS_TENSILE_LIBPATH").map(PathBuf::from),
    hipblaslt_kernels: std::env::var_os("HIPBLASLT_TENSILE_LIBPATH").map(PathBuf::from),
});

fn text(name: &str) -> Option<String> {
    Some(std::env::var_os(name)?.to_string_lossy().trim().to_lowercase()).filter(|value| !value.is_empty())
}

/// Accepts the same spellings of "off" as MIOpen.
fn switch(name: &str) -> Option<bool> {
    text(name).map(|value| !["0", "no", "off", "false", "disable", "disabled"].contains(&value.as_str()))
}

fn list(name: &str) -> Vec<String> {
    let value = text(name).unwrap_or_default();
    value.split(',').map(str::trim).filter(|item| !item.is_empty()).map(String::from).collect()
}

fn path(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn paths(names: &[&str]) -> Vec<PathBuf> {
    let values = names.iter().filter_map(std::env::var_os);
    let roots = values.flat_map(|value| std::env::split_paths(&value).collect::<Vec<_>>());
    roots.filter(|root| !root.as_os_str().is_empty()).collect()
}
