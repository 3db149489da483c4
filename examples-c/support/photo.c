#include "photo.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common.h"

/* The published models' settings: the crop keeps 95% of the shorter side. */
enum { SHORTER_SIDE = 235, LONGEST_SIDE = 1 << 16 };
static const float MEAN[] = {0.485f, 0.456f, 0.406f}, DEVIATION[] = {0.229f, 0.224f, 0.225f};

/* The next number of a PPM header, which may hold comments; 0 if there is none. */
static long header_number(char **text) {
    while (isspace((unsigned char)**text) || **text == '#') *text += **text == '#' ? strcspn(*text, "\n") : 1;
    return strtol(*text, text, 10);
}

/* The Catmull-Rom filter, which image libraries call bicubic. */
static double cubic(double distance) {
    double x = fabs(distance);
    return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? ((2.5 - 0.5 * x) * x - 4) * x + 2 : 0;
}

/* Scales a line of `length` values to `scaled` and keeps the middle PHOTO_SIDE, `step` apart. */
static void resample(const float *line, long length, long scaled, float *out, long step) {
    /* Shrinking widens the filter, or fine detail would alias. */
    double ratio = (double)length / (double)scaled, width = fmax(ratio, 1);
    for (long i = 0; i < PHOTO_SIDE; i++) {
        double centre = ((double)(i + (scaled - PHOTO_SIDE) / 2) + 0.5) * ratio, sum = 0, total = 0;
        for (long j = (long)fmax(centre - 2 * width, 0); j < length && j < centre + 2 * width; j++) {
            double weight = cubic(((double)j + 0.5 - centre) / width);
            sum += weight * line[j];
            total += weight;
        }
        out[i * step] = (float)(sum / total);
    }
}

void photo_load(const char *path, float *planes) {
    size_t size;
    char *file = read_file(path, &size);
    if (strncmp(file, "P6", 2) != 0)
        fail("%s is not a binary PPM file; `make classify PHOTO=%s` converts other formats", path, path);
    char *text = file + 2;
    long width = header_number(&text), height = header_number(&text), white = header_number(&text);
    long shorter = width < height ? width : height;
    if (shorter < 1 || width > LONGEST_SIDE || height > LONGEST_SIDE || white != 255)
        fail("%s: the header must give sides of 1 to %d and 8-bit colours", path, LONGEST_SIDE);
    const unsigned char *pixels = (unsigned char *)text + 1;
    if ((size_t)(text + 1 - file) + (size_t)(3 * width * height) > size)
        fail("%s is cut short: it does not hold %ld x %ld pixels", path, width, height);

    float *row = allocate(width, sizeof(float));
    float *columns = allocate(PHOTO_SIDE * height, sizeof(float));
    for (int colour = 0; colour < 3; colour++, planes += PHOTO_SIDE * PHOTO_SIDE) {
        for (long y = 0; y < height; y++) {
            for (long x = 0; x < width; x++)
                row[x] = (pixels[3 * (y * width + x) + colour] / 255.f - MEAN[colour]) / DEVIATION[colour];
            resample(row, width, width * SHORTER_SIDE / shorter, columns + y, height);
        }
        for (long x = 0; x < PHOTO_SIDE; x++)
            resample(columns + x * height, height, height * SHORTER_SIDE / shorter, planes + x, PHOTO_SIDE);
    }
    free(columns);
    free(row);
    free(file);
}
