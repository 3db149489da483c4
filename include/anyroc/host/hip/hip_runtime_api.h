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

// Work that was captured or built, the same made ready to launch, a step of it, and a resource that it keeps.
typedef struct ihipGraph *hipGraph_t;
typedef struct hipGraphExec *hipGraphExec_t;
typedef struct hipGraphNode *hipGraphNode_t;
typedef struct hipUserObject *hipUserObject_t;

// A pool of device memory, and memory that has no address of its own.
typedef struct ihipMemPoolHandle_t *hipMemPool_t;
typedef struct ihipMemGenericAllocationHandle *hipMemGenericAllocationHandle_t;

// Only the structs of copies name it, as a null pointer.
typedef struct hipArray *hipArray_t;

// Loaded code, and a kernel in it.
typedef struct ihipModule_t *hipModule_t;
typedef struct ihipModuleSymbol_t *hipFunction_t;

// The keys in the `extra` of hipModuleLaunchKernel. The first two are each followed by a pointer.
#define HIP_LAUNCH_PARAM_BUFFER_POINTER ((void *)0x01)
#define HIP_LAUNCH_PARAM_BUFFER_SIZE ((void *)0x02)
#define HIP_LAUNCH_PARAM_END ((void *)0x03)

// Another name for a device.
typedef struct ihipCtx_t *hipCtx_t;

// Features of the kernel language. All are 0 unless hipcc has built the program.
typedef struct {
    unsigned hasGlobalInt32Atomics : 1, hasGlobalFloatAtomicExch : 1, hasSharedInt32Atomics : 1,
        hasSharedFloatAtomicExch : 1, hasFloatAtomicAdd : 1, hasGlobalInt64Atomics : 1, hasSharedInt64Atomics : 1,
        hasDoubles : 1, hasWarpVote : 1, hasWarpBallot : 1, hasWarpShuffle : 1, hasFunnelShift : 1,
        hasThreadFenceSystem : 1, hasSyncThreadsExt : 1, hasSurfaceFuncs : 1, has3dGrid : 1, hasDynamicParallelism : 1;
} hipDeviceArch_t;

// These have anonymous unions, and follow the types that they are made of.
typedef struct hipLaunchAttribute_st hipLaunchAttribute;
typedef struct hipGraphNodeParams hipGraphNodeParams;
typedef struct hipMemAllocationProp hipMemAllocationProp;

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

#define hipEventRecordDefault 0

// On a capturing stream, the graph records the event at each launch. Otherwise it has no effect.
#define hipEventRecordExternal 1

#define hipOccupancyDefault 0

// Accepted, and without effect.
#define hipOccupancyDisableCachingOverride 1

// Accepted, and without effect: kernels keep their stream's order.
#define hipExtAnyOrderLaunch 1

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

#define hipMemAttachSingle 4

// The flags of `hipExtMallocWithFlags` are checked, and have no effect.
#define hipDeviceMallocDefault 0

#define hipDeviceMallocFinegrained 1

#define hipDeviceMallocUncached 3

#define hipDeviceMallocContiguous 4

// The flags of `hipHostRegister` are hints. Registered memory is always mapped on every device.
#define hipHostRegisterDefault 0

#define hipHostRegisterPortable 1

#define hipHostRegisterMapped 2

#define hipHostRegisterIoMemory 4

#define hipHostRegisterReadOnly 8

#define hipExtHostRegisterCoarseGrained 8

#define hipExtHostRegisterUncached 2147483648

// How a thread waits for the device. These four are hints.
#define hipDeviceScheduleAuto 0

#define hipDeviceScheduleSpin 1

#define hipDeviceScheduleYield 2

#define hipDeviceScheduleBlockingSync 4

#define hipDeviceScheduleMask 7

// This flag and the next are accepted, and have no effect.
#define hipDeviceMapHost 8

#define hipDeviceLmemResizeToMax 16

// A stream that waits for the null stream, and that the null stream waits for.
#define hipStreamDefault 0

// A stream that is independent of the null stream.
#define hipStreamNonBlocking 1

#define hipEventWaitDefault 0

// On a capturing stream, the graph waits at each launch for the event's latest record. Otherwise it has no effect.
#define hipEventWaitExternal 1

#define HIP_IPC_HANDLE_SIZE 64

#define hipIpcMemLazyEnablePeerAccess 1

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

typedef enum hipDeviceP2PAttr {
    hipDevP2PAttrPerformanceRank = 0,
    hipDevP2PAttrAccessSupported = 1,
    hipDevP2PAttrNativeAtomicSupported = 2,
    hipDevP2PAttrHipArrayAccessSupported = 3,
} hipDeviceP2PAttr;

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

typedef enum hipFuncAttribute {
    // Only checked, since a kernel may take all of a block's shared memory without asking.
    hipFuncAttributeMaxDynamicSharedMemorySize = 8,
    // In percent, or -1.
    hipFuncAttributePreferredSharedMemoryCarveout = 9,
} hipFuncAttribute;

typedef enum hipFuncCache_t {
    hipFuncCachePreferNone = 0,
    hipFuncCachePreferShared = 1,
    hipFuncCachePreferL1 = 2,
    hipFuncCachePreferEqual = 3,
} hipFuncCache_t;

typedef enum hipSharedMemConfig {
    hipSharedMemBankSizeDefault = 0,
    hipSharedMemBankSizeFourByte = 1,
    hipSharedMemBankSizeEightByte = 2,
} hipSharedMemConfig;

// A library's call is one or more kernel nodes, and a copy to or from a symbol is a plain copy.
typedef enum hipGraphNodeType {
    hipGraphNodeTypeKernel = 0,
    hipGraphNodeTypeMemcpy = 1,
    hipGraphNodeTypeMemset = 2,
    hipGraphNodeTypeHost = 3,
    hipGraphNodeTypeGraph = 4,
    hipGraphNodeTypeEmpty = 5,
    hipGraphNodeTypeWaitEvent = 6,
    hipGraphNodeTypeEventRecord = 7,
    hipGraphNodeTypeMemAlloc = 10,
    hipGraphNodeTypeMemFree = 11,
} hipGraphNodeType;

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

typedef enum hipGraphInstantiateResult {
    hipGraphInstantiateSuccess = 0,
    hipGraphInstantiateError = 1,
} hipGraphInstantiateResult;

typedef enum hipGraphExecUpdateResult {
    hipGraphExecUpdateSuccess = 0,
    hipGraphExecUpdateError = 1,
    hipGraphExecUpdateErrorTopologyChanged = 2,
    hipGraphExecUpdateErrorNodeTypeChanged = 3,
    hipGraphExecUpdateErrorFunctionChanged = 4,
    hipGraphExecUpdateErrorParametersChanged = 5,
    hipGraphExecUpdateErrorNotSupported = 6,
    hipGraphExecUpdateErrorUnsupportedFunctionChange = 7,
} hipGraphExecUpdateResult;

typedef enum hipLaunchAttributeID {
    hipLaunchAttributeAccessPolicyWindow = 1,
    hipLaunchAttributeCooperative = 2,
    hipLaunchAttributeSynchronizationPolicy = 3,
    hipLaunchAttributePriority = 8,
    hipLaunchAttributeMemSyncDomainMap = 9,
    hipLaunchAttributeMemSyncDomain = 10,
} hipLaunchAttributeID;

typedef enum hipAccessProperty {
    hipAccessPropertyNormal = 0,
    hipAccessPropertyStreaming = 1,
    hipAccessPropertyPersisting = 2,
} hipAccessProperty;

typedef enum hipSynchronizationPolicy {
    hipSyncPolicyAuto = 1,
    hipSyncPolicySpin = 2,
    hipSyncPolicyYield = 3,
    hipSyncPolicyBlockingSync = 4,
} hipSynchronizationPolicy;

typedef enum hipLaunchMemSyncDomain {
    hipLaunchMemSyncDomainDefault = 0,
    hipLaunchMemSyncDomainRemote = 1,
} hipLaunchMemSyncDomain;

typedef enum hipMemAllocationType {
    hipMemAllocationTypeInvalid = 0,
    hipMemAllocationTypePinned = 1,
    // The same as pinned.
    hipMemAllocationTypeUncached = 1073741824,
} hipMemAllocationType;

// Checked, and without effect: no memory can be shared with another process.
typedef enum hipMemAllocationHandleType {
    hipMemHandleTypeNone = 0,
    hipMemHandleTypePosixFileDescriptor = 1,
    hipMemHandleTypeWin32 = 2,
    hipMemHandleTypeWin32Kmt = 4,
} hipMemAllocationHandleType;

typedef enum hipMemLocationType {
    hipMemLocationTypeInvalid = 0,
    // The only one that pools and virtual memory take.
    hipMemLocationTypeDevice = 1,
    hipMemLocationTypeHost = 2,
    hipMemLocationTypeHostNuma = 3,
    hipMemLocationTypeHostNumaCurrent = 4,
} hipMemLocationType;

typedef enum hipMemAccessFlags {
    hipMemAccessFlagsProtNone = 0,
    hipMemAccessFlagsProtRead = 1,
    hipMemAccessFlagsProtReadWrite = 3,
} hipMemAccessFlags;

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

typedef enum hipPointer_attribute {
    // This one and the next two are an `int`, and the others a pointer or a size.
    HIP_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,
    HIP_POINTER_ATTRIBUTE_IS_MANAGED = 8,
    HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9,
    HIP_POINTER_ATTRIBUTE_DEVICE_POINTER = 3,
    HIP_POINTER_ATTRIBUTE_HOST_POINTER = 4,
    HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR = 11,
    HIP_POINTER_ATTRIBUTE_RANGE_SIZE = 12,
} hipPointer_attribute;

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

// The first three are an `int`, and the others a `uint64_t`.
typedef enum hipMemPoolAttr {
    hipMemPoolReuseFollowEventDependencies = 1,
    hipMemPoolReuseAllowOpportunistic = 2,
    hipMemPoolReuseAllowInternalDependencies = 3,
    // The bytes that the pool keeps when they are not in use.
    hipMemPoolAttrReleaseThreshold = 4,
    hipMemPoolAttrReservedMemCurrent = 5,
    hipMemPoolAttrReservedMemHigh = 6,
    hipMemPoolAttrUsedMemCurrent = 7,
    hipMemPoolAttrUsedMemHigh = 8,
} hipMemPoolAttr;

// Each is a `uint64_t`.
typedef enum hipGraphMemAttributeType {
    hipGraphMemAttrUsedMemCurrent = 0,
    hipGraphMemAttrUsedMemHigh = 1,
    hipGraphMemAttrReservedMemCurrent = 2,
    hipGraphMemAttrReservedMemHigh = 3,
} hipGraphMemAttributeType;

typedef enum hipLimit_t {
    hipLimitStackSize = 0,
    hipLimitPrintfFifoSize = 1,
    hipLimitMallocHeapSize = 2,
} hipLimit_t;

typedef enum hipMemAllocationGranularity_flags {
    hipMemAllocationGranularityMinimum = 0,
    hipMemAllocationGranularityRecommended = 1,
} hipMemAllocationGranularity_flags;

typedef enum hipGraphInstantiateFlags {
    // A launch first releases what the one before allocated and did not free.
    hipGraphInstantiateFlagAutoFreeOnLaunch = 1,
    // This flag and the last are accepted, and have no effect.
    hipGraphInstantiateFlagUpload = 2,
    // Not supported.
    hipGraphInstantiateFlagDeviceLaunch = 4,
    hipGraphInstantiateFlagUseNodePriority = 8,
} hipGraphInstantiateFlags;

typedef enum hipStreamUpdateCaptureDependenciesFlags {
    hipStreamAddCaptureDependencies = 0,
    hipStreamSetCaptureDependencies = 1,
} hipStreamUpdateCaptureDependenciesFlags;

typedef enum hipUserObjectFlags {
    hipUserObjectNoDestructorSync = 1,
} hipUserObjectFlags;

typedef enum hipUserObjectRetainFlags {
    // The graph takes the caller's references, rather than new ones.
    hipGraphUserObjectMove = 1,
} hipUserObjectRetainFlags;

typedef void (*hipHostFn_t)(void *userData);

typedef void (*hipStreamCallback_t)(hipStream_t stream, hipError_t status, void *userData);

// A device's number.
typedef int hipDevice_t;

typedef void *hipDeviceptr_t;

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

