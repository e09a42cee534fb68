/* Runs a list of tests on one engine, in each way that a call can reach it. */
#ifndef HARNESS_H
#define HARNESS_H

#include <string.h>

#include "tenon.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct test {
  const char *name;
  void (*run)(void);
} test;
#define TEST(function)                                                                             \
  { #function, function }
#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Each program defines this, and ends it with an empty entry. */
extern const test tests[];

/* Null while the plain forms are tested. */
extern tenon_context *ctx;
/* Whether `place` gives device memory. */
extern bool on_device;
extern bool on_gpu;
extern bool is_streamed;

/* Sets TENON_PATH. */
void force_path(const char *path);
/* Gives `ctx` a fresh start, in which it reads the environment again. */
void renew_context(void);

/* Makes the call in the form under test, and waits for it. */
#define CALL(function, ...)                                                                        \
  settle(ctx ? function##_cached(ctx, __VA_ARGS__) : function(__VA_ARGS__))
tenon_status settle(tenon_status status);

#define CHECK(condition) check(condition, #condition, __FILE__, __LINE__)
#define OK(function, ...) CHECK(CALL(function, __VA_ARGS__) == TENON_OK)
#define REFUSED(status, words, function, ...)                                                      \
  CHECK(CALL(function, __VA_ARGS__) == (status) && strstr(tenon_last_error(), words))
void check(bool ok, const char *text, const char *file, int line);
/* Says which case a failure belongs to. */
__attribute__((format(printf, 1, 2))) void describe(const char *format, ...);

/* This memory lasts until `release`, which each test also ends with. */
void *host(size_t bytes);
void *random_bytes(size_t bytes);
/* A copy in the engine's memory, `skew` bytes off alignment and between guard bytes. */
void *place_skewed(const void *from, size_t bytes, size_t skew);
void *place(const void *from, size_t bytes);
/* Room in the engine's memory, full of rubbish. */
void *blank(size_t bytes);
void *fetch(const void *placed, size_t bytes);
bool holds(const void *placed, const void *expected, size_t bytes);
/* Also checks the guard bytes. */
void release(void);

/* The same on every run. */
uint64_t random_below(uint64_t limit);

/* The stable order of n elements, by qsort. */
typedef int comparison(const void *a, const void *b);
int64_t *reference_order(const void *elements, size_t size, int64_t n, comparison *compare);
void *gathered(const void *elements, size_t size, const int64_t *order, int64_t n);
int32_t *narrowed(const int64_t *values, int64_t n);

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
/* NaNs come last, whichever way the rest go. */
int compare_reals(double a, double b, int direction);

/* More keys than an H100's shared memory holds at once. */
enum { PAST_SHARED_MEMORY = 2200003 };

/* Sizes on both sides of each change of path. */
extern const int64_t sizes[11];
#define EACH_SIZE(n)                                                                               \
  for (int64_t i_ = 0, n = 0;                                                                      \
       i_ < (int64_t)COUNT(sizes) && ((n) = sizes[i_], describe("n = %d", (int)(n)), 1);           \
       i_++, release())

#ifdef __cplusplus
}
#endif
#endif
