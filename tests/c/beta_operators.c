// Adam, cat, GLU, RoPE, getitem, kthvalue, PReLU, the margin losses and the reductions along one dimension.
#include "check.h"

#define BAD(call, words) REFUSED(call, miopenStatusBadParm, words)
#define F32(...) ARRAY(miopenFloat, __VA_ARGS__)
#define SHAPE(...) PACKED(miopenFloat, __VA_ARGS__)

static miopenHandle_t handle;

// From moments of 0, the first step moves each parameter by the rate, against its gradient.
static void adam(void) {
    miopenTensorDescriptor_t two = SHAPE(2), halves = PACKED(miopenHalf, 2), one = PACKED(miopenInt32, 1);
    Array p = F32(1, 2), m = F32(0, 0), v = F32(0, 0), grad = ARRAY(miopenHalf, 8, -16);
    Array step = ARRAY(miopenInt32, 0), scale = ARRAY(miopenInt32, 4);
#define ADAM(beta1, found)                                                                                             \
    miopenFusedAdam(handle, two, p.data, halves, grad.data, two, m.data, two, v.data, NULL, NULL, one, step.data, 99,  \
                    0.5f, beta1, 0.75f, 0, 0, false, false, false, one, scale.data, one, ARRAY(miopenInt8, found).data)
    OK(ADAM(0.5f, 1));
    BAD(ADAM(-1, 0), "beta1 is -1");
    HOLDS(p, 1, 2);
    HOLDS(step, 0);
    OK(ADAM(0.5f, 0));
    CLOSE(p, VALUES(0.5, 2.5), 2, 1e-6);
    HOLDS(m, 1, -2);
    HOLDS(v, 1, 4);
    HOLDS(step, 1);

    // A step passed by value is used as it is, and the moments may all go to one buffer.
    Array old = F32(4, 8), zeros = F32(0, 0), half = filled(miopenHalf, NAN, 2);
    OK(miopenFusedAdamWithOutput(handle, two, old.data, two, p.data, halves, half.data, halves, grad.data, two,
                                 zeros.data, two, m.data, two, zeros.data, two, m.data, NULL, NULL, NULL, NULL, NULL,
                                 NULL, NULL, NULL, 1, 0.5f, 0.5f, 0.75f, 1, 0, false, false, true, NULL, NULL,
                                 NULL, NULL));
    HOLDS(half, 1.5, 4.5);
    // Here the weight decay comes after the update.
    OK(miopenTransformersAdamWWithOutput(handle, two, old.data, two, p.data, NULL, NULL, halves, grad.data, two,
                                         zeros.data, two, m.data, two, zeros.data, two, v.data, NULL, NULL, NULL, NULL,
                                         1, 0.5f, 0.5f, 0.75f, 1, 0, 2, true, NULL, NULL, NULL, NULL));
    HOLDS(p, 1, 5);
    OK(miopenTransformersAdamW(handle, two, old.data, halves, grad.data, two, zeros.data, two, F32(0, 0).data, NULL,
                               NULL, 1, 0.5f, 0.5f, 0.75f, 1, 0, false, NULL, NULL, NULL, NULL));
    HOLDS(old, 1.75, 4.25);
}

static void cat(void) {
    miopenTensorDescriptor_t columns[10];
    const void *inputs[10];
    for (int at = 0; at < 10; at++) columns[at] = SHAPE(2, 1), inputs[at] = F32(at, -at).data;
    Array y = filled(miopenFloat, 7, 20);
    BAD(miopenCatForward(handle, 9, columns, inputs, SHAPE(2, 10), y.data, 1), "the inputs have length 9");
    columns[9] = SHAPE(1, 1);
    BAD(miopenCatForward(handle, 10, columns, inputs, SHAPE(2, 10), y.data, 1), "input 9: x has lengths [1, 1]");
    HOLDS(y, 7, 7, 7);
    columns[9] = columns[0];
    OK(miopenCatForward(handle, 10, columns, inputs, SHAPE(2, 10), y.data, 1));
    HOLDS(y, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 0, -1, -2, -3, -4, -5, -6, -7, -8, -9);
}

