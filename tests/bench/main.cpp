// Usage: bench_gpu [PATTERN [N]...] times the races whose name matches PATTERN, at these sizes.
extern "C" int run_races(int argc, char **argv);

int main(int argc, char **argv) { return run_races(argc, argv); }
