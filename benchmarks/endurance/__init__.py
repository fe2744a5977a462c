"""Many missions on one server, which must keep nothing of them but their results."""
