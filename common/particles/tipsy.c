/* Tipsy: a header (time; counts of all, dimensions, gas, dark and star particles; perhaps four
 * bytes of padding), then records of floats that each begin "m x y z vx vy vz". */
#include "particles/formats.h"

#include <string.h>

enum { KINDS = 3, MAX_RECORD = 48, AT_TOTAL = 8, AT_DIMENSIONS = 12, AT_COUNTS = 16 };
static const int RECORD_BYTES[KINDS] = {48, 36, 44};

static uint64_t bits_at(const unsigned char *bytes, int size, bool big_endian)
{
    uint64_t bits = 0;

    for (int k = 0; k < size; k++) {
        bits = bits << 8 | bytes[big_endian ? k : size - 1 - k];
    }
    return bits;
}

static double float_at(const unsigned char *record, size_t field, bool big_endian)
{
    const uint32_t bits = (uint32_t)bits_at(record + 4 * field, 4, big_endian);
    float value = 0;

    memcpy(&value, &bits, sizeof value);
    return value;
}

static bool has_byte_order(const unsigned char *header, bool big_endian)
{
    return bits_at(header + AT_DIMENSIONS, 4, big_endian) == 3;
}

bool tipsy_recognises(const unsigned char header[TIPSY_HEADER_BYTES])
{
    return has_byte_order(header, true) || has_byte_order(header, false);
}

static Status read_records(Particles *particles, const char *path, FILE *file, int64_t count,
                           int record_bytes, bool big_endian)
{
    unsigned char record[MAX_RECORD];

    for (int64_t k = 0; k < count; k++) {
        if (fread(record, (size_t)record_bytes, 1, file) != 1) {
            return FAIL(STATUS_BAD_INPUT, "cannot read all of %s", path);
        }
        Particle *particle = &particles->list[particles->count++];
        particle->id = particles->count;
        particle->mass = float_at(record, 0, big_endian);
        for (size_t axis = 0; axis < 3; axis++) {
            particle->position[axis] = float_at(record, 1 + axis, big_endian);
            particle->velocity[axis] = float_at(record, 4 + axis, big_endian);
        }
    }
    return STATUS_OK;
}

Status tipsy_read(Particles *particles, const char *path, FILE *file, int64_t bytes)
{
    unsigned char header[TIPSY_HEADER_BYTES];
    int64_t counts[KINDS];
    int64_t total = 0;
    int64_t record_bytes = 0;

    if (fseeko(file, 0, SEEK_SET) != 0 || fread(header, sizeof header, 1, file) != 1) {
        return FAIL(STATUS_BAD_INPUT, "cannot read %s", path);
    }
    const bool big_endian = has_byte_order(header, true);
    for (size_t kind = 0; kind < KINDS; kind++) {
        counts[kind] = (int64_t)bits_at(header + AT_COUNTS + 4 * kind, 4, big_endian);
        total += counts[kind];
        record_bytes += counts[kind] * RECORD_BYTES[kind];
    }
    const int64_t padding = bytes - record_bytes - TIPSY_HEADER_BYTES;
    if (total != (int64_t)bits_at(header + AT_TOTAL, 4, big_endian) ||
        total > MAX_PARTICLES_IN_FILE || (padding != 0 && padding != 4)) {
        return FAIL(STATUS_BAD_INPUT,
                    "%s: its Tipsy header (%lld gas, %lld dark, %lld star) does not fit its %lld "
                    "bytes; it is cut short, damaged, or in double precision",
                    path, (long long)counts[0], (long long)counts[1], (long long)counts[2],
                    (long long)bytes);
    }

    const uint64_t time_bits = bits_at(header, 8, big_endian);
    memcpy(&particles->time, &time_bits, sizeof particles->time);
    TRY(particles_reserve(particles, total));
    fseeko(file, padding, SEEK_CUR);
    for (int kind = 0; kind < KINDS; kind++) {
        TRY(read_records(particles, path, file, counts[kind], RECORD_BYTES[kind], big_endian));
    }
    return STATUS_OK;
}
