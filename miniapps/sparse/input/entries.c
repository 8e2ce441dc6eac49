#include "sparse/input/entries.h"

#include "base/inline.h"
#include "input/row.h"

#include <limits.h>
#include <math.h>
#include <string.h>

static const double MAX_BYTES = 1e12;

/* A Fortran record, with its length on either side. */
enum { RECORD_BYTES = 24, PAYLOAD_BYTES = 16 };

/* The next line that is neither blank nor a comment; none has a count of 0. */
static Status next_row(EntryFile *file, Row *row)
{
    for (char *line = file->pending; line != NULL || (line = lines_next(&file->lines)) != NULL;
         line = NULL) {
        file->pending = NULL;
        row_split(line, row);
        if (row->count > 0 && !row->comment) {
            return STATUS_OK;
        }
    }
    row->count = 0;
    return file->lines.status;
}

static Status whole_number(const EntryFile *file, const Row *row, int field, double low,
                           double high, int64_t *number)
{
    double value = 0;

    TRY(row_number(&file->lines, row, field, &value));
    if (value != floor(value) || value < low || value > high) {
        return FAIL_AT(&file->lines, "'%.40s' must be a whole number from %.0f to %.0f",
                       row->text[field], low, high);
    }
    *number = (int64_t)value;
    return STATUS_OK;
}

static Status read_banner(EntryFile *file, const char *banner)
{
    static const char *const refused[] = {"complex", "pattern", "skew-symmetric", "vector"};
    int64_t size[2];
    Row row;

    for (int k = 0; k < COUNT_OF(refused); k++) {
        if (strstr(banner, refused[k]) != NULL) {
            return FAIL_AT(&file->lines,
                           "this is a %s Matrix Market file; a real symmetric matrix is needed",
                           refused[k]);
        }
    }
    file->format = strstr(banner, "array") != NULL ? FILE_ARRAY : FILE_COORDINATE;
    /* A real Hermitian matrix is a symmetric one. */
    file->symmetric = strstr(banner, "symmetric") != NULL || strstr(banner, "hermitian") != NULL;
    TRY(next_row(file, &row));
    if (row.count != (file->format == FILE_ARRAY ? 2 : 3)) {
        return FAIL_AT(&file->lines, "expected the numbers of rows, columns%s",
                       file->format == FILE_ARRAY ? "" : " and entries");
    }
    TRY(whole_number(file, &row, 0, 1, INT_MAX, &size[0]));
    TRY(whole_number(file, &row, 1, 1, INT_MAX, &size[1]));
    if (size[0] != size[1]) {
        return FAIL_AT(&file->lines, "the matrix is %lld x %lld, and must be square",
                       (long long)size[0], (long long)size[1]);
    }
    file->order = (int)size[0];
    file->promised = file->symmetric ? size[0] * (size[0] + 1) / 2 : size[0] * size[0];
    return file->format == FILE_ARRAY ? STATUS_OK
                                      : whole_number(file, &row, 2, 0, 1e15, &file->promised);
}

Status entries_open(EntryFile *file, const char *path)
{
    int32_t first = 0;

    *file = (EntryFile){0};
    TRY(lines_open(&file->lines, path, MAX_BYTES));
    file->format = fread(&first, sizeof first, 1, file->lines.file) == 1 && first == PAYLOAD_BYTES
                       ? FILE_CP2K_BINARY
                       : FILE_CP2K_TEXT;
    if (fseek(file->lines.file, 0, SEEK_SET) != 0) {
        return FAIL(STATUS_BAD_INPUT, "cannot read %s", path);
    }
    /* Titles and comments may come before the banner, or the first entry. */
    for (char *line = NULL;
         file->format == FILE_CP2K_TEXT && (line = lines_next(&file->lines)) != NULL;) {
        if (strstr(text_lower(line), "%matrixmarket") != NULL) {
            return read_banner(file, line);
        }
        if (line[0] != '\0' && strchr("0123456789+-", line[line[0] == '"']) != NULL) {
            file->pending = line;
            break;
        }
    }
    return file->lines.status;
}

static Status next_record(EntryFile *file, Entry *entry, bool *found)
{
    char record[RECORD_BYTES];
    const size_t bytes = fread(record, 1, sizeof record, file->lines.file);
    int32_t head[3] = {0};
    int32_t tail = 0;

    *found = bytes > 0;
    if (bytes == sizeof record) {
        memcpy(head, record, sizeof head);
        memcpy(&entry->value, record + sizeof head, sizeof entry->value);
        memcpy(&tail, record + sizeof head + sizeof entry->value, sizeof tail);
    }
    if (*found && (head[0] != PAYLOAD_BYTES || tail != PAYLOAD_BYTES || head[1] < 1 ||
                   head[2] < 1 || !isfinite(entry->value))) {
        return FAIL(STATUS_BAD_INPUT,
                    "%s: record %lld is cut short, or is not a row, a column and a finite number",
                    file->lines.path, (long long)file->count + 1);
    }
    *entry = (Entry){.row = head[1] - 1, .column = head[2] - 1, .value = entry->value};
    return STATUS_OK;
}

/* Column by column; of a symmetric matrix, from the diagonal down. */
static Status array_entry(EntryFile *file, const Row *row, Entry *entry)
{
    Entry *next = &file->next;

    *entry = *next;
    if (++next->row == file->order) {
        next->column++;
        next->row = file->symmetric ? next->column : 0;
    }
    return row_number(&file->lines, row, 0, &entry->value);
}

static Status next_line(EntryFile *file, Entry *entry, bool *found)
{
    const double most = file->order > 0 ? file->order : INT_MAX;
    int64_t place[2];
    Row row;

    TRY(next_row(file, &row));
    *found = row.count > 0;
    if (file->order > 0 && *found != (file->count < file->promised)) {
        return FAIL_AT(&file->lines, "the header promises %lld entries, and there are %s",
                       (long long)file->promised, *found ? "more" : "fewer");
    }
    if (!*found) {
        return STATUS_OK;
    }
    if (row.count != (file->format == FILE_ARRAY ? 1 : 3)) {
        return FAIL_AT(&file->lines, "%d columns, where an entry has %s", row.count,
                       file->format == FILE_ARRAY ? "one" : "three: row, column, value");
    }
    if (file->format == FILE_ARRAY) {
        return array_entry(file, &row, entry);
    }
    TRY(whole_number(file, &row, 0, 1, most, &place[0]));
    TRY(whole_number(file, &row, 1, 1, most, &place[1]));
    *entry = (Entry){.row = (int)place[0] - 1, .column = (int)place[1] - 1};
    return row_number(&file->lines, &row, 2, &entry->value);
}

Status entries_next(EntryFile *file, Entry *entry, bool *found)
{
    *entry = (Entry){0};
    TRY((file->format == FILE_CP2K_BINARY ? next_record : next_line)(file, entry, found));
    file->count += *found;
    return STATUS_OK;
}

void entries_close(EntryFile *file)
{
    lines_close(&file->lines);
}
