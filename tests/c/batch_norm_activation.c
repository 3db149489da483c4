// Batch norm with an activation: its own three calls, and the fusion plans that train.
#include "check.h"

#define BAD(call, words) REFUSED(call, miopenStatusBadParm, words)
#define FLOATS(...) ARRAY(miopenFloat, __VA_ARGS__)

static float one = 1, zero = 0;
static miopenHandle_t handle;

// The channels hold 1, 1, 5, 5 and 0, 2, 2, 0, which the batch norm makes -1, -1, 3, 3 and 2, 8, 8, 2. Clipping at 3
// passes the gradient of the last two of the first channel, and of the first and last of the second.
#define X 1, 1, 0, 2, 5, 5, 2, 0
#define Y 0, 0, 2, 3, 3, 3, 3, 2
#define DY 9, 9, 4, 9, 1, 3, 9, 0
#define DX 0, 0, 6, 0, -1, 1, 0, -6

static miopenTensorDescriptor_t pair;
static Array scale, bias;

static void the_three_calls(miopenDataType_t type) {
    miopenTensorDescriptor_t data = PACKED(type, 2, 2, 1, 2);
    miopenActivationDescriptor_t clip = NULL;
    Array x = ARRAY(type, X), y = filled(type, NAN, 8), mean = FLOATS(NAN, NAN), inverse = FLOATS(NAN, NAN);
    OK(miopenCreateActivationDescriptor(&clip) || miopenSetActivationDescriptor(clip, miopenActivationCLIPPEDRELU, 3, 0, 0));
    OK(miopenBatchNormForwardTrainingActivation(handle, miopenBNSpatial, &one, &zero, data, x.data, data, y.data, pair, pair, pair,
                                                pair, scale.data, bias.data, 1, NULL, NULL, 0, mean.data, inverse.data, clip));
    HOLDS(y, Y), HOLDS(mean, 3, 1), HOLDS(inverse, 0.5, 1);

    for (int has_saved = 0; has_saved < 2; has_saved++) {
        y = filled(type, NAN, 8);
        OK(miopenBatchNormForwardInferenceActivation(handle, miopenBNSpatial, &one, &zero, data, x.data, data, y.data, pair, pair, pair,
                                                     pair, scale.data, bias.data, mean.data, has_saved ? FLOATS(4, 1).data : NULL, 0, clip));
        HOLDS(y, Y);
        Array dx = filled(type, NAN, 8), of_scale = FLOATS(NAN, NAN), of_bias = FLOATS(NAN, NAN);
#define BACKWARD(bias)                                                                                                              \
    miopenBatchNormBackwardActivation(handle, miopenBNSpatial, &one, &zero, &one, &zero, data, x.data, data, ARRAY(type, DY).data,  \
                                      data, dx.data, pair, pair, pair, pair, scale.data, bias, of_scale.data, of_bias.data, 0,      \
                                      mean.data, has_saved ? inverse.data : NULL, clip)
        BAD(BACKWARD(NULL), "bnBias is null");
        OK(BACKWARD(bias.data));
        HOLDS(dx, DX), HOLDS(of_scale, 4, -4), HOLDS(of_bias, 4, 4);
    }
    OK(miopenDestroyActivationDescriptor(clip));
}

static void execute(miopenFusionPlanDescriptor_t plan, miopenOperatorArgs_t args, miopenTensorDescriptor_t data, Array x, Array y) {
    OK(miopenCompileFusionPlan(handle, plan));
    OK(miopenExecuteFusionPlan(handle, plan, data, x.data, data, y.data, args));
    OK(miopenDestroyFusionPlan(plan));
}

static void training_plans(miopenDataType_t type) {
    miopenTensorDescriptor_t data = PACKED(type, 2, 2, 1, 2);
    miopenFusionPlanDescriptor_t plan = NULL;
    miopenFusionOpDescriptor_t norm = NULL, activation = NULL, extra = NULL;
    miopenOperatorArgs_t args = NULL;
    Array x = ARRAY(type, X), y = filled(type, NAN, 8), mean = FLOATS(NAN, NAN), inverse = FLOATS(NAN, NAN);
    Array running_mean = FLOATS(7, 5), running_variance = FLOATS(4, 8);
    OK(miopenCreateOperatorArgs(&args));
    // The second time, a bias follows and there is no running pair.
    for (int again = 0; again < 2; again++) {
        OK(miopenCreateFusionPlan(&plan, miopenVerticalFusion, data));
        OK(miopenCreateOpBatchNormForward(plan, &norm, miopenBNSpatial, !again));
        OK(miopenCreateOpActivationForward(plan, &activation, miopenActivationCLIPPEDRELU));
        OK(miopenSetOpArgsBatchNormForward(args, norm, &one, &zero, scale.data, bias.data, mean.data, inverse.data, running_mean.data,
                                           running_variance.data, 0.75, 0));
        OK(miopenSetOpArgsActivForward(args, activation, &one, &zero, 3, 0, 0));
        if (again) OK(miopenCreateOpBiasForward(plan, &extra, pair) || miopenSetOpArgsBiasForward(args, extra, &one, &zero, bias.data));
        execute(plan, args, data, x, y);
        again ? HOLDS(y, 1, 1, 7, 8, 4, 4, 8, 7) : HOLDS(y, Y);
        HOLDS(running_mean, 4, 2);
        CLOSE(running_variance, VALUES(5, 3), 2, 1e-6);
    }

    Array dy = ARRAY(type, DY), of_scale = FLOATS(NAN, NAN), of_bias = FLOATS(NAN, NAN);
    OK(miopenCreateFusionPlan(&plan, miopenVerticalFusion, data));
    OK(miopenCreateOpBatchNormBackward(plan, &norm, miopenBNSpatial));
    OK(miopenCreateOpActivationBackward(plan, &activation, miopenActivationCLIPPEDRELU));
    BAD(miopenSetOpArgsBatchNormBackward(args, norm, &one, &zero, x.data, scale.data, bias.data, of_scale.data, of_bias.data, NULL, NULL),
        "savedMean is null");
    BAD(miopenSetOpArgsActivForward(args, activation, &one, &zero, 3, 0, 0), "another kind of step");
    OK(miopenSetOpArgsBatchNormBackward(args, norm, &one, &zero, x.data, scale.data, bias.data, of_scale.data, of_bias.data, mean.data,
                                        inverse.data));
    OK(miopenSetOpArgsActivBackward(args, activation, &one, &zero, y.data, NULL, 3, 0, 0));
    execute(plan, args, data, dy, dy);
    HOLDS(dy, DX), HOLDS(of_scale, 4, -4), HOLDS(of_bias, 4, 4);

    OK(miopenCreateFusionPlan(&plan, miopenVerticalFusion, data));
    OK(miopenCreateOpActivationBackward(plan, &activation, miopenActivationRELU));
    REFUSED(miopenCompileFusionPlan(handle, plan), miopenStatusNotImplemented, "must be one batch norm");
    OK(miopenDestroyFusionPlan(plan) || miopenDestroyOperatorArgs(args));
}

int main(void) {
    const miopenDataType_t types[] = {miopenFloat, miopenHalf, miopenBFloat16, miopenDouble};
    OK(miopenCreate(&handle));
    pair = PACKED(miopenFloat, 1, 2, 1, 1), scale = FLOATS(2, 3), bias = FLOATS(1, 5);
    for (size_t at = 0; at < COUNT(types); at++) {
        // Its scalars would be doubles.
        if (types[at] != miopenDouble) the_three_calls(types[at]);
        training_plans(types[at]);
    }
    OK(miopenDestroy(handle));
    return finish();
}