// All the figures of `hipFunction_attribute`.
typedef struct hipFuncAttributes {
    int binaryVersion;
    int cacheModeCA;
    size_t constSizeBytes;
    size_t localSizeBytes;
    int maxDynamicSharedSizeBytes;
    int maxThreadsPerBlock;
    int numRegs;
    int preferredShmemCarveout;
    int ptxVersion;
    size_t sharedSizeBytes;
} hipFuncAttributes;

// Only plain dependencies are supported, in which all is 0.
typedef struct hipGraphEdgeData {
    unsigned char from_port;
    unsigned char reserved[5];
    unsigned char to_port;
    unsigned char type;
} hipGraphEdgeData;

typedef struct hipPos {
    size_t x;
    size_t y;
    size_t z;
} hipPos;

// Rows that are `pitch` bytes apart, in slices of `ysize` rows.
typedef struct hipPitchedPtr {
    void *ptr;
    size_t pitch;
    size_t xsize;
    size_t ysize;
} hipPitchedPtr;

typedef struct hipExtent {
    size_t width;
    size_t height;
    size_t depth;
} hipExtent;

// There are no arrays, so those fields must be null here and in the next two structs.
typedef struct hipMemcpy3DParms {
    hipArray_t srcArray;
    hipPos srcPos;
    hipPitchedPtr srcPtr;
    hipArray_t dstArray;
    hipPos dstPos;
    hipPitchedPtr dstPtr;
    hipExtent extent;
    hipMemcpyKind kind;
} hipMemcpy3DParms;

// `height` rows of `width` elements of 1, 2 or 4 bytes.
typedef struct hipMemsetParams {
    void *dst;
    unsigned int elementSize;
    size_t height;
    size_t pitch;
    unsigned int value;
    size_t width;
} hipMemsetParams;

typedef struct hipGraphInstantiateParams {
    hipGraphNode_t errNode_out;
    unsigned long long flags;
    hipGraphInstantiateResult result_out;
    hipStream_t uploadStream;
} hipGraphInstantiateParams;

// `func` is a kernel's host function, or a `hipFunction_t`. The arguments are as for `hipModuleLaunchKernel`.
typedef struct hipKernelNodeParams {
    dim3 blockDim;
    void **extra;
    void *func;
    dim3 gridDim;
    void **kernelParams;
    unsigned int sharedMemBytes;
} hipKernelNodeParams;

typedef struct hipAccessPolicyWindow {
    void *base_ptr;
    hipAccessProperty hitProp;
    float hitRatio;
    hipAccessProperty missProp;
    size_t num_bytes;
} hipAccessPolicyWindow;

typedef struct hipLaunchMemSyncDomainMap {
    unsigned char default_;
    unsigned char remote;
} hipLaunchMemSyncDomainMap;

typedef union {
    char pad[64];
    hipAccessPolicyWindow accessPolicyWindow;
    int cooperative;
    int priority;
    hipSynchronizationPolicy syncPolicy;
    hipLaunchMemSyncDomainMap memSyncDomainMap;
    hipLaunchMemSyncDomain memSyncDomain;
} hipLaunchAttributeValue;

typedef struct hipHostNodeParams {
    hipHostFn_t fn;
    void *userData;
} hipHostNodeParams;

typedef struct hipMemLocation {
    hipMemLocationType type;
    int id;
} hipMemLocation;

typedef struct hipMemPoolProps {
    hipMemAllocationType allocType;
    hipMemAllocationHandleType handleTypes;
    hipMemLocation location;
    void *win32SecurityAttributes;
    // 0 is no limit.
    size_t maxSize;
    unsigned char reserved[56];
} hipMemPoolProps;

typedef struct hipMemAccessDesc {
    hipMemLocation location;
    hipMemAccessFlags flags;
} hipMemAccessDesc;

// The memory is on the graph's device, and no other device gets access to it.
typedef struct hipMemAllocNodeParams {
    hipMemPoolProps poolProps;
    const hipMemAccessDesc *accessDescs;
    size_t accessDescCount;
    size_t bytesize;
    void *dptr;
} hipMemAllocNodeParams;

typedef struct hipLaunchConfig_t {
    dim3 gridDim;
    dim3 blockDim;
    size_t dynamicSmemBytes;
    hipStream_t stream;
    hipLaunchAttribute *attrs;
    unsigned int numAttrs;
} hipLaunchConfig_t;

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

typedef struct hipIpcMemHandle_t {
    char reserved[HIP_IPC_HANDLE_SIZE];
} hipIpcMemHandle_t;

typedef struct hipIpcEventHandle_t {
    char reserved[HIP_IPC_HANDLE_SIZE];
} hipIpcEventHandle_t;

typedef struct HIP_MEMCPY3D {
    size_t srcXInBytes;
    size_t srcY;
    size_t srcZ;
    size_t srcLOD;
    hipMemoryType srcMemoryType;
    const void *srcHost;
    hipDeviceptr_t srcDevice;
    hipArray_t srcArray;
    size_t srcPitch;
    size_t srcHeight;
    size_t dstXInBytes;
    size_t dstY;
    size_t dstZ;
    size_t dstLOD;
    hipMemoryType dstMemoryType;
    void *dstHost;
    hipDeviceptr_t dstDevice;
    hipArray_t dstArray;
    size_t dstPitch;
    size_t dstHeight;
    size_t WidthInBytes;
    size_t Height;
    size_t Depth;
} HIP_MEMCPY3D;

typedef struct hip_Memcpy2D {
    size_t srcXInBytes;
    size_t srcY;
    hipMemoryType srcMemoryType;
    const void *srcHost;
    hipDeviceptr_t srcDevice;
    hipArray_t srcArray;
    size_t srcPitch;
    size_t dstXInBytes;
    size_t dstY;
    hipMemoryType dstMemoryType;
    void *dstHost;
    hipDeviceptr_t dstDevice;
    hipArray_t dstArray;
    size_t dstPitch;
    size_t WidthInBytes;
    size_t Height;
} hip_Memcpy2D;

typedef struct hipMemcpyNodeParams {
    int flags;
    int reserved[3];
    hipMemcpy3DParms copyParams;
} hipMemcpyNodeParams;

// Calls `fn` after the stream's earlier work and before its later work. It runs on another thread, and a graph can hold it.
hipError_t anyroc_hipLaunchHostFunc(hipStream_t stream,
                                    hipHostFn_t fn,
                                    void *userData);

// The older form of `hipLaunchHostFunc`, which a graph cannot hold. `flags` must be 0.
hipError_t anyroc_hipStreamAddCallback(hipStream_t stream,
                                       hipStreamCallback_t callback,
                                       void *userData,
                                       unsigned int flags);

// The context of the calling thread's current device. Each device has one.
hipError_t anyroc_hipCtxGetCurrent(hipCtx_t *ctx);

// Makes a context's device current. A null context changes nothing.
hipError_t anyroc_hipCtxSetCurrent(hipCtx_t ctx);

// Makes a context's device current until `hipCtxPopCurrent`.
hipError_t anyroc_hipCtxPushCurrent(hipCtx_t ctx);

// Undoes the thread's latest push, and gives the context that was current, unless `ctx` is null.
hipError_t anyroc_hipCtxPopCurrent(hipCtx_t *ctx);

// Pushes a device's context, and gives it. `flags` has no effect.
hipError_t anyroc_hipCtxCreate(hipCtx_t *ctx, unsigned int flags, hipDevice_t device);

// Pops a context if it is current. Its device keeps all that was made on it.
hipError_t anyroc_hipCtxDestroy(hipCtx_t ctx);

// The same as `hipGetDevice`.
hipError_t anyroc_hipCtxGetDevice(hipDevice_t *device);

// The same as `hipDeviceSynchronize`.
hipError_t anyroc_hipCtxSynchronize(void);

// A device's context.
hipError_t anyroc_hipDevicePrimaryCtxRetain(hipCtx_t *pctx, hipDevice_t dev);

// Only checks the device, whose context lasts as long as the process.
hipError_t anyroc_hipDevicePrimaryCtxRelease(hipDevice_t dev);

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

// The device at a PCI address, as `hipDeviceGetPCIBusId` writes one.
hipError_t anyroc_hipDeviceGetByPCIBusId(int *device, const char *pciBusId);

// A device's UUID, which is 0 for the CPU.
hipError_t anyroc_hipDeviceGetUuid(hipUUID *uuid, hipDevice_t device);

// The bytes of memory that a device has.
hipError_t anyroc_hipDeviceTotalMem(size_t *bytes, hipDevice_t device);

// A device's generation, as its vendor numbers it.
hipError_t anyroc_hipDeviceComputeCapability(int *major, int *minor, hipDevice_t device);

// Whether one device can reach another's memory. A device is not its own peer.
hipError_t anyroc_hipDeviceCanAccessPeer(int *canAccessPeer, int deviceId, int peerDeviceId);

// About the link between two different devices. Only access is reported, and the others are 0.
hipError_t anyroc_hipDeviceGetP2PAttribute(int *value, hipDeviceP2PAttr attr, int srcDevice, int dstDevice);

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

// Like `hipEventRecord`, with a `hipEventRecord` flag.
hipError_t anyroc_hipEventRecordWithFlags(hipEvent_t event, hipStream_t stream, unsigned int flags);

// Waits for an event. One that was never recorded has happened.
hipError_t anyroc_hipEventSynchronize(hipEvent_t event);

// `hipSuccess` if an event has happened, and otherwise `hipErrorNotReady`.
hipError_t anyroc_hipEventQuery(hipEvent_t event);

// The milliseconds between two events, which must be timed and recorded. A pending one gives `hipErrorNotReady`.
hipError_t anyroc_hipEventElapsedTime(float *ms, hipEvent_t start, hipEvent_t stop);

// The `hipFunction_t`, on the current device, of a kernel that was compiled into the program.
hipError_t anyroc_hipGetFuncBySymbol(hipFunction_t *functionPtr, const void *symbolPtr);

// The symbol of a kernel that was compiled into the program, or null. The text is never freed.
const char *anyroc_hipKernelNameRefByPtr(const void *hostFunction, hipStream_t stream);

// One figure about a kernel, as its vendor counts it.
hipError_t anyroc_hipFuncGetAttribute(int *value, hipFunction_attribute attrib, hipFunction_t hfunc);

// All the figures about a kernel that was compiled into the program.
hipError_t anyroc_hipFuncGetAttributes(hipFuncAttributes *attr, const void *func);

// Says how a kernel will use shared memory.
hipError_t anyroc_hipFuncSetAttribute(const void *func, hipFuncAttribute attr, int value);

// Checked, and without effect, as on AMD's GPUs.
hipError_t anyroc_hipFuncSetCacheConfig(const void *func, hipFuncCache_t config);

// Checked, and without effect, as on AMD's GPUs.
hipError_t anyroc_hipFuncSetSharedMemConfig(const void *func, hipSharedMemConfig config);

// How many blocks of this size one SM or compute unit runs at a time.
hipError_t anyroc_hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks,
                                                                     hipFunction_t f,
                                                                     int blockSize,
                                                                     size_t dynSharedMemPerBlk);

// The same, with a `hipOccupancy` flag.
hipError_t anyroc_hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *numBlocks,
                                                                              hipFunction_t f,
                                                                              int blockSize,
                                                                              size_t dynSharedMemPerBlk,
                                                                              unsigned int flags);

// The same for a kernel that was compiled into the program.
hipError_t anyroc_hipOccupancyMaxActiveBlocksPerMultiprocessor(int *numBlocks,
                                                               const void *f,
                                                               int blockSize,
                                                               size_t dynSharedMemPerBlk);

// The same, with a `hipOccupancy` flag.
hipError_t anyroc_hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *numBlocks,
                                                                        const void *f,
                                                                        int blockSize,
                                                                        size_t dynSharedMemPerBlk,
                                                                        unsigned int flags);

// The block size that keeps the most threads running, and the least grid that then fills the device. A limit of 0 is none.
hipError_t anyroc_hipModuleOccupancyMaxPotentialBlockSize(int *gridSize,
                                                          int *blockSize,
                                                          hipFunction_t f,
                                                          size_t dynSharedMemPerBlk,
                                                          int blockSizeLimit);

// The same, with a `hipOccupancy` flag.
hipError_t anyroc_hipModuleOccupancyMaxPotentialBlockSizeWithFlags(int *gridSize,
                                                                   int *blockSize,
                                                                   hipFunction_t f,
                                                                   size_t dynSharedMemPerBlk,
                                                                   int blockSizeLimit,
                                                                   unsigned int flags);

// The same for a kernel that was compiled into the program.
hipError_t anyroc_hipOccupancyMaxPotentialBlockSize(int *gridSize,
                                                    int *blockSize,
                                                    const void *f,
                                                    size_t dynSharedMemPerBlk,
                                                    int blockSizeLimit);

