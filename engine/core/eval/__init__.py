"""What a position is worth: the piece-square tables, the network, and mating a bare king."""
