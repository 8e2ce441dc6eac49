/* A file in Gaussian's free format, with its `!` comments dropped and its `@` files read in. */
#pragma once

#include "input/lines.h"

typedef struct {
    char *text;
    const char *path;
    int64_t number;
} Line;

typedef struct {
    int count;
    Line *line; /* a blank one follows the last */
    int next;
    int files;
    char **path;
} Text;

/* Free it even if this fails. */
Status text_read(Text *text, const char *path);
void text_free(Text *text);

/* The next line; at the end, a blank one, again and again. */
const Line *text_peek(const Text *text);
const Line *text_take(Text *text);

static inline bool is_blank(const Line *line)
{
    return line->text[0] == '\0';
}

/* Whether anything is left after them. */
bool text_skip_blanks(Text *text);
void text_skip_section(Text *text);

enum { MAX_WORDS = 128 };

/* The words are kept in lower case. */
typedef struct {
    int count;
    const char *word[MAX_WORDS]; /* empty after the last */
    char buffer[2 * MAX_LINE_LENGTH];
} Words;

/* Spaces, tabs and the other `separators` part words, except within brackets. */
void words_of(const char *line, const char *separators, Words *words);

/* Whether the first `length` letters of a word are in a list like "a b c". */
bool is_listed(const char *word, size_t length, const char *list);

bool is_whole_number(const char *word, int *number);
