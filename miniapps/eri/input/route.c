/* Every keyword is either known to leave the Hartree-Fock energy as it is, or refused. */
#include "eri/input/job.h"

#include "eri/input/gbs.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const char IDLE[] = "sp scf symm symmetry nosymm nosymmetry pop population test gfinput "
                           "gfprint density output punch maxdisk "
                           "formcheck fchk archive name temperature pressure transformation prop";
static const char AFTER_HARTREE_FOCK[] =
    "mp2 mp3 mp4 mp4sdq mp4sdtq mp5 ccd ccsd qcisd cis cid cisd bd eomccsd eom td";
static const char JOB_TYPES[] =
    "opt fopt popt freq frequency polar nmr force irc scan stable volume";
static const char FUNCTIONALS[] = "b3lyp blyp pbe pbe0 pbepbe pbe1pbe b3pw91 bp86 b3p86 m06 m062x "
                                  "m06l m052x m11 mn15 wb97 wb97x wb97xd "
                                  "cam-b3lyp lc-wpbe hseh1pbe tpssh tpsstpss svwn lsda apfd b97d "
                                  "b97d3 b2plyp mpw1pw91 bhandhlyp x3lyp";

/* Keywords of which only these options are harmless. */
static const struct {
    const char *keywords, *options;
} PARTLY_IDLE[] = {
    {"guess", "read harris huckel core indo am1 sad save always never tcheck nosymm"},
    {"int integral", "grid ultrafine ultrafinegrid fine finegrid superfine superfinegrid coarse "
                     "coarsegrid acc2e nobasistransform"},
    {"geom geometry", "connectivity connect modredundant nocrowd nodistance noangle distance angle "
                      "dihedral printinputorient"},
    {"iop", "3/33 3/36 5/33 6/7 6/33 2/9 2/11"},
};

void list_append(char list[LIST_LENGTH], const char *word)
{
    const size_t used = strlen(list);
    snprintf(list + used, LIST_LENGTH - used, "%s%.60s", used > 0 ? ", " : "", word);
}

typedef struct {
    const Line *line;
    const char *word;
    size_t length; /* of the name, before its options */
} Keyword;

static bool is_one_of(Keyword keyword, const char *list)
{
    return is_listed(keyword.word, keyword.length, list);
}

/* Matches a keyword after a prefix, such as the R of RMP2. */
static bool is_one_of_after(Keyword keyword, const char *prefix, const char *list)
{
    const size_t skipped = strlen(prefix);
    return strncmp(keyword.word, prefix, skipped) == 0 && keyword.length > skipped &&
           is_listed(keyword.word + skipped, keyword.length - skipped, list);
}

/* Steps through "=(a, b=1)". Returns the length of the next option's name, which is 0 at the end.
 */
static size_t next_option(const char **rest)
{
    *rest += strspn(*rest, "=(),");
    return strcspn(*rest, "=(),");
}

static bool has_option(Keyword keyword, const char *list)
{
    const char *rest = keyword.word + keyword.length;
    bool found = false;

    for (size_t length = 0; (length = next_option(&rest)) > 0; rest += strcspn(rest, ",")) {
        found = found || is_listed(rest, length, list);
    }
    return found;
}

static Status check_options(Keyword keyword, const char *allowed)
{
    const char *rest = keyword.word + keyword.length;

    for (size_t length = 0; (length = next_option(&rest)) > 0; rest += strcspn(rest, ",")) {
        if (!is_listed(rest, length, allowed)) {
            return FAIL_AT(
                keyword.line,
                "the option '%.*s' of %.*s is not supported, and might change the energy",
                (int)smaller((int64_t)length, 40), rest, (int)keyword.length, keyword.word);
        }
    }
    return STATUS_OK;
}

static Status refuse_other_questions(Keyword keyword)
{
    static const char *const prefixes[] = {"", "r", "u", "ro"};
    const char *cause = NULL;

    for (int k = 0; k < COUNT_OF(prefixes); k++) {
        if (is_one_of_after(keyword, prefixes[k], FUNCTIONALS)) {
            cause = "is DFT; only Hartree-Fock is supported";
        } else if (k >= 2 && (is_one_of_after(keyword, prefixes[k], AFTER_HARTREE_FOCK) ||
                              is_one_of_after(keyword, prefixes[k], "hf"))) {
            cause = "is an open-shell method; only restricted Hartree-Fock is supported";
        }
    }
    if (is_one_of(keyword, "scrf")) {
        cause = "puts the molecule in a solvent; only the gas phase is supported";
    } else if (is_one_of(keyword, "genecp pseudo")) {
        cause = "asks for core potentials, which are not supported";
    } else if (is_one_of(keyword, "geom geometry") &&
               has_option(keyword, "check checkpoint allcheck allcheckpoint")) {
        cause = "takes the geometry from a checkpoint; put it in the job";
    }
    return cause != NULL ? FAIL_AT(keyword.line, "'%.60s' %s", keyword.word, cause) : STATUS_OK;
}

