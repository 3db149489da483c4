// RNNs through both families of calls: known values, the weights' layout, padding, dropout, graphs and the refusals.
#include "check.h"

#define BAD(call, words) REFUSED(call, miopenStatusBadParm, words)

enum { MAX_STEPS = 4, STATE_BYTES = 655360 };

static miopenHandle_t handle;
static miopenRNNDescriptor_t rnn;

// A call with a descriptor for each step. States may be null.
typedef struct {
    int steps;
    miopenTensorDescriptor_t x_steps[MAX_STEPS], y_steps[MAX_STEPS], state, weights;
    void *x, *w, *y, *hx, *cx, *hy, *cy, *workspace, *reserve;
    size_t workspace_bytes, reserve_bytes;
} Call;

static void set(miopenRNNMode_t mode, int hidden, int layers, int directions, miopenDropoutDescriptor_t dropout) {
    OK(miopenSetRNNDescriptor_V2(rnn, hidden, layers, dropout, miopenRNNlinear,
                                 (miopenRNNDirectionMode_t)(directions - 1), mode, miopenRNNwithBias, miopenRNNdefault,
                                 miopenFloat));
}

// For the network that `rnn` describes, with every weight and bias 0.5.
static Call prepare(int steps, const int* batches, int width) {
    int hidden, layers;
    miopenRNNDirectionMode_t reverses;
    OK(miopenGetRNNDescriptor(rnn, NULL, NULL, NULL, &reverses, NULL, &hidden, &layers));
    int directions = 1 + (int)reverses;
    Call call = {.steps = steps,
                 .state = PACKED(miopenFloat, layers * directions, batches[0], hidden),
                 .weights = PACKED(miopenFloat, 1)};
    for (int step = 0; step < steps; step++) {
        call.x_steps[step] = PACKED(miopenFloat, batches[step], width);
        call.y_steps[step] = PACKED(miopenFloat, batches[step], directions * hidden, 1);
    }
    size_t bytes;
    OK(miopenGetRNNParamsSize(handle, rnn, call.x_steps[0], &bytes, miopenFloat));
    call.w = filled(miopenFloat, 0.5, bytes / 4).data;
    OK(miopenGetRNNWorkspaceSize(handle, rnn, steps, call.x_steps, &call.workspace_bytes));
    OK(miopenGetRNNTrainingReserveSize(handle, rnn, steps, call.x_steps, &call.reserve_bytes));
    call.workspace = allocate(call.workspace_bytes), call.reserve = allocate(call.reserve_bytes);
    return call;
}

static miopenStatus_t infer(Call c) {
    return miopenRNNForwardInference(handle, rnn, c.steps, c.x_steps, c.x, c.state, c.hx, c.state, c.cx, c.weights, c.w,
                                     c.y_steps, c.y, c.state, c.hy, c.state, c.cy, c.workspace, c.workspace_bytes);
}

static miopenStatus_t train(Call c) {
    return miopenRNNForwardTraining(handle, rnn, c.steps, c.x_steps, c.x, c.state, c.hx, c.state, c.cx, c.weights, c.w,
                                    c.y_steps, c.y, c.state, c.hy, c.state, c.cy, c.workspace, c.workspace_bytes,
                                    c.reserve, c.reserve_bytes);
}

static Array floats(void* data) { return (Array){miopenFloat, data}; }

static void an_lstm_with_more_than_65536_rows(void) {
    enum { BATCH = 22000 };
    static double y[3 * BATCH], cy[BATCH];
    for (int at = 0; at < BATCH; at++)
        y[at] = 0.5143859, y[BATCH + at] = 0.7612810, y[2 * BATCH + at] = 0.8406516, cy[at] = 2.0731060;
    set(miopenLSTM, 1, 1, 1, NULL);
    Call call = prepare(3, INTS(BATCH, BATCH, BATCH), 1);
    call.x = filled(miopenFloat, 1, 3 * BATCH).data;
    for (int is_training = 0; is_training < 2; is_training++) {
        call.y = filled(miopenFloat, NAN, 3 * BATCH).data, call.cy = filled(miopenFloat, NAN, BATCH).data;
        OK(is_training ? train(call) : infer(call));
        CLOSE(floats(call.y), y, 3 * BATCH, 1e-6);
        CLOSE(floats(call.cy), cy, BATCH, 1e-6);
    }
}

