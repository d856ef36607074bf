# Tests that hold ocblas to another implementation of the same expressions.
