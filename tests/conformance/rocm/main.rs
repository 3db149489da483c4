//! Has a C++ compiler hold the tables, structs and constants in `sys/` against AMD's real headers.

use std::fmt::Write;
use std::mem::offset_of;
use std::process::Command;

use anyroc_gpu::sys::Dialect;
use anyroc_gpu::sys::blas::BlasEnum;
use anyroc_gpu::sys::hip::{self, DeviceProperties, Hip, PointerAttributes};
use anyroc_gpu::sys::miopen::{self, ConvolutionApi, Found, Miopen, Solution};
use anyroc_gpu::sys::rocblas::{self, Rocblas};
use anyroc_gpu::sys::rtc::Rtc;
use anyroc_gpu::sys::runtime::{self, PoolProperties, Runtime};

/// A Rust type as `twins.h` spells it.
fn spelled(rust: &str) -> String {
    match rust.trim_start_matches(['*', ' ']).split_once(char::is_whitespace) {
        Some(("mut", pointee)) => format!("Mut<{}>", spelled(pointee)),
        Some((_, pointee)) => format!("Const<{}>", spelled(pointee)),
        None => rust.into(),
    }
}

fn functions() -> String {
    let tables = [
        Runtime::DECLARATIONS,
        Rtc::DECLARATIONS,
        Hip::DECLARATIONS,
        Miopen::DECLARATIONS,
        ConvolutionApi::DECLARATIONS,
        Rocblas::DECLARATIONS,
    ];
    let mut text = String::new();
    for declaration in tables.into_iter().flatten() {
        let types: Vec<_> = declaration.types.iter().map(|rust| spelled(rust)).collect();
        let is_nvidias = |symbol: &str| symbol.starts_with("cu") || symbol.starts_with("nv");
        for symbol in declaration.symbols.iter().filter(|symbol| !is_nvidias(symbol)) {
            writeln!(text, "static_assert(Signature<{}>::fits({symbol}), \"{symbol}\");", types.join(", ")).unwrap();
        }
    }
    text
}

fn field_size<Struct, Field>(_: fn(&Struct) -> &Field) -> usize {
    size_of::<Field>()
}

macro_rules! layouts {
    ($($rust:ident = $c:ident { $($field:ident: $c_field:ident),* })*) => {
        [$(
            format!("LAYOUT({}, {}, {})\n", stringify!($c), size_of::<$rust>(), align_of::<$rust>()),
            $(format!(
                "FIELD({}, {}, {}, {})\n",
                stringify!($c), stringify!($c_field), offset_of!($rust, $field), field_size(|it: &$rust| &it.$field)
            ),)*
        )*].concat()
    };
}

fn structs() -> String {
    layouts! {
        DeviceProperties = hipDeviceProp_tR0600 {
            name: name, uuid: uuid, memory_bytes: totalGlobalMem, shared_bytes_per_block: sharedMemPerBlock,
            registers_per_block: regsPerBlock, wave_size: warpSize, max_threads_per_block: maxThreadsPerBlock,
            max_block: maxThreadsDim, max_grid: maxGridSize, clock_khz: clockRate, constant_bytes: totalConstMem,
            major: major, minor: minor, processors: multiProcessorCount, integrated: integrated, ecc: ECCEnabled,
            pci_bus: pciBusID, pci_device: pciDeviceID, pci_domain: pciDomainID, copy_engines: asyncEngineCount,
            memory_clock_khz: memoryClockRate, memory_bus_bits: memoryBusWidth, l2_bytes: l2CacheSize,
            max_threads_per_processor: maxThreadsPerMultiProcessor, registers_per_processor: regsPerMultiprocessor,
            managed_memory: managedMemory, concurrent_managed_access: concurrentManagedAccess,
            memory_pools: memoryPoolsSupported, max_blocks_per_processor: maxBlocksPerMultiProcessor,
            architecture: gcnArchName, shared_bytes_per_processor: maxSharedMemoryPerMultiProcessor
        }
        PointerAttributes = hipPointerAttribute_t {
            memory_type: type, ordinal: device, device: devicePointer, host: hostPointer, managed: isManaged,
            flags: allocationFlags
        }
        PoolProperties = hipMemPoolProps {}
        Solution = miopenConvSolution_t {
            milliseconds: time, workspace_bytes: workspace_size, id: solution_id, algorithm: algorithm
        }
        Found = miopenConvAlgoPerf_t { algorithm: fwd_algo, milliseconds: time, workspace_bytes: memory }
    }
}

macro_rules! values {
    ($($module:ident { $($rust:ident = $c:expr),* })*) => {
        [$($(format!("static_assert(({}) == {});\n", stringify!($c), $module::$rust),)*)*].concat()
    };
}

