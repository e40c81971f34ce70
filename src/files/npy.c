// Streaming the elements of a .npy file.
#include "files/npy.h"

#include <byteswap.h>
#include <inttypes.h>

#include "array/view.h"
#include "files/output.h"

static uint64_t element_bytes(DType dtype, const Shape *shape) {
  return (uint64_t)shape_size(shape) * (uint64_t)dtype_size(dtype);
}

Status npy_read_header(const NpyStream *stream, NpyHeader *header) {
  char bytes[NPY_HEADER_LIMIT];
  size_t prefix = stream->size < NPY_PREFIX_BYTES ? (size_t)stream->size : NPY_PREFIX_BYTES, length;
  TRY(stream->read(stream->source, bytes, prefix));
  TRY(npy_header_length(bytes, prefix, &length));
  if (length > stream->size) return fail_truncated();
  TRY(stream->read(stream->source, bytes + prefix, length - prefix));
  TRY(npy_header_parse(bytes, length, header));
  uint64_t needed = element_bytes(header->dtype, &header->shape), held = stream->size - length;
  if (needed <= held) return OK;
  return fail("the file is cut short (%s %s needs %" PRIu64 " bytes, and it holds %" PRIu64
              "); copy or save it again",
              dtype_name(header->dtype), shape_text(&header->shape).text, needed, held);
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
  if (decoder->header.big_endian) swap_bytes(elements, count, size);
  if (decoder->header.dtype == BOOL) make_truths(elements, count);
  return OK;
}

Status npy_read_array(const NpyStream *stream, Context *context, Array *out) {
  Decoder decoder = {.stream = stream};
  TRY(npy_read_header(stream, &decoder.header));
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

Status npy_load(Input *input, Context *context, Array *out) {
  input->position = 0;
  return npy_read_array(&(NpyStream){read_input, input, input->size}, context, out);
}

Status npy_check(const Array *array) {
  TRY(array_check(array));
  return array->dtype == BFLOAT16 ? fail("NumPy has no bfloat16; use :astype(\"float32\")") : OK;
}

uint64_t npy_size(const Array *array) {
  char header[NPY_WRITTEN_LIMIT];
  return npy_header_format(array->dtype, &array->shape, header) +
         element_bytes(array->dtype, &array->shape);
}

Status npy_encoder_open(NpyEncoder *encoder, const Array *array) {
  encoder->next = encoder->header;
  encoder->left = npy_header_format(array->dtype, &array->shape, encoder->header);
  return blocks_open(&encoder->blocks, array, 0);
}

Status npy_encoder_next(NpyEncoder *encoder, size_t most, const void **bytes, size_t *count) {
  Blocks *blocks = &encoder->blocks;
  if (encoder->left == 0) {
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

static Status encode(NpyEncoder *encoder, const Array *array, Output *output) {
  TRY(npy_encoder_open(encoder, array));
  for (size_t count = 1; count > 0;) {
    const void *bytes;
    TRY(npy_encoder_next(encoder, SIZE_MAX, &bytes, &count));
    TRY(output_write(output, bytes, count));
  }
  return OK;
}

Status npy_save(const char *path, const Array *array) {
  Output output;
  NpyEncoder encoder;
  TRY(npy_check(array));
  TRY(output_begin(&output, path));
  Status status = encode(&encoder, array, &output);
  npy_encoder_close(&encoder);
  return output_finish(&output, status);
}
