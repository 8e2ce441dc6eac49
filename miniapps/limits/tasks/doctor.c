/* Gathers the facts for the diagnosis, and prints its findings. */
#include "limits/method/diagnosis.h"

#include "base/json.h"
#include "base/memory.h"
#include "limits/tasks/measure.h"
#include "output/table.h"

#include <stdlib.h>
#include <string.h>

static bool ranks_read_back(const char *path, int ranks)
{
    int *numbers = memory_small((size_t)ranks, sizeof *numbers);
    const hid_t file = H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT);
    const hid_t dataset = H5Dopen2(file, "/ranks", H5P_DEFAULT);
    bool whole = H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, numbers) >= 0;

    for (int rank = 0; rank < ranks; rank++) {
        whole = whole && numbers[rank] == rank + 1;
    }
    H5Dclose(dataset);
    H5Fclose(file);
    free(numbers);
    return whole;
}

/* In the working folder, where results go. The file never gets its name. */
static Status try_parallel_hdf5(const Team *team)
{
    const int number = team->rank + 1;
    OutputFile output;

    TRY(output_begin_together(team, &output, "assay-doctor.h5", true));
    H5File file = h5_create_together(team, &output);
    h5_table(&file, "/ranks", H5T_NATIVE_INT, team->size, 0, (Range){team->rank, 1}, &number);
    Status status = team_agree(team, h5_close(&file));
    if (status == STATUS_OK && team->rank == 0 && !ranks_read_back(output.temporary, team->size)) {
        status = FAIL(STATUS_CANNOT_RUN, "what the ranks wrote does not read back");
    }
    status = team_agree(team, status);
    output_discard(&output);
    return status;
}

static RankFacts facts_of(const Machine *machine)
{
    RankFacts facts = {
        .node_ranks = machine->team->node_size,
        .placement = machine->placement,
        .gpu = machine->gpu,
        .mpi_takes_gpu_memory =
            machine->config.transport != TRANSPORT_STAGED && comm_mpi_is_gpu_aware(),
    };

    snprintf(facts.host, sizeof facts.host, "%.255s", machine->team->host);
    if (try_parallel_hdf5(machine->team) != STATUS_OK) {
        snprintf(facts.hdf5_error, sizeof facts.hdf5_error, "%.255s", failure_message());
    }
    return facts;
}

static json_t *describe_rank(const RankFacts *facts)
{
    const GpuSurvey *gpu = &facts->gpu;
    json_t *card =
        gpu->uuid[0] == '\0'
            ? json_null()
            : MAKE_OBJECT({"model", text_to_json(gpu->name)}, {"uuid", json_string(gpu->uuid)},
                          {"architecture", json_integer(gpu->architecture)},
                          {"visible", json_integer(gpu->count)},
                          {"stand_in", json_boolean(gpu->stand_in)},
                          {"fp32_per_fp64", json_integer(gpu->fp32_per_fp64)},
                          {"free_bytes", number_to_json(gpu->free_bytes)},
                          {"usable", json_boolean(gpu_judge(gpu).state == GPU_USABLE)});

    return MAKE_OBJECT({"host", text_to_json(facts->host)},
                       {"cpus", json_string(facts->placement.cpus)},
                       {"threads", json_integer(facts->placement.threads)}, {"gpu", card});
}

static void print_findings(const json_t *findings, const RankFacts *ranks, int count)
{
    size_t index = 0;
    const json_t *finding = NULL;

    printf("\n  %4s  %-20s %-14s %7s  %s\n", "rank", "host", "CPUs", "threads", "GPU");
    for (int rank = 0; rank < count; rank++) {
        const RankFacts *facts = &ranks[rank];
        printf("  %4d  %-20s %-14s %7d  %s %s\n", rank, facts->host, facts->placement.cpus,
               facts->placement.threads, facts->gpu.uuid[0] != '\0' ? facts->gpu.name : "none",
               facts->gpu.uuid);
    }
    putchar('\n');
    json_array_foreach (findings, index, finding) {
        const json_t *affected = json_object_get(finding, "ranks");
        char which[64] = "";
        if (json_array_size(affected) > 0 && json_array_size(affected) < (size_t)count) {
            snprintf(which, sizeof which, " (%zu of %d ranks, the first is %lld)",
                     json_array_size(affected), count,
                     (long long)json_integer_value(json_array_get(affected, 0)));
        }
        table_row(member_text(finding, "level"), "%s: %s%s", member_text(finding, "topic"),
                  member_text(finding, "finding"), which);
        if (json_is_string(json_object_get(finding, "fix"))) {
            table_row("", "fix: %s", member_text(finding, "fix"));
        }
    }
    putchar('\n');
}

static Status examine(const RankFacts *ranks, int count, const CommonSettings *common)
{
    json_t *findings = doctor_diagnose(ranks, count, (BackendChoice)common->backend);
    json_t *document = MAKE_OBJECT({"findings", findings}, {"ranks", json_array()});
    Status status = STATUS_OK;

    for (int rank = 0; rank < count; rank++) {
        json_array_append_new(json_object_get(document, "ranks"), describe_rank(&ranks[rank]));
    }
    if (common->json) {
        print_json(document);
    } else {
        print_findings(findings, ranks, count);
    }
    fflush(stdout);
    for (size_t k = 0; k < json_array_size(findings) && status == STATUS_OK; k++) {
        const json_t *finding = json_array_get(findings, k);
        if (strcmp(member_text(finding, "level"), "error") == 0) {
            status = FAIL(STATUS_CANNOT_RUN, "%s", member_text(finding, "finding"));
        }
    }
    json_decref(document);
    return status;
}

Status doctor_command(const Machine *machine, const CommonSettings *common)
{
    const Team *team = machine->team;
    const RankFacts mine = facts_of(machine);
    RankFacts *ranks = team_allgather(team, &mine, sizeof mine);
    const Status status = team->rank == 0 ? examine(ranks, team->size, common) : STATUS_OK;

    free(ranks);
    return team_agree(team, status);
}
