C     Squares one COMMON array into its neighbour, pinned and not.
      PROGRAM BLOCKS
      USE CHECKS, ONLY: CHECK, FINISH
      USE TEST_FORMULAS
      IMPLICIT NONE
      INTEGER N, I, PASS, PAD
      PARAMETER (N = 1000000)
      REAL X(N), Y(N), TOTAL
      COMMON /ARRAYS/ PAD, X, Y
      CHARACTER*14 TEXT

      DO 10 I = 1, N
         X(I) = REAL(I)
   10 CONTINUE
      DO 30 PASS = 1, 2
         Y = 0
         IF (PASS .EQ. 1) CALL TENON_PIN(X)
         IF (PASS .EQ. 1) CALL TENON_PIN(Y)
         CALL TEST_FORMULAS_SQUARE(X, Y)
         CALL TENON_UNPIN(X)
         CALL TENON_UNPIN(Y)
         TOTAL = 0
         DO 20 I = 1, N
            TOTAL = TOTAL + Y(I)
   20    CONTINUE
         WRITE (TEXT, '(1PE14.8)') TOTAL
         CALL CHECK(TEXT .EQ. '3.33381993E+17',
     &              'the sum of the squares is ' // TEXT)
   30 CONTINUE
      CALL FINISH()
      END
