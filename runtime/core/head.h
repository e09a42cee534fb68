/* A head is the first bytes of an array of records, which `extract` copies as it reads their keys.
 * A reorder in place would otherwise have to read them again to save them. */
#ifndef TENON_HEAD_H
#define TENON_HEAD_H

#include "core/call.h"

typedef struct tenon_head {
  const char *records;
  char *copy;
  int64_t size;        /* of a record */
  int64_t bytes;       /* 0: there is no head */
  uint32_t *is_copied; /* which it is only if the keys look scattered; null: always */
} tenon_head;

static inline tenon_head tenon_take_head(tenon_call *call, const tenon_array *a, int64_t count,
                                         bool always) {
  tenon_head head = {(const char *)a->data, NULL, a->size, count * a->size, NULL};
  if (!always)
    head.is_copied = (uint32_t *)tenon_scratch(call, sizeof *head.is_copied);
  head.copy = (char *)tenon_scratch(call, (size_t)head.bytes);
  return head;
}

/* Scratch of so many bytes, which begins with the head's copy. */
static inline char *tenon_extend_head(tenon_call *call, const tenon_head *head, int64_t bytes) {
  char *rest = (char *)tenon_scratch(call, (size_t)(bytes - head->bytes));
  return head->bytes ? head->copy : rest;
}

#endif
