// Writing a .npz archive. libzip pulls each member from an encoder, and pushes the archive to an
// Output, all inside zip_close. Members are stored, as numpy.savez stores them.
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/memory.h"
#include "base/text.h"
#include "files/npy.h"
#include "files/npz.h"
#include "files/output.h"

enum { NAME_LIMIT = UINT16_MAX - (sizeof ".npy" - 1) };

typedef struct {
  Output output;
  NpyEncoder encoder; // of the member that is being written
  Status status;      // of a callback that failed, which says more than libzip can
  time_t date;
} Writer;

typedef struct {
  Writer *writer;
  const NamedValue *value;
} Member;

static zip_int64_t answer(Writer *writer, Status status, zip_int64_t result) {
  if (status == OK) return result;
  writer->status = status;
  return -1;
}

static zip_int64_t serve_error(int code, void *data, zip_uint64_t length) {
  return zip_error_to_data(&(zip_error_t){.zip_err = code}, data, length);
}

static zip_int64_t serve_bytes(Writer *writer, void *to, size_t most) {
  const void *bytes;
  size_t count = 0;
  Status status = npy_encoder_next(&writer->encoder, most, &bytes, &count);
  if (count > 0) memcpy(to, bytes, count);
  return answer(writer, status, (zip_int64_t)count);
}

static zip_int64_t serve_member(void *user, void *data, zip_uint64_t length,
                                zip_source_cmd_t command) {
  const Member *member = user;
  Writer *writer = member->writer;
  switch (command) {
  case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_READABLE;
  case ZIP_SOURCE_ERROR: return serve_error(ZIP_ER_READ, data, length);
  case ZIP_SOURCE_OPEN: return answer(writer, npy_encoder_open(&writer->encoder, member->value), 0);
  case ZIP_SOURCE_READ: return serve_bytes(writer, data, length);
  case ZIP_SOURCE_CLOSE: npy_encoder_close(&writer->encoder); return 0;
  case ZIP_SOURCE_STAT:
    *(zip_stat_t *)data = (zip_stat_t){.valid = ZIP_STAT_SIZE | ZIP_STAT_MTIME,
                                       .size = npy_size(member->value),
                                       .mtime = writer->date};
    return sizeof(zip_stat_t);
  default: return 0;
  }
}

// To libzip this is an empty file. Committing and rolling back are left to output_finish.
static zip_int64_t serve_output(void *user, void *data, zip_uint64_t length,
                                zip_source_cmd_t command) {
  Writer *writer = user;
  const zip_source_args_seek_t *seek = data;
  switch (command) {
  case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
  case ZIP_SOURCE_ERROR: return serve_error(ZIP_ER_WRITE, data, length);
  case ZIP_SOURCE_TELL_WRITE: return ftello(writer->output.file);
  case ZIP_SOURCE_SEEK_WRITE:
    return answer(writer, output_seek(&writer->output, seek->offset, seek->whence), 0);
  case ZIP_SOURCE_WRITE:
    return answer(writer, output_write(&writer->output, data, length), (zip_int64_t)length);
  case ZIP_SOURCE_STAT:
    *(zip_stat_t *)data = (zip_stat_t){.valid = ZIP_STAT_SIZE};
    return sizeof(zip_stat_t);
  default: return 0;
  }
}

static Status fail_zip(zip_t *archive) {
  // libzip sets no code for some failed allocations.
  int code = zip_error_code_zip(zip_get_error(archive));
  if (code == ZIP_ER_MEMORY || code == ZIP_ER_OK) return fail_host_memory();
  return fail("libzip failed: %s", zip_strerror(archive));
}

static Status add_member(zip_t *archive, const char *file_name, Member *member) {
  zip_source_t *source = zip_source_function(archive, serve_member, member);
  if (!source) return fail_zip(archive);
  zip_int64_t index = zip_file_add(archive, file_name, source, ZIP_FL_ENC_UTF_8);
  if (index >= 0 && zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_STORE, 0) == 0)
    return OK;
  if (index < 0) zip_source_free(source);
  if (zip_error_code_zip(zip_get_error(archive)) != ZIP_ER_INVAL) return fail_zip(archive);
  return fail("an array's name is not printable UTF-8; rename it");
}

static Status add_members(zip_t *archive, Writer *writer, const NamedValue values[], size_t count,
                          Member members[]) {
  for (size_t i = 0; i < count; i++) {
    members[i] = (Member){writer, &values[i]};
    Text file_name = {0};
    text_format(&file_name, "%s.npy", values[i].name);
    Status status = text_status(&file_name);
    if (status == OK) status = add_member(archive, file_name.data, &members[i]);
    text_free(&file_name);
    TRY(status);
  }
  return OK;
}

static Status write_members(Writer *writer, const NamedValue values[], size_t count,
                            Member members[]) {
  zip_source_t *source = zip_source_function_create(serve_output, writer, NULL);
  zip_t *archive = source ? zip_open_from_source(source, ZIP_CREATE | ZIP_TRUNCATE, NULL) : NULL;
  if (!archive) {
    zip_source_free(source);
    return fail_host_memory();
  }
  Status status = add_members(archive, writer, values, count, members);
  if (status == OK && zip_close(archive) == 0) return writer->status;
  if (status == OK) status = writer->status != OK ? writer->status : fail_zip(archive);
  zip_discard(archive);
  return status;
}

static Status write_archive(Writer *writer, const NamedValue values[], size_t count) {
  // libzip does not write an archive with no members.
  static const char EMPTY_ARCHIVE[22] = "PK\5\6";
  if (count == 0) return output_write(&writer->output, EMPTY_ARCHIVE, sizeof EMPTY_ARCHIVE);
  Member *members = host_zalloc(count, sizeof *members);
  Status status = members ? write_members(writer, values, count, members) : fail_host_memory();
  npy_encoder_close(&writer->encoder);
  host_free(members);
  return status;
}

static Status check_named(const NamedValue *named) {
  if (strlen(named->name) > NAME_LIMIT)
    return fail("the name '%.40s...' is too long; the limit is %d bytes", named->name, NAME_LIMIT);
  return named->array ? blame_value(npy_check(named->array), named->name) : OK;
}

static int compare_names(const void *a, const void *b) {
  return strcmp(((const NamedValue *)a)->name, ((const NamedValue *)b)->name);
}

Status npz_save(const char *path, NamedValue values[], size_t count) {
  qsort(values, count, sizeof *values, compare_names);
  for (size_t i = 0; i < count; i++) TRY(check_named(&values[i]));
  // ZIP's earliest date, in local time as the format has it.
  Writer writer = {.date = mktime(&(struct tm){.tm_year = 80, .tm_mday = 1, .tm_isdst = -1})};
  TRY(output_begin(&writer.output, path));
  return output_finish(&writer.output, write_archive(&writer, values, count));
}
