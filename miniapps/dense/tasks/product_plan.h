/* Turns the options into a product, and finds the bare library's part of it. */
#pragma once

#include "dense/tasks/settings.h"

/* Leaves the matrices with no data, and the descriptors with no context. */
Status products_plan(Job *job, Plan *plan, bool symmetric);

Status baseline_create(Products *products);

/* Returns the flops that this is worth, counted as for the product. */
double baseline_run(const Products *products);
