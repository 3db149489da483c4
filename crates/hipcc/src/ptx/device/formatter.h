// C's `printf` with the GNU library's output, for the formats that NVIDIA's driver gets wrong. It includes nothing, so
// that a test can compile it for the host.
#pragma once

// The exact decimal digits of a finite double's magnitude. A digit's place is its power of ten.
class Decimal {
    // A double has at most 767 digits.
    static constexpr unsigned BASE = 1000000000, LIMBS = 87;
    unsigned limbs[LIMBS] = {};
    int used = 1, decimals = 0;

    static unsigned power(unsigned base, int exponent) {
        unsigned result = 1;
        while (exponent-- > 0) result *= base;
        return result;
    }

    __attribute__((noinline)) void multiply_add(unsigned factor, unsigned long carry, int first = 0) {
        for (int at = first; at < used || carry; at++) {
            carry += 1ul * limbs[at] * factor;
            limbs[at] = carry % BASE;
            carry /= BASE;
            if (at >= used) used = at + 1;
        }
    }

public:
    // Of `significand` times two to the `exponent`.
    Decimal(unsigned long significand, int exponent) {
        multiply_add(0, significand);
        // A half is five tenths.
        decimals = exponent < 0 ? -exponent : 0;
        for (int left = decimals ? decimals : exponent; left > 0; left -= 12)
            multiply_add(power(decimals ? 5 : 2, left < 12 ? left : 12), 0);
    }

    __attribute__((noinline)) int digit(int place) const {
        int index = place + decimals;
        return index < 0 || index >= 9 * used ? 0 : limbs[index / 9] / power(10, index % 9) % 10;
    }

    // The place of the first or the last digit that is not 0, or 0 if there is none.
    __attribute__((noinline)) int outermost(bool is_first) const {
        for (int step = 0; step < 9 * used; step++) {
            int place = (is_first ? 9 * used - 1 - step : step) - decimals;
            if (digit(place)) return place;
        }
        return 0;
    }

    // To the nearest multiple of this place, with ties to even.
    void round(int place) {
        int index = place + decimals, next = digit(place - 1);
        if (index <= 0) return;
        bool is_up = next > 5 || (next == 5 && (outermost(false) < place - 1 || digit(place) % 2));
        unsigned unit = power(10, index % 9);
        for (int at = 0; at < used && at <= index / 9; at++) limbs[at] -= at < index / 9 ? limbs[at] : limbs[at] % unit;
        if (is_up) multiply_add(1, unit, index / 9);
    }
};

// `WRITE` takes the text in pieces. Each argument is a word: an integer, a pointer or the bits of a double.
template <void WRITE(const char*)>
class Formatter {
    using Word = unsigned long;
    static constexpr int PIECE = 1000;
    char buffer[PIECE + 1];
    int used = 0, total = 0;
    bool is_measuring = false;

    // The conversion in progress. `precision` is negative if there is none.
    bool is_left, has_zeros, is_alternate, is_upper;
    char sign, kind;
    int width, precision, bits, zeros;

    void flush() {
        buffer[used] = 0;
        if (used) WRITE(buffer);
        used = 0;
    }

    __attribute__((noinline)) void put(char letter, int count = 1) {
        for (; count > 0; count--) {
            total++;
            if (is_measuring || !letter) continue;
            if (used == PIECE) flush();
            buffer[used++] = letter;
        }
    }

    char cased(char letter) const { return is_upper && letter >= 'a' ? letter - 'a' + 'A' : letter; }
    void put_digit(int digit) { put(cased(digit < 10 ? '0' + digit : 'a' + digit - 10)); }

    void put_word(const char* word) {
        has_zeros = false;
        while (*word) put(cased(*word++));
    }

    __attribute__((noinline)) void put_digits(Word value, unsigned base, int min_digits) {
        char digits[22];
        int count = 0;
        for (; value; value /= base) digits[count++] = value % base;
        bool needs_zero = base == 8 && is_alternate;
        put('0', needs_zero && min_digits <= count ? 1 : min_digits - count);
        while (count) put_digit(digits[--count]);
    }

    void put_sign(bool is_negative) { put(is_negative ? '-' : sign, is_negative || sign); }

    void put_start(bool is_hexadecimal) {
        if (is_hexadecimal) put('0'), put(cased('x'));
        put('0', zeros);
    }

    void put_exponent(char letter, int exponent, int min_digits) {
        put(cased(letter)), put(exponent < 0 ? '-' : '+');
        put_digits(exponent < 0 ? -exponent : exponent, 10, min_digits);
    }

