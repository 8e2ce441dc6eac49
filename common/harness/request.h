/* What the user asked for: the command line, laid over a case file, laid over the defaults. */
#pragma once

#include "harness/app.h"
#include "harness/case.h"

typedef enum { ASK_RUN, ASK_HELP, ASK_VERSION } Ask;

typedef struct {
    const App *app;
    Ask ask;
    CommonSettings common;
    void *app_settings;
    Settings settings; /* both of the above */
    const Workload *workload;
    const char *based_on; /* the CASE or FILE argument */
    Case from;
    Label hash;     /* of the problem that will run */
    bool as_stated; /* it is the case file's problem, so the file's expected values apply */
    bool frozen;    /* and the file has a version and the right hash */
} Request;

Status request_parse(Request *request, const App *app, int argc, char **argv);
void request_destroy(Request *request);

/* Sets the job's variant and kernels. A CPU that helps a GPU takes its own variant of that name, if
 * it has one. */
Status request_variant(Request *request, Backend backend, Job *job);

void request_print_help(const Request *request);
