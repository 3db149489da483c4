// Layer, add-layer, group and T5 norm.
#include "check.h"

#define BAD(call, words) REFUSED(call, miopenStatusBadParm, words)

static miopenHandle_t handle;

static void a_large_mean_costs_no_accuracy(void) {
    miopenTensorDescriptor_t row = PACKED(miopenFloat, 1, 4), one = PACKED(miopenFloat, 1);
    Array x = ARRAY(miopenFloat, 50000, 50001, 50002, 50003), y = filled(miopenFloat, NAN, 4);
    Array mean = filled(miopenFloat, NAN, 1), rstd = filled(miopenFloat, NAN, 1);
    OK(miopenLayerNormForward(handle, MIOPEN_ELEMENTWISE_AFFINE, row, x.data, NULL, NULL, NULL, NULL, 1e-5f, 1, row,
                              y.data, one, mean.data, one, rstd.data));
    CLOSE(y, VALUES(-1.3416354, -0.4472118, 0.4472118, 1.3416354), 4, 3e-7);
    HOLDS(mean, 50001.5);
    CLOSE(rstd, VALUES(0.8944236), 1, 2e-7);
}

// Every row has a variance of 1 or 4, so with an epsilon of 0 the results are exact.
static void each_kind(miopenDataType_t type) {
    miopenTensorDescriptor_t all = PACKED(type, 2, 2), pair = PACKED(type, 2), wide = PACKED(miopenFloat, 2);
    Array x = ARRAY(type, 1, 3, 6, 2), y = filled(type, NAN, 4), w = ARRAY(type, 2, 3), b = ARRAY(type, 10, 20);
    Array mean = filled(miopenFloat, NAN, 2), rstd = filled(type, NAN, 2);
    OK(miopenLayerNormForward(handle, MIOPEN_WEIGHT_BIAS, all, x.data, pair, w.data, pair, b.data, 0, 1, all, y.data,
                              wide, mean.data, pair, rstd.data));
    HOLDS(y, 8, 23, 12, 17);
    HOLDS(mean, 2, 4);
    HOLDS(rstd, 1, 0.5);
    // Despite its name, this mode ignores the weight and the bias.
    OK(miopenLayerNormForward(handle, MIOPEN_ELEMENTWISE_AFFINE, all, x.data, pair, w.data, pair, b.data, 0, 1, all,
                              y.data, NULL, NULL, NULL, NULL));
    HOLDS(y, -1, 1, 1, -1);
    OK(miopenAddLayerNormForward(handle, MIOPEN_WEIGHT_BIAS_FUSED_ADD, all, x.data, all, ARRAY(type, 4, 0, 0, 0).data,
                                 pair, w.data, NULL, NULL, 0, 1, all, y.data, wide, mean.data, NULL, NULL));
    HOLDS(y, 2, -3, 2, -3);
    HOLDS(mean, 4, 4);

    miopenTensorDescriptor_t nhwc = describe(type, 4, INTS(1, 2, 1, 2), INTS(4, 1, 4, 2));
    OK(miopenGroupNormForward(handle, MIOPEN_WEIGHT_BIAS, PACKED(type, 1, 2, 1, 2), x.data, pair, w.data, pair, b.data,
                              2, 0, nhwc, y.data, PACKED(miopenFloat, 1, 2), mean.data, NULL, NULL));
    HOLDS(y, 8, 23, 12, 17);
    HOLDS(mean, 2, 4);

    Array z = ARRAY(type, 2, -2, 4, 4);
    OK(miopenT5LayerNormForward(handle, MIOPEN_WEIGHT_BIAS_T5, all, z.data, pair, w.data, 0, all, z.data, pair,
                                rstd.data));
    HOLDS(z, 2, -3, 2, 3);
    HOLDS(rstd, 0.5, 0.25);
}

static void gradients_overwrite_their_outputs(miopenDataType_t type) {
    miopenTensorDescriptor_t row = PACKED(type, 1, 4), four = PACKED(type, 4), one = PACKED(type, 1);
    Array x = ARRAY(type, 1, 1, 5, 5), dy = ARRAY(type, 4, 0, 0, 0), w = filled(type, 2, 4);
    Array mean = ARRAY(type, 3), rstd = ARRAY(type, 0.5);
    Array dx = filled(type, NAN, 4), dw = filled(type, NAN, 4), db = filled(type, NAN, 4);
    size_t bytes = 1;
    OK(miopenGetLayerNormBackwardWorkspaceSize(handle, MIOPEN_WEIGHT_BIAS, row, row, four, one, one, 1, row, four, four,
                                               &bytes));
    CHECK(bytes == 0);
    OK(miopenLayerNormBackward(handle, MIOPEN_WEIGHT_BIAS, NULL, 0, row, dy.data, row, x.data, four, w.data, one,
                               mean.data, one, rstd.data, 1, row, dx.data, four, dw.data, four, db.data));
    HOLDS(dx, 2, -2, 0, 0);
    HOLDS(dw, -4, 0, 0, 0);
    HOLDS(db, 4, 0, 0, 0);
    OK(miopenT5LayerNormBackward(handle, MIOPEN_ELEMENTWISE_AFFINE_T5, NULL, 0, row, dy.data, row, w.data, NULL, NULL,
                                 one, rstd.data, row, dy.data, four, dw.data));
    HOLDS(dy, 1.5, -0.5, -0.5, -0.5);
    HOLDS(dw, 4, 0, 0, 0);
}

static void bad_input(void) {
    miopenTensorDescriptor_t all = PACKED(miopenFloat, 2, 3), three = PACKED(miopenFloat, 3);
    miopenTensorDescriptor_t two = PACKED(miopenFloat, 2);
    Array x = filled(miopenFloat, 1, 6), y = filled(miopenFloat, 7, 6);
#define LAYER(weightDesc, weight, dim, yDesc, mean)                                                                    \
    miopenLayerNormForward(handle, MIOPEN_WEIGHT_BIAS, all, x.data, weightDesc, weight, NULL, NULL, 0, dim, yDesc,     \
                           y.data, two, mean, NULL, NULL)
    BAD(LAYER(three, NULL, 1, all, NULL), "weight is null");
    BAD(LAYER(two, x.data, 1, all, NULL), "weight has 2 elements, but needs 3");
    BAD(LAYER(three, x.data, 3, all, NULL), "normalized_dim is 3");
    BAD(LAYER(three, x.data, 1, PACKED(miopenFloat, 3, 2), NULL), "x has lengths [2, 3]");
    BAD(LAYER(three, x.data, 1, PACKED(miopenHalf, 2, 3), NULL), "y is f16");
    BAD(LAYER(three, x.data, 1, all, y.data), "mean overlaps y");
    BAD(LAYER(three, y.data, 1, all, NULL), "y overlaps weight");
    BAD(miopenGroupNormForward(handle, MIOPEN_ELEMENTWISE_AFFINE, all, x.data, NULL, NULL, NULL, NULL, 2, 0, all,
                               y.data, NULL, NULL, NULL, NULL),
        "3 channels do not divide into 2 groups");
    HOLDS(y, 7, 7, 7, 7, 7, 7);
}

int main(void) {
    const miopenDataType_t types[] = {miopenFloat, miopenHalf, miopenBFloat16, miopenDouble};
    OK(miopenCreate(&handle));
    a_large_mean_costs_no_accuracy();
    for (size_t at = 0; at < COUNT(types); at++) each_kind(types[at]), gradients_overwrite_their_outputs(types[at]);
    bad_input();
    OK(miopenDestroy(handle));
    return finish();
}
