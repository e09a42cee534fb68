-- The tenon_ routines on arrays of scalars, which every other spec builds on.
scalar_routines()
