// One step of an f32 product without bf16 parts, for a warp whose factors span more exponents than those can.
#pragma once

// sums += A * B for 8 columns. A thread has 8 depths of two rows of A, and the same depths of one column of B.
INLINE void multiply_unsplit(f32* sums, const u32 (&a)[16], const f32 (&b)[8]) {
    auto a_at = [&](int row, int depth) { return a[depth / 2 * 4 + 2 * row + depth % 2]; };
#if HAS_FAST_F64 && defined(__CUDA_ARCH__)
    f64 products[4] = {};
    UNROLL_FOR (int first = 0; first < 8; first += 4) {
        f64 x[8], y[4];
        UNROLL_FOR (int n = 0; n < 8; n++)
            x[n] = bit_cast<f32>(a_at(n % 2, first + n / 2)), y[n / 2] = b[first + n / 2];
        asm("mma.sync.aligned.m16n8k16.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7, %8, %9, %10, %11}, "
            "{%12, %13, %14, %15}, {%0, %1, %2, %3};"
            : "+d"(products[0]), "+d"(products[1]), "+d"(products[2]), "+d"(products[3])
            : "d"(x[0]), "d"(x[1]), "d"(x[2]), "d"(x[3]), "d"(x[4]), "d"(x[5]), "d"(x[6]), "d"(x[7]), "d"(y[0]),
              "d"(y[1]), "d"(y[2]), "d"(y[3]));
    }
#else
    f32 products[4] = {};
    NO_UNROLL_FOR (u32 lane = threadIdx.x % 32, owner = 0; owner < 4; owner++) {
        UNROLL_FOR (int depth = 0; depth < 8; depth++) {
            f32 x[2], y[2];
            UNROLL_FOR (int n = 0; n < 2; n++) {
                x[n] = bit_cast<f32>(hopper::from_lane(a_at(n, depth), lane / 4 * 4 + owner));
                y[n] = bit_cast<f32>(hopper::from_lane(bit_cast<u32>(b[depth]), lane % 4 * 8 + 4 * n + owner));
            }
            UNROLL_FOR (int n = 0; n < 4; n++) products[n] += x[n / 2] * y[n % 2];
        }
    }
#endif
    UNROLL_FOR (int n = 0; n < 4; n++) sums[n] += (f32)products[n];
}

// `a` has the thread's numbers in the order of a wgmma's fragment. B's are put together again from the stage.
INLINE void multiply_step_unsplit(f32 (&sums)[SUMS], const u32 (&a)[16], const Stage& stage, const ScaleOfB& scale) {
    u32 row = threadIdx.x % 8, word = swizzled(row, threadIdx.x % 32 / 8 * 4);
    NO_UNROLL_FOR (u32 first = 0; first < COLUMNS; first += 16) {
        u32 parts[2][3][4];
        UNROLL_FOR (int n = 0; n < 6; n++)
            hopper::load_fragment(parts[n / 3][n % 3], &stage.b[n % 3 % PLANES][first + n / 3 * 8 + row][word]);
        auto part = [&](int n, int plane) { return unpack_bf16(parts[n / 8][plane][n % 8 / 2], n % 2); };
        f32 b[2][8];
        if (scale.is_split()) {
            UNROLL_FOR (int n = 0; n < 16; n++)
                b[n / 8][n % 8] = (part(n, 2) + part(n, 1) + part(n, 0)) * power_of_two(-scale.shift);
        } else {
            UNROLL_FOR (int n = 0; n < 16; n++)
                b[n / 8][n % 8] = bit_cast<f32>(bit_cast<u32>(part(n, 0)) | bit_cast<u32>(part(n, 1)) >> 16);
        }
        UNROLL_FOR (int block = 0; block < 2; block++) multiply_unsplit(sums + 4 * block, a, b[block]);
        // Registers cannot be indexed, so the sums rotate. Unrolled, this loop makes the tensor cores' path spill.
        f32 front[8];
        UNROLL_FOR (int n = 0; n < 8; n++) front[n] = sums[n];
        UNROLL_FOR (int n = 0; n < SUMS; n++) sums[n] = n + 8 < SUMS ? sums[(n + 8) % SUMS] : front[n % 8];
    }
}
