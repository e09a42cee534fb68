// Usage: mpiexec -n RANKS bench_mpi [N]... times calls on N 64-byte records a rank beside their
// peers, which must leave the same records. Of those, 5% migrate to the two neighbours, or 10% are
// their ghosts.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cub/device/device_radix_sort.cuh>
#include <functional>
#include <numeric>
#include <thrust/binary_search.h>
#include <thrust/device_vector.h>
#include <thrust/equal.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/mr/allocator.h>
#include <thrust/mr/device_memory_resource.h>
#include <thrust/mr/disjoint_pool.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>
#include <vector>

#include "sample_mpi.h"

extern "C" {
__attribute__((weak)) int MPIX_Query_cuda_support(void);
void migrate_from_fortran(tenon_context *ctx, part *a, const int *destination, int64_t *n,
                          int64_t capacity, MPI_Fint comm);
int64_t halo_from_fortran(tenon_context *ctx, part *a, const int *index, const int *destination,
                          int n, int listed, int64_t capacity, MPI_Fint comm);
}

namespace {

int rank, ranks;
bool is_cuda_aware;

void require(bool ok, const char *what) {
  if (ok)
    return;
  std::printf("FAILED on rank %d: %s (%s)\n", rank, what, tenon_last_error());
  MPI_Abort(MPI_COMM_WORLD, 1);
}
#define CUDA(call) require((call) == cudaSuccess, #call)
#define TENON(call) require((call) == TENON_OK, #call)

template <class T> T *raw(thrust::device_vector<T> &vector) { return vector.data().get(); }

void copy(const part *from, part *to, int64_t n) {
  CUDA(cudaMemcpyAsync(to, from, size_t(n) * sizeof(part), cudaMemcpyDefault));
}

struct Scatter {
  int rank, ranks;
  __device__ static uint64_t hash(uint64_t x) {
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return x ^ x >> 31;
  }
  __device__ uint64_t random(int i) const { return hash(uint64_t(rank + 1) << 32 | uint32_t(i)); }
};

struct MakeDestination : Scatter {
  __device__ int operator()(int i) const {
    const uint64_t lot = random(i) % 40;
    return (rank + (lot == 0 ? 1 : lot == 1 ? ranks - 1 : 0)) % ranks;
  }
};

// One record in each ten, for either neighbour.
struct MakeIndex : Scatter {
  int origin;
  __device__ int operator()(int i) const { return origin + 10 * i + int(random(i) % 10); }
};

struct MakeNeighbour : Scatter {
  __device__ int operator()(int i) const {
    return (rank + (random(i) & 1024 ? 1 : ranks - 1)) % ranks;
  }
};

// Four lanes move a record.
__global__ void gather(const int *order, const part *from, part *to, int n) {
  constexpr int words = sizeof(part) / sizeof(int4);
  if (const auto w = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; w < int64_t{n} * words)
    reinterpret_cast<int4 *>(to)[w] =
        reinterpret_cast<const int4 *>(from + order[w / words])[w % words];
}

struct MakeRecord : Scatter {
  int cells;
  __device__ part operator()(int i) const {
    return {{double(rank), double(i), 0}, {1, 2, 3}, 4, i, int(hash(random(i)) % uint64_t(cells))};
  }
};

// What the peers do once their records are sorted by destination. Only the leavers pass through
// MPI, and through pinned memory if they must; the stayers are copied meanwhile.
class Alltoallv {
public:
  explicit Alltoallv(int64_t room) : starts(ranks + 1) {
    CUDA(cudaMallocHost(&outbox, 2 * size_t(room) * sizeof(part)));
    inbox = outbox + room;
    MPI_Type_contiguous(sizeof(part), MPI_BYTE, &record);
    MPI_Type_commit(&record);
  }
  ~Alltoallv() {
    cudaFreeHost(outbox);
    MPI_Type_free(&record);
  }