// The most dynamic shared memory with which one SM or compute unit still runs `numBlocks` such blocks at a time.
hipError_t anyroc_hipOccupancyAvailableDynamicSMemPerBlock(size_t *dynamicSmemSize,
                                                           const void *f,
                                                           int numBlocks,
                                                           int blockSize);

// Makes an empty graph for the current device. `flags` must be 0.
hipError_t anyroc_hipGraphCreate(hipGraph_t *pGraph, unsigned int flags);

// Ends a graph and its nodes. What was instantiated or cloned from it goes on working.
hipError_t anyroc_hipGraphDestroy(hipGraph_t graph);

// Copies a graph that neither allocates nor frees.
hipError_t anyroc_hipGraphClone(hipGraph_t *pGraphClone, hipGraph_t originalGraph);

// The copy of a node in a clone of its graph.
hipError_t anyroc_hipGraphNodeFindInClone(hipGraphNode_t *pNode, hipGraphNode_t originalNode, hipGraph_t clonedGraph);

// A graph's nodes. With a null list it only counts them; otherwise the count is the list's room, and becomes the number
// written. The next four calls do the same.
hipError_t anyroc_hipGraphGetNodes(hipGraph_t graph, hipGraphNode_t *nodes, size_t *numNodes);

// The nodes that follow no other.
hipError_t anyroc_hipGraphGetRootNodes(hipGraph_t graph, hipGraphNode_t *pRootNodes, size_t *pNumRootNodes);

// A graph's dependencies: each node in `to` follows its partner in `from`.
hipError_t anyroc_hipGraphGetEdges(hipGraph_t graph, hipGraphNode_t *from, hipGraphNode_t *to, size_t *numEdges);

// The nodes that a node follows.
hipError_t anyroc_hipGraphNodeGetDependencies(hipGraphNode_t node,
                                              hipGraphNode_t *pDependencies,
                                              size_t *pNumDependencies);

// The nodes that follow a node.
hipError_t anyroc_hipGraphNodeGetDependentNodes(hipGraphNode_t node,
                                                hipGraphNode_t *pDependentNodes,
                                                size_t *pNumDependentNodes);

// Makes each node in `to` follow its partner in `from`. A cycle is found when the graph is instantiated.
hipError_t anyroc_hipGraphAddDependencies(hipGraph_t graph,
                                          const hipGraphNode_t *from,
                                          const hipGraphNode_t *to,
                                          size_t numDependencies);

// Undoes `hipGraphAddDependencies`.
hipError_t anyroc_hipGraphRemoveDependencies(hipGraph_t graph,
                                             const hipGraphNode_t *from,
                                             const hipGraphNode_t *to,
                                             size_t numDependencies);

// What a node does.
hipError_t anyroc_hipGraphNodeGetType(hipGraphNode_t node, hipGraphNodeType *pType);

// Removes a node and its dependencies from its graph.
hipError_t anyroc_hipGraphDestroyNode(hipGraphNode_t node);

// Writes a graph's nodes, by their types, and its dependencies to a file for Graphviz. `flags` has no effect.
hipError_t anyroc_hipGraphDebugDotPrint(hipGraph_t graph, const char *path, unsigned int flags);

// From here on, work on `stream` is recorded rather than run. So is that of a stream which waits for an event that was
// recorded on it meanwhile.
hipError_t anyroc_hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode mode);

// Like `hipStreamBeginCapture`, but the work goes into a graph that exists, after some of its nodes.
hipError_t anyroc_hipStreamBeginCaptureToGraph(hipStream_t stream,
                                               hipGraph_t graph,
                                               const hipGraphNode_t *dependencies,
                                               const hipGraphEdgeData *dependencyData,
                                               size_t numDependencies,
                                               hipStreamCaptureMode mode);

// Ends a capture on the stream that began it. If the capture has failed, the graph is null.
hipError_t anyroc_hipStreamEndCapture(hipStream_t stream, hipGraph_t *pGraph);

// Whether a stream's work is being recorded into a graph rather than run.
hipError_t anyroc_hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus *pCaptureStatus);

// Like `hipStreamIsCapturing`, and gives the number of a capture that is going on, unless `pId` is null.
hipError_t anyroc_hipStreamGetCaptureInfo(hipStream_t stream,
                                          hipStreamCaptureStatus *pCaptureStatus,
                                          unsigned long long *pId);

// Also gives the graph of a valid capture, and the nodes that the stream's next one follows. That list lasts until the
// next call on the stream. All but the status may be null.
hipError_t anyroc_hipStreamGetCaptureInfo_v2(hipStream_t stream,
                                             hipStreamCaptureStatus *captureStatus_out,
                                             unsigned long long *id_out,
                                             hipGraph_t *graph_out,
                                             const hipGraphNode_t **dependencies_out,
                                             size_t *numDependencies_out);

// Adds to the nodes that a capturing stream's next one follows, or with `hipStreamSetCaptureDependencies` replaces them.
hipError_t anyroc_hipStreamUpdateCaptureDependencies(hipStream_t stream,
                                                     hipGraphNode_t *dependencies,
                                                     size_t numDependencies,
                                                     unsigned int flags);

// Swaps `*mode` with the calling thread's mode.
hipError_t anyroc_hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode *mode);

// Adds a copy of a box.
hipError_t anyroc_hipGraphAddMemcpyNode(hipGraphNode_t *pGraphNode,
                                        hipGraph_t graph,
                                        const hipGraphNode_t *pDependencies,
                                        size_t numDependencies,
                                        const hipMemcpy3DParms *pCopyParams);

// A copy's parameters. A linear one has a height and a depth of 1.
hipError_t anyroc_hipGraphMemcpyNodeGetParams(hipGraphNode_t node, hipMemcpy3DParms *pNodeParams);

// Changes a copy in its graph. Instances keep what they had.
hipError_t anyroc_hipGraphMemcpyNodeSetParams(hipGraphNode_t node, const hipMemcpy3DParms *pNodeParams);

// Changes a copy in an instance, for its later launches.
hipError_t anyroc_hipGraphExecMemcpyNodeSetParams(hipGraphExec_t hGraphExec,
                                                  hipGraphNode_t node,
                                                  hipMemcpy3DParms *pNodeParams);

// Adds a linear copy.
hipError_t anyroc_hipGraphAddMemcpyNode1D(hipGraphNode_t *pGraphNode,
                                          hipGraph_t graph,
                                          const hipGraphNode_t *pDependencies,
                                          size_t numDependencies,
                                          void *dst,
                                          const void *src,
                                          size_t count,
                                          hipMemcpyKind kind);

// Changes a linear copy in its graph. Instances keep what they had.
hipError_t anyroc_hipGraphMemcpyNodeSetParams1D(hipGraphNode_t node,
                                                void *dst,
                                                const void *src,
                                                size_t count,
                                                hipMemcpyKind kind);

// Changes a linear copy in an instance, for its later launches.
hipError_t anyroc_hipGraphExecMemcpyNodeSetParams1D(hipGraphExec_t hGraphExec,
                                                    hipGraphNode_t node,
                                                    void *dst,
                                                    const void *src,
                                                    size_t count,
                                                    hipMemcpyKind kind);

// Adds a copy to a variable.
hipError_t anyroc_hipGraphAddMemcpyNodeToSymbol(hipGraphNode_t *pGraphNode,
                                                hipGraph_t graph,
                                                const hipGraphNode_t *pDependencies,
                                                size_t numDependencies,
                                                const void *symbol,
                                                const void *src,
                                                size_t count,
                                                size_t offset,
                                                hipMemcpyKind kind);

// Changes a copy to a variable in its graph. Instances keep what they had.
hipError_t anyroc_hipGraphMemcpyNodeSetParamsToSymbol(hipGraphNode_t node,
                                                      const void *symbol,
                                                      const void *src,
                                                      size_t count,
                                                      size_t offset,
                                                      hipMemcpyKind kind);

// Changes a copy to a variable in an instance, for its later launches.
hipError_t anyroc_hipGraphExecMemcpyNodeSetParamsToSymbol(hipGraphExec_t hGraphExec,
                                                          hipGraphNode_t node,
                                                          const void *symbol,
                                                          const void *src,
                                                          size_t count,
                                                          size_t offset,
                                                          hipMemcpyKind kind);

// Adds a copy from a variable.
hipError_t anyroc_hipGraphAddMemcpyNodeFromSymbol(hipGraphNode_t *pGraphNode,
                                                  hipGraph_t graph,
                                                  const hipGraphNode_t *pDependencies,
                                                  size_t numDependencies,
                                                  void *dst,
                                                  const void *symbol,
                                                  size_t count,
                                                  size_t offset,
                                                  hipMemcpyKind kind);

// Changes a copy from a variable in its graph. Instances keep what they had.
hipError_t anyroc_hipGraphMemcpyNodeSetParamsFromSymbol(hipGraphNode_t node,
                                                        void *dst,
                                                        const void *symbol,
                                                        size_t count,
                                                        size_t offset,
                                                        hipMemcpyKind kind);

// Changes a copy from a variable in an instance, for its later launches.
hipError_t anyroc_hipGraphExecMemcpyNodeSetParamsFromSymbol(hipGraphExec_t hGraphExec,
                                                            hipGraphNode_t node,
                                                            void *dst,
                                                            const void *symbol,
                                                            size_t count,
                                                            size_t offset,
                                                            hipMemcpyKind kind);

// Adds a fill.
hipError_t anyroc_hipGraphAddMemsetNode(hipGraphNode_t *pGraphNode,
                                        hipGraph_t graph,
                                        const hipGraphNode_t *pDependencies,
                                        size_t numDependencies,
                                        const hipMemsetParams *pMemsetParams);

// A fill's parameters.
hipError_t anyroc_hipGraphMemsetNodeGetParams(hipGraphNode_t node, hipMemsetParams *pNodeParams);

// Changes a fill in its graph. Instances keep what they had.
hipError_t anyroc_hipGraphMemsetNodeSetParams(hipGraphNode_t node, const hipMemsetParams *pNodeParams);

// Changes a fill in an instance, for its later launches.
hipError_t anyroc_hipGraphExecMemsetNodeSetParams(hipGraphExec_t hGraphExec,
                                                  hipGraphNode_t node,
                                                  const hipMemsetParams *pNodeParams);

// Makes a graph ready to launch. The graph may be destroyed afterwards. A failure's cause goes to `pLogBuffer`, which
// may be null like `pErrorNode`.
hipError_t anyroc_hipGraphInstantiate(hipGraphExec_t *pGraphExec,
                                      hipGraph_t graph,
                                      hipGraphNode_t *pErrorNode,
                                      char *pLogBuffer,
                                      size_t bufferSize);

// Like `hipGraphInstantiate`, with any of `hipGraphInstantiateFlags`.
hipError_t anyroc_hipGraphInstantiateWithFlags(hipGraphExec_t *pGraphExec, hipGraph_t graph, unsigned long long flags);

// Like `hipGraphInstantiateWithFlags`, with the flags and the result in a struct.
hipError_t anyroc_hipGraphInstantiateWithParams(hipGraphExec_t *pGraphExec,
                                                hipGraph_t graph,
                                                hipGraphInstantiateParams *instantiateParams);

// The flags that a graph was instantiated with.
hipError_t anyroc_hipGraphExecGetFlags(hipGraphExec_t graphExec, unsigned long long *flags);

// Queues the graph's work, with the pointers and host scalars that its nodes were given.
hipError_t anyroc_hipGraphLaunch(hipGraphExec_t graphExec, hipStream_t stream);

// Does the preparations of a first launch ahead of it.
hipError_t anyroc_hipGraphUpload(hipGraphExec_t graphExec, hipStream_t stream);

// Gives an instance the parameters of a graph of the same shape, whose nodes were made in the same order. Any other
// graph gives `hipErrorGraphExecUpdateFailure`, with the reason, and leaves the instance as it was.
hipError_t anyroc_hipGraphExecUpdate(hipGraphExec_t hGraphExec,
                                     hipGraph_t hGraph,
                                     hipGraphNode_t *hErrorNode_out,
                                     hipGraphExecUpdateResult *updateResult_out);

// Leaves a kernel, a copy or a fill out of an instance's later launches, or takes it in again.
hipError_t anyroc_hipGraphNodeSetEnabled(hipGraphExec_t hGraphExec, hipGraphNode_t hNode, unsigned int isEnabled);

