// C++ in kernels, their arguments, and every kind of variable.

#include <array>
#include <numeric>

#include "check.h"

struct Mixed {
    char tag;
    double weight;
    short values[7];
};
struct Empty {};
struct alignas(32) Aligned {
    int value;
};

__global__ void arguments(double* out, bool flag, Mixed mixed, char letter, Empty, float4 vector, Aligned aligned,
                          unsigned short index) {
    // An argument is the thread's own copy.
    mixed.values[threadIdx.x] += 100;
    out[threadIdx.x] = flag + mixed.tag * mixed.weight + mixed.values[index] + letter + vector.w + aligned.value;
}

template <class T>
__global__ void contiguous(const T* in, T* out, std::array<int, 3> lengths, std::array<int, 3> strides) {
    int index = hipBlockIdx_x * hipBlockDim_x + hipThreadIdx_x, rest = index, offset = 0;
    for (int axis = 2; axis >= 0; rest /= lengths[axis--]) offset += rest % lengths[axis] * strides[axis];
    if (rest == 0) out[index] = in[offset];
}

static __global__ void coordinates(int* out) {
    int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    int index = block * blockDim.x * blockDim.y * blockDim.z + thread;
    out[index] += index;
}

void test_launches() {
    Array<double> out(7);
    arguments<<<1, 7>>>(out.data, true, Mixed{3, 0.5, {0, 1, 2, 3, 4, 5, 6}}, 10, {}, {0, 0, 0, 0.25f}, {1000}, 5);
    for (int t = 0; t < 7; t++) CHECK(out.read()[t] == 1017.75 + (t == 5) * 100);

    std::vector<short> counting(30);
    std::iota(counting.begin(), counting.end(), 0);
    Array<short> in(counting), transposed(30);
    std::array<int, 3> lengths{2, 3, 5}, strides{1, 2, 6};
    hipLaunchKernelGGL(contiguous<short>, 4, 8, 0, 0, in.data, transposed.data, lengths, strides);
    for (int i = 0; i < 30; i++) CHECK(transposed.read()[i] == i / 15 + i / 5 % 3 * 2 + i % 5 * 6);

    Array<int> indices(24 * 105);
    coordinates<<<dim3(2, 3, 4), dim3(7, 5, 3)>>>(indices.data);
    std::vector<int> expected(indices.size);
    std::iota(expected.begin(), expected.end(), 0);
    CHECK(indices.read() == expected);
}

struct Shape {
    __device__ virtual int area() const = 0;
    __device__ virtual ~Shape() {}
};
struct Square : Shape {
    int side;
    __device__ Square(int side) : side(side) {}
    __device__ int area() const override { return side * side; }
};
struct Strip : Shape {
    __device__ int area() const override { return -1; }
};

struct Large {
    int values[40];
};
__device__ __noinline__ Large reversed(Large large) {
    Large result;
    for (int i = 0; i < 40; i++) result.values[i] = large.values[39 - i];
    return result;
}
__host__ __device__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__device__ int twice(int x) { return 2 * x; }
__device__ int negated(int x) { return -x; }
__device__ int (*operations[2])(int) = {twice, negated};

__device__ int from_the_heap(int t) {
    auto block = static_cast<volatile int*>(malloc((t + 1) * sizeof(int)));
    for (int i = 0; i <= t; i++) block[i] = i;
    int last = block[t];
    free(const_cast<int*>(block));
    return last;
}

__device__ int through_large_struct(int t) {
    Large large;
    for (int i = 0; i < 40; i++) large.values[i] = i * t;
    return reversed(large).values[t] + large.values[1];
}

void test_calls() {
    Array<Shape*> array(40);
    Shape** shapes = array.data;
    EACH_THREAD(40, (shapes[t] = t % 3 ? (Shape*)new Square(t) : new Strip) != nullptr, true);
    EACH_THREAD(40, shapes[t]->area(), t % 3 ? t * t : -1);
    EACH_THREAD(40, (delete shapes[t], 0), 0);
    EACH_THREAD(40, from_the_heap(t), t);
    EACH_THREAD(40, through_large_struct(t), (39 - t) * t + t);
    EACH_THREAD(10, fibonacci(t), fibonacci(t));
    EACH_THREAD(40, operations[t % 2](t), t % 2 ? -t : 2 * t);
}

__device__ int counter = 5;
static __device__ int hidden[3];
__device__ int* pointer = &hidden[1];
__constant__ float coefficients[4] = {1, 2, 3, 4};
// More than NVIDIA's constant memory holds.
__constant__ int large_table[20000];
__device__ const short fixed[] = {7, 8, 9};
__managed__ int managed = 11;
template <class T>
__device__ T typed = 3;