static void glu_and_prelu(void) {
    miopenTensorDescriptor_t square = SHAPE(2, 2), column = SHAPE(2, 1);
    Array x = F32(4, 0, 8, log(3)), y = filled(miopenFloat, NAN, 2), dx = filled(miopenFloat, NAN, 4);
    OK(miopenGLUForward(handle, square, x.data, column, y.data, 1));
    CLOSE(y, VALUES(2, 6), 2, 1e-6);
    OK(miopenGLUBackward(handle, square, x.data, column, F32(1, 2).data, square, dx.data, 1));
    CLOSE(dx, VALUES(0.5, 1, 1.5, 3), 4, 1e-6);
    BAD(miopenGLUForward(handle, column, x.data, column, y.data, 1), "no halves");
    BAD(miopenGLUBackward(handle, square, x.data, column, y.data, square, x.data, 1), "inputGrad overlaps input");

    // An input of 0 takes the negative branch.
    Array input = F32(0, -2, 3, -4), dy = F32(1, 2, 3, 4), w = F32(0.5, 0.25), dw = filled(miopenFloat, NAN, 2);
    OK(miopenPReLUBackward(handle, NULL, 0, square, input.data, SHAPE(1), w.data, square, dy.data, square, dx.data,
                           SHAPE(1), dw.data));
    HOLDS(dx, 0.5, 1, 3, 2);
    HOLDS(dw, -20, NAN);
    OK(miopenPReLUBackward(handle, NULL, 0, square, input.data, SHAPE(2), w.data, square, dy.data, square, dy.data,
                           SHAPE(2), dw.data));
    HOLDS(dy, 0.5, 0.5, 3, 1);
    HOLDS(dw, 0, -20);
}

static void rope(void) {
    Array x = F32(1, 2, 3, 4), cos = F32(1, 10), sin = F32(100, 1000), y = filled(miopenFloat, NAN, 4);
    OK(miopenRoPEForward(handle, SHAPE(2, 2), x.data, SHAPE(2), cos.data, SHAPE(2), sin.data, SHAPE(2, 2), y.data));
    HOLDS(y, -199, 1020, -397, 3040);
    OK(miopenRoPEBackward(handle, SHAPE(2, 2), x.data, SHAPE(2), cos.data, SHAPE(2), sin.data, SHAPE(2, 2), x.data));
    HOLDS(x, 2001, -80, 4003, -260);
    BAD(miopenRoPEForward(handle, SHAPE(3), x.data, SHAPE(2), cos.data, SHAPE(2), sin.data, SHAPE(3), y.data), "pairs");
}

static void getitem(void) {
    miopenTensorDescriptor_t index = PACKED(miopenInt32, 4), one = PACKED(miopenInt32, 1);
    const void *indices = ARRAY(miopenInt32, 2, -1, 3, 0).data;
    Array dy = F32(1, 2, 4, 8), dx = filled(miopenFloat, 100, 6), error = ARRAY(miopenInt32, 0);
#define GETITEM(dim, sliceCount, slices, offset)                                                                       \
    miopenGetitemBackward(handle, NULL, 0, SHAPE(4), dy.data, 1, &index, &indices, SHAPE(6), dx.data, one, error.data, \
                          1, INTS(dim), sliceCount, slices, offset)
    OK(GETITEM(0, 0, NULL, 0));
    HOLDS(dx, 108, 100, 101, 104, 100, 102);
    HOLDS(error, 0);
    // The slice has three elements, so the index 3 is out of range.
    OK(GETITEM(0, 1, INTS(0, 1, 99, 2), 0));
    BAD(GETITEM(1, 0, NULL, 0), "dims holds 1");
    BAD(GETITEM(0, 1, INTS(0, 6, 9, 1), 0), "holds no element");
    BAD(GETITEM(0, 0, NULL, 6), "offset is 6");
    HOLDS(dx, 108, 108, 101, 104, 100, 105);
    HOLDS(error, -1);
    OK(GETITEM(0, 0, NULL, 1));
    HOLDS(dx, 108, 116, 101, 105, 104, 107);
}

