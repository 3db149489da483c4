// The element-wise part of a recurrent step, for one unit of one sample. ops/rnn/recurrence.rs describes the arrays.
#pragma once

#include "tile/activation.h"

#ifndef ENTRY  // The planner defines these. The values here let the file parse alone.
using T = f32;
using Compute = f32;
constexpr int CELL = 2, GATES = 4;
constexpr bool BACKWARD = false;
#endif

// In the order of the Rust enum.
constexpr int RELU = 0, TANH = 1, LSTM = 2, GRU = 3;
constexpr int MAX_GATES = 4, LAST_GATE = GATES - 1;

// The rows of weights that each unit has in a step's product.
constexpr int UNIT_ROWS = BACKWARD ? 1 : GATES;

// The backward pass keeps the gradient of h in the wide type.
typedef Conditional<BACKWARD, Compute, T> HiddenState;

// The rows of a step, and of the one before it in the pass.
struct TimeStep {
    u64 row, count, previous_row, previous_count;

    // The samples that it has a recurrent product for, and those whose states it changes.
    INLINE u64 multiplied() const { return BACKWARD ? previous_count : count; }
    INLINE u64 touched() const { return BACKWARD ? max_of(count, previous_count) : count; }
};

// `biases` is null if there are none, and `previous` if a forward pass saves nothing.
struct Layer {
    const T* biases;
    Compute *gates, *factors;
    T *previous, *y;
    const T* dy;
    T *input_gradients, *recurrent_gradients;
    HiddenState* h;
    Compute* c;
    u64 hidden, directions, samples;
};

// One unit's offset in arrays with a value for each unit, with one for each gate, in the states and in the biases.
struct Place {
    u64 unit, gate, state, bias;
};

INLINE Place place_of(const Layer& layer, u64 direction, u64 row, u64 sample, u64 unit) {
    u64 start = ((row + sample) * layer.directions + direction) * layer.hidden;
    return {start + unit, start * GATES + unit, (direction * layer.samples + sample) * layer.hidden + unit,
            direction * GATES * layer.hidden + unit};
}

// A step is cut into its loads, its arithmetic and its stores, so that a kernel can take the first and the last off its
// critical path.

// h and an LSTM's c, or their gradients. That of h lacks the part that passes through the recurrent weights.
struct State {
    HiddenState h;
    Compute c;

    INLINE void load(const Layer& layer, Place at) {
        h = layer.h[at.state];
        if (CELL == LSTM) c = layer.c[at.state];
    }

    INLINE void store(const Layer& layer, Place at) const {
        layer.h[at.state] = h;
        if (CELL == LSTM) layer.c[at.state] = c;
    }
};

struct Biases {
    Compute input[GATES], recurrent[GATES];

    INLINE void load(const Layer& layer, Place at) {
        UNROLL_FOR (int gate = 0; gate < GATES && !BACKWARD; gate++) {
            const T* first = layer.biases + at.bias + gate * layer.hidden;
            input[gate] = layer.biases ? widen(*first) : 0;
            recurrent[gate] = layer.biases ? widen(first[layer.directions * GATES * layer.hidden]) : 0;
        }
    }
};

// What a step reads and writes in its own rows.
struct Cell {
    Compute gates[MAX_GATES], factor;
    T previous, dy, input_gradients[MAX_GATES];
    // What the next step multiplies: h, or the gradients of the recurrent products.
    T operands[BACKWARD ? GATES : 1];

    // Calls `visit` with each value that the step reads, and its address.
    template <class Visit>
    INLINE void for_each_input(const Layer& layer, Place at, Visit visit) {
        UNROLL_FOR (int gate = 0; gate < GATES; gate++) visit(gates[gate], layer.gates + at.gate + gate * layer.hidden);
        if (BACKWARD) visit(dy, layer.dy + at.unit);
        if (BACKWARD && GATES > 1) visit(factor, layer.factors + at.unit);
        if (BACKWARD && CELL == GRU) visit(previous, layer.previous + at.unit);
    }

