/* One table of options serves the command line, case files, --help and the record of a run. */
#pragma once

#include "base/status.h"

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

BEGIN_C_DECLARATIONS

/* With the type of the member that each sets, and what that holds when the option is unset. */
typedef enum {
    OPTION_FLAG,    /* bool; takes no value on the command line */
    OPTION_INTEGER, /* int64_t; 0 */
    OPTION_REAL,    /* double; NaN */
    OPTION_CHOICE,  /* int, the place in `choices` */
    OPTION_TEXT,    /* char *; NULL */
    OPTION_PATH,    /* the same; in a case file, relative to that file */
    OPTION_LIST,    /* NumberList, typed as 1,2,3; empty */
} OptionType;

enum { MAX_LIST_LENGTH = 9 };

typedef struct {
    int count;
    double value[MAX_LIST_LENGTH];
} NumberList;

/* A problem key changes the answer, its accuracy or the work. */
typedef enum { KEY_TUNING, KEY_PROBLEM } KeyKind;

typedef struct {
    const char *name;
    OptionType type;
    KeyKind kind;
    size_t offset;        /* in the settings struct */
    const char *fallback; /* the default, as a user would type it; NULL leaves it unset */
    double low, high;     /* inclusive bounds of a number, or of each in a list */
    const char *choices;  /* "double|mixed" */
    const char *tasks;    /* "evolve|forces": the tasks that use it; NULL for all */
    const char *help;
} Option;

/* These begin an entry of a table. Its file names the struct that the table sets OptionValues. */
#define PROBLEM_KEY(key, option_type, member) \
    .kind = KEY_PROBLEM, TUNING_KEY(key, option_type, member)
#define TUNING_KEY(key, option_type, member) \
    .name = (key), .type = (option_type), .offset = offsetof(OptionValues, member)

typedef struct {
    const Option *option;
    void *value;
    char *text; /* the value as it was last written; NULL if it is unset */
    bool in_case_file;
    bool on_command_line;
} Setting;

typedef struct {
    Setting *list;
    int count;
} Settings;

/* Adds a table, which ends in an entry with no name, and sets its members of `values` to their
 * defaults. */
void settings_add(Settings *settings, const Option *table, void *values);
void settings_destroy(Settings *settings);

/* In any letter case, with _ for -. An unknown name is an error that suggests the nearest. */
Status settings_find(const Settings *settings, const char *name, Setting **setting);

Status setting_parse(Setting *setting, const char *text);
bool setting_applies(const Setting *setting, const char *task);

/* The effective values for a task: all, or the problem keys alone. */
json_t *settings_to_json(const Settings *settings, const char *task, bool problem_only);

/* What a case's hash covers: the problem keys that its file states, and any others that are not at
 * their default. So a key added in a later release leaves old hashes as they are. */
json_t *settings_identity(const Settings *settings);

/* Makes a list three long: one number stands for all axes. */
Status list_for_axes(const char *name, NumberList *list, bool whole_numbers);

/* Reads a cell from three lengths, or from three vectors. */
Status list_as_cell(NumberList *list, double cell[3][3]);

END_C_DECLARATIONS
