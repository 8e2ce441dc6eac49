#include "eri/input/text.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const double MAX_BYTES = 1e8;
enum { MAX_FILES = 256, MAX_LINES = 2000000, DEEPEST = 8 };

static void append(Text *text, const char *content, const char *path, int64_t number)
{
    if ((text->count & (text->count - 1)) == 0) {
        text->line = memory_resize(text->line, 2 * (size_t)text->count + 1, sizeof(Line));
    }
    text->line[text->count++] =
        (Line){.text = memory_printf("%s", content), .path = path, .number = number};
}

static Status read_file(Text *text, char *path, int depth);

/* "@name" or "@name/N", relative to the file that it stands in. */
static Status include(Text *text, const Lines *lines, char *name, int depth)
{
    const char *slash = strrchr(lines->path, '/');

    if (text_ends_with(name, "/n")) {
        name[strlen(name) - 2] = '\0';
    }
    name = text_unwrap(name);
    if (depth == DEEPEST || text->files == MAX_FILES) {
        return FAIL_AT(lines, "too many files are included; does one include itself?");
    }
    const int folder = name[0] != '/' && slash != NULL ? (int)(slash - lines->path) + 1 : 0;
    const Status status =
        read_file(text, memory_printf("%.*s%s", folder, lines->path, name), depth + 1);
    /* An editor's blank lines at its end would close the section that it is in. */
    while (text->count > 0 && is_blank(&text->line[text->count - 1]) &&
           text->line[text->count - 1].path != lines->path) {
        free(text->line[--text->count].text);
    }
    return status == STATUS_OK || depth > 0 ? status : FAIL_AT(lines, "%s", failure_message());
}

static Status read_lines(Text *text, Lines *lines, int depth)
{
    for (char *line = NULL; (line = lines_next(lines)) != NULL;) {
        const bool comment = line[0] == '!';
        size_t length = strcspn(line, "!");
        while (length > 0 && isspace((unsigned char)line[length - 1])) {
            length--;
        }
        line[length] = '\0';
        if (text->count == MAX_LINES) {
            return FAIL_AT(lines, "there are more lines than the limit of %d", MAX_LINES);
        }
        if (line[0] == '@') {
            TRY(include(text, lines, line + 1, depth));
        } else if (!comment) {
            append(text, line, lines->path, lines->number);
        }
    }
    return lines->status;
}

/* Takes over the path. */
static Status read_file(Text *text, char *path, int depth)
{
    Lines *lines = memory_small(1, sizeof *lines);

    text->path[text->files++] = path;
    Status status = lines_open(lines, path, MAX_BYTES);
    status = status == STATUS_OK ? read_lines(text, lines, depth) : status;
    if (depth == 0) {
        append(text, "", path, lines->number + 1);
    }
    lines_close(lines);
    free(lines);
    return status;
}

Status text_read(Text *text, const char *path)
{
    *text = (Text){.path = memory_small(MAX_FILES, sizeof(char *))};
    return read_file(text, memory_printf("%s", path), 0);
}

void text_free(Text *text)
{
    for (int k = 0; k < text->count; k++) {
        free(text->line[k].text);
    }
    for (int k = 0; k < text->files; k++) {
        free(text->path[k]);
    }
    free(text->line);
    free(text->path);
}

const Line *text_peek(const Text *text)
{
    return &text->line[text->next];
}

const Line *text_take(Text *text)
{
    const Line *line = text_peek(text);

    text->next += text->next + 1 < text->count;
    return line;
}

bool text_skip_blanks(Text *text)
{
    while (is_blank(text_peek(text)) && text->next + 1 < text->count) {
        text->next++;
    }
    return !is_blank(text_peek(text));
}

void text_skip_section(Text *text)
{
    while (!is_blank(text_peek(text))) {
        text->next++;
    }
}

void words_of(const char *line, const char *separators, Words *words)
{
    char *out = words->buffer;
    bool in_word = false;
    int depth = 0;

    words->count = 0;
    for (; *line != '\0'; line++) {
        depth += (*line == '(') - (*line == ')' && depth > 0);
        if (depth == 0 && (isspace((unsigned char)*line) || strchr(separators, *line) != NULL)) {
            *out = '\0';
            out += in_word;
            in_word = false;
        } else if (!isspace((unsigned char)*line)) {
            if (!in_word && words->count < MAX_WORDS - 1) {
                words->word[words->count++] = out;
            }
            *out++ = (char)tolower((unsigned char)*line);
            in_word = true;
        }
    }
    *out = '\0';
    for (int k = words->count; k < MAX_WORDS; k++) {
        words->word[k] = out;
    }
}

bool is_listed(const char *word, size_t length, const char *list)
{
    return text_place_of_start(word, length, list) >= 0;
}

bool is_whole_number(const char *word, int *number)
{
    const char *digits = word + (word[0] == '-' || word[0] == '+');
    const size_t length = strspn(digits, "0123456789");

    *number = length > 0 && length < 10 ? (int)strtol(word, NULL, 10) : 0;
    return length > 0 && length < 10 && digits[length] == '\0';
}
