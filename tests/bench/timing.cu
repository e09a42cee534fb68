#include <algorithm>
#include <chrono>
#include <cstdio>
#include <memory>
#include <regex>

#include "timing.cuh"

tenon_context *ctx;
CachedAllocator pool;

namespace {

std::regex wanted_names;

__global__ void find_difference(const char *a, const char *b, size_t bytes, bool rounded,
                                int *differs) {
  const size_t step = rounded ? sizeof(double) : 1;
  for (size_t i = (blockIdx.x * size_t{blockDim.x} + threadIdx.x) * step; i < bytes;
       i += gridDim.x * blockDim.x * step) {
    const auto real = [=](const char *p) { return *reinterpret_cast<const double *>(p + i); };
    if (rounded ? !(fabs(real(a) - real(b)) <= 1e-11 * fabs(real(b))) : a[i] != b[i])
      *differs = 1;
  }
}

bool matches(const Output &output, const char *expected) {
  const DeviceArray<int> differs(1);
  int found = 0;
  differs.copy_from(&found);
  find_difference<<<2048, 256>>>(static_cast<const char *>(output.data), expected, output.bytes,
                                 output.rounded, differs);
  CUDA(cudaMemcpy(&found, differs, sizeof found, cudaMemcpyDefault));
  return found == 0;
}

__global__ void shift(Positions positions, int by) {
  for (int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < positions.count;
       i += gridDim.x * blockDim.x)
    if (positions.size == 4)
      static_cast<int32_t *>(positions.data)[i] += by;
    else
      static_cast<int64_t *>(positions.data)[i] += by;
}

// Every contender goes through this, so that all find the same data in the GPU's cache.
void shift_positions(const Race &race, const Contender &contender, int by) {
  for (const Positions &positions : race.positions)
    shift<<<1024, 256>>>(positions, contender.name == "Fortran" ? by : 0);
}

double time_once(const Race &race, const Contender &contender, bool waits) {
  shift_positions(race, contender, 1);
  race.restore();
  CUDA(cudaDeviceSynchronize());
  const auto start = std::chrono::steady_clock::now();
  contender.run();
  if (waits)
    CUDA(cudaStreamSynchronize(nullptr));
  const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
  shift_positions(race, contender, -1);
  return time.count();
}

// The first peer's outputs are the reference. Outputs are spoilt before each contender runs.
void check_all(const Race &race, const std::vector<Contender> &contenders) {
  std::vector<std::unique_ptr<DeviceArray<char>>> expected;
  for (const Contender &contender : contenders) {
    for (const Output &output : race.outputs)
      CUDA(cudaMemset(const_cast<void *>(output.data), 0x5a, output.bytes));
    time_once(race, contender, true);
    for (size_t i = 0; i < race.outputs.size() && !contender.check; i++) {
      if (expected.size() == i) {
        expected.push_back(std::make_unique<DeviceArray<char>>(race.outputs[i].bytes));
        expected[i]->copy_from(static_cast<const char *>(race.outputs[i].data));
      }
      require(matches(race.outputs[i], *expected[i]),
              (race.name + ": " + contender.name + " disagrees").c_str());
    }
    require(!contender.check || contender.check(),
            (race.name + ": " + contender.name + " is wrong").c_str());
  }
}

} // namespace

void require(bool ok, const char *what) {
  if (ok)
    return;
  std::printf("FAILED: %s (%s; %s)\n", what, cudaGetErrorString(cudaGetLastError()),
              tenon_last_error());
  std::exit(1);
}

char *CachedAllocator::allocate(std::ptrdiff_t bytes) {
  char *block = nullptr;
  const auto fit = idle.lower_bound(size_t(bytes));
  if (fit == idle.end()) {
    CUDA(cudaMalloc(&block, size_t(bytes)));
    busy[block] = size_t(bytes);
  } else {
    busy[block = fit->second] = fit->first;
    idle.erase(fit);
  }
  return block;
}

void CachedAllocator::deallocate(char *block, size_t) {
  idle.emplace(busy.extract(block).mapped(), block);
}

void CachedAllocator::clear() {
  for (const auto &entry : idle)
    CUDA(cudaFree(entry.second));
  idle.clear();
}

void *pinned_result() {
  static void *result = nullptr;
  if (!result)
    CUDA(cudaMallocHost(&result, 256));
  return result;
}

bool is_wanted(const std::string &name) { return std::regex_search(name, wanted_names); }

bool fits(size_t bytes) {
  size_t free = 0, total = 0;
  CUDA(cudaMemGetInfo(&free, &total));
  return bytes <= total;
}

Contender on_path(const char *path, const std::function<void(tenon_context *)> &call) {
  tenon_context *made = nullptr;
  setenv("TENON_PATH", path, 1);
  TENON(tenon_context_create(&made));
  unsetenv("TENON_PATH");
  const std::shared_ptr<tenon_context> own(made, tenon_context_destroy);
  return {path, [=] { call(own.get()); }};
}

void run(const Race &race) {
  if (!is_wanted(race.name))
    return;
  TENON(tenon_context_create(&ctx));
  std::vector<Contender> all = race.peers;
  const size_t own = all.size();
  all.push_back({"C", race.from_c, race.check});
  all.push_back({"Fortran", race.from_fortran, race.check});
  all.insert(all.end(), race.others.begin(), race.others.end());
  check_all(race, all);

  // Contenders take turns, so that a drifting clock treats them alike. Each turn starts with a run
  // that is not counted, so that none inherits another's caches.
  const int turns = race.n > 20000000 ? 1 : race.n > 200000 ? 3 : 11;
  const int runs = race.n > 2000000 ? 3 : 7;
  std::vector<std::vector<double>> times(all.size());
  for (int turn = 0; turn < turns; turn++)
    for (size_t c = 0; c < all.size(); c++)
      for (int r = 0; r <= runs; r++) {
        const double time = time_once(race, all[c], c < own || all[c].name == "copy");
        if (r > 0)
          times[c].push_back(time);
      }
  std::vector<double> medians;
  for (auto &samples : times) {
    std::sort(samples.begin(), samples.end());
    medians.push_back(samples[samples.size() / 2]);
  }
  tenon_stats stats;
  TENON(tenon_context_stats(ctx, &stats));
  tenon_context_destroy(ctx);
  pool.clear();

  const double tenon = std::max(medians[own], medians[own + 1]);
  const double fastest = own ? *std::min_element(medians.begin(), medians.begin() + long(own)) : 0;
  std::printf("%-22s %9lld  C %7.1f  Fortran %7.1f  %5.2fx  %5.1f B |", race.name.c_str(),
              static_cast<long long>(race.n), medians[own], medians[own + 1], fastest / tenon,
              double(stats.largest_need) / double(race.n));
  for (size_t c = 0; c < all.size(); c++)
    if (c != own && c != own + 1)
      std::printf(" %s %.1f (%.2f)", all[c].name.c_str(), medians[c], medians[c] / tenon);
  std::printf("\n");
  std::fflush(stdout);
}

bool begin_races(const char *pattern) {
  if (!tenon_has_gpu()) {
    std::puts("skipped: there is no GPU");
    return false;
  }
  cudaDeviceProp device;
  CUDA(cudaGetDeviceProperties(&device, 0));
  std::printf("%s. Median microseconds; the fastest peer over Tenon; scratch an element | peer "
              "time (over Tenon's)\n",
              device.name);
  wanted_names = pattern;
  return true;
}
