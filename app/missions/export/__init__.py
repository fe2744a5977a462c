"""A finished result in the forms that other tools and clients take."""
