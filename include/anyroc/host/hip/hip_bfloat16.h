// hip_bfloat16, the upper 16 bits of a float. In C++ it stores a number, and arithmetic on it is done in float.
#ifndef ANYROC_HIP_BFLOAT16_H
#define ANYROC_HIP_BFLOAT16_H

#include <hip/hip_common.h>
#include <stdint.h>

typedef struct hip_bfloat16 {
    uint16_t data;

#if defined(__cplusplus) && __cplusplus >= 201103L
    enum truncate_t { truncate };

    hip_bfloat16() = default;
    __host__ __device__ explicit hip_bfloat16(float value) : data(upper_half(value, true)) {}
    __host__ __device__ explicit hip_bfloat16(float value, truncate_t) : data(upper_half(value, false)) {}
    __host__ __device__ static hip_bfloat16 round_to_bfloat16(float value) { return hip_bfloat16(value); }

    __host__ __device__ operator float() const {
        const uint32_t bits = (uint32_t)data << 16;
        float value;
        return __builtin_memcpy(&value, &bits, sizeof value), value;
    }

    __host__ __device__ hip_bfloat16 &operator=(float value) { return *this = hip_bfloat16(value); }
    __host__ __device__ hip_bfloat16 &operator+=(float other) { return *this = *this + other; }
    __host__ __device__ hip_bfloat16 &operator-=(float other) { return *this = *this - other; }
    __host__ __device__ hip_bfloat16 &operator*=(float other) { return *this = *this * other; }
    __host__ __device__ hip_bfloat16 &operator/=(float other) { return *this = *this / other; }

  private:
    // Rounding is to nearest, with ties to even. A NaN stays one.
    __host__ __device__ static uint16_t upper_half(float value, bool rounds) {
        uint32_t bits;
        __builtin_memcpy(&bits, &value, sizeof bits);
        if ((bits & 0x7fffffff) > 0x7f800000) return (uint16_t)(bits >> 16 | 0x40);
        return (uint16_t)((rounds ? bits + 0x7fff + (bits >> 16 & 1) : bits) >> 16);
    }
#endif
} hip_bfloat16;

#endif
