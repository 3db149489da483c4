typedef float2 hipFloatComplex, hipComplex;
typedef double2 hipDoubleComplex;

#define ANYROC_COMPLEX(Complex, Real, f)                                                                        \
    inline Complex make_##Complex(Real x, Real y) { return {x, y}; }                                            \
    inline Real hipCreal##f(Complex a) { return a.x; }                                                          \
    inline Real hipCimag##f(Complex a) { return a.y; }                                                          \
    inline Real hipCsqabs##f(Complex a) { return a.x * a.x + a.y * a.y; }                                       \
    inline Real hipCabs##f(Complex a) { return hypot##f(a.x, a.y); }                                            \
    inline Complex hipConj##f(Complex a) { return {a.x, -a.y}; }                                                \
    inline Complex hipCadd##f(Complex a, Complex b) { return {a.x + b.x, a.y + b.y}; }                          \
    inline Complex hipCsub##f(Complex a, Complex b) { return {a.x - b.x, a.y - b.y}; }                          \
    inline Complex hipCmul##f(Complex a, Complex b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }  \
    inline Complex hipCfma##f(Complex a, Complex b, Complex c) { return hipCadd##f(hipCmul##f(a, b), c); }      \
    inline Complex hipCdiv##f(Complex a, Complex b) {                                                           \
        Complex product = hipCmul##f(a, hipConj##f(b));                                                         \
        return {product.x / hipCsqabs##f(b), product.y / hipCsqabs##f(b)};                                      \
    }
ANYROC_COMPLEX(hipFloatComplex, float, f)
ANYROC_COMPLEX(hipDoubleComplex, double, )
#undef ANYROC_COMPLEX

inline hipComplex make_hipComplex(float x, float y) { return {x, y}; }
inline hipDoubleComplex hipComplexFloatToDouble(hipFloatComplex a) { return {a.x, a.y}; }
inline hipFloatComplex hipComplexDoubleToFloat(hipDoubleComplex a) { return {(float)a.x, (float)a.y}; }
