! An SPH neighbour search on separate arrays, checked against brute force.
program sph_neighbours
  use, intrinsic :: iso_fortran_env, only: real64
  use sample
  implicit none
  integer, parameter :: n = 4000, capacity = 5000
  real(real64), parameter :: h = 0.1_real64 ! the search radius, and so a cell's side
  integer, allocatable :: cell(:), starts(:)
  real(real64), allocatable :: x(:, :), q(:, :), original(:, :)
  real(real64) :: low(3)
  integer :: grid(3), i, found, pairs

  allocate (cell(capacity), x(3, capacity), q(capacity, 2))
  call random_number(x)
  q(:, 1) = [(i, i=1, capacity)] ! each particle's number, and its mass
  q(:, 2) = 1
  original = x(:, :n)

  low = tenon_minval(x(:, :n), dim=2)
  grid = int((tenon_maxval(x(:, :n), dim=2) - low) / h) + 1
  do i = 1, n
    cell(i) = cell_at(int((x(:, i) - low) / h))
  end do
  allocate (starts(product(grid) + 1))
  call sample_swarm_bin_by_cell(cell(:n), x(:, :n), q(:n, :), starts)

  pairs = 0
  do i = 1, n
    found = neighbours(i)
    if (found /= within_reach(original, original(:, nint(q(i, 1))))) error stop "the search missed a neighbour"
    pairs = pairs + found - 1
  end do
  print "(i0, a)", pairs / 2, " pairs, as brute force finds"

contains

  integer function cell_at(place)
    integer, intent(in) :: place(3)

    cell_at = 1 + place(1) + grid(1) * (place(2) + grid(2) * place(3))
  end function cell_at

  integer function within_reach(points, centre)
    real(real64), intent(in) :: points(:, :), centre(3)

    within_reach = count((points(1, :) - centre(1))**2 + (points(2, :) - centre(2))**2 + (points(3, :) - centre(3))**2 < h**2)
  end function within_reach

  ! Three cells that are side by side hold one run of particles.
  integer function neighbours(p)
    integer, intent(in) :: p
    integer :: from(3), to(3), j, k, first, last

    from = max(int((x(:, p) - low) / h) - 1, 0)
    to = min(int((x(:, p) - low) / h) + 1, grid - 1)
    neighbours = 0
    do k = from(3), to(3)
      do j = from(2), to(2)
        first = starts(cell_at([from(1), j, k]))
        last = starts(cell_at([to(1), j, k]) + 1) - 1
        neighbours = neighbours + within_reach(x(:, first:last), x(:, p))
      end do
    end do
  end function neighbours
end program sph_neighbours
