struct "spot" { float64 "x", float64 "y", float64 "z" }

helper [[
  double norm2(spot v) { return v.x * v.x + v.y * v.y + v.z * v.z; }

  static inline double row_sum(const double *row, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
      sum += row[i];
    return sum;
  }
]]
