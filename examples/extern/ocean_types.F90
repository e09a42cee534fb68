! A module that the program had before it used Tenon. Its type is not bind(C).
module ocean_types
  implicit none
  private

  type, public :: tracer_t
    integer :: basin = 0
    double precision :: age = 0
    real :: position(0:2) = 0
  end type tracer_t
end module ocean_types
