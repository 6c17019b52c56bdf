"""Training games: playing them, storing them in shards, and reading them back as samples."""
