// PTX, cubins and fatbins that were compiled elsewhere. They do not say what types their kernels
// take, so the user declares them. The declarations are compiled like any source, for the sake of
// their types and symbols, and then the image takes that module's place.
#pragma once

#include "compile/unit.h"

// Whether a file's bytes are compiled code, and not source.
bool precompiled_recognises(const Text *contents);

// Takes over `contents`. Refuses a damaged image, which the driver would read past the end of.
Status precompiled_set_image(Source *source, Text *contents);

// Sets the source's text from the declarations.
Status precompiled_declare(Source *source, const char *declarations);

// Loads the image in place of the unit's module, and checks it against the unit's roots.
Status precompiled_adopt(const Source *source, Unit *unit);

// As module_export.
Status precompiled_export(const Source *source, Product product, Text *code);