static const double LONG[] = {0.1618546, 0.2881370, 0.3891617}, SHORT = 0.1138494;

static void a_gru_over_falling_batches(void) {
    set(miopenGRU, 1, 1, 1, NULL);
    Call call = prepare(3, INTS(2, 1, 1), 1);
    call.x = ARRAY(miopenFloat, 1, -1, 1, 1).data, call.y = filled(miopenFloat, NAN, 4).data;
    call.hx = call.hy = filled(miopenFloat, 0, 2).data;
    OK(infer(call));
    CLOSE(floats(call.y), VALUES(LONG[0], SHORT, LONG[1], LONG[2]), 4, 1e-6);
    CLOSE(floats(call.hy), VALUES(LONG[2], SHORT), 2, 1e-6);

    size_t bytes;
    miopenRNNPaddingMode_t mode;
    OK(miopenSetRNNPaddingMode(rnn, miopenRNNIOWithPadding));
    OK(miopenGetRNNInputTensorSize(handle, rnn, 3, call.x_steps, &bytes));
    CHECK(bytes == 24);
    OK(miopenGetRNNHiddenTensorSize(handle, rnn, 3, call.x_steps, &bytes));
    CHECK(bytes == 8);
    call.x = ARRAY(miopenFloat, 1, -1, 1, NAN, 1, NAN).data, call.y = filled(miopenFloat, 7, 6).data, call.hx = NULL;
    OK(infer(call));
    CLOSE(floats(call.y), VALUES(LONG[0], SHORT, LONG[1], 7, LONG[2], 7), 6, 1e-6);
    set(miopenGRU, 1, 1, 1, NULL);
    OK(miopenGetRNNPaddingMode(rnn, &mode));
    CHECK(mode == miopenRNNIONotPadded);
}

// The same two sequences, the short one first, in a graph that outlives its descriptors.
static void sequence_descriptors(void) {
    miopenSeqTensorDescriptor_t x, y;
    float marker = -3, read_marker = 0;
    int lengths[] = {1, 3}, read[] = {0, 0}, steps, batch;
    size_t workspace_bytes, reserve_bytes;
    set(miopenGRU, 1, 1, 1, NULL);
    OK(miopenCreateSeqTensorDescriptor(&x));
    OK(miopenCreateSeqTensorDescriptor(&y));
    OK(miopenSetRNNDataSeqTensorDescriptor(x, miopenFloat, miopenRNNDataSeqMajorNotPadded, 3, 2, 1, lengths, NULL));
    OK(miopenSetRNNDataSeqTensorDescriptor(y, miopenFloat, miopenRNNDataBatchMajorPadded, 3, 2, 1, lengths, &marker));
    OK(miopenGetRNNDataSeqTensorDescriptor(y, NULL, NULL, &steps, &batch, NULL, 1, read, &read_marker));
    CHECK(steps == 3 && batch == 2 && read[0] == 1 && read[1] == 0 && read_marker == marker);
    OK(miopenGetRNNTempSpaceSizes(handle, rnn, x, miopenRNNInference, &workspace_bytes, &reserve_bytes));
    CHECK(reserve_bytes == 0);

    miopenTensorDescriptor_t states = PACKED(miopenFloat, 1, 2, 1);
    Array input = ARRAY(miopenFloat, -1, 1, NAN, 1, NAN, 1), w = filled(miopenFloat, 0.5, 12);
    Array output = filled(miopenFloat, NAN, 6), hy = filled(miopenFloat, NAN, 2);
    void* workspace = allocate(workspace_bytes);
#define FORWARD(weight_bytes)                                                                                      \
    miopenRNNForward(handle, rnn, miopenRNNInference, x, input.data, states, NULL, hy.data, states, NULL, NULL, y, \
                     output.data, w.data, weight_bytes, workspace, workspace_bytes, NULL, 0)
    BAD(FORWARD(48), "x is not padded, so its lengths must not rise");
    BAD(miopenSetRNNDataSeqTensorDescriptor(x, miopenFloat, miopenRNNDataSeqMajorPadded, 2, 2, 1, lengths, NULL),
        "sequenceLenArray[1] is 3");
    OK(miopenSetRNNDataSeqTensorDescriptor(x, miopenFloat, miopenRNNDataSeqMajorPadded, 3, 2, 1, INTS(2, 3), NULL));
    BAD(FORWARD(48), "other lengths");
    OK(miopenSetRNNDataSeqTensorDescriptor(x, miopenFloat, miopenRNNDataSeqMajorPadded, 3, 2, 1, lengths, NULL));
    BAD(FORWARD(44), "weightSpaceSize is 44");

    hipStream_t stream;
    hipGraph_t graph;
    hipGraphExec_t executable;
    OK(hipStreamCreate(&stream));
    OK(miopenSetStream(handle, stream));
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    OK(FORWARD(48));
    OK(hipStreamEndCapture(stream, &graph));
    OK(miopenDestroySeqTensorDescriptor(x));
    OK(miopenDestroySeqTensorDescriptor(y));
    HOLDS(hy, NAN, NAN);
    OK(hipGraphInstantiateWithFlags(&executable, graph, 0));
    OK(hipGraphLaunch(executable, stream));
    OK(hipStreamSynchronize(stream));
    CLOSE(output, VALUES(SHORT, -3, -3, LONG[0], LONG[1], LONG[2]), 6, 1e-6);
    CLOSE(hy, VALUES(SHORT, LONG[2]), 2, 1e-6);
    OK(hipGraphExecDestroy(executable));
    OK(hipGraphDestroy(graph));
    OK(miopenSetStream(handle, NULL));
    OK(hipStreamDestroy(stream));
}

