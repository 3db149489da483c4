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
constexpr int MAX_GATES = 4;

// The backward pass keeps the gradient of h in the wide type.
typedef Conditional<BACKWARD, Compute, T> HiddenState;

// The rows of a step, and of the one before it in the pass.
struct TimeStep {
    u64 row, count, previous_row, previous_count;

    // The samples whose states it changes.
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

// Gives the new h, and leaves it to the caller to put that in the state.
INLINE T cell_forward(const Layer& layer, Place at, const Compute (&products)[GATES], T previous) {
    Compute input[MAX_GATES], recurrent[MAX_GATES], values[MAX_GATES], factor = 0, h;
    if constexpr (CELL == LSTM) factor = layer.c[at.state];
    UNROLL_FOR (int gate = 0; gate < GATES; gate++) {
        input[gate] = layer.gates[at.gate + gate * layer.hidden];
        recurrent[gate] = products[gate];
        if (layer.biases) {
            input[gate] += widen(layer.biases[at.bias + gate * layer.hidden]);
            recurrent[gate] += widen(layer.biases[at.bias + (layer.directions * GATES + gate) * layer.hidden]);
        }
    }
    UNROLL_FOR (int gate = 0; gate < GATES - 1; gate++) values[gate] = logistic(input[gate] + recurrent[gate]);
    constexpr int LAST = GATES - 1;
    if constexpr (CELL == LSTM) {
        values[LAST] = tanh(input[LAST] + recurrent[LAST]);
        Compute c = values[1] * factor + values[0] * values[LAST];
        layer.c[at.state] = c;
        h = values[2] * tanh(c);
    } else if constexpr (CELL == GRU) {
        factor = recurrent[LAST];
        values[LAST] = tanh(input[LAST] + values[1] * factor);
        h = values[0] * widen(previous) + (1 - values[0]) * values[LAST];
    } else {
        Compute sum = input[0] + recurrent[0];
        h = values[0] = CELL == TANH ? tanh(sum) : sum <= 0 ? 0 : sum;
    }
    if (layer.previous) {
        layer.previous[at.unit] = previous;
        if (GATES > 1) layer.factors[at.unit] = factor;
        UNROLL_FOR (int gate = 0; gate < GATES; gate++) layer.gates[at.gate + gate * layer.hidden] = values[gate];
    }
    return layer.y[at.unit] = convert<T>(h);
}

// `product` is 0 for a sample that the step before lacked. One that this step lacks only gets it added to its state,
// which otherwise keeps the part of h's gradient that does not pass through the recurrent weights.
INLINE void cell_backward(const Layer& layer, Place at, Compute product, bool is_present, T (&recurrent)[GATES]) {
    Compute* h_state = (Compute*)layer.h + at.state;
    Compute dh = *h_state + product, values[MAX_GATES], gradients[MAX_GATES], direct = 0;
    if (!is_present) {
        *h_state = dh;
        return;
    }
    dh += widen(layer.dy[at.unit]);
    UNROLL_FOR (int gate = 0; gate < GATES; gate++) values[gate] = layer.gates[at.gate + gate * layer.hidden];
    constexpr int LAST = GATES - 1;
    if constexpr (CELL == LSTM) {
        Compute i = values[0], f = values[1], o = values[2], g = values[LAST];
        Compute old = layer.factors[at.unit], squashed = tanh(f * old + i * g);
        Compute dc = dh * o * (1 - squashed * squashed) + layer.c[at.state];
        layer.c[at.state] = dc * f;
        gradients[0] = dc * g * (i * (1 - i));
        gradients[1] = dc * old * (f * (1 - f));
        gradients[2] = dh * squashed * (o * (1 - o));
        gradients[LAST] = dc * i * (1 - g * g);
    } else if constexpr (CELL == GRU) {
        Compute z = values[0], r = values[1], n = values[LAST];
        gradients[LAST] = dh * (1 - z) * (1 - n * n);
        gradients[0] = dh * (widen(layer.previous[at.unit]) - n) * (z * (1 - z));
        gradients[1] = gradients[LAST] * layer.factors[at.unit] * (r * (1 - r));
        direct = dh * z;
    } else {
        gradients[0] = CELL == TANH ? dh * (1 - values[0] * values[0]) : values[0] > 0 ? dh : 0;
    }
    *h_state = direct;
    UNROLL_FOR (int gate = 0; gate < GATES; gate++) {
        layer.input_gradients[at.gate + gate * layer.hidden] = recurrent[gate] = convert<T>(gradients[gate]);
        if (CELL != GRU) continue;
        if (gate == LAST) recurrent[gate] = convert<T>(gradients[gate] * values[1]);
        layer.recurrent_gradients[at.gate + gate * layer.hidden] = recurrent[gate];
    }
}
