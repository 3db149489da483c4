// Generated from src/abi/hip by `make headers`.
// The host side of the HIP runtime, as anyroc offers it.
#ifndef ANYROC_HIP_RUNTIME_API_H
#define ANYROC_HIP_RUNTIME_API_H

#include <hip/hip_common.h>
#include <stddef.h>
#include <stdint.h>

// What comes with ROCm's header, and sources therefore leave out.
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#if defined(__cplusplus) && __cplusplus >= 201103L
#include <array>
#include <climits>
#include <cstdint>
#include <cstdlib>
#include <iosfwd>
#include <type_traits>
#include <utility>
#endif

#ifdef __cplusplus
extern "C" {
#endif

// A queue of work. On a GPU it is the vendor's own stream. Null is the null stream.
typedef struct ihipStream_t *hipStream_t;
#define hipStreamLegacy ((hipStream_t)1)
#define hipStreamPerThread ((hipStream_t)2)

// A point in a stream. On a GPU it is the vendor's own event.
typedef struct ihipEvent_t *hipEvent_t;

// Work that was captured from a stream, the same made ready to launch, and a step of it.
typedef struct ihipGraph *hipGraph_t;
typedef struct hipGraphExec *hipGraphExec_t;
typedef struct hipGraphNode *hipGraphNode_t;

// Loaded code, and a kernel in it.
typedef struct ihipModule_t *hipModule_t;
typedef struct ihipModuleSymbol_t *hipFunction_t;

// The keys in the `extra` of hipModuleLaunchKernel. The first two are each followed by a pointer.
#define HIP_LAUNCH_PARAM_BUFFER_POINTER ((void *)0x01)
#define HIP_LAUNCH_PARAM_BUFFER_SIZE ((void *)0x02)
#define HIP_LAUNCH_PARAM_END ((void *)0x03)

// Another name for a device.
typedef struct ihipCtx_t *hipCtx_t;

// Features of the kernel language. All are 0.
typedef struct {
    unsigned hasGlobalInt32Atomics : 1, hasGlobalFloatAtomicExch : 1, hasSharedInt32Atomics : 1,
        hasSharedFloatAtomicExch : 1, hasFloatAtomicAdd : 1, hasGlobalInt64Atomics : 1, hasSharedInt64Atomics : 1,
        hasDoubles : 1, hasWarpVote : 1, hasWarpBallot : 1, hasWarpShuffle : 1, hasFunnelShift : 1,
        hasThreadFenceSystem : 1, hasSyncThreadsExt : 1, hasSurfaceFuncs : 1, has3dGrid : 1, hasDynamicParallelism : 1;
} hipDeviceArch_t;

// The host, where a hint names a device.
#define hipCpuDeviceId -1

#define hipInvalidDeviceId -2

#define HIP_VERSION_MAJOR 7

#define HIP_VERSION_MINOR 2

#define HIP_VERSION_PATCH 53211

#define HIP_VERSION (((HIP_VERSION_MAJOR * 10000000) + (HIP_VERSION_MINOR * 100000)) + HIP_VERSION_PATCH)

#define hipEventDefault 0

// A thread that waits for the event sleeps rather than spins.
#define hipEventBlockingSync 1

// The event only orders work, which is cheaper.
#define hipEventDisableTiming 2

// This flag and the three after it are accepted, and have no effect.
#define hipEventInterprocess 4

#define hipEventDisableSystemFence 536870912

#define hipEventReleaseToDevice 1073741824

#define hipEventReleaseToSystem 2147483648

// The flags of `hipHostMalloc` are hints. Pinned memory is always coherent, and mapped on every device.
#define hipHostMallocDefault 0

#define hipHostMallocPortable 1

#define hipHostMallocMapped 2

#define hipHostMallocWriteCombined 4

#define hipHostMallocUncached 268435456

#define hipHostMallocNumaUser 536870912

#define hipHostMallocCoherent 1073741824

#define hipHostMallocNonCoherent 2147483648

#define hipMemAttachGlobal 1

#define hipMemAttachHost 2

// The flags of `hipHostRegister` are hints. Registered memory is always mapped on every device.
#define hipHostRegisterDefault 0

#define hipHostRegisterPortable 1

#define hipHostRegisterMapped 2

#define hipHostRegisterIoMemory 4

#define hipHostRegisterReadOnly 8

#define hipExtHostRegisterCoarseGrained 8

#define hipExtHostRegisterUncached 2147483648

// A stream that waits for the null stream, and that the null stream waits for.
#define hipStreamDefault 0

// A stream that is independent of the null stream.
#define hipStreamNonBlocking 1

#define hipEventWaitDefault 0

// On a capturing stream, the graph waits at each launch for the event's latest record. Otherwise it has no effect.
#define hipEventWaitExternal 1

// What a call returns, with the text that `hipGetErrorString` has for it. `anyroc_last_error` gives the cause.
typedef enum hipError_t {
    // no error
    hipSuccess = 0,
    // invalid argument
    hipErrorInvalidValue = 1,
    // out of memory
    hipErrorOutOfMemory = 2,
    // initialization error
    hipErrorNotInitialized = 3,
    // the driver is shutting down
    hipErrorDeinitialized = 4,
    // profiler disabled
    hipErrorProfilerDisabled = 5,
    // profiler not initialized
    hipErrorProfilerNotInitialized = 6,
    // profiler already started
    hipErrorProfilerAlreadyStarted = 7,
    // profiler already stopped
    hipErrorProfilerAlreadyStopped = 8,
    // invalid configuration
    hipErrorInvalidConfiguration = 9,
    // invalid pitch value
    hipErrorInvalidPitchValue = 12,
    // invalid symbol
    hipErrorInvalidSymbol = 13,
    // invalid device pointer
    hipErrorInvalidDevicePointer = 17,
    // invalid memcpy direction
    hipErrorInvalidMemcpyDirection = 21,
    // insufficient driver
    hipErrorInsufficientDriver = 35,
    // missing configuration
    hipErrorMissingConfiguration = 52,
    // prior launch failure
    hipErrorPriorLaunchFailure = 53,
    // invalid device function
    hipErrorInvalidDeviceFunction = 98,
    // no device is available
    hipErrorNoDevice = 100,
    // invalid device ordinal
    hipErrorInvalidDevice = 101,
    // invalid image
    hipErrorInvalidImage = 200,
    // invalid context
    hipErrorInvalidContext = 201,
    // context already current
    hipErrorContextAlreadyCurrent = 202,
    // map failed
    hipErrorMapFailed = 205,
    // unmap failed
    hipErrorUnmapFailed = 206,
    // array is mapped
    hipErrorArrayIsMapped = 207,
    // already mapped
    hipErrorAlreadyMapped = 208,
    // no binary for this GPU
    hipErrorNoBinaryForGpu = 209,
    // already acquired
    hipErrorAlreadyAcquired = 210,
    // not mapped
    hipErrorNotMapped = 211,
    // not mapped as array
    hipErrorNotMappedAsArray = 212,
    // not mapped as pointer
    hipErrorNotMappedAsPointer = 213,
    // uncorrectable ECC error
    hipErrorECCNotCorrectable = 214,
    // unsupported limit
    hipErrorUnsupportedLimit = 215,
    // context already in use
    hipErrorContextAlreadyInUse = 216,
    // peer access unsupported
    hipErrorPeerAccessUnsupported = 217,
    // invalid kernel file
    hipErrorInvalidKernelFile = 218,
    // invalid graphics context
    hipErrorInvalidGraphicsContext = 219,
    // invalid source
    hipErrorInvalidSource = 300,
    // file not found
    hipErrorFileNotFound = 301,
    // shared object symbol not found
    hipErrorSharedObjectSymbolNotFound = 302,
    // shared object init failed
    hipErrorSharedObjectInitFailed = 303,
    // a system call failed
    hipErrorOperatingSystem = 304,
    // invalid resource handle
    hipErrorInvalidHandle = 400,
    // illegal state
    hipErrorIllegalState = 401,
    // not found
    hipErrorNotFound = 500,
    // device not ready
    hipErrorNotReady = 600,
    // illegal memory access
    hipErrorIllegalAddress = 700,
    // launch out of resources
    hipErrorLaunchOutOfResources = 701,
    // launch time out
    hipErrorLaunchTimeOut = 702,
    // peer access already enabled
    hipErrorPeerAccessAlreadyEnabled = 704,
    // peer access not enabled
    hipErrorPeerAccessNotEnabled = 705,
    // set on active process
    hipErrorSetOnActiveProcess = 708,
    // context is destroyed
    hipErrorContextIsDestroyed = 709,
    // an assertion failed on the device
    hipErrorAssert = 710,
    // host memory already registered
    hipErrorHostMemoryAlreadyRegistered = 712,
    // host memory not registered
    hipErrorHostMemoryNotRegistered = 713,
    // launch failure
    hipErrorLaunchFailure = 719,
    // cooperative launch too large
    hipErrorCooperativeLaunchTooLarge = 720,
    // operation not supported
    hipErrorNotSupported = 801,
    // stream capture unsupported
    hipErrorStreamCaptureUnsupported = 900,
    // stream capture invalidated
    hipErrorStreamCaptureInvalidated = 901,
    // stream capture merge
    hipErrorStreamCaptureMerge = 902,
    // stream capture unmatched
    hipErrorStreamCaptureUnmatched = 903,
    // stream capture unjoined
    hipErrorStreamCaptureUnjoined = 904,
    // stream capture isolation
    hipErrorStreamCaptureIsolation = 905,
    // stream capture implicit
    hipErrorStreamCaptureImplicit = 906,
    // captured event
    hipErrorCapturedEvent = 907,
    // stream capture wrong thread
    hipErrorStreamCaptureWrongThread = 908,
    // graph exec update failure
    hipErrorGraphExecUpdateFailure = 910,
    // invalid channel descriptor
    hipErrorInvalidChannelDescriptor = 911,
    // invalid texture
    hipErrorInvalidTexture = 912,
    // unknown error
    hipErrorUnknown = 999,
    // a memory call of the runtime failed
    hipErrorRuntimeMemory = 1052,
    // a call of the runtime failed
    hipErrorRuntimeOther = 1053,
    // unassigned error
    hipErrorTbd = 1054,
} hipError_t;

// The direction of a copy. Any of these values will do, since the pointers tell.
typedef enum hipMemcpyKind {
    hipMemcpyHostToHost = 0,
    hipMemcpyHostToDevice = 1,
    hipMemcpyDeviceToHost = 2,
    hipMemcpyDeviceToDevice = 3,
    hipMemcpyDefault = 4,
    hipMemcpyDeviceToDeviceNoCU = 1024,
} hipMemcpyKind;

// A field of `hipDeviceProp_t`. Those about features that this library lacks are 0, and sizes stop at `INT_MAX`.
typedef enum hipDeviceAttribute_t {
    hipDeviceAttributeEccEnabled = 0,
    hipDeviceAttributeAccessPolicyMaxWindowSize = 1,
    hipDeviceAttributeAsyncEngineCount = 2,
    hipDeviceAttributeCanMapHostMemory = 3,
    hipDeviceAttributeCanUseHostPointerForRegisteredMem = 4,
    hipDeviceAttributeClockRate = 5,
    hipDeviceAttributeComputeMode = 6,
    hipDeviceAttributeComputePreemptionSupported = 7,
    hipDeviceAttributeConcurrentKernels = 8,
    hipDeviceAttributeConcurrentManagedAccess = 9,
    hipDeviceAttributeCooperativeLaunch = 10,
    hipDeviceAttributeCooperativeMultiDeviceLaunch = 11,
    hipDeviceAttributeDeviceOverlap = 12,
    hipDeviceAttributeDirectManagedMemAccessFromHost = 13,
    hipDeviceAttributeGlobalL1CacheSupported = 14,
    hipDeviceAttributeHostNativeAtomicSupported = 15,
    hipDeviceAttributeIntegrated = 16,
    hipDeviceAttributeIsMultiGpuBoard = 17,
    hipDeviceAttributeKernelExecTimeout = 18,
    hipDeviceAttributeL2CacheSize = 19,
    hipDeviceAttributeLocalL1CacheSupported = 20,
    hipDeviceAttributeLuid = 21,
    hipDeviceAttributeLuidDeviceNodeMask = 22,
    hipDeviceAttributeComputeCapabilityMajor = 23,
    hipDeviceAttributeManagedMemory = 24,
    hipDeviceAttributeMaxBlocksPerMultiProcessor = 25,
    hipDeviceAttributeMaxBlockDimX = 26,
    hipDeviceAttributeMaxBlockDimY = 27,
    hipDeviceAttributeMaxBlockDimZ = 28,
    hipDeviceAttributeMaxGridDimX = 29,
    hipDeviceAttributeMaxGridDimY = 30,
    hipDeviceAttributeMaxGridDimZ = 31,
    hipDeviceAttributeMaxSurface1D = 32,
    hipDeviceAttributeMaxSurface1DLayered = 33,
    hipDeviceAttributeMaxSurface2D = 34,
    hipDeviceAttributeMaxSurface2DLayered = 35,
    hipDeviceAttributeMaxSurface3D = 36,
    hipDeviceAttributeMaxSurfaceCubemap = 37,
    hipDeviceAttributeMaxSurfaceCubemapLayered = 38,
    hipDeviceAttributeMaxTexture1DWidth = 39,
    hipDeviceAttributeMaxTexture1DLayered = 40,
    hipDeviceAttributeMaxTexture1DLinear = 41,
    hipDeviceAttributeMaxTexture1DMipmap = 42,
    hipDeviceAttributeMaxTexture2DWidth = 43,
    hipDeviceAttributeMaxTexture2DHeight = 44,
    hipDeviceAttributeMaxTexture2DGather = 45,
    hipDeviceAttributeMaxTexture2DLayered = 46,
    hipDeviceAttributeMaxTexture2DLinear = 47,
    hipDeviceAttributeMaxTexture2DMipmap = 48,
    hipDeviceAttributeMaxTexture3DWidth = 49,
    hipDeviceAttributeMaxTexture3DHeight = 50,
    hipDeviceAttributeMaxTexture3DDepth = 51,
    hipDeviceAttributeMaxTexture3DAlt = 52,
    hipDeviceAttributeMaxTextureCubemap = 53,
    hipDeviceAttributeMaxTextureCubemapLayered = 54,
    hipDeviceAttributeMaxThreadsDim = 55,
    hipDeviceAttributeMaxThreadsPerBlock = 56,
    hipDeviceAttributeMaxThreadsPerMultiProcessor = 57,
    hipDeviceAttributeMaxPitch = 58,
    hipDeviceAttributeMemoryBusWidth = 59,
    hipDeviceAttributeMemoryClockRate = 60,
    hipDeviceAttributeComputeCapabilityMinor = 61,
    hipDeviceAttributeMultiGpuBoardGroupID = 62,
    hipDeviceAttributeMultiprocessorCount = 63,
    hipDeviceAttributePageableMemoryAccess = 65,
    hipDeviceAttributePageableMemoryAccessUsesHostPageTables = 66,
    hipDeviceAttributePciBusId = 67,
    hipDeviceAttributePciDeviceId = 68,
    hipDeviceAttributePciDomainId = 69,
    hipDeviceAttributePersistingL2CacheMaxSize = 70,
    hipDeviceAttributeMaxRegistersPerBlock = 71,
    hipDeviceAttributeMaxRegistersPerMultiprocessor = 72,
    hipDeviceAttributeReservedSharedMemPerBlock = 73,
    hipDeviceAttributeMaxSharedMemoryPerBlock = 74,
    hipDeviceAttributeSharedMemPerBlockOptin = 75,
    hipDeviceAttributeSharedMemPerMultiprocessor = 76,
    hipDeviceAttributeSingleToDoublePrecisionPerfRatio = 77,
    hipDeviceAttributeStreamPrioritiesSupported = 78,
    hipDeviceAttributeSurfaceAlignment = 79,
    hipDeviceAttributeTccDriver = 80,
    hipDeviceAttributeTextureAlignment = 81,
    hipDeviceAttributeTexturePitchAlignment = 82,
    hipDeviceAttributeTotalConstantMemory = 83,
    hipDeviceAttributeTotalGlobalMem = 84,
    hipDeviceAttributeUnifiedAddressing = 85,
    hipDeviceAttributeWarpSize = 87,
    hipDeviceAttributeMemoryPoolsSupported = 88,
    hipDeviceAttributeVirtualMemoryManagementSupported = 89,
    hipDeviceAttributeHostRegisterSupported = 90,
    hipDeviceAttributeMemoryPoolSupportedHandleTypes = 91,
    hipDeviceAttributeHostNumaId = 92,
    hipDeviceAttributeClockInstructionRate = 10000,
    hipDeviceAttributeMaxSharedMemoryPerMultiprocessor = 10002,
    hipDeviceAttributeHdpMemFlushCntl = 10005,
    hipDeviceAttributeHdpRegFlushCntl = 10006,
    hipDeviceAttributeCooperativeMultiDeviceUnmatchedFunc = 10007,
    hipDeviceAttributeCooperativeMultiDeviceUnmatchedGridDim = 10008,
    hipDeviceAttributeCooperativeMultiDeviceUnmatchedBlockDim = 10009,
    hipDeviceAttributeCooperativeMultiDeviceUnmatchedSharedMem = 10010,
    hipDeviceAttributeIsLargeBar = 10011,
    hipDeviceAttributeAsicRevision = 10012,
    hipDeviceAttributeCanUseStreamWaitValue = 10013,
    hipDeviceAttributeImageSupport = 10014,
    hipDeviceAttributePhysicalMultiProcessorCount = 10015,
    hipDeviceAttributeFineGrainSupport = 10016,
    hipDeviceAttributeWallClockRate = 10017,
    hipDeviceAttributeNumberOfXccs = 10018,
    hipDeviceAttributeMaxAvailableVgprsPerThread = 10019,
    hipDeviceAttributePciChipId = 10020,
} hipDeviceAttribute_t;

// Which threads may not make calls that could disturb a capture, such as `hipMalloc`: all, the one that began it, or
// none.
typedef enum hipStreamCaptureMode {
    hipStreamCaptureModeGlobal = 0,
    hipStreamCaptureModeThreadLocal = 1,
    hipStreamCaptureModeRelaxed = 2,
} hipStreamCaptureMode;

typedef enum hipStreamCaptureStatus {
    hipStreamCaptureStatusNone = 0,
    hipStreamCaptureStatusActive = 1,
    hipStreamCaptureStatusInvalidated = 2,
} hipStreamCaptureStatus;

typedef enum hipMemoryType {
    // Ordinary host memory.
    hipMemoryTypeUnregistered = 0,
    // Pinned host memory.
    hipMemoryTypeHost = 1,
    hipMemoryTypeDevice = 2,
    hipMemoryTypeManaged = 3,
    hipMemoryTypeArray = 10,
    hipMemoryTypeUnified = 11,
} hipMemoryType;

// As in HIP, the options of `hipModuleLoadDataEx` have no effect.
typedef enum hipJitOption {
    hipJitOptionMaxRegisters = 0,
    hipJitOptionThreadsPerBlock = 1,
    hipJitOptionWallTime = 2,
    hipJitOptionInfoLogBuffer = 3,
    hipJitOptionInfoLogBufferSizeBytes = 4,
    hipJitOptionErrorLogBuffer = 5,
    hipJitOptionErrorLogBufferSizeBytes = 6,
    hipJitOptionOptimizationLevel = 7,
    hipJitOptionTargetFromContext = 8,
    hipJitOptionTarget = 9,
    hipJitOptionFallbackStrategy = 10,
    hipJitOptionGenerateDebugInfo = 11,
    hipJitOptionLogVerbose = 12,
    hipJitOptionGenerateLineInfo = 13,
    hipJitOptionCacheMode = 14,
    hipJitOptionSm3xOpt = 15,
    hipJitOptionFastCompile = 16,
} hipJitOption;

typedef enum hipFunction_attribute {
    HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0,
    HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1,
    HIP_FUNC_ATTRIBUTE_CONST_SIZE_BYTES = 2,
    HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES = 3,
    HIP_FUNC_ATTRIBUTE_NUM_REGS = 4,
    HIP_FUNC_ATTRIBUTE_PTX_VERSION = 5,
    HIP_FUNC_ATTRIBUTE_BINARY_VERSION = 6,
    HIP_FUNC_ATTRIBUTE_CACHE_MODE_CA = 7,
    HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
    HIP_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT = 9,
    // How many there are.
    HIP_FUNC_ATTRIBUTE_MAX = 10,
} hipFunction_attribute;

typedef enum hipMemoryAdvise {
    hipMemAdviseSetReadMostly = 1,
    hipMemAdviseUnsetReadMostly = 2,
    hipMemAdviseSetPreferredLocation = 3,
    hipMemAdviseUnsetPreferredLocation = 4,
    hipMemAdviseSetAccessedBy = 5,
    hipMemAdviseUnsetAccessedBy = 6,
    hipMemAdviseSetCoarseGrain = 100,
    hipMemAdviseUnsetCoarseGrain = 101,
} hipMemoryAdvise;

typedef enum hipGraphInstantiateFlags {
    // A launch first releases what the one before allocated and did not free.
    hipGraphInstantiateFlagAutoFreeOnLaunch = 1,
    // This flag and the last are accepted, and have no effect.
    hipGraphInstantiateFlagUpload = 2,
    // Not supported.
    hipGraphInstantiateFlagDeviceLaunch = 4,
    hipGraphInstantiateFlagUseNodePriority = 8,
} hipGraphInstantiateFlags;

typedef void (*hipHostFn_t)(void *userData);

typedef void (*hipStreamCallback_t)(hipStream_t stream, hipError_t status, void *userData);

typedef void *hipDeviceptr_t;

// A device's number.
typedef int hipDevice_t;

typedef struct hipUUID {
    char bytes[16];
} hipUUID;

// What a device says of itself. Fields about features that this library lacks, such as textures, are 0.
typedef struct hipDeviceProp_tR0600 {
    char name[256];
    hipUUID uuid;
    char luid[8];
    unsigned int luidDeviceNodeMask;
    size_t totalGlobalMem;
    size_t sharedMemPerBlock;
    int regsPerBlock;
    int warpSize;
    size_t memPitch;
    int maxThreadsPerBlock;
    int maxThreadsDim[3];
    int maxGridSize[3];
    int clockRate;
    size_t totalConstMem;
    int major;
    int minor;
    size_t textureAlignment;
    size_t texturePitchAlignment;
    int deviceOverlap;
    int multiProcessorCount;
    int kernelExecTimeoutEnabled;
    int integrated;
    int canMapHostMemory;
    int computeMode;
    int maxTexture1D;
    int maxTexture1DMipmap;
    int maxTexture1DLinear;
    int maxTexture2D[2];
    int maxTexture2DMipmap[2];
    int maxTexture2DLinear[3];
    int maxTexture2DGather[2];
    int maxTexture3D[3];
    int maxTexture3DAlt[3];
    int maxTextureCubemap;
    int maxTexture1DLayered[2];
    int maxTexture2DLayered[3];
    int maxTextureCubemapLayered[2];
    int maxSurface1D;
    int maxSurface2D[2];
    int maxSurface3D[3];
    int maxSurface1DLayered[2];
    int maxSurface2DLayered[3];
    int maxSurfaceCubemap;
    int maxSurfaceCubemapLayered[2];
    size_t surfaceAlignment;
    int concurrentKernels;
    int ECCEnabled;
    int pciBusID;
    int pciDeviceID;
    int pciDomainID;
    int tccDriver;
    int asyncEngineCount;
    int unifiedAddressing;
    int memoryClockRate;
    int memoryBusWidth;
    int l2CacheSize;
    int persistingL2CacheMaxSize;
    int maxThreadsPerMultiProcessor;
    int streamPrioritiesSupported;
    int globalL1CacheSupported;
    int localL1CacheSupported;
    size_t sharedMemPerMultiprocessor;
    int regsPerMultiprocessor;
    int managedMemory;
    int isMultiGpuBoard;
    int multiGpuBoardGroupID;
    int hostNativeAtomicSupported;
    int singleToDoublePrecisionPerfRatio;
    int pageableMemoryAccess;
    int concurrentManagedAccess;
    int computePreemptionSupported;
    int canUseHostPointerForRegisteredMem;
    int cooperativeLaunch;
    int cooperativeMultiDeviceLaunch;
    size_t sharedMemPerBlockOptin;
    int pageableMemoryAccessUsesHostPageTables;
    int directManagedMemAccessFromHost;
    int maxBlocksPerMultiProcessor;
    int accessPolicyMaxWindowSize;
    size_t reservedSharedMemPerBlock;
    int hostRegisterSupported;
    int sparseHipArraySupported;
    int hostRegisterReadOnlySupported;
    int timelineSemaphoreInteropSupported;
    int memoryPoolsSupported;
    int gpuDirectRDMASupported;
    unsigned int gpuDirectRDMAFlushWritesOptions;
    int gpuDirectRDMAWritesOrdering;
    unsigned int memoryPoolSupportedHandleTypes;
    int deferredMappingHipArraySupported;
    int ipcEventSupported;
    int clusterLaunch;
    int unifiedFunctionPointers;
    int reserved[63];
    int hipReserved[32];
    char gcnArchName[256];
    size_t maxSharedMemoryPerMultiProcessor;
    int clockInstructionRate;
    hipDeviceArch_t arch;
    unsigned int *hdpMemFlushCntl;
    unsigned int *hdpRegFlushCntl;
    int cooperativeMultiDeviceUnmatchedFunc;
    int cooperativeMultiDeviceUnmatchedGridDim;
    int cooperativeMultiDeviceUnmatchedBlockDim;
    int cooperativeMultiDeviceUnmatchedSharedMem;
    int isLargeBar;
    int asicRevision;
} hipDeviceProp_tR0600;

// What is known about a pointer.
typedef struct hipPointerAttribute_t {
    hipMemoryType type;
    // -2 for ordinary host memory.
    int device;
    // The pointer as each side can use it, or null.
    void *devicePointer;
    void *hostPointer;
    int isManaged;
    unsigned int allocationFlags;
} hipPointerAttribute_t;

// Calls `fn` after the stream's earlier work and before its later work. It runs on another thread, and a graph can hold it.
hipError_t anyroc_hipLaunchHostFunc(hipStream_t stream,
                                    hipHostFn_t fn,
                                    void *userData);

// The older form of `hipLaunchHostFunc`, which a graph cannot hold. `flags` must be 0.
hipError_t anyroc_hipStreamAddCallback(hipStream_t stream,
                                       hipStreamCallback_t callback,
                                       void *userData,
                                       unsigned int flags);

// Copies on the null stream, and waits until the bytes have landed.
hipError_t anyroc_hipMemcpy(void *dst, const void *src, size_t sizeBytes, hipMemcpyKind kind);

// Queues a copy on `stream`. Host memory that is not pinned is done with by the time the call returns.
hipError_t anyroc_hipMemcpyAsync(void *dst, const void *src, size_t sizeBytes, hipMemcpyKind kind, hipStream_t stream);

// Copies on `stream`, and waits for that stream.
hipError_t anyroc_hipMemcpyWithStream(void *dst,
                                      const void *src,
                                      size_t sizeBytes,
                                      hipMemcpyKind kind,
                                      hipStream_t stream);

// `hipMemcpy` from the host to the device.
hipError_t anyroc_hipMemcpyHtoD(hipDeviceptr_t dst, const void *src, size_t sizeBytes);

// Like `hipMemcpyHtoD`, but queued on `stream`.
hipError_t anyroc_hipMemcpyHtoDAsync(hipDeviceptr_t dst, const void *src, size_t sizeBytes, hipStream_t stream);

// `hipMemcpy` from the device to the host.
hipError_t anyroc_hipMemcpyDtoH(void *dst, hipDeviceptr_t src, size_t sizeBytes);

// Like `hipMemcpyDtoH`, but queued on `stream`.
hipError_t anyroc_hipMemcpyDtoHAsync(void *dst, hipDeviceptr_t src, size_t sizeBytes, hipStream_t stream);

// `hipMemcpy` within device memory.
hipError_t anyroc_hipMemcpyDtoD(hipDeviceptr_t dst, hipDeviceptr_t src, size_t sizeBytes);

// Like `hipMemcpyDtoD`, but queued on `stream`.
hipError_t anyroc_hipMemcpyDtoDAsync(hipDeviceptr_t dst, hipDeviceptr_t src, size_t sizeBytes, hipStream_t stream);

// `hipMemcpy` from one device to another.
hipError_t anyroc_hipMemcpyPeer(void *dst, int dstDeviceId, const void *src, int srcDeviceId, size_t sizeBytes);

// Like `hipMemcpyPeer`, but queued on `stream`.
hipError_t anyroc_hipMemcpyPeerAsync(void *dst,
                                     int dstDeviceId,
                                     const void *src,
                                     int srcDeviceId,
                                     size_t sizeBytes,
                                     hipStream_t stream);

// Copies `height` rows of `width` bytes, whose starts are a pitch apart, and waits.
hipError_t anyroc_hipMemcpy2D(void *dst,
                              size_t dpitch,
                              const void *src,
                              size_t spitch,
                              size_t width,
                              size_t height,
                              hipMemcpyKind kind);

// Like `hipMemcpy2D`, but queued on `stream`.
hipError_t anyroc_hipMemcpy2DAsync(void *dst,
                                   size_t dpitch,
                                   const void *src,
                                   size_t spitch,
                                   size_t width,
                                   size_t height,
                                   hipMemcpyKind kind,
                                   hipStream_t stream);

// Sets bytes to the low byte of `value` on the null stream, and waits.
hipError_t anyroc_hipMemset(void *dst, int value, size_t sizeBytes);

// Like `hipMemset`, but queued on `stream`.
hipError_t anyroc_hipMemsetAsync(void *dst, int value, size_t sizeBytes, hipStream_t stream);

// Sets `count` bytes, and waits.
hipError_t anyroc_hipMemsetD8(hipDeviceptr_t dst, unsigned char value, size_t count);

// Like `hipMemsetD8`, but queued on `stream`.
hipError_t anyroc_hipMemsetD8Async(hipDeviceptr_t dst, unsigned char value, size_t count, hipStream_t stream);

// Sets `count` 16-bit elements, and waits.
hipError_t anyroc_hipMemsetD16(hipDeviceptr_t dst, unsigned short value, size_t count);

// Like `hipMemsetD16`, but queued on `stream`.
hipError_t anyroc_hipMemsetD16Async(hipDeviceptr_t dst, unsigned short value, size_t count, hipStream_t stream);

// Sets `count` 32-bit elements, and waits.
hipError_t anyroc_hipMemsetD32(hipDeviceptr_t dst, int value, size_t count);

// Like `hipMemsetD32`, but queued on `stream`.
hipError_t anyroc_hipMemsetD32Async(hipDeviceptr_t dst, int value, size_t count, hipStream_t stream);

// Sets `height` rows of `width` bytes, whose starts are `pitch` apart, and waits.
hipError_t anyroc_hipMemset2D(void *dst, size_t pitch, int value, size_t width, size_t height);

// Like `hipMemset2D`, but queued on `stream`.
hipError_t anyroc_hipMemset2DAsync(void *dst, size_t pitch, int value, size_t width, size_t height, hipStream_t stream);

// Starts the back end, as any other call would. `flags` must be 0.
hipError_t anyroc_hipInit(unsigned int flags);

// The version of HIP whose interface this is: `HIP_VERSION`.
hipError_t anyroc_hipRuntimeGetVersion(int *runtimeVersion);

// The same number as `hipRuntimeGetVersion` gives.
hipError_t anyroc_hipDriverGetVersion(int *driverVersion);

// The number of the back end's devices. If the back end cannot start, that is 0 and the call fails.
hipError_t anyroc_hipGetDeviceCount(int *count);

// The calling thread's current device.
hipError_t anyroc_hipGetDevice(int *deviceId);

// Chooses the device for the calling thread's later allocations, streams, events and handles.
hipError_t anyroc_hipSetDevice(int deviceId);

// The context of the calling thread's current device. Each device has one.
hipError_t anyroc_hipCtxGetCurrent(hipCtx_t *ctx);

// Makes a context's device current. A null context changes nothing.
hipError_t anyroc_hipCtxSetCurrent(hipCtx_t ctx);

// Checks a device's number, and gives it back.
hipError_t anyroc_hipDeviceGet(hipDevice_t *device, int ordinal);

// Waits for all the work of the current device.
hipError_t anyroc_hipDeviceSynchronize(void);

// Describes a device. The header also offers this as `hipGetDeviceProperties`.
hipError_t anyroc_hipGetDevicePropertiesR0600(hipDeviceProp_tR0600 *prop, int deviceId);

// One figure from a device's properties.
hipError_t anyroc_hipDeviceGetAttribute(int *pi, hipDeviceAttribute_t attr, int deviceId);

// A device's name, cut to fit `len` bytes with its closing 0.
hipError_t anyroc_hipDeviceGetName(char *name, int len, hipDevice_t device);

// A device's PCI address, as in "0000:3b:00.0", cut to fit `len` bytes with its closing 0.
hipError_t anyroc_hipDeviceGetPCIBusId(char *pciBusId, int len, int device);

// The bytes of memory that a device has.
hipError_t anyroc_hipDeviceTotalMem(size_t *bytes, hipDevice_t device);

// A device's generation, as its vendor numbers it.
hipError_t anyroc_hipDeviceComputeCapability(int *major, int *minor, hipDevice_t device);

// Whether one device can reach another's memory. A device is not its own peer.
hipError_t anyroc_hipDeviceCanAccessPeer(int *canAccessPeer, int deviceId, int peerDeviceId);

// Lets the current device's kernels reach a peer's memory. `flags` must be 0.
hipError_t anyroc_hipDeviceEnablePeerAccess(int peerDeviceId, unsigned int flags);

// Undoes `hipDeviceEnablePeerAccess`.
hipError_t anyroc_hipDeviceDisablePeerAccess(int peerDeviceId);

// Makes an event on the current device.
hipError_t anyroc_hipEventCreate(hipEvent_t *event);

// Makes an event with any of the `hipEvent` flags.
hipError_t anyroc_hipEventCreateWithFlags(hipEvent_t *event, unsigned int flags);

// Ends an event. Streams that wait for it still do.
hipError_t anyroc_hipEventDestroy(hipEvent_t event);

// Makes an event stand for the work that is on `stream` so far.
hipError_t anyroc_hipEventRecord(hipEvent_t event, hipStream_t stream);

// Waits for an event. One that was never recorded has happened.
hipError_t anyroc_hipEventSynchronize(hipEvent_t event);

// `hipSuccess` if an event has happened, and otherwise `hipErrorNotReady`.
hipError_t anyroc_hipEventQuery(hipEvent_t event);

// The milliseconds between two events, which must be timed and recorded. A pending one gives `hipErrorNotReady`.
hipError_t anyroc_hipEventElapsedTime(float *ms, hipEvent_t start, hipEvent_t stop);

// From here on, work on `stream` is recorded rather than run. So is that of a stream which waits for an event that was
// recorded on it meanwhile.
hipError_t anyroc_hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode);

