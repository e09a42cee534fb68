! Small cases whose answers are known, and a cache that stops allocating.
program known_answers
  use, intrinsic :: iso_fortran_env, only: int64, real32, real64
  use checks, only: check, finish
  use sample
  implicit none
  type(tenon_context) :: ctx

  call tenon_context_create(ctx)
  call boolean_keys()
  call integer_keys()
  call reversed_particles(100)
  call reversed_particles(10000)
  call reversed_particles(1000000)
  call wandering_counts()
  call tenon_context_destroy(ctx)
  call finish()

contains

  subroutine boolean_keys()
    logical, parameter :: t = .true., f = .false.
    logical :: keys(10)
    integer :: values(10)

    keys = [t, t, f, t, f, t, f, t, f, t]
    values = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3]
    call tenon_sort_by_key(keys, values)
    call check(all(values == [4, 5, 2, 5, 3, 1, 1, 9, 6, 3]), "values follow boolean keys")
    call check(all(keys .eqv. [f, f, f, f, t, t, t, t, t, t]), "boolean keys end sorted")
    call check(tenon_count(keys) == 6, "count")
    call check(tenon_sum(values, ctx=ctx) == 39, "integer sum")
  end subroutine boolean_keys

  subroutine integer_keys()
    real(real32), parameter :: sorted(10) = [1.0, 1.1, 2.0, 3.0, 3.1, 4.0, 5.0, 5.1, 6.0, 9.0]
    integer :: keys(10)
    real(real32) :: values(10)

    keys = [3, 1, 4, 1, 5, 9, 2, 6, 5, 3]
    values = [3.0, 1.0, 4.0, 1.1, 5.0, 9.0, 2.0, 6.0, 5.1, 3.1]
    call tenon_sort_by_key(keys, values, ctx=ctx)
    call check(all(transfer(values, keys) == transfer(sorted, keys)), "reals follow integer keys")
    call check(abs(tenon_sum(values) - 39.3_real64) < 1e-6_real64, "real sum")
  end subroutine integer_keys

  elemental type(part) function particle(tag, loc)
    integer, intent(in) :: tag, loc

    particle = part(vec3(tag, tag + 1, tag + 2), vec3(-tag, 2 * tag, 3 * tag), 5 * tag, tag, loc)
  end function particle

  subroutine reversed_particles(n)
    integer, intent(in) :: n
    type(part), allocatable :: input(:), expected(:), found(:)
    type(part), pointer :: parts(:)
    integer :: i, form

    allocate (input(n), expected(n), found(n))
    do i = 1, n
      input(i) = particle(i, n + 1 - i)
      expected(i) = particle(n + 1 - i, i)
    end do
    call sample_allocate(parts, n)
    do form = 1, 2
      call sample_copy(input, parts)
      if (form == 1) call sample_sort_by_loc(parts)
      if (form == 2) call sample_sort_by_loc(parts, ctx=ctx)
      call sample_copy(parts, found)
      call check(all(transfer(found, [0_int64]) == transfer(expected, [0_int64])), "reversed particles")
    end do
    call sample_free(parts)
  end subroutine reversed_particles

  subroutine wandering_counts()
    integer, parameter :: most = 1000000
    type(part), allocatable :: input(:)
    type(part), pointer :: parts(:)
    type(tenon_context) :: fresh
    type(tenon_stats) :: first, last
    integer :: i, n

    allocate (input(most))
    do i = 1, most
      input(i) = particle(i, most + 1 - i)
    end do
    call sample_allocate(parts, most)
    call sample_copy(input, parts)
    call tenon_context_create(fresh)
    call sample_sort_by_loc(parts, ctx=fresh)
    call tenon_context_stats(fresh, first)
    do i = 1, 1000
      n = most - mod(i * 7919, most / 10 + 1)
      ! Every tenth call has real work to do.
      if (mod(i, 10) == 0) call sample_copy(input(:n), parts(:n))
      call sample_sort_by_loc(parts(:n), ctx=fresh)
    end do
    call tenon_context_stats(fresh, last)
    call check(first%allocations == 1 .and. last%allocations == 1, "no allocation after the first")
    call tenon_context_destroy(fresh)
    call sample_free(parts)
  end subroutine wandering_counts
end program known_answers
