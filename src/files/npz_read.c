// Reading a .npz archive: first a check of every member, then the arrays one by one.
#include <errno.h>
#include <string.h>

#include "files/npy.h"
#include "files/npz.h"

enum { TRUNCATED_ZIP = 35 }; // ZIP_ER_TRUNCATED_ZIP, from libzip 1.11 on

static Status fail_zip(zip_error_t *error) {
  int code = zip_error_code_zip(error);
  if (code == ZIP_ER_MEMORY) return fail_host_memory();
  const char *reason = zip_error_strerror(error);
  // An archive's list of members is at its end. A cut in its last record has no code of its own.
  if (code == ZIP_ER_NOZIP || code == TRUNCATED_ZIP || strstr(reason, "wrong EOCD length"))
    return fail_truncated();
  return fail_damaged("%s", reason);
}

static zip_int64_t serve_read(Npz *npz, void *to, uint64_t wanted) {
  uint64_t left = npz->input->size - npz->input->position, count = wanted < left ? wanted : left;
  if (input_read(npz->input, to, (size_t)count) == OK) return (zip_int64_t)count;
  zip_error_set(&npz->error, ZIP_ER_READ, EIO);
  return -1;
}

static zip_int64_t serve_input(void *user, void *data, zip_uint64_t length,
                               zip_source_cmd_t command) {
  Npz *npz = user;
  Input *input = npz->input;
  switch (command) {
  case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_SEEKABLE;
  case ZIP_SOURCE_ERROR: return zip_error_to_data(&npz->error, data, length);
  case ZIP_SOURCE_READ: return serve_read(npz, data, length);
  case ZIP_SOURCE_TELL: return (zip_int64_t)input->position;
  case ZIP_SOURCE_OPEN: input->position = 0; return 0;
  case ZIP_SOURCE_STAT:
    *(zip_stat_t *)data = (zip_stat_t){.valid = ZIP_STAT_SIZE, .size = input->size};
    return sizeof(zip_stat_t);
  case ZIP_SOURCE_SEEK: {
    zip_int64_t position =
        zip_source_seek_compute_offset(input->position, input->size, data, length, &npz->error);
    if (position < 0) return -1;
    input->position = (uint64_t)position;
    return 0;
  }
  default: return 0;
  }
}

static Status open_archive(Npz *npz) {
  zip_error_t error;
  zip_error_init(&error);
  zip_source_t *source = zip_source_function_create(serve_input, npz, &error);
  errno = 0;
  if (source) npz->archive = zip_open_from_source(source, ZIP_RDONLY, &error);
  // libzip reports some failed allocations as a bad archive.
  Status status = npz->archive ? OK : errno == ENOMEM ? fail_host_memory() : fail_zip(&error);
  if (status != OK) zip_source_free(source);
  zip_error_fini(&error);
  return status;
}

typedef struct {
  zip_stat_t facts;
  zip_file_t *file;
  uint64_t left;
} Member;

static Status read_member(void *source, void *to, size_t count) {
  Member *member = source;
  for (size_t done = 0; done < count;) {
    zip_int64_t got = zip_fread(member->file, (char *)to + done, count - done);
    if (got < 0) return fail_zip(zip_file_get_error(member->file));
    if (got == 0) return fail_truncated();
    done += (size_t)got;
  }
  member->left -= count;
  return OK;
}

// libzip compares the checksum only when a read finds the end.
static Status read_to_end(Member *member) {
  char ignored[1 << 14];
  while (member->left > 0)
    TRY(read_member(member, ignored,
                    member->left < sizeof ignored ? member->left : sizeof ignored));
  zip_int64_t got = zip_fread(member->file, ignored, 1);
  if (got < 0) return fail_zip(zip_file_get_error(member->file));
  return got == 0 ? OK : fail_damaged("%s", "it holds more than its stated size");
}

