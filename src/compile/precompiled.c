#include "compile/precompiled.h"

#include <elf.h>

#include "base/memory.h"

typedef enum { FORM_SOURCE, FORM_PTX, FORM_CUBIN, FORM_FATBIN } Form;
static const char *const FORM_NAMES[] = {"source", "PTX", "a cubin", "a fatbin"};

typedef struct {
  uint32_t magic;
  uint16_t version, header_bytes;
  uint64_t bytes; // after the header
} FatbinHeader;

// Each image inside a fatbin starts with this.
typedef struct {
  uint16_t kind, version;
  uint32_t header_bytes;
  uint64_t bytes;
} FatbinEntry;

static bool starts_with(const Text *text, const char *prefix) {
  return strncmp(text_string(text), prefix, strlen(prefix)) == 0;
}

static size_t byte_order_mark_length(const Text *text) {
  return starts_with(text, "\xEF\xBB\xBF") ? 3 : 0;
}

// Only comments may come before PTX's first directive.
static bool is_ptx(const char *text) {
  for (;;) {
    text += strspn(text, " \t\r\n");
    const char *end = !strncmp(text, "//", 2)   ? strchr(text, '\n')
                      : !strncmp(text, "/*", 2) ? strstr(text + 2, "*/")
                                                : NULL;
    if (!end) return strncmp(text, ".version", strlen(".version")) == 0;
    text = end + (*end == '*' ? 2 : 1);
  }
}

static Form find_form(const Text *contents) {
  if (starts_with(contents, ELFMAG)) return FORM_CUBIN;
  if (starts_with(contents, "\x50\xED\x55\xBA")) return FORM_FATBIN;
  return is_ptx(text_string(contents) + byte_order_mark_length(contents)) ? FORM_PTX : FORM_SOURCE;
}

bool precompiled_recognises(const Text *contents) { return find_form(contents) != FORM_SOURCE; }

static bool fits(const Text *image, uint64_t start, uint64_t bytes) {
  return start <= image->length && bytes <= image->length - start;
}

static bool read_at(const Text *image, uint64_t start, void *to, size_t bytes) {
  return fits(image, start, bytes) && memcpy(to, image->data + start, bytes);
}

static bool is_whole_cubin(const Text *image) {
  Elf64_Ehdr header;
  if (!read_at(image, 0, &header, sizeof header) || header.e_machine != EM_CUDA ||
      header.e_shentsize != sizeof(Elf64_Shdr) || header.e_shstrndx >= header.e_shnum ||
      !fits(image, header.e_shoff, 0) ||
      !fits(image, header.e_phoff, (uint64_t)header.e_phnum * header.e_phentsize))
    return false;
  for (size_t i = 0; i < header.e_shnum; i++) {
    Elf64_Shdr section;
    if (!read_at(image, header.e_shoff + i * sizeof section, &section, sizeof section))
      return false;
    // Some of NVIDIA's own kinds of section take no room in the file either.
    bool is_stored = section.sh_type != SHT_NOBITS && section.sh_type < SHT_LOPROC;
    if (!fits(image, section.sh_offset, is_stored ? section.sh_size : 0)) return false;
  }
  return true;
}

static bool is_whole_fatbin(const Text *image) {
  FatbinHeader header;
  if (!read_at(image, 0, &header, sizeof header) || !fits(image, header.header_bytes, header.bytes))
    return false;
  FatbinEntry entry;
  for (uint64_t at = header.header_bytes; at < header.header_bytes + header.bytes;
       at += entry.header_bytes + entry.bytes)
    if (!read_at(image, at, &entry, sizeof entry) || entry.header_bytes < sizeof entry ||
        !fits(image, at + entry.header_bytes, entry.bytes))
      return false;
  return true;
}

Status precompiled_set_image(Source *source, Text *contents) {
  Form form = find_form(contents);
  if (form == FORM_PTX) memset(contents->data, ' ', byte_order_mark_length(contents));
  source->image = *contents;
  *contents = (Text){0};
  if ((form == FORM_CUBIN && !is_whole_cubin(&source->image)) ||
      (form == FORM_FATBIN && !is_whole_fatbin(&source->image)))
    return fail("the file is not a whole cubin or fatbin; make one with nvcc -cubin or -fatbin");
  return OK;
}

