#include "base/json.h"

#include "base/memory.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

json_t *object_from_members(const ObjectMember *members)
{
    json_t *object = json_object();

    for (; members->key != NULL; members++) {
        json_object_set_new(object, members->key, members->value);
    }
    return object;
}

json_t *number_to_json(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *numbers_to_json(const double *values, int count)
{
    json_t *list = json_array();

    for (int k = 0; k < count; k++) {
        json_array_append_new(list, number_to_json(values[k]));
    }
    return list;
}

json_t *text_to_json(const char *text)
{
    json_t *value = text != NULL ? json_string(text) : json_null();

    if (value == NULL) {
        char *ascii = memory_printf("%s", text);
        for (char *c = ascii; *c != '\0'; c++) {
            if ((unsigned char)*c > 127) {
                *c = '?';
            }
        }
        value = json_string(ascii);
        free(ascii);
    }
    return value;
}

double number_from_json(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

double member_number(const json_t *object, const char *key)
{
    return number_from_json(json_object_get(object, key));
}

const char *member_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text != NULL ? text : "";
}

Label fingerprint_json(const json_t *value)
{
    char *text = json_dumps(value, JSON_SORT_KEYS | JSON_COMPACT);
    uint64_t hash = 0xcbf29ce484222325U;
    Label label;

    for (const char *c = text; *c != '\0'; c++) {
        hash = (hash ^ (unsigned char)*c) * 0x100000001b3U;
    }
    free(text);
    snprintf(label.text, sizeof label.text, "%016" PRIx64, hash);
    return label;
}

void print_json(const json_t *document)
{
    json_dumpf(document, stdout, JSON_INDENT(2));
    putchar('\n');
}
