// Reordering several narrow columns together. The array is cut into tiles. Only records that change
// tile go through scratch, packed, so that each costs one random access however many columns it has.
#include "gpu/strips.cuh"

namespace tenon {
namespace {

constexpr int tile = tuning::bundle_tile;
// An odd number of 16-byte words between records spreads them over the banks.
constexpr int pitch = tuning::bundle_bytes + 16;

struct Bundle {
  Gate gate;
  tenon_indices order;
  uint32_t n;
  uint32_t words; // 16-byte words in a packed record
  Word16 *packed;
  Strips strips;
};

__global__ void __launch_bounds__(tile) pack_leavers(const __grid_constant__ Bundle bundle) {
  __shared__ __align__(16) char records[tile * pitch];
  __shared__ bool leaves[tile];
  if (bundle.gate.closed())
    return;
  const uint32_t first = blockIdx.x * tile;
  const uint32_t count = min(bundle.n - first, uint32_t{tile});
  const uint32_t source =
      threadIdx.x < count ? tenon_position(bundle.order, first + threadIdx.x) - first : tile;
  leaves[threadIdx.x] = true;
  __syncthreads();
  if (source < count)
    leaves[source] = false;
  __syncthreads();
  for (int s = 0; s < bundle.strips.count; s++) {
    const Strip &strip = bundle.strips.strips[s];
    const char *from = strip.from + size_t{first} * strip.size;
    visit_words(strip, count, [&](auto word, uint32_t r, uint32_t byte) {
      if (leaves[r])
        fetch_word(word, records + r * pitch + strip.offset + byte, from + r * strip.size + byte);
    });
  }
  await_fetches();
  __syncthreads();
  for (WordCursor at(bundle.words, tile); at.record < count; at.advance())
    if (leaves[at.record])
      bundle.packed[size_t{first + at.record} * bundle.words + at.word] =
          reinterpret_cast<const Word16 *>(records + at.record * pitch)[at.word];
}

__global__ void __launch_bounds__(tile) unpack_tile(const __grid_constant__ Bundle bundle) {
  __shared__ __align__(16) char records[tile * pitch];
  __shared__ uint32_t sources[tile];
  if (bundle.gate.closed())
    return;
  const uint32_t first = blockIdx.x * tile;
  const uint32_t count = min(bundle.n - first, uint32_t{tile});
  if (threadIdx.x < count)
    sources[threadIdx.x] = tenon_position(bundle.order, first + threadIdx.x);
  __syncthreads();
  for (WordCursor at(bundle.words, tile); at.record < count; at.advance())
    if (sources[at.record] - first >= count)
      fetch(reinterpret_cast<Word16 *>(records + at.record * pitch) + at.word,
            bundle.packed + size_t{sources[at.record]} * bundle.words + at.word);
  for (int s = 0; s < bundle.strips.count; s++) {
    const Strip &strip = bundle.strips.strips[s];
    visit_words(strip, count, [&](auto word, uint32_t r, uint32_t byte) {
      if (sources[r] - first < count)
        fetch_word(word, records + r * pitch + strip.offset + byte,
                   strip.from + size_t{sources[r]} * strip.size + byte);
    });
  }
  await_fetches();
  __syncthreads();
  for (int s = 0; s < bundle.strips.count; s++) {
    const Strip &strip = bundle.strips.strips[s];
    char *to = strip.to + size_t{first} * strip.size;
    visit_words(strip, count, [&](auto word, uint32_t r, uint32_t byte) {
      copy_word(word, to + r * strip.size + byte, records + r * pitch + strip.offset + byte);
    });
  }
}

} // namespace

void move_bundle(tenon_call *call, const tenon_reorder_job &job, const Strips &strips,
                 uint32_t bytes) {
  const size_t mark = call->scratch_used;
  const int64_t tiles = divide_up(job.n, tile);
  const auto words = uint32_t(divide_up(bytes, sizeof(Word16)));
  const bool in_place = job.from.columns == job.to.columns;
  const Bundle bundle{gate(call, in_place ? job.is_identity : nullptr),
                      job.order,
                      uint32_t(job.n),
                      words,
                      scratch<Word16>(call, job.n * words),
                      strips};
  if (tiles > 1)
    launch(call, pack_leavers, {tiles, tile}, bundle);
  launch(call, unpack_tile, {tiles, tile}, bundle);
  call->scratch_used = mark;
}

} // namespace tenon
