//! Has a C++ compiler hold the tables, structs and constants in `sys/` against AMD's real headers.

use std::fmt::Write;
use std::mem::offset_of;
use std::process::Command;

use anyroc_gpu::sys::Dialect;
use anyroc_gpu::sys::blas::BlasEnum;
use anyroc_gpu::sys::blas_lt::{self, BlasLt};
use anyroc_gpu::sys::extensions::{AccessRule, LimitApi, PhysicalProperties, PoolApi, ScheduleApi, VirtualApi};
use anyroc_gpu::sys::graphs::{self, AllocationNode, CaptureInto, ExternalRecord, GraphApi, HostNode, NodeAttribute};
use anyroc_gpu::sys::hip::{self, DeviceProperties, Hip, PointerAttributes};
use anyroc_gpu::sys::miopen::{self, ConvolutionApi, Found, Miopen, Solution};
use anyroc_gpu::sys::nodes::{HipCopy, HipFill, HipKernel, HipNodes};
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
        GraphApi::DECLARATIONS,
        HipNodes::DECLARATIONS,
        CaptureInto::DECLARATIONS,
        ExternalRecord::DECLARATIONS,
        PoolApi::DECLARATIONS,
        VirtualApi::DECLARATIONS,
        LimitApi::DECLARATIONS,
        ScheduleApi::DECLARATIONS,
        Miopen::DECLARATIONS,
        ConvolutionApi::DECLARATIONS,
        Rocblas::DECLARATIONS,
        BlasLt::DECLARATIONS,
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
        PoolProperties = hipMemPoolProps { max_bytes: maxSize }
        PhysicalProperties = hipMemAllocationProp {}
        AccessRule = hipMemAccessDesc {}
        NodeAttribute = hipKernelNodeAttrValue {}
        HostNode = hipHostNodeParams { function: fn, data: userData }
        AllocationNode = hipMemAllocNodeParams { pool: poolProps, bytes: bytesize, address: dptr }
        HipKernel = hipKernelNodeParams {
            block: blockDim, extra: extra, function: func, grid: gridDim, arguments: kernelParams,
            shared_bytes: sharedMemBytes
        }
        HipCopy = hipMemcpy3DParms { extent: extent, kind: kind }
        HipFill = hipMemsetParams {
            address: dst, element_bytes: elementSize, height: height, pitch: pitch, value: value, count: width
        }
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
        graphs {
            UPDATE_FAILURE = hipErrorGraphExecUpdateFailure, NODE_IS_COOPERATIVE = hipKernelNodeAttributeCooperative,
            SET_CAPTURE_DEPENDENCIES = hipStreamSetCaptureDependencies, EVENT_RECORD_EXTERNAL = hipEventRecordExternal
        }
        hip {
            HAS_COOPERATIVE_LAUNCH = hipDeviceAttributeCooperativeLaunch, WALL_CLOCK_KHZ = hipDeviceAttributeWallClockRate,
            HAS_VIRTUAL_MEMORY = hipDeviceAttributeVirtualMemoryManagementSupported,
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
        blas_lt {
            REAL_32F = HIP_R_32F, REAL_64F = HIP_R_64F, REAL_16F = HIP_R_16F, REAL_16BF = HIP_R_16BF,
            REAL_8I = HIP_R_8I, REAL_32I = HIP_R_32I, REAL_E4M3 = HIP_R_8F_E4M3, REAL_E5M2 = HIP_R_8F_E5M2,
            REAL_E4M3_FNUZ = HIP_R_8F_E4M3_FNUZ, REAL_E5M2_FNUZ = HIP_R_8F_E5M2_FNUZ,
            EPILOGUE_DEFAULT = HIPBLASLT_EPILOGUE_DEFAULT, EPILOGUE_RELU = HIPBLASLT_EPILOGUE_RELU,
            EPILOGUE_BIAS = HIPBLASLT_EPILOGUE_BIAS, EPILOGUE_GELU = HIPBLASLT_EPILOGUE_GELU,
            EPILOGUE_BGRADA = HIPBLASLT_EPILOGUE_BGRADA, EPILOGUE_BGRADB = HIPBLASLT_EPILOGUE_BGRADB,
            EPILOGUE_SWISH = HIPBLASLT_EPILOGUE_SWISH_EXT, EPILOGUE_AUX = HIPBLASLT_EPILOGUE_GELU_AUX - 32,
            EPILOGUE_DGELU = HIPBLASLT_EPILOGUE_DGELU - 128, EPILOGUE_BGRAD = HIPBLASLT_EPILOGUE_DGELU_BGRAD - 192,
            SCALE_MODE_VECTOR = HIPBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F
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

fn lt_numbers() -> String {
    macro_rules! numbers {
        ($($prefix:literal { $($rust:ident = $c:expr),* })*) => {
            [$($((concat!($prefix, stringify!($c)), blas_lt::$rust),)*)*]
        };
    }
    let numbers = numbers! {
        "HIPBLAS_STATUS_" {
            ALLOC_FAILED = ALLOC_FAILED, INVALID_VALUE = INVALID_VALUE, ARCH_MISMATCH = ARCH_MISMATCH,
            NOT_SUPPORTED = NOT_SUPPORTED
        }
        "HIPBLAS_" {
            COMPUTE_32F = COMPUTE_32F, COMPUTE_64F = COMPUTE_64F, COMPUTE_32I = COMPUTE_32I,
            COMPUTE_32F_FAST_TF32 = COMPUTE_32F_FAST_TF32, NO_TRANSPOSE = OP_N, TRANSPOSE = OP_T
        }
        "HIPBLASLT_MATMUL_DESC_" {
            MATMUL_TRANSPOSE_A = TRANSA, MATMUL_TRANSPOSE_B = TRANSB, MATMUL_EPILOGUE = EPILOGUE,
            MATMUL_BIAS = BIAS_POINTER, MATMUL_BIAS_TYPE = BIAS_DATA_TYPE, MATMUL_AMAX = AMAX_D_POINTER,
            MATMUL_SCALE_A = A_SCALE_POINTER, MATMUL_SCALE_B = B_SCALE_POINTER, MATMUL_SCALE_C = C_SCALE_POINTER,
            MATMUL_SCALE_D = D_SCALE_POINTER, MATMUL_SCALE_AUX = EPILOGUE_AUX_SCALE_POINTER,
            MATMUL_AUX = EPILOGUE_AUX_POINTER, MATMUL_AUX_LEADING = EPILOGUE_AUX_LD,
            MATMUL_AUX_BATCH_STRIDE = EPILOGUE_AUX_BATCH_STRIDE, MATMUL_AUX_TYPE = EPILOGUE_AUX_DATA_TYPE,
            MATMUL_SCALE_MODE_A = A_SCALE_MODE, MATMUL_SCALE_MODE_B = B_SCALE_MODE
        }
        "HIPBLASLT_" {
            LAYOUT_BATCH_COUNT = MATRIX_LAYOUT_BATCH_COUNT, LAYOUT_BATCH_STRIDE = MATRIX_LAYOUT_STRIDED_BATCH_OFFSET,
            PREFERENCE_MAX_WORKSPACE = MATMUL_PREF_MAX_WORKSPACE_BYTES
        }
        "" { RESULT_WORKSPACE = offsetof(hipblasLtMatmulHeuristicResult_t, workspaceSize) }
    };
    numbers.map(|(name, number)| format!("static_assert({name} == {});\n", number.of(Dialect::Hip))).concat()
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
    let checks = [functions(), structs(), constants(), lt_numbers(), choices()].concat();
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("tables.cpp");
    std::fs::write(&source, [include_str!("twins.h"), &checks].concat()).unwrap();
    let flags = ["-std=c++17", "-fsyntax-only", "-D__HIP_PLATFORM_AMD__", "-isystem", &headers];
    // Our copies stand in for hipBLASLt's headers where those are missing, since its packages are very large.
    let ours = ["-idirafter", concat!(env!("CARGO_MANIFEST_DIR"), "/include/anyroc")];
    let compiled = Command::new("c++").args(flags).args(ours).arg(source).output().expect("a C++ compiler");
    assert!(compiled.status.success(), "{}", String::from_utf8_lossy(&compiled.stderr));
    println!("{} declarations agree", checks.lines().count());
}
