// Moving whole records on the GPU, several lanes to a record, in the widest words that they allow.
#include "gpu/strips.cuh"

namespace tenon {
namespace {

constexpr int transfer_threads = tuning::transfer_threads;

template <class Word> struct Transfer {
  Gate gate;
  tenon_indices index;
  const Word *from;
  Word *to;
  uint32_t n;
  uint32_t words;     // in a record
  uint32_t per_block; // records
};

// Copies so many records, with several loads in flight. `route` gives each one's {from, to}.
template <class Word, class Route>
__device__ void move_records(const Transfer<Word> &t, uint32_t count, Route route) {
  constexpr int unroll = tuning::transfer_words_per_thread;
  for (WordCursor at(t.words, transfer_threads); at.record < count;) {
    Word words[unroll];
    Word *targets[unroll];
    const Word *sources[unroll];
#pragma unroll
    for (int u = 0; u < unroll; u++, at.advance()) {
      const uint2 way = route(min(at.record, count - 1));
      sources[u] = t.from + size_t{way.x} * t.words + at.word;
      targets[u] = at.record < count ? t.to + size_t{way.y} * t.words + at.word : nullptr;
    }
#pragma unroll
    for (int u = 0; u < unroll; u++)
      if (targets[u])
        words[u] = *sources[u];
#pragma unroll
    for (int u = 0; u < unroll; u++)
      if (targets[u])
        *targets[u] = words[u];
  }
}

template <class Word>
__global__ void __launch_bounds__(transfer_threads)
    transfer_kernel(Transfer<Word> t, bool scatter) {
  const uint32_t first = blockIdx.x * t.per_block;
  if (!t.gate.closed())
    move_records(t, min(t.n - first, t.per_block), [&](uint32_t i) {
      const uint32_t position = tenon_position(t.index, first + i);
      return scatter ? uint2{first + i, position} : uint2{position, first + i};
    });
}

// Where a record is one word there is nothing to share out, and less code starts sooner.
template <class Word> __global__ void transfer_words_kernel(Transfer<Word> t, bool scatter) {
  const uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
  const uint32_t position = tenon_position(t.index, min(i, t.n - 1));
  if (i < t.n && !t.gate.closed())
    t.to[scatter ? position : i] = t.from[scatter ? i : position];
}

template <class Word>
void transfer(tenon_call *call, Gate gate, tenon_indices index, const void *from, void *to,
              int64_t n, int64_t size, bool scatter = false) {
  const int64_t words = size / int64_t{sizeof(Word)};
  // A short array is better spread over the GPU than unrolled.
  const int64_t unroll = std::clamp<int64_t>(n * words / (int64_t{call->multiprocessors} * 2048), 1,
                                             tuning::transfer_words_per_thread);
  const int64_t per_block = std::max<int64_t>(transfer_threads * unroll / words, 1);
  const Transfer<Word> t{gate,
                         index,
                         static_cast<const Word *>(from),
                         static_cast<Word *>(to),
                         uint32_t(n),
                         uint32_t(words),
                         uint32_t(per_block)};
  launch(call, words == 1 && unroll == 1 ? transfer_words_kernel<Word> : transfer_kernel<Word>,
         {divide_up(n, per_block), transfer_threads}, t, scatter);
}

constexpr int rescue_unroll = 4;

// Saves only the records that a wave overwrites before the round that needs them. They go to their
// new positions in scratch, or after a head start to their old ones, where some already are.
template <class Word>
__global__ void __launch_bounds__(transfer_threads)
    rescue_kernel(Transfer<Word> t, uint32_t round, const bool *is_copied) {
  __shared__ uint2 ways[transfer_threads * rescue_unroll];
  __shared__ uint32_t count;
  if (t.gate.closed())
    return;
  const uint32_t first = round + blockIdx.x * t.per_block;
  const uint32_t end = min(t.n, first + t.per_block);
  uint32_t sources[rescue_unroll];
#pragma unroll
  for (int u = 0; u < rescue_unroll; u++)
    sources[u] = tenon_position(t.index, min(first + u * transfer_threads + threadIdx.x, end - 1));
  if (threadIdx.x == 0)
    count = 0;
  __syncthreads();
#pragma unroll
  for (int u = 0; u < rescue_unroll; u++) {
    const uint32_t target = first + u * transfer_threads + threadIdx.x;
    if (target < end && sources[u] < target - target % round &&
        !(is_copied && is_copied[sources[u] / tuning::head_start_run]))
      ways[atomicAdd(&count, 1)] = {sources[u], is_copied ? sources[u] : target};
  }
  __syncthreads();
  move_records(t, count, [&](uint32_t i) { return ways[i]; });
}

template <class Word> struct Wave {
  Gate gate;
  tenon_indices order;
  Word *records;
  const Word *rescued;
  uint32_t *arrivals;
  uint32_t n;
  uint32_t words;     // in a record
  uint32_t per_block; // records, in one round
  bool rescued_by_source;
};

constexpr int wave_threads = tuning::wave_threads;
// Each word in flight takes a register for its source, so narrow words fill less of the buffers.
template <class Word>
constexpr int wave_words = tuning::wave_bytes_per_thread / std::max<int>(sizeof(Word), 4);

// Gathers in place, in rounds as large as all the GPU's shared memory. A round is read whole before
// any of it is written, and the next is read meanwhile. So only records from rounds already written
// must come from scratch, and after a small step of a simulation there are few of those.
template <class Word> __global__ void __launch_bounds__(wave_threads) wave_kernel(Wave<Word> wave) {
  constexpr int slots = wave_words<Word>;
  __shared__ Word buffers[2][slots][wave_threads];
  if (wave.gate.closed())
    return;
  const uint32_t round = wave.per_block * gridDim.x;
  const uint32_t own = wave.per_block * blockIdx.x;
  const WordCursor origin(wave.words, wave_threads);
  const auto count_in = [&](uint32_t start) {
    return start + own < wave.n ? min(wave.n - start - own, wave.per_block) : 0;
  };
  // A round's sources are read a round before its records, so that no load waits for another.
  uint32_t sources[slots];
  const auto read_sources = [&](uint32_t start) {
    const uint32_t count = count_in(start);
    WordCursor at = origin;
#pragma unroll
    for (int slot = 0; slot < slots; slot++, at.advance())
      if (at.record < count)
        sources[slot] = tenon_position(wave.order, start + own + at.record);
  };
  // Fills a buffer with a round, after calling `vacate` on each of the thread's slots.
  const auto read_round = [&](uint32_t start, int buffer, auto vacate) {
    const uint32_t count = count_in(start);
    WordCursor at = origin;
#pragma unroll
    for (int slot = 0; slot < slots; slot++, at.advance()) {
      vacate(slot);
      if (at.record >= count)
        continue;
      const uint32_t source = sources[slot];
      const bool by_target = source < start && !wave.rescued_by_source;
      fetch(&buffers[buffer][slot][threadIdx.x],
            (source < start ? wave.rescued : wave.records) +
                size_t{by_target ? start + own + at.record : source} * wave.words + at.word);
    }
    __pipeline_commit();
  };

#pragma unroll 1
  for (int buffer = 0; buffer < 2; buffer++) {
    read_sources(buffer * round);
    read_round(buffer * round, buffer, [](int) {});
  }
  if (blockIdx.x == 0 && threadIdx.x == 0 && round < wave.n)
    *wave.arrivals = 0;
  for (uint32_t index = 0, start = 0; start < wave.n; index++, start += round) {
    read_sources(start + 2 * round);
    __pipeline_wait_prior(1);
    if (index == 0) {
      sync_blocks();
    } else {
      // No fence, which would wait for the next round's reads too: an arrival only says that this
      // block's reads have landed, and they have.
      __syncthreads();
      if (threadIdx.x == 0) {
        atomicAdd(wave.arrivals, 1);
        while (*static_cast<volatile uint32_t *>(wave.arrivals) < index * gridDim.x)
          __nanosleep(100);
      }
      __syncthreads();
    }
    Word *target = wave.records + size_t{start + own} * wave.words;
    const uint32_t words = count_in(start) * wave.words;
    read_round(start + 2 * round, index % 2, [&](int slot) {
      if (slot * wave_threads + threadIdx.x < words)
        target[slot * wave_threads + threadIdx.x] = buffers[index % 2][slot][threadIdx.x];
    });
  }
}

// Returns false, having done nothing, for records that a wave does not suit.
template <class Word>
bool gather_in_place(tenon_call *call, const tenon_reorder_job &job, char *records, int64_t size) {
  const size_t mark = call->scratch_used;
  const int64_t words = size / int64_t{sizeof(Word)};
  const int64_t capacity = std::max<int64_t>(wave_threads * wave_words<Word> / words, 1);
  const Gate open = gate(call, job.is_identity);
  // A small array is spread out, at a word or more a thread, if that takes no second block a
  // multiprocessor.
  const int64_t spread =
      std::min<int64_t>(divide_up(job.n * words, wave_threads), call->multiprocessors);
  const int blocks = resident_blocks(call, wave_kernel<Word>,
                                     std::max(divide_up(job.n, capacity), spread), wave_threads);
  const int64_t rounds = divide_up(job.n, capacity * blocks);
  const int64_t per_block = divide_up(job.n, rounds * blocks);
  const int64_t round = per_block * blocks;
  if (size > tuning::wave_widest_record || (rounds > 1 && size < tuning::narrow_column_below))
    return false;
  const bool *is_copied = job.head_start.is_copied;
  call->scratch_used = is_copied ? job.head_start.mark : mark;
  auto *rescued = scratch<Word>(call, rounds > 1 ? job.n * words : 0);
  auto *arrivals = scratch<uint32_t>(call, rounds > 1 ? 1 : 0);
  call->scratch_used = mark;
  const int64_t checked = std::clamp<int64_t>(tuning::rescue_bytes_per_block / size, 1,
                                              transfer_threads * rescue_unroll);
  if (round < job.n)
    launch(call, rescue_kernel<Word>, {divide_up(job.n - round, checked), transfer_threads},
           Transfer<Word>{open, job.order, reinterpret_cast<Word *>(records), rescued,
                          uint32_t(job.n), uint32_t(words), uint32_t(checked)},
           uint32_t(round), is_copied);
  launch(call, wave_kernel<Word>, {blocks, wave_threads, 0, true},
         Wave<Word>{open, job.order, reinterpret_cast<Word *>(records), rescued, arrivals,
                    uint32_t(job.n), uint32_t(words), uint32_t(per_block), is_copied != nullptr});
  return true;
}

void move_alone(tenon_call *call, const tenon_reorder_job &job, const char *from, char *to,
                int64_t size) {
  with_word(common_word(from, to, size), [&](auto word) {
    using Word = TypeOf<decltype(word)>;
    if (job.from.columns != job.to.columns)
      return transfer<Word>(call, gate(call), job.order, from, to, job.n, size);
    if (call->frugal && size > TENON_FRUGAL_ELEMENT)
      return tenon_gpu_reorder_in_parts(call, job.order, to, job.n, size);
    if (gather_in_place<Word>(call, job, to, size))
      return;
    // Stage them all.
    const size_t mark = call->scratch_used;
    char *staged = scratch<char>(call, job.n * size);
    call->scratch_used = mark;
    copy_bytes(call, from, staged, size_t(job.n * size));
    transfer<Word>(call, gate(call, job.is_identity), job.order, staged, to, job.n, size);
  });
}

} // namespace
} // namespace tenon

