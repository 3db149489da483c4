// The f32 functions that the CPU's device library has its own code for, against libm in f64.

#include <cmath>
#include <cstring>
#include <random>

#include "../check.h"

// Every kind of bit pattern, and as many ordinary numbers.
std::vector<float> samples(unsigned seed) {
    std::mt19937 random(seed);
    const float special[] = {0,        -0.f,      1,   -1,     2,       -3,       0.5f,  -0.5f,
                             INFINITY, -INFINITY, NAN, 1e-45f, 3.4e38f, -3.4e38f, 88.7f, -103.f};
    std::vector<float> values;
    for (unsigned at = 0; at < 256; at++) values.push_back(special[seed % 2 ? at % 16 : at / 16]);
    // The floats that are nearest to a multiple of pi / 2.
    values.insert(values.end(), {0x1.f37c8ap95f, 0x1.47d0fep34f, 0x1.f9cbe2p7f, 0x1.921fb6p0f});
    while (values.size() < 1 << 17) {
        unsigned bits = random();
        std::memcpy(&values.emplace_back(), &bits, sizeof bits);
        values.push_back(std::ldexp(std::uniform_real_distribution<float>(-1, 1)(random), random() % 9));
    }
    return values;
}

double error_in_ulp(float got, double exact) {
    float rounded = exact;
    if (std::isnan(exact) || std::isnan(got)) return std::isnan(exact) && std::isnan(got) ? 0 : INFINITY;
    if (std::signbit(got) != std::signbit(rounded)) return INFINITY;
    return got == rounded ? 0 : std::fabs(got - exact) / std::ldexp(1.0, std::max(std::ilogb(exact), -126) - 23);
}

const std::vector<float> X = samples(1), Y = samples(2);

template <class Device, class Host>
void compare(const char* name, double limit, Device on_device, Host on_host) {
    Array<float> x(X), y(Y);
    auto results = evaluate<float>(X.size() / 256, 256,
                                   [=, x = x.data, y = y.data] __device__(int t) { return on_device(x[t], y[t]); });
    for (size_t at = 0; at < X.size(); at++) {
        double exact = on_host(X[at], Y[at]);
        if (check(error_in_ulp(results[at], exact) <= limit, name, __FILE__, __LINE__)) continue;
        return void(std::fprintf(stderr, "  of %a and %a is %a, not %a\n", X[at], Y[at], results[at], exact));
    }
}

#define COMPARE(limit, on_device, on_host) \
    compare(                               \
        #on_device, limit,                 \
        [] __device__(float x, float y) {  \
            int n;                         \
            return on_device;              \
        },                                 \
        [](double x, double y) {           \
            int n;                         \
            return on_host;                \
        })

#pragma clang diagnostic ignored "-Wunused"

int main() {
    COMPARE(1, expf(x), std::exp(x));
    COMPARE(1.25, exp2f(x), std::exp2(x));
    COMPARE(1.25, exp10f(x), std::pow(10, x));
    COMPARE(1, logf(x), std::log(x));
    COMPARE(1, log2f(x), std::log2(x));
    COMPARE(1, log10f(x), std::log10(x));
    COMPARE(1, powf(x, y), std::pow(x, y));
    COMPARE(1, powf(x, rintf(y)), std::pow(x, std::rint(y)));
    COMPARE(1, sinf(x), std::sin(x));
    COMPARE(1, cosf(x), std::cos(x));
    COMPARE(0, ldexpf(x, int(fminf(fmaxf(y * 9, -999), 999))),
            std::ldexp(x, int(fminf(fmaxf(float(y) * 9, -999), 999))));
    COMPARE(0, frexpf(x, &n), std::frexp(x, &n));
    COMPARE(0, (frexpf(x, &n), float(n)), (std::frexp(x, &n), std::isfinite(x) ? n : 0));
    // These are AMD's, on top of those.
    COMPARE(2, tanhf(x), std::tanh(x));
    COMPARE(4, erff(x), std::erf(x));
    COMPARE(0, fmodf(x, y), std::fmod(x, y));
    return failures != 0;
}
