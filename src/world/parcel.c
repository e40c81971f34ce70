#include "world/parcel.h"

#include <string.h>

#include "queue/builtin.h"
#include "runtime/runtime.h"

enum { THREADS = 256 };

static Context *cpu_context(const Context *context) { return context->runtime->contexts[0]; }

static size_t parcel_bytes(const Parcel *parcel) { return parcel->parts * parcel->part_bytes; }

static char *on_device(const Parcel *parcel) {
  return parcel->packed ? parcel->packed->data : parcel->pieces[0].array;
}

static int64_t blocks_for(const Parcel *parcel, const Piece *piece) {
  return divide_up(piece->rows * (int64_t)parcel->parts * piece->row_bytes, PIECE_BLOCK_BYTES);
}

static Status find_kernel(Context *context, const Builtin **kernel) {
  return builtin_get(context, kernel, "pieces.cuh", "gpulua::copy_pieces");
}

static Status upload_table(Context *context, Parcel *parcel) {
  int64_t blocks = 0;
  for (size_t i = 0; i < parcel->piece_count; i++) {
    parcel->pieces[i].first_block = blocks;
    blocks += blocks_for(parcel, &parcel->pieces[i]);
  }
  const Builtin *kernel;
  TRY(find_kernel(context, &kernel));
  size_t bytes = parcel->piece_count * sizeof(Piece);
  TRY(scratch_alloc(context, bytes, &parcel->table));
  return queue_upload(context, parcel->table->data, parcel->pieces, bytes);
}

Status parcel_open(Context *context, Parcel *parcel, bool for_host) {
  if (parcel->piece_count > 1 || (parcel->parts > 1 && parcel->pieces[0].rows > 1)) {
    TRY(scratch_alloc(context, parcel_bytes(parcel), &parcel->packed));
    if (context->device->limits.wide) TRY(upload_table(context, parcel));
  }
  parcel->data = on_device(parcel);
  if (!for_host || context == cpu_context(context)) return OK;
  Context *cpu;
  TRY(runtime_context(context->runtime, "cpu", &cpu));
  TRY(block_alloc(cpu, parcel_bytes(parcel), &parcel->on_host));
  parcel->data = parcel->on_host->data;
  return OK;
}

static void copy_on_host(const Parcel *parcel, bool unpacks) {
  for (const Piece *piece = parcel->pieces; piece < parcel->pieces + parcel->piece_count; piece++) {
    size_t bytes = (size_t)piece->row_bytes;
    char *in_array = piece->array;
    for (size_t row = 0; row < (size_t)piece->rows; row++)
      for (size_t part = 0; part < parcel->parts; part++, in_array += bytes) {
        char *in_parcel =
            parcel->packed->data + part * parcel->part_bytes + piece->offset + row * bytes;
        memcpy(unpacks ? in_array : in_parcel, unpacks ? in_parcel : in_array, bytes);
      }
  }
}

static Status copy_pieces(Context *context, const Parcel *parcel, bool unpacks) {
  if (!parcel->packed) return OK;
  if (!parcel->table) {
    copy_on_host(parcel, unpacks);
    return OK;
  }
  const Builtin *kernel;
  TRY(find_kernel(context, &kernel));
  const Piece *last = &parcel->pieces[parcel->piece_count - 1];
  Geometry geometry = {.grid = {(uint32_t)(last->first_block + blocks_for(parcel, last))},
                       .block = {THREADS}};
  PiecesParameters parameters = {.pieces = (const Piece *)parcel->table->data,
                                 .parcel = parcel->packed->data,
                                 .piece_count = (int64_t)parcel->piece_count,
                                 .parts = (int64_t)parcel->parts,
                                 .part_bytes = (int64_t)parcel->part_bytes,
                                 .unpacks = unpacks};
  return builtin_launch(context, kernel, geometry, &parameters, sizeof parameters);
}

Status parcel_load(Context *context, const Parcel *parcel) {
  TRY(copy_pieces(context, parcel, false));
  if (!parcel->on_host) return OK;
  return queue_download(context, parcel->data, on_device(parcel), parcel_bytes(parcel));
}

Status parcel_unload(Context *context, const Parcel *parcel) {
  if (parcel->on_host)
    TRY(queue_upload(context, on_device(parcel), parcel->data, parcel_bytes(parcel)));
  return copy_pieces(context, parcel, true);
}

void parcel_close(Context *context, Parcel *parcel) {
  if (parcel->packed) block_release(context, parcel->packed);
  if (parcel->table) block_release(context, parcel->table);
  if (parcel->on_host) block_release(cpu_context(context), parcel->on_host);
}
