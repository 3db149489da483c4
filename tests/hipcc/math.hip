// Math, half and bf16, conversions and integer intrinsics, against the host's results in higher precision.

#include <hip/hip_bf16.h>
#include <hip/hip_complex.h>
#include <hip/hip_fp16.h>

#include <cfenv>
#include <cmath>
#include <limits>

#include "check.h"

constexpr int POINTS = 256;

double point(int t, double low, double high) { return low + (high - low) * (t * 89 % POINTS) / POINTS; }

template <class T, class OnDevice, class OnHost>
void compare(const char* what, int line, double low, double high, double ulps, OnDevice on_device, OnHost on_host) {
    std::vector<T> points(POINTS);
    for (int t = 0; t < POINTS; t++) points[t] = point(t, low, high);
    Array<T> array(points);
    auto results = evaluate<T>(1, POINTS, [=, x = array.data] __device__(int t) { return on_device(x[t]); });
    for (int t = 0; t < POINTS; t++) {
        long double exact = on_host((long double)points[t]), error = std::fabs(results[t] - exact);
        bool is_close = results[t] == T(exact) || error <= ulps * std::numeric_limits<T>::epsilon() * std::fabs(exact);
        if (check(is_close || (std::isnan(results[t]) && std::isnan(exact)), what, __FILE__, line)) continue;
        std::fprintf(stderr, "  at %.17g: %.17g, not %.17Lg\n", double(points[t]), double(results[t]), exact);
        break;
    }
}

#define CLOSE(T, low, high, ulps, on_device, on_host)                                    \
    compare<T>(                                                                          \
        #on_device, __LINE__, low, high, ulps, [] __device__(T x) { return on_device; }, \
        [](long double x) { return on_host; })
#define SAME(low, high, ulps, expression) CLOSE(T, low, high, ulps, expression, expression)

template <class T>
__host__ __device__ T second_results(T x) {
    int exponent, quotient;
    T whole, fraction = std::modf(x, &whole), mantissa = std::frexp(x, &exponent);
    std::remquo(x, T(0.75), &quotient);
    return whole + 2 * fraction + mantissa + 100 * exponent + 1000 * (quotient % 8);
}

template <class T>
void test_library() {
    using namespace std;
    SAME(-1000, 1000, 4, sin(x));
    SAME(-20, 20, 5, tan(x));
    SAME(-1.2, 1.2, 4, acos(x));
    SAME(-9, 9, 4, atan2(x, 1 - x));
    SAME(-80, 80, 3, exp(x));
    SAME(-1, 50, 3, log(x) * 2);
    SAME(0, 1e-3, 3, log1p(x) + expm1(x));
    SAME(0, 30, 5, pow(x, x / 2));
    SAME(-3, 3, 5, pow(x, 3));
    SAME(-5, 5, 3, tanh(x));
    SAME(-3, 8, 6, erfc(x));
    SAME(0.1, 30, 12, tgamma(x));
    SAME(-100, 100, 2, cbrt(x));
    SAME(-1, 1e9, 0.5, sqrt(x));
    SAME(-100, 100, 0.5, 3 / x);
    SAME(-1e9, 1e9, 0, fmod(x, decltype(x)(0.375)));
    SAME(-16, 16, 0, round(x) + 100 * rint(x) + 10000 * floor(x));
    SAME(-16, 16, 0, ldexp(x, int(x)));
    CLOSE(T, 1, 100, 2, second_results(x), second_results(double(x)));
    CLOSE(T, 0.1, 100, 2, rsqrt(x), 1 / sqrt(x));
}

template <class To, class From>
To rounded(From value, int mode) {
    volatile From input = value;
    std::fesetround(mode);
    volatile To result = input;
    std::fesetround(FE_TONEAREST);
    return result;
}

__host__ __device__ long long noise(int t) {
    return t < 2 ? ~0ull >> 1 ^ -t : (t * 0x9e3779b97f4a7c15ull) >> t % 40 ^ -(t & 1);
}

void test_conversions() {
    EACH_THREAD(256, __ll2float_rd(noise(t)) / 4, rounded<float>(noise(t), FE_DOWNWARD) / 4);
    EACH_THREAD(256, __ll2double_ru(noise(t)) / 4, rounded<double>(noise(t), FE_UPWARD) / 4);
    EACH_THREAD(256, __int2float_rz(noise(t)), rounded<float>(int(noise(t)), FE_TOWARDZERO));
    EACH_THREAD(256, __uint2float_ru(noise(t)), rounded<float>(unsigned(noise(t)), FE_UPWARD));
    EACH_THREAD(256, __double2float_rd(int(noise(t))), rounded<float>(double(int(noise(t))), FE_DOWNWARD));
    EACH_THREAD(8, float(__float2half_rz(-2049.f - 2 * t)), -2048 - 2 * t);
    EACH_THREAD(8, float(__float2half_ru(2048.5f + 2 * t)), 2050 + 2 * t);
    EACH_THREAD(8, float(__float2half_rd(1e6f + t)), 65504);
    // Ties go to even.
    EACH_THREAD(8, float(__float2half(2049.f + 2 * t)), 2048 + (t + 1) / 2 * 4);
    EACH_THREAD(8, float(__float2bfloat16(257.f + 2 * t)), 256 + (t + 1) / 2 * 4);
}

