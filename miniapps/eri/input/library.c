/* The names of the shipped basis sets. */
#include "eri/input/gbs.h"

#include <ctype.h>
#include <string.h>

static const struct {
    const char *spellings; /* in lower case, with no hyphens */
    const char *file;
} LIBRARY[] = {
    {"sto3g", "sto-3g"},
    {"321g", "3-21g"},
    {"631g", "6-31g"},
    {"631g* 631g(d) 631g_d", "6-31g_d"},
    {"631g** 631g(d,p) 631g_d_p", "6-31g_d_p"},
    {"ccpvdz", "cc-pvdz"},
    {"ccpvtz", "cc-pvtz"},
    {"augccpvdz", "aug-cc-pvdz"},
    {"def2svp", "def2-svp"},
    {"def2tzvpp", "def2-tzvpp"},
};

enum { MAX_NAME_LENGTH = 32 };

static size_t plain_spelling(const char *name, char plain[MAX_NAME_LENGTH])
{
    size_t length = 0;

    for (; *name != '\0' && length + 1 < MAX_NAME_LENGTH; name++) {
        if (*name != '-' && *name != ' ') {
            plain[length++] = (char)tolower((unsigned char)*name);
        }
    }
    plain[length] = '\0';
    return length;
}

const char *basis_file_of(const char *name)
{
    char plain[MAX_NAME_LENGTH];
    const size_t length = plain_spelling(name, plain);

    for (int k = 0; k < COUNT_OF(LIBRARY); k++) {
        if (is_listed(plain, length, LIBRARY[k].spellings)) {
            return LIBRARY[k].file;
        }
    }
    return NULL;
}

bool looks_like_a_basis(const char *word)
{
    static const char *const starts[] = {"sto",  "321", "431", "621", "631", "ccp", "augcc", "def2",
                                         "lanl", "sdd", "tzv", "svp", "qzv", "d95", "cep"};
    char plain[MAX_NAME_LENGTH];
    bool found = false;

    plain_spelling(word, plain);
    for (int k = 0; k < COUNT_OF(starts); k++) {
        found = found || strncmp(plain, starts[k], strlen(starts[k])) == 0;
    }
    return found;
}

Status refuse_basis(const char *name)
{
    char plain[MAX_NAME_LENGTH];

    plain_spelling(name, plain);
    const char *reason =
        strstr(plain, "qz") != NULL || strstr(plain, "v5z") != NULL || strstr(plain, "v6z") != NULL
            ? "has g shells, and only s to f are supported"
        : strstr(plain, "lanl") != NULL || strstr(plain, "sdd") != NULL
            ? "needs core potentials, which are not supported"
            : "is not shipped; give it as a .gbs file, or through Gen";
    return FAIL(STATUS_BAD_INPUT,
                "the basis '%.40s' %s. There are STO-3G, 3-21G, 6-31G, 6-31G*, 6-31G**, cc-pVDZ, "
                "cc-pVTZ, aug-cc-pVDZ, def2-SVP and def2-TZVPP",
                name, reason);
}
