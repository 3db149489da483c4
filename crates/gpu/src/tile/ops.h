// The variants of each operation, mostly named as in anyroc_core::ops. A planner's constants may have these types.
#pragma once

enum class Activation {
    Identity,
    Logistic,
    Tanh,
    Relu,
    SoftRelu,
    Abs,
    Power,
    ClippedRelu,
    LeakyRelu,
    Elu,
    Clamp,
    Gelu,
    GeluTanh,
    Silu
};
enum class BlasReduceOp { Dot, Total, Magnitudes, Norm, Largest, Smallest };
enum class ElementwiseOp { Copy, Fill, Convert, Activation, Gradient, Add, Mul, Min, Max, Formula };
enum class Formula {
    Glu,
    GluGateGradient,
    SoftMargin,
    SoftMarginGradient,
    PreluGradient,
    PreluSlopeGradient,
    RoundToF8,
    RoundToBf8
};
enum class NormPhase { Whole, Partials, Merge, Apply };
enum class PoolingMode { Max, Average, AverageInclusive };
enum class ReduceOp { Sum, Product, Min, Max, AbsMax, Mean, Norm1, Norm2 };
enum class SoftmaxOp { Softmax, Log, Gradient, LogGradient, Mean };
enum class TransposeMethod { Vectors, Elements, Interleave, Deinterleave };

// Each stage of a chain is an affine map and then an activation. Table's coefficients are precomputed.
enum class AffineOp { Identity, Bias, Scale, Normalize, Table, Gradient };
struct ChainStages {
    int count;
    AffineOp affine[4];
    Activation activation[4];
};

// How a matmul's factors in device memory, and its bias, cover its output.
enum class Broadcast { None, Scalar, PerRow, PerColumn };
struct Broadcasts {
    Broadcast of[7];
};
