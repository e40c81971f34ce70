// The temporary file, and the rename that ends a save.
#include "files/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LINK_LIMIT = 40, NAME_ATTEMPTS = 1000 };

static Status fail_with(int error) { return fail("%s", strerror(error)); }

// Up to and with its last slash.
static size_t folder_length(const char *path) {
  const char *slash = strrchr(path, '/');
  return slash ? (size_t)(slash - path) + 1 : 0;
}

// Unlike realpath, this also follows a link to a file that does not exist yet.
static Status follow_links(const char *path, char target[PATH_MAX]) {
  if (snprintf(target, PATH_MAX, "%s", path) >= PATH_MAX) return fail_with(ENAMETOOLONG);
  for (int links = 0; links < LINK_LIMIT; links++) {
    char next[PATH_MAX];
    ssize_t length = readlink(target, next, sizeof next);
    if (length <= 0) return OK;
    size_t kept = next[0] == '/' ? 0 : folder_length(target);
    if (kept + (size_t)length >= PATH_MAX) return fail_with(ENAMETOOLONG);
    memcpy(target + kept, next, (size_t)length);
    target[kept + (size_t)length] = '\0';
  }
  return fail_with(ELOOP);
}

// This asks about the path as given, so that the system's rules on following links apply.
static Status check_old_file(const char *path, struct stat *old, bool *exists) {
  *exists = stat(path, old) == 0;
  if (!*exists) return errno == ENOENT && *path ? OK : fail_with(errno);
  if (!S_ISREG(old->st_mode))
    return fail("it is not a regular file; give a file's path, not a folder, pipe or device");
  return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0 ? OK : fail_with(errno);
}

// Not mkstemp, whose files ignore the umask and the folder's default permissions.
static Status create_temporary(Output *output, mode_t mode, int *descriptor) {
  static atomic_uint serial;
  for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
    if (snprintf(output->temporary, PATH_MAX, "%.*s.gpulua-%ld-%u.tmp",
                 (int)folder_length(output->target), output->target, (long)getpid(),
                 atomic_fetch_add(&serial, 1)) >= PATH_MAX)
      return fail_with(ENAMETOOLONG);
    *descriptor = open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (*descriptor >= 0) return OK;
    if (errno != EEXIST) break;
  }
  return fail("%s; its folder must exist and be writable", strerror(errno));
}

// As far as the user and the file system allow. Rights of the old group never pass to another.
static void copy_permissions(int descriptor, const struct stat *old) {
  bool same_group = fchown(descriptor, old->st_uid, old->st_gid) == 0 ||
                    fchown(descriptor, (uid_t)-1, old->st_gid) == 0;
  mode_t mode = old->st_mode & 0777;
  fchmod(descriptor, same_group ? mode : (mode & 0707) | (mode & 07) << 3);
}

Status output_begin(Output *output, const char *path) {
  struct stat old;
  int descriptor;
  TRY(check_old_file(path, &old, &output->replaces));
  TRY(follow_links(path, output->target));
  TRY(create_temporary(output, output->replaces ? 0600 : 0666, &descriptor));
  if (output->replaces) copy_permissions(descriptor, &old);
  output->file = fdopen(descriptor, "wb");
  if (output->file) return OK;
  close(descriptor);
  unlink(output->temporary);
  return fail_host_memory();
}

Status output_write(Output *output, const void *bytes, size_t count) {
  return fwrite(bytes, 1, count, output->file) == count ? OK : fail_with(errno);
}

Status output_seek(Output *output, int64_t offset, int whence) {
  return fseeko(output->file, offset, whence) == 0 ? OK : fail_with(errno);
}

// Waiting for the disk is slow, and only an old file has anything to lose in a power cut.
static Status flush(Output *output) {
  if (fflush(output->file) != 0) return fail_with(errno);
  bool unsafe = output->replaces && fsync(fileno(output->file)) != 0 && errno != EINVAL;
  return unsafe ? fail_with(errno) : OK;
}

Status output_finish(Output *output, Status status) {
  if (status == OK) status = flush(output);
  if (fclose(output->file) != 0 && status == OK) status = fail_with(errno);
  if (status == OK && rename(output->temporary, output->target) != 0) status = fail_with(errno);
  if (status != OK) unlink(output->temporary);
  return status;
}
