#include "files/safetensors.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "files/blocks.h"
#include "files/npy.h"
#include "files/output.h"

#define METADATA "__metadata__"

typedef struct {
  char text[8];
} TypeCode;

static TypeCode type_code(DType dtype) {
  static const char *const KINDS[] = {
      [KIND_SIGNED] = "I", [KIND_UNSIGNED] = "U", [KIND_FLOAT] = "F", [KIND_COMPLEX] = "C"};
  TypeCode code = {"BOOL"};
  if (dtype != BOOL)
    snprintf(code.text, sizeof code.text, "%s%d",
             dtype == BFLOAT16 ? "BF" : KINDS[DTYPES[dtype].kind],
             (uint8_t)(8 * dtype_size(dtype)));
  return code;
}

static uint64_t byte_count(DType dtype, const Shape *shape) {
  return (uint64_t)shape_size(shape) * (uint64_t)dtype_size(dtype);
}

// ---- Reading

// Returns how many there are, or -1 unless it is a list of whole numbers that JSON holds exactly.
static int read_counts(const cJSON *list, int64_t counts[], int most) {
  int count = 0;
  if (!cJSON_IsArray(list)) return -1;
  for (const cJSON *item = list->child; item; item = item->next, count++) {
    double value = item->valuedouble;
    if (!cJSON_IsNumber(item) || value < 0 || value > 0x1p53 || value != floor(value)) return -1;
    if (count < most) counts[count] = (int64_t)value;
  }
  return count;
}

static Status read_dtype(const char *code, DType *dtype) {
  if (!code) return fail_damaged("%s", "it has no dtype");
  for (*dtype = 0; *dtype < DTYPE_COUNT; ++*dtype)
    if (strcmp(code, type_code(*dtype).text) == 0) return OK;
  return fail("the dtype %.20s is not supported; save it with 16 bits or more", code);
}

static Status read_tensor(const cJSON *entry, uint64_t start, uint64_t size, Tensor *tensor) {
  tensor->name = entry->string;
  TRY(read_dtype(cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(entry, "dtype")),
                 &tensor->dtype));
  Shape *shape = &tensor->shape;
  int64_t place[2];
  shape->ndim =
      read_counts(cJSON_GetObjectItemCaseSensitive(entry, "shape"), shape->lengths, MAX_AXES);
  if (shape->ndim < 0 ||
      read_counts(cJSON_GetObjectItemCaseSensitive(entry, "data_offsets"), place, 2) != 2)
    return fail_damaged("%s", "its shape or its offsets are not lists of whole numbers");
  if (shape->ndim > MAX_AXES)
    return fail("it has more than %d axes, which is the limit; reshape it", MAX_AXES);
  TRY(shape_check(shape));
  tensor->start = start + (uint64_t)place[0];
  tensor->end = start + (uint64_t)place[1];
  if (tensor->end > size) return fail_truncated();
  if (tensor->start + byte_count(tensor->dtype, shape) == tensor->end) return OK;
  return fail_damaged("its offsets do not fit %s %s", dtype_name(tensor->dtype),
                      shape_text(shape).text);
}

static int compare_places(const void *a, const void *b) {
  const Tensor *left = a, *right = b;
  if (left->start != right->start) return left->start < right->start ? -1 : 1;
  return (left->end > right->end) - (left->end < right->end);
}

static Status read_header(Safetensors *file, Input *input) {
  uint64_t length;
  input->position = 0;
  TRY(input_read(input, &length, sizeof length));
  if (length > input->size - sizeof length) return fail_truncated();
  if (length > SAFETENSORS_HEADER_LIMIT)
    return fail("its header has %" PRIu64 " bytes; the limit is %d", length,
                SAFETENSORS_HEADER_LIMIT);
  char *text = host_alloc(length);
  Status status = text ? input_read(input, text, length) : fail_host_memory();
  if (status == OK) file->header = cJSON_ParseWithLength(text, length);
  host_free(text);
  TRY(status);
  return cJSON_IsObject(file->header) ? OK : fail_damaged("%s", "its header is not a JSON object");
}

bool safetensors_recognizes(const Input *input) {
  Input from_start = *input;
  from_start.position = 0;
  char start[9];
  return input_read(&from_start, start, sizeof start) == OK &&
         memcmp(start + 4, "\0\0\0\0{", 5) == 0;
}

