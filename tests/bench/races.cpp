// Which races run, and at what sizes.
#include "races.h"

#include <cstdlib>
#include <vector>

extern "C" int run_races(int argc, char **argv) {
  if (!begin_races(argc > 1 ? argv[1] : ""))
    return 77;
  std::vector<int64_t> given;
  for (int i = 2; i < argc; i++)
    given.push_back(int64_t(std::strtod(argv[i], nullptr)));
  // First, before any peer has memory cached.
  if (given.empty())
    sort_most_of_the_card();
  const auto at = [&](const std::vector<int64_t> &sizes, void (*races)(int64_t)) {
    for (const int64_t n : given.empty() ? sizes : given)
      races(n);
  };
  at({100, 3163, 4567, 10000, 31623, 100000, 316228, 1000000, 3162278, 10000000, 31622777,
      100000000},
     race_record_sorts);
  for (const auto races : {race_wide_keys, race_record_sizes})
    at({977, 98765, 987654, 9876543}, races);
  for (const auto races : {race_column_sorts, race_moves, race_sums})
    at({1000, 10000, 100000, 10000000}, races);
  return 0;
}