// h = max(x / 2 + h / 2 + 1, 0) gives 1.5 and 2.75, and the loss is their sum.
static void the_backward_passes_overwrite_their_results(void) {
    set(miopenRNNRELU, 1, 1, 1, NULL);
    Call c = prepare(2, INTS(1, 1), 1);
    c.x = ARRAY(miopenFloat, 1, 2).data, c.y = filled(miopenFloat, NAN, 2).data;
    OK(train(c));
    HOLDS(floats(c.y), 1.5, 2.75);
    Array dy = filled(miopenFloat, 1, 2), dx = filled(miopenFloat, NAN, 2), dhx = filled(miopenFloat, NAN, 1),
          dw = filled(miopenFloat, NAN, 4);
    OK(miopenRNNBackwardData(handle, rnn, 2, c.y_steps, c.y, c.y_steps, dy.data, c.state, NULL, c.state, NULL,
                             c.weights, c.w, c.state, NULL, c.state, NULL, c.x_steps, dx.data, c.state, dhx.data,
                             c.state, NULL, c.workspace, c.workspace_bytes, c.reserve, c.reserve_bytes));
    HOLDS(dx, 0.75, 0.5);
    HOLDS(dhx, 0.75);
    OK(miopenRNNBackwardWeights(handle, rnn, 2, c.x_steps, c.x, c.state, NULL, c.y_steps, c.y, c.weights, dw.data,
                                c.workspace, c.workspace_bytes, c.reserve, c.reserve_bytes));
    HOLDS(dw, 3.5, 1.5, 2.5, 2.5);
}

// With one unit and one step, a layer's final h depends only on whether dropout kept its input.
enum { SAMPLES = 300 };

static void masks_of_a_pass(Call call, double masks[2][SAMPLES]) {
    double hy[3 * SAMPLES];
    OK(train(call));
    download(floats(call.hy), hy, 3 * SAMPLES);
    double gate = 1 / (1 + exp(-1)), when_dropped = gate * tanh(gate * tanh(1));
    for (int at = 0; at < 2 * SAMPLES; at++)
        masks[at / SAMPLES][at % SAMPLES] = fabs(hy[SAMPLES + at] - when_dropped) > 1e-3;
}

