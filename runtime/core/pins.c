/* CUDA pins exact ranges of bytes, which may share a page but not a byte. So Tenon pins the gaps
 * between those that are there, and remembers which are its own to undo. */
#include "core/pins.h"

#include <pthread.h>
#include <stdlib.h>

#include "core/context.h"
#include "core/views.h"

typedef struct range {
  char *begin, *end;
  struct range *next;
} range;

/* Pinning belongs to the process and not to a context, so this does too. */
static range *pinned;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static size_t pinned_prefix(const char *memory, size_t bytes) {
  size_t done = 0;
  for (size_t run = 1; run > 0 && done < bytes; done += run)
    run = tenon_device_pinned_run(memory + done, bytes - done);
  return done;
}

bool tenon_is_pinned(const tenon_array *a) {
  return pinned_prefix(a->data, (size_t)tenon_span(a)) == (size_t)tenon_span(a);
}

static bool try_to_pin(tenon_call *call, char *begin, char *end) {
  range *own = tenon_host_allocate(sizeof *own);
  if (!own)
    return tenon_refuse(call, TENON_ERROR_MEMORY, "out of host memory");
  if (!tenon_device_pin(call, begin, (size_t)(end - begin))) {
    free(own);
    return false;
  }
  *own = (range){begin, end, pinned};
  pinned = own;
  return true;
}

static void pin_gaps(tenon_call *call, char *begin, char *end) {
  while (call->live && (begin += pinned_prefix(begin, (size_t)(end - begin))) < end) {
    char *stop = end;
    for (const range *own = pinned; own; own = own->next)
      stop = own->begin > begin && own->begin < stop ? own->begin : stop;
    /* CUDA does not list the ranges that the program has pinned, so halving finds the next. */
    while (call->live && !try_to_pin(call, begin, stop)) {
      stop = begin + (stop - begin) / 2;
      if (stop == begin)
        tenon_refuse(call, TENON_ERROR_CUDA, "CUDA has pinned this memory, but not for this GPU");
    }
    begin = stop;
  }
}

static range unpin_range(range **link) {
  const range removed = **link;
  tenon_device_unpin(removed.begin);
  free(*link);
  *link = removed.next;
  return removed;
}

void tenon_op_pin(tenon_call *call) {
  tenon_prefer_gpu(call);
  if (!call->on_gpu || !call->live)
    return;
  tenon_device_refuse_pending(call);
  pthread_mutex_lock(&lock);
  const range *before = pinned;
  for (const tenon_array *a = call->arrays; a < call->arrays + call->request->count; a++) {
    int device = 0;
    if (call->live && tenon_has_bytes(a) &&
        tenon_device_locate(call, a->data, &device) <= TENON_PINNED)
      pin_gaps(call, a->data, (char *)a->data + tenon_span(a));
  }
  while (!call->live && pinned != before)
    unpin_range(&pinned);
  pthread_mutex_unlock(&lock);
}

static void unpin_between(tenon_call *call, char *begin, char *end) {
  char *least = begin;
  char *greatest = end;
  for (range **link = &pinned; *link;) {
    if ((*link)->end <= begin || (*link)->begin >= end) {
      link = &(*link)->next;
      continue;
    }
    const range removed = unpin_range(link);
    least = removed.begin < least ? removed.begin : least;
    greatest = removed.end > greatest ? removed.end : greatest;
  }
  pin_gaps(call, least, begin);
  pin_gaps(call, end, greatest);
}

void tenon_op_unpin(tenon_call *call) {
  pthread_mutex_lock(&lock);
  if (pinned)
    tenon_device_refuse_pending(call);
  const bool may_unpin = call->live;
  for (const tenon_array *a = call->arrays; a < call->arrays + call->request->count; a++)
    if (may_unpin && tenon_has_bytes(a))
      unpin_between(call, a->data, (char *)a->data + tenon_span(a));
  pthread_mutex_unlock(&lock);
}
