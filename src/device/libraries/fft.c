// Each device's cache of plans, in a list with the latest first.
#include "device/libraries/fft.h"

#include <string.h>

#include "base/memory.h"

enum { MOST_PLANS = 32 };

void fft_plan_release(void *object) {
  FftPlan *plan = object;
  if (--plan->references > 0) return;
  plan->device->libraries.fft->destroy(plan);
  host_free(plan);
}

static void keep_latest(Device *device, int count) {
  FftPlan **link = &device->fft_plans;
  for (; *link && count > 0; count--) link = &(*link)->next;
  while (*link) {
    FftPlan *plan = *link;
    *link = plan->next;
    fft_plan_release(plan);
  }
}

void fft_plans_drop(Device *device) { keep_latest(device, 0); }

static Status create(Device *device, const FftShape *shape, FftPlan **result) {
  keep_latest(device, MOST_PLANS - 1);
  FftPlan *plan = host_alloc(sizeof *plan);
  if (!plan) return fail_host_memory();
  *plan = (FftPlan){.shape = *shape, .device = device, .references = 1};
  Status status = device->libraries.fft->create(plan);
  if (status == OK)
    *result = plan;
  else
    host_free(plan);
  return status;
}

Status fft_plan_get(Device *device, const FftShape *shape, FftPlan **result) {
  FftPlan **link = &device->fft_plans;
  while (*link && memcmp(&(*link)->shape, shape, sizeof *shape) != 0) link = &(*link)->next;
  FftPlan *plan = *link;
  if (plan)
    *link = plan->next;
  else
    TRY(create(device, shape, &plan));
  plan->next = device->fft_plans;
  device->fft_plans = *result = plan;
  plan->references++;
  return OK;
}
