"""The web page that shows games, for reviews and for matches."""