using namespace tenon;

void tenon_gpu_transfer(tenon_call *call, tenon_indices index, const tenon_array *from,
                        const tenon_array *to, bool scatter) {
  const tenon_reorder_job planes{0, index, {from, 1}, {to, 1}, nullptr};
  for_each_plane(planes, [&](const char *source, char *target, int64_t size) {
    with_word(common_word(source, target, size), [&](auto word) {
      using Word = TypeOf<decltype(word)>;
      transfer<Word>(call, gate(call), index, source, target, scatter ? from->n : to->n, size,
                     scatter);
    });
  });
}

void tenon_gpu_reorder(tenon_call *call, const tenon_reorder_job *job) {
  Strips bundle{};
  uint32_t bytes = 0;
  const int64_t most_bytes = call->frugal ? TENON_FRUGAL_ELEMENT : tuning::bundle_bytes;
  const auto flush = [&] {
    if (bundle.count == 1)
      move_alone(call, *job, bundle.strips[0].from, bundle.strips[0].to, bundle.strips[0].size);
    else if (bundle.count > 1)
      move_bundle(call, *job, bundle, bytes);
    bundle.count = 0;
    bytes = 0;
  };
  // Wide words first, so that a packed record needs no padding.
  for (int word = 16; word > 0; word /= 2)
    for_each_plane(*job, [&](const char *from, char *to, int64_t size) {
      if (common_word(from, to, size) != word)
        return;
      if (size >= tuning::narrow_column_below)
        return move_alone(call, *job, from, to, size);
      if (bundle.count == Strips::capacity || bytes + size > most_bytes)
        flush();
      bundle.strips[bundle.count++] = {from, to, uint32_t(size), uint32_t(word), bytes};
      bytes += uint32_t(size);
    });
  flush();
}