    INLINE void load(const Layer& layer, Place at) {
        for_each_input(layer, at, [](auto& value, auto* from) { value = *from; });
    }

    INLINE void forward(const Compute* products, const Biases& biases, State& state) {
        Compute recurrent[MAX_GATES], h;
        previous = convert<T>(state.h);
        UNROLL_FOR (int gate = 0; gate < GATES; gate++) {
            gates[gate] += biases.input[gate];
            recurrent[gate] = products[gate] + biases.recurrent[gate];
            if (gate < LAST_GATE) gates[gate] = logistic(gates[gate] + recurrent[gate]);
        }
        Compute& last = gates[LAST_GATE];
        if constexpr (CELL == LSTM) {
            factor = state.c;
            last = tanh(last + recurrent[LAST_GATE]);
            state.c = gates[1] * factor + gates[0] * last;
            h = gates[2] * tanh(state.c);
        } else if constexpr (CELL == GRU) {
            factor = recurrent[LAST_GATE];
            last = tanh(last + gates[1] * factor);
            h = gates[0] * widen(previous) + (1 - gates[0]) * last;
        } else {
            Compute sum = last + recurrent[0];
            h = last = CELL == TANH ? tanh(sum) : sum <= 0 ? 0 : sum;
        }
        state.h = convert<HiddenState>(h);
        operands[0] = convert<T>(state.h);
    }

    // The state has had the recurrent product added.
    INLINE void backward(State& state) {
        Compute dh = widen(state.h) + widen(dy), gradients[MAX_GATES], direct = 0;
        if constexpr (CELL == LSTM) {
            Compute i = gates[0], f = gates[1], o = gates[2], g = gates[3], squashed = tanh(f * factor + i * g);
            Compute dc = dh * o * (1 - squashed * squashed) + state.c;
            state.c = dc * f;
            gradients[0] = dc * g * (i * (1 - i));
            gradients[1] = dc * factor * (f * (1 - f));
            gradients[2] = dh * squashed * (o * (1 - o));
            gradients[3] = dc * i * (1 - g * g);
        } else if constexpr (CELL == GRU) {
            Compute z = gates[0], r = gates[1], n = gates[2];
            gradients[2] = dh * (1 - z) * (1 - n * n);
            gradients[0] = dh * (widen(previous) - n) * (z * (1 - z));
            gradients[1] = gradients[2] * factor * (r * (1 - r));
            direct = dh * z;
        } else {
            gradients[0] = CELL == TANH ? dh * (1 - gates[0] * gates[0]) : gates[0] > 0 ? dh : 0;
        }
        state.h = convert<HiddenState>(direct);
        UNROLL_FOR (int gate = 0; gate < GATES && BACKWARD; gate++) {
            input_gradients[gate] = convert<T>(gradients[gate]);
            operands[gate] = convert<T>(CELL == GRU && gate == 2 ? gradients[gate] * gates[1] : gradients[gate]);
        }
    }

    // A sample that the step lacks keeps its state, apart from a backward product.
    INLINE void run(const TimeStep& step, u64 sample, const Compute* products, const Biases& biases, State& state) {
        if constexpr (BACKWARD) {
            if (sample < step.previous_count) state.h = convert<HiddenState>(widen(state.h) + products[0]);
            if (sample < step.count) backward(state);
        } else if (sample < step.count) {
            forward(products, biases, state);
        }
    }

    INLINE void store(const Layer& layer, Place at) const {
        if (!BACKWARD) layer.y[at.unit] = operands[0];
        if (!BACKWARD && !layer.previous) return;
        if (!BACKWARD) layer.previous[at.unit] = previous;
        if (!BACKWARD && GATES > 1) layer.factors[at.unit] = factor;
        UNROLL_FOR (int gate = 0; gate < GATES; gate++) {
            u64 own = at.gate + gate * layer.hidden;
            if (BACKWARD) layer.input_gradients[own] = input_gradients[gate];
            else layer.gates[own] = gates[gate];
            if (BACKWARD && CELL == GRU) layer.recurrent_gradients[own] = operands[BACKWARD ? gate : 0];
        }
    }
};
