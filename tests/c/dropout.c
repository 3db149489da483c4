// Dropout: MIOpen's generator and mask, the descriptor and the refusals.
#include "check.h"

#define BAD(call, words) REFUSED(call, miopenStatusBadParm, words)
#define XORWOW MIOPEN_RNG_PSEUDO_XORWOW

enum { STATE_BYTES = 655360, MANY = 40000 };

static miopenHandle_t handle;
static miopenDropoutDescriptor_t dropout;
static void* states;

static void the_descriptor_reads_back(void) {
    size_t bytes = 0;
    OK(miopenDropoutGetStatesSize(handle, &bytes));
    CHECK(bytes == STATE_BYTES);
    OK(miopenDropoutGetReserveSpaceSize(describe(miopenHalf, 2, INTS(3, 5), INTS(10, 2)), &bytes));
    CHECK(bytes == 15);

    float probability;
    void* address;
    unsigned long long seed;
    bool uses_mask, evolves;
    miopenRNGType_t mode;
    OK(miopenRestoreDropoutDescriptor(dropout, handle, 0.25f, states, STATE_BYTES, 1ull << 40, false, true, XORWOW));
    OK(miopenGetDropoutDescriptor(dropout, handle, &probability, &address, &seed, &uses_mask, &evolves, &mode));
    CHECK(probability == 0.25f && address == states && seed == 1ull << 40 && !uses_mask && evolves && mode == XORWOW);
}

static void masks_repeat_until_the_next_seed(void) {
    static double first[MANY], other[MANY];
    miopenTensorDescriptor_t many = PACKED(miopenFloat, 200, 200);
    Array x = filled(miopenFloat, 3, MANY), y = filled(miopenFloat, NAN, MANY), mask = filled(miopenInt8, 9, MANY);
    OK(miopenSetDropoutDescriptor(dropout, handle, 0.25f, states, STATE_BYTES, 7, false, false, XORWOW));
    OK(miopenDropoutForward(handle, dropout, many, many, x.data, many, y.data, mask.data, MANY));
    download(mask, other, MANY);
    double kept = 0;
    for (int at = 0; at < MANY; at++) kept += other[at], first[at] = 4 * other[at];
    CHECK(fabs(kept / MANY - 0.75) < 0.01);
    SAME(y, first, MANY);

    // Backward reads the mask or draws it again, and restoring leaves the states alone.
    OK(miopenRestoreDropoutDescriptor(dropout, handle, 0.25f, states, STATE_BYTES, 8, false, false, XORWOW));
    void* reserves[] = {mask.data, NULL};
    for (size_t at = 0; at < COUNT(reserves); at++) {
        Array dx = filled(miopenFloat, 3, MANY);
        OK(miopenDropoutBackward(handle, dropout, many, many, dx.data, many, dx.data, reserves[at], MANY));
        SAME(dx, first, MANY);
    }
    OK(miopenSetDropoutDescriptor(dropout, handle, 0.25f, states, STATE_BYTES, 8, false, false, XORWOW));
    OK(miopenDropoutForward(handle, dropout, many, many, x.data, many, y.data, NULL, 0));
    download(y, other, MANY);
    CHECK(memcmp(first, other, sizeof first));
}

// These are the top bits of the first number of rocRAND's first 16 subsequences, for seed 0.
static void the_mask_is_miopens(void) {
    miopenTensorDescriptor_t row = PACKED(miopenFloat, 16);
    Array x = filled(miopenFloat, 1, 16), mask = filled(miopenInt8, 9, 16);
    OK(miopenSetDropoutDescriptor(dropout, handle, 0.5f, states, STATE_BYTES, 0, false, false, XORWOW));
    OK(miopenDropoutForward(handle, dropout, row, row, x.data, row, x.data, mask.data, 16));
    HOLDS(mask, 0, 1, 0, 1, 1, 1, 1, 1, 0, 0, 1, 0, 0, 1, 0, 1);
}

static void a_given_mask_needs_no_states(void) {
    const miopenDataType_t types[] = {miopenFloat, miopenHalf, miopenBFloat16, miopenDouble};
    for (size_t at = 0; at < COUNT(types); at++) {
        miopenTensorDescriptor_t square = PACKED(types[at], 2, 2);
        miopenTensorDescriptor_t transposed = describe(types[at], 2, INTS(2, 2), INTS(1, 2));
        Array x = ARRAY(types[at], 1, 2, NAN, 4), y = filled(types[at], 7, 4), mask = ARRAY(miopenInt8, 1, 1, 0, 1);
        OK(miopenSetDropoutDescriptor(dropout, handle, 0.5f, NULL, 0, 0, true, false, XORWOW));
        OK(miopenDropoutForward(handle, dropout, square, square, x.data, transposed, y.data, mask.data, 4));
        HOLDS(y, 2, 0, 4, 8);
        OK(miopenSetDropoutDescriptor(dropout, handle, 1, NULL, 0, 0, true, false, XORWOW));
        OK(miopenDropoutForward(handle, dropout, square, square, x.data, square, y.data, mask.data, 4));
        HOLDS(y, 0, 0, 0, 0);
    }
}

static void bad_input(void) {
    miopenTensorDescriptor_t row = PACKED(miopenFloat, 1, 4), half = PACKED(miopenHalf, 1, 4);
    Array x = filled(miopenFloat, 1, 4), y = filled(miopenFloat, 7, 4), mask = filled(miopenInt8, 1, 4);
    BAD(miopenSetDropoutDescriptor(dropout, handle, 1.5f, states, STATE_BYTES, 0, false, false, XORWOW),
        "dropout is 1.5");
    BAD(miopenSetDropoutDescriptor(dropout, handle, NAN, states, STATE_BYTES, 0, false, false, XORWOW),
        "dropout is NaN");
    OK(miopenSetDropoutDescriptor(dropout, handle, 0.5f, states, 400, 0, false, false, XORWOW));
    BAD(miopenDropoutForward(handle, dropout, row, row, x.data, row, y.data, mask.data, 4),
        "have 400 bytes, but need 10240");
    OK(miopenSetDropoutDescriptor(dropout, handle, 0.5f, states, 10240, 0, false, false, XORWOW));
    BAD(miopenDropoutForward(handle, dropout, PACKED(miopenFloat, 1, 1), row, x.data, row, y.data, NULL, 0),
        "noise_shape");
    BAD(miopenDropoutForward(handle, dropout, row, half, x.data, row, y.data, NULL, 0), "x is f16");
    BAD(miopenDropoutForward(handle, dropout, row, row, NULL, row, y.data, NULL, 0), "x is null");
    BAD(miopenDropoutForward(handle, dropout, row, row, x.data, row, y.data, mask.data, 3), "has 3 bytes, but needs 4");
    BAD(miopenDropoutBackward(handle, dropout, row, row, x.data, row, y.data, y.data, 4), "the mask overlaps");
    OK(miopenSetDropoutDescriptor(dropout, handle, 0.5f, NULL, 0, 0, true, false, XORWOW));
    BAD(miopenDropoutForward(handle, dropout, row, row, x.data, row, y.data, NULL, 0), "reserveSpace is null");
    HOLDS(y, 7, 7, 7, 7);
}

int main(void) {
    OK(miopenCreate(&handle));
    OK(miopenCreateDropoutDescriptor(&dropout));
    states = allocate(STATE_BYTES);
    the_descriptor_reads_back();
    masks_repeat_until_the_next_seed();
    the_mask_is_miopens();
    a_given_mask_needs_no_states();
    bad_input();
    OK(miopenDestroyDropoutDescriptor(dropout));
    OK(miopenDestroy(handle));
    return finish();
}
