// Reordering several narrow columns together. The array is cut into tiles. Only records that change
// tile go through scratch, packed, so that each costs one random access however many columns it
// has.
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
  uint32_t words;      // 16-byte words in a packed record
  uint32_t most_words; // in an element of any strip
  Word16 *packed;
  bool *is_packed; // by tile; null in place, where every tile's leavers must be
  Strips strips;
};

__global__ void __launch_bounds__(tile) pack_leavers(const __grid_constant__ Bundle bundle) {
  __shared__ __align__(16) char records[tile * pitch];
  __shared__ bool stays[tile];
  __shared__ uint16_t leavers[tile];
  __shared__ uint32_t leaver_count;
  const uint32_t first = blockIdx.x * tile;
  const uint32_t count = min(bundle.n - first, uint32_t{tile});
  const uint32_t source =
      threadIdx.x < count ? tenon_position(bundle.order, first + threadIdx.x) - first : tile;
  if (bundle.gate.closed())
    return;
  stays[threadIdx.x] = threadIdx.x >= count;
  if (threadIdx.x == 0)
    leaver_count = 0;
  const bool few_leave =
      __syncthreads_count(source < count) > tuning::bundle_stayers_for_direct_reads;
  if (bundle.is_packed && threadIdx.x == 0)
    bundle.is_packed[blockIdx.x] = !few_leave;
  if (bundle.is_packed && few_leave)
    return;
  if (source < count)
    stays[source] = true;
  __syncthreads();
  if (!stays[threadIdx.x])
    leavers[atomicAdd(&leaver_count, 1)] = uint16_t(threadIdx.x);
  __syncthreads();

  for (int s = 0; s < bundle.strips.count && threadIdx.x < leaver_count * bundle.most_words; s++) {
    const Strip &strip = bundle.strips.strips[s];
    const char *from = strip.from + size_t{first} * strip.size;
    visit_words(strip, leaver_count, [&](auto word, uint32_t r, uint32_t byte) {
      fetch_word(word, records + r * pitch + strip.offset + byte,
                 from + leavers[r] * strip.size + byte);
    });
  }
  await_fetches();
  __syncthreads();
  if (threadIdx.x < leaver_count * bundle.words)
    for (WordCursor at(bundle.words, tile); at.record < leaver_count; at.advance())
      bundle.packed[size_t{first + leavers[at.record]} * bundle.words + at.word] =
          reinterpret_cast<const Word16 *>(records + at.record * pitch)[at.word];
}

__global__ void __launch_bounds__(tile) unpack_tile(const __grid_constant__ Bundle bundle) {
  __shared__ __align__(16) char records[tile * pitch];
  __shared__ uint32_t sources[tile];
  __shared__ bool from_scratch[tile];
  if (bundle.gate.closed())
    return;
  const uint32_t first = blockIdx.x * tile;
  const uint32_t count = min(bundle.n - first, uint32_t{tile});
  if (threadIdx.x < count) {
    const uint32_t source = sources[threadIdx.x] =
        tenon_position(bundle.order, first + threadIdx.x);
    from_scratch[threadIdx.x] =
        source - first >= count && (!bundle.is_packed || bundle.is_packed[source / tile]);
  }
  __syncthreads();
  for (WordCursor at(bundle.words, tile); at.record < count; at.advance())
    if (from_scratch[at.record])
      fetch(reinterpret_cast<Word16 *>(records + at.record * pitch) + at.word,
            bundle.packed + size_t{sources[at.record]} * bundle.words + at.word);
  for (int s = 0; s < bundle.strips.count; s++) {
    const Strip &strip = bundle.strips.strips[s];
    visit_words(strip, count, [&](auto word, uint32_t r, uint32_t byte) {
      if (!from_scratch[r])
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
  uint32_t most_words = 1;
  for (int s = 0; s < strips.count; s++)
    most_words = std::max(most_words, strips.strips[s].size / strips.strips[s].word);
  const bool in_place = job.from.columns == job.to.columns;
  const Bundle bundle{gate(call, in_place ? job.is_identity : nullptr),
                      job.order,
                      uint32_t(job.n),
                      words,
                      most_words,
                      scratch<Word16>(call, job.n * words),
                      in_place ? nullptr : scratch<bool>(call, tiles),
                      strips};
  if (tiles > 1)
    launch(call, pack_leavers, {tiles, tile}, bundle);
  launch(call, unpack_tile, {tiles, tile}, bundle);
  call->scratch_used = mark;
}

} // namespace tenon
