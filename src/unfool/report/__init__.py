"""Results in, words and one offline page out."""
