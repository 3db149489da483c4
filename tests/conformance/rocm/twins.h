// When a type in one of our Rust tables may stand for a type in AMD's headers.

// The C functions, without the templates that overload them.
#define __HIP_DISABLE_CPP_FUNCTIONS__

#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <hipblaslt/hipblaslt.h>
#include <miopen/miopen.h>
#include <rocblas/rocblas.h>

#include <cstddef>
#include <type_traits>

// These keep their templates whatever is defined.
#define hipMallocAsync (hipError_t (*)(void**, size_t, hipStream_t))hipMallocAsync
#define hipMallocFromPoolAsync (hipError_t (*)(void**, size_t, hipMemPool_t, hipStream_t))hipMallocFromPoolAsync

using c_char = char;
using c_int = int;
using c_uint = unsigned;
using c_void = void;
using u8 = uint8_t;
using u16 = uint16_t;
using u64 = uint64_t;
using i64 = int64_t;
using usize = size_t;
using f32 = float;
using HostFunction = hipHostFn_t;
using DeviceProperties = hipDeviceProp_tR0600;
using PointerAttributes = hipPointerAttribute_t;
using PoolProperties = hipMemPoolProps;
using PhysicalProperties = hipMemAllocationProp;
using AccessRule = hipMemAccessDesc;
using NodeAttribute = hipKernelNodeAttrValue;
using HostNode = hipHostNodeParams;
using AllocationNode = hipMemAllocNodeParams;
using HipKernel = hipKernelNodeParams;
using HipCopy = hipMemcpy3DParms;
using HipFill = hipMemsetParams;
using Solution = miopenConvSolution_t;
using Found = miopenConvAlgoPerf_t;

struct Handle;
template <class Pointee> struct Mut;
template <class Pointee> struct Const;

template <class Rust, class C> constexpr bool twins = std::is_same_v<Rust, C>;
template <class C> constexpr bool twins<Handle, C> = std::is_pointer_v<C>;
template <class C> constexpr bool twins<c_int, C> = std::is_same_v<C, int> || (std::is_enum_v<C> && sizeof(C) == sizeof(int));
template <> constexpr bool twins<c_void, hipblasLtMatmulHeuristicResult_t> = true;
template <> constexpr bool twins<c_void, hipblasLtMatmulAlgo_t> = true;
template <> constexpr bool twins<u64, unsigned long long> = true;
template <class Rust, class C> constexpr bool twins<Mut<Rust>, C*> = twins<Rust, C>;
template <class Rust, class C> constexpr bool twins<Const<Rust>, const C*> = twins<Rust, C>;

template <class Result, class... Arguments> struct Signature {
    template <class CResult, class... CArguments> static constexpr bool fits(CResult (*)(CArguments...)) {
        if constexpr (sizeof...(Arguments) == sizeof...(CArguments)) return twins<Result, CResult> && (twins<Arguments, CArguments> && ...);
        return false;
    }
};

static_assert(Signature<c_int, Mut<c_int>>::fits(hipGetDevice));
static_assert(!Signature<c_int>::fits(hipGetDevice) && !Signature<c_int, c_int>::fits(hipGetDevice));
static_assert(!Signature<c_int, Mut<usize>>::fits(hipGetDevice) && !Signature<c_int, Const<c_int>>::fits(hipGetDevice));

#define LAYOUT(type, size, alignment) static_assert(sizeof(type) == size && alignof(type) == alignment);
#define FIELD(type, field, offset, size) static_assert(offsetof(type, field) == offset && sizeof(type::field) == size);
