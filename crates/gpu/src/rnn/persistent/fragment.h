// The persistent kernel's unit of weights: 16 rows by one K step of 64 bytes, spread over a warp. A lane has the
// 16-byte vector `lane % 4` of row `lane / 4`, and on warps of 32 that of the row 8 further on too. It multiplies them
// by the same vector of a sample's operand, so both operands are read 16 bytes at a time.
#pragma once

#include "tile/mma.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
using T = f32;
constexpr bool TENSOR_CORES = false;
#endif

// On tensor cores an f32 is three planes of bf16, as in tile/bf16x3.h.
constexpr bool SPLITS_F32 = TENSOR_CORES && sizeof(T) == 4;
constexpr int PLANES = SPLITS_F32 ? 3 : 1;
typedef Conditional<SPLITS_F32, bf16, T> Element;

constexpr int VECTOR = 16 / sizeof(Element), K_STEP = 4 * VECTOR, LANE_VECTORS = 64 / WAVE;

// With TENSOR_CORES, a lane's two vectors are shuffled into the A operands of two mma.sync.
constexpr int FRAGMENT_PARTS = PLANES * LANE_VECTORS;

INLINE u32 fragment_row(int vector, u32 lane) { return lane / 4 + 8 * vector; }

// Both factors are multiplied by this before they are split, so that no plane of any f32 is subnormal. A product over
// 2^80 then overflows, and the kernel computes a result that is not finite again in plain f32.
constexpr f32 SPLIT_SCALE = 0x1p24f;

// A number as the product reads it. One that cannot be split has NaN in its first plane, and its bits in the others.
struct Planes {
    Element of[PLANES];

    template <class Value>
    static INLINE Planes from(Value value) {
        if constexpr (SPLITS_F32) {
            Planes planes;
            f32 rest = value * SPLIT_SCALE;
            u32 bits = bit_cast<u32>((f32)value), escape[] = {0x7fff, bits >> 16, bits & 0xffff};
            UNROLL_FOR (int plane = 0; plane < PLANES; plane++) {
                bf16 part = to_bf16(rest);
                rest -= widen(part);
                planes.of[plane] = convert<Element>(fabs(value) < 0x1p100f ? part : bf16{(u16)escape[plane]});
            }
            return planes;
        } else {
            return {{value}};
        }
    }

    INLINE f32 joined() const {
        bf16 parts[3];
        UNROLL_FOR (int plane = 0; plane < 3; plane++) parts[plane] = convert<bf16>(of[plane % PLANES]);
        if (parts[0].bits == 0x7fff) return bit_cast<f32>((u32)parts[1].bits << 16 | parts[2].bits);
        return (widen(parts[0]) + (widen(parts[1]) + widen(parts[2]))) * (1 / SPLIT_SCALE);
    }
};
