// Generated from src/abi/hiprtc by `make headers`.
// hipRTC, which compiles HIP source for the current GPU, as anyroc offers it.
#ifndef ANYROC_HIPRTC_H
#define ANYROC_HIPRTC_H

#include <stddef.h>
#include <stdlib.h>

#ifdef __cplusplus
extern "C" {
#endif

// A source with its headers, and what it was compiled to.
typedef struct _hiprtcProgram *hiprtcProgram;

// What a call returns. `anyroc_last_error` gives the cause.
typedef enum hiprtcResult {
    HIPRTC_SUCCESS = 0,
    HIPRTC_ERROR_OUT_OF_MEMORY = 1,
    HIPRTC_ERROR_PROGRAM_CREATION_FAILURE = 2,
    HIPRTC_ERROR_INVALID_INPUT = 3,
    HIPRTC_ERROR_INVALID_PROGRAM = 4,
    HIPRTC_ERROR_INVALID_OPTION = 5,
    HIPRTC_ERROR_COMPILATION = 6,
    HIPRTC_ERROR_BUILTIN_OPERATION_FAILURE = 7,
    HIPRTC_ERROR_NO_NAME_EXPRESSIONS_AFTER_COMPILATION = 8,
    HIPRTC_ERROR_NO_LOWERED_NAMES_BEFORE_COMPILATION = 9,
    HIPRTC_ERROR_NAME_EXPRESSION_NOT_VALID = 10,
    HIPRTC_ERROR_INTERNAL_ERROR = 11,
    HIPRTC_ERROR_LINKING = 100,
} hiprtcResult;

// The name of a result. The text is never freed.
const char *anyroc_hiprtcGetErrorString(hiprtcResult result);

// 9.0, as every release of AMD's hipRTC says.
hiprtcResult anyroc_hiprtcVersion(int *major, int *minor);

// Makes a program of copies of a source and of the headers that it may include by these names. `name` may be null.
hiprtcResult anyroc_hiprtcCreateProgram(hiprtcProgram *prog,
                                        const char *src,
                                        const char *name,
                                        int numHeaders,
                                        const char *const *headers,
                                        const char *const *includeNames);

// Ends a program, and the lowered names that it gave.
hiprtcResult anyroc_hiprtcDestroyProgram(hiprtcProgram *prog);

// Names a kernel or a variable, such as `scale<float>` or `&total`, whose symbol will be asked for.
hiprtcResult anyroc_hiprtcAddNameExpression(hiprtcProgram prog, const char *name_expression);

// Compiles for the current device. On NVIDIA, AMD's options are translated. On the CPU it runs `hipcc`, which needs
// its toolchain.
hiprtcResult anyroc_hiprtcCompileProgram(hiprtcProgram prog, int numOptions, const char *const *options);

// The symbol of a name expression. The text lasts until the program is destroyed or compiled again.
hiprtcResult anyroc_hiprtcGetLoweredName(hiprtcProgram prog, const char *name_expression, const char **lowered_name);

// The bytes of the last compile's messages with their closing 0, or 0 if there were none.
hiprtcResult anyroc_hiprtcGetProgramLogSize(hiprtcProgram prog, size_t *logSizeRet);

// Writes as many bytes as `hiprtcGetProgramLogSize` says.
hiprtcResult anyroc_hiprtcGetProgramLog(hiprtcProgram prog, char *log);

// The bytes of a compiled program's code.
hiprtcResult anyroc_hiprtcGetCodeSize(hiprtcProgram prog, size_t *codeSizeRet);

// Writes the code for `hipModuleLoadData`: the vendor's own machine code, for the device that it was compiled for.
hiprtcResult anyroc_hiprtcGetCode(hiprtcProgram prog, char *code);

#ifdef __cplusplus
}
#endif

// The library exports each function with a prefix, so that it can share a process with ROCm.
#define hiprtcGetErrorString anyroc_hiprtcGetErrorString
#define hiprtcVersion anyroc_hiprtcVersion
#define hiprtcCreateProgram anyroc_hiprtcCreateProgram
#define hiprtcDestroyProgram anyroc_hiprtcDestroyProgram
#define hiprtcAddNameExpression anyroc_hiprtcAddNameExpression
#define hiprtcCompileProgram anyroc_hiprtcCompileProgram
#define hiprtcGetLoweredName anyroc_hiprtcGetLoweredName
#define hiprtcGetProgramLogSize anyroc_hiprtcGetProgramLogSize
#define hiprtcGetProgramLog anyroc_hiprtcGetProgramLog
#define hiprtcGetCodeSize anyroc_hiprtcGetCodeSize
#define hiprtcGetCode anyroc_hiprtcGetCode

#endif
