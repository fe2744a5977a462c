"""The subcommands of `meshpilot train`."""
