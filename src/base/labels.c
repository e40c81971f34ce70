#include "base/labels.h"

#include <string.h>

#include "base/memory.h"

typedef struct LabelEntry {
  Label label;
  char text[];
} LabelEntry;

Status label_intern(Labels *labels, const char *text, Label *label) {
  size_t length = strlen(text);
  LabelEntry *entry = map_find(&labels->by_text, text, length);
  if (!entry) {
    if (!host_reserve(&labels->entries, &labels->capacity, labels->count + 1, sizeof(void *)))
      return fail_host_memory();
    entry = host_alloc(sizeof *entry + length + 1);
    if (!entry || map_add(&labels->by_text, text, length, entry) != OK) {
      host_free(entry);
      return fail_host_memory();
    }
    memcpy(entry->text, text, length + 1);
    labels->entries[labels->count++] = entry;
    entry->label = (Label)labels->count;
  }
  *label = entry->label;
  return OK;
}

const char *label_text(const Labels *labels, Label label) {
  return label >= 1 && label <= labels->count ? labels->entries[label - 1]->text : "?";
}

void labels_free(Labels *labels) {
  map_free(&labels->by_text, host_free);
  host_free(labels->entries);
  *labels = (Labels){0};
}
