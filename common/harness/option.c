#include "harness/option.h"

#include "base/inline.h"
#include "base/json.h"
#include "base/memory.h"
#include "input/lines.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_NAME_LENGTH = 63 };

static json_t *choice_at(const char *choices, int place)
{
    for (; place > 0; place--) {
        choices += strcspn(choices, "|") + 1;
    }
    return json_stringn(choices, strcspn(choices, "|"));
}

static Status parse_number(const Option *option, const char *text, double *number)
{
    const bool whole = option->type == OPTION_INTEGER;

    if (!text_to_number(text, number) || !(*number >= option->low && *number <= option->high) ||
        (whole && *number != floor(*number))) {
        return FAIL(STATUS_BAD_INPUT, "%s must be a %snumber from %s to %s, not '%s'", option->name,
                    whole ? "whole " : "", units_exact(option->low).text,
                    units_exact(option->high).text, text);
    }
    return STATUS_OK;
}

/* Parted by commas, by spaces or, as in 24x16x28, by an x. "none" is the empty list. */
static Status parse_list(const Option *option, const char *text, NumberList *list)
{
    char *copy = memory_printf("%s", strcasecmp(text, "none") == 0 ? "" : text);
    char *rest = copy[0] != '\0' ? copy : NULL;
    Status status =
        text[0] != '\0' ? STATUS_OK : FAIL(STATUS_BAD_INPUT, "%s needs a value", option->name);

    *list = (NumberList){0};
    while (rest != NULL && status == STATUS_OK) {
        char *item = strsep(&rest, ",;xX");
        char *place = NULL;
        char *word = strtok_r(item, " \t", &place);
        do {
            status =
                list->count < MAX_LIST_LENGTH
                    ? parse_number(option, word != NULL ? word : "", &list->value[list->count++])
                    : FAIL(STATUS_BAD_INPUT, "%s has too many numbers", option->name);
        } while (status == STATUS_OK && (word = strtok_r(NULL, " \t", &place)) != NULL);
    }
    free(copy);
    return status;
}

static Status parse_choice(const Option *option, const char *choices, const char *text, int *place)
{
    *place = text_place_in(text, choices);
    return *place >= 0 ? STATUS_OK
                       : FAIL(STATUS_BAD_INPUT, "%s must be one of %s, not '%s'", option->name,
                              choices, text);
}

Status setting_parse(Setting *setting, const char *text)
{
    const Option *option = setting->option;
    double number = 0;
    int place = 0;

    free(setting->text);
    setting->text = memory_printf("%s", text);
    switch (option->type) {
    case OPTION_FLAG:
        TRY(parse_choice(option, "true|false|yes|no|on|off|1|0", text, &place));
        *(bool *)setting->value = place % 2 == 0;
        break;
    case OPTION_INTEGER:
        TRY(parse_number(option, text, &number));
        *(int64_t *)setting->value = (int64_t)number;
        break;
    case OPTION_REAL:
        return parse_number(option, text, setting->value);
    case OPTION_CHOICE:
        return parse_choice(option, option->choices, text, setting->value);
    case OPTION_LIST:
        return parse_list(option, text, setting->value);
    case OPTION_TEXT:
    case OPTION_PATH:
        if (text[0] == '\0') {
            return FAIL(STATUS_BAD_INPUT, "%s needs a value", option->name);
        }
        free(*(char **)setting->value);
        *(char **)setting->value = memory_printf("%s", text);
        break;
    }
    return STATUS_OK;
}

/* The member must be zero beforehand. */
static void set_default(Setting *setting)
{
    if (setting->option->fallback != NULL) {
        (void)setting_parse(setting, setting->option->fallback);
    } else if (setting->option->type == OPTION_REAL) {
        *(double *)setting->value = NAN;
    }
}

static void release(Setting *setting)
{
    if (setting->option->type == OPTION_TEXT || setting->option->type == OPTION_PATH) {
        free(*(char **)setting->value);
    }
}

void settings_add(Settings *settings, const Option *table, void *values)
{
    for (const Option *option = table; option != NULL && option->name != NULL; option++) {
        settings->list =
            memory_resize(settings->list, (size_t)settings->count + 1, sizeof(Setting));
        Setting *setting = &settings->list[settings->count++];
        *setting = (Setting){.option = option, .value = (char *)values + option->offset};
        set_default(setting);
    }
}

void settings_destroy(Settings *settings)
{
    for (int k = 0; k < settings->count; k++) {
        release(&settings->list[k]);
        free(settings->list[k].text);
    }
    free(settings->list);
}

/* Levenshtein's distance from what was typed to an option's name. */
static int typing_distance(const char *typed, const char *name)
{
    const int length = (int)smaller((int64_t)strlen(name), MAX_NAME_LENGTH);
    int row[MAX_NAME_LENGTH + 1];

    for (int k = 0; k <= length; k++) {
        row[k] = k;
    }
    for (; *typed != '\0'; typed++) {
        const int letter = *typed == '_' ? '-' : tolower((unsigned char)*typed);
        int diagonal = row[0]++;
        for (int k = 1; k <= length; k++) {
            const int replaced = diagonal + (letter != name[k - 1]);
            diagonal = row[k];
            row[k] = (int)smaller(replaced, smaller(row[k], row[k - 1]) + 1);
        }
    }
    return row[length];
}

