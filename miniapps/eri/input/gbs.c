/* A basis is a series of blocks: a line of centres, then shells or a set's name, then "****". */
#include "eri/input/gbs.h"

#include "base/memory.h"
#include "base/platform.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_CONTRACTIONS = 200000 };

typedef struct {
    Text *text;
    Molecule *molecule;
    const bool *allowed; /* the atoms that this text may give shells to; NULL for all */
    bool *chosen;        /* those that the present block is for */
    bool any_chosen;
    Words words;
} Reader;

static Status read_path(const char *path, const bool *allowed, Molecule *molecule);

static Status read_shipped(const char *name, const bool *allowed, Molecule *molecule)
{
    if (basis_file_of(name) == NULL) {
        return refuse_basis(name);
    }
    char *folder = platform_input_folder("eri");
    char *path = memory_printf("%s/basis/%s.gbs", folder, basis_file_of(name));
    const Status status = read_path(path, allowed, molecule);

    free(path);
    free(folder);
    return status;
}

/* Elements, with a minus if they may be absent, or atoms' numbers; and then a 0. */
static Status read_centres(Reader *reader, const Line *line)
{
    const Molecule *molecule = reader->molecule;
    const Words *words = &reader->words;

    words_of(line->text, ",", &reader->words);
    memset(reader->chosen, 0, (size_t)molecule->atoms);
    reader->any_chosen = false;
    for (int k = 0; k < words->count && strcmp(words->word[k], "0") != 0; k++) {
        const char *word = words->word[k] + (words->word[k][0] == '-');
        int number = 0;
        const bool numbered = is_whole_number(word, &number);
        const int element = numbered ? 0 : element_of(word, strlen(word));
        if (numbered ? number > molecule->atoms : element == 0) {
            return FAIL_AT(
                line, "expected the elements or atoms that the next shells are for, not '%.20s'",
                words->word[k]);
        }
        for (int atom = 0; atom < molecule->atoms; atom++) {
            if ((atom + 1 == number || molecule->atom[atom].element == element) &&
                (reader->allowed == NULL || reader->allowed[atom])) {
                reader->chosen[atom] = reader->any_chosen = true;
            }
        }
    }
    return STATUS_OK;
}

static Status read_primitive(Reader *reader, double scale, Contraction *shells, int count)
{
    const Line *line = text_take(reader->text);
    double number[4];

    words_of(line->text, ",", &reader->words);
    for (int k = 0; k <= count; k++) {
        if (reader->words.count != count + 1 ||
            !text_to_number(reader->words.word[k], &number[k]) || !isfinite(number[k])) {
            return FAIL_AT(line, "expected an exponent and %d coefficient%s", count,
                           count > 1 ? "s" : "");
        }
    }
    number[0] *= scale * scale;
    if (!(number[0] >= 1e-6 && number[0] <= 1e10)) {
        return FAIL_AT(line, "an exponent must be from 1e-6 to 1e10");
    }
    for (int k = 0; k < count; k++) {
        Contraction *shell = &shells[k];
        shell->exponent[shell->primitives] = number[0];
        shell->coefficient[shell->primitives] = number[k + 1];
        shell->primitives += number[k + 1] != 0;
    }
    return STATUS_OK;
}

static Status add_to_chosen(Reader *reader, const Line *line, Contraction *shell)
{
    if (reader->any_chosen && shell->l > 3) {
        return FAIL_AT(line, "this basis has g shells or higher, and only s to f are supported");
    }
    if (reader->any_chosen && shell->primitives == 0) {
        return FAIL_AT(line, "all the coefficients of this shell are zero");
    }
    for (shell->atom = 0; shell->atom < reader->molecule->atoms && reader->any_chosen;
         shell->atom++) {
        if (reader->molecule->contractions == MAX_CONTRACTIONS) {
            return FAIL_AT(line, "there are more shells than the limit of %d", MAX_CONTRACTIONS);
        }
        if (reader->chosen[shell->atom]) {
            molecule_add_contraction(reader->molecule, shell);
        }
    }
    return STATUS_OK;
}

/* "SP 3 1.00": its type, its primitives, and a factor whose square scales their exponents. */
static Status read_shell(Reader *reader, const Line *line)
{
    static const char letters[] = "spdfghik";
    const char *type = strcmp(reader->words.word[0], "l") == 0 ? "sp" : reader->words.word[0];
    const int count = (int)strlen(type);
    Contraction shells[3] = {{0}};
    int primitives = 0;
    double scale = 1;

    for (int k = 0; k < count; k++) {
        shells[k].l = (int)(strchr(letters, type[k]) - letters);
    }
    if (!is_whole_number(reader->words.word[1], &primitives) || primitives < 1 ||
        primitives > MAX_PRIMITIVES ||
        (reader->words.count > 2 &&
         !(text_to_number(reader->words.word[2], &scale) && scale > 0))) {
        return FAIL_AT(
            line, "expected a shell's type, from 1 to %d primitives, and a scale factor above 0",
            MAX_PRIMITIVES);
    }
    for (int k = 0; k < primitives; k++) {
        TRY(read_primitive(reader, scale, shells, count));
    }
    for (int k = 0; k < count; k++) {
        TRY(add_to_chosen(reader, line, &shells[k]));
    }
    return STATUS_OK;
}