// Ends a capture on the stream that began it. If the capture has failed, the graph is null.
hipError_t anyroc_hipStreamEndCapture(hipStream_t stream, hipGraph_t *pGraph);

// Whether a stream's work is being recorded into a graph rather than run.
hipError_t anyroc_hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus *pCaptureStatus);

// Like `hipStreamIsCapturing`, and gives the number of a capture that is going on, unless `pId` is null.
hipError_t anyroc_hipStreamGetCaptureInfo(hipStream_t stream,
                                          hipStreamCaptureStatus *pCaptureStatus,
                                          unsigned long long *pId);

// Swaps `*mode` with the calling thread's mode.
hipError_t anyroc_hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode *mode);

// Makes a graph ready to launch. The graph may be destroyed afterwards. A failure's cause goes to `pLogBuffer`, which
// may be null like `pErrorNode`.
hipError_t anyroc_hipGraphInstantiate(hipGraphExec_t *pGraphExec,
                                      hipGraph_t graph,
                                      hipGraphNode_t *pErrorNode,
                                      char *pLogBuffer,
                                      size_t bufferSize);

// Like `hipGraphInstantiate`, with any of `hipGraphInstantiateFlags`.
hipError_t anyroc_hipGraphInstantiateWithFlags(hipGraphExec_t *pGraphExec, hipGraph_t graph, unsigned long long flags);

