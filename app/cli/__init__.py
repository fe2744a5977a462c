"""The command line: thin commands over the folders below."""
