// Reading files and bytes alike.
#include "files/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

Status input_open(Input *input, const char *path) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer before we could refuse it.
  int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
  if (descriptor < 0) return fail("%s", strerror(errno));
  struct stat facts;
  if (fstat(descriptor, &facts) != 0 || !S_ISREG(facts.st_mode)) {
    close(descriptor);
    return fail("it is not a regular file; give a file's path, not a folder, pipe or device");
  }
  *input = (Input){.is_file = true, .descriptor = descriptor, .size = (uint64_t)facts.st_size};
  return OK;
}

static Status read_at(int descriptor, char *to, size_t count, uint64_t position) {
  for (size_t done = 0; done < count;) {
    ssize_t got = pread(descriptor, to + done, count - done, (off_t)(position + done));
    if (got == 0) return fail_truncated();
    if (got < 0 && errno != EINTR) return fail("%s", strerror(errno));
    if (got > 0) done += (size_t)got;
  }
  return OK;
}

Status input_read(Input *input, void *to, size_t count) {
  if (count > input->size - input->position) return fail_truncated();
  if (input->is_file)
    TRY(read_at(input->descriptor, to, count, input->position));
  else if (count)
    memcpy(to, (const char *)input->bytes + input->position, count);
  input->position += count;
  return OK;
}

Status input_read_all(Input *input, char **bytes) {
  *bytes = host_alloc(input->size + 1);
  if (!*bytes) return fail_host_memory();
  (*bytes)[input->size] = '\0';
  input->position = 0;
  Status status = input_read(input, *bytes, input->size);
  if (status != OK) host_free(*bytes);
  return status;
}

bool input_starts_with(const Input *input, const char *magic, size_t length) {
  Input from_start = *input;
  from_start.position = 0;
  char start[8];
  return input_read(&from_start, start, length) == OK && memcmp(start, magic, length) == 0;
}

void input_close(Input *input) {
  if (input->is_file) close(input->descriptor);
  *input = (Input){0};
}