// Queues the recorded work, with the pointers and host scalars that it was recorded with.
hipError_t anyroc_hipGraphLaunch(hipGraphExec_t graphExec, hipStream_t stream);

// Ends a graph. What was instantiated from it goes on working.
hipError_t anyroc_hipGraphDestroy(hipGraph_t graph);

// Ends an instantiated graph. A launch that is queued goes on.
hipError_t anyroc_hipGraphExecDestroy(hipGraphExec_t graphExec);

// Allocates memory on the current device, aligned to 256 bytes. A size of 0 gives a null pointer.
hipError_t anyroc_hipMalloc(void **ptr, size_t size);

// Allocates `height` rows of at least `width` bytes on the current device, and says how far apart they are.
hipError_t anyroc_hipMallocPitch(void **ptr, size_t *pitch, size_t width, size_t height);

// Allocates memory that both the host and the devices can use. It may be larger than a GPU's own.
hipError_t anyroc_hipMallocManaged(void **ptr, size_t size, unsigned int flags);

// Allocates pinned host memory, which every device can reach at the same address.
hipError_t anyroc_hipHostMalloc(void **ptr, size_t size, unsigned int flags);

// Another name for `hipHostMalloc`.
hipError_t anyroc_hipHostAlloc(void **ptr, size_t size, unsigned int flags);

