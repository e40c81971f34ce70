// Streams and events.
#include "device/cuda/gpu.h"

// Blocking streams, so that they are ordered with a host's use of the legacy default stream.
Status gpu_stream_create(Device *device, DeviceStream **stream) {
  TRY(gpu_enter(as_gpu(device)));
  CUstream made;
  CUresult result = driver.StreamCreate(&made, CU_STREAM_DEFAULT);
  if (!result) *stream = (DeviceStream *)made;
  return gpu_finish(result, "create a stream");
}

void gpu_stream_destroy(Device *device, DeviceStream *stream) {
  if (!gpu_enter_to_clean(as_gpu(device))) return;
  staging_wait(&as_gpu(device)->staging, (CUstream)stream);
  driver.StreamDestroy((CUstream)stream);
  gpu_leave(OK);
}

Status gpu_stream_wait(Device *device, DeviceStream *stream) {
  TRY(gpu_enter(as_gpu(device)));
  return gpu_finish(staging_wait(&as_gpu(device)->staging, (CUstream)stream), "wait for the GPU");
}

Status gpu_stream_follow(Device *device, DeviceStream *stream, DeviceEvent *event) {
  TRY(gpu_enter(as_gpu(device)));
  return gpu_finish(driver.StreamWaitEvent((CUstream)stream, (CUevent)event, 0), "order streams");
}

Status gpu_event_create(Device *device, bool timed, DeviceEvent **event) {
  TRY(gpu_enter(as_gpu(device)));
  CUevent made;
  CUresult result = driver.EventCreate(&made, timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
  if (!result) *event = (DeviceEvent *)made;
  return gpu_finish(result, "create an event");
}

void gpu_event_destroy(Device *device, DeviceEvent *event) {
  if (!gpu_enter_to_clean(as_gpu(device))) return;
  driver.EventDestroy((CUevent)event);
  gpu_leave(OK);
}

Status gpu_event_record(Device *device, DeviceEvent *event, DeviceStream *stream) {
  TRY(gpu_enter(as_gpu(device)));
  return gpu_finish(driver.EventRecord((CUevent)event, (CUstream)stream), "record an event");
}

Status gpu_event_wait(Device *device, DeviceEvent *event) {
  TRY(gpu_enter(as_gpu(device)));
  return gpu_finish(driver.EventSynchronize((CUevent)event), "wait for an event");
}

Status gpu_event_done(Device *device, DeviceEvent *event, bool *done) {
  TRY(gpu_enter(as_gpu(device)));
  CUresult result = driver.EventQuery((CUevent)event);
  *done = result == CUDA_SUCCESS;
  return gpu_finish(result == CUDA_ERROR_NOT_READY ? CUDA_SUCCESS : result, "query an event");
}

Status gpu_event_seconds(Device *device, DeviceEvent *from, DeviceEvent *to, double *seconds) {
  TRY(gpu_enter(as_gpu(device)));
  float milliseconds = 0;
  CUresult result = driver.EventSynchronize((CUevent)from);
  if (!result) result = driver.EventSynchronize((CUevent)to);
  if (!result) result = driver.EventElapsedTime(&milliseconds, (CUevent)from, (CUevent)to);
  *seconds = milliseconds * 1e-3;
  return gpu_finish(result, "time two events");
}