static void along_one_dimension(void) {
    miopenTensorDescriptor_t all = SHAPE(2, 3), two = SHAPE(2), longs = PACKED(miopenInt64, 2);
    Array x = F32(3, 2, 3, 5, NAN, -1), y = filled(miopenFloat, 7, 2), wide = filled(miopenInt64, 7, 2);
    // MIOpen would give a product of 0, and skip the NaN.
    OK(miopenReduceCalculationForward(handle, MIOPEN_REDUCE_CALCULATION_PROPAGATE_NAN, NULL, 0, all, x.data, 1,
                                      MIOPEN_REDUCE_CALCULATION_PROD, two, y.data));
    HOLDS(y, 18, NAN);
    Array indices = filled(miopenInt32, 7, 3);
    miopenTensorDescriptor_t spaced = describe(miopenInt32, 1, INTS(2), INTS(2));
    OK(miopenReduceExtremeForward(handle, all, x.data, 1, MIOPEN_REDUCE_EXTREME_ARGMIN, NULL, NULL, spaced,
                                  indices.data));
    HOLDS(indices, 1, 7, 2);
    OK(miopenReduceExtremeForward(handle, all, x.data, 1, MIOPEN_REDUCE_EXTREME_MAX, two, y.data, longs, wide.data));
    HOLDS(y, 3, 5);
    HOLDS(wide, 0, 0);
    OK(miopenKthvalueForward(handle, all, x.data, two, y.data, longs, (size_t *)wide.data, 3, -1, false));
    BAD(miopenKthvalueForward(handle, all, x.data, two, y.data, longs, (size_t *)wide.data, 4, 1, false), "k is 4");
    BAD(miopenKthvalueForward(handle, all, x.data, two, y.data, longs, (size_t *)wide.data, 1, 0, false), "[1, 3]");
    BAD(miopenKthvalueForward(handle, all, x.data, two, y.data, longs, (size_t *)wide.data, 1, 2, false), "dim is 2");
    HOLDS(y, 3, NAN);
    HOLDS(wide, 0, 1);
}

static void losses(void) {
    miopenTensorDescriptor_t two = SHAPE(2), one = SHAPE(1), longs = PACKED(miopenInt64, 2);
    Array x = F32(0, 200), t = F32(1, -1), y = filled(miopenFloat, NAN, 2);
    OK(miopenSoftMarginLossForward(handle, two, x.data, two, t.data, two, y.data, MIOPEN_LOSS_REDUCTION_NONE, NULL, 0));
    CLOSE(y, VALUES(log(2), 200), 2, 1e-6);
    OK(miopenSoftMarginLossForward(handle, two, x.data, two, t.data, one, y.data, MIOPEN_LOSS_REDUCTION_MEAN, NULL, 0));
    CLOSE(y, VALUES(100 + log(2) / 2), 1, 2e-5);
    OK(miopenSoftMarginLossBackward(handle, two, x.data, two, t.data, two, F32(4, 8).data, two, y.data,
                                    MIOPEN_LOSS_REDUCTION_MEAN));
    CLOSE(y, VALUES(-1, 4), 2, 1e-6);
    OK(miopenSoftMarginLossBackward(handle, two, x.data, two, t.data, one, F32(4).data, two, y.data,
                                    MIOPEN_LOSS_REDUCTION_SUM));
    CLOSE(y, VALUES(-2, 4), 2, 1e-6);

    // The second target is not a class.
    Array scores = F32(3, 1, 0, 0), targets = ARRAY(miopenInt64, 1, 2), w = F32(1, 4), losses = F32(7, 7);
#define MULTI(outputDesc, p, reduction)                                                                                \
    miopenMultiMarginLossForward(handle, SHAPE(2, 2), scores.data, longs, targets.data, two, w.data, outputDesc,       \
                                 losses.data, p, 1, reduction, NULL, 0)
    OK(MULTI(two, 1, MIOPEN_LOSS_REDUCTION_NONE));
    HOLDS(losses, 6, 7);
    OK(MULTI(one, 2, MIOPEN_LOSS_REDUCTION_MEAN));
    BAD(MULTI(one, 3, MIOPEN_LOSS_REDUCTION_MEAN), "p is 3");
    BAD(MULTI(two, 1, MIOPEN_LOSS_REDUCTION_SUM), "output has lengths [2]");
    HOLDS(losses, 9, 7);
}

int main(void) {
    OK(miopenCreate(&handle));
    adam();
    cat();
    glu_and_prelu();
    rope();
    getitem();
    along_one_dimension();
    losses();
    OK(miopenDestroy(handle));
    return finish();
}