    void put_integer(Word value) {
        int unused = kind == 'p' ? 0 : 64 - bits;
        bool is_signed = kind == 'd' || kind == 'i';
        value = is_signed ? long(value << unused) >> unused : value << unused >> unused;
        bool is_negative = is_signed && long(value) < 0;
        if (precision >= 0) has_zeros = false;
        if (is_signed || kind == 'p') put_sign(is_negative);
        put_start(kind == 'p' || (kind == 'x' && is_alternate && value));
        unsigned base = kind == 'o' ? 8 : kind == 'x' || kind == 'p' ? 16 : 10;
        put_digits(is_negative ? -value : value, base, precision < 0 ? 1 : precision);
    }

    void put_hexadecimal(Word significand, int exponent) {
        int decimals = precision < 0 ? 13 - __builtin_ctzl(significand | 1ul << 52) / 4 : precision;
        if (decimals < 13) {
            int dropped = 52 - 4 * decimals;
            significand += (1ul << (dropped - 1)) - 1 + (significand >> dropped & 1);
        }
        put_digit(significand >> 52);
        put('.', decimals || is_alternate);
        for (int at = 0; at < decimals; at++) put_digit(at < 13 ? significand >> (48 - 4 * at) & 15 : 0);
        put_exponent('p', exponent, 1);
    }

    void put_decimal(Decimal& number) {
        int decimals = precision < 0 ? 6 : precision;
        if (kind == 'g' && decimals > 0) decimals--;
        number.round((kind == 'f' ? 0 : number.outermost(true)) - decimals);
        int first = number.outermost(true);
        bool is_fixed = kind == 'f' || (kind == 'g' && first >= -4 && first <= decimals);
        int units = is_fixed ? 0 : first;
        if (kind == 'g') decimals = units - (is_alternate ? first - decimals : number.outermost(false));
        for (int place = first > units ? first : units; place >= units; place--) put_digit(number.digit(place));
        put('.', decimals > 0 || is_alternate);
        for (int at = 1; at <= decimals; at++) put_digit(number.digit(units - at));
        if (!is_fixed) put_exponent('e', first, 2);
    }

    void put_real(Word value) {
        int field = value >> 52 & 0x7ff;
        Word fraction = value << 12 >> 12, significand = fraction | Word(field != 0) << 52;
        put_sign(value >> 63);
        if (field == 0x7ff) return put_word(fraction ? "nan" : "inf");
        int exponent = !significand ? 0 : (field ? field : 1) - 1023;
        put_start(kind == 'a');
        if (kind == 'a') return put_hexadecimal(significand, exponent);
        Decimal number(significand, exponent - 52);
        put_decimal(number);
    }

    __attribute__((noinline)) void put_value(Word value) {
        if (kind == 'c' || kind == 's') has_zeros = false;
        if (kind == 'c') return put(value);
        if (kind == 'p' && !value) return put_word("(nil)");
        if (kind != 's') return is_among(kind, "aefg") ? put_real(value) : put_integer(value);
        // AMD prints nothing for a null string.
        const char* text = reinterpret_cast<const char*>(value);
        for (int at = 0; text && at != precision && text[at]; at++) put(text[at]);
    }

    void put_field(Word value) {
        int before = total;
        is_measuring = true, zeros = 0;
        put_value(value);
        int padding = width - (total - before);
        is_measuring = false, total = before;
        if (!is_left && has_zeros) zeros = padding;
        if (!is_left && !has_zeros) put(' ', padding);
        put_value(value);
        if (is_left) put(' ', padding);
    }

    __attribute__((noinline)) static bool is_among(char letter, const char* letters) {
        while (*letters && *letters != letter) letters++;
        return *letters;
    }

public:
    // Gives the number of characters.
    int print(const char* format, const Word* arguments, int count) {
        auto next = [&] { return count-- > 0 ? *arguments++ : 0; };
        auto number = [&] {
            if (*format == '*') return format++, int(next());
            unsigned value = 0;
            while (*format >= '0' && *format <= '9') value = 10 * value + *format++ - '0';
            return int(value);
        };
        while (*format) {
            const char* start = format++;
            if (*start != '%') {
                put(*start);
                continue;
            }
            is_left = has_zeros = is_alternate = false, sign = 0, bits = 32;
            for (; is_among(*format, "-+ #0'"); format++) {
                is_left |= *format == '-', has_zeros |= *format == '0', is_alternate |= *format == '#';
                if (*format == '+' || (*format == ' ' && !sign)) sign = *format;
            }
            width = number();
            if (width < 0) is_left = true, width = -unsigned(width);
            precision = *format == '.' ? (format++, number()) : -1;
            for (; is_among(*format, "hlzjtLq"); format++) bits = *format == 'h' && bits > 8 ? bits / 2 : 64;
            is_upper = is_among(*format, "AEFGX");
            kind = is_upper ? *format - 'A' + 'a' : *format;
            format += kind != 0;
            if (is_among(kind, "acdefgiopsux")) put_field(next());
            else if (kind == 'n') next();
            else if (kind == '%') put('%');
            else
                while (start < format) put(*start++);
        }
        flush();
        return total;
    }
};
