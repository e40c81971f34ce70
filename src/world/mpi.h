// MPI, loaded at run time and started once for the process. There are two binary interfaces: Open
// MPI's, whose handles are addresses, and MPICH's, whose handles are ints. Both travel in a
// register or a whole stack slot, so one set of prototypes serves. Zero a handle before MPI fills
// it.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/status.h"

typedef uintptr_t MpiHandle;
typedef void MpiCombine(void *from, void *into, int *count, void *type);

// clang-format off
#define IMPORTED_MPI_FUNCTIONS(X) \
  X(Abort, (MpiHandle comm, int code)) \
  X(Allgather, (const void *, int, MpiHandle, void *, int, MpiHandle, MpiHandle comm)) \
  X(Allreduce, (const void *, void *, int, MpiHandle type, MpiHandle op, MpiHandle comm)) \
  X(Bcast, (void *, int, MpiHandle type, int root, MpiHandle comm)) \
  X(Comm_dup, (MpiHandle, MpiHandle *)) \
  X(Comm_free, (MpiHandle *)) \
  X(Comm_rank, (MpiHandle, int *)) \
  X(Comm_set_errhandler, (MpiHandle, MpiHandle)) \
  X(Comm_size, (MpiHandle, int *)) \
  X(Comm_split, (MpiHandle, int colour, int key, MpiHandle *)) \
  X(Comm_split_type, (MpiHandle, int kind, int key, MpiHandle info, MpiHandle *)) \
  X(Comm_test_inter, (MpiHandle, int *)) \
  X(Error_string, (int, char *, int *)) \
  X(Finalize, (void)) \
  X(Finalized, (int *)) \
  X(Init_thread, (int *, char ***, int wanted, int *provided)) \
  X(Initialized, (int *)) \
  X(Iprobe, (int source, int tag, MpiHandle comm, int *found, void *status)) \
  X(Irecv, (void *, int, MpiHandle type, int source, int tag, MpiHandle comm, MpiHandle *)) \
  X(Isend, (const void *, int, MpiHandle type, int to, int tag, MpiHandle comm, MpiHandle *)) \
  X(Op_create, (MpiCombine *, int commutes, MpiHandle *)) \
  X(Op_free, (MpiHandle *)) \
  X(Recv, (void *, int, MpiHandle type, int source, int tag, MpiHandle comm, void *status)) \
  X(Reduce, (const void *, void *, int, MpiHandle type, MpiHandle op, int root, MpiHandle comm)) \
  X(Reduce_scatter_block, (const void *, void *, int, MpiHandle type, MpiHandle op, MpiHandle)) \
  X(Request_free, (MpiHandle *)) \
  X(Send, (const void *, int, MpiHandle type, int to, int tag, MpiHandle comm)) \
  X(Sendrecv, (const void *, int, MpiHandle, int to, int, void *, int, MpiHandle, int source, int, \
               MpiHandle comm, void *status)) \
  X(Test, (MpiHandle *, int *done, void *status)) \
  X(Wait, (MpiHandle *, void *status))

// Our name, the standard's, Open MPI's symbol and MPICH's value.
#define IMPORTED_MPI_HANDLES(X) \
  X(comm_world, MPI_COMM_WORLD, "ompi_mpi_comm_world", 0x44000000) \
  X(comm_null, MPI_COMM_NULL, "ompi_mpi_comm_null", 0x04000000) \
  X(info_null, MPI_INFO_NULL, "ompi_mpi_info_null", 0x1c000000) \
  X(errors_return, MPI_ERRORS_RETURN, "ompi_mpi_errors_return", 0x54000001) \
  X(sum, MPI_SUM, "ompi_mpi_op_sum", 0x58000003) \
  X(byte, MPI_BYTE, "ompi_mpi_byte", 0x4c00010d) \
  X(uint16, MPI_UINT16_T, "ompi_mpi_uint16_t", 0x4c00023c) \
  X(float32, MPI_FLOAT, "ompi_mpi_float", 0x4c00040a) \
  X(float64, MPI_DOUBLE, "ompi_mpi_double", 0x4c00080b) \
  X(complex128, MPI_C_DOUBLE_COMPLEX, "ompi_mpi_c_double_complex", 0x4c001041)

// Our name, its type, the standard's name, Open MPI's value and MPICH's.
#define IMPORTED_MPI_CONSTANTS(X) \
  X(in_place, void *, MPI_IN_PLACE, 1, -1) \
  X(no_status, void *, MPI_STATUS_IGNORE, 0, 1) \
  X(any_source, int, MPI_ANY_SOURCE, -1, -2) \
  X(no_rank, int, MPI_PROC_NULL, -2, -1) \
  X(same_machine, int, MPI_COMM_TYPE_SHARED, 0, 1) \
  X(thread_serialized, int, MPI_THREAD_SERIALIZED, 2, 2)
// clang-format on

typedef struct {
#define DECLARE(name, parameters) int(*name) parameters;
  IMPORTED_MPI_FUNCTIONS(DECLARE)
#undef DECLARE
#define DECLARE(name, ...) MpiHandle name;
  IMPORTED_MPI_HANDLES(DECLARE)
#undef DECLARE
#define DECLARE(name, type, ...) type name;
  IMPORTED_MPI_CONSTANTS(DECLARE)
#undef DECLARE
  const char *family; // "Open MPI" or "MPICH"; NULL until loaded
  int handle_bytes;
  bool started_here; // and so it is ours to end
} Mpi;

// Written only by the two functions below, which any thread may call.
extern Mpi mpi;

// Takes up the process's own MPI, if that is running.
Status mpi_find_running(bool *running);

// Else loads the one that suits the launcher, and starts it.
Status mpi_start(bool prefer_mpich);

// Of a loaded MPI.
bool mpi_has_ended(void);

Status mpi_failure(int code);

static inline Status mpi_check(int code) { return code == 0 ? OK : mpi_failure(code); }