static bool ends_block(const Line *line)
{
    return line->text[0] == '*' || line->text[0] == '+';
}

/* It has no closing line, so it runs to the next line of two words that ends in 0. */
static Status skip_core_potential(Reader *reader, const Line *line)
{
    if (reader->any_chosen) {
        return FAIL_AT(line, "this element needs a core potential, and those are not supported");
    }
    do {
        words_of(text_peek(reader->text)->text, ",", &reader->words);
    } while (!(reader->words.count == 2 && strcmp(reader->words.word[1], "0") == 0) &&
             !is_blank(text_take(reader->text)));
    return STATUS_OK;
}

static Status read_block(Reader *reader, bool whole_file)
{
    const Words *words = &reader->words;

    TRY(read_centres(reader, text_take(reader->text)));
    while (!whole_file || text_skip_blanks(reader->text)) {
        const Line *line = text_peek(reader->text);
        if (is_blank(line) || ends_block(line)) {
            break;
        }
        words_of(text_take(reader->text)->text, ",", &reader->words);
        if (is_listed(words->word[0], strlen(words->word[0]), "s p d f g h i k l sp spd")) {
            TRY(read_shell(reader, line));
        } else if (words->count == 3 && !looks_like_a_basis(words->word[0]) &&
                   element_of(words->word[0], strlen(words->word[0])) > 0) {
            return skip_core_potential(reader, line);
        } else if (words->count != 1 || !looks_like_a_basis(words->word[0])) {
            return FAIL_AT(line, "expected a shell, the name of a basis set, or ****");
        } else if (read_shipped(words->word[0], reader->chosen, reader->molecule) != STATUS_OK) {
            return FAIL_AT(line, "%s", failure_message());
        }
    }
    return STATUS_OK;
}

/* In a job, a blank line ends the section; but one from an included file may have them between
 * blocks. */
static Status read_blocks(Text *text, const bool *allowed, bool whole_file, Molecule *molecule)
{
    Reader *reader = memory_small(1, sizeof *reader);
    Status status = STATUS_OK;

    *reader = (Reader){.text = text,
                       .molecule = molecule,
                       .allowed = allowed,
                       .chosen = memory_small((size_t)molecule->atoms, sizeof(bool))};
    while (status == STATUS_OK) {
        const bool included = text_peek(text)->path != text->path[0];
        if (whole_file || included ? !text_skip_blanks(text) : is_blank(text_peek(text))) {
            break;
        }
        if (ends_block(text_peek(text))) {
            text_take(text);
        } else {
            status = read_block(reader, whole_file || included);
        }
    }
    free(reader->chosen);
    free(reader);
    return status;
}

static Status read_path(const char *path, const bool *allowed, Molecule *molecule)
{
    Text text;
    Status status = text_read(&text, path);

    status = status == STATUS_OK ? read_blocks(&text, allowed, true, molecule) : status;
    text_free(&text);
    return status;
}

static void set_forms(Molecule *molecule, ShellForm d)
{
    molecule->form[0] = molecule->form[0] != SHELLS_UNSET ? molecule->form[0] : d;
    molecule->form[1] = molecule->form[1] != SHELLS_UNSET ? molecule->form[1] : SHELLS_PURE;
}

Status basis_assign(const char *name, Molecule *molecule)
{
    const bool own_file = basis_file_of(name) == NULL && strpbrk(name, "./") != NULL;
    const char *file = basis_file_of(name);

    if (name != molecule->basis) {
        snprintf(molecule->basis, sizeof molecule->basis, "%s",
                 strrchr(name, '/') != NULL ? strrchr(name, '/') + 1 : name);
    }
    set_forms(molecule,
              file != NULL && (file[0] == '3' || file[0] == '6') ? SHELLS_CARTESIAN : SHELLS_PURE);
    return own_file ? read_path(name, NULL, molecule) : read_shipped(name, NULL, molecule);
}

Status basis_read_section(Text *text, bool used, Molecule *molecule)
{
    if (!text_skip_blanks(text)) {
        return FAIL_AT(text_peek(text), "the route says Gen, and the file ends with no basis");
    }
    bool *none = used ? NULL : memory_small((size_t)molecule->atoms, sizeof *none);
    const Status status = read_blocks(text, none, false, molecule);

    set_forms(molecule, SHELLS_PURE);
    free(none);
    return status;
}
