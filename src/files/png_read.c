// Decoding a PNG. An interlaced one is seven smaller pictures, and each goes to a strided view of
// the array, so that no kind of file needs host memory for the whole image.
#include <inttypes.h>
#include <string.h>

#include "array/view.h"
#include "base/memory.h"
#include "files/blocks.h"
#include "files/image.h"
#include "files/png_session.h"

typedef struct {
  PngSession session;
  ImageRequest request;
  DType dtype;
  Shape shape;
  bool interlaced;
  uint8_t *row;      // libpng writes a full row's worth, even in a narrower pass
  int64_t row_bytes; // in the present pass
} Decoder;

// We use no chunk but the pixels and their transparency, so the rest are never inflated or kept.
static void configure(png_structp png) {
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
  png_set_crc_action(png, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
  png_set_benign_errors(png, 0);
  // We check the size ourselves, for a better message.
  png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
}

static Status read_header(Decoder *decoder) {
  PNG_GUARD(&decoder->session);
  png_structp png = decoder->session.png;
  png_infop info = decoder->session.info;
  configure(png);
  png_read_info(png, info);
  int64_t height = png_get_image_height(png, info), width = png_get_image_width(png, info);
  if (height > IMAGE_SIDE_LIMIT || width > IMAGE_SIDE_LIMIT)
    return fail("it is %" PRId64 " pixels high and %" PRId64 " wide; the limit for each is %d",
                height, width, IMAGE_SIDE_LIMIT);
  if (!decoder->request.indices)
    png_set_expand(png);
  else if (png_get_channels(png, info) != 1)
    return fail(
        "it has several channels and no palette, so it has no indices; leave that option out");
  png_set_packing(png);
  if (decoder->request.eight_bits) png_set_scale_16(png);
  png_set_swap(png);
  png_read_update_info(png, info);
  decoder->dtype = png_get_bit_depth(png, info) == 16 ? UINT16 : UINT8;
  decoder->shape = (Shape){3, {height, width, png_get_channels(png, info)}};
  decoder->interlaced = png_get_interlace_type(png, info) != PNG_INTERLACE_NONE;
  return OK;
}

// With no `elements`, the rows are dropped.
static Status read_rows(void *user, void *elements, int64_t count) {
  Decoder *decoder = user;
  PNG_GUARD(&decoder->session);
  for (int64_t done = 0; done < count * dtype_size(decoder->dtype); done += decoder->row_bytes) {
    png_read_row(decoder->session.png, decoder->row, NULL);
    if (elements) memcpy((char *)elements + done, decoder->row, (size_t)decoder->row_bytes);
  }
  return OK;
}

static Status read_end(PngSession *session) {
  PNG_GUARD(session);
  png_read_end(session->png, session->info);
  return OK;
}

static void narrow_to_pass(Array *view, int pass) {
  int64_t height = view->shape.lengths[0], width = view->shape.lengths[1];
  view_range(view, 0, PNG_PASS_START_ROW(pass), PNG_PASS_ROWS(height, pass),
             PNG_PASS_ROW_OFFSET(pass));
  view_range(view, 1, PNG_PASS_START_COL(pass), PNG_PASS_COLS(width, pass),
             PNG_PASS_COL_OFFSET(pass));
}

// An `image` with no buffer gives only the shape, and the pixels are dropped.
static Status read_passes(Decoder *decoder, const Array *image) {
  for (int pass = 0; pass < (decoder->interlaced ? PNG_INTERLACE_ADAM7_PASSES : 1); pass++) {
    Array view = *image;
    if (decoder->interlaced) narrow_to_pass(&view, pass);
    int64_t row = view.shape.lengths[1] * view.shape.lengths[2];
    decoder->row_bytes = row * dtype_size(decoder->dtype);
    TRY(view.buffer ? blocks_write(&view, row, read_rows, decoder)
                    : read_rows(decoder, NULL, array_size(&view)));
  }
  return read_end(&decoder->session);
}

static Status read_image(Decoder *decoder, Array *image) {
  TRY(png_session_open(&decoder->session));
  TRY(read_header(decoder));
  if (image->buffer &&
      (image->dtype != decoder->dtype || !shape_equal(&image->shape, &decoder->shape)))
    return fail("the file changed while it was read; try again");
  image->dtype = decoder->dtype;
  image->shape = decoder->shape;
  decoder->row = host_alloc(png_get_rowbytes(decoder->session.png, decoder->session.info));
  return decoder->row ? read_passes(decoder, image) : fail_host_memory();
}

static Status decode(Input *input, ImageRequest request, Array *image) {
  Decoder decoder = {.session.input = input, .request = request};
  input->position = 0;
  Status status = read_image(&decoder, image);
  host_free(decoder.row);
  png_session_close(&decoder.session);
  return status;
}

bool image_recognizes(const Input *input) { return input_starts_with(input, "\x89PNG", 4); }

Status image_load(Input *input, ImageRequest request, Context *context, Array *out) {
  if (!image_recognizes(input)) return fail("it is not a PNG or a JPEG; convert it to one");
  Array outline = {0};
  TRY(decode(input, request, &outline));
  TRY(array_create(context, outline.dtype, &outline.shape, out));
  Status status = decode(input, request, out);
  if (status != OK) array_release(out);
  return status;
}
