// libjpeg fails by longjmp, as libpng does. So each function that calls it starts with JPEG_GUARD,
// and holds no resource of its own.
#include "files/jpeg.h"

#include <setjmp.h>
#include <stdio.h>
#include <string.h>

// Its headers define types with the names of our dtypes.
#define UINT8 JpegUint8
#define UINT16 JpegUint16
#define XMD_H
#include <jpeglib.h>
// This one needs the other first.
#include <jerror.h>
#undef UINT8
#undef UINT16

#include "base/memory.h"
#include "files/blocks.h"
#include "files/output.h"

// A progressive file is decoded whole in memory, and once for each of its scans.
enum { MEMORY_LIMIT = 1 << 30, SCAN_LIMIT = 500 };

typedef struct {
  struct jpeg_error_mgr manager;
  jmp_buf jump;
} Errors;

#define JPEG_GUARD(coder)                                                                          \
  do {                                                                                             \
    if (setjmp((coder)->errors.jump)) return FAILED;                                               \
  } while (0)

_Noreturn static void jump(j_common_ptr codec) { longjmp(((Errors *)codec->err)->jump, 1); }

static void on_error(j_common_ptr codec) {
  char message[JMSG_LENGTH_MAX];
  codec->err->format_message(codec, message);
  int code = codec->err->msg_code;
  if (code == JERR_OUT_OF_MEMORY)
    (void)fail_host_memory();
  else if (code == JWRN_JPEG_EOF)
    (void)fail_truncated();
  else if (code == JERR_NO_BACKING_STORE)
    set_failure("decoding it would pass the limit of 1 GiB; save it as a baseline JPEG");
  else if (codec->is_decompressor)
    (void)fail_damaged("%s", message);
  else
    set_failure("libjpeg failed: %s", message);
  jump(codec);
}

// libjpeg only warns of damage, and makes up the pixels. Cameras cause these few, which lose none.
static void on_message(j_common_ptr codec, int level) {
  int code = codec->err->msg_code;
  bool harmless = code == JWRN_EXTRANEOUS_DATA || code == JWRN_JFIF_MAJOR ||
                  code == JWRN_ADOBE_XFORM || code == JWRN_NOT_SEQUENTIAL;
  if (level < 0 && !harmless) on_error(codec);
}

static struct jpeg_error_mgr *start_errors(Errors *errors) {
  jpeg_std_error(&errors->manager);
  errors->manager.error_exit = on_error;
  errors->manager.emit_message = on_message;
  return &errors->manager;
}

// ---- Reading

typedef struct {
  struct jpeg_decompress_struct codec;
  struct jpeg_progress_mgr progress;
  Errors errors;
  int64_t row_bytes;
} Decoder;

static void count_scans(j_common_ptr codec) {
  if (((j_decompress_ptr)codec)->input_scan_number <= SCAN_LIMIT) return;
  set_failure("it has more than %d scans, which is the limit; save it again", SCAN_LIMIT);
  jump(codec);
}

static Status start_reading(Decoder *decoder, const char *bytes, size_t size, Shape *shape) {
  JPEG_GUARD(decoder);
  j_decompress_ptr codec = &decoder->codec;
  codec->err = start_errors(&decoder->errors);
  jpeg_create_decompress(codec);
  codec->mem->max_memory_to_use = MEMORY_LIMIT;
  decoder->progress.progress_monitor = count_scans;
  codec->progress = &decoder->progress;
  jpeg_mem_src(codec, (const unsigned char *)bytes, size);
  jpeg_read_header(codec, TRUE);
  if (codec->num_components != 1 && codec->num_components != 3)
    return fail("it is in CMYK, for print; convert it to RGB");
  jpeg_start_decompress(codec);
  *shape = (Shape){3, {codec->output_height, codec->output_width, codec->output_components}};
  decoder->row_bytes = shape->lengths[1] * shape->lengths[2];
  return OK;
}

static Status read_rows(void *user, void *elements, int64_t count) {
  Decoder *decoder = user;
  JPEG_GUARD(decoder);
  for (int64_t done = 0; done < count; done += decoder->row_bytes)
    jpeg_read_scanlines(&decoder->codec, &(JSAMPROW){(JSAMPROW)elements + done}, 1);
  return OK;
}

