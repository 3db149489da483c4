// What C++ written for ROCm's headers leans on: overloads, default arguments, and the number and vector types.
#define __HIP_PLATFORM_AMD__ 1
#include <hip/hip_complex.h>
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>
#include <hip/hip_version.h>
#include <miopen/version.h>
#include <rocblas.h>
#include <rocm_version.h>

#include <sstream>

#include "check.h"

static_assert(HIP_VERSION >= 70200000 && ROCBLAS_VERSION_MAJOR == 5 && MIOPEN_VERSION_MAJOR == 3, "versions");
static_assert(ROCM_VERSION_MAJOR == 7 && ROCM_VERSION_MINOR == 2, "the release");

template <class T> constexpr bool laid_out(size_t size, size_t alignment) {
    return sizeof(T) == size && alignof(T) == alignment && std::is_trivial<T>::value;
}
static_assert(laid_out<rocblas_float_complex>(8, 4) && laid_out<rocblas_double_complex>(16, 8), "as in C");
static_assert(laid_out<rocblas_bfloat16>(2, 2) && laid_out<rocblas_half>(2, 2) && laid_out<__half>(2, 2), "as in C");
static_assert(laid_out<float2>(8, 8) && laid_out<float3>(12, 4) && laid_out<double4>(32, 32), "as in ROCm");

__host__ __device__ __forceinline__ int twice(int value) { return 2 * value; }

static void overloads_and_defaults() {
    float *device, *pinned, *pitched;
    size_t pitch;
    struct hipDeviceProp_t properties;
    enum hipMemcpyKind down = hipMemcpyDeviceToHost;
    OK(hipGetDeviceProperties(&properties, 0));
    OK(hipMalloc(&device, 2 * sizeof *device));
    OK(hipHostMalloc(&pinned, 2 * sizeof *pinned));
    OK(hipMallocPitch(&pitched, &pitch, 12, 2));
    OK(hipMemsetAsync(device, 0, 2 * sizeof *device));
    OK(hipMemsetD32Async(device, 0x40400000, 1));
    // As in ROCm, this is one function and not a set of overloads, so its address has a type.
    auto copy = &hipMemcpyAsync;
    OK(copy(pinned, device, sizeof *device, down, nullptr));
    OK(hipMemcpyAsync(pinned + 1, device + 1, sizeof *device, down));
    OK(hipDeviceSynchronize());
    CHECK(pinned[0] == 3 && pinned[1] == 0 && twice(2) == 4);
    OK(hipFree(device));
    OK(hipFree(pitched));
    OK(hipHostFree(pinned));
}

static void rocblas_complex_numbers() {
    rocblas_float_complex a(3, 4), b = {1, -2}, one = 1;
    CHECK(a.real() == 3 && std::imag(a) == 4 && a.x == 3 && one.y == 0);
    CHECK(a + b == rocblas_float_complex(4, 2) && a - b == rocblas_float_complex(2, 6));
    CHECK(a * b == rocblas_float_complex(11, -2) && a / b == rocblas_float_complex(-1, 2));
    CHECK(2 * a == a + a && a / 2.0 == rocblas_float_complex(1.5, 2) && -one == -1 && a != 3);
    CHECK(std::abs(a) == 5 && std::norm(a) == 25 && asum(b) == 3 && std::conj(a).y == -4);
    CHECK((a *= b).x == 11 && (a /= b).y == 4);
    std::complex<double> standard = rocblas_double_complex(b);
    CHECK(standard == std::complex<double>(1, -2) && rocblas_double_complex(standard).y == -2);
    rocblas_float_complex huge(3e30f, 3e30f);
    CHECK(std::abs(huge / huge - 1) < 1e-6f);
    std::ostringstream text;
    text << b << ' ' << rocblas_bfloat16(1.5f);
    CHECK(text.str() == "(1,-2) 1.5");
}

static void hip_vectors_and_complex_numbers() {
    hipFloatComplex a = make_hipFloatComplex(3, 4), b(1, -2);
    CHECK(hipCmulf(a, b) == float2(11, -2) && hipCdivf(a, b) == float2(-1, 2) && hipCabsf(a) == 5);
    CHECK(hipCfma(hipComplexFloatToDouble(a), hipConj(double2(3, 4)), double2(1, 1)) == double2(26, 1));
    CHECK(a * b == float2(3, -8) && (a += 1) == float2(4, 5) && -make_int4(1, 2, 3, 4) * 2 == int4(-2, -4, -6, -8));
    CHECK(dim3(5).x == 5 && dim3(5).z == 1);
}

static void bfloat16() {
    typedef rocblas_bfloat16 bf16;
    bf16 bits = {0x3f80}, zeros[2] = {0}, three(3);
    CHECK(bits == 1 && zeros[1] == 0 && bf16(0).data == 0 && bf16{2.f}.data == 0x4000);
    CHECK((three * three - bits).data == 0x4100 && (three /= bf16(2)) == 1.5f && -three < bits);
    const float tie = 1 + 3.f / 256;
    CHECK(bf16(tie).data == 0x3f82 && bf16(tie, bf16::rocblas_round_near_zero).data == 0x3f81);
    CHECK(bf16(1.0077f, bf16::rocblas_truncate).data == 0x3f80 && std::isinf(bf16(FLT_MAX)));
    // A NaN whose payload is all in the lower half.
    const uint32_t faint = 0x7f800001;
    float nan;
    memcpy(&nan, &faint, sizeof nan);
    CHECK(std::isnan(bf16(nan)) && std::isnan(bf16(nan, bf16::rocblas_truncate)));
}

// Every value survives the round trip, and the midpoint of two neighbours goes to the even one.
static void every_half() {
    int wrong = 0;
    for (unsigned short bits = 0; bits < 0x7c00; bits++) {
        const float value = __ushort_as_half(bits), next = bits < 0x7bff ? (float)__ushort_as_half(bits + 1) : 65536;
        wrong += value != narrow_value(bits, 10) || __half_as_ushort(__float2half(-value)) != (bits | 0x8000);
        wrong += __half_as_ushort((value + next) / 2) != bits + bits % 2;
    }
    CHECK(wrong == 0 && std::isnan(__half2float(NAN)) && __half2float(-INFINITY) == -INFINITY);
}

int main() {
    overloads_and_defaults();
    rocblas_complex_numbers();
    hip_vectors_and_complex_numbers();
    bfloat16();
    every_half();
    return finish();
}
