// libFuzzer's entry. ANYROC_FUZZ names the target.
#include "../tests/c/exports/sequence.h"

extern "C" void fuzz_cache(const uint8_t *bytes, size_t size);
extern "C" void fuzz_command_lines(const uint8_t *bytes, size_t size);

// The bytes are loaded as they are, as a body with a right header, and as changes to the bits of a sample.
static void fuzz_solutions(const uint8_t *bytes, size_t size) {
    static miopenHandle_t handle = nullptr;
    if (!size || (!handle && miopenCreate(&handle))) return;
    std::string plain(bytes, bytes + size), sample(SAVED[*bytes % SAVED_COUNT].bytes, SAVED[*bytes % SAVED_COUNT].size);
    std::string body = sample.substr(0, SAVED_HEADER_BYTES) + plain;
    for (size_t at = 1; at + 2 < size; at += 3) sample[(bytes[at] << 8 | bytes[at + 1]) % sample.size()] ^= bytes[at + 2];
    set_checksum(body.data(), body.size()), set_checksum(sample.data(), sample.size());
    for (const std::string &input : {plain, body, sample})
        if (const char *fault = try_saved_solution(handle, input.data(), input.size())) fprintf(stderr, "%s\n", fault), abort();
}

static void fuzz_calls(const uint8_t *bytes, size_t size) {
    std::string fault = Sequence(bytes, size).run();
    if (!fault.empty()) fprintf(stderr, "%s\n", fault.c_str()), abort();
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static const std::string name = getenv("ANYROC_FUZZ");
    if (name == "solutions") return fuzz_solutions(bytes, size), 0;
    (name == "cache" ? fuzz_cache : name == "command-lines" ? fuzz_command_lines : fuzz_calls)(bytes, size);
    return 0;
}