Status safetensors_open(Safetensors *file, Input *input) {
  safetensors_close(file);
  TRY(read_header(file, input));
  file->tensors = host_zalloc((size_t)cJSON_GetArraySize(file->header) + 1, sizeof(Tensor));
  if (!file->tensors) return fail_host_memory();
  for (const cJSON *entry = file->header->child; entry; entry = entry->next)
    if (strcmp(entry->string, METADATA) == 0)
      file->metadata = cJSON_IsObject(entry) ? entry : NULL;
    else
      TRY(blame_value(
          read_tensor(entry, input->position, input->size, &file->tensors[file->count++]),
          entry->string));
  // Tensors that shared their bytes could multiply the file.
  qsort(file->tensors, file->count, sizeof(Tensor), compare_places);
  for (size_t i = 1; i < file->count; i++)
    if (file->tensors[i].start < file->tensors[i - 1].end)
      return fail_damaged("'%.200s' overlaps '%.200s'", file->tensors[i].name,
                          file->tensors[i - 1].name);
  return OK;
}

Status safetensors_load(const Tensor *tensor, Input *input, Context *context, Array *out) {
  input->position = tensor->start;
  NpyStream stream = npy_stream_of(input);
  NpyHeader header = {.dtype = tensor->dtype, .shape = tensor->shape};
  return blame_value(npy_read_elements(&stream, &header, context, out), tensor->name);
}

void safetensors_close(Safetensors *file) {
  cJSON_Delete(file->header);
  host_free(file->tensors);
  *file = (Safetensors){0};
}

// ---- Writing

// As raw text, since cJSON would print a large count with an exponent.
static bool add_counts(cJSON *entry, const char *key, const int64_t counts[], int count) {
  char list[MAX_AXES * 24] = "[";
  size_t length = 1;
  for (int i = 0; i < count; i++)
    length += (size_t)snprintf(list + length, sizeof list - length, "%s%" PRId64, i ? "," : "",
                               counts[i]);
  list[length] = ']';
  return cJSON_AddRawToObject(entry, key, list);
}

static bool describe(cJSON *header, const NamedValue values[], size_t count) {
  int64_t place[2] = {0};
  cJSON *metadata = NULL;
  for (const NamedValue *value = values; value < values + count; value++) {
    const Array *array = value->array;
    if (!array) {
      if (!metadata) metadata = cJSON_AddObjectToObject(header, METADATA);
      if (!cJSON_AddStringToObject(metadata, value->name, value->text)) return false;
      continue;
    }
    place[0] = place[1];
    place[1] += (int64_t)byte_count(array->dtype, &array->shape);
    cJSON *entry = cJSON_AddObjectToObject(header, value->name);
    if (!cJSON_AddStringToObject(entry, "dtype", type_code(array->dtype).text) ||
        !add_counts(entry, "shape", array->shape.lengths, array->shape.ndim) ||
        !add_counts(entry, "data_offsets", place, 2))
      return false;
  }
  return true;
}

static Status write_file(Output *output, const char *header, const NamedValue values[],
                         size_t count) {
  uint64_t length = strlen(header), padded = (length + 7) / 8 * 8;
  if (padded > SAFETENSORS_HEADER_LIMIT)
    return fail("its header would pass the limit of %d bytes; save several files",
                SAFETENSORS_HEADER_LIMIT);
  TRY(output_write(output, &padded, sizeof padded));
  TRY(output_write(output, header, length));
  TRY(output_write(output, "       ", padded - length));
  for (size_t i = 0; i < count; i++)
    if (values[i].array)
      TRY(blame_value(npy_write_elements(values[i].array, output), values[i].name));
  return OK;
}

// The widest elements come first, which keeps every tensor aligned for those who map the file.
static int compare_values(const void *a, const void *b) {
  const NamedValue *left = a, *right = b;
  int wider = (right->array ? dtype_size(right->array->dtype) : 32) -
              (left->array ? dtype_size(left->array->dtype) : 32);
  return wider ? wider : strcmp(left->name, right->name);
}

static Status check_value(const NamedValue *value) {
  if (!value->array) return OK;
  if (strcmp(value->name, METADATA) == 0) return fail("the format reserves that name; use another");
  TRY(array_check(value->array));
  if (value->array->dtype != COMPLEX128) return OK;
  return fail("safetensors has no complex128; use :astype(\"complex64\"), or save it as .npz");
}

Status safetensors_save(const char *path, NamedValue values[], size_t count) {
  for (size_t i = 0; i < count; i++) TRY(blame_value(check_value(&values[i]), values[i].name));
  qsort(values, count, sizeof *values, compare_values);
  cJSON *header = cJSON_CreateObject();
  char *text = header && describe(header, values, count) ? cJSON_PrintUnformatted(header) : NULL;
  cJSON_Delete(header);
  Output output;
  Status status = text ? output_begin(&output, path) : fail_host_memory();
  if (status == OK) status = output_finish(&output, write_file(&output, text, values, count));
  cJSON_free(text);
  return status;
}
