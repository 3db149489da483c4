// Loads what --genco has written beside this program, and passes the arguments packed.

#include <string>

#include "../check.h"

int main(int, char** arguments) {
    hipModule_t module;
    hipFunction_t scale;
    hipDeviceptr_t addend;
    size_t bytes;
    OK(hipModuleLoad(&module, (std::string(arguments[0]) + ".hipfb").c_str()));
    OK(hipModuleGetFunction(&scale, module, "scale"));
    OK(hipModuleGetGlobal(&addend, &bytes, module, "addend"));
    CHECK(bytes == sizeof(int));
    OK(hipMemsetD32(addend, 7, 1));

    Array<int> values(std::vector{1, 2, 3});
    struct {
        char factor;
        int* values;
    } packed{10, values.data};
    bytes = sizeof packed;
    void* extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &packed, HIP_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                     HIP_LAUNCH_PARAM_END};
    OK(hipModuleLaunchKernel(scale, 1, 1, 1, 3, 1, 1, 0, nullptr, nullptr, extra));
    CHECK(values.read() == std::vector{17, 27, 37});
    OK(hipModuleUnload(module));
    return failures != 0;
}
