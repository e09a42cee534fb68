// Every tuned number of the GPU engine, with its reason. Measured on an H100.
#pragma once

namespace tenon::tuning {

// Radix sort. Ten bits sort a million cells in two passes, and the counters of 16 warps still fit
// in the memory that a tile of keys needs anyway.
constexpr int radix_threads = 512;
constexpr int radix_widest_digit = 10;
// A thread's keys and ranks stay in the 64 registers that two blocks a multiprocessor allow.
constexpr int radix_blocks = 2;
constexpr int radix_key_bytes_per_thread = 64;
// With fewer keys a thread, more blocks only add counters to read.
constexpr int radix_least_items = 4;

// Tiles of 4,096 keys give the first pass of a large sort runs of 1 KiB.
constexpr int split_key_bytes_per_thread = 64;

// Up to here, one block counts ranks faster than several can wait for each other.
constexpr int small_sort_one_block = 256;

// In-place gather. Two buffers of this many bytes a thread fill the 48 KiB that any GPU gives.
constexpr int wave_threads = 256;
constexpr int wave_bytes_per_thread = 96;
// Wider records leave too much of a buffer unused.
constexpr int wave_widest_record = 4096;

// Small enough that the last blocks of a rescue do not leave the GPU idle.
constexpr int rescue_bytes_per_block = 64 << 10;

// Gather and scatter: four loads in flight a thread cover memory's latency.
constexpr int transfer_threads = 256;
constexpr int transfer_words_per_thread = 4;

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
