helper [[
  enum { SIDES = 3 };
  const double half = 0.5, quarter = 0.25;
  static const int32_t primes[SIDES] = {2, 3, 5};
  const double eighth = half * quarter;
  const int64_t ones[(SIDES - 2) * 2] = {INT64_C(1), INT64_C(1)};
  double scaled_prime(int64_t i) { return eighth * primes[i % SIDES] * (double)ones[i % 2]; }
]]

map "constants" { output(float64 "y"), body = "y = scaled_prime(index) + half * primes[SIDES - 1];" }

-- The seed, the index and the block.
map "philox" {
  input(int64 "at" [3]), output(uint64 "bits" [2]),
  body = [[
    tenon_random r = tenon_random_at(at[0], at[1]);
    r.block = (uint64_t)at[2];
    for (int k = 0; k < 2; k++)
      bits[k] = tenon_random_bits(&r);
  ]],
}

map "draw" {
  output(float64 "uniform" [3]), output(float64 "normal"), value(int64 "seed"),
  body = [[
    tenon_random r = tenon_random_at(seed, index);
    for (int k = 0; k < 3; k++)
      uniform[k] = tenon_uniform(&r);
    normal = tenon_normal(&r);
  ]],
}

struct "speck" { float64 "mass", int32 "cell", int32 "visits", key "cell" }

map "reverse" {
  bins(update(speck "p")), output(int32 "count"),
  body = [[
    for (int64_t i = 0, j = p_length - 1; i < j; i++, j--) {
      const speck first = p[i];
      p[i] = p[j];
      p[j] = first;
    }
    for (int64_t i = 0; i < p_length; i++)
      p[i].visits++;
    count = (int32_t)p_length;
  ]],
}

-- Separate arrays, with an array of the bins before them and a table in shared memory.
map "weigh" {
  update(int64 "total"), bins(input(int32 "v" [2])), bins(update(int16 "bin")), lookup(int32 "weight" [2], "scattered"),
  body = [[
    for (int64_t i = 0; i < v_length; i++) {
      total += weight[0] * v[i][0] + weight[1] * v[i][1];
      bin[i] = (int16_t)index;
    }
  ]],
}

map "deposit" {
  input(speck "p"), accumulate(float64 "rho"),
  body = "tenon_add(rho, p.cell - 1, p.mass);",
}

-- From none to three adds, and some lanes leave early.
map "spread" {
  input(speck "p"), accumulate(float64 "rho"),
  body = [[
    for (int k = 0; k < 3; k++) {
      if (k == p.visits)
        return;
      tenon_add(rho, (p.cell - 1 + k) % rho_length, (k + 1) * p.mass);
    }
  ]],
}

helper "void count_one(tenon_integer_table table, int64_t index) { tenon_add(table, index, 1); }"

-- Only some lanes of a warp add.
map "tally" {
  input(int32 "at"), input(int64 "amount"), accumulate(int64 "sums"), accumulate(int32 "signs" [2]),
  body = [[
    if (amount % 3 != 0)
      tenon_add(sums, at, amount);
    count_one(signs, amount < 0);
  ]],
}

map "census" {
  bins(input(speck "p")), accumulate(float32 "by_length"),
  body = "for (int64_t i = 0; i < p_length; i++) tenon_add(by_length, min(p_length, by_length_length - 1), p[i].mass);",
}

map "transpose" {
  input(planes(int32 "q")), output(rows(int64 "w")), output(planes(int16 "odd")),
  body = [=[
    for (int64_t k = 0; k < min(q_m, w_m); k++)
      w[k] += q[k] + q[1 & q[0]];
    odd[odd_m - 1] += 1;
  ]=],
}

map "sample" {
  input(int32 "at" [3]), output(float64 "found"),
  lookup(float64 "e" [any][any][any], "scattered"), accumulate(int32 "visits" [any][2]),
  body = [[
    found = e[(at[0] * e_extent[1] + at[1]) * e_extent[2] + at[2] ];
    tenon_add(visits, at[0] * visits_extent[1] + 1, 1);
  ]],
}

arrays "mix" {
  planes(int32 "q"), rows(int32 "w"),
  quantity "last" { computed(int64, "r.q[r.q_m - 1] * r.w[r.w_m - 1]") },
}

struct "mover" { int16 "tag", float32 "x" [3], int64 "v" [2], quantity "x", quantity "v" }
