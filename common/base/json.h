/* What the suite adds to Jansson: NaN is null, both ways. */
#pragma once

#include "base/units.h"

#include <jansson.h>

typedef struct {
    const char *key;
    json_t *value;
} JsonMember;

/* JSON_OBJECT({"key", value}, ...) takes over the values. It keeps each beside its key, where a
 * long json_pack() does not. */
#define JSON_OBJECT(...) json_object_of((const JsonMember[]){__VA_ARGS__, {NULL, NULL}})
json_t *json_object_of(const JsonMember *members);

json_t *json_number_or_null(double value);
json_t *json_numbers(const double *values, int count);

/* Null for NULL. A path or host name that is not UTF-8 keeps its ASCII characters. */
json_t *json_text_or_null(const char *text);

double json_number_or_nan(const json_t *value);

/* Members of an object: NaN or "" where absent. */
double json_number_at(const json_t *object, const char *key);
const char *json_text_at(const json_t *object, const char *key);

/* 16 hexadecimal digits (64-bit FNV-1a) that name a value with no real numbers in it, whatever the
 * order of its keys. */
Label json_fingerprint(const json_t *value);

/* One document on standard output. */
void json_print(const json_t *document);
