// Streaming the elements of a .npy file.
#include "files/npy.h"

#include <byteswap.h>
#include <inttypes.h>
#include <string.h>

#include "array/view.h"

uint64_t npy_data_bytes(const NpyHeader *header) {
  uint64_t bytes,
      each = (uint64_t)(header->letters ? header->letters : 1) * dtype_size(header->dtype);
  return __builtin_mul_overflow(shape_size(&header->shape), each, &bytes) ? UINT64_MAX : bytes;
}

Status npy_read_header(const NpyStream *stream, NpyHeader *header) {
  char bytes[NPY_HEADER_LIMIT];
  size_t prefix = stream->size < NPY_PREFIX_BYTES ? (size_t)stream->size : NPY_PREFIX_BYTES, length;
  TRY(stream->read(stream->source, bytes, prefix));
  TRY(npy_header_length(bytes, prefix, &length));
  if (length > stream->size) return fail_truncated();
  TRY(stream->read(stream->source, bytes + prefix, length - prefix));
  TRY(npy_header_parse(bytes, length, header));
  uint64_t needed = npy_data_bytes(header), held = stream->size - length;
  if (needed <= held) return OK;
  return fail("the file is cut short (%s %s needs %" PRIu64 " bytes, and it holds %" PRIu64
              "); copy or save it again",
              header->letters ? "text" : dtype_name(header->dtype), shape_text(&header->shape).text,
              needed, held);
}

static void swap_bytes(void *elements, int64_t count, int size) {
  uint16_t *shorts = elements;
  uint32_t *words = elements;
  uint64_t *longs = elements;
  if (size == 2)
    for (int64_t i = 0; i < count; i++) shorts[i] = bswap_16(shorts[i]);
  if (size == 4)
    for (int64_t i = 0; i < count; i++) words[i] = bswap_32(words[i]);
  if (size == 8)
    for (int64_t i = 0; i < count; i++) longs[i] = bswap_64(longs[i]);
}

// Kernels count on a bool's byte being 0 or 1, and so do other readers of the format.
static void make_truths(uint8_t *bytes, int64_t count) {
  for (int64_t i = 0; i < count; i++) bytes[i] = bytes[i] != 0;
}

typedef struct {
  const NpyStream *stream;
  NpyHeader header;
} Decoder;

static Status decode_block(void *user, void *elements, int64_t count) {
  const Decoder *decoder = user;
  int size = dtype_size(decoder->header.dtype);
  TRY(decoder->stream->read(decoder->stream->source, elements, (size_t)(count * size)));
  int parts = dtype_is_complex(decoder->header.dtype) ? 2 : 1;
  if (decoder->header.big_endian) swap_bytes(elements, count * parts, size / parts);
  if (decoder->header.dtype == BOOL) make_truths(elements, count);
  return OK;
}

Status npy_read_letters(const NpyStream *stream, const NpyHeader *header, void *to) {
  return decode_block(&(Decoder){stream, *header}, to,
                      shape_size(&header->shape) * header->letters);
}

Status npy_read_elements(const NpyStream *stream, const NpyHeader *header, Context *context,
                         Array *out) {
  Decoder decoder = {stream, *header};
  TRY(array_create(context, decoder.header.dtype, &decoder.header.shape, out));
  Array in_file_order = *out;
  if (decoder.header.fortran_order) view_reverse_axes(&in_file_order);
  Status status = blocks_write(&in_file_order, 0, decode_block, &decoder);
  if (status != OK) array_release(out);
  return status;
}

static Status read_input(void *input, void *to, size_t count) {
  return input_read(input, to, count);
}

NpyStream npy_stream_of(Input *input) {
  return (NpyStream){read_input, input, input->size - input->position};
}

Status npy_check(const Array *array) {
  TRY(array_check(array));
  return array->dtype == BFLOAT16 ? fail("NumPy has no bfloat16; use :astype(\"float32\")") : OK;
}

// An empty string is one zero byte, since NumPy has no string of no letters.
static NpyHeader header_of(const NamedValue *value) {
  if (value->array) return (NpyHeader){.dtype = value->array->dtype, .shape = value->array->shape};
  return (NpyHeader){.dtype = UINT8, .letters = (int64_t)strlen(value->text) + !*value->text};
}

uint64_t npy_size(const NamedValue *value) {
  char bytes[NPY_WRITTEN_LIMIT];
  NpyHeader header = header_of(value);
  return npy_header_format(&header, bytes) + npy_data_bytes(&header);
}

Status npy_encoder_open(NpyEncoder *encoder, const NamedValue *value) {
  NpyHeader header = header_of(value);
  *encoder = (NpyEncoder){.next = encoder->header, .text = value->array ? NULL : value->text};
  encoder->left = npy_header_format(&header, encoder->header);
  return value->array ? blocks_open(&encoder->blocks, value->array, 0) : OK;
}

Status npy_encoder_next(NpyEncoder *encoder, size_t most, const void **bytes, size_t *count) {
  Blocks *blocks = &encoder->blocks;
  if (encoder->left == 0 && encoder->text) {
    encoder->next = encoder->text;
    encoder->left = strlen(encoder->text) + !*encoder->text;
    encoder->text = NULL;
  } else if (encoder->left == 0 && blocks->elements) {
    TRY(blocks_next(blocks));
    if (blocks->array.dtype == BOOL) make_truths(blocks->elements, blocks->count);
    encoder->next = blocks->elements;
    encoder->left = (size_t)(blocks->count * dtype_size(blocks->array.dtype));
  }
  *bytes = encoder->next;
  *count = most < encoder->left ? most : encoder->left;
  encoder->next += *count;
  encoder->left -= *count;
  return OK;
}

void npy_encoder_close(NpyEncoder *encoder) { blocks_close(&encoder->blocks); }

typedef struct {
  Output *output;
  DType dtype;
} Sink;

static Status write_block(void *user, void *elements, int64_t count) {
  const Sink *sink = user;
  if (sink->dtype == BOOL) make_truths(elements, count);
  return output_write(sink->output, elements, (size_t)(count * dtype_size(sink->dtype)));
}

Status npy_write_elements(const Array *array, Output *output) {
  return blocks_read(array, 0, write_block, &(Sink){output, array->dtype});
}

Status npy_save(const char *path, const Array *array) {
  Output output;
  char bytes[NPY_WRITTEN_LIMIT];
  TRY(npy_check(array));
  TRY(output_begin(&output, path));
  NpyHeader header = {.dtype = array->dtype, .shape = array->shape};
  Status status = output_write(&output, bytes, npy_header_format(&header, bytes));
  return output_finish(&output, status == OK ? npy_write_elements(array, &output) : status);
}
