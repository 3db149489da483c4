/* The format is a little-endian 64-bit length, a JSON header of that length, then the data. */
#include "safetensors.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common.h"

typedef struct {
    Shape shape;
    const char *bytes;
} Entry;

Safetensors safetensors_open(const char *path) {
    size_t size;
    uint64_t length = 0;
    char *file = read_file(path, &size);
    if (size <= sizeof length || file[sizeof length] != '{') fail("%s is not a safetensors file", path);
    memcpy(&length, file, sizeof length);
    if (length > size - sizeof length) fail("%s is cut short, inside its header", path);

    char *json = file + sizeof length, *header = allocate(length + 1, 1);
    for (size_t from = 0, to = 0; from < length; from++)
        if (!isspace((unsigned char)json[from])) header[to++] = json[from];
    return (Safetensors){path, header, file, json + length, size - sizeof length - length};
}

void safetensors_close(Safetensors *file) {
    free(file->header);
    free(file->file);
}

/* Where the tensor's JSON object starts, or null. */
static const char *find_object(const Safetensors *file, const char *layer, const char *field) {
    char key[128];
    snprintf(key, sizeof key, "\"%s.%s\":{", layer, field);
    return strstr(file->header, key);
}

/* What follows `text` inside one object, or null. */
static const char *after(const char *object, const char *text) {
    const char *found = strstr(object, text);
    return found && found < object + strcspn(object, "}") ? found + strlen(text) : NULL;
}

/* Parses the rest of a list, such as "64,3,7,7]", of at most `most` numbers. */
static bool parse_list(const char *text, unsigned long long *numbers, int most) {
    for (int i = 0; text && i < most && isdigit((unsigned char)*text); i++) {
        char *end;
        numbers[i] = strtoull(text, &end, 10);
        if (*end != ',') return *end == ']';
        text = end + 1;
    }
    return false;
}

static Entry find_entry(const Safetensors *file, const char *layer, const char *field) {
    const char *path = file->path, *object = find_object(file, layer, field);
    if (!object) fail("%s has no tensor %s.%s", path, layer, field);
    if (!after(object, "\"dtype\":\"F32\"")) fail("%s: %s.%s is not F32", path, layer, field);

    unsigned long long lengths[4] = {1, 1, 1, 1}, range[2] = {0, 0};
    bool valid = parse_list(after(object, "\"shape\":["), lengths, 4) &&
                 parse_list(after(object, "\"data_offsets\":["), range, 2) && range[0] < range[1];
    double count = (double)lengths[0] * lengths[1] * lengths[2] * lengths[3];
    if (!valid || count > INT_MAX || count * sizeof(float) != (double)(range[1] - range[0]))
        fail("%s is damaged: the shape and offsets of %s.%s do not agree", path, layer, field);
    if (range[1] > file->data_size) fail("%s is cut short: %s.%s lies past its end", path, layer, field);
    Shape shape = {(int)lengths[0], (int)lengths[1], (int)lengths[2], (int)lengths[3]};
    return (Entry){shape, file->data + range[0]};
}

bool safetensors_has(const Safetensors *file, const char *layer, const char *field) {
    return find_object(file, layer, field) != NULL;
}

Shape safetensors_shape(const Safetensors *file, const char *layer, const char *field) {
    return find_entry(file, layer, field).shape;
}

float *safetensors_read(const Safetensors *file, const char *layer, const char *field, size_t count) {
    Entry entry = find_entry(file, layer, field);
    if (shape_count(entry.shape) != count)
        fail("%s: %s.%s has %zu values where the network needs %zu", file->path, layer, field, shape_count(entry.shape),
             count);
    float *values = memcpy(allocate(count, sizeof(float)), entry.bytes, count * sizeof(float));
    for (size_t i = 0; i < count; i++)
        if (!isfinite(values[i])) fail("%s is damaged: %s.%s holds %f", file->path, layer, field, values[i]);
    return values;
}
