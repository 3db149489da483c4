// MIOpen's multi-head attention, through Find 2.0.
#include "check.h"

#define BAD(call, words) REFUSED(call, miopenStatusBadParm, words)
#define ID(name) miopenTensorMha##name

enum { IDS = ID(Bias) + 1 };

static miopenHandle_t handle;
static miopenMhaDescriptor_t mha;

// Two queries and two keys of size 1. Every scale is 1, and the bias has no descriptor.
typedef struct {
    miopenTensorDescriptor_t tensors[IDS];
    Array arrays[IDS];
    miopenMhaMask_t mask;
} Call;

static Call plain_call(miopenDataType_t type) {
    Call call = {.mask = miopenMhaMaskNone};
    for (int id = ID(K); id < ID(Bias); id++) {
        bool is_data = id <= ID(V) || id == ID(O) || id == ID(DO) || (id >= ID(DQ) && id <= ID(DV));
        bool is_word = id == ID(DropoutSeed) || id == ID(DropoutOffset);
        int rows = is_data || id == ID(M) || id == ID(ZInv) ? 2 : 1;
        miopenDataType_t own = is_data ? type : is_word ? miopenInt64 : miopenFloat;
        call.tensors[id] = PACKED(own, 1, 1, rows, 1);
        call.arrays[id] = filled(own, is_word || id == ID(DropoutProbability) ? 0 : 1, rows);
    }
    call.arrays[ID(V)] = ARRAY(type, 2, 6);
    return call;
}

static void set(Call *call, int id, double value) { call->arrays[id] = filled(miopenFloat, value, 1); }

static bool takes(miopenProblemDirection_t direction, int id) {
    if (direction != miopenProblemDirectionBackward) return id <= ID(ZInv) || id == ID(Bias);
    return id != ID(ScaleO) && id != ID(AmaxO) && id != ID(AmaxS);
}

// Finds a solution, saves and loads it, and runs that.
static miopenStatus_t run(Call *call, miopenProblemDirection_t direction) {
    miopenProblem_t problem;
    miopenSolution_t found, loaded;
    miopenTensorArgument_t arguments[IDS] = {{ID(Mask), NULL, &call->mask}};
    size_t count = 1, solutions = 0, bytes = 0;
    OK(miopenCreateMhaProblem(&problem, mha, direction));
    for (int id = ID(K); id < IDS; id++) {
        if (!takes(direction, id) || !call->tensors[id]) continue;
        OK(miopenSetProblemTensorDescriptor(problem, (miopenTensorArgumentId_t)id, call->tensors[id]));
        arguments[count++] = (miopenTensorArgument_t){(miopenTensorArgumentId_t)id, NULL, call->arrays[id].data};
    }
    miopenStatus_t status = miopenFindSolutions(handle, problem, NULL, &found, &solutions, 1);
    OK(miopenDestroyProblem(problem));
    if (status) return status;
    CHECK(solutions == 1);
    OK(miopenGetSolutionSize(found, &bytes));
    char *saved = malloc(bytes);
    OK(miopenSaveSolution(found, saved));
    OK(miopenLoadSolution(&loaded, saved, bytes));
    free(saved);
    status = miopenRunSolution(handle, loaded, count, arguments, NULL, 0);
    OK(miopenDestroySolution(found));
    OK(miopenDestroySolution(loaded));
    return status;
}

#define FORWARD(call) run(&call, miopenProblemDirectionForward)
#define BACKWARD(call) run(&call, miopenProblemDirectionBackward)
#define NEAR(call, name, ...) CLOSE(call.arrays[ID(name)], VALUES(__VA_ARGS__), COUNT(VALUES(__VA_ARGS__)), 1e-5)

