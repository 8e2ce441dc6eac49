/* Preloaded, it loses every non-blocking message, as a broken network would. */
#include <mpi.h>

int MPI_Isend(const void *data, int count, MPI_Datatype type, int rank, int tag, MPI_Comm group,
              MPI_Request *request)
{
    *request = MPI_REQUEST_NULL;
    return MPI_SUCCESS;
}
