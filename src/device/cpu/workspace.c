// The compiler reads headers only from disk, so each compile writes them out afresh.
#include "device/cpu/workspace.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/embedded.h"

static Status fail_writing(const Workspace *workspace) {
  return fail("cannot write the compiler's files in '%s': %s; set TMPDIR to a folder with room",
              workspace->path, strerror(errno));
}

static int create_file(char *path, size_t root_length) {
  const int flags = O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC;
  int file = open(path, flags, 0600);
  if (file >= 0 || errno != ENOENT) return file;
  for (char *slash = path + root_length; (slash = strchr(slash, '/')); *slash++ = '/') {
    *slash = '\0';
    mkdir(path, 0700);
  }
  return open(path, flags, 0600);
}

Status workspace_write(const Workspace *workspace, const char *name, const char *text,
                       size_t length) {
  char path[2 * PATH_MAX];
  snprintf(path, sizeof path, "%s%s", workspace->path, name);
  int file = create_file(path, strlen(workspace->path));
  if (file < 0) return fail_writing(workspace);
  Status status = OK;
  while (length && status == OK) {
    ssize_t written = write(file, text, length);
    if (written < 0 && errno != EINTR) status = fail_writing(workspace);
    if (written > 0) text += written, length -= (size_t)written;
  }
  close(file);
  return status;
}

Status workspace_create(Workspace *workspace) {
  const char *parent = getenv("TMPDIR");
  if (!parent || *parent != '/') parent = "/tmp";
  snprintf(workspace->path, sizeof workspace->path - 1, "%s/gpulua-XXXXXX", parent);
  if (!mkdtemp(workspace->path)) {
    Status status = fail_writing(workspace);
    workspace->path[0] = '\0';
    return status;
  }
  memcpy(workspace->path + strlen(workspace->path), "/", 2);
  for (const EmbeddedFile *file = KERNEL_FILES; file->name; file++)
    TRY(workspace_write(workspace, file->name, file->text, file->length));
  return OK;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
  (void)status, (void)type, (void)walk;
  remove(path);
  return 0;
}

void workspace_remove(Workspace *workspace) {
  if (workspace->path[0]) nftw(workspace->path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  workspace->path[0] = '\0';
}
