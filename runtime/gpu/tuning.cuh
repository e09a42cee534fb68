// Every tuned number of the GPU engine, with its reason. Measured on an H100.
#pragma once

namespace tenon::tuning {

// Sample sort. One block fills a multiprocessor, since larger tiles give each bucket longer runs.
constexpr int sample_threads = 1024;
constexpr int sample_bytes_per_thread = 128;
// With smaller buckets, more blocks only take longer to wait for each other.
constexpr int sample_least_bucket = 512;
// A bucket with twice the usual room then overflows with odds of 5 in a million, and one with four
// times the room needs only the lesser number.
constexpr int samples_per_bucket = 32;
constexpr int least_samples_per_bucket = 8;
// Even bins give way to pivots when they leave a pair more comparisons than pivots cost.
constexpr unsigned sample_most_comparisons = 128;
constexpr int sample_pairs_per_pivot = 16;

// Nearly sorted keys. A tile of 20 records a cell then takes one pass, and one in 20 changes tile.
constexpr int near_threads = 512;
constexpr int near_tile = 4096;
constexpr int near_inbox = 2048;
// With more leavers than this, or fewer keys, the sample sort is as quick.
constexpr int near_leavers_one_in = 3;
constexpr int nearly_sorted_from = 500000;
// Longer runs of arrivals with one key take more comparisons than sorting by position does.
constexpr unsigned near_longest_tie = 160;

// Tiles of 4,096 keys give the first pass of a large sort runs of 1 KiB.
constexpr int split_key_bytes_per_thread = 64;

// Up to here, one block counts ranks faster than several can wait for each other.
constexpr int small_sort_one_block = 256;

// In-place gather. Two buffers of this many bytes a thread fill the 48 KiB that any GPU gives.
constexpr int wave_threads = 256;
constexpr int wave_bytes_per_thread = 96;
// Wider records leave too much of a buffer unused.
constexpr int wave_widest_record = 4096;

// A head start copies runs of this many records. Reading a wider record's key fetches too little of
// it, and a smaller array stays in the cache anyway.
constexpr int head_start_run = 256;
constexpr int head_start_widest_record = 96;
constexpr int head_start_from_bytes = 32 << 20;

// Small enough that the last blocks of a rescue do not leave the GPU idle.
constexpr int rescue_bytes_per_block = 64 << 10;

// Gather and scatter: four loads in flight a thread cover memory's latency.
constexpr int transfer_threads = 256;
constexpr int transfer_words_per_thread = 4;
// Below this many elements, smaller blocks spread the work over the GPU.
constexpr int short_array = 1 << 17;

// Columns narrower than a 32-byte sector waste most of each random read, so they travel packed in
// bundles the size of one 64-byte DRAM access.
constexpr int narrow_column_below = 32;
constexpr int bundle_bytes = 64;
constexpr int bundle_tile = 512;
// Where most of a tile stays, reading its leavers a column at a time beats packing them.
constexpr int bundle_stayers_for_direct_reads = bundle_tile / 2;

// Scans, reductions and checks: loads in flight a thread.
constexpr int stream_unroll = 8;
constexpr int stream_threads = 512;

} // namespace tenon::tuning
