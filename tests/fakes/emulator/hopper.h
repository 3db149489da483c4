// The functions of kernels/hopper.hip, from the PTX manual's account of the instructions.
#pragma once

namespace hopper {

struct Gate {
    unsigned short arrivals, waiting;
    unsigned openings;

    void init(unsigned threads) { *this = {(unsigned short)threads, 0, 0}; }

    void arrive() {
        if (++waiting == arrivals) waiting = 0, openings++;
    }

    void arrive_with_copy(void* to, const void* from, unsigned bytes) {
        __builtin_memcpy(to, from, bytes);
        arrive();
    }

    void wait(unsigned opening) {
        while (*(volatile unsigned*)&openings % 2 == opening % 2) emulator::yield();
    }
};

inline void sync_group(int name) { emulator::named_barrier(name, 128); }

inline bool sync_group_any(int name, bool holds) {
    __shared__ bool votes[128];
    votes[threadIdx.x % 128] = holds;
    sync_group(name);
    for (bool vote : votes) holds |= vote;
    sync_group(name);
    return holds;
}

inline void publish_shared() {}
template <int COUNT> void give_up_registers() {}
template <int COUNT> void take_registers() {}
template <class Registers> void pin(Registers&) {}
inline void begin_products() {}
inline void close_products() {}
inline void finish_earlier_products() {}
inline void finish_closed_products() {}
inline void finish_products() {}

inline unsigned word_of(const unsigned char* lanes, int lane, int word) {
    return ((const unsigned*)(lanes + lane * emulator::LANE_BYTES))[word];
}

inline unsigned from_lane(unsigned value, unsigned lane) { return word_of(emulator::gather_wave(&value, sizeof value), lane, 0); }

inline unsigned warp_max(unsigned value) {
    const unsigned char* lanes = emulator::gather_wave(&value, sizeof value);
    for (int lane = 0; lane < 32; lane++) value = word_of(lanes, lane, 0) > value ? word_of(lanes, lane, 0) : value;
    return value;
}

inline bool any(bool holds) { return warp_max(holds); }
inline unsigned warp_min(unsigned value) { return ~warp_max(~value); }

template <bool TURNED = false> void load_fragment(unsigned* words, const void* row) {
    const unsigned char* lanes = emulator::gather_wave(row, 16);
    for (unsigned n = 0, quad = threadIdx.x % 32 / 4; n < 4; n++) {
        words[n] = 0;
        for (unsigned half = 0; half < 2; half++) {
            unsigned own = threadIdx.x % 4 * 2 + half, line = TURNED ? own : quad, place = TURNED ? quad : own;
            words[n] |= (word_of(lanes, 8 * n + line, place / 2) >> place % 2 * 16 & 0xffff) << half * 16;
        }
    }
}

template <bool TURNED> void store_fragment(void* row, const unsigned* words) {
    const unsigned char* lanes = emulator::gather_wave(words, 16);
    for (unsigned e = 0, own = threadIdx.x % 8; e < 8; e++) {
        unsigned line = TURNED ? e : own, place = TURNED ? own : e;
        ((unsigned short*)row)[e] = word_of(lanes, line * 4 + place / 2, threadIdx.x % 32 / 8) >> place % 2 * 16;
    }
}

// The product of the two numbers in each of two words. `widen` is the prelude's.
template <class T> double product(unsigned a, unsigned b) {
    double sum = 0;
    for (unsigned n = 0; n < 2; n++) sum += (double)widen(((T*)&a)[n]) * widen(((T*)&b)[n]);
    return sum;
}

// The units round toward zero.
inline float truncated(double sum) { return fabs((float)sum) > fabs(sum) && isfinite((float)sum) ? nextafterf(sum, 0) : sum; }

template <class T, int N, int WORDS> void multiply(float (&sums)[N], const unsigned* a, const unsigned (*b)[WORDS], int first_row, int step, bool adds) {
    const unsigned char* lanes = emulator::gather_wave(a, 16);
    unsigned quad = threadIdx.x % 32 / 4, own = threadIdx.x % 4;
    for (int n = 0; n < N; n++) {
        unsigned column = n / 4 * 8 + own * 2 + n % 2;
        double sum = adds ? sums[n] : 0;
        for (int k = 0; k < 8; k++) {
            sum += product<T>(word_of(lanes, quad * 4 + k % 4, k / 4 * 2 + n / 2 % 2), b[first_row + column][(step * 8 + k) ^ column * WORDS / 32 % (WORDS / 4) * 4]);
        }
        sums[n] = truncated(sum);
    }
}

template <class T, int N> void multiply_cells(float (&sums)[N], const void* a, unsigned a_pair, const void* b, unsigned b_pair, bool adds) {
    auto word = [](const void* cells, unsigned pair, unsigned row, int k) {
        return ((const unsigned*)cells)[((pair & 0xffff) + k / 4 * (pair >> 16) + row) * 4 + k % 4];
    };
    for (int n = 0; n < N; n++) {
        unsigned row = threadIdx.x % 128 / 32 * 16 + threadIdx.x % 32 / 4 + n / 2 % 2 * 8, column = n / 4 * 8 + threadIdx.x % 4 * 2 + n % 2;
        double sum = adds ? sums[n] : 0;
        for (int k = 0; k < 8; k++) sum += product<T>(word(a, a_pair, row, k), word(b, b_pair, column, k));
        sums[n] = truncated(sum);
    }
}

template <bool A_TURNED, bool B_TURNED, class T, int N> void multiply_panels(float (&sums)[N], const T* a, const T* b, int step) {
    auto element = [](const T* lines, bool turned, unsigned row, unsigned depth) {
        unsigned line = turned ? row / 64 * 64 + depth : row, inner = turned ? row % 64 : depth;
        return (double)widen(lines[line * 64 + (inner ^ line % 8 * 8)]);
    };
    for (int n = 0; n < N; n++) {
        unsigned row = threadIdx.x % 128 / 32 * 16 + threadIdx.x % 32 / 4 + n / 2 % 2 * 8, column = n / 4 * 8 + threadIdx.x % 4 * 2 + n % 2;
        double sum = sums[n];
        for (int k = 16 * step; k < 16 * step + 16; k++) sum += element(a, A_TURNED, row, k) * element(b, B_TURNED, column, k);
        sums[n] = truncated(sum);
    }
}

}  // namespace hopper
