// The callbacks that keep libpng quiet and inside our rules.
#include "files/png_session.h"

#include "base/memory.h"

static void on_error(png_structp png, png_const_charp message) {
  const PngSession *session = png_get_error_ptr(png);
  if (session->out_of_memory)
    (void)fail_host_memory();
  else if (session->input)
    (void)fail_damaged("%s", message);
  else
    set_failure("libpng failed: %s", message);
  png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp message) { (void)png, (void)message; }

static png_voidp allocate(png_structp png, png_alloc_size_t bytes) {
  PngSession *session = png_get_mem_ptr(png);
  void *memory = host_alloc(bytes);
  if (!memory) session->out_of_memory = true;
  return memory;
}

static void release(png_structp png, png_voidp memory) {
  (void)png;
  host_free(memory);
}

static void read_bytes(png_structp png, png_bytep to, size_t count) {
  if (input_read(png_get_io_ptr(png), to, count) != OK) png_longjmp(png, 1);
}

static void write_bytes(png_structp png, png_bytep bytes, size_t count) {
  if (output_write(png_get_io_ptr(png), bytes, count) != OK) png_longjmp(png, 1);
}

static void leave_flushing_to_output(png_structp png) { (void)png; }

Status png_session_open(PngSession *session) {
  session->png = (session->input ? png_create_read_struct_2 : png_create_write_struct_2)(
      PNG_LIBPNG_VER_STRING, session, on_error, on_warning, session, allocate, release);
  if (session->png) session->info = png_create_info_struct(session->png);
  if (!session->info) return fail_host_memory();
  if (session->input)
    png_set_read_fn(session->png, session->input, read_bytes);
  else
    png_set_write_fn(session->png, session->output, write_bytes, leave_flushing_to_output);
  return OK;
}

void png_session_close(PngSession *session) {
  if (session->input)
    png_destroy_read_struct(&session->png, &session->info, NULL);
  else
    png_destroy_write_struct(&session->png, &session->info);
}