static Status open_member(const Npz *npz, size_t index, Member *member) {
  const zip_stat_t *facts = &member->facts;
  if (zip_stat_index(npz->archive, index, 0, &member->facts) != 0)
    return fail_zip(zip_get_error(npz->archive));
  if (facts->encryption_method != ZIP_EM_NONE) return fail("it is encrypted; unpack it first");
  if (facts->comp_method != ZIP_CM_STORE && facts->comp_method != ZIP_CM_DEFLATE)
    return fail("it is neither stored nor deflated; write it with numpy.savez or savez_compressed");
  if (facts->comp_method == ZIP_CM_STORE && facts->size != facts->comp_size)
    return fail_damaged("%s", "its two stated sizes differ");
  member->left = facts->size;
  member->file = zip_fopen_index(npz->archive, index, 0);
  return member->file ? OK : fail_zip(zip_get_error(npz->archive));
}

static Status close_member(Member *member, Status status) {
  if (member->file) zip_fclose(member->file);
  if (status == OK || !member->facts.name) return status;
  return fail_as(status, "in '%.200s', %s", member->facts.name, failure_message());
}

static NpyStream member_stream(Member *member) {
  return (NpyStream){read_member, member, member->facts.size};
}

// A member such as a README is no damaged array.
static Status read_header(Member *member, NpyHeader *header) {
  NpyStream stream = member_stream(member);
  const char *ending = strrchr(member->facts.name, '.');
  *header = (NpyHeader){0};
  Status status = npy_read_header(&stream, header);
  if (status != OK && (!ending || strcmp(ending, ".npy") != 0)) header->foreign = true;
  return status;
}

// `room` is what the earlier members have left of the file, so that members which share their
// bytes cannot multiply it. Only inflating a member shows whether its stated size is true.
static Status check_member(Member *member, uint64_t *room) {
  if (member->facts.comp_size > *room) return fail_truncated();
  *room -= member->facts.comp_size;
  NpyHeader header;
  Status status = read_header(member, &header);
  if (status != OK) return header.foreign ? OK : status;
  return member->facts.comp_method == ZIP_CM_DEFLATE ? read_to_end(member) : OK;
}

bool npz_recognizes(const Input *input) { return input_starts_with(input, "PK", 2); }

Status npz_open(Npz *npz, Input *input) {
  *npz = (Npz){.input = input};
  TRY(open_archive(npz));
  npz->count = (size_t)zip_get_num_entries(npz->archive, 0);
  uint64_t room = input->size;
  for (size_t index = 0, length; index < npz->count; index++) {
    // libzip keeps a name once it has decoded it, so that npz_name cannot fail later.
    if (!zip_get_name(npz->archive, index, 0)) return fail_zip(zip_get_error(npz->archive));
    if (!npz_name(npz, index, &length)) continue;
    Member member = {0};
    Status status = open_member(npz, index, &member);
    TRY(close_member(&member, status == OK ? check_member(&member, &room) : status));
  }
  return OK;
}

const char *npz_name(const Npz *npz, size_t index, size_t *length) {
  const char *name = zip_get_name(npz->archive, index, 0);
  *length = strlen(name);
  if (*length > 0 && name[*length - 1] == '/') return NULL;
  if (strncmp(name, "__MACOSX/", 9) == 0 && strncmp(basename(name), "._", 2) == 0) return NULL;
  if (*length >= 4 && strcmp(name + *length - 4, ".npy") == 0) *length -= 4;
  return name;
}

Status npz_header(const Npz *npz, size_t index, NpyHeader *header) {
  Member member = {0};
  header->foreign = false;
  Status status = open_member(npz, index, &member);
  return close_member(&member, status == OK ? read_header(&member, header) : status);
}

static Status load_member(Member *member, const NpyHeader *header, Context *context, Array *out,
                          void *letters) {
  NpyStream stream = member_stream(member);
  NpyHeader again;
  TRY(npy_read_header(&stream, &again));
  if (npy_data_bytes(&again) != npy_data_bytes(header))
    return fail("the file changed while it was read; try again");
  TRY(header->letters ? npy_read_letters(&stream, header, letters)
                      : npy_read_elements(&stream, header, context, out));
  Status status = read_to_end(member);
  if (status != OK && out) array_release(out);
  return status;
}

Status npz_load(const Npz *npz, size_t index, const NpyHeader *header, Context *context, Array *out,
                void *letters) {
  Member member = {0};
  Status status = open_member(npz, index, &member);
  return close_member(&member,
                      status == OK ? load_member(&member, header, context, out, letters) : status);
}

void npz_close(Npz *npz) {
  if (npz->archive) zip_discard(npz->archive);
  *npz = (Npz){0};
}
