"""Teaching the instinct which quiet moves a search would choose."""
