/* The checks of the downloaded particles. They are collective. */
#pragma once

#include "problem.h"

void check_conservation(Job *job);
Status check_forces(Job *job);
