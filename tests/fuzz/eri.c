#include "fuzz.h"

#include "eri/input/basis.h"
#include "eri/input/gbs.h"
#include "eri/input/job.h"

static void use_and_free(Status status, Molecule *molecule, const char *path)
{
    if (status == STATUS_OK && molecule_check(molecule, path) == STATUS_OK) {
        Basis basis = basis_create(molecule, -1);
        basis_free(&basis);
    }
    molecule_free(molecule);
}

static int has_every_cpu(const char *list)
{
    return 1;
}

static void read_job(const Team *team, const char *path)
{
    Molecule molecule = {0};
    Link0 link0 = {0};
    Route route;

    job_read_link0(path, (Hardware){.count_cpus = has_every_cpu, .gpus = 4}, &link0);
    use_and_free(job_read(path, NULL, &link0, &route, &molecule), &molecule, path);
}

static void read_xyz(const Team *team, const char *path)
{
    Molecule molecule = {0};

    (void)xyz_read(path, &molecule);
    molecule_free(&molecule);
}

static void read_basis(const Team *team, const char *path)
{
    Molecule molecule = {0};

    generate_waters(1, &molecule);
    use_and_free(basis_assign(path, &molecule), &molecule, path);
}

const FuzzedReader fuzzed_readers[] = {
    {.name = "job", .suffix = ".gjf", .read = read_job},
    {.name = "xyz", .suffix = ".xyz", .read = read_xyz},
    {.name = "basis", .suffix = ".gbs", .read = read_basis},
    {0},
};