  template <class Policy>
  int64_t run(Policy policy, const int *destinations, const part *sorted, int n, part *out) {
    const thrust::counting_iterator<int> first(0);
    thrust::lower_bound(policy, destinations, destinations + n, first, first + ranks + 1,
                        raw(starts));
    std::vector<int> from(ranks + 1), sent(ranks), received(ranks), to(ranks + 1);
    CUDA(cudaMemcpy(from.data(), raw(starts), from.size() * sizeof(int), cudaMemcpyDefault));
    std::transform(from.begin() + 1, from.end(), from.begin(), sent.begin(), std::minus<>());
    MPI_Alltoall(sent.data(), 1, MPI_INT, received.data(), 1, MPI_INT, MPI_COMM_WORLD);
    std::partial_sum(received.begin(), received.end(), to.begin() + 1);
    const int staying = sent[rank], total = to[ranks];
    const int left_below = from[rank], came_below = to[rank];
    sent[rank] = received[rank] = 0;
    if (!is_cuda_aware) {
      const int below = staying > 0 ? left_below : n;
      copy(sorted, outbox, below);
      copy(sorted + below + staying, outbox + below, n - staying - below);
      CUDA(cudaStreamSynchronize(nullptr));
      for (int r = rank + 1; r < ranks; r++) {
        from[r] -= staying;
        to[r] -= staying;
      }
    }
    copy(sorted + left_below, out + came_below, staying);
    MPI_Alltoallv(is_cuda_aware ? sorted : outbox, sent.data(), from.data(), record,
                  is_cuda_aware ? out : inbox, received.data(), to.data(), record, MPI_COMM_WORLD);
    if (!is_cuda_aware) {
      const int below = staying > 0 ? came_below : total;
      copy(inbox, out, below);
      copy(inbox + below, out + below + staying, total - staying - below);
    }
    CUDA(cudaStreamSynchronize(nullptr));
    return total;
  }

private:
  thrust::device_vector<int> starts;
  part *outbox = nullptr, *inbox = nullptr;
  MPI_Datatype record;
};

struct Contender {
  const char *name;
  std::function<int64_t()> run; // returns the new count
  const part *result;           // null: it has no peer
  std::vector<double> times = {};
};

double slowest_ranks_time(const Contender &contender, int64_t &count) {
  CUDA(cudaDeviceSynchronize());
  MPI_Barrier(MPI_COMM_WORLD);
  const auto start = std::chrono::steady_clock::now();
  count = contender.run();
  double time =
      std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
  MPI_Allreduce(MPI_IN_PLACE, &time, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return time;
}

bool are_equal(const part *a, const part *b, int64_t n) {
  const auto *words = reinterpret_cast<const uint64_t *>(a);
  return thrust::equal(thrust::device, words, words + n * int64_t{sizeof(part) / 8},
                       reinterpret_cast<const uint64_t *>(b));
}

double median(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 2];
}

// Contenders take turns. The first turn warms up, and checks each against the first contender.
// Ratios are to the slower of C and Fortran, which come first.
void race(const char *name, int n, const std::function<void(int origin)> &prepare, part *expected,
          std::vector<Contender> all) {
  const int turns = n > 2000000 ? 15 : 41;
  int64_t expected_count = 0;
  for (int turn = 0; turn <= turns; turn++)
    for (Contender &contender : all) {
      prepare(&contender == &all[1] ? 1 : 0);
      int64_t count = 0;
      const double time = slowest_ranks_time(contender, count);
      if (turn > 0)
        contender.times.push_back(time);
      else if (&contender == all.data())
        copy(contender.result, expected, expected_count = count);
      else if (contender.result)
        require(count == expected_count && are_equal(contender.result, expected, count),
                contender.name);
    }
  if (rank != 0)
    return;
  const double tenon = std::max(median(all[0].times), median(all[1].times));
  std::printf("%-8s %9d |", name, n);
  for (const Contender &contender : all)
    std::printf("  %s %.0f (%.2f)", contender.name, median(contender.times),
                median(contender.times) / tenon);
  std::printf("\n");
  std::fflush(stdout);
}

void race_on(int n) {
  const int listed = n / 10;
  const int64_t room = n / 8 + 100, capacity = n + room;
  thrust::device_vector<part> records(capacity), spare(capacity), expected(capacity);
  thrust::device_vector<int> keys(2 * size_t(n)), order(2 * size_t(n));
  part *const a = raw(records);
  int *const destinations = raw(keys), *const index = raw(order);

  thrust::device_memory_resource device_memory;
  thrust::mr::new_delete_resource host_memory;
  thrust::mr::disjoint_unsynchronized_pool_resource pool(&device_memory, &host_memory);
  thrust::mr::allocator<char, decltype(pool)> allocator(&pool);
  const auto cached = thrust::cuda::par_nosync(allocator);
  Alltoallv alltoallv(room);
  tenon_context *ctx = nullptr;
  TENON(tenon_context_create(&ctx));
  const MPI_Fint comm = MPI_Comm_c2f(MPI_COMM_WORLD);

  // The peers may leave their result in a second array, and may reorder the lists.
  const auto thrust_sort = [&] {
    thrust::stable_sort_by_key(cached, destinations, destinations + n, a);
    return alltoallv.run(cached, destinations, a, n, raw(spare));
  };
  thrust::device_vector<char> work;
  const auto sort_index = [&](int count, part *out) {
    cub::DoubleBuffer<int> by_rank(destinations, destinations + n), sorted(index, index + n);
    const int bits = 32 - __builtin_clz(unsigned(ranks - 1) | 1);
    size_t bytes = 0;
    CUDA(cub::DeviceRadixSort::SortPairs(nullptr, bytes, by_rank, sorted, count, 0, bits));
    work.resize(std::max(bytes, work.size()));
    CUDA(cub::DeviceRadixSort::SortPairs(raw(work), bytes, by_rank, sorted, count, 0, bits));
    gather<<<(count + 63) / 64, 256>>>(sorted.Current(), a, raw(spare), count);
    return alltoallv.run(cached, by_rank.Current(), raw(spare), count, out);
  };
  const auto make_records = [&] {
    thrust::tabulate(thrust::device, a, a + n, MakeRecord{{rank, ranks}, n / 20 * ranks + 1});
  };

  race("migrate", n,
       [&](int) {
         make_records();
         thrust::tabulate(thrust::device, destinations, destinations + n,
                          MakeDestination{{rank, ranks}});
       },
       raw(expected),
       {{"C",
         [&] {
           int64_t count = n;
           TENON(sample_part_migrate_cached(ctx, a, destinations, &count, capacity, nullptr,
                                            MPI_COMM_WORLD));
           return count;
         },
         a},
        {"Fortran",
         [&] {
           int64_t count = n;
           migrate_from_fortran(ctx, a, destinations, &count, capacity, comm);
           return count;
         },
         a},
        {"CUB",
         [&] {
           thrust::sequence(cached, index, index + n);
           return sort_index(n, a);
         },
         a},
        {"Thrust", thrust_sort, raw(spare)},
        {"global sort of random cells",
         [&] {
           TENON(sample_part_global_sort_by_loc_cached(ctx, a, n, MPI_COMM_WORLD));
           return int64_t{n};
         },
         nullptr}});

  race("halo", n,
       [&](int origin) {
         make_records();
         thrust::tabulate(thrust::device, index, index + listed, MakeIndex{{rank, ranks}, origin});
         thrust::tabulate(thrust::device, destinations, destinations + listed,
                          MakeNeighbour{{rank, ranks}});
       },
       raw(expected),
       {{"C",
         [&] {
           int64_t ghosts = 0;
           TENON(sample_part_halo_i32_cached(ctx, a, index, destinations, n, listed, capacity,
                                             &ghosts, nullptr, nullptr, MPI_COMM_WORLD));
           return n + ghosts;
         },
         a},
        {"Fortran",
         [&] {
           return n + halo_from_fortran(ctx, a, index, destinations, n, listed, capacity, comm);
         },
         a},
        {"CUB", [&] { return n + sort_index(listed, a + n); }, a},
        {"halo_sum of three doubles",
         [&] {
           TENON(tenon_halo_sum_rows_f64_i32_cached(ctx, &a->pos.x, 3, index, destinations, n,
                                                    listed, capacity, MPI_COMM_WORLD));
           return int64_t{n};
         },
         nullptr}});
  tenon_context_destroy(ctx);
}

} // namespace

int main(int argc, char **argv) {
  int devices = 0;
  CUDA(cudaGetDeviceCount(&devices));
  // A CUDA-aware MPI may want the GPU chosen before it starts.
  const char *local_rank = std::getenv("OMPI_COMM_WORLD_LOCAL_RANK");
  CUDA(cudaSetDevice(local_rank ? std::atoi(local_rank) % devices : 0));
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  CUDA(cudaSetDevice(rank % devices));
  is_cuda_aware = MPIX_Query_cuda_support && MPIX_Query_cuda_support() == 1;
  cudaDeviceProp device;
  CUDA(cudaGetDeviceProperties(&device, rank % devices));
  if (rank == 0)
    std::printf("%d ranks on %d x %s; MPI is %sCUDA-aware.\nRecords a rank | the "
                "slowest rank's median microseconds (over Tenon's)\n",
                ranks, std::min(devices, ranks), device.name, is_cuda_aware ? "" : "not ");
  for (int i = 1; i < argc; i++)
    race_on(int(std::atof(argv[i])));
  for (const int n : argc > 1 ? std::vector<int>{} : std::vector<int>{10000, 1000000, 10000000})
    race_on(n);
  MPI_Finalize();
}
