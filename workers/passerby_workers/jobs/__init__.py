"""Work that is asked for once and gives an answer, apart from `analysis`."""