// `hipHostMalloc` with the default flags.
hipError_t anyroc_hipMallocHost(void **ptr, size_t size);

// Waits for the device, and releases a block of any kind. A null pointer is allowed.
hipError_t anyroc_hipFree(void *ptr);

// Another name for `hipFree`, meant for pinned memory.
hipError_t anyroc_hipHostFree(void *ptr);

// Another name for `hipHostFree`.
hipError_t anyroc_hipFreeHost(void *ptr);

// The address at which devices see pinned memory. Only that of registered memory may differ from the host's. `flags` must be 0.
hipError_t anyroc_hipHostGetDevicePointer(void **devPtr,
                                          void *hstPtr,
                                          unsigned int flags);

// The free and total bytes of the current device. Either pointer may be null.
hipError_t anyroc_hipMemGetInfo(size_t *free, size_t *total);

// The start and size of the block that holds `dptr`. Either result may be null.
hipError_t anyroc_hipMemGetAddressRange(void **pbase, size_t *psize, hipDeviceptr_t dptr);

// Says what kind of memory `ptr` points into. Ordinary host memory and null are no errors.
hipError_t anyroc_hipPointerGetAttributes(hipPointerAttribute_t *attributes, const void *ptr);

// Loads code from `hiprtcGetCode` onto the current device. On NVIDIA a cubin, a fatbin or PTX will do too, and code for
// an AMD GPU gives `hipErrorNoBinaryForGpu`.
hipError_t anyroc_hipModuleLoadData(hipModule_t *module, const void *image);

