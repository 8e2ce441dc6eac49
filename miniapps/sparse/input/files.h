/* Users' symmetric matrices, and their block sizes. Rank 0 reads. All calls are collective. */
#pragma once

#include "sparse/method/matrix/host.h"

/* What one pass over a file shows. */
typedef struct {
    int order;
    bool order_stated;
    bool one_triangle;
    int64_t entries;
    double largest;
} FileSurvey;

Status file_survey(const Team *team, const char *path, FileSurvey *survey);

/* From a file of sizes; with none, blocks of a convenient size. They must add up to `order`. */
Status file_dimension(const Team *team, const char *path, int order, Dimension *dimension);

Status file_load(Algebra *algebra, const char *path, const FileSurvey *survey,
                 const Dimension *dimension, BlockMatrix *matrix);
