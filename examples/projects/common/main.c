#include <stdio.h>

#include "dsmc.h"

int main(void) {
  part parts[] = {{.tag = 1, .loc = 3}, {.tag = 2, .loc = 1}};
  if (dsmc_part_sort_by_loc(parts, 2) != TENON_OK) {
    puts(tenon_last_error());
    return 1;
  }
  printf("C sorted records of %zu bytes\n", sizeof *parts);
  return parts[0].tag == 2 ? 0 : 1;
}
