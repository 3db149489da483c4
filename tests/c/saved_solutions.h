// Saved solutions of format version 1, which name other devices, and what the fuzzer does with any bytes.
//
// Programs keep such bytes in their model files, so these must load and run in every later release. Never edit them.
#ifndef SAVED_SOLUTIONS_H
#define SAVED_SOLUTIONS_H

#include <anyroc.h>
#include <stdlib.h>
#include <string.h>

// A transposed convolution of 1 x 1 x 1 x 2 floats with a filter of 1 x 2.
static const char SAVED_TRANSPOSED[] =
    "anyrocSL\001\000\000\000\202\001\000\000\356\260\374\234\244eparts\201\243hoperator\241kconvolution\245gwindows"
    "\202\244cpad\000fstride\001hdilation\001joutput_pad\000\244cpad\000fstride\001hdilation\001joutput_pad\000fgroup"
    "s\001jtransposed\365mdeterministic\364hfp16_alt\366idirection\000gtensors\203\244bid\001idata_type\001glengths"
    "\204\001\001\001\002gstrides\204\002\002\002\001\244bid\002idata_type\001glengths\204\001\001\001\002gstrides"
    "\204\002\002\002\001\244bid\003idata_type\001glengths\204\001\001\001\003gstrides\204\003\003\003\001eplans\201"
    "\242fsolverfmiopengvariant\003lmilliseconds\3714\000fdevicex\032gfx942 AMD Instinct MI300X";

// A convolution of 1 x 1 x 1 x 3 floats with a filter of 1 x 2, a bias, a batch norm by estimates and a ReLU clipped at 6.
static const char SAVED_FUSED[] =
    "anyrocSL\001\000\000\000\357\002\000\000\276\211\016\313\244eparts\204\243hoperator\241kconvolution\245gwindows"
    "\202\244cpad\000fstride\001hdilation\001joutput_pad\000\244cpad\000fstride\001hdilation\001joutput_pad\000fgroup"
    "s\001jtransposed\364mdeterministic\364hfp16_alt\366idirection\000gtensors\202\244bid\001idata_type\001glengths"
    "\204\001\001\001\003gstrides\204\003\003\003\001\244bid\002idata_type\001glengths\204\001\001\001\002gstrides"
    "\204\002\002\002\001\243hoperatordbiasidirection\000gtensors\201\244bid\030+idata_type\001glengths\204\001\001"
    "\001\001gstrides\204\001\001\001\001\243hoperator\241jbatch_norm\242dmode\001grunning\364idirection\004gtensors"
    "\204\244bid\0306idata_type\001glengths\204\001\001\001\001gstrides\204\001\001\001\001\244bid\0308idata_type\001"
    "glengths\204\001\001\001\001gstrides\204\001\001\001\001\244bid\0309idata_type\001glengths\204\001\001\001\001gs"
    "trides\204\001\001\001\001\244bid\030:idata_type\001glengths\204\001\001\001\001gstrides\204\001\001\001\001\243"
    "hoperator\241jactivation\242dmode\007lcoefficients\203\371F\000\371\000\000\371\000\000idirection\000gtensors"
    "\200eplans\202\242fsolverpa-retired-solvergvariant\000\242fsolverigpu-chaingvariant\366lmilliseconds\3714\000fde"
    "viceqsm_80 NVIDIA A100";

// Twice the softmax of 1 x 2 floats.
static const char SAVED_SOFTMAX[] =
    "anyrocSL\001\000\000\000\357\000\000\000\330\214\027\326\244eparts\201\243hoperator\241gsoftmax\244ealpha\371@"
    "\000dbeta\371\000\000ialgorithm\001dmode\001idirection\000gtensors\202\244bid\030,idata_type\001glengths\202\001"
    "\002gstrides\202\002\001\244bid\030-idata_type\001glengths\202\001\002gstrides\202\002\001eplans\201\242fsolverk"
    "cpu-softmaxgvariant\000lmilliseconds\3714\000fdevicesaarch64 Neoverse-V2";

static const struct {
    const char *bytes;
    size_t size;
} SAVED[] = {{SAVED_TRANSPOSED, sizeof SAVED_TRANSPOSED - 1},
             {SAVED_FUSED, sizeof SAVED_FUSED - 1},
             {SAVED_SOFTMAX, sizeof SAVED_SOFTMAX - 1}};

enum { SAVED_HEADER_BYTES = 20, SAVED_COUNT = sizeof SAVED / sizeof *SAVED };

// Gives an edited body its length and CRC-32, so that the reader looks at it.
static inline void set_checksum(char *bytes, size_t size) {
    uint32_t length = (uint32_t)(size - SAVED_HEADER_BYTES), crc = ~0u;
    for (size_t at = SAVED_HEADER_BYTES; at < size; at++) {
        crc ^= (uint8_t)bytes[at];
        for (int bit = 0; bit < 8; bit++) crc = crc >> 1 ^ (crc & 1 ? 0xedb88320u : 0);
    }
    crc = ~crc;
    memcpy(bytes + 12, &length, 4), memcpy(bytes + 16, &crc, 4);
}

static inline bool is_refusal(miopenStatus_t status) {
    return status == miopenStatusBadParm || status == miopenStatusInvalidValue ||
           status == miopenStatusVersionMismatch || status == miopenStatusNotImplemented;
}

// Loads any bytes. What loads is saved, loaded again and, with a handle, run on small blocks. It gives the promise that
// was broken, or null.
static inline const char *try_saved_solution(miopenHandle_t handle, const char *bytes, size_t size) {
    enum { IDS = miopenTensorBatchnormDY, BLOCK_BYTES = 256 };
    static miopenTensorArgument_t arguments[IDS + 2];
    static double scalar = 0.5;
    for (int at = 0; handle && at < IDS + 2; at++) {
        if (arguments[at].buffer) break;
        arguments[at].id = (miopenTensorArgumentId_t)(at < IDS ? at + 1u : miopenScalarBatchnormExpAvgFactor + (at - IDS));
        arguments[at].buffer = &scalar;
        if (at < IDS && (hipMalloc(&arguments[at].buffer, BLOCK_BYTES) || hipMemset(arguments[at].buffer, 0, BLOCK_BYTES)))
            return "no memory";
    }

    miopenSolution_t solution = NULL, again = NULL;
    miopenStatus_t status = miopenLoadSolution(&solution, bytes, size);
    if (status) return solution ? "a refused load wrote its result" : is_refusal(status) ? NULL : anyroc_last_error();
    uint64_t id;
    if (miopenGetSolutionSolverId(solution, &id) || miopenGetSolutionSize(solution, &size)) return anyroc_last_error();
    char *saved = (char *)malloc(size);
    bool survives = !miopenSaveSolution(solution, saved) && !miopenLoadSolution(&again, saved, size);
    free(saved);
    if (!survives) return anyroc_last_error();
    if (handle) status = miopenRunSolution(handle, again, IDS + 2, arguments, NULL, 0);
    miopenDestroySolution(solution), miopenDestroySolution(again);
    return !status || is_refusal(status) ? NULL : anyroc_last_error();
}

#endif
