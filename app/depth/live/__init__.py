"""The depth of a map that is still growing, and the space that it shows to be empty."""