fn constants() -> String {
    values! {
        runtime {
            NOT_READY = hipErrorNotReady, STREAM_NON_BLOCKING = hipStreamNonBlocking,
            EVENT_BLOCKING_SYNC = hipEventBlockingSync, EVENT_DISABLE_TIMING = hipEventDisableTiming,
            HOST_PORTABLE_AND_MAPPED = hipHostMallocPortable | hipHostMallocMapped, ATTACH_GLOBAL = hipMemAttachGlobal,
            POOL_RELEASE_THRESHOLD = hipMemPoolAttrReleaseThreshold, EVENT_WAIT_EXTERNAL = hipEventWaitExternal,
            CAPTURE_INVALIDATED = hipStreamCaptureStatusInvalidated,
            GRAPH_FREES_ON_LAUNCH = hipGraphInstantiateFlagAutoFreeOnLaunch,
            FUNCTION_MAX_THREADS = HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
            FUNCTION_STATIC_SHARED_BYTES = HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES
        }
        hip {
            INVALID_DEVICE = hipErrorInvalidDevice, COPY_DEFAULT = hipMemcpyDefault,
            MEMORY_UNREGISTERED = hipMemoryTypeUnregistered, MEMORY_HOST = hipMemoryTypeHost
        }
        miopen {
            ALLOC_FAILED = miopenStatusAllocFailed, HALF = miopenHalf, FLOAT = miopenFloat, BFLOAT16 = miopenBFloat16,
            NCHW = miopenTensorNCHW, NHWC = miopenTensorNHWC, NCDHW = miopenTensorNCDHW, NDHWC = miopenTensorNDHWC,
            CROSS_CORRELATION = miopenConvolution, ATTRIBUTE_FP16_ALT = MIOPEN_CONVOLUTION_ATTRIB_FP16_ALT_IMPL,
            GEMM = miopenConvolutionAlgoGEMM, DIRECT = miopenConvolutionAlgoDirect, FFT = miopenConvolutionAlgoFFT,
            WINOGRAD = miopenConvolutionAlgoWinograd, IMPLICIT_GEMM = miopenConvolutionAlgoImplicitGEMM
        }
        rocblas {
            MEMORY_ERROR = rocblas_status_memory_error, PERF_DEGRADED = rocblas_status_perf_degraded,
            SIZE_INCREASED = rocblas_status_size_increased, SIZE_UNCHANGED = rocblas_status_size_unchanged,
            F16 = rocblas_datatype_f16_r, F32 = rocblas_datatype_f32_r, F64 = rocblas_datatype_f64_r,
            I8 = rocblas_datatype_i8_r, I32 = rocblas_datatype_i32_r, BF16 = rocblas_datatype_bf16_r,
            SCALARS_ON_HOST = rocblas_pointer_mode_host, SCALARS_ON_DEVICE = rocblas_pointer_mode_device,
            NO_ATOMICS = rocblas_atomics_not_allowed, DEFAULT_MATH = rocblas_default_math,
            XF32_MATH = rocblas_xf32_xdl_math_op, STANDARD_ALGORITHM = rocblas_gemm_algo_standard,
            FP16_ALT = rocblas_gemm_flags_fp16_alt_impl, FP16_ALT_ROUNDED = rocblas_gemm_flags_fp16_alt_impl_rnz
        }
    }
}

fn choices() -> String {
    let names = [
        (BlasEnum::NoTrans, "operation_none"),
        (BlasEnum::Trans, "operation_transpose"),
        (BlasEnum::ConjTrans, "operation_conjugate_transpose"),
        (BlasEnum::Upper, "fill_upper"),
        (BlasEnum::Lower, "fill_lower"),
        (BlasEnum::NonUnit, "diagonal_non_unit"),
        (BlasEnum::Unit, "diagonal_unit"),
        (BlasEnum::Left, "side_left"),
        (BlasEnum::Right, "side_right"),
    ];
    names.map(|(choice, name)| format!("static_assert(rocblas_{name} == {});\n", choice.number(Dialect::Hip))).concat()
}

#[test]
#[ignore = "needs AMD's headers: make check-rocm"]
fn tables_match_amds_headers() {
    let headers = std::env::var("ROCM_INCLUDE").expect("ROCM_INCLUDE names the folder of AMD's headers");
    let checks = [functions(), structs(), constants(), choices()].concat();
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("tables.cpp");
    std::fs::write(&source, [include_str!("twins.h"), &checks].concat()).unwrap();
    let flags = ["-std=c++17", "-fsyntax-only", "-D__HIP_PLATFORM_AMD__", "-isystem", &headers];
    let compiled = Command::new("c++").args(flags).arg(source).output().expect("a C++ compiler");
    assert!(compiled.status.success(), "{}", String::from_utf8_lossy(&compiled.stderr));
    println!("{} declarations agree", checks.lines().count());
}
