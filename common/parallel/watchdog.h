/* Ends the job, with a message that names the transport, if communication hangs or fails in the
 * background. Until it is started, as in a library, it does nothing. */
#pragma once

#include "parallel/communicator.h"

/* A rank may wait this long for one operation. */
void watchdog_start(const Team *team, int64_t seconds);
void watchdog_stop(void);

/* These go around each call to a transport. The communicator is watched until the next one is, or
 * until it is forgotten. */
void watchdog_begin_wait(const Communicator *comm);
void watchdog_end_wait(void);
void watchdog_forget(const Communicator *comm);