// What `hipGraphNodeSetEnabled` sets.
hipError_t anyroc_hipGraphNodeGetEnabled(hipGraphExec_t hGraphExec, hipGraphNode_t hNode, unsigned int *isEnabled);

// Ends an instantiated graph. A launch that is queued goes on. If the graph has user objects, this waits for the device.
hipError_t anyroc_hipGraphExecDestroy(hipGraphExec_t graphExec);

// Adds a launch, with a copy of its arguments.
hipError_t anyroc_hipGraphAddKernelNode(hipGraphNode_t *pGraphNode,
                                        hipGraph_t graph,
                                        const hipGraphNode_t *pDependencies,
                                        size_t numDependencies,
                                        const hipKernelNodeParams *pNodeParams);

// A launch's parameters. The arguments are the node's, and last until it is changed. A node that was captured from a
// library's call gives `hipErrorInvalidDeviceFunction`.
hipError_t anyroc_hipGraphKernelNodeGetParams(hipGraphNode_t node, hipKernelNodeParams *pNodeParams);

// Changes a launch in its graph. Instances keep what they had.
hipError_t anyroc_hipGraphKernelNodeSetParams(hipGraphNode_t node, const hipKernelNodeParams *pNodeParams);

// Changes a launch in an instance, for its later launches.
hipError_t anyroc_hipGraphExecKernelNodeSetParams(hipGraphExec_t hGraphExec,
                                                  hipGraphNode_t node,
                                                  const hipKernelNodeParams *pNodeParams);

// Makes a launch cooperative or not. Any other attribute is a hint, which is only kept.
hipError_t anyroc_hipGraphKernelNodeSetAttribute(hipGraphNode_t hNode,
                                                 hipLaunchAttributeID attr,
                                                 const hipLaunchAttributeValue *value);

// What `hipGraphKernelNodeSetAttribute` sets.
hipError_t anyroc_hipGraphKernelNodeGetAttribute(hipGraphNode_t hNode,
                                                 hipLaunchAttributeID attr,
                                                 hipLaunchAttributeValue *value);

// Gives one kernel node the attributes of another.
hipError_t anyroc_hipGraphKernelNodeCopyAttributes(hipGraphNode_t hSrc, hipGraphNode_t hDst);

// Adds a node that does nothing but order others.
hipError_t anyroc_hipGraphAddEmptyNode(hipGraphNode_t *pGraphNode,
                                       hipGraph_t graph,
                                       const hipGraphNode_t *pDependencies,
                                       size_t numDependencies);

// Adds a call of a host function.
hipError_t anyroc_hipGraphAddHostNode(hipGraphNode_t *pGraphNode,
                                      hipGraph_t graph,
                                      const hipGraphNode_t *pDependencies,
                                      size_t numDependencies,
                                      const hipHostNodeParams *pNodeParams);

// A host node's function and data.
hipError_t anyroc_hipGraphHostNodeGetParams(hipGraphNode_t node, hipHostNodeParams *pNodeParams);

// Changes a host node in its graph. Instances keep what they had.
hipError_t anyroc_hipGraphHostNodeSetParams(hipGraphNode_t node, const hipHostNodeParams *pNodeParams);

// Changes a host node in an instance, for its later launches.
hipError_t anyroc_hipGraphExecHostNodeSetParams(hipGraphExec_t hGraphExec,
                                                hipGraphNode_t node,
                                                const hipHostNodeParams *pNodeParams);

// Adds a copy of a graph that neither allocates nor frees.
hipError_t anyroc_hipGraphAddChildGraphNode(hipGraphNode_t *pGraphNode,
                                            hipGraph_t graph,
                                            const hipGraphNode_t *pDependencies,
                                            size_t numDependencies,
                                            hipGraph_t childGraph);

// The graph that a node holds. Changes to it change the node, and it ends with the node.
hipError_t anyroc_hipGraphChildGraphNodeGetGraph(hipGraphNode_t node, hipGraph_t *pGraph);

// Changes a child to a graph of the same shape in an instance, for its later launches.
hipError_t anyroc_hipGraphExecChildGraphNodeSetParams(hipGraphExec_t hGraphExec,
                                                      hipGraphNode_t node,
                                                      hipGraph_t childGraph);

// Adds a record of an event.
hipError_t anyroc_hipGraphAddEventRecordNode(hipGraphNode_t *pGraphNode,
                                             hipGraph_t graph,
                                             const hipGraphNode_t *pDependencies,
                                             size_t numDependencies,
                                             hipEvent_t event);

// That node's event.
hipError_t anyroc_hipGraphEventRecordNodeGetEvent(hipGraphNode_t node, hipEvent_t *event_out);

// Changes that node's event in its graph. Instances keep what they had.
hipError_t anyroc_hipGraphEventRecordNodeSetEvent(hipGraphNode_t node, hipEvent_t event);

// Changes that node's event in an instance, for its later launches.
hipError_t anyroc_hipGraphExecEventRecordNodeSetEvent(hipGraphExec_t hGraphExec, hipGraphNode_t node, hipEvent_t event);

// Adds a wait for an event's latest record.
hipError_t anyroc_hipGraphAddEventWaitNode(hipGraphNode_t *pGraphNode,
                                           hipGraph_t graph,
                                           const hipGraphNode_t *pDependencies,
                                           size_t numDependencies,
                                           hipEvent_t event);

// That node's event.
hipError_t anyroc_hipGraphEventWaitNodeGetEvent(hipGraphNode_t node, hipEvent_t *event_out);

// Changes that node's event in its graph. Instances keep what they had.
hipError_t anyroc_hipGraphEventWaitNodeSetEvent(hipGraphNode_t node, hipEvent_t event);

// Changes that node's event in an instance, for its later launches.
hipError_t anyroc_hipGraphExecEventWaitNodeSetEvent(hipGraphExec_t hGraphExec, hipGraphNode_t node, hipEvent_t event);

// Adds an allocation, and writes the address that it has at every launch to `dptr`.
hipError_t anyroc_hipGraphAddMemAllocNode(hipGraphNode_t *pGraphNode,
                                          hipGraph_t graph,
                                          const hipGraphNode_t *pDependencies,
                                          size_t numDependencies,
                                          hipMemAllocNodeParams *pNodeParams);

// An allocation's size and address.
hipError_t anyroc_hipGraphMemAllocNodeGetParams(hipGraphNode_t node, hipMemAllocNodeParams *pNodeParams);

// Adds the release of memory that this graph or another allocates.
hipError_t anyroc_hipGraphAddMemFreeNode(hipGraphNode_t *pGraphNode,
                                         hipGraph_t graph,
                                         const hipGraphNode_t *pDependencies,
                                         size_t numDependencies,
                                         void *dev_ptr);

// Writes the address that a node frees to the pointer at `dev_ptr`.
hipError_t anyroc_hipGraphMemFreeNodeGetParams(hipGraphNode_t node, void *dev_ptr);

// Adds a node of any type.
hipError_t anyroc_hipGraphAddNode(hipGraphNode_t *pGraphNode,
                                  hipGraph_t graph,
                                  const hipGraphNode_t *pDependencies,
                                  size_t numDependencies,
                                  hipGraphNodeParams *nodeParams);

// Changes a kernel, a copy, a fill, a host function or an event in its graph.
hipError_t anyroc_hipGraphNodeSetParams(hipGraphNode_t node, hipGraphNodeParams *nodeParams);

// Changes any of those, or a child graph, in an instance.
hipError_t anyroc_hipGraphExecNodeSetParams(hipGraphExec_t graphExec,
                                            hipGraphNode_t node,
                                            hipGraphNodeParams *nodeParams);

// Makes an object whose last reference calls `destroy` with `ptr`. `flags` must be `hipUserObjectNoDestructorSync`.
hipError_t anyroc_hipUserObjectCreate(hipUserObject_t *object_out,
                                      void *ptr,
                                      hipHostFn_t destroy,
                                      unsigned int initialRefcount,
                                      unsigned int flags);

// Adds references that the caller holds.
hipError_t anyroc_hipUserObjectRetain(hipUserObject_t object, unsigned int count);

// Ends references that the caller holds. As in HIP, asking for more than there are has no effect.
hipError_t anyroc_hipUserObjectRelease(hipUserObject_t object, unsigned int count);

// Gives a graph references, which its clones and instances copy.
hipError_t anyroc_hipGraphRetainUserObject(hipGraph_t graph,
                                           hipUserObject_t object,
                                           unsigned int count,
                                           unsigned int flags);

// Ends references that a graph holds.
hipError_t anyroc_hipGraphReleaseUserObject(hipGraph_t graph, hipUserObject_t object, unsigned int count);

// Queues a kernel that was compiled into the program, with a pointer to each of its arguments in `args`.
hipError_t anyroc_hipLaunchKernel(const void *function_address,
                                  dim3 numBlocks,
                                  dim3 dimBlocks,
                                  void **args,
                                  size_t sharedMemBytes,
                                  hipStream_t stream);

// Like `hipLaunchKernel`, with all blocks running at once, so that they can wait for each other.
hipError_t anyroc_hipLaunchCooperativeKernel(const void *f,
                                             dim3 gridDim,
                                             dim3 blockDimX,
                                             void **kernelParams,
                                             unsigned int sharedMemBytes,
                                             hipStream_t stream);

// Like `hipLaunchKernel`. Of the attributes, only `hipLaunchAttributeCooperative` has an effect.
hipError_t anyroc_hipLaunchKernelExC(const hipLaunchConfig_t *config, const void *fPtr, void **args);

// Like `hipLaunchKernel`, between records of the two events, either of which may be null.
hipError_t anyroc_hipExtLaunchKernel(const void *function_address,
                                     dim3 numBlocks,
                                     dim3 dimBlocks,
                                     void **args,
                                     size_t sharedMemBytes,
                                     hipStream_t stream,
                                     hipEvent_t startEvent,
                                     hipEvent_t stopEvent,
                                     int flags);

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

// Like `hipModuleLaunchKernel`, with all blocks running at once.
hipError_t anyroc_hipModuleLaunchCooperativeKernel(hipFunction_t f,
                                                   unsigned int gridDimX,
                                                   unsigned int gridDimY,
                                                   unsigned int gridDimZ,
                                                   unsigned int blockDimX,
                                                   unsigned int blockDimY,
                                                   unsigned int blockDimZ,
                                                   unsigned int sharedMemBytes,
                                                   hipStream_t stream,
                                                   void **kernelParams);

// Like `hipModuleLaunchKernel`, between records of the two events, either of which may be null. The grid is counted in
// threads, and must be whole blocks or less than one.
hipError_t anyroc_hipExtModuleLaunchKernel(hipFunction_t f,
                                           uint32_t globalWorkSizeX,
                                           uint32_t globalWorkSizeY,
                                           uint32_t globalWorkSizeZ,
                                           uint32_t localWorkSizeX,
                                           uint32_t localWorkSizeY,
                                           uint32_t localWorkSizeZ,
                                           size_t sharedMemBytes,
                                           hipStream_t hStream,
                                           void **kernelParams,
                                           void **extra,
                                           hipEvent_t startEvent,
                                           hipEvent_t stopEvent,
                                           uint32_t flags);

// Keeps a hint for `hipStreamGetAttribute`. It has no other effect.
hipError_t anyroc_hipStreamSetAttribute(hipStream_t stream,
                                        hipLaunchAttributeID attr,
                                        const hipLaunchAttributeValue *value);

// What `hipStreamSetAttribute` was given, or else the default.
hipError_t anyroc_hipStreamGetAttribute(hipStream_t stream,
                                        hipLaunchAttributeID attr,
                                        hipLaunchAttributeValue *value_out);

// Gives one stream the attributes of another.
hipError_t anyroc_hipStreamCopyAttributes(hipStream_t dst, hipStream_t src);

// A number that no other stream of the process has had.
hipError_t anyroc_hipStreamGetId(hipStream_t stream, unsigned long long *streamId);

// Allocates memory on the current device, aligned to 256 bytes. A size of 0 gives a null pointer.
hipError_t anyroc_hipMalloc(void **ptr, size_t size);

// Allocates `height` rows of at least `width` bytes on the current device, and says how far apart they are.
hipError_t anyroc_hipMallocPitch(void **ptr, size_t *pitch, size_t width, size_t height);

// Like `hipMallocPitch`, for elements of 4, 8 or 16 bytes.
hipError_t anyroc_hipMemAllocPitch(void **dptr,
                                   size_t *pitch,
                                   size_t widthInBytes,
                                   size_t height,
                                   unsigned int elementSizeBytes);