Status settings_find(const Settings *settings, const char *name, Setting **setting)
{
    int least = 3;

    *setting = NULL;
    for (int k = 0; k < settings->count; k++) {
        const int distance = typing_distance(name, settings->list[k].option->name);
        if (distance < least) {
            least = distance;
            *setting = &settings->list[k];
        }
    }
    if (*setting == NULL) {
        return FAIL(STATUS_BAD_INPUT, "unknown option '%s'; --help lists them", name);
    }
    return least == 0 ? STATUS_OK
                      : FAIL(STATUS_BAD_INPUT, "unknown option '%s'; did you mean '%s'?", name,
                             (*setting)->option->name);
}

bool setting_applies(const Setting *setting, const char *task)
{
    return setting->option->tasks == NULL || text_place_in(task, setting->option->tasks) >= 0;
}

static json_t *setting_to_json(const Setting *setting)
{
    switch (setting->option->type) {
    case OPTION_FLAG:
        return json_boolean(*(const bool *)setting->value);
    case OPTION_INTEGER: {
        const int64_t number = *(const int64_t *)setting->value;
        return (double)number < setting->option->low ? json_null() : json_integer(number);
    }
    case OPTION_REAL:
        return number_to_json(*(const double *)setting->value);
    case OPTION_CHOICE:
        return choice_at(setting->option->choices, *(const int *)setting->value);
    case OPTION_LIST: {
        const NumberList *list = setting->value;
        return list->count > 0 ? numbers_to_json(list->value, list->count) : json_null();
    }
    default:
        return text_to_json(*(char *const *)setting->value);
    }
}

json_t *settings_to_json(const Settings *settings, const char *task, bool problem_only)
{
    json_t *object = json_object();

    for (int k = 0; k < settings->count; k++) {
        const Setting *setting = &settings->list[k];
        if (setting_applies(setting, task) &&
            (!problem_only || setting->option->kind == KEY_PROBLEM)) {
            json_object_set_new(object, setting->option->name, setting_to_json(setting));
        }
    }
    return object;
}

static json_t *default_to_json(const Option *option)
{
    union {
        max_align_t single;
        NumberList list;
    } room;
    Setting setting = {.option = option, .value = memset(&room, 0, sizeof room)};

    set_default(&setting);
    json_t *value = setting_to_json(&setting);
    release(&setting);
    return value;
}

/* Jansson's way of printing a real number changes with its version. */
static json_t *with_reals_as_text(json_t *value)
{
    if (!json_is_array(value)) {
        return json_is_real(value) ? json_string(units_exact(json_real_value(value)).text)
                                   : json_incref(value);
    }
    json_t *list = json_array();
    for (size_t k = 0; k < json_array_size(value); k++) {
        json_array_append_new(list, with_reals_as_text(json_array_get(value, k)));
    }
    return list;
}

json_t *settings_identity(const Settings *settings)
{
    json_t *identity = json_object();

    for (int k = 0; k < settings->count; k++) {
        const Setting *setting = &settings->list[k];
        json_t *value = setting_to_json(setting);
        json_t *fallback = default_to_json(setting->option);
        if (setting->option->kind == KEY_PROBLEM &&
            (setting->in_case_file || !json_equal(value, fallback))) {
            json_object_set_new(identity, setting->option->name, with_reals_as_text(value));
        }
        json_decref(value);
        json_decref(fallback);
    }
    return identity;
}

Status list_for_axes(const char *name, NumberList *list, bool whole_numbers)
{
    if (list->count == 1) {
        *list = (NumberList){.count = 3, .value = {list->value[0], list->value[0], list->value[0]}};
    }
    if (list->count != 3) {
        return FAIL(STATUS_BAD_INPUT, "%s needs three numbers, such as a,b,c, or one for all axes",
                    name);
    }
    for (int c = 0; c < 3 && whole_numbers; c++) {
        if (list->value[c] != floor(list->value[c])) {
            return FAIL(STATUS_BAD_INPUT, "%s needs whole numbers, not %g", name, list->value[c]);
        }
    }
    return STATUS_OK;
}

Status list_as_cell(NumberList *list, double cell[3][3])
{
    if (list->count != 9 && list_for_axes("cell", list, false) != STATUS_OK) {
        return FAIL(STATUS_BAD_INPUT,
                    "give --cell three lengths in bohr, or nine numbers for its three vectors");
    }
    for (int k = 0; k < 9; k++) {
        cell[k / 3][k % 3] = list->count == 9 ? list->value[k]
                             : k % 4 == 0     ? list->value[k / 3]
                                              : 0;
    }
    return STATUS_OK;
}
