// Generated from src/abi/miopen by `make headers`.
// MIOpen's interface, as anyroc offers it.
//
// Operations are queued on the handle's stream. Tensors are in device memory, and alpha and beta in host memory. With
// a beta of 0 the old output is never read. A call that is refused writes nothing.
#ifndef ANYROC_MIOPEN_H
#define ANYROC_MIOPEN_H

#include <hip/hip_runtime_api.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MIOPEN_BACKEND_HIP 1
#define MIOPEN_BACKEND_OPENCL 0

#ifdef __cplusplus
extern "C" {
#endif

typedef struct miopenConvAlgoPerf_t miopenConvAlgoPerf_t;

// As in MIOpen, some values of miopenTensorArgumentId_t do not fit an int.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpedantic"

#define MIOPEN_VERSION_MAJOR 3

#define MIOPEN_VERSION_MINOR 5

#define MIOPEN_VERSION_PATCH 1

// What a call returns. After a failure, `anyroc_last_error` gives the cause.
typedef enum miopenStatus_t {
    miopenStatusSuccess = 0,
    // The back end could not start.
    miopenStatusNotInitialized = 1,
    // A tensor was given no dimensions, or a Find 2.0 call lacks a tensor or was given an unknown id or format.
    miopenStatusInvalidValue = 2,
    // Any other invalid argument.
    miopenStatusBadParm = 3,
    miopenStatusAllocFailed = 4,
    miopenStatusInternalError = 5,
    // The request is valid, but the library does not take it.
    miopenStatusNotImplemented = 6,
    miopenStatusUnknownError = 7,
    miopenStatusUnsupportedOp = 8,
    miopenStatusGpuOperationsSkipped = 9,
    miopenStatusVersionMismatch = 10,
} miopenStatus_t;

// An activation function. The descriptor's `activAlpha`, `activBeta` and `activGamma` are a, b and g.
typedef enum miopenActivationMode_t {
    // x
    miopenActivationPASTHRU = 0,
    // 1 / (1 + exp(-x))
    miopenActivationLOGISTIC = 1,
    // b * tanh(a * x)
    miopenActivationTANH = 2,
    // max(x, 0), with NaN passed on
    miopenActivationRELU = 3,
    // log(1 + exp(x))
    miopenActivationSOFTRELU = 4,
    // |x|
    miopenActivationABS = 5,
    // pow(a + b * x, g), or 0 where the base is not positive
    miopenActivationPOWER = 6,
    // min(a, max(x, 0))
    miopenActivationCLIPPEDRELU = 7,
    // x where it is positive, else a * x
    miopenActivationLEAKYRELU = 8,
    // x where it is positive, else a * (exp(x) - 1)
    miopenActivationELU = 9,
    // max(a, min(b, x))
    miopenActivationCLAMP = 10,
} miopenActivationMode_t;

// Which elements share a mean and a variance.
typedef enum miopenBatchNormMode_t {
    // Those that differ only in their place in the batch. The parameters are 1 x C x H x W.
    miopenBNPerActivation = 0,
    // Those of one channel. The parameters are 1 x C x 1 x 1.
    miopenBNSpatial = 1,
} miopenBatchNormMode_t;

// An operation on two elements. The minimum and the maximum pass NaN on.
typedef enum miopenTensorOp_t {
    miopenTensorOpAdd = 0,
    miopenTensorOpMul = 1,
    miopenTensorOpMin = 2,
    miopenTensorOpMax = 3,
} miopenTensorOp_t;

// Every value runs the best plan that the library knows for the problem.
typedef enum miopenConvFwdAlgorithm_t {
    miopenConvolutionFwdAlgoGEMM = 0,
    miopenConvolutionFwdAlgoDirect = 1,
    miopenConvolutionFwdAlgoFFT = 2,
    miopenConvolutionFwdAlgoWinograd = 3,
    miopenConvolutionFwdAlgoImplicitGEMM = 5,
} miopenConvFwdAlgorithm_t;

// Every value runs the best plan that the library knows for the problem.
typedef enum miopenConvBwdDataAlgorithm_t {
    miopenConvolutionBwdDataAlgoGEMM = 0,
    miopenConvolutionBwdDataAlgoDirect = 1,
    miopenConvolutionBwdDataAlgoFFT = 2,
    miopenConvolutionBwdDataAlgoWinograd = 3,
    miopenTransposeBwdDataAlgoGEMM = 4,
    miopenConvolutionBwdDataAlgoImplicitGEMM = 5,
} miopenConvBwdDataAlgorithm_t;

// Every value runs the best plan that the library knows for the problem.
typedef enum miopenConvBwdWeightsAlgorithm_t {
    miopenConvolutionBwdWeightsAlgoGEMM = 0,
    miopenConvolutionBwdWeightsAlgoDirect = 1,
    miopenConvolutionBwdWeightsAlgoWinograd = 3,
    miopenConvolutionBwdWeightsAlgoImplicitGEMM = 5,
} miopenConvBwdWeightsAlgorithm_t;

typedef enum miopenConvolutionMode_t {
    // Cross-correlation, with a filter of lengths (K, C / groups, ...).
    miopenConvolution = 0,
    // Its transpose, with a filter of lengths (C, K / groups, ...).
    miopenTranspose = 1,
    // An old name for `miopenConvolution`. The group count alone makes groups.
    miopenGroupConv = 2,
    // An old name for `miopenConvolution`.
    miopenDepthwise = 3,
} miopenConvolutionMode_t;

typedef enum miopenConvolutionAttrib_t {
    // On gfx90a, 1 keeps subnormal f16 inputs and lets all inputs be cut to bf16, and 0 lets subnormal ones be flushed.
    // The default, -1, is 1 for both gradients and 0 otherwise. Other devices always keep them.
    MIOPEN_CONVOLUTION_ATTRIB_FP16_ALT_IMPL = 0,
    // 1 asks for the same bits on every run; 0 is the default.
    MIOPEN_CONVOLUTION_ATTRIB_DETERMINISTIC = 1,
    // 0 or 1. It is kept and has no effect: a cast to an 8-bit float rounds to nearest, and never stochastically.
    MIOPEN_CONVOLUTION_ATTRIB_FP8_ROUNDING_MODE = 2,
} miopenConvolutionAttrib_t;

// How hard Find looks. The fast mode times nothing; every other one times each solver once for a problem.
typedef enum miopenConvolutionFindMode_t {
    miopenConvolutionFindModeNormal = 1,
    miopenConvolutionFindModeFast = 2,
    miopenConvolutionFindModeHybrid = 3,
    miopenConvolutionFindModeDynamicHybrid = 5,
    miopenConvolutionFindModeTrustVerify = 6,
    miopenConvolutionFindModeTrustVerifyFull = 7,
} miopenConvolutionFindMode_t;

// The family that a solution belongs to.
typedef enum miopenConvAlgorithm_t {
    miopenConvolutionAlgoGEMM = 0,
    miopenConvolutionAlgoDirect = 1,
    miopenConvolutionAlgoFFT = 2,
    miopenConvolutionAlgoWinograd = 3,
    miopenConvolutionAlgoImplicitGEMM = 5,
} miopenConvAlgorithm_t;

// An element type. The two 8-bit floats can only be copied and set.
typedef enum miopenDataType_t {
    miopenHalf = 0,
    miopenFloat = 1,
    miopenInt32 = 2,
    miopenInt8 = 3,
    miopenBFloat16 = 5,
    miopenDouble = 6,
    miopenFloat8_fnuz = 7,
    miopenBFloat8_fnuz = 8,
    miopenInt64 = 9,
} miopenDataType_t;

typedef enum miopenCTCLossAlgo_t {
    // Every run gives the same bits.
    MIOPEN_CTC_LOSS_ALGO_DETERMINISTIC = 0,
} miopenCTCLossAlgo_t;

// A random number generator.
typedef enum miopenRNGType_t {
    // Marsaglia's XORWOW, with rocRAND's seeding and 40-byte states.
    MIOPEN_RNG_PSEUDO_XORWOW = 0,
} miopenRNGType_t;

// What a problem computes.
typedef enum miopenProblemDirection_t {
    // For a batch norm, by the batch's own statistics.
    miopenProblemDirectionForward = 0,
    // The gradient of the input.
    miopenProblemDirectionBackward = 1,
    // The gradient of a convolution's filter.
    miopenProblemDirectionBackwardWeights = 2,
    // For a batch norm, by estimates. For any other operator it means forward.
    miopenProblemDirectionInference = 4,
} miopenProblemDirection_t;

// The order of solutions. None needs a workspace, so both give the fastest first.
typedef enum miopenFindResultsOrder_t {
    miopenFindResultsOrderByTime = 0,
    miopenFindResultsOrderByWorkspaceSize = 1,
} miopenFindResultsOrder_t;

// A tensor's role in a problem. A convolution's tensors are named for their roles in the forward pass, whatever the
// direction. An id with bit 31 is a scalar in host memory.
typedef enum miopenTensorArgumentId_t {
    miopenTensorArgumentIdInvalid = 0,
    miopenTensorConvolutionX = 1,
    miopenTensorConvolutionW = 2,
    miopenTensorConvolutionY = 3,
    miopenTensorMhaK = 4,
    miopenTensorMhaQ = 5,
    miopenTensorMhaV = 6,
    miopenTensorMhaDescaleK = 7,
    miopenTensorMhaDescaleQ = 8,
    miopenTensorMhaDescaleV = 9,
    miopenTensorMhaDescaleS = 10,
    miopenTensorMhaScaleS = 11,
    miopenTensorMhaScaleO = 12,
    miopenTensorMhaDropoutProbability = 13,
    miopenTensorMhaDropoutSeed = 14,
    miopenTensorMhaDropoutOffset = 15,
    miopenTensorMhaO = 16,
    miopenTensorMhaAmaxO = 17,
    miopenTensorMhaAmaxS = 18,
    miopenTensorMhaM = 19,
    miopenTensorMhaZInv = 20,
    miopenTensorMhaDO = 21,
    miopenTensorMhaDescaleO = 22,
    miopenTensorMhaDescaleDO = 23,
    miopenTensorMhaDescaleDS = 24,
    miopenTensorMhaScaleDS = 25,
    miopenTensorMhaScaleDQ = 26,
    miopenTensorMhaScaleDK = 27,
    miopenTensorMhaScaleDV = 28,
    miopenTensorMhaDQ = 29,
    miopenTensorMhaDK = 30,
    miopenTensorMhaDV = 31,
    miopenTensorMhaAmaxDQ = 32,
    miopenTensorMhaAmaxDK = 33,
    miopenTensorMhaAmaxDV = 34,
    miopenTensorMhaAmaxDS = 35,
    miopenTensorMhaBias = 36,
    miopenTensorActivationX = 37,
    miopenTensorActivationY = 38,
    miopenTensorActivationDX = 39,
    miopenTensorActivationDY = 40,
    miopenTensorBiasX = 41,
    miopenTensorBiasY = 42,
    miopenTensorBias = 43,
    miopenTensorSoftmaxX = 44,
    miopenTensorSoftmaxY = 45,
    miopenTensorSoftmaxDX = 46,
    miopenTensorSoftmaxDY = 47,
    miopenTensorBatchnormX = 48,
    miopenTensorBatchnormY = 49,
    miopenTensorBatchnormRunningMean = 50,
    miopenTensorBatchnormRunningVariance = 51,
    miopenTensorBatchnormSavedMean = 52,
    miopenTensorBatchnormSavedVariance = 53,
    miopenTensorBatchnormScale = 54,
    miopenTensorBatchnormScaleDiff = 55,
    miopenTensorBatchnormEstimatedMean = 56,
    miopenTensorBatchnormEstimatedVariance = 57,
    miopenTensorBatchnormBias = 58,
    miopenTensorBatchnormBiasDiff = 59,
    miopenTensorBatchnormDX = 60,
    miopenTensorBatchnormDY = 61,
    miopenTensorArgumentIsScalar = 2147483648,
    miopenTensorMhaMask = 2147483649,
    // A double.
    miopenScalarBatchnormExpAvgFactor = 2147483650,
    // A double.
    miopenScalarBatchnormEpsilon = 2147483651,
} miopenTensorArgumentId_t;

// What softmax computes. Every algorithm subtracts the maximum first, so none overflows.
typedef enum miopenSoftmaxAlgorithm_t {
    // The same as `MIOPEN_SOFTMAX_ACCURATE`.
    MIOPEN_SOFTMAX_FAST = 0,
    // exp(x) / sum(exp(x))
    MIOPEN_SOFTMAX_ACCURATE = 1,
    // x - log(sum(exp(x)))
    MIOPEN_SOFTMAX_LOG = 2,
} miopenSoftmaxAlgorithm_t;

// What softmax sums over.
typedef enum miopenSoftmaxMode_t {
    // All of one sample.
    MIOPEN_SOFTMAX_MODE_INSTANCE = 0,
    // The channels of one position.
    MIOPEN_SOFTMAX_MODE_CHANNEL = 1,
} miopenSoftmaxMode_t;

// How a plan's steps are joined.
typedef enum miopenFusionDirection_t {
    // Each step takes the output of the one before.
    miopenVerticalFusion = 0,
    // Not implemented, as in MIOpen.
    miopenHorizontalFusion = 1,
} miopenFusionDirection_t;

// What Find and `miopenFindSolutions` do about earlier searches, which are kept in the process and on disk.
typedef enum miopenTuningPolicy_t {
    // Use an earlier search, or else search unless the find mode is the fast one.
    miopenTuningPolicyNone = 1,
    // Search again, and replace the earlier result.
    miopenTuningPolicyDbUpdate = 2,
    // Use an earlier search, or else search whatever the find mode.
    miopenTuningPolicySearch = 3,
    // The same as `miopenTuningPolicyDbUpdate`.
    miopenTuningPolicySearchDbUpdate = 4,
    // Remove the earlier result, and time nothing.
    miopenTuningPolicyDbClean = 5,
} miopenTuningPolicy_t;

// Where the window lies.
typedef enum miopenLRNMode_t {
    // Along every spatial dimension, with an area of `lrnN` squared or cubed.
    miopenLRNWithinChannel = 0,
    // Along the channels, with an area of `lrnN`.
    miopenLRNCrossChannel = 1,
} miopenLRNMode_t;

// Whether a loss is given for each element or sample, or as one number.
typedef enum miopenLossReductionMode_t {
    MIOPEN_LOSS_REDUCTION_NONE = 0,
    MIOPEN_LOSS_REDUCTION_SUM = 1,
    MIOPEN_LOSS_REDUCTION_MEAN = 2,
} miopenLossReductionMode_t;

// Whether a norm has a weight and a bias. Each function has one mode without them, and uses them in all the others.
typedef enum miopenNormMode_t {
    // Layer or group norm without them, despite the name.
    MIOPEN_ELEMENTWISE_AFFINE = 0,
    MIOPEN_WEIGHT_BIAS = 1,
    // Add-layer norm without them.
    MIOPEN_ELEMENTWISE_AFFINE_FUSED_ADD = 2,
    MIOPEN_WEIGHT_BIAS_FUSED_ADD = 3,
    // T5 norm without a weight.
    MIOPEN_ELEMENTWISE_AFFINE_T5 = 4,
    MIOPEN_WEIGHT_BIAS_T5 = 5,
} miopenNormMode_t;

// What a window becomes.
typedef enum miopenPoolingMode_t {
    // Its maximum, or the most negative finite value if it has nothing larger. NaN is passed over.
    miopenPoolingMax = 0,
    // Its sum, divided by the number of its positions that lie in the image.
    miopenPoolingAverage = 1,
    // Its sum, divided by the number of all its positions.
    miopenPoolingAverageInclusive = 2,
} miopenPoolingMode_t;

// The type of max pooling's indices. Its largest value must exceed the number of positions.
typedef enum miopenIndexType_t {
    miopenIndexUint8 = 0,
    miopenIndexUint16 = 1,
    miopenIndexUint32 = 2,
    miopenIndexUint64 = 3,
} miopenIndexType_t;

// What max pooling's indices count, in row-major order.
typedef enum miopenPoolingWorkspaceIndexMode_t {
    // The positions of the window.
    miopenPoolingWorkspaceIndexMask = 0,
    // The positions of one channel of the image.
    miopenPoolingWorkspaceIndexImage = 1,
} miopenPoolingWorkspaceIndexMode_t;

// What `miopenReduceCalculationForward` makes of its elements.
typedef enum miopenReduceCalculationOp_t {
    MIOPEN_REDUCE_CALCULATION_PROD = 1,
    MIOPEN_REDUCE_CALCULATION_SUM = 2,
} miopenReduceCalculationOp_t;

// With either, a NaN makes its sum or product NaN.
typedef enum miopenReduceCalculationNanPropagation_t {
    MIOPEN_REDUCE_CALCULATION_NOT_PROPAGATE_NAN = 0,
    MIOPEN_REDUCE_CALCULATION_PROPAGATE_NAN = 1,
} miopenReduceCalculationNanPropagation_t;

// What `miopenReduceExtremeForward` gives. All give indices, and the last two also values.
typedef enum miopenReduceExtremeOp_t {
    MIOPEN_REDUCE_EXTREME_ARGMIN = 1,
    MIOPEN_REDUCE_EXTREME_ARGMAX = 2,
    MIOPEN_REDUCE_EXTREME_MIN = 3,
    MIOPEN_REDUCE_EXTREME_MAX = 4,
} miopenReduceExtremeOp_t;

// What a reduction makes of its elements.
typedef enum miopenReduceTensorOp_t {
    MIOPEN_REDUCE_TENSOR_ADD = 0,
    MIOPEN_REDUCE_TENSOR_MUL = 1,
    MIOPEN_REDUCE_TENSOR_MIN = 2,
    MIOPEN_REDUCE_TENSOR_MAX = 3,
    // The largest absolute value.
    MIOPEN_REDUCE_TENSOR_AMAX = 4,
    MIOPEN_REDUCE_TENSOR_AVG = 5,
    // The sum of absolute values.
    MIOPEN_REDUCE_TENSOR_NORM1 = 6,
    // The root of the sum of squares.
    MIOPEN_REDUCE_TENSOR_NORM2 = 7,
} miopenReduceTensorOp_t;

// What MIN, MAX and AMAX do with a NaN. The other operations always give NaN.
typedef enum miopenNanPropagation_t {
    // They pass over it.
    MIOPEN_NOT_PROPAGATE_NAN = 0,
    // They give NaN, and the index of the last one.
    MIOPEN_PROPAGATE_NAN = 1,
} miopenNanPropagation_t;

// Whether MIN, MAX and AMAX say which element they chose.
typedef enum miopenReduceTensorIndices_t {
    MIOPEN_REDUCE_TENSOR_NO_INDICES = 0,
    // An index counts the reduced elements in row-major order, and names the first among equals.
    MIOPEN_REDUCE_TENSOR_FLATTENED_INDICES = 1,
} miopenReduceTensorIndices_t;

// The size of a reduction's unsigned indices.
typedef enum miopenIndicesType_t {
    MIOPEN_32BIT_INDICES = 0,
    MIOPEN_64BIT_INDICES = 1,
    MIOPEN_16BIT_INDICES = 2,
    MIOPEN_8BIT_INDICES = 3,
} miopenIndicesType_t;

// How `x` enters the first layer.
typedef enum miopenRNNInputMode_t {
    // Through input matrices.
    miopenRNNlinear = 0,
    // As it is, into every gate. Its width must be the hidden size.
    miopenRNNskip = 1,
} miopenRNNInputMode_t;

// With two directions, each row of a layer's output holds the forward one and then the reverse one.
typedef enum miopenRNNDirectionMode_t {
    miopenRNNunidirection = 0,
    miopenRNNbidirection = 1,
} miopenRNNDirectionMode_t;

// The cell.
typedef enum miopenRNNMode_t {
    miopenRNNRELU = 0,
    miopenRNNTANH = 1,
    // The gates' order is i, f, o, g.
    miopenLSTM = 2,
    // The gates' order is z, r, n. The reset gate multiplies the recurrent product and its bias.
    miopenGRU = 3,
} miopenRNNMode_t;

// Whether each gate has an input bias and a recurrent bias.
typedef enum miopenRNNBiasMode_t {
    miopenRNNNoBias = 0,
    miopenRNNwithBias = 1,
} miopenRNNBiasMode_t;

// It has no effect.
typedef enum miopenRNNAlgo_t {
    miopenRNNdefault = 0,
    miopenRNNfundamental = 1,
    miopenRNNroundedDynamic = 2,
} miopenRNNAlgo_t;

// How the calls with a descriptor for each step lay out `x` and `y`.
typedef enum miopenRNNPaddingMode_t {
    // Each step has just its own batch's rows.
    miopenRNNIONotPadded = 0,
    // Each step has as many rows as the first. The spare ones are neither read nor written.
    miopenRNNIOWithPadding = 1,
} miopenRNNPaddingMode_t;

// The order of a batch's vectors in memory.
typedef enum miopenRNNBaseLayout_t {
    // It cannot be set.
    miopenRNNDataUnknownLayout = 0,
    // Step after step, each with only the samples that reach it. The lengths must not rise.
    miopenRNNDataSeqMajorNotPadded = 1,
    // [maxSequenceLen][batchSize], with lengths in any order.
    miopenRNNDataSeqMajorPadded = 2,
    // [batchSize][maxSequenceLen], with lengths in any order.
    miopenRNNDataBatchMajorPadded = 3,
} miopenRNNBaseLayout_t;

// Whether a forward pass fills the reserve and applies dropout.
typedef enum miopenRNNFWDMode_t {
    miopenRNNTraining = 0,
    miopenRNNInference = 1,
} miopenRNNFWDMode_t;

// The order of dimensions in memory, outermost first. The forms that end in c4 and c8 are not implemented.
typedef enum miopenTensorLayout_t {
    miopenTensorNCHW = 0,
    miopenTensorNHWC = 1,
    miopenTensorCHWN = 2,
    miopenTensorNCHWc4 = 3,
    miopenTensorNCHWc8 = 4,
    miopenTensorCHWNc4 = 5,
    miopenTensorCHWNc8 = 6,
    miopenTensorNCDHW = 7,
    miopenTensorNDHWC = 8,
} miopenTensorLayout_t;

// What `miopenTensorMhaMask` points to, in host memory.
typedef enum miopenMhaMask_t {
    miopenMhaMaskNone = 0,
    // Query i sees the keys up to i.
    miopenMhaMaskCausal = 1,
} miopenMhaMask_t;

typedef struct miopenActivationDescriptor miopenActivationDescriptor;

typedef struct miopenCTCLossDescriptor miopenCTCLossDescriptor;

typedef struct miopenConvolutionDescriptor miopenConvolutionDescriptor;

typedef struct miopenDropoutDescriptor miopenDropoutDescriptor;

typedef struct miopenFindOptions miopenFindOptions;

typedef struct miopenFusionOpDescriptor miopenFusionOpDescriptor;

typedef struct miopenFusionPlanDescriptor miopenFusionPlanDescriptor;

typedef struct miopenHandle miopenHandle;

typedef struct miopenLRNDescriptor miopenLRNDescriptor;

typedef struct miopenMhaDescriptor miopenMhaDescriptor;

typedef struct miopenOperatorArgs miopenOperatorArgs;

typedef struct miopenPoolingDescriptor miopenPoolingDescriptor;

typedef struct miopenProblem miopenProblem;

typedef struct miopenRNNDescriptor miopenRNNDescriptor;

typedef struct miopenReduceTensorDescriptor miopenReduceTensorDescriptor;

typedef struct miopenSeqTensorDescriptor miopenSeqTensorDescriptor;

typedef struct miopenSoftmaxDescriptor miopenSoftmaxDescriptor;

typedef struct miopenSolution miopenSolution;

typedef struct miopenTensorDescriptor miopenTensorDescriptor;

// An activation function with its coefficients a, b and g.
typedef miopenActivationDescriptor *miopenActivationDescriptor_t;

// A device and a stream to work on.
typedef miopenHandle *miopenHandle_t;

// An element type with one to eight lengths and strides. Strides count elements, and an input's may be 0.
typedef miopenTensorDescriptor *miopenTensorDescriptor_t;

// Padding, stride and dilation in one to three dimensions, with groups and options.
typedef miopenConvolutionDescriptor *miopenConvolutionDescriptor_t;

// A way to run a convolution. Its id stays valid across handles and processes.
typedef struct miopenConvSolution_t {
    // Milliseconds, or 0 if no Find has timed the problem.
    float time;
    size_t workspace_size;
    uint64_t solution_id;
    miopenConvAlgorithm_t algorithm;
} miopenConvSolution_t;

// The blank class, and whether the input is logits.
typedef miopenCTCLossDescriptor *miopenCTCLossDescriptor_t;

// A dropout probability, and the caller's buffer of generator states.
typedef miopenDropoutDescriptor *miopenDropoutDescriptor_t;

// The scale of an attention problem's scores. MIOpen has no call that destroys one.
typedef miopenMhaDescriptor *miopenMhaDescriptor_t;

// An operator, a direction and the operator's tensors, or several of those fused. It holds copies of descriptors.
typedef miopenProblem *miopenProblem_t;

// How `miopenFindSolutions` searches, and the buffers that it may use.
typedef miopenFindOptions *miopenFindOptions_t;

// A copy of a problem, with the names of the plans that compute it. It runs on any handle.
typedef miopenSolution *miopenSolution_t;

// The alpha, beta, algorithm and mode of a softmax problem. MIOpen has no call that destroys one.
typedef miopenSoftmaxDescriptor *miopenSoftmaxDescriptor_t;

// A tensor or scalar for `miopenRunSolution`.
typedef struct miopenTensorArgument_t {
    miopenTensorArgumentId_t id;
    // Null, or the address of a descriptor that takes the place of the problem's.
    miopenTensorDescriptor_t *descriptor;
    // In device memory, or in host memory for a scalar.
    void *buffer;
} miopenTensorArgument_t;

// Any sequence of convolutions, biases, batch norms and activations, or the gradient of a batch norm and an
// activation.
typedef miopenFusionPlanDescriptor *miopenFusionPlanDescriptor_t;

// The arguments of a plan's steps. They serve any plan that has the same steps.
typedef miopenOperatorArgs *miopenOperatorArgs_t;

// One step of a plan. It ends with the plan.
typedef miopenFusionOpDescriptor *miopenFusionOpDescriptor_t;

typedef hipStream_t miopenAcceleratorQueue_t;

// Gives `sizeBytes` of device memory, or null.
typedef void *(*miopenAllocatorFunction)(void *context, size_t sizeBytes);

// Takes back what the allocator gave. The device is done with it.
typedef void (*miopenDeallocatorFunction)(void *context, void *memory);

// The window and the coefficients of local response normalisation.
typedef miopenLRNDescriptor *miopenLRNDescriptor_t;

// A pooling mode with its window, and the form of max pooling's indices.
typedef miopenPoolingDescriptor *miopenPoolingDescriptor_t;

// A reduction's operation and options.
typedef miopenReduceTensorDescriptor *miopenReduceTensorDescriptor_t;

// The cell, sizes and options of a recurrent network.
typedef miopenRNNDescriptor *miopenRNNDescriptor_t;

// A batch of sequences of vectors, with each one's length.
typedef miopenSeqTensorDescriptor *miopenSeqTensorDescriptor_t;

// Makes a descriptor of the identity function.
miopenStatus_t anyroc_miopenCreateActivationDescriptor(miopenActivationDescriptor_t *activDesc);

// Ends a descriptor. Work that was queued with it goes on.
miopenStatus_t anyroc_miopenDestroyActivationDescriptor(miopenActivationDescriptor_t activDesc);

// Chooses the function and its coefficients.
miopenStatus_t anyroc_miopenSetActivationDescriptor(miopenActivationDescriptor_t activDesc,
                                                    miopenActivationMode_t mode,
                                                    double activAlpha,
                                                    double activBeta,
                                                    double activGamma);

// Reads back a descriptor.
miopenStatus_t anyroc_miopenGetActivationDescriptor(miopenActivationDescriptor_t activDesc,
                                                    miopenActivationMode_t *mode,
                                                    double *activAlpha,
                                                    double *activBeta,
                                                    double *activGamma);

// `y = alpha * f(x) + beta * y`. `y` may be `x`. The scalars are floats, or doubles for double tensors.
miopenStatus_t anyroc_miopenActivationForward(miopenHandle_t handle,
                                              miopenActivationDescriptor_t activDesc,
                                              const void *alpha,
                                              miopenTensorDescriptor_t xDesc,
                                              const void *x,
                                              const void *beta,
                                              miopenTensorDescriptor_t yDesc,
                                              void *y);

// `dx = alpha * dy * f'(x) + beta * dx`, where `y` is `f(x)`. `dx` may be any of the inputs.
miopenStatus_t anyroc_miopenActivationBackward(miopenHandle_t handle,
                                               miopenActivationDescriptor_t activDesc,
                                               const void *alpha,
                                               miopenTensorDescriptor_t yDesc,
                                               const void *y,
                                               miopenTensorDescriptor_t dyDesc,
                                               const void *dy,
                                               miopenTensorDescriptor_t xDesc,
                                               const void *x,
                                               const void *beta,
                                               miopenTensorDescriptor_t dxDesc,
                                               void *dx);

// One step of PyTorch's Adam, or of its AdamW, in place. `grad` may have another float type than the rest.
//
// `stateStep` is one int32, which is used plus 1 and then incremented. If it is null, `state_step` is used as it is.
// The gradient is divided by `gradScale`, one int32. If `foundInf`, one byte, is not 0, nothing changes. Both may be
// null, and so may `maxExpAvgSq` without `amsgrad`.
miopenStatus_t anyroc_miopenFusedAdam(miopenHandle_t handle,
                                      miopenTensorDescriptor_t paramDesc,
                                      void *param,
                                      miopenTensorDescriptor_t gradDesc,
                                      const void *grad,
                                      miopenTensorDescriptor_t expAvgDesc,
                                      void *expAvg,
                                      miopenTensorDescriptor_t expAvgSqDesc,
                                      void *expAvgSq,
                                      miopenTensorDescriptor_t maxExpAvgSqDesc,
                                      void *maxExpAvgSq,
                                      miopenTensorDescriptor_t stateStepDesc,
                                      void *stateStep,
                                      unsigned int state_step,
                                      float lr,
                                      float beta1,
                                      float beta2,
                                      float weight_decay,
                                      float eps,
                                      bool amsgrad,
                                      bool maximize,
                                      bool adamw,
                                      miopenTensorDescriptor_t gradScaleDesc,
                                      const void *gradScale,
                                      miopenTensorDescriptor_t foundInfDesc,
                                      const void *foundInf);

// `miopenFusedAdam` with outputs of their own, which may be the inputs. `paramOutFloat16` gets the new parameters in
// f16 or bf16, unless it is null.
miopenStatus_t anyroc_miopenFusedAdamWithOutput(miopenHandle_t handle,
                                                miopenTensorDescriptor_t paramInDesc,
                                                void *paramIn,
                                                miopenTensorDescriptor_t paramOutDesc,
                                                void *paramOut,
                                                miopenTensorDescriptor_t paramOutFloat16Desc,
                                                void *paramOutFloat16,
                                                miopenTensorDescriptor_t gradInDesc,
                                                const void *gradIn,
                                                miopenTensorDescriptor_t expAvgInDesc,
                                                void *expAvgIn,
                                                miopenTensorDescriptor_t expAvgOutDesc,
                                                void *expAvgOut,
                                                miopenTensorDescriptor_t expAvgSqInDesc,
                                                void *expAvgSqIn,
                                                miopenTensorDescriptor_t expAvgSqOutDesc,
                                                void *expAvgSqOut,
                                                miopenTensorDescriptor_t maxExpAvgSqInDesc,
                                                void *maxExpAvgSqIn,
                                                miopenTensorDescriptor_t maxExpAvgSqOutDesc,
                                                void *maxExpAvgSqOut,
                                                miopenTensorDescriptor_t stateStepInDesc,
                                                void *stateStepIn,
                                                miopenTensorDescriptor_t stateStepOutDesc,
                                                void *stateStepOut,
                                                unsigned int state_step,
                                                float lr,
                                                float beta1,
                                                float beta2,
                                                float weight_decay,
                                                float eps,
                                                bool amsgrad,
                                                bool maximize,
                                                bool adamw,
                                                miopenTensorDescriptor_t gradScaleDesc,
                                                const void *gradScale,
                                                miopenTensorDescriptor_t foundInfDesc,
                                                const void *foundInf);

// One step of the AdamW in Hugging Face's Transformers, whose weight decay follows the update. The tensors are as in
// `miopenFusedAdam`.
miopenStatus_t anyroc_miopenTransformersAdamW(miopenHandle_t handle,
                                              miopenTensorDescriptor_t paramDesc,
                                              void *param,
                                              miopenTensorDescriptor_t gradDesc,
                                              const void *grad,
                                              miopenTensorDescriptor_t expAvgDesc,
                                              void *expAvg,
                                              miopenTensorDescriptor_t expAvgSqDesc,
                                              void *expAvgSq,
                                              miopenTensorDescriptor_t stateStepDesc,
                                              void *stateStep,
                                              unsigned int state_step,
                                              float lr,
                                              float beta1,
                                              float beta2,
                                              float weight_decay,
                                              float eps,
                                              bool correct_bias,
                                              miopenTensorDescriptor_t gradScaleDesc,
                                              const void *gradScale,
                                              miopenTensorDescriptor_t foundInfDesc,
                                              const void *foundInf);

// `miopenTransformersAdamW` with the outputs of `miopenFusedAdamWithOutput`. Unless it is negative, `step_size` takes
// the place of the corrected `lr`.
miopenStatus_t anyroc_miopenTransformersAdamWWithOutput(miopenHandle_t handle,
                                                        miopenTensorDescriptor_t paramInDesc,
                                                        void *paramIn,
                                                        miopenTensorDescriptor_t paramOutDesc,
                                                        void *paramOut,
                                                        miopenTensorDescriptor_t paramOutFloat16Desc,
                                                        void *paramOutFloat16,
                                                        miopenTensorDescriptor_t gradInDesc,
                                                        const void *gradIn,
                                                        miopenTensorDescriptor_t expAvgInDesc,
                                                        void *expAvgIn,
                                                        miopenTensorDescriptor_t expAvgOutDesc,
                                                        void *expAvgOut,
                                                        miopenTensorDescriptor_t expAvgSqInDesc,
                                                        void *expAvgSqIn,
                                                        miopenTensorDescriptor_t expAvgSqOutDesc,
                                                        void *expAvgSqOut,
                                                        miopenTensorDescriptor_t stateStepInDesc,
                                                        void *stateStepIn,
                                                        miopenTensorDescriptor_t stateStepOutDesc,
                                                        void *stateStepOut,
                                                        unsigned int state_step,
                                                        float lr,
                                                        float beta1,
                                                        float beta2,
                                                        float weight_decay,
                                                        float eps,
                                                        float step_size,
                                                        bool correct_bias,
                                                        miopenTensorDescriptor_t gradScaleDesc,
                                                        const void *gradScale,
                                                        miopenTensorDescriptor_t foundInfDesc,
                                                        const void *foundInf);

// Describes the parameters that go with `x`. They are packed floats, whatever the type and layout of `x`.
miopenStatus_t anyroc_miopenDeriveBNTensorDescriptor(miopenTensorDescriptor_t derivedBnDesc,
                                                     miopenTensorDescriptor_t xDesc,
                                                     miopenBatchNormMode_t bn_mode);

// `y = alpha * (bnScale * (x - mean) / sqrt(variance + epsilon) + bnBias) + beta * y`, with the batch's own mean and
// biased variance. `y` may be `x`. The scalars are floats, or doubles for double tensors.
//
// The running pair moves towards the mean and the unbiased variance by `expAvgFactor`. The saved pair gets the mean
// and `1 / sqrt(variance + epsilon)`. A pair with a null pointer in it is left alone.
miopenStatus_t anyroc_miopenBatchNormalizationForwardTraining(miopenHandle_t handle,
                                                              miopenBatchNormMode_t bn_mode,
                                                              void *alpha,
                                                              void *beta,
                                                              miopenTensorDescriptor_t xDesc,
                                                              const void *x,
                                                              miopenTensorDescriptor_t yDesc,
                                                              void *y,
                                                              miopenTensorDescriptor_t bnScaleBiasMeanVarDesc,
                                                              void *bnScale,
                                                              void *bnBias,
                                                              double expAvgFactor,
                                                              void *resultRunningMean,
                                                              void *resultRunningVariance,
                                                              double epsilon,
                                                              void *resultSaveMean,
                                                              void *resultSaveInvVariance);

// `miopenBatchNormalizationForwardTraining`, with a type for each parameter.
miopenStatus_t anyroc_miopenBatchNormalizationForwardTraining_V2(miopenHandle_t handle,
                                                                 miopenBatchNormMode_t bn_mode,
                                                                 void *alpha,
                                                                 void *beta,
                                                                 miopenTensorDescriptor_t xDesc,
                                                                 const void *x,
                                                                 miopenTensorDescriptor_t yDesc,
                                                                 void *y,
                                                                 miopenTensorDescriptor_t scaleDesc,
                                                                 miopenTensorDescriptor_t biasVarDesc,
                                                                 miopenTensorDescriptor_t savedMeanDesc,
                                                                 miopenTensorDescriptor_t savedVarDesc,
                                                                 void *bnScale,
                                                                 void *bnBias,
                                                                 double expAvgFactor,
                                                                 void *resultRunningMean,
                                                                 void *resultRunningVariance,
                                                                 double epsilon,
                                                                 void *resultSaveMean,
                                                                 void *resultSaveInvVariance);

// `y = alpha * (bnScale * (x - estimatedMean) / sqrt(estimatedVariance + epsilon) + bnBias) + beta * y`. If either
// estimate is null, the batch's own statistics are used. `y` may be `x`.
miopenStatus_t anyroc_miopenBatchNormalizationForwardInference(miopenHandle_t handle,
                                                               miopenBatchNormMode_t bn_mode,
                                                               void *alpha,
                                                               void *beta,
                                                               miopenTensorDescriptor_t xDesc,
                                                               const void *x,
                                                               miopenTensorDescriptor_t yDesc,
                                                               void *y,
                                                               miopenTensorDescriptor_t bnScaleBiasMeanVarDesc,
                                                               void *bnScale,
                                                               void *bnBias,
                                                               void *estimatedMean,
                                                               void *estimatedVariance,
                                                               double epsilon);

// `miopenBatchNormalizationForwardInference`, with a type for each parameter.
miopenStatus_t anyroc_miopenBatchNormalizationForwardInference_V2(miopenHandle_t handle,
                                                                  miopenBatchNormMode_t bn_mode,
                                                                  void *alpha,
                                                                  void *beta,
                                                                  miopenTensorDescriptor_t xDesc,
                                                                  const void *x,
                                                                  miopenTensorDescriptor_t yDesc,
                                                                  void *y,
                                                                  miopenTensorDescriptor_t scaleDesc,
                                                                  miopenTensorDescriptor_t biasDesc,
                                                                  miopenTensorDescriptor_t estMeanDesc,
                                                                  miopenTensorDescriptor_t estVarianceDesc,
                                                                  void *bnScale,
                                                                  void *bnBias,
                                                                  void *estimatedMean,
                                                                  void *estimatedVariance,
                                                                  double epsilon);

// The gradients of a training pass: `dx`, with the first alpha and beta, and those of the scale and the bias, with the
// second. If either saved pointer is null, both statistics are worked out from `x`. `dx` may be `x` or `dy`.
miopenStatus_t anyroc_miopenBatchNormalizationBackward(miopenHandle_t handle,
                                                       miopenBatchNormMode_t bn_mode,
                                                       const void *alphaDataDiff,
                                                       const void *betaDataDiff,
                                                       const void *alphaParamDiff,
                                                       const void *betaParamDiff,
                                                       miopenTensorDescriptor_t xDesc,
                                                       const void *x,
                                                       miopenTensorDescriptor_t dyDesc,
                                                       const void *dy,
                                                       miopenTensorDescriptor_t dxDesc,
                                                       void *dx,
                                                       miopenTensorDescriptor_t bnScaleBiasDiffDesc,
                                                       const void *bnScale,
                                                       void *resultBnScaleDiff,
                                                       void *resultBnBiasDiff,
                                                       double epsilon,
                                                       const void *savedMean,
                                                       const void *savedInvVariance);

// `miopenBatchNormalizationBackward`, with a type for each parameter. `biasDesc` describes both of their gradients.
miopenStatus_t anyroc_miopenBatchNormalizationBackward_V2(miopenHandle_t handle,
                                                          miopenBatchNormMode_t bn_mode,
                                                          const void *alphaDataDiff,
                                                          const void *betaDataDiff,
                                                          const void *alphaParamDiff,
                                                          const void *betaParamDiff,
                                                          miopenTensorDescriptor_t xDesc,
                                                          const void *x,
                                                          miopenTensorDescriptor_t dyDesc,
                                                          const void *dy,
                                                          miopenTensorDescriptor_t dxDesc,
                                                          void *dx,
                                                          miopenTensorDescriptor_t scaleDesc,
                                                          miopenTensorDescriptor_t biasDesc,
                                                          miopenTensorDescriptor_t savedMeanDesc,
                                                          miopenTensorDescriptor_t savedVarDesc,
                                                          const void *bnScale,
                                                          void *resultBnScaleDiff,
                                                          void *resultBnBiasDiff,
                                                          double epsilon,
                                                          const void *savedMean,
                                                          const void *savedInvVariance);

// `miopenBatchNormalizationForwardTraining_V2`, with any activation before alpha and beta apply.
miopenStatus_t anyroc_miopenBatchNormForwardTrainingActivation(miopenHandle_t handle,
                                                               miopenBatchNormMode_t bn_mode,
                                                               void *alpha,
                                                               void *beta,
                                                               miopenTensorDescriptor_t xDesc,
                                                               const void *x,
                                                               miopenTensorDescriptor_t yDesc,
                                                               void *y,
                                                               miopenTensorDescriptor_t scaleDesc,
                                                               miopenTensorDescriptor_t biasVarDesc,
                                                               miopenTensorDescriptor_t savedMeanDesc,
                                                               miopenTensorDescriptor_t savedVarDesc,
                                                               void *bnScale,
                                                               void *bnBias,
                                                               double expAvgFactor,
                                                               void *resultRunningMean,
                                                               void *resultRunningVariance,
                                                               double epsilon,
                                                               void *resultSaveMean,
                                                               void *resultSaveInvVariance,
                                                               miopenActivationDescriptor_t activDesc);

// `miopenBatchNormalizationForwardInference_V2`, with any activation before alpha and beta apply.
miopenStatus_t anyroc_miopenBatchNormForwardInferenceActivation(miopenHandle_t handle,
                                                                miopenBatchNormMode_t bn_mode,
                                                                void *alpha,
                                                                void *beta,
                                                                miopenTensorDescriptor_t xDesc,
                                                                const void *x,
                                                                miopenTensorDescriptor_t yDesc,
                                                                void *y,
                                                                miopenTensorDescriptor_t scaleDesc,
                                                                miopenTensorDescriptor_t biasDesc,
                                                                miopenTensorDescriptor_t estMeanDesc,
                                                                miopenTensorDescriptor_t estVarianceDesc,
                                                                void *bnScale,
                                                                void *bnBias,
                                                                void *estimatedMean,
                                                                void *estimatedVariance,
                                                                double epsilon,
                                                                miopenActivationDescriptor_t activDesc);

// The gradients of `miopenBatchNormForwardTrainingActivation`. The activation's input is recomputed from `x`,
// the scale and the bias.
miopenStatus_t anyroc_miopenBatchNormBackwardActivation(miopenHandle_t handle,
                                                        miopenBatchNormMode_t bn_mode,
                                                        const void *alphaDataDiff,
                                                        const void *betaDataDiff,
                                                        const void *alphaParamDiff,
                                                        const void *betaParamDiff,
                                                        miopenTensorDescriptor_t xDesc,
                                                        const void *x,
                                                        miopenTensorDescriptor_t dyDesc,
                                                        const void *dy,
                                                        miopenTensorDescriptor_t dxDesc,
                                                        void *dx,
                                                        miopenTensorDescriptor_t scaleDesc,
                                                        miopenTensorDescriptor_t biasDesc,
                                                        miopenTensorDescriptor_t savedMeanDesc,
                                                        miopenTensorDescriptor_t savedVarianceDesc,
                                                        const void *bnScale,
                                                        const void *bnBias,
                                                        void *resultBnScaleDiff,
                                                        void *resultBnBiasDiff,
                                                        double epsilon,
                                                        const void *savedMean,
                                                        const void *savedInvVariance,
                                                        miopenActivationDescriptor_t activDesc);

// `C = op(alpha1 * A, alpha2 * B) + beta * C`. `A` and `B` repeat along their dimensions of length 1, and either may
// be `C`. The scalars are floats, or doubles for double tensors.
miopenStatus_t anyroc_miopenOpTensor(miopenHandle_t handle,
                                     miopenTensorOp_t tensorOp,
                                     const void *alpha1,
                                     miopenTensorDescriptor_t aDesc,
                                     const void *A,
                                     const void *alpha2,
                                     miopenTensorDescriptor_t bDesc,
                                     const void *B,
                                     const void *beta,
                                     miopenTensorDescriptor_t cDesc,
                                     void *C);

// `y = alpha * (y + b) + beta * y`, so alpha 1 and beta 0 add the bias. `b` repeats along its dimensions of length 1.
miopenStatus_t anyroc_miopenConvolutionForwardBias(miopenHandle_t handle,
                                                   const void *alpha,
                                                   miopenTensorDescriptor_t bDesc,
                                                   const void *b,
                                                   const void *beta,
                                                   miopenTensorDescriptor_t yDesc,
                                                   void *y);

// Checks the problem and answers 0, since the library has scratch memory of its own.
miopenStatus_t anyroc_miopenConvolutionForwardGetWorkSpaceSize(miopenHandle_t handle,
                                                               miopenTensorDescriptor_t wDesc,
                                                               miopenTensorDescriptor_t xDesc,
                                                               miopenConvolutionDescriptor_t convDesc,
                                                               miopenTensorDescriptor_t yDesc,
                                                               size_t *workSpaceSize);

// Times every solver on these buffers, which may overwrite `y`, and keeps the fastest for all later calls with this
// problem on this device. It returns one result. A repeated Find only looks that up, and nothing is timed while the
// stream is being captured.
miopenStatus_t anyroc_miopenFindConvolutionForwardAlgorithm(miopenHandle_t handle,
                                                            miopenTensorDescriptor_t xDesc,
                                                            const void *x,
                                                            miopenTensorDescriptor_t wDesc,
                                                            const void *w,
                                                            miopenConvolutionDescriptor_t convDesc,
                                                            miopenTensorDescriptor_t yDesc,
                                                            void *y,
                                                            int requestAlgoCount,
                                                            int *returnedAlgoCount,
                                                            miopenConvAlgoPerf_t *perfResults,
                                                            void *workSpace,
                                                            size_t workSpaceSize,
                                                            bool exhaustiveSearch);

// `y = alpha * convolution(x, w) + beta * y`.
//
// The scalars are floats, or doubles for double tensors. No Find need come first, and the workspace may be null.
// The tensors share one float type, or `x` and `w` are int8 and `y` is int32, float or int8.
miopenStatus_t anyroc_miopenConvolutionForward(miopenHandle_t handle,
                                               const void *alpha,
                                               miopenTensorDescriptor_t xDesc,
                                               const void *x,
                                               miopenTensorDescriptor_t wDesc,
                                               const void *w,
                                               miopenConvolutionDescriptor_t convDesc,
                                               miopenConvFwdAlgorithm_t algo,
                                               const void *beta,
                                               miopenTensorDescriptor_t yDesc,
                                               void *y,
                                               void *workSpace,
                                               size_t workSpaceSize);

// Like `miopenConvolutionForwardGetWorkSpaceSize`, for a backward-data pass.
miopenStatus_t anyroc_miopenConvolutionBackwardDataGetWorkSpaceSize(miopenHandle_t handle,
                                                                    miopenTensorDescriptor_t dyDesc,
                                                                    miopenTensorDescriptor_t wDesc,
                                                                    miopenConvolutionDescriptor_t convDesc,
                                                                    miopenTensorDescriptor_t dxDesc,
                                                                    size_t *workSpaceSize);

// Like `miopenFindConvolutionForwardAlgorithm`, for a backward-data pass.
miopenStatus_t anyroc_miopenFindConvolutionBackwardDataAlgorithm(miopenHandle_t handle,
                                                                 miopenTensorDescriptor_t dyDesc,
                                                                 const void *dy,
                                                                 miopenTensorDescriptor_t wDesc,
                                                                 const void *w,
                                                                 miopenConvolutionDescriptor_t convDesc,
                                                                 miopenTensorDescriptor_t dxDesc,
                                                                 void *dx,
                                                                 int requestAlgoCount,
                                                                 int *returnedAlgoCount,
                                                                 miopenConvAlgoPerf_t *perfResults,
                                                                 void *workSpace,
                                                                 size_t workSpaceSize,
                                                                 bool exhaustiveSearch);

// `dx = alpha * gradient + beta * dx`, for the gradient of `miopenConvolutionForward` with respect to `x`.
miopenStatus_t anyroc_miopenConvolutionBackwardData(miopenHandle_t handle,
                                                    const void *alpha,
                                                    miopenTensorDescriptor_t dyDesc,
                                                    const void *dy,
                                                    miopenTensorDescriptor_t wDesc,
                                                    const void *w,
                                                    miopenConvolutionDescriptor_t convDesc,
                                                    miopenConvBwdDataAlgorithm_t algo,
                                                    const void *beta,
                                                    miopenTensorDescriptor_t dxDesc,
                                                    void *dx,
                                                    void *workSpace,
                                                    size_t workSpaceSize);

// Like `miopenConvolutionForwardGetWorkSpaceSize`, for a backward-weights pass.
miopenStatus_t anyroc_miopenConvolutionBackwardWeightsGetWorkSpaceSize(miopenHandle_t handle,
                                                                       miopenTensorDescriptor_t dyDesc,
                                                                       miopenTensorDescriptor_t xDesc,
                                                                       miopenConvolutionDescriptor_t convDesc,
                                                                       miopenTensorDescriptor_t dwDesc,
                                                                       size_t *workSpaceSize);

// Like `miopenFindConvolutionForwardAlgorithm`, for a backward-weights pass.
miopenStatus_t anyroc_miopenFindConvolutionBackwardWeightsAlgorithm(miopenHandle_t handle,
                                                                    miopenTensorDescriptor_t dyDesc,
                                                                    const void *dy,
                                                                    miopenTensorDescriptor_t xDesc,
                                                                    const void *x,
                                                                    miopenConvolutionDescriptor_t convDesc,
                                                                    miopenTensorDescriptor_t dwDesc,
                                                                    void *dw,
                                                                    int requestAlgoCount,
                                                                    int *returnedAlgoCount,
                                                                    miopenConvAlgoPerf_t *perfResults,
                                                                    void *workSpace,
                                                                    size_t workSpaceSize,
                                                                    bool exhaustiveSearch);

// `dw = alpha * gradient + beta * dw`, for the gradient of `miopenConvolutionForward` with respect to `w`.
miopenStatus_t anyroc_miopenConvolutionBackwardWeights(miopenHandle_t handle,
                                                       const void *alpha,
                                                       miopenTensorDescriptor_t dyDesc,
                                                       const void *dy,
                                                       miopenTensorDescriptor_t xDesc,
                                                       const void *x,
                                                       miopenConvolutionDescriptor_t convDesc,
                                                       miopenConvBwdWeightsAlgorithm_t algo,
                                                       const void *beta,
                                                       miopenTensorDescriptor_t dwDesc,
                                                       void *dw,
                                                       void *workSpace,
                                                       size_t workSpaceSize);

// Makes a descriptor of a 2-D convolution with no padding and unit strides.
miopenStatus_t anyroc_miopenCreateConvolutionDescriptor(miopenConvolutionDescriptor_t *convDesc);

// Ends a descriptor. Work that was queued with it goes on.
miopenStatus_t anyroc_miopenDestroyConvolutionDescriptor(miopenConvolutionDescriptor_t convDesc);

// Describes a 2-D convolution. ReduceLoops, output padding, attributes and the find mode return to their defaults.
miopenStatus_t anyroc_miopenInitConvolutionDescriptor(miopenConvolutionDescriptor_t convDesc,
                                                      miopenConvolutionMode_t c_mode,
                                                      int pad_h,
                                                      int pad_w,
                                                      int stride_h,
                                                      int stride_w,
                                                      int dilation_h,
                                                      int dilation_w);

// Like `miopenInitConvolutionDescriptor`, in one to three spatial dimensions.
miopenStatus_t anyroc_miopenInitConvolutionNdDescriptor(miopenConvolutionDescriptor_t convDesc,
                                                        int spatialDim,
                                                        const int *padA,
                                                        const int *strideA,
                                                        const int *dilationA,
                                                        miopenConvolutionMode_t c_mode);

// The number of spatial dimensions.
miopenStatus_t anyroc_miopenGetConvolutionSpatialDim(miopenConvolutionDescriptor_t convDesc, int *spatialDim);

// Reads back a 2-D descriptor.
miopenStatus_t anyroc_miopenGetConvolutionDescriptor(miopenConvolutionDescriptor_t convDesc,
                                                     miopenConvolutionMode_t *c_mode,
                                                     int *pad_h,
                                                     int *pad_w,
                                                     int *stride_h,
                                                     int *stride_w,
                                                     int *dilation_h,
                                                     int *dilation_w);

// Reads back the first `requestedSpatialDim` dimensions of a descriptor. `spatialDim` and `c_mode` may be null.
miopenStatus_t anyroc_miopenGetConvolutionNdDescriptor(miopenConvolutionDescriptor_t convDesc,
                                                       int requestedSpatialDim,
                                                       int *spatialDim,
                                                       int *padA,
                                                       int *strideA,
                                                       int *dilationA,
                                                       miopenConvolutionMode_t *c_mode);

// Splits the channels into independent groups. As many groups as channels make a depthwise convolution.
miopenStatus_t anyroc_miopenSetConvolutionGroupCount(miopenConvolutionDescriptor_t convDesc, int groupCount);

// The number of groups.
miopenStatus_t anyroc_miopenGetConvolutionGroupCount(miopenConvolutionDescriptor_t convDesc, int *groupCount);

// Lengthens the output of a transposed 2-D convolution. Each amount must be less than its stride by the time of use.
miopenStatus_t anyroc_miopenSetTransposeConvOutputPadding(miopenConvolutionDescriptor_t convDesc, int adj_h, int adj_w);

// Like `miopenSetTransposeConvOutputPadding`, in the descriptor's number of dimensions.
miopenStatus_t anyroc_miopenSetTransposeConvNdOutputPadding(miopenConvolutionDescriptor_t convDesc,
                                                            int spatialDim,
                                                            const int *adjA);

// Sets one of the options in `miopenConvolutionAttrib_t`.
miopenStatus_t anyroc_miopenSetConvolutionAttribute(miopenConvolutionDescriptor_t convDesc,
                                                    miopenConvolutionAttrib_t attr,
                                                    int value);

// Reads back one of the options in `miopenConvolutionAttrib_t`.
miopenStatus_t anyroc_miopenGetConvolutionAttribute(miopenConvolutionDescriptor_t convDesc,
                                                    miopenConvolutionAttrib_t attr,
                                                    int *value);

// Says how hard Find looks for this convolution.
miopenStatus_t anyroc_miopenSetConvolutionFindMode(miopenConvolutionDescriptor_t convDesc,
                                                   miopenConvolutionFindMode_t findMode);

// `miopenSetConvolutionFindMode` as MIGraphX calls it. It also takes 4, a retired mode that means the default.
miopenStatus_t anyroc_miopenHiddenSetConvolutionFindMode(miopenConvolutionDescriptor_t convDesc, int findMode);

// How hard Find looks for this convolution.
miopenStatus_t anyroc_miopenGetConvolutionFindMode(miopenConvolutionDescriptor_t convDesc,
                                                   miopenConvolutionFindMode_t *findMode);

// The lengths of a 2-D convolution's output.
miopenStatus_t anyroc_miopenGetConvolutionForwardOutputDim(miopenConvolutionDescriptor_t convDesc,
                                                           miopenTensorDescriptor_t inputTensorDesc,
                                                           miopenTensorDescriptor_t filterDesc,
                                                           int *n,
                                                           int *c,
                                                           int *h,
                                                           int *w);

// The number of dimensions of a convolution's output, and their lengths.
miopenStatus_t anyroc_miopenGetConvolutionNdForwardOutputDim(miopenConvolutionDescriptor_t convDesc,
                                                             miopenTensorDescriptor_t inputTensorDesc,
                                                             miopenTensorDescriptor_t filterDesc,
                                                             int *nDim,
                                                             int *outputTensorDimA);

// Checks the problem and answers 1.
miopenStatus_t anyroc_miopenConvolutionForwardGetSolutionCount(miopenHandle_t handle,
                                                               miopenTensorDescriptor_t wDesc,
                                                               miopenTensorDescriptor_t xDesc,
                                                               miopenConvolutionDescriptor_t convDesc,
                                                               miopenTensorDescriptor_t yDesc,
                                                               size_t *solutionCount);

// Lists the problem's one solution.
miopenStatus_t anyroc_miopenConvolutionForwardGetSolution(miopenHandle_t handle,
                                                          miopenTensorDescriptor_t wDesc,
                                                          miopenTensorDescriptor_t xDesc,
                                                          miopenConvolutionDescriptor_t convDesc,
                                                          miopenTensorDescriptor_t yDesc,
                                                          size_t maxSolutionCount,
                                                          size_t *solutionCount,
                                                          miopenConvSolution_t *solutions);

// Checks the problem and answers 0, since the library has scratch memory of its own.
miopenStatus_t anyroc_miopenConvolutionForwardGetSolutionWorkspaceSize(miopenHandle_t handle,
                                                                       miopenTensorDescriptor_t wDesc,
                                                                       miopenTensorDescriptor_t xDesc,
                                                                       miopenConvolutionDescriptor_t convDesc,
                                                                       miopenTensorDescriptor_t yDesc,
                                                                       uint64_t solution_id,
                                                                       size_t *workSpaceSize);

// Plans the problem and compiles its kernels ahead of its first run.
miopenStatus_t anyroc_miopenConvolutionForwardCompileSolution(miopenHandle_t handle,
                                                              miopenTensorDescriptor_t wDesc,
                                                              miopenTensorDescriptor_t xDesc,
                                                              miopenConvolutionDescriptor_t convDesc,
                                                              miopenTensorDescriptor_t yDesc,
                                                              uint64_t solution_id);

// `y = convolution(x, w)`. The workspace may be null.
miopenStatus_t anyroc_miopenConvolutionForwardImmediate(miopenHandle_t handle,
                                                        miopenTensorDescriptor_t wDesc,
                                                        const void *w,
                                                        miopenTensorDescriptor_t xDesc,
                                                        const void *x,
                                                        miopenConvolutionDescriptor_t convDesc,
                                                        miopenTensorDescriptor_t yDesc,
                                                        void *y,
                                                        void *workSpace,
                                                        size_t workSpaceSize,
                                                        uint64_t solution_id);

// Like `miopenConvolutionForwardGetSolutionCount`, for a backward-data pass.
miopenStatus_t anyroc_miopenConvolutionBackwardDataGetSolutionCount(miopenHandle_t handle,
                                                                    miopenTensorDescriptor_t dyDesc,
                                                                    miopenTensorDescriptor_t wDesc,
                                                                    miopenConvolutionDescriptor_t convDesc,
                                                                    miopenTensorDescriptor_t dxDesc,
                                                                    size_t *solutionCount);

// Like `miopenConvolutionForwardGetSolution`, for a backward-data pass.
miopenStatus_t anyroc_miopenConvolutionBackwardDataGetSolution(miopenHandle_t handle,
                                                               miopenTensorDescriptor_t dyDesc,
                                                               miopenTensorDescriptor_t wDesc,
                                                               miopenConvolutionDescriptor_t convDesc,
                                                               miopenTensorDescriptor_t dxDesc,
                                                               size_t maxSolutionCount,
                                                               size_t *solutionCount,
                                                               miopenConvSolution_t *solutions);

// Like `miopenConvolutionForwardGetSolutionWorkspaceSize`, for a backward-data pass.
miopenStatus_t anyroc_miopenConvolutionBackwardDataGetSolutionWorkspaceSize(miopenHandle_t handle,
                                                                            miopenTensorDescriptor_t dyDesc,
                                                                            miopenTensorDescriptor_t wDesc,
                                                                            miopenConvolutionDescriptor_t convDesc,
                                                                            miopenTensorDescriptor_t dxDesc,
                                                                            uint64_t solution_id,
                                                                            size_t *workSpaceSize);

// Like `miopenConvolutionForwardCompileSolution`, for a backward-data pass.
miopenStatus_t anyroc_miopenConvolutionBackwardDataCompileSolution(miopenHandle_t handle,
                                                                   miopenTensorDescriptor_t dyDesc,
                                                                   miopenTensorDescriptor_t wDesc,
                                                                   miopenConvolutionDescriptor_t convDesc,
                                                                   miopenTensorDescriptor_t dxDesc,
                                                                   uint64_t solution_id);

// Like `miopenConvolutionForwardImmediate`, for a backward-data pass.
miopenStatus_t anyroc_miopenConvolutionBackwardDataImmediate(miopenHandle_t handle,
                                                             miopenTensorDescriptor_t dyDesc,
                                                             const void *dy,
                                                             miopenTensorDescriptor_t wDesc,
                                                             const void *w,
                                                             miopenConvolutionDescriptor_t convDesc,
                                                             miopenTensorDescriptor_t dxDesc,
                                                             void *dx,
                                                             void *workSpace,
                                                             size_t workSpaceSize,
                                                             uint64_t solution_id);

// Like `miopenConvolutionForwardGetSolutionCount`, for a backward-weights pass.
miopenStatus_t anyroc_miopenConvolutionBackwardWeightsGetSolutionCount(miopenHandle_t handle,
                                                                       miopenTensorDescriptor_t dyDesc,
                                                                       miopenTensorDescriptor_t xDesc,
                                                                       miopenConvolutionDescriptor_t convDesc,
                                                                       miopenTensorDescriptor_t dwDesc,
                                                                       size_t *solutionCount);

// Like `miopenConvolutionForwardGetSolution`, for a backward-weights pass.
miopenStatus_t anyroc_miopenConvolutionBackwardWeightsGetSolution(miopenHandle_t handle,
                                                                  miopenTensorDescriptor_t dyDesc,
                                                                  miopenTensorDescriptor_t xDesc,
                                                                  miopenConvolutionDescriptor_t convDesc,
                                                                  miopenTensorDescriptor_t dwDesc,
                                                                  size_t maxSolutionCount,
                                                                  size_t *solutionCount,
                                                                  miopenConvSolution_t *solutions);

// Like `miopenConvolutionForwardGetSolutionWorkspaceSize`, for a backward-weights pass.
miopenStatus_t anyroc_miopenConvolutionBackwardWeightsGetSolutionWorkspaceSize(miopenHandle_t handle,
                                                                               miopenTensorDescriptor_t dyDesc,
                                                                               miopenTensorDescriptor_t xDesc,
                                                                               miopenConvolutionDescriptor_t convDesc,
                                                                               miopenTensorDescriptor_t dwDesc,
                                                                               uint64_t solution_id,
                                                                               size_t *workSpaceSize);

// Like `miopenConvolutionForwardCompileSolution`, for a backward-weights pass.
miopenStatus_t anyroc_miopenConvolutionBackwardWeightsCompileSolution(miopenHandle_t handle,
                                                                      miopenTensorDescriptor_t dyDesc,
                                                                      miopenTensorDescriptor_t xDesc,
                                                                      miopenConvolutionDescriptor_t convDesc,
                                                                      miopenTensorDescriptor_t dwDesc,
                                                                      uint64_t solution_id);

// Like `miopenConvolutionForwardImmediate`, for a backward-weights pass.
miopenStatus_t anyroc_miopenConvolutionBackwardWeightsImmediate(miopenHandle_t handle,
                                                                miopenTensorDescriptor_t dyDesc,
                                                                const void *dy,
                                                                miopenTensorDescriptor_t xDesc,
                                                                const void *x,
                                                                miopenConvolutionDescriptor_t convDesc,
                                                                miopenTensorDescriptor_t dwDesc,
                                                                void *dw,
                                                                void *workSpace,
                                                                size_t workSpaceSize,
                                                                uint64_t solution_id);

// Makes a descriptor for float logits, with class 0 as the blank.
miopenStatus_t anyroc_miopenCreateCTCLossDescriptor(miopenCTCLossDescriptor_t *ctcLossDesc);

// Ends a descriptor. Work that was queued with it goes on.
miopenStatus_t anyroc_miopenDestroyCTCLossDescriptor(miopenCTCLossDescriptor_t ctcLossDesc);

// Sets the blank class, which each call clamps into its range, and whether the input is logits or log-probabilities.
// `dataType` is only kept to be read back, since the tensors have their own.
miopenStatus_t anyroc_miopenSetCTCLossDescriptor(miopenCTCLossDescriptor_t ctcLossDesc,
                                                 miopenDataType_t dataType,
                                                 int blank_label_id,
                                                 bool apply_softmax_layer);

// Reads back a descriptor. The last two pointers may be null.
miopenStatus_t anyroc_miopenGetCTCLossDescriptor(miopenCTCLossDescriptor_t ctcLossDesc,
                                                 miopenDataType_t *dataType,
                                                 int *blank_label_id,
                                                 bool *apply_softmax_layer);

// Checks the problem and its labels, and answers 0, since the library has scratch memory of its own.
miopenStatus_t anyroc_miopenGetCTCLossWorkspaceSize(miopenHandle_t handle,
                                                    miopenTensorDescriptor_t probsDesc,
                                                    miopenTensorDescriptor_t gradientsDesc,
                                                    const int *labels,
                                                    const int *labelLengths,
                                                    const int *inputLengths,
                                                    miopenCTCLossAlgo_t algo,
                                                    miopenCTCLossDescriptor_t ctcLossDesc,
                                                    size_t *workSpaceSize);

// Each sample's `-ln p(labels)` and its gradient, for tensors of steps x samples x classes. The gradient is by the
// logits, or by the probabilities if `probs` holds their logarithms. Its rows past a sample's length are not written.
//
// The labels, one sample after another, and the two arrays of lengths may each be in host or device memory. The call
// waits for the stream to check those on the device, unless it is being captured. `gradients` may be `probs`, and the
// workspace may be null.
miopenStatus_t anyroc_miopenCTCLoss(miopenHandle_t handle,
                                    miopenTensorDescriptor_t probsDesc,
                                    const void *probs,
                                    const int *labels,
                                    const int *labelLengths,
                                    const int *inputLengths,
                                    void *losses,
                                    miopenTensorDescriptor_t gradientsDesc,
                                    void *gradients,
                                    miopenCTCLossAlgo_t algo,
                                    miopenCTCLossDescriptor_t ctcLossDesc,
                                    void *workSpace,
                                    size_t workSpaceSize);

// Makes a descriptor with a probability of 0 and no states.
miopenStatus_t anyroc_miopenCreateDropoutDescriptor(miopenDropoutDescriptor_t *dropoutDesc);

// Ends a descriptor. The states stay the caller's.
miopenStatus_t anyroc_miopenDestroyDropoutDescriptor(miopenDropoutDescriptor_t dropoutDesc);

// The bytes of the mask: one for each element in row-major order, 1 if it is kept.
miopenStatus_t anyroc_miopenDropoutGetReserveSpaceSize(miopenTensorDescriptor_t xDesc, size_t *reserveSpaceSizeInBytes);

// The bytes of a state buffer that serves any tensor.
miopenStatus_t anyroc_miopenDropoutGetStatesSize(miopenHandle_t handle, size_t *stateSizeInBytes);

// Reads back a descriptor.
miopenStatus_t anyroc_miopenGetDropoutDescriptor(miopenDropoutDescriptor_t dropoutDesc,
                                                 miopenHandle_t handle,
                                                 float *dropout,
                                                 void **states,
                                                 unsigned long long *seed,
                                                 bool *use_mask,
                                                 bool *state_evo,
                                                 miopenRNGType_t *rng_mode);

// As `miopenSetDropoutDescriptor`, but the states keep what they hold.
miopenStatus_t anyroc_miopenRestoreDropoutDescriptor(miopenDropoutDescriptor_t dropoutDesc,
                                                     miopenHandle_t handle,
                                                     float dropout,
                                                     void *states,
                                                     size_t stateSizeInBytes,
                                                     unsigned long long seed,
                                                     bool use_mask,
                                                     bool state_evo,
                                                     miopenRNGType_t rng_mode);

// Sets a descriptor, and queues the seeding of its states. They may be null if no mask is ever drawn. With `use_mask`,
// the forward pass reads its mask from the reserve. `state_evo` has no effect.
miopenStatus_t anyroc_miopenSetDropoutDescriptor(miopenDropoutDescriptor_t dropoutDesc,
                                                 miopenHandle_t handle,
                                                 float dropout,
                                                 void *states,
                                                 size_t stateSizeInBytes,
                                                 unsigned long long seed,
                                                 bool use_mask,
                                                 bool state_evo,
                                                 miopenRNGType_t rng_mode);

// `y = x / (1 - dropout)` where the mask keeps an element, and 0 elsewhere. `y` may be `x`. The mask is written to
// `reserveSpace` unless that is null. The states do not advance, so each call draws the same mask.
miopenStatus_t anyroc_miopenDropoutForward(miopenHandle_t handle,
                                           miopenDropoutDescriptor_t dropoutDesc,
                                           miopenTensorDescriptor_t noise_shape,
                                           miopenTensorDescriptor_t xDesc,
                                           const void *x,
                                           miopenTensorDescriptor_t yDesc,
                                           void *y,
                                           void *reserveSpace,
                                           size_t reserveSpaceSizeInBytes);

// The same function of `dy`, with the mask in `reserveSpace`. If that is null, the mask is drawn again.
miopenStatus_t anyroc_miopenDropoutBackward(miopenHandle_t handle,
                                            miopenDropoutDescriptor_t dropoutDesc,
                                            miopenTensorDescriptor_t noise_shape,
                                            miopenTensorDescriptor_t dyDesc,
                                            const void *dy,
                                            miopenTensorDescriptor_t dxDesc,
                                            void *dx,
                                            void *reserveSpace,
                                            size_t reserveSpaceSizeInBytes);

// Makes a descriptor with a scale of 1.
miopenStatus_t anyroc_miopenCreateMhaDescriptor(miopenMhaDescriptor_t *mhaDesc);

// Sets what multiplies the scores.
miopenStatus_t anyroc_miopenSetMhaDescriptor(miopenMhaDescriptor_t mhaDesc, float scale);

// Reads back a descriptor.
miopenStatus_t anyroc_miopenGetMhaDescriptor(miopenMhaDescriptor_t mhaDesc, float *scale);

// Starts an attention problem, which cannot be fused. Forward it takes the ids from MhaK to MhaZInv. Backward it takes
// those but for ScaleO, AmaxO and AmaxS, and those from MhaDO to MhaAmaxDS. The bias is optional, and is subtracted
// from the scores. A run may give a null buffer for a scale, an amax, dropout's values, and forward for M and ZInv.
miopenStatus_t anyroc_miopenCreateMhaProblem(miopenProblem_t *problem,
                                             miopenMhaDescriptor_t operatorDesc,
                                             miopenProblemDirection_t direction);

// Makes the default options.
miopenStatus_t anyroc_miopenCreateFindOptions(miopenFindOptions_t *options);

// Ends a set of options.
miopenStatus_t anyroc_miopenDestroyFindOptions(miopenFindOptions_t options);

// Any value but 0 has the plans timed even if a convolution's find mode is the fast one.
miopenStatus_t anyroc_miopenSetFindOptionTuning(miopenFindOptions_t options, int value);

// Chooses the order of solutions, which is the fastest first either way.
miopenStatus_t anyroc_miopenSetFindOptionResultsOrder(miopenFindOptions_t options, miopenFindResultsOrder_t value);

// Limits the workspace. Every solution keeps any limit, since the library has scratch memory of its own.
miopenStatus_t anyroc_miopenSetFindOptionWorkspaceLimit(miopenFindOptions_t options, size_t value);

// Offers a workspace for the search, which needs none. It may be null.
miopenStatus_t anyroc_miopenSetFindOptionPreallocatedWorkspace(miopenFindOptions_t options, void *buffer, size_t size);

// Lends the search a tensor's memory, which it overwrites if that is an output. The search allocates each tensor that
// has no buffer, or a null one.
miopenStatus_t anyroc_miopenSetFindOptionPreallocatedTensor(miopenFindOptions_t options,
                                                            miopenTensorArgumentId_t id,
                                                            void *buffer);

// Has no effect: a saved solution holds no code, so that it loads on any device. The kernel cache keeps the code.
miopenStatus_t anyroc_miopenSetFindOptionAttachBinaries(miopenFindOptions_t options, unsigned int attach);

// Starts a convolution's problem. It takes X, W and Y, and writes Y, X or W by its direction.
miopenStatus_t anyroc_miopenCreateConvProblem(miopenProblem_t *problem,
                                              miopenConvolutionDescriptor_t operatorDesc,
                                              miopenProblemDirection_t direction);

// Starts an activation's problem. It takes X and Y, and backward also DY and DX.
miopenStatus_t anyroc_miopenCreateActivationProblem(miopenProblem_t *problem,
                                                    miopenActivationDescriptor_t operatorDesc,
                                                    miopenProblemDirection_t direction);

// Starts the problem of adding a bias. It takes BiasX, Bias and BiasY, which are named by their forward roles.
//
// Both backward directions read the gradient in BiasY and write its sum to Bias. `miopenProblemDirectionBackward` also
// copies it to BiasX if that is given, and may then lack Bias.
miopenStatus_t anyroc_miopenCreateBiasProblem(miopenProblem_t *problem, miopenProblemDirection_t direction);

// Starts a batch norm's problem. With `runningMeanVariance`, a forward pass also updates the running pair.
miopenStatus_t anyroc_miopenCreateBatchnormProblem(miopenProblem_t *problem,
                                                   miopenBatchNormMode_t mode,
                                                   bool runningMeanVariance,
                                                   miopenProblemDirection_t direction);

// Ends a problem. Its solutions go on.
miopenStatus_t anyroc_miopenDestroyProblem(miopenProblem_t problem);

// Describes one of a problem's tensors. That can be done once, and only before the problem is fused.
miopenStatus_t anyroc_miopenSetProblemTensorDescriptor(miopenProblem_t problem,
                                                       miopenTensorArgumentId_t id,
                                                       miopenTensorDescriptor_t descriptor);

// Appends a copy of `problem2` to `problem1`, as steps of a fusion plan. Each step reads the output of the one before,
// so only the first input and the last output need buffers.
miopenStatus_t anyroc_miopenFuseProblems(miopenProblem_t problem1, miopenProblem_t problem2);

// Times the problem's plans, and gives the best of each solver, the fastest first. Each must be destroyed. `options`
// and `numSolutions` may be null.
//
// A repeated search only looks the ranking up. Nothing is timed while the stream is being captured, or in a
// convolution's fast find mode; a problem that was never timed then has one solution, with a time of 0.
miopenStatus_t anyroc_miopenFindSolutions(miopenHandle_t handle,
                                          miopenProblem_t problem,
                                          miopenFindOptions_t options,
                                          miopenSolution_t *solutions,
                                          size_t *numSolutions,
                                          size_t maxSolutions);

// Makes a descriptor with alpha 1, beta 0, `MIOPEN_SOFTMAX_FAST` and `MIOPEN_SOFTMAX_MODE_INSTANCE`.
miopenStatus_t anyroc_miopenCreateSoftmaxDescriptor(miopenSoftmaxDescriptor_t *softmaxDesc);

// Sets what `miopenSoftmaxForward_V2` takes as arguments.
miopenStatus_t anyroc_miopenSetSoftmaxDescriptor(miopenSoftmaxDescriptor_t softmaxDesc,
                                                 float alpha,
                                                 float beta,
                                                 miopenSoftmaxAlgorithm_t algorithm,
                                                 miopenSoftmaxMode_t mode);

// Reads back a descriptor.
miopenStatus_t anyroc_miopenGetSoftmaxDescriptor(miopenSoftmaxDescriptor_t softmaxDesc,
                                                 float *alpha,
                                                 float *beta,
                                                 miopenSoftmaxAlgorithm_t *algorithm,
                                                 miopenSoftmaxMode_t *mode);

// Starts a softmax's problem. It takes X and Y, or backward Y, DY and DX. It cannot be fused.
miopenStatus_t anyroc_miopenCreateSoftmaxProblem(miopenProblem_t *problem,
                                                 miopenSoftmaxDescriptor_t operatorDesc,
                                                 miopenProblemDirection_t direction);

// Queues a solution's work, with the plans that it names. One from another model of device, or whose solver is not
// here, gets the best plan that this device knows. The workspace may be null.
miopenStatus_t anyroc_miopenRunSolution(miopenHandle_t handle,
                                        miopenSolution_t solution,
                                        size_t nInputs,
                                        const miopenTensorArgument_t *tensors,
                                        void *workspace,
                                        size_t workspaceSize);

// Ends a solution. Work that was queued with it goes on.
miopenStatus_t anyroc_miopenDestroySolution(miopenSolution_t solution);

// Makes a solution from the bytes that `miopenSaveSolution` wrote, on any device and in this or an earlier release.
miopenStatus_t anyroc_miopenLoadSolution(miopenSolution_t *solution, const char *data, size_t size);

// Writes a solution as the number of bytes that `miopenGetSolutionSize` gives.
miopenStatus_t anyroc_miopenSaveSolution(miopenSolution_t solution, char *data);

// The bytes that `miopenSaveSolution` writes.
miopenStatus_t anyroc_miopenGetSolutionSize(miopenSolution_t solution, size_t *size);

// Answers 0, since the library has scratch memory of its own.
miopenStatus_t anyroc_miopenGetSolutionWorkspaceSize(miopenSolution_t solution, size_t *workspaceSize);

// The milliseconds that the search measured, or 0 if it timed nothing.
miopenStatus_t anyroc_miopenGetSolutionTime(miopenSolution_t solution, float *time);

// The id of the solver that the solution names, or of the first if a fused problem takes several passes.
miopenStatus_t anyroc_miopenGetSolutionSolverId(miopenSolution_t solution, uint64_t *solverId);

// Runs a compiled plan. The tensors have the plan's lengths and type, and any strides. `output` may be `input` unless
// a convolution reads the one and writes the other.
miopenStatus_t anyroc_miopenExecuteFusionPlan(miopenHandle_t handle,
                                              miopenFusionPlanDescriptor_t fusePlanDesc,
                                              miopenTensorDescriptor_t inputDesc,
                                              const void *input,
                                              miopenTensorDescriptor_t outputDesc,
                                              void *output,
                                              miopenOperatorArgs_t args);

// `miopenExecuteFusionPlan`. The workspace may be null.
miopenStatus_t anyroc_miopenExecuteFusionPlan_v2(miopenHandle_t handle,
                                                 miopenFusionPlanDescriptor_t fusePlanDesc,
                                                 miopenTensorDescriptor_t inputDesc,
                                                 const void *input,
                                                 miopenTensorDescriptor_t outputDesc,
                                                 void *output,
                                                 miopenOperatorArgs_t args,
                                                 void *workspace,
                                                 size_t workspaceSize);

// `y = activation(alpha1 * convolution(x, w) + alpha2 * z + bias)`, for any activation. `z` may be `y`.
//
// A null scalar is 1. `z` and its descriptor are not read if `alpha2` is 0, or if both `z` and `alpha2` are null.
// The workspace may be null.
miopenStatus_t anyroc_miopenConvolutionBiasActivationForward(miopenHandle_t handle,
                                                             const void *alpha1,
                                                             miopenTensorDescriptor_t xDesc,
                                                             const void *x,
                                                             miopenTensorDescriptor_t wDesc,
                                                             const void *w,
                                                             miopenConvolutionDescriptor_t convDesc,
                                                             miopenConvFwdAlgorithm_t algo,
                                                             void *workspace,
                                                             size_t workspaceSizeInBytes,
                                                             const void *alpha2,
                                                             miopenTensorDescriptor_t zDesc,
                                                             const void *z,
                                                             miopenTensorDescriptor_t biasDesc,
                                                             const void *bias,
                                                             miopenActivationDescriptor_t activationDesc,
                                                             miopenTensorDescriptor_t yDesc,
                                                             void *y);

// Makes an empty set of arguments.
miopenStatus_t anyroc_miopenCreateOperatorArgs(miopenOperatorArgs_t *args);

// Ends a set of arguments. Work that was queued with it goes on.
miopenStatus_t anyroc_miopenDestroyOperatorArgs(miopenOperatorArgs_t args);

// Gives a convolution its filter, and a factor for its result unless `alpha` is null. `beta` is not read.
miopenStatus_t anyroc_miopenSetOpArgsConvForward(miopenOperatorArgs_t args,
                                                 miopenFusionOpDescriptor_t convOp,
                                                 const void *alpha,
                                                 const void *beta,
                                                 const void *w);

// Gives a bias its values. As in MIOpen, the scalars are not read.
miopenStatus_t anyroc_miopenSetOpArgsBiasForward(miopenOperatorArgs_t args,
                                                 miopenFusionOpDescriptor_t biasOp,
                                                 const void *alpha,
                                                 const void *beta,
                                                 const void *bias);

// Gives a batch norm its parameters and estimates. As in MIOpen, the scalars are not read.
miopenStatus_t anyroc_miopenSetOpArgsBatchNormInference(miopenOperatorArgs_t args,
                                                        miopenFusionOpDescriptor_t bnOp,
                                                        const void *alpha,
                                                        const void *beta,
                                                        const void *bnScale,
                                                        const void *bnBias,
                                                        const void *estimatedMean,
                                                        const void *estimatedVariance,
                                                        double epsilon);

// Gives an activation its coefficients. As in MIOpen, the scalars are not read.
miopenStatus_t anyroc_miopenSetOpArgsActivForward(miopenOperatorArgs_t args,
                                                  miopenFusionOpDescriptor_t activFwdOp,
                                                  const void *alpha,
                                                  const void *beta,
                                                  double activAlpha,
                                                  double activBeta,
                                                  double activGamma);

// Starts a plan with no steps.
miopenStatus_t anyroc_miopenCreateFusionPlan(miopenFusionPlanDescriptor_t *fusePlanDesc,
                                             miopenFusionDirection_t fuseDirection,
                                             miopenTensorDescriptor_t inputDesc);

// Ends a plan and its steps. Work that was queued with it goes on.
miopenStatus_t anyroc_miopenDestroyFusionPlan(miopenFusionPlanDescriptor_t fusePlanDesc);

// Adds a forward convolution.
miopenStatus_t anyroc_miopenCreateOpConvForward(miopenFusionPlanDescriptor_t fusePlanDesc,
                                                miopenFusionOpDescriptor_t *convOp,
                                                miopenConvolutionDescriptor_t convDesc,
                                                miopenTensorDescriptor_t wDesc);

// Adds a bias, which repeats along its dimensions of length 1.
miopenStatus_t anyroc_miopenCreateOpBiasForward(miopenFusionPlanDescriptor_t fusePlanDesc,
                                                miopenFusionOpDescriptor_t *biasOp,
                                                miopenTensorDescriptor_t bDesc);

// Adds a batch norm by estimates.
miopenStatus_t anyroc_miopenCreateOpBatchNormInference(miopenFusionPlanDescriptor_t fusePlanDesc,
                                                       miopenFusionOpDescriptor_t *bnOp,
                                                       miopenBatchNormMode_t bn_mode,
                                                       miopenTensorDescriptor_t bnScaleBiasMeanVarDesc);

// Adds an activation.
miopenStatus_t anyroc_miopenCreateOpActivationForward(miopenFusionPlanDescriptor_t fusePlanDesc,
                                                      miopenFusionOpDescriptor_t *activFwdOp,
                                                      miopenActivationMode_t mode);

// Gives a step by its number, from 0.
miopenStatus_t anyroc_miopenFusionPlanGetOp(miopenFusionPlanDescriptor_t fusePlanDesc,
                                            int op_idx,
                                            miopenFusionOpDescriptor_t *op);

// Checks the plan and prepares its kernels on the handle's device. Adding a step undoes this.
miopenStatus_t anyroc_miopenCompileFusionPlan(miopenHandle_t handle, miopenFusionPlanDescriptor_t fusePlanDesc);

// Answers 0, since the library has scratch memory of its own.
miopenStatus_t anyroc_miopenFusionPlanGetWorkSpaceSize(miopenHandle_t handle,
                                                       miopenFusionPlanDescriptor_t fusePlanDesc,
                                                       size_t *workSpaceSize,
                                                       miopenConvFwdAlgorithm_t algo);

// Gives MIOpen's answer: direct, then Winograd.
miopenStatus_t anyroc_miopenFusionPlanConvolutionGetAlgo(miopenFusionPlanDescriptor_t fusePlanDesc,
                                                         int requestAlgoCount,
                                                         int *returnedAlgoCount,
                                                         miopenConvFwdAlgorithm_t *returnedAlgos);

// The direct algorithm rules out Winograd's method. Any other runs the best plan that the library knows.
miopenStatus_t anyroc_miopenFusionPlanConvolutionSetAlgo(miopenFusionPlanDescriptor_t fusePlanDesc,
                                                         miopenConvFwdAlgorithm_t algo);

// Adds a batch norm by the batch's own statistics. Its parameters are as `miopenDeriveBNTensorDescriptor` describes
// them. With `runningMeanVariance` it also updates the running pair.
miopenStatus_t anyroc_miopenCreateOpBatchNormForward(miopenFusionPlanDescriptor_t fusePlanDesc,
                                                     miopenFusionOpDescriptor_t *bnFwdOp,
                                                     miopenBatchNormMode_t bn_mode,
                                                     bool runningMeanVariance);

// Adds a batch norm's gradient. The plan's input is then `dy`, and its only other step an activation's gradient.
miopenStatus_t anyroc_miopenCreateOpBatchNormBackward(miopenFusionPlanDescriptor_t fusePlanDesc,
                                                      miopenFusionOpDescriptor_t *bnBwdOp,
                                                      miopenBatchNormMode_t bn_mode);

// Adds the gradient of the activation that followed the plan's batch norm in the forward pass.
miopenStatus_t anyroc_miopenCreateOpActivationBackward(miopenFusionPlanDescriptor_t fusePlanDesc,
                                                       miopenFusionOpDescriptor_t *activBwdOp,
                                                       miopenActivationMode_t mode);

// Gives a batch norm its parameters and statistics. The saved pair may be null, and the running pair is read only
// if the step keeps one. As in MIOpen, the scalars are not read.
miopenStatus_t anyroc_miopenSetOpArgsBatchNormForward(miopenOperatorArgs_t args,
                                                      miopenFusionOpDescriptor_t bnOp,
                                                      const void *alpha,
                                                      const void *beta,
                                                      const void *bnScale,
                                                      const void *bnBias,
                                                      void *savedMean,
                                                      void *savedInvVariance,
                                                      void *runningMean,
                                                      void *runningVariance,
                                                      double expAvgFactor,
                                                      double epsilon);

// Gives a batch norm's gradient its buffers. `x` has the descriptor that the plan was made with. The saved pair is
// needed, since there is no epsilon to recompute it with. As in MIOpen, the scalars are not read.
miopenStatus_t anyroc_miopenSetOpArgsBatchNormBackward(miopenOperatorArgs_t args,
                                                       miopenFusionOpDescriptor_t bnOp,
                                                       const void *alpha,
                                                       const void *beta,
                                                       const void *x,
                                                       const void *bnScale,
                                                       const void *bnBias,
                                                       void *resultBnScaleDiff,
                                                       void *resultBnBiasDiff,
                                                       const void *savedMean,
                                                       const void *savedInvVariance);

// Gives an activation's gradient its coefficients. No pointer is read: `y` is recomputed with the batch norm.
miopenStatus_t anyroc_miopenSetOpArgsActivBackward(miopenOperatorArgs_t args,
                                                   miopenFusionOpDescriptor_t activBwdOp,
                                                   const void *alpha,
                                                   const void *beta,
                                                   const void *y,
                                                   const void *reserved,
                                                   double activAlpha,
                                                   double activBeta,
                                                   double activGamma);

// `output = a * sigmoid(b)`, where `a` and `b` are the halves of `input` along `dim`.
miopenStatus_t anyroc_miopenGLUForward(miopenHandle_t handle,
                                       miopenTensorDescriptor_t inputDesc,
                                       const void *input,
                                       miopenTensorDescriptor_t outputDesc,
                                       void *output,
                                       uint32_t dim);

// The gradient of `miopenGLUForward`. `inputGrad` must be disjoint from the inputs.
miopenStatus_t anyroc_miopenGLUBackward(miopenHandle_t handle,
                                        miopenTensorDescriptor_t inputDesc,
                                        const void *input,
                                        miopenTensorDescriptor_t outputGradDesc,
                                        const void *outputGrad,
                                        miopenTensorDescriptor_t inputGradDesc,
                                        void *inputGrad,
                                        uint32_t dim);

// Answers 0, since the library has scratch memory of its own.
miopenStatus_t anyroc_miopenGetPReLUBackwardWorkspaceSize(miopenHandle_t handle,
                                                          miopenTensorDescriptor_t inputDesc,
                                                          miopenTensorDescriptor_t weightDesc,
                                                          size_t *sizeInBytes);

// The gradients of `x > 0 ? x : weight * x`, with one weight, or one for each index of dimension 1.
//
// `dinput` may be `input` or `doutput`. The workspace may be null.
miopenStatus_t anyroc_miopenPReLUBackward(miopenHandle_t handle,
                                          void *workspace,
                                          size_t workspaceSizeInBytes,
                                          miopenTensorDescriptor_t inputDesc,
                                          const void *input,
                                          miopenTensorDescriptor_t weightDesc,
                                          const void *weight,
                                          miopenTensorDescriptor_t doutputDesc,
                                          const void *doutput,
                                          miopenTensorDescriptor_t dinputDesc,
                                          void *dinput,
                                          miopenTensorDescriptor_t dweightDesc,
                                          void *dweight);

// The version of MIOpen whose interface this is. Any of the pointers may be null.
miopenStatus_t anyroc_miopenGetVersion(size_t *major, size_t *minor, size_t *patch);

// Makes a handle that belongs to the current device and works on the null stream.
miopenStatus_t anyroc_miopenCreate(miopenHandle_t *handle);

// Makes a handle that belongs to the current device and works on `stream`.
miopenStatus_t anyroc_miopenCreateWithStream(miopenHandle_t *handle, miopenAcceleratorQueue_t stream);

// Ends a handle. Work that it has queued goes on.
miopenStatus_t anyroc_miopenDestroy(miopenHandle_t handle);

// Sends the handle's later work to a stream of its device.
miopenStatus_t anyroc_miopenSetStream(miopenHandle_t handle, miopenAcceleratorQueue_t streamID);

// The stream that the handle works on.
miopenStatus_t anyroc_miopenGetStream(miopenHandle_t handle, miopenAcceleratorQueue_t *streamID);

// While profiling is on, each operation on the handle is timed, and its call waits for it.
miopenStatus_t anyroc_miopenEnableProfiling(miopenHandle_t handle, bool enable);

// The milliseconds that the handle's last operation took, or 0 if profiling is off.
miopenStatus_t anyroc_miopenGetKernelTime(miopenHandle_t handle, float *time);

// Makes `miopenFindSolutions` take the tensors that it needs from `allocator`. Kernels' scratch memory still comes
// from the library's own pool. A null `allocator` restores the default, and a null `deallocator` means `hipFree`.
miopenStatus_t anyroc_miopenSetAllocator(miopenHandle_t handle,
                                         miopenAllocatorFunction allocator,
                                         miopenDeallocatorFunction deallocator,
                                         void *allocatorContext);

// Says what the handle's Find calls do about earlier searches.
miopenStatus_t anyroc_miopenSetTuningPolicy(miopenHandle_t handle, miopenTuningPolicy_t newValue);

// The handle's tuning policy, which starts as `miopenTuningPolicyNone`.
miopenStatus_t anyroc_miopenGetTuningPolicy(miopenHandle_t handle, miopenTuningPolicy_t *value);

// Joins `xCount` tensors of any one type along `dim`. Both arrays are in host memory.
miopenStatus_t anyroc_miopenCatForward(miopenHandle_t handle,
                                       int32_t xCount,
                                       const miopenTensorDescriptor_t *xDescs,
                                       const void *const *xs,
                                       miopenTensorDescriptor_t yDesc,
                                       void *y,
                                       int32_t dim);

// Answers 0, since the library has scratch memory of its own.
miopenStatus_t anyroc_miopenGetGetitemWorkspaceSize(miopenHandle_t handle,
                                                    uint32_t indexCount,
                                                    const miopenTensorDescriptor_t *indexDescs,
                                                    size_t *sizeInBytes);

// `dx[slices][indexs] += dy`, where index tensor `i`, int32 or int64, is for dimension `dims[i]`.
//
// A slice is a dimension, a start, an end and a step. A negative index counts from the end. One out of range adds
// nothing, and sets element `i` of `error` to -1. The arrays are in host memory, and the workspace may be null.
// After the slices, `offset` leaves out the start of the first dimension of `dx`.
miopenStatus_t anyroc_miopenGetitemBackward(miopenHandle_t handle,
                                            void *workspace,
                                            size_t workspaceSizeInBytes,
                                            miopenTensorDescriptor_t dyDesc,
                                            const void *dy,
                                            uint32_t indexCount,
                                            const miopenTensorDescriptor_t *indexDescs,
                                            const void *const *indexs,
                                            miopenTensorDescriptor_t dxDesc,
                                            void *dx,
                                            miopenTensorDescriptor_t errorDesc,
                                            void *error,
                                            uint32_t dimCount,
                                            const int32_t *dims,
                                            uint32_t sliceCount,
                                            const int32_t *slices,
                                            uint32_t offset);

// Makes a descriptor, which has no window until it is set.
miopenStatus_t anyroc_miopenCreateLRNDescriptor(miopenLRNDescriptor_t *lrnDesc);

// Ends a descriptor. Work that was queued with it goes on.
miopenStatus_t anyroc_miopenDestroyLRNDescriptor(miopenLRNDescriptor_t lrnDesc);

// Describes `y = x * pow(lrnK + lrnAlpha / area * sum(x * x), -lrnBeta)`. The window reaches `(lrnN - 1) / 2` behind
// an element and `lrnN / 2` ahead, and its area is the same at the edges.
miopenStatus_t anyroc_miopenSetLRNDescriptor(miopenLRNDescriptor_t lrnDesc,
                                             miopenLRNMode_t mode,
                                             unsigned int lrnN,
                                             double lrnAlpha,
                                             double lrnBeta,
                                             double lrnK);

// Reads back a descriptor.
miopenStatus_t anyroc_miopenGetLRNDescriptor(miopenLRNDescriptor_t lrnDesc,
                                             miopenLRNMode_t *mode,
                                             unsigned int *lrnN,
                                             double *lrnAlpha,
                                             double *lrnBeta,
                                             double *lrnK);

// The bytes of the workspace that carries the forward pass's scales to the backward one: 4 for each element, or 8
// for doubles.
miopenStatus_t anyroc_miopenLRNGetWorkSpaceSize(miopenTensorDescriptor_t yDesc, size_t *workSpaceSize);

// `y = alpha * lrn(x) + beta * y`. The scalars are floats, or doubles for double tensors. `workSpace` is written only
// with `do_backward`.
miopenStatus_t anyroc_miopenLRNForward(miopenHandle_t handle,
                                       miopenLRNDescriptor_t lrnDesc,
                                       const void *alpha,
                                       miopenTensorDescriptor_t xDesc,
                                       const void *x,
                                       const void *beta,
                                       miopenTensorDescriptor_t yDesc,
                                       void *y,
                                       bool do_backward,
                                       void *workSpace);

// `dx = alpha * gradient + beta * dx`. `y` and `workSpace` come from a forward pass with `do_backward`, an alpha of 1
// and a beta of 0.
miopenStatus_t anyroc_miopenLRNBackward(miopenHandle_t handle,
                                        miopenLRNDescriptor_t lrnDesc,
                                        const void *alpha,
                                        miopenTensorDescriptor_t yDesc,
                                        const void *y,
                                        miopenTensorDescriptor_t dyDesc,
                                        const void *dy,
                                        miopenTensorDescriptor_t xDesc,
                                        const void *x,
                                        const void *beta,
                                        miopenTensorDescriptor_t dxDesc,
                                        void *dx,
                                        const void *workSpace);

// Answers 0, since the library has scratch memory of its own.
miopenStatus_t anyroc_miopenGetSoftMarginLossForwardWorkspaceSize(miopenHandle_t handle,
                                                                  miopenTensorDescriptor_t inputDesc,
                                                                  miopenTensorDescriptor_t targetDesc,
                                                                  miopenTensorDescriptor_t outputDesc,
                                                                  miopenLossReductionMode_t reduction,
                                                                  size_t *sizeInBytes);

// `log(1 + exp(-input * target))` for each element, or the sum or the mean of those. The workspace may be null.
miopenStatus_t anyroc_miopenSoftMarginLossForward(miopenHandle_t handle,
                                                  miopenTensorDescriptor_t inputDesc,
                                                  const void *input,
                                                  miopenTensorDescriptor_t targetDesc,
                                                  const void *target,
                                                  miopenTensorDescriptor_t outputDesc,
                                                  void *output,
                                                  miopenLossReductionMode_t reduction,
                                                  void *workspace,
                                                  size_t workspaceSizeInBytes);

// The gradient of `miopenSoftMarginLossForward`. `doutput` has the lengths of `input`, or just one element.
miopenStatus_t anyroc_miopenSoftMarginLossBackward(miopenHandle_t handle,
                                                   miopenTensorDescriptor_t inputDesc,
                                                   const void *input,
                                                   miopenTensorDescriptor_t targetDesc,
                                                   const void *target,
                                                   miopenTensorDescriptor_t doutputDesc,
                                                   const void *doutput,
                                                   miopenTensorDescriptor_t dinputDesc,
                                                   void *dinput,
                                                   miopenLossReductionMode_t reduction);

// Answers 0, since the library has scratch memory of its own.
miopenStatus_t anyroc_miopenGetMultiMarginLossForwardWorkspaceSize(miopenHandle_t handle,
                                                                   miopenTensorDescriptor_t inputDesc,
                                                                   miopenTensorDescriptor_t targetDesc,
                                                                   miopenTensorDescriptor_t weightDesc,
                                                                   miopenTensorDescriptor_t outputDesc,
                                                                   long p,
                                                                   float margin,
                                                                   miopenLossReductionMode_t reduction,
                                                                   size_t *sizeInBytes);

// PyTorch's multi-class hinge loss of `input`, which has samples and classes. `target` is int64, and `p` is 1 or 2.
//
// A sample whose target is not a class adds nothing to a sum, and has its own output left as it was. The workspace may
// be null.
miopenStatus_t anyroc_miopenMultiMarginLossForward(miopenHandle_t handle,
                                                   miopenTensorDescriptor_t inputDesc,
                                                   const void *input,
                                                   miopenTensorDescriptor_t targetDesc,
                                                   const void *target,
                                                   miopenTensorDescriptor_t weightDesc,
                                                   const void *weight,
                                                   miopenTensorDescriptor_t outputDesc,
                                                   void *output,
                                                   long p,
                                                   float margin,
                                                   miopenLossReductionMode_t reduction,
                                                   void *workspace,
                                                   size_t workspaceSizeInBytes);

// `y = (x - mean) * rstd * weight + bias` over the dimensions from `normalized_dim` on. `y` may be `x`.
//
// `rstd` is `1 / sqrt(variance + epsilon)`. `bias`, `mean` and `rstd` may be null. Parameters and statistics may have
// another float type than `x`.
miopenStatus_t anyroc_miopenLayerNormForward(miopenHandle_t handle,
                                             miopenNormMode_t mode,
                                             miopenTensorDescriptor_t xDesc,
                                             const void *x,
                                             miopenTensorDescriptor_t weightDesc,
                                             const void *weight,
                                             miopenTensorDescriptor_t biasDesc,
                                             const void *bias,
                                             float epsilon,
                                             int32_t normalized_dim,
                                             miopenTensorDescriptor_t yDesc,
                                             void *y,
                                             miopenTensorDescriptor_t meanDesc,
                                             void *mean,
                                             miopenTensorDescriptor_t rstdDesc,
                                             void *rstd);

// `miopenLayerNormForward` of `x + x2`. The sum is not stored.
miopenStatus_t anyroc_miopenAddLayerNormForward(miopenHandle_t handle,
                                                miopenNormMode_t mode,
                                                miopenTensorDescriptor_t xDesc,
                                                const void *x,
                                                miopenTensorDescriptor_t x2Desc,
                                                const void *x2,
                                                miopenTensorDescriptor_t weightDesc,
                                                const void *weight,
                                                miopenTensorDescriptor_t biasDesc,
                                                const void *bias,
                                                float epsilon,
                                                int32_t normalized_dim,
                                                miopenTensorDescriptor_t yDesc,
                                                void *y,
                                                miopenTensorDescriptor_t meanDesc,
                                                void *mean,
                                                miopenTensorDescriptor_t rstdDesc,
                                                void *rstd);

// `miopenLayerNormForward` over each group of a sample's channels, with a weight and a bias for each channel.
miopenStatus_t anyroc_miopenGroupNormForward(miopenHandle_t handle,
                                             miopenNormMode_t mode,
                                             miopenTensorDescriptor_t xDesc,
                                             const void *x,
                                             miopenTensorDescriptor_t weightDesc,
                                             const void *weight,
                                             miopenTensorDescriptor_t biasDesc,
                                             const void *bias,
                                             uint64_t num_groups,
                                             float epsilon,
                                             miopenTensorDescriptor_t yDesc,
                                             void *y,
                                             miopenTensorDescriptor_t meanDesc,
                                             void *mean,
                                             miopenTensorDescriptor_t rstdDesc,
                                             void *rstd);

// RMS norm over the last dimension: `y = x * rstd * weight`, with `rstd = 1 / sqrt(mean(x * x) + epsilon)`, which may
// be null.
miopenStatus_t anyroc_miopenT5LayerNormForward(miopenHandle_t handle,
                                               miopenNormMode_t mode,
                                               miopenTensorDescriptor_t xDesc,
                                               const void *x,
                                               miopenTensorDescriptor_t weightDesc,
                                               const void *weight,
                                               float epsilon,
                                               miopenTensorDescriptor_t yDesc,
                                               void *y,
                                               miopenTensorDescriptor_t rstdDesc,
                                               void *rstd);

// Answers 0, since the library has scratch memory of its own.
miopenStatus_t anyroc_miopenGetLayerNormBackwardWorkspaceSize(miopenHandle_t handle,
                                                              miopenNormMode_t mode,
                                                              miopenTensorDescriptor_t dyDesc,
                                                              miopenTensorDescriptor_t xDesc,
                                                              miopenTensorDescriptor_t weightDesc,
                                                              miopenTensorDescriptor_t meanDesc,
                                                              miopenTensorDescriptor_t rstdDesc,
                                                              int32_t normalized_dim,
                                                              miopenTensorDescriptor_t dxDesc,
                                                              miopenTensorDescriptor_t dwDesc,
                                                              miopenTensorDescriptor_t dbDesc,
                                                              size_t *sizeInBytes);

// The gradients of `miopenLayerNormForward`, from the statistics that it saved. `dx` may be `x` or `dy`.
//
// `dw` and `db` are overwritten in every mode, unless they are null. The workspace may be null.
miopenStatus_t anyroc_miopenLayerNormBackward(miopenHandle_t handle,
                                              miopenNormMode_t mode,
                                              void *workspace,
                                              size_t workspaceSizeInBytes,
                                              miopenTensorDescriptor_t dyDesc,
                                              const void *dy,
                                              miopenTensorDescriptor_t xDesc,
                                              const void *x,
                                              miopenTensorDescriptor_t weightDesc,
                                              const void *weight,
                                              miopenTensorDescriptor_t meanDesc,
                                              const void *mean,
                                              miopenTensorDescriptor_t rstdDesc,
                                              const void *rstd,
                                              int32_t normalized_dim,
                                              miopenTensorDescriptor_t dxDesc,
                                              void *dx,
                                              miopenTensorDescriptor_t dwDesc,
                                              void *dw,
                                              miopenTensorDescriptor_t dbDesc,
                                              void *db);

// Answers 0, since the library has scratch memory of its own.
miopenStatus_t anyroc_miopenGetT5LayerNormBackwardWorkspaceSize(miopenHandle_t handle,
                                                                miopenNormMode_t mode,
                                                                miopenTensorDescriptor_t dyDesc,
                                                                miopenTensorDescriptor_t xDesc,
                                                                miopenTensorDescriptor_t weightDesc,
                                                                miopenTensorDescriptor_t rstdDesc,
                                                                miopenTensorDescriptor_t dxDesc,
                                                                miopenTensorDescriptor_t dwDesc,
                                                                size_t *sizeInBytes);

// The gradients of `miopenT5LayerNormForward`, as `miopenLayerNormBackward` gives them.
miopenStatus_t anyroc_miopenT5LayerNormBackward(miopenHandle_t handle,
                                                miopenNormMode_t mode,
                                                void *workspace,
                                                size_t workspaceSizeInBytes,
                                                miopenTensorDescriptor_t dyDesc,
                                                const void *dy,
                                                miopenTensorDescriptor_t xDesc,
                                                const void *x,
                                                miopenTensorDescriptor_t weightDesc,
                                                const void *weight,
                                                miopenTensorDescriptor_t rstdDesc,
                                                const void *rstd,
                                                miopenTensorDescriptor_t dxDesc,
                                                void *dx,
                                                miopenTensorDescriptor_t dwDesc,
                                                void *dw);

// `y = alpha * pool(x) + beta * y`. The scalars are floats, or doubles for double tensors. A length of `y` may also
// be the one that rounding up gives.
//
// Max pooling with `do_backward` leaves an index for each element of `y` in `workSpace`. They have no gaps, and
// their channels come last if those of `y` do. A `workSpaceSize` of 0 means that the size is not known.
miopenStatus_t anyroc_miopenPoolingForward(miopenHandle_t handle,
                                           miopenPoolingDescriptor_t poolDesc,
                                           const void *alpha,
                                           miopenTensorDescriptor_t xDesc,
                                           const void *x,
                                           const void *beta,
                                           miopenTensorDescriptor_t yDesc,
                                           void *y,
                                           bool do_backward,
                                           void *workSpace,
                                           size_t workSpaceSize);

// `dx = alpha * gradient + beta * dx`. Max pooling needs the `workSpace` of a forward pass with `do_backward` and the
// same `yDesc`. `x` and `y` are not read and may be null.
miopenStatus_t anyroc_miopenPoolingBackward(miopenHandle_t handle,
                                            miopenPoolingDescriptor_t poolDesc,
                                            const void *alpha,
                                            miopenTensorDescriptor_t yDesc,
                                            const void *y,
                                            miopenTensorDescriptor_t dyDesc,
                                            const void *dy,
                                            miopenTensorDescriptor_t xDesc,
                                            const void *x,
                                            const void *beta,
                                            miopenTensorDescriptor_t dxDesc,
                                            void *dx,
                                            void *workSpace);

// Makes a descriptor, which has no window until it is set.
miopenStatus_t anyroc_miopenCreatePoolingDescriptor(miopenPoolingDescriptor_t *poolDesc);

// Ends a descriptor. Work that was queued with it goes on.
miopenStatus_t anyroc_miopenDestroyPoolingDescriptor(miopenPoolingDescriptor_t poolDesc);

// Describes 2-D pooling. Indices return to `miopenIndexUint8` and `miopenPoolingWorkspaceIndexMask`.
miopenStatus_t anyroc_miopenSet2dPoolingDescriptor(miopenPoolingDescriptor_t poolDesc,
                                                   miopenPoolingMode_t mode,
                                                   int windowHeight,
                                                   int windowWidth,
                                                   int pad_h,
                                                   int pad_w,
                                                   int stride_h,
                                                   int stride_w);

// Like `miopenSet2dPoolingDescriptor`, in one to three dimensions. In three, indices start as
// `miopenPoolingWorkspaceIndexImage`.
miopenStatus_t anyroc_miopenSetNdPoolingDescriptor(miopenPoolingDescriptor_t poolDesc,
                                                   miopenPoolingMode_t mode,
                                                   int nbDims,
                                                   const int *windowDimA,
                                                   const int *padA,
                                                   const int *stridesA);

// Reads back a descriptor of 2-D pooling.
miopenStatus_t anyroc_miopenGet2dPoolingDescriptor(miopenPoolingDescriptor_t poolDesc,
                                                   miopenPoolingMode_t *mode,
                                                   int *windowHeight,
                                                   int *windowWidth,
                                                   int *pad_h,
                                                   int *pad_w,
                                                   int *stride_h,
                                                   int *stride_w);

// Reads back a descriptor, with at most `nbDimsRequested` entries of each array. Any result may be null.
miopenStatus_t anyroc_miopenGetNdPoolingDescriptor(miopenPoolingDescriptor_t poolDesc,
                                                   int nbDimsRequested,
                                                   miopenPoolingMode_t *mode,
                                                   int *nbDims,
                                                   int *windowDimA,
                                                   int *padA,
                                                   int *stridesA);

// Chooses the type of max pooling's indices. Call it after setting the window.
miopenStatus_t anyroc_miopenSetPoolingIndexType(miopenPoolingDescriptor_t poolDesc, miopenIndexType_t index_type);

// Reads back the type of the indices.
miopenStatus_t anyroc_miopenGetPoolingIndexType(miopenPoolingDescriptor_t poolDesc, miopenIndexType_t *index_type);

// Chooses what max pooling's indices count. Call it after setting the window.
miopenStatus_t anyroc_miopenSetPoolingWorkSpaceIndexMode(miopenPoolingDescriptor_t poolDesc,
                                                         miopenPoolingWorkspaceIndexMode_t workspace_index);

// Reads back what the indices count.
miopenStatus_t anyroc_miopenGetPoolingWorkSpaceIndexMode(miopenPoolingDescriptor_t poolDesc,
                                                         miopenPoolingWorkspaceIndexMode_t *workspace_index);

// The lengths of 2-D pooling's output: `(input + 2 * pad - window) / stride + 1`, and at least 1.
miopenStatus_t anyroc_miopenGetPoolingForwardOutputDim(miopenPoolingDescriptor_t poolDesc,
                                                       miopenTensorDescriptor_t tensorDesc,
                                                       int *n,
                                                       int *c,
                                                       int *h,
                                                       int *w);

// The first `dims` lengths of the output, starting with its samples and channels.
miopenStatus_t anyroc_miopenGetPoolingNdForwardOutputDim(miopenPoolingDescriptor_t poolDesc,
                                                         miopenTensorDescriptor_t tensorDesc,
                                                         int dims,
                                                         int *tensorDimArr);

// The bytes of max pooling's indices if they are `miopenIndexUint8`.
miopenStatus_t anyroc_miopenPoolingGetWorkSpaceSize(miopenTensorDescriptor_t yDesc, size_t *workSpaceSize);

// The bytes of max pooling's indices, or 0 for an average.
miopenStatus_t anyroc_miopenPoolingGetWorkSpaceSizeV2(miopenPoolingDescriptor_t poolDesc,
                                                      miopenTensorDescriptor_t yDesc,
                                                      size_t *workSpaceSize);

// Checks the problem and answers 0, since the library has scratch memory of its own.
miopenStatus_t anyroc_miopenGetReduceCalculationWorkspaceSize(miopenHandle_t handle,
                                                              miopenTensorDescriptor_t xDesc,
                                                              int32_t dim,
                                                              miopenReduceCalculationOp_t reduceCalculationOp,
                                                              miopenTensorDescriptor_t reduceDesc,
                                                              size_t *sizeInBytes);

// The sum or product along `dim`, which counts from the end if it is negative. The workspace may be null.
miopenStatus_t anyroc_miopenReduceCalculationForward(miopenHandle_t handle,
                                                     miopenReduceCalculationNanPropagation_t nanPropagation,
                                                     void *workspace,
                                                     size_t workspaceSizeInBytes,
                                                     miopenTensorDescriptor_t xDesc,
                                                     const void *x,
                                                     int32_t dim,
                                                     miopenReduceCalculationOp_t reduceCalculationOp,
                                                     miopenTensorDescriptor_t reduceDesc,
                                                     void *y);

// The minimum or maximum along `dim`, and its first index, as int32 or int64. NaN is passed over.
//
// `ARGMIN` and `ARGMAX` ignore `y` and its descriptor.
miopenStatus_t anyroc_miopenReduceExtremeForward(miopenHandle_t handle,
                                                 miopenTensorDescriptor_t xDesc,
                                                 const void *x,
                                                 int32_t dim,
                                                 miopenReduceExtremeOp_t reduceExtremeOp,
                                                 miopenTensorDescriptor_t yDesc,
                                                 void *y,
                                                 miopenTensorDescriptor_t indiceDesc,
                                                 void *indice);

// The `k`th smallest value along `dim`, counting from 1, and its first index. NaN is the largest value.
//
// The outputs may keep the dimension or drop it, whatever `keepDim` says. `indicesDesc` is int64.
miopenStatus_t anyroc_miopenKthvalueForward(miopenHandle_t handle,
                                            miopenTensorDescriptor_t inputDesc,
                                            const void *input,
                                            miopenTensorDescriptor_t outputDesc,
                                            void *output,
                                            miopenTensorDescriptor_t indicesDesc,
                                            size_t *indices,
                                            size_t k,
                                            int32_t dim,
                                            bool keepDim);

// Makes a descriptor of a sum in float.
miopenStatus_t anyroc_miopenCreateReduceTensorDescriptor(miopenReduceTensorDescriptor_t *reduceTensorDesc);

// Ends a descriptor. Work that was queued with it goes on.
miopenStatus_t anyroc_miopenDestroyReduceTensorDescriptor(miopenReduceTensorDescriptor_t reduceTensorDesc);

// Chooses the operation. Arithmetic is in double if the compute type or a tensor is double, and otherwise in float.
miopenStatus_t anyroc_miopenSetReduceTensorDescriptor(miopenReduceTensorDescriptor_t reduceTensorDesc,
                                                      miopenReduceTensorOp_t reduceTensorOp,
                                                      miopenDataType_t reduceTensorCompType,
                                                      miopenNanPropagation_t reduceTensorNanOpt,
                                                      miopenReduceTensorIndices_t reduceTensorIndices,
                                                      miopenIndicesType_t reduceTensorIndicesType);

// Reads back a descriptor.
miopenStatus_t anyroc_miopenGetReduceTensorDescriptor(miopenReduceTensorDescriptor_t reduceTensorDesc,
                                                      miopenReduceTensorOp_t *reduceTensorOp,
                                                      miopenDataType_t *reduceTensorCompType,
                                                      miopenNanPropagation_t *reduceTensorNanOpt,
                                                      miopenReduceTensorIndices_t *reduceTensorIndices,
                                                      miopenIndicesType_t *reduceTensorIndicesType);

// The bytes of one index for each element of `C`, or 0 if the reduction gives none.
miopenStatus_t anyroc_miopenGetReductionIndicesSize(miopenHandle_t handle,
                                                    miopenReduceTensorDescriptor_t reduceTensorDesc,
                                                    miopenTensorDescriptor_t aDesc,
                                                    miopenTensorDescriptor_t cDesc,
                                                    size_t *sizeInBytes);

// Checks the problem and answers 0, since the library has scratch memory of its own.
miopenStatus_t anyroc_miopenGetReductionWorkspaceSize(miopenHandle_t handle,
                                                      miopenReduceTensorDescriptor_t reduceTensorDesc,
                                                      miopenTensorDescriptor_t aDesc,
                                                      miopenTensorDescriptor_t cDesc,
                                                      size_t *sizeInBytes);

// `C = alpha * reduce(A) + beta * C`, over the dimensions in which `C` has length 1. The two may differ in float type.
//
// The scalars are floats, or doubles if `A` is double. The indices have no gaps, and their dimensions nest as those
// of `C` do. The workspace may be null.
miopenStatus_t anyroc_miopenReduceTensor(miopenHandle_t handle,
                                         miopenReduceTensorDescriptor_t reduceTensorDesc,
                                         void *indices,
                                         size_t indicesSizeInBytes,
                                         void *workspace,
                                         size_t workspaceSizeInBytes,
                                         const void *alpha,
                                         miopenTensorDescriptor_t aDesc,
                                         const void *A,
                                         const void *beta,
                                         miopenTensorDescriptor_t cDesc,
                                         void *C);

// `db = alpha * sum(dy) + beta * db`, where the sum is over every dimension but the channels.
miopenStatus_t anyroc_miopenConvolutionBackwardBias(miopenHandle_t handle,
                                                    const void *alpha,
                                                    miopenTensorDescriptor_t dyDesc,
                                                    const void *dy,
                                                    const void *beta,
                                                    miopenTensorDescriptor_t dbDesc,
                                                    void *db);

// The bytes of a workspace for any pass. `xDesc` has a [batch, width] descriptor for each step, and no batch is larger
// than the one before. Their strides are ignored: rows follow each other, step after step.
miopenStatus_t anyroc_miopenGetRNNWorkspaceSize(miopenHandle_t handle,
                                                miopenRNNDescriptor_t rnnDesc,
                                                int sequenceLen,
                                                const miopenTensorDescriptor_t *xDesc,
                                                size_t *numBytes);

// The bytes of the reserve, which the forward training pass fills for both backward ones.
miopenStatus_t anyroc_miopenGetRNNTrainingReserveSize(miopenHandle_t handle,
                                                      miopenRNNDescriptor_t rnnDesc,
                                                      int sequenceLen,
                                                      const miopenTensorDescriptor_t *xDesc,
                                                      size_t *numBytes);

// The bytes of all the steps that the descriptors describe, with any padding. They may be those of `y` too.
miopenStatus_t anyroc_miopenGetRNNInputTensorSize(miopenHandle_t handle,
                                                  miopenRNNDescriptor_t rnnDesc,
                                                  int seqLen,
                                                  miopenTensorDescriptor_t *xDesc,
                                                  size_t *numBytes);

// The bytes of `hx`, or of any other state: [layers * directions][the first step's batch][hidden].
miopenStatus_t anyroc_miopenGetRNNHiddenTensorSize(miopenHandle_t handle,
                                                   miopenRNNDescriptor_t rnnDesc,
                                                   int seqLen,
                                                   miopenTensorDescriptor_t *xDesc,
                                                   size_t *numBytes);

// Runs the network and fills the reserve. The states are [layers * directions][batch][hidden]. A null `hx` or `cx`
// means zeros, and a null `hy` or `cy` is not written. Each sample's reverse direction starts at its own last step.
// Dropout acts between layers, and advances its states.
miopenStatus_t anyroc_miopenRNNForwardTraining(miopenHandle_t handle,
                                               miopenRNNDescriptor_t rnnDesc,
                                               int sequenceLen,
                                               const miopenTensorDescriptor_t *xDesc,
                                               const void *x,
                                               miopenTensorDescriptor_t hxDesc,
                                               const void *hx,
                                               miopenTensorDescriptor_t cxDesc,
                                               const void *cx,
                                               miopenTensorDescriptor_t wDesc,
                                               const void *w,
                                               const miopenTensorDescriptor_t *yDesc,
                                               void *y,
                                               miopenTensorDescriptor_t hyDesc,
                                               void *hy,
                                               miopenTensorDescriptor_t cyDesc,
                                               void *cy,
                                               void *workSpace,
                                               size_t workSpaceNumBytes,
                                               void *reserveSpace,
                                               size_t reserveSpaceNumBytes);

// As `miopenRNNForwardTraining`, without a reserve and without dropout.
miopenStatus_t anyroc_miopenRNNForwardInference(miopenHandle_t handle,
                                                miopenRNNDescriptor_t rnnDesc,
                                                int sequenceLen,
                                                const miopenTensorDescriptor_t *xDesc,
                                                const void *x,
                                                miopenTensorDescriptor_t hxDesc,
                                                const void *hx,
                                                miopenTensorDescriptor_t cxDesc,
                                                const void *cx,
                                                miopenTensorDescriptor_t wDesc,
                                                const void *w,
                                                const miopenTensorDescriptor_t *yDesc,
                                                void *y,
                                                miopenTensorDescriptor_t hyDesc,
                                                void *hy,
                                                miopenTensorDescriptor_t cyDesc,
                                                void *cy,
                                                void *workSpace,
                                                size_t workSpaceNumBytes);

// The gradients of `x` and of the initial states. A null `dhy` or `dcy` means zeros, and a null `dhx` or `dcx` is not
// written. `y`, `hx` and `cx` are not read, since the reserve has all that is needed. The workspace must go on to
// `miopenRNNBackwardWeights` unchanged.
miopenStatus_t anyroc_miopenRNNBackwardData(miopenHandle_t handle,
                                            miopenRNNDescriptor_t rnnDesc,
                                            int sequenceLen,
                                            const miopenTensorDescriptor_t *yDesc,
                                            const void *y,
                                            const miopenTensorDescriptor_t *dyDesc,
                                            const void *dy,
                                            miopenTensorDescriptor_t dhyDesc,
                                            const void *dhy,
                                            miopenTensorDescriptor_t dcyDesc,
                                            const void *dcy,
                                            miopenTensorDescriptor_t wDesc,
                                            const void *w,
                                            miopenTensorDescriptor_t hxDesc,
                                            const void *hx,
                                            miopenTensorDescriptor_t cxDesc,
                                            const void *cx,
                                            const miopenTensorDescriptor_t *dxDesc,
                                            void *dx,
                                            miopenTensorDescriptor_t dhxDesc,
                                            void *dhx,
                                            miopenTensorDescriptor_t dcxDesc,
                                            void *dcx,
                                            void *workSpace,
                                            size_t workSpaceNumBytes,
                                            void *reserveSpace,
                                            size_t reserveSpaceNumBytes);

// Overwrites `dw` with the gradient of the weights and biases, from the workspace of `miopenRNNBackwardData`. `hx` and
// `y` are not read.
miopenStatus_t anyroc_miopenRNNBackwardWeights(miopenHandle_t handle,
                                               miopenRNNDescriptor_t rnnDesc,
                                               int sequenceLen,
                                               const miopenTensorDescriptor_t *xDesc,
                                               const void *x,
                                               miopenTensorDescriptor_t hxDesc,
                                               const void *hx,
                                               const miopenTensorDescriptor_t *yDesc,
                                               const void *y,
                                               miopenTensorDescriptor_t dwDesc,
                                               void *dw,
                                               void *workSpace,
                                               size_t workSpaceNumBytes,
                                               const void *reserveSpace,
                                               size_t reserveSpaceNumBytes);

// Makes a descriptor, which must be set before it is used.
miopenStatus_t anyroc_miopenCreateRNNDescriptor(miopenRNNDescriptor_t *rnnDesc);

// Ends a descriptor, but not its dropout descriptor. Work that was queued with it goes on.
miopenStatus_t anyroc_miopenDestroyRNNDescriptor(miopenRNNDescriptor_t rnnDesc);

// `miopenSetRNNDescriptor_V2` without dropout.
miopenStatus_t anyroc_miopenSetRNNDescriptor(miopenRNNDescriptor_t rnnDesc,
                                             int hsize,
                                             int nlayers,
                                             miopenRNNInputMode_t inMode,
                                             miopenRNNDirectionMode_t direction,
                                             miopenRNNMode_t rnnMode,
                                             miopenRNNBiasMode_t biasMode,
                                             miopenRNNAlgo_t algo,
                                             miopenDataType_t dataType);

// Describes a network of any float type, and resets the padding mode. `dropoutDesc` may be null. It is not copied, so
// it must outlive the calls that use `rnnDesc`.
miopenStatus_t anyroc_miopenSetRNNDescriptor_V2(miopenRNNDescriptor_t rnnDesc,
                                                int hsize,
                                                int nlayers,
                                                miopenDropoutDescriptor_t dropoutDesc,
                                                miopenRNNInputMode_t inMode,
                                                miopenRNNDirectionMode_t direction,
                                                miopenRNNMode_t rnnMode,
                                                miopenRNNBiasMode_t biasMode,
                                                miopenRNNAlgo_t algo,
                                                miopenDataType_t dataType);

// Reads back a descriptor. Any result may be null.
miopenStatus_t anyroc_miopenGetRNNDescriptor(miopenRNNDescriptor_t rnnDesc,
                                             miopenRNNMode_t *rnnMode,
                                             miopenRNNAlgo_t *algoMode,
                                             miopenRNNInputMode_t *inputMode,
                                             miopenRNNDirectionMode_t *dirMode,
                                             miopenRNNBiasMode_t *biasMode,
                                             int *hiddenSize,
                                             int *layer);

// The same, with the type and the dropout descriptor, which is null if none was set.
miopenStatus_t anyroc_miopenGetRNNDescriptor_V2(miopenRNNDescriptor_t rnnDesc,
                                                int *hiddenSize,
                                                int *layer,
                                                miopenDropoutDescriptor_t *dropoutDesc,
                                                miopenRNNInputMode_t *inputMode,
                                                miopenRNNDirectionMode_t *dirMode,
                                                miopenRNNMode_t *rnnMode,
                                                miopenRNNBiasMode_t *biasMode,
                                                miopenRNNAlgo_t *algoMode,
                                                miopenDataType_t *dataType);

// Sets the padding mode, until the descriptor is set again.
miopenStatus_t anyroc_miopenSetRNNPaddingMode(miopenRNNDescriptor_t rnnDesc, miopenRNNPaddingMode_t paddingMode);

// Reads back the padding mode.
miopenStatus_t anyroc_miopenGetRNNPaddingMode(miopenRNNDescriptor_t rnnDesc, miopenRNNPaddingMode_t *paddingMode);

// The bytes of all weights and biases. Each layer's input matrices [direction][gate][hidden][width] are followed by its
// recurrent ones [direction][gate][hidden][hidden]. The biases come after the last layer, as
// [layer][input, recurrent][direction][gate][hidden]. `xDesc` describes one step, as [batch][width].
miopenStatus_t anyroc_miopenGetRNNParamsSize(miopenHandle_t handle,
                                             miopenRNNDescriptor_t rnnDesc,
                                             miopenTensorDescriptor_t xDesc,
                                             size_t *numBytes,
                                             miopenDataType_t dtype);

// Sets `wDesc` to a packed matrix with as many elements as the weights and biases have.
miopenStatus_t anyroc_miopenGetRNNParamsDescriptor(miopenHandle_t handle,
                                                   miopenRNNDescriptor_t rnnDesc,
                                                   miopenTensorDescriptor_t xDesc,
                                                   miopenTensorDescriptor_t wDesc,
                                                   miopenDataType_t dtype);

// The bytes of one matrix: 0 for one that skip mode leaves out. Here and below, `layer` counts directions too, and the
// ids of the input's gates come before those of the recurrent ones.
miopenStatus_t anyroc_miopenGetRNNLayerParamSize(miopenHandle_t handle,
                                                 miopenRNNDescriptor_t rnnDesc,
                                                 int layer,
                                                 miopenTensorDescriptor_t xDesc,
                                                 int paramID,
                                                 size_t *numBytes);

// The bytes of one bias, even if the network has none.
miopenStatus_t anyroc_miopenGetRNNLayerBiasSize(miopenHandle_t handle,
                                                miopenRNNDescriptor_t rnnDesc,
                                                int layer,
                                                int biasID,
                                                size_t *numBytes);

// Describes one matrix in `paramDesc`, and copies it to `layerParam` unless that is null.
miopenStatus_t anyroc_miopenGetRNNLayerParam(miopenHandle_t handle,
                                             miopenRNNDescriptor_t rnnDesc,
                                             int layer,
                                             miopenTensorDescriptor_t xDesc,
                                             miopenTensorDescriptor_t wDesc,
                                             const void *w,
                                             int paramID,
                                             miopenTensorDescriptor_t paramDesc,
                                             void *layerParam);

// The same for a bias. It does nothing if the network has none.
miopenStatus_t anyroc_miopenGetRNNLayerBias(miopenHandle_t handle,
                                            miopenRNNDescriptor_t rnnDesc,
                                            int layer,
                                            miopenTensorDescriptor_t xDesc,
                                            miopenTensorDescriptor_t wDesc,
                                            const void *w,
                                            int biasID,
                                            miopenTensorDescriptor_t biasDesc,
                                            void *layerBias);

// Describes one matrix in `paramDesc`, and gives its offset in elements unless `layerParamOffset` is null.
miopenStatus_t anyroc_miopenGetRNNLayerParamOffset(miopenRNNDescriptor_t rnnDesc,
                                                   int layer,
                                                   miopenTensorDescriptor_t xDesc,
                                                   int paramID,
                                                   miopenTensorDescriptor_t paramDesc,
                                                   size_t *layerParamOffset);

// The same for a bias. It does nothing if the network has none.
miopenStatus_t anyroc_miopenGetRNNLayerBiasOffset(miopenRNNDescriptor_t rnnDesc,
                                                  int layer,
                                                  miopenTensorDescriptor_t xDesc,
                                                  int biasID,
                                                  miopenTensorDescriptor_t biasDesc,
                                                  size_t *layerBiasOffset);

// Copies a [hidden][width] matrix with any strides into the weights, so that `miopenGetRNNLayerParam` gives it back.
miopenStatus_t anyroc_miopenSetRNNLayerParam(miopenHandle_t handle,
                                             miopenRNNDescriptor_t rnnDesc,
                                             int layer,
                                             miopenTensorDescriptor_t xDesc,
                                             miopenTensorDescriptor_t wDesc,
                                             void *w,
                                             int paramID,
                                             miopenTensorDescriptor_t paramDesc,
                                             const void *layerParam);

// The same for a bias. It does nothing if the network has none.
miopenStatus_t anyroc_miopenSetRNNLayerBias(miopenHandle_t handle,
                                            miopenRNNDescriptor_t rnnDesc,
                                            int layer,
                                            miopenTensorDescriptor_t xDesc,
                                            miopenTensorDescriptor_t wDesc,
                                            void *w,
                                            int biasID,
                                            miopenTensorDescriptor_t biasDesc,
                                            const void *layerBias);

// Makes a descriptor, which must be set before it is used.
miopenStatus_t anyroc_miopenCreateSeqTensorDescriptor(miopenSeqTensorDescriptor_t *tensorDesc);

// Ends a descriptor. Work that was queued with it goes on.
miopenStatus_t anyroc_miopenDestroySeqTensorDescriptor(miopenSeqTensorDescriptor_t tensorDesc);

// Describes a batch, and copies its lengths from the host. A length may be 0. `paddingMarker` is null, or one element
// in host memory for the padding of an output. Without it, padding is not written.
miopenStatus_t anyroc_miopenSetRNNDataSeqTensorDescriptor(miopenSeqTensorDescriptor_t seqTensorDesc,
                                                          miopenDataType_t dataType,
                                                          miopenRNNBaseLayout_t layout,
                                                          int maxSequenceLen,
                                                          int batchSize,
                                                          int vectorSize,
                                                          const int *sequenceLenArray,
                                                          void *paddingMarker);

// Reads back a descriptor, with at most `sequenceLenArrayLimit` lengths. Any result may be null. The marker is written
// only if there is one.
miopenStatus_t anyroc_miopenGetRNNDataSeqTensorDescriptor(miopenSeqTensorDescriptor_t seqTensorDesc,
                                                          miopenDataType_t *dataType,
                                                          miopenRNNBaseLayout_t *layout,
                                                          int *maxSequenceLen,
                                                          int *batchSize,
                                                          int *vectorSize,
                                                          int sequenceLenArrayLimit,
                                                          int *sequenceLenArray,
                                                          void *paddingMarker);

// The bytes of the workspace and of the reserve, for any lengths up to the descriptor's maximum. Either result may be
// null. Inference needs no reserve, and gets 0.
miopenStatus_t anyroc_miopenGetRNNTempSpaceSizes(miopenHandle_t handle,
                                                 miopenRNNDescriptor_t rnnDesc,
                                                 miopenSeqTensorDescriptor_t xDesc,
                                                 miopenRNNFWDMode_t fwdMode,
                                                 size_t *workSpaceSize,
                                                 size_t *reserveSpaceSize);

// `miopenRNNForwardTraining` or `miopenRNNForwardInference` on sequence descriptors, whose layouts may differ. The
// states follow the order of the samples. Inference ignores the reserve.
miopenStatus_t anyroc_miopenRNNForward(miopenHandle_t handle,
                                       miopenRNNDescriptor_t rnnDesc,
                                       miopenRNNFWDMode_t fwdMode,
                                       miopenSeqTensorDescriptor_t xDesc,
                                       const void *x,
                                       miopenTensorDescriptor_t hDesc,
                                       const void *hx,
                                       void *hy,
                                       miopenTensorDescriptor_t cDesc,
                                       const void *cx,
                                       void *cy,
                                       miopenSeqTensorDescriptor_t yDesc,
                                       void *y,
                                       const void *w,
                                       size_t weightSpaceSize,
                                       void *workSpace,
                                       size_t workSpaceNumBytes,
                                       void *reserveSpace,
                                       size_t reserveSpaceNumBytes);

// `miopenRNNBackwardData` on sequence descriptors. `y`, `hx` and `cx` are not read.
miopenStatus_t anyroc_miopenRNNBackwardSeqData(miopenHandle_t handle,
                                               miopenRNNDescriptor_t rnnDesc,
                                               miopenSeqTensorDescriptor_t yDesc,
                                               const void *y,
                                               const void *dy,
                                               miopenTensorDescriptor_t hDesc,
                                               const void *hx,
                                               const void *dhy,
                                               void *dhx,
                                               miopenTensorDescriptor_t cDesc,
                                               const void *cx,
                                               const void *dcy,
                                               void *dcx,
                                               miopenSeqTensorDescriptor_t xDesc,
                                               void *dx,
                                               const void *w,
                                               size_t weightSpaceSize,
                                               void *workSpace,
                                               size_t workSpaceNumBytes,
                                               void *reserveSpace,
                                               size_t reserveSpaceNumBytes);

// `miopenRNNBackwardWeights` on sequence descriptors. `hx` and `y` are not read.
miopenStatus_t anyroc_miopenRNNBackwardWeightsSeqTensor(miopenHandle_t handle,
                                                        miopenRNNDescriptor_t rnnDesc,
                                                        miopenSeqTensorDescriptor_t xDesc,
                                                        const void *x,
                                                        miopenTensorDescriptor_t hDesc,
                                                        const void *hx,
                                                        miopenSeqTensorDescriptor_t yDesc,
                                                        const void *y,
                                                        void *dw,
                                                        size_t weightSpaceSize,
                                                        void *workSpace,
                                                        size_t workSpaceNumBytes,
                                                        const void *reserveSpace,
                                                        size_t reserveSpaceNumBytes);

// `y = x * cos + (-x1, x0) * sin` for each adjacent pair `(x0, x1)`. `y` may be `x`.
//
// `cos` and `sin` have a value for each element, and repeat over the elements of `x` in row-major order.
miopenStatus_t anyroc_miopenRoPEForward(miopenHandle_t handle,
                                        miopenTensorDescriptor_t xDesc,
                                        const void *x,
                                        miopenTensorDescriptor_t cosDesc,
                                        const void *cos,
                                        miopenTensorDescriptor_t sinDesc,
                                        const void *sin,
                                        miopenTensorDescriptor_t yDesc,
                                        void *y);

// The gradient of `miopenRoPEForward`. `dx` may be `dy`.
miopenStatus_t anyroc_miopenRoPEBackward(miopenHandle_t handle,
                                         miopenTensorDescriptor_t dyDesc,
                                         const void *dy,
                                         miopenTensorDescriptor_t cosDesc,
                                         const void *cos,
                                         miopenTensorDescriptor_t sinDesc,
                                         const void *sin,
                                         miopenTensorDescriptor_t dxDesc,
                                         void *dx);

// `miopenSoftmaxForward_V2` with `MIOPEN_SOFTMAX_ACCURATE` and `MIOPEN_SOFTMAX_MODE_CHANNEL`.
miopenStatus_t anyroc_miopenSoftmaxForward(miopenHandle_t handle,
                                           const void *alpha,
                                           miopenTensorDescriptor_t xDesc,
                                           const void *x,
                                           const void *beta,
                                           miopenTensorDescriptor_t yDesc,
                                           void *y);

// `y = alpha * softmax(x) + beta * y`. `y` may be `x`. The scalars are floats, or doubles for double tensors.
miopenStatus_t anyroc_miopenSoftmaxForward_V2(miopenHandle_t handle,
                                              const void *alpha,
                                              miopenTensorDescriptor_t xDesc,
                                              const void *x,
                                              const void *beta,
                                              miopenTensorDescriptor_t yDesc,
                                              void *y,
                                              miopenSoftmaxAlgorithm_t algorithm,
                                              miopenSoftmaxMode_t mode);

// `miopenSoftmaxBackward_V2` with `MIOPEN_SOFTMAX_ACCURATE` and `MIOPEN_SOFTMAX_MODE_CHANNEL`.
miopenStatus_t anyroc_miopenSoftmaxBackward(miopenHandle_t handle,
                                            const void *alpha,
                                            miopenTensorDescriptor_t yDesc,
                                            const void *y,
                                            miopenTensorDescriptor_t dyDesc,
                                            const void *dy,
                                            const void *beta,
                                            miopenTensorDescriptor_t dxDesc,
                                            void *dx);

// `dx = alpha * gradient + beta * dx`, where `y` is the forward pass's result. `dx` may be `y` or `dy`.
miopenStatus_t anyroc_miopenSoftmaxBackward_V2(miopenHandle_t handle,
                                               const void *alpha,
                                               miopenTensorDescriptor_t yDesc,
                                               const void *y,
                                               miopenTensorDescriptor_t dyDesc,
                                               const void *dy,
                                               const void *beta,
                                               miopenTensorDescriptor_t dxDesc,
                                               void *dx,
                                               miopenSoftmaxAlgorithm_t algorithm,
                                               miopenSoftmaxMode_t mode);

// The family of a convolution's solver, from Find 2.0 or from immediate mode.
miopenStatus_t anyroc_miopenGetSolverIdConvAlgorithm(uint64_t solverId, miopenConvAlgorithm_t *result);

// The name of a status. The text is never freed.
const char *anyroc_miopenGetErrorString(miopenStatus_t error);

// Makes a descriptor, which must be set before it is used.
miopenStatus_t anyroc_miopenCreateTensorDescriptor(miopenTensorDescriptor_t *tensorDesc);

// Ends a descriptor. Work that was queued with it goes on.
miopenStatus_t anyroc_miopenDestroyTensorDescriptor(miopenTensorDescriptor_t tensorDesc);

// Describes a packed NCHW tensor.
miopenStatus_t anyroc_miopenSet4dTensorDescriptor(miopenTensorDescriptor_t tensorDesc,
                                                  miopenDataType_t dataType,
                                                  int n,
                                                  int c,
                                                  int h,
                                                  int w);

// Describes a four-dimensional tensor with any strides.
miopenStatus_t anyroc_miopenSet4dTensorDescriptorEx(miopenTensorDescriptor_t tensorDesc,
                                                    miopenDataType_t dataType,
                                                    int n,
                                                    int c,
                                                    int h,
                                                    int w,
                                                    int nStride,
                                                    int cStride,
                                                    int hStride,
                                                    int wStride);

// Describes a tensor of one to eight dimensions. A null `stridesA` means packed, with the last dimension innermost.
miopenStatus_t anyroc_miopenSetTensorDescriptor(miopenTensorDescriptor_t tensorDesc,
                                                miopenDataType_t dataType,
                                                int nbDims,
                                                const int *dimsA,
                                                const int *stridesA);

// Like `miopenSetTensorDescriptor`, with 64-bit lengths and strides.
miopenStatus_t anyroc_miopenSetTensorDescriptorV2(miopenTensorDescriptor_t tensorDesc,
                                                  miopenDataType_t dataType,
                                                  int nbDims,
                                                  const size_t *dimsA,
                                                  const size_t *stridesA);

// Describes a packed tensor in a named layout. `lens` is in N, C, (D,) H, W order whatever the layout.
miopenStatus_t anyroc_miopenSetNdTensorDescriptorWithLayout(miopenTensorDescriptor_t tensorDesc,
                                                            miopenDataType_t dataType,
                                                            miopenTensorLayout_t tensorLayout,
                                                            const int *lens,
                                                            int num_lens);

// Has a convolution round the elements of this input to the nearest of an 8-bit float type, and saturate. Fused
// convolutions refuse that, and other calls ignore it. A cast to a type that holds every value of the tensor's changes
// nothing, and setting the descriptor again ends the cast.
miopenStatus_t anyroc_miopenSetTensorCastType(miopenTensorDescriptor_t tensorDesc, miopenDataType_t cast_type);

// Reads back a four-dimensional descriptor.
miopenStatus_t anyroc_miopenGet4dTensorDescriptor(miopenTensorDescriptor_t tensorDesc,
                                                  miopenDataType_t *dataType,
                                                  int *n,
                                                  int *c,
                                                  int *h,
                                                  int *w,
                                                  int *nStride,
                                                  int *cStride,
                                                  int *hStride,
                                                  int *wStride);

// The number of dimensions, which is 0 until the descriptor is set.
miopenStatus_t anyroc_miopenGetTensorDescriptorSize(miopenTensorDescriptor_t tensorDesc, int *size);

// Reads back a descriptor. Each array takes one `int` a dimension, and any of the three pointers may be null.
miopenStatus_t anyroc_miopenGetTensorDescriptor(miopenTensorDescriptor_t tensorDesc,
                                                miopenDataType_t *dataType,
                                                int *dimsA,
                                                int *stridesA);

// The bytes from the tensor's first element to the end of its last, gaps included.
miopenStatus_t anyroc_miopenGetTensorNumBytes(miopenTensorDescriptor_t tensorDesc, size_t *numBytes);

// `y = alpha * x + beta * y`, between any two layouts of equal lengths, and any two types.
//
// The scalars have the tensors' type, or are floats if the two types differ. Between int8 tensors of three or more
// dimensions they are floats too, and a plain copy may pad the channels with zeros to a multiple of 4, or drop them.
miopenStatus_t anyroc_miopenTransformTensor(miopenHandle_t handle,
                                            const void *alpha,
                                            miopenTensorDescriptor_t xDesc,
                                            const void *x,
                                            const void *beta,
                                            miopenTensorDescriptor_t yDesc,
                                            void *y);

// Sets every element of `y` to `*alpha`, which has the tensor's type.
miopenStatus_t anyroc_miopenSetTensor(miopenHandle_t handle,
                                      miopenTensorDescriptor_t yDesc,
                                      void *y,
                                      const void *alpha);

// Multiplies every element of `y` by `*alpha`, which has the tensor's type.
miopenStatus_t anyroc_miopenScaleTensor(miopenHandle_t handle,
                                        miopenTensorDescriptor_t yDesc,
                                        void *y,
                                        const void *alpha);

#pragma GCC diagnostic pop

// What Find found.
struct miopenConvAlgoPerf_t {
    __extension__ union {
        miopenConvFwdAlgorithm_t fwd_algo;
        miopenConvBwdWeightsAlgorithm_t bwd_weights_algo;
        miopenConvBwdDataAlgorithm_t bwd_data_algo;
    };
    // Milliseconds, or 0 if nothing was timed.
    float time;
    // The bytes of workspace that it needs.
    size_t memory;
};

#define miopenConvolutionFindModeDefault miopenConvolutionFindModeDynamicHybrid

#ifdef __cplusplus
// MIOpen's default arguments.
miopenStatus_t anyroc_miopenKthvalueForward(miopenHandle_t, miopenTensorDescriptor_t, const void *,
                                            miopenTensorDescriptor_t, void *, miopenTensorDescriptor_t, size_t *,
                                            size_t, int32_t dim = -1, bool keepDim = false);
miopenStatus_t anyroc_miopenSoftMarginLossForward(miopenHandle_t, miopenTensorDescriptor_t, const void *,
                                                  miopenTensorDescriptor_t, const void *, miopenTensorDescriptor_t,
                                                  void *, miopenLossReductionMode_t, void *workspace = nullptr,
                                                  size_t workspaceSizeInBytes = 0);
}
#endif

