// How a block moves PLACES x CHANNELS halves between a tensor and shared memory, WIDTH elements an access.
//
// Channels are evenly spaced in the tensor, and places need not be. Shared memory keeps the tensor's order: a line
// holds one channel's places if PLANAR, and else one place's channels. Lines are cut and shuffled as the matrix units
// read them.
#pragma once
template <int PLACES, int CHANNELS, bool PLANAR, int WIDTH>
struct Panel {
    static constexpr int ELEMENTS = PLACES * CHANNELS, LINES = PLANAR ? CHANNELS : PLACES;
    static constexpr int ACROSS = ELEMENTS / LINES / WIDTH, TURN = THREADS / ACROSS, TURNS = LINES / TURN;

    // Of this thread's places in the tensor, or -1 for those that it does not have.
    i32 offsets[PLANAR ? 1 : TURNS];

    static INLINE u32 own_place(int turn) {
        return PLANAR ? threadIdx.x % ACROSS * WIDTH : threadIdx.x / ACROSS + turn * TURN;
    }
    static INLINE u32 own_channel(int turn) {
        return PLANAR ? threadIdx.x / ACROSS + turn * TURN : threadIdx.x % ACROSS * WIDTH;
    }

    static INLINE u32 index(u32 place, u32 channel) {
        u32 line = PLANAR ? channel : place, inner = PLANAR ? place : channel;
        return (inner / 64 * LINES + line) * 64 + (inner % 64 ^ line % 8 * 8);
    }

    // The index that lies some places and channels after `own`. Neither sum may carry.
    static INLINE u32 further(u32 own, u32 places, u32 channels) {
        return (own ^ index(places, channels) % 64) + index(places, channels) / 64 * 64;
    }

    static INLINE u32 own_index(int turn) {
        return further(index(own_place(0), own_channel(0)), PLANAR ? 0 : turn * TURN, PLANAR ? turn * TURN : 0);
    }

    // Moves to the places from `first` on, of `count`.
    template <class Locator>
    INLINE void aim(u32 first, u32 count, Locator offset_of) {
        UNROLL_FOR (int n = 0; n < (PLANAR ? 1 : TURNS); n++) {
            u32 place = first + own_place(n);
            offsets[n] = place < count ? offset_of(place) : -1;
        }
    }

    // This thread's accesses to a tensor that starts at the panel's first channel, and has `channels` from there on.
    template <class T>
    struct Walk {
        const Panel& panel;
        T* start;
        u32 step_bytes;
        i32 channels;

        INLINE Walk(const Panel& panel, T* tensor, u32 stride, u32 all_channels) : panel(panel) {
            start = tensor + (PLANAR ? panel.offsets[0] + (u64)own_channel(0) * stride : own_channel(0));
            step_bytes = TURN * stride * sizeof(T);
            channels = PLANAR && panel.offsets[0] < 0 ? 0 : all_channels - own_channel(0);
        }

        INLINE bool exists(int turn) const {
            return PLANAR ? turn * TURN < channels : channels > 0 && panel.offsets[turn] >= 0;
        }
        INLINE T* global(int turn) const {
            return PLANAR ? (T*)((const u8*)start + (u64)step_bytes * (u32)turn) : start + panel.offsets[turn];
        }

        INLINE void skip(int turns) { start = global(turns), channels -= turns * TURN; }
    };

    // What the tensor lacks becomes zero. Single elements are too small for `start_copy`, and are waited for here.
    INLINE void start_reading(In* shared, const In* tensor, u32 stride, u32 channels) const {
        Walk<const In> walk(*this, tensor, stride, channels);
        if constexpr (WIDTH > 1) {
            UNROLL_FOR (int n = 0; n < TURNS; n++)
                start_copy<WIDTH * sizeof(In)>(shared + own_index(n), walk.global(n), walk.exists(n));
        } else {
            constexpr int BATCH = 32;
            NO_UNROLL_FOR (int left = TURNS; left > 0; left -= BATCH, shared += BATCH * TURN * 64, walk.skip(BATCH)) {
                u16 held[BATCH];
                UNROLL_FOR (int n = 0; n < BATCH; n++) held[n] = walk.exists(n) ? walk.global(n)->bits : 0;
                UNROLL_FOR (int n = 0; n < BATCH; n++) shared[own_index(n)].bits = held[n];
            }
        }
    }

    INLINE void write(const In* shared, In* tensor, u32 stride, u32 channels) const {
        constexpr int BATCH = 8;
        Walk<In> walk(*this, tensor, stride, channels);
        NO_UNROLL_FOR (int left = TURNS; left > 0; left -= BATCH, shared += BATCH * TURN * 64) {
            Vector<In, WIDTH> held[BATCH];
            UNROLL_FOR (int n = 0; n < BATCH; n++) held[n] = load<WIDTH>(shared + own_index(n));
            UNROLL_FOR (int n = 0; n < BATCH; n++)
                if (walk.exists(n)) store(walk.global(n), held[n]);
            if (PLANAR) walk.skip(BATCH);
        }
    }
};
