// Every tuned number of the GPU engine, with its reason. Measured on an H100.
#pragma once

namespace tenon::tuning {

// A launch of one block a multiprocessor leaves so many of them to the program's own kernels.
constexpr int spare_one_in = 8;
// From so many waves of such blocks on, one more wave costs little.
constexpr int waves_that_need_no_spare = 4;

// Comparing all pairs. Up to the first size, one block is quicker than several. The last of several
// copies the result back by itself, which limits its bytes.
constexpr int all_pairs_threads = 1024;
constexpr int all_pairs_in_one_block = 256;
constexpr int all_pairs_up_to = 2500;
constexpr int all_pairs_most_bytes = 256 << 10;
// Of all keys together; they must fit shared memory.
constexpr int all_pairs_most_words = 5120;

// Sample sort. One block fills a multiprocessor, since larger tiles give each bucket longer runs.
constexpr int sample_threads = 1024;
constexpr int sample_bytes_per_thread = 128;
// With few keys, what each thread must do whatever their number is most of the work. So many such
// blocks share a multiprocessor, as long as they are on average a quarter full.
constexpr int sample_few_threads = 256;
constexpr int sample_few_blocks = 4;
constexpr int sample_few_room = 4;
// With smaller buckets, a block has too little to do.
constexpr int sample_least_bucket = 256;
// Buckets are at most half full on average. With so many samples each, one in 200,000 overflows.
constexpr int samples_per_bucket = 32;
// A larger sample is quicker to sort by a sample of its own than to rank by counting.
constexpr int sample_most_counted = 7424;
// With two samples a bucket, one in 500,000 has eight times the average.
constexpr int sample_alone_bits = 1;
constexpr int sample_alone_room = 8;
constexpr int sample_alone_bucket = 32;
// Past this many keys, radix passes over few bits are quicker than sampling.
constexpr int radix_from = 2500000;
constexpr int few_bits_with_values = 16;
constexpr int few_bits_alone = 20;
constexpr int few_bits_crowded = 24; // such keys bunch up within the buckets
// Narrow keys carry more values than this faster through radix passes than it can look them up.
constexpr int sample_most_value_bytes = 24 << 20;
// A bucket's block moves its own records, unless they are wider than this and take more bytes in
// all.
constexpr int fused_widest_record = 128;
constexpr int fused_most_bytes = 4 << 20;
// With more, most bins are empty, and the block whose keys surround them would hold up the rest.
constexpr int most_bins_per_record = 2;

// Radix passes, with tiles as large as two blocks a multiprocessor have registers for.
constexpr int radix_bits = 8;
constexpr int radix_threads = 384;
constexpr int radix_items = 20;
constexpr int radix_wide_items = 14;
constexpr int radix_census_blocks = 4;

// Even bins give way to pivots when they leave a pair more comparisons than pivots cost.
constexpr unsigned bucket_most_comparisons = 64;
constexpr int bucket_pairs_per_pivot = 32;

// Nearly sorted keys. With 20 records a cell and a tenth moving, one key in 20 changes tile.
// A fourth block on a multiprocessor would leave too few registers.
constexpr int near_threads = 256;
constexpr int near_blocks = 3;
constexpr int near_tile = 4096;
constexpr int near_inbox = 2048;
// With more leavers than this, or fewer keys, the sample sort is as quick.
constexpr int near_leavers_one_in = 3;
constexpr int nearly_sorted_from = 450000;
// Of distant keys, half descend if they are scattered, and a fifth if half have drifted.
constexpr int near_descents_percent = 32;
// From this many arrivals with one key on, pivots take fewer comparisons.
constexpr unsigned near_longest_tie = 1024;

// Nearly sorted records. Four blocks a multiprocessor hold tiles of 64-byte ones. An inbox has room
// for the tile whose bounds are off, and so takes in a neighbour's keys.
constexpr int near_record_tile = 512;
constexpr int near_record_inbox = 1280;
constexpr int near_record_blocks = 4;
constexpr int near_record_bins = 256;
constexpr int near_record_bytes_in_flight = 64; // for each thread that writes
constexpr int near_narrowest_record = 24;
constexpr int near_widest_record = 128;
// With more rows of keys in flight, a record has left the cache by the time that it is saved.
constexpr int near_record_rows = 4;
// Tiles are prefetched so far ahead, for each multiprocessor. At four times that, some are evicted.
constexpr int near_bytes_ahead = 16 << 10;
// A tile waits only for those within so many of it, or fewer on a small GPU, which must hold them
// all.
constexpr int near_reach = 16;
constexpr unsigned near_pause = 100; // nanoseconds
// Records outside the bins have scratch for so many.
constexpr int near_sunk_one_in = 16;

// In-place gather. While some blocks wait for their turn to write, the others keep memory busy.
constexpr int sweep_threads = 256;
constexpr int sweep_bytes_per_thread = 128;
constexpr int sweep_blocks = 6; // as many as shared memory allows
// The tiles in flight form so many groups. With fewer, blocks wait longer; with more, more records
// must be saved.
constexpr int sweep_groups = 120;
// Up to here, an array and its copy stay in the cache.
constexpr int sweep_least_bytes = 24 << 20;
// Wider records leave too much of a buffer unused.
constexpr int sweep_widest_record = 4096;

// Reading a key brings 64 bytes along, which is too little of a wider record to be worth a backup.
constexpr int backup_widest_record = 64;
constexpr int backup_percent = 50; // 35 and 65 are up to 1% slower on scattered keys

// Saving records: small blocks, so that many tiles' sources are in flight.
constexpr int rescue_threads = 64;

// Gather and scatter: four loads in flight a thread cover memory's latency.
constexpr int transfer_threads = 128;
constexpr int transfer_words_per_thread = 4;
// Below this many elements, smaller blocks spread the work over the GPU.
constexpr int short_array = 1 << 17;

// Columns narrower than a 32-byte sector waste most of each random read, so they travel packed in
// packs the size of one 64-byte DRAM access.
constexpr int narrow_column_below = 32;
constexpr int packed_bytes = 64;
constexpr int packed_tile = 512;
// Where most of a tile stays, reading its leavers a column at a time beats packing them.
constexpr int packed_stayers_for_direct_reads = packed_tile / 2;

// Scans, reductions and checks: loads in flight a thread.
constexpr int stream_unroll = 8;
constexpr int stream_threads = 512;
// Blocks a multiprocessor, for a scan and for a program of phases.
constexpr int scan_blocks = 2;
constexpr int phases_blocks = 4;
// Up to so much work, one block is quicker than a second launch.
constexpr int phases_in_one_block = 6000;
// Long bins that a warp looks for at once.
constexpr int rare_sums_batch = 8;
// Work on each element by itself.
constexpr int each_threads = 256;
constexpr int each_unroll = 2;
// Filling an array: the threads of a block for a short one, and for a long one.
constexpr int tabulate_short_threads = 64;
constexpr int tabulate_threads = 256;

// A scan that reads once. While a block waits for those before it, the others keep memory busy.
constexpr int scan_once_threads = 512;
constexpr int scan_once_blocks = 2;
constexpr int scan_once_bytes_per_thread = 128;
constexpr unsigned scan_once_pause = 300; // nanoseconds; constant asking slows the answer

// Routing lists for MPI. A block has a thread for each route, and reads every block's counts.
constexpr int routes_threads = 256;
constexpr int routes_blocks = 4;
constexpr int routes_most_counts = 1 << 15;

} // namespace tenon::tuning
