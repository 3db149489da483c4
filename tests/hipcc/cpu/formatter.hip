// The formatter that printf uses on NVIDIA, against the C library's. output.hip runs it on the device.

#include "../../../crates/hipcc/src/ptx/device/formatter.h"

#include <cmath>
#include <random>
#include <string>

#include "../check.h"

static std::string written;
static void append(const char* text) { written += text; }

template <class T>
void compare(const std::string& format, int width, int precision, T value) {
    unsigned long words[] = {unsigned(width), unsigned(precision), 0};
    memcpy(words + 2, &value, sizeof value);
    char expected[3000];
    int length = snprintf(expected, sizeof expected, format.c_str(), width, precision, value);
    written.clear();
    if (!CHECK(Formatter<append>().print(format.c_str(), words, 3) == length && written == expected))
        fprintf(stderr, "  %s with %d, %d gives %s, not %s\n", format.c_str(), width, precision, written.c_str(),
                expected);
}

int main() {
    std::mt19937_64 random(1);
    for (int round = 0; round < 20000; round++) {
        std::string start = "%% %";
        for (char flag : {'-', '+', ' ', '#', '0'}) start.append(random() % 3 == 0, flag);
        start += "*.*";
        int width = random() % 60 - 20, precision = random() % 50 ? random() % 24 - 4 : random() % 1200;
        unsigned long bits = random();
        double any, special[] = {0, -0.0, INFINITY, -NAN, 0x1p-1074, 0x1.fffffffffffffp1023, 999999.5, 0.00009999995};
        memcpy(&any, &bits, sizeof any);
        // Few bits make ties.
        double reals[] = {any, std::ldexp(short(bits), int(random() % 30) - 20), special[bits % 8]};
        char kind = "aAeEfFgG"[random() % 8];
        // The GNU library drops the zeros of %#g where rounding changes its style.
        bool is_quirk = (kind | 32) == 'g' && start.find('#') != start.npos;
        compare(start + kind + "|", width, precision, reals[is_quirk ? 0 : random() % 3]);

        bits = random() % 8 ? bits >> random() % 64 : 0;
        const char* lengths[] = {"hh", "h", "", "l", "ll", "z"};
        compare(start + lengths[random() % 6] + "diouxX"[random() % 6], width, precision, bits);
        compare("%*.*s", width, precision, "some text");
        compare("%*.*c", width, -1, int('!' + bits % 90));
        compare("%*.*p", width, -1, reinterpret_cast<void*>(bits));
    }
    return failures != 0;
}
