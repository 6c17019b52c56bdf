"""Win, draw or loss from Ronald de Man's Syzygy tables, inside the compiled search."""