// The same as `hipModuleLoadData`.
hipError_t anyroc_hipModuleLoadDataEx(hipModule_t *module,
                                      const void *image,
                                      unsigned int numOptions,
                                      hipJitOption *options,
                                      void **optionValues);

// Like `hipModuleLoadData`, from a file.
hipError_t anyroc_hipModuleLoad(hipModule_t *module, const char *fname);

// Ends a module and its functions.
hipError_t anyroc_hipModuleUnload(hipModule_t module);

// A kernel by its symbol: the name of one that is `extern "C"`, or else what `hiprtcGetLoweredName` gives.
hipError_t anyroc_hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *kname);

// The address and size of a `__device__` or `__constant__` variable. Either result may be null.
hipError_t anyroc_hipModuleGetGlobal(hipDeviceptr_t *dptr, size_t *bytes, hipModule_t hmod, const char *name);

// Queues a kernel. Its arguments are either listed, with a pointer to each in `kernelParams`, or packed like a struct
// that `extra` describes with the `HIP_LAUNCH_PARAM` keys.
hipError_t anyroc_hipModuleLaunchKernel(hipFunction_t f,
                                        unsigned int gridDimX,
                                        unsigned int gridDimY,
                                        unsigned int gridDimZ,
                                        unsigned int blockDimX,
                                        unsigned int blockDimY,
                                        unsigned int blockDimZ,
                                        unsigned int sharedMemBytes,
                                        hipStream_t stream,
                                        void **kernelParams,
                                        void **extra);

