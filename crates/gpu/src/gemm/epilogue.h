// A matmul's epilogue, as ops/matmul/epilogue.rs defines it, on vectors of WIDTH rows of one column.
#pragma once

#include "tile/activation.h"
#include "tile/common.h"

#ifndef ENTRY                        // The planner defines these. The values here let the file parse alone.
typedef f16 Out, Addend, Bias, Aux;  // Out: D. Addend: C.
typedef f32 Scalar, Scale, Compute;  // Scalar: alpha and beta. Scale: the scales and amax.
constexpr int WIDTH = 8;
constexpr Broadcasts FACTORS = {};
constexpr auto BIAS = Broadcast::PerRow;
constexpr auto ACTIVATION = Activation::Gelu;
constexpr bool HAS_C = true, READS_AUX = false, WRITES_AUX = true, HAS_AMAX = true;
#endif

enum Factor { ALPHA, SCALE_A, SCALE_B, BETA, SCALE_C, SCALE_D, SCALE_AUX, FACTOR_COUNT };

template <Factor WHICH, Broadcast ALONG>
constexpr bool IS = FACTORS.of[WHICH] == ALONG;
template <Broadcast ALONG>
constexpr int PRODUCT_FACTORS = IS<ALPHA, ALONG> + IS<SCALE_A, ALONG> + IS<SCALE_B, ALONG>;

template <class T>
struct Matrices {
    T* first;
    i64 leading, batch_stride;

    INLINE T* at(u64 entry, u64 row, u64 column) const { return first + entry * batch_stride + column * leading + row; }
};

// The planner rounds it, since the compiler would repeat a conversion in every loop.
struct alignas(8) Number {
    Compute value;
};

struct EpilogueParams {
    Matrices<const Addend> c;
    Matrices<Out> d;
    Matrices<Aux> aux;
    const void* factors[FACTOR_COUNT];
    const Bias* bias;
    void* amax;  // It starts as 0.
    Number alpha, beta, coefficients[4];
    u64 rows, columns;
};

typedef Vector<Compute, WIDTH> Values;

struct MatmulEpilogue {
    // The bits of magnitudes order as the numbers do, with NaN last.
    typedef Conditional<sizeof(Compute) == 4, u32, u64> Magnitude;
    static constexpr bool HAS_ROW_FACTORS = PRODUCT_FACTORS<Broadcast::PerRow> > 0;

    const EpilogueParams& p;
    Compute alpha, beta, scale_d, scale_aux;
    Magnitude largest = 0;

    // What all columns share.
    struct Rows {
        Vector<Bias, WIDTH> bias;
        Values factors;
    };

    // What is read for one vector, which a kernel can load early.
    struct Inputs {
        Vector<Addend, WIDTH> c;
        Vector<Aux, WIDTH> aux;
    };

    // 1 unless the factor is broadcast in this way.
    template <Factor WHICH, Broadcast ALONG>
    INLINE Compute factor(u64 at = 0) const {
        typedef Conditional<WHICH == ALPHA || WHICH == BETA, Scalar, Scale> T;
        if constexpr (IS<WHICH, ALONG>) return convert<Compute>(((const T*)p.factors[WHICH])[at]);
        else return 1;
    }

    template <Broadcast ALONG>
    INLINE Compute times_product_factors(Compute x, u64 at = 0) const {
        return x * factor<ALPHA, ALONG>(at) * factor<SCALE_A, ALONG>(at) * factor<SCALE_B, ALONG>(at);
    }

    INLINE MatmulEpilogue(const EpilogueParams& p) : p(p) {
        constexpr auto ONE = Broadcast::Scalar;
        alpha = times_product_factors<ONE>(p.alpha.value);
        beta = p.beta.value * factor<BETA, ONE>() * factor<SCALE_C, ONE>();
        scale_d = factor<SCALE_D, ONE>(), scale_aux = factor<SCALE_AUX, ONE>();
    }

    INLINE Rows load_rows(u64 row) const {
        Rows rows = {};
        if (BIAS == Broadcast::PerRow) rows.bias = load<WIDTH>(p.bias + row);
        UNROLL_FOR (int e = 0; e < WIDTH && HAS_ROW_FACTORS; e++)
            rows.factors.at[e] = times_product_factors<Broadcast::PerRow>(1, row + e);
        return rows;
    }

    INLINE Inputs load_inputs(u64 entry, u64 row, u64 column, bool exists = true) const {
        return {load_or_zero<WIDTH>(p.c.at(entry, row, column), HAS_C && exists),
                load_or_zero<WIDTH>(p.aux.at(entry, row, column), READS_AUX && exists)};
    }

    template <class T>
    static INLINE void store_scaled(T* to, const Values& values, Compute scale) {
        Vector<T, WIDTH> rounded;
        UNROLL_FOR (int e = 0; e < WIDTH; e++) rounded.at[e] = convert<T>(scale * values.at[e]);
        store(to, rounded);
    }

    INLINE void apply(Values x, const Rows& rows, const Inputs& inputs, u64 entry, u64 row, u64 column) {
        // A problem leaves out what a 0 on the host multiplies.
        constexpr bool ALPHA_MAY_BE_0 = !IS<ALPHA, Broadcast::None>, BETA_MAY_BE_0 = !IS<BETA, Broadcast::None>;
        Compute column_factor = times_product_factors<Broadcast::PerColumn>(alpha, column);
        Compute column_bias = BIAS == Broadcast::PerColumn ? convert<Compute>(p.bias[column]) : (Compute)-0.0;
        UNROLL_FOR (int e = 0; e < WIDTH; e++) {
            Compute scale = HAS_ROW_FACTORS ? column_factor * rows.factors.at[e] : column_factor;
            Compute sum = BIAS == Broadcast::PerRow ? convert<Compute>(rows.bias.at[e]) : column_bias;
            if (HAS_C && !(BETA_MAY_BE_0 && beta == 0)) sum += beta * convert<Compute>(inputs.c.at[e]);
            x.at[e] = sum + scale * (ALPHA_MAY_BE_0 && scale == 0 ? 0 : x.at[e]);
        }
        if (WRITES_AUX) store_scaled(p.aux.at(entry, row, column), x, scale_aux);
        auto [first, second, third, epsilon] = p.coefficients;
        Coefficients<Compute> coefficients = {first.value, second.value, third.value, epsilon.value};
        UNROLL_FOR (int e = 0; e < WIDTH; e++) {
            x.at[e] = READS_AUX ? gradient_at<ACTIVATION>(x.at[e], convert<Compute>(inputs.aux.at[e]), coefficients)
                                : activate<ACTIVATION>(x.at[e], coefficients);
            if (HAS_AMAX) largest = max_of(largest, bit_cast<Magnitude>(x.at[e]) << 1 >> 1);
        }
        store_scaled(p.d.at(entry, row, column), x, scale_d);
    }

    // The whole warp must call it, once.
    INLINE void finish() {
        if constexpr (HAS_AMAX) {
            typedef Conditional<sizeof(Scale) == 4, u32, u64> Bits;
            UNROLL_FOR (int mask = WAVE / 2; mask > 0; mask /= 2) largest = max_of(largest, shuffle_xor(largest, mask));
            Bits bits = bit_cast<Bits>(convert<Scale>(bit_cast<Compute>(largest)));
            // Most warps need no atomic, and a stale value only costs one.
            if (threadIdx.x % WAVE == 0 && bits > *(volatile Bits*)p.amax) atomicMax((Bits*)p.amax, bits);
        }
    }
};