// The library exports each function with a prefix, so that it can share a process with ROCm.
#define miopenCreateActivationDescriptor anyroc_miopenCreateActivationDescriptor
#define miopenDestroyActivationDescriptor anyroc_miopenDestroyActivationDescriptor
#define miopenSetActivationDescriptor anyroc_miopenSetActivationDescriptor
#define miopenGetActivationDescriptor anyroc_miopenGetActivationDescriptor
#define miopenActivationForward anyroc_miopenActivationForward
#define miopenActivationBackward anyroc_miopenActivationBackward
#define miopenFusedAdam anyroc_miopenFusedAdam
#define miopenFusedAdamWithOutput anyroc_miopenFusedAdamWithOutput
#define miopenTransformersAdamW anyroc_miopenTransformersAdamW
#define miopenTransformersAdamWWithOutput anyroc_miopenTransformersAdamWWithOutput
#define miopenDeriveBNTensorDescriptor anyroc_miopenDeriveBNTensorDescriptor
#define miopenBatchNormalizationForwardTraining anyroc_miopenBatchNormalizationForwardTraining
#define miopenBatchNormalizationForwardTraining_V2 anyroc_miopenBatchNormalizationForwardTraining_V2
#define miopenBatchNormalizationForwardInference anyroc_miopenBatchNormalizationForwardInference
#define miopenBatchNormalizationForwardInference_V2 anyroc_miopenBatchNormalizationForwardInference_V2
#define miopenBatchNormalizationBackward anyroc_miopenBatchNormalizationBackward
#define miopenBatchNormalizationBackward_V2 anyroc_miopenBatchNormalizationBackward_V2
#define miopenBatchNormForwardTrainingActivation anyroc_miopenBatchNormForwardTrainingActivation
#define miopenBatchNormForwardInferenceActivation anyroc_miopenBatchNormForwardInferenceActivation
#define miopenBatchNormBackwardActivation anyroc_miopenBatchNormBackwardActivation
#define miopenOpTensor anyroc_miopenOpTensor
#define miopenConvolutionForwardBias anyroc_miopenConvolutionForwardBias
#define miopenConvolutionForwardGetWorkSpaceSize anyroc_miopenConvolutionForwardGetWorkSpaceSize
#define miopenFindConvolutionForwardAlgorithm anyroc_miopenFindConvolutionForwardAlgorithm
#define miopenConvolutionForward anyroc_miopenConvolutionForward
#define miopenConvolutionBackwardDataGetWorkSpaceSize anyroc_miopenConvolutionBackwardDataGetWorkSpaceSize
#define miopenFindConvolutionBackwardDataAlgorithm anyroc_miopenFindConvolutionBackwardDataAlgorithm
#define miopenConvolutionBackwardData anyroc_miopenConvolutionBackwardData
#define miopenConvolutionBackwardWeightsGetWorkSpaceSize anyroc_miopenConvolutionBackwardWeightsGetWorkSpaceSize
#define miopenFindConvolutionBackwardWeightsAlgorithm anyroc_miopenFindConvolutionBackwardWeightsAlgorithm
#define miopenConvolutionBackwardWeights anyroc_miopenConvolutionBackwardWeights
#define miopenCreateConvolutionDescriptor anyroc_miopenCreateConvolutionDescriptor
#define miopenDestroyConvolutionDescriptor anyroc_miopenDestroyConvolutionDescriptor
#define miopenInitConvolutionDescriptor anyroc_miopenInitConvolutionDescriptor
#define miopenInitConvolutionNdDescriptor anyroc_miopenInitConvolutionNdDescriptor
#define miopenGetConvolutionSpatialDim anyroc_miopenGetConvolutionSpatialDim
#define miopenGetConvolutionDescriptor anyroc_miopenGetConvolutionDescriptor
#define miopenGetConvolutionNdDescriptor anyroc_miopenGetConvolutionNdDescriptor
#define miopenSetConvolutionGroupCount anyroc_miopenSetConvolutionGroupCount
#define miopenGetConvolutionGroupCount anyroc_miopenGetConvolutionGroupCount
#define miopenSetTransposeConvOutputPadding anyroc_miopenSetTransposeConvOutputPadding
#define miopenSetTransposeConvNdOutputPadding anyroc_miopenSetTransposeConvNdOutputPadding
#define miopenSetConvolutionAttribute anyroc_miopenSetConvolutionAttribute
#define miopenGetConvolutionAttribute anyroc_miopenGetConvolutionAttribute
#define miopenSetConvolutionFindMode anyroc_miopenSetConvolutionFindMode
#define miopenHiddenSetConvolutionFindMode anyroc_miopenHiddenSetConvolutionFindMode
#define miopenGetConvolutionFindMode anyroc_miopenGetConvolutionFindMode
#define miopenGetConvolutionForwardOutputDim anyroc_miopenGetConvolutionForwardOutputDim
#define miopenGetConvolutionNdForwardOutputDim anyroc_miopenGetConvolutionNdForwardOutputDim
#define miopenConvolutionForwardGetSolutionCount anyroc_miopenConvolutionForwardGetSolutionCount
#define miopenConvolutionForwardGetSolution anyroc_miopenConvolutionForwardGetSolution
#define miopenConvolutionForwardGetSolutionWorkspaceSize anyroc_miopenConvolutionForwardGetSolutionWorkspaceSize
#define miopenConvolutionForwardCompileSolution anyroc_miopenConvolutionForwardCompileSolution
#define miopenConvolutionForwardImmediate anyroc_miopenConvolutionForwardImmediate
#define miopenConvolutionBackwardDataGetSolutionCount anyroc_miopenConvolutionBackwardDataGetSolutionCount
#define miopenConvolutionBackwardDataGetSolution anyroc_miopenConvolutionBackwardDataGetSolution
#define miopenConvolutionBackwardDataGetSolutionWorkspaceSize anyroc_miopenConvolutionBackwardDataGetSolutionWorkspaceSize
#define miopenConvolutionBackwardDataCompileSolution anyroc_miopenConvolutionBackwardDataCompileSolution
#define miopenConvolutionBackwardDataImmediate anyroc_miopenConvolutionBackwardDataImmediate
#define miopenConvolutionBackwardWeightsGetSolutionCount anyroc_miopenConvolutionBackwardWeightsGetSolutionCount
#define miopenConvolutionBackwardWeightsGetSolution anyroc_miopenConvolutionBackwardWeightsGetSolution
#define miopenConvolutionBackwardWeightsGetSolutionWorkspaceSize anyroc_miopenConvolutionBackwardWeightsGetSolutionWorkspaceSize
#define miopenConvolutionBackwardWeightsCompileSolution anyroc_miopenConvolutionBackwardWeightsCompileSolution
#define miopenConvolutionBackwardWeightsImmediate anyroc_miopenConvolutionBackwardWeightsImmediate
#define miopenCreateCTCLossDescriptor anyroc_miopenCreateCTCLossDescriptor
#define miopenDestroyCTCLossDescriptor anyroc_miopenDestroyCTCLossDescriptor
#define miopenSetCTCLossDescriptor anyroc_miopenSetCTCLossDescriptor
#define miopenGetCTCLossDescriptor anyroc_miopenGetCTCLossDescriptor
#define miopenGetCTCLossWorkspaceSize anyroc_miopenGetCTCLossWorkspaceSize
#define miopenCTCLoss anyroc_miopenCTCLoss
#define miopenCreateDropoutDescriptor anyroc_miopenCreateDropoutDescriptor
#define miopenDestroyDropoutDescriptor anyroc_miopenDestroyDropoutDescriptor
#define miopenDropoutGetReserveSpaceSize anyroc_miopenDropoutGetReserveSpaceSize
#define miopenDropoutGetStatesSize anyroc_miopenDropoutGetStatesSize
#define miopenGetDropoutDescriptor anyroc_miopenGetDropoutDescriptor
#define miopenRestoreDropoutDescriptor anyroc_miopenRestoreDropoutDescriptor
#define miopenSetDropoutDescriptor anyroc_miopenSetDropoutDescriptor
#define miopenDropoutForward anyroc_miopenDropoutForward
#define miopenDropoutBackward anyroc_miopenDropoutBackward
#define miopenCreateMhaDescriptor anyroc_miopenCreateMhaDescriptor
#define miopenSetMhaDescriptor anyroc_miopenSetMhaDescriptor
#define miopenGetMhaDescriptor anyroc_miopenGetMhaDescriptor
#define miopenCreateMhaProblem anyroc_miopenCreateMhaProblem
#define miopenCreateFindOptions anyroc_miopenCreateFindOptions
#define miopenDestroyFindOptions anyroc_miopenDestroyFindOptions
#define miopenSetFindOptionTuning anyroc_miopenSetFindOptionTuning
#define miopenSetFindOptionResultsOrder anyroc_miopenSetFindOptionResultsOrder
#define miopenSetFindOptionWorkspaceLimit anyroc_miopenSetFindOptionWorkspaceLimit
#define miopenSetFindOptionPreallocatedWorkspace anyroc_miopenSetFindOptionPreallocatedWorkspace
#define miopenSetFindOptionPreallocatedTensor anyroc_miopenSetFindOptionPreallocatedTensor
#define miopenSetFindOptionAttachBinaries anyroc_miopenSetFindOptionAttachBinaries
#define miopenCreateConvProblem anyroc_miopenCreateConvProblem
#define miopenCreateActivationProblem anyroc_miopenCreateActivationProblem
#define miopenCreateBiasProblem anyroc_miopenCreateBiasProblem
#define miopenCreateBatchnormProblem anyroc_miopenCreateBatchnormProblem
#define miopenDestroyProblem anyroc_miopenDestroyProblem
#define miopenSetProblemTensorDescriptor anyroc_miopenSetProblemTensorDescriptor
#define miopenFuseProblems anyroc_miopenFuseProblems
#define miopenFindSolutions anyroc_miopenFindSolutions
#define miopenCreateSoftmaxDescriptor anyroc_miopenCreateSoftmaxDescriptor
#define miopenSetSoftmaxDescriptor anyroc_miopenSetSoftmaxDescriptor
#define miopenGetSoftmaxDescriptor anyroc_miopenGetSoftmaxDescriptor
#define miopenCreateSoftmaxProblem anyroc_miopenCreateSoftmaxProblem
#define miopenRunSolution anyroc_miopenRunSolution
#define miopenDestroySolution anyroc_miopenDestroySolution
#define miopenLoadSolution anyroc_miopenLoadSolution
#define miopenSaveSolution anyroc_miopenSaveSolution
#define miopenGetSolutionSize anyroc_miopenGetSolutionSize
#define miopenGetSolutionWorkspaceSize anyroc_miopenGetSolutionWorkspaceSize
#define miopenGetSolutionTime anyroc_miopenGetSolutionTime
#define miopenGetSolutionSolverId anyroc_miopenGetSolutionSolverId
#define miopenExecuteFusionPlan anyroc_miopenExecuteFusionPlan
#define miopenExecuteFusionPlan_v2 anyroc_miopenExecuteFusionPlan_v2
#define miopenConvolutionBiasActivationForward anyroc_miopenConvolutionBiasActivationForward
#define miopenCreateOperatorArgs anyroc_miopenCreateOperatorArgs
#define miopenDestroyOperatorArgs anyroc_miopenDestroyOperatorArgs
#define miopenSetOpArgsConvForward anyroc_miopenSetOpArgsConvForward
#define miopenSetOpArgsBiasForward anyroc_miopenSetOpArgsBiasForward
#define miopenSetOpArgsBatchNormInference anyroc_miopenSetOpArgsBatchNormInference
#define miopenSetOpArgsActivForward anyroc_miopenSetOpArgsActivForward
#define miopenCreateFusionPlan anyroc_miopenCreateFusionPlan
#define miopenDestroyFusionPlan anyroc_miopenDestroyFusionPlan
#define miopenCreateOpConvForward anyroc_miopenCreateOpConvForward
#define miopenCreateOpBiasForward anyroc_miopenCreateOpBiasForward
#define miopenCreateOpBatchNormInference anyroc_miopenCreateOpBatchNormInference
#define miopenCreateOpActivationForward anyroc_miopenCreateOpActivationForward
#define miopenFusionPlanGetOp anyroc_miopenFusionPlanGetOp
#define miopenCompileFusionPlan anyroc_miopenCompileFusionPlan
#define miopenFusionPlanGetWorkSpaceSize anyroc_miopenFusionPlanGetWorkSpaceSize
#define miopenFusionPlanConvolutionGetAlgo anyroc_miopenFusionPlanConvolutionGetAlgo
#define miopenFusionPlanConvolutionSetAlgo anyroc_miopenFusionPlanConvolutionSetAlgo
#define miopenCreateOpBatchNormForward anyroc_miopenCreateOpBatchNormForward
#define miopenCreateOpBatchNormBackward anyroc_miopenCreateOpBatchNormBackward
#define miopenCreateOpActivationBackward anyroc_miopenCreateOpActivationBackward
#define miopenSetOpArgsBatchNormForward anyroc_miopenSetOpArgsBatchNormForward
#define miopenSetOpArgsBatchNormBackward anyroc_miopenSetOpArgsBatchNormBackward
#define miopenSetOpArgsActivBackward anyroc_miopenSetOpArgsActivBackward
#define miopenGLUForward anyroc_miopenGLUForward
#define miopenGLUBackward anyroc_miopenGLUBackward
#define miopenGetPReLUBackwardWorkspaceSize anyroc_miopenGetPReLUBackwardWorkspaceSize
#define miopenPReLUBackward anyroc_miopenPReLUBackward
#define miopenGetVersion anyroc_miopenGetVersion
#define miopenCreate anyroc_miopenCreate
#define miopenCreateWithStream anyroc_miopenCreateWithStream
#define miopenDestroy anyroc_miopenDestroy
#define miopenSetStream anyroc_miopenSetStream
#define miopenGetStream anyroc_miopenGetStream
#define miopenEnableProfiling anyroc_miopenEnableProfiling
#define miopenGetKernelTime anyroc_miopenGetKernelTime
#define miopenSetAllocator anyroc_miopenSetAllocator
#define miopenSetTuningPolicy anyroc_miopenSetTuningPolicy
#define miopenGetTuningPolicy anyroc_miopenGetTuningPolicy
#define miopenCatForward anyroc_miopenCatForward
#define miopenGetGetitemWorkspaceSize anyroc_miopenGetGetitemWorkspaceSize
#define miopenGetitemBackward anyroc_miopenGetitemBackward
#define miopenCreateLRNDescriptor anyroc_miopenCreateLRNDescriptor
#define miopenDestroyLRNDescriptor anyroc_miopenDestroyLRNDescriptor
#define miopenSetLRNDescriptor anyroc_miopenSetLRNDescriptor
#define miopenGetLRNDescriptor anyroc_miopenGetLRNDescriptor
#define miopenLRNGetWorkSpaceSize anyroc_miopenLRNGetWorkSpaceSize
#define miopenLRNForward anyroc_miopenLRNForward
#define miopenLRNBackward anyroc_miopenLRNBackward
#define miopenGetSoftMarginLossForwardWorkspaceSize anyroc_miopenGetSoftMarginLossForwardWorkspaceSize
#define miopenSoftMarginLossForward anyroc_miopenSoftMarginLossForward
#define miopenSoftMarginLossBackward anyroc_miopenSoftMarginLossBackward
#define miopenGetMultiMarginLossForwardWorkspaceSize anyroc_miopenGetMultiMarginLossForwardWorkspaceSize
#define miopenMultiMarginLossForward anyroc_miopenMultiMarginLossForward
#define miopenLayerNormForward anyroc_miopenLayerNormForward
#define miopenAddLayerNormForward anyroc_miopenAddLayerNormForward
#define miopenGroupNormForward anyroc_miopenGroupNormForward
#define miopenT5LayerNormForward anyroc_miopenT5LayerNormForward
#define miopenGetLayerNormBackwardWorkspaceSize anyroc_miopenGetLayerNormBackwardWorkspaceSize
#define miopenLayerNormBackward anyroc_miopenLayerNormBackward
#define miopenGetT5LayerNormBackwardWorkspaceSize anyroc_miopenGetT5LayerNormBackwardWorkspaceSize
#define miopenT5LayerNormBackward anyroc_miopenT5LayerNormBackward
#define miopenPoolingForward anyroc_miopenPoolingForward
#define miopenPoolingBackward anyroc_miopenPoolingBackward
#define miopenCreatePoolingDescriptor anyroc_miopenCreatePoolingDescriptor
#define miopenDestroyPoolingDescriptor anyroc_miopenDestroyPoolingDescriptor
#define miopenSet2dPoolingDescriptor anyroc_miopenSet2dPoolingDescriptor
#define miopenSetNdPoolingDescriptor anyroc_miopenSetNdPoolingDescriptor
#define miopenGet2dPoolingDescriptor anyroc_miopenGet2dPoolingDescriptor
#define miopenGetNdPoolingDescriptor anyroc_miopenGetNdPoolingDescriptor
#define miopenSetPoolingIndexType anyroc_miopenSetPoolingIndexType
#define miopenGetPoolingIndexType anyroc_miopenGetPoolingIndexType
#define miopenSetPoolingWorkSpaceIndexMode anyroc_miopenSetPoolingWorkSpaceIndexMode
#define miopenGetPoolingWorkSpaceIndexMode anyroc_miopenGetPoolingWorkSpaceIndexMode
#define miopenGetPoolingForwardOutputDim anyroc_miopenGetPoolingForwardOutputDim
#define miopenGetPoolingNdForwardOutputDim anyroc_miopenGetPoolingNdForwardOutputDim
#define miopenPoolingGetWorkSpaceSize anyroc_miopenPoolingGetWorkSpaceSize
#define miopenPoolingGetWorkSpaceSizeV2 anyroc_miopenPoolingGetWorkSpaceSizeV2
#define miopenGetReduceCalculationWorkspaceSize anyroc_miopenGetReduceCalculationWorkspaceSize
#define miopenReduceCalculationForward anyroc_miopenReduceCalculationForward
#define miopenReduceExtremeForward anyroc_miopenReduceExtremeForward
#define miopenKthvalueForward anyroc_miopenKthvalueForward
#define miopenCreateReduceTensorDescriptor anyroc_miopenCreateReduceTensorDescriptor
#define miopenDestroyReduceTensorDescriptor anyroc_miopenDestroyReduceTensorDescriptor
#define miopenSetReduceTensorDescriptor anyroc_miopenSetReduceTensorDescriptor
#define miopenGetReduceTensorDescriptor anyroc_miopenGetReduceTensorDescriptor
#define miopenGetReductionIndicesSize anyroc_miopenGetReductionIndicesSize
#define miopenGetReductionWorkspaceSize anyroc_miopenGetReductionWorkspaceSize
#define miopenReduceTensor anyroc_miopenReduceTensor
#define miopenConvolutionBackwardBias anyroc_miopenConvolutionBackwardBias
#define miopenGetRNNWorkspaceSize anyroc_miopenGetRNNWorkspaceSize
#define miopenGetRNNTrainingReserveSize anyroc_miopenGetRNNTrainingReserveSize
#define miopenGetRNNInputTensorSize anyroc_miopenGetRNNInputTensorSize
#define miopenGetRNNHiddenTensorSize anyroc_miopenGetRNNHiddenTensorSize
#define miopenRNNForwardTraining anyroc_miopenRNNForwardTraining
#define miopenRNNForwardInference anyroc_miopenRNNForwardInference
#define miopenRNNBackwardData anyroc_miopenRNNBackwardData
#define miopenRNNBackwardWeights anyroc_miopenRNNBackwardWeights
#define miopenCreateRNNDescriptor anyroc_miopenCreateRNNDescriptor
#define miopenDestroyRNNDescriptor anyroc_miopenDestroyRNNDescriptor
#define miopenSetRNNDescriptor anyroc_miopenSetRNNDescriptor
#define miopenSetRNNDescriptor_V2 anyroc_miopenSetRNNDescriptor_V2
#define miopenGetRNNDescriptor anyroc_miopenGetRNNDescriptor
#define miopenGetRNNDescriptor_V2 anyroc_miopenGetRNNDescriptor_V2
#define miopenSetRNNPaddingMode anyroc_miopenSetRNNPaddingMode
#define miopenGetRNNPaddingMode anyroc_miopenGetRNNPaddingMode
#define miopenGetRNNParamsSize anyroc_miopenGetRNNParamsSize
#define miopenGetRNNParamsDescriptor anyroc_miopenGetRNNParamsDescriptor
#define miopenGetRNNLayerParamSize anyroc_miopenGetRNNLayerParamSize
#define miopenGetRNNLayerBiasSize anyroc_miopenGetRNNLayerBiasSize
#define miopenGetRNNLayerParam anyroc_miopenGetRNNLayerParam
#define miopenGetRNNLayerBias anyroc_miopenGetRNNLayerBias
#define miopenGetRNNLayerParamOffset anyroc_miopenGetRNNLayerParamOffset
#define miopenGetRNNLayerBiasOffset anyroc_miopenGetRNNLayerBiasOffset
#define miopenSetRNNLayerParam anyroc_miopenSetRNNLayerParam
#define miopenSetRNNLayerBias anyroc_miopenSetRNNLayerBias
#define miopenCreateSeqTensorDescriptor anyroc_miopenCreateSeqTensorDescriptor
#define miopenDestroySeqTensorDescriptor anyroc_miopenDestroySeqTensorDescriptor
#define miopenSetRNNDataSeqTensorDescriptor anyroc_miopenSetRNNDataSeqTensorDescriptor
#define miopenGetRNNDataSeqTensorDescriptor anyroc_miopenGetRNNDataSeqTensorDescriptor
#define miopenGetRNNTempSpaceSizes anyroc_miopenGetRNNTempSpaceSizes
#define miopenRNNForward anyroc_miopenRNNForward
#define miopenRNNBackwardSeqData anyroc_miopenRNNBackwardSeqData
#define miopenRNNBackwardWeightsSeqTensor anyroc_miopenRNNBackwardWeightsSeqTensor
#define miopenRoPEForward anyroc_miopenRoPEForward
#define miopenRoPEBackward anyroc_miopenRoPEBackward
#define miopenSoftmaxForward anyroc_miopenSoftmaxForward
#define miopenSoftmaxForward_V2 anyroc_miopenSoftmaxForward_V2
#define miopenSoftmaxBackward anyroc_miopenSoftmaxBackward
#define miopenSoftmaxBackward_V2 anyroc_miopenSoftmaxBackward_V2
#define miopenGetSolverIdConvAlgorithm anyroc_miopenGetSolverIdConvAlgorithm
#define miopenGetErrorString anyroc_miopenGetErrorString
#define miopenCreateTensorDescriptor anyroc_miopenCreateTensorDescriptor
#define miopenDestroyTensorDescriptor anyroc_miopenDestroyTensorDescriptor
#define miopenSet4dTensorDescriptor anyroc_miopenSet4dTensorDescriptor
#define miopenSet4dTensorDescriptorEx anyroc_miopenSet4dTensorDescriptorEx
#define miopenSetTensorDescriptor anyroc_miopenSetTensorDescriptor
#define miopenSetTensorDescriptorV2 anyroc_miopenSetTensorDescriptorV2
#define miopenSetNdTensorDescriptorWithLayout anyroc_miopenSetNdTensorDescriptorWithLayout
#define miopenSetTensorCastType anyroc_miopenSetTensorCastType
#define miopenGet4dTensorDescriptor anyroc_miopenGet4dTensorDescriptor
#define miopenGetTensorDescriptorSize anyroc_miopenGetTensorDescriptorSize
#define miopenGetTensorDescriptor anyroc_miopenGetTensorDescriptor
#define miopenGetTensorNumBytes anyroc_miopenGetTensorNumBytes
#define miopenTransformTensor anyroc_miopenTransformTensor
#define miopenSetTensor anyroc_miopenSetTensor
#define miopenScaleTensor anyroc_miopenScaleTensor

#endif
