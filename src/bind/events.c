// Events: points in a stream's work, which a script can wait for, poll and time.
#include "bind/bind.h"
#include "queue/queue.h"

typedef struct {
  Context *context;
  DeviceEvent *handle;
  bool recorded;
} Event;

static void release_event(void *object) {
  Event *event = object;
  if (!event->handle) return;
  Device *device = event->context->device;
  device->ops->event_destroy(device, event->handle);
}

static Status create_event(Context *context, Event *event) {
  Device *device = context->device;
  DeviceEvent *handle;
  TRY(fault_check(context, device->ops->event_create(device, true, &handle)));
  *event = (Event){.context = context, .handle = handle};
  return OK;
}

static Status refuse_capture(const Event *event) {
  return queue_refuse_capture(event->context, "using an event");
}

static Status record_event(Event *event) {
  TRY(refuse_capture(event));
  Context *context = event->context;
  Device *device = context->device;
  TRY(context_catch_up(context));
  TRY(fault_check(context,
                  device->ops->event_record(device, event->handle, context->stream->handle)));
  event->recorded = true;
  return OK;
}

static Status wait_for_event(const Event *event) {
  TRY(refuse_capture(event));
  if (!event->recorded) return OK;
  Device *device = event->context->device;
  return queue_waited(event->context, device->ops->event_wait(device, event->handle));
}

static Status poll_event(const Event *event, bool *done) {
  TRY(refuse_capture(event));
  *done = true;
  if (!event->recorded) return OK;
  Device *device = event->context->device;
  return fault_check(event->context, device->ops->event_done(device, event->handle, done));
}

static Status seconds_between(const Event *from, const Event *to, double *seconds) {
  TRY(refuse_capture(to));
  if (from->context != to->context)
    return fail("the events are on different devices; record both on one");
  if (!from->recorded || !to->recorded)
    return fail("an event has not been recorded; call record on both first");
  TRY(wait_for_event(to));
  TRY(wait_for_event(from));
  Device *device = to->context->device;
  return fault_check(to->context,
                     device->ops->event_seconds(device, from->handle, to->handle, seconds));
}

static int new_event(lua_State *L) {
  State *state = bind_enter(L);
  Context *context = bind_context(L, state);
  Event *event = bind_new(L, state, CLASS_EVENT, sizeof *event);
  BIND_TRY(L, state, create_event(context, event));
  return 1;
}

static int event_record(lua_State *L) {
  State *state = bind_enter(L);
  refuse_extra(L, 1, "to record on a stream, call it inside that stream's run");
  BIND_TRY(L, state, record_event(bind_check(L, state, 1, CLASS_EVENT)));
  lua_settop(L, 1);
  return 1;
}

static int event_wait(lua_State *L) {
  State *state = bind_enter(L);
  BIND_TRY(L, state, wait_for_event(bind_check(L, state, 1, CLASS_EVENT)));
  return 0;
}

static int event_done(lua_State *L) {
  State *state = bind_enter(L);
  bool done;
  BIND_TRY(L, state, poll_event(bind_check(L, state, 1, CLASS_EVENT), &done));
  lua_pushboolean(L, done);
  return 1;
}

static int event_since(lua_State *L) {
  State *state = bind_enter(L);
  const Event *event = bind_check(L, state, 1, CLASS_EVENT);
  const Event *earlier = bind_check(L, state, 2, CLASS_EVENT);
  double seconds;
  BIND_TRY(L, state, seconds_between(earlier, event, &seconds));
  lua_pushnumber(L, seconds);
  return 1;
}

void open_events(lua_State *L, State *state) {
  static const luaL_Reg methods[] = {
      {"record", event_record}, {"wait", event_wait}, {"done", event_done},
      {"since", event_since},   {NULL, NULL},
  };
  static const luaL_Reg functions[] = {{"event", new_event}, {NULL, NULL}};
  bind_class(L, state, CLASS_EVENT, "gpulua.event", release_event, NULL, methods);
  bind_register(L, state->module, functions);
}
