! With no stat, a failure stops the program with its message.
program stops
  use tenon, only: tenon_permute
  implicit none
  integer :: a(2)

  a = 0
  call tenon_permute([1, 5], a)
  print "(a)", "the program went on"
end program stops
