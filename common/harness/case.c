#include "harness/case.h"

#include "base/json.h"
#include "base/memory.h"
#include "base/platform.h"
#include "input/lines.h"

#include <ctype.h>
#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

static const double MAX_BYTES = 1e6;

char *case_find(const char *app, const char *name)
{
    char *folder = platform_input_folder(app);
    char *path = memory_printf("%s/%s.ini", folder, name);

    free(folder);
    if (strchr(name, '/') != NULL || access(path, F_OK) != 0) {
        free(path);
        return NULL;
    }
    return path;
}

static int is_case_file(const struct dirent *entry)
{
    return text_ends_with(entry->d_name, ".ini");
}

char *case_list(const char *app)
{
    char *folder = platform_input_folder(app);
    struct dirent **entries = NULL;
    const int count = scandir(folder, &entries, is_case_file, alphasort);
    char *list = count > 0 ? memory_small(1, 1) : memory_printf("none in %s", folder);

    for (int k = 0; k < count; k++) {
        const char *file = entries[k]->d_name;
        char *longer =
            memory_printf("%s%s%.*s", list, k > 0 ? ", " : "", (int)strlen(file) - 4, file);
        free(list);
        free(entries[k]);
        list = longer;
    }
    free(entries);
    free(folder);
    return list;
}

typedef struct {
    Lines lines;
    Settings *settings;
    Case *read;
    char section[MAX_LINE_LENGTH + 1];
} Reader;

static void cut_comment(char *line)
{
    for (char *c = line; *c != '\0'; c++) {
        if ((*c == '#' || *c == ';') && (c == line || isspace((unsigned char)c[-1]))) {
            *c = '\0';
            return;
        }
    }
}

static Status read_about(Case *read, const char *key, const char *value)
{
    static const Option keys[] = {
        {.name = "version",
         .type = OPTION_INTEGER,
         .offset = offsetof(Case, version),
         .low = 1,
         .high = 1e6},
        {.name = "hash", .type = OPTION_TEXT, .offset = offsetof(Case, hash)},
        {.name = "validated", .type = OPTION_FLAG, .offset = offsetof(Case, validated)},
    };

    for (int k = 0; k < 3; k++) {
        if (strcasecmp(key, keys[k].name) == 0) {
            Setting setting = {.option = &keys[k], .value = (char *)read + keys[k].offset};
            return setting_parse(&setting, value);
        }
    }
    return FAIL(STATUS_BAD_INPUT, "[case] takes version, hash and validated, not '%s'", key);
}

static Status read_expectation(Case *read, const char *name, const char *key, const char *value)
{
    double number = 0;

    if (json_object_get(read->expected, name) == NULL &&
        json_object_set_new(
            read->expected, name,
            MAKE_OBJECT({"atol", number_to_json(0.0)}, {"rtol", number_to_json(0.0)})) != 0) {
        return FAIL(STATUS_BAD_INPUT, "'%s' is not the name of a value", name);
    }
    json_t *expectation = json_object_get(read->expected, name);
    if (text_place_in(key, "source fault-from") >= 0) {
        json_object_set_new(expectation, key, text_to_json(value));
        return STATUS_OK;
    }
    if (text_place_in(key, "value atol rtol rounding fault") < 0) {
        return FAIL(
            STATUS_BAD_INPUT,
            "[expect] takes value, atol, rtol, source, rounding, fault and fault-from, not '%s'",
            key);
    }
    if (!text_to_number(value, &number) || !isfinite(number)) {
        return FAIL(STATUS_BAD_INPUT, "%s must be a number, not '%s'", key, value);
    }
    json_object_set_new(expectation, key, json_real(number));
    return STATUS_OK;
}

static Status read_option(Reader *reader, const char *key, const char *value)
{
    Setting *setting = NULL;

    TRY(settings_find(reader->settings, key, &setting));
    if (setting->in_case_file) {
        return FAIL(STATUS_BAD_INPUT, "%s is set twice; keep one", setting->option->name);
    }
    setting->in_case_file = true;

    const char *path = reader->lines.path;
    const char *slash = strrchr(path, '/');
    const bool relative =
        setting->option->type == OPTION_PATH && value[0] != '/' && value[0] != '\0';
    char *text = memory_printf("%.*s%s", relative && slash != NULL ? (int)(slash - path) + 1 : 0,
                               path, value);
    const Status status = setting_parse(setting, text);
    free(text);
    return status;
}

static Status read_key(Reader *reader, const char *key, const char *value)
{
    const char *section = reader->section;

    if (strcmp(section, "case") == 0) {
        return read_about(reader->read, key, value);
    }
    if (strncmp(section, "expect ", strlen("expect ")) == 0) {
        const char *name = section + strlen("expect");
        return read_expectation(reader->read, name + strspn(name, " "), key, value);
    }
    if (section[0] == '\0' || strcmp(section, "problem") == 0 || strcmp(section, "tuning") == 0) {
        return read_option(reader, key, value);
    }
    return FAIL(STATUS_BAD_INPUT,
                "unknown section [%s]; there are [case], [problem], [tuning] and [expect NAME]",
                section);
}

/* "[section]", "key = value" or "key: value". */
static Status read_line(Reader *reader, char *line)
{
    cut_comment(line);
    line = text_unwrap(line);
    if (line[0] == '[' && text_ends_with(line, "]")) {
        line[strlen(line) - 1] = '\0';
        snprintf(reader->section, sizeof reader->section, "%s", text_lower(text_unwrap(line + 1)));
        return STATUS_OK;
    }
    char *separator = strpbrk(line, "=:");
    if (separator != NULL) {
        *separator = '\0';
        return read_key(reader, text_lower(text_unwrap(line)), text_unwrap(separator + 1));
    }
    return line[0] == '\0' ? STATUS_OK
                           : FAIL(STATUS_BAD_INPUT,
                                  "expected 'key = value' or '[section]'; a comment begins with #");
}

static Status check_expectations(const char *path, const Case *read)
{
    const char *name = NULL;
    const json_t *expectation = NULL;

    json_object_foreach (read->expected, name, expectation) {
        if (json_object_get(expectation, "value") == NULL) {
            return FAIL(STATUS_BAD_INPUT, "%s: [expect %s] has no value", path, name);
        }
    }
    return STATUS_OK;
}

Status case_read(const char *path, Settings *settings, Case *read)
{
    const char *file = strrchr(path, '/') != NULL ? strrchr(path, '/') + 1 : path;
    Reader reader = {.settings = settings, .read = read};

    *read = (Case){.name = memory_printf("%.*s", (int)strlen(file) - 4, file),
                   .validated = true,
                   .expected = json_object()};
    TRY(lines_open(&reader.lines, path, MAX_BYTES));
    for (char *line = NULL;
         reader.lines.status == STATUS_OK && (line = lines_next(&reader.lines)) != NULL;) {
        if (read_line(&reader, line) != STATUS_OK) {
            reader.lines.status = FAIL_AT(&reader.lines, "%s", failure_message());
        }
    }
    lines_close(&reader.lines);
    TRY(reader.lines.status);
    return check_expectations(path, read);
}

void case_destroy(Case *read)
{
    free(read->name);
    free(read->hash);
    json_decref(read->expected);
}
