// Usage: bench_cpu [N]... times the CPU engine's record sort beside the standard library's.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <functional>
#include <omp.h>
#include <parallel/algorithm>
#include <vector>

#include "inputs.h"

extern "C" void from_fortran(const char *name, int length, tenon_context *ctx, int64_t n, int64_t m,
                             void *const *arrays, void *result);

namespace {

struct Contender {
  const char *name;
  bool stable;
  std::function<void()> run;
};

bool race(tenon_context *ctx, Keys keys) {
  std::vector<part> input(keys.n);
  for (int i = 0; i < keys.n; i++)
    input[i] = make_part(i, keys(i));
  std::vector<part> expected = input;
  std::vector<part> a = input;
  std::stable_sort(expected.begin(), expected.end(), ByLoc{});
  void *const arrays[] = {a.data(), a.data(), a.data(), a.data(), a.data()};
  const Contender contenders[] = {
      {"C", true, [&] { timed_part_sort_by_loc_cached(ctx, a.data(), keys.n); }},
      {"Fortran", true, [&] { from_fortran("sort_by_loc", 11, ctx, keys.n, 0, arrays, a.data()); }},
      {"stable_sort", true, [&] { std::stable_sort(a.begin(), a.end(), ByLoc{}); }},
      {"sort", false, [&] { std::sort(a.begin(), a.end(), ByLoc{}); }},
      {"gnu_parallel", false, [&] { __gnu_parallel::sort(a.begin(), a.end(), ByLoc{}); }}};

  std::printf("%-9s %9d", keys.name(), keys.n);
  double own = 0;
  for (const Contender &contender : contenders) {
    std::vector<double> times(keys.n > 2000000 ? 3 : 15);
    for (double &time : times) {
      std::copy(input.begin(), input.end(), a.begin());
      const auto start = std::chrono::steady_clock::now();
      contender.run();
      time = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
                 .count();
      if (contender.stable ? std::memcmp(a.data(), expected.data(), a.size() * sizeof(part)) != 0
                           : !std::is_sorted(a.begin(), a.end(), ByLoc{}))
        return false;
    }
    std::sort(times.begin(), times.end());
    const double median = times[times.size() / 2];
    std::printf("  %s %.4g", contender.name, median);
    if (&contender < contenders + 2)
      own = std::max(own, median);
    else
      std::printf(" (%.2fx)", median / own);
  }
  std::printf("\n");
  return true;
}

} // namespace

int main(int argc, char **argv) {
  std::vector<int64_t> counts{10000, 1000000, 10000000};
  if (argc > 1)
    counts.clear();
  for (int i = 1; i < argc; i++)
    counts.push_back(int64_t(std::strtod(argv[i], nullptr)));
  tenon_context *ctx = nullptr;
  bool ok = tenon_context_create(&ctx) == TENON_OK;
  std::printf("%d threads. Median milliseconds (over Tenon's slower time)\n",
              omp_get_max_threads());
  for (const int64_t n : counts)
    for (const Shape shape :
         {Shape::cells, Shape::drift, Shape::shock, Shape::reversed, Shape::random})
      ok = ok && race(ctx, Keys(shape, n));
  tenon_context_destroy(ctx);
  if (!ok)
    std::printf("FAILED: a wrong result. %s\n", tenon_last_error());
  return ok ? 0 : 1;
}
