// The three places of an index as fields of one word. contraction/places.rs scales the steps to make it so.
#pragma once

struct Windowed : Contraction {
    // Each field has a guard bit that is set once it is not negative, and adding `place_limits` clears them all unless
    // one is beyond the window.
    u32 place_start, place_limits, place_guards, unused;
};

constexpr u32 PAST_THE_END = 1u << 31;

INLINE u32 place_of(const Point& at) { return CLIPPED ? at.place[0] + at.place[1] + at.place[2] : 0; }

INLINE bool is_inside(const Windowed& p, u32 row_place, u32 depth_place) {
    u32 place = row_place + depth_place;
    return CLIPPED ? ((~place | (place + p.place_limits)) & p.place_guards) == 0 : depth_place == 0;
}
