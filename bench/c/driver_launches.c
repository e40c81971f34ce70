/* The worker for the bare driver: times cuLaunchKernel, and cuGraphLaunch of a chain of launches.
   workers.py describes what it prints. A row's graph length of 0 means a plain launch. */
#include <limits.h>
#include <math.h>
#include <nvrtc.h>
#include <time.h>

#include "driver.h"

enum { COUNT = 1024, BLOCK = 256, MAX_BATCHES = 64, MAX_SOURCE_BYTES = 4096 };

typedef struct {
  CUfunction kernel;
  CUstream stream;
  CUdeviceptr y, x;
  float scale;
  int count;
} Saxpy;

static CUfunction compile_saxpy(CUdevice device, const char *path) {
  char source[MAX_SOURCE_BYTES] = {0}, architecture[64];
  FILE *file = fopen(path, "r");
  if (!file || !fread(source, 1, sizeof source - 1, file)) fail(path, "cannot be read");
  fclose(file);

  int major, minor;
  CHECK(cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device));
  CHECK(cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device));
  snprintf(architecture, sizeof architecture, "--gpu-architecture=sm_%d%d", major, minor);
  const char *options[] = {architecture};

  nvrtcProgram program;
  size_t size;
  if (nvrtcCreateProgram(&program, source, path, 0, NULL, NULL) ||
      nvrtcCompileProgram(program, 1, options) || nvrtcGetCUBINSize(program, &size))
    fail(path, "does not compile");
  char *cubin = malloc(size);
  if (!cubin || nvrtcGetCUBIN(program, cubin)) fail(path, "gave no cubin");
  nvrtcDestroyProgram(&program);

  CUmodule module;
  CUfunction kernel;
  CHECK(cuModuleLoadData(&module, cubin));
  CHECK(cuModuleGetFunction(&kernel, module, "saxpy"));
  free(cubin);
  return kernel;
}

/* Replays the graph, or launches the kernel if there is none. */
static void step(Saxpy *saxpy, CUgraphExec graph) {
  void *parameters[] = {&saxpy->y, &saxpy->x, &saxpy->scale, &saxpy->count};
  if (graph)
    CHECK(cuGraphLaunch(graph, saxpy->stream));
  else
    CHECK(cuLaunchKernel(saxpy->kernel, COUNT / BLOCK, 1, 1, BLOCK, 1, 1, 0, saxpy->stream,
                         parameters, NULL));
}

static CUgraphExec capture(Saxpy *saxpy, int launches) {
  CUgraph graph;
  CUgraphExec executable;
  CHECK(cuStreamBeginCapture(saxpy->stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  for (int launch = 0; launch < launches; launch++) step(saxpy, NULL);
  CHECK(cuStreamEndCapture(saxpy->stream, &graph));
  CHECK(cuGraphInstantiateWithFlags(&executable, graph, 0));
  CHECK(cuGraphDestroy(graph));
  return executable;
}

static void check_one_step(Saxpy *saxpy, CUgraphExec graph, int launches) {
  float x[COUNT], y[COUNT];
  for (int index = 0; index < COUNT; index++) x[index] = 0.5f + (float)drand48();
  CHECK(cuMemcpyHtoD(saxpy->x, x, sizeof x));
  CHECK(cuMemsetD32(saxpy->y, 0, COUNT));
  CHECK(cuCtxSynchronize());
  step(saxpy, graph);
  CHECK(cuStreamSynchronize(saxpy->stream));
  CHECK(cuMemcpyDtoH(y, saxpy->y, sizeof y));
  for (int index = 0; index < COUNT; index++) {
    float expected = (float)launches * saxpy->scale * x[index];
    if (!(fabsf(y[index] - expected) <= 1e-4f * expected)) fail("saxpy", "wrong result");
  }
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static double time_batch(Saxpy *saxpy, CUgraphExec graph, int calls) {
  double start = now();
  for (int call = 0; call < calls; call++) step(saxpy, graph);
  CHECK(cuStreamSynchronize(saxpy->stream));
  return (now() - start) / calls;
}

static int compare_times(const void *left, const void *right) {
  double a = *(const double *)left, b = *(const double *)right;
  return (a > b) - (a < b);
}

static void measure(Saxpy *saxpy, const char *row, int batches, int calls, int graph_length) {
  printf("{\"begin\": \"%s\"}\n", row);
  CUgraphExec graph = graph_length ? capture(saxpy, graph_length) : NULL;
  check_one_step(saxpy, graph, graph ? graph_length : 1);
  double times[MAX_BATCHES];
  time_batch(saxpy, graph, calls);
  for (int batch = 0; batch < batches; batch++) times[batch] = time_batch(saxpy, graph, calls);
  qsort(times, (size_t)batches, sizeof *times, compare_times);
  printf("{\"row\": \"%s\", \"checked\": true, \"seconds\": %.9g}\n", row, times[batches / 2]);
  if (graph) CHECK(cuGraphExecDestroy(graph));
}

static int parse_count(const char *text) {
  char *end;
  long count = strtol(text, &end, 10);
  if (end == text || *end || count < 0 || count > INT_MAX) fail(text, "is not a count");
  return (int)count;
}

int main(int argc, char **argv) {
  int batches = argc > 2 ? parse_count(argv[2]) : 0;
  if (argc % 3 || batches < 1 || batches > MAX_BATCHES)
    fail("usage", "driver_launches SOURCE BATCHES [ROW CALLS GRAPH_LENGTH]...");
  setvbuf(stdout, NULL, _IOLBF, BUFSIZ);

  Saxpy saxpy = {.scale = 0.5f, .count = COUNT};
  saxpy.kernel = compile_saxpy(open_first_device(), argv[1]);
  CHECK(cuStreamCreate(&saxpy.stream, CU_STREAM_NON_BLOCKING));
  CHECK(cuMemAlloc(&saxpy.x, COUNT * sizeof(float)));
  CHECK(cuMemAlloc(&saxpy.y, COUNT * sizeof(float)));

  puts("{\"reached\": \"ready\"}");
  for (char line[16]; fgets(line, sizeof line, stdin);) {
    for (int index = 3; index < argc; index += 3)
      measure(&saxpy, argv[index], batches, parse_count(argv[index + 1]),
              parse_count(argv[index + 2]));
    puts("{\"reached\": \"done\"}");
  }
  return 0;
}