// Always `hipErrorNotSupported`. It launches a kernel that AMD's compiler built into the program, which only AMD's own
// runtime can.
hipError_t anyroc_hipLaunchKernel(const void *function_address,
                                  dim3 numBlocks,
                                  dim3 dimBlocks,
                                  void **args,
                                  size_t sharedMemBytes,
                                  hipStream_t stream);

// One figure about a kernel, as its vendor counts it.
hipError_t anyroc_hipFuncGetAttribute(int *value, hipFunction_attribute attrib, hipFunction_t hfunc);

// How many blocks of this size one SM or compute unit runs at a time.
hipError_t anyroc_hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks,
                                                                     hipFunction_t f,
                                                                     int blockSize,
                                                                     size_t dynSharedMemPerBlk);

// The block size that keeps the most threads running, and the least grid that then fills the device. A limit of 0 is none.
hipError_t anyroc_hipModuleOccupancyMaxPotentialBlockSize(int *gridSize,
                                                          int *blockSize,
                                                          hipFunction_t f,
                                                          size_t dynSharedMemPerBlk,
                                                          int blockSizeLimit);

// Pins the caller's own memory, so that copies are faster and asynchronous, and kernels can reach it.
hipError_t anyroc_hipHostRegister(void *hostPtr, size_t sizeBytes, unsigned int flags);

