"""Routes for other apps, which fly by GPS alone and see nothing."""
