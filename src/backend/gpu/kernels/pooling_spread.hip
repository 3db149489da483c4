// The gradient of a global average over packed planes. It only writes, so a thread stores PIECES full vectors
// whatever a plane's length. A vector is no longer than a plane, so it lies in at most two.

struct Params {
    const T* dy;
    T* dx;
    f64 alpha, beta;
    u64 vectors;
    Divisor plane;
};

KERNEL(p) {
    FOR_EACH_BLOCK(block, (p.vectors + THREADS * PIECES - 1) / (THREADS * PIECES)) {
        u64 first = block * (THREADS * PIECES) + threadIdx.x;
        T own[PIECES], next[PIECES];
        u32 in_own[PIECES];
        UNROLL for (int i = 0; i < PIECES; i++) {
            u64 plane = smaller(first + i * THREADS, p.vectors - 1) * WIDTH;
            in_own[i] = smaller<u64>(p.plane.value - p.plane.split(plane), WIDTH);
            own[i] = p.dy[plane];
            next[i] = p.dy[plane + (in_own[i] < WIDTH)];
        }
        UNROLL for (int i = 0; i < PIECES; i++) {
            Compute gradients[WIDTH], scaled[2] = {(Compute)p.alpha * widen(own[i]), (Compute)p.alpha * widen(next[i])};
            UNROLL for (int e = 0; e < WIDTH; e++) gradients[e] = e < in_own[i] ? scaled[0] : scaled[1];
            T* dx = p.dx + (first + i * THREADS) * WIDTH;
            if (first + i * THREADS < p.vectors) blend<WIDTH>(dx, dx, gradients, 1, p.beta);
        }
    }
}
