#include "queue/lua_fault.h"

#include <string.h>

#include "base/text.h"

Status fail_in_lua(const char *messages, const FaultRecord *fault) {
  for (int site = 1; site < fault->line && strchr(messages, '\3'); site++)
    messages = strchr(messages, '\3') + 1;
  Text text = {0};
  for (const char *at = messages; *at && *at != '\3'; at++) {
    if (*at == '\1' || *at == '\2')
      text_format(&text, "%lld", *at == '\1' ? fault->index : fault->size);
    else
      text_append(&text, at, 1);
  }
  Status status = text_status(&text);
  if (status == OK) status = fail("%s", text_string(&text));
  text_free(&text);
  return status;
}
