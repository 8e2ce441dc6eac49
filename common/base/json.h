/* What the suite adds to Jansson: NaN is null, both ways. */
#pragma once

#include "base/units.h"

#include <jansson.h>

typedef struct {
    const char *key;
    json_t *value;
} ObjectMember;

/* MAKE_OBJECT({"key", value}, ...) takes over the values. It keeps each beside its key, where a
 * long json_pack() does not. */
#define MAKE_OBJECT(...) object_from_members((const ObjectMember[]){__VA_ARGS__, {NULL, NULL}})
json_t *object_from_members(const ObjectMember *members);

json_t *number_to_json(double value);
json_t *numbers_to_json(const double *values, int count);

/* Null for NULL. A path or host name that is not UTF-8 keeps its ASCII characters. */
json_t *text_to_json(const char *text);

double number_from_json(const json_t *value);

/* Members of an object: NaN or "" where absent. */
double member_number(const json_t *object, const char *key);
const char *member_text(const json_t *object, const char *key);

/* 16 hexadecimal digits (64-bit FNV-1a) that name a value with no real numbers in it, whatever the
 * order of its keys. */
Label fingerprint_json(const json_t *value);

/* One document on standard output. */
void print_json(const json_t *document);