static Status drop_rows(Decoder *decoder) {
  void *row = host_alloc((size_t)decoder->row_bytes);
  Status status = row ? OK : fail_host_memory();
  while (status == OK && decoder->codec.output_scanline < decoder->codec.output_height)
    status = read_rows(decoder, row, decoder->row_bytes);
  host_free(row);
  return status;
}

// An `image` with no buffer gets only the shape.
static Status decode(const char *bytes, size_t size, Array *image) {
  Decoder decoder = {0};
  Status status = start_reading(&decoder, bytes, size, &image->shape);
  if (status == OK)
    status = image->buffer ? blocks_write(image, decoder.row_bytes, read_rows, &decoder)
                           : drop_rows(&decoder);
  jpeg_destroy_decompress(&decoder.codec);
  return status;
}

bool jpeg_recognizes(const Input *input) { return input_starts_with(input, "\xff\xd8\xff", 3); }

Status jpeg_load(Input *input, Context *context, Array *out) {
  char *bytes;
  TRY(input_read_all(input, &bytes));
  Array outline = {0};
  Status status = decode(bytes, input->size, &outline);
  if (status == OK) status = array_create(context, UINT8, &outline.shape, out);
  if (status == OK) status = decode(bytes, input->size, out);
  if (status != OK) array_release(out);
  host_free(bytes);
  return status;
}

// ---- Writing

typedef struct {
  struct jpeg_compress_struct codec;
  Errors errors;
  Output output;
  Picture picture;
  uint8_t *colors; // a row, where there is a colour map
} Encoder;

static Status start_writing(Encoder *encoder) {
  JPEG_GUARD(encoder);
  const Picture *picture = &encoder->picture;
  j_compress_ptr codec = &encoder->codec;
  codec->err = start_errors(&encoder->errors);
  jpeg_create_compress(codec);
  jpeg_stdio_dest(codec, encoder->output.file);
  codec->image_width = (JDIMENSION)picture->width;
  codec->image_height = (JDIMENSION)picture->height;
  codec->input_components = encoder->colors ? 3 : (int)picture->channels;
  codec->in_color_space = codec->input_components == 3 ? JCS_RGB : JCS_GRAYSCALE;
  jpeg_set_defaults(codec);
  jpeg_set_quality(codec, picture->style.quality ? picture->style.quality : JPEG_USUAL_QUALITY,
                   TRUE);
  jpeg_start_compress(codec, TRUE);
  return OK;
}

static JSAMPROW colored(const Encoder *encoder, uint8_t *levels) {
  if (!encoder->colors) return levels;
  for (int64_t x = 0; x < encoder->picture.width; x++)
    memcpy(encoder->colors + 3 * x, encoder->picture.style.colormap->colors[levels[x]], 3);
  return encoder->colors;
}

static Status write_rows(void *user, void *elements, int64_t count) {
  Encoder *encoder = user;
  JPEG_GUARD(encoder);
  const Picture *picture = &encoder->picture;
  picture_make_levels(picture, elements, count);
  for (int64_t done = 0; done < count; done += picture->width * picture->channels)
    jpeg_write_scanlines(&encoder->codec, &(JSAMPROW){colored(encoder, (uint8_t *)elements + done)},
                         1);
  if (encoder->codec.next_scanline == picture->height) jpeg_finish_compress(&encoder->codec);
  return OK;
}

static Status encode(Encoder *encoder, const Array *image) {
  const Picture *picture = &encoder->picture;
  if (picture->style.colormap && !(encoder->colors = host_alloc((size_t)(3 * picture->width))))
    return fail_host_memory();
  TRY(start_writing(encoder));
  return blocks_read(image, picture->width * picture->channels, write_rows, encoder);
}

Status jpeg_save(const char *path, const Array *image, const ImageStyle *style) {
  Encoder encoder = {0};
  TRY(picture_describe(image, style, JPEG_SIDE_LIMIT, &encoder.picture));
  if (encoder.picture.channels % 2 == 0)
    return fail("JPEG has no alpha channel; slice it off, or save as PNG");
  TRY(output_begin(&encoder.output, path));
  Status status = encode(&encoder, image);
  jpeg_destroy_compress(&encoder.codec);
  host_free(encoder.colors);
  return output_finish(&encoder.output, status);
}
