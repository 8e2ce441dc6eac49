/* The checks of each task. They are collective. */
#pragma once

#include "dense/input/matrices.h"
#include "dense/method/correlation/correlation.h"
#include "verify/report.h"

Status correlation_check(Report *report, const Correlation *correlation);

/* `found` is this process's part of the result, in host memory. It spoils the C of `on_host`. */
void products_check(Report *report, Products *products, Matrix found);
