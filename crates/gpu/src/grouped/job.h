// What a call gives to fold.hip. The file between the two defines, for one operation:
//   Total     what is known of some members of a group, with `none()` and `merge(other)`;
//   Tally     a thread's narrow form of that, with `start`, `add` and `total`;
//   conclude  what becomes of a whole group's total.
#pragma once

struct Job {
    const Stored* inputs[2];
    Floats buffers[7];
    f64 numbers[3];
};
