#include "input/lines.h"

#include "base/units.h"
#include "input/opened.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

Status input_open(const char *path, double max_bytes, FILE **file, int64_t *bytes)
{
    struct stat about;

    *file = NULL;
    if (stat(path, &about) != 0) {
        return FAIL(STATUS_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
    }
    if (!S_ISREG(about.st_mode)) {
        return FAIL(STATUS_BAD_INPUT, "%s is a folder, pipe or device; name a file", path);
    }
    if ((double)about.st_size > max_bytes) {
        return FAIL(STATUS_BAD_INPUT, "%s has %s, and the limit for such a file is %s", path,
                    units_si((double)about.st_size, "B").text, units_si(max_bytes, "B").text);
    }
    input_remember(path);
    *bytes = about.st_size;
    *file = fopen(path, "rb");
    return *file != NULL ? STATUS_OK
                         : FAIL(STATUS_BAD_INPUT, "cannot read %s: %s", path, strerror(errno));
}

Status lines_open(Lines *lines, const char *path, double max_bytes)
{
    int64_t bytes = 0;

    lines->path = path;
    lines->number = 0;
    lines->status = input_open(path, max_bytes, &lines->file, &bytes);
    return lines->status;
}

void lines_close(Lines *lines)
{
    if (lines->file != NULL) {
        fclose(lines->file);
    }
}

static char *trim(char *text)
{
    while (isspace((unsigned char)*text)) {
        text++;
    }
    for (size_t end = strlen(text); end > 0 && isspace((unsigned char)text[end - 1]); end--) {
        text[end - 1] = '\0';
    }
    return text;
}

static Status read_line(Lines *lines, int c)
{
    int length = 0;

    for (; c != EOF && c != '\n' && c != '\r'; c = getc_unlocked(lines->file)) {
        if (c == '\0') {
            return FAIL_AT(lines,
                           "this is binary data or UTF-16, not plain text; save it as UTF-8");
        }
        if (length == MAX_LINE_LENGTH) {
            return FAIL_AT(lines, "the line is longer than the limit of %d bytes", MAX_LINE_LENGTH);
        }
        lines->buffer[length++] = (char)c;
    }
    lines->buffer[length] = '\0';
    if (c == '\r' && (c = getc_unlocked(lines->file)) != '\n') {
        ungetc(c, lines->file);
    }
    return STATUS_OK;
}

char *lines_next(Lines *lines)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    const int first = getc_unlocked(lines->file);

    if (first != EOF) {
        lines->number++;
        lines->status = read_line(lines, first);
    }
    if (ferror(lines->file)) {
        lines->status = FAIL_AT(lines, "cannot read on: %s", strerror(errno));
    }
    if (first == EOF || lines->status != STATUS_OK) {
        return NULL;
    }
    return trim(lines->buffer + (strncmp(lines->buffer, byte_order_mark, 3) == 0 ? 3 : 0));
}

char *text_unwrap(char *text)
{
    text = trim(text);

    const size_t length = strlen(text);
    if (length >= 2 && (text[0] == '"' || text[0] == '\'') && text[length - 1] == text[0]) {
        text[length - 1] = '\0';
        return trim(text + 1);
    }
    return text;
}

char *text_lower(char *text)
{
    for (char *c = text; *c != '\0'; c++) {
        *c = (char)tolower((unsigned char)*c);
    }
    return text;
}

bool text_to_number(const char *text, double *value)
{
    char copy[128];
    char *end = NULL;
    const size_t length = strlen(text);

    if (length == 0 || length >= sizeof copy || strpbrk(text, "xX") != NULL) {
        return false;
    }
    memcpy(copy, text, length + 1);
    char *exponent = strpbrk(copy, "dD");
    if (exponent != NULL) {
        *exponent = 'e';
    }
    *value = strtod(copy, &end);
    return *end == '\0';
}

bool text_ends_with(const char *text, const char *ending)
{
    const size_t length = strlen(text);
    return length >= strlen(ending) && strcasecmp(text + length - strlen(ending), ending) == 0;
}

int text_place_of_start(const char *text, size_t length, const char *list)
{
    for (int place = 0; *list != '\0'; place++) {
        const size_t entry = strcspn(list, " |");
        if (entry == length && strncasecmp(list, text, length) == 0) {
            return place;
        }
        list += entry + (list[entry] != '\0');
    }
    return -1;
}

int text_place_in(const char *word, const char *list)
{
    return text_place_of_start(word, strlen(word), list);
}
