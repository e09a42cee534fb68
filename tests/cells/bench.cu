// Usage: bench_cells [PATTERN] times maps over bins, deposits and the whole step of dsmc.F90.
#include <cub/device/device_radix_sort.cuh>

#include "detail/tenon_random.h"
#include "example_gas.h"
#include "timed_cells.h"
#include "timing.cuh"

extern "C" {
void collide_from_fortran(tenon_context *, molecule *p, int n, int cells, const int *starts,
                          int *hits, double sigma_dt, int64_t seed);
void move_and_bin_from_fortran(tenon_context *, molecule *p, int n, int side, int *starts,
                               double dt);
void heat_from_fortran(tenon_context *, const molecule *p, int n, int cells, const int *starts,
                       double *heat);
void deposit_from_fortran(tenon_context *, const molecule *p, int n, double *rho, int nodes);
}

namespace {

constexpr double dt = 0.1, fastest = 10;
constexpr int64_t seed = 5;

template <class F> __global__ void kernel(int n, F f) {
  if (const int i = int(blockIdx.x * blockDim.x + threadIdx.x); i < n)
    f(i);
}

template <class F> void each(int n, F f, int threads = 256) {
  kernel<<<(n + threads - 1) / threads, threads>>>(n, f);
}

// The peers' physics is that of example_gas.lua, with the same random numbers.
void plain_collide(molecule *all, int cells, const int *starts, int *hits, double sigma_dt,
                   int threads) {
  const auto collide = [=] __device__(int cell) {
    molecule *p = all + starts[cell];
    tenon_random r = tenon_random_at(seed, cell);
    const int m = starts[cell + 1] - starts[cell];
    const int tries = int(0.5 * m * (m - 1) * sigma_dt * fastest + tenon_uniform(&r));
    int count = 0;
    for (int t = 0; t < tries; t++) {
      const int i = int(tenon_uniform(&r) * m);
      const int j = (i + 1 + int(tenon_uniform(&r) * (m - 1))) % m;
      const double3 a{p[i].v[0], p[i].v[1], p[i].v[2]}, b{p[j].v[0], p[j].v[1], p[j].v[2]};
      const double3 g{a.x - b.x, a.y - b.y, a.z - b.z};
      const double speed = sqrt(g.x * g.x + g.y * g.y + g.z * g.z);
      if (tenon_uniform(&r) * fastest > speed)
        continue;
      const double z = 2 * tenon_uniform(&r) - 1, angle = 2 * M_PI * tenon_uniform(&r);
      const double away[] = {sqrt(1 - z * z) * cos(angle), sqrt(1 - z * z) * sin(angle), z};
      const double both[] = {a.x + b.x, a.y + b.y, a.z + b.z};
      for (int d = 0; d < 3; d++) {
        p[i].v[d] = (both[d] + speed * away[d]) / 2;
        p[j].v[d] = (both[d] - speed * away[d]) / 2;
      }
      count++;
    }
    hits[cell] = count;
  };
  each(cells, collide, threads);
}

void plain_heat(const molecule *all, int cells, const int *starts, double *heat, int threads) {
  const auto add_up = [=] __device__(int cell) {
    const molecule *p = all + starts[cell];
    const int m = starts[cell + 1] - starts[cell];
    double momentum[3] = {}, energy = 0;
    for (int i = 0; i < m; i++)
      for (int d = 0; d < 3; d++)
        momentum[d] += p[i].v[d];
    for (int i = 0; i < m; i++)
      for (int d = 0; d < 3; d++)
        energy += (p[i].v[d] - momentum[d] / m) * (p[i].v[d] - momentum[d] / m);
    heat[cell] = energy;
  };
  each(cells, add_up, threads);
}

void race_heat(const std::string &name, const molecule *p, int n, int cells, int *starts) {
  const DeviceArray<double> heat(cells);
  run({name,
       n,
       [] {},
       {{heat, heat.bytes(), true}},
       [&] { TENON(timed_cells_heat_i32_cached(ctx, p, n, cells, starts, heat)); },
       [&] { heat_from_fortran(ctx, p, n, cells, starts, heat); },
       {{"kernel 256", [&] { plain_heat(p, cells, starts, heat, 256); }},
        {"kernel 64", [&] { plain_heat(p, cells, starts, heat, 64); }},
        {"kernel 32", [&] { plain_heat(p, cells, starts, heat, 32); }}},
       {},
       {{starts, cells + 1}}});
}

// Sorts only the bits that a cell has, and leaves the records in a second array.
void move_and_bin_with_cub(molecule *p, molecule *sorted, int n, int side, int *starts, int *work) {
  int *keys = work, *order = work + n, *sorted_keys = work + 2 * n, *sorted_order = work + 3 * n;
  const int cells = side * side * side;
  each(n, [=] __device__(int i) {
    int cell = 0;
    for (int d = 2; d >= 0; d--) {
      const double x = p[i].x[d] + dt * p[i].v[d];
      p[i].x[d] = x < 0 ? x + side : x >= side ? x - side : x;
      cell = cell * side + int(p[i].x[d]);
    }
    p[i].cell = cell + 1;
    keys[i] = cell;
    order[i] = i;
  });
  CUB(cub::DeviceRadixSort::SortPairs, keys, sorted_keys, order, sorted_order, n, 0,
      32 - __builtin_clz(cells));
  constexpr int words = sizeof(molecule) / 8;
  each(n * words, [=] __device__(int w) {
    reinterpret_cast<uint64_t *>(sorted)[w] =
        reinterpret_cast<const uint64_t *>(p + sorted_order[w / words])[w % words];
  });
  each(n + 1, [=] __device__(int i) {
    for (int cell = i > 0 ? sorted_keys[i - 1] + 1 : 0; cell <= (i < n ? sorted_keys[i] : cells);
         cell++)
      starts[cell] = i;
  });
}

template <class Add> __global__ void deposit(const molecule *p, int n, int nodes, Add add) {
  const int at = int(blockIdx.x * blockDim.x + threadIdx.x);
  if (at >= n)
    return;
  const int i = int(p[at].x[0]), j = int(p[at].x[1]), k = int(p[at].x[2]);
  const double x = p[at].x[0] - i, y = p[at].x[1] - j, z = p[at].x[2] - k;
  for (int c = 0; c < 8; c++)
    add(i + c % 2 + nodes * (j + c / 2 % 2 + nodes * (k + c / 4)),
        (c & 1 ? x : 1 - x) * (c & 2 ? y : 1 - y) * (c & 4 ? z : 1 - z));
}

template <class Add> void plain_deposit(const molecule *p, int n, int nodes, Add add) {
  deposit<<<(n + 255) / 256, 256>>>(p, n, nodes, add);
}

void race_deposit(const std::string &name, const molecule *p, int n, int nodes) {
  const DeviceArray<double> mesh(nodes * nodes * nodes);
  double *rho = mesh;
  const auto in_doubles = [=] __device__(int node, double share) { atomicAdd(rho + node, share); };
  // Sums that repeat exactly need fixed point, and two words of it if their scale is not known.
  const DeviceArray<unsigned long long> fixed_mesh(2 * mesh.n);
  unsigned long long *fixed = fixed_mesh;
  const auto in_fixed_point = [=] __device__(int node, double share) {
    const double whole = floor(share * 0x1p32);
    atomicAdd(fixed + 2 * node, uint64_t(whole));
    atomicAdd(fixed + 2 * node + 1, uint64_t((share * 0x1p32 - whole) * 0x1p32));
  };
  run({name,
       n,
       [&] { CUDA(cudaMemsetAsync(rho, 0, mesh.bytes())); },
       {{rho, mesh.bytes(), true}},
       [&] { TENON(timed_cells_deposit_cached(ctx, p, n, rho, mesh.n, nodes)); },
       [=] { deposit_from_fortran(ctx, p, n, rho, nodes); },
       {{"atomics", [=] { plain_deposit(p, n, nodes, in_doubles); }}},
       {{"fixed point",
         [=] {
           plain_deposit(p, n, nodes, in_fixed_point);
           CUDA(cudaDeviceSynchronize());
         },
         unchecked}}});
}

// Cells hold 20 on average. A cloud has half of all in a hundredth of the box, and collides less.
void race_gas(int n, bool is_cloud) {
  const std::string shape = is_cloud ? " cloud" : " even";
  const int side = int(cbrt(n / 20.0)), cells = side * side * side;
  const double sigma_dt = is_cloud ? 0.00008 : 0.004;
  const DeviceArray<molecule> input(n), gas(n), spare(n);
  const DeviceArray<int> starts(cells + 1), hits(cells), work(4 * int64_t{n});
  molecule *p = input;
  TENON(example_gas_fill(p, n, side, 0));
  each(n, [=] __device__(int i) {
    for (int d = 0; is_cloud && i % 2 && d < 3; d++)
      p[i].x[d] = 0.4 * side + 0.215 * p[i].x[d];
  });
  TENON(example_gas_move(p, n, side, 0));
  race_deposit("deposit unsorted" + shape, p, n, side + 1);
  TENON(example_gas_molecule_bin_by_cell_i32(p, n, 1, cells, starts, nullptr, nullptr));
  race_deposit("deposit sorted" + shape, p, n, side + 1);
  race_heat("heat" + shape, p, n, cells, starts);

  const auto restore = [&] { gas.copy_from(input); };
  const auto from_c = [&] {
    TENON(example_gas_collide_i32_cached(ctx, gas, n, cells, starts, hits, sigma_dt, seed));
  };
  const auto from_fortran = [&] {
    collide_from_fortran(ctx, gas, n, cells, starts, hits, sigma_dt, seed);
  };
  run({"collide" + shape,
       n,
       restore,
       {{hits, hits.bytes()}},
       from_c,
       from_fortran,
       {{"kernel 256", [&] { plain_collide(gas, cells, starts, hits, sigma_dt, 256); }},
        {"kernel 64", [&] { plain_collide(gas, cells, starts, hits, sigma_dt, 64); }},
        {"kernel 32", [&] { plain_collide(gas, cells, starts, hits, sigma_dt, 32); }}},
       {},
       {{starts, starts.n}}});
  run({"dsmc step" + shape,
       n,
       restore,
       {{hits, hits.bytes()}, {starts, starts.bytes()}},
       [&] {
         TENON(example_gas_move_cached(ctx, gas, n, side, dt));
         TENON(example_gas_molecule_bin_by_cell_i32_cached(ctx, gas, n, 1, cells, starts, nullptr,
                                                           nullptr));
         from_c();
       },
       [&] {
         move_and_bin_from_fortran(ctx, gas, n, side, starts, dt);
         from_fortran();
       },
       {{"cub",
         [&] {
           move_and_bin_with_cub(gas, spare, n, side, starts, work);
           plain_collide(spare, cells, starts, hits, sigma_dt, 32);
         }},
        {"cub in place",
         [&] {
           move_and_bin_with_cub(gas, spare, n, side, starts, work);
           CUDA(cudaMemcpyAsync(gas, spare, gas.bytes(), cudaMemcpyDefault));
           plain_collide(gas, cells, starts, hits, sigma_dt, 32);
         }}},
       {{"move alone", [&] { TENON(example_gas_move(gas, n, side, dt)); }, unchecked}},
       {{starts, starts.n}}});
}

} // namespace

int main(int argc, char **argv) {
  if (!begin_races(argc > 1 ? argv[1] : ""))
    return 77;
  for (const int n : {100000, 10000000})
    for (const bool is_cloud : {false, true})
      race_gas(n, is_cloud);
  return end_races();
}
