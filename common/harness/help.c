/* --help, made from the option tables and the case that would run. */
#include "harness/request.h"

#include "base/memory.h"
#include "input/lines.h"

#include <stdlib.h>
#include <string.h>

enum { TEXT_COLUMN = 29, PAGE_WIDTH = 100 };

/* Prints a term and its description in two columns, and wraps the second between words. */
static void print_entry(const char *term, const char *text)
{
    int column = printf("  %s", term);

    for (const char *word = text; *word != '\0'; word += strspn(word, " ")) {
        const int length = (int)strcspn(word, " ");
        if (column + 1 + length > PAGE_WIDTH || (word == text && column >= TEXT_COLUMN)) {
            putchar('\n');
            column = 0;
        }
        column += printf("%*s%.*s", (int)larger(TEXT_COLUMN - column, 1), "", length, word);
        word += length;
    }
    putchar('\n');
}

static const char *placeholder(const Option *option)
{
    static const char *const names[] = {
        [OPTION_FLAG] = "",     [OPTION_INTEGER] = "N", [OPTION_REAL] = "X",
        [OPTION_TEXT] = "NAME", [OPTION_PATH] = "PATH", [OPTION_LIST] = "X,X,...",
    };
    return option->type == OPTION_CHOICE ? option->choices : names[option->type];
}

/* The option's default in brackets, and first the case's value where that differs. To be freed. */
static char *describe_default(const Setting *setting, const char *case_name)
{
    const char *fallback = setting->option->fallback;

    if (!setting->in_case_file || strcmp(setting->text, text_or(fallback, "")) == 0) {
        return fallback != NULL ? memory_printf(" [%s]", fallback) : memory_printf("%s", "");
    }
    return memory_printf(" [%s: %s%s%s]", case_name, setting->text,
                         fallback != NULL ? "; otherwise " : "", text_or(fallback, ""));
}

static void print_options(const Request *request, KeyKind kind, const char *heading)
{
    printf("\n%s\n", heading);
    for (int k = 0; k < request->settings.count; k++) {
        const Setting *setting = &request->settings.list[k];
        const Option *option = setting->option;
        if (option->kind != kind) {
            continue;
        }
        char *usage = memory_printf("--%s %s", option->name, placeholder(option));
        char *defaults = describe_default(setting, request->from.name);
        char *text = memory_printf(option->tasks != NULL ? "%s%s (task %s)" : "%s%s",
                                   text_or(option->help, ""), defaults, option->tasks);
        print_entry(usage, text);
        free(usage);
        free(defaults);
        free(text);
    }
}

static void print_tasks(const App *app)
{
    printf("\nTasks (the first is the default, unless the case names another):\n");
    for (const Workload *const *each = app->workloads; *each != NULL; each++) {
        print_entry((*each)->name, text_or((*each)->about, ""));
        if (each[1] != NULL && each[1]->variants == (*each)->variants) {
            continue;
        }
        printf("\nTheir variants (the last for a back end is its default):\n");
        for (const Variant *variant = (*each)->variants; variant->name != NULL; variant++) {
            char *name = memory_printf("%s %s", backend_name(variant->backend), variant->name);
            print_entry(name, text_or(variant->about, ""));
            free(name);
        }
        if (each[1] != NULL) {
            printf("\nFurther tasks:\n");
        }
    }
}

void request_print_help(const Request *request)
{
    const App *app = request->app;
    char *cases = case_list(app->name);

    printf("Usage: assay-%s [CASE | FILE] [--key value]...\n\n%s\n\n", app->name,
           text_or(app->about, ""));
    printf("Cases: %s.\nWith no case or file, it runs %s.\n", cases,
           text_or(app->default_case, "the options' defaults"));
    free(cases);
    if (request->from.name != NULL) {
        printf("Defaults are in brackets. Those marked \"%s:\" apply only with that case.\n",
               request->from.name);
    }
    for (int k = 0; k < COUNT_OF(app->own_problem_options) && app->own_problem_options[k] != NULL;
         k++) {
        printf("With --%s and no case, no case is read.\n", app->own_problem_options[k]);
    }
    print_options(request, KEY_PROBLEM, "Problem keys (changing one makes the run a custom case):");
    print_options(request, KEY_TUNING, "Tuning keys:");
    print_tasks(app);
    printf(
        "\nExit status: 0 verified; 1 wrong answer; 2 bad input; 3 this machine cannot run it.\n");
}
