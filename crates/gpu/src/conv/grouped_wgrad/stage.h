// How a block copies a rectangle of pixels from a tensor of any layout to shared memory.
#pragma once

// Where a rectangle of pixels lies in its tensor.
struct Rectangle {
    const In* corner;
    i32 across, down, deeper;
    // Of the corner, and of the image.
    u32 left, top, width, height, channels;
};

// A thread's share of a rectangle on its way to shared memory, where a pixel takes LINE elements.
template <int WIDTH, int HEIGHT, int CHANNELS, int LINE, bool HAS_CELLS>
struct Transfer {
    static constexpr int PIXELS = WIDTH * HEIGHT, RUN = min_of(CHANNELS, 8), RUNS = CHANNELS / RUN,
                         ROW_RUNS = WIDTH * RUNS;
    // Where it costs no registers a turn takes whole rows, so that only a thread's row changes.
    static constexpr int TURN_ROWS = HAS_CELLS || RUNS == 1 ? THREADS / ROW_RUNS : 0;
    static constexpr int TURN = TURN_ROWS ? TURN_ROWS * ROW_RUNS : THREADS, TURNS = (PIXELS * RUNS + TURN - 1) / TURN;
    typedef In Staged[HEIGHT][WIDTH][LINE];
    u32 held[HAS_CELLS ? 1 : TURNS][RUN];

    // Neighbouring threads take what is adjacent in memory.
    template <class Visit>
    static INLINE void for_each_run(Visit visit) {
        u32 thread = unhoisted(threadIdx.x);
        if (thread >= TURN) return;
        UNROLL_FOR (int turn = 0; turn < TURNS; turn++) {
            u32 n = thread + (TURN_ROWS ? 0 : turn * TURN), pixel = HAS_CELLS ? n / RUNS : n % PIXELS,
                run = HAS_CELLS ? n % RUNS : n / PIXELS;
            bool exists = (turn + 1) * TURN <= PIXELS * RUNS || turn * TURN + thread < PIXELS * RUNS;
            if (exists) visit(turn, pixel % WIDTH, pixel / WIDTH, turn * TURN_ROWS, RUNS > 1 ? run * RUN : 0);
        }
    }

    INLINE void start(Staged& to, const Rectangle& from) {
        for_each_run([&](int turn, u32 x, u32 y, int further, u32 channel) {
            bool is_inside = (from.left + x < from.width) & (from.top + y + further < from.height);
            const In* run = from.corner +
                            (i32)(x * from.across + y * from.down + channel * (HAS_CELLS ? 1 : from.deeper)) +
                            (i64)from.down * further;
            if (HAS_CELLS)
                return start_copy<sizeof(Cell)>((Cell*)&(to + y)[further][x][channel], run,
                                                is_inside & (channel < from.channels));
            UNROLL_FOR (int e = 0; e < RUN; e++)
                held[turn][e] =
                    is_inside & (channel + e < from.channels) ? *(const u16*)(run + (i64)from.deeper * e) : 0;
        });
    }

    INLINE void finish(Staged& to) const {
        if (HAS_CELLS) return finish_copies();
        for_each_run([&](int turn, u32 x, u32 y, int further, u32 channel) {
            Vector<u32, RUN / 2> words;
            UNROLL_FOR (int e = 0; e < RUN / 2; e++) words.at[e] = held[turn][2 * e] | held[turn][2 * e + 1] << 16;
            store((u32*)&(to + y)[further][x][channel], words);
        });
    }
};
