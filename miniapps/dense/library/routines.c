/* What libassay_pblas.so exports. A call that is not taken, a faulty one included, goes to the next
 * library that has the routine. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for RTLD_NEXT */
#include "dense/library/offload.h"

#include "linalg/blacs.h"

#include <ctype.h>
#include <dlfcn.h>
#include <pthread.h>

typedef void Dgemm(const char *form_a, const char *form_b, const int *m, const int *n, const int *k,
                   const double *alpha, const double *a, const int *lda, const double *b,
                   const int *ldb, const double *beta, double *c, const int *ldc, size_t, size_t);
Dgemm dgemm_;

static struct {
    Pdgemm *pdgemm;
    Pdsyrk *pdsyrk;
    Dgemm *dgemm;
} original;

/* They are always there: this library links both ScaLAPACK and BLAS, behind the program's own. */
static void find_originals(void)
{
    original.pdgemm = (Pdgemm *)dlsym(RTLD_NEXT, "pdgemm_");
    original.pdsyrk = (Pdsyrk *)dlsym(RTLD_NEXT, "pdsyrk_");
    original.dgemm = (Dgemm *)dlsym(RTLD_NEXT, "dgemm_");
}

static void know_originals(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, find_originals);
}

static bool read_form(const char *letter, bool *transposed)
{
    const int form = toupper((unsigned char)*letter);

    *transposed = form != 'N';
    return form == 'N' || form == 'T' || form == 'C';
}

/* False for a process that is not in the grid. */
static bool read_grid(const int *descriptor, Processes *grid)
{
    Cblacs_gridinfo(descriptor[DESCRIPTOR_CONTEXT], &grid->parts[0], &grid->parts[1],
                    &grid->place[0], &grid->place[1]);
    return grid->parts[0] > 0 && grid->place[0] >= 0;
}

/* Each process counts its share of the flops. */
static bool takes(Routine routine, Product *product, bool valid, Argument a, Argument b, Argument c)
{
    valid = valid && product_describe(product, a, b, c);

    const bool taken = valid && offload(product, c.descriptor[DESCRIPTOR_CONTEXT]);
    const int processes = product->grid.parts[0] * product->grid.parts[1];
    offload_count(routine, taken, processes > 0 ? product_flops(product) / processes : 0);
    return taken;
}

void pdgemm_(const char *form_a, const char *form_b, const int *m, const int *n, const int *k,
             const double *alpha, const double *a, const int *ia, const int *ja,
             const int *descriptor_a, const double *b, const int *ib, const int *jb,
             const int *descriptor_b, const double *beta, double *c, const int *ic, const int *jc,
             const int *descriptor_c)
{
    Product product = {.size = {*m, *n, *k}, .alpha = *alpha, .beta = *beta};
    const bool valid = read_grid(descriptor_a, &product.grid) &&
                       read_form(form_a, &product.transposed[0]) &&
                       read_form(form_b, &product.transposed[1]);

    know_originals();
    if (!takes(ROUTINE_PDGEMM, &product, valid,
               (Argument){.data = a, .row = *ia, .column = *ja, .descriptor = descriptor_a},
               (Argument){.data = b, .row = *ib, .column = *jb, .descriptor = descriptor_b},
               (Argument){.data = c, .row = *ic, .column = *jc, .descriptor = descriptor_c})) {
        original.pdgemm(form_a, form_b, m, n, k, alpha, a, ia, ja, descriptor_a, b, ib, jb,
                        descriptor_b, beta, c, ic, jc, descriptor_c);
    }
}

void pdsyrk_(const char *triangle, const char *form, const int *n, const int *k,
             const double *alpha, const double *a, const int *ia, const int *ja,
             const int *descriptor_a, const double *beta, double *c, const int *ic, const int *jc,
             const int *descriptor_c)
{
    const int half = toupper((unsigned char)*triangle);
    const Argument factor = {.data = a, .row = *ia, .column = *ja, .descriptor = descriptor_a};
    Product product = {.size = {*n, *n, *k},
                       .alpha = *alpha,
                       .beta = *beta,
                       .shape = half == 'U' ? SHAPE_UPPER : SHAPE_LOWER};
    const bool valid = read_grid(descriptor_a, &product.grid) &&
                       read_form(form, &product.transposed[0]) && (half == 'U' || half == 'L');

    know_originals();
    product.transposed[1] = !product.transposed[0];
    if (!takes(ROUTINE_PDSYRK, &product, valid, factor, factor,
               (Argument){.data = c, .row = *ic, .column = *jc, .descriptor = descriptor_c})) {
        original.pdsyrk(triangle, form, n, k, alpha, a, ia, ja, descriptor_a, beta, c, ic, jc,
                        descriptor_c);
    }
}

enum { DESCRIPTOR_LENGTH = 9 };

/* A plain matrix is one on a grid of one process. */
static Argument whole(const double *data, bool transposed, int rows, int columns, int stride,
                      int descriptor[DESCRIPTOR_LENGTH])
{
    const int filled[DESCRIPTOR_LENGTH] = {
        1, 0, transposed ? columns : rows, transposed ? rows : columns, 1, 1, 0, 0, stride};

    for (int k = 0; k < DESCRIPTOR_LENGTH; k++) {
        descriptor[k] = filled[k];
    }
    return (Argument){.data = data, .row = 1, .column = 1, .descriptor = descriptor};
}

void dgemm_(const char *form_a, const char *form_b, const int *m, const int *n, const int *k,
            const double *alpha, const double *a, const int *lda, const double *b, const int *ldb,
            const double *beta, double *c, const int *ldc, size_t length_a, size_t length_b)
{
    Product product = {
        .grid = {.parts = {1, 1}}, .size = {*m, *n, *k}, .alpha = *alpha, .beta = *beta};
    const bool valid =
        read_form(form_a, &product.transposed[0]) && read_form(form_b, &product.transposed[1]);
    int descriptors[3][DESCRIPTOR_LENGTH];

    (void)length_a, (void)length_b; /* callers in C often leave them out */
    know_originals();
    if (offload_is_under_way() ||
        !takes(ROUTINE_DGEMM, &product, valid,
               whole(a, product.transposed[0], *m, *k, *lda, descriptors[0]),
               whole(b, product.transposed[1], *k, *n, *ldb, descriptors[1]),
               whole(c, false, *m, *n, *ldc, descriptors[2]))) {
        original.dgemm(form_a, form_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc, 1, 1);
    }
}
