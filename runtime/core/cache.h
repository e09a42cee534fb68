/* The cached allocator: one block of scratch for each engine, which every call reuses whole. */
#ifndef TENON_CACHE_H
#define TENON_CACHE_H

#include "core/device.h"

typedef struct tenon_block {
  char *data;
  size_t size;
  bool captured; /* a graph may use it at any time */
  struct tenon_block *next;
} tenon_block;

typedef struct tenon_cache {
  tenon_block host;
  tenon_block device; /* `next` lists outgrown blocks that graphs still use */
  size_t limit;       /* 0: none */
  size_t largest_need;
  int64_t allocations;
} tenon_cache;

/* Points the call's scratch at `bytes` or more of its engine's memory, or fails the call. */
void tenon_cache_provide(tenon_call *call, size_t bytes, bool headroom);
size_t tenon_cache_held(const tenon_cache *cache);
void tenon_cache_trim(tenon_cache *cache);
void tenon_cache_destroy(tenon_cache *cache);

/* Null when memory has run out. Release it with free(). */
void *tenon_host_allocate(size_t bytes);

#endif
