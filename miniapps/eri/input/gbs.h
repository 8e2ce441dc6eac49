/* Basis sets in Gaussian's format: shipped ones, .gbs files, and a job's Gen section. */
#pragma once

#include "eri/input/molecule.h"

/* The file of a shipped set, by any of its spellings; else NULL. */
const char *basis_file_of(const char *name);

/* Whether a route's word names some basis set, shipped or not. */
bool looks_like_a_basis(const char *word);

/* Says why a name is no shipped set, and returns STATUS_BAD_INPUT. */
Status refuse_basis(const char *name);

/* Gives every atom a shipped set, or a .gbs file's; and the shells that are unset their usual form.
 */
Status basis_assign(const char *name, Molecule *molecule);

/* Reads a Gen section, up to its blank line. Unless it is `used`, no atom gets its shells. */
Status basis_read_section(Text *text, bool used, Molecule *molecule);
