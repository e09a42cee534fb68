import "../../examples/example_gas.lua"

-- Cloud in cell, on a mesh with a node more than the cells along each side.
map "deposit" {
  input(molecule "p"), accumulate(float64 "rho"), value(int32 "nodes"),
  body = [[
    const int i = (int)p.x[0], j = (int)p.x[1], k = (int)p.x[2];
    const double x = p.x[0] - i, y = p.x[1] - j, z = p.x[2] - k;
    for (int c = 0; c < 8; c++)
      tenon_add(rho, i + c % 2 + nodes * (j + c / 2 % 2 + nodes * (k + c / 4)),
                (c & 1 ? x : 1 - x) * (c & 2 ? y : 1 - y) * (c & 4 ? z : 1 - z));
  ]],
}

-- A body that only reads, and in order, where the collisions pick at random and write.
map "heat" {
  bins(input(molecule "p")), output(float64 "heat"),
  body = [[
    const int m = (int)p_length;
    double momentum[3] = {0, 0, 0};
    for (int i = 0; i < m; i++)
      for (int d = 0; d < 3; d++)
        momentum[d] += p[i].v[d];
    for (int i = 0; i < m; i++)
      for (int d = 0; d < 3; d++)
        heat += (p[i].v[d] - momentum[d] / m) * (p[i].v[d] - momentum[d] / m);
  ]],
}
