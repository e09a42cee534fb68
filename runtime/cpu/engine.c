#include "core/engine.h"

const tenon_engine_table *tenon_cpu_engine(void) {
#define CPU_STEP(name) .name = tenon_cpu_##name,
  static const tenon_engine_table table = { TENON_STEPS(CPU_STEP) };
  return &table;
}