static void dropout_draws_new_masks_after_the_first_pass(void) {
    miopenDropoutDescriptor_t dropout, read = NULL;
    OK(miopenCreateDropoutDescriptor(&dropout));
    set(miopenLSTM, 1, 3, 1, dropout);
    OK(miopenGetRNNDescriptor_V2(rnn, NULL, NULL, &read, NULL, NULL, NULL, NULL, NULL, NULL));
    CHECK(read == dropout);
    void* states = allocate(STATE_BYTES);
    double passes[2][2][2][SAMPLES];
    for (int seeding = 0; seeding < 2; seeding++) {
        OK(miopenSetDropoutDescriptor(dropout, handle, 0.5f, states, STATE_BYTES, 9, false, false,
                                      MIOPEN_RNG_PSEUDO_XORWOW));
        Call call = prepare(1, INTS(SAMPLES), 1);
        call.x = filled(miopenFloat, 1, SAMPLES).data, call.y = allocate(4 * SAMPLES), call.hy = allocate(12 * SAMPLES);
        Array plain = filled(miopenInt8, 9, SAMPLES);
        OK(miopenDropoutForward(handle, dropout, call.x_steps[0], call.x_steps[0], call.x, call.x_steps[0], call.y,
                                plain.data, SAMPLES));
        OK(infer(call));
        for (int pass = 0; pass < 2; pass++) masks_of_a_pass(call, passes[seeding][pass]);
        SAME(plain, passes[seeding][0][0], SAMPLES);
        SAME(plain, passes[seeding][0][1], SAMPLES);
    }
    size_t bytes = sizeof passes[0][0][0];
    CHECK(memcmp(passes[0][1][0], passes[0][0][0], bytes) && memcmp(passes[0][1][1], passes[0][0][0], bytes));
    CHECK(memcmp(passes[0][1][0], passes[0][1][1], bytes));
    CHECK(!memcmp(passes[0], passes[1], sizeof passes[0]));

    Call call = prepare(1, INTS(1), 1);
    OK(miopenDestroyDropoutDescriptor(dropout));
    BAD(train(call), "dropoutDesc");
}

static void weights_lie_as_in_miopen(void) {
    set(miopenGRU, 2, 2, 2, NULL);
    miopenTensorDescriptor_t x = PACKED(miopenFloat, 5, 3), w = PACKED(miopenFloat, 1), part = PACKED(miopenFloat, 1);
    size_t size = 0, offset = 0;
    OK(miopenGetRNNParamsSize(handle, rnn, x, &size, miopenFloat));
    CHECK(size == 4 * (12 * 5 + 12 * 6 + 48));
    OK(miopenGetRNNParamsDescriptor(handle, rnn, x, w, miopenFloat));
    OK(miopenGetTensorNumBytes(w, &offset));
    CHECK(offset == size);
    OK(miopenGetRNNLayerParamOffset(rnn, 3, x, 4, part, &offset));
    CHECK(offset == 12 * 5 + 12 * 4 + 3 * 4 + 4);
    OK(miopenGetRNNLayerBiasOffset(rnn, 3, x, 4, part, &offset));
    CHECK(offset == 12 * 5 + 12 * 6 + 24 + 12 + 6 + 2);
    OK(miopenGetRNNLayerParamSize(handle, rnn, 2, x, 0, &size));
    CHECK(size == 4 * 2 * 4);
    OK(miopenGetRNNLayerBiasSize(handle, rnn, 2, 0, &size));
    CHECK(size == 4 * 2);

    // MIOpen stores a matrix transposed, so that its getter does not give it back.
    Array all = filled(miopenFloat, 0, 180), matrix = ARRAY(miopenFloat, 1, 2, 3, 4, 5, 6),
          copy = filled(miopenFloat, NAN, 6);
    OK(miopenSetRNNLayerParam(handle, rnn, 1, x, w, all.data, 1, PACKED(miopenFloat, 2, 3), matrix.data));
    HOLDS(floats((float*)all.data + 23), 0, 1, 2, 3, 4, 5, 6, 0);
    OK(miopenGetRNNLayerParam(handle, rnn, 1, x, w, all.data, 1, part, copy.data));
    HOLDS(copy, 1, 2, 3, 4, 5, 6);
    OK(miopenSetRNNLayerBias(handle, rnn, 3, x, w, all.data, 5, PACKED(miopenFloat, 2), (float*)matrix.data + 4));
    HOLDS(floats((float*)all.data + 177), 0, 5, 6);
    OK(miopenGetRNNLayerBias(handle, rnn, 3, x, w, all.data, 5, part, copy.data));
    HOLDS(copy, 5, 6, 3);
    BAD(miopenSetRNNLayerParam(handle, rnn, 1, x, w, all.data, 1, PACKED(miopenFloat, 3, 2), matrix.data),
        "not [2, 3]");
    BAD(miopenGetRNNLayerParamOffset(rnn, 4, x, 0, part, &offset), "layer is 4");
    BAD(miopenGetRNNLayerBiasOffset(rnn, 0, x, 6, part, &offset), "biasID is 6");

    OK(miopenSetRNNDescriptor(rnn, 3, 1, miopenRNNskip, miopenRNNunidirection, miopenLSTM, miopenRNNNoBias,
                              miopenRNNdefault, miopenFloat));
    OK(miopenGetRNNLayerParamSize(handle, rnn, 0, x, 0, &size));
    offset = 77;
    OK(miopenGetRNNLayerBiasOffset(rnn, 0, x, 0, part, &offset));
    CHECK(size == 0 && offset == 77);
    BAD(miopenGetRNNLayerParamOffset(rnn, 0, x, 0, part, &offset), "skip mode");
    BAD(miopenGetRNNParamsSize(handle, rnn, PACKED(miopenFloat, 5, 4), &size, miopenFloat), "skip mode");
}

