/* A file of a matrix's entries, one at a time: Matrix Market, or CP2K's .csr as text or binary. The
 * content tells which. docs/matrix-files.md has the formats. */
#pragma once

#include "input/lines.h"

typedef struct {
    int row, column; /* from 0 */
    double value;
} Entry;

typedef enum { FILE_CP2K_TEXT, FILE_CP2K_BINARY, FILE_COORDINATE, FILE_ARRAY } EntryFormat;

typedef struct {
    Lines lines;
    EntryFormat format;
    bool symmetric;   /* a Matrix Market header says so */
    int order;        /* from that header; 0 if the file does not say */
    int64_t promised; /* the number of entries that the header states */
    int64_t count;
    Entry next;    /* the place of an array's next value */
    char *pending; /* a line that has been read, and not yet used */
} EntryFile;

/* Close it even if this fails. */
Status entries_open(EntryFile *file, const char *path);

/* `*found` is false at the end. */
Status entries_next(EntryFile *file, Entry *entry, bool *found);
void entries_close(EntryFile *file);