// The scores are all 0.5 * 2 * 4, so P is 0.5. Each scale is a power of two that no other one cancels.
static void every_scale_and_amax(miopenDataType_t type) {
    Call call = plain_call(type);
    set(&call, ID(DescaleQ), 2), set(&call, ID(DescaleK), 4), set(&call, ID(DescaleV), 8);
    set(&call, ID(ScaleS), 16), set(&call, ID(DescaleS), 0.125), set(&call, ID(ScaleO), 0.25);
    OK(FORWARD(call));
    NEAR(call, O, 16, 16);
    NEAR(call, AmaxO, 64);
    NEAR(call, AmaxS, 0.5);
    NEAR(call, M, 4, 4);
    NEAR(call, ZInv, 0.5, 0.5);

    // dP is (4, 12) and delta 8, so dS is (-1, 1). The first key is larger now, and a bias takes that off again.
    call.arrays[ID(K)] = ARRAY(type, 2, 1);
    call.tensors[ID(Bias)] = PACKED(type, 1, 1, 2, 2), call.arrays[ID(Bias)] = ARRAY(type, 4, 0, 4, 0);
    set(&call, ID(DescaleDO), 0.25), set(&call, ID(DescaleO), 2), set(&call, ID(ScaleDS), 32);
    set(&call, ID(DescaleDS), 0.5), set(&call, ID(ScaleDQ), 0.5), set(&call, ID(ScaleDK), 2), set(&call, ID(ScaleDV), 8);
    OK(BACKWARD(call));
    NEAR(call, AmaxDS, 1);
    NEAR(call, AmaxDQ, 64);
    NEAR(call, DQ, -32, -32);
    NEAR(call, AmaxDK, 64);
    NEAR(call, DK, -128, 128);
    NEAR(call, AmaxDV, 0.5);
    NEAR(call, DV, 4, 4);
}

// MIOpen's float solver ignores the mask, and leaves out a dropped weight's share of dS.
static void the_causal_mask_and_dropout_reach_both_passes(void) {
    Call call = plain_call(miopenFloat);
    call.mask = miopenMhaMaskCausal;
    OK(FORWARD(call));
    NEAR(call, O, 2, 4);
    NEAR(call, ZInv, 1, 0.5);
    NEAR(call, AmaxS, 1);
    OK(BACKWARD(call));
    NEAR(call, DV, 1.5, 0.5);
    NEAR(call, DK, -0.5, 0.5);

    // A seed and offset of 0 drop both queries' second weights.
    call.mask = miopenMhaMaskNone;
    set(&call, ID(DropoutProbability), 0.5);
    OK(FORWARD(call));
    NEAR(call, O, 2, 2);
    OK(BACKWARD(call));
    NEAR(call, DV, 2, 0);
    NEAR(call, DK, 1, -1);
    NEAR(call, DQ, 0, 0);
}

// MIOpen takes every size from K.
static void cross_attention_with_null_buffers(void) {
    Call call = plain_call(miopenFloat);
    call.tensors[ID(K)] = call.tensors[ID(V)] = PACKED(miopenFloat, 1, 1, 3, 1);
    call.arrays[ID(K)] = filled(miopenFloat, 1, 3), call.arrays[ID(V)] = ARRAY(miopenFloat, 1, 2, 6);
    for (int id = ID(DescaleK); id <= ID(ZInv); id++)
        if (id != ID(O)) call.arrays[id].data = NULL;
    OK(FORWARD(call));
    NEAR(call, O, 3, 3);
    call = plain_call(miopenFloat), call.arrays[ID(M)].data = NULL;
    BAD(BACKWARD(call), "miopenTensorMhaM is null");
}

static void bad_input(void) {
    const Call valid = plain_call(miopenFloat);
    Call call = valid;
    BAD(run(&call, miopenProblemDirectionBackwardWeights), "no weights");
    call.mask = (miopenMhaMask_t)2;
    BAD(FORWARD(call), "miopenTensorMhaMask is 2");
    call = valid, call.tensors[ID(ScaleS)] = NULL;
    REFUSED(FORWARD(call), miopenStatusInvalidValue, "no descriptor for miopenTensorMhaScaleS");
    call = valid, call.tensors[ID(ScaleO)] = PACKED(miopenHalf, 1);
    BAD(FORWARD(call), "miopenTensorMhaScaleO is f16");
    call = valid, call.tensors[ID(ZInv)] = PACKED(miopenFloat, 1);
    BAD(FORWARD(call), "each of the 2 queries");
    call = valid, call.arrays[ID(AmaxO)] = call.arrays[ID(O)];
    BAD(FORWARD(call), "overlaps an amax");
    HOLDS(valid.arrays[ID(O)], 1, 1);
    HOLDS(valid.arrays[ID(AmaxS)], 1);
}

int main(void) {
    float scale = 0;
    OK(miopenCreate(&handle));
    OK(miopenCreateMhaDescriptor(&mha));
    OK(miopenSetMhaDescriptor(mha, 0.5f));
    OK(miopenGetMhaDescriptor(mha, &scale));
    CHECK(scale == 0.5f);
    every_scale_and_amax(miopenFloat);
    every_scale_and_amax(miopenHalf);
    every_scale_and_amax(miopenBFloat16);
    the_causal_mask_and_dropout_reach_both_passes();
    cross_attention_with_null_buffers();
    bad_input();
    OK(miopenDestroy(handle));
    return finish();
}