// A good call with one field changed.
#define BAD_WITH(field, value, words) \
    do {                              \
        Call changed = call;          \
        changed.field = value;        \
        BAD(train(changed), words);   \
    } while (0)

static void bad_input(void) {
    BAD(miopenSetRNNDescriptor(rnn, 1, 1, miopenRNNlinear, miopenRNNunidirection, miopenGRU, miopenRNNNoBias,
                               miopenRNNdefault, miopenInt8),
        "dataType is i8");
    set(miopenLSTM, 1, 1, 1, NULL);
    Call call = prepare(2, INTS(2, 1), 1);
    call.x = filled(miopenFloat, 1, 3).data, call.y = filled(miopenFloat, 7, 3).data,
    call.hy = filled(miopenFloat, 7, 2).data;
    BAD_WITH(steps, 0, "sequenceLen is 0");
    BAD_WITH(x_steps[1], PACKED(miopenFloat, 3, 1), "the batch rises from 2 to 3");
    BAD_WITH(x_steps[1], PACKED(miopenFloat, 1, 2), "[1] has width 2");
    BAD_WITH(x_steps[0], PACKED(miopenHalf, 2, 1), "[0] is f16");
    BAD_WITH(y_steps[1], PACKED(miopenFloat, 2, 1), "yDesc has other batches");
    BAD_WITH(state, PACKED(miopenFloat, 1, 1, 1), "hyDesc has lengths [1, 1, 1]");
    BAD_WITH(state, NULL, "hxDesc is null");
    BAD_WITH(x, NULL, "x is null");
    BAD_WITH(w, NULL, "w is null");
    BAD_WITH(workspace_bytes, call.workspace_bytes - 1, "workSpace has");
    BAD_WITH(reserve_bytes, call.reserve_bytes - 1, "reserveSpace has");
    BAD_WITH(workspace, call.reserve, "the reserve overlaps the workspace");
    BAD_WITH(cy, call.hy, "the final c overlaps the final h");
    HOLDS(floats(call.y), 7, 7, 7);
    HOLDS(floats(call.hy), 7, 7);
}

int main(void) {
    OK(miopenCreate(&handle));
    OK(miopenCreateRNNDescriptor(&rnn));
    an_lstm_with_more_than_65536_rows();
    a_gru_over_falling_batches();
    sequence_descriptors();
    the_backward_passes_overwrite_their_results();
    dropout_draws_new_masks_after_the_first_pass();
    weights_lie_as_in_miopen();
    bad_input();
    OK(miopenDestroyRNNDescriptor(rnn));
    OK(miopenDestroy(handle));
    return finish();
}
