/* A text file line by line, however its lines end; and numbers as people and Fortran write them. */
#pragma once

#include "base/status.h"

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { MAX_LINE_LENGTH = 4096 };

typedef struct {
    const char *path;
    FILE *file;
    int64_t number; /* of the current line, from 1 */
    Status status;  /* why lines_next() stopped */
    char buffer[MAX_LINE_LENGTH + 1];
} Lines;

/* Opens a regular file of at most `max_bytes` to read, and gives its size. */
Status input_open(const char *path, double max_bytes, FILE **file, int64_t *bytes);

Status lines_open(Lines *lines, const char *path, double max_bytes);
void lines_close(Lines *lines);

/* The next line, trimmed; NULL at the end, or on an error, which is then in `status`. */
char *lines_next(Lines *lines);

/* Bad input, with the file and line in front of the message. */
#define FAIL_AT(lines, ...)                                                            \
    (failure_record(__VA_ARGS__), FAIL(STATUS_BAD_INPUT, "%s:%lld: %s", (lines)->path, \
                                       (long long)(lines)->number, failure_message()))

/* Drops spaces, then one pair of quotes, from the ends. In place. */
char *text_unwrap(char *text);

/* Changes a text to lower case, in place. */
char *text_lower(char *text);

/* Whether all of `text` is one number; 1.5D-3 is. It may still be NaN or infinite. */
bool text_to_number(const char *text, double *value);

/* The comparison ignores letter case. */
bool text_ends_with(const char *text, const char *ending);

/* The place of a word, in any letter case, in a list such as "a b c" or "a|b|c"; or -1. */
int text_place_in(const char *word, const char *list);

/* Like text_place_in(), for the first `length` characters of a text. */
int text_place_of_start(const char *text, size_t length, const char *list);

static inline const char *text_or(const char *text, const char *otherwise)
{
    return text != NULL ? text : otherwise;
}