// `hipMalloc` with a `hipDeviceMalloc` flag.
hipError_t anyroc_hipExtMallocWithFlags(void **ptr, size_t sizeBytes, unsigned int flags);

// Allocates memory that both the host and the devices can use. It may be larger than a GPU's own.
hipError_t anyroc_hipMallocManaged(void **ptr, size_t size, unsigned int flags);

// Allocates pinned host memory, which every device can reach at the same address.
hipError_t anyroc_hipHostMalloc(void **ptr, size_t size, unsigned int flags);

// Another name for `hipHostMalloc`.
hipError_t anyroc_hipHostAlloc(void **ptr, size_t size, unsigned int flags);

// `hipHostMalloc` with the default flags.
hipError_t anyroc_hipMallocHost(void **ptr, size_t size);

// Another name for `hipMallocHost`.
hipError_t anyroc_hipMemAllocHost(void **ptr, size_t size);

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

// The size of the block that holds `ptr`, or 0 for a null pointer.
hipError_t anyroc_hipMemPtrGetInfo(void *ptr, size_t *size);

// One thing that is known about a pointer into a block.
hipError_t anyroc_hipPointerGetAttribute(void *data, hipPointer_attribute attribute, hipDeviceptr_t ptr);

// Loads code from `hiprtcGetCode` or `hipcc --genco` onto the current device. On NVIDIA a cubin, a fatbin or PTX will do
// too. Code that is only for other devices gives `hipErrorNoBinaryForGpu`.
hipError_t anyroc_hipModuleLoadData(hipModule_t *module,
                                    const void *image);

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

// `hipMemcpy` for per-thread default streams.
hipError_t anyroc_hipMemcpy_spt(void *dst, const void *src, size_t sizeBytes, hipMemcpyKind kind);

// `hipMemcpy2D` for per-thread default streams.
hipError_t anyroc_hipMemcpy2D_spt(void *dst,
                                  size_t dpitch,
                                  const void *src,
                                  size_t spitch,
                                  size_t width,
                                  size_t height,
                                  hipMemcpyKind kind);

// `hipMemcpy3D` for per-thread default streams.
hipError_t anyroc_hipMemcpy3D_spt(const hipMemcpy3DParms *p);

// `hipMemcpyToSymbol` for per-thread default streams.
hipError_t anyroc_hipMemcpyToSymbol_spt(const void *symbol,
                                        const void *src,
                                        size_t sizeBytes,
                                        size_t offset,
                                        hipMemcpyKind kind);

// `hipMemcpyFromSymbol` for per-thread default streams.
hipError_t anyroc_hipMemcpyFromSymbol_spt(void *dst,
                                          const void *symbol,
                                          size_t sizeBytes,
                                          size_t offset,
                                          hipMemcpyKind kind);

// `hipMemset` for per-thread default streams.
hipError_t anyroc_hipMemset_spt(void *dst, int value, size_t sizeBytes);

// `hipMemset2D` for per-thread default streams.
hipError_t anyroc_hipMemset2D_spt(void *dst, size_t pitch, int value, size_t width, size_t height);

// `hipMemset3D` for per-thread default streams.
hipError_t anyroc_hipMemset3D_spt(hipPitchedPtr pitchedDevPtr, int value, hipExtent extent);

// `hipMemcpyAsync` for per-thread default streams.
hipError_t anyroc_hipMemcpyAsync_spt(void *dst,
                                     const void *src,
                                     size_t sizeBytes,
                                     hipMemcpyKind kind,
                                     hipStream_t stream);

// `hipMemcpy2DAsync` for per-thread default streams.
hipError_t anyroc_hipMemcpy2DAsync_spt(void *dst,
                                       size_t dpitch,
                                       const void *src,
                                       size_t spitch,
                                       size_t width,
                                       size_t height,
                                       hipMemcpyKind kind,
                                       hipStream_t stream);

// `hipMemsetAsync` for per-thread default streams.
hipError_t anyroc_hipMemsetAsync_spt(void *dst, int value, size_t sizeBytes, hipStream_t stream);

// `hipMemset2DAsync` for per-thread default streams.
hipError_t anyroc_hipMemset2DAsync_spt(void *dst,
                                       size_t pitch,
                                       int value,
                                       size_t width,
                                       size_t height,
                                       hipStream_t stream);

// `hipMemcpy3DAsync` for per-thread default streams.
hipError_t anyroc_hipMemcpy3DAsync_spt(const hipMemcpy3DParms *p, hipStream_t stream);

// `hipMemset3DAsync` for per-thread default streams.
hipError_t anyroc_hipMemset3DAsync_spt(hipPitchedPtr pitchedDevPtr, int value, hipExtent extent, hipStream_t stream);

// `hipMemcpyToSymbolAsync` for per-thread default streams.
hipError_t anyroc_hipMemcpyToSymbolAsync_spt(const void *symbol,
                                             const void *src,
                                             size_t sizeBytes,
                                             size_t offset,
                                             hipMemcpyKind kind,
                                             hipStream_t stream);

// `hipMemcpyFromSymbolAsync` for per-thread default streams.
hipError_t anyroc_hipMemcpyFromSymbolAsync_spt(void *dst,
                                               const void *symbol,
                                               size_t sizeBytes,
                                               size_t offset,
                                               hipMemcpyKind kind,
                                               hipStream_t stream);

// `hipStreamQuery` for per-thread default streams.
hipError_t anyroc_hipStreamQuery_spt(hipStream_t stream);

// `hipStreamSynchronize` for per-thread default streams.
hipError_t anyroc_hipStreamSynchronize_spt(hipStream_t stream);

// `hipStreamGetPriority` for per-thread default streams.
hipError_t anyroc_hipStreamGetPriority_spt(hipStream_t stream, int *priority);

// `hipStreamGetFlags` for per-thread default streams.
hipError_t anyroc_hipStreamGetFlags_spt(hipStream_t stream, unsigned int *flags);

// `hipStreamWaitEvent` for per-thread default streams.
hipError_t anyroc_hipStreamWaitEvent_spt(hipStream_t stream, hipEvent_t event, unsigned int flags);

// `hipStreamAddCallback` for per-thread default streams.
hipError_t anyroc_hipStreamAddCallback_spt(hipStream_t stream,
                                           hipStreamCallback_t callback,
                                           void *userData,
                                           unsigned int flags);

// `hipLaunchHostFunc` for per-thread default streams.
hipError_t anyroc_hipLaunchHostFunc_spt(hipStream_t stream, hipHostFn_t fn, void *userData);

// `hipEventRecord` for per-thread default streams.
hipError_t anyroc_hipEventRecord_spt(hipEvent_t event, hipStream_t stream);

// `hipLaunchKernel` for per-thread default streams.
hipError_t anyroc_hipLaunchKernel_spt(const void *function_address,
                                      dim3 numBlocks,
                                      dim3 dimBlocks,
                                      void **args,
                                      size_t sharedMemBytes,
                                      hipStream_t stream);

// `hipLaunchCooperativeKernel` for per-thread default streams.
hipError_t anyroc_hipLaunchCooperativeKernel_spt(const void *f,
                                                 dim3 gridDim,
                                                 dim3 blockDimX,
                                                 void **kernelParams,
                                                 unsigned int sharedMemBytes,
                                                 hipStream_t stream);

// `hipGraphLaunch` for per-thread default streams.
hipError_t anyroc_hipGraphLaunch_spt(hipGraphExec_t graphExec, hipStream_t stream);

// `hipStreamBeginCapture` for per-thread default streams.
hipError_t anyroc_hipStreamBeginCapture_spt(hipStream_t stream, hipStreamCaptureMode mode);

// `hipStreamEndCapture` for per-thread default streams.
hipError_t anyroc_hipStreamEndCapture_spt(hipStream_t stream, hipGraph_t *pGraph);

// `hipStreamIsCapturing` for per-thread default streams.
hipError_t anyroc_hipStreamIsCapturing_spt(hipStream_t stream, hipStreamCaptureStatus *pCaptureStatus);

// `hipStreamGetCaptureInfo` for per-thread default streams.
hipError_t anyroc_hipStreamGetCaptureInfo_spt(hipStream_t stream,
                                              hipStreamCaptureStatus *pCaptureStatus,
                                              unsigned long long *pId);

// `hipStreamGetCaptureInfo_v2` for per-thread default streams.
hipError_t anyroc_hipStreamGetCaptureInfo_v2_spt(hipStream_t stream,
                                                 hipStreamCaptureStatus *captureStatus_out,
                                                 unsigned long long *id_out,
                                                 hipGraph_t *graph_out,
                                                 const hipGraphNode_t **dependencies_out,
                                                 size_t *numDependencies_out);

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

// Says which streams will use managed memory. That is checked, and has no effect, since every stream may.
hipError_t anyroc_hipStreamAttachMemAsync(hipStream_t stream, void *dev_ptr, size_t length, unsigned int flags);

// Makes a pool on a device.
hipError_t anyroc_hipMemPoolCreate(hipMemPool_t *mem_pool, const hipMemPoolProps *pool_props);

// Ends a pool. Its blocks last until they are freed, and a device that used it goes back to its default pool.
hipError_t anyroc_hipMemPoolDestroy(hipMemPool_t mem_pool);

// The pool that a device starts with.
hipError_t anyroc_hipDeviceGetDefaultMemPool(hipMemPool_t *mem_pool, int device);

// The pool that `hipMallocAsync` uses on a device.
hipError_t anyroc_hipDeviceGetMemPool(hipMemPool_t *mem_pool, int device);

// Chooses one of a device's pools for `hipMallocAsync`.
hipError_t anyroc_hipDeviceSetMemPool(int device, hipMemPool_t mem_pool);

// Like `hipMallocAsync`, from a given pool.
hipError_t anyroc_hipMallocFromPoolAsync(void **dev_ptr, size_t size, hipMemPool_t mem_pool, hipStream_t stream);

// Releases a pool's unused memory, down to `min_bytes_to_hold` reserved.
hipError_t anyroc_hipMemPoolTrimTo(hipMemPool_t mem_pool, size_t min_bytes_to_hold);

// One of a pool's settings or counters.
hipError_t anyroc_hipMemPoolGetAttribute(hipMemPool_t mem_pool, hipMemPoolAttr attr, void *value);

// Changes one of a pool's settings, or resets a peak with 0.
hipError_t anyroc_hipMemPoolSetAttribute(hipMemPool_t mem_pool, hipMemPoolAttr attr, void *value);

// Sets what other devices may do with a pool's blocks. Its own device can always read and write.
hipError_t anyroc_hipMemPoolSetAccess(hipMemPool_t mem_pool, const hipMemAccessDesc *desc_list, size_t count);

// What a device may do with a pool's blocks.
hipError_t anyroc_hipMemPoolGetAccess(hipMemAccessFlags *flags, hipMemPool_t mem_pool, hipMemLocation *location);

// A counter of the memory that graphs allocate on a device.
hipError_t anyroc_hipDeviceGetGraphMemAttribute(int device, hipGraphMemAttributeType attr, void *value);

// Resets a peak of that memory, with a value of 0.
hipError_t anyroc_hipDeviceSetGraphMemAttribute(int device, hipGraphMemAttributeType attr, void *value);

// Releases the part of that memory which is not in use.
hipError_t anyroc_hipDeviceGraphMemTrim(int device);

// Registers the device code of a program or library. The compiler makes this call and the next four itself.
void **anyroc___hipRegisterFatBinary(const void *data);

// Lets `hostFunction` stand for a kernel of a fat binary.
void anyroc___hipRegisterFunction(void **modules,
                                  const void *hostFunction,
                                  char *deviceFunction,
                                  const char *deviceName,
                                  unsigned int threadLimit,
                                  void *tid,
                                  void *bid,
                                  dim3 *blockDim,
                                  dim3 *gridDim,
                                  int *wSize);

// Lets `var` stand for a `__device__` or `__constant__` variable of a fat binary.
void anyroc___hipRegisterVar(void **modules,
                             void *var,
                             char *hostVar,
                             char *deviceVar,
                             int ext,
                             size_t size,
                             int constant,
                             int global);

// Gives a `__managed__` variable its memory. That starts the back end, since the host may use the variable at once.
void anyroc___hipRegisterManagedVar(void **modules,
                                    void **pointer,
                                    void *init_value,
                                    const char *name,
                                    size_t size,
                                    unsigned int align);

// Ends a fat binary's kernels and variables, at `dlclose` or at exit.
void anyroc___hipUnregisterFatBinary(void **modules);