// Waits for the device, and undoes the `hipHostRegister` that was given this pointer.
hipError_t anyroc_hipHostUnregister(void *hostPtr);

// Allocates device memory for the stream's later work, without waiting. Under capture the block belongs to the graph,
// and has this address at every launch.
hipError_t anyroc_hipMallocAsync(void **dev_ptr, size_t size, hipStream_t stream);

// Releases device memory after the stream's earlier work, without waiting. A null pointer is allowed.
hipError_t anyroc_hipFreeAsync(void *dev_ptr, hipStream_t stream);

// Asks for managed memory to be moved to a device or to `hipCpuDeviceId`. Other memory stays where it is.
hipError_t anyroc_hipMemPrefetchAsync(const void *dev_ptr, size_t count, int device, hipStream_t stream);

// Tells the driver how managed memory will be used. Advice that a device has no use for has no effect.
hipError_t anyroc_hipMemAdvise(const void *dev_ptr, size_t count, hipMemoryAdvise advice, int device);

// The name of an error code. The text is never freed.
const char *anyroc_hipGetErrorName(hipError_t hip_error);

// A few words on an error code. The text is never freed.
const char *anyroc_hipGetErrorString(hipError_t hipError);

// The last error of a HIP call on this thread, which is then forgotten. Calls that succeed do not clear it.
hipError_t anyroc_hipGetLastError(void);

// Like `hipGetLastError`, but the error is kept.
hipError_t anyroc_hipPeekAtLastError(void);

// What the thread's most recent HIP call returned, even if it succeeded. That is then forgotten.
hipError_t anyroc_hipExtGetLastError(void);

// Makes a stream on the current device.
hipError_t anyroc_hipStreamCreate(hipStream_t *stream);

// Makes a stream that is `hipStreamDefault` or `hipStreamNonBlocking`.
hipError_t anyroc_hipStreamCreateWithFlags(hipStream_t *stream, unsigned int flags);

// Makes a stream with a priority. Lower numbers go first, and one outside the device's range is moved into it.
hipError_t anyroc_hipStreamCreateWithPriority(hipStream_t *stream, unsigned int flags, int priority);

// The current device's stream priorities. The greatest is the lowest number. Either pointer may be null.
hipError_t anyroc_hipDeviceGetStreamPriorityRange(int *leastPriority, int *greatestPriority);

// Ends a stream. Work that is queued on it goes on.
hipError_t anyroc_hipStreamDestroy(hipStream_t stream);

// The flags that a stream was made with.
hipError_t anyroc_hipStreamGetFlags(hipStream_t stream, unsigned int *flags);

// A stream's priority.
hipError_t anyroc_hipStreamGetPriority(hipStream_t stream, int *priority);

// Waits for all the work on a stream.
hipError_t anyroc_hipStreamSynchronize(hipStream_t stream);

// `hipSuccess` if a stream's work is done, and otherwise `hipErrorNotReady`.
hipError_t anyroc_hipStreamQuery(hipStream_t stream);

// Makes a stream's later work wait for an event's latest record.
hipError_t anyroc_hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned int flags);

// Other names for the same things.
#define hipDeviceProp_t hipDeviceProp_tR0600
#define hipGetDeviceProperties hipGetDevicePropertiesR0600
#define hipDeviceAttributePciDomainID hipDeviceAttributePciDomainId
#define hipErrorInitializationError hipErrorNotInitialized
#define hipErrorInvalidResourceHandle hipErrorInvalidHandle
#define hipErrorMapBufferObjectFailed hipErrorMapFailed
#define hipErrorMemoryAllocation hipErrorOutOfMemory
#define hipHostAllocDefault hipHostMallocDefault
#define hipHostAllocMapped hipHostMallocMapped
#define hipHostAllocPortable hipHostMallocPortable
#define hipHostAllocWriteCombined hipHostMallocWriteCombined

#ifdef __cplusplus
}
#endif

