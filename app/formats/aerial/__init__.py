"""Pictures from above, and the map tiles that are cut from them."""