void test_narrow_types() {
    EACH_THREAD(40, float(__hfma(__half(t), __half(3), __half(1)) / __half(0.5f)), 6 * t + 2);
    EACH_THREAD(40, __high2float(__hmul2(__floats2half2_rn(1, t), __floats2half2_rn(2, -4))), -4 * t);
    EACH_THREAD(40, float(hsqrt(__half(t * t))) + __low2float(h2floor(__float2half2_rn(t + 0.5f))), 2 * t);
    EACH_THREAD(10, float(hexp2(__half(t))) + __hisnan(hlog(__half(-1 - t))), (1 << t) + 1);
    EACH_THREAD(40, float(__shfl_xor(__half(t), 1)), t ^ 1);
    EACH_THREAD(16, float(__hip_bfloat16(float(t)) * __hip_bfloat16(3.f) + __hip_bfloat16(1.f)), 3 * t + 1);
    EACH_THREAD(40, amd_mixed_dot(__floats2half2_rn(t, 2), __floats2half2_rn(2000, 3), 1.f, false), 2000 * t + 7);
    EACH_THREAD(40, hipCimagf(hipCmulf(make_hipFloatComplex(t, 1), make_hipFloatComplex(2, 3))), 3 * t + 2);
}

// The one line of AMD's assembly in ggml.
__device__ float dot_in_assembly(__half2 a, __half2 b, float sum) {
#ifdef __gfx1030__
    asm volatile("v_dot2_f32_f16 %0, %1, %2, %0" : "+v"(sum) : "v"(a), "v"(b));
    return sum;
#else
    return amd_mixed_dot(a, b, sum, false);
#endif
}

// Several statements and results, with a tied operand and constants.
__device__ float steps_in_assembly(float x, unsigned bits) {
#ifdef __gfx1030__
    asm("v_mul_f32_e32 %0, 0.5, %0\n v_fmac_f32 %0, %2, %2\n v_bfe_u32 %1, %1, 1, 0x3"
        : "+&v"(x), "+&v"(bits)
        : "v"(3.f));
    return x + bits;
#else
    return x / 2 + 9 + (bits >> 1 & 7);
#endif
}

void test_integers() {
    EACH_THREAD(64, steps_in_assembly(4 * t, t), 2 * t + 9 + (t >> 1 & 7));
    // The last bit breaks a tie.
    EACH_THREAD(64, (__int128(float((__int128(0x1000001) << 70 | t % 2) * (t < 32 ? -1 : 1))) >> 70),
                (0x1000000 + 2 * (t % 2)) * (t < 32 ? -1 : 1));
    EACH_THREAD(64, __uint128_t(double(__uint128_t(12345) << 2 * t / 3 << 50) * 3) / 3 >> 2 * t / 3 >> 50, 12345);
    EACH_THREAD(64, amd_mixed_dot(make_char4(-t, 2, -128, 4), make_char4(3, -1, -128, t), 5, false), t + 16387);
    EACH_THREAD(64, amd_mixed_dot(make_uchar4(255, 0, 0, t), make_uchar4(255, 9, 9, 2), 0u, false), 65025 + 2 * t);
    EACH_THREAD(64, amd_mixed_dot(make_char4(t, 0, 0, 0), make_char4(1, 0, 0, 0), INT_MAX - 9, true),
                INT_MAX - std::max(9 - t, 0));
    EACH_THREAD(8, dot_in_assembly(__floats2half2_rn(t, 2), __floats2half2_rn(5, 3), 1), 5 * t + 7);
    EACH_THREAD(16, __builtin_amdgcn_perm(0x87060504, 0x03028100, t << 8 | 0x070c0001) >> 8,
                0x870000 | (t == 1                        ? 0x81
                            : t == 7                      ? 0x87
                            : t < 8                       ? t
                            : t == 8 || t == 11 || t > 12 ? 255
                                                          : 0));
    EACH_THREAD(8, __byte_perm(0x03020100, 0x07060504, t), t);
    EACH_THREAD(33, __clz(0xffffffffull >> t) + 100 * __popc(0xffffffffull >> t), t + 100 * (32 - t));
    EACH_THREAD(32, __brev(1u << t) + __ffs(1u << t), (1u << (31 - t)) + t + 1);
    EACH_THREAD(64, __mul24(-t, 0x7f000003) + __umulhi(t << 20, 1 << 14), t);
    EACH_THREAD(32, __funnelshift_r(0x80000000, 1, t), unsigned(0x180000000 >> t));
}

int main() {
    test_library<float>();
    test_library<double>();
    CLOSE(float, -5, 5, 16, __expf(x), std::exp(x));
    CLOSE(float, 0.5, 2.5, 16, __sinf(x), std::sin(x));
    CLOSE(float, 1, 9, 2, __fdividef(1, x), 1 / x);
    CLOSE(float, -2, 2, 8, normcdff(x), std::erfc(-x / std::sqrt(2.L)) / 2);
    CLOSE(double, -1, 1, 4, ({
              double s, c;
              sincos(x, &s, &c);
              3 * c + s;
          }),
          3 * std::cos(x) + std::sin(x));
    // Denormals are kept.
    CLOSE(float, 1, 9, 0, x * 0x1p-70f * 0x1p-70f * 0x1p100f, x * 0x1p-40L);
    test_conversions();
    test_narrow_types();
    test_integers();
    return failures != 0;
}