// The library exports each function with a prefix, so that it can share a process with ROCm.
#define hipLaunchHostFunc anyroc_hipLaunchHostFunc
#define hipStreamAddCallback anyroc_hipStreamAddCallback
#define hipMemcpy anyroc_hipMemcpy
#define hipMemcpyAsync anyroc_hipMemcpyAsync
#define hipMemcpyWithStream anyroc_hipMemcpyWithStream
#define hipMemcpyHtoD anyroc_hipMemcpyHtoD
#define hipMemcpyHtoDAsync anyroc_hipMemcpyHtoDAsync
#define hipMemcpyDtoH anyroc_hipMemcpyDtoH
#define hipMemcpyDtoHAsync anyroc_hipMemcpyDtoHAsync
#define hipMemcpyDtoD anyroc_hipMemcpyDtoD
#define hipMemcpyDtoDAsync anyroc_hipMemcpyDtoDAsync
#define hipMemcpyPeer anyroc_hipMemcpyPeer
#define hipMemcpyPeerAsync anyroc_hipMemcpyPeerAsync
#define hipMemcpy2D anyroc_hipMemcpy2D
#define hipMemcpy2DAsync anyroc_hipMemcpy2DAsync
#define hipMemset anyroc_hipMemset
#define hipMemsetAsync anyroc_hipMemsetAsync
#define hipMemsetD8 anyroc_hipMemsetD8
#define hipMemsetD8Async anyroc_hipMemsetD8Async
#define hipMemsetD16 anyroc_hipMemsetD16
#define hipMemsetD16Async anyroc_hipMemsetD16Async
#define hipMemsetD32 anyroc_hipMemsetD32
#define hipMemsetD32Async anyroc_hipMemsetD32Async
#define hipMemset2D anyroc_hipMemset2D
#define hipMemset2DAsync anyroc_hipMemset2DAsync
#define hipInit anyroc_hipInit
#define hipRuntimeGetVersion anyroc_hipRuntimeGetVersion
#define hipDriverGetVersion anyroc_hipDriverGetVersion
#define hipGetDeviceCount anyroc_hipGetDeviceCount
#define hipGetDevice anyroc_hipGetDevice
#define hipSetDevice anyroc_hipSetDevice
#define hipCtxGetCurrent anyroc_hipCtxGetCurrent
#define hipCtxSetCurrent anyroc_hipCtxSetCurrent
#define hipDeviceGet anyroc_hipDeviceGet
#define hipDeviceSynchronize anyroc_hipDeviceSynchronize
#define hipGetDevicePropertiesR0600 anyroc_hipGetDevicePropertiesR0600
#define hipDeviceGetAttribute anyroc_hipDeviceGetAttribute
#define hipDeviceGetName anyroc_hipDeviceGetName
#define hipDeviceGetPCIBusId anyroc_hipDeviceGetPCIBusId
#define hipDeviceTotalMem anyroc_hipDeviceTotalMem
#define hipDeviceComputeCapability anyroc_hipDeviceComputeCapability
#define hipDeviceCanAccessPeer anyroc_hipDeviceCanAccessPeer
#define hipDeviceEnablePeerAccess anyroc_hipDeviceEnablePeerAccess
#define hipDeviceDisablePeerAccess anyroc_hipDeviceDisablePeerAccess
#define hipEventCreate anyroc_hipEventCreate
#define hipEventCreateWithFlags anyroc_hipEventCreateWithFlags
#define hipEventDestroy anyroc_hipEventDestroy
#define hipEventRecord anyroc_hipEventRecord
#define hipEventSynchronize anyroc_hipEventSynchronize
#define hipEventQuery anyroc_hipEventQuery
#define hipEventElapsedTime anyroc_hipEventElapsedTime
#define hipStreamBeginCapture anyroc_hipStreamBeginCapture
#define hipStreamEndCapture anyroc_hipStreamEndCapture
#define hipStreamIsCapturing anyroc_hipStreamIsCapturing
#define hipStreamGetCaptureInfo anyroc_hipStreamGetCaptureInfo
#define hipThreadExchangeStreamCaptureMode anyroc_hipThreadExchangeStreamCaptureMode
#define hipGraphInstantiate anyroc_hipGraphInstantiate
#define hipGraphInstantiateWithFlags anyroc_hipGraphInstantiateWithFlags
#define hipGraphLaunch anyroc_hipGraphLaunch
#define hipGraphDestroy anyroc_hipGraphDestroy
#define hipGraphExecDestroy anyroc_hipGraphExecDestroy
#define hipMalloc anyroc_hipMalloc
#define hipMallocPitch anyroc_hipMallocPitch
#define hipMallocManaged anyroc_hipMallocManaged
#define hipHostMalloc anyroc_hipHostMalloc
#define hipHostAlloc anyroc_hipHostAlloc
#define hipMallocHost anyroc_hipMallocHost
#define hipFree anyroc_hipFree
#define hipHostFree anyroc_hipHostFree
#define hipFreeHost anyroc_hipFreeHost
#define hipHostGetDevicePointer anyroc_hipHostGetDevicePointer
#define hipMemGetInfo anyroc_hipMemGetInfo
#define hipMemGetAddressRange anyroc_hipMemGetAddressRange
#define hipPointerGetAttributes anyroc_hipPointerGetAttributes
#define hipModuleLoadData anyroc_hipModuleLoadData
#define hipModuleLoadDataEx anyroc_hipModuleLoadDataEx
#define hipModuleLoad anyroc_hipModuleLoad
#define hipModuleUnload anyroc_hipModuleUnload
#define hipModuleGetFunction anyroc_hipModuleGetFunction
#define hipModuleGetGlobal anyroc_hipModuleGetGlobal
#define hipModuleLaunchKernel anyroc_hipModuleLaunchKernel
#define hipLaunchKernel anyroc_hipLaunchKernel
#define hipFuncGetAttribute anyroc_hipFuncGetAttribute
#define hipModuleOccupancyMaxActiveBlocksPerMultiprocessor anyroc_hipModuleOccupancyMaxActiveBlocksPerMultiprocessor
#define hipModuleOccupancyMaxPotentialBlockSize anyroc_hipModuleOccupancyMaxPotentialBlockSize
#define hipHostRegister anyroc_hipHostRegister
#define hipHostUnregister anyroc_hipHostUnregister
#define hipMallocAsync anyroc_hipMallocAsync
#define hipFreeAsync anyroc_hipFreeAsync
#define hipMemPrefetchAsync anyroc_hipMemPrefetchAsync
#define hipMemAdvise anyroc_hipMemAdvise
#define hipGetErrorName anyroc_hipGetErrorName
#define hipGetErrorString anyroc_hipGetErrorString
#define hipGetLastError anyroc_hipGetLastError
#define hipPeekAtLastError anyroc_hipPeekAtLastError
#define hipExtGetLastError anyroc_hipExtGetLastError
#define hipStreamCreate anyroc_hipStreamCreate
#define hipStreamCreateWithFlags anyroc_hipStreamCreateWithFlags
#define hipStreamCreateWithPriority anyroc_hipStreamCreateWithPriority
#define hipDeviceGetStreamPriorityRange anyroc_hipDeviceGetStreamPriorityRange
#define hipStreamDestroy anyroc_hipStreamDestroy
#define hipStreamGetFlags anyroc_hipStreamGetFlags
#define hipStreamGetPriority anyroc_hipStreamGetPriority
#define hipStreamSynchronize anyroc_hipStreamSynchronize
#define hipStreamQuery anyroc_hipStreamQuery
#define hipStreamWaitEvent anyroc_hipStreamWaitEvent

#ifdef __cplusplus
// Default arguments.
hipError_t hipEventRecord(hipEvent_t, hipStream_t = 0);
hipError_t hipMallocManaged(void **, size_t, unsigned = hipMemAttachGlobal);
hipError_t hipMemcpy2DAsync(void *, size_t, const void *, size_t, size_t, size_t, hipMemcpyKind, hipStream_t = 0);
hipError_t hipMemcpyAsync(void *, const void *, size_t, hipMemcpyKind, hipStream_t = 0);
hipError_t hipMemcpyPeerAsync(void *, int, const void *, int, size_t, hipStream_t = 0);
hipError_t hipMemPrefetchAsync(const void *, size_t, int, hipStream_t = 0);
hipError_t hipMemset2DAsync(void *, size_t, int, size_t, size_t, hipStream_t = 0);
hipError_t hipMemsetAsync(void *, int, size_t, hipStream_t = 0);
hipError_t hipMemsetD16Async(hipDeviceptr_t, unsigned short, size_t, hipStream_t = 0);
hipError_t hipMemsetD32Async(hipDeviceptr_t, int, size_t, hipStream_t = 0);
hipError_t hipMemsetD8Async(hipDeviceptr_t, unsigned char, size_t, hipStream_t = 0);
hipError_t hipStreamWaitEvent(hipStream_t, hipEvent_t, unsigned = 0);

// Typed pointers.
template <class T> inline hipError_t hipMalloc(T **ptr, size_t size) { return hipMalloc((void **)ptr, size); }
template <class T> inline hipError_t hipMallocAsync(T **dev_ptr, size_t size, hipStream_t stream) {
    return hipMallocAsync((void **)dev_ptr, size, stream);
}
template <class T> inline hipError_t hipMallocPitch(T **ptr, size_t *pitch, size_t width, size_t height) {
    return hipMallocPitch((void **)ptr, pitch, width, height);
}
template <class T> inline hipError_t hipMallocManaged(T **ptr, size_t size, unsigned flags = hipMemAttachGlobal) {
    return hipMallocManaged((void **)ptr, size, flags);
}
template <class T> inline hipError_t hipHostMalloc(T **ptr, size_t size, unsigned flags = hipHostMallocDefault) {
    return hipHostMalloc((void **)ptr, size, flags);
}
template <class T> inline hipError_t hipHostAlloc(T **ptr, size_t size, unsigned flags = hipHostAllocDefault) {
    return hipHostAlloc((void **)ptr, size, flags);
}
#endif

#endif
