! Bins separate arrays that OpenMP keeps on the GPU.
program with_openmp
  use, intrinsic :: iso_fortran_env, only: real64
  use sample
  implicit none
  integer, parameter :: n = 200000, capacity = 250000, cells = 1000
  integer, allocatable, target :: cell(:), starts(:)
  real(real64), allocatable, target :: x(:, :), q(:, :)
  integer :: i

  allocate (cell(capacity), starts(cells + 1), x(3, capacity), q(capacity, 2))
  !$omp target data map(from: cell, starts, x, q)
  !$omp target teams distribute parallel do
  do i = 1, n
    cell(i) = 1 + mod(7 * i, cells)
    x(3, i) = cell(i)
    q(i, 2) = -cell(i)
  end do

  !$omp target data use_device_addr(cell, starts, x, q)
  call sample_swarm_bin_by_cell(cell(:n), x(:, :n), q(:n, :), starts)
  !$omp end target data
  !$omp end target data

  if (any(cell(starts(:cells)) /= [(i, i=1, cells)]) .or. any(cell(2:n) < cell(:n - 1))) error stop "wrong bins"
  if (any(nint(x(3, :n)) /= cell(:n)) .or. any(nint(q(:n, 2)) /= -cell(:n))) error stop "the arrays came apart"
  print "(a)", "binned under OpenMP"
end program with_openmp
