#include "output/table.h"

#include "base/json.h"
#include "base/status.h"

#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

enum {
    LABEL_WIDTH = 11,
    TEXT_WIDTH = 86,
    NAME_WIDTH = 28,
    BAR_WIDTH = 10,
    LIST_SHOWN = 5,
    ROWS_SHOWN = 28
};

void table_row(const char *label, const char *format, ...)
{
    char text[2 * MESSAGE_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (const char *rest = text; *rest != '\0'; label = "") {
        size_t length = strcspn(rest, " ");
        while (rest[length] != '\0' && length + 1 + strcspn(rest + length + 1, " ") <= TEXT_WIDTH) {
            length += 1 + strcspn(rest + length + 1, " ");
        }
        printf("  %-*s %.*s\n", LABEL_WIDTH, label, (int)length, rest);
        rest += length + (rest[length] == ' ');
    }
}

static const char *plural(double count)
{
    return count == 1 ? "" : "s";
}

static Label si_at(const json_t *object, const char *key, const char *unit)
{
    return units_si(member_number(object, key), unit);
}

static void print_settings(json_t *settings)
{
    char text[MESSAGE_SIZE] = "";
    const char *name = NULL;
    json_t *value = NULL;

    json_object_foreach (settings, name, value) {
        const size_t count = json_is_array(value) ? json_array_size(value) : !json_is_null(value);
        for (size_t k = 0; k < count; k++) {
            const json_t *item = json_is_array(value) ? json_array_get(value, k) : value;
            const char *shown = json_is_boolean(item) ? (json_is_true(item) ? "true" : "false")
                                                      : json_string_value(item);
            const size_t used = strlen(text);
            snprintf(text + used, sizeof text - used, "%s%s%s%s", used > 0 && k == 0 ? " " : "",
                     k == 0 ? name : "", k == 0 ? "=" : ",",
                     shown != NULL ? shown : units_exact(json_number_value(item)).text);
        }
    }
    table_row("Settings", "%s", text);
}

static void print_heading(json_t *summary)
{
    const json_t *about = json_object_get(summary, "case_info");
    const json_t *plan = json_object_get(summary, "plan");

    printf("\nassay-%s: ", member_text(summary, "app"));
    if (json_is_true(json_object_get(about, "frozen"))) {
        printf("case %s (frozen, version %g%s)\n\n", member_text(summary, "case"),
               member_number(about, "version"),
               json_is_true(json_object_get(about, "validated")) ? "" : ", unvalidated");
    } else {
        const char *origin = member_text(about, "based_on");
        printf("custom case, from %s\n\n", origin[0] != '\0' ? origin : "the command line");
    }
    table_row("Problem", "%s", member_text(plan, "problem"));
    print_settings(json_object_get(about, "problem"));
}

static void print_layout(const json_t *summary)
{
    const json_t *plan = json_object_get(summary, "plan");

    table_row("Layout", "%s", member_text(plan, "decomposition"));
    table_row("Memory", "%s on the device and %s on the host, for each rank",
              si_at(plan, "device_bytes", "B").text, si_at(plan, "host_bytes", "B").text);
}

static void print_machine(const json_t *summary)
{
    const json_t *system = json_object_get(summary, "system");
    const json_t *first = json_array_get(json_object_get(system, "ranks"), 0);
    const json_t *gpu = json_object_get(first, "gpu");
    const double ranks = member_number(summary, "ranks");
    const double threads = member_number(first, "threads");
    char place[MESSAGE_SIZE];

    snprintf(place, sizeof place, member_number(system, "nodes") > 1 ? "%s and %g more" : "%s",
             member_text(first, "host"), member_number(system, "nodes") - 1);
    table_row("Ran on", "%s: %s, variant %s; %g rank%s of %g thread%s on %s",
              json_is_object(gpu) ? "GPU" : "CPU",
              json_is_object(gpu) ? member_text(gpu, "model") : member_text(first, "cpu"),
              member_text(json_object_get(summary, "parameters"), "variant"), ranks, plural(ranks),
              threads, plural(threads), place);
}

static void print_values(json_t *values, const json_t *units)
{
    const char *name = NULL;
    json_t *value = NULL;

    printf("\n  Value\n");
    json_object_foreach (values, name, value) {
        const char *unit = member_text(units, name);
        const size_t count = json_is_array(value) ? json_array_size(value) : 1;
        printf("    %-*s", NAME_WIDTH - 2, name);
        for (size_t k = 0; k < count && k < LIST_SHOWN; k++) {
            const double number =
                number_from_json(json_is_array(value) ? json_array_get(value, k) : value);
            if (unit[0] != '\0' || isnan(number)) {
                printf("  %s", units_si(number, unit).text);
            } else {
                printf("  %.12g", number);
            }
        }
        printf("%s\n", count > LIST_SHOWN ? "  ..." : "");
    }
}

/* A row's keys, or its values. */
static void print_cells(json_t *row, bool keys)
{
    const char *key = NULL;
    json_t *value = NULL;
    bool first = true;

    json_object_foreach (row, key, value) {
        if (first) {
            printf(keys ? "\n  %-*s" : "    %-*s", NAME_WIDTH - (keys ? 0 : 2),
                   keys ? key : json_string_value(value));
        } else if (keys) {
            printf(" %15s", key);
        } else {
            const double number = number_from_json(value);
            printf(" %15.*g", number == floor(number) ? 12 : 4, number);
        }
        first = false;
    }
    putchar('\n');
}

static void print_tables(json_t *tables)
{
    const char *name = NULL;
    json_t *rows = NULL;

    json_object_foreach (tables, name, rows) {
        for (size_t k = 0; k < json_array_size(rows) && k < ROWS_SHOWN; k++) {
            if (k == 0) {
                print_cells(json_array_get(rows, 0), true);
            }
            print_cells(json_array_get(rows, k), false);
        }
        if (json_array_size(rows) > ROWS_SHOWN) {
            printf("    ... and %zu more in the result's tables.%s\n",
                   json_array_size(rows) - ROWS_SHOWN, name);
        }
    }
}

static void print_checks(const json_t *checks, bool several_ranks)
{
    size_t index = 0;
    const json_t *check = NULL;

    printf("\n  %-*s %10s %11s\n", NAME_WIDTH, "Check", "error", "tolerance");
    json_array_foreach (checks, index, check) {
        printf("    %-*s %10.1e %11.1e   ", NAME_WIDTH - 2, member_text(check, "name"),
               member_number(check, "error"), member_number(check, "tolerance"));
        if (json_is_true(json_object_get(check, "passed"))) {
            printf("ok\n");
            continue;
        }
        printf(several_ranks ? "FAILED on rank %g\n" : "FAILED\n", member_number(check, "rank"));
        if (json_is_string(json_object_get(check, "where"))) {
            printf("      worst: %s\n", member_text(check, "where"));
        }
        printf("      (%s)\n", member_text(check, "reason"));
    }
}

static void print_phase(const json_t *phase, double run_seconds)
{
    const char *name = member_text(phase, "name");
    const double fraction = member_number(phase, "fraction");
    const double share = member_number(phase, "seconds") / run_seconds;
    int indent = 2;

    for (; strchr(name, '/') != NULL; indent += 2) {
        name = strchr(name, '/') + 1;
    }
    printf("  %*s%-*s %10s ", indent, "", NAME_WIDTH - indent, name,
           si_at(phase, "seconds", "s").text);
    /* A phase that is so much longer than the run was outside it. */
    if (share < 1.5) {
        printf("%5.0f%% %8.0f", 100 * share, member_number(phase, "calls"));
    } else {
        printf("%6s %8.0f", "-", member_number(phase, "calls"));
    }
    if (isfinite(member_number(phase, "rate"))) {
        printf(" %13s", si_at(phase, "rate", member_text(phase, "unit")).text);
    }
    if (isfinite(fraction)) {
        printf("   ");
        for (int k = 0; k < BAR_WIDTH; k++) {
            putchar(k + 0.5 <= fraction * BAR_WIDTH ? '#' : '.');
        }
        printf(" %3.0f%% of %s", 100 * fraction, member_text(phase, "limit"));
    }
    putchar('\n');
}

static void print_phases(const json_t *summary)
{
    size_t index = 0;
    const json_t *phase = NULL;

    printf("\n  %-*s %10s %6s %8s %13s   %s\n", NAME_WIDTH, "Phase", "time", "share", "calls",
           "rate", "share of the limit");
    json_array_foreach (json_object_get(summary, "phases"), index, phase) {
        print_phase(phase, member_number(json_object_get(summary, "seconds"), "median"));
    }
}

static void print_estimate(const char *label, const char *lead, const json_t *estimate,
                           const char *key, const char *unit)
{
    if (isfinite(member_number(estimate, "low"))) {
        table_row(label, "%s%s (95%% interval %s to %s)", lead, si_at(estimate, key, unit).text,
                  si_at(estimate, "low", unit).text, si_at(estimate, "high", unit).text);
    } else {
        table_row(label, "%s%s", lead, si_at(estimate, key, unit).text);
    }
}

static void print_verdict(const json_t *summary)
{
    const json_t *fom = json_object_get(summary, "fom");
    const json_t *energy = json_object_get(summary, "energy");
    const double repeat = member_number(json_object_get(summary, "parameters"), "repeat");
    char lead[128] = "one repetition: ";

    putchar('\n');
    if (repeat > 1) {
        snprintf(lead, sizeof lead, "median of %g: ", repeat);
    }
    print_estimate("Time", lead, json_object_get(summary, "seconds"), "median", "s");
    if (json_is_object(energy)) {
        table_row("Energy", "%s a repetition, at %s; %s", si_at(energy, "joules", "J").text,
                  si_at(energy, "watts", "W").text, member_text(energy, "scope"));
    }
    if (json_is_object(fom)) {
        snprintf(lead, sizeof lead, "%s: ", member_text(fom, "name"));
        print_estimate("VERIFIED", lead, fom, "value", member_text(fom, "unit"));
    } else {
        table_row("FAILED", "the answer is wrong, so there is no figure of merit");
    }
}

static void print_notes(const json_t *summary)
{
    size_t index = 0;
    const json_t *note = NULL;

    json_array_foreach (json_object_get(summary, "notes"), index, note) {
        table_row("Note", "%s", json_string_value(note));
    }
}

void table_print_run(json_t *summary)
{
    print_heading(summary);
    print_machine(summary);
    print_layout(summary);
    print_notes(summary);
    print_values(json_object_get(summary, "values"), json_object_get(summary, "units"));
    print_tables(json_object_get(summary, "tables"));
    print_checks(json_object_get(summary, "checks"), member_number(summary, "ranks") > 1);
    print_phases(summary);
    print_verdict(summary);
    table_row("Saved as", "%s", member_text(json_object_get(summary, "parameters"), "output"));
    putchar('\n');
}

void table_print_dry_run(json_t *summary)
{
    const double ranks = member_number(summary, "ranks");

    print_heading(summary);
    table_row("Dry run", "for %.0f rank%s, back end %s", ranks, plural(ranks),
              member_text(summary, "backend"));
    print_layout(summary);
    table_row("Work", "%s", member_text(json_object_get(summary, "plan"), "work"));
    print_notes(summary);
    putchar('\n');
}
