"""The page and the JSON API of `cbr serve`: thin fronts on the same jobs as the command line."""
