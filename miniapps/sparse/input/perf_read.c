/* A .perf file has one value a line, in a fixed order. */
#include "sparse/input/perf.h"

#include "input/lines.h"

#include <limits.h>
#include <string.h>
#include <strings.h>

static Status next_word(Lines *lines, const char *what, char **word)
{
    for (char *line = NULL; (line = lines_next(lines)) != NULL;) {
        line[strcspn(line, "#!")] = '\0';
        *word = text_unwrap(line);
        if (**word != '\0') {
            return STATUS_OK;
        }
    }
    TRY(lines->status);
    return FAIL_AT(lines, "the file ends before %s; is it a whole DBCSR .perf file?", what);
}

static Status next_real(Lines *lines, const char *what, double low, double high, double *value)
{
    char *word = NULL;

    TRY(next_word(lines, what, &word));
    return text_to_number(word, value) && *value >= low && *value <= high
               ? STATUS_OK
               : FAIL_AT(lines, "expected %s, a number from %g to %g, not '%.40s'", what, low, high,
                         word);
}

static Status next_integer(Lines *lines, const char *what, int low, int high, int *value)
{
    double number = 0;

    TRY(next_real(lines, what, low, high, &number));
    *value = (int)number;
    return *value == number ? STATUS_OK : FAIL_AT(lines, "%s must be a whole number", what);
}

/* One of the `letters`. As in Fortran, ".TRUE." is a T. */
static Status next_letter(Lines *lines, const char *what, const char *letters, char *letter)
{
    char *word = NULL;

    TRY(next_word(lines, what, &word));
    word = text_lower(word + (word[0] == '.'));
    *letter = word[0];
    const bool whole =
        word[0] != '\0' && (word[1] == '\0' || word[1] == '.' || strncmp(word, "true", 4) == 0 ||
                            strncmp(word, "false", 5) == 0);
    return whole && strchr(letters, word[0]) != NULL
               ? STATUS_OK
               : FAIL_AT(lines, "expected %s, one of the letters '%s', not '%.40s'", what, letters,
                         word);
}

static Status refuse(const Lines *lines, bool asked, const char *feature)
{
    return asked ? FAIL_AT(lines, "assay-sparse does not support %s", feature) : STATUS_OK;
}

static Status read_operation(Lines *lines, Perf *perf)
{
    char *word = NULL;
    char letter = 0;

    TRY(next_integer(lines, "the columns of the process grid", 0, INT_MAX, &perf->grid_columns));
    TRY(next_letter(lines, "whether to use one-sided MPI", "tf", &letter));
    perf->one_sided = letter == 't';
    TRY(next_word(lines, "the operation", &word));
    TRY(refuse(lines, strcasecmp(word, "dbcsr_multiply") != 0, "any operation but dbcsr_multiply"));
    for (int k = 0; k < 3; k++) {
        TRY(next_integer(lines, "a size of the matrices", 1, INT_MAX, &perf->length[k]));
    }
    for (int k = 0; k < 3; k++) {
        TRY(next_real(lines, "a sparsity", 0, 100, &perf->absent[k]));
        perf->absent[k] /= perf->absent[k] > 1 ? 100 : 1;
    }
    for (int k = 0; k < 2; k++) {
        TRY(next_letter(lines, "a transposition", "ntc", &letter));
        perf->transposed[k] = letter != 'n';
    }
    for (int k = 0; k < 3; k++) {
        TRY(next_letter(lines, "a symmetry", "nsahk", &letter));
        TRY(refuse(lines, letter != 'n', "symmetric storage (a symmetry other than N)"));
    }
    return STATUS_OK;
}

static Status read_scalars(Lines *lines, Perf *perf)
{
    double imaginary = 0; /* DBCSR ignores it for real matrices */
    int number = 0;
    char letter = 0;

    TRY(next_integer(lines, "the data type", 0, 100, &number));
    TRY(refuse(lines, number != 3,
               "single precision or complex numbers (a data type other than 3)"));
    for (int k = 0; k < 2; k++) {
        TRY(next_real(lines, "alpha or beta", -1e100, 1e100, k == 0 ? &perf->alpha : &perf->beta));
        TRY(next_real(lines, "its imaginary part", -1e100, 1e100, &imaginary));
    }
    for (int k = 0; k < 6; k++) {
        TRY(next_integer(lines, "a limit", 0, INT_MAX, &number));
        TRY(refuse(lines, number != 0 && number != (k % 2 == 0 ? 1 : perf->length[k / 2]),
                   "limits on rows, columns or k"));
    }
    TRY(next_letter(lines, "whether to retain the sparsity", "tf", &letter));
    TRY(refuse(lines, letter == 't', "retaining the sparsity of C"));
    return next_integer(lines, "the repetitions", 1, 1000000, &perf->repetitions);
}

static Status read_sizes_and_checksums(Lines *lines, Perf *perf)
{
    char letter = 0;

    for (int k = 0; k < 3; k++) {
        TRY(next_integer(lines, "a count of block sizes", 1, MAX_SIZE_PAIRS, &perf->pairs[k]));
    }
    for (int k = 0; k < 3; k++) {
        for (int pair = 0; pair < perf->pairs[k]; pair++) {
            TRY(next_integer(lines, "a multiplicity", 1, INT_MAX, &perf->pair[k][pair][0]));
            TRY(next_integer(lines, "a block size", 1, MAX_BLOCK_SIZE, &perf->pair[k][pair][1]));
        }
    }
    TRY(next_letter(lines, "whether to compare checksums", "tf", &letter));
    perf->checked = letter == 't';
    TRY(next_real(lines, "their tolerance", 0, 1e300, &perf->tolerance));
    TRY(next_real(lines, "the checksum", -1e300, 1e300, &perf->checksum[0]));
    return next_real(lines, "the position checksum", -1e300, 1e300, &perf->checksum[1]);
}

static Status read_all(Lines *lines, const char *path, Perf *perf)
{
    char *word = NULL;

    TRY(lines_open(lines, path, 1e6));
    TRY(read_operation(lines, perf));
    TRY(read_scalars(lines, perf));
    TRY(read_sizes_and_checksums(lines, perf));
    return next_word(lines, "", &word) == STATUS_OK
               ? FAIL_AT(lines, "'%.40s' follows the last checksum", word)
               : lines->status;
}

Status perf_read(const char *path, Perf *perf)
{
    Lines lines = {0};
    const Status status = read_all(&lines, path, perf);

    lines_close(&lines);
    return status;
}