static Status take_basis(Keyword keyword, bool *has_basis, Route *route)
{
    const bool general = is_one_of(keyword, "gen");

    if (*has_basis) {
        return FAIL_AT(keyword.line, "'%.60s' is a second basis", keyword.word);
    }
    if (!general && basis_file_of(keyword.word) == NULL) {
        (void)refuse_basis(keyword.word); /* The message gets the line below. */
        return FAIL_AT(keyword.line, "%s", failure_message());
    }
    *has_basis = true;
    snprintf(route->basis, sizeof route->basis, "%s", general ? "" : keyword.word);
    return STATUS_OK;
}

static Status take_keyword(Keyword keyword, bool *has_basis, Route *route)
{
    TRY(refuse_other_questions(keyword));
    route->skipped_sections += has_option(keyword, "connectivity connect") +
                               has_option(keyword, "modredundant modredun addredundant");
    for (int k = 0; k < COUNT_OF(PARTLY_IDLE); k++) {
        if (is_one_of(keyword, PARTLY_IDLE[k].keywords)) {
            list_append(route->idle, keyword.word);
            return check_options(keyword, PARTLY_IDLE[k].options);
        }
    }
    if (is_one_of(keyword, "5d 6d 7f 10f")) {
        route->form[keyword.word[keyword.length - 1] == 'f'] =
            is_one_of(keyword, "5d 7f") ? SHELLS_PURE : SHELLS_CARTESIAN;
    } else if (is_one_of(keyword, "units unit")) {
        route->length_unit = has_option(keyword, "au bohr") ? 1 : route->length_unit;
        route->angle_unit = has_option(keyword, "rad radians") ? 1 : route->angle_unit;
        return check_options(keyword,
                             "au bohr ang angs angstrom angstroms deg degrees rad radians");
    } else if (is_one_of(keyword, IDLE)) {
        list_append(route->idle, keyword.word);
    } else if (is_one_of(keyword, JOB_TYPES) || is_one_of(keyword, AFTER_HARTREE_FOCK) ||
               is_one_of_after(keyword, "r", AFTER_HARTREE_FOCK)) {
        list_append(route->further, keyword.word);
    } else if (is_one_of(keyword, "gen") || looks_like_a_basis(keyword.word)) {
        return take_basis(keyword, has_basis, route);
    } else if (!is_one_of(keyword, "hf rhf")) {
        return FAIL_AT(keyword.line,
                       "unknown keyword '%.60s'; it might change the energy, so remove it to go on",
                       keyword.word);
    }
    return STATUS_OK;
}

/* "SCF = Tight" and "Opt (Tight)" are one keyword each. */
static void close_up(const char *text, char *closed)
{
    for (const char *start = closed; *text != '\0'; text++) {
        const char next = text[strspn(text, " \t")];
        if (!isspace((unsigned char)*text) ||
            !(next == '=' || next == '(' || (closed > start && closed[-1] == '='))) {
            *closed++ = *text;
        }
    }
    *closed = '\0';
}

static Status take_line(const Line *line, bool *has_basis, Route *route)
{
    char closed[MAX_LINE_LENGTH + 1];
    const bool marked = line->text[0] == '#';
    Words words;

    close_up(line->text + marked, closed);
    words_of(closed, ",/", &words);
    for (int k = 0; k < words.count; k++) {
        const Keyword keyword = {
            .line = line, .word = words.word[k], .length = strcspn(words.word[k], "=(")};
        if (!(marked && k == 0 && is_one_of(keyword, "p n t"))) {
            TRY(take_keyword(keyword, has_basis, route));
        }
    }
    return STATUS_OK;
}

Status route_read(Text *text, const Link0 *link0, Route *route)
{
    bool has_basis = false;

    *route =
        (Route){.basis = "sto-3g", .length_unit = 1 / BOHR_IN_ANGSTROM, .angle_unit = M_PI / 180};
    while (text_skip_blanks(text) && text_peek(text)->text[0] == '%') {
        const char *line = text_take(text)->text;
        if (link0_kind(line) == LINK0_OTHER || !link0->used[link0_kind(line)]) {
            list_append(route->idle, line);
        }
    }
    if (text_peek(text)->text[0] != '#') {
        return FAIL_AT(
            text_peek(text),
            "expected the route, which begins with #; a file of coordinates must end in .xyz");
    }
    while (!is_blank(text_peek(text))) {
        TRY(take_line(text_take(text), &has_basis, route));
    }
    return STATUS_OK;
}
