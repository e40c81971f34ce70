// The launching thread runs blocks itself, so a launch finishes even if no worker can be started.
// Blocks are claimed in increasing order, so one may spin on a flag that an earlier one sets.
#include "device/cpu/workers.h"

#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>

#include "base/clock.h"
#include "base/threads.h"

static const double BRIEF_SECONDS = 40e-6;
enum { CLAIMS_PER_WORKER = 16, LARGEST_CLAIM = 4096 };

typedef struct Job {
  Work *work;
  uint64_t blocks, claim_size;
  atomic_uint_least64_t next_block;
  char failure[1024]; // written by the thread that cancels the work
  unsigned helpers;   // under the pool's lock, as is `next`
  struct Job *next;
} Job;

static struct {
  pthread_mutex_t lock;
  pthread_cond_t posted, helper_left;
  Job *jobs;
  unsigned workers;
} pool = {.lock = PTHREAD_MUTEX_INITIALIZER,
          .posted = PTHREAD_COND_INITIALIZER,
          .helper_left = PTHREAD_COND_INITIALIZER};

static pthread_once_t setup_once = PTHREAD_ONCE_INIT;
static unsigned cores;

// A child has none of the workers, and starts its own when it needs them.
static void reset_after_fork(void) {
  pthread_mutex_init(&pool.lock, NULL);
  pthread_cond_init(&pool.posted, NULL);
  pthread_cond_init(&pool.helper_left, NULL);
  pool.jobs = NULL;
  pool.workers = 0;
}

static void set_up(void) {
  int count = usable_cores();
  bool forkable = pthread_atfork(NULL, NULL, reset_after_fork) == 0;
  cores = count > 1 && forkable ? (unsigned)count : 1;
}

unsigned worker_limit(void) {
  pthread_once(&setup_once, set_up);
  return cores;
}

static bool has_blocks(Job *job) {
  return atomic_load(&job->next_block) < job->blocks && !atomic_load(&job->work->cancelled);
}

static void run_claim(Job *job, Executor *executor) {
  uint64_t first = atomic_fetch_add(&job->next_block, job->claim_size);
  if (first >= job->blocks) return;
  uint64_t end = job->blocks - first < job->claim_size ? job->blocks : first + job->claim_size;
  if (executor_run(executor, job->work, first, end) != OK &&
      !atomic_exchange(&job->work->cancelled, true))
    snprintf(job->failure, sizeof job->failure, "%.1000s", failure_message());
}

static void *serve_jobs(void *unused) {
  Executor *executor;
  bool able = executor_get(&executor) == OK;
  pthread_mutex_lock(&pool.lock);
  if (!able) {
    pool.workers--;
    pthread_mutex_unlock(&pool.lock);
    return unused;
  }
  for (;;) {
    Job *job = pool.jobs;
    while (job && !has_blocks(job)) job = job->next;
    if (!job) {
      pthread_cond_wait(&pool.posted, &pool.lock);
      continue;
    }
    job->helpers++;
    pthread_mutex_unlock(&pool.lock);
    while (has_blocks(job)) run_claim(job, executor);
    pthread_mutex_lock(&pool.lock);
    if (--job->helpers == 0) pthread_cond_broadcast(&pool.helper_left);
  }
}

// Workers take only their own faults: every other signal belongs to the host's threads.
static void start_workers(unsigned count) {
  sigset_t blocked, before;
  sigfillset(&blocked);
  for (const int *fault = FAULT_SIGNALS; *fault; fault++) sigdelset(&blocked, *fault);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  pthread_t thread;
  for (; pool.workers < count && pthread_create(&thread, NULL, serve_jobs, NULL) == 0;
       pool.workers++)
    pthread_detach(thread);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void post(Job *job) {
  unsigned wanted = (job->blocks < cores ? (unsigned)job->blocks : cores) - 1;
  pthread_mutex_lock(&pool.lock);
  if (pool.workers < wanted) start_workers(wanted);
  job->next = pool.jobs;
  pool.jobs = job;
  bool everyone = wanted >= pool.workers;
  pthread_mutex_unlock(&pool.lock);
  if (everyone)
    pthread_cond_broadcast(&pool.posted);
  else
    while (wanted--) pthread_cond_signal(&pool.posted);
}

static void withdraw(Job *job) {
  pthread_mutex_lock(&pool.lock);
  Job **link = &pool.jobs;
  while (*link != job) link = &(*link)->next;
  *link = job->next;
  while (job->helpers) pthread_cond_wait(&pool.helper_left, &pool.lock);
  pthread_mutex_unlock(&pool.lock);
}

static void run_with_help(Job *job, Executor *executor, bool *brief) {
  double start = clock_seconds();
  while (*brief && has_blocks(job)) {
    run_claim(job, executor);
    *brief = clock_seconds() - start < BRIEF_SECONDS;
  }
  if (!has_blocks(job)) return;
  post(job);
  uint64_t claims = 0;
  for (start = clock_seconds(); has_blocks(job); claims++) run_claim(job, executor);
  double busy = clock_seconds() - start;
  withdraw(job);
  // Judged by how long this thread would have taken alone.
  *brief = busy * (double)job->blocks < BRIEF_SECONDS * (double)(claims * job->claim_size);
}

static Status run_work(Work *work, bool *brief) {
  Executor *executor;
  TRY(executor_get(&executor));
  uint64_t blocks = (uint64_t)work->grid[0] * work->grid[1] * work->grid[2];
  if (blocks == 1 || worker_limit() == 1) return executor_run(executor, work, 0, blocks);

  uint64_t share = blocks / ((uint64_t)cores * CLAIMS_PER_WORKER) + 1;
  Job job = {
      .work = work, .blocks = blocks, .claim_size = share < LARGEST_CLAIM ? share : LARGEST_CLAIM};
  run_with_help(&job, executor, brief);
  return atomic_load(&work->cancelled) ? fail("%s", job.failure) : OK;
}

// As on a GPU, kernels ignore the host's rounding mode, traps and flushing of subnormals. Workers
// start from within, and so inherit the default.
Status workers_run(Work *work, bool *brief) {
  fenv_t host;
  fegetenv(&host);
  fesetenv(FE_DFL_ENV);
  Status status = run_work(work, brief);
  fesetenv(&host);
  return status;
}
