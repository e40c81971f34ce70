// A host that starts MPI itself. It is built against each MPI that is installed, and run by mpirun.
#include <mpi.h>

#include "../c/host.h"
#include "base/memory.h"
#include "bind/bind.h"
#include "nccl_stand_in.h"
#include "runtime/runtime.h"
#include "world/mpi.h"

#ifdef HAVE_NCCL_HEADER
#include <nccl.h>
#define SAME(ours, theirs) _Static_assert((int)(ours) == (int)(theirs), #ours)
SAME(sizeof(NcclId), sizeof(ncclUniqueId));
SAME(NCCL_INT8, ncclInt8);
SAME(NCCL_UINT8, ncclUint8);
SAME(NCCL_INT32, ncclInt32);
SAME(NCCL_UINT32, ncclUint32);
SAME(NCCL_INT64, ncclInt64);
SAME(NCCL_UINT64, ncclUint64);
SAME(NCCL_FLOAT16, ncclFloat16);
SAME(NCCL_FLOAT32, ncclFloat32);
SAME(NCCL_FLOAT64, ncclFloat64);
SAME(NCCL_BFLOAT16, 9); // which the header names only for C++
SAME(NCCL_SUM, ncclSum);
SAME(NCCL_PROD, ncclProd);
SAME(NCCL_MAX, ncclMax);
SAME(NCCL_MIN, ncclMin);
#endif

static int rank;

static void tables_match_the_header(void) {
  bool running;
  CHECK(mpi_find_running(&running) == OK && running && !mpi.started_here);
  CHECK(mpi.handle_bytes == sizeof(MPI_Comm));
#define CHECK_HANDLE(name, standard, ...) CHECK(mpi.name == (MpiHandle)(standard));
  IMPORTED_MPI_HANDLES(CHECK_HANDLE)
#define CHECK_CONSTANT(name, type, standard, ...) CHECK(mpi.name == (type)(standard));
  IMPORTED_MPI_CONSTANTS(CHECK_CONSTANT)
}

// Of three ranks, the first and last are one group, and the middle one is alone.
static void hands_over_a_communicator(void) {
  MPI_Comm part, null = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &part);
  lua_State *L = open_state();
  REFUSES(L, gpulua_setworld(L, NULL), "address of an MPI_Comm");
  REFUSES(L, gpulua_setworld(L, &null), "communicator is null");
  SUCCEEDS(L, gpulua_setworld(L, &part));
  REFUSES(L, gpulua_setworld(L, &part), "has its world already");
  MPI_Comm_free(&part);
  RUN(L, "return gpu.world():allreduce(gpu.array { 1, 10 })[2]");
  CHECK(lua_tonumber(L, -1) == (rank == 1 ? 10 : 20));
  // Closing waits for nobody.
  if (rank == 0) MPI_Barrier(MPI_COMM_WORLD);
  lua_close(L);
  if (rank != 0) MPI_Barrier(MPI_COMM_WORLD);
}

static void gives_all_ranks_to_one_state(void) {
  lua_State *first = open_state(), *second = open_state();
  RUN(first, "assert(gpu.world():allreduce(1) == 3)");
  REFUSES(second, luaL_dostring(second, "gpu.world()"), "gpulua_setworld");
  lua_close(first);
  RUN(second, "assert(gpu.world():allreduce(1) == 3)");
  MPI_Finalize();
  REFUSES(second, luaL_dostring(second, "gpu.world():barrier()"), "MPI has ended");
  lua_close(second);
}

static lua_State *open_with(const NcclLibrary *library) {
  lua_State *L = open_state();
  Context *context;
  CHECK(runtime_current(bind_state(L)->runtime, &context) == OK);
  context->device->libraries.nccl = library;
  return L;
}

static void runs_every_collective_through_nccl(void) {
  lua_State *L = open_state();
  RUN(L, "gpu.eval(gpu.array { 1 } + 1)"); // a thread keeps what it needs to run kernels
  lua_close(L);
  long allocations = outstanding_allocations();
  L = open_with(&NCCL_STAND_IN);
  RUN(L, "assert(tostring(gpu.world()):find 'through NCCL$')");
  SUCCEEDS(L, luaL_dofile(L, "spec/world/collectives.lua"));
  CHECK(stand_in.calls > 100);
  CHECK(stand_in.communicators == 3); // splits that give the same ranks share one
  lua_close(L);
  CHECK(stand_in.communicators == 0 && stand_in.depth == 0);
  CHECK(outstanding_allocations() == allocations);
}

static Status identify_alike(Device *device, GpuIdentity *identity) {
  stand_in.device = device;
  identity->bytes[0] = rank == 1;
  return OK;
}

static Status load_on_most(void) { return rank == 1 ? fail("absent") : OK; }

static void falls_back_to_mpi(void) {
  NcclLibrary shared = NCCL_STAND_IN, partial = NCCL_STAND_IN;
  shared.identify = identify_alike;
  partial.load = load_on_most;
  lua_State *L = open_with(&shared);
  RUN(L, "local world = gpu.world()\n"
         "assert(tostring(world):find 'MPI, as ranks share a GPU')\n"
         "assert(world:allreduce(gpu.array { 1 })[1] == 3)\n"
         "assert(tostring(world:split(world.rank // 3)):find 'through NCCL')");
  lua_close(L);
  L = open_with(&partial);
  RUN(L, "assert(tostring(gpu.world()):find 'MPI, as a rank has no NCCL')\n"
         "assert(gpu.world():allreduce(gpu.array { 1 })[1] == 3)");
  lua_close(L);
  CHECK(stand_in.calls == 0);
}

static int fail_to_reduce(const void *from, void *to, size_t count, NcclType type, NcclOp op,
                          NcclComm *comm, DeviceStream *stream) {
  (void)from, (void)to, (void)count, (void)type, (void)op, (void)comm, (void)stream;
  return 2;
}

static void reports_a_failure_of_nccl(void) {
  NcclLibrary failing = NCCL_STAND_IN;
  failing.AllReduce = fail_to_reduce;
  lua_State *L = open_with(&failing);
  REFUSES(L, luaL_dostring(L, "gpu.world():allreduce(gpu.array { 1 })"), "a system error");
  REFUSES(L, luaL_dostring(L, "gpu.world():barrier()"), "cannot go on");
  CHECK(stand_in.depth == 0);
  lua_close(L);
}

int main(int argc, char **argv) {
  static const Case cases[] = {
      {"has the header's handles and constants", tables_match_the_header},
      {"hands over a communicator", hands_over_a_communicator},
      {"gives all its ranks to one state at a time", gives_all_ranks_to_one_state},
      {"runs every collective through a stand-in for NCCL", runs_every_collective_through_nccl},
      {"uses MPI where ranks share a GPU or lack NCCL", falls_back_to_mpi},
      {"reports a failure of NCCL", reports_a_failure_of_nccl},
  };
  if (argc < 2) return run_case(cases, sizeof cases / sizeof *cases, NULL);
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int status = run_case(cases, sizeof cases / sizeof *cases, argv[1]), ended;
  MPI_Finalized(&ended);
  if (!ended) MPI_Finalize();
  return status;
}