// Keeps what stands between `<<<` and `>>>` until the kernel's host function asks for it.
hipError_t anyroc___hipPushCallConfiguration(dim3 gridDim, dim3 blockDim, size_t sharedMem, hipStream_t stream);

// Takes back the calling thread's latest `__hipPushCallConfiguration`.
hipError_t anyroc___hipPopCallConfiguration(dim3 *gridDim, dim3 *blockDim, size_t *sharedMem, hipStream_t *stream);

// Waits for the current device, frees what the program has allocated on it, and gives its variables and flags their
// first values. Streams, events, graphs and library handles stay valid.
hipError_t anyroc_hipDeviceReset(void);

// Sets the current device's `hipDevice` flags, of which at most one may be a schedule.
hipError_t anyroc_hipSetDeviceFlags(unsigned int flags);

// The current device's schedule.
hipError_t anyroc_hipGetDeviceFlags(unsigned int *flags);

// Sets the bytes of a thread's stack, of `printf`'s buffer or of `malloc`'s heap, for the current device's kernels.
hipError_t anyroc_hipDeviceSetLimit(hipLimit_t limit, size_t value);

// What `hipDeviceSetLimit` sets. A driver may have rounded it.
hipError_t anyroc_hipDeviceGetLimit(size_t *pValue, hipLimit_t limit);

// Kept for `hipDeviceGetCacheConfig`, and without effect, as on AMD's GPUs.
hipError_t anyroc_hipDeviceSetCacheConfig(hipFuncCache_t cacheConfig);

// What `hipDeviceSetCacheConfig` was given.
hipError_t anyroc_hipDeviceGetCacheConfig(hipFuncCache_t *cacheConfig);

// Checked, and without effect: no device can change its banks.
hipError_t anyroc_hipDeviceSetSharedMemConfig(hipSharedMemConfig config);

// Banks of four bytes, on every device.
hipError_t anyroc_hipDeviceGetSharedMemConfig(hipSharedMemConfig *pConfig);

// The name of an error code. The text is never freed.
const char *anyroc_hipGetErrorName(hipError_t hip_error);

// A few words on an error code. The text is never freed.
const char *anyroc_hipGetErrorString(hipError_t hipError);

// Like `hipGetErrorName`, but an unknown code is refused.
hipError_t anyroc_hipDrvGetErrorName(hipError_t hipError, const char **errorString);

// Like `hipGetErrorString`, but an unknown code is refused.
hipError_t anyroc_hipDrvGetErrorString(hipError_t hipError, const char **errorString);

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

// The device that a stream was made on. The built-in streams are the current device's.
hipError_t anyroc_hipStreamGetDevice(hipStream_t stream, hipDevice_t *device);

// Like `hipStreamGetDevice`, but it returns the device, or -1.
int anyroc_hipGetStreamDeviceId(hipStream_t stream);

// Waits for all the work on a stream.
hipError_t anyroc_hipStreamSynchronize(hipStream_t stream);

// `hipSuccess` if a stream's work is done, and otherwise `hipErrorNotReady`.
hipError_t anyroc_hipStreamQuery(hipStream_t stream);

// Makes a stream's later work wait for an event's latest record.
hipError_t anyroc_hipStreamWaitEvent(hipStream_t stream, hipEvent_t event, unsigned int flags);

// A variable's address on the current device.
hipError_t anyroc_hipGetSymbolAddress(void **devPtr, const void *symbol);

// A variable's size.
hipError_t anyroc_hipGetSymbolSize(size_t *size, const void *symbol);

// `hipMemcpy` to a variable, from `offset` on.
hipError_t anyroc_hipMemcpyToSymbol(const void *symbol,
                                    const void *src,
                                    size_t sizeBytes,
                                    size_t offset,
                                    hipMemcpyKind kind);

// Like `hipMemcpyToSymbol`, but queued on `stream`.
hipError_t anyroc_hipMemcpyToSymbolAsync(const void *symbol,
                                         const void *src,
                                         size_t sizeBytes,
                                         size_t offset,
                                         hipMemcpyKind kind,
                                         hipStream_t stream);

// `hipMemcpy` from a variable, from `offset` on.
hipError_t anyroc_hipMemcpyFromSymbol(void *dst,
                                      const void *symbol,
                                      size_t sizeBytes,
                                      size_t offset,
                                      hipMemcpyKind kind);

// Like `hipMemcpyFromSymbol`, but queued on `stream`.
hipError_t anyroc_hipMemcpyFromSymbolAsync(void *dst,
                                           const void *symbol,
                                           size_t sizeBytes,
                                           size_t offset,
                                           hipMemcpyKind kind,
                                           hipStream_t stream);

// Always `hipErrorNotSupported`.
hipError_t anyroc_hipIpcGetMemHandle(hipIpcMemHandle_t *handle, void *devPtr);

// Always `hipErrorNotSupported`.
hipError_t anyroc_hipIpcOpenMemHandle(void **devPtr, hipIpcMemHandle_t handle, unsigned int flags);

// Always `hipErrorNotSupported`.
hipError_t anyroc_hipIpcCloseMemHandle(void *devPtr);

// Always `hipErrorNotSupported`.
hipError_t anyroc_hipIpcGetEventHandle(hipIpcEventHandle_t *handle, hipEvent_t event);

// Always `hipErrorNotSupported`.
hipError_t anyroc_hipIpcOpenEventHandle(hipEvent_t *event, hipIpcEventHandle_t handle);

// Always `hipErrorNotSupported`, as in HIP.
hipError_t anyroc_hipProfilerStart(void);

// Always `hipErrorNotSupported`, as in HIP.
hipError_t anyroc_hipProfilerStop(void);

// What sizes, offsets and addresses of such memory must be multiples of, or had better be.
hipError_t anyroc_hipMemGetAllocationGranularity(size_t *granularity,
                                                 const hipMemAllocationProp *prop,
                                                 hipMemAllocationGranularity_flags option);

// Makes device memory that has no address until it is mapped. `flags` must be 0.
hipError_t anyroc_hipMemCreate(hipMemGenericAllocationHandle_t *handle,
                               size_t size,
                               const hipMemAllocationProp *prop,
                               unsigned long long flags);

// Ends a handle. Its memory lasts for as long as it is mapped.
hipError_t anyroc_hipMemRelease(hipMemGenericAllocationHandle_t handle);

// The handle of the memory that is mapped at an address. It then needs one more `hipMemRelease`.
hipError_t anyroc_hipMemRetainAllocationHandle(hipMemGenericAllocationHandle_t *handle, void *addr);

// What `hipMemCreate` was given.
hipError_t anyroc_hipMemGetAllocationPropertiesFromHandle(hipMemAllocationProp *prop,
                                                          hipMemGenericAllocationHandle_t handle);

// Reserves whole pages of addresses. `alignment` is 0 or a power of two, `addr` is a hint, and `flags` must be 0.
hipError_t anyroc_hipMemAddressReserve(void **ptr, size_t size, size_t alignment, void *addr, unsigned long long flags);

// Ends a whole reservation, in which nothing is mapped.
hipError_t anyroc_hipMemAddressFree(void *devPtr, size_t size);

// Maps memory at reserved addresses. No device may use it before `hipMemSetAccess`. `flags` must be 0.
hipError_t anyroc_hipMemMap(void *ptr,
                            size_t size,
                            size_t offset,
                            hipMemGenericAllocationHandle_t handle,
                            unsigned long long flags);

// Waits for the device, and ends one or more whole mappings.
hipError_t anyroc_hipMemUnmap(void *ptr, size_t size);

// Sets what devices may do in one or more whole mappings.
hipError_t anyroc_hipMemSetAccess(void *ptr, size_t size, const hipMemAccessDesc *desc, size_t count);

// A device's `hipMemAccessFlags` at a mapped address.
hipError_t anyroc_hipMemGetAccess(unsigned long long *flags, const hipMemLocation *location, void *ptr);

// Like `hipMallocPitch`, for `depth` slices of rows.
hipError_t anyroc_hipMalloc3D(hipPitchedPtr *pitchedDevPtr, hipExtent extent);

// Copies a box between pitched blocks, and waits.
hipError_t anyroc_hipMemcpy3D(const hipMemcpy3DParms *p);

// Like `hipMemcpy3D`, but queued on `stream`.
hipError_t anyroc_hipMemcpy3DAsync(const hipMemcpy3DParms *p, hipStream_t stream);

// `hipMemcpy3D` in the driver's form.
hipError_t anyroc_hipDrvMemcpy3D(const HIP_MEMCPY3D *pCopy);

// Like `hipDrvMemcpy3D`, but queued on `stream`.
hipError_t anyroc_hipDrvMemcpy3DAsync(const HIP_MEMCPY3D *pCopy, hipStream_t stream);

// `hipMemcpy2D` in the driver's form.
hipError_t anyroc_hipMemcpyParam2D(const hip_Memcpy2D *pCopy);

// Another name for `hipMemcpyParam2D`.
hipError_t anyroc_hipDrvMemcpy2DUnaligned(const hip_Memcpy2D *pCopy);

// Like `hipMemcpyParam2D`, but queued on `stream`.
hipError_t anyroc_hipMemcpyParam2DAsync(const hip_Memcpy2D *pCopy, hipStream_t stream);

// Sets the bytes of a box, and waits.
hipError_t anyroc_hipMemset3D(hipPitchedPtr pitchedDevPtr, int value, hipExtent extent);

// Like `hipMemset3D`, but queued on `stream`.
hipError_t anyroc_hipMemset3DAsync(hipPitchedPtr pitchedDevPtr, int value, hipExtent extent, hipStream_t stream);

__extension__ struct hipLaunchAttribute_st {
    hipLaunchAttributeID id;
    char pad[8 - sizeof(hipLaunchAttributeID)];
    union {
        hipLaunchAttributeValue val, value;
    };
};

__extension__ struct hipGraphNodeParams {
    hipGraphNodeType type;
    int reserved0[3];
    union {
        long long reserved1[29];
        hipKernelNodeParams kernel;
        hipMemcpyNodeParams memcpy;
        hipMemsetParams memset;
        hipHostNodeParams host;
        struct { hipGraph_t graph; } graph;
        struct { hipEvent_t event; } eventWait, eventRecord;
        hipMemAllocNodeParams alloc;
        struct { void *dptr; } free;
    };
    long long reserved2;
};

// Its last two fields have no effect.
__extension__ struct hipMemAllocationProp {
    hipMemAllocationType type;
    union {
        hipMemAllocationHandleType requestedHandleType, requestedHandleTypes;
    };
    hipMemLocation location;
    void *win32HandleMetaData;
    struct { unsigned char compressionType, gpuDirectRDMACapable; unsigned short usage; } allocFlags;
};

static inline hipExtent make_hipExtent(size_t w, size_t h, size_t d) { hipExtent made = {w, h, d}; return made; }
static inline hipPos make_hipPos(size_t x, size_t y, size_t z) { hipPos made = {x, y, z}; return made; }
static inline hipPitchedPtr make_hipPitchedPtr(void *d, size_t p, size_t xsz, size_t ysz) {
    hipPitchedPtr made = {d, p, xsz, ysz};
    return made;
}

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
#define hipKernelNodeAttrID hipLaunchAttributeID
#define hipKernelNodeAttrValue hipLaunchAttributeValue
#define hipKernelNodeAttributeAccessPolicyWindow hipLaunchAttributeAccessPolicyWindow
#define hipKernelNodeAttributeCooperative hipLaunchAttributeCooperative
#define hipKernelNodeAttributePriority hipLaunchAttributePriority
#define hipStreamAttrID hipLaunchAttributeID
#define hipStreamAttrValue hipLaunchAttributeValue
#define hipStreamAttributeAccessPolicyWindow hipLaunchAttributeAccessPolicyWindow
#define hipStreamAttributeSynchronizationPolicy hipLaunchAttributeSynchronizationPolicy
#define hipStreamAttributePriority hipLaunchAttributePriority

#ifdef __cplusplus
}
#endif