// The compiler gives a symbol only to a kernel that has a body.
Status precompiled_declare(Source *source, const char *declarations) {
  Tokens code = {0}, macros = {0};
  Text text = {0};
  Status status = tokenize(declarations, strlen(declarations), &code, &macros);
  const char *copied = declarations;
  bool in_kernel = false;
  for (size_t i = 1; status == OK && i < code.count; i++) {
    const Token *token = &code.items[i];
    if (in_kernel && (token->kind == ';' || token->kind == TOKEN_END)) {
      text_format(&text, "%.*s%s{}", (int)(token->origin - copied), copied,
                  token->length ? "" : "\n");
      copied = token->origin + token->length;
    }
    in_kernel = token_among(token, " __global__ ") || (in_kernel && !token_is_mark(token, ";{"));
  }
  text_add(&text, copied);
  if (status == OK) status = text_status(&text);
  if (status == OK) status = source_set_text(source, text.data, text.length);
  text_free(&text);
  host_free(code.items);
  host_free(macros.items);
  return status;
}

static Status check_parameters(Device *device, void *function, const Root *kernel) {
  const Signature *signature = kernel->signature;
  for (int i = 0; i <= signature->count; i++) {
    size_t bytes, declared = i < signature->count ? signature->parameters[i].type->size : 0;
    TRY(device->ops->parameter_bytes(device, function, i, &bytes));
    if (bytes == declared || bytes == SIZE_MAX) continue;
    if (bytes && declared)
      return fail(
          "parameter %d of kernel '%s' is declared with %zu bytes, and the compiled one has "
          "%zu; correct `declare`",
          i + 1, kernel->name, declared, bytes);
    return fail("kernel '%s' is declared with %d parameters, and the compiled one has %s; correct "
                "`declare`",
                kernel->name, signature->count, bytes ? "more" : "fewer");
  }
  return OK;
}

// A C++ symbol spells out the types. One with C linkage tells only their sizes.
static Status match_kernel(Device *device, DeviceModule *loaded, Root *kernel) {
  DeviceFunction function;
  Status status = device->ops->function(device, loaded, kernel->symbol, &function);
  if (status == FAILED) {
    status = device->ops->function(device, loaded, kernel->name, &function);
    if (status == FAILED)
      return fail("the compiled code has no kernel '%s' with the declared types (symbol %s); "
                  "correct `declare`",
                  kernel->name, kernel->symbol);
    kernel->symbol = kernel->name;
  }
  TRY(status);
  return check_parameters(device, function.handle, kernel);
}

static Status match_variable(Device *device, DeviceModule *loaded, const Root *variable) {
  void *address;
  size_t bytes;
  TRY(device->ops->global(device, loaded, variable->symbol, &address, &bytes));
  if (bytes == variable->signature->bytes) return OK;
  return fail("variable '%s' is declared with %zu bytes, and the compiled one has %zu; correct "
              "`declare`",
              variable->name, variable->signature->bytes, bytes);
}

Status precompiled_adopt(const Source *source, Unit *unit) {
  Device *device = unit->compiler->device;
  if (!device->info.capability)
    return fail("%s cannot run on the CPU device; load the .cu file instead",
                FORM_NAMES[find_form(&source->image)]);
  DeviceModule *loaded;
  TRY(device->ops->load(device, source->image.data, source->image.length, &loaded));
  device->ops->unload(device, unit->loaded);
  unit->loaded = loaded;
  for (Root *root = unit->roots; root < unit->roots + unit->count; root++) {
    if (root->kind == ROOT_KERNEL) TRY(match_kernel(device, loaded, root));
    if (root->kind == ROOT_VARIABLE) TRY(match_variable(device, loaded, root));
  }
  return OK;
}

Status precompiled_export(const Source *source, Product product, Text *code) {
  Form form = find_form(&source->image);
  if (form != (product == PRODUCT_PTX ? FORM_PTX : FORM_CUBIN))
    return fail("the module was loaded from %s; use cuobjdump on that file", FORM_NAMES[form]);
  text_append(code, source->image.data, source->image.length);
  return text_status(code);
}