void test_variables() {
    EACH_THREAD(4, coefficients[t] + counter + typed<long>, t + 9);
    float replaced[] = {30, 40};
    int last = 77, read[3];
    OK(hipMemcpyToSymbol(HIP_SYMBOL(coefficients), replaced, sizeof replaced, 2 * sizeof(float)));
    OK(hipMemcpyToSymbol(HIP_SYMBOL(large_table), &last, sizeof last, 19999 * sizeof(int)));
    EACH_THREAD(4, coefficients[t] + large_table[19996 + t], t < 2 ? t + 1 : t == 2 ? 30 : 117);
    EACH_THREAD(3, fixed[t] + "abc"[t], 7 + 'a' + 2 * t);
    EACH_THREAD(1, *pointer = ++counter, 6);
    OK(hipMemcpyFromSymbol(read, HIP_SYMBOL(hidden), sizeof read));
    CHECK(read[0] == 0 && read[1] == 6 && read[2] == 0);

    CHECK(managed++ == 11);
    EACH_THREAD(1, managed *= 2, 24);
    CHECK(managed == 24);
}

template <int WORDS>
__global__ void __launch_bounds__(256, 1) through_shared(int* out, int dynamic_words) {
    __shared__ int first[WORDS];
    __shared__ char second[3];
    extern __shared__ double dynamic[];
    for (int i = threadIdx.x; i < WORDS; i += blockDim.x) first[i] = i + blockIdx.x;
    for (int i = threadIdx.x; i < dynamic_words; i += blockDim.x) dynamic[i] = 2 * i;
    if (threadIdx.x < 3) second[threadIdx.x] = 1;
    __syncthreads();
    int sum = second[threadIdx.x % 3];
    for (int i = threadIdx.x; i < WORDS; i += blockDim.x) sum += first[WORDS - 1 - i];
    for (int i = threadIdx.x; i < dynamic_words; i += blockDim.x) sum += dynamic[dynamic_words - 1 - i];
    atomicAdd(out + blockIdx.x, sum);
}

template <int WORDS>
void test_shared(int dynamic_words) {
    Array<int> sums(5);
    through_shared<WORDS><<<5, 256, dynamic_words * sizeof(double)>>>(sums.data, dynamic_words);
    int fixed = 256 + WORDS * (WORDS - 1) / 2 + dynamic_words * (dynamic_words - 1);
    for (int block = 0; block < 5; block++) CHECK(sums.read()[block] == fixed + block * WORDS);
}

// It wants more registers than a block of 1024 threads leaves it.
__host__ __device__ unsigned churn(unsigned seed, int rounds) {
    unsigned state[96], total = 0;
#pragma unroll
    for (int i = 0; i < 96; i++) state[i] = seed + i;
    for (int round = 0; round < rounds; round++) {
#pragma unroll
        for (int i = 0; i < 96; i++) state[i] = state[i] * 33 + state[(i + 41) % 96];
    }
#pragma unroll
    for (int i = 0; i < 96; i++) total ^= state[i];
    return total;
}

__host__ __device__ double sum_of_pairs(int pairs, ...) {
    __builtin_va_list list, copy;
    __builtin_va_start(list, pairs);
    __builtin_va_copy(copy, list);
    double sum = 0;
    while (pairs--) sum += __builtin_va_arg(copy, int), sum += __builtin_va_arg(copy, double);
    __builtin_va_end(copy);
    __builtin_va_end(list);
    return sum;
}

__device__ int through_dynamic_stack(int t, int count) {
    volatile int* values = static_cast<int*>(__builtin_alloca(count * sizeof(int)));
    for (int i = 0; i < count; i++) values[i] = i * t;
    __syncthreads();
    return values[count - 1];
}

__device__ bool clocks_advance() {
    long long cycles = clock64(), time = wall_clock64();
    for (int tries = 0; tries < 1000000; tries++) {
        if (clock64() > cycles && wall_clock64() > time) return true;
    }
    return false;
}

int main(int count, char**) {
    test_launches();
    test_calls();
    test_variables();
    test_shared<300>(100);
    // AMD's GPUs have 64 KB, static and dynamic together.
    test_shared<14000>(1000);
    test_shared<300>(7500);
    EACH_THREAD(1024, churn(t, count + 2), churn(t, count + 2));
    EACH_THREAD(1024, churn(t, counter - 3), churn(t, 3));
    EACH_THREAD(64, sum_of_pairs(2, t, 0.5, 'a', 1.5 + t), 2 * t + 99);
    EACH_THREAD(64, through_dynamic_stack(t, count + 4), (count + 3) * t);
    EACH_THREAD(1, clocks_advance(), true);
    return failures != 0;
}
