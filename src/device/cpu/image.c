// Reads and amends the shared objects that the compiler makes.
#include "device/cpu/image.h"

#include <elf.h>
#include <string.h>

_Static_assert(sizeof(void *) == 8, "device code has 64-bit pointers");

typedef struct {
  Elf64_Sym *begin, *end;
  const char *names;
} Symbols;

static Elf64_Ehdr *header(const Text *image) { return (Elf64_Ehdr *)image->data; }

static Elf64_Shdr *sections(const Text *image) {
  return (Elf64_Shdr *)(image->data + header(image)->e_shoff);
}

static const Elf64_Shdr *find_section(const Text *image, uint32_t type) {
  for (int i = 0; i < header(image)->e_shnum; i++)
    if (sections(image)[i].sh_type == type) return &sections(image)[i];
  return NULL;
}

static Symbols symbols_of(const Text *image, uint32_t type) {
  const Elf64_Shdr *table = find_section(image, type);
  Elf64_Sym *begin = (Elf64_Sym *)(image->data + table->sh_offset);
  return (Symbols){begin, begin + table->sh_size / sizeof *begin,
                   image->data + sections(image)[table->sh_link].sh_offset};
}

static bool holds(const Text *image, uint64_t offset, uint64_t bytes) {
  return offset <= image->length && bytes <= image->length - offset;
}

bool image_is_valid(const Text *image) {
  const Elf64_Ehdr *file = header(image);
  if (!holds(image, 0, sizeof *file) || memcmp(file->e_ident, ELFMAG, SELFMAG) != 0 ||
      file->e_ident[EI_CLASS] != ELFCLASS64 ||
      !holds(image, file->e_phoff, file->e_phnum * sizeof(Elf64_Phdr)) ||
      !holds(image, file->e_shoff, file->e_shnum * sizeof(Elf64_Shdr)))
    return false;
  for (int i = 0; i < file->e_shnum; i++) {
    const Elf64_Shdr *section = &sections(image)[i];
    if (section->sh_link >= file->e_shnum ||
        (section->sh_type != SHT_NOBITS && !holds(image, section->sh_offset, section->sh_size)))
      return false;
  }
  return find_section(image, SHT_SYMTAB) && find_section(image, SHT_DYNSYM);
}

bool image_find_variable(const Text *image, const char *name, uintptr_t *offset, size_t *bytes) {
  Symbols symbols = symbols_of(image, SHT_SYMTAB);
  for (const Elf64_Sym *symbol = symbols.begin; symbol < symbols.end; symbol++) {
    if (ELF64_ST_TYPE(symbol->st_info) != STT_OBJECT || symbol->st_shndx == SHN_UNDEF ||
        strcmp(symbols.names + symbol->st_name, name) != 0)
      continue;
    *offset = symbol->st_value;
    *bytes = symbol->st_size;
    return true;
  }
  return false;
}

size_t image_code_alignment(const Text *image) {
  size_t alignment = 1;
  for (int i = 0; i < header(image)->e_shnum; i++) {
    const Elf64_Shdr *section = &sections(image)[i];
    if (section->sh_flags & SHF_EXECINSTR && section->sh_addralign > alignment)
      alignment = section->sh_addralign;
  }
  return alignment;
}

// The shim's own thread-local variables are all in its namespace.
static bool is_static_shared(const Symbols *symbols, const Elf64_Sym *symbol) {
  return ELF64_ST_TYPE(symbol->st_info) == STT_TLS &&
         strncmp(symbols->names + symbol->st_name, "_ZN8__gpulua", strlen("_ZN8__gpulua")) != 0;
}

size_t image_static_shared_bytes(const Text *image) {
  Symbols symbols = symbols_of(image, SHT_SYMTAB);
  size_t bytes = 0;
  for (const Elf64_Sym *symbol = symbols.begin; symbol < symbols.end; symbol++)
    if (is_static_shared(&symbols, symbol)) bytes += symbol->st_size;
  return bytes;
}

// `extern __shared__` arrays reach here as undefined thread-local symbols. Defining them all at the
// end of a longer thread-local segment works through macros, templates and included files alike.
static void define_dynamic_shared(const Text *image, Elf64_Phdr *segment) {
  uint64_t offset = (segment->p_memsz + segment->p_align - 1) & -segment->p_align;
  Elf64_Section home = 0;
  for (Elf64_Section i = 0; i < header(image)->e_shnum; i++)
    if (sections(image)[i].sh_flags & SHF_TLS) home = i;
  Symbols symbols = symbols_of(image, SHT_DYNSYM);
  for (Elf64_Sym *symbol = symbols.begin; symbol < symbols.end; symbol++) {
    if (ELF64_ST_TYPE(symbol->st_info) != STT_TLS || symbol->st_shndx != SHN_UNDEF) continue;
    symbol->st_info = ELF64_ST_INFO(STB_LOCAL, STT_TLS);
    symbol->st_shndx = home;
    symbol->st_value = offset;
    segment->p_memsz = offset + SHARED_LIMIT;
  }
}

static bool log_refusals(const Text *image, const char *file_name, Text *log) {
  bool refused = false;
  Symbols symbols = symbols_of(image, SHT_SYMTAB);
  for (const Elf64_Sym *symbol = symbols.begin; symbol < symbols.end; symbol++) {
    if (!is_static_shared(&symbols, symbol) || symbol->st_size <= STATIC_SHARED_LIMIT) continue;
    text_format(log,
                "%s: error: a __shared__ variable takes %zu bytes, and the limit is %d; "
                "use extern __shared__ for more\n",
                file_name, (size_t)symbol->st_size, STATIC_SHARED_LIMIT);
    refused = true;
  }
  // A symbol that a library defines has that library's type.
  symbols = symbols_of(image, SHT_DYNSYM);
  for (const Elf64_Sym *symbol = symbols.begin; symbol < symbols.end; symbol++) {
    if (symbol->st_shndx != SHN_UNDEF || symbol->st_info != ELF64_ST_INFO(STB_GLOBAL, STT_NOTYPE))
      continue;
    text_format(log, "%s: error: '%s' is used but never defined\n", file_name,
                symbols.names + symbol->st_name);
    refused = true;
  }
  // It would run while the module loads, where no fault can be caught.
  if (find_section(image, SHT_INIT_ARRAY)) {
    text_format(log, "%s: error: a __device__ variable's initializer must be a constant\n",
                file_name);
    refused = true;
  }
  return refused;
}

Status image_finish(Text *image, const char *file_name, Text *log) {
  if (!image_is_valid(image)) return fail("the C++ compiler did not make a 64-bit ELF library");
  if (log_refusals(image, file_name, log)) return fail("the kernel did not link");
  Elf64_Phdr *segments = (Elf64_Phdr *)(image->data + header(image)->e_phoff);
  for (Elf64_Phdr *segment = segments; segment < segments + header(image)->e_phnum; segment++) {
    if (segment->p_type == PT_TLS) define_dynamic_shared(image, segment);
    // The host may write to any of a module's variables, const ones too, as it may on a GPU.
    if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_X)) segment->p_flags |= PF_W;
  }
  return OK;
}