// The library exports each function with a prefix, so that it can share a process with ROCm.
#define hipLaunchHostFunc anyroc_hipLaunchHostFunc
#define hipStreamAddCallback anyroc_hipStreamAddCallback
#define hipCtxGetCurrent anyroc_hipCtxGetCurrent
#define hipCtxSetCurrent anyroc_hipCtxSetCurrent
#define hipCtxPushCurrent anyroc_hipCtxPushCurrent
#define hipCtxPopCurrent anyroc_hipCtxPopCurrent
#define hipCtxCreate anyroc_hipCtxCreate
#define hipCtxDestroy anyroc_hipCtxDestroy
#define hipCtxGetDevice anyroc_hipCtxGetDevice
#define hipCtxSynchronize anyroc_hipCtxSynchronize
#define hipDevicePrimaryCtxRetain anyroc_hipDevicePrimaryCtxRetain
#define hipDevicePrimaryCtxRelease anyroc_hipDevicePrimaryCtxRelease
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
#define hipDeviceGet anyroc_hipDeviceGet
#define hipDeviceSynchronize anyroc_hipDeviceSynchronize
#define hipGetDevicePropertiesR0600 anyroc_hipGetDevicePropertiesR0600
#define hipDeviceGetAttribute anyroc_hipDeviceGetAttribute
#define hipDeviceGetName anyroc_hipDeviceGetName
#define hipDeviceGetPCIBusId anyroc_hipDeviceGetPCIBusId
#define hipDeviceGetByPCIBusId anyroc_hipDeviceGetByPCIBusId
#define hipDeviceGetUuid anyroc_hipDeviceGetUuid
#define hipDeviceTotalMem anyroc_hipDeviceTotalMem
#define hipDeviceComputeCapability anyroc_hipDeviceComputeCapability
#define hipDeviceCanAccessPeer anyroc_hipDeviceCanAccessPeer
#define hipDeviceGetP2PAttribute anyroc_hipDeviceGetP2PAttribute
#define hipDeviceEnablePeerAccess anyroc_hipDeviceEnablePeerAccess
#define hipDeviceDisablePeerAccess anyroc_hipDeviceDisablePeerAccess
#define hipEventCreate anyroc_hipEventCreate
#define hipEventCreateWithFlags anyroc_hipEventCreateWithFlags
#define hipEventDestroy anyroc_hipEventDestroy
#define hipEventRecord anyroc_hipEventRecord
#define hipEventRecordWithFlags anyroc_hipEventRecordWithFlags
#define hipEventSynchronize anyroc_hipEventSynchronize
#define hipEventQuery anyroc_hipEventQuery
#define hipEventElapsedTime anyroc_hipEventElapsedTime
#define hipGetFuncBySymbol anyroc_hipGetFuncBySymbol
#define hipKernelNameRefByPtr anyroc_hipKernelNameRefByPtr
#define hipFuncGetAttribute anyroc_hipFuncGetAttribute
#define hipFuncGetAttributes anyroc_hipFuncGetAttributes
#define hipFuncSetAttribute anyroc_hipFuncSetAttribute
#define hipFuncSetCacheConfig anyroc_hipFuncSetCacheConfig
#define hipFuncSetSharedMemConfig anyroc_hipFuncSetSharedMemConfig
#define hipModuleOccupancyMaxActiveBlocksPerMultiprocessor anyroc_hipModuleOccupancyMaxActiveBlocksPerMultiprocessor
#define hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags anyroc_hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags
#define hipOccupancyMaxActiveBlocksPerMultiprocessor anyroc_hipOccupancyMaxActiveBlocksPerMultiprocessor
#define hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags anyroc_hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags
#define hipModuleOccupancyMaxPotentialBlockSize anyroc_hipModuleOccupancyMaxPotentialBlockSize
#define hipModuleOccupancyMaxPotentialBlockSizeWithFlags anyroc_hipModuleOccupancyMaxPotentialBlockSizeWithFlags
#define hipOccupancyMaxPotentialBlockSize anyroc_hipOccupancyMaxPotentialBlockSize
#define hipOccupancyAvailableDynamicSMemPerBlock anyroc_hipOccupancyAvailableDynamicSMemPerBlock
#define hipGraphCreate anyroc_hipGraphCreate
#define hipGraphDestroy anyroc_hipGraphDestroy
#define hipGraphClone anyroc_hipGraphClone
#define hipGraphNodeFindInClone anyroc_hipGraphNodeFindInClone
#define hipGraphGetNodes anyroc_hipGraphGetNodes
#define hipGraphGetRootNodes anyroc_hipGraphGetRootNodes
#define hipGraphGetEdges anyroc_hipGraphGetEdges
#define hipGraphNodeGetDependencies anyroc_hipGraphNodeGetDependencies
#define hipGraphNodeGetDependentNodes anyroc_hipGraphNodeGetDependentNodes
#define hipGraphAddDependencies anyroc_hipGraphAddDependencies
#define hipGraphRemoveDependencies anyroc_hipGraphRemoveDependencies
#define hipGraphNodeGetType anyroc_hipGraphNodeGetType
#define hipGraphDestroyNode anyroc_hipGraphDestroyNode
#define hipGraphDebugDotPrint anyroc_hipGraphDebugDotPrint
#define hipStreamBeginCapture anyroc_hipStreamBeginCapture
#define hipStreamBeginCaptureToGraph anyroc_hipStreamBeginCaptureToGraph
#define hipStreamEndCapture anyroc_hipStreamEndCapture
#define hipStreamIsCapturing anyroc_hipStreamIsCapturing
#define hipStreamGetCaptureInfo anyroc_hipStreamGetCaptureInfo
#define hipStreamGetCaptureInfo_v2 anyroc_hipStreamGetCaptureInfo_v2
#define hipStreamUpdateCaptureDependencies anyroc_hipStreamUpdateCaptureDependencies
#define hipThreadExchangeStreamCaptureMode anyroc_hipThreadExchangeStreamCaptureMode
#define hipGraphAddMemcpyNode anyroc_hipGraphAddMemcpyNode
#define hipGraphMemcpyNodeGetParams anyroc_hipGraphMemcpyNodeGetParams
#define hipGraphMemcpyNodeSetParams anyroc_hipGraphMemcpyNodeSetParams
#define hipGraphExecMemcpyNodeSetParams anyroc_hipGraphExecMemcpyNodeSetParams
#define hipGraphAddMemcpyNode1D anyroc_hipGraphAddMemcpyNode1D
#define hipGraphMemcpyNodeSetParams1D anyroc_hipGraphMemcpyNodeSetParams1D
#define hipGraphExecMemcpyNodeSetParams1D anyroc_hipGraphExecMemcpyNodeSetParams1D
#define hipGraphAddMemcpyNodeToSymbol anyroc_hipGraphAddMemcpyNodeToSymbol
#define hipGraphMemcpyNodeSetParamsToSymbol anyroc_hipGraphMemcpyNodeSetParamsToSymbol
#define hipGraphExecMemcpyNodeSetParamsToSymbol anyroc_hipGraphExecMemcpyNodeSetParamsToSymbol
#define hipGraphAddMemcpyNodeFromSymbol anyroc_hipGraphAddMemcpyNodeFromSymbol
#define hipGraphMemcpyNodeSetParamsFromSymbol anyroc_hipGraphMemcpyNodeSetParamsFromSymbol
#define hipGraphExecMemcpyNodeSetParamsFromSymbol anyroc_hipGraphExecMemcpyNodeSetParamsFromSymbol
#define hipGraphAddMemsetNode anyroc_hipGraphAddMemsetNode
#define hipGraphMemsetNodeGetParams anyroc_hipGraphMemsetNodeGetParams
#define hipGraphMemsetNodeSetParams anyroc_hipGraphMemsetNodeSetParams
#define hipGraphExecMemsetNodeSetParams anyroc_hipGraphExecMemsetNodeSetParams
#define hipGraphInstantiate anyroc_hipGraphInstantiate
#define hipGraphInstantiateWithFlags anyroc_hipGraphInstantiateWithFlags
#define hipGraphInstantiateWithParams anyroc_hipGraphInstantiateWithParams
#define hipGraphExecGetFlags anyroc_hipGraphExecGetFlags
#define hipGraphLaunch anyroc_hipGraphLaunch
#define hipGraphUpload anyroc_hipGraphUpload
#define hipGraphExecUpdate anyroc_hipGraphExecUpdate
#define hipGraphNodeSetEnabled anyroc_hipGraphNodeSetEnabled
#define hipGraphNodeGetEnabled anyroc_hipGraphNodeGetEnabled
#define hipGraphExecDestroy anyroc_hipGraphExecDestroy
#define hipGraphAddKernelNode anyroc_hipGraphAddKernelNode
#define hipGraphKernelNodeGetParams anyroc_hipGraphKernelNodeGetParams
#define hipGraphKernelNodeSetParams anyroc_hipGraphKernelNodeSetParams
#define hipGraphExecKernelNodeSetParams anyroc_hipGraphExecKernelNodeSetParams
#define hipGraphKernelNodeSetAttribute anyroc_hipGraphKernelNodeSetAttribute
#define hipGraphKernelNodeGetAttribute anyroc_hipGraphKernelNodeGetAttribute
#define hipGraphKernelNodeCopyAttributes anyroc_hipGraphKernelNodeCopyAttributes
#define hipGraphAddEmptyNode anyroc_hipGraphAddEmptyNode
#define hipGraphAddHostNode anyroc_hipGraphAddHostNode
#define hipGraphHostNodeGetParams anyroc_hipGraphHostNodeGetParams
#define hipGraphHostNodeSetParams anyroc_hipGraphHostNodeSetParams
#define hipGraphExecHostNodeSetParams anyroc_hipGraphExecHostNodeSetParams
#define hipGraphAddChildGraphNode anyroc_hipGraphAddChildGraphNode
#define hipGraphChildGraphNodeGetGraph anyroc_hipGraphChildGraphNodeGetGraph
#define hipGraphExecChildGraphNodeSetParams anyroc_hipGraphExecChildGraphNodeSetParams
#define hipGraphAddEventRecordNode anyroc_hipGraphAddEventRecordNode
#define hipGraphEventRecordNodeGetEvent anyroc_hipGraphEventRecordNodeGetEvent
#define hipGraphEventRecordNodeSetEvent anyroc_hipGraphEventRecordNodeSetEvent
#define hipGraphExecEventRecordNodeSetEvent anyroc_hipGraphExecEventRecordNodeSetEvent
#define hipGraphAddEventWaitNode anyroc_hipGraphAddEventWaitNode
#define hipGraphEventWaitNodeGetEvent anyroc_hipGraphEventWaitNodeGetEvent
#define hipGraphEventWaitNodeSetEvent anyroc_hipGraphEventWaitNodeSetEvent
#define hipGraphExecEventWaitNodeSetEvent anyroc_hipGraphExecEventWaitNodeSetEvent
#define hipGraphAddMemAllocNode anyroc_hipGraphAddMemAllocNode
#define hipGraphMemAllocNodeGetParams anyroc_hipGraphMemAllocNodeGetParams
#define hipGraphAddMemFreeNode anyroc_hipGraphAddMemFreeNode
#define hipGraphMemFreeNodeGetParams anyroc_hipGraphMemFreeNodeGetParams
#define hipGraphAddNode anyroc_hipGraphAddNode
#define hipGraphNodeSetParams anyroc_hipGraphNodeSetParams
#define hipGraphExecNodeSetParams anyroc_hipGraphExecNodeSetParams
#define hipUserObjectCreate anyroc_hipUserObjectCreate
#define hipUserObjectRetain anyroc_hipUserObjectRetain
#define hipUserObjectRelease anyroc_hipUserObjectRelease
#define hipGraphRetainUserObject anyroc_hipGraphRetainUserObject
#define hipGraphReleaseUserObject anyroc_hipGraphReleaseUserObject
#define hipLaunchKernel anyroc_hipLaunchKernel
#define hipLaunchCooperativeKernel anyroc_hipLaunchCooperativeKernel
#define hipLaunchKernelExC anyroc_hipLaunchKernelExC
#define hipExtLaunchKernel anyroc_hipExtLaunchKernel
#define hipModuleLaunchKernel anyroc_hipModuleLaunchKernel
#define hipModuleLaunchCooperativeKernel anyroc_hipModuleLaunchCooperativeKernel
#define hipExtModuleLaunchKernel anyroc_hipExtModuleLaunchKernel
#define hipStreamSetAttribute anyroc_hipStreamSetAttribute
#define hipStreamGetAttribute anyroc_hipStreamGetAttribute
#define hipStreamCopyAttributes anyroc_hipStreamCopyAttributes
#define hipStreamGetId anyroc_hipStreamGetId
#define hipMalloc anyroc_hipMalloc
#define hipMallocPitch anyroc_hipMallocPitch
#define hipMemAllocPitch anyroc_hipMemAllocPitch
#define hipExtMallocWithFlags anyroc_hipExtMallocWithFlags
#define hipMallocManaged anyroc_hipMallocManaged
#define hipHostMalloc anyroc_hipHostMalloc
#define hipHostAlloc anyroc_hipHostAlloc
#define hipMallocHost anyroc_hipMallocHost
#define hipMemAllocHost anyroc_hipMemAllocHost
#define hipFree anyroc_hipFree
#define hipHostFree anyroc_hipHostFree
#define hipFreeHost anyroc_hipFreeHost
#define hipHostGetDevicePointer anyroc_hipHostGetDevicePointer
#define hipMemGetInfo anyroc_hipMemGetInfo
#define hipMemGetAddressRange anyroc_hipMemGetAddressRange
#define hipPointerGetAttributes anyroc_hipPointerGetAttributes
#define hipMemPtrGetInfo anyroc_hipMemPtrGetInfo
#define hipPointerGetAttribute anyroc_hipPointerGetAttribute
#define hipModuleLoadData anyroc_hipModuleLoadData
#define hipModuleLoadDataEx anyroc_hipModuleLoadDataEx
#define hipModuleLoad anyroc_hipModuleLoad
#define hipModuleUnload anyroc_hipModuleUnload
#define hipModuleGetFunction anyroc_hipModuleGetFunction
#define hipModuleGetGlobal anyroc_hipModuleGetGlobal
#define hipMemcpy_spt anyroc_hipMemcpy_spt
#define hipMemcpy2D_spt anyroc_hipMemcpy2D_spt
#define hipMemcpy3D_spt anyroc_hipMemcpy3D_spt
#define hipMemcpyToSymbol_spt anyroc_hipMemcpyToSymbol_spt
#define hipMemcpyFromSymbol_spt anyroc_hipMemcpyFromSymbol_spt
#define hipMemset_spt anyroc_hipMemset_spt
#define hipMemset2D_spt anyroc_hipMemset2D_spt
#define hipMemset3D_spt anyroc_hipMemset3D_spt
#define hipMemcpyAsync_spt anyroc_hipMemcpyAsync_spt
#define hipMemcpy2DAsync_spt anyroc_hipMemcpy2DAsync_spt
#define hipMemsetAsync_spt anyroc_hipMemsetAsync_spt
#define hipMemset2DAsync_spt anyroc_hipMemset2DAsync_spt
#define hipMemcpy3DAsync_spt anyroc_hipMemcpy3DAsync_spt
#define hipMemset3DAsync_spt anyroc_hipMemset3DAsync_spt
#define hipMemcpyToSymbolAsync_spt anyroc_hipMemcpyToSymbolAsync_spt
#define hipMemcpyFromSymbolAsync_spt anyroc_hipMemcpyFromSymbolAsync_spt
#define hipStreamQuery_spt anyroc_hipStreamQuery_spt
#define hipStreamSynchronize_spt anyroc_hipStreamSynchronize_spt
#define hipStreamGetPriority_spt anyroc_hipStreamGetPriority_spt
#define hipStreamGetFlags_spt anyroc_hipStreamGetFlags_spt
#define hipStreamWaitEvent_spt anyroc_hipStreamWaitEvent_spt
#define hipStreamAddCallback_spt anyroc_hipStreamAddCallback_spt
#define hipLaunchHostFunc_spt anyroc_hipLaunchHostFunc_spt
#define hipEventRecord_spt anyroc_hipEventRecord_spt
#define hipLaunchKernel_spt anyroc_hipLaunchKernel_spt
#define hipLaunchCooperativeKernel_spt anyroc_hipLaunchCooperativeKernel_spt
#define hipGraphLaunch_spt anyroc_hipGraphLaunch_spt
#define hipStreamBeginCapture_spt anyroc_hipStreamBeginCapture_spt
#define hipStreamEndCapture_spt anyroc_hipStreamEndCapture_spt
#define hipStreamIsCapturing_spt anyroc_hipStreamIsCapturing_spt
#define hipStreamGetCaptureInfo_spt anyroc_hipStreamGetCaptureInfo_spt
#define hipStreamGetCaptureInfo_v2_spt anyroc_hipStreamGetCaptureInfo_v2_spt
#define hipHostRegister anyroc_hipHostRegister
#define hipHostUnregister anyroc_hipHostUnregister
#define hipMallocAsync anyroc_hipMallocAsync
#define hipFreeAsync anyroc_hipFreeAsync
#define hipMemPrefetchAsync anyroc_hipMemPrefetchAsync
#define hipMemAdvise anyroc_hipMemAdvise
#define hipStreamAttachMemAsync anyroc_hipStreamAttachMemAsync
#define hipMemPoolCreate anyroc_hipMemPoolCreate
#define hipMemPoolDestroy anyroc_hipMemPoolDestroy
#define hipDeviceGetDefaultMemPool anyroc_hipDeviceGetDefaultMemPool
#define hipDeviceGetMemPool anyroc_hipDeviceGetMemPool
#define hipDeviceSetMemPool anyroc_hipDeviceSetMemPool
#define hipMallocFromPoolAsync anyroc_hipMallocFromPoolAsync
#define hipMemPoolTrimTo anyroc_hipMemPoolTrimTo
#define hipMemPoolGetAttribute anyroc_hipMemPoolGetAttribute
#define hipMemPoolSetAttribute anyroc_hipMemPoolSetAttribute
#define hipMemPoolSetAccess anyroc_hipMemPoolSetAccess
#define hipMemPoolGetAccess anyroc_hipMemPoolGetAccess
#define hipDeviceGetGraphMemAttribute anyroc_hipDeviceGetGraphMemAttribute
#define hipDeviceSetGraphMemAttribute anyroc_hipDeviceSetGraphMemAttribute
#define hipDeviceGraphMemTrim anyroc_hipDeviceGraphMemTrim
#define __hipRegisterFatBinary anyroc___hipRegisterFatBinary
#define __hipRegisterFunction anyroc___hipRegisterFunction
#define __hipRegisterVar anyroc___hipRegisterVar
#define __hipRegisterManagedVar anyroc___hipRegisterManagedVar
#define __hipUnregisterFatBinary anyroc___hipUnregisterFatBinary
#define __hipPushCallConfiguration anyroc___hipPushCallConfiguration
#define __hipPopCallConfiguration anyroc___hipPopCallConfiguration
#define hipDeviceReset anyroc_hipDeviceReset
#define hipSetDeviceFlags anyroc_hipSetDeviceFlags
#define hipGetDeviceFlags anyroc_hipGetDeviceFlags
#define hipDeviceSetLimit anyroc_hipDeviceSetLimit
#define hipDeviceGetLimit anyroc_hipDeviceGetLimit
#define hipDeviceSetCacheConfig anyroc_hipDeviceSetCacheConfig
#define hipDeviceGetCacheConfig anyroc_hipDeviceGetCacheConfig
#define hipDeviceSetSharedMemConfig anyroc_hipDeviceSetSharedMemConfig
#define hipDeviceGetSharedMemConfig anyroc_hipDeviceGetSharedMemConfig
#define hipGetErrorName anyroc_hipGetErrorName
#define hipGetErrorString anyroc_hipGetErrorString
#define hipDrvGetErrorName anyroc_hipDrvGetErrorName
#define hipDrvGetErrorString anyroc_hipDrvGetErrorString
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
#define hipStreamGetDevice anyroc_hipStreamGetDevice
#define hipGetStreamDeviceId anyroc_hipGetStreamDeviceId
#define hipStreamSynchronize anyroc_hipStreamSynchronize
#define hipStreamQuery anyroc_hipStreamQuery
#define hipStreamWaitEvent anyroc_hipStreamWaitEvent
#define hipGetSymbolAddress anyroc_hipGetSymbolAddress
#define hipGetSymbolSize anyroc_hipGetSymbolSize
#define hipMemcpyToSymbol anyroc_hipMemcpyToSymbol
#define hipMemcpyToSymbolAsync anyroc_hipMemcpyToSymbolAsync
#define hipMemcpyFromSymbol anyroc_hipMemcpyFromSymbol
#define hipMemcpyFromSymbolAsync anyroc_hipMemcpyFromSymbolAsync
#define hipIpcGetMemHandle anyroc_hipIpcGetMemHandle
#define hipIpcOpenMemHandle anyroc_hipIpcOpenMemHandle
#define hipIpcCloseMemHandle anyroc_hipIpcCloseMemHandle
#define hipIpcGetEventHandle anyroc_hipIpcGetEventHandle
#define hipIpcOpenEventHandle anyroc_hipIpcOpenEventHandle
#define hipProfilerStart anyroc_hipProfilerStart
#define hipProfilerStop anyroc_hipProfilerStop
#define hipMemGetAllocationGranularity anyroc_hipMemGetAllocationGranularity
#define hipMemCreate anyroc_hipMemCreate
#define hipMemRelease anyroc_hipMemRelease
#define hipMemRetainAllocationHandle anyroc_hipMemRetainAllocationHandle
#define hipMemGetAllocationPropertiesFromHandle anyroc_hipMemGetAllocationPropertiesFromHandle
#define hipMemAddressReserve anyroc_hipMemAddressReserve
#define hipMemAddressFree anyroc_hipMemAddressFree
#define hipMemMap anyroc_hipMemMap
#define hipMemUnmap anyroc_hipMemUnmap
#define hipMemSetAccess anyroc_hipMemSetAccess
#define hipMemGetAccess anyroc_hipMemGetAccess
#define hipMalloc3D anyroc_hipMalloc3D
#define hipMemcpy3D anyroc_hipMemcpy3D
#define hipMemcpy3DAsync anyroc_hipMemcpy3DAsync
#define hipDrvMemcpy3D anyroc_hipDrvMemcpy3D
#define hipDrvMemcpy3DAsync anyroc_hipDrvMemcpy3DAsync
#define hipMemcpyParam2D anyroc_hipMemcpyParam2D
#define hipDrvMemcpy2DUnaligned anyroc_hipDrvMemcpy2DUnaligned
#define hipMemcpyParam2DAsync anyroc_hipMemcpyParam2DAsync
#define hipMemset3D anyroc_hipMemset3D
#define hipMemset3DAsync anyroc_hipMemset3DAsync

