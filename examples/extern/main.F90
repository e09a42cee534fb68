program main
  use ocean_types, only: tracer_t
  use tracers, only: tracers_sort_by_age
  implicit none
  type(tracer_t) :: a(3)

  a%basin = [1, 2, 3]
  a%age = [30, 10, 20]
  call tracers_sort_by_age(a)
  if (any(a%basin /= [2, 3, 1])) error stop "wrong order"
  print "(a)", "sorted the program's own type"
end program main
