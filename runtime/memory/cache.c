#include "memory/cache.h"

#include <stdlib.h>

#include "memory/host.h"

/* A quarter more than the need, so that a count that creeps up rarely allocates. */
enum { HEADROOM_DIVISOR = 4 };

size_t tenon_cache_held(const tenon_cache *cache) {
  size_t held = cache->host.size + cache->pinned.size;
  for (const tenon_block *block = &cache->device; block; block = block->next)
    held += block->size;
  return held;
}

static void release(tenon_cache *cache, tenon_block *block) {
  if (block->captured)
    return;
  if (block == &cache->host)
    free(block->data);
  else
    tenon_device_release(block->data, TENON_FREE);
  block->data = NULL;
  block->size = 0;
}

static bool serves_graphs(const tenon_cache *cache) {
  return cache->device.captured || cache->device.next;
}

static void release_all(tenon_cache *cache) {
  release(cache, &cache->host);
  release(cache, &cache->device);
  release(cache, &cache->pinned);
  if (!serves_graphs(cache))
    tenon_free_textures(&cache->textures, true);
}

void tenon_cache_trim(tenon_cache *cache) {
  release_all(cache);
  cache->host.denied = cache->device.denied = cache->pinned.denied = cache->reserved = 0;
}

static void drop_retired(tenon_cache *cache, bool still_exist) {
  cache->device.captured = false;
  while (cache->device.next) {
    tenon_block *retired = cache->device.next;
    cache->device.next = retired->next;
    if (still_exist)
      tenon_device_release(retired->data, TENON_FREE);
    free(retired);
  }
}

void tenon_cache_destroy(tenon_cache *cache) {
  drop_retired(cache, true);
  tenon_cache_trim(cache);
}

void tenon_cache_abandon(tenon_cache *cache) {
  cache->host = cache->pinned = (tenon_block){0};
  cache->device = (tenon_block){.next = cache->device.next};
}

void tenon_cache_forget_device(tenon_cache *cache) {
  drop_retired(cache, false);
  cache->device = cache->pinned = (tenon_block){0};
  tenon_free_textures(&cache->textures, false);
}

static size_t room(const tenon_cache *cache) {
  const size_t held = tenon_cache_held(cache);
  if (!cache->limit)
    return SIZE_MAX;
  return held < cache->limit ? cache->limit - held : 0;
}

static char *allocate(tenon_call *call, const tenon_block *block, size_t bytes) {
  const tenon_cache *cache = call->cache;
  if (block == &cache->host)
    return tenon_host_allocate(bytes);
  return tenon_device_allocate(call, block == &cache->pinned ? TENON_PINNED : TENON_DEVICE, bytes);
}

static bool retire(tenon_call *call, tenon_block *block) {
  tenon_block *retired = tenon_host_allocate(sizeof *retired);
  if (!retired)
    return tenon_refuse(call, TENON_ERROR_MEMORY, "out of host memory");
  *retired = *block;
  *block = (tenon_block){.next = retired};
  return true;
}

static tenon_block *block_of(const tenon_call *call) {
  return call->on_gpu ? &call->cache->device : &call->cache->host;
}

/* Frees all that the cache holds, and takes again just the pinned memory that the call planned. */
static void make_room(tenon_call *call, const tenon_block *growing) {
  tenon_cache *cache = call->cache;
  release_all(cache);
  if (growing == &cache->pinned || call->pinned_need == 0 || call->pinned_need > room(cache))
    return;
  cache->pinned.data = allocate(call, &cache->pinned, call->pinned_need);
  cache->pinned.size = cache->pinned.data ? call->pinned_need : 0;
  cache->allocations += cache->pinned.data != NULL;
}

static void grow(tenon_call *call, tenon_block *block, size_t need, bool headroom) {
  tenon_cache *cache = call->cache;
  if (need <= block->size || (block->captured && !retire(call, block)))
    return;
  release(cache, block);
  /* A running call asks for pinned memory while its scratch is in use. */
  const bool may_trim = block != &cache->pinned || tenon_is_planning(call);
  if (need > room(cache) && may_trim)
    make_room(call, block);
  if (need > room(cache))
    return;
  const size_t wanted = need + (headroom ? need / HEADROOM_DIVISOR : 0);
  size_t size = wanted < room(cache) ? wanted : room(cache);
  block->data = allocate(call, block, size);
  if (!block->data && may_trim)
    make_room(call, block);
  if (!block->data)
    block->data = allocate(call, block, size = need);
  if (!block->data) {
    block->denied = need;
    return;
  }
  block->size = size;
  cache->allocations++;
}

bool tenon_cache_lacks(const tenon_call *call, size_t bytes) {
  const tenon_block *block = block_of(call);
  const size_t limit = call->cache->limit;
  /* A count that shrinks a little must not ask again on every call. */
  const size_t doubtful = block->denied - block->denied / HEADROOM_DIVISOR;
  return bytes > block->size &&
         ((limit && bytes + call->pinned_need > limit) || (block->denied && bytes >= doubtful));
}

bool tenon_cache_try(tenon_call *call, size_t bytes, bool headroom) {
  tenon_block *block = block_of(call);
  tenon_cache *cache = call->cache;
  if (cache->reserved > block->size) {
    make_room(call, block);
    grow(call, block, cache->reserved, false);
  }
  cache->reserved = 0;
  grow(call, block, bytes, headroom);
  return bytes <= block->size;
}

static void refuse(tenon_call *call, const char *kind, size_t bytes) {
  const tenon_cache *cache = call->cache;
  if (bytes > room(cache))
    tenon_refuse(call, TENON_ERROR_MEMORY,
                 "needs %zu bytes of scratch, and the context's limit of %zu leaves %zu", bytes,
                 cache->limit, room(cache));
  else
    tenon_refuse(call, TENON_ERROR_MEMORY, "out of %s memory for %zu bytes of scratch", kind,
                 bytes);
}

char *tenon_cache_provide(tenon_call *call, size_t bytes, bool headroom) {
  if (!tenon_cache_try(call, bytes, headroom))
    refuse(call, call->on_gpu ? "device" : "host", bytes);
  return block_of(call)->data;
}

void *tenon_cache_try_pinned(tenon_call *call, size_t bytes) {
  tenon_block *block = &call->cache->pinned;
  grow(call, block, bytes ? bytes : 1, !call->is_plain);
  return block->data;
}

void *tenon_cache_pinned(tenon_call *call, size_t bytes) {
  call->pinned_need = bytes > call->pinned_need ? bytes : call->pinned_need;
  void *memory = tenon_cache_try_pinned(call, bytes);
  if (!memory)
    refuse(call, "pinned", bytes);
  return memory;
}

void tenon_cache_bound_textures(tenon_call *call) {
  tenon_cache *cache = call->cache;
  if (!tenon_has_many_textures(cache->textures) || serves_graphs(cache) ||
      tenon_device_capturing(call))
    return;
  tenon_device_wait(call);
  tenon_free_textures(&cache->textures, true);
}