#ifdef __cplusplus
// Default arguments.
hipError_t hipEventRecord(hipEvent_t, hipStream_t = 0);
hipError_t hipGraphReleaseUserObject(hipGraph_t, hipUserObject_t, unsigned = 1);
hipError_t hipGraphRetainUserObject(hipGraph_t, hipUserObject_t, unsigned = 1, unsigned = 0);
hipError_t hipMallocManaged(void **, size_t, unsigned = hipMemAttachGlobal);
hipError_t hipMemcpy2DAsync(void *, size_t, const void *, size_t, size_t, size_t, hipMemcpyKind, hipStream_t = 0);
hipError_t hipMemcpy3DAsync(const hipMemcpy3DParms *, hipStream_t = 0);
hipError_t hipMemcpyAsync(void *, const void *, size_t, hipMemcpyKind, hipStream_t = 0);
hipError_t hipMemcpyPeerAsync(void *, int, const void *, int, size_t, hipStream_t = 0);
hipError_t hipMemPrefetchAsync(const void *, size_t, int, hipStream_t = 0);
hipError_t hipMemset2DAsync(void *, size_t, int, size_t, size_t, hipStream_t = 0);
hipError_t hipMemset3DAsync(hipPitchedPtr, int, hipExtent, hipStream_t = 0);
hipError_t hipMemsetAsync(void *, int, size_t, hipStream_t = 0);
hipError_t hipMemsetD16Async(hipDeviceptr_t, unsigned short, size_t, hipStream_t = 0);
hipError_t hipMemsetD32Async(hipDeviceptr_t, int, size_t, hipStream_t = 0);
hipError_t hipMemsetD8Async(hipDeviceptr_t, unsigned char, size_t, hipStream_t = 0);
hipError_t hipStreamWaitEvent(hipStream_t, hipEvent_t, unsigned = 0);
hipError_t hipUserObjectRelease(hipUserObject_t, unsigned = 1);
hipError_t hipUserObjectRetain(hipUserObject_t, unsigned = 1);

// Typed pointers.
template <class T> inline hipError_t hipMalloc(T **ptr, size_t size) { return hipMalloc((void **)ptr, size); }
template <class T> inline hipError_t hipMallocAsync(T **dev_ptr, size_t size, hipStream_t stream) {
    return hipMallocAsync((void **)dev_ptr, size, stream);
}
template <class T> inline hipError_t hipMallocFromPoolAsync(T **dev_ptr, size_t size, hipMemPool_t mem_pool, hipStream_t stream) {
    return hipMallocFromPoolAsync((void **)dev_ptr, size, mem_pool, stream);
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
