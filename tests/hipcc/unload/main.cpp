// A library's kernels and variables end with dlclose, and start afresh when it is opened again.
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>

#include <cstdio>
#include <string>

int main(int, char** words) {
    for (int round = 0; round < 3; round++) {
        void* library = dlopen((words[0] + std::string(".plugin")).c_str(), RTLD_NOW);
        if (!library) return puts(dlerror()), 1;
        auto launch = (int (*)())dlsym(library, "launch");
        const void* kernel = ((const void* (*)())dlsym(library, "kernel"))();
        int first = launch(), second = launch();
        dlclose(library);
        hipError_t afterwards = hipLaunchKernel(kernel, 1, 1, nullptr, 0, nullptr);
        if (first == 101 && second == 103 && afterwards == hipErrorInvalidDeviceFunction) continue;
        return printf("round %d gave %d, %d and %s\n", round, first, second, hipGetErrorName(afterwards)), 1;
    }
}
